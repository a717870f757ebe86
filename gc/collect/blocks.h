// Addresses as positions in `heap.blocks`, the bitmap of a full collection.
#pragma once

#include "gc/spaces/spaces.h"

#define BLOCK_WORDS (CARD_BYTES / OBJECT_ALIGNMENT)
_Static_assert(BLOCK_WORDS == 64, "a block's live bits are one word");

// The unit in which compaction is shared out. Spaces start on regions, and a region's blocks fill whole pages.
#define REGION_BYTES (256 * KIB)
#define REGION_BLOCKS (REGION_BYTES / CARD_BYTES)

// Whether a region has live words that have yet to move.
extern _Atomic bool region_is_occupied[REF_RANGE_BYTES / REGION_BYTES];

static inline size_t region_index(const void *address) {
    return (uintptr_t)address / REGION_BYTES;
}

static inline Block *block_of(const void *address) {
    return &heap.blocks[card_index(address)];
}

static inline char *block_start(const Block *block) {
    return card_start((size_t)(block - heap.blocks));
}

static inline unsigned word_in_block(const void *address) {
    return ((uintptr_t)address / OBJECT_ALIGNMENT) % BLOCK_WORDS;
}

// A mask of the lowest `count` bits, or of all if there are more.
static inline uint64_t low_bits(size_t count) {
    return count >= BLOCK_WORDS ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

static inline bool is_in_occupied_region(const void *address) {
    return atomic_load_explicit(&region_is_occupied[region_index(address)], memory_order_relaxed);
}

static inline bool has_live_bit(const Object *object) {
    return (__atomic_load_n(&block_of(object)->live, __ATOMIC_RELAXED) >> word_in_block(object)) & 1;
}

// The blocks of other regions may have no pages, and reading one would cost a fault more than writing it does.
static inline bool is_marked(const Object *object) {
    return is_in_occupied_region(object) && has_live_bit(object);
}
