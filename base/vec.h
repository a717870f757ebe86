// Growable arrays of any type. A zeroed vector is empty; growing moves the items.
#pragma once

#include "base/common.h"

#include <stdlib.h>

#define VEC(Type)                 \
    struct {                      \
        Type *items;              \
        uint32_t count, capacity; \
    }

// Returns storage for at least `needed` items that holds the old ones, and updates the capacity.
void *vec_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size) __attribute__((returns_nonnull));

#define vec_reserve(vec, needed)                                                                         \
    ((needed) > (vec)->capacity                                                                          \
         ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, needed, sizeof *(vec)->items)) \
         : (void)0)

// Appends a value, which may come from the vector itself, and yields its index.
#define vec_push(vec, ...)                                  \
    ({                                                      \
        __typeof__(*(vec)->items) vec_value_ = __VA_ARGS__; \
        vec_reserve(vec, (vec)->count + 1);                 \
        (vec)->items[(vec)->count] = vec_value_;            \
        (vec)->count++;                                     \
    })
#define vec_pop(vec) ((vec)->items[--(vec)->count])
#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_remove_unordered(vec, index) ((vec)->items[index] = vec_last(vec), (void)(vec)->count--)
#define vec_free(vec) (free((void *)(vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

// Declares `item` as a pointer to each element in turn. The vector must not grow meanwhile.
#define VEC_EACH(item, vec) \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)
