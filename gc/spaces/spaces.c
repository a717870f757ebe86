// Reserves the heap and its side tables, and hands out ranges of a space.
#include "gc/spaces/spaces.h"

#include "base/flags.h"
#include "base/huge_pages.h"
#include "gc/spaces/cards.h"
#include "gc/spaces/pretouch.h"
#include "gc/work.h"

#include <pthread.h>

// AddressSanitizer's shadow memory takes everything from just below 2 GiB.
#if __has_feature(address_sanitizer)
#define HEAP_LOWEST (128 * MIB)
#define HEAP_LIMIT (2 * GIB - HUGE_PAGE_BYTES)
#define LARGEST_HEAP (256 * MIB)
#else
#define HEAP_LOWEST (2 * GIB)
#define HEAP_LIMIT REF_RANGE_BYTES
#define LARGEST_HEAP (28 * GIB)
#endif

#define CARD_TABLE_LOWEST (16 * MIB)
#define CARD_TABLE_LIMIT (2 * GIB)
// Promotion leaves gaps: some in proportion to what is promoted, and some for each worker.
#define PROMOTION_SLACK(young_size) (((young_size) / 4) + (16 * MIB))
#define LARGE_OLD_BYTES (128 * MIB)
// A space this large has its pages prepared ahead of their use, by up to this fraction of its size.
#define LARGE_SPACE_BYTES (64 * MIB)
#define LEAD_DIVISOR 32
// Getting the blocks of a larger array as well would hold up a safepoint.
#define MOST_BYTES_GIVEN_BLOCKS (32 * MIB)
#define DISCARDED_PIECE_BYTES (16 * MIB)

Heap heap;

size_t spaces_largest_heap(void) {
    return LARGEST_HEAP;
}

size_t spaces_largest_young(size_t max_heap) {
    return (HEAP_LIMIT - HEAP_LOWEST - max_heap) / 4 * 3;
}

size_t spaces_survivor_size(size_t young_size) {
    return (young_size / ((size_t)flags.SurvivorRatio + 2)) & ~(PAGE_BYTES - 1);
}

size_t spaces_eden_size(size_t young_size) {
    return (young_size & ~(PAGE_BYTES - 1)) - (2 * spaces_survivor_size(young_size));
}

static char *place_space(Space *space, char *start, size_t size) {
    space->top = space->prepared = space->pretouched = space->start = space->end = space->touched = start;
    return start + size;
}

static bool reserve_side_tables(void) {
    size_t cards = card_index(heap.end);
    card_table = pages_reserve_low(cards, CARD_TABLE_LOWEST, CARD_TABLE_LIMIT);
    heap.card_objects = pages_allocate(cards * sizeof(Ref));
    heap.blocks = pages_allocate(cards * sizeof(Block));
    if (!card_table || !pages_commit(card_table, cards) || !heap.card_objects || !heap.blocks) return false;
    size_t first_large = card_index(heap.large_start), large_cards = card_index(heap.young_start) - first_large;
    huge_pages_prefer(heap.card_objects + first_large, large_cards * sizeof(Ref));
    huge_pages_prefer(heap.blocks + first_large, large_cards * sizeof(Block));
    return true;
}

bool spaces_reserve(void) {
    size_t old = align_up(flags.MaxHeapSize + PROMOTION_SLACK(flags.MaxNewSize), HUGE_PAGE_BYTES);
    size_t survivor = align_up(spaces_survivor_size(flags.MaxNewSize), HUGE_PAGE_BYTES);
    // Rounding can give a smaller young generation a slightly larger Eden.
    size_t eden = align_up(spaces_eden_size(flags.MaxNewSize) + (2 * PAGE_BYTES), HUGE_PAGE_BYTES);
    size_t size = old + eden + (2 * survivor);
    char *start = pages_reserve_low(size, HEAP_LOWEST, HEAP_LIMIT);
    if (!start || !pages_commit(start, size)) return false;
    huge_pages_prefer(start, size);

    heap.from = &heap.survivors[0];
    heap.to = &heap.survivors[1];
    heap.young_start = place_space(&heap.old, start, old);
    heap.large_start = start + MIN(old, LARGE_OLD_BYTES);
    char *eden_start = place_space(heap.from, heap.young_start, survivor);
    heap.end = place_space(heap.to, place_space(&heap.eden, eden_start, eden), survivor);
    return reserve_side_tables();
}

void spaces_release(void) {
    cards_unseal_all();
    size_t cards = card_index(heap.end);
    pages_release(card_table, cards);
    pages_release(heap.card_objects, cards * sizeof(Ref));
    pages_release(heap.blocks, cards * sizeof(Block));
    pages_release(heap.old.start, (size_t)(heap.end - heap.old.start));
    heap = (Heap){0};
}

// How far beyond `top` pages are prepared: enough for each collecting thread to be waiting for a different one.
static size_t page_lead(const Space *space, const char *top) {
    size_t used = (size_t)(top - space->start);
    if (LIKELY(used < LARGE_SPACE_BYTES)) return 0;
    size_t lead = MIN(used / LEAD_DIVISOR, (size_t)flags.ParallelGCThreads * HUGE_PAGE_BYTES);
    return MIN(lead, (size_t)(space->end - top));
}

// Of several threads that reach a new page, one prepares it. The others wait for that, unless the page lies ahead.
static __attribute__((noinline)) void prepare_pages(Space *space, const char *reached, bool is_ahead) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    char *start = space->prepared, *end = (char *)align_up((uintptr_t)reached, HUGE_PAGE_BYTES);
    size_t size = start < end ? (size_t)(end - start) : 0;
    if (!is_ahead) huge_pages_prepare(start, size);
    space->prepared = start + size;
    pthread_mutex_unlock(&lock);
    if (is_ahead) huge_pages_prepare(start, size);
    // Otherwise the next full collection would wait for these pages.
    if (heap_is_large() && size <= MOST_BYTES_GIVEN_BLOCKS)
        pages_populate(heap.blocks + card_index(start), size / CARD_BYTES * sizeof(Block));
}

static Claim claim_range(Space *space, size_t least, size_t wanted, bool aligned) {
    char *top = space->top;
    for (;;) {
        size_t padding = aligned ? alignment_padding(top) : 0;
        size_t room = (size_t)(space->end - top);
        if (padding + least > room) return (Claim){0};
        Claim claim = {.start = top + padding, .size = MIN(wanted, room - padding), .padding = padding};
        if (!atomic_compare_exchange_weak(&space->top, &top, claim.start + claim.size)) continue;
        size_t lead = page_lead(space, claim.start + claim.size);
        if (UNLIKELY(claim.start + claim.size + lead > space->prepared))
            prepare_pages(space, claim.start + claim.size + lead, lead > 0);
        return claim;
    }
}

Claim space_claim(Space *space, size_t size, bool aligned) {
    return claim_range(space, size, size, aligned);
}

Claim space_claim_buffer(Space *space, size_t least, size_t wanted) {
    return claim_range(space, least, wanted, false);
}

void space_set_top(Space *space, char *top) {
    char *previous = space->top;
    space->touched = MAX(space->touched, previous);
    space->top = top;
    // A full collection fills the old generation without claiming.
    if (top > space->prepared) space->prepared = (char *)align_up((uintptr_t)top, HUGE_PAGE_BYTES);
}

static void discard(void *start, size_t size) {
    pages_discard(start, size);
    pages_discard(heap.card_objects + card_index(start), size / CARD_BYTES * sizeof(Ref));
    pages_discard(heap.blocks + card_index(start), size / CARD_BYTES * sizeof(Block));
}

static void discard_beyond(Space *space, const char *address) {
    char *kept = (char *)align_up((uintptr_t)address, HUGE_PAGE_BYTES);
    const char *resident = MAX(MAX(space->touched, space->pretouched), space->prepared);
    if (resident <= kept) return;
    pretouch_withdraw(space, kept);
    work_each_piece(kept, align_up((size_t)(resident - kept), HUGE_PAGE_BYTES), DISCARDED_PIECE_BYTES, discard);
    space->touched = MIN(space->touched, kept);
    space->prepared = MIN(space->prepared, kept);
}

void space_set_capacity(Space *space, size_t capacity) {
    char *old_end = space->end;
    space->end = space->start + MAX(capacity, space->skipped + space_used(space));
    if (flags.AlwaysPreTouch && space->end > old_end) pages_populate(old_end, (size_t)(space->end - old_end));
    // Pages that were asked for ahead of growth stay until the space shrinks.
    if (space->end < old_end) discard_beyond(space, space->end);
}

void space_trim(Space *space) {
    discard_beyond(space, space->top);
}

size_t heap_resident_bytes(void) {
    return space_resident(&heap.old) + space_resident(&heap.eden) + space_resident(heap.from) + space_resident(heap.to);
}

void heap_fill(char *start, size_t size) {
    if (!size) return;
    *(Object *)start = (Object){.status = (uint32_t)(size / OBJECT_ALIGNMENT)};
    if (start < heap.young_start) old_record_object(start, size);
}

bool heap_is_young(const Object *object) {
    return (const char *)object >= heap.young_start;
}

bool heap_contains(const void *address) {
    return (const char *)address >= heap.old.start && (const char *)address < heap.end;
}
