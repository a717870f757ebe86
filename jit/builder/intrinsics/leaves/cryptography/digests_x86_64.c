// The leaf functions that compress blocks of MD5, SHA-1, SHA-256 or SHA-512.
#include "base/processor.h"
#include "jit/builder/intrinsics/leaves/classes.h"
#include "jit/builder/intrinsics/leaves/cryptography/vectors_x86_64.h"
#include "jit/builder/intrinsics/leaves/leaves.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum { DIGEST_BLOCK_BYTES = 64, MD5_STEPS = 64, SHA512_BLOCK_BYTES = 128, SHA512_STEPS = 80 };
enum { LONGEST_RUN_BYTES = 1 << 20 };

static uint32_t md5_sines[MD5_STEPS];

static void fill_sines(void) {
    for (int i = 0; i < MD5_STEPS; i++) md5_sines[i] = (uint32_t)(fabs(sin(i + 1)) * 0x1p32);
}

static bool prepare_md5(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_sines);
    return true;
}

// Keeps the compiler from reordering a sum whose terms are not ready at the same time.
static inline uint32_t settled(uint32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

// Each step waits for `b`, so whatever does not need it is added first.
static inline uint32_t md5_mix(int round, uint32_t sum, uint32_t b, uint32_t c, uint32_t d) {
    switch (round) {
    case 0: return settled(sum) + (d ^ (b & settled(c ^ d)));
    case 1: return settled(sum + (c & ~d)) + (b & d);
    case 2: return settled(sum) + (b ^ settled(c ^ d));
    default: return settled(sum) + (c ^ (b | settled(~d)));
    }
}

static int64_t md5(Object *state, const Object *bytes, int32_t start) {
    static const struct {
        uint8_t first_word, stride, rotations[4];
    } rounds[] = {{0, 1, {7, 12, 17, 22}}, {1, 5, {5, 9, 14, 20}}, {5, 3, {4, 11, 16, 23}}, {0, 7, {6, 10, 15, 21}}};
    if (!has_range(state, 2, 0, 4) || !has_range(bytes, 0, start, DIGEST_BLOCK_BYTES)) return LEAF_DECLINED;
    uint32_t *h = ARRAY_ELEMENTS(uint32_t, state), a = h[0], b = h[1], c = h[2], d = h[3];
#pragma unroll
    for (int i = 0; i < MD5_STEPS; i++) {
        const int round = i / 16, index = (rounds[round].first_word + rounds[round].stride * i) % 16;
        uint32_t word;
        memcpy(&word, ARRAY_ELEMENTS(char, bytes) + start + index * sizeof word, sizeof word);
        const uint32_t sum = md5_mix(round, a + word + md5_sines[i], b, c, d);
        a = d;
        d = c;
        c = b;
        b += __builtin_rotateleft32(sum, rounds[round].rotations[i % 4]);
    }
    h[0] = settled(h[0] + a);
    h[1] = settled(h[1] + b);
    h[2] = settled(h[2] + c);
    h[3] = settled(h[3] + d);
    return 0;
}

static bool has_sha(void) {
    return __builtin_cpu_supports("sse4.1") && __builtin_cpu_supports("sha");
}

USES("sha") static __m128i sha1_four_rounds(__m128i abcd, __m128i input, int stage) {
    switch (stage) {
    case 0: return _mm_sha1rnds4_epu32(abcd, input, 0);
    case 1: return _mm_sha1rnds4_epu32(abcd, input, 1);
    case 2: return _mm_sha1rnds4_epu32(abcd, input, 2);
    default: return _mm_sha1rnds4_epu32(abcd, input, 3);
    }
}

// In both digests `w` holds the last sixteen words of the schedule, four to a vector.
USES("sha") static int64_t sha1(Object *state, const Object *bytes, int32_t start) {
    if (!has_range(state, 2, 0, 5) || !has_range(bytes, 0, start, DIGEST_BLOCK_BYTES)) return LEAF_DECLINED;
    int32_t *h = ARRAY_ELEMENTS(int32_t, state);
    const __m128i old_abcd = reverse_words(load_vector(h, 0)), old_e = _mm_set_epi32(h[4], 0, 0, 0);
    __m128i abcd = old_abcd, earlier = old_abcd, w[4];
#pragma unroll
    for (int i = 0; i < 20; i++) {
        if (i < 4)
            w[i] = reverse_words(swap_bytes_of_words(load_vector(ARRAY_ELEMENTS(char, bytes) + start, i)));
        else
            w[i % 4] =
                _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(w[i % 4], w[(i + 1) % 4]) ^ w[(i + 2) % 4], w[(i + 3) % 4]);
        __m128i input = i ? _mm_sha1nexte_epu32(earlier, w[i % 4]) : _mm_add_epi32(old_e, w[0]);
        earlier = abcd;
        abcd = sha1_four_rounds(abcd, input, i / 5);
    }
    _mm_storeu_si128((__m128i *)h, reverse_words(_mm_add_epi32(abcd, old_abcd)));
    h[4] = _mm_extract_epi32(_mm_sha1nexte_epu32(earlier, old_e), 3);
    return 0;
}

USES("sha") static inline void sha256_block(__m128i *abef, __m128i *cdgh, const int32_t *constants, const char *block) {
    const __m128i old_abef = *abef, old_cdgh = *cdgh;
    __m128i w[4];
#pragma unroll
    for (int i = 0; i < 16; i++) {
        if (i < 4) {
            w[i] = swap_bytes_of_words(load_vector(block, i));
        } else {
            __m128i newest = w[(i + 3) % 4], partial = _mm_sha256msg1_epu32(w[i % 4], w[(i + 1) % 4]);
            w[i % 4] = _mm_sha256msg2_epu32(_mm_add_epi32(partial, _mm_alignr_epi8(newest, w[(i + 2) % 4], 4)), newest);
        }
        __m128i input = _mm_add_epi32(w[i % 4], load_vector(constants, i));
        *cdgh = _mm_sha256rnds2_epu32(*cdgh, *abef, input);
        *abef = _mm_sha256rnds2_epu32(*abef, *cdgh, _mm_unpackhi_epi64(input, input));
    }
    *abef = _mm_add_epi32(*abef, old_abef);
    *cdgh = _mm_add_epi32(*cdgh, old_cdgh);
}

// Returns where the blocks end.
USES("sha")
static int64_t sha256_blocks(Object *state, const Object *constants, const Object *bytes, int32_t start, int32_t size) {
    if (!has_range(state, 2, 0, 8) || !has_range(constants, 2, 0, 64) || !has_range(bytes, 0, start, size))
        return LEAF_DECLINED;
    int32_t *h = ARRAY_ELEMENTS(int32_t, state);
    const __m128i abcd = reverse_words(load_vector(h, 0)), efgh = reverse_words(load_vector(h, 1));
    __m128i abef = _mm_unpackhi_epi64(efgh, abcd), cdgh = _mm_unpacklo_epi64(efgh, abcd);
    for (int32_t at = start; at < start + size; at += DIGEST_BLOCK_BYTES)
        sha256_block(&abef, &cdgh, ARRAY_ELEMENTS(int32_t, constants), ARRAY_ELEMENTS(char, bytes) + at);
    _mm_storeu_si128((__m128i *)h, reverse_words(_mm_unpackhi_epi64(cdgh, abef)));
    _mm_storeu_si128((__m128i *)h + 1, reverse_words(_mm_unpacklo_epi64(cdgh, abef)));
    return start + size;
}

static int64_t sha256(Object *state, const Object *constants, const Object *bytes, int32_t start) {
    return sha256_blocks(state, constants, bytes, start, DIGEST_BLOCK_BYTES);
}

static struct {
    const Class *klass;
    uint32_t state, constants;
} sha2;

static bool prepare_sha256_run(void) {
    const Class *klass = initialized_class("sun/security/provider/SHA2");
    if (!klass || !has_sha()) return false;
    sha2.state = offset_of(klass, "state");
    sha2.constants = offset_of(klass, "ROUND_CONSTS");
    sha2.klass = klass;
    return true;
}

// Takes all the blocks that start no later than `last`, which keeps the state in registers. It declines other digests,
// and a run so long that it would hold up a safepoint.
static int64_t sha256_run(const Object *digest, const Object *bytes, int32_t start, int32_t last) {
    const int64_t size = (((int64_t)last - start) / DIGEST_BLOCK_BYTES + 1) * DIGEST_BLOCK_BYTES;
    if (object_class(digest)->super != sha2.klass || last < start || size > LONGEST_RUN_BYTES) return LEAF_DECLINED;
    return sha256_blocks(object_get_ref(digest, sha2.state), object_get_ref(class_mirror(sha2.klass), sha2.constants),
                         bytes, start, (int32_t)size);
}

static bool has_avx2(void) {
    return processor_usable_instructions() >= INSTRUCTIONS_AVX2;
}

static inline uint64_t rotated_thrice(uint64_t word, int first, int second, int third) {
    return __builtin_rotateright64(word, first) ^ __builtin_rotateright64(word, second) ^
           __builtin_rotateright64(word, third);
}

typedef uint64_t WordPair __attribute__((vector_size(16)));

static inline WordPair spread(WordPair words, int first, int second, int shift) {
    return (words >> first | words << (64 - first)) ^ (words >> second | words << (64 - second)) ^ words >> shift;
}

// The vector units work out the schedule, two words at a time, while the others run the steps.
USES("ssse3")
__attribute__((always_inline)) static inline void sha512_block(uint64_t *h, const void *constants, const void *block) {
    uint64_t v[8];
    memcpy(v, h, sizeof v);
    WordPair w[8];
#pragma unroll
    for (int i = 0; i < SHA512_STEPS / 2; i++) {
        if (i < 8) {
            const __m128i words = swap_bytes_of_words(load_vector(block, i));
            w[i] = (WordPair)_mm_shuffle_epi32(words, _MM_SHUFFLE(2, 3, 0, 1));
        } else {
            w[i % 8] += spread(__builtin_shufflevector(w[i % 8], w[(i + 1) % 8], 1, 2), 1, 8, 7) +
                        __builtin_shufflevector(w[(i + 4) % 8], w[(i + 5) % 8], 1, 2) +
                        spread(w[(i + 7) % 8], 19, 61, 6);
        }
        const WordPair inputs = w[i % 8] + (WordPair)load_vector(constants, i);
#pragma unroll
        for (int half = 0; half < 2; half++) {
            // The variables stay in place, and their names move round.
            const int at = SHA512_STEPS - 2 * i - half;
            const uint64_t a = v[at % 8], b = v[(at + 1) % 8], c = v[(at + 2) % 8];
            const uint64_t e = v[(at + 4) % 8], f = v[(at + 5) % 8], g = v[(at + 6) % 8];
            const uint64_t sum = v[(at + 7) % 8] + inputs[half] + (g ^ (e & (f ^ g))) + rotated_thrice(e, 14, 18, 41);
            v[(at + 3) % 8] += sum;
            v[(at + 7) % 8] = sum + (b ^ ((a ^ b) & (b ^ c))) + rotated_thrice(a, 28, 34, 39);
        }
    }
    for (int i = 0; i < 8; i++) h[i] += v[i];
}

USES_AVX2 static void sha512_by_avx2(uint64_t *state, const void *constants, const void *block) {
    sha512_block(state, constants, block);
}

// AVX-512 can rotate a vector's words.
USES_AVX512 static void sha512_by_avx512(uint64_t *state, const void *constants, const void *block) {
    sha512_block(state, constants, block);
}

static int64_t sha512(Object *state, const Object *constants, const Object *bytes, int32_t start) {
    if (!has_range(state, 3, 0, 8) || !has_range(constants, 3, 0, SHA512_STEPS) ||
        !has_range(bytes, 0, start, SHA512_BLOCK_BYTES))
        return LEAF_DECLINED;
    (processor_usable_instructions() == INSTRUCTIONS_AVX512 ? sha512_by_avx512 : sha512_by_avx2)(
        ARRAY_ELEMENTS(uint64_t, state), ARRAY_ELEMENTS(char, constants), ARRAY_ELEMENTS(char, bytes) + start);
    return 0;
}

const MachineLeaf leaf_md5 = {md5, prepare_md5, .writes = true, {"state"}};
const MachineLeaf leaf_sha1 = {sha1, has_sha, .writes = true, {"state"}};
const MachineLeaf leaf_sha256 = {sha256, has_sha, .writes = true, {"state", "ROUND_CONSTS"}};
const MachineLeaf leaf_sha256_run = {sha256_run, prepare_sha256_run, .writes = true, .may_decline = true};
const MachineLeaf leaf_sha512 = {sha512, has_avx2, .writes = true, {"state", "ROUND_CONSTS"}};
