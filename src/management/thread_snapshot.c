// Fills in jdk.internal.vm.ThreadSnapshot, from which HotSpotDiagnosticMXBean.dumpThreads writes its file.
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "src/library/results.h"
#include "src/management/census.h"
#include "src/services/continuations.h"

// The ordinals of ThreadSnapshot.BlockerLockType.
enum { PARK_BLOCKER, WAITING_TO_LOCK, WAITING_ON };

static int32_t blocker_type(ThreadStatus status) {
    if (status == THREAD_BLOCKED) return WAITING_TO_LOCK;
    return status == THREAD_IN_WAIT || status == THREAD_IN_TIMED_WAIT ? WAITING_ON : PARK_BLOCKER;
}

static Object *locks_new(const ThreadRecord *record) {
    Class *lock_class = boot_class("jdk/internal/vm/ThreadSnapshot$ThreadLock");
    Handle locks = lock_class ? handle_new(array_new_of(lock_class, (int32_t)record->monitors.count)) : NULL;
    for (uint32_t i = 0; locks && i < record->monitors.count; i++) {
        Handle lock = result_new(lock_class);
        if (!lock) return NULL;
        OBJECT_FIELD(int32_t, *lock, OFFSET_IN(*lock, depth)) = record->monitors.items[i].depth;
        object_set_ref(*lock, OFFSET_IN(*lock, obj), *record->monitors.items[i].object);
        array_set_ref(*locks, (int32_t)i, *lock);
    }
    return handle_get(locks);
}

// The library decides which loaders and versions an element leaves out of its text.
static Object *formatted_trace(const ThreadRecord *record) {
    return call_static(known.StackTraceElement, "of", "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;",
                       census_stack_trace(record))
        .ref;
}

static Handle describe(ThreadRecord *record) {
    Handle result = result_new(boot_class("jdk/internal/vm/ThreadSnapshot"));
    if (!result) return NULL;
    census_keep_held_monitors(record);
    OBJECT_FIELD(int32_t, *result, OFFSET_IN(*result, threadStatus)) = record->status;
    OBJECT_FIELD(int32_t, *result, OFFSET_IN(*result, blockerTypeOrdinal)) = blocker_type(record->status);
    object_set_ref(*result, OFFSET_IN(*result, blockerObject), handle_get(record->awaited));
    object_set_ref(*result, OFFSET_IN(*result, name), object_get_ref(*record->thread, OFFSET(Thread, name)));
    uint32_t trace = OFFSET_IN(*result, stackTrace), locks = OFFSET_IN(*result, locks);
    bool ok = store_field(result, trace, formatted_trace(record)) && store_field(result, locks, locks_new(record));
    return ok ? result : NULL;
}

static Handle describe_virtual(Handle thread) {
    Handle carrier = NULL;
    CLEANUP(census_free) Census census = census_take_virtual(thread, &carrier);
    Handle result = census.count ? describe(census.items) : NULL;
    if (result) object_set_ref(*result, OFFSET_IN(*result, carrierThread), handle_get(carrier));
    return result;
}

// Null if the thread is not alive.
EXPORT jobject JVM_CreateThreadSnapshot(JNIEnv *env, jobject thread) {
    ENTER_VM;
    if (java_thread_is_virtual(jni_object(thread))) return (jobject)describe_virtual(jni_handle(thread));
    const int64_t id = OBJECT_FIELD(const int64_t, jni_object(thread), OFFSET(Thread, tid));
    CLEANUP(map_free) Map only = {0};
    if (id > 0) map_insert(&only, id);
    CLEANUP(census_free)
    Census census = census_take((CensusDetail){.max_depth = -1, .only = &only, .hides_frames = true});
    return census.count ? (jobject)describe(census.items) : NULL;
}
