// Interned modified UTF-8 strings: names and descriptors. Equal symbols have the same address.
#pragma once

#include "runtime/types.h"

struct Symbol {
    uint32_t hash;
    uint32_t length;
    char text[]; // NUL-terminated.
};

// Thread-safe. Neither collects nor throws.
const Symbol *symbol_intern(const char *bytes, size_t length);
const Symbol *symbol_from(const char *string);
// Returns NULL if there is no such symbol.
const Symbol *symbol_find(const char *bytes, size_t length);

// Evaluates a nonzero expression on first use only. Racing threads must compute the same value.
#define ONCE(expression)                                                                \
    ({                                                                                  \
        static __typeof__(expression) once_;                                            \
        if (UNLIKELY(!once_)) __atomic_store_n(&once_, (expression), __ATOMIC_RELEASE); \
        once_;                                                                          \
    })

#define SYMBOL(literal) ONCE(symbol_from(literal))
