// Only a full collection finds that the live data has shrunk, and a program that promotes nothing, or sleeps, would never
// cause one. So a large heap also gets one when it has had none for a while.
//
// The wait is a multiple of the last such pause, which bounds the cost, and it doubles each time that the live data turns
// out to be as it was. A program that has just gone idle waits least: the pause then keeps nobody from working.
#include "gc/spaces/trimming.h"

#include "gc/spaces/sizing.h"
#include "gc/spaces/spaces.h"

#define SECOND_NANOS 1000000000LL
#define LEAST_WAIT_NANOS (5 * SECOND_NANOS)
#define PAUSES_TO_WAIT_WHILE_BUSY 50
#define PAUSES_TO_WAIT_WHILE_IDLE 5
#define MOST_DOUBLINGS 6
// An idle process uses less than this fraction of one core.
#define IDLE_DIVISOR 10

typedef struct {
    int64_t sampled_at, process_nanos, idle_nanos;
    int64_t full_end, full_pause;
    size_t live;
    int doublings;
    bool was_busy; // Since the last collection while idle.
} Trimming;

static Trimming trimming;

void trimming_initialize(void) {
    trimming = (Trimming){0};
    trimming.sampled_at = trimming.full_end = clock_nanos();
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

static bool has_waited(int64_t now, int pauses, int doublings) {
    return now - trimming.full_end >= MAX(LEAST_WAIT_NANOS, pauses * trimming.full_pause) << doublings;
}

Trim trimming_due(int64_t now, int64_t process_nanos) {
    sample_activity(now, process_nanos);
    if (!sizing_is_large(heap_resident_bytes())) return TRIM_NOT_DUE;
    if (trimming.idle_nanos >= LEAST_WAIT_NANOS &&
        has_waited(now, PAUSES_TO_WAIT_WHILE_IDLE, trimming.was_busy ? 0 : trimming.doublings))
        return TRIM_WHILE_IDLE;
    // While there are young collections, they size the young generation.
    bool is_due = sizing_is_large(space_resident(&heap.old)) &&
                  has_waited(now, PAUSES_TO_WAIT_WHILE_BUSY, trimming.doublings);
    return is_due ? TRIM_WHILE_BUSY : TRIM_NOT_DUE;
}

void trimming_note_full(Trim trim, int64_t now, int64_t pause) {
    size_t live = space_used(&heap.old), change = MAX(live, trimming.live) - MIN(live, trimming.live);
    if (change > trimming.live / 4)
        trimming.doublings = 0;
    else if (trim != TRIM_NOT_DUE)
        trimming.doublings = MIN(trimming.doublings + 1, MOST_DOUBLINGS);
    if (trim == TRIM_WHILE_IDLE) trimming.was_busy = false;
    trimming.live = live;
    trimming.full_end = now;
    trimming.full_pause = pause;
}
