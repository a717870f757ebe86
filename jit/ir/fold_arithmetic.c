// Identities of integer arithmetic and of comparisons. Constants end up on the right, and are gathered into one.
#include "jit/ir/fold.h"

static bool is_power_of_two(int64_t value) {
    return value > 0 && !(value & (value - 1));
}

static NodeId shift_by(const Cursor *cursor, IrOp op, NodeId value, int64_t power_of_two) {
    return ir_binary(cursor, op, value, ir_constant(cursor->graph, T_INT, __builtin_ctzl(power_of_two)));
}

static NodeId negated_compare(const Cursor *cursor, NodeId compare) {
    const Graph *graph = cursor->graph;
    NodeId left = ir_input(graph, compare, 0);
    Condition negated = condition_negated(ir_node(graph, compare)->mode, ir_type(graph, left));
    return ir_compare(cursor, negated, left, ir_input(graph, compare, 1));
}

static NodeId fold_mask(const Cursor *cursor, NodeId value, NodeId mask) {
    int64_t bits = ir_node(cursor->graph, mask)->constant;
    if (bits == 0) return mask;
    if (bits == -1) return value;
    if (bits < 0 || (bits & (bits + 1UL))) return NOT_FOLDED;
    Range range = ir_range(cursor->graph, value);
    return range.low >= 0 && range.high <= bits ? value : NOT_FOLDED;
}

static NodeId fold_division(const Cursor *cursor, IrOp op, NodeId dividend, int64_t divisor) {
    Graph *graph = cursor->graph;
    BasicType type = ir_type(graph, dividend);
    bool is_signed = op == IR_DIV || op == IR_REM, is_quotient = op == IR_DIV || op == IR_UDIV;
    if (is_signed && divisor == -1)
        return is_quotient ? ir_unary(cursor, IR_NEG, type, dividend) : ir_constant(graph, type, 0);
    if (!is_power_of_two(divisor) || (is_signed && divisor > 1 && ir_range(graph, dividend).low < 0)) return NOT_FOLDED;
    if (is_quotient) return shift_by(cursor, IR_USHR, dividend, divisor);
    return ir_binary(cursor, IR_AND, dividend, ir_constant(graph, type, divisor - 1));
}

static NodeId fold_with_constant(const Cursor *cursor, IrOp op, NodeId left, NodeId right) {
    Graph *graph = cursor->graph;
    BasicType type = ir_type(graph, left);
    int64_t constant = ir_node(graph, right)->constant;
    bool is_associative = op == IR_ADD || op == IR_MUL || op == IR_AND || op == IR_OR || op == IR_XOR;
    if (is_associative && ir_op(graph, left) == op && ir_is_constant(graph, ir_input(graph, left, 1)))
        return ir_binary(cursor, op, ir_input(graph, left, 0), ir_binary(cursor, op, ir_input(graph, left, 1), right));
    switch (op) {
    case IR_ADD: return constant == 0 ? left : NOT_FOLDED;
    case IR_SUB: return ir_binary(cursor, IR_ADD, left, ir_unary(cursor, IR_NEG, type, right));
    case IR_MUL:
        if (constant == 0) return right;
        if (constant == -1) return ir_unary(cursor, IR_NEG, type, left);
        return is_power_of_two(constant) ? shift_by(cursor, IR_SHL, left, constant) : NOT_FOLDED;
    case IR_DIV:
    case IR_REM:
    case IR_UDIV:
    case IR_UREM: return fold_division(cursor, op, left, constant);
    case IR_AND: return fold_mask(cursor, left, right);
    case IR_OR:
        if (constant == -1 || (constant == 1 && ir_is_boolean(graph, left))) return right;
        return constant == 0 ? left : NOT_FOLDED;
    case IR_XOR:
        if (constant == 1 && ir_op(graph, left) == IR_COMPARE) return negated_compare(cursor, left);
        return constant == 0 ? left : NOT_FOLDED;
    case IR_SHL:
    case IR_SHR:
    case IR_USHR: return constant & (type == T_INT ? 31 : 63) ? NOT_FOLDED : left;
    default: return NOT_FOLDED;
    }
}

static NodeId fold_subtraction(const Cursor *cursor, NodeId left, NodeId right) {
    Graph *graph = cursor->graph;
    if (ir_is_value(graph, left, 0)) return ir_unary(cursor, IR_NEG, ir_type(graph, left), right);
    Sum a = ir_as_sum(graph, left), b = ir_as_sum(graph, right);
    if (a.base == b.base) return ir_constant(graph, ir_type(graph, left), (int64_t)((uint64_t)a.offset - b.offset));
    if (ir_op(graph, left) == IR_ADD && ir_input(graph, left, 0) == right) return ir_input(graph, left, 1);
    if (ir_op(graph, left) == IR_ADD && ir_input(graph, left, 1) == right) return ir_input(graph, left, 0);
    return NOT_FOLDED;
}

static NodeId fold_extreme(const Graph *graph, IrOp op, NodeId left, NodeId right) {
    Outcomes possible = range_outcomes(ir_range(graph, left), ir_range(graph, right), false);
    if (left == right || !(possible & OUTCOME_GREATER)) return op == IR_MIN ? left : right;
    if (!(possible & OUTCOME_LESS)) return op == IR_MIN ? right : left;
    return NOT_FOLDED;
}

static NodeId fold_overflow(Graph *graph, IrOp op, NodeId left, NodeId right) {
    return ir_cannot_wrap(graph, op, left, right) ? ir_constant(graph, T_INT, 0) : NOT_FOLDED;
}

static NodeId fold_unary(const Graph *graph, const Node *shape, NodeId value) {
    const Node *node = ir_node(graph, value);
    NodeId inner = ir_optional_input(graph, value, 0);
    switch (shape->op) {
    case IR_NEG:
    case IR_BITCAST:
    case IR_BYTE_SWAP: return node->op == shape->op ? inner : NOT_FOLDED;
    case IR_ABS: return !type_is_floating(node->type) && ir_range(graph, value).low >= 0 ? value : NOT_FOLDED;
    case IR_CONVERT: {
        if (node->type == shape->type) return value;
        bool was_widened = node->type == T_LONG && (node->op == IR_CONVERT || node->op == IR_ZERO_EXTEND);
        return was_widened && shape->type == T_INT && ir_type(graph, inner) == T_INT ? inner : NOT_FOLDED;
    }
    case IR_NARROW: {
        Range range = ir_range(graph, value),
              target = shape->mode == T_BOOLEAN ? (Range){0, 1} : range_of_type(shape->mode);
        return range.low >= target.low && range.high <= target.high ? value : NOT_FOLDED;
    }
    default: return NOT_FOLDED;
    }
}

NodeId fold_arithmetic(const Cursor *cursor, const Node *shape, NodeId left, NodeId right) {
    Graph *graph = cursor->graph;
    if (!right) return fold_unary(graph, shape, left);
    if (type_is_floating(ir_type(graph, left))) return NOT_FOLDED;
    if (ir_op_is(shape->op, IR_IS_COMMUTATIVE) && ir_is_constant(graph, left))
        return IR_EMIT(cursor, *shape, right, left);
    switch (shape->op) {
    case IR_MIN:
    case IR_MAX: return fold_extreme(graph, shape->op, left, right);
    case IR_ADD_OVERFLOWS: return fold_overflow(graph, IR_ADD, left, right);
    case IR_SUB_OVERFLOWS: return fold_overflow(graph, IR_SUB, left, right);
    case IR_MUL_OVERFLOWS: return fold_overflow(graph, IR_MUL, left, right);
    default: break;
    }
    if (ir_is_constant(graph, right)) return fold_with_constant(cursor, shape->op, left, right);
    switch (shape->op) {
    case IR_SUB: return fold_subtraction(cursor, left, right);
    case IR_AND:
    case IR_OR: return left == right ? left : NOT_FOLDED;
    case IR_XOR: return left == right ? ir_constant(graph, shape->type, 0) : NOT_FOLDED;
    default: return NOT_FOLDED;
    }
}

// Whether an object exists before the method starts, so that none of its allocations can be that object.
static bool is_older_than_call(const Graph *graph, NodeId id) {
    return ir_op(graph, id) == IR_OBJECT || ir_op(graph, id) == IR_PARAMETER;
}

bool ir_references_differ(const Graph *graph, NodeId left, NodeId right) {
    Stamp a = ir_node(graph, left)->stamp, b = ir_node(graph, right)->stamp;
    if (ir_is_constant(graph, right)) return a.is_non_null;
    if ((a.is_non_null || b.is_non_null) && b.klass && stamp_is_instance(a, b.klass) == VERDICT_FALSE) return true;
    left = ir_uncast(graph, left);
    right = ir_uncast(graph, right);
    if (left == right) return false;
    if (ir_is_allocation(graph, left)) return ir_is_allocation(graph, right) || is_older_than_call(graph, right);
    if (ir_is_allocation(graph, right)) return is_older_than_call(graph, left);
    return ir_op(graph, left) == IR_OBJECT && ir_op(graph, right) == IR_OBJECT;
}

static bool sum_is_exact(const Graph *graph, NodeId id, Sum sum) {
    return id == sum.base || ir_cannot_wrap(graph, IR_ADD, sum.base, ir_input(graph, id, 1));
}

static Outcomes possible_outcomes(const Graph *graph, NodeId left, NodeId right, bool is_unsigned) {
    const Outcomes different = OUTCOME_LESS | OUTCOME_GREATER;
    if (ir_uncast(graph, left) == ir_uncast(graph, right)) return OUTCOME_EQUAL;
    if (ir_type(graph, left) == T_REF) return ir_references_differ(graph, left, right) ? different : OUTCOME_ANY;
    if (ir_op(graph, left) == IR_ADDRESS && (ir_op(graph, right) == IR_ADDRESS || ir_is_value(graph, right, 0)))
        return different;
    Sum a = ir_as_sum(graph, left), b = ir_as_sum(graph, right);
    if (a.base == b.base && a.offset != b.offset) {
        if (is_unsigned || !sum_is_exact(graph, left, a) || !sum_is_exact(graph, right, b)) return different;
        return a.offset < b.offset ? OUTCOME_LESS : OUTCOME_GREATER;
    }
    return range_outcomes(ir_range(graph, left), ir_range(graph, right), is_unsigned);
}

// Turns a test of lcmp, fcmp or dcmp against zero into a comparison of their operands.
static NodeId fold_order_test(const Cursor *cursor, Condition condition, NodeId order) {
    const Graph *graph = cursor->graph;
    NodeId left = ir_input(graph, order, 0);
    Outcomes if_nan = ir_node(graph, order)->constant < 0 ? OUTCOME_LESS : OUTCOME_GREATER;
    if (type_is_floating(ir_type(graph, left)) && condition >= COND_LT && (condition_outcomes(condition) & if_nan))
        condition += COND_ULT - COND_LT;
    return ir_compare(cursor, condition, left, ir_input(graph, order, 1));
}

static bool is_widened_int(const Graph *graph, NodeId id) {
    return ir_op(graph, id) == IR_CONVERT && ir_type(graph, id) == T_LONG &&
           ir_type(graph, ir_input(graph, id, 0)) == T_INT;
}

NodeId fold_compare(const Cursor *cursor, Condition condition, NodeId left, NodeId right) {
    Graph *graph = cursor->graph;
    if (type_is_floating(ir_type(graph, left))) return NOT_FOLDED;
    if (ir_op_is(ir_op(graph, left), IR_IS_FLOATING) && !ir_is_constant(graph, right) &&
        (ir_is_constant(graph, left) || !ir_op_is(ir_op(graph, right), IR_IS_FLOATING)))
        return ir_compare(cursor, condition_swapped(condition), right, left);
    Verdict verdict =
        condition_decide(condition, possible_outcomes(graph, left, right, condition_is_unsigned(condition)));
    if (verdict != VERDICT_UNKNOWN) return ir_constant(graph, T_INT, verdict);

    if (ir_op(graph, left) == IR_ORDER && ir_is_value(graph, right, 0) && !condition_is_unsigned(condition))
        return fold_order_test(cursor, condition, left);
    int64_t constant = ir_node(graph, right)->constant;
    if (is_widened_int(graph, left) &&
        (is_widened_int(graph, right) || (ir_is_constant(graph, right) && constant == (int32_t)constant)))
        return ir_compare(cursor, condition, ir_input(graph, left, 0), ir_unary(cursor, IR_CONVERT, T_INT, right));
    if (condition <= COND_NE && ir_is_constant(graph, right) && ir_is_boolean(graph, left)) {
        if ((condition == COND_EQ) == (constant == 1)) return left;
        if (ir_op(graph, left) == IR_COMPARE) return negated_compare(cursor, left);
    }
    return NOT_FOLDED;
}
