// Moves of bytes and words that the digests and ciphers share.
#pragma once

#include <immintrin.h>
#include <stdint.h>

#define USES(features) __attribute__((target("sse4.1," features)))

static inline __m128i load_vector(const void *start, int64_t index) {
    return _mm_loadu_si128((const __m128i *)start + index);
}

USES("ssse3") static inline __m128i swap_bytes_of_words(__m128i words) {
    return _mm_shuffle_epi8(words, _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12));
}

static inline __m128i reverse_words(__m128i words) {
    return _mm_shuffle_epi32(words, _MM_SHUFFLE(0, 1, 2, 3));
}
