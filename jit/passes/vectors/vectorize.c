// Vectorizes the loops that LLVM cannot: outer loops, and those with early exits, checks or ordered sums.
//
// The loop keeps its ordinary trip, and gets a second kind that does a group of consecutive trips at once, one in each
// lane. A group changes nothing until it is complete. So whatever is unusual, be it a failed check, arrays that overlap
// or the end of the loop, simply makes it retreat, and ordinary trips take over from the same place. They throw and
// deoptimize as they always did, and a group needs no frame states.
#include "jit/observe/observe.h"
#include "jit/passes/vectors/widener.h"
#include "runtime/threads/thread.h"

#define MAX_WIDENED_NESTS 6
// A nest must save this share of the method's work to be worth its code.
#define MIN_SAVED_SHARE 0.01
// The simple operations that the inner loops of one group may take, if they have polls: a few milliseconds.
#define FUEL (1 << 24)
#define DIVISION_WORK 32

// What an induction variable is so many trips further on.
static NodeId stepped(Widener *widener, NodeId phi, NodeId trips) {
    const Cursor *at = &widener->at;
    NodeId count = ir_unary(at, IR_CONVERT, ir_type(widener->graph, phi), trips);
    return ir_binary(at, IR_ADD, phi,
                     ir_binary(at, IR_MUL, count, flow_stride(widener->nest->flow, widener->nest->loop, phi)));
}

static void start_induction(Widener *widener, NodeId phi) {
    Graph *graph = widener->graph;
    NodeId *lanes = arena_array(&widener->arena, NodeId, widener->lanes);
    for (int trip = 0; trip < widener->lanes; trip++) {
        NodeId number = ir_constant(graph, T_INT, trip);
        lanes[ir_node(graph, widener_lane_of_trip(widener, number))->constant] = stepped(widener, phi, number);
    }
    widener->values[phi] = (Wide){lanes[0]};
    if (widener->nest->spreads[phi] == SPREAD_CONSECUTIVE) return;
    BasicType type = ir_type(graph, phi);
    NodeId strides = widener_broadcast(widener, type, ir_binary(&widener->at, IR_SUB, lanes[1], lanes[0]));
    NodeId steps = WIDE(widener, VECTOR_NODE(widener, IR_MUL, type), widener_lane_numbers(widener, type), strides);
    NodeId vector =
        WIDE(widener, VECTOR_NODE(widener, IR_ADD, type), widener_broadcast(widener, type, lanes[0]), steps);
    widener->values[phi] = (Wide){.vector = vector, lanes};
}

// Goes back to the header, so many trips further on.
static void advance(Widener *widener, NodeId trips) {
    const Nest *nest = widener->nest;
    Graph *graph = widener->graph;
    IR_EACH_PHI (phi, graph, nest->shape->header) {
        NodeId next = nest->spreads[phi] == SPREAD_SERIAL ? widener->values[phi].scalar : stepped(widener, phi, trips);
        ir_add_input(graph, phi, next);
    }
    ir_jump(graph, widener->at.block, nest->shape->header);
}

// A full group has a way of its own, so that the next need not wait for its count.
static void finish_group(Widener *widener) {
    Graph *graph = widener->graph;
    write_cells(widener);
    if (widener->nest->has_serial_values) run_serial_values(widener);
    NodeId all = ir_constant(graph, T_INT, widener->lanes);
    BlockId full = ir_add_block(graph);
    float share_of_last = (float)(widener->lanes / (widener->lanes + widener->nest->shape->trips));
    widener_leave_if(widener, ir_compare(&widener->at, COND_EQ, widener->count, all), full, 1 - share_of_last);
    advance(widener, widener->count);
    widener->at.block = full;
    advance(widener, all);
}

// Makes the header choose between a group and an ordinary trip, by a count of the ordinary trips that are due. The
// trips of a group that has retreated are all done that way, so a loop whose groups all do is not slowed much.
static void connect(Widener *widener, BlockId start, BlockId for_poll) {
    Graph *graph = widener->graph;
    BlockId header = widener->nest->shape->header, ordinary = ir_add_block(graph);
    NodeId none = ir_constant(graph, T_INT, 0), one = ir_constant(graph, T_INT, 1);
    NodeId first = ir_after_phis(graph, header).before;
    BlockId rest = ir_split_block(graph, ir_op(graph, first) == IR_POLL ? ir_node(graph, first)->next : first);
    NodeId due = ir_add_phi(graph, header, T_INT), still_due = ir_add_phi(graph, ordinary, T_INT);
    // The loop's entry, its own back edge, and then a partial group and a full one by turns.
    ir_add_input(graph, due, none);
    ir_add_input(graph, due, ir_binary(&(Cursor){graph, ordinary}, IR_SUB, still_due, one));
    for (uint32_t i = 2; i < ir_block(graph, header)->predecessors.count; i++)
        ir_add_input(graph, due, i % 2 ? none : one);
    ir_jump(graph, ordinary, rest);
    double groups = 1 + (widener->nest->shape->trips / widener->lanes);
    double others = widener->is_masked ? 1 : widener->lanes / 2.0;
    ir_branch(graph, header, due, ordinary, start, (float)(others / (groups + others)));
    ir_add_input(graph, still_due, due);
    ir_jump(graph, widener->retreat, ordinary);
    ir_add_input(graph, still_due, ir_constant(graph, T_INT, widener->lanes));
    ir_jump(graph, for_poll, ordinary);
    ir_add_input(graph, still_due, one);
}

// The loop may count on the polls of its inner loops, which only an ordinary trip makes.
static void heed_requests(Widener *widener, BlockId for_poll) {
    Graph *graph = widener->graph;
    NodeId limit =
        widener_add(widener, (Node){IR_LOAD_THREAD, T_LONG, .constant = offsetof(Thread, poll_limit)}, NULL, 0);
    widener_leave_if(widener, ir_compare(&widener->at, COND_EQ, limit, ir_constant(graph, T_LONG, -1)), for_poll,
                     1e-4F);
    int trip_work = widener->nest->node_count + (DIVISION_WORK * widener->nest->division_count);
    widener->fuel = ir_constant(graph, T_INT, FUEL / trip_work);
}

static void add_group(Widener *widener, BlockId start, BlockId for_poll) {
    const Nest *nest = widener->nest;
    Graph *graph = widener->graph;
    widener->values = arena_array(&widener->arena, Wide, graph->nodes.count);
    widener->masks = arena_array(&widener->arena, NodeId, graph->blocks.count);
    widener->edge_masks = arena_allocate(&widener->arena, graph->blocks.count * sizeof *widener->edge_masks);
    widener->cells = arena_array(&widener->arena, CellContents, nest->cells.count);
    widener->at = (Cursor){graph, start};
    widener->active = mask_of_all(widener, true);
    widener->count = ir_constant(graph, T_INT, widener->lanes);
    if (nest->has_inner_polls) heed_requests(widener, for_poll);
    IR_EACH_PHI (phi, graph, nest->shape->header)
        if (nest->spreads[phi] != SPREAD_SERIAL) start_induction(widener, phi);
    start_cells(widener);
    widen_trip(widener);
    finish_group(widener);
}

void widen_nest(const Nest *nest, Widening widening) {
    Graph *graph = nest->graph;
    Widener widener = {nest, graph, .lanes = widening.lanes, .is_masked = widening.is_masked};
    BlockId start = ir_add_block(graph), for_poll = ir_add_block(graph), last_resort = start;
    widener.retreat = ir_add_block(graph);
    if (widening.tries_full) {
        widener.unless_full = last_resort = ir_add_block(graph);
        add_group(&widener, start, for_poll);
        COUNT("jit.vectorized_full_groups");
    }
    widener.unless_full = widening.is_masked ? 0 : widener.retreat;
    add_group(&widener, last_resort, for_poll);
    // The inner loops of ordinary trips will seldom run now.
    NEST_EACH_BLOCK (block, nest->shape) ir_node(graph, ir_block(graph, block)->last)->flags &= ~NODE_ENDS_COUNT;
    connect(&widener, start, for_poll);
    arena_free(&widener.arena);
}

static void count_widening(const Nest *nest) {
    COUNT("jit.vectorized_loops");
    bool is_outer = false, is_divergent = false;
    NEST_EACH_BLOCK (block, nest->shape) {
        is_outer |= nest_loop_of(nest, block) != nest->loop;
        is_divergent |= nest->is_divergent[nest_loop_of(nest, block)];
    }
    if (is_outer) COUNT("jit.vectorized_outer_loops");
    if (is_divergent) COUNT("jit.vectorized_divergent_loops");
    if (nest->exit_count > 1) COUNT("jit.vectorized_early_exits");
    if (nest->has_serial_values) COUNT("jit.vectorized_recurrences");
    if (nest->has_scattered_loads) COUNT("jit.vectorized_scattered_loads");
}

static bool widen_best_nest(Compilation *compilation, double least_saving) {
    flow_shape_loops(compilation_flow(compilation));
    const Flow *flow = compilation_flow(compilation);
    CLEANUP(nest_free) Nest best = {0};
    Widening widening = {.saving = least_saving};
    for (LoopId loop = 1; loop <= flow->loop_count; loop++) {
        Nest nest;
        Widening candidate = nest_analyze(&nest, flow, loop) ? choose_widening(&nest) : (Widening){0};
        bool is_better = candidate.lanes && candidate.saving >= widening.saving;
        nest_free(is_better ? &best : &nest);
        if (!is_better) continue;
        best = nest;
        widening = candidate;
    }
    if (!widening.lanes) return false;
    count_widening(&best);
    observe_vectorized(compilation, flow, best.loop, widening.lanes);
    widen_nest(&best, widening);
    return true;
}

bool vectorize_loops(Compilation *compilation) {
    const Flow *flow = compilation_flow(compilation);
    if (!flow->loop_count) return false;
    double least_saving = estimate_work(flow) * MIN_SAVED_SHARE;
    int count = 0;
    while (count < MAX_WIDENED_NESTS && widen_best_nest(compilation, least_saving)) count++;
    if (count) remove_dead_code(compilation);
    return true;
}
