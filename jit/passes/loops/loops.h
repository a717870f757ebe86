// One loop while it is being optimized, and the steps that it goes through.
#pragma once

#include "jit/passes/passes.h"

// A loop that goes on only while a phi, which steps by an invariant, has not reached a limit. The phi never wraps.
typedef struct {
    NodeId phi; // Or 0 if the loop is not counted.
    NodeId start, stride, limit;
    int direction;    // 1 if the loop runs while the phi is below the limit, -1 if while it is above.
    BlockId test;     // Every trip passes through this block, which ends with that test.
    uint32_t staying; // The edge on which the loop goes on.
    BlockId body;     // Its target.
} Count;

typedef struct {
    Compilation *compilation;
    Graph *graph;
    Flow *flow;
    LoopId id;
    const Loop *shape;
    BlockId preheader, latch;
    Cursor entry; // At the end of the preheader.
    NodeId poll;
    StateId entry_state; // Made on first use.
    Trap place;          // The header's method and bci, where the loop's own guesses are blamed.
    bool is_cautious;    // A hoisted check has failed here before.
    Count count;
    double work_without_poll; // The most that one run of the loop does between polls.
    bool runs_without_poll;   // All of its trips may pass with none.
    int64_t strip_trips;      // If the loop is to be cut into strips, their length.
    BlockId *stalls;          // The predecessors of the latch that are to poll in place of the header.
    uint32_t stall_count;
} LoopPlan;

static inline bool loop_is_invariant(const LoopPlan *loop, NodeId id) {
    return !flow_is_in_loop(loop->flow, loop->id, id);
}

static inline bool loop_always_runs(const LoopPlan *loop, BlockId block) {
    return flow_dominates(loop->flow, block, loop->latch);
}

// Whether a block runs only in trips that have passed the test of the count.
static inline bool loop_is_after_test(const LoopPlan *loop, BlockId block) {
    return flow_dominates(loop->flow, loop->count.body, block) && loop->count.body != loop->shape->header;
}

// Visits the blocks that are not in an inner loop, in order.
#define LOOP_EACH_OWN_BLOCK(block, loop)                                                               \
    for (BlockId block, index_##block = 0;                                                             \
         index_##block < (loop)->shape->block_count && (block = (loop)->shape->blocks[index_##block]); \
         index_##block++)                                                                              \
        if ((loop)->flow->blocks[block].loop == (loop)->id)

// The state of the header's poll, with each phi replaced by what it is on entry.
StateId loop_state_at_entry(const LoopPlan *loop);
bool loop_has_trapped(const LoopPlan *loop, TrapReason reason);
uint32_t loop_trap(const LoopPlan *loop, TrapReason reason);
// Makes a guard or bounds check in the preheader resume at the loop's start.
void loop_adopt_check(LoopPlan *loop, NodeId check, uint32_t trap);
void loop_add_guard(LoopPlan *loop, NodeId condition, uint32_t trap);
// Whether an ADD, SUB or MUL of two invariants gives the mathematical result, computed in the preheader.
NodeId loop_result_fits(const LoopPlan *loop, IrOp op, NodeId left, NodeId right);
// Whether a block runs often enough for its work to be done before the loop instead.
bool loop_is_worth_hoisting(const LoopPlan *loop, BlockId block);
// Whether a check may be tried before the loop, and the trap for its failure there.
bool loop_may_hoist_check(const LoopPlan *loop, NodeId check);
uint32_t loop_hoisted_trap(const LoopPlan *loop, NodeId check);
// The condition of the branch that decides whether a block of the loop runs, or 0 if it has no such branch of its own.
NodeId loop_controlling_condition(const LoopPlan *loop, BlockId block);

void hoist_invariants(LoopPlan *loop);
// Nothing is collected while a loop with no safepoint runs, so an object that is alive at its start lasts to its end.
void hoist_keep_alives(const Flow *flow);

void find_count(LoopPlan *loop);
// Whether the first trip fails the test, computed in the preheader.
NodeId count_is_empty(const LoopPlan *loop);
// How far the limit lies beyond a value that is short of it, as an unsigned number.
NodeId count_distance(const Cursor *cursor, const Count *count, NodeId from);

void predicate_checks(LoopPlan *loop);

// How many simple operations may run between two polls: about a millisecond's worth, and a few at worst.
#define WORK_BUDGET (1 << 21)

// These two take the plans of the inner loops, by their ids. The work is that of the longest way through a trip.
double loop_work_of_trip(const LoopPlan *loop, const LoopPlan *loops);
void plan_polls(LoopPlan *loop, const LoopPlan *loops);
// Once all are planned, polls before each loop that has none and comes after a call or after several others.
void poll_before_loops(const Flow *flow, const LoopPlan *loops);
// This adds blocks that the flow does not describe, so it comes after all plans.
void cut_into_strips(const LoopPlan *loop);
// Whether the header's poll can go, once the stalls have one. If so, it has added the guard that this relies on.
bool find_progress(LoopPlan *loop, double trip_work);
// This also comes after all plans.
void poll_at_stalls(const LoopPlan *loop);
// Moves the poll to the end of the trip, so that entering the loop takes none.
void poll_at_latch(const LoopPlan *loop);
