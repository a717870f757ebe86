// The memory pools and their managers. These need a running thread.
#pragma once

#include "src/entry.h"
#include "src/management/memory_history.h"

// The collectors come first, under their CollectionKind.
enum { MANAGER_METASPACE = COLLECTOR_COUNT, MANAGER_CODE_CACHE, MANAGER_COUNT };

// The number of a bean that the VM has handed out.
int memory_pool_of(Handle bean);
int memory_manager_of(Handle bean);
// NULL with an exception pending.
Handle memory_manager_bean(int manager);

bool memory_manager_has_pool(int manager, int pool);

// The com.sun.management.GcInfo of a collection, or NULL with an exception pending.
Handle memory_collection_info(const CollectionRecord *record);

// A java.lang.management.MemoryUsage, or NULL with an exception pending.
Handle memory_usage_new(MemoryUsage usage);
