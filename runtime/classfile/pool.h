// The run-time constant pool: what the class file said, and what each entry has resolved to.
#pragma once

#include "runtime/types.h"

typedef enum : uint8_t {
    POOL_UNUSED = 0,
    POOL_UTF8 = 1,
    POOL_INTEGER = 3,
    POOL_FLOAT = 4,
    POOL_LONG = 5,
    POOL_DOUBLE = 6,
    POOL_CLASS = 7,
    POOL_STRING = 8,
    POOL_FIELD = 9,
    POOL_METHOD = 10,
    POOL_INTERFACE_METHOD = 11,
    POOL_NAME_AND_TYPE = 12,
    POOL_METHOD_HANDLE = 15,
    POOL_METHOD_TYPE = 16,
    POOL_DYNAMIC = 17,
    POOL_INVOKE_DYNAMIC = 18,
} PoolTag;

typedef union {
    const Symbol *symbol; // UTF8
    intptr_t text;        // UTF8, until it is interned: minus the address of its length in the class file.
    Value number;         // INTEGER, FLOAT, LONG, DOUBLE
    struct {
        uint16_t first, second;    // The entry's operands, in the class file's order.
        _Atomic uint32_t resolved; // Zero until resolved. What it holds depends on the tag.
    };
} PoolEntry;

typedef struct {
    uint16_t method_handle, argument_count;
    const uint16_t *arguments;
} BootstrapMethod;

typedef struct {
    uint32_t count;
    uint32_t bootstrap_count;
    PoolTag *tags;
    PoolEntry *entries;
    BootstrapMethod *bootstraps;
} Pool;

const Symbol *pool_intern(PoolEntry *entry);
// The type of what `ldc` loads from an entry.
BasicType pool_constant_type(const Pool *pool, uint32_t index);

// The symbol of a UTF8 entry, or the one that a CLASS, STRING or METHOD_TYPE entry names. As with any symbol, the
// thread must be one that a safepoint would wait for.
static inline const Symbol *pool_symbol(const Pool *pool, uint32_t index) {
    PoolEntry *entry = &pool->entries[pool->tags[index] == POOL_UTF8 ? index : pool->entries[index].first];
    intptr_t text = __atomic_load_n(&entry->text, __ATOMIC_ACQUIRE);
    return LIKELY(text >= 0) ? (const Symbol *)text : pool_intern(entry);
}

// The name and descriptor of a field, method, DYNAMIC or INVOKE_DYNAMIC entry.
static inline const Symbol *pool_member_name(const Pool *pool, uint32_t index) {
    return pool_symbol(pool, pool->entries[pool->entries[index].second].first);
}

static inline const Symbol *pool_member_descriptor(const Pool *pool, uint32_t index) {
    return pool_symbol(pool, pool->entries[pool->entries[index].second].second);
}
