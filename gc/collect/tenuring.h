// Decides at what age a young collection promotes objects.
#pragma once

#include "gc/object.h"

#define AGE_COUNT ((STATUS_AGE_MASK >> STATUS_AGE_SHIFT) + 1)

// What a young collection has copied, in bytes, by the age that the objects had before it.
typedef struct {
    size_t kept[AGE_COUNT];
    size_t promoted_at_age_one;
} Survivors;

void tenuring_initialize(void);
// For the next young collection.
unsigned tenuring_age(void);
void tenuring_adapt(const Survivors *survivors);
const Survivors *tenuring_last_survivors(void);
