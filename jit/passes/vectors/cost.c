// Estimates what running a nest in lanes saves, and chooses how many. The unit is one simple scalar operation, of which
// the processor does about four in a cycle.
#include "base/flags.h"
#include "base/processor.h"
#include "jit/passes/vectors/nest.h"

#include <math.h>

#define MIN_LANES 4
#define MAX_LANES 64
#define MAX_SCATTERED_LANES 8
#define MAX_LANES_IN_PLACE 16
// A loop this small is worth a second copy, with no masks for its count.
#define MAX_DOUBLED_NODES 48
#define MIN_GAIN 1.4

// The interpreter leaves a nest whose trips do more work than this before it has seen much of the outer loop.
#define LONG_TRIP_COST 2000
#define PRESUMED_TRIPS 64

#define VECTOR_COST 2
#define DIVISION_COST 16
#define GROUP_COST 16
// No trip is quicker than the operations that it must wait for: a floating-point sum, or the test of a mask.
#define FLOATING_LATENCY 10
#define MASK_LATENCY 40
// The slowest lane of a divergent loop takes this many times the average.
#define DIVERGENCE 1.7
// LLVM vectorizes a simple innermost loop of this many trips, with about this gain.
#define MIN_SIMPLE_TRIPS 12
#define SIMPLE_GAIN 10

typedef struct {
    const Nest *nest;
    int lanes, register_bytes;
} Estimate;

static double cost_of_node(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    if (node->op == IR_PHI || node->op == IR_JUMP) return 0;
    if (ir_uses_divider(node->op)) return type_is_floating(node->type) ? DIVISION_COST : 4;
    return node->op == IR_LEAF_CALL ? 100 : 1;
}

double estimate_work(const Flow *flow) {
    double work = 0;
    IR_EACH_BLOCK (block, flow->graph)
        IR_EACH_NODE (id, flow->graph, block) work += cost_of_node(flow->graph, id) * flow->blocks[block].frequency;
    return work;
}

static bool has_floating_phi(const Graph *graph, BlockId header) {
    IR_EACH_PHI (phi, graph, header)
        if (type_is_floating(ir_type(graph, phi))) return true;
    return false;
}

static bool is_integer_reduction(const Graph *graph, NodeId phi) {
    NodeId next = ir_input(graph, phi, LOOP_BACK_EDGE);
    IrOp op = ir_op(graph, next);
    if (type_is_floating(ir_type(graph, phi))) return false;
    if (op == IR_PHI) return true;
    bool is_associative =
        op == IR_ADD || op == IR_SUB || op == IR_AND || op == IR_OR || op == IR_XOR || op == IR_MIN || op == IR_MAX;
    return is_associative && (ir_input(graph, next, 0) == phi || ir_input(graph, next, 1) == phi ||
                              ir_op(graph, ir_input(graph, next, 0)) == op);
}

// Whether the nest reads an array that it stores to, other than at the same place. LLVM checks only that whole ranges
// do not overlap, and a wide group is more likely to hold both places.
static bool works_in_place(const Nest *nest) {
    const Graph *graph = nest->graph;
    NEST_EACH_BLOCK (block, nest->shape)
        IR_EACH_NODE (id, graph, block)
            VEC_EACH (store, &nest->cells)
                if (ir_op(graph, id) == IR_LOAD_ELEMENT && ir_input(graph, id, 0) == ir_input(graph, *store, 0) &&
                    nest_find_cell(nest, id) < 0)
                    return true;
    return false;
}

// Whether a trip is known to read what one shortly before it has stored, so that every group would retreat.
static bool feeds_itself(const Nest *nest) {
    const Graph *graph = nest->graph;
    NEST_EACH_BLOCK (block, nest->shape) {
        IR_EACH_NODE (id, graph, block) {
            VEC_EACH (store, &nest->cells) {
                if (ir_op(graph, id) != IR_LOAD_ELEMENT || ir_input(graph, id, 0) != ir_input(graph, *store, 0))
                    continue;
                Sum read = ir_as_sum(graph, ir_input(graph, id, 1)),
                    written = ir_as_sum(graph, ir_input(graph, *store, 1));
                int64_t lag = (written.offset - read.offset) * (nest->is_descending ? -1 : 1);
                if (read.base == written.base && lag > 0 && lag < MAX_LANES) return true;
            }
        }
    }
    return false;
}

bool is_unmaskable_load(const Node *node) {
    return node->op == IR_LOAD_ELEMENT && node->mode != type_widened(node->mode) &&
           processor_usable_instructions() < INSTRUCTIONS_AVX512;
}

// LLVM does not know that the rest of the array is there to be read.
static bool needs_missing_mask(const Nest *nest) {
    NEST_EACH_BLOCK (block, nest->shape)
        IR_EACH_NODE (id, nest->graph, block)
            if (!nest->blocks[block].is_whole && is_unmaskable_load(ir_node(nest->graph, id))) return true;
    return false;
}

bool is_vectorized_by_llvm(const Flow *flow, LoopId loop) {
    if (!flow_is_innermost(flow, loop) || flow->loops[loop].trips < MIN_SIMPLE_TRIPS) return false;
    CLEANUP(nest_free) Nest nest;
    if (!nest_analyze(&nest, flow, loop) || nest.has_scattered_loads || nest.guard_count || nest.exit_count > 1 ||
        works_in_place(&nest) || needs_missing_mask(&nest))
        return false;
    IR_EACH_PHI (phi, flow->graph, nest.shape->header)
        if (nest.spreads[phi] == SPREAD_SERIAL && !is_integer_reduction(flow->graph, phi)) return false;
    return true;
}

// Branches on data go wrong about as often as they take their rarer way. LLVM turns many into selects.
static double cost_of_guessing(const Nest *nest, BlockId block) {
    const Block *edges = ir_block(nest->graph, block);
    if (edges->successors.count != 2 || !nest->spreads[edges->last] || block == nest->shape->header) return 0;
    LoopId loop = nest_loop_of(nest, block);
    bool is_exit = !flow_loop_contains(nest->flow, loop, edges->successors.items[0].target) ||
                   !flow_loop_contains(nest->flow, loop, edges->successors.items[1].target);
    double probability = edges->successors.items[0].probability;
    return MIN(probability, 1 - probability) * MISPREDICTION_WORK / (is_exit ? 1 : 4);
}

static double runs_per_trip(const Flow *flow, LoopId loop, BlockId block) {
    return flow->blocks[block].frequency / MAX(flow->blocks[flow->loops[loop].header].frequency, 1e-30);
}

// Of one trip, with its inner loops.
static double scalar_cost(const Nest *nest, LoopId loop) {
    const Flow *flow = nest->flow;
    double cost = 0;
    NEST_EACH_BLOCK (block, &flow->loops[loop]) {
        LoopId inner = nest_loop_of(nest, block);
        double runs = runs_per_trip(flow, loop, block);
        if (inner == loop) {
            IR_EACH_NODE (id, nest->graph, block) cost += runs * cost_of_node(nest->graph, id);
            cost += runs * cost_of_guessing(nest, block);
        } else if (flow_is_header(flow, block) && flow->loops[inner].parent == loop) {
            cost += runs * scalar_cost(nest, inner);
        }
    }
    if (is_vectorized_by_llvm(flow, loop)) return (cost / SIMPLE_GAIN) + (GROUP_COST / flow->loops[loop].trips);
    return has_floating_phi(nest->graph, flow->loops[loop].header) ? MAX(cost, FLOATING_LATENCY) : cost;
}

static int registers_for(const Estimate *estimate, NodeId id) {
    const Graph *graph = estimate->nest->graph;
    NodeId input = ir_optional_input(graph, id, 0);
    int bytes = type_slots(ir_type(graph, id)) == 2 || type_slots(ir_type(graph, input)) == 2 ? 8 : 4;
    return MAX(1, estimate->lanes * bytes / estimate->register_bytes);
}

// The processor has no vector instruction for these.
static bool is_done_by_lanes(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    if (node->op == IR_CONVERT)
        return !type_is_floating(node->type) && type_is_floating(ir_type(graph, ir_input(graph, id, 0)));
    return node->type == T_LONG && (ir_uses_divider(node->op) || node->op == IR_MUL_HIGH);
}

static double vector_cost_of_node(const Estimate *estimate, NodeId id) {
    const Nest *nest = estimate->nest;
    const Node *node = ir_node(nest->graph, id);
    double cost = cost_of_node(nest->graph, id);
    switch (nest->spreads[id]) {
    case SPREAD_VARYING:
        if (nest_is_scattered(nest, id)) return estimate->lanes * 2;
        if (is_done_by_lanes(nest->graph, id)) return estimate->lanes * (cost + 4);
        if (node->op == IR_PHI && !flow_is_header(nest->flow, node->block)) cost = node->input_count - 1;
        return cost * registers_for(estimate, id) * (cost >= DIVISION_COST ? 1.5 : VECTOR_COST);
    case SPREAD_SERIAL: return estimate->lanes * (cost + 1.5);
    default: return cost;
    }
}

// Of one trip of a group. Every block runs in it, however few lanes want that.
static double vector_cost(const Estimate *estimate, LoopId loop) {
    const Nest *nest = estimate->nest;
    const Flow *flow = nest->flow;
    double cost = 0;
    NEST_EACH_BLOCK (block, &flow->loops[loop]) {
        LoopId inner = nest_loop_of(nest, block);
        if (inner == loop) {
            IR_EACH_NODE (id, nest->graph, block) cost += vector_cost_of_node(estimate, id);
        } else if (flow_is_header(flow, block) && flow->loops[inner].parent == loop) {
            BlockId preheader = ir_predecessor(nest->graph, block, LOOP_ENTRY);
            double entries = MIN(runs_per_trip(flow, loop, preheader) * estimate->lanes, 1);
            double trips = flow->loops[inner].trips * (nest->is_divergent[inner] ? DIVERGENCE : 1);
            cost += entries * trips * vector_cost(estimate, inner);
        }
    }
    if (!has_floating_phi(nest->graph, flow->loops[loop].header))
        return MAX(cost, nest->is_divergent[loop] ? MASK_LATENCY : 0);
    if (loop == nest->loop) return MAX(cost, estimate->lanes * FLOATING_LATENCY);
    return MAX(cost, nest->is_divergent[loop] ? MASK_LATENCY : FLOATING_LATENCY);
}

// Half of the registers are left for what a trip computes on the way.
static bool fits_in_registers(const Estimate *estimate) {
    const Nest *nest = estimate->nest;
    int most = 0;
    NEST_EACH_BLOCK (block, nest->shape) {
        int carried = 0;
        IR_EACH_NODE (id, nest->graph, block) {
            if (nest->spreads[id] != SPREAD_VARYING || !ir_type(nest->graph, id)) continue;
            most = MAX(most, 3 * registers_for(estimate, id));
            if (ir_op(nest->graph, id) == IR_PHI) carried += registers_for(estimate, id);
        }
        most = MAX(most, carried);
    }
    return most <= estimate->register_bytes / 4;
}

// Those that pass the count.
static double expected_trips(const Nest *nest, double trip_cost) {
    const Graph *graph = nest->graph;
    double trips = MAX(round(nest->shape->trips) - (nest->exit_count == 1), 1);
    NodeId test = ir_input(graph, ir_block(graph, nest->shape->header)->last, 0);
    if (nest->exit_count == 1 && ir_op(graph, test) == IR_COMPARE && ir_op(graph, ir_input(graph, test, 0)) == IR_PHI) {
        NodeId phi = ir_input(graph, test, 0), limit = ir_input(graph, test, 1);
        NodeId start = ir_input(graph, phi, LOOP_ENTRY), stride = flow_stride(nest->flow, nest->loop, phi);
        if (ir_is_constant(graph, start) && ir_is_constant(graph, limit) && ir_is_constant(graph, stride)) {
            double distance = (double)ir_node(graph, limit)->constant - (double)ir_node(graph, start)->constant;
            double exact = distance / (double)ir_node(graph, stride)->constant;
            return fabs(exact - trips) <= 1 ? trips : MAX(exact, 1);
        }
    }
    return trip_cost > LONG_TRIP_COST ? MAX(trips, PRESUMED_TRIPS) : trips;
}

// Of the trips that pass the count in one run of the loop.
static double cost_of_run(const Estimate *estimate, bool is_masked, double trips, double scalar) {
    double groups = trips / estimate->lanes;
    // An early exit comes after any number of trips, while a count is often the same each time.
    if (estimate->nest->exit_count > 1)
        groups += 0.5;
    else
        groups = is_masked ? ceil(groups) : floor(groups);
    double left_over =
        estimate->nest->exit_count > 1 ? MIN(estimate->lanes / 2.0, trips) : trips - (groups * estimate->lanes);
    return (MAX(groups, 1) * (vector_cost(estimate, estimate->nest->loop) + GROUP_COST)) +
           (is_masked ? 0 : left_over * scalar);
}

// Making a mask from the count is slow beside a small body, and so is an access under it.
static bool is_worth_doubling(const Nest *nest, int lanes, double trips) {
    const Graph *graph = nest->graph;
    return flow_is_innermost(nest->flow, nest->loop) && nest->node_count <= MAX_DOUBLED_NODES &&
           (nest->exit_count > 1 || trips >= 2 * lanes) &&
           nest_compares_counter(nest, ir_input(graph, ir_block(graph, nest->shape->header)->last, 0));
}

Widening choose_widening(const Nest *nest) {
    InstructionSet instructions = processor_usable_instructions();
    // Without AVX-512 a partial group is too slow, and without AVX2 so is any masked access.
    Widening best = {.is_masked = instructions == INSTRUCTIONS_AVX512 && !nest->has_scattered_loads};
    int most_lanes = nest->has_scattered_loads ? MAX_SCATTERED_LANES : MAX_LANES;
    if (flags.ForceVectorLanes) {
        best.lanes = (int)MIN(MAX(flags.ForceVectorLanes, 2), most_lanes);
        best.tries_full = best.is_masked && is_worth_doubling(nest, best.lanes, INFINITY);
        best.saving = INFINITY;
        return best;
    }
    if (instructions < INSTRUCTIONS_AVX2 || is_vectorized_by_llvm(nest->flow, nest->loop) || feeds_itself(nest))
        return best;
    if (works_in_place(nest)) most_lanes = MIN(most_lanes, MAX_LANES_IN_PLACE);
    double scalar = scalar_cost(nest, nest->loop), trips = expected_trips(nest, scalar);
    double least = trips * scalar / MIN_GAIN;
    for (int lanes = MIN_LANES; lanes <= most_lanes; lanes *= 2) {
        Estimate estimate = {nest, lanes, instructions == INSTRUCTIONS_AVX512 ? 64 : 32};
        double cost = cost_of_run(&estimate, best.is_masked, trips, scalar);
        if (cost >= least || (lanes > MIN_LANES && !fits_in_registers(&estimate))) continue;
        // More lanes make more code, so they must gain something.
        least = cost * 0.95;
        best.lanes = lanes;
        best.tries_full = best.is_masked && is_worth_doubling(nest, lanes, trips);
        best.saving =
            ((trips * scalar) - cost) * nest->flow->blocks[nest->shape->header].frequency / nest->shape->trips;
    }
    return best;
}
