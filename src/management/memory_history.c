// Reads every pool before and after each collection. Pools grow between collections, so that also finds their peaks.
#include "src/management/memory_history.h"
#include "base/flags.h"
#include "runtime/classes/loader.h"
#include "runtime/code/code.h"

#include <pthread.h>

static pthread_mutex_t peaks_lock = PTHREAD_MUTEX_INITIALIZER;
static MemoryUsage peaks[MEMORY_POOL_COUNT];
static CollectionRecord last_collections[COLLECTOR_COUNT];
static void (*_Atomic collection_listener)(const CollectionRecord *record);

// As with java, it has no maximum unless the user sets one.
static MemoryUsage metaspace_usage(void) {
    MemoryUsage usage = method_area_usage();
    if (!flags.MaxMetaspaceSize) usage.max = 0;
    return usage;
}

static MemoryUsage read_pool(int pool) {
    CHECK(pool >= 0 && pool < MEMORY_POOL_COUNT);
    switch (pool) {
    case POOL_METASPACE: return metaspace_usage();
    case POOL_CODE_CACHE: return code_cache_usage();
    default: return heap_space_usage((SpaceId)pool);
    }
}

// Returns the peak.
static MemoryUsage note_usage(int pool, MemoryUsage usage) {
    pthread_mutex_lock(&peaks_lock);
    MemoryUsage *peak = &peaks[pool];
    *peak = (MemoryUsage){usage.initial, MAX(peak->used, usage.used), MAX(peak->committed, usage.committed),
                          MAX(peak->max, usage.max)};
    MemoryUsage result = *peak;
    pthread_mutex_unlock(&peaks_lock);
    return result;
}

MemoryUsage memory_pool_usage(int pool) {
    MemoryUsage usage = read_pool(pool);
    note_usage(pool, usage);
    return usage;
}

MemoryUsage memory_pool_peak(int pool) {
    return note_usage(pool, read_pool(pool));
}

void memory_pool_reset_peak(int pool) {
    MemoryUsage usage = read_pool(pool);
    pthread_mutex_lock(&peaks_lock);
    peaks[pool] = usage;
    pthread_mutex_unlock(&peaks_lock);
}

static void read_pools(MemoryUsage usages[MEMORY_POOL_COUNT]) {
    for (int pool = 0; pool < MEMORY_POOL_COUNT; pool++) usages[pool] = memory_pool_usage(pool);
}

static void collection_starts(CollectionKind kind) {
    read_pools(last_collections[kind].before);
}

static void collection_ended(CollectionKind kind) {
    CollectorStatistics statistics = heap_statistics(kind);
    CollectionRecord *record = &last_collections[kind];
    record->kind = kind;
    record->number = statistics.count;
    record->cause = statistics.last_cause;
    record->start_nanos = statistics.last_start_nanos;
    record->end_nanos = statistics.last_end_nanos;
    read_pools(record->after);
    if (collection_listener) collection_listener(record);
}

void memory_history_start(void) {
    static const HeapObserver observer = {collection_starts, collection_ended};
    heap_set_observer(&observer);
}

void memory_history_set_listener(void (*listener)(const CollectionRecord *record)) {
    collection_listener = listener;
}

CollectionRecord memory_last_collection(CollectionKind kind) {
    return last_collections[kind];
}
