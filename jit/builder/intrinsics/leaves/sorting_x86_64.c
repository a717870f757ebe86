// The leaf function that sorts ints, longs, floats and doubles: a quicksort in AVX-512.
//
// A partition sets both ends of its range aside, which leaves a gap at each. It then reads blocks from the side whose
// gap is smaller, and packs each vector's low keys into the left gap and its high keys into the right one. Ranges of a
// few vectors go through a bitonic network in registers. No branch depends on a single key, and no bound does, so
// another thread that writes to the array cannot lead the sort outside it.
//
// Every function takes the keys' `shift`, 2 or 3, which is a constant once it has been inlined.
#include "base/processor.h"
#include "jit/builder/intrinsics/leaves/leaves.h"
#include "runtime/classes/class.h"

#include <immintrin.h>
#include <string.h>

#define GENERIC USES_AVX512 __attribute__((always_inline)) static inline

enum {
    VECTOR_BYTES = 64,
    BLOCK_VECTORS = 4,
    BLOCK_BYTES = BLOCK_VECTORS * VECTOR_BYTES,
    NETWORK_VECTORS = 2 * BLOCK_VECTORS,
    // These take a few milliseconds, during which no collection can start. The library splits a longer range.
    MAX_KEYS = 1 << 20,
    // Pivots that are this bad have been chosen by an adversary, and the library has a heap sort for that.
    MAX_DEPTH = 48,
};

GENERIC int64_t key_at(int shift, const char *key) {
    return shift == 2 ? *(const int32_t *)key : *(const int64_t *)key;
}

GENERIC int64_t largest_key(int shift) {
    return shift == 2 ? INT32_MAX : INT64_MAX;
}

GENERIC __m512i broadcast(int shift, int64_t key) {
    return shift == 2 ? _mm512_set1_epi32((int32_t)key) : _mm512_set1_epi64(key);
}

GENERIC uint32_t first_lanes(int shift, ptrdiff_t bytes) {
    return _bzhi_u32(UINT32_MAX, (uint32_t)(MAX(0, MIN(bytes, VECTOR_BYTES)) >> shift));
}

// The other lanes get the largest key.
GENERIC __m512i load(int shift, const char *keys, uint32_t lanes) {
    const __m512i padding = broadcast(shift, largest_key(shift));
    return shift == 2 ? _mm512_mask_loadu_epi32(padding, lanes, keys) : _mm512_mask_loadu_epi64(padding, lanes, keys);
}

GENERIC void store(int shift, char *keys, uint32_t lanes, __m512i vector) {
    shift == 2 ? _mm512_mask_storeu_epi32(keys, lanes, vector) : _mm512_mask_storeu_epi64(keys, lanes, vector);
}

GENERIC __m512i pack(int shift, uint32_t lanes, __m512i vector) {
    return shift == 2 ? _mm512_maskz_compress_epi32(lanes, vector) : _mm512_maskz_compress_epi64(lanes, vector);
}

// One layer of the network: each key meets the one whose position differs by the bits of `distance`, in bytes, and the
// position that has the bit `upper` takes the larger.
GENERIC void exchange(int shift, __m512i *vectors, int count, int distance, int upper) {
    const __m512i words = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m512i partners = words ^ _mm512_set1_epi32(distance % VECTOR_BYTES / 4);
    __m512i results[NETWORK_VECTORS];
#pragma unroll
    for (int i = 0; i < count; i++) {
        const __m512i own = vectors[i],
                      other = _mm512_permutexvar_epi32(partners, vectors[i ^ distance / VECTOR_BYTES]);
        const __m512i positions = _mm512_add_epi32(words, _mm512_set1_epi32(i * VECTOR_BYTES / 4));
        results[i] = _mm512_mask_blend_epi32(_mm512_test_epi32_mask(positions, _mm512_set1_epi32(upper / 4)),
                                             shift == 2 ? _mm512_min_epi32(own, other) : _mm512_min_epi64(own, other),
                                             shift == 2 ? _mm512_max_epi32(own, other) : _mm512_max_epi64(own, other));
    }
#pragma unroll
    for (int i = 0; i < count; i++) vectors[i] = results[i];
}

GENERIC void sort_by_network(int shift, char *keys, ptrdiff_t bytes, int count) {
    __m512i vectors[NETWORK_VECTORS];
#pragma unroll
    for (ptrdiff_t i = 0; i < count; i++)
        vectors[i] = load(shift, keys + i * VECTOR_BYTES, first_lanes(shift, bytes - i * VECTOR_BYTES));
#pragma unroll
    for (int run = shift; run < __builtin_ctz(count * VECTOR_BYTES); run++) {
        exchange(shift, vectors, count, (2 << run) - (1 << shift), 1 << run);
#pragma unroll
        for (int step = run - 1; step >= shift; step--) exchange(shift, vectors, count, 1 << step, 1 << step);
    }
#pragma unroll
    for (ptrdiff_t i = 0; i < count; i++)
        store(shift, keys + i * VECTOR_BYTES, first_lanes(shift, bytes - i * VECTOR_BYTES), vectors[i]);
}

GENERIC void sort_few(int shift, char *keys, ptrdiff_t bytes) {
    if (bytes <= VECTOR_BYTES)
        sort_by_network(shift, keys, bytes, 1);
    else if (bytes <= BLOCK_BYTES)
        sort_by_network(shift, keys, bytes, BLOCK_VECTORS);
    else
        sort_by_network(shift, keys, bytes, NETWORK_VECTORS);
}

typedef struct {
    char *start, *end;
} Span;

// Moves the keys in some lanes to the ends of `gap`, which shrinks.
GENERIC void distribute(int shift, Span *gap, __m512i vector, uint32_t lanes, __m512i pivot) {
    const uint32_t low = shift == 2 ? _mm512_mask_cmplt_epi32_mask(lanes, vector, pivot)
                                    : _mm512_mask_cmplt_epi64_mask(lanes, vector, pivot);
    const ptrdiff_t low_count = __builtin_popcount(low), high_count = __builtin_popcount(lanes) - low_count;
    store(shift, gap->start, _bzhi_u32(UINT32_MAX, low_count), pack(shift, low, vector));
    gap->start += low_count << shift;
    gap->end -= high_count << shift;
    store(shift, gap->end, _bzhi_u32(UINT32_MAX, high_count), pack(shift, lanes ^ low, vector));
}

// Returns where the keys start that are not less than `limit`. The range has at least two blocks.
GENERIC char *partition(int shift, Span gap, int64_t limit) {
    const __m512i pivot = broadcast(shift, limit);
    const ptrdiff_t odd_bytes = (gap.end - gap.start) % BLOCK_BYTES,
                    bytes_aside = (ptrdiff_t)2 * BLOCK_BYTES + odd_bytes;
    Span unread = {gap.start + BLOCK_BYTES, gap.end - BLOCK_BYTES - odd_bytes};
    char aside[3][BLOCK_BYTES];
    memcpy(aside[0], gap.start, BLOCK_BYTES);
    memcpy(aside[1], gap.end - BLOCK_BYTES, BLOCK_BYTES);
    memcpy(aside[2], unread.end, BLOCK_BYTES);
    while (unread.start < unread.end) {
        __m512i block[BLOCK_VECTORS];
        const bool is_left = unread.start - gap.start <= gap.end - unread.end;
        memcpy(block, is_left ? unread.start : unread.end - BLOCK_BYTES, BLOCK_BYTES);
        unread.start += is_left ? BLOCK_BYTES : 0;
        unread.end -= is_left ? 0 : BLOCK_BYTES;
#pragma unroll
        for (int i = 0; i < BLOCK_VECTORS; i++)
            distribute(shift, &gap, block[i], first_lanes(shift, VECTOR_BYTES), pivot);
    }
    for (ptrdiff_t at = 0; at < bytes_aside; at += VECTOR_BYTES)
        distribute(shift, &gap, _mm512_loadu_si512((char *)aside + at), first_lanes(shift, bytes_aside - at), pivot);
    return gap.start;
}

// The median of a vector of evenly spread keys.
GENERIC int64_t choose_pivot(int shift, Span range) {
    const ptrdiff_t lanes = VECTOR_BYTES >> shift, step = ((range.end - range.start) >> shift) / lanes;
    _Alignas(int64_t) char sample[VECTOR_BYTES];
    for (ptrdiff_t i = 0; i < lanes; i++)
        memcpy(sample + (i << shift), range.start + ((i * step + step / 2) << shift), 1 << shift);
    sort_by_network(shift, sample, VECTOR_BYTES, 1);
    return key_at(shift, sample + VECTOR_BYTES / 2);
}

GENERIC bool is_sorted(int shift, Span range) {
    for (const char *at = range.start + (1 << shift); at < range.end; at += 1 << shift)
        if (key_at(shift, at - (1 << shift)) > key_at(shift, at)) return false;
    return true;
}

// Returns false if it gives up.
GENERIC bool quicksort(int shift, Span range) {
    struct {
        Span range;
        int depth;
    } waiting[MAX_DEPTH];
    int waiting_count = 0;
    if (range.end - range.start > BLOCK_BYTES && is_sorted(shift, range)) return true;
    for (int depth = 0; depth < MAX_DEPTH;) {
        if (range.end - range.start <= (ptrdiff_t)NETWORK_VECTORS * VECTOR_BYTES) {
            sort_few(shift, range.start, range.end - range.start);
            if (!waiting_count--) return true;
            range = waiting[waiting_count].range;
            depth = waiting[waiting_count].depth;
            continue;
        }
        depth++;
        const int64_t pivot = choose_pivot(shift, range);
        char *middle = partition(shift, range, pivot);
        if (middle == range.start) {
            // The pivot is the least key, so its copies are done once they come first.
            range.start = pivot == largest_key(shift) ? range.end : partition(shift, range, pivot + 1);
        } else {
            waiting[waiting_count].range = (Span){middle, range.end};
            waiting[waiting_count++].depth = depth;
            range.end = middle;
        }
    }
    return false;
}

// Turns floating-point numbers into integers of the same order, or back.
GENERIC void flip_negatives(int shift, Span range) {
    for (char *at = range.start; at < range.end; at += VECTOR_BYTES) {
        const uint32_t lanes = first_lanes(shift, range.end - at);
        const __m512i vector = load(shift, at, lanes);
        const __m512i signs = shift == 2 ? _mm512_srai_epi32(vector, 31) : _mm512_srai_epi64(vector, 63);
        store(shift, at, lanes, vector ^ (signs & broadcast(shift, largest_key(shift))));
    }
}

GENERIC bool sort_elements(int shift, Object *array, ptrdiff_t start, ptrdiff_t end) {
    const Span range = {ARRAY_ELEMENTS(char, array) + (start << shift), ARRAY_ELEMENTS(char, array) + (end << shift)};
    const bool is_floating = type_is_floating(object_class(array)->element_type);
    if (is_floating) flip_negatives(shift, range);
    const bool is_done = quicksort(shift, range);
    if (is_floating) flip_negatives(shift, range);
    return is_done;
}

// The library has already moved any NaN out of the range. It passes a sorter to sort in parallel.
USES_AVX512 static int64_t sort(const Object *sorter, Object *array, int32_t depth, int32_t start, int32_t end) {
    if (sorter || !array || start < 0 || end < start || end > array_length(array) || end - start > MAX_KEYS)
        return LEAF_DECLINED;
    const bool is_narrow = object_layout(array)->element_shift == 2;
    const bool is_done = is_narrow ? sort_elements(2, array, start, end) : sort_elements(3, array, start, end);
    return is_done ? 0 : LEAF_DECLINED;
}

static bool has_avx512(void) {
    return processor_usable_instructions() == INSTRUCTIONS_AVX512;
}

const MachineLeaf leaf_sort = {sort, has_avx512, .writes = true, .may_decline = true};
