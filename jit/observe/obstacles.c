// Says in Java's terms what keeps an innermost loop scalar.
//
// Two vectorizers may have declined it, each at the first thing that it could not do and in its own terms. So this
// lists all that is in the way of either, and names the gravest. The verdict counts only if both do decline.
#include "jit/observe/observation.h"
#include "jit/passes/vectors/nest.h"
#include "runtime/code/slow_paths.h"
#include "runtime/threads/monitor.h"

// Gravest last. No vectorizer gets past those from OBSTACLE_UNCOUNTED on.
typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_EXIT,
    OBSTACLE_CHECK,
    OBSTACLE_DIVISION,
    OBSTACLE_SCATTERED,
    OBSTACLE_REFERENCES,
    OBSTACLE_FIELD_STORE,
    OBSTACLE_FLOATING_SUM,
    OBSTACLE_CARRIED_VALUE,
    OBSTACLE_CARRIED_ELEMENT,
    OBSTACLE_UNCOUNTED,
    OBSTACLE_SWITCH,
    OBSTACLE_ORDERED,
    OBSTACLE_LOCK,
    OBSTACLE_ALLOCATION,
    OBSTACLE_CALL,
} Obstacle;

static const Judgement verdicts[] = {
    [OBSTACLE_NONE] = {"cost", "vectors would be no faster"},
    [OBSTACLE_EXIT] = {"exit", "it can end early"},
    [OBSTACLE_CHECK] = {"check", "a check has to be made in every trip"},
    [OBSTACLE_DIVISION] = {"operation", "the processor cannot divide integers in a vector"},
    [OBSTACLE_SCATTERED] = {"access", "its trips do not access consecutive elements"},
    [OBSTACLE_REFERENCES] = {"access", "it loads or stores references to objects"},
    [OBSTACLE_FIELD_STORE] = {"dependence", "it stores to a field in every trip"},
    [OBSTACLE_FLOATING_SUM] = {"dependence", "floating-point values must be combined in order, one trip after another"},
    [OBSTACLE_CARRIED_VALUE] = {"dependence", "each trip needs a value that the trip before it computed"},
    [OBSTACLE_CARRIED_ELEMENT] = {"dependence", "a trip may read an array element that an earlier trip wrote"},
    [OBSTACLE_UNCOUNTED] = {"uncounted", "the number of its trips is not known when it starts"},
    [OBSTACLE_SWITCH] = {"switch", "it has a switch"},
    [OBSTACLE_ORDERED] = {"ordered", "it has a volatile or atomic access"},
    [OBSTACLE_LOCK] = {"lock", "it takes a lock"},
    [OBSTACLE_ALLOCATION] = {"allocation", "it allocates an object"},
    [OBSTACLE_CALL] = {"call"},
};

// Bounds the search for a store that a load depends on.
#define MAX_COMPARED_STORES 64
#define MAX_EXPRESSION_DEPTH 6
#define LEAST_TRIPS_COUNTED_IN_TIER1 16

typedef struct {
    const Flow *flow;
    const Graph *graph;
    LoopId loop;
    const Loop *shape;
    NodeList stores;
    Obstacle gravest;
    NodeId culprit;
} Search;

static double frequency_of(const Search *search, NodeId id) {
    return search->flow->blocks[ir_node(search->graph, id)->block].frequency;
}

static void note(Search *search, Obstacle obstacle, NodeId id) {
    if (obstacle < search->gravest ||
        (obstacle == search->gravest && frequency_of(search, id) <= frequency_of(search, search->culprit)))
        return;
    search->gravest = obstacle;
    search->culprit = id;
}

static bool is_invariant(const Search *search, NodeId id) {
    return !flow_is_in_loop(search->flow, search->loop, id);
}

// What a phi of the header gets from the end of a trip.
static NodeId next_value(const Search *search, NodeId phi) {
    uint32_t index = 0;
    while (!flow_loop_contains(search->flow, search->loop, ir_predecessor(search->graph, search->shape->header, index)))
        index++;
    return ir_input(search->graph, phi, index);
}

// The value less any invariant terms.
static NodeId without_offsets(const Search *search, NodeId id) {
    while (!is_invariant(search, id) && (ir_op(search->graph, id) == IR_ADD || ir_op(search->graph, id) == IR_SUB)) {
        const NodeId left = ir_input(search->graph, id, 0), right = ir_input(search->graph, id, 1);
        if (!is_invariant(search, left) && !is_invariant(search, right)) break;
        id = is_invariant(search, left) ? right : left;
    }
    return id;
}

static bool is_counter(const Search *search, NodeId id) {
    const Node *node = ir_node(search->graph, id);
    return node->op == IR_PHI && node->block == search->shape->header && !type_is_floating(node->type) &&
           without_offsets(search, next_value(search, id)) == id;
}

// Whether the value is the phi combined with others by one operation, perhaps under a condition.
static bool is_reduction(const Search *search, NodeId id, NodeId phi, IrOp op, int depth) {
    const Node *node = ir_node(search->graph, id);
    if (id == phi) return true;
    if (depth == MAX_EXPRESSION_DEPTH || is_invariant(search, id)) return false;
    if (node->op == IR_SELECT || (node->op == IR_PHI && node->block != search->shape->header)) {
        for (uint32_t i = node->op == IR_SELECT; i < node->input_count; i++)
            if (!is_reduction(search, ir_input(search->graph, id, i), phi, op, depth + 1)) return false;
        return true;
    }
    const IrOp own = node->op == IR_SUB ? IR_ADD : node->op;
    if (!ir_op_is(own, IR_IS_COMMUTATIVE) || (op != IR_PHI && own != op)) return false;
    return is_reduction(search, ir_input(search->graph, id, 0), phi, own, depth + 1) !=
           is_reduction(search, ir_input(search->graph, id, 1), phi, own, depth + 1);
}

static void check_carried_value(Search *search, NodeId phi) {
    const NodeId next = next_value(search, phi);
    if (is_counter(search, phi) || is_invariant(search, next)) return;
    if (!is_reduction(search, next, phi, IR_PHI, 0)) {
        note(search, OBSTACLE_CARRIED_VALUE, next);
    } else if (type_is_floating(ir_type(search->graph, phi))) {
        note(search, OBSTACLE_FLOATING_SUM, next);
    }
}

static void check_element(Search *search, NodeId id) {
    const Graph *graph = search->graph;
    const NodeId array = ir_input(graph, id, 0), index = ir_input(graph, id, 1);
    const NodeId varying = without_offsets(search, index);
    if (ir_node(graph, id)->mode == T_REF) note(search, OBSTACLE_REFERENCES, id);
    if (!is_invariant(search, array) || !(is_invariant(search, varying) || is_counter(search, varying)))
        note(search, OBSTACLE_SCATTERED, id);
    if (ir_op(graph, id) != IR_LOAD_ELEMENT) return;
    VEC_EACH (store, &search->stores) {
        const bool is_own_element = ir_input(graph, *store, 1) == index && is_counter(search, varying);
        if (ir_input(graph, *store, 0) == array && !is_own_element) note(search, OBSTACLE_CARRIED_ELEMENT, *store);
    }
}

static Obstacle obstacle_of(const Search *search, NodeId id) {
    const Graph *graph = search->graph;
    const Node *node = ir_node(graph, id);
    switch (node->op) {
    case IR_SLOW_CALL: return node->constant == (intptr_t)slow_monitor_enter ? OBSTACLE_LOCK : OBSTACLE_CALL;
    case IR_LEAF_CALL: return node->constant == (intptr_t)monitor_wake_successors ? OBSTACLE_LOCK : OBSTACLE_CALL;
    case IR_CALL:
    case IR_COPY: return OBSTACLE_CALL;
    case IR_NEW_INSTANCE:
    case IR_NEW_ARRAY: return OBSTACLE_ALLOCATION;
    case IR_SWITCH: return OBSTACLE_SWITCH;
    case IR_GUARD: return OBSTACLE_CHECK;
    case IR_DIV:
    case IR_REM:
    case IR_UDIV:
    case IR_UREM: return ir_is_plain_arithmetic(graph, id) ? OBSTACLE_NONE : OBSTACLE_DIVISION;
    default: break;
    }
    if (node->ordering != ORDERING_PLAIN) return OBSTACLE_ORDERED;
    if (node->op == IR_STORE && node->aux >= ALIAS_FIELDS) return OBSTACLE_FIELD_STORE;
    return node->op == IR_LOAD && !is_invariant(search, ir_input(graph, id, 0)) ? OBSTACLE_REFERENCES : OBSTACLE_NONE;
}

// Returns whether the block ends the loop by its count.
static bool check_block(Search *search, BlockId block) {
    const Graph *graph = search->graph;
    IR_EACH_NODE (id, graph, block) {
        const IrOp op = ir_op(graph, id);
        const Obstacle obstacle = obstacle_of(search, id);
        if (obstacle) note(search, obstacle, id);
        if (op == IR_PHI && block == search->shape->header) check_carried_value(search, id);
        if (op == IR_LOAD_ELEMENT || op == IR_STORE_ELEMENT) check_element(search, id);
    }
    const NodeId last = ir_block(graph, block)->last;
    if (ir_op(graph, last) == IR_BRANCH && (ir_node(graph, last)->flags & NODE_ENDS_COUNT)) return true;
    VEC_EACH (edge, &ir_block(graph, block)->successors)
        if (!flow_loop_contains(search->flow, search->loop, edge->target)) note(search, OBSTACLE_EXIT, last);
    return false;
}

Judgement obstacles_find(Observation *observation, const Flow *flow, LoopId loop, Tier tier) {
    const Graph *graph = flow->graph;
    Search search = {flow, graph, loop, &flow->loops[loop]};
    NEST_EACH_BLOCK (block, search.shape) {
        IR_EACH_NODE (id, graph, block)
            if (ir_op(graph, id) == IR_STORE_ELEMENT && search.stores.count < MAX_COMPARED_STORES)
                vec_push(&search.stores, id);
    }
    bool is_counted = false;
    NEST_EACH_BLOCK (block, search.shape) is_counted |= check_block(&search, block);
    if (!is_counted && (tier == TIER_LLVM || search.shape->trips >= LEAST_TRIPS_COUNTED_IN_TIER1))
        note(&search, OBSTACLE_UNCOUNTED, 0);
    vec_free(&search.stores);

    if (tier == TIER_FAST && search.gravest <= OBSTACLE_CHECK) return (Judgement){"tier1", "tier 1 does not vectorize"};
    Judgement verdict = verdicts[search.gravest];
    verdict.origin = ir_node(graph, search.culprit)->origin;
    if (search.gravest == OBSTACLE_CALL)
        verdict.reason = observation_printf(observation, "it calls %s, which is not inlined",
                                            calls_describe_callee(observation, graph, search.culprit));
    return verdict;
}
