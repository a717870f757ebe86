// Finds how each value and branch of a loop nest differs between consecutive trips, and whether lanes can run them.
#include "jit/passes/vectors/nest.h"

#define MAX_NEST_NODES 800
#define MAX_CELLS 8
#define MAX_INDEX_DEPTH 8

static BlockId preheader_of(const Nest *nest, LoopId loop) {
    return ir_predecessor(nest->graph, nest->flow->loops[loop].header, LOOP_ENTRY);
}

static bool leaves_inner_loop(const Nest *nest, BlockId from, BlockId to) {
    return nest_contains(nest, to) && !flow_loop_contains(nest->flow, nest_loop_of(nest, from), to);
}

// The exits of an inner loop divide its share among them, in parts that add up exactly.
static bool share_out_exits(Nest *nest, LoopId loop) {
    const Loop *shape = &nest->flow->loops[loop];
    double rest = nest->blocks[preheader_of(nest, loop)].share;
    BlockId last = 0;
    NEST_EACH_BLOCK (block, shape) {
        VEC_EACH (edge, &ir_block(nest->graph, block)->successors) {
            if (!nest_contains(nest, edge->target) || flow_loop_contains(nest->flow, loop, edge->target)) continue;
            if (nest_loop_of(nest, block) != loop || nest_loop_of(nest, edge->target) != shape->parent) return false;
            rest /= 2;
            nest->blocks[edge->target].share += rest;
            last = edge->target;
        }
    }
    nest->blocks[last].share += rest;
    return last;
}

static void find_twin(Nest *nest, BlockId block) {
    const Graph *graph = nest->graph;
    NestBlock *facts = &nest->blocks[block];
    BlockId above = nest->flow->blocks[block].dominator;
    const Block *before = ir_block(graph, above);
    bool is_level = nest_loop_of(nest, above) == nest_loop_of(nest, block);
    for (uint32_t i = 0; is_level && i < before->successors.count; i++)
        facts->is_whole |=
            nest->blocks[above].is_whole && leaves_inner_loop(nest, above, ir_successor(graph, above, i));
    while (nest_loop_of(nest, above) != nest_loop_of(nest, block)) above = nest->flow->blocks[above].dominator;
    if (nest->blocks[above].share != facts->share) return;
    facts->twin = above;
    facts->is_whole = nest->blocks[above].is_whole;
}

// A way out of the whole nest takes no share, since it ends the group.
static bool share_out_paths(Nest *nest) {
    NEST_EACH_BLOCK (block, nest->shape) {
        NestBlock *facts = &nest->blocks[block];
        LoopId loop = nest_loop_of(nest, block);
        if (flow_is_header(nest->flow, block)) {
            *facts = (NestBlock){.share = 1, .is_whole = true};
            if (loop != nest->loop && !share_out_exits(nest, loop)) return false;
        } else {
            find_twin(nest, block);
        }
        int ways = 0;
        VEC_EACH (edge, &ir_block(nest->graph, block)->successors) ways += nest_contains(nest, edge->target);
        nest->exit_count += (int)ir_block(nest->graph, block)->successors.count - ways;
        VEC_EACH (edge, &ir_block(nest->graph, block)->successors)
            if (nest_loop_of(nest, edge->target) == loop && !flow_is_header(nest->flow, edge->target))
                nest->blocks[edge->target].share += facts->share / ways;
        // Halves this small would be lost in a sum.
        if (facts->share < 0x1p-40) return false;
    }
    return true;
}

Spread nest_spread_at(const Nest *nest, NodeId id, BlockId user) {
    Spread spread = nest->spreads[id];
    if (!flow_is_in_loop(nest->flow, nest->loop, id)) return spread;
    LoopId loop = nest_loop_of(nest, ir_node(nest->graph, id)->block);
    for (; !flow_loop_contains(nest->flow, loop, user); loop = nest->flow->loops[loop].parent)
        if (nest->is_divergent[loop]) return MAX(spread, SPREAD_VARYING);
    return spread;
}

static Spread input_spread(const Nest *nest, NodeId id, uint32_t index) {
    return nest_spread_at(nest, ir_input(nest->graph, id, index), ir_node(nest->graph, id)->block);
}

// What a choice, or a computation other than adding, makes of it.
static Spread mixed(Spread spread) {
    return spread == SPREAD_CONSECUTIVE ? SPREAD_VARYING : spread;
}

static Spread merged(Spread a, Spread b) {
    return a == b ? a : mixed(MAX(a, b));
}

static Spread branch_spread(const Nest *nest, BlockId block) {
    NodeId last = ir_block(nest->graph, block)->last;
    return ir_op(nest->graph, last) == IR_BRANCH ? mixed(input_spread(nest, last, 0)) : SPREAD_UNIFORM;
}

Spread nest_edge_control(const Nest *nest, BlockId from, BlockId to) {
    LoopId loop = nest_loop_of(nest, from);
    if (!leaves_inner_loop(nest, from, to)) return MAX(nest->blocks[from].control, branch_spread(nest, from));
    return MAX(nest->blocks[preheader_of(nest, loop)].control,
               nest->is_divergent[loop] ? SPREAD_VARYING : SPREAD_UNIFORM);
}

static Spread incoming_control(const Nest *nest, BlockId block) {
    Spread control = SPREAD_UNIFORM;
    VEC_EACH (from, &ir_block(nest->graph, block)->predecessors)
        control = MAX(control, nest_edge_control(nest, *from, block));
    return control;
}

static Spread spread_of_phi(const Nest *nest, NodeId phi, bool is_first_round) {
    const Node *node = ir_node(nest->graph, phi);
    if (node->block == nest->shape->header) {
        NodeId stride = flow_stride(nest->flow, nest->loop, phi);
        if (!stride) return SPREAD_SERIAL;
        return node->type == T_INT && ir_is_value(nest->graph, stride, nest->is_descending ? -1 : 1)
                   ? SPREAD_CONSECUTIVE
                   : SPREAD_VARYING;
    }
    Spread spread = input_spread(nest, phi, 0);
    bool is_header = flow_is_header(nest->flow, node->block);
    if (is_header && is_first_round) return spread;
    for (uint32_t i = 1; i < node->input_count; i++) spread = merged(spread, input_spread(nest, phi, i));
    if (is_header) return merged(spread, nest->spreads[phi]);
    Spread control = node->input_count > 1 ? incoming_control(nest, node->block) : SPREAD_UNIFORM;
    return MAX(spread, control);
}

static Spread spread_of_operation(const Nest *nest, NodeId id) {
    const Node *node = ir_node(nest->graph, id);
    Spread spread = SPREAD_UNIFORM;
    for (uint32_t i = 0; i < node->input_count; i++) spread = MAX(spread, input_spread(nest, id, i));
    bool is_offset = (node->op == IR_ADD && input_spread(nest, id, 0) != input_spread(nest, id, 1)) ||
                     (node->op == IR_SUB && input_spread(nest, id, 1) == SPREAD_UNIFORM);
    return is_offset ? spread : mixed(spread);
}

// Returns whether anything changed.
static bool spread_through(Nest *nest, BlockId block, bool is_first_round) {
    NestBlock *facts = &nest->blocks[block];
    Spread control = facts->twin ? nest->blocks[facts->twin].control : SPREAD_UNIFORM;
    if (!facts->twin && !facts->is_whole) control = incoming_control(nest, block);
    bool changed = control != facts->control;
    facts->control = control;
    IR_EACH_NODE (id, nest->graph, block) {
        Spread spread =
            ir_op(nest->graph, id) == IR_PHI ? spread_of_phi(nest, id, is_first_round) : spread_of_operation(nest, id);
        changed |= spread != nest->spreads[id];
        nest->spreads[id] = spread;
    }
    bool *is_divergent = &nest->is_divergent[nest_loop_of(nest, block)];
    VEC_EACH (edge, &ir_block(nest->graph, block)->successors)
        if (!*is_divergent && leaves_inner_loop(nest, block, edge->target) &&
            (!facts->is_whole || branch_spread(nest, block)))
            changed = *is_divergent = true;
    return changed;
}

static void find_spreads(Nest *nest) {
    for (bool is_first_round = true, changed = true; changed; is_first_round = false) {
        changed = is_first_round;
        NEST_EACH_BLOCK (block, nest->shape) changed |= spread_through(nest, block, is_first_round);
    }
}

// Whether every lane of a full group runs the block.
static bool is_unconditional(const Nest *nest, BlockId block) {
    LoopId loop = nest_loop_of(nest, block);
    return nest->blocks[block].is_whole &&
           (loop == nest->loop || (!nest->is_divergent[loop] && is_unconditional(nest, preheader_of(nest, loop))));
}

bool nest_is_scattered(const Nest *nest, NodeId id) {
    const Node *node = ir_node(nest->graph, id);
    if (nest->spreads[id] != SPREAD_VARYING) return false;
    if (node->op == IR_COMPARE) return ir_type(nest->graph, ir_input(nest->graph, id, 0)) == T_REF;
    if (node->op == IR_LOAD_ELEMENT)
        return node->type == T_REF || input_spread(nest, id, 0) || input_spread(nest, id, 1) != SPREAD_CONSECUTIVE;
    return node->op == IR_LOAD || node->op == IR_ARRAY_LENGTH || node->op == IR_CLASS_OF;
}

bool nest_compares_counter(const Nest *nest, NodeId id) {
    const Node *node = ir_node(nest->graph, id);
    if (node->op != IR_COMPARE || node->mode == COND_EQ || node->mode == COND_NE ||
        nest_loop_of(nest, node->block) != nest->loop)
        return false;
    Spread left = input_spread(nest, id, 0), right = input_spread(nest, id, 1);
    return MIN(left, right) == SPREAD_UNIFORM && MAX(left, right) == SPREAD_CONSECUTIVE;
}

// Whether the value is known as soon as a trip starts.
static bool is_early(const Nest *nest, NodeId id, int depth) {
    const Node *node = ir_node(nest->graph, id);
    if (!flow_is_in_loop(nest->flow, nest->loop, id)) return true;
    if (node->op == IR_PHI) return node->block == nest->shape->header;
    if (depth > MAX_INDEX_DEPTH || !ir_is_plain_arithmetic(nest->graph, id)) return false;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!is_early(nest, ir_input(nest->graph, id, i), depth + 1)) return false;
    return true;
}

static bool is_same_sum(const Graph *graph, NodeId a, NodeId b) {
    return a == b ||
           (ir_op(graph, a) == IR_ADD && ir_op(graph, b) == IR_ADD && ir_input(graph, a, 1) == ir_input(graph, b, 1) &&
            is_same_sum(graph, ir_input(graph, a, 0), ir_input(graph, b, 0)));
}

int nest_find_cell(const Nest *nest, NodeId access) {
    const Graph *graph = nest->graph;
    for (uint32_t i = 0; i < nest->cells.count; i++) {
        NodeId store = nest->cells.items[i];
        if (ir_input(graph, store, 0) == ir_input(graph, access, 0) &&
            ir_node(graph, store)->mode == ir_node(graph, access)->mode &&
            is_same_sum(graph, ir_input(graph, store, 1), ir_input(graph, access, 1)))
            return (int)i;
    }
    return -1;
}

static bool accept_store(Nest *nest, NodeId id) {
    const Graph *graph = nest->graph;
    if (ir_node(graph, id)->mode == T_REF || flow_is_in_loop(nest->flow, nest->loop, ir_input(graph, id, 0)) ||
        input_spread(nest, id, 1) != SPREAD_CONSECUTIVE || !is_early(nest, ir_input(graph, id, 1), 0))
        return false;
    if (nest_find_cell(nest, id) < 0) vec_push(&nest->cells, id);
    return nest->cells.count <= MAX_CELLS;
}

// References never form vectors. Each lane has its own only between a load and its users in the same loop.
static bool has_usable_references(const Nest *nest, NodeId id) {
    const Graph *graph = nest->graph;
    const Node *node = ir_node(graph, id);
    if (node->type == T_REF && nest->spreads[id] && !nest_is_scattered(nest, id)) return false;
    for (uint32_t i = 0; i < node->input_count; i++) {
        NodeId input = ir_input(graph, id, i);
        if (ir_type(graph, input) == T_REF && input_spread(nest, id, i) &&
            (nest->spreads[id] == SPREAD_SERIAL ||
             !flow_loop_contains(nest->flow, nest_loop_of(nest, ir_node(graph, input)->block), node->block)))
            return false;
    }
    return true;
}

static bool accept_serial(Nest *nest, NodeId id) {
    const Graph *graph = nest->graph;
    const Node *node = ir_node(graph, id);
    nest->has_serial_values = true;
    VEC_EACH (edge, &ir_block(graph, node->block)->successors)
        if (id == ir_block(graph, node->block)->last && nest_loop_of(nest, edge->target) != nest->loop) return false;
    bool is_harmless =
        node->op == IR_PHI || node->op == IR_JUMP || node->op == IR_BRANCH || ir_is_plain_arithmetic(graph, id);
    return is_harmless && nest_loop_of(nest, node->block) == nest->loop;
}

static bool accept(Nest *nest, NodeId id) {
    const Node *node = ir_node(nest->graph, id);
    nest->division_count += ir_uses_divider(node->op);
    if (node->ordering != ORDERING_PLAIN || node->lanes || !has_usable_references(nest, id)) return false;
    if (nest->spreads[id] == SPREAD_SERIAL || nest->blocks[node->block].control == SPREAD_SERIAL)
        return accept_serial(nest, id) && !nest_is_scattered(nest, id);
    if (nest_is_scattered(nest, id)) {
        nest->has_scattered_loads = true;
        if (!is_unconditional(nest, node->block)) return false;
    }
    switch (node->op) {
    // A group passes only the header's poll. An inner loop that has been folded away leaves its own behind.
    case IR_POLL: nest->has_inner_polls |= id != ir_after_phis(nest->graph, nest->shape->header).before; return true;
    case IR_GUARD: nest->guard_count++; return true;
    case IR_PHI:
    case IR_JUMP:
    case IR_BRANCH:
    case IR_ARRAY_LENGTH:
    case IR_CLASS_OF: return true;
    case IR_LOAD: return node->aux == ALIAS_IMMUTABLE || node->aux >= ALIAS_FIELDS;
    case IR_LOAD_ELEMENT: return node->aux != ALIAS_ANY;
    case IR_STORE_ELEMENT: return node->aux != ALIAS_ANY && accept_store(nest, id);
    case IR_COMPRESS_BITS:
    case IR_EXPAND_BITS: return !nest->spreads[id];
    case IR_LEAF_CALL: return node->mode == LEAF_PURE && node->type && !nest->spreads[id];
    default: return ir_is_plain_arithmetic(nest->graph, id) || (ir_is_division(node->op) && !nest->spreads[id]);
    }
}

// Checks that were made before the loop cover the trips that pass its count, and no others. So nothing may depend on
// them until the count has cut the group short.
static bool is_counted_first(const Graph *graph, BlockId header) {
    IR_EACH_NODE (id, graph, header) {
        const Node *node = ir_node(graph, id);
        if (node->op != IR_PHI && node->op != IR_POLL && !ir_is_plain_arithmetic(graph, id))
            return node->op == IR_BRANCH && (node->flags & NODE_ENDS_COUNT);
    }
    return false;
}

// Rules out most loops before anything is allocated.
static bool is_candidate(Nest *nest) {
    const Graph *graph = nest->graph;
    if (!is_counted_first(graph, nest->shape->header)) return false;
    NEST_EACH_BLOCK (block, nest->shape)
        IR_EACH_NODE (id, graph, block)
            if (++nest->node_count > MAX_NEST_NODES || ir_op(graph, id) == IR_SWITCH ||
                (ir_op_is(ir_op(graph, id), IR_IS_SAFEPOINT) && ir_op(graph, id) != IR_POLL))
                return false;
    return true;
}

static bool steps_by(const Nest *nest, int step) {
    IR_EACH_PHI (phi, nest->graph, nest->shape->header)
        if (ir_is_value(nest->graph, flow_stride(nest->flow, nest->loop, phi), step)) return true;
    return false;
}

bool nest_analyze(Nest *nest, const Flow *flow, LoopId loop) {
    Graph *graph = flow->graph;
    *nest = (Nest){graph, flow, loop, &flow->loops[loop]};
    if (!is_candidate(nest)) return false;
    nest->is_descending = steps_by(nest, -1) && !steps_by(nest, 1);
    nest->spreads = arena_array(&nest->arena, Spread, graph->nodes.count);
    nest->blocks = arena_array(&nest->arena, NestBlock, graph->blocks.count);
    nest->is_divergent = arena_array(&nest->arena, bool, flow->loop_count + 1);
    if (!share_out_paths(nest)) return false;
    find_spreads(nest);
    NEST_EACH_BLOCK (block, nest->shape)
        IR_EACH_NODE (id, graph, block)
            if (!accept(nest, id)) return false;
    return true;
}

void nest_free(Nest *nest) {
    vec_free(&nest->cells);
    arena_free(&nest->arena);
}
