// Widens the nodes that compute, and converts between the forms of a value.
#include "jit/passes/vectors/widener.h"

// No operation that is widened has more.
#define MAX_INPUTS 6
// How many operations are repeated for one lane, rather than taking it out of their vector.
#define MAX_REPEATED_DEPTH 4

NodeId widener_add(Widener *widener, Node shape, const NodeId *inputs, uint32_t count) {
    // What was proved of the real trips does not hold in idle lanes.
    shape.flags = 0;
    shape.stamp = (Stamp){0};
    return ir_insert(&widener->at, shape, inputs, count);
}

NodeId widener_lane_of_trip(Widener *widener, NodeId trip) {
    if (!widener->nest->is_descending) return trip;
    return ir_binary(&widener->at, IR_SUB, ir_constant(widener->graph, T_INT, widener->lanes - 1), trip);
}

NodeId widener_broadcast(Widener *widener, BasicType type, NodeId scalar) {
    return WIDE(widener, VECTOR_NODE(widener, IR_BROADCAST, type), scalar);
}

NodeId widener_lane_numbers(Widener *widener, BasicType type) {
    return widener_add(widener, VECTOR_NODE(widener, IR_LANE_NUMBERS, type), NULL, 0);
}

NodeId widener_select(Widener *widener, NodeId mask, NodeId if_set, NodeId if_clear) {
    return WIDE(widener, VECTOR_NODE(widener, IR_SELECT, ir_type(widener->graph, if_set)), mask, if_set, if_clear);
}

NodeId mask_of_all(Widener *widener, bool is_set) {
    return widener_broadcast(widener, T_BOOLEAN, ir_constant(widener->graph, T_INT, is_set));
}

NodeId mask_join(Widener *widener, IrOp op, NodeId left, NodeId right) {
    return WIDE(widener, VECTOR_NODE(widener, op, T_BOOLEAN), left, right);
}

NodeId mask_bits(Widener *widener, NodeId mask) {
    return WIDE(widener, ((Node){IR_MASK_BITS, T_LONG}), mask);
}

NodeId mask_is_empty(Widener *widener, NodeId mask) {
    return ir_compare(&widener->at, COND_EQ, mask_bits(widener, mask), ir_constant(widener->graph, T_LONG, 0));
}

static Wide wide_of(const Widener *widener, NodeId id) {
    return nest_contains(widener->nest, ir_node(widener->graph, id)->block) ? widener->values[id] : (Wide){id};
}

static bool is_consecutive(const Widener *widener, NodeId id) {
    return nest_contains(widener->nest, ir_node(widener->graph, id)->block) &&
           widener->nest->spreads[id] == SPREAD_CONSECUTIVE;
}

NodeId widener_scalar(const Widener *widener, NodeId id) {
    CHECK(wide_of(widener, id).scalar);
    return wide_of(widener, id).scalar;
}

NodeId widener_vector(Widener *widener, NodeId id) {
    Wide wide = wide_of(widener, id);
    if (wide.vector) return wide.vector;
    NodeId same = widener_broadcast(widener, ir_type(widener->graph, id), widener_scalar(widener, id));
    if (!is_consecutive(widener, id)) return same;
    return WIDE(widener, VECTOR_NODE(widener, IR_ADD, T_INT), same, widener_lane_numbers(widener, T_INT));
}

static NodeId lane_of(Widener *widener, NodeId id, NodeId lane, int depth) {
    Graph *graph = widener->graph;
    Wide wide = wide_of(widener, id);
    Node node = *ir_node(graph, id);
    if (wide.lanes && ir_is_constant(graph, lane)) return wide.lanes[ir_node(graph, lane)->constant];
    if (!wide.vector)
        return is_consecutive(widener, id) ? WIDE(widener, ((Node){IR_ADD, T_INT}), wide.scalar, lane) : wide.scalar;
    bool is_index_arithmetic =
        node.type == T_INT && (node.op == IR_ADD || node.op == IR_SUB || node.op == IR_MUL || node.op == IR_SHL);
    if (!is_index_arithmetic || depth >= MAX_REPEATED_DEPTH ||
        !flow_loop_contains(widener->nest->flow, nest_loop_of(widener->nest, node.block), widener->block))
        return WIDE(widener, ((Node){IR_EXTRACT, node.type}), wide.vector, lane);
    NodeId left = lane_of(widener, ir_input(graph, id, 0), lane, depth + 1);
    return WIDE(widener, node, left, lane_of(widener, ir_input(graph, id, 1), lane, depth + 1));
}

NodeId widener_lane(Widener *widener, NodeId id, NodeId lane) {
    return lane_of(widener, id, lane, ir_is_constant(widener->graph, lane) ? 0 : MAX_REPEATED_DEPTH);
}

NodeId widener_truth(Widener *widener, NodeId id, bool is_nonzero) {
    Node shape = VECTOR_NODE(widener, IR_COMPARE, T_BOOLEAN);
    shape.mode = is_nonzero ? COND_NE : COND_EQ;
    NodeId value = widener_vector(widener, id);
    return WIDE(widener, shape, value, widener_broadcast(widener, T_INT, ir_constant(widener->graph, T_INT, 0)));
}

void widener_leave_if(Widener *widener, NodeId condition, BlockId target, float probability) {
    BlockId next = ir_add_block(widener->graph);
    ir_branch(widener->graph, widener->at.block, condition, target, next, probability);
    widener->at.block = next;
}

void widener_retreat_if(Widener *widener, NodeId condition) {
    widener_leave_if(widener, condition, widener->retreat, 1e-4F);
}

static NodeId negated(Widener *widener, NodeId condition) {
    return ir_compare(&widener->at, COND_EQ, condition, ir_constant(widener->graph, T_INT, 0));
}

bool widener_require_of_full_group(Widener *widener, NodeId condition, bool is_nonzero) {
    const Nest *nest = widener->nest;
    Graph *graph = widener->graph;
    const Cursor *at = &widener->at;
    if (!widener->unless_full || !nest->blocks[widener->block].is_whole ||
        nest_loop_of(nest, widener->block) != nest->loop || !nest_compares_counter(nest, condition))
        return false;
    uint32_t side = !is_consecutive(widener, ir_input(graph, condition, 0));
    Condition wanted = side ? condition_swapped(ir_node(graph, condition)->mode) : ir_node(graph, condition)->mode;
    if (!is_nonzero) wanted = condition_negated(wanted, T_INT);
    // As longs the lanes' values do not wrap, and the tests below fail if the ints would.
    IrOp extension = condition_is_unsigned(wanted) ? IR_ZERO_EXTEND : IR_CONVERT;
    NodeId first = ir_unary(at, extension, T_LONG, widener_scalar(widener, ir_input(graph, condition, side)));
    NodeId bound = ir_unary(at, extension, T_LONG, widener_scalar(widener, ir_input(graph, condition, !side)));
    NodeId last = ir_binary(at, IR_ADD, first, ir_constant(graph, T_LONG, widener->lanes - 1));
    float failing = (float)(widener->lanes / (widener->lanes + MAX(nest->shape->trips, 4.0 * widener->lanes)));
    if (condition_outcomes(wanted) & OUTCOME_GREATER) {
        widener_leave_if(widener, negated(widener, ir_compare(at, wanted, first, bound)), widener->unless_full,
                         failing);
        bound = ir_constant(graph, T_LONG, condition_is_unsigned(wanted) ? UINT32_MAX : INT32_MAX);
        wanted = COND_LE;
        failing = 1e-4F;
    }
    widener_leave_if(widener, negated(widener, ir_compare(at, wanted, last, bound)), widener->unless_full, failing);
    return true;
}

void widener_require(Widener *widener, NodeId condition, bool is_nonzero) {
    const Nest *nest = widener->nest;
    if (widener_require_of_full_group(widener, condition, is_nonzero)) return;
    if (nest->blocks[widener->block].is_whole && !nest_spread_at(nest, condition, widener->block)) {
        NodeId scalar = widener_scalar(widener, condition);
        widener_retreat_if(widener, is_nonzero ? negated(widener, scalar) : scalar);
        return;
    }
    NodeId failing =
        mask_join(widener, IR_AND, widener->masks[widener->block], widener_truth(widener, condition, !is_nonzero));
    widener_retreat_if(widener, negated(widener, mask_is_empty(widener, failing)));
}

// Repeats a node for one lane, or with no lane on its inputs' scalars.
static NodeId copy_as_scalar(Widener *widener, NodeId id, NodeId lane) {
    Node node = *ir_node(widener->graph, id);
    NodeId inputs[MAX_INPUTS] = {0};
    CHECK(node.input_count <= MAX_INPUTS);
    for (uint32_t i = 0; i < node.input_count; i++) {
        NodeId input = ir_input(widener->graph, id, i);
        inputs[i] = lane ? widener_lane(widener, input, lane) : widener_scalar(widener, input);
    }
    if (lane && node.op == IR_LOAD_ELEMENT) note_element_read(widener, id, inputs[0], inputs[1]);
    return widener_add(widener, node, inputs, node.input_count);
}

// A load or a division is safe only if some lane would have made it.
static NodeId copy_if_wanted(Widener *widener, NodeId id) {
    Graph *graph = widener->graph;
    BasicType type = ir_type(graph, id);
    BlockId join = ir_add_block(graph);
    NodeId phi = ir_add_phi(graph, join, type);
    widener_leave_if(widener, mask_is_empty(widener, widener->masks[widener->block]), join, 0.1F);
    ir_add_input(graph, phi, ir_constant(graph, type, 0));
    ir_add_input(graph, phi, copy_as_scalar(widener, id, 0));
    ir_jump(graph, widener->at.block, join);
    widener->at.block = join;
    return phi;
}

static Wide scatter(Widener *widener, NodeId id) {
    BasicType type = ir_type(widener->graph, id);
    Wide wide = {.lanes = arena_array(&widener->arena, NodeId, widener->lanes)};
    for (int lane = 0; lane < widener->lanes; lane++)
        wide.lanes[lane] = copy_as_scalar(widener, id, ir_constant(widener->graph, T_INT, lane));
    if (type != T_REF)
        wide.vector = widener_add(widener, VECTOR_NODE(widener, IR_PACK, type), wide.lanes, widener->lanes);
    return wide;
}

static NodeId copy_as_vector(Widener *widener, NodeId id) {
    Node node = *ir_node(widener->graph, id);
    NodeId inputs[MAX_INPUTS];
    for (uint32_t i = 0; i < node.input_count; i++)
        inputs[i] = widener_vector(widener, ir_input(widener->graph, id, i));
    node.lanes = (uint8_t)widener->lanes;
    return widener_add(widener, node, inputs, node.input_count);
}

void widen_node(Widener *widener, NodeId id) {
    const Nest *nest = widener->nest;
    IrOp op = ir_op(widener->graph, id);
    Wide *wide = &widener->values[id];
    if (op == IR_POLL || nest->spreads[id] == SPREAD_SERIAL) return;
    if (op == IR_GUARD) {
        widener_require(widener, ir_input(widener->graph, id, 0), true);
    } else if (op == IR_STORE_ELEMENT) {
        widen_element_store(widener, id);
    } else if (nest->spreads[id] != SPREAD_VARYING) {
        if (op == IR_LOAD_ELEMENT)
            note_element_read(widener, id, widener_scalar(widener, ir_input(widener->graph, id, 0)),
                              widener_scalar(widener, ir_input(widener->graph, id, 1)));
        bool is_safe = nest->blocks[widener->block].is_whole || ir_is_plain_arithmetic(widener->graph, id);
        *wide = (Wide){is_safe ? copy_as_scalar(widener, id, 0) : copy_if_wanted(widener, id)};
    } else if (nest_is_scattered(nest, id)) {
        *wide = scatter(widener, id);
    } else if (op == IR_LOAD_ELEMENT) {
        widen_element_load(widener, id);
    } else {
        *wide = (Wide){.vector = copy_as_vector(widener, id)};
    }
}
