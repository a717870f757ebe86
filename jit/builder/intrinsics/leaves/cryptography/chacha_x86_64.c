// The leaf function for ChaCha20.
//
// A vector holds one row of the state for each of four blocks. A round is one long chain, so several sets of rows go
// through it side by side.
#include "base/processor.h"
#include "jit/builder/intrinsics/leaves/classes.h"
#include "jit/builder/intrinsics/leaves/leaves.h"

#include <string.h>

// Vectors are passed by address, and their code is put in line, so that it takes its caller's instructions.
#define IN_LINE __attribute__((always_inline)) static inline

enum { BLOCK_BYTES = 64, STATE_WORDS = 16, DOUBLE_ROUNDS = 10, ROWS = 4, SET_BLOCKS = 4, MAX_SETS = 4 };

typedef uint32_t Rows __attribute__((vector_size(BLOCK_BYTES)));
typedef uint32_t Row __attribute__((vector_size(BLOCK_BYTES / SET_BLOCKS), aligned(1)));

// Of ChaCha20Cipher. `limit` is zero in a library whose key stream is always one block.
static struct {
    uint32_t state, counter, last_counter, stream, used, limit;
} fields;

static bool prepare(void) {
    const Class *cipher = initialized_class("com/sun/crypto/provider/ChaCha20Cipher");
    if (!cipher || processor_usable_instructions() < INSTRUCTIONS_AVX2) return false;
    fields.state = offset_of(cipher, "startState");
    fields.counter = offset_of(cipher, "counter");
    fields.last_counter = offset_of(cipher, "finalCounterValue");
    fields.stream = offset_of(cipher, "keyStream");
    fields.used = offset_of(cipher, "keyStrOffset");
    const Field *limit = class_declared_field(cipher, symbol_from("keyStrLimit"), NULL);
    fields.limit = limit ? limit->offset : 0;
    return true;
}

IN_LINE void mix(Rows *sum, const Rows *term, Rows *rotated, int distance) {
    *sum += *term;
    *rotated ^= *sum;
    *rotated = *rotated << distance | *rotated >> (32 - distance);
}

IN_LINE void mix_columns(Rows *rows) {
    mix(&rows[0], &rows[1], &rows[3], 16);
    mix(&rows[2], &rows[3], &rows[1], 12);
    mix(&rows[0], &rows[1], &rows[3], 8);
    mix(&rows[2], &rows[3], &rows[1], 7);
}

#define TURNED_ROW(start, turn) \
    (start) + (turn) % 4, (start) + ((turn) + 1) % 4, (start) + ((turn) + 2) % 4, (start) + ((turn) + 3) % 4
#define TURNED(rows, turn)                                                                             \
    __builtin_shufflevector(rows, rows, TURNED_ROW(0, turn), TURNED_ROW(4, turn), TURNED_ROW(8, turn), \
                            TURNED_ROW(12, turn))
// Four rows, by where they start in a pair of vectors.
#define PICKED(low, high, a, b, c, d) \
    __builtin_shufflevector(low, high, TURNED_ROW(a, 0), TURNED_ROW(b, 0), TURNED_ROW(c, 0), TURNED_ROW(d, 0))

// The diagonals are turned into columns and back. The second row is the last to be ready, so it stays in place.
IN_LINE void double_round(Rows *rows) {
    mix_columns(rows);
    rows[0] = TURNED(rows[0], 3);
    rows[2] = TURNED(rows[2], 1);
    rows[3] = TURNED(rows[3], 2);
    mix_columns(rows);
    rows[0] = TURNED(rows[0], 1);
    rows[2] = TURNED(rows[2], 3);
    rows[3] = TURNED(rows[3], 2);
}

IN_LINE void gather_blocks(const Rows *rows, Rows *blocks) {
    const Rows low[] = {PICKED(rows[0], rows[1], 0, 4, 16, 20), PICKED(rows[2], rows[3], 0, 4, 16, 20)};
    const Rows high[] = {PICKED(rows[0], rows[1], 8, 12, 24, 28), PICKED(rows[2], rows[3], 8, 12, 24, 28)};
    blocks[0] = PICKED(low[0], low[1], 0, 8, 16, 24);
    blocks[1] = PICKED(low[0], low[1], 4, 12, 20, 28);
    blocks[2] = PICKED(high[0], high[1], 0, 8, 16, 24);
    blocks[3] = PICKED(high[0], high[1], 4, 12, 20, 28);
}

IN_LINE void make_batch(const uint32_t *state, uint32_t counter, Rows *blocks, int set_count) {
    Row first_rows[ROWS];
    memcpy(first_rows, state, sizeof first_rows);
    memcpy(first_rows, "expand 32-byte k", sizeof(Row));
    first_rows[3][0] = counter;
    Rows starts[MAX_SETS][ROWS], sets[MAX_SETS][ROWS];
    for (int set = 0; set < set_count; set++) {
        for (int row = 0; row < ROWS; row++) starts[set][row] = PICKED(first_rows[row], first_rows[row], 0, 0, 0, 0);
        const uint32_t first = set * SET_BLOCKS;
        starts[set][3] += (Rows){first, 0, 0, 0, first + 1, 0, 0, 0, first + 2, 0, 0, 0, first + 3};
        memcpy(sets[set], starts[set], sizeof sets[set]);
    }
    for (int round = 0; round < DOUBLE_ROUNDS; round++) {
#pragma unroll
        for (int set = 0; set < set_count; set++) double_round(sets[set]);
    }
#pragma unroll
    for (int64_t set = 0; set < set_count; set++) {
        for (int row = 0; row < ROWS; row++) sets[set][row] += starts[set][row];
        gather_blocks(sets[set], blocks + set * SET_BLOCKS);
    }
}

typedef struct {
    const uint32_t *state;
    uint32_t counter;
    const uint8_t *from;
    uint8_t *to, *last_block;
    int64_t size;
} Message;

IN_LINE void apply_stream(Message message, int set_count) {
    Rows blocks[MAX_SETS * SET_BLOCKS];
    for (int64_t i = 0;; i++) {
        const int64_t at = i * BLOCK_BYTES, index = i % ((int64_t)set_count * SET_BLOCKS);
        if (!index) make_batch(message.state, message.counter + (uint32_t)i, blocks, set_count);
        if (message.size - at <= BLOCK_BYTES) {
            memcpy(message.last_block, &blocks[index], BLOCK_BYTES);
            for (int64_t j = at; j < message.size; j++) message.to[j] = message.from[j] ^ message.last_block[j - at];
            return;
        }
        Rows text;
        memcpy(&text, message.from + at, BLOCK_BYTES);
        text ^= blocks[index];
        memcpy(message.to + at, &text, BLOCK_BYTES);
    }
}

USES_AVX512 static void apply_by_avx512(Message message) {
    apply_stream(message, MAX_SETS);
}

// A vector takes two of its sixteen registers.
USES_AVX2 static void apply_by_avx2(Message message) {
    apply_stream(message, 2);
}

// The cipher keeps its last block of key stream, of which `used` bytes are spent. A message that needs only one more
// block is quicker in the library, which also deals with the end of the counter's range.
static int64_t transform(Object *cipher, const Object *in, int32_t in_start, int32_t size, Object *out,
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
    (processor_usable_instructions() == INSTRUCTIONS_AVX512 ? apply_by_avx512 : apply_by_avx2)(
        (Message){ARRAY_ELEMENTS(uint32_t, state), (uint32_t)counter, from, to, ARRAY_ELEMENTS(uint8_t, stream), rest});
    OBJECT_FIELD(int64_t, cipher, fields.counter) = counter + count;
    OBJECT_FIELD(int32_t, cipher, fields.used) = (int32_t)(rest - (count - 1) * BLOCK_BYTES);
    if (fields.limit) OBJECT_FIELD(int32_t, cipher, fields.limit) = BLOCK_BYTES;
    return 0;
}

const MachineLeaf leaf_chacha = {transform, prepare, .writes = true, .may_decline = true};
