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

static Object *new_magnitude(int32_t length) {
    Object *array = new_array(2, length);
    for (int32_t i = 0; i < length; i++) ARRAY_ELEMENTS(uint32_t, array)[i] = next(3) ? next(UINT32_MAX) : UINT32_MAX;
    return array;
}

// The remainder of a magnitude by a prime, which products and sums must preserve.
static const uint64_t prime = 4294967291U;

static uint64_t residue(const Object *magnitude, uint64_t leading) {
    for (int32_t i = 0; i < array_length(magnitude); i++)
        leading = ((leading % prime) << 32 | ARRAY_ELEMENTS(uint32_t, magnitude)[i]) % prime;
    return leading;
}

static void products_have_the_right_residues(void **state) {
    for (int round = 0; round < ROUNDS; round++, used = 0) {
        int32_t x_length = 1 + (int32_t)next(MAX_LENGTH), y_length = 1 + (int32_t)next(round % 2 ? 4 : MAX_LENGTH);
        Object *x = new_magnitude(x_length), *y = new_magnitude(y_length), *z = new_magnitude(x_length + y_length);
        assert_int_equal(leaf_multiply(x, x_length, y, y_length, z), 0);
        assert_int_equal(residue(z, 0), residue(x, 0) * residue(y, 0) % prime);

        Object *sum = new_magnitude(x_length);
        uint32_t factor = next(UINT32_MAX);
        uint64_t expected = (residue(x, 0) * factor + residue(sum, 0)) % prime;
        uint32_t carry = leaf_multiply_add(sum, x, 0, x_length, (int32_t)factor);
        assert_int_equal(residue(sum, carry), expected);
    }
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

        assert_int_equal(leaf_inflate(marked, 0, wide, 0, length), 0);
        assert_int_equal(leaf_utf16_index_of_char(wide, 200, 0, length), odd);
        assert_int_equal(leaf_encode_ascii(wide, 0, plain, 0, length), odd);
        assert_int_equal(leaf_compress(wide, 0, plain, 0, length), length);
        assert_int_equal(leaf_bytes_equal(plain, marked), 1);
        ARRAY_ELEMENTS(uint16_t, wide)[odd] = 256;
        assert_int_equal(leaf_compress(wide, 0, plain, 0, length), 0);
    }
}

static void bad_ranges_are_declined(void **state) {
    Object *bytes = new_array(0, 8), *words = new_array(2, 2);
    assert_int_equal(leaf_bytes_equal(bytes, NULL), LEAF_DECLINED);
    assert_int_equal(leaf_has_negatives(bytes, 1, INT32_MAX), LEAF_DECLINED);
    assert_int_equal(leaf_inflate(bytes, 0, bytes, 0, 5), LEAF_DECLINED);
    assert_int_equal(leaf_latin1_index_of_char(bytes, 0, -1, 4), LEAF_DECLINED);
    assert_int_equal(leaf_multiply(words, 2, words, 1, words), LEAF_DECLINED);
}

int main(void) {
    region = mmap(NULL, REGION_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    if (region == MAP_FAILED) return EXIT_FAILURE;
    for (size_t shift = 0; shift < COUNT_OF(region->layouts); shift++) region->layouts[shift].element_shift = shift;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_have_the_right_residues),
        cmocka_unit_test(scans_find_the_one_odd_character),
        cmocka_unit_test(bad_ranges_are_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
