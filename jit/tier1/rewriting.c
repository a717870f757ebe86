// Rewrites division by a constant as multiplication, and makes C calls of what an older processor cannot do.
#include "base/processor.h"
#include "jit/ir/fold.h"
#include "jit/tier1/selection.h"
#include "runtime/objects/java_math.h"

#include <immintrin.h>
#include <math.h>

static int bits_of(BasicType type) {
    return 8 << type_shift(type);
}

static NodeId shifted(const Cursor *cursor, IrOp op, NodeId value, int count) {
    return ir_binary(cursor, op, value, ir_constant(cursor->graph, T_INT, count));
}

// A negative dividend is first raised by the divisor less one, so that the shift rounds towards zero.
static NodeId divide_by_power_of_two(const Cursor *cursor, NodeId dividend, int power) {
    int bits = bits_of(ir_type(cursor->graph, dividend));
    NodeId bias = shifted(cursor, IR_USHR, shifted(cursor, IR_SHR, dividend, bits - 1), bits - power);
    return shifted(cursor, IR_SHR, ir_binary(cursor, IR_ADD, dividend, bias), power);
}

// Granlund and Montgomery's method. With 2^power just above the divisor, the reciprocal scaled by 2^(bits - 1 + power)
// and rounded up has `bits` bits, and its product with any dividend is too large by less than one part in the divisor.
static NodeId divide_by_reciprocal(const Cursor *cursor, NodeId dividend, uint64_t divisor) {
    Graph *graph = cursor->graph;
    int bits = bits_of(ir_type(graph, dividend)), power = 64 - __builtin_clzl(divisor);
    int64_t reciprocal = (int64_t)((((unsigned __int128)1 << (bits - 1 + power)) / divisor) + 1);
    NodeId factor = ir_constant(graph, T_LONG, reciprocal), floored;
    if (bits == 32) {
        NodeId product = ir_binary(cursor, IR_MUL, ir_unary(cursor, IR_CONVERT, T_LONG, dividend), factor);
        floored = ir_unary(cursor, IR_CONVERT, T_INT, shifted(cursor, IR_SHR, product, bits - 1 + power));
    } else {
        // As a signed number the factor is 2^64 too small, which adding the dividend makes up for.
        NodeId high = ir_binary(cursor, IR_ADD, ir_binary(cursor, IR_MUL_HIGH, dividend, factor), dividend);
        floored = shifted(cursor, IR_SHR, high, power - 1);
    }
    if (ir_range(graph, dividend).low >= 0) return floored;
    return ir_binary(cursor, IR_SUB, floored, shifted(cursor, IR_SHR, dividend, bits - 1));
}

static void rewrite_division(Graph *graph, NodeId id) {
    NodeId dividend = ir_input(graph, id, 0), divisor = ir_input(graph, id, 1);
    BasicType type = ir_type(graph, id);
    if (type_is_floating(type) || !ir_is_constant(graph, divisor)) return;
    int64_t constant = ir_node(graph, divisor)->constant;
    uint64_t magnitude = constant < 0 ? -(uint64_t)constant : (uint64_t)constant;
    if (magnitude < 2) return;
    Cursor cursor = ir_before(graph, id);
    NodeId quotient = magnitude & (magnitude - 1)
                          ? divide_by_reciprocal(&cursor, dividend, magnitude)
                          : divide_by_power_of_two(&cursor, dividend, __builtin_ctzl(magnitude));
    if (constant < 0) quotient = ir_unary(&cursor, IR_NEG, type, quotient);
    if (ir_op(graph, id) == IR_DIV)
        ir_replace(graph, id, quotient);
    else
        ir_replace(graph, id, ir_binary(&cursor, IR_SUB, dividend, ir_binary(&cursor, IR_MUL, quotient, divisor)));
}

#define BIT_FUNCTIONS(Type, bits)                                  \
    USES_AVX2 static Type compress_##bits(Type value, Type mask) { \
        return _pext_u##bits(value, mask);                         \
    }                                                              \
    USES_AVX2 static Type expand_##bits(Type value, Type mask) {   \
        return _pdep_u##bits(value, mask);                         \
    }                                                              \
    static int32_t bit_count_##bits(Type value) {                  \
        return __builtin_popcountg(value);                         \
    }                                                              \
    static int32_t leading_zeros_##bits(Type value) {              \
        return __builtin_clzg(value, bits);                        \
    }                                                              \
    static int32_t trailing_zeros_##bits(Type value) {             \
        return __builtin_ctzg(value, bits);                        \
    }
BIT_FUNCTIONS(uint32_t, 32)
BIT_FUNCTIONS(uint64_t, 64)

USES_AVX2 static int32_t to_half(float value) {
    return java_to_half(value);
}

USES_AVX2 static float from_half(int32_t bits) {
    return java_from_half(bits);
}

// Both are for operands of 32 and of 64 bits. The first has operations that are too rare to have an emitter.
static const void *const rare_functions[IR_OP_COUNT][2] = {
    [IR_COMPRESS_BITS] = {compress_32, compress_64},
    [IR_EXPAND_BITS] = {expand_32, expand_64},
    [IR_TO_HALF] = {to_half},
    [IR_FROM_HALF] = {from_half},
};
static const void *const functions_before_avx[IR_OP_COUNT][2] = {
    [IR_FMA] = {fmaf, fma},
    [IR_FLOOR] = {floorf, floor},
    [IR_CEIL] = {ceilf, ceil},
    [IR_RINT] = {rintf, rint},
    [IR_BIT_COUNT] = {bit_count_32, bit_count_64},
    [IR_LEADING_ZEROS] = {leading_zeros_32, leading_zeros_64},
    [IR_TRAILING_ZEROS] = {trailing_zeros_32, trailing_zeros_64},
};

static void rewrite(Graph *graph, NodeId id, bool has_avx) {
    Node *node = ir_node(graph, id);
    const void *const *functions = (has_avx ? rare_functions : functions_before_avx)[node->op];
    if (node->op == IR_DIV || node->op == IR_REM) {
        rewrite_division(graph, id);
    } else if (node->op == IR_CONVERT && node->type == T_LONG) {
        NodeId value = ir_input(graph, id, 0);
        if (ir_type(graph, value) == T_INT && ir_range(graph, value).low >= 0) node->op = IR_ZERO_EXTEND;
    } else if (functions[0]) {
        node->constant = (intptr_t)functions[type_slots(ir_type(graph, ir_input(graph, id, 0))) - 1];
        node->op = IR_LEAF_CALL;
        node->mode = LEAF_PURE;
    }
}

void rewrite_for_machine(Graph *graph, bool has_avx) {
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) rewrite(graph, id, has_avx);
}
