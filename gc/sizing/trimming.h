// Decides when to collect only to give memory back, and how much of it.
#pragma once

#include "base/common.h"

typedef enum {
    TRIM_NOT_DUE,
    TRIM_WHILE_BUSY, // The old generation may hold much garbage that no allocation will clear out.
    TRIM_WHILE_IDLE, // The program has no use for any free memory at present.
} Trim;

void trimming_initialize(void);
// `process_nanos` is the processor time of all threads so far.
Trim trimming_due(int64_t now, int64_t process_nanos);
// How long such a collection may mark before it gives up, or zero if there is no limit.
int64_t trimming_marking_nanos(Trim trim, int64_t longest_pause);
// Shrinks the heap if it is worth it, after a full collection that found `held` bytes outside Eden.
void trimming_give_back(Trim trim, size_t held);
// Called after every full collection.
void trimming_note_full(Trim trim, int64_t now, int64_t pause);
