// Memory thresholds and notices of collections. A thread that starts when the first is asked for samples the figures,
// so allocation and collection pay nothing. Several collections between two samples give one notice.
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "runtime/threads/monitor.h"
#include "src/management/management.h"
#include "src/management/memory_pools.h"
#include "src/services/services.h"

#define SAMPLE_INTERVAL_NANOS 10000000

typedef struct {
    _Atomic(Handle) sensor; // A sun.management.Sensor.
    _Atomic int64_t bytes;  // Zero when it is off.
    bool is_exceeded;
} Threshold;

typedef struct {
    _Atomic bool is_on;
    _Atomic uint64_t announced; // The number of the last collection.
} Subscription;

static Threshold usage_thresholds[MEMORY_POOL_COUNT], collection_thresholds[MEMORY_POOL_COUNT];
static _Atomic uint64_t collections_checked[MEMORY_POOL_COUNT];
static Subscription subscriptions[COLLECTOR_COUNT];

// A usage threshold triggers once each time it is crossed, and a collection threshold for each collection above it.
static void check_threshold(Threshold *threshold, MemoryUsage usage, bool repeats) {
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

static void check_pool(int pool) {
    if (usage_thresholds[pool].sensor) check_threshold(&usage_thresholds[pool], memory_pool_usage(pool), false);
    if (!collection_thresholds[pool].sensor) return;
    MemoryUsage usage;
    uint64_t count = memory_pool_collection_usage(pool, &usage);
    if (atomic_exchange(&collections_checked[pool], count) != count)
        check_threshold(&collection_thresholds[pool], usage, true);
}

static Handle new_string(const char *text) {
    return exception_pending() ? NULL : handle_new(string_new(text));
}

static void check_collector(CollectionKind kind) {
    CollectorStatistics statistics = heap_statistics(kind);
    Subscription *subscription = &subscriptions[kind];
    if (!subscription->is_on || atomic_exchange(&subscription->announced, statistics.count) == statistics.count) return;
    Handle bean = memory_manager_bean((int)kind);
    Handle info = handle_new(call_virtual(bean, "getLastGcInfo", "()Lcom/sun/management/GcInfo;").ref);
    Handle name = handle_new(call_virtual(bean, "getName", "()Ljava/lang/String;").ref);
    Handle action = new_string(kind == COLLECTION_YOUNG ? "end of minor GC" : "end of major GC");
    Handle cause = new_string("unknown GCCause"); // The collector keeps no record of it.
    call_special(bean, object_class(*bean), "createGCNotification",
                 "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
                 time_of_day_millis(), name, action, cause, info);
    exception_take();
}

// Neither a listener's exception nor an interrupt may end the thread.
static void watch_memory(void) {
    while (true) {
        HANDLE_SCOPE;
        for (int pool = 0; pool < MEMORY_POOL_COUNT; pool++) check_pool(pool);
        check_collector(COLLECTION_YOUNG);
        check_collector(COLLECTION_FULL);
        thread_sleep(SAMPLE_INTERVAL_NANOS);
        exception_take();
    }
}

static void start_watching(void) {
    static _Atomic bool is_started;
    if (atomic_exchange(&is_started, true)) return;
    java_thread_start_service("Notification Thread", watch_memory);
    if (exception_pending()) is_started = false;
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
    int pool = memory_pool_of(jni_handle(bean));
    MemoryUsage unused;
    if (kind >= THRESHOLD_COLLECTION_HIGH) collections_checked[pool] = memory_pool_collection_usage(pool, &unused);
    return atomic_exchange(&threshold_of(pool, kind)->bytes, bytes);
}

static void set_collector_notifications(JNIEnv *env, jobject collector, jboolean is_on) {
    ENTER_VM;
    int kind = memory_manager_of(jni_handle(collector));
    subscriptions[kind].announced = heap_statistics((CollectionKind)kind).count;
    subscriptions[kind].is_on = is_on;
    if (is_on) start_watching();
}

void management_add_notifications(ManagementTable *table) {
    table->set_pool_sensor = set_pool_sensor;
    table->set_pool_threshold = set_pool_threshold;
    table->set_collector_notifications = set_collector_notifications;
}
