// The leaf functions that copy, fill, compare and hash arrays.
#include "jit/builder/intrinsics/leaves/leaves.h"
#include "jit/builder/intrinsics/leaves/long_runs.h"

#include "base/untorn.h"
#include "runtime/objects/objects.h"

#include <string.h>

// Loops that stop early look at this many elements at a time, so that they vectorize.
enum { CHUNK = 32 };

_Thread_local bool leaf_is_in_raw_memory;

void leaf_set_in_raw_memory(bool is_in) {
    atomic_signal_fence(memory_order_seq_cst);
    leaf_is_in_raw_memory = is_in;
    atomic_signal_fence(memory_order_seq_cst);
}

static int64_t copy_references(Object *source, int32_t source_start, Object *target, int32_t target_start,
                               int32_t count) {
    if (count > MAX_CHECKED_AT_ONCE) return LEAF_DECLINED;
    const Class *component = object_class(target)->component, *last_accepted = component;
    Ref *to = ARRAY_ELEMENTS(Ref, target) + target_start;
    int64_t done = 0;
    for (; done < count; done++) {
        const Object *element = array_get_ref(source, source_start + (int32_t)done);
        if (element && object_class(element) != last_accepted) {
            last_accepted = object_class(element);
            if (!class_is_subtype(last_accepted, component)) break;
        }
        to[done] = ref_encode(element);
    }
    card_mark_range(to, done * sizeof(Ref));
    return done == count ? 0 : LEAF_DECLINED;
}

int64_t leaf_arraycopy(Object *source, int32_t source_start, Object *target, int32_t target_start, int32_t count) {
    if (!source || !target) return LEAF_DECLINED;
    const Class *from = object_class(source), *to = object_class(target);
    int shift = from->layout.element_shift;
    if (!class_is_array(from) || from->element_type != to->element_type ||
        !has_short_range(source, shift, source_start, count) || !has_range(target, shift, target_start, count))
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
    if (is_too_long(end - start, shift)) return LEAF_DECLINED;
    if (!shift || !bits || bits == -1) {
        untorn_set(ARRAY_ELEMENTS(char, array) + ((size_t)start << shift), (int)bits, (size_t)(end - start) << shift);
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
    size_t at = run_is_long((int64_t)size) ? run_skip_equal(a, b, (int64_t)size) : 0;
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
    if (count < 0 || is_too_long(count, shift)) return LEAF_DECLINED;
    const uint8_t *left = (const uint8_t *)((uintptr_t)a + a_offset),
                  *right = (const uint8_t *)((uintptr_t)b + b_offset);
    leaf_set_in_raw_memory(true);
    int64_t index = (int64_t)(common_prefix(left, right, (size_t)count << shift) >> shift);
    leaf_set_in_raw_memory(false);
    return index < count ? index : ~0;
}

int64_t leaf_copy_memory(const Object *unsafe, const Object *source, int64_t source_offset, Object *target,
                         int64_t target_offset, int64_t size) {
    if (is_too_long(size, 0)) return LEAF_DECLINED;
    leaf_set_in_raw_memory(true);
    untorn_move((void *)((uintptr_t)target + target_offset), (const void *)((uintptr_t)source + source_offset), size);
    leaf_set_in_raw_memory(false);
    return 0;
}

int64_t leaf_set_memory(const Object *unsafe, Object *target, int64_t offset, int64_t size, int32_t byte) {
    if (is_too_long(size, 0)) return LEAF_DECLINED;
    leaf_set_in_raw_memory(true);
    untorn_set((void *)((uintptr_t)target + offset), byte, size);
    leaf_set_in_raw_memory(false);
    return 0;
}

int64_t leaf_allocate_memory(const Object *unsafe, int64_t size) {
    return (intptr_t)malloc((size_t)size);
}

int64_t leaf_free_memory(const Object *unsafe, int64_t address) {
    free((void *)address);
    return 0;
}

// Taking four elements at a time keeps most of the multiplications out of the chain that each step waits for.
#define POLYNOMIAL_HASH(name, Type)                                                                              \
    int64_t name(const Object *array) {                                                                          \
        if (!array || array_length(array) * sizeof(Type) > MAX_BYTES_AT_ONCE) return LEAF_DECLINED;              \
        const Type *at = ARRAY_ELEMENTS(Type, array);                                                            \
        size_t left = array_length(array);                                                                       \
        uint32_t hash = 1;                                                                                       \
        if (run_is_long((int64_t)left)) {                                                                        \
            const size_t count = left - left % HASH_STRIDE;                                                      \
            hash = run_hash_##Type(hash, at, (int64_t)count);                                                    \
            at += count;                                                                                         \
            left -= count;                                                                                       \
        }                                                                                                        \
        for (; left >= 4; left -= 4, at += 4)                                                                    \
            hash = 31U * 31 * 31 * 31 * hash + (31U * 31 * 31 * at[0] + 31U * 31 * at[1] + 31U * at[2] + at[3]); \
        while (left--) hash = 31 * hash + *at++;                                                                 \
        return hash;                                                                                             \
    }

POLYNOMIAL_HASH(leaf_bytes_hash, int8_t)
POLYNOMIAL_HASH(leaf_chars_hash, uint16_t)
POLYNOMIAL_HASH(leaf_ints_hash, int32_t)
