// Starts the heap, and runs each collection: its phases, sizing and statistics.
#include "gc/heap.h"

#include "base/counters.h"
#include "base/flags.h"
#include "base/huge_pages.h"
#include "gc/collect/collection.h"
#include "gc/collect/tenuring.h"
#include "gc/log.h"
#include "gc/scan.h"
#include "gc/sizing/options.h"
#include "gc/sizing/sizing.h"
#include "gc/sizing/trimming.h"
#include "gc/spaces/pretouch.h"
#include "gc/spaces/spaces.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

// As a layout or a reference, a word of these bytes points to nothing.
#define POISON_BYTE 0xfa
// Waking a helper pays only in a collection that lasts longer than this.
#define SOLO_NANOS 100000

typedef struct {
    CollectionKind kind;
    const char *cause;
    SoftPolicy soft_policy;
    size_t request; // The bytes that a full collection should make room for.
    Trim trim;
} Collection;

typedef enum { HAS_ROOM, HAS_NO_ROOM, ABANDONED } Outcome;

static const char allocation_failure[] = "Allocation Failure";
static CollectorStatistics statistics[2];
static int64_t longest_pause;
static const HeapObserver *heap_observer;

const char *heap_initialize(const HeapHost *host) {
    const char *error = heap_options_resolve();
    if (error) return error;
    if (!spaces_reserve()) {
        static char message[96];
        (void)snprintf(message, sizeof message, "Could not reserve enough space for %zuKB object heap",
                       flags.MaxHeapSize / KIB);
        return message;
    }
    heap.host = *host;
    memset(statistics, 0, sizeof statistics);
    longest_pause = 0;
    work_initialize();
    sizing_initialize();
    trimming_initialize();
    tenuring_initialize();
    references_initialize();
    return NULL;
}

void heap_release(void) {
    work_release();
    verify_release();
    spaces_release();
}

size_t object_size(const Object *object) {
    return scan_size(object, object_layout(object));
}

CollectorStatistics heap_statistics(CollectionKind kind) {
    return statistics[kind];
}

void heap_set_observer(const HeapObserver *observer) {
    heap_observer = observer;
}

void heap_visit_in_parallel(size_t count, void (*visit_part)(size_t index, void *context), void *context) {
    work_each(count, visit_part, context);
}

void heap_each_object(void (*visit)(Object *object, void *context), void *context) {
    CHECK(space_used(&heap.eden) == 0);
    const Space *spaces[] = {heap.from, &heap.old};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        for (Object *object = (Object *)spaces[i]->start; (char *)object < spaces[i]->top; object = scan_next(object))
            if (object->layout) visit(object, context);
    }
}

// A thread that has stopped allocating soon claims little.
static void retire_tlab(Tlab *tlab) {
    heap_retire_tlab(tlab);
    tlab->next_claim /= 4;
}

static void vacate(Space *space, char *new_top) {
    char *top = space->top;
    if ((flags.ScavengeALot || flags.VerifyAfterGC) && new_top < top)
        memset(new_top, POISON_BYTE, (size_t)(top - new_top));
    space_set_top(space, new_top);
}

static void skip_in_eden(size_t bytes) {
    heap.eden.skipped = bytes;
    space_set_top(&heap.eden, heap.eden.start + bytes);
}

// Under stress, allocation carries on above the poison for a while, or new objects would cover it at once and a
// stale pointer would find one of them.
static void vacate_eden(bool skip_poison) {
    size_t reached = (size_t)(heap.eden.top - heap.eden.start);
    vacate(&heap.eden, heap.eden.start + heap.eden.skipped);
    skip_in_eden(skip_poison && reached < space_capacity(&heap.eden) / 4 ? reached : 0);
}

static void swap_survivor_spaces(void) {
    Space *emptied = heap.from;
    vacate(emptied, emptied->start);
    heap.from = heap.to;
    heap.to = emptied;
}

static int64_t pause_to_learn_from(const Collection *collection) {
    if (collection->cause != allocation_failure) return 0;
    return clock_nanos() - statistics[collection->kind].last_start_nanos;
}

static Outcome collect_young(const Collection *collection) {
    size_t old_used = space_used(&heap.old);
    int64_t start = work_clock();
    pretouch_suspend();
    young_collect();
    pretouch_resume();
    YoungCost cost = {pause_to_learn_from(collection), work_clock() - start, huge_pages_mib_nanos()};
    vacate_eden(flags.ScavengeALot);
    swap_survivor_spaces();
    COUNT("gc.young");
    if (!sizing_after_young(clock_nanos(), cost, space_used(&heap.old) - old_used)) return HAS_NO_ROOM;
    skip_in_eden(MAX(heap.eden.skipped, sizing_eden_to_skip()));
    return HAS_ROOM;
}

static Outcome finish_full(const Collection *collection) {
    size_t held = space_used(&heap.old) + space_used(heap.from);
    // In a heap that is short of room, survivors would keep the young generation from giving way.
    size_t ample = flags.MaxHeapSize / 2;
    bool is_routine = collection->cause == allocation_failure && collection->request < ample;
    pretouch_suspend();
    Compacted tops = compact_heap(is_routine ? ample - collection->request : 0);
    pretouch_resume();
    vacate(&heap.old, tops.old);
    space_set_top(heap.to, tops.survivor);
    int64_t pause = pause_to_learn_from(collection);
    vacate_eden(false);
    swap_survivor_spaces();
    COUNT("gc.full");
    bool has_room = sizing_after_full(pause, collection->request);
    // Garbage that allocation has run into is usual, and its room will soon be needed again.
    if (collection->cause != allocation_failure) trimming_give_back(collection->trim, held);
    return has_room ? HAS_ROOM : HAS_NO_ROOM;
}

static Outcome collect_full(const Collection *collection) {
    pretouch_suspend();
    bool is_marked = mark_heap(trimming_marking_nanos(collection->trim, longest_pause));
    pretouch_resume();
    Outcome outcome = is_marked ? finish_full(collection) : ABANDONED;
    int64_t now = clock_nanos();
    trimming_note_full(collection->trim, now, now - statistics[COLLECTION_FULL].last_start_nanos);
    return outcome;
}

// Returns whether the heap has room afterwards.
static bool run(Collection collection) {
    CollectorStatistics *record = &statistics[collection.kind];
    if (heap_observer) heap_observer->collection_starts(collection.kind);
    record->last_cause = collection.cause;
    record->last_start_nanos = clock_nanos();
    const SpaceSizes used_before = log_used_sizes();

    // A heap that checks itself shares even the smallest collection, which gives races more chances to show.
    CHECK(work_begin(flags.VerifyAfterGC ? 0 : SOLO_NANOS));
    heap.host.visit_tlabs(retire_tlab);
    references_begin(collection.soft_policy);
    Outcome outcome = collection.kind == COLLECTION_YOUNG ? collect_young(&collection) : collect_full(&collection);
    references_finish();

    record->last_end_nanos = clock_nanos();
    int64_t pause = record->last_end_nanos - record->last_start_nanos;
    log_collection(collection.kind, collection.cause, used_before, pause);
    record->total_nanos += pause;
    record->count++;
    longest_pause = MAX(longest_pause, pause);
    if (flags.VerifyAfterGC && outcome != ABANDONED) verify_heap(collection.kind);
    work_end();
    if (outcome != ABANDONED) heap.host.collection_finished(collection.kind);
    if (heap_observer) heap_observer->collection_ended(collection.kind);
    return outcome == HAS_ROOM;
}

bool collection_make_room_in_eden(void) {
    return !sizing_expects_overflow() && run((Collection){COLLECTION_YOUNG, allocation_failure});
}

bool collection_make_room(size_t size, SoftPolicy policy) {
    return run((Collection){COLLECTION_FULL, allocation_failure, policy, size});
}

void heap_collect(CollectionKind kind, const char *cause) {
    heap.host.stop_world();
    if (kind == COLLECTION_FULL || !run((Collection){COLLECTION_YOUNG, cause}))
        run((Collection){COLLECTION_FULL, cause});
    heap.host.resume_world();
}

void heap_collect_everything(const char *cause) {
    heap.host.stop_world();
    run((Collection){COLLECTION_FULL, cause, SOFT_CLEAR_ALL});
    heap.host.resume_world();
}

void heap_trim_if_due(void) {
    Trim trim = trimming_due(clock_nanos(), clock() * (1000000000 / CLOCKS_PER_SEC));
    if (trim == TRIM_NOT_DUE) return;
    heap.host.stop_world();
    run((Collection){COLLECTION_FULL, "Periodic Collection", .trim = trim});
    heap.host.resume_world();
}
