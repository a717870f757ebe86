// Sizes both generations by the share of time spent collecting them, and reports their usage.
//
// Eden starts small enough to stay in the last-level cache, where allocation is cheapest. A young collection costs
// in proportion to what survives, so while collections take more than a few percent of the time, Eden doubles. The
// share that is tolerated rises with Eden's size, which weighs memory against time.
//
// What overflows a survivor space is promoted even if it is about to die, and then takes fresh memory at each
// collection. So while the young generation is far below its limit, an overflow widens the survivor spaces.
//
// The old generation's capacity is the point at which a full collection starts: the live data plus some headroom.
// When the two generations together would pass -Xmx, the young one gives way, so live data can fill nearly all of it.
#include "gc/sizing/sizing.h"

#include "base/flags.h"
#include "base/huge_pages.h"
#include "gc/sizing/options.h"
#include "gc/spaces/pretouch.h"

#define CACHED_YOUNG_BYTES (20 * MIB)
#define YOUNG_TIME_SHARE 0.04
#define YOUNG_TIME_SHARE_PER_GIB 0.08
// Touching fresh memory can cost more than a hundred collections, so one slow pause does not grow Eden unless it is
// this many times over the share, and Eden shrinks only after it has been too large for a long time.
#define URGENT_EXCESS 4
// The price of a fresh megabyte. Even a cheap one pushes other data out of the caches, and a dear one may be a passing
// thing.
#define LEAST_MIB_NANOS 200000
#define MOST_MIB_NANOS 1000000
#define SAMPLES_BEFORE_SHRINKING 4
#define NANOS_BEFORE_SHRINKING 5000000000
#define YOUNG_FOR_LARGE_OBJECTS (256 * MIB)
// While most of Eden survives, a larger one makes the pauses longer and saves nothing.
#define YOUNG_FOR_LASTING_DATA (160 * MIB)

// Once survivors have overflowed their space, it may be half as large as Eden, up to this.
#define LARGEST_WIDE_SURVIVOR (32 * MIB)

#define FULL_TIME_SHARE 0.04
// The old generation's headroom is a multiple of the live data, or of this if that is more.
#define HEADROOM_BASE (16 * MIB)
#define LEAST_HEADROOM 0.5
#define MOST_HEADROOM 4.0

// A full collection takes longer by what a large Eden holds. So it comes when this fraction of one has been filled,
// unless full collections are so frequent that the rest would be missed.
#define EDEN_BEFORE_FULL_DIVISOR 16
#define LARGE_EDEN (192 * MIB)
#define YOUNG_COLLECTIONS_BEFORE_SKIPPING 8

// With less than this fraction of the heap free, a program would do little but collect.
#define EXHAUSTION_DIVISOR 64

// Sums in which older collections count for less.
typedef struct {
    double pauses, elapsed;
    int samples;
    int64_t work;        // The pauses since Eden got its size, less any time spent waiting for a core.
    int slow_pauses;     // Pauses that were over the share by themselves, since the sums last were not.
    int64_t ample_nanos; // For how long Eden has been far larger than it needs to be.
} TimeShare;

// What a young collection did with an Eden of some size.
typedef struct {
    size_t eden, survived, promoted;
} Copied;

typedef struct {
    size_t young, young_wanted;
    size_t young_floor;   // It never wants less than this.
    size_t young_allowed; // What the live data leaves room for.
    size_t widening;      // What the survivor spaces take beyond their part of `young`.
    bool has_overflowed;  // Since the last full collection.
    size_t young_count;   // Of the young collections since then.
    size_t old_wanted;
    size_t expected_promotion;
    Copied copied;
    double headroom;
    TimeShare young_share;
    int64_t last_end, last_full_end;
    MemoryUsage spaces[SPACE_COUNT]; // Only `initial` and `max` are kept here.
} Sizing;

static Sizing sizing;

static size_t minus(size_t a, size_t b) {
    return a > b ? a - b : 0;
}

static size_t clamp(size_t value, size_t least, size_t most) {
    value = MAX(value, least);
    return MIN(value, most);
}

// The young generation's part of the free memory. It is larger if the user asked for that.
static size_t young_part(size_t free_bytes) {
    return clamp(flags.NewSize, free_bytes / 3 * 2, free_bytes - (free_bytes / 32));
}

static size_t old_capacity(void) {
    size_t young = sizing.young + sizing.widening;
    size_t wanted = MAX(sizing.old_wanted, minus(flags.InitialHeapSize, young));
    return MIN(wanted, flags.MaxHeapSize - young) & ~(size_t)(OBJECT_ALIGNMENT - 1);
}

static size_t survivor_capacity(size_t young) {
    size_t usual = spaces_survivor_size(young);
    if (!sizing.has_overflowed) return usual;
    size_t room = MIN(flags.MaxNewSize, young_part(minus(flags.MaxHeapSize, space_used(&heap.old))));
    size_t wide = MIN(spaces_eden_size(young) / 2, LARGEST_WIDE_SURVIVOR) & ~(PAGE_BYTES - 1);
    return young <= room / 4 ? clamp(wide, usual, spaces_survivor_size(flags.MaxNewSize)) : usual;
}

static void set_capacities(size_t young) {
    size_t eden = spaces_eden_size(young), usual = spaces_survivor_size(young), survivor = survivor_capacity(young);
    sizing.young = eden + (2 * usual);
    space_set_capacity(&heap.eden, eden);
    space_set_capacity(heap.from, survivor);
    space_set_capacity(heap.to, survivor);
    sizing.widening = space_capacity(heap.from) + survivor - (2 * usual);
    space_set_capacity(&heap.old, old_capacity());
}

static void plan_around(size_t live) {
    sizing.young_allowed = young_part(minus(flags.MaxHeapSize, live));
    size_t young = MIN(sizing.young_wanted, sizing.young_allowed);
    size_t headroom = (size_t)(sizing.headroom * (double)MAX(live, HEADROOM_BASE));
    sizing.old_wanted = live + MAX(headroom, young / 2);
    set_capacities(young);
}

static size_t least_young(void) {
    return clamp(CACHED_YOUNG_BYTES, flags.NewSize, flags.MaxNewSize);
}

void sizing_initialize(void) {
    size_t young = least_young();
    int64_t now = clock_nanos();
    sizing = (Sizing){.young_wanted = young, .young_floor = young, .headroom = 1};
    sizing.last_end = sizing.last_full_end = now;
    // A heap starts at -Xms, unless -Xmn asks for more.
    sizing.young_allowed = young_part(flags.MaxHeapSize);
    size_t first = clamp(flags.InitialHeapSize / 2, flags.NewSize, MIN(young, sizing.young_allowed));
    sizing.old_wanted = MIN(flags.InitialHeapSize / 32, HEADROOM_BASE);
    set_capacities(first);
    sizing.old_wanted = MAX(space_capacity(&heap.old), HEADROOM_BASE);

    sizing.spaces[SPACE_EDEN].max = spaces_eden_size(flags.MaxNewSize);
    sizing.spaces[SPACE_SURVIVOR].max = spaces_survivor_size(flags.MaxNewSize);
    sizing.spaces[SPACE_OLD].max = flags.MaxHeapSize;
    for (SpaceId id = 0; id < SPACE_COUNT; id++) sizing.spaces[id].initial = heap_space_usage(id).committed;
    flags.NewSize = MIN(flags.NewSize, sizing.young);
}

static bool will_overflow(void) {
    return space_used(&heap.old) + sizing.expected_promotion > old_capacity();
}

size_t sizing_eden_to_skip(void) {
    size_t used_before = MIN(space_capacity(&heap.eden), (size_t)(heap.eden.touched - heap.eden.start));
    if (used_before < LARGE_EDEN || sizing.young_count < YOUNG_COLLECTIONS_BEFORE_SKIPPING || !will_overflow())
        return 0;
    return (used_before - (used_before / EDEN_BEFORE_FULL_DIVISOR)) & ~(HUGE_PAGE_BYTES - 1);
}

bool sizing_expects_overflow(void) {
    if (!will_overflow()) return false;
    // No young collection will correct the estimate, so it fades.
    sizing.expected_promotion /= 2;
    return true;
}

void sizing_note_large_object(size_t size) {
    size_t useful = MIN(flags.MaxNewSize, YOUNG_FOR_LARGE_OBJECTS);
    if (size > spaces_eden_size(useful) / 2) return;
    sizing.young_floor = clamp(8 * size, sizing.young_floor, MAX(useful, sizing.young_floor));
    sizing.young_wanted = MAX(sizing.young_wanted, sizing.young_floor);
}

// Returns whether more room is needed at once.
static bool adapt_young(YoungCost cost, int64_t elapsed, size_t survived) {
    int64_t pause = cost.pause;
    TimeShare *recent = &sizing.young_share;
    recent->pauses = (recent->pauses * 0.7) + (double)pause;
    recent->elapsed = (recent->elapsed * 0.7) + (double)elapsed;
    recent->samples++;
    recent->work += MIN(cost.work, pause);
    double share = recent->pauses / recent->elapsed;
    double tolerated = YOUNG_TIME_SHARE + (YOUNG_TIME_SHARE_PER_GIB * (double)sizing.young / GIB);

    recent->slow_pauses = share > tolerated ? recent->slow_pauses + ((double)pause > tolerated * (double)elapsed) : 0;
    recent->ample_nanos = share < tolerated / 3 ? recent->ample_nanos + elapsed : 0;

    size_t wanted = sizing.young_wanted;
    bool is_urgent = share > URGENT_EXCESS * tolerated;
    bool is_small = is_urgent || (share > tolerated && recent->slow_pauses > 1);
    // More memory is bought once doing without has cost as much.
    size_t price = sizing.young / MIB * clamp(cost.fresh_mib, LEAST_MIB_NANOS, MOST_MIB_NANOS);
    bool would_help = sizing.young < YOUNG_FOR_LASTING_DATA / 8 * 7 || survived < space_capacity(&heap.eden) / 4 * 3;
    if (is_small && would_help && (size_t)recent->work >= price)
        wanted = MAX(wanted, 2 * sizing.young);
    else if (recent->ample_nanos >= NANOS_BEFORE_SHRINKING && recent->samples >= SAMPLES_BEFORE_SHRINKING)
        wanted /= 2;
    wanted = clamp(wanted, sizing.young_floor, flags.MaxNewSize);
    if (wanted != sizing.young_wanted) *recent = (TimeShare){0};
    sizing.young_wanted = wanted;
    return is_urgent;
}

static void anticipate(Space *space, size_t bytes) {
    if (huge_pages_are_slow()) pretouch_request(space, bytes);
}

// The next collection will probably copy as much as the last young one did, or as large a share of Eden if that was
// most of it.
static void anticipate_copies(void) {
    const Copied last = sizing.copied;
    size_t copied = last.survived + last.promoted, staying = last.survived, promoted = last.promoted;
    bool is_lasting = copied > last.eden / 2;
    if (is_lasting) {
        copied = (size_t)((double)copied / (double)last.eden * (double)space_capacity(&heap.eden));
        staying = MIN(copied, space_capacity(heap.to));
        promoted = copied - staying + space_used(heap.from);
    } else if (sizing.young > YOUNG_FOR_LASTING_DATA) {
        // Beside so large an Eden, the pages for a wrong guess count for little.
        staying = promoted = copied + (copied / 4) + HUGE_PAGE_BYTES;
    }
    anticipate(heap.to, MIN(staying, space_capacity(heap.to)));
    // Lasting data ends up in the old generation even if it takes a full collection.
    size_t most_old = is_lasting ? flags.MaxHeapSize - sizing.young : old_capacity();
    anticipate(&heap.old, MIN(space_used(&heap.old) + promoted, most_old));
}

bool sizing_after_young(int64_t now, YoungCost cost, size_t promoted) {
    size_t survived = space_used(heap.from);
    bool is_urgent = !cost.pause || adapt_young(cost, now - sizing.last_end, survived + promoted);
    sizing.last_end = now;
    sizing.young_count++;
    sizing.expected_promotion = (sizing.expected_promotion + promoted) / 2;

    // Garbage in the old generation stops growth, but only live data makes the young one give way.
    size_t used = space_used(&heap.old);
    size_t allowed = clamp(young_part(minus(flags.MaxHeapSize, used)), sizing.young, sizing.young_allowed);
    size_t young = MIN(sizing.young_wanted, allowed);
    // Unless it cannot wait, Eden grows when its new pages are there.
    if (young > sizing.young) anticipate(&heap.eden, spaces_eden_size(young));
    if (!is_urgent && !pretouch_is_done(&heap.eden)) young = MIN(young, MAX(sizing.young, sizing.young_floor));
    sizing.has_overflowed |= promoted && survived >= space_capacity(heap.from) / 8 * 7;
    sizing.copied = (Copied){space_capacity(&heap.eden), survived, promoted};
    set_capacities(young < sizing.young && survivor_capacity(young) < survived ? sizing.young : young);
    anticipate_copies();
    return used <= old_capacity();
}

bool sizing_after_full(int64_t pause, size_t request) {
    int64_t now = clock_nanos();
    if (pause) {
        double share = (double)pause / (double)(now - sizing.last_full_end);
        if (share > FULL_TIME_SHARE) sizing.headroom = MIN(sizing.headroom * 1.5, MOST_HEADROOM);
        if (share < FULL_TIME_SHARE / 4) sizing.headroom = MAX(sizing.headroom / 1.5, LEAST_HEADROOM);
    }
    sizing.last_end = sizing.last_full_end = now;
    sizing.has_overflowed = false;
    sizing.young_count = 0;

    // After a refusal Eden still gets its part of what is left, in which the program can handle the error.
    size_t live = space_used(&heap.old);
    bool granted = live + request + (flags.MaxHeapSize / EXHAUSTION_DIVISOR) <= flags.MaxHeapSize;
    plan_around(granted ? live + request : live);
    if (pause) anticipate_copies();
    return granted;
}

void sizing_shrink_young(size_t most) {
    sizing.young_floor = least_young();
    sizing.young_wanted = clamp(most, sizing.young_floor, sizing.young_wanted);
    sizing.young_share = (TimeShare){0};
    plan_around(space_used(&heap.old));
}

void sizing_shrink_old(void) {
    sizing.headroom = MIN(sizing.headroom, 1);
    plan_around(space_used(&heap.old));
    if (!heap_options_kept_bytes()) space_trim(&heap.old);
}

MemoryUsage heap_space_usage(SpaceId space) {
    const Space *spaces[SPACE_COUNT] = {&heap.eden, heap.from, &heap.old};
    MemoryUsage usage = sizing.spaces[space];
    usage.used = space_used(spaces[space]);
    usage.committed = space_capacity(spaces[space]);
    usage.max = MAX(usage.max, usage.committed);
    return usage;
}

MemoryUsage heap_usage(void) {
    MemoryUsage total = {.initial = flags.InitialHeapSize, .committed = space_capacity(heap.to)};
    for (SpaceId id = 0; id < SPACE_COUNT; id++) {
        MemoryUsage usage = heap_space_usage(id);
        total.used += usage.used;
        total.committed += usage.committed;
    }
    total.max = MAX(flags.MaxHeapSize, total.committed);
    return total;
}
