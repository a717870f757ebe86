// The leaf function for ChaCha20.
//
// A vector holds one row of the state for each of four blocks. A round is one long chain, so several sets of rows go
// through it side by side.
#include "base/processor.h"
#include "jit/builder/intrinsics/leaves/classes.h"
#include "jit/builder/intrinsics/leaves/leaves.h"

#include <immintrin.h>
#include <string.h>

#define USES_AVX512 __attribute__((target("arch=x86-64-v4")))

enum { BLOCK_BYTES = 64, STATE_WORDS = 16, DOUBLE_ROUNDS = 10, ROWS = 4, SET_BLOCKS = 4, SETS = 4 };
enum { BATCH_BLOCKS = SETS * SET_BLOCKS };

// Of ChaCha20Cipher. `limit` is zero in a library whose key stream is always one block.
static struct {
    uint32_t state, counter, last_counter, stream, used, limit;
} fields;

static bool prepare(void) {
    const Class *cipher = initialized_class("com/sun/crypto/provider/ChaCha20Cipher");
    if (!cipher || processor_usable_instructions() != INSTRUCTIONS_AVX512) return false;
    fields.state = offset_of(cipher, "startState");
    fields.counter = offset_of(cipher, "counter");
    fields.last_counter = offset_of(cipher, "finalCounterValue");
    fields.stream = offset_of(cipher, "keyStream");
    fields.used = offset_of(cipher, "keyStrOffset");
    const Field *limit = class_declared_field(cipher, symbol_from("keyStrLimit"), NULL);
    fields.limit = limit ? limit->offset : 0;
    return true;
}

USES_AVX512 static inline void mix(__m512i *sum, __m512i term, __m512i *rotated, int distance) {
    *sum = _mm512_add_epi32(*sum, term);
    *rotated = _mm512_rolv_epi32(*rotated ^ *sum, _mm512_set1_epi32(distance));
}

USES_AVX512 static inline void mix_columns(__m512i *rows) {
    mix(&rows[0], rows[1], &rows[3], 16);
    mix(&rows[2], rows[3], &rows[1], 12);
    mix(&rows[0], rows[1], &rows[3], 8);
    mix(&rows[2], rows[3], &rows[1], 7);
}

// The diagonals are turned into columns and back. The second row is the last to be ready, so it stays in place.
USES_AVX512 static inline void double_round(__m512i *rows) {
    mix_columns(rows);
    rows[0] = _mm512_shuffle_epi32(rows[0], _MM_PERM_CBAD);
    rows[2] = _mm512_shuffle_epi32(rows[2], _MM_PERM_ADCB);
    rows[3] = _mm512_shuffle_epi32(rows[3], _MM_PERM_BADC);
    mix_columns(rows);
    rows[0] = _mm512_shuffle_epi32(rows[0], _MM_PERM_ADCB);
    rows[2] = _mm512_shuffle_epi32(rows[2], _MM_PERM_CBAD);
    rows[3] = _mm512_shuffle_epi32(rows[3], _MM_PERM_BADC);
}

USES_AVX512 static inline void gather_blocks(const __m512i *rows, __m512i *blocks) {
    const __m512i low[] = {_mm512_shuffle_i32x4(rows[0], rows[1], 0x44), _mm512_shuffle_i32x4(rows[2], rows[3], 0x44)};
    const __m512i high[] = {_mm512_shuffle_i32x4(rows[0], rows[1], 0xee), _mm512_shuffle_i32x4(rows[2], rows[3], 0xee)};
    blocks[0] = _mm512_shuffle_i32x4(low[0], low[1], 0x88);
    blocks[1] = _mm512_shuffle_i32x4(low[0], low[1], 0xdd);
    blocks[2] = _mm512_shuffle_i32x4(high[0], high[1], 0x88);
    blocks[3] = _mm512_shuffle_i32x4(high[0], high[1], 0xdd);
}

USES_AVX512 static void make_batch(const uint32_t *state, uint32_t counter, __m512i *blocks) {
    const __m128i_u *words = (const __m128i_u *)state;
    const __m128i first_rows[ROWS] = {_mm_loadu_si128((const __m128i_u *)"expand 32-byte k"), words[1], words[2],
                                      _mm_insert_epi32(words[3], (int32_t)counter, 0)};
    __m512i starts[SETS][ROWS], sets[SETS][ROWS];
    for (int set = 0; set < SETS; set++) {
        for (int row = 0; row < ROWS; row++) starts[set][row] = _mm512_broadcast_i32x4(first_rows[row]);
        const int64_t first = (int64_t)set * SET_BLOCKS;
        const __m512i steps = _mm512_setr_epi64(first, 0, first + 1, 0, first + 2, 0, first + 3, 0);
        starts[set][3] = _mm512_add_epi32(starts[set][3], steps);
    }
    memcpy(sets, starts, sizeof sets);
    for (int round = 0; round < DOUBLE_ROUNDS; round++) {
#pragma unroll
        for (int set = 0; set < SETS; set++) double_round(sets[set]);
    }
#pragma unroll
    for (int64_t set = 0; set < SETS; set++) {
        for (int row = 0; row < ROWS; row++) sets[set][row] = _mm512_add_epi32(sets[set][row], starts[set][row]);
        gather_blocks(sets[set], blocks + set * SET_BLOCKS);
    }
}

USES_AVX512 static inline void apply_block(const uint8_t *from, uint8_t *to, int64_t size, __m512i block) {
    const uint64_t mask = _bzhi_u64(UINT64_MAX, MIN(size, BLOCK_BYTES));
    _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from) ^ block);
}

// The cipher keeps its last block of key stream, of which `used` bytes are spent. A message that needs only one more
// block is quicker in the library, which also deals with the end of the counter's range.
USES_AVX512 static int64_t transform(Object *cipher, const Object *in, int32_t in_start, int32_t size, Object *out,
                                     int32_t out_start) {
    const Object *state = object_get_ref(cipher, fields.state);
    Object *stream = object_get_ref(cipher, fields.stream);
    if (!suits_cipher(in, in_start, size, out, out_start) || !has_range(state, 2, 0, STATE_WORDS) ||
        !has_range(stream, 0, 0, BLOCK_BYTES))
        return LEAF_DECLINED;
    const int64_t limit = fields.limit ? OBJECT_FIELD(int32_t, cipher, fields.limit) : array_length(stream);
    const int64_t used = OBJECT_FIELD(int32_t, cipher, fields.used), spare = limit - used, rest = size - spare;
    const int64_t counter = OBJECT_FIELD(int64_t, cipher, fields.counter), count = (rest - 1) / BLOCK_BYTES + 1;
    if (used < 0 || spare < 0 || limit > BLOCK_BYTES || count < 2 ||
        counter + count > OBJECT_FIELD(int64_t, cipher, fields.last_counter))
        return LEAF_DECLINED;
    const uint8_t *from = ARRAY_ELEMENTS(uint8_t, in) + in_start;
    uint8_t *to = ARRAY_ELEMENTS(uint8_t, out) + out_start;
    for (int64_t i = used; i < limit; i++) *to++ = *from++ ^ ARRAY_ELEMENTS(uint8_t, stream)[i];
    __m512i blocks[BATCH_BLOCKS];
    for (int64_t i = 0; i < count; i++) {
        const int64_t at = i * BLOCK_BYTES;
        if (i % BATCH_BLOCKS == 0) make_batch(ARRAY_ELEMENTS(uint32_t, state), (uint32_t)(counter + i), blocks);
        apply_block(from + at, to + at, rest - at, blocks[i % BATCH_BLOCKS]);
    }
    _mm512_storeu_si512(ARRAY_ELEMENTS(uint8_t, stream), blocks[(count - 1) % BATCH_BLOCKS]);
    OBJECT_FIELD(int64_t, cipher, fields.counter) = counter + count;
    OBJECT_FIELD(int32_t, cipher, fields.used) = (int32_t)(rest - (count - 1) * BLOCK_BYTES);
    if (fields.limit) OBJECT_FIELD(int32_t, cipher, fields.limit) = BLOCK_BYTES;
    return 0;
}

const MachineLeaf leaf_chacha = {transform, prepare, .writes = true, .may_decline = true};
