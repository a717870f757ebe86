// StrictMath is specified as the results of fdlibm 5.3, whose coefficients and order of roundings these functions
// therefore follow. JDK 17 compiles its own copy without optimization, which makes that several times slower.
//
// Where the usual arguments take either of two formulas, both are computed and one is picked, since a mispredicted
// branch costs more than the arithmetic. The limits between formulas are on the upper half of an argument's bits.
#include "jit/builder/intrinsics/leaves/strict_math.h"

#include "base/common.h"

#include <math.h>

#define HALF_PI 0x1.921fb54442d18p0
#define HALF_PI_REST 0x1.1a62633145c07p-54
#define LN2 0x1.62e42feep-1
#define LN2_REST 0x1.a39ef35793c76p-33

enum { EXPONENT_SHIFT = 20, FRACTION_MASK = 0xfffff, UPPER_ONE = 0x3ff00000 };

static inline uint64_t to_bits(double x) {
    return __builtin_bit_cast(uint64_t, x);
}

static inline double from_bits(uint64_t bits) {
    return __builtin_bit_cast(double, bits);
}

static inline int32_t upper(double x) {
    return (int32_t)(to_bits(x) >> 32);
}

static inline double from_upper(int32_t bits) {
    return from_bits((uint64_t)bits << 32);
}

// The result must be normal.
static inline double times_power_of_two(double x, int32_t power) {
    return from_bits(to_bits(x) + ((uint64_t)power << 52));
}

// The empty statement hides the mask's origin, from which the compiler would make a branch again.
static inline double pick(bool condition, double if_true, double if_false) {
    uint64_t mask = -(uint64_t)condition;
    __asm__("" : "+r"(mask));
    return from_bits((to_bits(if_true) & mask) | (to_bits(if_false) & ~mask));
}

static inline double negate_if(bool condition, double x) {
    return from_bits(to_bits(x) ^ (uint64_t)condition << 63);
}

static inline bool is_between(double magnitude, double least, double limit) {
    return LIKELY(magnitude >= least && magnitude < limit);
}

static inline double horner(double x, const double *coefficients, size_t count) {
    double sum = coefficients[count - 1];
#pragma unroll
    for (size_t i = count - 1; i > 0; i--) sum = coefficients[i - 1] + x * sum;
    return sum;
}

// The constant term comes first.
#define POLYNOMIAL(x, ...) horner(x, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

// The sine of a positive angle plus some quarter turns.
static inline double turned_sine(double angle, int32_t turns) {
    if (!is_between(angle, 0x1p-27, 0x1.9p19)) return NAN;
    // x + rest is what is left of the angle after whole quarter turns.
    double x = angle, rest = 0;
    const bool is_reduced = upper(angle) > 0x3fe921fb;
    if (is_reduced) {
        const int32_t whole = (int32_t)(angle * 0x1.45f306dc9c883p-1 + 0.5);
        const double coarse = angle - whole * 0x1.921fb544p0, fine = whole * 0x1.0b4611a626331p-34;
        x = coarse - fine;
        rest = (coarse - x) - fine;
        turns += whole;
        // Close to a multiple of a quarter turn the reduction takes more digits of pi. Close to the limit between two,
        // the first and the second are told apart by the upper bits alone.
        if (fabs(x) < angle * 0x1p-15 || upper(angle) == 0x4002d97c) return NAN;
    }
    const double x2 = x * x, x3 = x2 * x, first = -0x1.5555555555549p-3;
    const double odd = POLYNOMIAL(x2, 0x1.111111110f8a6p-7, -0x1.a01a019c161d5p-13, 0x1.71de357b1fe7dp-19,
                                  -0x1.ae5e68a2b9cebp-26, 0x1.5d93a5acfd57cp-33);
    const double sine =
        is_reduced ? x - ((x2 * (0.5 * rest - x3 * odd) - rest) - x3 * first) : x + x3 * (first + x2 * odd);
    const double even = x2 * POLYNOMIAL(x2, 0x1.555555555554cp-5, -0x1.6c16c16c15177p-10, 0x1.a01a019cb159p-16,
                                        -0x1.27e4f809c52adp-22, 0x1.1ee9ebdb4b1c4p-29, -0x1.8fae9be8838d4p-37);
    const int32_t size = upper(fabs(x));
    const double split = pick(size < 0x3fd33333, 0, pick(size > 0x3fe90000, 0.28125, from_upper(size - 0x200000)));
    const double cosine = (1 - split) - ((0.5 * x2 - split) - (x2 * even - x * rest));
    return negate_if(turns & 2, pick(turns & 1, cosine, sine));
}

double strict_sin(double x) {
    return negate_if(x < 0, turned_sine(fabs(x), 0));
}

double strict_cos(double x) {
    return turned_sine(fabs(x), 1);
}

// asin(x) / x - 1, from the square of x.
static inline double arcsine_excess(double square) {
    return square *
           POLYNOMIAL(square, 0x1.5555555555555p-3, -0x1.4d61203eb6f7dp-2, 0x1.9c1550e884455p-3, -0x1.48228b5688f3bp-5,
                      0x1.9efe07501b288p-11, 0x1.23de10dfdf709p-15) /
           POLYNOMIAL(square, 1, -0x1.33a271c8a2d4bp1, 0x1.02ae59c598ac8p1, -0x1.6066c1b8d0159p-1,
                      0x1.3b8c5b12e9282p-4);
}

// What the upper half of a square root lacks.
static inline double root_rest(double square, double root) {
    const double head = from_upper(upper(root));
    return (square - head * head) / (root + head);
}

double strict_asin(double x) {
    const double size = fabs(x);
    if (!is_between(size, 0x1p-27, 1)) return NAN;
    if (size < 0.5) return x + x * arcsine_excess(x * x);
    const double square = (1 - size) * 0.5, root = sqrt(square), excess = arcsine_excess(square);
    if (upper(size) >= 0x3fef3333) return copysign(HALF_PI - (2 * (root + root * excess) - HALF_PI_REST), x);
    const double small = 2 * root * excess - (HALF_PI_REST - 2 * root_rest(square, root));
    return copysign(HALF_PI / 2 - (small - (HALF_PI / 2 - 2 * from_upper(upper(root)))), x);
}

double strict_acos(double x) {
    const double size = fabs(x);
    if (!is_between(size, 0x1p-56, 1)) return NAN;
    if (size < 0.5) return HALF_PI - (x - (HALF_PI_REST - x * arcsine_excess(x * x)));
    const double square = (1 - size) * 0.5, root = sqrt(square), excess = arcsine_excess(square) * root;
    return pick(x < 0, M_PI - 2 * (root + (excess - HALF_PI_REST)),
                2 * (from_upper(upper(root)) + (excess + root_rest(square, root))));
}

double strict_atan(double x) {
    // The argument moves to near zero as (scale * x - offset) / (scale + offset * x), which takes off this angle.
    static const struct {
        double scale, offset, angle, angle_rest;
    } ranges[] = {
        {1, 0, 0, 0},
        {2, 1, 0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56},
        {1, 1, HALF_PI / 2, HALF_PI_REST / 2},
        {1, 1.5, 0x1.f730bd281f69bp-1, 0x1.007887af0cbbdp-56},
        {0, 1, HALF_PI, HALF_PI_REST},
    };
    const double size = fabs(x);
    if (!is_between(size, 0x1p-29, 0x1p66)) return NAN;
    const __auto_type range = &ranges[(size >= 0.4375) + (size >= 0.6875) + (size >= 1.1875) + (size >= 2.4375)];
    const double t = (range->scale * size - range->offset) / (range->scale + range->offset * size);
    const double t2 = t * t, t4 = t2 * t2;
    const double even = t2 * POLYNOMIAL(t4, 0x1.555555555550dp-2, 0x1.24924920083ffp-3, 0x1.745cdc54c206ep-4,
                                        0x1.10d66a0d03d51p-4, 0x1.97b4b24760debp-5, 0x1.0ad3ae322da11p-6);
    const double odd = t4 * POLYNOMIAL(t4, -0x1.999999998ebc4p-3, -0x1.c71c6fe231671p-4, -0x1.3b0f2af749a6dp-4,
                                       -0x1.dde2d52defd9ap-5, -0x1.2b4442c6a6c2fp-5);
    return copysign(range->angle - ((t * (even + odd) - range->angle_rest) - t), x);
}

double strict_atan2(double y, double x) {
    const double slope = fabs(y / x);
    if (!(slope < 0x1p59)) return NAN;
    const double angle = strict_atan(slope);
    return copysign(pick(x < 0, M_PI - (angle - 2 * HALF_PI_REST), angle), y);
}

// The series of log((1 + s) / (1 - s)) in the square of s.
static const double log_series[] = {0x1.5555555555593p-1, 0x1.999999997fa04p-2, 0x1.2492494229359p-2,
                                    0x1.c71c51d8e78afp-3, 0x1.7466496cb03dep-3, 0x1.39a09d078c69fp-3,
                                    0x1.2f112df3e5244p-3};

// The power of two that leaves of x a number near 1, with its fraction's upper bits below `limit` if it is above 1.
static inline int32_t nearest_exponent(double x, int32_t limit) {
    return (upper(x) - UPPER_ONE + (FRACTION_MASK + 1 - limit)) >> EXPONENT_SHIFT;
}

double strict_log(double x) {
    if (!is_between(x, 0x1p-1022, INFINITY)) return NAN;
    const int32_t exponent = nearest_exponent(x, 0x6a09c), fraction = upper(x) & FRACTION_MASK;
    const double f = times_power_of_two(x, -exponent) - 1, head = exponent * LN2, rest = exponent * LN2_REST;
    if (((fraction + 2) & FRACTION_MASK) < 3) return head - ((f * f * (0.5 - 1.0 / 3 * f) - rest) - f);
    const double s = f / (2 + f), s2 = s * s, s4 = s2 * s2, half_square = 0.5 * f * f;
    const double series = s2 * POLYNOMIAL(s4, log_series[0], log_series[2], log_series[4], log_series[6]) +
                          s4 * POLYNOMIAL(s4, log_series[1], log_series[3], log_series[5]);
    const bool is_far_from_one = ((fraction - 0x6147a) | (0x6b851 - fraction)) > 0;
    const double excess = is_far_from_one ? half_square - (s * (half_square + series) + rest) : s * (f - series) - rest;
    return head - (excess - f);
}

double strict_log10(double x) {
    if (!is_between(x, 0x1p-1022, INFINITY)) return NAN;
    const int32_t exponent = ((upper(x) - UPPER_ONE) >> EXPONENT_SHIFT) + (x < 1);
    const double rest = 0x1.bcb7b1526e50ep-2 * strict_log(times_power_of_two(x, -exponent));
    return (exponent * 0x1.9fef311f12b36p-42 + rest) + exponent * 0x1.34413509f6p-2;
}

double strict_log1p(double x) {
    if (!is_between(fabs(x), 0x1p-29, 0x1p53) || x <= -1) return NAN;
    double f = x, head = 0, rest = 0;
    if (upper(x) >= 0x3fda827a || (x < 0 && upper(-x) > 0x3fd2bec3)) {
        const double sum = 1 + x, lost = pick(sum >= 2, 1 - (sum - x), x - (sum - 1));
        const int32_t exponent = nearest_exponent(sum, 0x6a09e);
        f = times_power_of_two(sum, -exponent) - 1;
        if (fabs(f) < 0x1p-18 || !exponent) return NAN;
        head = exponent * LN2;
        rest = exponent * LN2_REST + lost / sum;
    }
    const double s = f / (2 + f), s2 = s * s, half_square = 0.5 * f * f;
    const double series = s2 * horner(s2, log_series, COUNT_OF(log_series));
    return head - ((half_square - (s * (half_square + series) + rest)) - f);
}

double strict_expm1(double x) {
    const double size = fabs(x);
    if (!is_between(size, 0x1p-54, 38)) return NAN;
    // r + rest is what is left of x after `power` times log(2).
    const int32_t power = (int32_t)(0x1.71547652b82fep0 * x + copysign(0.5, x));
    // At the first limit between powers, fdlibm goes by the upper bits alone.
    if (UNLIKELY(upper(size) == 0x3fd62e42)) return NAN;
    const double coarse = x - power * LN2, fine = power * LN2_REST, r = coarse - fine, rest = (coarse - r) - fine;
    const double half = 0.5 * r, half_square = r * half;
    const double series = POLYNOMIAL(half_square, 1, -0x1.11111111110f4p-5, 0x1.a01a019fe5585p-10,
                                     -0x1.4ce199eaadbb7p-14, 0x1.0cfca86e65239p-18, -0x1.afdb76e09c32dp-23);
    const double t = 3 - series * half, ratio = half_square * ((series - t) / (6 - r * t));
    // exp(r + rest) is 1 + r - shortfall.
    const double shortfall = (r * (ratio - rest) - rest) - half_square, inverse = times_power_of_two(1, -power);
    if (power >= 20) return times_power_of_two((r - (shortfall + inverse)) + 1, power);
    if (UNLIKELY((power == 1) & (r < -0.25))) return -2 * (shortfall - (r + 0.5));
    const double gain = r - shortfall;
    return pick(power <= -2, times_power_of_two(1 + gain, power) - 1, times_power_of_two((1 - inverse) + gain, power));
}

double strict_sinh(double x) {
    const double size = fabs(x);
    if (!is_between(size, 0x1p-28, 22)) return NAN;
    const double t = strict_expm1(size);
    return copysign(0.5, x) * (size < 1 ? 2 * t - t * t / (t + 1) : t + t / (t + 1));
}

double strict_tanh(double x) {
    const double size = fabs(x);
    if (size >= 22) return copysign(1, x);
    const bool is_small = size < 1;
    const double t = strict_expm1(negate_if(is_small, 2 * size)), ratio = pick(is_small, -t, 2) / (t + 2);
    return copysign(pick(is_small, ratio, 1 - ratio), x);
}
