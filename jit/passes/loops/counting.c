// Recognizes counted loops.
//
// The test may compare a phi plus an invariant with another invariant by any signed condition. It is restated as the
// phi itself being short of a limit. Where wrapping could make the two differ, or the loop run on, a guard before the
// loop rules that out.
#include "jit/passes/loops/loops.h"

// The loop goes on while `phi + offset` compares with `bound` by `condition`.
typedef struct {
    NodeId phi, stride, bound, offset;
    Condition condition;
} Test;

static void split_offset(const LoopPlan *loop, NodeId tested, Test *test) {
    Graph *graph = loop->graph;
    test->phi = tested;
    test->offset = ir_constant(graph, ir_type(graph, tested), 0);
    if (ir_op(graph, tested) != IR_ADD) return;
    uint32_t side = loop_is_invariant(loop, ir_input(graph, tested, 0));
    test->phi = ir_uncast(graph, ir_input(graph, tested, side));
    test->offset = ir_input(graph, tested, !side);
}

static bool match_test(const LoopPlan *loop, NodeId compare, bool stays_if_true, Test *test) {
    const Graph *graph = loop->graph;
    if (ir_op(graph, compare) != IR_COMPARE) return false;
    uint32_t side = loop_is_invariant(loop, ir_input(graph, compare, 0));
    test->bound = ir_input(graph, compare, !side);
    split_offset(loop, ir_uncast(graph, ir_input(graph, compare, side)), test);
    test->stride = flow_stride(loop->flow, loop->id, test->phi);
    test->condition = side ? condition_swapped(ir_node(graph, compare)->mode) : ir_node(graph, compare)->mode;
    if (!stays_if_true) test->condition = condition_negated(test->condition, T_INT);
    if (!test->stride || !loop_is_invariant(loop, test->bound) || !loop_is_invariant(loop, test->offset)) return false;
    if (test->condition == COND_NE) return ir_is_value(graph, test->stride, 1) || ir_is_value(graph, test->stride, -1);
    return test->condition != COND_EQ && !condition_is_unsigned(test->condition);
}

// Adds to `needed` that a sum or difference does not wrap, and returns it.
static NodeId compute_if_exact(const LoopPlan *loop, IrOp op, NodeId left, NodeId right, NodeId *needed) {
    *needed = ir_binary(&loop->entry, IR_AND, *needed, loop_result_fits(loop, op, left, right));
    return ir_binary(&loop->entry, op, left, right);
}

// Fills in the start and limit, and returns what must hold for them to describe the loop.
static NodeId restate(const LoopPlan *loop, const Test *test, Count *count) {
    Graph *graph = loop->graph;
    const Cursor *entry = &loop->entry;
    BasicType type = ir_type(graph, test->phi);
    bool is_up = count->direction > 0;
    NodeId needed = ir_compare(entry, is_up ? COND_GT : COND_LT, test->stride, ir_constant(graph, type, 0));
    NodeId end = test->bound;
    if (condition_outcomes(test->condition) & OUTCOME_EQUAL)
        end = compute_if_exact(loop, IR_ADD, end, ir_constant(graph, type, count->direction), &needed);
    count->start = ir_input(graph, test->phi, LOOP_ENTRY);
    count->limit = compute_if_exact(loop, IR_SUB, end, test->offset, &needed);
    compute_if_exact(loop, IR_ADD, count->start, test->offset, &needed);
    // The last step goes at most this far past the limit.
    NodeId overshoot = ir_binary(entry, IR_SUB, test->stride, ir_constant(graph, type, count->direction));
    compute_if_exact(loop, IR_ADD, count->limit, overshoot, &needed);
    if (!ir_is_value(graph, test->offset, 0)) compute_if_exact(loop, IR_ADD, end, overshoot, &needed);
    if (test->condition != COND_NE) return needed;
    return ir_binary(entry, IR_AND, needed, ir_compare(entry, is_up ? COND_LE : COND_GE, count->start, count->limit));
}

static bool try_exit(LoopPlan *loop, BlockId block) {
    Graph *graph = loop->graph;
    NodeId branch = ir_block(graph, block)->last;
    if (ir_op(graph, branch) != IR_BRANCH || !loop_always_runs(loop, block)) return false;
    uint32_t staying = !flow_loop_contains(loop->flow, loop->id, ir_successor(graph, block, 0));
    BlockId body = ir_successor(graph, block, staying);
    Test test;
    if (flow_loop_contains(loop->flow, loop->id, ir_successor(graph, block, !staying)) ||
        !match_test(loop, ir_input(graph, branch, 0), staying == 0, &test))
        return false;

    bool is_up = test.condition == COND_NE ? ir_is_value(graph, test.stride, 1)
                                           : condition_outcomes(test.condition) & OUTCOME_LESS;
    Count count = {test.phi, .stride = test.stride, .direction = is_up ? 1 : -1, block, staying, body};
    NodeId needed = restate(loop, &test, &count);
    if (!ir_is_value(graph, needed, 1)) {
        if (ir_is_constant(graph, needed) || loop_has_trapped(loop, TRAP_LOOP_LIMIT)) return false;
        loop_add_guard(loop, needed, loop_trap(loop, TRAP_LOOP_LIMIT));
    }
    loop->count = count;
    ir_node(graph, branch)->flags |= NODE_ENDS_COUNT;
    Node *step = ir_node(graph, ir_uncast(graph, ir_input(graph, test.phi, LOOP_BACK_EDGE)));
    if (loop_is_after_test(loop, step->block) || test.stride == test.offset) step->flags |= NODE_NO_SIGNED_WRAP;
    COUNT("jit.counted_loops");
    return true;
}

void find_count(LoopPlan *loop) {
    LOOP_EACH_OWN_BLOCK (block, loop)
        if (try_exit(loop, block)) return;
}

NodeId count_is_empty(const LoopPlan *loop) {
    const Count *count = &loop->count;
    return ir_compare(&loop->entry, count->direction > 0 ? COND_GE : COND_LE, count->start, count->limit);
}

NodeId count_distance(const Cursor *cursor, const Count *count, NodeId from) {
    if (count->direction > 0) return ir_binary(cursor, IR_SUB, count->limit, from);
    return ir_binary(cursor, IR_SUB, from, count->limit);
}
