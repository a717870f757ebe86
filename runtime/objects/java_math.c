// Arithmetic that every tier must do with the same bits. glibc's functions are within the one ulp that Math allows.
#include "runtime/objects/java_math.h"

#include <math.h>

double java_sin(double x) {
    return sin(x);
}

double java_cos(double x) {
    return cos(x);
}

double java_tan(double x) {
    return tan(x);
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
    return exponent == 0 ? 1 : pow(base, exponent);
}

double java_drem(double dividend, double divisor) {
    return fmod(dividend, divisor);
}

float java_frem(float dividend, float divisor) {
    return fmodf(dividend, divisor);
}
