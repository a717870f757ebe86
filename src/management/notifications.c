// Memory thresholds and notices of collections. A thread that starts when the first is asked for calls the listeners.
// Each collection wakes it. Allocation does not, so it also samples the pools while a usage threshold is set.
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "runtime/threads/sleep.h"
#include "src/management/management.h"
#include "src/management/memory_pools.h"
#include "src/services/services.h"

#define SAMPLE_INTERVAL_NANOS 10000000

typedef struct {
    _Atomic(Handle) sensor; // A sun.management.Sensor.
    _Atomic int64_t bytes;  // Zero when it is off.
    bool is_exceeded;
} Threshold;

typedef VEC(CollectionRecord) Records;

static Threshold usage_thresholds[MEMORY_POOL_COUNT], collection_thresholds[MEMORY_POOL_COUNT];
static _Atomic bool is_subscribed[COLLECTOR_COUNT];

static Thread *_Atomic watcher;
// It grows only while the world is stopped, so the watcher needs no lock while it is running.
static Records unannounced;

// A usage threshold triggers once each time it is crossed, and a collection threshold for each collection above it.
static void check_threshold(Threshold *threshold, MemoryUsage usage, bool repeats) {
    if (!threshold->sensor) return;
    int64_t bytes = threshold->bytes;
    bool is_exceeded = bytes > 0 && usage.used >= (size_t)bytes;
    if (is_exceeded && (repeats || !threshold->is_exceeded)) {
        call_virtual(threshold->sensor, "trigger", "(ILjava/lang/management/MemoryUsage;)V", 1,
                     memory_usage_new(usage));
    } else if (!is_exceeded && threshold->is_exceeded) {
        call_virtual(threshold->sensor, "clear", "()V");
    }
    threshold->is_exceeded = is_exceeded;
    exception_take();
}

static Handle new_string(const char *text) {
    return exception_pending() ? NULL : handle_new(string_new(text));
}

static void announce(const CollectionRecord *record) {
    Handle info = memory_collection_info(record);
    Handle bean = memory_manager_bean((int)record->kind);
    Handle name = handle_new(call_virtual(bean, "getName", "()Ljava/lang/String;").ref);
    Handle action = new_string(record->kind == COLLECTION_YOUNG ? "end of minor GC" : "end of major GC");
    Handle cause = new_string(record->cause);
    call_special(bean, object_class(*bean), "createGCNotification",
                 "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
                 time_of_day_millis(), name, action, cause, info);
    exception_take();
}

static void handle_collection(const CollectionRecord *record) {
    HANDLE_SCOPE;
    for (int pool = 0; pool < MEMORY_POOL_COUNT; pool++) {
        check_threshold(&usage_thresholds[pool], record->before[pool], false);
        check_threshold(&usage_thresholds[pool], record->after[pool], false);
        if (memory_manager_has_pool((int)record->kind, pool))
            check_threshold(&collection_thresholds[pool], record->after[pool], true);
    }
    if (is_subscribed[record->kind]) announce(record);
}

// Returns whether any pool has a usage threshold.
static bool sample_pools(void) {
    HANDLE_SCOPE;
    bool is_needed = false;
    for (int pool = 0; pool < MEMORY_POOL_COUNT && !unannounced.count; pool++) {
        check_threshold(&usage_thresholds[pool], memory_pool_usage(pool), false);
        is_needed |= usage_thresholds[pool].bytes > 0;
    }
    return is_needed;
}

static void watch_memory(void) {
    Thread *thread = watcher = thread_current();
    while (true) {
        uint32_t seen = thread->wakeups;
        Records records = unannounced;
        unannounced = (Records){0};
        VEC_EACH (record, &records) handle_collection(record);
        vec_free(&records);
        int64_t deadline = sample_pools() ? sleep_deadline(1, SAMPLE_INTERVAL_NANOS) : NO_DEADLINE;
        sleep_until(thread, seen, deadline);
    }
}

static void wake_watcher(void) {
    Thread *thread = watcher;
    if (thread) sleep_wake(thread);
}

static void queue_collection(const CollectionRecord *record) {
    vec_push(&unannounced, *record);
    wake_watcher();
}

static void start_watching(void) {
    static _Atomic bool is_started;
    if (atomic_exchange(&is_started, true)) return;
    java_thread_start_service("Notification Thread", watch_memory);
    if (exception_pending()) {
        is_started = false;
    } else {
        memory_history_set_listener(queue_collection);
    }
}

static Threshold *threshold_of(int pool, ThresholdKind kind) {
    return kind <= THRESHOLD_USAGE_LOW ? &usage_thresholds[pool] : &collection_thresholds[pool];
}

// The library sets each sensor once.
static void set_pool_sensor(JNIEnv *env, jobject bean, ThresholdKind kind, jobject sensor) {
    ENTER_VM;
    threshold_of(memory_pool_of(jni_handle(bean)), kind)->sensor = global_handle_new(jni_object(sensor));
    start_watching();
}

// The library always sets the high and the low threshold to the same value.
static jlong set_pool_threshold(JNIEnv *env, jobject bean, ThresholdKind kind, jlong bytes) {
    ENTER_VM;
    jlong earlier = atomic_exchange(&threshold_of(memory_pool_of(jni_handle(bean)), kind)->bytes, bytes);
    wake_watcher();
    return earlier;
}

static void set_collector_notifications(JNIEnv *env, jobject collector, jboolean is_on) {
    ENTER_VM;
    is_subscribed[memory_manager_of(jni_handle(collector))] = is_on;
    if (is_on) start_watching();
}

void management_add_notifications(ManagementTable *table) {
    table->set_pool_sensor = set_pool_sensor;
    table->set_pool_threshold = set_pool_threshold;
    table->set_collector_notifications = set_collector_notifications;
}
