// Decides the capacity of each space.
#pragma once

#include "base/common.h"

// In nanoseconds.
typedef struct {
    int64_t pause;
    int64_t work;      // The processor time of the threads that collected.
    int64_t fresh_mib; // What touching a new megabyte takes now.
} YoungCost;

void sizing_initialize(void);

// Whether the next young collection will probably fill the old generation.
bool sizing_expects_overflow(void);
// After a young collection: how much of Eden to leave unused, so that a full one that is due comes early and is short.
size_t sizing_eden_to_skip(void);
// Notes that an object too large for Eden has caused a full collection.
void sizing_note_large_object(size_t size);

// Each is called when a collection has emptied Eden. `pause` is zero for one that allocation did not cause.
// Returns false if the old generation has overflowed, so that a full collection must follow.
bool sizing_after_young(int64_t now, YoungCost cost, size_t promoted);
// Makes room for `request` more bytes. Returns false if the heap is exhausted.
bool sizing_after_full(int64_t pause, size_t request);

// These shrink a generation after a full collection.
void sizing_shrink_young(size_t most);
void sizing_shrink_old(void);
