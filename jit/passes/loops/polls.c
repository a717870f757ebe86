// Takes the poll out of a loop, while keeping the time to the next safepoint to a few milliseconds.
//
// A loop needs no poll if each trip makes a call or passes another poll, or if its trips are known to be few. If the
// profile only suggests that they are few, a guard before the loop holds them to that. Any other counted loop is cut
// into strips: an outer loop polls, and the original runs a bounded number of trips at a time.
#include "jit/passes/loops/loops.h"

// A bound on the trips is guessed only if it is this many times their average.
#define GUESS_MARGIN 16
#define MIN_STRIP_TRIPS 16
// In a loop this short, it matters that the last test of its condition comes without a poll.
#define MAX_TRIPS_TO_POLL_LATE 24
// Loops that follow each other seldom all take what they may.
#define MAX_WORK_IN_SEQUENCE (4.0 * WORK_BUDGET)
// A return does not poll, so a deep recursion may do this much in each frame on its way back.
#define MAX_WORK_AFTER_CALL 4096

static bool always_polls_elsewhere(const LoopPlan *loop) {
    for (BlockId block = loop->latch; block != loop->preheader; block = loop->flow->blocks[block].dominator)
        IR_EACH_NODE (id, loop->graph, block)
            if (id != loop->poll && (ir_op(loop->graph, id) == IR_POLL || ir_op(loop->graph, id) == IR_CALL))
                return true;
    return false;
}

// The least that the count moves in a trip.
static double least_step(const LoopPlan *loop) {
    Range stride = ir_range(loop->graph, loop->count.stride);
    double step = loop->count.direction > 0 ? (double)stride.low : -(double)stride.high;
    return MAX(step, 1);
}

static double most_trips(const LoopPlan *loop) {
    const Count *count = &loop->count;
    Range start = ir_range(loop->graph, count->start), limit = ir_range(loop->graph, count->limit);
    __int128 distance = count->direction > 0 ? (__int128)limit.high - start.low : (__int128)start.high - limit.low;
    Range difference = ir_range(loop->graph, count_distance(&loop->entry, count, count->start));
    if (difference.low >= 0) distance = MIN(distance, difference.high);
    return (double)MAX(distance, 0) / least_step(loop) + 1;
}

// How far the count may move in so many trips.
static NodeId distance_of_trips(const LoopPlan *loop, double trips) {
    double distance = MIN(trips * least_step(loop), INT32_MAX);
    return ir_constant(loop->graph, ir_type(loop->graph, loop->count.phi), (int64_t)distance);
}

static bool seems_shorter_than(const LoopPlan *loop, double trips) {
    const Graph *graph = loop->graph;
    const Count *count = &loop->count;
    // The profile says nothing of a loop that it has never seen end, and is needless if the trips are known.
    BlockId exit = ir_successor(graph, count->test, !count->staying);
    if (ir_op(graph, ir_block(graph, exit)->first) == IR_DEOPTIMIZE ||
        ir_is_constant(graph, count_distance(&loop->entry, count, count->start)))
        return false;
    // The guard bounds the distance. A long that moves by an unknown stride may cover any distance in one trip.
    if (ir_type(graph, count->phi) == T_LONG && !ir_is_constant(graph, count->stride)) return false;
    return loop->shape->trips * GUESS_MARGIN <= trips && !loop_has_trapped(loop, TRAP_VALUE_GUESS);
}

static void guard_trips(LoopPlan *loop, double trips) {
    const Cursor *entry = &loop->entry;
    const Count *count = &loop->count;
    NodeId distance = count_distance(entry, count, count->start), bound = distance_of_trips(loop, trips);
    bool is_exact = count->direction > 0 ? ir_cannot_wrap(loop->graph, IR_SUB, count->limit, count->start)
                                         : ir_cannot_wrap(loop->graph, IR_SUB, count->start, count->limit);
    NodeId is_short = ir_compare(entry, is_exact ? COND_LE : COND_ULE, distance, bound);
    if (!is_exact) is_short = ir_binary(entry, IR_OR, count_is_empty(loop), is_short);
    loop_add_guard(loop, is_short, loop_trap(loop, TRAP_VALUE_GUESS));
}

// A strip ends at the loop's test. The next one can start with the following trip if nothing comes after the test.
static bool is_tested_last(const LoopPlan *loop) {
    return loop->count.body == loop->latch &&
           ir_op(loop->graph, ir_block(loop->graph, loop->latch)->first) == IR_JUMP &&
           ir_block(loop->graph, loop->latch)->predecessors.count == 1;
}

// Or it can start the same trip again, if nothing before the test has an effect.
static bool is_tested_first(const LoopPlan *loop) {
    for (uint32_t i = 0; i < loop->shape->block_count; i++) {
        BlockId block = loop->shape->blocks[i];
        if (loop_is_after_test(loop, block)) continue;
        IR_EACH_NODE (id, loop->graph, block)
            if (ir_clobbered_alias(ir_node(loop->graph, id)) != ALIAS_IMMUTABLE) return false;
    }
    return true;
}

static void remove_poll(LoopPlan *loop) {
    ir_remove(loop->graph, loop->poll);
    COUNT("jit.removed_polls");
}

static void run_without_poll(LoopPlan *loop, double work) {
    loop->runs_without_poll = true;
    loop->work_without_poll = work;
    remove_poll(loop);
}

static void plan_uncounted_polls(LoopPlan *loop, double work) {
    if (find_progress(loop, work)) {
        run_without_poll(loop, WORK_BUDGET);
        COUNT("jit.progressing_loops");
    } else if (loop->shape->trips < MAX_TRIPS_TO_POLL_LATE) {
        poll_at_latch(loop);
    }
}

void plan_polls(LoopPlan *loop, const LoopPlan *loops) {
    double work = loop_work_of_trip(loop, loops), affordable_trips = WORK_BUDGET / work;
    loop->work_without_poll = work;
    if (always_polls_elsewhere(loop)) {
        remove_poll(loop);
        return;
    }
    if (!loop->count.phi) {
        if (pass_is_enabled("progress")) plan_uncounted_polls(loop, work);
        return;
    }
    double trips = most_trips(loop);
    if (trips <= affordable_trips) {
        run_without_poll(loop, work * trips);
    } else if (seems_shorter_than(loop, affordable_trips)) {
        guard_trips(loop, affordable_trips);
        run_without_poll(loop, WORK_BUDGET);
    } else if (affordable_trips >= MIN_STRIP_TRIPS && (is_tested_last(loop) || is_tested_first(loop))) {
        loop->work_without_poll = WORK_BUDGET;
        // A power of two leaves no remainder for a vectorized or unrolled loop.
        loop->strip_trips = 1L << (63 - __builtin_clzl((uint64_t)affordable_trips));
    }
}

// `work` is what may have run since the last poll. Returns the same for the loop's end.
static double poll_before_if_due(const LoopPlan *loop, double work) {
    if (work + loop->work_without_poll <= MAX_WORK_IN_SEQUENCE) return work + loop->work_without_poll;
    Node poll = *ir_node(loop->graph, loop->poll);
    poll.state = loop_state_at_entry(loop);
    ir_insert(&loop->entry, poll, NULL, 0);
    COUNT("jit.polls_before_loops");
    return loop->work_without_poll;
}

void poll_before_loops(const Flow *flow, const LoopPlan *loops) {
    const Graph *graph = flow->graph;
    AUTO_FREE double *work_at_end = memory_zeroed(graph->blocks.count * sizeof *work_at_end);
    IR_EACH_BLOCK (block, graph) {
        double work = 0;
        VEC_EACH (from, &ir_block(graph, block)->predecessors) work = MAX(work, work_at_end[*from]);
        const LoopPlan *loop = &loops[flow->blocks[block].loop];
        if (loop->runs_without_poll && block == loop->shape->header && !loops[loop->shape->parent].runs_without_poll)
            work = poll_before_if_due(loop, work);
        IR_EACH_NODE (id, graph, block) {
            if (ir_op(graph, id) == IR_POLL) work = 0;
            if (ir_op(graph, id) == IR_CALL) work = MAX_WORK_IN_SEQUENCE - MAX_WORK_AFTER_CALL;
        }
        work_at_end[block] = work;
    }
}

// The limit, or a nearer one that the count reaches within a strip.
static NodeId strip_limit(const LoopPlan *loop, const Cursor *cursor) {
    const Count *count = &loop->count;
    NodeId start = ir_input(loop->graph, count->phi, LOOP_ENTRY),
           length = distance_of_trips(loop, (double)loop->strip_trips);
    NodeId has_trips = ir_compare(cursor, count->direction > 0 ? COND_LT : COND_GT, start, count->limit);
    NodeId is_far = ir_compare(cursor, COND_UGT, count_distance(cursor, count, start), length);
    NodeId nearer = ir_binary(cursor, count->direction > 0 ? IR_ADD : IR_SUB, start, length);
    return IR_EMIT(cursor, ((Node){.op = IR_SELECT, .type = ir_type(loop->graph, start)}),
                   ir_binary(cursor, IR_AND, has_trips, is_far), nearer, count->limit);
}

void cut_into_strips(const LoopPlan *loop) {
    Graph *graph = loop->graph;
    const Count *count = &loop->count;
    BlockId header = loop->shape->header, outer = ir_split_edge(graph, loop->preheader, 0);
    BlockId strip_end = ir_split_edge(graph, count->test, !count->staying);
    Condition goes_on = count->direction > 0 ? COND_LT : COND_GT, ends = condition_negated(goes_on, T_INT);

    Cursor cursor = ir_before_terminator(graph, strip_end);
    IR_EMIT(&cursor, ((Node){.op = IR_BRANCH}), ir_compare(&cursor, ends, count->phi, count->limit));
    ir_remove(graph, cursor.before);
    float again = (float)(loop->shape->trips / (loop->shape->trips + (double)loop->strip_trips));
    ir_block(graph, strip_end)->successors.items[0].probability = 1 - again;
    ir_add_edge(graph, strip_end, (Edge){.target = outer, .probability = again});

    bool starts_next_trip = is_tested_last(loop);
    IR_EACH_PHI (phi, graph, header) {
        NodeId outer_phi = ir_add_phi(graph, outer, ir_type(graph, phi));
        ir_node(graph, outer_phi)->stamp = ir_node(graph, phi)->stamp;
        ir_add_input(graph, outer_phi, ir_input(graph, phi, LOOP_ENTRY));
        ir_add_input(graph, outer_phi, starts_next_trip ? ir_input(graph, phi, LOOP_BACK_EDGE) : phi);
        ir_set_input(graph, phi, LOOP_ENTRY, outer_phi);
    }
    cursor = ir_before_terminator(graph, outer);
    StateId state = loop_state_at_entry(loop);
    ir_node(graph, loop->poll)->state = state;
    ir_move(&cursor, loop->poll);
    NodeId limit = strip_limit(loop, &cursor);

    cursor = ir_before_terminator(graph, count->test);
    ir_set_input(graph, cursor.before, 0, ir_compare(&cursor, count->staying ? ends : goes_on, count->phi, limit));
    COUNT("jit.strip_mined_loops");
}
