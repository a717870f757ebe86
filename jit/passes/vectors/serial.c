// Computes what each trip takes over from the one before, such as a sum or the best so far, in a loop over the lanes.
// Their order is that of the trips, so a floating-point result keeps every bit.
#include "jit/passes/vectors/widener.h"

typedef struct {
    Widener *widener;
    NodeId lane;
    NodeId *reached; // By block, for those that serial branches lead to.
} SerialTrip;

static NodeId value_of(const SerialTrip *trip, NodeId id) {
    return widener_lane(trip->widener, id, trip->lane);
}

static NodeId has_lane(const SerialTrip *trip, NodeId mask) {
    return WIDE(trip->widener, ((Node){IR_EXTRACT, T_INT}), mask, trip->lane);
}

static NodeId takes_edge(const SerialTrip *trip, BlockId from, BlockId to) {
    Widener *widener = trip->widener;
    Graph *graph = widener->graph;
    uint32_t edge = ir_successor(graph, from, 0) != to;
    if (nest_edge_control(widener->nest, from, to) != SPREAD_SERIAL)
        return has_lane(trip, widener->edge_masks[from][edge]);
    NodeId reached = trip->reached[from], last = ir_block(graph, from)->last;
    if (!reached)
        reached =
            widener->nest->blocks[from].is_whole ? ir_constant(graph, T_INT, 1) : has_lane(trip, widener->masks[from]);
    if (ir_op(graph, last) == IR_JUMP) return reached;
    NodeId condition = value_of(trip, ir_input(graph, last, 0));
    return ir_binary(&widener->at, IR_AND, reached,
                     ir_compare(&widener->at, edge ? COND_EQ : COND_NE, condition, ir_constant(graph, T_INT, 0)));
}

static NodeId compute(const SerialTrip *trip, NodeId id) {
    Widener *widener = trip->widener;
    const Graph *graph = widener->graph;
    Node node = *ir_node(graph, id);
    NodeId inputs[3] = {value_of(trip, ir_input(graph, id, 0))};
    for (uint32_t i = 1; i < node.input_count; i++) {
        NodeId value = value_of(trip, ir_input(graph, id, i));
        if (node.op != IR_PHI) {
            inputs[i] = value;
            continue;
        }
        NodeId is_taken = takes_edge(trip, ir_predecessor(graph, node.block, i), node.block);
        inputs[0] = WIDE(widener, ((Node){IR_SELECT, node.type}), is_taken, value, inputs[0]);
    }
    return node.op == IR_PHI ? inputs[0] : widener_add(widener, node, inputs, node.input_count);
}

static void run_block(const SerialTrip *trip, BlockId block) {
    Widener *widener = trip->widener;
    const Nest *nest = widener->nest;
    Graph *graph = widener->graph;
    if (nest->blocks[block].control == SPREAD_SERIAL) {
        trip->reached[block] = ir_constant(graph, T_INT, 0);
        VEC_EACH (from, &ir_block(graph, block)->predecessors)
            trip->reached[block] = ir_binary(&widener->at, IR_OR, trip->reached[block], takes_edge(trip, *from, block));
    }
    IR_EACH_NODE (id, graph, block) {
        bool is_carried = block == nest->shape->header && ir_op(graph, id) == IR_PHI;
        if (nest->spreads[id] == SPREAD_SERIAL && ir_type(graph, id) && !is_carried)
            widener->values[id] = (Wide){compute(trip, id)};
    }
}

void run_serial_values(Widener *widener) {
    const Nest *nest = widener->nest;
    Graph *graph = widener->graph;
    BlockId original = nest->shape->header, loop = ir_add_block(graph);
    SerialTrip trip = {widener, ir_add_phi(graph, loop, T_INT),
                       arena_array(&widener->arena, NodeId, graph->blocks.count)};
    ir_jump(graph, widener->at.block, loop);
    widener->at.block = loop;
    NodeId number = trip.lane;
    ir_add_input(graph, number, ir_constant(graph, T_INT, 0));
    trip.lane = widener_lane_of_trip(widener, number);
    NodeList carried = {0};
    IR_EACH_PHI (phi, graph, original) {
        if (nest->spreads[phi] != SPREAD_SERIAL) continue;
        widener->values[phi] = (Wide){ir_add_phi(graph, loop, ir_type(graph, phi))};
        ir_add_input(graph, widener->values[phi].scalar, phi);
        vec_push(&carried, phi);
    }
    NEST_EACH_BLOCK (block, nest->shape)
        if (nest_loop_of(nest, block) == nest->loop) run_block(&trip, block);
    VEC_EACH (phi, &carried)
        ir_add_input(graph, widener->values[*phi].scalar, value_of(&trip, ir_input(graph, *phi, LOOP_BACK_EDGE)));
    VEC_EACH (phi, &carried)
        widener->values[*phi].scalar = ir_input(graph, widener->values[*phi].scalar, LOOP_BACK_EDGE);
    NodeId next = ir_binary(&widener->at, IR_ADD, number, ir_constant(graph, T_INT, 1));
    ir_add_input(graph, number, next);
    widener_leave_if(widener, ir_compare(&widener->at, COND_LT, next, widener->count), loop,
                     1 - (1 / (float)widener->lanes));
    vec_free(&carried);
}
