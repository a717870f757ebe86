// Decides the capacity of each space.
#pragma once

#include "base/common.h"

void sizing_initialize(void);

// Whether the next young collection will probably fill the old generation.
bool sizing_expects_overflow(void);
// Notes that an object too large for Eden has caused a full collection.
void sizing_note_large_object(size_t size);

// Each is called when a collection has emptied Eden. `pause` is zero for one that allocation did not cause.
// Returns false if the old generation has overflowed, so that a full collection must follow.
bool sizing_after_young(int64_t now, int64_t pause, size_t promoted);
// Makes room for `request` more bytes. Returns false if the heap is exhausted.
bool sizing_after_full(int64_t pause, size_t request);
