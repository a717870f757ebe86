// Drops what only told the passes how far a node may move.
#include "jit/passes/passes.h"

// A remainder that has passed a bounds check is not negative, so the access need not wait for its sign to be mended.
static NodeId checked_index(const Cursor *cursor, NodeId index) {
    Graph *graph = cursor->graph;
    if (ir_op(graph, index) != IR_REM || !ir_is_constant(graph, ir_input(graph, index, 1))) return index;
    int64_t divisor = ir_node(graph, ir_input(graph, index, 1))->constant;
    if (divisor <= 0 || (divisor & (divisor - 1))) return index;
    return ir_binary(cursor, IR_AND, ir_input(graph, index, 0), ir_constant(graph, T_INT, divisor - 1));
}

static void lower_bounds_check(Graph *graph, NodeId id) {
    Cursor cursor = ir_before(graph, id);
    NodeId index = ir_input(graph, id, 0), length = ir_input(graph, id, 1);
    NodeId natural_length = ir_binary(&cursor, IR_MAX, length, ir_constant(graph, T_INT, 0));
    NodeId is_within = ir_compare(&cursor, COND_ULT, index, natural_length);
    const Node *check = ir_node(graph, id);
    IR_EMIT(&cursor, ((Node){.op = IR_GUARD, .state = check->state, .aux = check->aux}), is_within);
    ir_replace(graph, id, checked_index(&cursor, index));
}

static void lower_node(Graph *graph, NodeId id) {
    switch (ir_op(graph, id)) {
    case IR_CHECK_BOUNDS: lower_bounds_check(graph, id); break;
    case IR_CAST: ir_replace(graph, id, ir_input(graph, id, 0)); break;
    case IR_ANCHOR: ir_remove(graph, id); break;
    case IR_FENCE: ir_node(graph, id)->input_count = 0; break;
    case IR_DIV:
    case IR_REM:
    case IR_UDIV:
    case IR_UREM:
    case IR_NEW_ARRAY: ir_node(graph, id)->input_count = 2; break;
    default: ASSERT(!ir_op_is(ir_op(graph, id), IR_IS_HIGH));
    }
}

// A lock that is not elided is on the lock stack, where the runtime finds it.
static void forget_real_locks(Graph *graph) {
    VEC_EACH (state, &graph->states) {
        NodeId *locks = &graph->operands.items[state->first_value + state->local_count + state->stack_depth];
        for (uint32_t i = state->is_reentering ? 1 : 0; i < state->lock_count; i++)
            if (ir_op(graph, ir_resolve(graph, locks[i])) != IR_VIRTUAL) locks[i] = 0;
    }
}

// Notes where a branch has justified the cast of a reference, for the passes that move loads afterwards. They trust
// only the blocks that are cleared here, so a later pass may protect a load with a branch of its own.
static void mark_narrowing(Graph *graph, NodeId id) {
    if (ir_op(graph, id) != IR_CAST || ir_type(graph, id) != T_REF) return;
    NodeId evidence = ir_optional_input(graph, id, 1) ?: id;
    if (ir_op(graph, evidence) != IR_GUARD)
        ir_node(graph, ir_block(graph, ir_node(graph, evidence)->block ?: ENTRY_BLOCK)->last)->flags &=
            ~NODE_NO_NARROWING;
}

bool finish_lowering(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    if (compilation->tier == TIER_LLVM) flow_shape_loops(compilation_flow(compilation));
    ir_update_order(graph);
    IR_EACH_BLOCK (block, graph) ir_node(graph, ir_block(graph, block)->last)->flags |= NODE_NO_NARROWING;
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) mark_narrowing(graph, id);
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) lower_node(graph, id);
    forget_real_locks(graph);
    remove_dead_code(compilation);
    return true;
}
