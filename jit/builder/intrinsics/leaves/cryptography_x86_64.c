// The leaf functions for SHA-1, SHA-256, AES with its CTR and CBC modes, and GCM's hash, by the processor's own
// instructions.
#include "jit/builder/intrinsics/leaves/classes.h"
#include "jit/builder/intrinsics/leaves/leaves.h"

#include <immintrin.h>
#include <string.h>

#define USES(features) __attribute__((target("sse4.1," features)))

enum { DIGEST_BLOCK_BYTES = 64, CIPHER_BLOCK_BYTES = 16, LEAST_ROUND_KEYS = 11 };
// This many blocks go through the cipher or the hash side by side.
enum { GROUP_BLOCKS = 8, GROUP_BYTES = GROUP_BLOCKS * CIPHER_BLOCK_BYTES };
// A longer message would hold up a safepoint.
#define MAX_MESSAGE_BYTES (16 << 20)

typedef unsigned __int128 Wide;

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

USES("sha") static int64_t sha256(Object *state, const Object *constants, const Object *bytes, int32_t start) {
    if (!has_range(state, 2, 0, 8) || !has_range(constants, 2, 0, 64) ||
        !has_range(bytes, 0, start, DIGEST_BLOCK_BYTES))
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
USES("aes")
__attribute__((always_inline)) static inline void run_rounds(const Object *keys, __m128i *blocks, int count,
                                                             bool decrypts) {
    const int rounds = array_length(keys) / 4 - 1;
    __m128i key = round_key(keys, decrypts);
    for (int i = 0; i < count; i++) blocks[i] ^= key;
    for (int round = 1; round < rounds; round++) {
        key = round_key(keys, round + decrypts);
#pragma unroll
        for (int i = 0; i < count; i++)
            blocks[i] = decrypts ? _mm_aesdec_si128(blocks[i], key) : _mm_aesenc_si128(blocks[i], key);
    }
    key = round_key(keys, decrypts ? 0 : rounds);
    for (int i = 0; i < count; i++)
        blocks[i] = decrypts ? _mm_aesdeclast_si128(blocks[i], key) : _mm_aesenclast_si128(blocks[i], key);
}

static void store_vector(void *start, int64_t index, __m128i value) {
    _mm_storeu_si128((__m128i *)start + index, value);
}

USES("aes")
static inline int64_t aes(const Object *keys, const Object *in, int32_t in_start, Object *out, int32_t out_start,
                          bool decrypts) {
    if (!has_range(keys, 2, 0, 4 * LEAST_ROUND_KEYS) || !has_range(in, 0, in_start, CIPHER_BLOCK_BYTES) ||
        !has_range(out, 0, out_start, CIPHER_BLOCK_BYTES))
        return LEAF_DECLINED;
    __m128i block = load_vector(ARRAY_ELEMENTS(char, in) + in_start, 0);
    run_rounds(keys, &block, 1, decrypts);
    store_vector(ARRAY_ELEMENTS(char, out) + out_start, 0, block);
    return 0;
}

USES("aes")
static int64_t aes_encrypt(const Object *keys, const Object *in, int32_t in_start, Object *out, int32_t out_start) {
    return aes(keys, in, in_start, out, out_start, false);
}

USES("aes")
static int64_t aes_decrypt(const Object *keys, const Object *in, int32_t in_start, Object *out, int32_t out_start) {
    return aes(keys, in, in_start, out, out_start, true);
}

static struct {
    const Class *aes;
    uint32_t keys, cipher, counter, pad, used, previous;
} fields;

// Returns the mode's class, or NULL.
static const Class *prepare_mode(const char *name) {
    const Class *mode = initialized_class(name), *cipher = initialized_class("com/sun/crypto/provider/AESCrypt");
    if (!has_aes() || !mode || !cipher) return NULL;
    fields.aes = cipher;
    fields.keys = offset_of(cipher, "K");
    fields.cipher = offset_of(mode->super, "embeddedCipher");
    return mode;
}

static bool prepare_counter_mode(void) {
    const Class *mode = prepare_mode("com/sun/crypto/provider/CounterMode");
    if (!mode) return false;
    fields.counter = offset_of(mode, "counter");
    fields.pad = offset_of(mode, "encryptedCounter");
    fields.used = offset_of(mode, "used");
    return true;
}

static bool prepare_chaining_mode(void) {
    const Class *mode = prepare_mode("com/sun/crypto/provider/CipherBlockChaining");
    if (mode) fields.previous = offset_of(mode, "r");
    return mode;
}

// The keys of a mode's cipher, or NULL unless that is AES and the output is in the input's place or apart from it.
static const Object *keys_for_message(const Object *mode, const Object *in, int32_t in_start, int32_t size,
                                      const Object *out, int32_t out_start) {
    const Object *cipher = object_get_ref(mode, fields.cipher);
    if (!cipher || object_class(cipher) != fields.aes || size > MAX_MESSAGE_BYTES ||
        !has_range(in, 0, in_start, size) || !has_range(out, 0, out_start, size) ||
        (in == out && in_start != out_start && __builtin_abs(in_start - out_start) < size))
        return NULL;
    const Object *keys = object_get_ref(cipher, fields.keys);
    return has_range(keys, 2, 0, 4 * LEAST_ROUND_KEYS) ? keys : NULL;
}

// The block in a field of a mode, or NULL.
static uint8_t *block_of(const Object *mode, uint32_t offset) {
    Object *array = object_get_ref(mode, offset);
    return array && array_length(array) == CIPHER_BLOCK_BYTES ? ARRAY_ELEMENTS(uint8_t, array) : NULL;
}

USES("ssse3") static __m128i reverse_bytes(__m128i block) {
    return reverse_words(swap_bytes_of_words(block));
}

// The mode keeps the last encrypted counter as a pad, of which `used` bytes are spent.
USES("aes")
static int64_t counter_mode(Object *mode, const Object *in, int32_t in_start, int32_t size, Object *out,
                            int32_t out_start) {
    const Object *keys = keys_for_message(mode, in, in_start, size, out, out_start);
    uint8_t *counter_bytes = block_of(mode, fields.counter), *pad = block_of(mode, fields.pad);
    uint32_t used = OBJECT_FIELD(uint32_t, mode, fields.used);
    if (!keys || !counter_bytes || !pad || used > CIPHER_BLOCK_BYTES) return LEAF_DECLINED;
    const uint8_t *from = ARRAY_ELEMENTS(uint8_t, in) + in_start, *end = from + size;
    uint8_t *to = ARRAY_ELEMENTS(uint8_t, out) + out_start;
    Wide counter = (Wide)reverse_bytes(load_vector(counter_bytes, 0));
    while (from < end && used < CIPHER_BLOCK_BYTES) *to++ = *from++ ^ pad[used++];
    while (from < end) {
        __m128i pads[GROUP_BLOCKS];
        for (int i = 0; i < GROUP_BLOCKS; i++) pads[i] = reverse_bytes((__m128i)(counter + i));
        run_rounds(keys, pads, GROUP_BLOCKS, false);
        const int64_t whole = MIN(end - from, GROUP_BYTES) / CIPHER_BLOCK_BYTES;
        for (int64_t i = 0; i < whole; i++) store_vector(to, i, load_vector(from, i) ^ pads[i]);
        from += whole * CIPHER_BLOCK_BYTES;
        to += whole * CIPHER_BLOCK_BYTES;
        counter += whole;
        if (whole == GROUP_BLOCKS || from == end) continue;
        store_vector(pad, 0, pads[whole]);
        counter++;
        for (used = 0; from < end; used++) *to++ = *from++ ^ pad[used];
    }
    store_vector(counter_bytes, 0, reverse_bytes((__m128i)counter));
    OBJECT_FIELD(uint32_t, mode, fields.used) = used;
    return size;
}

// Decrypting in place is declined, since the library then chains the wrong block and its callers never ask for that.
USES("aes")
static inline int64_t chain(Object *mode, const Object *in, int32_t in_start, int32_t size, Object *out,
                            int32_t out_start, bool decrypts) {
    const Object *keys = keys_for_message(mode, in, in_start, size, out, out_start);
    uint8_t *previous_bytes = block_of(mode, fields.previous);
    if (!keys || !previous_bytes || size % CIPHER_BLOCK_BYTES || (decrypts && in == out && in_start == out_start))
        return LEAF_DECLINED;
    __m128i previous = load_vector(previous_bytes, 0);
    for (int64_t i = 0; i < size / CIPHER_BLOCK_BYTES; i++) {
        const __m128i input = load_vector(ARRAY_ELEMENTS(char, in) + in_start, i);
        __m128i block = decrypts ? input : input ^ previous;
        run_rounds(keys, &block, 1, decrypts);
        store_vector(ARRAY_ELEMENTS(char, out) + out_start, i, decrypts ? block ^ previous : block);
        previous = decrypts ? input : block;
    }
    store_vector(previous_bytes, 0, previous);
    return size;
}

USES("aes")
static int64_t chain_encrypt(Object *mode, const Object *in, int32_t in_start, int32_t size, Object *out,
                             int32_t out_start) {
    return chain(mode, in, in_start, size, out, out_start, false);
}

USES("aes")
static int64_t chain_decrypt(Object *mode, const Object *in, int32_t in_start, int32_t size, Object *out,
                             int32_t out_start) {
    return chain(mode, in, in_start, size, out, out_start, true);
}

// A sum of products without carries, by the halves of their factors.
typedef struct {
    __m128i low, middle, high;
} Products;

USES("pclmul") static inline void add_product(Products *sum, __m128i a, __m128i b) {
    sum->low ^= _mm_clmulepi64_si128(a, b, 0x00);
    sum->middle ^= _mm_clmulepi64_si128(a, b, 0x01) ^ _mm_clmulepi64_si128(a, b, 0x10);
    sum->high ^= _mm_clmulepi64_si128(a, b, 0x11);
}

// GCM's highest bit stands for x^0. So the product is one place short, and reducing it by x^128 + x^7 + x^2 + x + 1
// shifts its low half to the right, after adding what those shifts would lose.
static inline __m128i reduce(Products sum) {
    Wide high = (Wide)(sum.high ^ _mm_srli_si128(sum.middle, 8)), low = (Wide)(sum.low ^ _mm_slli_si128(sum.middle, 8));
    high = high << 1 | low >> 127;
    low <<= 1;
    low ^= low << 127 ^ low << 126 ^ low << 121;
    return (__m128i)(high ^ low ^ low >> 1 ^ low >> 2 ^ low >> 7);
}

static __m128i swap_halves(__m128i halves) {
    return _mm_shuffle_epi32(halves, _MM_SHUFFLE(1, 0, 3, 2));
}

// With the powers of the key, a group of blocks needs only one reduction.
USES("pclmul")
static int64_t ghash(const Object *bytes, int32_t start, int32_t blocks, Object *state, const Object *key) {
    if (blocks < 0 || blocks > INT32_MAX / CIPHER_BLOCK_BYTES ||
        !has_range(bytes, 0, start, blocks * CIPHER_BLOCK_BYTES) || !has_range(state, 3, 0, 2) ||
        !has_range(key, 3, 0, 2))
        return LEAF_DECLINED;
    __m128i hash = swap_halves(load_vector(ARRAY_ELEMENTS(char, state), 0)), powers[GROUP_BLOCKS];
    powers[0] = swap_halves(load_vector(ARRAY_ELEMENTS(char, key), 0));
    const int group = blocks < 2 * GROUP_BLOCKS ? 1 : GROUP_BLOCKS;
    for (int i = 1; i < group; i++) {
        Products product = {0};
        add_product(&product, powers[i / 2], powers[(i - 1) / 2]);
        powers[i] = reduce(product);
    }
    for (int64_t done = 0; done < blocks; done += group) {
        const int64_t count = MIN(group, blocks - done);
        const char *at = ARRAY_ELEMENTS(char, bytes) + start + done * CIPHER_BLOCK_BYTES;
        Products sum = {0};
        for (int64_t i = 1; i < count; i++) add_product(&sum, reverse_bytes(load_vector(at, i)), powers[count - 1 - i]);
        add_product(&sum, hash ^ reverse_bytes(load_vector(at, 0)), powers[count - 1]);
        hash = reduce(sum);
    }
    store_vector(ARRAY_ELEMENTS(char, state), 0, swap_halves(hash));
    return 0;
}

const MachineLeaf leaf_sha1 = {sha1, has_sha, .writes = true, {"state"}};
const MachineLeaf leaf_sha256 = {sha256, has_sha, .writes = true, {"state", "ROUND_CONSTS"}};
const MachineLeaf leaf_aes_encrypt = {aes_encrypt, has_aes, .writes = true, {"K"}};
const MachineLeaf leaf_aes_decrypt = {aes_decrypt, has_aes, .writes = true, {"K"}};
const MachineLeaf leaf_counter_mode = {counter_mode, prepare_counter_mode, .writes = true, .may_decline = true};
const MachineLeaf leaf_chain_encrypt = {chain_encrypt, prepare_chaining_mode, .writes = true, .may_decline = true};
const MachineLeaf leaf_chain_decrypt = {chain_decrypt, prepare_chaining_mode, .writes = true, .may_decline = true};
const MachineLeaf leaf_ghash = {ghash, has_aes, .writes = true};
