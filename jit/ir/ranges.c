// Conditions, and the ranges of integers.
#include "jit/ir/fold.h"

// How many definitions deep a range is followed.
#define RANGE_DEPTH 4

static const struct {
    Outcomes outcomes;
    Condition swapped, negated, negated_floating;
} conditions[] = {
    [COND_EQ] = {OUTCOME_EQUAL, COND_EQ, COND_NE, COND_NE},
    [COND_NE] = {OUTCOME_LESS | OUTCOME_GREATER, COND_NE, COND_EQ, COND_EQ},
    [COND_LT] = {OUTCOME_LESS, COND_GT, COND_GE, COND_UGE},
    [COND_GE] = {OUTCOME_GREATER | OUTCOME_EQUAL, COND_LE, COND_LT, COND_ULT},
    [COND_LE] = {OUTCOME_LESS | OUTCOME_EQUAL, COND_GE, COND_GT, COND_UGT},
    [COND_GT] = {OUTCOME_GREATER, COND_LT, COND_LE, COND_ULE},
    [COND_ULT] = {OUTCOME_LESS, COND_UGT, COND_UGE, COND_GE},
    [COND_UGE] = {OUTCOME_GREATER | OUTCOME_EQUAL, COND_ULE, COND_ULT, COND_LT},
    [COND_ULE] = {OUTCOME_LESS | OUTCOME_EQUAL, COND_UGE, COND_UGT, COND_GT},
    [COND_UGT] = {OUTCOME_GREATER, COND_ULT, COND_ULE, COND_LE},
};

Outcomes condition_outcomes(Condition condition) {
    return conditions[condition].outcomes;
}

Condition condition_swapped(Condition condition) {
    return conditions[condition].swapped;
}

Condition condition_negated(Condition condition, BasicType operands) {
    return type_is_floating(operands) ? conditions[condition].negated_floating : conditions[condition].negated;
}

Verdict condition_decide(Condition condition, Outcomes possible) {
    if (!(possible & ~condition_outcomes(condition))) return VERDICT_TRUE;
    return possible & condition_outcomes(condition) ? VERDICT_UNKNOWN : VERDICT_FALSE;
}

Range range_of_type(BasicType type) {
    switch (type) {
    case T_BOOLEAN: return (Range){0, UINT8_MAX}; // Unsafe can store any byte in one.
    case T_CHAR: return (Range){0, UINT16_MAX};
    case T_BYTE: return (Range){INT8_MIN, INT8_MAX};
    case T_SHORT: return (Range){INT16_MIN, INT16_MAX};
    case T_INT: return (Range){INT32_MIN, INT32_MAX};
    default: return (Range){INT64_MIN, INT64_MAX};
    }
}

Outcomes range_outcomes(Range left, Range right, bool is_unsigned) {
    bool can_be_equal = left.low <= right.high && right.low <= left.high;
    if (is_unsigned && (left.low < 0 || right.low < 0)) {
        if (left.high < 0 && right.low >= 0) return OUTCOME_GREATER;
        if (right.high < 0 && left.low >= 0) return OUTCOME_LESS;
        bool left_is_zero = !left.low && !left.high, right_is_zero = !right.low && !right.high;
        return (right_is_zero ? 0 : OUTCOME_LESS) | (can_be_equal ? OUTCOME_EQUAL : 0) |
               (left_is_zero ? 0 : OUTCOME_GREATER);
    }
    return (left.low < right.high ? OUTCOME_LESS : 0) | (can_be_equal ? OUTCOME_EQUAL : 0) |
           (left.high > right.low ? OUTCOME_GREATER : 0);
}

// Gives the range of an ADD, SUB or MUL, or returns false if it may wrap. The extremes lie at the corners.
static bool combine_exactly(IrOp op, BasicType type, Range left, Range right, Range *result) {
    Range whole = range_of_type(type), found = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        __int128 a = corner & 1 ? left.high : left.low, b = corner & 2 ? right.high : right.low;
        __int128 value = op == IR_MUL ? a * b : a + (op == IR_ADD ? b : -b);
        if (value < whole.low || value > whole.high) return false;
        found = (Range){MIN(found.low, (int64_t)value), MAX(found.high, (int64_t)value)};
    }
    *result = found;
    return true;
}

static Range range_of_shift(IrOp op, BasicType type, Range value, Range count) {
    Range result = range_of_type(type);
    if (count.low != count.high) return op != IR_SHL && value.low >= 0 ? (Range){0, value.high} : result;
    int bits = count.low & (type == T_INT ? 31 : 63);
    if (op == IR_SHL) {
        if (bits < 63) combine_exactly(IR_MUL, type, value, (Range){1L << bits, 1L << bits}, &result);
        return result;
    }
    if (op == IR_SHR || value.low >= 0 || bits == 0) return (Range){value.low >> bits, value.high >> bits};
    return (Range){0, result.high >> (bits - 1)};
}

static Range range_of_binary(IrOp op, BasicType type, Range left, Range right) {
    Range result = range_of_type(type);
    switch (op) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL: combine_exactly(op, type, left, right, &result); return result;
    case IR_DIV: return right.low > 0 ? (Range){MIN(left.low, 0), MAX(left.high / right.low, 0)} : result;
    case IR_REM:
        if (right.low < 0 || right.high == 0) return result;
        return (Range){left.low < 0 ? 1 - right.high : 0, right.high - 1};
    case IR_AND:
        if (left.low < 0 && right.low < 0) return result;
        return (Range){0, MIN(left.low < 0 ? INT64_MAX : left.high, right.low < 0 ? INT64_MAX : right.high)};
    case IR_OR:
    case IR_XOR:
        if (left.low < 0 || right.low < 0) return result;
        return (Range){0, (int64_t)(UINT64_MAX >> __builtin_clzl(left.high | right.high | 1))};
    case IR_MIN: return (Range){MIN(left.low, right.low), MIN(left.high, right.high)};
    case IR_MAX: return (Range){MAX(left.low, right.low), MAX(left.high, right.high)};
    default: return range_of_shift(op, type, left, right);
    }
}

static Range find_range(const Graph *graph, NodeId id, int depth) {
    const Node *node = ir_node(graph, id);
    Range whole = range_of_type(node->type);
    switch (node->op) {
    case IR_CONSTANT: return (Range){node->constant, node->constant};
    case IR_COMPARE:
    case IR_INSTANCE_OF:
    case IR_IS_SUBTYPE:
    case IR_ADD_OVERFLOWS:
    case IR_SUB_OVERFLOWS:
    case IR_MUL_OVERFLOWS: return (Range){0, 1};
    case IR_PHI:
    case IR_CALL: return node->flags & NODE_BOOLEAN ? (Range){0, 1} : whole;
    case IR_ORDER: return (Range){-1, 1};
    case IR_BIT_COUNT:
    case IR_LEADING_ZEROS:
    case IR_TRAILING_ZEROS: return (Range){0, 64};
    case IR_ARRAY_LENGTH: return (Range){0, INT32_MAX};
    case IR_ZERO_EXTEND: return (Range){0, UINT32_MAX};
    case IR_NARROW: return node->mode == T_BOOLEAN ? (Range){0, 1} : range_of_type(node->mode);
    case IR_LOAD:
    case IR_LOAD_ELEMENT: return range_of_type(node->mode);
    default: break;
    }
    if (depth-- == 0) return whole;
    switch (node->op) {
    case IR_CAST: return find_range(graph, ir_input(graph, id, 0), depth);
    case IR_CONVERT: {
        if (type_is_floating(ir_type(graph, ir_input(graph, id, 0)))) return whole;
        Range source = find_range(graph, ir_input(graph, id, 0), depth);
        return source.low >= whole.low && source.high <= whole.high ? source : whole;
    }
    case IR_SELECT: {
        Range a = find_range(graph, ir_input(graph, id, 1), depth),
              b = find_range(graph, ir_input(graph, id, 2), depth);
        return (Range){MIN(a.low, b.low), MAX(a.high, b.high)};
    }
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_DIV:
    case IR_REM:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_SHL:
    case IR_SHR:
    case IR_USHR:
    case IR_MIN:
    case IR_MAX:
        return range_of_binary(node->op, node->type, find_range(graph, ir_input(graph, id, 0), depth),
                               find_range(graph, ir_input(graph, id, 1), depth));
    default: return whole;
    }
}

Range ir_range(const Graph *graph, NodeId id) {
    return find_range(graph, id, RANGE_DEPTH);
}

bool ir_cannot_wrap(const Graph *graph, IrOp op, NodeId left, NodeId right) {
    Range result;
    return combine_exactly(op, ir_type(graph, left), ir_range(graph, left), ir_range(graph, right), &result);
}

bool ir_is_boolean(const Graph *graph, NodeId id) {
    if (ir_type(graph, id) != T_INT) return false;
    Range range = ir_range(graph, id);
    return range.low >= 0 && range.high <= 1;
}

Sum ir_as_sum(const Graph *graph, NodeId id) {
    if (ir_is_constant(graph, id)) return (Sum){0, ir_node(graph, id)->constant};
    if (ir_op(graph, id) == IR_ADD && ir_is_constant(graph, ir_input(graph, id, 1)))
        return (Sum){ir_input(graph, id, 0), ir_node(graph, ir_input(graph, id, 1))->constant};
    return (Sum){id, 0};
}
