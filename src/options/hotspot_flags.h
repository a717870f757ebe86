// HotSpot's -XX options that kiln has no flag for, and what it does with each.
#pragma once

#include "src/options/spelling.h"

typedef enum {
    TREAT_AS_TUNING, // It changes nothing that a program computes or a user reads, so it is accepted in silence.
    TREAT_WITH_WARNING,
    TREAT_AS_ERROR, // It starts something that the run is for.
} Treatment;

typedef struct {
    Treatment treatment;
    const char *subject; // What the options tune, or why they cannot work.
    const char *names;   // Separated by spaces. A star stands for any letters.
} HotSpotFlags;

// NULL if the name is none of these.
const HotSpotFlags *hotspot_flags_find(const char *name, size_t length);
void hotspot_flags_suggest(Spelling *spelling);
// Lists those that only tune HotSpot.
void hotspot_flags_print(void);
