// The symbol table. Lookups take no lock: a slot is written once, and a table that has been outgrown stays readable
// until the next sweep. A symbol counts the sets that hold it, and a sweep builds a new table without those that none
// do.
//
// Most of a lookup's time goes on waiting for memory. So a slot has part of the hash above the symbol's address, which
// spares reading symbols that differ, and a batch of lookups fetches what it needs ahead.
#include "runtime/classfile/symbol.h"

#include "base/arena.h"
#include "base/counters.h"
#include "base/pages.h"

#include <pthread.h>
#include <string.h>

#if __has_feature(address_sanitizer)
#include <sanitizer/lsan_interface.h>
#endif

#define XXH_INLINE_ALL
#include <xxhash.h>

// Enough for the symbols of start-up.
#define INITIAL_SLOTS (32 * KIB)
// A bit of Symbol.holds.
#define PERMANENT (1U << 31)
#define ADDRESS_BITS 48
// How many slots ahead a pass over the table fetches symbols.
#define FETCH_DISTANCE 16
// How many lookups of a batch wait for memory together.
#define GROUP_SIZE 32

typedef uint64_t Slot;

typedef struct SymbolTable {
    struct SymbolTable *outgrown;
    size_t mask;
    _Atomic Slot slots[];
} SymbolTable;

static SymbolTable *_Atomic table;
static pthread_mutex_t insertion_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static Arena permanent_storage;
static size_t symbol_count;
static _Atomic size_t unheld_count;

static Symbol *symbol_in(Slot slot) {
    return (Symbol *)(slot & (((Slot)1 << ADDRESS_BITS) - 1));
}

static Slot tag_of(uint32_t hash) {
    return hash >> (ADDRESS_BITS - 32);
}

uint32_t symbol_hash(const char *bytes, size_t length) {
    return (uint32_t)XXH3_64bits(bytes, length);
}

// The symbol in the first slot from `*index` on that has the hash's tag, or NULL.
static inline Symbol *next_candidate(const SymbolTable *current, size_t *index, uint32_t hash) {
    for (;;) {
        Slot slot = current->slots[(*index)++ & current->mask];
        if (!slot || slot >> ADDRESS_BITS == tag_of(hash)) return symbol_in(slot);
    }
}

static Symbol *search(const char *bytes, size_t length, uint32_t hash) {
    const SymbolTable *current = table;
    if (!current) return NULL;
    for (size_t index = hash;;) {
        Symbol *symbol = next_candidate(current, &index, hash);
        if (!symbol || (symbol->length == length && memcmp(symbol->text, bytes, length) == 0)) return symbol;
    }
}

static void place(SymbolTable *into, const Symbol *symbol) {
    size_t index = symbol->hash;
    while (into->slots[index & into->mask]) index++;
    Slot slot = tag_of(symbol->hash) << ADDRESS_BITS | (uintptr_t)symbol;
    atomic_store_explicit(&into->slots[index & into->mask], slot, memory_order_release);
}

static void replace_table(size_t size, bool frees_unheld) {
    SymbolTable *old = table, *fresh = memory_zeroed(sizeof *fresh + size * sizeof fresh->slots[0]);
    // A page that is read before it is written would fault twice.
    pages_populate(fresh, size * sizeof fresh->slots[0]);
    fresh->outgrown = old;
    fresh->mask = size - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        __builtin_prefetch(symbol_in(old->slots[(i + FETCH_DISTANCE) & old->mask]));
        Symbol *symbol = symbol_in(old->slots[i]);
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

static void add_to_table(const Symbol *symbol) {
    if (!table || symbol_count >= table->mask / 8 * 5) {
        replace_table(table ? (table->mask + 1) * 2 : INITIAL_SLOTS, false);
    }
    place(table, symbol);
    symbol_count++;
}

static Symbol *insert(const char *bytes, size_t length, uint32_t hash, bool is_permanent) {
    size_t size = symbol_size(length);
    Symbol *symbol = is_permanent ? arena_allocate(&permanent_storage, size) : memory_zeroed(size);
    symbol->hash = hash;
    symbol->length = (uint32_t)length;
    memcpy(symbol->text, bytes, length);
    if (is_permanent) {
        atomic_init(&symbol->holds, PERMANENT);
    } else {
#if __has_feature(address_sanitizer)
        // The leak checker does not see the address under a slot's tag.
        __lsan_ignore_object(symbol);
#endif
        unheld_count++;
    }
    add_to_table(symbol);
    return symbol;
}

const Symbol *symbol_find(const char *bytes, size_t length) {
    return search(bytes, length, symbol_hash(bytes, length));
}

// The caller holds the lock.
static Symbol *find_or_insert(const SymbolSet *set, const char *bytes, size_t length, uint32_t hash) {
    Symbol *symbol = search(bytes, length, hash);
    return symbol ? symbol : insert(bytes, length, hash, !set);
}

static const Symbol *hold(SymbolSet *set, Symbol *symbol) {
    if (symbol->holds & PERMANENT) return symbol;
    uint32_t earlier = set ? atomic_fetch_add(&symbol->holds, 1) : atomic_fetch_or(&symbol->holds, PERMANENT);
    if (earlier == 0) unheld_count--;
    if (set) vec_push(set, symbol);
    return symbol;
}

const Symbol *symbol_hold(SymbolSet *set, const char *bytes, size_t length) {
    uint32_t hash = symbol_hash(bytes, length);
    Symbol *symbol = search(bytes, length, hash);
    if (!symbol) {
        pthread_mutex_lock(&insertion_lock);
        symbol = find_or_insert(set, bytes, length, hash);
        pthread_mutex_unlock(&insertion_lock);
    }
    return hold(set, symbol);
}

static void hold_group(SymbolSet *set, const SymbolRequest *requests, size_t count) {
    uint32_t hashes[GROUP_SIZE];
    const SymbolTable *current = table;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = symbol_hash(requests[i].bytes, requests[i].length);
        if (current) __builtin_prefetch(&current->slots[hashes[i] & current->mask]);
    }
    for (size_t i = 0; current && i < count; i++)
        __builtin_prefetch(next_candidate(current, &(size_t){hashes[i]}, hashes[i]));
    pthread_mutex_lock(&insertion_lock);
    for (size_t i = 0; i < count; i++)
        *requests[i].symbol = hold(set, find_or_insert(set, requests[i].bytes, requests[i].length, hashes[i]));
    pthread_mutex_unlock(&insertion_lock);
}

void symbols_hold_all(SymbolSet *set, const SymbolRequest *requests, size_t count) {
    for (size_t done = 0; done < count; done += GROUP_SIZE)
        hold_group(set, requests + done, MIN(count - done, GROUP_SIZE));
}

static const Symbol *adopt(Symbol *saved) {
    if (saved->holds) return saved;
    Symbol *equal = search(saved->text, saved->length, saved->hash);
    if (equal) return hold(NULL, equal);
    atomic_init(&saved->holds, PERMANENT);
    add_to_table(saved);
    return saved;
}

void symbols_adopt(const Symbol **symbols, size_t count) {
    const SymbolTable *current = table;
    for (size_t i = 0; current && i < count; i++) __builtin_prefetch(&current->slots[symbols[i]->hash & current->mask]);
    pthread_mutex_lock(&insertion_lock);
    for (size_t i = 0; i < count; i++) symbols[i] = adopt((Symbol *)symbols[i]);
    pthread_mutex_unlock(&insertion_lock);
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
