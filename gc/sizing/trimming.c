// Only a full collection finds that the live data has shrunk, and a program that promotes nothing, or sleeps, would
// never cause one. So a large heap also gets one when it has had none for a while.
//
// The wait is a multiple of the last such pause, which bounds the cost, and it doubles each time that the live data
// turns out to be as it was. A program that has just gone idle waits least: the pause then keeps nobody from working.
#include "gc/sizing/trimming.h"

#include "gc/sizing/options.h"
#include "gc/sizing/sizing.h"
#include "gc/spaces/spaces.h"

#define SECOND_NANOS 1000000000LL
#define LEAST_WAIT_NANOS (5 * SECOND_NANOS)
#define PAUSES_TO_WAIT_WHILE_BUSY 50
#define PAUSES_TO_WAIT_WHILE_IDLE 5
#define MOST_DOUBLINGS 6
// A busy program should not get its longest pause for the sake of memory. Marking takes about this fraction of a full
// collection, and it is quick where there is much to give back.
#define MARKING_DIVISOR 3
#define LEAST_MARKING_NANOS 3000000
// An idle process uses less than this fraction of one core.
#define IDLE_DIVISOR 10
// An old generation that keeps growing by this fraction of its capacity will soon be collected anyway.
#define GROWTH_DIVISOR 16
// Less memory than this, beyond what the heap must keep, is not worth giving back.
#define LARGE_BYTES (64 * MIB)

typedef struct {
    int64_t sampled_at, process_nanos, idle_nanos;
    int64_t full_end, full_pause;
    int64_t grew_at;
    size_t grown_to, live;
    int doublings;
    bool was_busy; // Since the last collection while idle.
} Trimming;

static Trimming trimming;

void trimming_initialize(void) {
    trimming = (Trimming){0};
    trimming.sampled_at = trimming.full_end = trimming.grew_at = clock_nanos();
}

static void sample_activity(int64_t now, int64_t process_nanos) {
    int64_t elapsed = now - trimming.sampled_at;
    if (elapsed < SECOND_NANOS / 2) return;
    // A collection does not count as the program's work.
    int64_t collecting = trimming.full_end > trimming.sampled_at ? trimming.full_pause * processor_count() : 0;
    bool is_idle = process_nanos - trimming.process_nanos - collecting < elapsed / IDLE_DIVISOR;
    trimming.idle_nanos = is_idle ? trimming.idle_nanos + elapsed : 0;
    trimming.was_busy |= !is_idle;
    trimming.sampled_at = now;
    trimming.process_nanos = process_nanos;
}

static void sample_growth(int64_t now) {
    if (space_used(&heap.old) <= trimming.grown_to + (space_capacity(&heap.old) / GROWTH_DIVISOR)) return;
    trimming.grown_to = space_used(&heap.old);
    trimming.grew_at = now;
}

static bool is_large(size_t resident) {
    return resident > heap_options_kept_bytes() + LARGE_BYTES;
}

static bool has_waited(int64_t now, int pauses, int doublings) {
    return now - trimming.full_end >= MAX(LEAST_WAIT_NANOS, pauses * trimming.full_pause) << doublings;
}

Trim trimming_due(int64_t now, int64_t process_nanos) {
    sample_activity(now, process_nanos);
    sample_growth(now);
    if (!is_large(heap_resident_bytes())) return TRIM_NOT_DUE;
    if (trimming.idle_nanos >= LEAST_WAIT_NANOS &&
        has_waited(now, PAUSES_TO_WAIT_WHILE_IDLE, trimming.was_busy ? 0 : trimming.doublings))
        return TRIM_WHILE_IDLE;
    bool is_due = is_large(space_resident(&heap.old)) && now - trimming.grew_at >= LEAST_WAIT_NANOS &&
                  has_waited(now, PAUSES_TO_WAIT_WHILE_BUSY, trimming.doublings);
    return is_due ? TRIM_WHILE_BUSY : TRIM_NOT_DUE;
}

int64_t trimming_marking_nanos(Trim trim, int64_t longest_pause) {
    return trim == TRIM_WHILE_BUSY ? MAX(longest_pause / MARKING_DIVISOR, LEAST_MARKING_NANOS) : 0;
}

void trimming_give_back(Trim trim, size_t held) {
    size_t live = space_used(&heap.old);
    if (!is_large(heap_resident_bytes()) || (trim != TRIM_WHILE_IDLE && live >= held / 2)) return;
    // A busy program's young collections size Eden. But one that asks for a collection and frees this much has probably
    // finished the work for which Eden grew.
    if (trim == TRIM_WHILE_IDLE)
        sizing_shrink_young(0);
    else if (trim == TRIM_NOT_DUE && held - live > space_capacity(&heap.eden) / 4)
        sizing_shrink_young(live);
    sizing_shrink_old();
}

void trimming_note_full(Trim trim, int64_t now, int64_t pause) {
    size_t live = space_used(&heap.old), change = MAX(live, trimming.live) - MIN(live, trimming.live);
    if (change > trimming.live / 4)
        trimming.doublings = 0;
    else if (trim != TRIM_NOT_DUE)
        trimming.doublings = MIN(trimming.doublings + 1, MOST_DOUBLINGS);
    if (trim == TRIM_WHILE_IDLE) trimming.was_busy = false;
    trimming.live = trimming.grown_to = live;
    trimming.full_end = now;
    trimming.full_pause = pause;
}
