// Comparisons, searches, conversions and hashes of long arrays, with AVX-512.
#include "jit/builder/intrinsics/leaves/long_runs.h"

#include <immintrin.h>
#include <string.h>

enum { VECTOR_BYTES = sizeof(__m512i), VECTOR_CHARS = VECTOR_BYTES / sizeof(uint16_t) };

USES_AVX512 int64_t run_skip_equal(const void *a, const void *b, int64_t size) {
    int64_t at = 0;
    for (; at + VECTOR_BYTES <= size; at += VECTOR_BYTES) {
        const __m512i left = _mm512_loadu_si512((const char *)a + at), right = _mm512_loadu_si512((const char *)b + at);
        if (_mm512_cmpneq_epi32_mask(left, right)) break;
    }
    return at;
}

USES_AVX512 int64_t run_skip_other_chars(const uint16_t *units, int64_t count, uint16_t unit) {
    int64_t at = 0;
    for (; at + VECTOR_CHARS <= count; at += VECTOR_CHARS)
        if (_mm512_cmpeq_epi16_mask(_mm512_loadu_si512(units + at), _mm512_set1_epi16((int16_t)unit))) break;
    return at;
}

USES_AVX512 int64_t run_inflate(const uint8_t *source, uint16_t *target, int64_t count) {
    int64_t at = 0;
    for (; at + VECTOR_CHARS <= count; at += VECTOR_CHARS)
        _mm512_storeu_si512(target + at, _mm512_cvtepu8_epi16(_mm256_loadu_epi8(source + at)));
    return at;
}

USES_AVX512 int64_t run_narrow(const uint16_t *source, uint8_t *target, int64_t count, int16_t limit) {
    int64_t at = 0;
    for (; at + VECTOR_CHARS <= count; at += VECTOR_CHARS) {
        const __m512i units = _mm512_loadu_si512(source + at);
        if (_mm512_cmpgt_epu16_mask(units, _mm512_set1_epi16(limit))) break;
        _mm256_storeu_epi8(target + at, _mm512_cvtepi16_epi8(units));
    }
    return at;
}

typedef uint32_t Hashes __attribute__((vector_size(HASH_STRIDE * sizeof(uint32_t))));

// Each lane hashes every 64th element, and is weighted at the end by its distance from the last. The compiler works out
// the powers.
#define RUN_HASH(Type)                                                                                \
    USES_AVX512 uint32_t run_hash_##Type(uint32_t hash, const Type *elements, int64_t count) {        \
        Hashes weights = {0}, lanes = {0};                                                            \
        uint32_t power = 1;                                                                           \
        _Pragma("unroll") for (int i = HASH_STRIDE - 1; i >= 0; i--, power *= 31) weights[i] = power; \
        lanes[HASH_STRIDE - 1] = hash;                                                                \
        for (int64_t at = 0; at < count; at += HASH_STRIDE) {                                         \
            Type next __attribute__((vector_size(HASH_STRIDE * sizeof(Type))));                       \
            memcpy(&next, elements + at, sizeof next);                                                \
            lanes = lanes * power + __builtin_convertvector(next, Hashes);                            \
        }                                                                                             \
        return __builtin_reduce_add(lanes * weights);                                                 \
    }

RUN_HASH(int8_t)
RUN_HASH(uint8_t)
RUN_HASH(uint16_t)
RUN_HASH(int32_t)
