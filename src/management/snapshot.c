// Takes snapshots of the threads, and finds deadlocks in them.
#include "src/management/snapshot.h"
#include "base/map.h"
#include "runtime/classes/loader.h"
#include "runtime/continuations/virtual_thread.h"
#include "runtime/frames/walker.h"
#include "runtime/threads/monitor.h"
#include "src/library/reflection.h"
#include "src/library/results.h"
#include "src/services/continuations.h"
#include "src/services/services.h"

#include <time.h>

// The low bits of a Linux CPU clock's id choose what it counts.
enum { CPU_CLOCK_KIND_MASK = 3, CPU_CLOCK_USER = 1 };

typedef struct {
    Map by_thread; // From a java.lang.Thread to its snapshot. It holds while the world is stopped.
    const Class *synchronizer_class;
    uint32_t owner_offset;
} Survey;

int64_t snapshot_cpu_nanos(const Thread *thread, bool with_system_time) {
    if (!thread->pthread) return 0;
    clockid_t clock = 0;
    if (pthread_getcpuclockid(thread->pthread, &clock) != 0) return -1;
    if (!with_system_time) clock = (clock & ~CPU_CLOCK_KIND_MASK) | CPU_CLOCK_USER;
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? (time.tv_sec * 1000000000) + time.tv_nsec : -1;
}

static bool is_parked(ThreadStatus status) {
    return status == THREAD_PARKED || status == THREAD_PARKED_TIMED;
}

static Object *awaited_object(const Thread *thread, ThreadStatus status) {
    if (is_parked(status)) return object_get_ref(thread->current, OFFSET(Thread, parkBlocker));
    return status == THREAD_BLOCKED || status == THREAD_IN_WAIT || status == THREAD_IN_TIMED_WAIT ? thread->awaited
                                                                                                  : NULL;
}

static void record_stack(ThreadSnapshot *record, const JavaStack *stack, SnapshotDetail detail) {
    Walker walker = walker_start_at(stack);
    while ((int32_t)record->frames.count != detail.max_depth && walker_next(&walker)) {
        if (detail.hides_frames && walker.method->hints & HINT_HIDDEN && !walker.lock_count) continue;
        int32_t depth = (int32_t)record->frames.count;
        vec_push(&record->frames, (BacktraceEntry){walker.method, walker.bci});
        // The handle keeps the method from being unloaded.
        if (walker.method->holder->layout.unloadable) handle_new(class_mirror(walker.method->holder));
        for (uint32_t i = walker.lock_count; i-- > 0;) {
            Object *object = ref_decode(walker.stack->locks[walker.first_lock + i].object);
            vec_push(&record->monitors, (LockedMonitor){handle_new(object), depth});
        }
    }
}

// A thread in Object.wait has given the monitor up, though its frames still list it.
static Object *monitor_owner(const Object *object) {
    THREAD_EACH (thread) {
        if (thread->awaited != object && monitor_is_held(thread, object)) return thread->current;
    }
    return NULL;
}

static Object *synchronizer_owner(const Survey *survey, const Object *object) {
    if (!survey->synchronizer_class || !class_is_subtype(object_class(object), survey->synchronizer_class)) return NULL;
    return object_get_ref(object, survey->owner_offset);
}

// What the OS thread is doing, it does for the virtual thread.
static void record_carried(ThreadSnapshot *carrier, const Thread *thread, SnapshotDetail detail) {
    ThreadSnapshot *carried = carrier->carried = memory_zeroed(sizeof(ThreadSnapshot));
    *carried = (ThreadSnapshot){.thread = handle_new(thread->current),
                                .id = OBJECT_FIELD(const int64_t, thread->current, OFFSET(Thread, tid)),
                                .status = carrier->status,
                                .awaited = carrier->awaited};
    record_stack(carried, &thread->stack, detail);
    carrier->status = THREAD_IN_WAIT;
    carrier->awaited = carrier->owner = carried->thread;
    carrier->rival = NULL;
    carrier->in_native = false;
}

static void record_thread(ThreadSnapshot *record, const Thread *thread, const Survey *survey, SnapshotDetail detail) {
    ThreadStatus status = thread_status(thread->object);
    Object *awaited = awaited_object(thread, status), *owner = NULL;
    if (awaited) owner = is_parked(status) ? synchronizer_owner(survey, awaited) : monitor_owner(awaited);
    bool is_stuck = owner && (status == THREAD_BLOCKED || is_parked(status));
    *record = (ThreadSnapshot){
        .thread = handle_new(thread->object),
        .id = java_thread_id(thread),
        .status = status,
        .in_native = thread->in_native && status == THREAD_RUNNABLE && thread != thread_current(),
        .awaited = handle_new(awaited),
        .owner = handle_new(owner),
        .rival = is_stuck ? map_get(&survey->by_thread, owner) : NULL,
        .cpu_nanos = snapshot_cpu_nanos(thread, true),
        .blocked_count = (int64_t)thread->blocked_count,
        .blocked_nanos = thread->blocked_nanos,
        .waited_count = (int64_t)thread->waited_count,
        .waited_nanos = thread->waited_nanos,
    };
    if (detail.only && *detail.only != thread->object) return;
    const JavaStack *stack = java_thread_running_stack(thread->object);
    if (stack != &thread->stack) record_carried(record, thread, detail);
    record_stack(record, stack, detail);
    VEC_EACH (object, &thread->jni_locks) vec_push(&record->monitors, (LockedMonitor){handle_new(*object), NO_FRAME});
}

static void record_virtual(ThreadSnapshot *record, Object *virtual_thread, Handle *carrier_object) {
    const Thread *carrier = java_thread_carrier(virtual_thread);
    const JavaStack *stack = carrier ? &carrier->stack : java_thread_parked_stack(virtual_thread);
    record->status = carrier ? thread_status(carrier->object) : virtual_thread_status(virtual_thread);
    Object *awaited = stack ? stack->continuation->awaited : NULL;
    if (carrier) awaited = awaited_object(carrier, record->status);
    if (is_parked(record->status)) awaited = object_get_ref(virtual_thread, OFFSET(Thread, parkBlocker));
    record->thread = handle_new(virtual_thread);
    record->awaited = handle_new(awaited);
    record_stack(record, stack, (SnapshotDetail){.max_depth = -1, .hides_frames = true});
    *carrier_object = carrier ? handle_new(carrier->object) : NULL;
}

Snapshot snapshot_take_virtual(Handle virtual_thread, Handle *carrier) {
    Snapshot snapshot = {0};
    safepoint_begin();
    const ThreadStatus status = virtual_thread_status(*virtual_thread);
    if (status != THREAD_NEW && status != THREAD_TERMINATED) {
        vec_push(&snapshot, (ThreadSnapshot){0});
        record_virtual(snapshot.items, *virtual_thread, carrier);
    }
    safepoint_end();
    return snapshot;
}

static void record_if_synchronizer(Object *object, void *context) {
    const Survey *survey = context;
    const Object *owner = synchronizer_owner(survey, object);
    ThreadSnapshot *record = owner ? map_get(&survey->by_thread, owner) : NULL;
    if (record) vec_push(&record->synchronizers, handle_new(object));
}

Snapshot snapshot_take(SnapshotDetail detail) {
    safepoint_begin();
    if (detail.find_synchronizers) heap_collect(COLLECTION_YOUNG, "Heap Inspection Initiated GC");
    Survey survey = {.synchronizer_class = loader_find_loaded(
                         boot_loader, SYMBOL("java/util/concurrent/locks/AbstractOwnableSynchronizer"))};
    if (survey.synchronizer_class)
        survey.owner_offset = known_field_offset(survey.synchronizer_class, "exclusiveOwnerThread");

    uint32_t count = 0;
    THREAD_EACH (thread) count += java_thread_is_alive(thread);
    Snapshot snapshot = {memory_zeroed(count * sizeof(ThreadSnapshot)), count, count};
    // The list has the newest thread first.
    THREAD_EACH (thread) {
        if (java_thread_is_alive(thread)) map_put(&survey.by_thread, thread->object, &snapshot.items[--count]);
    }
    THREAD_EACH (thread) {
        if (java_thread_is_alive(thread))
            record_thread(map_get(&survey.by_thread, thread->object), thread, &survey, detail);
    }
    if (detail.find_synchronizers) heap_each_object(record_if_synchronizer, &survey);
    safepoint_end();
    map_free(&survey.by_thread);
    return snapshot;
}

static void free_lists(ThreadSnapshot *record) {
    vec_free(&record->frames);
    vec_free(&record->monitors);
    vec_free(&record->synchronizers);
}

void snapshot_free(Snapshot *snapshot) {
    VEC_EACH (record, snapshot) {
        free_lists(record);
        if (record->carried) free_lists(record->carried);
        free(record->carried);
    }
    vec_free(snapshot);
}

Handle snapshot_stack_trace(const ThreadSnapshot *record) {
    Handle trace = handle_new(array_new_of(known.StackTraceElement, (int32_t)record->frames.count));
    for (uint32_t i = 0; trace && i < record->frames.count; i++) {
        BacktraceEntry frame = record->frames.items[i];
        if (!store_element(trace, (int32_t)i, stack_trace_element_new(frame.method, frame.bci))) return NULL;
    }
    return trace;
}

void snapshot_keep_held_monitors(ThreadSnapshot *record) {
    uint32_t kept = 0;
    VEC_EACH (monitor, &record->monitors) {
        bool is_given_up = *monitor->object == handle_get(record->awaited) && !is_parked(record->status);
        if (!is_given_up) record->monitors.items[kept++] = *monitor;
    }
    record->monitors.count = kept;
}

// A thread has at most one rival, so the walk from each thread either ends, joins an earlier walk or meets itself.
Deadlocks snapshot_find_deadlocks(const Snapshot *snapshot, bool monitors_only) {
    Deadlocks deadlocks = {0};
    AUTO_FREE uint32_t *walk_of = memory_zeroed(snapshot->count * sizeof *walk_of);
    for (uint32_t walk = 1; walk <= snapshot->count; walk++) {
        ThreadSnapshot *record = &snapshot->items[walk - 1];
        while (record && !walk_of[record - snapshot->items]) {
            walk_of[record - snapshot->items] = walk;
            record = monitors_only && record->status != THREAD_BLOCKED ? NULL : record->rival;
        }
        if (record && walk_of[record - snapshot->items] == walk) vec_push(&deadlocks, record);
    }
    return deadlocks;
}
