// Intrinsics for arithmetic.
#include "base/processor.h"
#include "jit/builder/intrinsics/intrinsics.h"
#include "runtime/classes/loader.h"

bool intrinsic_operation(Expansion *expansion) {
    Node shape = {.op = (IrOp)expansion->detail, .type = type_widened(expansion->method->result_type)};
    return intrinsic_give(expansion,
                          build_node(expansion->builder, shape, expansion->arguments, expansion->argument_count));
}

bool intrinsic_avx2_operation(Expansion *expansion) {
    return processor_usable_instructions() >= INSTRUCTIONS_AVX2 && intrinsic_operation(expansion);
}

// A function of strict_math.h, if there is one, is tried first. What it leaves goes to the method, or straight to its
// native: those only compute, and ignore their JNIEnv and class, so they need no transition.
bool intrinsic_strict(Expansion *expansion) {
    Builder *builder = expansion->builder;
    const void *native = expansion->method->native_function, *quick = (const void *)expansion->detail;
    if (expansion->method->kind == METHOD_NATIVE ? !native : !quick) return false;
    if (native) premises_note_native(builder->compilation, expansion->method, native);
    Merge done = {0};
    if (quick) {
        NodeId result =
            build_leaf(builder, quick, LEAF_PURE, T_DOUBLE, expansion->arguments, expansion->argument_count);
        NodeId is_number = build_compare(builder, COND_EQ, result, result);
        if (!native) {
            intrinsic_require(expansion, is_number);
            return intrinsic_give(expansion, result);
        }
        Path declined = path_fork(builder, is_number, LIKELY_PROBABILITY);
        merge_add(builder, &done, result);
        builder->path = declined;
    }
    const int last = expansion->argument_count - 1;
    const NodeId unused = build_long(builder, 0);
    const NodeId arguments[] = {unused, unused, expansion->arguments[0], expansion->arguments[last]};
    merge_add(builder, &done, build_leaf(builder, native, LEAF_PURE, T_DOUBLE, arguments, 3 + last));
    return intrinsic_give(expansion, merge_finish(builder, &done));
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

// floorMod and floorDiv by a positive divisor, without the branch on the sign.
bool intrinsic_floor_division(Expansion *expansion) {
    Builder *builder = expansion->builder;
    const BasicType *types = expansion->method->argument_types;
    if (types[0] != types[1] || scope_has_trapped(builder->scope, TRAP_INTRINSIC)) return false;
    const bool is_remainder = expansion->detail == IR_REM;
    NodeId dividend = expansion->arguments[0], divisor = expansion->arguments[1];
    const int64_t constant = value_is_constant(builder, divisor) ? value_node(builder, divisor)->constant : 0;
    if (constant > 0 && !(constant & (constant - 1)))
        return intrinsic_give(
            expansion,
            is_remainder ? build_binary(builder, IR_AND, dividend, ir_constant(builder->graph, types[0], constant - 1))
                         : build_binary(builder, IR_SHR, dividend, build_int(builder, __builtin_ctzll(constant))));
    NodeId guard =
        intrinsic_require(expansion, build_compare(builder, COND_GT, divisor, build_zero(builder, types[0])));
    NodeId rest = build_division(builder, IR_REM, dividend, divisor, guard);
    NodeId sign = build_binary(builder, IR_SHR, rest, build_int(builder, types[0] == T_INT ? 31 : 63));
    if (is_remainder)
        return intrinsic_give(expansion,
                              build_binary(builder, IR_ADD, rest, build_binary(builder, IR_AND, sign, divisor)));
    return intrinsic_give(
        expansion, build_binary(builder, IR_ADD, build_division(builder, IR_DIV, dividend, divisor, guard), sign));
}

// Adding a half first would round twice. Without AVX a floor is a call, and the library's shifts are quicker.
bool intrinsic_round(Expansion *expansion) {
    Builder *builder = expansion->builder;
    if (processor_usable_instructions() < INSTRUCTIONS_AVX2) return false;
    const BasicType type = expansion->method->argument_types[0], result_type = expansion->method->result_type;
    NodeId below = build_unary(builder, IR_FLOOR, type, expansion->arguments[0]);
    NodeId half = build_constant(builder, type, type == T_FLOAT ? (Value){.f = 0.5F} : (Value){.d = 0.5});
    NodeId goes_up =
        build_compare(builder, COND_GE, build_binary(builder, IR_SUB, expansion->arguments[0], below), half);
    return intrinsic_give(expansion, build_binary(builder, IR_ADD, build_unary(builder, IR_CONVERT, result_type, below),
                                                  build_unary(builder, IR_CONVERT, result_type, goes_up)));
}

bool intrinsic_reverse_two_bytes(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId swapped = build_unary(builder, IR_BYTE_SWAP, T_INT, expansion->arguments[0]);
    IrOp shift = expansion->method->result_type == T_CHAR ? IR_USHR : IR_SHR;
    return intrinsic_give(expansion, build_binary(builder, shift, swapped, build_int(builder, 16)));
}

enum { RANDOM_STATE_BITS = 48 };

// The step that Random's specification gives.
static NodeId next_random_state(Builder *builder, NodeId state) {
    state = build_binary(builder, IR_MUL, state, build_long(builder, 0x5deece66d));
    state = build_binary(builder, IR_ADD, state, build_long(builder, 0xb));
    return build_binary(builder, IR_AND, state, build_long(builder, (1L << RANDOM_STATE_BITS) - 1));
}

// Random.next(bits), as a long.
static NodeId random_bits(Builder *builder, NodeId state, int bits) {
    NodeId top = build_binary(builder, IR_USHR, state, build_int(builder, RANDOM_STATE_BITS - bits));
    return build_unary(builder, IR_CONVERT, T_LONG, build_unary(builder, IR_CONVERT, T_INT, top));
}

// Random.nextLong and nextDouble take two steps. One atomic update makes both, as if no other thread came between.
bool intrinsic_random_pair(Expansion *expansion) {
    Builder *builder = expansion->builder;
    Class *random = expansion->method->holder;
    const Class *atomic = loader_find_loaded(boot_loader, SYMBOL("java/util/concurrent/atomic/AtomicLong"));
    const Class *bound = value_stamp(builder, expansion->arguments[0]).klass;
    if (!atomic || !build_is_initialized(builder, atomic) ||
        (bound && bound != random && class_is_subtype(bound, random)) ||
        scope_has_trapped(builder->scope, TRAP_INTRINSIC))
        return false;
    intrinsic_require(expansion, build_has_class(builder, expansion->arguments[0], random));
    const Field *seed = class_declared_field(random, SYMBOL("seed"), NULL),
                *value = class_declared_field(atomic, SYMBOL("value"), NULL);
    NodeId cell =
        intrinsic_require_non_null(expansion, build_field_load(builder, expansion->arguments[0], seed, ORDERING_PLAIN));
    NodeId old = build_field_load(builder, cell, value, ORDERING_VOLATILE);
    NodeId first = next_random_state(builder, old), second = next_random_state(builder, first);
    Node shape = {.op = IR_COMPARE_EXCHANGE,
                  .type = T_LONG,
                  .mode = T_LONG,
                  .ordering = ORDERING_VOLATILE,
                  .aux = alias_of_field(value)};
    NodeId found = BUILD(builder, shape, cell, build_long(builder, value->offset), old, second);
    intrinsic_prefer(expansion, build_compare(builder, COND_EQ, found, old));
    const bool is_long = expansion->method->result_type == T_LONG;
    const int high_bits = is_long ? 32 : 26, low_bits = is_long ? 32 : 27;
    NodeId bits = build_binary(builder, IR_SHL, random_bits(builder, first, high_bits), build_int(builder, low_bits));
    bits = build_binary(builder, IR_ADD, bits, random_bits(builder, second, low_bits));
    if (is_long) return intrinsic_give(expansion, bits);
    NodeId unit = build_constant(builder, T_DOUBLE, (Value){.d = 0x1p-53});
    return intrinsic_give(expansion,
                          build_binary(builder, IR_MUL, build_unary(builder, IR_CONVERT, T_DOUBLE, bits), unit));
}
