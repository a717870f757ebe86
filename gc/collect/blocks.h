// Addresses as positions in `heap.blocks`, the bitmap of a full collection.
#pragma once

#include "gc/spaces/spaces.h"

#define BLOCK_WORDS (CARD_BYTES / OBJECT_ALIGNMENT)
_Static_assert(BLOCK_WORDS == 64, "a block's live bits are one word");

static inline Block *block_of(const void *address) {
    return &heap.blocks[card_index(address)];
}

static inline char *block_start(const Block *block) {
    return (char *)((block - heap.blocks) << CARD_SHIFT);
}

static inline unsigned word_in_block(const void *address) {
    return ((uintptr_t)address / OBJECT_ALIGNMENT) % BLOCK_WORDS;
}

// A mask of the lowest `count` bits, or of all if there are more.
static inline uint64_t low_bits(size_t count) {
    return count >= BLOCK_WORDS ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

static inline bool is_marked(const Object *object) {
    return (__atomic_load_n(&block_of(object)->live, __ATOMIC_RELAXED) >> word_in_block(object)) & 1;
}
