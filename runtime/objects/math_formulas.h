// The formulas for Math's exp, log, log10, pow, sin and cos on ordinary arguments, written once for two kinds of value.
// java_math.c computes with them, and the graph builder makes IR of them, so every tier gets the same bits.
//
// Each splits its argument into a point whose value is in a table, as the sum of two doubles, and a small rest for
// which a few terms of Taylor's series do. Only the last addition rounds by much, so the error is below 0.6 ulp. There
// are no branches: any argument reads inside the tables, and the outcome says whether its value may be used.
//
// The includer defines FORMULA, the types Context, Real, Bits and Truth, and the operations in capitals. Those may use
// `context`.
#pragma once

#include "runtime/objects/java_math.h"

typedef struct {
    Real value;
    Truth is_valid;
} Outcome;

// Adding this rounds to an integer, which is left in the low bits.
#define ROUNDER 0x1.8p52
// A byte offset in a table of 1 << log_count rows with 1 << log_size bytes each.
#define ROW(index, log_count, log_size) SHIFT_LEFT(BITS_AND(index, BITS((1 << (log_count)) - 1)), log_size)
#define LINE(x, constant, slope) FMA(x, REAL(slope), REAL(constant))

// exp(x + *extra), where any extra is below the last place of x.
FORMULA Real exp_of_sum(Context *context, Real x, const Real *extra) {
    const double steps = 1 << MATH_EXP_BITS;
    const Real rounded = FMA(x, REAL(0x1.71547652b82fep0 * steps), REAL(ROUNDER)), k = SUB(rounded, REAL(ROUNDER));
    const Real coarse = FMA(k, REAL(-0x1.62e42fefa39efp-1 / steps), x);
    const Real r = FMA(k, REAL(-0x1.abc9e3b39803fp-56 / steps), extra ? ADD(coarse, *extra) : coarse), r2 = MUL(r, r);
    const Bits row = ROW(TO_BITS(rounded), MATH_EXP_BITS, 4);
    const Bits exponent = SHIFT_LEFT(SHIFT_RIGHT(TO_BITS(rounded), MATH_EXP_BITS), 52);
    const Real power = FROM_BITS(BITS_ADD(TO_BITS(LOOKUP(&math_tables.powers[0].head, row)), exponent));
    const Real series = FMA(r2, LINE(r, 1.0 / 24, 1.0 / 120), LINE(r, 1.0 / 2, 1.0 / 6));
    return FMA(power, FMA(r2, series, ADD(r, LOOKUP(&math_tables.powers[0].relative_rest, row))), power);
}

FORMULA Outcome formula_exp(Context *context, Real x) {
    return (Outcome){exp_of_sum(context, x, NULL), LESS(ABS(x), REAL(700))};
}

// A logarithm is head + rest + (log(1 + r) - r).
typedef struct {
    Real head, rest, r;
    Truth is_valid;
} Logarithm;

FORMULA Logarithm reduce_logarithm(Context *context, Real x) {
    const Bits offset = BITS_SUB(TO_BITS(x), BITS(MATH_LOG_START)), exponent = SHIFT_RIGHT(offset, 52);
    const Bits row = ROW(SHIFT_RIGHT(offset, 52 - MATH_LOG_BITS), MATH_LOG_BITS, 5);
    const Real near_one = FROM_BITS(BITS_SUB(TO_BITS(x), SHIFT_LEFT(exponent, 52))), k = TO_REAL(exponent);
    // Both of these are exact, since their factors have few bits.
    const Real r = FMA(near_one, LOOKUP(&math_tables.logs[0].inverse, row), REAL(-1));
    const Real point = FMA(k, REAL(0x1.62e42fefa38p-1), LOOKUP(&math_tables.logs[0].head, row)), head = ADD(point, r);
    const Real point_rest = FMA(k, REAL(0x1.ef35793c7673p-45), LOOKUP(&math_tables.logs[0].rest, row));
    const Truth is_normal = BITS_BELOW(BITS_SUB(TO_BITS(x), BITS(1L << 52)), BITS(0x7feL << 52));
    return (Logarithm){head, ADD(ADD(SUB(point, head), r), point_rest), r, is_normal};
}

// (log(1 + r) - r + r^2 / 2) / r^3, where `sixth` stands for the terms from r^4 on.
FORMULA Real log_series(Context *context, Real r, Real sixth) {
    const Real r2 = MUL(r, r);
    return FMA(r2, FMA(r2, sixth, LINE(r, 1.0 / 5, -1.0 / 6)), LINE(r, 1.0 / 3, -1.0 / 4));
}

// What a logarithm has beyond its head.
FORMULA Real log_tail(Context *context, Logarithm parts) {
    const Real r = parts.r, series = FMA(r, log_series(context, r, LINE(r, 1.0 / 7, -1.0 / 8)), REAL(-0.5));
    return FMA(MUL(r, r), series, parts.rest);
}

FORMULA Outcome formula_log(Context *context, Real x) {
    const Logarithm parts = reduce_logarithm(context, x);
    return (Outcome){ADD(parts.head, log_tail(context, parts)), parts.is_valid};
}

FORMULA Outcome formula_log10(Context *context, Real x) {
    const Logarithm parts = reduce_logarithm(context, x);
    const Real factor = REAL(0x1.bcb7b1526e50ep-2), factor_rest = REAL(0x1.95355baaafad3p-57);
    return (Outcome){FMA(parts.head, factor, FMA(log_tail(context, parts), factor, MUL(parts.head, factor_rest))),
                     parts.is_valid};
}

// The logarithm's error grows by the exponent, so its square term is exact too, and large results are left out.
// Squares and square roots have better ways.
FORMULA Outcome formula_pow(Context *context, Real x, Real y) {
    const Logarithm parts = reduce_logarithm(context, x);
    const Real r = parts.r, r2 = MUL(r, r), half = MUL(r, REAL(-0.5)), most = FMA(half, r, parts.head);
    const Real series = log_series(context, r, FMA(r2, REAL(1.0 / 9), LINE(r, 1.0 / 7, -1.0 / 8)));
    const Real rest = FMA(MUL(r2, r), series, ADD(parts.rest, FMA(half, r, SUB(parts.head, most))));
    const Real head = ADD(most, rest), product = MUL(y, head);
    const Real extra = FMA(y, ADD(SUB(most, head), rest), FMA(y, head, NEG(product)));
    const Truth is_general = BOTH(UNEQUAL(y, REAL(2)), UNEQUAL(y, REAL(0.5)));
    return (Outcome){exp_of_sum(context, product, &extra),
                     BOTH(BOTH(parts.is_valid, is_general), LESS(ABS(product), REAL(40)))};
}

// The sine of x plus some quarter turns. Two doubles of pi do not suffice for a result that is very near zero.
FORMULA Outcome turned_sine(Context *context, Real x, int64_t turns) {
    const int64_t steps = 1 << MATH_SINE_BITS, quarter = steps / 4;
    const Real rounded = FMA(x, REAL(0x1.45f306dc9c883p-3 * steps), REAL(ROUNDER)), k = SUB(rounded, REAL(ROUNDER));
    const Real coarse = FMA(k, REAL(-0x1.921fb54442d18p2 / steps), x),
               fine = MUL(k, REAL(-0x1.1a62633145c07p-52 / steps));
    const Real r = ADD(coarse, fine), r2 = MUL(r, r);
    const Bits row = ROW(TO_BITS(rounded), MATH_SINE_BITS, 4);
    const MathSine *sines = math_tables.sines + turns * quarter, *cosines = sines + quarter;
    const Real sine = LOOKUP(&sines->head, row), cosine = LOOKUP(&cosines->head, row), head = FMA(cosine, coarse, sine);
    const Real even = MUL(r2, FMA(r2, LINE(r2, 1.0 / 24, -1.0 / 720), REAL(-1.0 / 2)));
    const Real odd = FMA(MUL(r2, r), FMA(r2, LINE(r2, 1.0 / 120, -1.0 / 5040), REAL(-1.0 / 6)), fine);
    const Real lost =
        ADD(FMA(cosine, coarse, SUB(sine, head)), FMA(LOOKUP(&cosines->rest, row), r, LOOKUP(&sines->rest, row)));
    const Real value = ADD(head, FMA(sine, even, FMA(cosine, odd, lost)));
    return (Outcome){value, BOTH(LESS(ABS(x), REAL(0x1p30)), LESS(ABS(x), MUL(ABS(value), REAL(0x1p42))))};
}

FORMULA Outcome formula_sin(Context *context, Real x) {
    return turned_sine(context, x, 0);
}

FORMULA Outcome formula_cos(Context *context, Real x) {
    return turned_sine(context, x, 1);
}
