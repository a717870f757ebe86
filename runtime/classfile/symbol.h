// Interned modified UTF-8 strings: names and descriptors. Equal symbols have the same address.
#pragma once

#include "base/vec.h"
#include "runtime/types.h"

struct Symbol {
    uint32_t hash;
    uint32_t length;
    _Atomic uint32_t holds;
    _Atomic uint16_t shape;   // Of a method descriptor: what descriptor_shape has worked out, or zero.
    _Atomic uint8_t syntaxes; // Those that syntax_matches has found it to have.
    char text[];              // NUL-terminated.
};

static inline size_t symbol_size(size_t length) {
    return MAX(offsetof(Symbol, text) + length + 1, sizeof(Symbol));
}

// Keeps symbols alive until it is released. It belongs to one thread at a time.
typedef VEC(Symbol *) SymbolSet;
#define SCOPED_SYMBOLS(name) CLEANUP(symbols_release) SymbolSet name = {0}

// These are for threads that a safepoint would wait for. None collects or throws.
// The symbol lasts as long as the set holds it, and for ever if the set is NULL.
const Symbol *symbol_hold(SymbolSet *set, const char *bytes, size_t length);
void symbols_release(SymbolSet *set);

typedef struct {
    const char *bytes;
    size_t length;
    const Symbol **symbol; // Where the answer goes.
} SymbolRequest;

// As symbol_hold for each, but faster.
void symbols_hold_all(SymbolSet *set, const SymbolRequest *requests, size_t count);
// These two make a symbol that lasts for ever.
const Symbol *symbol_intern(const char *bytes, size_t length);
const Symbol *symbol_from(const char *string);
// Each has only its hash, length and text, in writable memory that lasts for ever, or has been through this before. It
// joins the table where it lies, or else is replaced by the equal symbol that is there, which then lasts for ever.
void symbols_adopt(const Symbol **symbols, size_t count);
// Returns NULL if there is no such symbol. The next collection may free it.
const Symbol *symbol_find(const char *bytes, size_t length);

// The hash that a symbol of these bytes has.
uint32_t symbol_hash(const char *bytes, size_t length);

// Frees the symbols that nothing holds, if there are enough of them. The world must be stopped.
void symbols_sweep(void);

// Evaluates a nonzero expression on first use only. Racing threads must compute the same value.
#define ONCE(expression)                                                                \
    ({                                                                                  \
        static __typeof__(expression) once_;                                            \
        if (UNLIKELY(!once_)) __atomic_store_n(&once_, (expression), __ATOMIC_RELEASE); \
        once_;                                                                          \
    })

#define SYMBOL(literal) ONCE(symbol_from(literal))
