// Growth of vectors.
#include "base/vec.h"

void *vec_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size) {
    CHECK(needed <= UINT32_MAX);
    size_t doubled = MAX(2 * (size_t)*capacity, 8);
    size_t grown = MAX(doubled, needed);
    *capacity = (uint32_t)MIN(grown, UINT32_MAX);
    return memory_resize(items, *capacity * item_size);
}
