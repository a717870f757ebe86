// Arithmetic that every tier must do with the same bits. Compiled code calls these as leaf functions.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Java's casts saturate, and turn NaN into zero.
static inline int64_t java_to_long(double value) {
    if (value >= 0x1p63) return INT64_MAX;
    if (value <= -0x1p63) return INT64_MIN;
    return __builtin_isnan(value) ? 0 : (int64_t)value;
}

static inline int32_t java_to_int(double value) {
    if (value >= INT32_MAX) return INT32_MAX;
    if (value <= INT32_MIN) return INT32_MIN;
    return __builtin_isnan(value) ? 0 : (int32_t)value;
}

// The tables of math_formulas.h have 1 << bits points in each doubling, or in each turn.
enum { MATH_EXP_BITS = 7, MATH_LOG_BITS = 7, MATH_SINE_BITS = 8 };
// The bits of the double where the logarithms' intervals start. It is near the root of a half, and puts 1 inside one.
#define MATH_LOG_START 0x3fe6b00000000000

typedef struct {
    double head, rest;
} MathSine;

typedef struct {
    struct {
        double head, relative_rest;
    } powers[1 << MATH_EXP_BITS];
    struct {
        _Alignas(32) double inverse; // Of a point in the interval, whose logarithm follows.
        double head, rest;
    } logs[1 << MATH_LOG_BITS];
    MathSine sines[3 << (MATH_SINE_BITS - 1)]; // A turn and a half.
} MathTables;

extern MathTables math_tables;

// Fills the tables, and returns whether this processor uses the formulas. They need a fused multiply-add.
bool math_prepare_formulas(void);

double java_sin(double x);
double java_cos(double x);
double java_tan(double x);
double java_exp(double x);
double java_log(double x);
double java_log10(double x);
double java_pow(double base, double exponent);
double java_drem(double dividend, double divisor);
float java_frem(float dividend, float divisor);

// Float.floatToFloat16 and float16ToFloat, which treat a NaN as the processor does.
static inline int32_t java_to_half(float value) {
    return __builtin_bit_cast(int16_t, (_Float16)value);
}

static inline float java_from_half(int32_t bits) {
    return (float)__builtin_bit_cast(_Float16, (int16_t)bits);
}
