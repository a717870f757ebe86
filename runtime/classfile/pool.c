// Reads the entries of a constant pool.
#include "runtime/classes/class.h"
#include "runtime/classfile/descriptor.h"

// Texts are interned on first use, since most of those in the JDK's classes have none.
const Symbol *pool_intern(PoolEntry *entry) {
    intptr_t text = __atomic_load_n(&entry->text, __ATOMIC_ACQUIRE);
    if (text >= 0) return (const Symbol *)text;
    const uint8_t *length = (const uint8_t *)-text;
    const Symbol *symbol = symbol_intern((const char *)length + 2, read_u16(length));
    __atomic_store_n(&entry->symbol, symbol, __ATOMIC_RELEASE);
    return symbol;
}

BasicType pool_constant_type(const Pool *pool, uint32_t index) {
    switch (pool->tags[index]) {
    case POOL_INTEGER: return T_INT;
    case POOL_FLOAT: return T_FLOAT;
    case POOL_LONG: return T_LONG;
    case POOL_DOUBLE: return T_DOUBLE;
    case POOL_DYNAMIC: return descriptor_type(pool_member_descriptor(pool, index)->text[0]);
    default: return T_REF;
    }
}
