// The symbol table. Lookups take no lock: a slot is written once, and a table that has been outgrown stays readable
// until the next sweep. A symbol counts the sets that hold it, and a sweep builds a new table without those that none
// do.
#include "runtime/classfile/symbol.h"

#include "base/arena.h"
#include "base/counters.h"

#include <pthread.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Enough for the symbols of start-up.
#define INITIAL_SLOTS (64 * KIB)
// A bit of Symbol.holds.
#define PERMANENT (1U << 31)

typedef struct SymbolTable {
    struct SymbolTable *outgrown;
    size_t mask;
    Symbol *_Atomic slots[];
} SymbolTable;

static SymbolTable *_Atomic table;
static pthread_mutex_t insertion_lock = PTHREAD_MUTEX_INITIALIZER;
static Arena permanent_storage;
static size_t symbol_count;
static _Atomic size_t unheld_count;

static Symbol *search(const char *bytes, size_t length, uint32_t hash) {
    const SymbolTable *current = table;
    if (!current) return NULL;
    for (size_t index = hash;; index++) {
        Symbol *symbol = current->slots[index & current->mask];
        if (!symbol) return NULL;
        if (symbol->hash == hash && symbol->length == length && memcmp(symbol->text, bytes, length) == 0) return symbol;
    }
}

static void place(SymbolTable *into, Symbol *symbol) {
    size_t index = symbol->hash;
    while (into->slots[index & into->mask]) index++;
    atomic_store_explicit(&into->slots[index & into->mask], symbol, memory_order_release);
}

static void replace_table(size_t size, bool frees_unheld) {
    SymbolTable *old = table, *fresh = memory_zeroed(sizeof *fresh + size * sizeof fresh->slots[0]);
    fresh->outgrown = old;
    fresh->mask = size - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        Symbol *symbol = old->slots[i];
        if (!symbol) continue;
        if (symbol->holds || !frees_unheld) {
            place(fresh, symbol);
        } else {
            free(symbol);
            symbol_count--;
            COUNT("symbols.freed");
        }
    }
    table = fresh;
}

static Symbol *insert(const char *bytes, size_t length, uint32_t hash, bool is_permanent) {
    size_t size = sizeof(Symbol) + length + 1;
    Symbol *symbol = is_permanent ? arena_allocate(&permanent_storage, size) : memory_zeroed(size);
    symbol->hash = hash;
    symbol->length = (uint32_t)length;
    memcpy(symbol->text, bytes, length);
    if (is_permanent) {
        atomic_init(&symbol->holds, PERMANENT);
    } else {
        unheld_count++;
    }
    if (!table || symbol_count >= table->mask / 8 * 5) {
        replace_table(table ? (table->mask + 1) * 4 : INITIAL_SLOTS, false);
    }
    place(table, symbol);
    symbol_count++;
    return symbol;
}

const Symbol *symbol_find(const char *bytes, size_t length) {
    return search(bytes, length, (uint32_t)XXH3_64bits(bytes, length));
}

const Symbol *symbol_hold(SymbolSet *set, const char *bytes, size_t length) {
    uint32_t hash = (uint32_t)XXH3_64bits(bytes, length);
    Symbol *symbol = search(bytes, length, hash);
    if (!symbol) {
        pthread_mutex_lock(&insertion_lock);
        symbol = search(bytes, length, hash);
        if (!symbol) symbol = insert(bytes, length, hash, !set);
        pthread_mutex_unlock(&insertion_lock);
    }
    if (symbol->holds & PERMANENT) return symbol;
    uint32_t earlier = set ? atomic_fetch_add(&symbol->holds, 1) : atomic_fetch_or(&symbol->holds, PERMANENT);
    if (earlier == 0) unheld_count--;
    if (set) vec_push(set, symbol);
    return symbol;
}

const Symbol *symbol_intern(const char *bytes, size_t length) {
    return symbol_hold(NULL, bytes, length);
}

const Symbol *symbol_from(const char *string) {
    return symbol_intern(string, strlen(string));
}

void symbols_release(SymbolSet *set) {
    VEC_EACH (symbol, set) {
        if (atomic_fetch_sub(&(*symbol)->holds, 1) == 1) unheld_count++;
    }
    vec_free(set);
}

void symbols_sweep(void) {
    // Waiting for a share of the table to die keeps the cost for each symbol constant.
    if (!table || unheld_count < table->mask / 64) return;
    replace_table(table->mask + 1, true);
    unheld_count = 0;
    for (SymbolTable *old = table->outgrown, *next; old; old = next) {
        next = old->outgrown;
        free(old);
    }
    table->outgrown = NULL;
}
