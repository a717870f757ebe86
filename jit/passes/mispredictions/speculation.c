// Says which nodes may run ahead of the branches above them, and makes their copies.
#include "jit/passes/mispredictions/speculation.h"

#include <math.h>

#define RETREAT_PROBABILITY 1e-4F
#define MAX_INPUTS 3

static double load_work(const Graph *graph, NodeId id) {
    if (!is_plain_load(ir_node(graph, id))) return INFINITY;
    if (ir_op(graph, id) == IR_LOAD_ELEMENT) return 2;
    return is_field_access(graph, id) && ir_type(graph, ir_input(graph, id, 0)) == T_REF ? 1 : INFINITY;
}

double speculation_work(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    if (node->lanes) return INFINITY;
    switch (node->op) {
    case IR_PHI:
    case IR_ARRAY_LENGTH: return 1;
    case IR_GUARD:
    case IR_JUMP:
    case IR_BRANCH: return 0;
    case IR_LOAD:
    case IR_LOAD_ELEMENT: return load_work(graph, id);
    case IR_SQRT:
    case IR_PACK:
    case IR_EXTRACT:
    case IR_MASK_BITS: return INFINITY;
    case IR_MUL:
    case IR_CONVERT: return 2;
    default: return ir_op_is(node->op, IR_IS_PURE) ? 1 : INFINITY;
    }
}

bool speculation_bars_loads(const Graph *graph, BlockId block) {
    NodeId last = ir_block(graph, block)->last;
    if (!(ir_node(graph, last)->flags & NODE_NO_NARROWING)) return true;
    // Lowering's own tests for null leave no mark.
    NodeId condition = ir_op(graph, last) == IR_BRANCH ? ir_input(graph, last, 0) : 0;
    return condition && ir_op(graph, condition) == IR_COMPARE && ir_type(graph, ir_input(graph, condition, 0)) == T_REF;
}

NodeId speculation_value(const Speculation *speculation, NodeId id) {
    const MapEntry *copy = map_find(&speculation->copies, id);
    return copy ? (NodeId)copy->value : id;
}

void speculation_require(Speculation *speculation, NodeId condition) {
    Graph *graph = speculation->at.graph;
    BlockId next = ir_add_block(graph);
    ir_branch(graph, speculation->at.block, condition, next, speculation->retreat, 1 - RETREAT_PROBABILITY);
    if (ir_op(graph, condition) != IR_COMPARE)
        ir_node(graph, ir_block(graph, speculation->at.block)->last)->flags |= NODE_UNPREDICTABLE;
    speculation->at.block = next;
}

void speculation_copy(Speculation *speculation, NodeId id, bool is_checked) {
    const Cursor *at = &speculation->at;
    Node node = *ir_node(at->graph, id);
    NodeId inputs[MAX_INPUTS] = {0};
    CHECK(node.input_count <= MAX_INPUTS);
    for (uint32_t i = 0; i < node.input_count; i++)
        inputs[i] = speculation_value(speculation, ir_input(at->graph, id, i));
    if (node.op == IR_GUARD) {
        if (is_checked) speculation_require(speculation, inputs[0]);
        return;
    }
    // A branch may have stood in for the element's check. If not, LLVM finds this one redundant.
    if (node.op == IR_LOAD_ELEMENT && is_checked) {
        NodeId length = ir_insert(at, (Node){IR_ARRAY_LENGTH, T_INT}, inputs, 1);
        speculation_require(speculation, ir_compare(at, COND_ULT, inputs[1], length));
    }
    // What was proved of the original may depend on where it is.
    node.flags = 0;
    node.stamp = (Stamp){0};
    NodeId copy = ir_insert(at, node, inputs, node.input_count);
    map_insert(&speculation->copies, id)->value = copy;
}

NodeId speculation_takes_edge(const Speculation *speculation, BlockId block, uint32_t edge) {
    Graph *graph = speculation->at.graph;
    NodeId condition = speculation_value(speculation, ir_input(graph, ir_block(graph, block)->last, 0));
    return ir_compare(&speculation->at, edge ? COND_EQ : COND_NE, condition, ir_constant(graph, T_INT, 0));
}

NodeId speculation_select(const Speculation *speculation, NodeId condition, NodeId if_true, NodeId if_false) {
    if (if_true == if_false) return if_true;
    Node shape = {IR_SELECT, ir_type(speculation->at.graph, if_true), .flags = NODE_UNPREDICTABLE};
    return ir_insert(&speculation->at, shape, (const NodeId[]){condition, if_true, if_false}, 3);
}

int64_t constant_stride(const Flow *flow, LoopId loop, NodeId id) {
    NodeId stride = flow_stride(flow, loop, id);
    bool is_known = stride && ir_is_constant(flow->graph, stride) && ir_type(flow->graph, id) == T_INT;
    return is_known ? ir_node(flow->graph, stride)->constant : 0;
}

bool is_linear_index(const Flow *flow, LoopId loop, NodeId id) {
    const Graph *graph = flow->graph;
    while (flow_is_in_loop(flow, loop, id) && (ir_op(graph, id) == IR_ADD || ir_op(graph, id) == IR_SUB)) {
        NodeId left = ir_input(graph, id, 0), right = ir_input(graph, id, 1);
        if (flow_is_in_loop(flow, loop, left) && flow_is_in_loop(flow, loop, right)) return false;
        id = flow_is_in_loop(flow, loop, left) ? left : right;
    }
    return !flow_is_in_loop(flow, loop, id) || constant_stride(flow, loop, id);
}
