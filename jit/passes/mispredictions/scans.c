// Lets a short search look several elements ahead, so that its exit is no longer a guess.
//
// A loop such as `while (a[i] < pivot) i++` ends after a few trips, and the processor cannot know after how many.
// Before each trip, the tests of the next few are computed side by side, and selects move the counters on to the first
// of them that would leave. The ordinary trip that follows then nearly always does leave, which is easy to predict.
#include "jit/passes/mispredictions/speculation.h"

#include <math.h>

#define TRIPS_AHEAD 6
// Runs of the header for each entry. A shorter loop mostly leaves at once, and a longer one mostly goes on.
#define MIN_TRIPS 1.5
#define MAX_TRIPS 6
#define MAX_COUNTERS 2
#define MAX_EXITS 3
#define MAX_STRIDE 64
#define MAX_TRIP_WORK 12

typedef struct {
    const Flow *flow;
    LoopId loop;
    NodeId counters[MAX_COUNTERS];
    int64_t strides[MAX_COUNTERS];
    bool is_index[MAX_COUNTERS]; // Then the checks show that it does not wrap.
    struct {
        BlockId block;
        uint32_t edge;
    } exits[MAX_EXITS];
    int counter_count, exit_count, element_count;
} Scan;

// Such a guard holds in each trip between two in which it holds.
static bool is_range_check(const Scan *scan, NodeId guard) {
    const Graph *graph = scan->flow->graph;
    NodeId test = ir_input(graph, guard, 0);
    if (ir_op(graph, test) != IR_COMPARE || ir_node(graph, test)->mode != COND_ULT) return false;
    NodeId length = ir_input(graph, test, 1);
    return ir_type(graph, length) == T_INT && !flow_is_in_loop(scan->flow, scan->loop, length) &&
           ir_range(graph, length).low >= 0 && is_linear_index(scan->flow, scan->loop, ir_input(graph, test, 0));
}

static bool add_counter(Scan *scan, NodeId phi) {
    int64_t stride = constant_stride(scan->flow, scan->loop, phi);
    if (!stride || llabs(stride) > MAX_STRIDE || scan->counter_count == MAX_COUNTERS) return false;
    scan->counters[scan->counter_count] = phi;
    scan->strides[scan->counter_count++] = stride;
    return true;
}

static bool add_exit(Scan *scan, BlockId block) {
    const Graph *graph = scan->flow->graph;
    uint32_t edge = flow_loop_contains(scan->flow, scan->loop, ir_successor(graph, block, 0));
    if (flow_loop_contains(scan->flow, scan->loop, ir_successor(graph, block, edge)) || scan->exit_count == MAX_EXITS)
        return false;
    scan->exits[scan->exit_count].block = block;
    scan->exits[scan->exit_count++].edge = edge;
    return true;
}

static bool admit(Scan *scan, NodeId id) {
    const Graph *graph = scan->flow->graph;
    switch (ir_op(graph, id)) {
    case IR_PHI: return add_counter(scan, id);
    case IR_BRANCH: return add_exit(scan, ir_node(graph, id)->block);
    case IR_GUARD: return is_range_check(scan, id);
    case IR_LOAD_ELEMENT:
        scan->element_count++;
        for (int i = 0; i < scan->counter_count; i++) scan->is_index[i] |= scan->counters[i] == ir_input(graph, id, 1);
        if (!is_linear_index(scan->flow, scan->loop, ir_input(graph, id, 1))) return false;
        [[fallthrough]];
    case IR_LOAD:
    case IR_ARRAY_LENGTH: return !flow_is_in_loop(scan->flow, scan->loop, ir_input(graph, id, 0));
    default: return true;
    }
}

static bool find_scan(Scan *scan) {
    const Graph *graph = scan->flow->graph;
    const Loop *shape = &scan->flow->loops[scan->loop];
    if (shape->trips < MIN_TRIPS || shape->trips > MAX_TRIPS ||
        scan->flow->blocks[shape->header].frequency < MIN_SPECULATED_FREQUENCY)
        return false;
    double work = 0;
    for (uint32_t i = 0; i < shape->block_count; i++) {
        BlockId block = shape->blocks[i];
        if (scan->flow->blocks[block].loop != scan->loop || speculation_bars_loads(graph, block)) return false;
        IR_EACH_NODE (id, graph, block) {
            if (ir_op(graph, id) == IR_POLL) continue;
            work += speculation_work(graph, id);
            if (work > MAX_TRIP_WORK || !admit(scan, id)) return false;
        }
    }
    return scan->counter_count && scan->element_count && scan->exit_count;
}

static NodeId counter_in_trip(const Scan *scan, const Cursor *at, const NodeId *starts, int counter, int trip) {
    // The last trip is the one that is checked.
    Node sum = {IR_ADD, T_INT, .flags = scan->is_index[counter] && trip < TRIPS_AHEAD - 1 ? NODE_NO_SIGNED_WRAP : 0};
    return IR_EMIT(at, sum, starts[counter], ir_constant(at->graph, T_INT, trip * scan->strides[counter]));
}

// Afterwards the speculation holds the values of the trip that comes so many after the one at `starts`.
static void copy_trip(const Scan *scan, Speculation *speculation, const NodeId *starts, int trip, bool is_checked) {
    const Graph *graph = scan->flow->graph;
    const Loop *shape = &scan->flow->loops[scan->loop];
    for (int i = 0; i < scan->counter_count; i++)
        map_insert(&speculation->copies, scan->counters[i])->value =
            counter_in_trip(scan, &speculation->at, starts, i, trip);
    for (uint32_t i = 0; i < shape->block_count; i++)
        IR_EACH_NODE (id, graph, shape->blocks[i]) {
            IrOp op = ir_op(graph, id);
            if (op != IR_PHI && op != IR_POLL && !ir_op_is(op, IR_IS_TERMINATOR))
                speculation_copy(speculation, id, is_checked);
        }
}

// Puts a new header before the old one, whose phis then choose between a retreat and the result of looking ahead.
static void look_ahead(const Scan *scan) {
    Graph *graph = scan->flow->graph;
    BlockId old_header = scan->flow->loops[scan->loop].header;
    BlockId arrivals[] = {ir_predecessor(graph, old_header, LOOP_ENTRY),
                          ir_predecessor(graph, old_header, LOOP_BACK_EDGE)};
    BlockId header = ir_gather_predecessors(graph, old_header, arrivals, COUNT_OF(arrivals));
    Speculation speculation = {{graph, header}, ir_split_block(graph, ir_block(graph, header)->last)};
    NodeId starts[MAX_COUNTERS] = {0}, ends[MAX_COUNTERS] = {0};
    for (int i = 0; i < scan->counter_count; i++) starts[i] = ir_input(graph, scan->counters[i], 0);
    copy_trip(scan, &speculation, starts, 0, true);
    copy_trip(scan, &speculation, starts, TRIPS_AHEAD - 1, true);

    for (int i = 0; i < scan->counter_count; i++)
        ends[i] = counter_in_trip(scan, &speculation.at, starts, i, TRIPS_AHEAD);
    for (int trip = TRIPS_AHEAD; trip-- > 0;) {
        copy_trip(scan, &speculation, starts, trip, false);
        for (int exit = 0; exit < scan->exit_count; exit++) {
            NodeId leaves = speculation_takes_edge(&speculation, scan->exits[exit].block, scan->exits[exit].edge);
            for (int i = 0; i < scan->counter_count; i++)
                ends[i] = speculation_select(&speculation, leaves, speculation_value(&speculation, scan->counters[i]),
                                             ends[i]);
        }
    }
    for (int i = 0; i < scan->counter_count; i++) ir_add_input(graph, scan->counters[i], ends[i]);
    ir_jump(graph, speculation.at.block, old_header);
    map_free(&speculation.copies);
}

// Each exit now stands for those of all the trips ahead.
static void expect_exits(const Scan *scan) {
    for (int i = 0; i < scan->exit_count; i++) {
        Edge *edges = ir_block(scan->flow->graph, scan->exits[i].block)->successors.items;
        uint32_t leaving = scan->exits[i].edge;
        edges[!leaving].probability = powf(edges[!leaving].probability, TRIPS_AHEAD + 1);
        edges[leaving].probability = 1 - edges[!leaving].probability;
    }
}

bool look_ahead_in_scans(Compilation *compilation) {
    if (!compilation_flow(compilation)->loop_count) return false;
    flow_shape_loops(compilation_flow(compilation));
    const Flow *flow = compilation_flow(compilation);
    VEC(Scan) scans = {0};
    for (LoopId loop = 1; loop <= flow->loop_count; loop++) {
        Scan scan = {flow, loop};
        if (find_scan(&scan)) vec_push(&scans, scan);
    }
    VEC_EACH (scan, &scans) {
        look_ahead(scan);
        expect_exits(scan);
        COUNT("jit.scans_with_lookahead");
    }
    if (scans.count) remove_dead_code(compilation);
    vec_free(&scans);
    return true;
}
