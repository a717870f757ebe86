// What ThreadMXBean asks: ThreadInfo, processor time, allocated bytes and deadlocks.
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"
#include "src/management/census.h"
#include "src/management/management.h"
#include "src/services/services.h"

#define STATE_IN_NATIVE 0x400000
#define THREAD_INFO_CLASS "java/lang/management/ThreadInfo"
#define THREAD_INFO_CONSTRUCTOR                                                                  \
    "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;" \
    "[Ljava/lang/Object;[I[Ljava/lang/Object;)V"

typedef enum { MEASURE_USER_TIME, MEASURE_CPU_TIME, MEASURE_ALLOCATION } Measure;

// The keys are the ids in a long[], which may be null.
static Map map_of_ids(jlongArray ids) {
    Map map = {0};
    for (int32_t i = 0; ids && i < array_length(jni_object(ids)); i++) {
        const int64_t id = ARRAY_ELEMENTS(int64_t, jni_object(ids))[i];
        if (id > 0) map_insert(&map, id);
    }
    return map;
}

static int64_t measure_of(const Thread *thread, Measure measure) {
    if (measure == MEASURE_ALLOCATION) return (int64_t)heap_tlab_allocated_bytes(&thread->tlab);
    return thread_cpu_nanos(thread, measure == MEASURE_CPU_TIME);
}

// An id of zero stands for the current thread, and one of no live thread gives -1.
static int64_t measure_thread(int64_t id, Measure measure) {
    if (id == 0) return measure_of(thread_current(), measure);
    int64_t result = -1;
    threads_lock();
    THREAD_EACH (thread) {
        if (!java_thread_is_alive(thread) || java_thread_id(thread) != id) continue;
        result = measure_of(thread, measure);
        break;
    }
    threads_unlock();
    return result;
}

static void measure_threads(jlongArray ids, jlongArray results, Measure measure) {
    ENTER_VM;
    CLEANUP(map_free) Map measures = map_of_ids(ids); // Each is one more than the result.
    threads_lock();
    THREAD_EACH (thread) {
        MapEntry *entry = java_thread_is_alive(thread) ? map_find(&measures, java_thread_id(thread)) : NULL;
        if (entry) entry->value = measure_of(thread, measure) + 1;
    }
    threads_unlock();
    for (int32_t i = 0; i < array_length(jni_object(ids)); i++) {
        const MapEntry *entry = map_find(&measures, ARRAY_ELEMENTS(int64_t, jni_object(ids))[i]);
        ARRAY_ELEMENTS(int64_t, jni_object(results))[i] = entry ? (int64_t)entry->value - 1 : -1;
    }
}

static jlong thread_cpu_time(JNIEnv *env, jlong id, jboolean with_system_time) {
    ENTER_VM;
    return measure_thread(id, with_system_time ? MEASURE_CPU_TIME : MEASURE_USER_TIME);
}

static jlong thread_total_cpu_time(JNIEnv *env, jlong id) {
    return thread_cpu_time(env, id, true);
}

static void threads_cpu_time(JNIEnv *env, jlongArray ids, jlongArray results, jboolean with_system_time) {
    measure_threads(ids, results, with_system_time ? MEASURE_CPU_TIME : MEASURE_USER_TIME);
}

static jlong thread_allocated_bytes(JNIEnv *env, jlong id) {
    ENTER_VM;
    return measure_thread(id, MEASURE_ALLOCATION);
}

static void threads_allocated_bytes(JNIEnv *env, jlongArray ids, jlongArray results) {
    measure_threads(ids, results, MEASURE_ALLOCATION);
}

// With the world stopped, no thread is counted both as ended and as alive.
static jlong total_allocated_bytes(JNIEnv *env) {
    ENTER_VM;
    safepoint_begin();
    uint64_t total = java_thread_counts().allocated_by_ended;
    THREAD_EACH (thread) {
        if (java_thread_is_alive(thread)) total += heap_tlab_allocated_bytes(&thread->tlab);
    }
    safepoint_end();
    return (jlong)total;
}

void management_reset_contention(int64_t id, Statistic statistic) {
    safepoint_begin();
    THREAD_EACH (thread) {
        if (!java_thread_is_alive(thread) || (id != 0 && java_thread_id(thread) != id)) continue;
        if (statistic == STATISTIC_CONTENTION_COUNT) {
            thread->blocked_count = thread->waited_count = 0;
        } else {
            thread->blocked_nanos = thread->waited_nanos = 0;
        }
    }
    safepoint_end();
}

int64_t management_vm_thread_count(void) {
    int64_t count = 0;
    threads_lock();
    THREAD_EACH (thread) count += thread->name && !thread->object;
    threads_unlock();
    return count;
}

static jint vm_thread_times(JNIEnv *env, jobjectArray names, jlongArray times) {
    ENTER_VM;
    HANDLE_SCOPE;
    int32_t capacity = MIN(array_length(jni_object(names)), array_length(jni_object(times)));
    VEC(const char *) found = {0};
    threads_lock();
    THREAD_EACH (thread) {
        if (!thread->name || thread->object || (int32_t)found.count == capacity) continue;
        ARRAY_ELEMENTS(int64_t, jni_object(times))[found.count] = thread_cpu_nanos(thread, true);
        vec_push(&found, scratch_printf("%s", thread->name));
    }
    threads_unlock();
    jint count = (jint)found.count;
    for (jint i = 0; i < count && !exception_pending(); i++) {
        const Object *name = string_new(found.items[i]);
        array_set_ref(jni_object(names), i, name);
    }
    vec_free(&found);
    return count;
}

// Does nothing once an exception is pending.
static Handle new_array(Class *array_class, uint32_t length) {
    return exception_pending() ? NULL : handle_new(array_new(array_class, (int32_t)length));
}

static int64_t contention_millis(int64_t nanos) {
    return management_switch_is_on(SWITCH_CONTENTION_TIMES) ? millis_of(nanos) : -1;
}

static Object *new_thread_info(ThreadRecord *record, bool with_monitors) {
    HANDLE_SCOPE;
    census_keep_held_monitors(record);
    uint32_t monitor_count = with_monitors ? record->monitors.count : 0;
    Handle trace = census_stack_trace(record);
    Handle monitors = new_array(known.arrays[T_REF], monitor_count);
    Handle depths = new_array(known.arrays[T_INT], monitor_count);
    Handle synchronizers = new_array(known.arrays[T_REF], record->synchronizers.count);
    if (exception_pending()) return NULL;
    for (uint32_t i = 0; i < monitor_count; i++) {
        array_set_ref(*monitors, (int32_t)i, *record->monitors.items[i].object);
        ARRAY_ELEMENTS(int32_t, *depths)[i] = record->monitors.items[i].depth;
    }
    for (uint32_t i = 0; i < record->synchronizers.count; i++)
        array_set_ref(*synchronizers, (int32_t)i, *record->synchronizers.items[i]);
    return handle_get(call_new(boot_class(THREAD_INFO_CLASS), THREAD_INFO_CONSTRUCTOR, record->thread,
                               record->status | (record->in_native ? STATE_IN_NATIVE : 0), record->awaited,
                               record->owner, record->blocked_count, contention_millis(record->blocked_nanos),
                               record->waited_count, contention_millis(record->waited_nanos), trace, monitors, depths,
                               synchronizers));
}

// Without ids, it describes every thread. An id of no live thread leaves its element null.
static void fill_thread_infos(Handle infos, const Census *census, Handle ids, bool with_monitors) {
    CLEANUP(map_free) Map by_id = {0};
    VEC_EACH (record, census) {
        if (ids) map_insert(&by_id, record->id)->pointer = record;
    }
    for (int32_t i = 0; !exception_pending() && i < array_length(*infos); i++) {
        const MapEntry *entry = ids ? map_find(&by_id, ARRAY_ELEMENTS(int64_t, *ids)[i]) : NULL;
        if (ids && !entry) continue;
        const Object *info = new_thread_info(entry ? entry->pointer : &census->items[i], with_monitors);
        array_set_ref(*infos, i, info);
    }
}

static jint get_thread_infos(JNIEnv *env, jlongArray ids, jint max_depth, jobjectArray infos) {
    ENTER_VM;
    CLEANUP(map_free) Map only = map_of_ids(ids);
    CLEANUP(census_free) Census census = census_take((CensusDetail){.max_depth = max_depth, .only = &only});
    fill_thread_infos(jni_handle(infos), &census, jni_handle(ids), false);
    return 0;
}

static jobjectArray dump_threads(JNIEnv *env, jlongArray ids, jboolean monitors, jboolean synchronizers,
                                 jint max_depth) {
    ENTER_VM;
    Class *info_class = boot_class(THREAD_INFO_CLASS);
    if (!info_class) return NULL;
    CLEANUP(map_free) Map only = map_of_ids(ids);
    CLEANUP(census_free) Census census = census_take((CensusDetail){max_depth, synchronizers, ids ? &only : NULL});
    Handle infos = handle_new(array_new_of(info_class, ids ? array_length(jni_object(ids)) : (int32_t)census.count));
    if (infos) fill_thread_infos(infos, &census, jni_handle(ids), monitors);
    return (jobjectArray)infos;
}

// Returns the threads in cycles, or null if there are none.
static jobjectArray find_deadlocks(JNIEnv *env, jboolean monitors_only) {
    ENTER_VM;
    CLEANUP(census_free) Census census = census_take((CensusDetail){0});
    Deadlocks deadlocks = census_find_deadlocks(&census, monitors_only);
    VEC(Handle) stuck = {0};
    VEC_EACH (first, &deadlocks) {
        const ThreadRecord *record = *first;
        do {
            vec_push(&stuck, record->thread);
            record = record->rival;
        } while (record != *first);
    }
    Object *threads = stuck.count ? array_new_of(known.Thread, (int32_t)stuck.count) : NULL;
    for (uint32_t i = 0; threads && i < stuck.count; i++) array_set_ref(threads, (int32_t)i, *stuck.items[i]);
    vec_free(&stuck);
    vec_free(&deadlocks);
    return jni_local(threads);
}

static jobjectArray find_monitor_deadlocks(JNIEnv *env) {
    return find_deadlocks(env, true);
}

void management_add_threads(ManagementTable *table) {
    table->thread_infos = get_thread_infos;
    table->dump_threads = dump_threads;
    table->deadlocks = find_deadlocks;
    table->monitor_deadlocks = find_monitor_deadlocks;
    table->thread_cpu_time = thread_cpu_time;
    table->thread_total_cpu_time = thread_total_cpu_time;
    table->threads_cpu_time = threads_cpu_time;
    table->thread_allocated_bytes = thread_allocated_bytes;
    table->threads_allocated_bytes = threads_allocated_bytes;
    table->total_allocated_bytes = total_allocated_bytes;
    table->vm_thread_times = vm_thread_times;
}
