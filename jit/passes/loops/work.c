// Bounds what a trip of a loop takes, in simple operations, for the sake of the time between polls.
#include "jit/passes/loops/loops.h"

#include <math.h>

// For allocations and mathematical functions.
#define COSTLY_WORK 50
#define DIVISION_WORK 8
// An access may miss the caches. Misses overlap if their addresses are known ahead, and otherwise each is waited for.
#define OVERLAPPED_MISS_WORK 2
#define MISS_WORK 64
// A table of this many elements stays in a cache.
#define MAX_TABLE_LENGTH (1 << 16)
#define MAX_ADDRESS_DEPTH 6

static bool is_foreseeable(const LoopPlan *loop, NodeId id, int depth);

static bool has_foreseeable_inputs(const LoopPlan *loop, NodeId id, int depth) {
    for (uint32_t i = 0; i < MIN(ir_node(loop->graph, id)->input_count, 2U); i++)
        if (!is_foreseeable(loop, ir_input(loop->graph, id, i), depth + 1)) return false;
    return true;
}

// Whether a value follows from the loop's counters, rather than from what an earlier trip has found.
static bool is_foreseeable(const LoopPlan *loop, NodeId id, int depth) {
    const Graph *graph = loop->graph;
    id = ir_uncast(graph, id);
    if (loop_is_invariant(loop, id)) return true;
    IrOp op = ir_op(graph, id);
    if (op == IR_PHI) return flow_stride(loop->flow, loop->id, id);
    // A load from one place that has not left the loop gives what a trip may have stored there.
    if (op == IR_LOAD && loop_is_invariant(loop, ir_uncast(graph, ir_input(graph, id, 0)))) return false;
    return depth < MAX_ADDRESS_DEPTH && op != IR_SELECT && ir_op_is(op, IR_IS_PURE | IR_IS_READS) &&
           has_foreseeable_inputs(loop, id, depth);
}

static double work_of_access(const LoopPlan *loop, NodeId id) {
    const Graph *graph = loop->graph;
    if (ir_node(graph, id)->ordering != ORDERING_PLAIN) return MISS_WORK;
    if (ir_node(graph, id)->aux == ALIAS_IMMUTABLE) return 1;
    NodeId base = ir_uncast(graph, ir_input(graph, id, 0));
    Range place = ir_range(graph, ir_uncast(graph, ir_input(graph, id, 1)));
    if (loop_is_invariant(loop, base) && place.high <= MAX_TABLE_LENGTH) return 1;
    return has_foreseeable_inputs(loop, id, 0) ? OVERLAPPED_MISS_WORK : MISS_WORK;
}

static double work_of_node(const LoopPlan *loop, NodeId id) {
    const Node *node = ir_node(loop->graph, id);
    switch (node->op) {
    case IR_COPY:
    case IR_NEW_ARRAY: return INFINITY;
    case IR_LEAF_CALL: return node->mode == LEAF_PURE ? COSTLY_WORK : INFINITY;
    case IR_BOX:
    case IR_NEW_INSTANCE: return COSTLY_WORK;
    case IR_MONITOR_ENTER:
    case IR_COMPARE_EXCHANGE:
    case IR_EXCHANGE:
    case IR_FETCH_ADD: return MISS_WORK;
    case IR_FENCE: return node->ordering == ORDERING_VOLATILE ? MISS_WORK : 1;
    case IR_LOAD:
    case IR_LOAD_ELEMENT: return work_of_access(loop, id);
    // Nothing waits for a plain store.
    case IR_STORE:
    case IR_STORE_ELEMENT: return node->ordering == ORDERING_VOLATILE ? MISS_WORK : OVERLAPPED_MISS_WORK;
    default: return ir_uses_divider(node->op) ? DIVISION_WORK : 1;
    }
}

static double work_of_block(const LoopPlan *loop, const LoopPlan *loops, BlockId block) {
    LoopId owner = loop->flow->blocks[block].loop;
    if (owner != loop->id) {
        bool enters = flow_is_header(loop->flow, block) && loops[owner].shape->parent == loop->id;
        return enters ? loops[owner].work_without_poll ?: INFINITY : 0;
    }
    double work = 0;
    IR_EACH_NODE (id, loop->graph, block) work += work_of_node(loop, id);
    return work;
}

double loop_work_of_trip(const LoopPlan *loop, const LoopPlan *loops) {
    AUTO_FREE double *up_to = memory_zeroed(loop->graph->blocks.count * sizeof *up_to);
    double most = 0;
    for (uint32_t i = 0; i < loop->shape->block_count; i++) {
        BlockId block = loop->shape->blocks[i];
        double before = 0;
        VEC_EACH (from, &ir_block(loop->graph, block)->predecessors) before = MAX(before, up_to[*from]);
        up_to[block] = before + work_of_block(loop, loops, block);
        most = MAX(most, up_to[block]);
    }
    return most;
}
