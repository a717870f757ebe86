// The second half of a full collection: slides the marked objects of all spaces down into the old generation.
//
// One pass over the bitmap gives each block the destination of its first live word. Any object's new address is then
// that plus the live words before it in the block, so objects need no forwarding pointers and keep their headers.
// All workers update references in place. Last, runs of live words are moved in address order, so that none lands on
// a word that has yet to move.
//
// An aligned array is longer than a block, so at most one starts in each, and the block notes the padding before it.
#include "base/pages.h"
#include "gc/collect/blocks.h"
#include "gc/collect/collection.h"

#include <string.h>

#pragma clang attribute push(__attribute__((target("popcnt"))), apply_to = function)

#define BLOCKS_PER_TASK 128

typedef struct {
    Block *first, *end;
} BlockRange;

// Nothing below this reference moves. That covers null, and usually most of the old generation.
static uint32_t first_moved;

static BlockRange used_blocks(const Space *space) {
    return (BlockRange){block_of(space->start), block_of(space->top + CARD_BYTES - 1)};
}

ALWAYS_INLINE Ref forward(Ref ref) {
    const Block *block = &heap.blocks[ref.bits / BLOCK_WORDS];
    unsigned word = ref.bits % BLOCK_WORDS;
    unsigned padding = word >= block->aligned_at ? block->padding : 0;
    return (Ref){block->destination.bits + (uint32_t)__builtin_popcountll(block->live & low_bits(word)) + padding};
}

ALWAYS_INLINE Object *forward_address(const void *address) {
    return ref_decode(forward(ref_encode(address)));
}

// Returns where the next live word goes.
static char *plan(BlockRange blocks, char *destination) {
    for (Block *block = blocks.first; block < blocks.end; block++) {
        if (!block->live) continue;
        block->destination = ref_encode((Object *)destination);
        if (block->has_aligned) {
            const Object *unpadded = forward_address(block_start(block) + (block->aligned_at * OBJECT_ALIGNMENT));
            block->padding = (uint8_t)(alignment_padding(unpadded) / OBJECT_ALIGNMENT);
        }
        destination += (__builtin_popcountll(block->live) + block->padding) * OBJECT_ALIGNMENT;
    }
    return destination;
}

// Whether the block's only gap, if it has one, is padding that stays as it is.
static bool stays_in_place(const Block *block) {
    if (block->padding > block->aligned_at) return false;
    uint64_t padding = low_bits(block->padding) << (block->aligned_at - block->padding);
    return block->live == ~padding && (char *)ref_decode(block->destination) == block_start(block);
}

static void find_first_moved(void) {
    BlockRange old = used_blocks(&heap.old);
    while (old.first < old.end && stays_in_place(old.first)) old.first++;
    first_moved = ref_encode((Object *)block_start(old.first)).bits;
}

static void update_root(Object **slot) {
    if (*slot) *slot = forward_address(*slot);
}

static void update_weak_root(Object **slot) {
    if (*slot) *slot = is_marked(*slot) ? forward_address(*slot) : NULL;
}

ALWAYS_INLINE void update_slots(void *context, Ref *slots, size_t count) {
    TaskStack *tasks = context;
    if (UNLIKELY(count > SLICE_SLOTS)) {
        *tasks = tasks_with_range(*tasks, (Range){TASK_SLOTS, slots, count});
        return;
    }
    for (Ref *slot = slots; slot < slots + count; slot++)
        if (slot->bits >= first_moved) *slot = forward(*slot);
}

// Updates the objects that start in the block, and records where they will be.
ALWAYS_INLINE void update_block(TaskStack *tasks, const Block *block) {
    char *start = block_start(block);
    for (uint64_t rest = block->live & ~low_bits(block->continued); rest;) {
        unsigned word = (unsigned)__builtin_ctzll(rest);
        Object *object = (Object *)(start + (word * OBJECT_ALIGNMENT));
        size_t size = scan_size(object, object_layout(object));
        scan_all_fields(object, update_slots, tasks);
        if (ref_encode(object).bits >= first_moved) old_record_object(forward_address(object), size);
        rest &= ~low_bits(word + (size / OBJECT_ALIGNMENT));
    }
}

static void step(Worker *worker, bool alone) {
    bool is_slots = task_kind(worker->tasks.top[-1]) == TASK_SLOTS;
    Range range = tasks_pop_range(&worker->tasks, is_slots ? SLICE_SLOTS : BLOCKS_PER_TASK);
    if (is_slots)
        update_slots(&worker->tasks, range.start, range.count);
    else
        for (size_t i = 0; i < range.count; i++) update_block(&worker->tasks, block_of(range.start) + i);
}

// Moves some of a block's live words, and returns where they end.
static char *move_words(const Block *block, uint64_t words, char *destination) {
    while (words) {
        unsigned first = (unsigned)__builtin_ctzll(words);
        // The carry clears the lowest run of ones.
        uint64_t rest = words & (words + ((uint64_t)1 << first));
        size_t size = (size_t)__builtin_popcountll(words ^ rest) * OBJECT_ALIGNMENT;
        const char *source = block_start(block) + (first * OBJECT_ALIGNMENT);
        if (destination != source) memmove(destination, source, size);
        destination += size;
        words = rest;
    }
    return destination;
}

static void move(BlockRange blocks) {
    for (const Block *block = blocks.first; block < blocks.end; block++) {
        if (!block->live) continue;
        uint64_t before_array = low_bits(block->aligned_at);
        char *gap = move_words(block, block->live & before_array, (char *)ref_decode(block->destination));
        heap_fill(gap, block->padding * OBJECT_ALIGNMENT);
        move_words(block, block->live & ~before_array, gap + (block->padding * OBJECT_ALIGNMENT));
    }
}

static void clear(BlockRange blocks) {
    // Spaces start on huge pages, so their blocks start on pages.
    pages_discard(blocks.first, align_up((size_t)(blocks.end - blocks.first) * sizeof(Block), PAGE_BYTES));
}

char *compact_heap(void) {
    // The young spaces may go in any order, since they lie above every destination.
    const BlockRange spaces[] = {used_blocks(&heap.old), used_blocks(heap.from), used_blocks(&heap.eden)};
    char *top = heap.old.start;
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        top = plan(spaces[i], top);
        Range blocks = {TASK_CARDS, block_start(spaces[i].first), (size_t)(spaces[i].end - spaces[i].first)};
        workers->tasks = tasks_with_range(workers->tasks, blocks);
    }
    CHECK(top <= heap.young_start);
    find_first_moved();

    roots_visit(COLLECTION_FULL, update_root);
    heap.host.visit_weak_roots(COLLECTION_FULL, update_weak_root);
    work_run(step);
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        move(spaces[i]);
        clear(spaces[i]);
    }
    memset(card_table + card_index(heap.old.start), 0, (size_t)(spaces[0].end - spaces[0].first));
    return top;
}

#pragma clang attribute pop
