// The second half of a full collection: slides the marked objects of all spaces down into the old generation.
//
// Each block is given the destination of its first live word. Any object's new address is then that plus the live words
// before it in the block, so objects need no forwarding pointers and keep their headers. An aligned array is longer
// than a block, so at most one starts in each, and the block notes the padding before it.
//
// Every phase is shared out by regions, and only the sum of the regions' sizes is left to one thread. A worker moves a
// region and then, while it is in the cache, updates its references. Regions are taken in address order, and one
// may land only where the earlier ones have left. If they have not, the worker moves its region to a buffer before it
// waits. So each region is vacated without waiting for another, and a short slide does not make the workers take turns.
//
// Young objects go to a survivor space instead if they fit. Promoted, they would soon die and yet keep alive whatever
// young objects they point to, which in a queue or a cache can be a chain without end.
#include "base/counters.h"
#include "base/flags.h"
#include "base/pages.h"
#include "base/vec.h"
#include "gc/collect/blocks.h"
#include "gc/collect/collection.h"
#include "gc/spaces/cards.h"

#include <sched.h>
#include <string.h>

#pragma clang attribute push(__attribute__((target("popcnt"))), apply_to = function)

#define BLOCKS_AT_ONCE 128
#define BITS_AT_ONCE 4
#define PREFETCHED_RUNS 10
#define PREFETCHED_LINES 4
#define PREFETCHED_BYTES 1024
#define WAITING_SLOTS 16
#define SPINS_BEFORE_YIELDING 1000
// Where memory is short, Eden's pages are given back after each so many regions.
#define REGIONS_PER_BATCH 256

// A region that has live words.
typedef struct {
    Block *first;
    Block *last_start; // The last block in which an object starts, if any does. That object may leave the region.
    size_t settled;    // How many blocks from the first stay where they are.
    char *destination;
    size_t size; // At the destination, with padding.
    bool has_aligned;
    uint8_t first_padding; // In bytes, before the first aligned array.
} Region;

_Atomic bool region_is_occupied[REF_RANGE_BYTES / REGION_BYTES];

static VEC(Region) regions;
static atomic_size_t next_to_slide;
static char *buffers[MAX_WORKERS];
// Nothing below this reference moves. That covers null, and often most of the old generation.
static uint32_t first_moved;
static uint32_t first_young;

ALWAYS_INLINE Ref forward(Ref ref) {
    const Block *block = &heap.blocks[ref.bits / BLOCK_WORDS];
    unsigned word = ref.bits % BLOCK_WORDS;
    unsigned padding = word >= block->aligned_at ? block->padding : 0;
    return (Ref){block->destination.bits + (uint32_t)__builtin_popcountll(block->live & low_bits(word)) + padding};
}

ALWAYS_INLINE Object *forward_address(const void *address) {
    return ref_decode(forward(ref_encode(address)));
}

// The live words of the objects that start in the block.
ALWAYS_INLINE uint64_t own_words(const Block *block) {
    return block->live & ~low_bits(block->continued);
}

// Where the padding before the block's aligned array goes.
static char *padding_destination(const Block *block) {
    size_t words = (size_t)__builtin_popcountll(block->live & low_bits(block->aligned_at));
    return (char *)ref_decode(block->destination) + (words * OBJECT_ALIGNMENT);
}

// Planning.

static void list_regions(const Space *space) {
    for (const char *start = space->start; start < space->top; start += REGION_BYTES)
        if (is_in_occupied_region(start)) vec_push(&regions, (Region){block_of(start), .destination = heap.old.start});
}

// Whether the block's only gap, if it has one, is padding that stays as it is.
static bool stays_in_place(const Block *block) {
    if (block->padding > block->aligned_at) return false;
    uint64_t padding = low_bits(block->padding) << (block->aligned_at - block->padding);
    return block->live == ~padding && (char *)ref_decode(block->destination) == block_start(block);
}

// Lays a region's blocks out from its destination.
static void plan_region(size_t index, void *unused) {
    Region region = {regions.items[index].first, .destination = regions.items[index].destination};
    for (Block *block = region.first; block < region.first + REGION_BLOCKS; block++) {
        if (!block->live) continue;
        block->destination = ref_encode((Object *)(region.destination + region.size));
        if (block->has_aligned) {
            size_t padding = alignment_padding(padding_destination(block));
            block->padding = (uint8_t)(padding / OBJECT_ALIGNMENT);
            if (!region.has_aligned) region.first_padding = (uint8_t)padding;
            region.has_aligned = true;
        }
        if (own_words(block)) region.last_start = block;
        region.size += (size_t)(__builtin_popcountll(block->live) + block->padding) * OBJECT_ALIGNMENT;
    }
    while (region.settled < REGION_BLOCKS && stays_in_place(region.first + region.settled)) region.settled++;
    regions.items[index] = region;
}

// Gives consecutive regions their destinations, and returns where they end. Each has been laid out as if it went to the
// start of the heap. Elsewhere only the padding before its first aligned array differs: the rest is relative to that.
static char *place_regions(uint32_t first, uint32_t end, char *top) {
    for (Region *region = regions.items + first; first++ < end; region++) {
        region->destination = top;
        size_t padding = region->has_aligned ? (region->first_padding - (uintptr_t)top) % CACHE_LINE_BYTES : 0;
        top += region->size - region->first_padding + padding;
    }
    return top;
}

static Compacted plan(size_t ample_bytes) {
    list_regions(&heap.old);
    const uint32_t old_count = regions.count;
    // The young spaces may go in any order, since no destination overlaps them.
    list_regions(heap.from);
    list_regions(&heap.eden);
    work_each(regions.count, plan_region, NULL);

    Compacted tops = {place_regions(0, old_count, heap.old.start),
                      place_regions(old_count, regions.count, heap.to->start)};
    size_t live = (size_t)(tops.old - heap.old.start) + (size_t)(tops.survivor - heap.to->start);
    if (tops.survivor > heap.to->end || live > ample_bytes)
        tops = (Compacted){place_regions(old_count, regions.count, tops.old), heap.to->start};
    CHECK(tops.old <= heap.young_start);
    work_each(regions.count, plan_region, NULL);

    const Block *block = block_of(heap.old.start);
    for (uint32_t i = 0; i < regions.count && regions.items[i].first == block; i++) block += regions.items[i].settled;
    first_moved = ref_encode((Object *)block_start(block)).bits;
    first_young = ref_encode((Object *)heap.young_start).bits;
    return tops;
}

// Updating references.

static void update_root(Object **slot) {
    if (*slot) *slot = forward_address(*slot);
}

static void update_weak_root(Object **slot) {
    if (*slot) *slot = is_marked(*slot) ? forward_address(*slot) : NULL;
}

static __attribute__((noinline)) void remember(const void *moved_slot) {
    if ((const char *)moved_slot >= heap.young_start) return;
    card_mark(moved_slot);
    cards_note_dirty(moved_slot);
}

// Slots wait here while the blocks of their objects are fetched.
typedef struct {
    TaskStack *tasks; // It takes long arrays. If NULL, they must be done now.
    bool have_moved;
    size_t count;
    Ref **slots;
} Updater;

#define UPDATER(tasks, have_moved)                           \
    {                                                        \
        tasks, have_moved, .slots = (Ref *[WAITING_SLOTS]) { \
            NULL                                             \
        }                                                    \
    }

ALWAYS_INLINE void update_slot(const Updater *updater, Ref *slot) {
    *slot = forward(*slot);
    if (UNLIKELY(slot->bits >= first_young)) remember(updater->have_moved ? (void *)slot : forward_address(slot));
}

ALWAYS_INLINE void update_slots(void *context, Ref *slots, size_t count) {
    Updater *updater = context;
    if (updater->tasks && count > SLICE_SLOTS) {
        *updater->tasks = tasks_with_range(*updater->tasks, (Range){TASK_SLOTS, slots, count});
        return;
    }
    for (Ref *slot = slots; slot < slots + count; slot++) {
        if (slot->bits < first_moved) continue;
        __builtin_prefetch(&heap.blocks[slot->bits / BLOCK_WORDS]);
        Ref **waiting = &updater->slots[updater->count % WAITING_SLOTS];
        if (updater->count++ >= WAITING_SLOTS) update_slot(updater, *waiting);
        *waiting = slot;
    }
}

ALWAYS_INLINE void finish_updates(const Updater *updater) {
    for (size_t i = 0; i < MIN(updater->count, WAITING_SLOTS); i++) update_slot(updater, updater->slots[i]);
}

static void update_slice(Worker *worker) {
    Range slice = tasks_pop_range(&worker->tasks, REGION_BYTES / sizeof(Ref));
    Updater updater = UPDATER(NULL, false);
    update_slots(&updater, slice.start, slice.count);
    finish_updates(&updater);
}

// Updates an object's fields and records where it will be. Returns its size.
ALWAYS_INLINE size_t update_object(Updater *updater, Object *object) {
    const size_t size = scan_size(object, object_layout(object));
    if (object_layout(object)->kind != LAYOUT_PRIMITIVE_ARRAY) scan_all_fields(object, update_slots, updater);
    const Ref moved = updater->have_moved ? ref_encode(object) : forward(ref_encode(object));
    if (moved.bits >= first_moved && moved.bits < first_young) old_record_object(ref_decode(moved), size);
    return size;
}

ALWAYS_INLINE Object *first_object_of(const Block *block, uint64_t words) {
    return (Object *)(block_start(block) + (__builtin_ctzll(words) * OBJECT_ALIGNMENT));
}

// An object that lies in several regions moves in pieces, so it is updated before anything moves.
static void update_last_objects(size_t index, void *unused) {
    const Block *block = regions.items[index].last_start;
    if (!block) return;
    Updater updater = UPDATER(&current_worker->tasks, false);
    for (uint64_t rest = own_words(block); rest;) {
        Object *object = first_object_of(block, rest);
        rest &= ~low_bits(word_in_block(object) + (update_object(&updater, object) / OBJECT_ALIGNMENT));
    }
    finish_updates(&updater);
}

// The region's other objects are updated where they have landed, one after another and in the cache.
static void update_moved_objects(const Region *region) {
    const Block *first = region->first;
    while (!own_words(first)) first++;
    char *at = (char *)forward_address(first_object_of(first, own_words(first)));
    const char *end = (char *)forward_address(first_object_of(region->last_start, own_words(region->last_start)));
    Updater updater = UPDATER(NULL, true);
    while (at < end) {
        __builtin_prefetch(at + PREFETCHED_BYTES);
        Object *object = (Object *)at;
        at = LIKELY(object->layout) ? at + update_object(&updater, object) : (char *)scan_next(object);
    }
    finish_updates(&updater);
}

// Moving.

// Lists the set bits as references. How many there are is hard to predict, so the first few are written in any case.
ALWAYS_INLINE Ref *list_bits(Ref *list, Ref first, uint64_t bits) {
    Ref *end = list + __builtin_popcountll(bits);
    do {
#pragma unroll
        for (int i = 0; i < BITS_AT_ONCE; i++, bits &= bits - 1)
            *list++ = (Ref){first.bits + (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << (BLOCK_WORDS - 1))};
    } while (bits);
    return end;
}

// Lists the start and the end of each run of words that are neighbours both before and after the move.
static size_t list_runs(Ref *edges, const Block *blocks) {
    Ref *edge = edges, first = ref_encode((Object *)block_start(blocks));
    uint64_t carry = 0;
    for (const Block *block = blocks; block < blocks + BLOCKS_AT_ONCE; block++, first.bits += BLOCK_WORDS) {
        const uint64_t previous = block->live << 1 | carry;
        uint64_t changes = block->live ^ previous;
        if (UNLIKELY(block->padding) && (previous >> block->aligned_at & 1)) {
            edge = list_bits(edge, first, changes & low_bits(block->aligned_at));
            changes &= ~low_bits(block->aligned_at);
            edge[0] = edge[1] = (Ref){first.bits + block->aligned_at};
            edge += 2;
        }
        edge = list_bits(edge, first, changes);
        carry = block->live >> (BLOCK_WORDS - 1);
    }
    *edge = first;
    return (size_t)(edge + carry - edges) / 2;
}

static void vacate_region(const Region *region, char *to) {
    const ptrdiff_t offset = to - region->destination;
    Ref edges[(BLOCKS_AT_ONCE * (BLOCK_WORDS + 2)) + BITS_AT_ONCE];
    for (const Block *blocks = region->first; blocks < region->first + REGION_BLOCKS; blocks += BLOCKS_AT_ONCE) {
        const size_t count = list_runs(edges, blocks);
        for (size_t i = 0; i < count; i++) {
            // The processor cannot guess where the runs of a sparse region are.
            const Ref *later = &edges[2 * MIN(i + PREFETCHED_RUNS, count - 1)];
            const char *later_start = (char *)ref_decode(later[0]), *later_last = (char *)ref_decode(later[1]) - 1;
#pragma unroll
            for (size_t line = 0; line < PREFETCHED_LINES; line++)
                __builtin_prefetch(MIN(later_start + (line * CACHE_LINE_BYTES), later_last));
            const char *from = (char *)ref_decode(edges[2 * i]);
            char *copy = (char *)ref_decode(forward(edges[2 * i])) + offset;
            if (copy != from) memmove(copy, from, (size_t)((char *)ref_decode(edges[(2 * i) + 1]) - from));
        }
    }
    region_is_occupied[region_index(block_start(region->first))] = false;
}

static bool is_destination_free(const Region *region) {
    size_t own = region_index(block_start(region->first)), last = region_index(region->destination + region->size - 1);
    for (size_t i = region_index(region->destination); i <= last; i++)
        if (i != own && region_is_occupied[i]) return false;
    return true;
}

static void move_through_buffer(const Region *region) {
    char *buffer = buffers[current_worker - workers];
    if (!buffer) buffer = buffers[current_worker - workers] = memory_resize(NULL, REGION_BYTES + CACHE_LINE_BYTES);
    vacate_region(region, buffer);
    for (int spins = 0; !is_destination_free(region); spins++) {
        if (spins < SPINS_BEFORE_YIELDING)
            __builtin_ia32_pause();
        else
            sched_yield();
    }
    memcpy(region->destination, buffer, region->size);
    COUNT("gc.buffered_regions");
}

static void slide_next_region(size_t any_index, void *unused) {
    const Region *region = &regions.items[next_to_slide++];
    if (is_destination_free(region))
        vacate_region(region, region->destination);
    else
        move_through_buffer(region);
    for (const Block *block = region->first; region->has_aligned && block < region->first + REGION_BLOCKS; block++)
        if (block->padding) heap_fill(padding_destination(block), block->padding * OBJECT_ALIGNMENT);
    if (region->last_start) update_moved_objects(region);
}

// If the old generation and Eden together would pass -Xmx, Eden gives its pages back as it is emptied.
static void slide(const char *top) {
    bool is_short = (size_t)(top - heap.old.start) + space_used(&heap.eden) > flags.MaxHeapSize;
    for (next_to_slide = 0; next_to_slide < regions.count;) {
        size_t rest = regions.count - next_to_slide;
        work_each(is_short ? MIN(rest, REGIONS_PER_BATCH) : rest, slide_next_region, NULL);
        const char *next = next_to_slide < regions.count ? block_start(regions.items[next_to_slide].first) : NULL;
        if (next > heap.eden.start && next < heap.eden.top)
            pages_discard(heap.eden.start, (size_t)(next - heap.eden.start) & ~(HUGE_PAGE_BYTES - 1));
    }
}

// Cleaning up.

static void zero_blocks(size_t index, void *unused) {
    memset(regions.items[index].first, 0, REGION_BLOCKS * sizeof(Block));
}

static void discard_blocks(const Space *space) {
    size_t size = align_up((size_t)(space->top - space->start), REGION_BYTES);
    pages_discard(block_of(space->start), size / CARD_BYTES * sizeof(Block));
}

static void clean_up(void) {
    if (heap_is_large()) {
        work_each(regions.count, zero_blocks, NULL);
    } else {
        discard_blocks(&heap.old);
        discard_blocks(heap.from);
        discard_blocks(&heap.eden);
    }
    vec_free(&regions);
    for (int i = 0; i < flags.ParallelGCThreads; i++) {
        free(buffers[i]);
        buffers[i] = NULL;
    }
}

void compact_abandon(void) {
    list_regions(&heap.old);
    list_regions(heap.from);
    list_regions(&heap.eden);
    VEC_EACH (region, &regions) region_is_occupied[region_index(block_start(region->first))] = false;
    clean_up();
}

Compacted compact_heap(size_t ample_bytes) {
    Compacted tops = plan(ample_bytes);
    cards_clear(tops.old);
    work_set_step(update_slice);
    roots_visit(COLLECTION_FULL, update_root);
    heap.host.visit_weak_roots(COLLECTION_FULL, update_weak_root);
    work_each(regions.count, update_last_objects, NULL);
    slide(tops.old);
    clean_up();
    cards_seal_clean(tops.old);
    return tops;
}

#pragma clang attribute pop
