// What runs have worked out about class files, as items that are found by 64-bit keys. The boot snapshot has one
// archive, and each program another. All of this is thread-safe, and nothing here collects or throws.
#pragma once

#include "base/cache.h"
#include "runtime/classfile/symbol.h"

// The purpose of its files in the cache.
#define ARCHIVE_PURPOSE "classes"

// Call these before the first class is loaded, and at exit.
void archive_open(void);
void archive_save(void);
bool archive_is_open(void);
// Whether this run will save what it adds.
bool archive_is_growing(void);

// An item's key is made from the key of what it belongs to, its kind, and a number that tells it from its siblings.
typedef enum { ITEM_LOCATION, ITEM_CLASS, ITEM_VERIFICATION, ITEM_CELLS } ItemKind;
uint64_t archive_key(uint64_t owner, ItemKind kind, uint64_t detail);

// Stands for a symbol inside an item.
typedef uint32_t SavedSymbol;

// Reads an item's parts in the order in which they were put. They last for ever.
typedef struct {
    const char *next;
    struct Archive *archive;
    size_t segment; // Where in the file its symbols are counted from.
} ItemReader;

bool archive_find(uint64_t key, ItemReader *item);

static inline const void *item_take(ItemReader *item, size_t size) {
    const char *part = item->next;
    item->next += align_up(size, sizeof(uint32_t));
    return part;
}
#define item_take_array(item, Type, count) ((const Type *)item_take(item, sizeof(Type) * (size_t)(count)))

// Takes this many SavedSymbols, and makes symbols of them that last for ever. Returns false if the file is damaged.
bool item_take_symbols(ItemReader *item, const Symbol **symbols, size_t count);

// Starts an item, unless it is not wanted. One that is started must be ended soon, since it holds a lock.
bool archive_begin(uint64_t key);
// Each part is aligned to four bytes, and the first to eight.
void archive_put(const void *bytes, size_t size);
#define archive_put_array(array, count) archive_put(array, sizeof *(array) * (size_t)(count))
void archive_put_symbol(const Symbol *symbol);
void archive_end(void);
// Ends an item that is a whole class.
void archive_end_class(void);
