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

static void a_negative_base_only_changes_the_sign(void **state) {
    static const double bases[] = {0x1p53 - 1, 3, 0.7, 1e-300, INFINITY};
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        for (int exponent = -9; exponent <= 9; exponent++) {
            const double magnitude = java_pow(bases[i], exponent), power = java_pow(-bases[i], exponent);
            assert_true(fabs(power) == magnitude && !signbit(power) == !(exponent % 2));
        }
    }
    assert_true(isnan(java_pow(-2, 1.5)));
}

static void a_half_power_is_the_square_root(void **state) {
    assert_true(java_pow(0.0013831258644536654, 0.5) == 0.03719040016528009);
    assert_true(java_pow(-INFINITY, 0.5) == INFINITY);
}

static void huge_angles_are_within_an_ulp(void **state) {
    assert_true(fabs(java_sin(7.340960437735089E288) + 2.533928040331252E-16) < 6e-32);
}

enum { SAMPLES = 200000 };

static void assert_close(double got, long double exact) {
    if (exact == 0)
        assert_true(got == 0);
    else if (fabsl(got - exact) > 0.6L * ldexpl(1, ilogbl(exact) - 52))
        fail_msg("%a should be %La", got, exact);
}

static double random_up_to(unsigned short seed[3], int least_exponent, int exponent) {
    const double fraction = erand48(seed) + erand48(seed) * 0x1p-48;
    return ldexp(fraction, least_exponent + (int)(nrand48(seed) % (exponent - least_exponent + 1)));
}

// The next argument must not move the result the other way than it moves the true one.
static void check_function(double (*function)(double), long double (*exact)(long double), double x) {
    const double next = nextafter(x, INFINITY);
    assert_close(function(x), exact(x));
    assert_true((function(next) - function(x)) * (exact(next) - exact(x)) >= 0);
}

static void formulas_are_accurate_and_monotonic(void **state) {
    unsigned short seed[3] = {4, 5, 6};
    for (int i = 0; i < SAMPLES; i++) {
        const double sign = i % 2 ? -1 : 1, small = sign * random_up_to(seed, -60, -1);
        const double positive = i % 4 < 2 ? 1 + small : random_up_to(seed, i % 8 < 4 ? -900 : -2, i % 8 < 4 ? 1000 : 3);
        const double angle = i % 4 < 2 ? sign * random_up_to(seed, -20, 26) : M_PI / 256 * (i % 2000) + small;
        check_function(java_exp, expl, sign * random_up_to(seed, -20, 9));
        check_function(java_log, logl, positive);
        check_function(java_log10, log10l, positive);
        check_function(java_sin, sinl, angle);
        check_function(java_cos, cosl, angle);
        const double exponent = (90 * erand48(seed) - 45) / log(positive);
        if (positive != 1) assert_close(java_pow(positive, exponent), powl(positive, exponent));
    }
}

static void exact_results_are_exact(void **state) {
    for (int base = 2; base < 2000; base++) {
        __int128 power = 1;
        for (int exponent = 0; !(power >> 53); exponent++, power *= base) {
            assert_true(java_pow(base, exponent) == (double)power);
            if (base == 10) assert_true(java_log10((double)power) == exponent);
        }
    }
    assert_true(java_exp(0) == 1 && java_cos(0) == 1);
    assert_true(signbit(java_sin(-0.0)) && !signbit(java_log(1)) && !signbit(java_log10(1)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(remainder_of_special_values),   cmocka_unit_test(remainder_near_multiples),
        cmocka_unit_test(powers_of_one_follow_java),     cmocka_unit_test(a_half_power_is_the_square_root),
        cmocka_unit_test(huge_angles_are_within_an_ulp), cmocka_unit_test(formulas_are_accurate_and_monotonic),
        cmocka_unit_test(exact_results_are_exact),       cmocka_unit_test(a_negative_base_only_changes_the_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
