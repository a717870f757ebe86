// Checks the folder against C's arithmetic, and what it concludes from stamps.
#include "tests/unit/jit/small_graphs.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include <math.h>

// Java's meaning of an operation on two ints or longs.
static int64_t reference(IrOp op, Condition condition, BasicType type, int64_t a, int64_t b) {
    int count = b & (type == T_INT ? 31 : 63);
    uint64_t ua = type == T_INT ? (uint32_t)a : (uint64_t)a, ub = type == T_INT ? (uint32_t)b : (uint64_t)b, result;
    const bool holds[] = {a == b, a != b, a<b, a >= b, a <= b, a> b, ua<ub, ua >= ub, ua <= ub, ua> ub};
    switch (op) {
    case IR_ADD: result = ua + ub; break;
    case IR_SUB: result = ua - ub; break;
    case IR_MUL: result = ua * ub; break;
    case IR_DIV: result = b == -1 ? -ua : (uint64_t)(a / b); break;
    case IR_REM: result = b == -1 ? 0 : a % b; break;
    case IR_UDIV: result = ua / ub; break;
    case IR_UREM: result = ua % ub; break;
    case IR_NEG: result = -ua; break;
    case IR_AND: result = a & b; break;
    case IR_OR: result = a | b; break;
    case IR_XOR: result = a ^ b; break;
    case IR_SHL: result = ua << count; break;
    case IR_SHR: result = a >> count; break;
    case IR_USHR: result = ua >> count; break;
    case IR_MIN: result = MIN(a, b); break;
    case IR_MAX: result = MAX(a, b); break;
    case IR_ABS: result = a < 0 ? -ua : ua; break;
    default: return holds[condition];
    }
    return type == T_INT ? (int32_t)result : (int64_t)result;
}

// Parameters hold their values in `constant` here.
static int64_t evaluate(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    if (node->op == IR_CONSTANT || node->op == IR_PARAMETER || !id) return node->constant;
    NodeId left = ir_input(graph, id, 0);
    if (node->op == IR_CONVERT) return node->type == T_INT ? (int32_t)evaluate(graph, left) : evaluate(graph, left);
    return reference(node->op, node->mode, ir_type(graph, left), evaluate(graph, left),
                     evaluate(graph, ir_optional_input(graph, id, 1)));
}

static void check_random_expressions(uint64_t *seed, BasicType type) {
    SKETCH(sketch, T_VOID);
    Graph *graph = sketch->graph;
    NodeId pool[24];
    for (uint32_t i = 0; i < 2; i++) {
        pool[i] = sketch_parameter(sketch, type);
        ir_node(graph, pool[i])->constant = sketch_awkward_number(seed, type);
    }
    for (uint32_t count = 2; count < COUNT_OF(pool);) {
        NodeId inputs[2];
        for (int i = 0; i < 2; i++)
            inputs[i] = sketch_random(seed) % 4 > (uint64_t)i
                            ? pool[sketch_random(seed) % count]
                            : ir_constant(graph, type, sketch_awkward_number(seed, type));
        IrOp op = IR_ADD + sketch_random(seed) % (IR_ABS - IR_ADD + 5);
        Node shape = {.op = op, .type = type};
        if (op > IR_ABS) shape = (Node){.op = IR_COMPARE, .type = T_INT, .mode = sketch_random(seed) % (COND_UGT + 1)};
        if (op >= IR_SHL && op <= IR_USHR) inputs[1] = ir_unary(&sketch->at, IR_CONVERT, T_INT, inputs[1]);
        int64_t a = evaluate(graph, inputs[0]), b = evaluate(graph, inputs[1]);
        if (op >= IR_DIV && op <= IR_UREM && b == 0) continue;

        NodeId result = ir_emit(&sketch->at, shape, inputs, op == IR_NEG || op == IR_ABS ? 1 : 2);
        int64_t expected = reference(shape.op, shape.mode, type, a, b);
        assert_int_equal(evaluate(graph, result), expected);
        assert_true(ir_range(graph, result).low <= expected && expected <= ir_range(graph, result).high);
        pool[count++] = ir_unary(&sketch->at, IR_CONVERT, type, result);
    }
    sketch_return(sketch, 0);
    assert_null(ir_verify(graph));
}

static void folding_keeps_the_value_of_random_expressions(void **state) {
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) check_random_expressions(&seed, round % 2 ? T_INT : T_LONG);
}

static NodeId number(Sketch *sketch, double value) {
    return ir_constant(sketch->graph, T_DOUBLE, (Value){.d = value}.j);
}

static void conversions_to_integers_saturate(void **state) {
    SKETCH(sketch, T_VOID);
    const Cursor *at = &sketch->at;
    assert_int_equal(ir_unary(at, IR_CONVERT, T_INT, number(sketch, 1e30)), sketch_int(sketch, INT32_MAX));
    assert_int_equal(ir_unary(at, IR_CONVERT, T_INT, number(sketch, -2.9)), sketch_int(sketch, -2));
    assert_int_equal(ir_unary(at, IR_CONVERT, T_INT, number(sketch, NAN)), sketch_int(sketch, 0));
    assert_true(ir_is_value(sketch->graph, ir_unary(at, IR_CONVERT, T_LONG, number(sketch, -INFINITY)), INT64_MIN));
}

static void floating_identities_are_not_assumed(void **state) {
    SKETCH(sketch, T_VOID);
    NodeId x = sketch_parameter(sketch, T_DOUBLE);
    assert_int_equal(ir_op(sketch->graph, ir_binary(&sketch->at, IR_ADD, x, number(sketch, 0))), IR_ADD);
    assert_int_equal(ir_op(sketch->graph, ir_compare(&sketch->at, COND_EQ, x, x)), IR_COMPARE);
}

static void tests_of_an_order_keep_their_answer_for_nan(void **state) {
    for (int if_nan = -1; if_nan <= 1; if_nan += 2)
        for (Condition condition = COND_EQ; condition <= COND_GT; condition++) {
            SKETCH(sketch, T_VOID);
            NodeId x = sketch_parameter(sketch, T_DOUBLE), zero = sketch_int(sketch, 0);
            Node shape = {.op = IR_ORDER, .type = T_INT, .constant = if_nan};
            NodeId test = ir_compare(&sketch->at, condition, IR_EMIT(&sketch->at, shape, x, number(sketch, 1)), zero);
            NodeId opposite = ir_compare(&sketch->at, COND_EQ, test, zero);
            assert_int_equal(ir_input(sketch->graph, test, 0), x);
            ir_replace(sketch->graph, x, number(sketch, NAN));
            int32_t expected = (int32_t)reference(IR_COMPARE, condition, T_INT, if_nan, 0);
            assert_int_equal(ir_refold(sketch->graph, test), sketch_int(sketch, expected));
            assert_int_equal(ir_refold(sketch->graph, opposite), sketch_int(sketch, !expected));
        }
}

static NodeId instance_of(Sketch *sketch, NodeId object, const Class *klass) {
    return IR_EMIT(&sketch->at, ((Node){.op = IR_INSTANCE_OF, .type = T_INT, .constant = (intptr_t)klass}), object);
}

static void stamps_decide_type_tests(void **state) {
    SKETCH(sketch, T_VOID);
    SketchClasses *classes = sketch_classes();
    NodeId shape = sketch_parameter(sketch, T_REF), circle = sketch_new(sketch, &classes->circle);
    ir_node(sketch->graph, shape)->stamp.klass = &classes->shape;
    assert_int_equal(instance_of(sketch, circle, &classes->shape), sketch_int(sketch, 1));
    assert_int_equal(instance_of(sketch, circle, &classes->square), sketch_int(sketch, 0));
    assert_int_equal(instance_of(sketch, shape, &classes->ints), sketch_int(sketch, 0));
    assert_int_equal(ir_op(sketch->graph, instance_of(sketch, shape, &classes->shape)), IR_COMPARE);
    assert_int_equal(ir_op(sketch->graph, instance_of(sketch, shape, &classes->circle)), IR_INSTANCE_OF);
    assert_int_equal(sketch_null_check(sketch, circle), circle);
    Stamp either = stamp_meet(ir_node(sketch->graph, circle)->stamp, (Stamp){&classes->square, true, true});
    assert_true(stamp_equals(either, (Stamp){&classes->shape, false, true}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_the_value_of_random_expressions),
        cmocka_unit_test(conversions_to_integers_saturate),
        cmocka_unit_test(floating_identities_are_not_assumed),
        cmocka_unit_test(tests_of_an_order_keep_their_answer_for_nan),
        cmocka_unit_test(stamps_decide_type_tests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
