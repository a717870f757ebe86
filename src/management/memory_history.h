// The use of each memory pool: now, at its peak, and around the latest collections. These need a running thread.
#pragma once

#include "gc/heap.h"

// The heap's spaces come first, under their SpaceId.
enum { POOL_METASPACE = SPACE_COUNT, POOL_CODE_CACHE, MEMORY_POOL_COUNT };
enum { COLLECTOR_COUNT = COLLECTION_FULL + 1 };

typedef struct {
    CollectionKind kind;
    uint64_t number; // Among those of its kind, from 1.
    const char *cause;
    int64_t start_nanos, end_nanos;
    MemoryUsage before[MEMORY_POOL_COUNT], after[MEMORY_POOL_COUNT];
} CollectionRecord;

void memory_history_start(void);
// The listener is called after each collection, while the world is still stopped.
void memory_history_set_listener(void (*listener)(const CollectionRecord *record));

MemoryUsage memory_pool_usage(int pool);
MemoryUsage memory_pool_peak(int pool);
void memory_pool_reset_peak(int pool);

// All zero before the first.
CollectionRecord memory_last_collection(CollectionKind kind);
