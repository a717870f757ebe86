// Optimizes loops from the inside out, so that what leaves one loop can go on to leave the next.
//
// A check that is tried before a loop resumes at the loop's start, where the interpreter takes over and meets any
// real failure in its proper place. The early check may also fail needlessly, say if the loop ends first. The first
// such failure is blamed on the loop, since the check may lie in a method that is inlined all over the program. From
// then on the loop hoists only the checks that each trip makes, and each of those takes its own blame.
#include "jit/passes/loops/loops.h"

#include "jit/observe/observe.h"

#define MIN_FAST_PREDICATED_TRIPS 12
#define MAX_INSERTION_TRIPS 6
#define MIN_EXIT_PROBABILITY 0.02F

static NodeId value_at_entry(void *context, NodeId value) {
    const LoopPlan *loop = context;
    const Node *node = ir_node(loop->graph, value);
    return node->op == IR_PHI && node->block == loop->shape->header ? ir_input(loop->graph, value, LOOP_ENTRY) : value;
}

StateId loop_state_at_entry(const LoopPlan *loop) {
    return ir_map_state(loop->graph, ir_node(loop->graph, loop->poll)->state, value_at_entry, (void *)loop);
}

bool loop_has_trapped(const LoopPlan *loop, TrapReason reason) {
    return profile_has_trapped(loop->place.method, loop->place.bci, reason);
}

uint32_t loop_trap(const LoopPlan *loop, TrapReason reason) {
    return compilation_add_trap(loop->compilation, loop->place.method, loop->place.bci, reason);
}

void loop_adopt_check(LoopPlan *loop, NodeId check, uint32_t trap) {
    if (!loop->entry_state) loop->entry_state = loop_state_at_entry(loop);
    ir_node(loop->graph, check)->state = loop->entry_state;
    ir_node(loop->graph, check)->aux = trap;
}

void loop_add_guard(LoopPlan *loop, NodeId condition, uint32_t trap) {
    NodeId guard = IR_EMIT(&loop->entry, ((Node){.op = IR_GUARD}), condition);
    if (guard) loop_adopt_check(loop, guard, trap);
}

_Static_assert(IR_SUB_OVERFLOWS - IR_ADD_OVERFLOWS == IR_SUB - IR_ADD &&
                   IR_MUL_OVERFLOWS - IR_ADD_OVERFLOWS == IR_MUL - IR_ADD,
               "The tests for overflow are in the order of their operations.");

NodeId loop_result_fits(const LoopPlan *loop, IrOp op, NodeId left, NodeId right) {
    NodeId overflows =
        IR_EMIT(&loop->entry, ((Node){.op = IR_ADD_OVERFLOWS + (op - IR_ADD), .type = T_INT}), left, right);
    return ir_compare(&loop->entry, COND_EQ, overflows, ir_constant(loop->graph, T_INT, 0));
}

bool loop_is_worth_hoisting(const LoopPlan *loop, BlockId block) {
    return 2 * loop->flow->blocks[block].frequency >= loop->flow->blocks[loop->preheader].frequency;
}

static Trap trap_of(const LoopPlan *loop, NodeId check) {
    return loop->compilation->traps.items[ir_node(loop->graph, check)->aux];
}

bool loop_may_hoist_check(const LoopPlan *loop, NodeId check) {
    Trap trap = trap_of(loop, check);
    if (trap.reason == TRAP_INTERPRET) return false;
    if (!loop->is_cautious || trap.reason == TRAP_VALUE_GUESS) return true;
    return trap.reason != TRAP_HOISTED_CHECK && loop_always_runs(loop, ir_node(loop->graph, check)->block) &&
           !profile_has_trapped(trap.method, trap.bci, TRAP_HOISTED_CHECK);
}

uint32_t loop_hoisted_trap(const LoopPlan *loop, NodeId check) {
    if (trap_of(loop, check).reason == TRAP_VALUE_GUESS) return ir_node(loop->graph, check)->aux;
    Trap blamed = loop->is_cautious ? trap_of(loop, check) : loop->place;
    uint32_t trap = compilation_add_trap(loop->compilation, blamed.method, blamed.bci, TRAP_HOISTED_CHECK);
    observe_hoisted_check(loop->compilation, check, trap);
    return trap;
}

NodeId loop_controlling_condition(const LoopPlan *loop, BlockId block) {
    const Graph *graph = loop->graph;
    if (ir_block(graph, block)->predecessors.count != 1) return 0;
    NodeId branch = ir_block(graph, ir_predecessor(graph, block, 0))->last;
    return ir_op(graph, branch) == IR_JUMP ? 0 : ir_input(graph, branch, 0);
}

static LoopPlan start_plan(Compilation *compilation, Flow *flow, LoopId id) {
    Graph *graph = &compilation->graph;
    LoopPlan loop = {compilation, graph, flow, id, &flow->loops[id]};
    loop.preheader = ir_predecessor(graph, loop.shape->header, LOOP_ENTRY);
    loop.latch = ir_predecessor(graph, loop.shape->header, LOOP_BACK_EDGE);
    loop.entry = ir_before_terminator(graph, loop.preheader);
    NodeId first = ir_after_phis(graph, loop.shape->header).before;
    if (ir_op(graph, first) != IR_POLL) return loop;
    const FrameState *state = ir_state(graph, ir_node(graph, first)->state);
    loop.poll = first;
    loop.place = (Trap){state->method, state->bci};
    loop.is_cautious = loop_has_trapped(&loop, TRAP_HOISTED_CHECK);
    return loop;
}

// A loop that stores and soon leaves early, as an insertion does, is not vectorized, and has few checks to save.
static bool is_short_insertion(const LoopPlan *loop) {
    if (loop->shape->trips >= MAX_INSERTION_TRIPS) return false;
    int exits = 0;
    bool stores = false;
    LOOP_EACH_OWN_BLOCK (block, loop) {
        VEC_EACH (edge, &ir_block(loop->graph, block)->successors) {
            if (loop->flow->loops[loop->flow->blocks[edge->target].loop].parent == loop->id) return false;
            exits +=
                !flow_loop_contains(loop->flow, loop->id, edge->target) && edge->probability > MIN_EXIT_PROBABILITY;
        }
        IR_EACH_NODE (id, loop->graph, block) stores |= ir_op(loop->graph, id) == IR_STORE_ELEMENT;
    }
    return stores && exits > 1;
}

// Tier 1 does not vectorize, so it gains only the checks themselves, and pays for several guards before the loop.
static bool is_worth_counting(const LoopPlan *loop) {
    if (is_short_insertion(loop)) return false;
    return loop->compilation->tier != TIER_FAST || loop->shape->trips >= MIN_FAST_PREDICATED_TRIPS;
}

bool optimize_loops(Compilation *compilation) {
    if (!compilation_flow(compilation)->loop_count) return false;
    flow_shape_loops(compilation_flow(compilation));
    Flow *flow = compilation_flow(compilation);
    LoopPlan *loops = arena_array(&flow->arena, LoopPlan, flow->loop_count + 1);
    for (LoopId id = 1; id <= flow->loop_count; id++) {
        LoopPlan *loop = &loops[id];
        *loop = start_plan(compilation, flow, id);
        if (!loop->poll) continue;
        if (pass_is_enabled("hoisting")) hoist_invariants(loop);
        if (is_worth_counting(loop) && pass_is_enabled("counting")) find_count(loop);
        if (loop->count.phi && pass_is_enabled("predication")) predicate_checks(loop);
        // Tier 1's polls cost it little, and are where it is sampled and where it moves on to LLVM's code.
        if (compilation->tier != TIER_FAST && pass_is_enabled("polls")) plan_polls(loop, loops);
    }
    if (compilation->tier != TIER_FAST) poll_before_loops(flow, loops);
    for (LoopId id = 1; id <= flow->loop_count; id++) {
        if (loops[id].strip_trips) cut_into_strips(&loops[id]);
        if (loops[id].stall_count) poll_at_stalls(&loops[id]);
    }
    if (compilation->tier != TIER_FAST && pass_is_enabled("hoisting")) hoist_keep_alives(compilation_flow(compilation));
    return true;
}
