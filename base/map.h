// A hash table from nonzero 64-bit keys to 64-bit values. A zeroed map is empty. It is not thread-safe.
#pragma once

#include "base/common.h"

typedef struct {
    uint64_t key; // Zero in an unused entry.
    union {
        uint64_t value;
        void *pointer;
    };
} MapEntry;

typedef struct {
    MapEntry *entries;
    uint32_t count, capacity;
} Map;

// An entry's address holds until the map next changes.
MapEntry *map_find(const Map *map, uint64_t key);
// Finds the key's entry, or adds one whose value is zero.
MapEntry *map_insert(Map *map, uint64_t key) __attribute__((returns_nonnull));
void map_remove(Map *map, uint64_t key);
void map_free(Map *map);

static inline void *map_get(const Map *map, const void *key) {
    const MapEntry *entry = map_find(map, (uintptr_t)key);
    return entry ? entry->pointer : NULL;
}

static inline void map_put(Map *map, const void *key, void *pointer) {
    map_insert(map, (uintptr_t)key)->pointer = pointer;
}

// The first used entry after `previous`, or after the start if that is NULL.
MapEntry *map_next(const Map *map, const MapEntry *previous);
#define MAP_EACH(entry, map) for (MapEntry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))
