// The heap's address range, and the spaces in it:
//
//     | old .................... | survivor | Eden ......... | survivor |
//
// The old generation has addresses for the whole of -Xmx, so a collection always has room for what it promotes. The
// limit binds the sum of the capacities instead. Eden lies between the survivor spaces so that what a young
// collection empties is one range.
#pragma once

#include "gc/barrier.h"
#include "gc/heap.h"

// The addresses that a reference can hold end here.
#define REF_RANGE_BYTES ((size_t)1 << (32 + REF_SHIFT))
#define CARD_BYTES ((size_t)1 << CARD_SHIFT)
#define CACHE_LINE_BYTES 64

typedef struct {
    _Alignas(CACHE_LINE_BYTES) char *_Atomic top;
    _Alignas(CACHE_LINE_BYTES) char *start;
    char *end;              // Where the present capacity ends.
    char *touched;          // Memory above both this and `top` is zero.
    char *_Atomic prepared; // The size of the pages below this has been chosen.
    char *pretouched;       // Pages below this may have been asked for ahead of their use.
    size_t skipped;         // Bytes at the start that are left unused until the next collection.
} Space;

// What a full collection knows about one card's worth of the heap. It is zero between collections.
typedef struct {
    uint64_t live;     // A bit for each word of each live object.
    Ref destination;   // Where the first live word goes.
    uint8_t continued; // How many words belong to an object that starts in an earlier block.
    bool has_aligned;  // An aligned array starts at the word `aligned_at`, and moves `padding` words further.
    uint8_t aligned_at, padding;
} Block;

typedef struct {
    Space old, eden, survivors[2];
    Space *from, *to; // Between collections, `to` is empty.
    char *young_start, *end;
    char *large_start; // The side tables of the old generation have huge pages from here.
    // Indexed like the card table.
    Ref *card_objects; // The old object or filler that covers each card's first byte.
    Block *blocks;
    HeapHost host;
} Heap;

extern Heap heap;

// If so, `heap.blocks` gets its pages as the spaces get theirs, and keeps them between collections.
static inline bool heap_is_large(void) {
    return heap.old.top > heap.large_start;
}

// Lays the spaces out for the resolved flags, without capacity. Returns false if the addresses are not free.
bool spaces_reserve(void);
void spaces_release(void);

// The largest heap that references can reach, and the largest young generation that fits beside a heap.
size_t spaces_largest_heap(void);
size_t spaces_largest_young(size_t max_heap);

// The parts of a young generation.
size_t spaces_survivor_size(size_t young_size);
size_t spaces_eden_size(size_t young_size);

static inline size_t space_used(const Space *space) {
    return (size_t)(space->top - space->start) - space->skipped;
}

static inline size_t space_capacity(const Space *space) {
    return (size_t)(space->end - space->start);
}

// How much of a space, or of all, has been used or asked for since it was last given back.
static inline size_t space_resident(const Space *space) {
    char *used = MAX(space->touched, space->top);
    return (size_t)(MAX(used, space->pretouched) - space->start);
}
size_t heap_resident_bytes(void);

typedef struct {
    char *start; // NULL if the space is full.
    size_t size;
    size_t padding; // Claimed too, just below `start`.
} Claim;

// Both are thread-safe. If `aligned`, the claim suits an aligned array.
Claim space_claim(Space *space, size_t size, bool aligned);
Claim space_claim_buffer(Space *space, size_t least, size_t wanted);
// Zeroes memory that was claimed since the last collection.
void space_zero(const Space *space, char *start, const char *end);
// Zeroes many bytes, whatever they hold, with any workers that are free.
void space_zero_large(const Space *space, char *start, size_t size);
void space_set_top(Space *space, char *top);
// Gives back the memory beyond the new capacity.
void space_set_capacity(Space *space, size_t capacity);
// Gives back the memory that is not in use, and keeps the capacity.
void space_trim(Space *space);

static inline bool needs_alignment(const Layout *layout, size_t size) {
    return size > HEAP_INLINE_ALLOCATION_LIMIT && layout->kind == LAYOUT_PRIMITIVE_ARRAY;
}

// The bytes to skip so that the elements of an array start a cache line.
static inline size_t alignment_padding(const void *address) {
    return -((uintptr_t)address + sizeof(Array)) % CACHE_LINE_BYTES;
}

static inline size_t card_index(const void *address) {
    return (uintptr_t)address >> CARD_SHIFT;
}

static inline char *card_start(size_t index) {
    return (char *)(index << CARD_SHIFT);
}

// Every object in the old generation is recorded, so that a dirty card leads to its objects.
static inline void old_record_object(const void *start, size_t size) {
    size_t last = card_index((const char *)start + size - 1);
    for (size_t card = card_index((const char *)start - 1) + 1; card <= last; card++)
        heap.card_objects[card] = ref_encode(start);
}

// Makes a gap walkable. A filler has no layout, and its status is its size in words.
void heap_fill(char *start, size_t size);
