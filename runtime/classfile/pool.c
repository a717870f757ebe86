// Interns a pool's texts on first use. Most of those in the JDK's classes are never used.
#include "runtime/classes/class.h"

const Symbol *pool_intern(PoolEntry *entry) {
    intptr_t text = __atomic_load_n(&entry->text, __ATOMIC_ACQUIRE);
    if (text >= 0) return (const Symbol *)text;
    const uint8_t *length = (const uint8_t *)-text;
    const Symbol *symbol = symbol_intern((const char *)length + 2, read_u16(length));
    __atomic_store_n(&entry->symbol, symbol, __ATOMIC_RELEASE);
    return symbol;
}
