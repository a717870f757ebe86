// Arithmetic that every tier must do with the same bits. Compiled code calls these as leaf functions.
#pragma once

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

double java_sin(double x);
double java_cos(double x);
double java_tan(double x);
double java_exp(double x);
double java_log(double x);
double java_log10(double x);
double java_pow(double base, double exponent);
double java_drem(double dividend, double divisor);
float java_frem(float dividend, float divisor);
