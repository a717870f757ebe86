// Tells of a collection, in the event log and as the line of -Xlog:gc.
#pragma once

#include "gc/heap.h"

// The bytes in use in each space.
typedef struct {
    size_t of[SPACE_COUNT];
} SpaceSizes;

SpaceSizes log_used_sizes(void);
// Comes after the collection, but before its statistics count it.
void log_collection(CollectionKind kind, const char *cause, SpaceSizes before, int64_t pause);
