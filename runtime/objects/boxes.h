// The boxes that valueOf takes from a cache: those of small ints, longs, shorts and chars. Nothing here collects.
#pragma once

#include "runtime/classes/known.h"

static inline bool class_has_box_cache(const Class *klass) {
    return klass == known.Integer || klass == known.Long || klass == known.Short || klass == known.Character;
}

// The value of the first box in the class's cache.
static inline int32_t box_least_cached(const Class *klass) {
    return klass == known.Character ? 0 : INT8_MIN;
}

// The array of the class's cached boxes, or NULL if the library has not made it yet.
Object *box_cache(const Class *klass);
// NULL if no cached box has the value.
Object *box_find_cached(const Class *klass, int64_t value);
