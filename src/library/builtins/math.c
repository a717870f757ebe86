// Floating-point builtins. Those of Math replace bytecode, so that every tier computes the same bits.
#include "runtime/objects/java_math.h"
#include "src/library/builtins.h"

#include <math.h>

#define UNARY(name, function)                     \
    static Value math_##name(Value *args) {       \
        return (Value){.d = function(args[0].d)}; \
    }

UNARY(sin, java_sin)
UNARY(cos, java_cos)
UNARY(tan, java_tan)
UNARY(exp, java_exp)
UNARY(log, java_log)
UNARY(log10, java_log10)
UNARY(sqrt, sqrt)

static Value math_pow(Value *args) {
    return (Value){.d = java_pow(args[0].d, args[2].d)};
}

static Value math_fma_double(Value *args) {
    return (Value){.d = fma(args[0].d, args[2].d, args[4].d)};
}

static Value math_fma_float(Value *args) {
    return (Value){.f = fmaf(args[0].f, args[1].f, args[2].f)};
}

static Value float_to_half(Value *args) {
    return (Value){.j = java_to_half(args[0].f)};
}

static Value float_from_half(Value *args) {
    return (Value){.f = java_from_half(args[0].i)};
}

// A Value is a union, so its bits are already both an integer and a floating-point number.
static Value same_bits(Value *args) {
    return args[0];
}

#define MATH "java/lang/Math"

const BuiltinEntry math_builtins[] = {
    {MATH, "sin", "(D)D", math_sin},
    {MATH, "cos", "(D)D", math_cos},
    {MATH, "tan", "(D)D", math_tan},
    {MATH, "exp", "(D)D", math_exp},
    {MATH, "log", "(D)D", math_log},
    {MATH, "log10", "(D)D", math_log10},
    {MATH, "sqrt", "(D)D", math_sqrt},
    {MATH, "pow", "(DD)D", math_pow},
    {MATH, "fma", "(DDD)D", math_fma_double},
    {MATH, "fma", "(FFF)F", math_fma_float},
    {"java/lang/StrictMath", "sqrt", "(D)D", math_sqrt},
    {"java/lang/Float", "floatToFloat16", NULL, float_to_half},
    {"java/lang/Float", "float16ToFloat", NULL, float_from_half},
    {"java/lang/Float", "floatToRawIntBits", NULL, same_bits},
    {"java/lang/Float", "intBitsToFloat", NULL, same_bits},
    {"java/lang/Double", "doubleToRawLongBits", NULL, same_bits},
    {"java/lang/Double", "longBitsToDouble", NULL, same_bits},
    {0},
};
