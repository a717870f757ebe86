// Finds the name that a misspelt one was meant to be.
#pragma once

#include "base/common.h"

typedef struct {
    const char *word; // As the user wrote it.
    size_t length;
    const char *nearest; // NULL until a name is near enough.
    size_t distance;
} Spelling;

// Makes `name` the nearest if it is near enough, and nearer than those before it. Case does not count.
void spelling_consider(Spelling *spelling, const char *name, size_t length);
