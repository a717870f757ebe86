// Arithmetic that every tier must do with the same bits. glibc's functions are within the one ulp that Math allows.
#include "runtime/objects/java_math.h"

#include <math.h>

// Past this, glibc reduces a double too coarsely for a result that is nearly zero.
#define LARGE_ANGLE 1e8

double java_sin(double x) {
    return fabs(x) < LARGE_ANGLE ? sin(x) : (double)sinl(x);
}

double java_cos(double x) {
    return fabs(x) < LARGE_ANGLE ? cos(x) : (double)cosl(x);
}

double java_tan(double x) {
    return fabs(x) < LARGE_ANGLE ? tan(x) : (double)tanl(x);
}

double java_exp(double x) {
    return exp(x);
}

double java_log(double x) {
    return log(x);
}

double java_log10(double x) {
    // In double precision glibc's log10 can be off by two ulps.
    return (double)log10l(x);
}

double java_pow(double base, double exponent) {
    // C makes these 1.
    if (isnan(exponent) || (isinf(exponent) && fabs(base) == 1)) return NAN;
    if (exponent == 2) return base * base;
    if (exponent == 0.5 && base > 0) return sqrt(base);
    return exponent == 0 ? 1 : pow(base, exponent);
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
