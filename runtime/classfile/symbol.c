// The symbol table. Lookups take no lock: a slot is written once, and a table that has been outgrown stays readable.
#include "runtime/classfile/symbol.h"

#include "base/arena.h"

#include <pthread.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Enough for the symbols of start-up.
#define INITIAL_SLOTS (64 * KIB)

typedef struct SymbolTable {
    struct SymbolTable *outgrown;
    size_t mask;
    const Symbol *_Atomic slots[];
} SymbolTable;

static SymbolTable *_Atomic table;
static pthread_mutex_t insertion_lock = PTHREAD_MUTEX_INITIALIZER;
static Arena storage;
static size_t symbol_count;

static const Symbol *search(const char *bytes, size_t length, uint32_t hash) {
    const SymbolTable *current = table;
    if (!current) return NULL;
    for (size_t index = hash;; index++) {
        const Symbol *symbol = current->slots[index & current->mask];
        if (!symbol) return NULL;
        if (symbol->hash == hash && symbol->length == length && memcmp(symbol->text, bytes, length) == 0) return symbol;
    }
}

static void place(SymbolTable *into, const Symbol *symbol) {
    size_t index = symbol->hash;
    while (into->slots[index & into->mask]) index++;
    atomic_store_explicit(&into->slots[index & into->mask], symbol, memory_order_release);
}

static void make_room(void) {
    SymbolTable *old = table;
    if (old && symbol_count < old->mask / 8 * 5) return;
    size_t size = old ? (old->mask + 1) * 4 : INITIAL_SLOTS;
    SymbolTable *grown = memory_zeroed(sizeof *grown + size * sizeof grown->slots[0]);
    grown->outgrown = old;
    grown->mask = size - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        if (old->slots[i]) place(grown, old->slots[i]);
    }
    table = grown;
}

static const Symbol *insert(const char *bytes, size_t length, uint32_t hash) {
    Symbol *symbol = arena_allocate(&storage, sizeof *symbol + length + 1);
    symbol->hash = hash;
    symbol->length = (uint32_t)length;
    memcpy(symbol->text, bytes, length);
    make_room();
    place(table, symbol);
    symbol_count++;
    return symbol;
}

const Symbol *symbol_find(const char *bytes, size_t length) {
    return search(bytes, length, (uint32_t)XXH3_64bits(bytes, length));
}

const Symbol *symbol_intern(const char *bytes, size_t length) {
    uint32_t hash = (uint32_t)XXH3_64bits(bytes, length);
    const Symbol *symbol = search(bytes, length, hash);
    if (symbol) return symbol;
    pthread_mutex_lock(&insertion_lock);
    symbol = search(bytes, length, hash);
    if (!symbol) symbol = insert(bytes, length, hash);
    pthread_mutex_unlock(&insertion_lock);
    return symbol;
}

const Symbol *symbol_from(const char *string) {
    return symbol_intern(string, strlen(string));
}
