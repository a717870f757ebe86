// Zeroes newly claimed memory. One core cannot do that as fast as the machine can, so workers share large ranges.
#include "gc/spaces/spaces.h"
#include "gc/work.h"

#include <emmintrin.h>
#include <string.h>

#define SMALLEST_SHARED_BYTES (2 * MIB)
#define PIECE_BYTES (256 * KIB)
// What is allocated in a larger space than this has left the caches since its last use.
#define LARGEST_CACHED_SPACE (32 * MIB)

static void zero_in_cache(void *start, size_t size) {
    memset(start, 0, size);
}

// Half as fast again where the lines would have to be fetched.
static void zero_past_cache(void *start, size_t size) {
    size_t head = MIN(size, -(uintptr_t)start % CACHE_LINE_BYTES), tail = (size - head) % CACHE_LINE_BYTES;
    char *end = (char *)start + size - tail;
    memset(start, 0, head);
    for (__m128i *at = (__m128i *)((char *)start + head); at < (__m128i *)end; at++)
        _mm_stream_si128(at, _mm_setzero_si128());
    memset(end, 0, tail);
    _mm_sfence();
}

__attribute__((noinline)) void space_zero_large(const Space *space, char *start, size_t size) {
    WorkPiece *zero = space_capacity(space) > LARGEST_CACHED_SPACE ? zero_past_cache : zero_in_cache;
    if (!work_begin(0)) {
        zero(start, size);
        return;
    }
    work_each_piece(start, size, PIECE_BYTES, zero);
    work_end();
}

void space_zero(const Space *space, char *start, const char *end) {
    end = MIN(end, space->touched);
    if (start >= end) return;
    if (LIKELY((size_t)(end - start) < SMALLEST_SHARED_BYTES))
        memset(start, 0, (size_t)(end - start));
    else
        space_zero_large(space, start, (size_t)(end - start));
}
