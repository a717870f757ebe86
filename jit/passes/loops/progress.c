// Takes the poll off the ways round an uncounted loop that move on through an array.
//
// If a trip checks an index against an array's length and then raises it, no more such trips can follow each other than
// the array has elements. A guard before the loop holds those to a number that takes a few milliseconds. So a search
// needs no poll, and an interpreter needs one only where it jumps.
#include "jit/passes/loops/loops.h"

// A trip that may do more keeps its poll.
#define MAX_TRIP_WORK 2000
#define MAX_LATCH_NODES 8
// The bound is on the array, whose end a loop seldom gets near, so it is more generous than one on the trips.
#define MAX_PASS_WORK (4.0 * WORK_BUDGET)

static bool is_latch_phi(const LoopPlan *loop, NodeId id) {
    return ir_op(loop->graph, id) == IR_PHI && ir_node(loop->graph, id)->block == loop->latch;
}

// What a phi of the header grows by in a trip that reaches the latch by this edge, or 0 if that is not constant.
static int64_t step_by_edge(const LoopPlan *loop, NodeId phi, uint32_t edge) {
    const Graph *graph = loop->graph;
    int32_t step = 0;
    for (NodeId id = ir_input(graph, phi, LOOP_BACK_EDGE); (id = ir_uncast(graph, id)) != phi;) {
        Sum sum = ir_as_sum(graph, id);
        if (is_latch_phi(loop, id)) sum = (Sum){ir_input(graph, id, edge)};
        if (!sum.base || sum.base == id || __builtin_add_overflow(step, sum.offset, &step)) return 0;
        id = sum.base;
    }
    return step == (int16_t)step ? step : 0;
}

// The invariant length that the phi is checked against on every way to the end of the block, or 0.
static NodeId length_checked_above(const LoopPlan *loop, NodeId phi, BlockId block) {
    const Graph *graph = loop->graph;
    NodeId first = 0;
    for (; block != loop->preheader; block = loop->flow->blocks[block].dominator)
        for (NodeId id = ir_block(graph, block)->last; id; id = ir_node(graph, id)->previous)
            if (ir_op(graph, id) == IR_CHECK_BOUNDS && loop_is_invariant(loop, ir_input(graph, id, 1)) &&
                ir_uncast(graph, ir_as_sum(graph, ir_uncast(graph, id)).base) == phi)
                first = ir_input(graph, id, 1);
    return first;
}

typedef struct {
    BlockId *stalls; // The predecessors of the latch from which a trip may not have moved on.
    uint32_t stall_count;
    NodeId length; // That the other trips have checked the index against.
} Progress;

static Progress progress_of(const LoopPlan *loop, NodeId phi, int direction) {
    uint32_t edges = ir_block(loop->graph, loop->latch)->predecessors.count;
    NodeId common_length = length_checked_above(loop, phi, loop->latch);
    Progress progress = {arena_array(&loop->flow->arena, BlockId, edges)};
    for (uint32_t edge = 0; edge < edges; edge++) {
        BlockId from = ir_predecessor(loop->graph, loop->latch, edge);
        NodeId length = 0;
        if (step_by_edge(loop, phi, edge) * direction > 0)
            length = common_length ?: length_checked_above(loop, phi, from);
        progress.length = progress.length ?: length;
        if (!length || length != progress.length) progress.stalls[progress.stall_count++] = from;
    }
    return progress;
}

// Then the state at the next trip's start can be computed before the latch.
static bool has_pure_latch(const LoopPlan *loop) {
    int count = 0;
    IR_EACH_NODE (id, loop->graph, loop->latch) {
        IrOp op = ir_op(loop->graph, id);
        if (op != IR_PHI && (!ir_op_is(op, IR_IS_PURE | IR_IS_TERMINATOR) || ++count > MAX_LATCH_NODES)) return false;
    }
    return true;
}

static bool guess_is_short(LoopPlan *loop, NodeId length, double trip_work) {
    NodeId most = ir_constant(loop->graph, T_INT, (int64_t)(MAX_PASS_WORK / trip_work));
    NodeId is_short = ir_compare(&loop->entry, COND_LE, length, most);
    if (ir_is_constant(loop->graph, is_short)) return ir_is_value(loop->graph, is_short, 1);
    if (loop_has_trapped(loop, TRAP_VALUE_GUESS)) return false;
    loop_add_guard(loop, is_short, loop_trap(loop, TRAP_VALUE_GUESS));
    return true;
}

bool find_progress(LoopPlan *loop, double trip_work) {
    const Graph *graph = loop->graph;
    if (trip_work > MAX_TRIP_WORK || loop->latch == loop->shape->header) return false;
    Progress best = {.stall_count = has_pure_latch(loop) ? ir_block(graph, loop->latch)->predecessors.count : 1};
    IR_EACH_PHI (phi, graph, loop->shape->header) {
        for (int direction = -1; direction <= 1 && ir_type(graph, phi) == T_INT; direction += 2) {
            Progress progress = progress_of(loop, phi, direction);
            if (progress.stall_count < best.stall_count) best = progress;
        }
    }
    if (!best.length || !guess_is_short(loop, best.length, trip_work)) return false;
    loop->stalls = best.stalls;
    loop->stall_count = best.stall_count;
    return true;
}

typedef struct {
    const LoopPlan *loop;
    Cursor cursor; // At the end of a predecessor of the latch.
} Stall;

static NodeId value_after_latch(const Stall *stall, NodeId value) {
    Graph *graph = stall->cursor.graph;
    Node node = *ir_node(graph, value);
    if (node.block != stall->loop->latch || node.block == stall->cursor.block) return value;
    if (node.op == IR_PHI) return ir_input(graph, value, ir_predecessor_index(graph, node.block, stall->cursor.block));
    NodeId inputs[node.input_count];
    for (uint32_t i = 0; i < node.input_count; i++) inputs[i] = value_after_latch(stall, ir_input(graph, value, i));
    return ir_insert(&stall->cursor, node, inputs, node.input_count);
}

static NodeId value_in_next_trip(void *context, NodeId value) {
    const Stall *stall = context;
    const Graph *graph = stall->cursor.graph;
    if (ir_op(graph, value) != IR_PHI || ir_node(graph, value)->block != stall->loop->shape->header) return value;
    return value_after_latch(stall, ir_input(graph, value, LOOP_BACK_EDGE));
}

void poll_at_latch(const LoopPlan *loop) {
    Stall stall = {loop, ir_before_terminator(loop->graph, loop->latch)};
    StateId state = ir_map_state(loop->graph, ir_node(loop->graph, loop->poll)->state, value_in_next_trip, &stall);
    ir_node(loop->graph, loop->poll)->state = state;
    ir_move(&stall.cursor, loop->poll);
}

void poll_at_stalls(const LoopPlan *loop) {
    Graph *graph = loop->graph;
    BlockId funnel = ir_gather_predecessors(graph, loop->latch, loop->stalls, loop->stall_count);
    Stall stall = {loop, ir_before_terminator(graph, funnel)};
    Node poll = *ir_node(graph, loop->poll);
    poll.state = ir_map_state(graph, poll.state, value_in_next_trip, &stall);
    ir_insert(&stall.cursor, poll, NULL, 0);
}
