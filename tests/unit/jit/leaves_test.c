// Compares the intrinsics' leaf functions with plain loops, on seeded random arrays.
#include "jit/builder/intrinsics/leaves/leaves.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { ROUNDS = 400, MAX_LENGTH = 300, REGION_SIZE = 64 * KIB };

// A header holds its layout's address in 32 bits, so everything lives in one low region.
static struct {
    Layout layouts[3];
    char arrays[];
} *region;
static size_t used;

static uint32_t next(uint32_t bound) {
    static uint64_t seed = 17;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 32) % bound;
}

static Object *new_array(int shift, int32_t length) {
    Array *array = (Array *)(region->arrays + used);
    used += array_size(&region->layouts[shift], length);
    *array = (Array){.header.layout = (uint32_t)(uintptr_t)&region->layouts[shift], .length = length};
    memset(array->elements, 0, (size_t)length << shift);
    return &array->header;
}

static void scans_find_the_one_odd_character(void **state) {
    for (int round = 0; round < ROUNDS; round++, used = 0) {
        int32_t length = 1 + (int32_t)next(MAX_LENGTH), odd = (int32_t)next(length);
        Object *plain = new_array(0, length), *marked = new_array(0, length), *wide = new_array(1, length);
        for (int32_t i = 0; i < length; i++)
            ARRAY_ELEMENTS(uint8_t, plain)[i] = ARRAY_ELEMENTS(uint8_t, marked)[i] = next(128);
        assert_int_equal(leaf_bytes_equal(plain, marked), 1);
        assert_int_equal(leaf_mismatch(plain, sizeof(Array), marked, sizeof(Array), length, 0), -1);
        ARRAY_ELEMENTS(uint8_t, marked)[odd] = 200;
        assert_int_equal(leaf_bytes_equal(plain, marked), 0);
        assert_int_equal(leaf_mismatch(plain, sizeof(Array), marked, sizeof(Array), length, 0), odd);
        assert_int_equal(leaf_latin1_compare(marked, plain), 200 - ARRAY_ELEMENTS(uint8_t, plain)[odd]);
        assert_int_equal(leaf_latin1_index_of_char(marked, 200, 0, length), odd);
        assert_int_equal(leaf_has_negatives(marked, 0, length), 1);
        assert_int_equal(leaf_has_negatives(marked, 0, odd), 0);
        assert_int_equal(leaf_count_positives(marked, 0, length), odd);
        assert_int_equal(leaf_count_positives(marked, odd + 1, length - odd - 1), length - odd - 1);

        assert_int_equal(leaf_inflate(marked, 0, wide, 0, length), 0);
        assert_int_equal(leaf_utf16_index_of_char(wide, 200, 0, length), odd);
        assert_int_equal(leaf_encode_ascii(wide, 0, plain, 0, length), odd);
        assert_int_equal(leaf_encode_latin1(wide, 0, plain, 0, length), length);
        assert_int_equal(leaf_bytes_equal(plain, marked), 1);
        ARRAY_ELEMENTS(uint16_t, wide)[odd] = 256;
        assert_int_equal(leaf_encode_latin1(wide, 0, plain, 0, length), odd);
    }
}

static uint32_t unit_at(const Object *text, int32_t index) {
    return object_layout(text)->element_shift ? ARRAY_ELEMENTS(uint16_t, text)[index]
                                              : ARRAY_ELEMENTS(uint8_t, text)[index];
}

// Its few letters include zero and the length, which a header also holds.
static Object *new_text(int shift, int32_t length) {
    Object *text = new_array(shift, length);
    const uint16_t letters[] = {0, 0xff, length, 0xff00};
    for (int32_t i = 0; i < length; i++)
        memcpy(ARRAY_ELEMENTS(char, text) + (i << shift), &letters[next(3 + shift)], 1 << shift);
    return text;
}

static int32_t plain_index_of(const Object *text, int32_t length, const Object *part, int32_t start) {
    for (; start + array_length(part) <= length; start++) {
        int32_t matched = 0;
        while (matched < array_length(part) && unit_at(text, start + matched) == unit_at(part, matched)) matched++;
        if (matched == array_length(part)) return start;
    }
    return -1;
}

static void searches_and_hashes_agree_with_loops(void **state) {
    typedef int64_t Search(const Object *, int32_t, const Object *, int32_t, int32_t);
    Search *const searches[] = {leaf_latin1_index_of, leaf_utf16_index_of_latin1, leaf_utf16_index_of};
    for (int round = 0; round < 50 * ROUNDS; round++, used = 0) {
        const int shift = round % 3 > 0, part_shift = round % 3 > 1;
        Object *text = new_text(shift, (int32_t)next(70)), *part = new_text(part_shift, 1 + (int32_t)next(4));
        const int32_t length = (int32_t)next(array_length(text) + 1), start = (int32_t)next(length + 1);
        const __auto_type search = searches[round % 3];
        const int32_t expected = plain_index_of(text, length, part, start);
        assert_int_equal(search(text, length, part, array_length(part), start), expected);
        const __auto_type find = shift ? leaf_utf16_index_of_char : leaf_latin1_index_of_char;
        if (array_length(part) == 1) assert_int_equal(find(text, (int32_t)unit_at(part, 0), start, length), expected);

        uint32_t hash = 0, bits = 0;
        for (int32_t i = 0; i < array_length(text); i++) hash = 31 * hash + unit_at(text, i);
        for (int32_t i = start; i < length; i++) bits |= unit_at(text, i);
        if (!shift) assert_int_equal(leaf_has_negatives(text, start, length - start), bits >> 7);
        // The hashes take arrays of bytes.
        ((Array *)text)->length <<= shift;
        assert_int_equal((shift ? leaf_utf16_hash : leaf_latin1_hash)(text), hash);
    }
}

static void hashes_of_long_arrays_agree_with_loops(void **state) {
    for (int32_t length = 0; length < 2 * MAX_LENGTH; length++, used = 0) {
        Object *bytes = new_array(0, length), *chars = new_array(1, length), *ints = new_array(2, length);
        uint32_t of_bytes = 1, of_chars = 1, of_ints = 1, of_latin1 = 0, of_utf16 = 0;
        for (int32_t i = 0; i < length; i++) {
            const uint32_t bits = next(UINT32_MAX);
            ARRAY_ELEMENTS(uint8_t, bytes)
            [i] = ARRAY_ELEMENTS(uint16_t, chars)[i] = ARRAY_ELEMENTS(uint32_t, ints)[i] = bits;
            of_bytes = 31 * of_bytes + (int8_t)bits;
            of_chars = 31 * of_chars + (uint16_t)bits;
            of_ints = 31 * of_ints + bits;
            of_latin1 = 31 * of_latin1 + (uint8_t)bits;
            of_utf16 = 31 * of_utf16 + (uint16_t)bits;
        }
        assert_int_equal(leaf_bytes_hash(bytes), of_bytes);
        assert_int_equal(leaf_chars_hash(chars), of_chars);
        assert_int_equal(leaf_ints_hash(ints), of_ints);
        assert_int_equal(leaf_latin1_hash(bytes), of_latin1);
        ((Array *)chars)->length *= 2;
        assert_int_equal(leaf_utf16_hash(chars), of_utf16);
    }
}

static void bad_ranges_are_declined(void **state) {
    Object *bytes = new_array(0, 8);
    assert_int_equal(leaf_bytes_equal(bytes, NULL), LEAF_DECLINED);
    assert_int_equal(leaf_has_negatives(bytes, 1, INT32_MAX), LEAF_DECLINED);
    assert_int_equal(leaf_inflate(bytes, 0, bytes, 0, 5), LEAF_DECLINED);
    assert_int_equal(leaf_latin1_index_of_char(bytes, 0, -1, 4), LEAF_DECLINED);
    assert_int_equal(leaf_utf16_index_of(bytes, 5, bytes, 1, 0), LEAF_DECLINED);
}

int main(void) {
    region = mmap(NULL, REGION_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    if (region == MAP_FAILED) return EXIT_FAILURE;
    for (size_t shift = 0; shift < COUNT_OF(region->layouts); shift++) region->layouts[shift].element_shift = shift;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_and_hashes_agree_with_loops),
        cmocka_unit_test(hashes_of_long_arrays_agree_with_loops),
        cmocka_unit_test(scans_find_the_one_odd_character),
        cmocka_unit_test(bad_ranges_are_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
