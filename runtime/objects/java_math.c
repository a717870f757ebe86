// Arithmetic that every tier must do with the same bits. What the formulas leave out goes to glibc, whose functions are
// within the one ulp that Math allows.
#include "runtime/objects/java_math.h"

#include "base/common.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

// Past this, glibc reduces a double too coarsely for a result that is nearly zero.
#define LARGE_ANGLE 1e8

typedef void Context;
typedef double Real;
typedef int64_t Bits;
typedef bool Truth;

#define USES_FMA __attribute__((target("fma")))
#define FORMULA USES_FMA __attribute__((always_inline)) static inline
#define REAL(constant) ((double)(constant))
#define ADD(a, b) ((a) + (b))
#define SUB(a, b) ((a) - (b))
#define MUL(a, b) ((a) * (b))
#define FMA __builtin_fma
#define NEG(a) (-(a))
#define ABS __builtin_fabs
#define LESS(a, b) ((a) < (b))
#define UNEQUAL(a, b) ((a) != (b))
#define BOTH(a, b) ((a) && (b))
#define BITS(constant) ((int64_t)(constant))
#define BITS_ADD ADD
#define BITS_SUB SUB
#define BITS_AND(a, b) ((a) & (b))
#define BITS_BELOW(a, b) ((uint64_t)(a) < (uint64_t)(b))
#define SHIFT_LEFT(a, count) ((int64_t)((uint64_t)(a) << (count)))
#define SHIFT_RIGHT(a, count) ((a) >> (count))
#define TO_BITS(a) __builtin_bit_cast(int64_t, a)
#define FROM_BITS(a) __builtin_bit_cast(double, a)
#define TO_REAL REAL
#define LOOKUP(column, row) (*(const double *)((const char *)(column) + (row)))
#include "runtime/objects/math_formulas.h"

MathTables math_tables;
static atomic_bool has_formulas;

static void fill_powers(void) {
    for (int i = 0; i < 1 << MATH_EXP_BITS; i++) {
        const long double power = exp2l((long double)i / (1 << MATH_EXP_BITS));
        math_tables.powers[i].head = (double)power;
        math_tables.powers[i].relative_rest = (double)((power - (double)power) / power);
    }
}

// An inverse has 8 bits, and a head ends where that of log(2) does.
static void fill_logs(void) {
    for (int64_t i = 0; i < 1 << MATH_LOG_BITS; i++) {
        const double middle = FROM_BITS(MATH_LOG_START + ((2 * i + 1) << (51 - MATH_LOG_BITS)));
        const double grid = middle < 1 ? 0x1p7 : 0x1p8, inverse = rint(grid / middle) / grid;
        const long double logarithm = logl(inverse);
        math_tables.logs[i].inverse = inverse;
        math_tables.logs[i].head = 0 - rint((double)logarithm * 0x1p42) / 0x1p42;
        math_tables.logs[i].rest = (double)(0 - logarithm - math_tables.logs[i].head);
    }
}

static void fill_sines(void) {
    const int half = 1 << (MATH_SINE_BITS - 1);
    for (int i = 0; i <= half / 2; i++) {
        const long double sine = sinl(M_PIl * i / half);
        const MathSine positive = {(double)sine, (double)(sine - (double)sine)},
                       negative = {-positive.head, -positive.rest};
        math_tables.sines[half + i] = math_tables.sines[2 * half - i] = negative;
        math_tables.sines[i] = math_tables.sines[half - i] = math_tables.sines[2 * half + i] = positive;
        if (i) math_tables.sines[3 * half - i] = positive;
    }
}

static void fill_tables(void) {
    fill_powers();
    fill_logs();
    fill_sines();
    atomic_store(&has_formulas, true);
}

bool math_prepare_formulas(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (LIKELY(atomic_load_explicit(&has_formulas, memory_order_acquire))) return true;
    if (!__builtin_cpu_supports("fma")) return false;
    pthread_once(&once, fill_tables);
    return true;
}

static double library_sin(double x) {
    return fabs(x) < LARGE_ANGLE ? sin(x) : (double)sinl(x);
}

static double library_cos(double x) {
    return fabs(x) < LARGE_ANGLE ? cos(x) : (double)cosl(x);
}

// In double precision glibc's log10 can be off by two ulps.
static double library_log10(double x) {
    return (double)log10l(x);
}

#define ELEMENTARY(name, otherwise)                                      \
    USES_FMA static double fused_##name(double x) {                      \
        const Outcome outcome = formula_##name(NULL, x);                 \
        return LIKELY(outcome.is_valid) ? outcome.value : otherwise(x);  \
    }                                                                    \
    double java_##name(double x) {                                       \
        return math_prepare_formulas() ? fused_##name(x) : otherwise(x); \
    }

ELEMENTARY(sin, library_sin)
ELEMENTARY(cos, library_cos)
ELEMENTARY(exp, exp)
ELEMENTARY(log, log)
ELEMENTARY(log10, library_log10)

double java_tan(double x) {
    return fabs(x) < LARGE_ANGLE ? tan(x) : (double)tanl(x);
}

static double library_pow(double base, double exponent) {
    // C makes these 1.
    if (isnan(exponent) || (isinf(exponent) && fabs(base) == 1)) return NAN;
    if (exponent == 2) return base * base;
    if (exponent == 0.5 && base > 0) return sqrt(base);
    return exponent == 0 ? 1 : pow(base, exponent);
}

USES_FMA static double fused_pow(double base, double exponent) {
    const Outcome outcome = formula_pow(NULL, base, exponent);
    return LIKELY(outcome.is_valid) ? outcome.value : library_pow(base, exponent);
}

double java_pow(double base, double exponent) {
    // Java defines these by the power of the base's magnitude, to the last bit.
    if (base < 0 && isfinite(exponent) && exponent == rint(exponent)) {
        const double magnitude = java_pow(-base, exponent);
        return exponent / 2 == rint(exponent / 2) ? magnitude : -magnitude;
    }
    const bool is_general = base > 0 && exponent != 2 && exponent != 0.5;
    return is_general && math_prepare_formulas() ? fused_pow(base, exponent) : library_pow(base, exponent);
}

double java_drem(double dividend, double divisor) {
    // fmod takes a step for each bit of the quotient. While that is an exact integer, the rounded one is right or one
    // too large, and a fused multiply-add gives what is left exactly.
    const double x = fabs(dividend), y = fabs(divisor), quotient = x / y;
    if (!(quotient < 0x1p52) || isinf(y)) return fmod(dividend, divisor);
    const double rest = fma(-(double)(int64_t)quotient, y, x);
    return copysign(rest < 0 ? rest + y : rest, dividend);
}

float java_frem(float dividend, float divisor) {
    return (float)java_drem(dividend, divisor);
}
