// Widens the control flow of a nest.
//
// Each block runs under a mask of the lanes that reach it, one block after another, and a phi selects by the masks of
// its edges. An inner loop stays a loop, and runs until its last lane has left. What a lane takes out of it is captured
// at the exit, in variables that are carried around the loop and merged at its end.
#include "jit/passes/vectors/widener.h"

typedef struct {
    NodeId *place;
    NodeId at_header, at_end; // Its phis.
} Variable;

typedef struct {
    NodeId node, captured;
} LiveOut;

typedef struct {
    LoopId id;
    BlockId end;
    VEC(Variable) variables;
    VEC(LiveOut) live_outs;
} InnerLoop;

static void widen_blocks(Widener *widener, InnerLoop *loop);

static NodeId add_phi_like(Graph *graph, BlockId block, NodeId model) {
    NodeId phi = ir_add_phi(graph, block, ir_type(graph, model));
    ir_node(graph, phi)->lanes = ir_node(graph, model)->lanes;
    return phi;
}

static NodeId incoming_mask(const Widener *widener, BlockId from) {
    return widener->edge_masks[from][ir_successor(widener->graph, from, 0) != widener->block];
}

static NodeId block_mask(Widener *widener) {
    const NestBlock *facts = &widener->nest->blocks[widener->block];
    if (facts->is_whole) return widener->active;
    if (facts->twin || facts->control == SPREAD_SERIAL) return widener->masks[facts->twin];
    NodeId mask = 0;
    VEC_EACH (from, &ir_block(widener->graph, widener->block)->predecessors)
        mask = mask ? mask_join(widener, IR_OR, mask, incoming_mask(widener, *from)) : incoming_mask(widener, *from);
    return mask;
}

static NodeId form_for(Widener *widener, NodeId phi, uint32_t index) {
    NodeId input = ir_input(widener->graph, phi, index);
    return widener->nest->spreads[phi] == SPREAD_VARYING ? widener_vector(widener, input)
                                                         : widener_scalar(widener, input);
}

static void set_value(Widener *widener, NodeId id, NodeId form) {
    widener->values[id] = ir_node(widener->graph, form)->lanes ? (Wide){.vector = form} : (Wide){form};
}

static void widen_merge(Widener *widener, NodeId phi) {
    const Graph *graph = widener->graph;
    if (widener->nest->spreads[phi] == SPREAD_SERIAL) return;
    NodeId value = form_for(widener, phi, 0);
    for (uint32_t i = 1; i < ir_node(graph, phi)->input_count; i++) {
        NodeId mask = incoming_mask(widener, ir_predecessor(graph, widener->block, i)),
               other = form_for(widener, phi, i);
        if (ir_node(graph, value)->lanes)
            value = widener_select(widener, mask, other, value);
        else
            value = WIDE(widener, ((Node){IR_SELECT, ir_type(graph, phi)}), mask_is_empty(widener, mask), value, other);
    }
    set_value(widener, phi, value);
}

static void break_if(Widener *widener, InnerLoop *loop, NodeId condition, float probability) {
    VEC_EACH (variable, &loop->variables) ir_add_input(widener->graph, variable->at_end, *variable->place);
    widener_leave_if(widener, condition, loop->end, probability);
}

static NodeId taking(Widener *widener, uint32_t edge) {
    NodeId branch = ir_block(widener->graph, widener->block)->last;
    NodeId truth = widener_truth(widener, ir_input(widener->graph, branch, 0), edge == 0);
    return mask_join(widener, IR_AND, widener->masks[widener->block], truth);
}

static bool is_available(const Widener *widener, NodeId id) {
    return flow_dominates(widener->nest->flow, ir_node(widener->graph, id)->block, widener->block);
}

// All lanes leave at once, and only then do the variables change.
static void leave_together(Widener *widener, InnerLoop *loop, uint32_t edge, float probability) {
    Graph *graph = widener->graph;
    NodeId condition = widener_scalar(widener, ir_input(graph, ir_block(graph, widener->block)->last, 0));
    if (edge) condition = ir_compare(&widener->at, COND_EQ, condition, ir_constant(graph, T_INT, 0));
    NodeId *before = arena_array(&widener->arena, NodeId, loop->variables.count);
    for (uint32_t i = 0; i < loop->variables.count; i++) before[i] = *loop->variables.items[i].place;
    VEC_EACH (out, &loop->live_outs)
        if (is_available(widener, out->node))
            out->captured = ir_node(graph, out->captured)->lanes ? widener_vector(widener, out->node)
                                                                 : widener_scalar(widener, out->node);
    widener->edge_masks[widener->block][edge] = widener->active;
    break_if(widener, loop, condition, probability);
    for (uint32_t i = 0; i < loop->variables.count; i++) *loop->variables.items[i].place = before[i];
}

static void widen_inner_exit(Widener *widener, InnerLoop *loop, uint32_t edge) {
    NodeId *masks = widener->edge_masks[widener->block];
    float probability = ir_block(widener->graph, widener->block)->successors.items[edge].probability;
    if (!widener->nest->is_divergent[loop->id]) {
        leave_together(widener, loop, edge, probability);
        masks[!edge] = widener->active;
        return;
    }
    NodeId leaving = taking(widener, edge);
    VEC_EACH (out, &loop->live_outs)
        if (is_available(widener, out->node))
            out->captured = widener_select(widener, leaving, widener_vector(widener, out->node), out->captured);
    masks[edge] = mask_join(widener, IR_OR, masks[edge], leaving);
    masks[!edge] = taking(widener, !edge);
    if (!widener->nest->blocks[widener->block].is_whole) return;
    widener->active = masks[!edge];
    break_if(widener, loop, mask_is_empty(widener, widener->active), probability / 2);
}

// Keeps the trips before the first that is not in the mask. That one is left to an ordinary trip.
static void cut_short(Widener *widener, NodeId mask) {
    Graph *graph = widener->graph;
    const Cursor *at = &widener->at;
    bool is_descending = widener->nest->is_descending;
    NodeId all = ir_constant(graph, T_LONG, -1), spare = ir_constant(graph, T_INT, 64 - widener->lanes);
    widener->unless_full = 0;
    NodeId staying = mask_bits(widener, mask);
    if (is_descending) staying = ir_binary(at, IR_SHL, staying, spare);
    widener->count =
        ir_unary(at, is_descending ? IR_LEADING_ZEROS : IR_TRAILING_ZEROS, T_INT, ir_binary(at, IR_XOR, staying, all));
    widener_retreat_if(widener, ir_compare(at, COND_EQ, widener->count, ir_constant(graph, T_INT, 0)));
    NodeId kept = ir_binary(at, is_descending ? IR_SHL : IR_USHR, all, ir_unary(at, IR_NEG, T_INT, widener->count));
    if (is_descending) kept = ir_binary(at, IR_USHR, kept, spare);
    widener->masks[widener->block] = widener->active =
        WIDE(widener, VECTOR_NODE(widener, IR_BITS_MASK, T_BOOLEAN), kept);
}

static void widen_outer_exit(Widener *widener, uint32_t edge) {
    const Nest *nest = widener->nest;
    Graph *graph = widener->graph;
    BlockId block = widener->block;
    NodeId condition = ir_input(graph, ir_block(graph, block)->last, 0);
    if (!widener->is_masked || nest_loop_of(nest, block) != nest->loop || !nest->blocks[block].is_whole) {
        widener_require(widener, condition, edge == 1);
    } else if (!widener_require_of_full_group(widener, condition, edge == 1)) {
        cut_short(widener, taking(widener, !edge));
    }
    widener->edge_masks[block][!edge] = widener->masks[block];
}

static void widen_terminator(Widener *widener, InnerLoop *loop) {
    const Nest *nest = widener->nest;
    BlockId block = widener->block;
    NodeId *masks = widener->edge_masks[block], last = ir_block(widener->graph, block)->last;
    if (nest->blocks[block].control == SPREAD_SERIAL || nest->spreads[last] == SPREAD_SERIAL) return;
    if (ir_op(widener->graph, last) == IR_JUMP) {
        masks[0] = widener->masks[block];
        return;
    }
    for (uint32_t edge = 0; edge < 2; edge++) {
        BlockId target = ir_successor(widener->graph, block, edge);
        if (flow_loop_contains(nest->flow, loop->id, target)) continue;
        if (nest_contains(nest, target))
            widen_inner_exit(widener, loop, edge);
        else
            widen_outer_exit(widener, edge);
        return;
    }
    for (uint32_t edge = 0; edge < 2; edge++) masks[edge] = taking(widener, edge);
}

static void add_live_out(Widener *widener, InnerLoop *loop, NodeId id) {
    const Nest *nest = widener->nest;
    VEC_EACH (out, &loop->live_outs)
        if (out->node == id) return;
    BasicType type = ir_type(widener->graph, id);
    NodeId zero = ir_constant(widener->graph, type, 0);
    BlockId outside = ir_predecessor(widener->graph, nest->flow->loops[loop->id].header, LOOP_ENTRY);
    bool varies = nest_spread_at(nest, id, outside) == SPREAD_VARYING;
    vec_push(&loop->live_outs, (LiveOut){id, varies ? widener_broadcast(widener, type, zero) : zero});
}

static void find_live_outs(Widener *widener, InnerLoop *loop) {
    const Graph *graph = widener->graph;
    const Flow *flow = widener->nest->flow;
    NEST_EACH_BLOCK (block, widener->nest->shape) {
        if (flow_loop_contains(flow, loop->id, block)) continue;
        IR_EACH_NODE (id, graph, block) {
            // An earlier group has given the header's phis more inputs, from blocks that the flow does not know.
            const bool is_carried = block == widener->nest->shape->header && ir_op(graph, id) == IR_PHI;
            const uint32_t count = is_carried ? LOOP_BACK_EDGE + 1 : ir_node(graph, id)->input_count;
            for (uint32_t i = 0; i < count; i++)
                if (flow_is_in_loop(flow, loop->id, ir_input(graph, id, i)))
                    add_live_out(widener, loop, ir_input(graph, id, i));
        }
    }
}

static void add_variable(Widener *widener, InnerLoop *loop, NodeId *place) {
    VEC_EACH (variable, &loop->variables)
        if (variable->place == place) return;
    vec_push(&loop->variables, (Variable){place, .at_end = add_phi_like(widener->graph, loop->end, *place)});
}

static void find_variables(Widener *widener, InnerLoop *loop) {
    const Nest *nest = widener->nest;
    const Graph *graph = widener->graph;
    find_live_outs(widener, loop);
    VEC_EACH (out, &loop->live_outs) add_variable(widener, loop, &out->captured);
    for (uint32_t i = 0; i < nest->cells.count; i++) add_variable(widener, loop, &widener->cells[i].read_bits);
    if (widener->fuel) add_variable(widener, loop, &widener->fuel);
    NEST_EACH_BLOCK (block, &nest->flow->loops[loop->id]) {
        for (uint32_t edge = 0; edge < ir_block(graph, block)->successors.count; edge++) {
            BlockId target = ir_successor(graph, block, edge);
            if (!nest_contains(nest, target) || flow_loop_contains(nest->flow, loop->id, target)) continue;
            widener->edge_masks[block][edge] = mask_of_all(widener, false);
            add_variable(widener, loop, &widener->edge_masks[block][edge]);
        }
        IR_EACH_NODE (id, graph, block) {
            if (ir_op(graph, id) != IR_STORE_ELEMENT) continue;
            CellContents *cell = &widener->cells[nest_find_cell(nest, id)];
            cell->may_be_stored = true;
            add_variable(widener, loop, &cell->value);
            add_variable(widener, loop, &cell->mask);
        }
    }
}

static NodeId start_phi(Widener *widener, BlockId header, NodeId initial) {
    NodeId phi = add_phi_like(widener->graph, header, initial);
    ir_add_input(widener->graph, phi, initial);
    return phi;
}

// A group neither polls nor knows that all of its trips will really happen, so it must not run for long.
static void burn_fuel(Widener *widener) {
    if (!widener->fuel) return;
    Graph *graph = widener->graph;
    widener->fuel = ir_binary(&widener->at, IR_ADD, widener->fuel, ir_constant(graph, T_INT, -1));
    widener_retreat_if(widener, ir_compare(&widener->at, COND_EQ, widener->fuel, ir_constant(graph, T_INT, 0)));
}

static void widen_cycle(Widener *widener, InnerLoop *loop, BlockId original) {
    Graph *graph = widener->graph;
    BlockId header = ir_add_block(graph), latch = ir_predecessor(graph, original, LOOP_BACK_EDGE);
    Map phis = {0};
    IR_EACH_PHI (phi, graph, original) {
        set_value(widener, phi, start_phi(widener, header, form_for(widener, phi, LOOP_ENTRY)));
        map_insert(&phis, phi)->value = widener->values[phi].vector ?: widener->values[phi].scalar;
    }
    VEC_EACH (variable, &loop->variables)
        *variable->place = variable->at_header = start_phi(widener, header, *variable->place);
    NodeId active = widener->nest->is_divergent[loop->id] ? start_phi(widener, header, widener->active) : 0;
    if (active) widener->active = active;
    ir_jump(graph, widener->at.block, header);
    widener->at.block = header;

    widen_blocks(widener, loop);
    widener->block = latch;
    if (!widener->nest->blocks[latch].is_whole)
        break_if(widener, loop, mask_is_empty(widener, widener->masks[latch]), 0.1F);
    burn_fuel(widener);
    if (active) ir_add_input(graph, active, widener->masks[latch]);
    IR_EACH_PHI (phi, graph, original)
        ir_add_input(graph, map_insert(&phis, phi)->value, form_for(widener, phi, LOOP_BACK_EDGE));
    VEC_EACH (variable, &loop->variables) ir_add_input(graph, variable->at_header, *variable->place);
    ir_jump(graph, widener->at.block, header);
    map_free(&phis);
}

static void widen_inner_loop(Widener *widener, LoopId id) {
    BlockId header = widener->nest->flow->loops[id].header,
            preheader = ir_predecessor(widener->graph, header, LOOP_ENTRY);
    InnerLoop loop = {id, ir_add_block(widener->graph)};
    NodeId outer_active = widener->active;
    find_variables(widener, &loop);
    widener->active = widener->masks[preheader];
    if (!widener->nest->blocks[preheader].is_whole)
        break_if(widener, &loop, mask_is_empty(widener, widener->active), 0.1F);
    widen_cycle(widener, &loop, header);
    widener->at.block = loop.end;
    widener->active = outer_active;
    VEC_EACH (variable, &loop.variables) *variable->place = variable->at_end;
    VEC_EACH (out, &loop.live_outs) set_value(widener, out->node, out->captured);
    vec_free(&loop.variables);
    vec_free(&loop.live_outs);
}

static void widen_blocks(Widener *widener, InnerLoop *loop) {
    const Graph *graph = widener->graph;
    const Flow *flow = widener->nest->flow;
    NEST_EACH_BLOCK (block, &flow->loops[loop->id]) {
        LoopId inner = flow->blocks[block].loop;
        if (inner != loop->id) {
            if (flow_is_header(flow, block) && flow->loops[inner].parent == loop->id) widen_inner_loop(widener, inner);
            continue;
        }
        widener->block = block;
        widener->masks[block] = block_mask(widener);
        IR_EACH_NODE (id, graph, block) {
            if (id == ir_block(graph, block)->last)
                widen_terminator(widener, loop);
            else if (ir_op(graph, id) != IR_PHI)
                widen_node(widener, id);
            else if (!flow_is_header(flow, block))
                widen_merge(widener, id);
        }
    }
}

void widen_trip(Widener *widener) {
    widen_blocks(widener, &(InnerLoop){widener->nest->loop});
}
