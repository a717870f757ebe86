// Intrinsics for Math's elementary functions. LLVM gets their formulas in line, and other code calls java_math.c.
#include "base/processor.h"
#include "jit/builder/intrinsics/intrinsics.h"

// A call that is rarer than this is not worth the time to compile its formula.
#define MIN_FREQUENCY 0.25F

typedef Builder Context;
typedef NodeId Real, Bits, Truth;

static NodeId build_lookup(Builder *builder, const double *column, NodeId row) {
    Node shape = {.op = IR_LOAD, .type = T_DOUBLE, .mode = T_DOUBLE, .aux = ALIAS_IMMUTABLE};
    return BUILD(builder, shape, ir_address(builder->graph, column), row);
}

#define FORMULA static inline
#define REAL(constant) build_constant(context, T_DOUBLE, (Value){.d = (constant)})
#define ADD(a, b) build_binary(context, IR_ADD, a, b)
#define SUB(a, b) build_binary(context, IR_SUB, a, b)
#define MUL(a, b) build_binary(context, IR_MUL, a, b)
#define FMA(a, b, c) build_node(context, (Node){.op = IR_FMA, .type = T_DOUBLE}, (const NodeId[]){a, b, c}, 3)
#define NEG(a) build_unary(context, IR_NEG, T_DOUBLE, a)
#define ABS(a) build_unary(context, IR_ABS, T_DOUBLE, a)
#define LESS(a, b) build_compare(context, COND_LT, a, b)
#define UNEQUAL(a, b) build_compare(context, COND_NE, a, b)
#define BOTH(a, b) build_binary(context, IR_AND, a, b)
#define BITS(constant) build_long(context, constant)
#define BITS_ADD ADD
#define BITS_SUB SUB
#define BITS_AND BOTH
#define BITS_BELOW(a, b) build_compare(context, COND_ULT, a, b)
#define SHIFT_LEFT(a, count) build_binary(context, IR_SHL, a, build_int(context, count))
#define SHIFT_RIGHT(a, count) build_binary(context, IR_SHR, a, build_int(context, count))
#define TO_BITS(a) build_unary(context, IR_BITCAST, T_LONG, a)
#define FROM_BITS(a) build_unary(context, IR_BITCAST, T_DOUBLE, a)
#define TO_REAL(a) build_unary(context, IR_CONVERT, T_DOUBLE, a)
#define LOOKUP(column, row) build_lookup(context, column, row)
#include "runtime/objects/math_formulas.h"

static bool wants_formula(const Expansion *expansion) {
    return expansion->builder->compilation->tier != TIER_FAST && expansion->frequency >= MIN_FREQUENCY &&
           processor_usable_instructions() >= INSTRUCTIONS_AVX2 &&
           premises_prepare(expansion->builder->compilation, math_prepare_formulas);
}

static NodeId call_function(const Expansion *expansion, const void *function) {
    return build_leaf(expansion->builder, function, LEAF_PURE, T_DOUBLE, expansion->arguments,
                      expansion->argument_count);
}

static NodeId outcome_or_call(const Expansion *expansion, Outcome outcome, const void *function) {
    Builder *builder = expansion->builder;
    Merge done = {0};
    Path unusual = path_fork(builder, outcome.is_valid, LIKELY_PROBABILITY);
    merge_add(builder, &done, outcome.value);
    builder->path = unusual;
    merge_add(builder, &done, call_function(expansion, function));
    return merge_finish(builder, &done);
}

bool intrinsic_elementary(Expansion *expansion) {
    static const struct {
        double (*function)(double);
        Outcome (*formula)(Context *, Real);
    } formulas[] = {{java_exp, formula_exp},
                    {java_log, formula_log},
                    {java_log10, formula_log10},
                    {java_sin, formula_sin},
                    {java_cos, formula_cos}};
    Builder *context = expansion->builder;
    double (*function)(double) = (double (*)(double))expansion->detail;
    NodeId x = expansion->arguments[0];
    if (value_is_constant(context, x))
        return intrinsic_give(expansion, REAL(function((Value){.j = value_node(context, x)->constant}.d)));
    for (size_t i = 0; i < COUNT_OF(formulas); i++)
        if (formulas[i].function == function && wants_formula(expansion))
            return intrinsic_give(expansion, outcome_or_call(expansion, formulas[i].formula(context, x), function));
    return intrinsic_give(expansion, call_function(expansion, function));
}

// A product is correctly rounded, and so is what java_pow gives for a square.
bool intrinsic_pow(Expansion *expansion) {
    Builder *context = expansion->builder;
    NodeId base = expansion->arguments[0], exponent = expansion->arguments[1];
    if (exponent == REAL(2)) return intrinsic_give(expansion, MUL(base, base));
    if (exponent == REAL(0.5) || !wants_formula(expansion))
        return intrinsic_give(expansion, call_function(expansion, java_pow));
    return intrinsic_give(expansion, outcome_or_call(expansion, formula_pow(context, base, exponent), java_pow));
}
