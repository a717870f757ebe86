// Takes a census of the threads, and finds deadlocks in it.
#include "src/management/census.h"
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

// Its maps hold addresses of objects, so it lasts only while the world is stopped.
typedef struct {
    Map by_thread; // From a java.lang.Thread to its record.
    Map owners;    // Of the monitors that have been looked for.
    const Class *synchronizer_class;
    uint32_t owner_offset;
} Survey;

int64_t thread_cpu_nanos(const Thread *thread, bool with_system_time) {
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

static void record_stack(ThreadRecord *record, const JavaStack *stack, CensusDetail detail) {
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
static Object *find_monitor_owner(const Object *object) {
    THREAD_EACH (thread) {
        if (thread->awaited != object && monitor_is_held(thread, object)) return thread->current;
    }
    return NULL;
}

// Thousands of threads may wait for one monitor.
static Object *monitor_owner(Survey *survey, const Object *object) {
    if (!(object->status & STATUS_LOCKED)) return NULL;
    if (!map_find(&survey->owners, (uintptr_t)object)) map_put(&survey->owners, object, find_monitor_owner(object));
    return map_get(&survey->owners, object);
}

static Object *synchronizer_owner(const Survey *survey, const Object *object) {
    if (!survey->synchronizer_class || !class_is_subtype(object_class(object), survey->synchronizer_class)) return NULL;
    return object_get_ref(object, survey->owner_offset);
}

// What the OS thread is doing, it does for the virtual thread.
static void record_carried(ThreadRecord *carrier, const Thread *thread, CensusDetail detail) {
    ThreadRecord *carried = carrier->carried = memory_zeroed(sizeof(ThreadRecord));
    *carried = (ThreadRecord){.thread = handle_new(thread->current),
                              .id = OBJECT_FIELD(const int64_t, thread->current, OFFSET(Thread, tid)),
                              .status = carrier->status,
                              .awaited = carrier->awaited};
    record_stack(carried, &thread->stack, detail);
    carrier->status = THREAD_IN_WAIT;
    carrier->awaited = carrier->owner = carried->thread;
    carrier->rival = NULL;
    carrier->in_native = false;
}

static void record_thread(ThreadRecord *record, const Thread *thread, Survey *survey, CensusDetail detail) {
    ThreadStatus status = thread_status(thread->object);
    Object *awaited = awaited_object(thread, status), *owner = NULL;
    if (awaited) owner = is_parked(status) ? synchronizer_owner(survey, awaited) : monitor_owner(survey, awaited);
    bool is_stuck = owner && (status == THREAD_BLOCKED || is_parked(status));
    *record = (ThreadRecord){
        .thread = handle_new(thread->object),
        .id = java_thread_id(thread),
        .status = status,
        .in_native = thread->in_native && status == THREAD_RUNNABLE && thread != thread_current(),
        .awaited = handle_new(awaited),
        .owner = handle_new(owner),
        .rival = is_stuck ? map_get(&survey->by_thread, owner) : NULL,
        .cpu_nanos = detail.reads_clocks ? thread_cpu_nanos(thread, true) : 0,
        .blocked_count = (int64_t)thread->blocked_count,
        .blocked_nanos = thread->blocked_nanos,
        .waited_count = (int64_t)thread->waited_count,
        .waited_nanos = thread->waited_nanos,
    };
    const JavaStack *stack = java_thread_running_stack(thread->object);
    if (stack != &thread->stack) record_carried(record, thread, detail);
    record_stack(record, stack, detail);
    VEC_EACH (object, &thread->jni_locks) vec_push(&record->monitors, (LockedMonitor){handle_new(*object), NO_FRAME});
}

static void record_virtual(ThreadRecord *record, Object *virtual_thread, Handle *carrier_object) {
    const Thread *carrier = java_thread_carrier(virtual_thread);
    const JavaStack *stack = carrier ? &carrier->stack : java_thread_parked_stack(virtual_thread);
    record->status = carrier ? thread_status(carrier->object) : virtual_thread_status(virtual_thread);
    Object *awaited = stack ? stack->continuation->awaited : NULL;
    if (carrier) awaited = awaited_object(carrier, record->status);
    if (is_parked(record->status)) awaited = object_get_ref(virtual_thread, OFFSET(Thread, parkBlocker));
    record->thread = handle_new(virtual_thread);
    record->awaited = handle_new(awaited);
    record_stack(record, stack, (CensusDetail){.max_depth = -1, .hides_frames = true});
    *carrier_object = carrier ? handle_new(carrier->object) : NULL;
}

Census census_take_virtual(Handle virtual_thread, Handle *carrier) {
    Census census = {0};
    safepoint_begin();
    const ThreadStatus status = virtual_thread_status(*virtual_thread);
    if (status != THREAD_NEW && status != THREAD_TERMINATED) {
        vec_push(&census, (ThreadRecord){0});
        record_virtual(census.items, *virtual_thread, carrier);
    }
    safepoint_end();
    return census;
}

static void record_if_synchronizer(Object *object, void *context) {
    const Survey *survey = context;
    const Object *owner = synchronizer_owner(survey, object);
    ThreadRecord *record = owner ? map_get(&survey->by_thread, owner) : NULL;
    if (record) vec_push(&record->synchronizers, handle_new(object));
}

static bool is_counted(const Thread *thread, CensusDetail detail) {
    return java_thread_is_alive(thread) && (!detail.only || map_find(detail.only, java_thread_id(thread)));
}

Census census_take(CensusDetail detail) {
    safepoint_begin();
    if (detail.find_synchronizers) heap_collect(COLLECTION_YOUNG, "Heap Inspection Initiated GC");
    Survey survey = {.synchronizer_class = loader_find_loaded(
                         boot_loader, SYMBOL("java/util/concurrent/locks/AbstractOwnableSynchronizer"))};
    if (survey.synchronizer_class)
        survey.owner_offset = known_field_offset(survey.synchronizer_class, "exclusiveOwnerThread");

    uint32_t count = 0;
    THREAD_EACH (thread) count += is_counted(thread, detail);
    Census census = {memory_zeroed(count * sizeof(ThreadRecord)), count, count};
    // The list has the newest thread first.
    THREAD_EACH (thread) {
        if (is_counted(thread, detail)) map_put(&survey.by_thread, thread->object, &census.items[--count]);
    }
    THREAD_EACH (thread) {
        ThreadRecord *record = map_get(&survey.by_thread, thread->object);
        if (record) record_thread(record, thread, &survey, detail);
    }
    if (detail.find_synchronizers) heap_each_object(record_if_synchronizer, &survey);
    safepoint_end();
    map_free(&survey.by_thread);
    map_free(&survey.owners);
    return census;
}

static void free_lists(ThreadRecord *record) {
    vec_free(&record->frames);
    vec_free(&record->monitors);
    vec_free(&record->synchronizers);
}

void census_free(Census *census) {
    VEC_EACH (record, census) {
        free_lists(record);
        if (record->carried) free_lists(record->carried);
        free(record->carried);
    }
    vec_free(census);
}

Handle census_stack_trace(const ThreadRecord *record) {
    Handle trace = handle_new(array_new_of(known.StackTraceElement, (int32_t)record->frames.count));
    for (uint32_t i = 0; trace && i < record->frames.count; i++) {
        BacktraceEntry frame = record->frames.items[i];
        if (!store_element(trace, (int32_t)i, stack_trace_element_new(frame.method, frame.bci))) return NULL;
    }
    return trace;
}

void census_keep_held_monitors(ThreadRecord *record) {
    uint32_t kept = 0;
    VEC_EACH (monitor, &record->monitors) {
        bool is_given_up = *monitor->object == handle_get(record->awaited) && !is_parked(record->status);
        if (!is_given_up) record->monitors.items[kept++] = *monitor;
    }
    record->monitors.count = kept;
}

// A thread has at most one rival, so the walk from each thread either ends, joins an earlier walk or meets itself.
Deadlocks census_find_deadlocks(const Census *census, bool monitors_only) {
    Deadlocks deadlocks = {0};
    AUTO_FREE uint32_t *walk_of = memory_zeroed(census->count * sizeof *walk_of);
    for (uint32_t walk = 1; walk <= census->count; walk++) {
        ThreadRecord *record = &census->items[walk - 1];
        while (record && !walk_of[record - census->items]) {
            walk_of[record - census->items] = walk;
            record = monitors_only && record->status != THREAD_BLOCKED ? NULL : record->rival;
        }
        if (record && walk_of[record - census->items] == walk) vec_push(&deadlocks, record);
    }
    return deadlocks;
}
