// The remainder against the C library's, and the cases where Java's functions differ from C's.
#include "runtime/objects/java_math.h"
#include "runtime/types.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void assert_same_remainder(double dividend, double divisor) {
    const Value got = {.d = java_drem(dividend, divisor)}, wanted = {.d = fmod(dividend, divisor)};
    if (isnan(wanted.d))
        assert_true(isnan(got.d));
    else
        assert_int_equal(got.j, wanted.j);
}

static void remainder_of_special_values(void **state) {
    const double values[] = {0, 0x1p-1074, 0x1.8p-1023, 0.1, 1, 3, 0x1p52, 0x1p53, 1e308, INFINITY, NAN};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        for (size_t j = 0; j < COUNT_OF(values); j++)
            for (int signs = 0; signs < 4; signs++)
                assert_same_remainder(signs & 1 ? -values[i] : values[i], signs & 2 ? -values[j] : values[j]);
}

// Next to a multiple of the divisor is where the rounded quotient is too large.
static void remainder_near_multiples(void **state) {
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 100000; i++) {
        const double divisor = ldexp(erand48(seed), (int)(nrand48(seed) % 2000) - 1070);
        const double multiple = divisor * floor(ldexp(erand48(seed), (int)(nrand48(seed) % 56)));
        assert_same_remainder(multiple, divisor);
        assert_same_remainder(nextafter(multiple, 0), divisor);
        assert_same_remainder(-nextafter(multiple, INFINITY), divisor);
    }
}

static void powers_of_one_follow_java(void **state) {
    assert_true(isnan(java_pow(1, NAN)));
    assert_true(isnan(java_pow(-1, INFINITY)));
    assert_true(java_pow(NAN, 0) == 1);
}

static void a_half_power_is_the_square_root(void **state) {
    assert_true(java_pow(0.0013831258644536654, 0.5) == 0.03719040016528009);
    assert_true(java_pow(-INFINITY, 0.5) == INFINITY);
}

static void huge_angles_are_within_an_ulp(void **state) {
    assert_true(fabs(java_sin(7.340960437735089E288) + 2.533928040331252E-16) < 6e-32);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(remainder_of_special_values),   cmocka_unit_test(remainder_near_multiples),
        cmocka_unit_test(powers_of_one_follow_java),     cmocka_unit_test(a_half_power_is_the_square_root),
        cmocka_unit_test(huge_angles_are_within_an_ulp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
