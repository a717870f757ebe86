// Evaluates operations whose inputs are all constants, exactly as Java does.
#include "jit/ir/fold.h"

#include <math.h>

static double floating_value(const Node *constant) {
    Value value = {.j = constant->constant};
    return constant->type == T_FLOAT ? value.f : value.d;
}

// Which NaN an operation gives is left to the processor.
static NodeId floating_constant(Graph *graph, BasicType type, double number) {
    if (isnan(number)) return NOT_FOLDED;
    Value value = type == T_FLOAT ? (Value){.f = (float)number} : (Value){.d = number};
    return ir_constant(graph, type, type == T_FLOAT ? value.i : value.j);
}

// A double is so much wider than a float that rounding these results twice gives the same float as rounding once.
static NodeId fold_floating(Graph *graph, IrOp op, BasicType type, double a, double b) {
    switch (op) {
    case IR_ADD: return floating_constant(graph, type, a + b);
    case IR_SUB: return floating_constant(graph, type, a - b);
    case IR_MUL: return floating_constant(graph, type, a * b);
    case IR_DIV: return floating_constant(graph, type, a / b);
    case IR_NEG: return floating_constant(graph, type, -a);
    case IR_ABS: return floating_constant(graph, type, __builtin_fabs(a));
    case IR_SQRT: return floating_constant(graph, type, __builtin_sqrt(a));
    default: return NOT_FOLDED;
    }
}

static bool fits(BasicType type, __int128 value) {
    return type == T_INT ? value == (int32_t)value : value == (int64_t)value;
}

static NodeId fold_integers(Graph *graph, const Node *shape, BasicType type, int64_t left, int64_t right) {
    int width = type == T_INT ? 32 : 64, count = right & (width - 1);
    uint64_t mask = UINT64_MAX >> (64 - width), bits = left & mask;
    __int128 a = left, b = right, result;
    if (ir_is_division(shape->op) && b == 0) return NOT_FOLDED;
    switch (shape->op) {
    case IR_ADD: result = a + b; break;
    case IR_SUB: result = a - b; break;
    case IR_MUL: result = a * b; break;
    case IR_DIV: result = a / b; break;
    case IR_REM: result = a % b; break;
    case IR_UDIV: result = bits / (right & mask); break;
    case IR_UREM: result = bits % (right & mask); break;
    case IR_NEG: result = -a; break;
    case IR_AND: result = a & b; break;
    case IR_OR: result = a | b; break;
    case IR_XOR: result = a ^ b; break;
    case IR_SHL: result = bits << count; break;
    case IR_SHR: result = a >> count; break;
    case IR_USHR: result = bits >> count; break;
    case IR_MIN: result = MIN(a, b); break;
    case IR_MAX: result = MAX(a, b); break;
    case IR_ABS: result = MAX(a, -a); break;
    case IR_MUL_HIGH: result = a * b >> 64; break;
    case IR_BIT_COUNT: result = __builtin_popcountl(bits); break;
    case IR_LEADING_ZEROS: result = __builtin_clzg(bits, 64) - (64 - width); break;
    case IR_TRAILING_ZEROS: result = __builtin_ctzg(bits, width); break;
    case IR_BYTE_SWAP: result = __builtin_bswap64(bits) >> (64 - width); break;
    case IR_ADD_OVERFLOWS: result = !fits(type, a + b); break;
    case IR_SUB_OVERFLOWS: result = !fits(type, a - b); break;
    case IR_MUL_OVERFLOWS: result = !fits(type, a * b); break;
    case IR_ZERO_EXTEND: result = bits; break;
    case IR_NARROW: result = type_narrow(shape->mode, (int32_t)left); break;
    default: return NOT_FOLDED;
    }
    return ir_constant(graph, shape->type, (int64_t)result);
}

static NodeId fold_conversion(Graph *graph, BasicType type, const Node *source) {
    if (!type_is_floating(source->type)) {
        if (type == T_FLOAT) return floating_constant(graph, type, (float)source->constant);
        if (type == T_DOUBLE) return floating_constant(graph, type, (double)source->constant);
        return ir_constant(graph, type, source->constant);
    }
    double number = floating_value(source);
    if (type_is_floating(type)) return floating_constant(graph, type, number);
    Range range = range_of_type(type);
    if (number <= (double)range.low) return ir_constant(graph, type, range.low);
    if (number >= (double)range.high) return ir_constant(graph, type, range.high);
    return ir_constant(graph, type, isnan(number) ? 0 : (int64_t)number);
}

static NodeId fold_comparison(Graph *graph, const Node *shape, const Node *left, const Node *right) {
    bool is_order = shape->op == IR_ORDER, is_unsigned = !is_order && condition_is_unsigned(shape->mode);
    int order;
    if (type_is_floating(left->type)) {
        double a = floating_value(left), b = floating_value(right);
        if (isunordered(a, b))
            return ir_constant(graph, T_INT, is_order ? shape->constant : is_unsigned || shape->mode == COND_NE);
        order = (a > b) - (a < b);
    } else {
        uint64_t bias = is_unsigned ? 0 : 1UL << 63, a = left->constant + bias, b = right->constant + bias;
        order = (a > b) - (a < b);
    }
    return ir_constant(graph, T_INT, is_order ? order : condition_outcomes(shape->mode) >> (order + 1) & 1);
}

NodeId fold_constants(Graph *graph, const Node *shape, NodeId left, NodeId right) {
    Node a = *ir_node(graph, left), b = *ir_node(graph, right);
    switch (shape->op) {
    case IR_CONVERT: return fold_conversion(graph, shape->type, &a);
    case IR_BITCAST: return ir_constant(graph, shape->type, a.constant);
    case IR_COMPARE:
    case IR_ORDER: return fold_comparison(graph, shape, &a, &b);
    default:
        if (type_is_floating(a.type))
            return fold_floating(graph, shape->op, a.type, floating_value(&a), floating_value(&b));
        return fold_integers(graph, shape, a.type, a.constant, b.constant);
    }
}
