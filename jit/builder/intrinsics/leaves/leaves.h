// C versions of the library's loops over arrays, which compiled code calls as leaf functions.
//
// Each takes the arguments of the Java method that it stands for, six at most, and checks them itself. It returns
// LEAF_DECLINED where the method might throw, having done nothing that calling the method would not do again. A leaf
// cannot reach a safepoint, so it also declines work that would take more than a few milliseconds.
#pragma once

#include "runtime/objects/pieces.h"

#define LEAF_DECLINED INT64_MIN

// Whether the array has this range of units that are 1 << shift bytes long.
static inline bool has_range(const Object *array, int shift, int32_t start, int32_t count) {
    if (!array || start < 0 || count < 0) return false;
    return ((int64_t)start + count) << shift <= (int64_t)array_length(array) << object_layout(array)->element_shift;
}

// Whether so many units are more than a leaf may deal with.
static inline bool is_too_long(int64_t count, int shift) {
    return count > (int64_t)MAX_BYTES_AT_ONCE >> shift;
}

static inline bool has_short_range(const Object *array, int shift, int32_t start, int32_t count) {
    return !is_too_long(count, shift) && has_range(array, shift, start, count);
}

// Whether a cipher's leaf can take a message: the output must be in the input's place or apart from it.
static inline bool suits_cipher(const Object *in, int32_t in_start, int32_t size, const Object *out,
                                int32_t out_start) {
    return has_short_range(in, 0, in_start, size) && has_range(out, 0, out_start, size) &&
           (in != out || in_start == out_start || __builtin_abs(in_start - out_start) >= size);
}

// `bits` is narrowed to the element's size. For an array of references it must be zero.
int64_t leaf_fill(Object *array, int32_t start, int32_t end, int64_t bits);
int64_t leaf_arraycopy(Object *source, int32_t source_start, Object *target, int32_t target_start, int32_t count);
// Whether a leaf is using memory outside the heap, so that a fault may be that of a mapped file which has shrunk.
extern _Thread_local bool leaf_is_in_raw_memory __attribute__((tls_model("initial-exec")));
void leaf_set_in_raw_memory(bool is_in);
// A null base makes its offset an address. These trust their arguments, as the methods do.
int64_t leaf_mismatch(const Object *a, int64_t a_offset, const Object *b, int64_t b_offset, int32_t count,
                      int32_t shift);
int64_t leaf_copy_memory(const Object *unsafe, const Object *source, int64_t source_offset, Object *target,
                         int64_t target_offset, int64_t size);
int64_t leaf_set_memory(const Object *unsafe, Object *target, int64_t offset, int64_t size, int32_t byte);
int64_t leaf_allocate_memory(const Object *unsafe, int64_t size);
int64_t leaf_free_memory(const Object *unsafe, int64_t address);

int64_t leaf_bytes_equal(const Object *a, const Object *b);
int64_t leaf_latin1_hash(const Object *text);
int64_t leaf_utf16_hash(const Object *text);
int64_t leaf_bytes_hash(const Object *array);
int64_t leaf_chars_hash(const Object *array);
int64_t leaf_ints_hash(const Object *array);
int64_t leaf_latin1_compare(const Object *a, const Object *b);
int64_t leaf_utf16_compare(const Object *a, const Object *b);
int64_t leaf_mixed_compare(const Object *latin1, const Object *utf16);
int64_t leaf_latin1_index_of_char(const Object *text, int32_t unit, int32_t start, int32_t end);
int64_t leaf_utf16_index_of_char(const Object *text, int32_t unit, int32_t start, int32_t end);
int64_t leaf_latin1_index_of(const Object *text, int32_t length, const Object *part, int32_t part_length,
                             int32_t start);
int64_t leaf_utf16_index_of(const Object *text, int32_t length, const Object *part, int32_t part_length, int32_t start);
int64_t leaf_utf16_index_of_latin1(const Object *text, int32_t length, const Object *part, int32_t part_length,
                                   int32_t start);
int64_t leaf_first_visible_char(const Object *symbols, const Object *string, int32_t usual);
int64_t leaf_has_negatives(const Object *bytes, int32_t start, int32_t count);
int64_t leaf_count_positives(const Object *bytes, int32_t start, int32_t count);
// UTF-16 lies in a char[] or a byte[], and its positions count characters either way.
int64_t leaf_inflate(const Object *latin1, int32_t source_start, Object *utf16, int32_t target_start, int32_t count);
int64_t leaf_encode_ascii(const Object *utf16, int32_t source_start, Object *ascii, int32_t target_start,
                          int32_t count);
int64_t leaf_encode_latin1(const Object *utf16, int32_t source_start, Object *latin1, int32_t target_start,
                           int32_t count);
int64_t leaf_get_chars(const Object *utf16, int32_t start, int32_t end, Object *chars, int32_t target_start);

// Those that fit in 64 bits.
extern const uint64_t leaf_powers_of_ten[20];

// A leaf that needs what not every machine has: instructions, or a library. If its method returns an object, so does
// it, and declines with NULL. For a double it returns the bits.
typedef struct {
    const void *function;
    bool (*prepare)(void); // Returns whether the function can be used.
    bool writes;
    const char *fields[2]; // Of the method's class. If there are any, their values are passed in place of the receiver.
    bool skips_receiver;
    bool may_decline; // On good arguments too, so compiled code must be ready to call the method.
} MachineLeaf;

extern const MachineLeaf leaf_sort, leaf_parse_double, leaf_encode_base64, leaf_decode_base64;
extern const MachineLeaf leaf_big_add, leaf_big_subtract, leaf_big_multiply, leaf_big_multiply_by_long, leaf_big_square;
extern const MachineLeaf leaf_big_divide, leaf_big_remainder_of, leaf_big_divide_and_remainder, leaf_big_gcd;
extern const MachineLeaf leaf_big_montgomery_multiply, leaf_big_montgomery_square;
extern const MachineLeaf leaf_big_divide_mutable, leaf_big_divide_mutable_by_long;
// These take a BigInteger and a long: the most zeros to count, or those that were counted.
extern const MachineLeaf leaf_big_count_decimal_zeros, leaf_big_without_decimal_zeros;
extern const MachineLeaf leaf_crc32_byte, leaf_crc32, leaf_crc32_direct, leaf_crc32c, leaf_crc32c_direct;
extern const MachineLeaf leaf_adler32_byte, leaf_adler32, leaf_adler32_direct;
extern const MachineLeaf leaf_md5, leaf_sha1, leaf_sha256, leaf_sha256_run, leaf_sha512;
extern const MachineLeaf leaf_aes_encrypt, leaf_aes_decrypt, leaf_ghash, leaf_ghash_block, leaf_chacha;
extern const MachineLeaf leaf_code_book_encrypt, leaf_code_book_decrypt;
extern const MachineLeaf leaf_counter_mode, leaf_chain_encrypt, leaf_chain_decrypt;
