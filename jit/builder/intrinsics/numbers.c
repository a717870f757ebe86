// Intrinsics for arithmetic.
#include "jit/builder/intrinsics/intrinsics.h"
#include "runtime/objects/java_math.h"

bool intrinsic_operation(Expansion *expansion) {
    Node shape = {.op = (IrOp)expansion->detail, .type = expansion->method->result_type};
    return intrinsic_give(expansion,
                          build_node(expansion->builder, shape, expansion->arguments, expansion->argument_count));
}

bool intrinsic_pure_leaf(Expansion *expansion) {
    return intrinsic_give(expansion, build_leaf(expansion->builder, (const void *)expansion->detail, LEAF_PURE,
                                                T_DOUBLE, expansion->arguments, expansion->argument_count));
}

// StrictMath's natives only compute, and ignore their JNIEnv and class, so they need no transition.
bool intrinsic_pure_native(Expansion *expansion) {
    Builder *builder = expansion->builder;
    const void *function = expansion->method->native_function;
    if (!function) return false;
    const int last = expansion->argument_count - 1;
    const NodeId unused = build_long(builder, 0);
    const NodeId arguments[] = {unused, unused, expansion->arguments[0], expansion->arguments[last]};
    return intrinsic_give(expansion, build_leaf(builder, function, LEAF_PURE, T_DOUBLE, arguments, 3 + last));
}

// A product is correctly rounded, and so is what java_pow gives for a square.
bool intrinsic_pow(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId base = expansion->arguments[0], exponent = expansion->arguments[1];
    if (exponent == build_constant(builder, T_DOUBLE, (Value){.d = 2}))
        return intrinsic_give(expansion, build_binary(builder, IR_MUL, base, base));
    return intrinsic_give(expansion, build_leaf(builder, java_pow, LEAF_PURE, T_DOUBLE, NODES(base, exponent)));
}

static bool give_exact(Expansion *expansion, IrOp op, NodeId left, NodeId right) {
    static const IrOp tests[] = {[IR_ADD] = IR_ADD_OVERFLOWS, [IR_SUB] = IR_SUB_OVERFLOWS, [IR_MUL] = IR_MUL_OVERFLOWS};
    Builder *builder = expansion->builder;
    NodeId overflows = BUILD(builder, ((Node){.op = tests[op], .type = T_INT}), left, right);
    intrinsic_require(expansion, build_compare(builder, COND_EQ, overflows, build_int(builder, 0)));
    return intrinsic_give(expansion, build_binary(builder, op, left, right));
}

bool intrinsic_exact(Expansion *expansion) {
    const BasicType *types = expansion->method->argument_types;
    if (types[0] != types[1]) return false;
    return give_exact(expansion, (IrOp)expansion->detail, expansion->arguments[0], expansion->arguments[1]);
}

bool intrinsic_exact_step(Expansion *expansion) {
    NodeId step = ir_constant(expansion->builder->graph, expansion->method->result_type, expansion->detail);
    return give_exact(expansion, IR_ADD, expansion->arguments[0], step);
}

bool intrinsic_negate_exact(Expansion *expansion) {
    NodeId zero = build_zero(expansion->builder, expansion->method->result_type);
    return give_exact(expansion, IR_SUB, zero, expansion->arguments[0]);
}

// A division must follow a guard, not a branch.
bool intrinsic_unsigned_division(Expansion *expansion) {
    Builder *builder = expansion->builder;
    if (scope_has_trapped(builder->scope, TRAP_INTRINSIC)) return false;
    NodeId dividend = expansion->arguments[0], divisor = expansion->arguments[1];
    NodeId zero = build_zero(builder, expansion->method->result_type);
    NodeId guard = intrinsic_require(expansion, build_compare(builder, COND_NE, divisor, zero));
    return intrinsic_give(expansion, build_division(builder, (IrOp)expansion->detail, dividend, divisor, guard));
}

bool intrinsic_reverse_two_bytes(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId swapped = build_unary(builder, IR_BYTE_SWAP, T_INT, expansion->arguments[0]);
    IrOp shift = expansion->method->result_type == T_CHAR ? IR_USHR : IR_SHR;
    return intrinsic_give(expansion, build_binary(builder, shift, swapped, build_int(builder, 16)));
}
