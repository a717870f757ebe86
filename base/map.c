// Open addressing with linear probing. Removal shifts entries back, so there are no tombstones.
#include "base/map.h"

#include <stdlib.h>

#define FIRST_CAPACITY 8

// Fibonacci hashing: the top bits of the product depend on every bit of the key.
static uint32_t home_index(const Map *map, uint64_t key) {
    return (uint32_t)((key * 0x9e3779b97f4a7c15U) >> (64 - __builtin_ctz(map->capacity)));
}

// The key's entry, or the unused one where it belongs.
static MapEntry *probe(const Map *map, uint64_t key) {
    uint32_t index = home_index(map, key);
    while (map->entries[index].key && map->entries[index].key != key) index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

static void grow(Map *map) {
    Map old = *map;
    CHECK(old.capacity <= UINT32_MAX / 2);
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->entries = memory_zeroed(map->capacity * sizeof(MapEntry));
    MAP_EACH (entry, &old) *probe(map, entry->key) = *entry;
    free(old.entries);
}

MapEntry *map_find(const Map *map, uint64_t key) {
    if (!map->count) return NULL;
    MapEntry *entry = probe(map, key);
    return entry->key ? entry : NULL;
}

MapEntry *map_insert(Map *map, uint64_t key) {
    ASSERT(key);
    MapEntry *entry = map_find(map, key);
    if (entry) return entry;
    if (map->count >= map->capacity / 4 * 3) grow(map);
    entry = probe(map, key);
    entry->key = key;
    map->count++;
    return entry;
}

void map_remove(Map *map, uint64_t key) {
    const MapEntry *entry = map_find(map, key);
    if (!entry) return;
    uint32_t mask = map->capacity - 1;
    uint32_t hole = (uint32_t)(entry - map->entries);
    for (uint32_t index = (hole + 1) & mask; map->entries[index].key; index = (index + 1) & mask) {
        uint32_t distance_from_home = (index - home_index(map, map->entries[index].key)) & mask;
        if (distance_from_home < ((index - hole) & mask)) continue;
        map->entries[hole] = map->entries[index];
        hole = index;
    }
    map->entries[hole] = (MapEntry){0};
    map->count--;
}

void map_free(Map *map) {
    free(map->entries);
    *map = (Map){0};
}

MapEntry *map_next(const Map *map, const MapEntry *previous) {
    for (size_t index = previous ? (size_t)(previous - map->entries) + 1 : 0; index < map->capacity; index++)
        if (map->entries[index].key) return &map->entries[index];
    return NULL;
}
