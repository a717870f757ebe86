// The folder's entry points, and the folding of checks and of operations on references.
#include "jit/ir/fold.h"

#include "runtime/classes/class.h"

// No operation that folds has more inputs.
#define MAX_FOLDED_INPUTS 3

static Class *constant_class(const Graph *graph, NodeId id) {
    return ir_op(graph, id) == IR_ADDRESS ? (Class *)ir_node(graph, id)->constant : NULL;
}

static NodeId fold_cast(const Graph *graph, Node *shape, NodeId value) {
    if (ir_type(graph, value) != T_REF) return NOT_FOLDED;
    Stamp before = ir_node(graph, value)->stamp;
    // A cast that cannot hold is in dead code, and must keep what follows it there.
    bool is_implied = !shape->stamp.klass || stamp_is_instance(before, shape->stamp.klass) == VERDICT_TRUE;
    if (ir_is_constant(graph, value)) return shape->stamp.is_non_null ? NOT_FOLDED : value;
    if (!is_implied && before.is_exact) return NOT_FOLDED;
    shape->stamp = stamp_join(shape->stamp, before);
    return is_implied && stamp_equals(before, shape->stamp) ? value : NOT_FOLDED;
}

static NodeId fold_instance_of(const Cursor *cursor, NodeId object, const Class *klass) {
    Graph *graph = cursor->graph;
    Verdict verdict = stamp_is_instance(ir_node(graph, object)->stamp, klass);
    if (verdict == VERDICT_FALSE || ir_is_constant(graph, ir_uncast(graph, object)))
        return ir_constant(graph, T_INT, 0);
    return verdict == VERDICT_TRUE ? ir_compare(cursor, COND_NE, object, ir_constant(graph, T_REF, 0)) : NOT_FOLDED;
}

static NodeId fold_is_subtype(const Cursor *cursor, NodeId left, NodeId right) {
    Graph *graph = cursor->graph;
    const Class *klass = constant_class(graph, left), *super = constant_class(graph, right);
    if (left == right) return ir_constant(graph, T_INT, 1);
    if (!super) return NOT_FOLDED;
    if (klass) return ir_constant(graph, T_INT, class_is_subtype(klass, super));
    if (ir_op(graph, left) == IR_CLASS_OF) {
        Verdict verdict = stamp_is_instance(ir_node(graph, ir_input(graph, left, 0))->stamp, super);
        if (verdict != VERDICT_UNKNOWN) return ir_constant(graph, T_INT, verdict);
    }
    return class_is_leaf(super) ? ir_compare(cursor, COND_EQ, left, right) : NOT_FOLDED;
}

static NodeId fold_class_of(Graph *graph, NodeId object) {
    Stamp stamp = ir_node(graph, object)->stamp;
    if (stamp.klass && (stamp.is_exact || class_is_leaf(stamp.klass))) return ir_address(graph, stamp.klass);
    object = ir_uncast(graph, object);
    return ir_op(graph, object) == IR_NEW_ARRAY ? ir_input(graph, object, 0) : NOT_FOLDED;
}

static NodeId fold_select_method(Graph *graph, NodeId receiver, Method *method) {
    const Class *klass = constant_class(graph, receiver);
    CHECK(method);
    if (method->table_index == NO_TABLE_INDEX) return ir_address(graph, method);
    if (!klass || !klass->vtable || klass->state == CLASS_LOADED || class_is_interface(klass) ||
        !class_is_subtype(klass, method->holder))
        return NOT_FOLDED;
    return ir_address(graph, method_select(klass, method));
}

static NodeId fold_select(const Cursor *cursor, const NodeId *inputs) {
    Graph *graph = cursor->graph;
    if (ir_is_constant(graph, inputs[0])) return inputs[ir_is_value(graph, inputs[0], 0) ? 2 : 1];
    if (inputs[1] == inputs[2]) return inputs[1];
    if (ir_type(graph, inputs[1]) != T_INT) return NOT_FOLDED;
    for (int if_true = 0; if_true <= 1; if_true++)
        if (ir_is_value(graph, inputs[1], if_true) && ir_is_value(graph, inputs[2], !if_true))
            return ir_compare(cursor, if_true ? COND_NE : COND_EQ, inputs[0], ir_constant(graph, T_INT, 0));
    return NOT_FOLDED;
}

static NodeId fold_bounds_check(const Graph *graph, NodeId index, NodeId length) {
    Range range = ir_range(graph, index);
    return range.low >= 0 && range.high < ir_range(graph, length).low ? index : NOT_FOLDED;
}

static NodeId fold_load(Graph *graph, const Node *shape, NodeId base, NodeId offset) {
    NodeId object = ir_uncast(graph, base);
    if (ir_op(graph, object) == IR_BOX && ir_node(graph, object)->aux == shape->aux &&
        shape->ordering == ORDERING_PLAIN)
        return ir_input(graph, object, 0);
    const Class *klass = constant_class(graph, base);
    // An array store check reads the component of what has turned out to be a known class.
    bool is_component = klass && shape->aux == ALIAS_IMMUTABLE && shape->mode == T_LONG &&
                        ir_is_value(graph, offset, offsetof(Class, component));
    return is_component ? ir_address(graph, klass->component) : NOT_FOLDED;
}

static NodeId fold(const Cursor *cursor, Node *shape, const NodeId *inputs) {
    Graph *graph = cursor->graph;
    NodeId left = inputs[0], right = inputs[1];
    switch (shape->op) {
    case IR_CAST: return fold_cast(graph, shape, left);
    case IR_SELECT: return fold_select(cursor, inputs);
    case IR_INSTANCE_OF: return fold_instance_of(cursor, left, (Class *)shape->constant);
    case IR_IS_SUBTYPE: return fold_is_subtype(cursor, left, right);
    case IR_CLASS_OF: return fold_class_of(graph, left);
    case IR_SELECT_METHOD: return fold_select_method(graph, left, (Method *)shape->constant);
    case IR_LOAD: return fold_load(graph, shape, left, right);
    case IR_CHECK_BOUNDS: return fold_bounds_check(graph, left, right);
    case IR_GUARD: return ir_is_constant(graph, left) && !ir_is_value(graph, left, 0) ? 0 : NOT_FOLDED;
    case IR_ARRAY_LENGTH:
        left = ir_uncast(graph, left);
        return ir_op(graph, left) == IR_NEW_ARRAY ? ir_input(graph, left, 1) : NOT_FOLDED;
    case IR_DIV:
    case IR_REM:
    case IR_UDIV:
    case IR_UREM: break;
    default:
        if (!ir_op_is(shape->op, IR_IS_PURE) || shape->op == IR_FMA) return NOT_FOLDED;
    }
    if (ir_is_constant(graph, left) && (!right || ir_is_constant(graph, right)))
        return fold_constants(graph, shape, left, right);
    if (shape->op == IR_COMPARE) return fold_compare(cursor, shape->mode, left, right);
    return fold_arithmetic(cursor, shape, left, right);
}

NodeId ir_emit(const Cursor *cursor, Node shape, const NodeId *inputs, uint32_t input_count) {
    NodeId resolved[MAX_FOLDED_INPUTS] = {0};
    for (uint32_t i = 0; i < MIN(input_count, MAX_FOLDED_INPUTS); i++)
        resolved[i] = ir_resolve(cursor->graph, inputs[i]);
    NodeId result = fold(cursor, &shape, resolved);
    return result == NOT_FOLDED ? ir_insert(cursor, shape, inputs, input_count) : result;
}

// Whether `fold` has a rule for the operation.
static bool may_fold(IrOp op) {
    if (op == IR_LOAD_ELEMENT || op == IR_LEAF_CALL) return false;
    return ir_op_is(op, IR_IS_PURE | IR_IS_READS) || op == IR_GUARD || op == IR_CHECK_BOUNDS;
}

NodeId ir_refold(Graph *graph, NodeId id) {
    if (!may_fold(ir_op(graph, id)) && ir_op(graph, id) != IR_NEW_ARRAY) return NOT_FOLDED;
    NodeId inputs[MAX_FOLDED_INPUTS];
    for (uint32_t i = 0; i < MAX_FOLDED_INPUTS; i++) inputs[i] = ir_optional_input(graph, id, i);
    Node shape = *ir_node(graph, id);
    Cursor cursor = ir_before(graph, id);
    NodeId result = fold(&cursor, &shape, inputs);
    if (shape.op == IR_NEW_ARRAY && constant_class(graph, inputs[0]))
        shape.stamp = (Stamp){.klass = constant_class(graph, inputs[0]), .is_exact = true, .is_non_null = true};
    ir_node(graph, id)->stamp = shape.stamp;
    return result;
}

bool ir_is_plain_arithmetic(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    if (!ir_is_division(node->op)) return ir_op_is(node->op, IR_IS_PURE);
    NodeId divisor = ir_input(graph, id, 1);
    return type_is_floating(node->type) || (ir_is_constant(graph, divisor) && !ir_is_value(graph, divisor, 0));
}

NodeId ir_unary(const Cursor *cursor, IrOp op, BasicType type, NodeId value) {
    return IR_EMIT(cursor, ((Node){.op = op, .type = type}), value);
}

NodeId ir_binary(const Cursor *cursor, IrOp op, NodeId left, NodeId right) {
    return IR_EMIT(cursor, ((Node){.op = op, .type = ir_type(cursor->graph, left)}), left, right);
}

NodeId ir_compare(const Cursor *cursor, Condition condition, NodeId left, NodeId right) {
    return IR_EMIT(cursor, ((Node){.op = IR_COMPARE, .type = T_INT, .mode = condition}), left, right);
}

NodeId ir_as_stored(const Cursor *cursor, BasicType type, NodeId value) {
    if (type == type_widened(type)) return value;
    return IR_EMIT(cursor, ((Node){.op = IR_NARROW, .type = T_INT, .mode = type}), value);
}

NodeId ir_as_loaded(Graph *graph, NodeId load, NodeId value) {
    Stamp stamp = ir_node(graph, load)->stamp;
    value = ir_resolve(graph, value);
    if (ir_op(graph, load) != IR_LOAD_ELEMENT || !stamp.klass ||
        stamp_is_instance(ir_node(graph, value)->stamp, stamp.klass) == VERDICT_TRUE)
        return value;
    Cursor cursor = ir_before(graph, load);
    return IR_EMIT(&cursor, ((Node){.op = IR_CAST, .type = T_REF, .stamp = stamp}), value);
}

NodeId ir_load(const Cursor *cursor, BasicType type, NodeId base, int64_t offset, uint32_t alias) {
    Node shape = {.op = IR_LOAD, .type = type_widened(type), .mode = type, .aux = alias};
    return IR_EMIT(cursor, shape, base, ir_constant(cursor->graph, T_LONG, offset));
}
