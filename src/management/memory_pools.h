// The memory pools and their managers. These need a running thread.
#pragma once

#include "src/entry.h"

// The heap's spaces come first, under their SpaceId.
enum { POOL_METASPACE = SPACE_COUNT, POOL_CODE_CACHE, MEMORY_POOL_COUNT };
// The collectors come first, under their CollectionKind.
enum { COLLECTOR_COUNT = 2, MANAGER_METASPACE = COLLECTOR_COUNT, MANAGER_CODE_CACHE, MANAGER_COUNT };

// The number of a bean that the VM has handed out.
int memory_pool_of(Handle bean);
int memory_manager_of(Handle bean);
// NULL with an exception pending.
Handle memory_manager_bean(int manager);

MemoryUsage memory_pool_usage(int pool);
// What the latest collection of a heap pool left. Returns the number of such collections so far.
uint64_t memory_pool_collection_usage(int pool, MemoryUsage *usage);

// A java.lang.management.MemoryUsage, or NULL with an exception pending.
Handle memory_usage_new(MemoryUsage usage);
