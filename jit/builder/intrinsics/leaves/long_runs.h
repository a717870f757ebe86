// The start of a long array, taken in 512-bit vectors. The leaf that calls one of these does what it leaves.
#pragma once

#include "base/processor.h"

#include <stdbool.h>
#include <stdint.h>

enum { LONG_RUN = 128, HASH_STRIDE = 64 };

// The other functions may be called only where this holds.
static inline bool run_is_long(int64_t count) {
    return __builtin_expect(count >= LONG_RUN, false) && processor_usable_instructions() == INSTRUCTIONS_AVX512;
}

// Each returns how many elements it has dealt with. It stops before the vector with a difference, a match or a
// character above the limit.
int64_t run_skip_equal(const void *a, const void *b, int64_t size);
int64_t run_skip_other_chars(const uint16_t *units, int64_t count, uint16_t unit);
int64_t run_inflate(const uint8_t *source, uint16_t *target, int64_t count);
int64_t run_narrow(const uint16_t *source, uint8_t *target, int64_t count, int16_t limit);

// These go on with a hash by powers of 31. The count is a multiple of HASH_STRIDE.
uint32_t run_hash_int8_t(uint32_t hash, const int8_t *elements, int64_t count);
uint32_t run_hash_uint8_t(uint32_t hash, const uint8_t *elements, int64_t count);
uint32_t run_hash_uint16_t(uint32_t hash, const uint16_t *elements, int64_t count);
uint32_t run_hash_int32_t(uint32_t hash, const int32_t *elements, int64_t count);
