// The leaf functions for one block of SHA-1, SHA-256 and AES, and for GCM's hash, by the processor's own instructions.
#include "jit/builder/intrinsics/leaves/leaves.h"

#include <immintrin.h>
#include <string.h>

#define USES(features) __attribute__((target("sse4.1," features)))

enum { DIGEST_BLOCK_BYTES = 64, CIPHER_BLOCK_BYTES = 16, LEAST_ROUND_KEYS = 11 };

static bool has_sha(void) {
    return __builtin_cpu_supports("sse4.1") && __builtin_cpu_supports("sha");
}

static bool has_aes(void) {
    return __builtin_cpu_supports("sse4.1") && __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul");
}

static __m128i load_vector(const void *start, int64_t index) {
    return _mm_loadu_si128((const __m128i *)start + index);
}

USES("ssse3") static __m128i swap_bytes_of_words(__m128i words) {
    return _mm_shuffle_epi8(words, _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12));
}

static __m128i reverse_words(__m128i words) {
    return _mm_shuffle_epi32(words, _MM_SHUFFLE(0, 1, 2, 3));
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
            w[i % 4] = _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(w[i % 4], w[(i + 1) % 4]) ^ w[(i + 2) % 4], w[(i + 3) % 4]);
        __m128i input = i ? _mm_sha1nexte_epu32(earlier, w[i % 4]) : _mm_add_epi32(old_e, w[0]);
        earlier = abcd;
        abcd = sha1_four_rounds(abcd, input, i / 5);
    }
    _mm_storeu_si128((__m128i *)h, reverse_words(_mm_add_epi32(abcd, old_abcd)));
    h[4] = _mm_extract_epi32(_mm_sha1nexte_epu32(earlier, old_e), 3);
    return 0;
}

USES("sha") static int64_t sha256(Object *state, const Object *constants, const Object *bytes, int32_t start) {
    if (!has_range(state, 2, 0, 8) || !has_range(constants, 2, 0, 64) || !has_range(bytes, 0, start, DIGEST_BLOCK_BYTES))
        return LEAF_DECLINED;
    int32_t *h = ARRAY_ELEMENTS(int32_t, state);
    const __m128i old_abcd = reverse_words(load_vector(h, 0)), old_efgh = reverse_words(load_vector(h, 1));
    __m128i abef = _mm_unpackhi_epi64(old_efgh, old_abcd), cdgh = _mm_unpacklo_epi64(old_efgh, old_abcd), w[4];
#pragma unroll
    for (int i = 0; i < 16; i++) {
        if (i < 4) {
            w[i] = swap_bytes_of_words(load_vector(ARRAY_ELEMENTS(char, bytes) + start, i));
        } else {
            __m128i newest = w[(i + 3) % 4], partial = _mm_sha256msg1_epu32(w[i % 4], w[(i + 1) % 4]);
            w[i % 4] = _mm_sha256msg2_epu32(_mm_add_epi32(partial, _mm_alignr_epi8(newest, w[(i + 2) % 4], 4)), newest);
        }
        __m128i input = _mm_add_epi32(w[i % 4], load_vector(ARRAY_ELEMENTS(int32_t, constants), i));
        cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
        abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(input, input));
    }
    _mm_storeu_si128((__m128i *)h, reverse_words(_mm_add_epi32(_mm_unpackhi_epi64(cdgh, abef), old_abcd)));
    _mm_storeu_si128((__m128i *)h + 1, reverse_words(_mm_add_epi32(_mm_unpacklo_epi64(cdgh, abef), old_efgh)));
    return 0;
}

USES("ssse3") static __m128i round_key(const Object *keys, int round) {
    return swap_bytes_of_words(load_vector(ARRAY_ELEMENTS(int32_t, keys), round));
}

// The library's keys for decryption have the last round's first.
USES("aes") static inline int64_t aes(const Object *keys, const Object *in, int32_t in_start, Object *out,
                                      int32_t out_start, bool decrypts) {
    if (!has_range(keys, 2, 0, 4 * LEAST_ROUND_KEYS) || !has_range(in, 0, in_start, CIPHER_BLOCK_BYTES) ||
        !has_range(out, 0, out_start, CIPHER_BLOCK_BYTES))
        return LEAF_DECLINED;
    int rounds = array_length(keys) / 4 - 1;
    __m128i block = load_vector(ARRAY_ELEMENTS(char, in) + in_start, 0) ^ round_key(keys, decrypts);
    for (int i = 1; i < rounds; i++)
        block = decrypts ? _mm_aesdec_si128(block, round_key(keys, i + 1)) : _mm_aesenc_si128(block, round_key(keys, i));
    block = decrypts ? _mm_aesdeclast_si128(block, round_key(keys, 0)) : _mm_aesenclast_si128(block, round_key(keys, rounds));
    _mm_storeu_si128((__m128i *)(ARRAY_ELEMENTS(char, out) + out_start), block);
    return 0;
}

USES("aes") static int64_t aes_encrypt(const Object *keys, const Object *in, int32_t in_start, Object *out, int32_t out_start) {
    return aes(keys, in, in_start, out, out_start, false);
}

USES("aes") static int64_t aes_decrypt(const Object *keys, const Object *in, int32_t in_start, Object *out, int32_t out_start) {
    return aes(keys, in, in_start, out, out_start, true);
}

typedef unsigned __int128 Wide;

USES("pclmul") static Wide multiply_without_carries(uint64_t a, uint64_t b) {
    return (Wide)_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)a), _mm_cvtsi64_si128((int64_t)b), 0);
}

// GCM's highest bit stands for x^0. So the product is one place short, and reducing it by x^128 + x^7 + x^2 + x + 1
// shifts its low half to the right, after adding what those shifts would lose.
USES("pclmul") static Wide ghash_multiply(Wide a, Wide b) {
    Wide middle = multiply_without_carries(a >> 64, b) ^ multiply_without_carries(a, b >> 64);
    Wide high = multiply_without_carries(a >> 64, b >> 64) ^ middle >> 64;
    Wide low = multiply_without_carries(a, b) ^ middle << 64;
    high = high << 1 | low >> 127;
    low <<= 1;
    low ^= low << 127 ^ low << 126 ^ low << 121;
    return high ^ low ^ low >> 1 ^ low >> 2 ^ low >> 7;
}

USES("pclmul") static int64_t ghash(const Object *bytes, int32_t start, int32_t blocks, Object *state, const Object *key) {
    if (blocks < 0 || blocks > INT32_MAX / CIPHER_BLOCK_BYTES || !has_range(bytes, 0, start, blocks * CIPHER_BLOCK_BYTES) ||
        !has_range(state, 3, 0, 2) || !has_range(key, 3, 0, 2))
        return LEAF_DECLINED;
    uint64_t *halves = ARRAY_ELEMENTS(uint64_t, state);
    Wide hash = (Wide)halves[0] << 64 | halves[1];
    const Wide factor = (Wide)ARRAY_ELEMENTS(uint64_t, key)[0] << 64 | ARRAY_ELEMENTS(uint64_t, key)[1];
    for (const char *at = ARRAY_ELEMENTS(char, bytes) + start; blocks-- > 0; at += CIPHER_BLOCK_BYTES) {
        uint64_t block[2];
        memcpy(block, at, sizeof block);
        hash = ghash_multiply(hash ^ ((Wide)__builtin_bswap64(block[0]) << 64 | __builtin_bswap64(block[1])), factor);
    }
    halves[0] = hash >> 64;
    halves[1] = hash;
    return 0;
}

const MachineLeaf leaf_sha1 = {sha1, has_sha, .writes = true, {"state"}};
const MachineLeaf leaf_sha256 = {sha256, has_sha, .writes = true, {"state", "ROUND_CONSTS"}};
const MachineLeaf leaf_aes_encrypt = {aes_encrypt, has_aes, .writes = true, {"K"}};
const MachineLeaf leaf_aes_decrypt = {aes_decrypt, has_aes, .writes = true, {"K"}};
const MachineLeaf leaf_ghash = {ghash, has_aes, .writes = true};
