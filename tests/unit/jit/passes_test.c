// Checks the verifier, the flow analysis and each pass on small graphs.
#include "tests/unit/jit/small_graphs.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include <string.h>

static NodeId returned(Sketch *sketch) {
    return ir_input(sketch->graph, sketch_find(sketch, IR_RETURN), 0);
}

static void verifier_finds_a_use_that_is_not_dominated(void **state) {
    SKETCH(sketch, T_INT);
    NodeId x = sketch_parameter(sketch, T_INT);
    BlockId otherwise = sketch_if(sketch, x, 0.5F);
    NodeId square = ir_binary(&sketch->at, IR_MUL, x, x);
    sketch_join(sketch, otherwise);
    sketch_return(sketch, square);
    assert_non_null(strstr(ir_verify(sketch->graph), "does not dominate"));
}

static void verifier_finds_wrong_types_and_missing_states(void **state) {
    SKETCH(sketch, T_INT);
    NodeId x = sketch_parameter(sketch, T_INT), y = sketch_parameter(sketch, T_LONG);
    NodeId guard = sketch_guard(sketch, x, 0);
    sketch_return(sketch, ir_binary(&sketch->at, IR_ADD, x, y));
    assert_non_null(strstr(ir_verify(sketch->graph), "state is missing"));
    ir_remove(sketch->graph, guard);
    assert_non_null(strstr(ir_verify(sketch->graph), "wrong type"));
}

static void frequencies_multiply_through_a_nest(void **state) {
    SKETCH(sketch, T_VOID);
    NodeId x = sketch_parameter(sketch, T_INT);
    BlockId outer = sketch_loop(sketch, NULL, 0), done = sketch_if(sketch, x, 0.9F);
    BlockId inner = sketch_loop(sketch, NULL, 0), next = sketch_if(sketch, x, 0.75F);
    ir_jump(sketch->graph, sketch->at.block, inner);
    ir_jump(sketch->graph, next, outer);
    sketch->at.block = done;
    sketch_return(sketch, 0);
    SCOPED_FLOW(flow, sketch->graph);
    assert_int_equal(flow.loops[flow.blocks[inner].loop].parent, flow.blocks[outer].loop);
    assert_int_equal(flow.blocks[done].dominator, outer);
    assert_float_equal(flow.blocks[inner].frequency, 36, 0.01);
    assert_float_equal(flow.blocks[done].frequency, 1, 0.01);
}

static void a_constant_branch_takes_its_phi_with_it(void **state) {
    SKETCH(sketch, T_INT);
    NodeId x = sketch_parameter(sketch, T_INT);
    sketch_join(sketch, sketch_if(sketch, sketch_int(sketch, 0), 0.5F));
    sketch_return(sketch,
                  ir_binary(&sketch->at, IR_ADD, sketch_phi(sketch, x, sketch_int(sketch, 4)), sketch_int(sketch, 3)));
    sketch_run(sketch, simplify);
    assert_int_equal(returned(sketch), sketch_int(sketch, 7));
    assert_int_equal(sketch->graph->order.count, 1);
}

static void a_choice_of_one_or_zero_is_its_condition(void **state) {
    SKETCH(sketch, T_INT);
    NodeId test = ir_compare(&sketch->at, COND_LT, sketch_parameter(sketch, T_INT), sketch_int(sketch, 5));
    sketch_join(sketch, sketch_if(sketch, test, 0.5F));
    sketch_return(sketch, sketch_phi(sketch, sketch_int(sketch, 1), sketch_int(sketch, 0)));
    sketch_run(sketch, simplify);
    assert_int_equal(returned(sketch), test);
}

static void a_branch_on_constants_is_threaded(void **state) {
    SKETCH(sketch, T_INT);
    NodeId x = sketch_parameter(sketch, T_INT);
    BlockId otherwise = sketch_if(sketch, x, 0.5F);
    sketch_call(sketch, x);
    sketch_join(sketch, otherwise);
    otherwise = sketch_if(sketch, sketch_phi(sketch, sketch_int(sketch, 0), sketch_int(sketch, 1)), 0.5F);
    sketch_return(sketch, sketch_int(sketch, 10));
    sketch->at.block = otherwise;
    sketch_return(sketch, sketch_int(sketch, 20));
    sketch_run(sketch, simplify);
    assert_int_equal(sketch_count(sketch, IR_BRANCH), 1);
    NodeId after_call = ir_node(sketch->graph, sketch_find(sketch, IR_CALL))->next;
    assert_int_equal(ir_input(sketch->graph, after_call, 0), sketch_int(sketch, 20));
}

static void earlier_checks_cover_later_ones(void **state) {
    SKETCH(sketch, T_VOID);
    NodeId array = sketch_parameter(sketch, T_REF), i = sketch_parameter(sketch, T_INT);
    const NodeId indices[] = {i, i, sketch_int(sketch, 3), sketch_int(sketch, 2), sketch_int(sketch, 4)};
    for (size_t n = 0; n < COUNT_OF(indices); n++) sketch_element(sketch, array, indices[n]);
    sketch_return(sketch, 0);
    sketch_run(sketch, eliminate_redundancy);
    assert_int_equal(sketch_count(sketch, IR_GUARD), 1);
    assert_int_equal(sketch_count(sketch, IR_CHECK_BOUNDS), 3);
}

static void a_signed_test_alone_does_not_cover_a_bounds_check(void **state) {
    for (int has_lower_test = 0; has_lower_test < 2; has_lower_test++) {
        SKETCH(sketch, T_VOID);
        NodeId i = sketch_parameter(sketch, T_INT), array = sketch_null_check(sketch, sketch_parameter(sketch, T_REF));
        NodeId length = ir_unary(&sketch->at, IR_ARRAY_LENGTH, T_INT, array);
        sketch_guard(sketch, ir_compare(&sketch->at, COND_LT, i, length), STATE(sketch, 0));
        if (has_lower_test)
            sketch_guard(sketch, ir_compare(&sketch->at, COND_GE, i, sketch_int(sketch, 0)), STATE(sketch, 0));
        sketch_element(sketch, array, i);
        sketch_return(sketch, 0);
        sketch_run(sketch, eliminate_redundancy);
        assert_int_equal(sketch_count(sketch, IR_CHECK_BOUNDS), !has_lower_test);
    }
}

static void stores_are_forwarded_until_something_may_overwrite_them(void **state) {
    SKETCH(sketch, T_INT);
    NodeId a = sketch_parameter(sketch, T_REF), b = sketch_parameter(sketch, T_REF);
    sketch_store(sketch, T_BYTE, a, FIELD_X, sketch_int(sketch, 511));
    sketch_store(sketch, T_INT, b, FIELD_Y, sketch_int(sketch, 2));
    NodeId forwarded = sketch_load(sketch, T_BYTE, a, FIELD_X);
    sketch_store(sketch, T_BYTE, b, FIELD_X, sketch_int(sketch, 3));
    sketch_load(sketch, T_BYTE, a, FIELD_X);
    sketch_call(sketch, a);
    sketch_load(sketch, T_INT, b, FIELD_Y);
    sketch_return(sketch, forwarded);
    sketch_run(sketch, eliminate_redundancy);
    assert_int_equal(returned(sketch), sketch_int(sketch, -1));
    assert_int_equal(sketch_count(sketch, IR_LOAD), 2);
}

static void a_volatile_load_ends_what_is_known(void **state) {
    SKETCH(sketch, T_INT);
    NodeId a = sketch_parameter(sketch, T_REF);
    sketch_load(sketch, T_INT, a, FIELD_X);
    NodeId flag = sketch_load(sketch, T_INT, a, FIELD_Y);
    ir_node(sketch->graph, flag)->ordering = ORDERING_VOLATILE;
    NodeId again = sketch_load(sketch, T_INT, a, FIELD_X);
    sketch_return(sketch, again);
    sketch_run(sketch, eliminate_redundancy);
    sketch_run(sketch, remove_dead_code);
    assert_int_equal(returned(sketch), again);
    assert_int_equal(sketch_count(sketch, IR_LOAD), 2);
}

static void states_describe_an_object_that_was_never_allocated(void **state) {
    SKETCH(sketch, T_INT);
    Graph *graph = sketch->graph;
    NodeId x = sketch_parameter(sketch, T_INT);
    NodeId inner = sketch_new(sketch, &sketch_classes()->circle), outer = sketch_new(sketch, &sketch_classes()->square);
    sketch_store(sketch, T_INT, inner, FIELD_X, x);
    sketch_store(sketch, T_REF, outer, FIELD_NEXT, inner);
    StateId locked = sketch_state(sketch, &outer, 1, 1);
    IR_EMIT(&sketch->at, ((Node){.op = IR_MONITOR_ENTER, .state = locked}), outer);
    NodeId guard = sketch_guard(sketch, x, locked);
    IR_EMIT(&sketch->at, ((Node){.op = IR_MONITOR_EXIT}), outer);
    sketch_return(sketch, sketch_load(sketch, T_INT, sketch_load(sketch, T_REF, outer, FIELD_NEXT), FIELD_X));
    for (int round = 0; round < 2; round++) sketch_run(sketch, replace_allocations);
    sketch_run(sketch, finish_lowering);

    assert_int_equal(returned(sketch), x);
    assert_int_equal(sketch_count(sketch, IR_NEW_INSTANCE), 0);
    const FrameState *frame = ir_state(graph, ir_node(graph, guard)->state);
    const StateField *fields = &graph->fields.items[frame->first_field];
    assert_int_equal(frame->field_count, 2);
    assert_int_equal(fields[0].object, ir_state_value(graph, ir_node(graph, guard)->state, 0));
    assert_int_equal(fields[1].object, fields[0].value);
    assert_int_equal(fields[1].value, x);
}

static void a_cycle_is_replaced_whole_or_not_at_all(void **state) {
    for (int escapes = 0; escapes < 2; escapes++) {
        SKETCH(sketch, T_VOID);
        NodeId x = sketch_parameter(sketch, T_INT);
        NodeId a = sketch_new(sketch, &sketch_classes()->circle), b = sketch_new(sketch, &sketch_classes()->circle);
        sketch_store(sketch, T_REF, a, FIELD_NEXT, b);
        sketch_store(sketch, T_REF, b, FIELD_NEXT, a);
        BlockId otherwise = sketch_if(sketch, x, 0.1F);
        if (escapes) sketch_call(sketch, b);
        sketch_return(sketch, 0);
        sketch->at.block = otherwise;
        NodeId guard = sketch_guard(sketch, x, STATE(sketch, a));
        sketch_return(sketch, 0);
        sketch_run(sketch, replace_allocations);
        assert_int_equal(sketch_count(sketch, IR_NEW_INSTANCE), 2 * escapes);
        assert_int_equal(ir_state(sketch->graph, ir_node(sketch->graph, guard)->state)->field_count, 2 * !escapes);
    }
}

static void an_allocation_moves_to_its_escape_unless_an_effect_lies_between(void **state) {
    for (int has_effect = 0; has_effect < 2; has_effect++) {
        SKETCH(sketch, T_INT);
        NodeId x = sketch_parameter(sketch, T_INT), circle = sketch_new(sketch, &sketch_classes()->circle);
        sketch_store(sketch, T_INT, circle, FIELD_X, x);
        if (has_effect) sketch_call(sketch, x);
        BlockId otherwise = sketch_if(sketch, x, 0.1F), rare = sketch->at.block;
        sketch_call(sketch, circle);
        sketch_return(sketch, sketch_load(sketch, T_INT, circle, FIELD_X));
        sketch->at.block = otherwise;
        sketch_return(sketch, sketch_load(sketch, T_INT, circle, FIELD_X));
        sketch_run(sketch, replace_allocations);
        assert_int_equal(ir_node(sketch->graph, sketch_find(sketch, IR_NEW_INSTANCE))->block,
                         has_effect ? ENTRY_BLOCK : rare);
        assert_int_equal(sketch_count(sketch, IR_LOAD), 1 + has_effect);
    }
}

static void a_loop_of_objects_needs_none_unless_one_is_seen_twice(void **state) {
    for (int keeps_first = 0; keeps_first < 2; keeps_first++) {
        SKETCH(sketch, T_INT);
        Class *klass = &sketch_classes()->circle;
        NodeId x = sketch_parameter(sketch, T_INT), first = sketch_new(sketch, klass), sum = first;
        BlockId header = sketch_loop(sketch, &sum, 1);
        NodeId value = sketch_load(sketch, T_INT, sum, FIELD_X);
        BlockId done = sketch_if(sketch, ir_compare(&sketch->at, COND_LT, value, x), 0.9F);
        NodeId next = sketch_new(sketch, klass);
        sketch_store(sketch, T_INT, next, FIELD_X, ir_binary(&sketch->at, IR_ADD, value, sketch_int(sketch, 3)));
        ir_add_input(sketch->graph, sum, next);
        ir_jump(sketch->graph, sketch->at.block, header);
        sketch->at.block = done;
        sketch_return(sketch, keeps_first ? ir_compare(&sketch->at, COND_EQ, first, sum) : value);
        sketch_run(sketch, simplify);
        sketch_run(sketch, replace_allocations);
        assert_int_equal(sketch_count(sketch, IR_NEW_INSTANCE), 2 * keeps_first);
    }
}

static void only_stores_that_may_point_from_old_to_young_mark_a_card(void **state) {
    SKETCH(sketch, T_VOID);
    NodeId old = sketch_parameter(sketch, T_REF), fresh = sketch_new(sketch, &sketch_classes()->circle);
    sketch_store(sketch, T_REF, fresh, FIELD_NEXT, old);
    sketch_store(sketch, T_REF, old, FIELD_NEXT, ir_constant(sketch->graph, T_REF, 0));
    sketch_call(sketch, fresh);
    NodeId late = sketch_store(sketch, T_REF, fresh, FIELD_NEXT, old);
    sketch_return(sketch, 0);
    sketch_run(sketch, mark_cards);
    assert_int_equal(sketch_count(sketch, IR_CARD_MARK), 1);
    assert_int_equal(ir_node(sketch->graph, late)->next, sketch_find(sketch, IR_CARD_MARK));
}

static void lowering_leaves_no_high_operation(void **state) {
    SKETCH(sketch, T_VOID);
    SketchClasses *classes = sketch_classes();
    const Cursor *at = &sketch->at;
    NodeId object = sketch_parameter(sketch, T_REF), klass = sketch_parameter(sketch, T_LONG);
    Method method = {.holder = &classes->object, .table_index = 2};
    NodeId own_class = ir_unary(at, IR_CLASS_OF, T_LONG, object);
    sketch_call(
        sketch,
        IR_EMIT(at, ((Node){.op = IR_INSTANCE_OF, .type = T_INT, .constant = (intptr_t)&classes->shape}), object));
    sketch_call(sketch, IR_EMIT(at, ((Node){.op = IR_IS_SUBTYPE, .type = T_INT}), own_class, klass));
    sketch_call(sketch,
                IR_EMIT(at, ((Node){.op = IR_SELECT_METHOD, .type = T_LONG, .constant = (intptr_t)&method}), klass));
    sketch_call(sketch,
                sketch_element(sketch, object, IR_EMIT(at, ((Node){.op = IR_ORDER, .type = T_INT}), klass, own_class)));
    StateId locked = sketch_state(sketch, &object, 1, 1);
    IR_EMIT(at, ((Node){.op = IR_MONITOR_ENTER, .state = locked}), object);
    IR_EMIT(at, ((Node){.op = IR_MONITOR_EXIT}), object);
    sketch_return(sketch, 0);
    sketch_run(sketch, expand_operations);
    sketch_run(sketch, finish_lowering);
    for (IrOp op = 0; op < IR_OP_COUNT; op++)
        if (ir_op_is(op, IR_IS_HIGH)) assert_int_equal(sketch_count(sketch, op), 0);
    assert_int_equal(sketch_count(sketch, IR_COMPARE_EXCHANGE), 1);
    assert_int_equal(ir_state_value(sketch->graph, locked, 0), 0);
}

static NodeId instance_of(Sketch *sketch, NodeId object, const Class *klass) {
    return IR_EMIT(&sketch->at, ((Node){.op = IR_INSTANCE_OF, .type = T_INT, .constant = (intptr_t)klass}), object);
}

static void a_cast_that_may_meet_null_is_one_branch_and_one_guard(void **state) {
    SKETCH(sketch, T_REF);
    NodeId object = sketch_parameter(sketch, T_REF);
    NodeId is_null = ir_compare(&sketch->at, COND_EQ, object, ir_constant(sketch->graph, T_REF, 0));
    NodeId fits = ir_binary(&sketch->at, IR_OR, is_null, instance_of(sketch, object, &sketch_classes()->shape));
    NodeId guard = sketch_guard(sketch, fits, STATE(sketch, 0));
    Node cast = {.op = IR_CAST, .type = T_REF, .stamp.klass = &sketch_classes()->shape};
    sketch_return(sketch, IR_EMIT(&sketch->at, cast, object, guard));
    sketch_run(sketch, expand_operations);
    assert_int_equal(sketch_count(sketch, IR_BRANCH), 1);
    assert_int_equal(sketch_count(sketch, IR_GUARD), 1);
    assert_int_equal(sketch_count(sketch, IR_PHI) + sketch_count(sketch, IR_OR), 0);
}

static void a_dead_user_does_not_outlast_its_type_test(void **state) {
    SKETCH(sketch, T_REF);
    NodeId object = sketch_parameter(sketch, T_REF), test = instance_of(sketch, object, &sketch_classes()->shape);
    sketch_guard(sketch, test, STATE(sketch, 0));
    ir_binary(&sketch->at, IR_XOR, test, ir_constant(sketch->graph, T_INT, 4));
    sketch_return(sketch, object);
    sketch_run(sketch, expand_operations);
    assert_int_equal(sketch_count(sketch, IR_XOR), 0);
}

static void only_a_branch_that_goes_both_ways_becomes_a_select(void **state) {
    for (int is_even = 0; is_even < 2; is_even++) {
        SKETCH(sketch, T_INT);
        NodeId x = sketch_parameter(sketch, T_INT), y = sketch_parameter(sketch, T_INT);
        BlockId otherwise = sketch_if(sketch, ir_compare(&sketch->at, COND_LT, x, y), is_even ? 0.5F : 0.01F);
        NodeId sum = ir_binary(&sketch->at, IR_ADD, x, y);
        sketch_join(sketch, otherwise);
        sketch_return(sketch, sketch_phi(sketch, sum, y));
        sketch_run(sketch, convert_branches);
        assert_int_equal(sketch_count(sketch, IR_SELECT), is_even);
        assert_int_equal(sketch_count(sketch, IR_BRANCH), !is_even);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verifier_finds_a_use_that_is_not_dominated),
        cmocka_unit_test(verifier_finds_wrong_types_and_missing_states),
        cmocka_unit_test(frequencies_multiply_through_a_nest),
        cmocka_unit_test(a_constant_branch_takes_its_phi_with_it),
        cmocka_unit_test(a_choice_of_one_or_zero_is_its_condition),
        cmocka_unit_test(a_branch_on_constants_is_threaded),
        cmocka_unit_test(earlier_checks_cover_later_ones),
        cmocka_unit_test(a_signed_test_alone_does_not_cover_a_bounds_check),
        cmocka_unit_test(stores_are_forwarded_until_something_may_overwrite_them),
        cmocka_unit_test(a_volatile_load_ends_what_is_known),
        cmocka_unit_test(states_describe_an_object_that_was_never_allocated),
        cmocka_unit_test(a_cycle_is_replaced_whole_or_not_at_all),
        cmocka_unit_test(an_allocation_moves_to_its_escape_unless_an_effect_lies_between),
        cmocka_unit_test(a_loop_of_objects_needs_none_unless_one_is_seen_twice),
        cmocka_unit_test(only_stores_that_may_point_from_old_to_young_mark_a_card),
        cmocka_unit_test(lowering_leaves_no_high_operation),
        cmocka_unit_test(a_cast_that_may_meet_null_is_one_branch_and_one_guard),
        cmocka_unit_test(a_dead_user_does_not_outlast_its_type_test),
        cmocka_unit_test(only_a_branch_that_goes_both_ways_becomes_a_select),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
