// Recognizes the nests that sweep over rows, in a lowered graph whose loops are shaped.
#include "jit/passes/tiling/row_nest.h"

#define MAX_OUTER_NODES 200
#define MAX_INNER_NODES 32

bool row_nest_reads_own_element(const RowNest *nest, NodeId id) {
    const Graph *graph = nest->graph;
    return ir_op(graph, id) == IR_LOAD_ELEMENT && ir_node(graph, id)->mode == ir_node(graph, nest->store)->mode &&
           ir_input(graph, id, 0) == ir_input(graph, nest->store, 0) &&
           ir_input(graph, id, 1) == ir_input(graph, nest->store, 1);
}

bool row_nest_may_read_row(const RowNest *nest, NodeId id) {
    const Graph *graph = nest->graph;
    return ir_op(graph, id) == IR_LOAD_ELEMENT && ir_node(graph, id)->aux == ir_node(graph, nest->store)->aux &&
           !row_nest_reads_own_element(nest, id);
}

bool row_nest_stays_if_true(const RowNest *nest, NodeId branch) {
    BlockId block = ir_node(nest->graph, branch)->block;
    return flow_loop_contains(nest->flow, nest->flow->blocks[block].loop, ir_successor(nest->graph, block, 0));
}

// The successor of a block that is inside or outside a loop, if it has just one such.
static BlockId only_successor(const Flow *flow, LoopId loop, BlockId block, bool is_inside) {
    BlockId found = 0;
    VEC_EACH (edge, &ir_block(flow->graph, block)->successors) {
        if (flow_loop_contains(flow, loop, edge->target) != is_inside) continue;
        if (found) return 0;
        found = edge->target;
    }
    return found;
}

static bool accept(RowNest *nest, Level level, NodeId id) {
    const Node *node = ir_node(nest->graph, id);
    if (node->lanes || node->ordering != ORDERING_PLAIN || (level == LEVEL_INNER && node->type == T_REF)) return false;
    bool is_in_header = node->block == row_nest_header(nest, level);
    switch (node->op) {
    case IR_PHI: return flow_stride(nest->flow, nest->loops[level], id);
    case IR_BRANCH: return level != LEVEL_INNER || is_in_header;
    case IR_POLL:
    case IR_GUARD:
    case IR_ARRAY_LENGTH:
    case IR_CLASS_OF: return level != LEVEL_INNER;
    case IR_LOAD: return level != LEVEL_INNER && is_field_access(nest->graph, id);
    // What the test that ends the sweeps reads is not compared with the rows.
    case IR_LOAD_ELEMENT:
        return node->aux != ALIAS_ANY && !(level == LEVEL_MIDDLE && is_in_header && row_nest_may_read_row(nest, id));
    case IR_STORE_ELEMENT:
        if (level != LEVEL_INNER || is_in_header || nest->store) return false;
        nest->store = id;
        return node->aux != ALIAS_ANY && node->mode != T_REF;
    default: return ir_is_plain_arithmetic(nest->graph, id) || (level != LEVEL_INNER && ir_is_division(node->op));
    }
}

// Follows the one way through a loop's trip. After the loop inside it, a trip may only step its counters.
static bool list_nodes(RowNest *nest, Level level) {
    const Flow *flow = nest->flow;
    const Graph *graph = nest->graph;
    LoopId loop = nest->loops[level];
    BlockId header = row_nest_header(nest, level), block = header;
    bool is_past_inner = false;
    do {
        if (flow->blocks[block].loop != loop) {
            if (level == LEVEL_INNER || block != row_nest_header(nest, level + 1)) return false;
            block = only_successor(flow, nest->loops[level + 1], block, false);
            if (flow->blocks[block].loop != loop) return false;
            is_past_inner = true;
        }
        IR_EACH_NODE (id, graph, block) {
            IrOp op = ir_op(graph, id);
            if (op == IR_JUMP || (is_past_inner && ir_is_plain_arithmetic(graph, id))) continue;
            if (is_past_inner || !accept(nest, level, id)) return false;
            if (op != IR_POLL) vec_push(&nest->nodes[level], id);
        }
        block = only_successor(flow, loop, block, true);
    } while (block && block != header);
    return block && is_past_inner == (level != LEVEL_INNER) &&
           nest->nodes[level].count <= (level == LEVEL_INNER ? MAX_INNER_NODES : MAX_OUTER_NODES);
}

// Another thread may change what a sweep loads, so each sweep keeps to the values that it has checked itself.
static Variation variation_of(const RowNest *nest, Level level, NodeId id) {
    const Graph *graph = nest->graph;
    if (ir_op(graph, id) == IR_PHI) {
        if (level == LEVEL_OUTER) return VARIES_BY_ROW;
        return nest->variations[ir_input(graph, id, LOOP_ENTRY)] |
               nest->variations[flow_stride(nest->flow, nest->loops[level], id)] |
               (level == LEVEL_MIDDLE ? VARIES_BY_SWEEP : 0);
    }
    if (id == nest->store || row_nest_reads_own_element(nest, id)) return VARIES_BY_ROW | VARIES_BY_SWEEP;
    Variation variation = level == LEVEL_MIDDLE && is_plain_load(ir_node(graph, id)) ? VARIES_BY_SWEEP : 0;
    for (uint32_t i = 0; i < ir_node(graph, id)->input_count; i++)
        variation |= nest->variations[ir_input(graph, id, i)];
    return variation;
}

static bool steps_by_one(const RowNest *nest, NodeId id) {
    NodeId stride = flow_stride(nest->flow, nest->loops[LEVEL_INNER], id);
    return stride && ir_type(nest->graph, id) == T_INT && ir_is_value(nest->graph, stride, 1);
}

static bool find_inner_count(RowNest *nest) {
    const Graph *graph = nest->graph;
    NodeId branch = ir_block(graph, row_nest_header(nest, LEVEL_INNER))->last;
    if (!(ir_node(graph, branch)->flags & NODE_ENDS_COUNT)) return false;
    NodeId test = ir_input(graph, branch, 0);
    if (ir_op(graph, test) != IR_COMPARE) return false;
    uint32_t side = !row_nest_defines(nest, LEVEL_INNER, ir_input(graph, test, 0));
    Condition condition = side ? condition_swapped(ir_node(graph, test)->mode) : ir_node(graph, test)->mode;
    if (!row_nest_stays_if_true(nest, branch)) condition = condition_negated(condition, T_INT);
    nest->counter = ir_input(graph, test, side);
    nest->limit = ir_input(graph, test, !side);
    nest->includes_limit = condition == COND_LE;
    return (condition == COND_LT || condition == COND_LE) && steps_by_one(nest, nest->counter) &&
           !row_nest_defines(nest, LEVEL_INNER, nest->limit);
}

// Whether an index goes through the same consecutive elements in every sweep.
static bool walks_along_row(const RowNest *nest, NodeId index) {
    const Graph *graph = nest->graph;
    IrOp op = ir_op(graph, index);
    if (op == IR_PHI)
        return steps_by_one(nest, index) && !row_nest_defines(nest, LEVEL_MIDDLE, ir_input(graph, index, LOOP_ENTRY));
    if (op != IR_ADD && op != IR_SUB) return false;
    uint32_t side = op == IR_ADD && !row_nest_defines(nest, LEVEL_MIDDLE, ir_input(graph, index, 0));
    return row_nest_defines(nest, LEVEL_INNER, index) &&
           !row_nest_defines(nest, LEVEL_MIDDLE, ir_input(graph, index, !side)) &&
           walks_along_row(nest, ir_input(graph, index, side));
}

static bool has_row_for_each_trip(const RowNest *nest) {
    NodeId array = ir_input(nest->graph, nest->store, 0), index = ir_input(nest->graph, nest->store, 1);
    return !row_nest_defines(nest, LEVEL_MIDDLE, array) && walks_along_row(nest, index) &&
           (nest->variations[array] | nest->variations[index]);
}

bool row_nest_analyze(RowNest *nest, const Flow *flow, LoopId inner) {
    Graph *graph = flow->graph;
    LoopId middle = flow->loops[inner].parent;
    *nest = (RowNest){flow, graph, {flow->loops[middle].parent, middle, inner}};
    if (!nest->loops[LEVEL_OUTER]) return false;
    for (Level level = LEVEL_COUNT; level-- > 0;)
        if (!list_nodes(nest, level) || !nest->store) return false;
    if (!find_inner_count(nest)) return false;
    nest->variations = memory_zeroed(graph->nodes.count * sizeof(Variation));
    for (Level level = 0; level < LEVEL_COUNT; level++)
        VEC_EACH (id, &nest->nodes[level]) nest->variations[*id] = variation_of(nest, level, *id);
    return has_row_for_each_trip(nest);
}

void row_nest_free(RowNest *nest) {
    for (Level level = 0; level < LEVEL_COUNT; level++) vec_free(&nest->nodes[level]);
    free(nest->variations);
}
