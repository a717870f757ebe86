// The leaf functions for AES with its ECB, CTR and CBC modes, and for GCM's hash, by the processor's own instructions.
//
// Where those come in 512 bits, whole batches of blocks go through them, and the 128-bit code does what is left.
#include "base/processor.h"
#include "jit/builder/intrinsics/leaves/classes.h"
#include "jit/builder/intrinsics/leaves/cryptography/vectors_x86_64.h"
#include "jit/builder/intrinsics/leaves/leaves.h"

#define USES_BATCHES __attribute__((target("arch=x86-64-v4,aes,pclmul,vaes,vpclmulqdq")))

enum { CIPHER_BLOCK_BYTES = 16, LEAST_ROUND_KEYS = 11 };
// This many blocks go through the cipher or the hash side by side.
enum { GROUP_BLOCKS = 8, GROUP_BYTES = GROUP_BLOCKS * CIPHER_BLOCK_BYTES };
enum { VECTOR_BLOCKS = 4, BATCH_VECTORS = 4, BATCH_BLOCKS = BATCH_VECTORS * VECTOR_BLOCKS };
// Encrypting a chain is slow, because each block waits for the one before.
enum { MAX_CHAINED_BYTES = 4 << 20 };

typedef unsigned __int128 Wide;

static bool has_aes(void) {
    return __builtin_cpu_supports("sse4.1") && __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul");
}

// How many of the blocks can go in batches.
static int64_t batched(int64_t blocks) {
    const bool is_able = blocks >= BATCH_BLOCKS && processor_usable_instructions() == INSTRUCTIONS_AVX512 &&
                         __builtin_cpu_supports("vaes") && __builtin_cpu_supports("vpclmulqdq");
    return is_able ? blocks - blocks % BATCH_BLOCKS : 0;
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

USES_BATCHES __attribute__((always_inline)) static inline void run_batch(const Object *keys, __m512i *batch,
                                                                         bool decrypts) {
    const int rounds = array_length(keys) / 4 - 1;
    __m512i key = _mm512_broadcast_i32x4(round_key(keys, decrypts));
    for (int i = 0; i < BATCH_VECTORS; i++) batch[i] ^= key;
    for (int round = 1; round < rounds; round++) {
        key = _mm512_broadcast_i32x4(round_key(keys, round + decrypts));
        for (int i = 0; i < BATCH_VECTORS; i++)
            batch[i] = decrypts ? _mm512_aesdec_epi128(batch[i], key) : _mm512_aesenc_epi128(batch[i], key);
    }
    key = _mm512_broadcast_i32x4(round_key(keys, decrypts ? 0 : rounds));
    for (int i = 0; i < BATCH_VECTORS; i++)
        batch[i] = decrypts ? _mm512_aesdeclast_epi128(batch[i], key) : _mm512_aesenclast_epi128(batch[i], key);
}

// These two take a vector of the batch that starts at a block.
USES_BATCHES static inline __m512i load_blocks(const void *start, int64_t block, int64_t vector) {
    return _mm512_loadu_si512((const char *)start + (block + vector * VECTOR_BLOCKS) * CIPHER_BLOCK_BYTES);
}

USES_BATCHES static inline void store_blocks(void *start, int64_t block, int64_t vector, __m512i value) {
    _mm512_storeu_si512((char *)start + (block + vector * VECTOR_BLOCKS) * CIPHER_BLOCK_BYTES, value);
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

static bool prepare_code_book(void) {
    return prepare_mode("com/sun/crypto/provider/ElectronicCodeBook");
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

// The keys of a mode's cipher, or NULL unless that is AES and the message suits a leaf.
static const Object *keys_for_message(const Object *mode, const Object *in, int32_t in_start, int32_t size,
                                      const Object *out, int32_t out_start) {
    const Object *cipher = object_get_ref(mode, fields.cipher);
    if (!cipher || object_class(cipher) != fields.aes || !suits_cipher(in, in_start, size, out, out_start)) return NULL;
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

USES_BATCHES static inline __m512i reverse_each_block(__m512i blocks) {
    const __m128i order = _mm_setr_epi8(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    return _mm512_shuffle_epi8(blocks, _mm512_broadcast_i32x4(order));
}

USES_BATCHES static void code_book_batches(const Object *keys, const void *from, void *to, int64_t blocks,
                                           bool decrypts) {
    for (int64_t done = 0; done < blocks; done += BATCH_BLOCKS) {
        __m512i batch[BATCH_VECTORS];
        for (int i = 0; i < BATCH_VECTORS; i++) batch[i] = load_blocks(from, done, i);
        if (decrypts)
            run_batch(keys, batch, true);
        else
            run_batch(keys, batch, false);
        for (int i = 0; i < BATCH_VECTORS; i++) store_blocks(to, done, i, batch[i]);
    }
}

USES("aes")
static inline int64_t code_book(const Object *mode, const Object *in, int32_t in_start, int32_t size, Object *out,
                                int32_t out_start, bool decrypts) {
    const Object *keys = keys_for_message(mode, in, in_start, size, out, out_start);
    if (!keys) return LEAF_DECLINED;
    const char *from = ARRAY_ELEMENTS(char, in) + in_start;
    char *to = ARRAY_ELEMENTS(char, out) + out_start;
    const int64_t blocks = size / CIPHER_BLOCK_BYTES, first = batched(blocks);
    if (first) code_book_batches(keys, from, to, first, decrypts);
    for (int64_t i = first; i < blocks; i++) {
        __m128i block = load_vector(from, i);
        run_rounds(keys, &block, 1, decrypts);
        store_vector(to, i, block);
    }
    return size;
}

USES("aes")
static int64_t code_book_encrypt(const Object *mode, const Object *in, int32_t in_start, int32_t size, Object *out,
                                 int32_t out_start) {
    return code_book(mode, in, in_start, size, out, out_start, false);
}

USES("aes")
static int64_t code_book_decrypt(const Object *mode, const Object *in, int32_t in_start, int32_t size, Object *out,
                                 int32_t out_start) {
    return code_book(mode, in, in_start, size, out, out_start, true);
}

// The counter's low half must not overflow.
USES_BATCHES static void counter_batches(const Object *keys, Wide counter, const void *from, void *to, int64_t blocks) {
    __m512i counters =
        _mm512_add_epi64(_mm512_broadcast_i32x4((__m128i)counter), _mm512_setr_epi64(0, 0, 1, 0, 2, 0, 3, 0));
    for (int64_t done = 0; done < blocks; done += BATCH_BLOCKS) {
        __m512i pads[BATCH_VECTORS];
        for (int i = 0; i < BATCH_VECTORS; i++) {
            pads[i] = reverse_each_block(counters);
            counters = _mm512_add_epi64(counters, _mm512_broadcast_i32x4(_mm_set_epi64x(0, VECTOR_BLOCKS)));
        }
        run_batch(keys, pads, false);
        for (int i = 0; i < BATCH_VECTORS; i++) store_blocks(to, done, i, load_blocks(from, done, i) ^ pads[i]);
    }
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
    const int64_t first = batched((end - from) / CIPHER_BLOCK_BYTES);
    if (first && (uint64_t)counter <= UINT64_MAX - first) {
        counter_batches(keys, counter, from, to, first);
        from += first * CIPHER_BLOCK_BYTES;
        to += first * CIPHER_BLOCK_BYTES;
        counter += first;
    }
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

// Returns the last block of the input.
USES_BATCHES static __m128i unchain_batches(const Object *keys, __m128i previous, const void *from, void *to,
                                            int64_t blocks) {
    __m512i earlier = _mm512_broadcast_i32x4(previous);
    for (int64_t done = 0; done < blocks; done += BATCH_BLOCKS) {
        __m512i inputs[BATCH_VECTORS], batch[BATCH_VECTORS];
        for (int i = 0; i < BATCH_VECTORS; i++) batch[i] = inputs[i] = load_blocks(from, done, i);
        run_batch(keys, batch, true);
        for (int i = 0; i < BATCH_VECTORS; i++) {
            store_blocks(to, done, i, batch[i] ^ _mm512_alignr_epi64(inputs[i], earlier, 6));
            earlier = inputs[i];
        }
    }
    return _mm512_extracti32x4_epi32(earlier, VECTOR_BLOCKS - 1);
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
    const char *from = ARRAY_ELEMENTS(char, in) + in_start;
    char *to = ARRAY_ELEMENTS(char, out) + out_start;
    const int64_t blocks = size / CIPHER_BLOCK_BYTES, first = decrypts ? batched(blocks) : 0;
    if (first) previous = unchain_batches(keys, previous, from, to, first);
    for (int64_t i = first; i < blocks; i++) {
        const __m128i input = load_vector(from, i);
        __m128i block = decrypts ? input : input ^ previous;
        run_rounds(keys, &block, 1, decrypts);
        store_vector(to, i, decrypts ? block ^ previous : block);
        previous = decrypts ? input : block;
    }
    store_vector(previous_bytes, 0, previous);
    return size;
}

USES("aes")
static int64_t chain_encrypt(Object *mode, const Object *in, int32_t in_start, int32_t size, Object *out,
                             int32_t out_start) {
    return size > MAX_CHAINED_BYTES ? LEAF_DECLINED : chain(mode, in, in_start, size, out, out_start, false);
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

static __m128i swap_halves(__m128i halves) {
    return _mm_shuffle_epi32(halves, _MM_SHUFFLE(1, 0, 3, 2));
}

// GCM's highest bit stands for x^0. This is what a word's lowest bit adds to the next word up, when it is dropped by
// adding x^128 + x^7 + x^2 + x + 1.
#define FOLDING_FACTOR 0xc200000000000000U

// In that order of bits a product is one place short. Dividing one factor by x beforehand makes up for it.
static inline __m128i divide_by_x(__m128i value) {
    const Wide bits = (Wide)value;
    return (__m128i)(bits << 1 ^ (-(bits >> 127) & ((Wide)FOLDING_FACTOR << 64 | 1)));
}

// Folds the two lowest words into those above them, one after the other.
USES("pclmul") static inline __m128i reduce(Products sum) {
    const __m128i factor = _mm_cvtsi64_si128((int64_t)FOLDING_FACTOR);
    const __m128i middle = sum.middle ^ swap_halves(sum.low) ^ _mm_clmulepi64_si128(sum.low, factor, 0x00);
    return sum.high ^ swap_halves(middle) ^ _mm_clmulepi64_si128(middle, factor, 0x00);
}

USES_BATCHES static inline __m128i sum_of_blocks(__m512i blocks) {
    const __m256i halves = _mm512_castsi512_si256(blocks) ^ _mm512_extracti64x4_epi64(blocks, 1);
    return _mm256_castsi256_si128(halves) ^ _mm256_extracti128_si256(halves, 1);
}

// The hash so far is multiplied apart from the batch, so that the next batch need not wait for it.
USES_BATCHES static __m128i hash_batches(__m128i hash, const __m128i *powers, const void *from, int64_t blocks) {
    __m512i factors[BATCH_VECTORS];
    for (int i = 0; i < BATCH_VECTORS; i++) {
        const __m512i rising = load_blocks(powers, 0, BATCH_VECTORS - 1 - i);
        factors[i] = _mm512_shuffle_i64x2(rising, rising, _MM_SHUFFLE(0, 1, 2, 3));
    }
    for (int64_t done = 0; done < blocks; done += BATCH_BLOCKS) {
        __m512i low = {0}, middle = {0}, high = {0};
        for (int i = 0; i < BATCH_VECTORS; i++) {
            const __m512i a = reverse_each_block(load_blocks(from, done, i)), b = factors[i];
            low ^= _mm512_clmulepi64_epi128(a, b, 0x00);
            middle ^= _mm512_clmulepi64_epi128(a, b, 0x01) ^ _mm512_clmulepi64_epi128(a, b, 0x10);
            high ^= _mm512_clmulepi64_epi128(a, b, 0x11);
        }
        Products sum = {sum_of_blocks(low), sum_of_blocks(middle), sum_of_blocks(high)};
        add_product(&sum, hash, powers[BATCH_BLOCKS - 1]);
        hash = reduce(sum);
    }
    return hash;
}

// With the powers of the key, a group of blocks needs only one reduction.
USES("pclmul")
static int64_t ghash(const Object *bytes, int32_t start, int32_t blocks, Object *state, const Object *key) {
    if (blocks < 0 || blocks > INT32_MAX / CIPHER_BLOCK_BYTES ||
        !has_short_range(bytes, 0, start, blocks * CIPHER_BLOCK_BYTES) || !has_range(state, 3, 0, 2) ||
        !has_range(key, 3, 0, 2))
        return LEAF_DECLINED;
    __m128i hash = swap_halves(load_vector(ARRAY_ELEMENTS(char, state), 0)), powers[BATCH_BLOCKS];
    powers[0] = divide_by_x(swap_halves(load_vector(ARRAY_ELEMENTS(char, key), 0)));
    const int64_t first = blocks < 2 * BATCH_BLOCKS ? 0 : batched(blocks);
    const int narrow_group = blocks < 2 * GROUP_BLOCKS ? 1 : GROUP_BLOCKS, group = first ? BATCH_BLOCKS : narrow_group;
    for (int i = 1; i < group; i++) {
        Products product = {0};
        add_product(&product, powers[i / 2], powers[(i - 1) / 2]);
        powers[i] = reduce(product);
    }
    if (first) hash = hash_batches(hash, powers, ARRAY_ELEMENTS(char, bytes) + start, first);
    for (int64_t done = first; done < blocks; done += group) {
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

// The library's loop calls this for a message that is too long for the other.
USES("pclmul") static int64_t ghash_block(const Object *bytes, int32_t start, Object *state, const Object *key) {
    return ghash(bytes, start, 1, state, key);
}

const MachineLeaf leaf_aes_encrypt = {aes_encrypt, has_aes, .writes = true, {"K"}};
const MachineLeaf leaf_aes_decrypt = {aes_decrypt, has_aes, .writes = true, {"K"}};
const MachineLeaf leaf_code_book_encrypt = {code_book_encrypt, prepare_code_book, .writes = true, .may_decline = true};
const MachineLeaf leaf_code_book_decrypt = {code_book_decrypt, prepare_code_book, .writes = true, .may_decline = true};
const MachineLeaf leaf_counter_mode = {counter_mode, prepare_counter_mode, .writes = true, .may_decline = true};
const MachineLeaf leaf_chain_encrypt = {chain_encrypt, prepare_chaining_mode, .writes = true, .may_decline = true};
const MachineLeaf leaf_chain_decrypt = {chain_decrypt, prepare_chaining_mode, .writes = true, .may_decline = true};
const MachineLeaf leaf_ghash = {ghash, has_aes, .writes = true};
const MachineLeaf leaf_ghash_block = {ghash_block, has_aes, .writes = true};
