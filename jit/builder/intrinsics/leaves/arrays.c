// The leaf functions behind the intrinsics for arrays, strings and big integers.
#include "jit/builder/intrinsics/leaves/leaves.h"

#include "runtime/objects/objects.h"

#include <stdlib.h>
#include <string.h>

// Loops that stop early look at this many elements at a time, so that they vectorize.
enum { CHUNK = 32 };

_Thread_local bool leaf_is_in_raw_memory;

static void set_in_raw_memory(bool is_in) {
    atomic_signal_fence(memory_order_seq_cst);
    leaf_is_in_raw_memory = is_in;
    atomic_signal_fence(memory_order_seq_cst);
}

static int64_t copy_references(Object *source, int32_t source_start, Object *target, int32_t target_start,
                               int32_t count) {
    const Class *component = object_class(target)->component;
    for (int32_t i = 0; i < count; i++) {
        const Object *element = array_get_ref(source, source_start + i);
        if (element && !class_is_subtype(object_class(element), component)) return LEAF_DECLINED;
        array_set_ref(target, target_start + i, element);
    }
    return 0;
}

int64_t leaf_arraycopy(Object *source, int32_t source_start, Object *target, int32_t target_start, int32_t count) {
    if (!source || !target) return LEAF_DECLINED;
    const Class *from = object_class(source), *to = object_class(target);
    int shift = from->layout.element_shift;
    if (!class_is_array(from) || from->element_type != to->element_type ||
        !has_range(source, shift, source_start, count) || !has_range(target, shift, target_start, count))
        return LEAF_DECLINED;
    if (from != to && !class_is_subtype(from, to))
        return copy_references(source, source_start, target, target_start, count);
    char *start = ARRAY_ELEMENTS(char, target) + ((size_t)target_start << shift);
    size_t size = (size_t)count << shift;
    elements_move(start, ARRAY_ELEMENTS(char, source) + ((size_t)source_start << shift), size, shift);
    if (from->element_type == T_REF) card_mark_range(start, size);
    return 0;
}

int64_t leaf_fill(Object *array, int32_t start, int32_t end, int64_t bits) {
    if (!array || start < 0 || end < start || end > array_length(array)) return LEAF_DECLINED;
    int shift = object_layout(array)->element_shift;
    if (!shift || !bits || bits == -1) {
        memset(ARRAY_ELEMENTS(char, array) + ((size_t)start << shift), (int)bits, (size_t)(end - start) << shift);
    } else if (shift == 1) {
        for (int64_t i = start; i < end; i++) ARRAY_ELEMENTS(int16_t, array)[i] = (int16_t)bits;
    } else if (shift == 2) {
        for (int64_t i = start; i < end; i++) ARRAY_ELEMENTS(int32_t, array)[i] = (int32_t)bits;
    } else {
        for (int64_t i = start; i < end; i++) ARRAY_ELEMENTS(int64_t, array)[i] = bits;
    }
    return 0;
}

// The number of leading bytes that are equal.
static size_t common_prefix(const uint8_t *a, const uint8_t *b, size_t size) {
    size_t at = 0;
    while (at + CHUNK <= size && memcmp(a + at, b + at, CHUNK) == 0) at += CHUNK;
    for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t left, right;
        memcpy(&left, a + at, sizeof left);
        memcpy(&right, b + at, sizeof right);
        if (left != right) return at + __builtin_ctzll(left ^ right) / 8;
    }
    while (at < size && a[at] == b[at]) at++;
    return at;
}

// With no mismatch the result is the complement of the number of elements left unchecked.
int64_t leaf_mismatch(const Object *a, int64_t a_offset, const Object *b, int64_t b_offset, int32_t count,
                      int32_t shift) {
    if (count < 0) return LEAF_DECLINED;
    const uint8_t *left = (const uint8_t *)((uintptr_t)a + a_offset),
                  *right = (const uint8_t *)((uintptr_t)b + b_offset);
    set_in_raw_memory(true);
    int64_t index = (int64_t)(common_prefix(left, right, (size_t)count << shift) >> shift);
    set_in_raw_memory(false);
    return index < count ? index : ~0;
}

int64_t leaf_copy_memory(const Object *unsafe, const Object *source, int64_t source_offset, Object *target,
                         int64_t target_offset, int64_t size) {
    set_in_raw_memory(true);
    memmove((void *)((uintptr_t)target + target_offset), (const void *)((uintptr_t)source + source_offset), size);
    set_in_raw_memory(false);
    return 0;
}

// An array takes up whole words, so a short one is compared by words, with the padding shifted out of the last.
int64_t leaf_bytes_equal(const Object *a, const Object *b) {
    if (!a || !b) return LEAF_DECLINED;
    int32_t length = array_length(a);
    if (length != array_length(b)) return false;
    const uint64_t *left = ARRAY_ELEMENTS(uint64_t, a), *right = ARRAY_ELEMENTS(uint64_t, b);
    if (length > CHUNK) return memcmp(left, right, length) == 0;
    for (; length > 8; length -= 8)
        if (*left++ != *right++) return false;
    return !length || !((*left ^ *right) << (64 - 8 * length));
}

static inline uint32_t unit_at(const Object *text, int shift, int64_t index) {
    return shift ? ARRAY_ELEMENTS(uint16_t, text)[index] : ARRAY_ELEMENTS(uint8_t, text)[index];
}

// Taking four elements at a time keeps most of the multiplications out of the chain that each step waits for.
#define POLYNOMIAL_HASH(name, Type, start)                                                 \
    int64_t name(const Object *array) {                                                    \
        if (!array) return LEAF_DECLINED;                                                  \
        const Type *at = ARRAY_ELEMENTS(Type, array);                                      \
        size_t left = ((size_t)array_length(array) << object_layout(array)->element_shift) / sizeof(Type); \
        uint32_t hash = start;                                                             \
        for (; left >= 4; left -= 4, at += 4)                                              \
            hash = 31U * 31 * 31 * 31 * hash + (31U * 31 * 31 * at[0] + 31U * 31 * at[1] + 31U * at[2] + at[3]); \
        while (left--) hash = 31 * hash + *at++;                                           \
        return hash;                                                                       \
    }

POLYNOMIAL_HASH(leaf_latin1_hash, uint8_t, 0)
POLYNOMIAL_HASH(leaf_utf16_hash, uint16_t, 0)
POLYNOMIAL_HASH(leaf_bytes_hash, int8_t, 1)
POLYNOMIAL_HASH(leaf_chars_hash, uint16_t, 1)
POLYNOMIAL_HASH(leaf_ints_hash, int32_t, 1)

static inline int64_t compare(const Object *a, const Object *b, int shift) {
    if (!a || !b) return LEAF_DECLINED;
    int32_t a_length = array_length(a) >> shift, b_length = array_length(b) >> shift;
    size_t shorter = MIN(a_length, b_length);
    size_t at = common_prefix(ARRAY_ELEMENTS(uint8_t, a), ARRAY_ELEMENTS(uint8_t, b), shorter << shift) >> shift;
    if (at == shorter) return a_length - b_length;
    return (int64_t)unit_at(a, shift, (int64_t)at) - unit_at(b, shift, (int64_t)at);
}

int64_t leaf_latin1_compare(const Object *a, const Object *b) {
    return compare(a, b, 0);
}

int64_t leaf_utf16_compare(const Object *a, const Object *b) {
    return compare(a, b, 1);
}

int64_t leaf_latin1_index_of_char(const Object *text, int32_t unit, int32_t start, int32_t end) {
    if (start >= end) return -1;
    if (!has_range(text, 0, start, end - start)) return LEAF_DECLINED;
    const char *bytes = ARRAY_ELEMENTS(char, text), *found = memchr(bytes + start, unit, end - start);
    return found ? found - bytes : -1;
}

int64_t leaf_utf16_index_of_char(const Object *text, int32_t unit, int32_t start, int32_t end) {
    if (end < start || !has_range(text, 1, start, end - start)) return LEAF_DECLINED;
    const uint16_t *units = ARRAY_ELEMENTS(uint16_t, text);
    int32_t at = start;
    for (; end - at >= CHUNK; at += CHUNK) {
        uint16_t hits = 0;
        for (size_t i = 0; i < CHUNK; i++) hits |= units[at + i] == (uint16_t)unit;
        if (hits) break;
    }
    while (at < end && units[at] != unit) at++;
    return at < end ? at : -1;
}

int64_t leaf_latin1_index_of(const Object *text, int32_t length, const Object *part, int32_t part_length,
                             int32_t start) {
    if (start < 0 || part_length < 1 || !has_range(text, 0, 0, length) || !has_range(part, 0, 0, part_length))
        return LEAF_DECLINED;
    if (start > length) return -1;
    const char *bytes = ARRAY_ELEMENTS(char, text);
    const char *found = memmem(bytes + start, length - start, ARRAY_ELEMENTS(char, part), part_length);
    return found ? found - bytes : -1;
}

int64_t leaf_has_negatives(const Object *bytes, int32_t start, int32_t count) {
    if (!has_range(bytes, 0, start, count)) return LEAF_DECLINED;
    const int8_t *at = ARRAY_ELEMENTS(int8_t, bytes) + start;
    int8_t bits = 0;
    for (; count >= CHUNK && bits >= 0; count -= CHUNK)
        for (int i = 0; i < CHUNK; i++) bits |= *at++;
    while (bits >= 0 && count-- > 0) bits |= *at++;
    return bits < 0;
}

int64_t leaf_inflate(const Object *latin1, int32_t source_start, Object *utf16, int32_t target_start, int32_t count) {
    if (!has_range(latin1, 0, source_start, count) || !has_range(utf16, 1, target_start, count)) return LEAF_DECLINED;
    const uint8_t *source = ARRAY_ELEMENTS(uint8_t, latin1) + source_start;
    uint16_t *target = ARRAY_ELEMENTS(uint16_t, utf16) + target_start;
    for (int32_t i = 0; i < count; i++) target[i] = source[i];
    return 0;
}

// Copies characters up to the first that is above `limit`, which is one less than a power of two. Returns how many.
static inline int64_t narrow(const Object *utf16, int32_t source_start, Object *bytes, int32_t target_start,
                             int32_t count, uint16_t limit) {
    if (!has_range(utf16, 1, source_start, count) || !has_range(bytes, 0, target_start, count)) return LEAF_DECLINED;
    const uint16_t *source = ARRAY_ELEMENTS(uint16_t, utf16) + source_start;
    uint8_t *target = ARRAY_ELEMENTS(uint8_t, bytes) + target_start;
    int64_t at = 0;
    for (; count - at >= CHUNK; at += CHUNK) {
        uint16_t units[CHUNK], bits = 0;
        memcpy(units, source + at, sizeof units);
        for (int i = 0; i < CHUNK; i++) bits |= units[i];
        if (bits > limit) break;
        for (int i = 0; i < CHUNK; i++) target[at + i] = (uint8_t)units[i];
    }
    for (; at < count && source[at] <= limit; at++) target[at] = (uint8_t)source[at];
    return at;
}

int64_t leaf_compress(const Object *utf16, int32_t source_start, Object *latin1, int32_t target_start, int32_t count) {
    int64_t copied = narrow(utf16, source_start, latin1, target_start, count, UINT8_MAX);
    return copied == LEAF_DECLINED || copied == count ? copied : 0;
}

int64_t leaf_encode_ascii(const Object *utf16, int32_t source_start, Object *ascii, int32_t target_start,
                          int32_t count) {
    return narrow(utf16, source_start, ascii, target_start, count, INT8_MAX);
}

int64_t leaf_encode_latin1(const Object *utf16, int32_t source_start, Object *latin1, int32_t target_start,
                           int32_t count) {
    return narrow(utf16, source_start, latin1, target_start, count, UINT8_MAX);
}

int64_t leaf_get_chars(const Object *utf16, int32_t start, int32_t end, Object *chars, int32_t target_start) {
    if (end < start || !has_range(utf16, 1, start, end - start) || !has_range(chars, 1, target_start, end - start))
        return LEAF_DECLINED;
    elements_move(ARRAY_ELEMENTS(uint16_t, chars) + target_start, ARRAY_ELEMENTS(uint16_t, utf16) + start,
                  (size_t)(end - start) << 1, 1);
    return 0;
}

// Multiplying in 64-bit limbs, least significant first, takes a quarter of the steps.
static size_t to_limbs(const Object *magnitude, int32_t length, uint64_t *limbs) {
    const uint32_t *words = ARRAY_ELEMENTS(uint32_t, magnitude);
    size_t count = 0;
    for (; length >= 2; length -= 2) limbs[count++] = (uint64_t)words[length - 2] << 32 | words[length - 1];
    if (length) limbs[count++] = words[0];
    return count;
}

static void from_limbs(const uint64_t *limbs, Object *magnitude, int32_t length) {
    uint32_t *words = ARRAY_ELEMENTS(uint32_t, magnitude);
    for (int32_t i = 0; i < length; i++) words[length - 1 - i] = (uint32_t)(limbs[i / 2] >> (i % 2 * 32));
}

// Adds `limbs` times `factor` to `sum`, and returns the carry.
static inline uint64_t add_multiple(uint64_t *sum, const uint64_t *limbs, size_t count, uint64_t factor) {
    uint64_t carry = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned __int128 step = ((unsigned __int128)factor * limbs[i]) + sum[i] + carry;
        sum[i] = (uint64_t)step;
        carry = (uint64_t)(step >> 64);
    }
    return carry;
}

int64_t leaf_multiply(const Object *x, int32_t x_length, const Object *y, int32_t y_length, Object *product) {
    int32_t length = x_length + y_length;
    if (x_length < 1 || y_length < 1 || !has_range(x, 2, 0, x_length) || !has_range(y, 2, 0, y_length) ||
        !has_range(product, 2, 0, length))
        return LEAF_DECLINED;
    uint64_t on_stack[256];
    size_t needed = (size_t)length + 2;
    AUTO_FREE uint64_t *on_heap = needed > COUNT_OF(on_stack) ? memory_resize(NULL, needed * sizeof(uint64_t)) : NULL;
    uint64_t *a = on_heap ? on_heap : on_stack;
    size_t a_count = to_limbs(x, x_length, a);
    uint64_t *b = a + a_count;
    size_t b_count = to_limbs(y, y_length, b);
    uint64_t *sum = memset(b + b_count, 0, (a_count + b_count) * sizeof(uint64_t));
    for (size_t i = 0; i < a_count; i++) sum[i + b_count] = add_multiple(sum + i, b, b_count, a[i]);
    from_limbs(sum, product, length);
    return 0;
}

// BigInteger multiplies longer numbers without the intrinsic.
#define MAX_MONTGOMERY_LIMBS 256

// Each step adds the multiple of the modulus that clears the lowest limb, so the upper half ends as the product over
// the radix. It is less than twice the modulus.
int64_t leaf_montgomery_multiply(const Object *x, const Object *y, const Object *modulus, int32_t length,
                                 int64_t inverse, Object *product) {
    if (length < 2 || length % 2 || length > 2 * MAX_MONTGOMERY_LIMBS || !has_range(x, 2, 0, length) ||
        !has_range(y, 2, 0, length) || !has_range(modulus, 2, 0, length) || !has_range(product, 2, 0, length))
        return LEAF_DECLINED;
    uint64_t a[MAX_MONTGOMERY_LIMBS], b[MAX_MONTGOMERY_LIMBS], n[MAX_MONTGOMERY_LIMBS], sum[2 * MAX_MONTGOMERY_LIMBS];
    const size_t count = to_limbs(x, length, a);
    to_limbs(y, length, b);
    to_limbs(modulus, length, n);
    memset(sum, 0, count * sizeof(uint64_t));
    unsigned __int128 carry = 0;
    for (size_t i = 0; i < count; i++) {
        carry += add_multiple(sum + i, b, count, a[i]);
        carry += add_multiple(sum + i, n, count, sum[i] * (uint64_t)inverse);
        sum[i + count] = (uint64_t)carry;
        carry >>= 64;
    }
    unsigned long borrow = 0;
    for (size_t i = 0; i < count; i++) sum[i] = __builtin_subcl(sum[i + count], n[i], borrow, &borrow);
    from_limbs(borrow > carry ? sum + count : sum, product, length);
    return 0;
}

int64_t leaf_montgomery_square(const Object *x, const Object *modulus, int32_t length, int64_t inverse,
                               Object *product) {
    return leaf_montgomery_multiply(x, x, modulus, length, inverse, product);
}

// `offset` counts words from the least significant end of `sum`. Returns the carry.
int64_t leaf_multiply_add(Object *sum, const Object *words, int32_t offset, int32_t count, int32_t factor) {
    if (!has_range(words, 2, 0, count) || !has_range(sum, 2, offset, count)) return LEAF_DECLINED;
    const uint32_t *in = ARRAY_ELEMENTS(uint32_t, words);
    uint32_t *out = ARRAY_ELEMENTS(uint32_t, sum) + array_length(sum) - offset - count;
    uint64_t carry = 0;
    for (; count >= 2; count -= 2) {
        uint64_t limb = (uint64_t)in[count - 2] << 32 | in[count - 1],
                 old = (uint64_t)out[count - 2] << 32 | out[count - 1];
        unsigned __int128 step = (unsigned __int128)limb * (uint32_t)factor + old + carry;
        out[count - 1] = (uint32_t)step;
        out[count - 2] = (uint32_t)(step >> 32);
        carry = (uint64_t)(step >> 64);
    }
    if (count) {
        uint64_t step = (uint64_t)in[0] * (uint32_t)factor + out[0] + carry;
        out[0] = (uint32_t)step;
        carry = step >> 32;
    }
    return (int32_t)carry;
}
