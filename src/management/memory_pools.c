// What the memory, pool and collector beans ask. They have the names that tools know from HotSpot's serial collector,
// whose heap has the same shape.
#include "src/management/memory_pools.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"
#include "src/boot/boot.h"
#include "src/management/management.h"

#define BIT(index) (1U << (index))
#define NO_THRESHOLD ((int64_t)-1)

struct ExtraAttribute {
    const char *name;
    char type;
    const char *description;
};

struct CollectionReport {
    jlong number, start_millis, end_millis;
    jobjectArray before, after; // An element for each pool.
    jint extra_capacity;
    jvalue *extras;
    jint extra_count;
};

static const char *const pool_names[MEMORY_POOL_COUNT] = {"Eden Space", "Survivor Space", "Tenured Gen", "Metaspace",
                                                          "CodeCache"};

static const struct {
    const char *name;
    unsigned pools;
} managers[MANAGER_COUNT] = {
    [COLLECTION_YOUNG] = {"Copy", BIT(SPACE_EDEN) | BIT(SPACE_SURVIVOR)},
    [COLLECTION_FULL] = {"MarkSweepCompact", BIT(SPACE_EDEN) | BIT(SPACE_SURVIVOR) | BIT(SPACE_OLD)},
    [MANAGER_METASPACE] = {"Metaspace Manager", BIT(POOL_METASPACE)},
    [MANAGER_CODE_CACHE] = {"CodeCacheManager", BIT(POOL_CODE_CACHE)},
};

static _Atomic(Handle) pool_beans[MEMORY_POOL_COUNT], manager_beans[MANAGER_COUNT];

// Of racing threads, the first to finish decides which object the bean is.
static Handle publish_bean(_Atomic(Handle) *slot, Handle bean) {
    if (exception_pending()) return NULL;
    Handle global = global_handle_new(*bean), earlier = NULL;
    if (!atomic_compare_exchange_strong(slot, &earlier, global)) global_handle_free(global);
    return *slot;
}

static Handle pool_bean(int pool) {
    if (pool_beans[pool]) return pool_beans[pool];
    Class *klass = boot_class("sun/management/MemoryPoolImpl");
    Handle name = klass ? handle_new(string_new(pool_names[pool])) : NULL;
    // The young spaces fill and empty all the time, so a threshold on their use would mean nothing.
    bool is_heap = pool < SPACE_COUNT, is_young = is_heap && pool != SPACE_OLD;
    return publish_bean(&pool_beans[pool], call_new(klass, "(Ljava/lang/String;ZJJ)V", name, is_heap,
                                                    is_young ? NO_THRESHOLD : 0, is_heap ? 0 : NO_THRESHOLD));
}

static Class *manager_class(int manager) {
    if (manager >= COLLECTOR_COUNT) return boot_class("sun/management/MemoryManagerImpl");
    // This one exists only if the module jdk.management does.
    Class *extended = loader_try_load(boot_loader, SYMBOL("com/sun/management/internal/GarbageCollectorExtImpl"));
    return extended || exception_pending() ? extended : boot_class("sun/management/GarbageCollectorImpl");
}

Handle memory_manager_bean(int manager) {
    if (manager_beans[manager]) return manager_beans[manager];
    Class *klass = manager_class(manager);
    Handle name = klass ? handle_new(string_new(managers[manager].name)) : NULL;
    return publish_bean(&manager_beans[manager], call_new(klass, "(Ljava/lang/String;)V", name));
}

static int index_of_bean(_Atomic(Handle) *beans, int count, Handle bean) {
    for (int i = 0; i < count; i++)
        if (handle_get(beans[i]) == *bean) return i;
    UNREACHABLE();
}

int memory_pool_of(Handle bean) {
    return index_of_bean(pool_beans, MEMORY_POOL_COUNT, bean);
}

int memory_manager_of(Handle bean) {
    return index_of_bean(manager_beans, MANAGER_COUNT, bean);
}

bool memory_manager_has_pool(int manager, int pool) {
    return managers[manager].pools & BIT(pool);
}

// An array of the beans whose bits are set.
static jobjectArray list_beans(const char *interface, unsigned chosen, Handle (*bean_of)(int index)) {
    Class *component = boot_class(interface);
    Handle array = component ? handle_new(array_new_of(component, __builtin_popcount(chosen))) : NULL;
    for (int32_t i = 0; array && chosen && !exception_pending(); i++, chosen &= chosen - 1) {
        Handle bean = bean_of(__builtin_ctz(chosen));
        array_set_ref(*array, i, handle_get(bean));
    }
    return (jobjectArray)array;
}

static jobjectArray get_pools(JNIEnv *env, jobject manager) {
    ENTER_VM;
    unsigned chosen = manager ? managers[memory_manager_of(jni_handle(manager))].pools : BIT(MEMORY_POOL_COUNT) - 1;
    return list_beans("java/lang/management/MemoryPoolMXBean", chosen, pool_bean);
}

static jobjectArray get_managers(JNIEnv *env, jobject pool) {
    ENTER_VM;
    unsigned chosen = 0;
    for (int i = 0; i < MANAGER_COUNT; i++)
        if (!pool || memory_manager_has_pool(i, memory_pool_of(jni_handle(pool)))) chosen |= BIT(i);
    return list_beans("java/lang/management/MemoryManagerMXBean", chosen, memory_manager_bean);
}

// Other threads allocate while the figures are read, and the constructor insists that they are in order.
Handle memory_usage_new(MemoryUsage usage) {
    size_t committed = MAX(usage.committed, usage.used);
    int64_t max = usage.max == 0 || usage.max > INT64_MAX ? -1 : (int64_t)MAX(usage.max, committed);
    return call_new(boot_class("java/lang/management/MemoryUsage"), "(JJJJ)V", usage.initial, usage.used, committed,
                    max);
}

static jobject get_pool_usage(JNIEnv *env, jobject bean) {
    ENTER_VM;
    return (jobject)memory_usage_new(memory_pool_usage(memory_pool_of(jni_handle(bean))));
}

static jobject get_pool_peak_usage(JNIEnv *env, jobject bean) {
    ENTER_VM;
    return (jobject)memory_usage_new(memory_pool_peak(memory_pool_of(jni_handle(bean))));
}

void management_reset_pool_peak(Handle bean) {
    memory_pool_reset_peak(memory_pool_of(bean));
}

// What the latest collection of the pool left.
static jobject get_pool_collection_usage(JNIEnv *env, jobject bean) {
    ENTER_VM;
    int pool = memory_pool_of(jni_handle(bean));
    if (pool >= SPACE_COUNT) return NULL;
    MemoryUsage current = memory_pool_usage(pool), usage = {.initial = current.initial, .max = current.max};
    int64_t latest = 0;
    for (int kind = 0; kind < COLLECTOR_COUNT; kind++) {
        CollectionRecord record = memory_last_collection((CollectionKind)kind);
        if (!memory_manager_has_pool(kind, pool) || record.end_nanos <= latest) continue;
        usage = record.after[pool];
        latest = record.end_nanos;
    }
    return (jobject)memory_usage_new(usage);
}

static jobject get_memory_usage(JNIEnv *env, jboolean of_heap) {
    ENTER_VM;
    if (of_heap) return (jobject)memory_usage_new(heap_usage());
    MemoryUsage classes = memory_pool_usage(POOL_METASPACE), code = memory_pool_usage(POOL_CODE_CACHE);
    return (jobject)memory_usage_new((MemoryUsage){
        .initial = classes.initial + code.initial,
        .used = classes.used + code.used,
        .committed = classes.committed + code.committed,
        .max = classes.max && classes.max <= INT64_MAX ? classes.max + code.max : 0,
    });
}

int64_t management_collector_attribute(Handle collector, LongAttribute attribute) {
    CollectorStatistics statistics = heap_statistics((CollectionKind)memory_manager_of(collector));
    switch (attribute) {
    case ATTRIBUTE_COLLECTION_COUNT: return (int64_t)statistics.count;
    case ATTRIBUTE_COLLECTION_MILLIS: return millis_of(statistics.total_nanos);
    case ATTRIBUTE_COLLECTOR_EXTRA_COUNT: return 1;
    default: return -1;
    }
}

static jint get_collector_extras(JNIEnv *env, jobject collector, ExtraAttribute *extras, jint capacity) {
    if (capacity < 1) return 0;
    extras[0] = (ExtraAttribute){"ReclaimedBytes", 'J', "Bytes by which the collection reduced the heap's use"};
    return 1;
}

static void store_usage(jobjectArray array, int pool, MemoryUsage usage) {
    if (exception_pending()) return;
    Handle object = memory_usage_new(usage);
    array_set_ref(jni_object(array), pool, handle_get(object));
}

// The library can only build the description of a collector's last collection, so this stands in for that one.
static _Thread_local const CollectionRecord *requested_record;

Handle memory_collection_info(const CollectionRecord *record) {
    Handle bean = memory_manager_bean((int)record->kind);
    requested_record = record;
    Handle info = handle_new(call_virtual(bean, "getLastGcInfo", "()Lcom/sun/management/GcInfo;").ref);
    requested_record = NULL;
    return info;
}

static void get_last_collection(JNIEnv *env, jobject collector, CollectionReport *report) {
    ENTER_VM;
    CollectionKind kind = (CollectionKind)memory_manager_of(jni_handle(collector));
    CollectionRecord record = requested_record ? *requested_record : memory_last_collection(kind);
    report->number = (jlong)record.number;
    if (record.number == 0) return;
    report->start_millis = millis_of(record.start_nanos - boot_start_nanos);
    report->end_millis = millis_of(record.end_nanos - boot_start_nanos);
    int64_t reclaimed = 0;
    for (int pool = 0; pool < MEMORY_POOL_COUNT; pool++) {
        if (pool < SPACE_COUNT) reclaimed += (int64_t)(record.before[pool].used - record.after[pool].used);
        store_usage(report->before, pool, record.before[pool]);
        store_usage(report->after, pool, record.after[pool]);
    }
    report->extra_count = MIN(report->extra_capacity, 1);
    if (report->extra_count > 0) report->extras[0].j = reclaimed;
}

void management_add_memory(ManagementTable *table) {
    table->pools = get_pools;
    table->managers = get_managers;
    table->pool_usage = get_pool_usage;
    table->pool_peak_usage = get_pool_peak_usage;
    table->pool_collection_usage = get_pool_collection_usage;
    table->memory_usage = get_memory_usage;
    table->collector_extras = get_collector_extras;
    table->last_collection = get_last_collection;
}
