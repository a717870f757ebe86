// A counted loop, with the loops inside it, seen as a group of consecutive trips that run side by side in lanes.
#pragma once

#include "jit/passes/passes.h"

// How a value, or the decision to run a block, differs between the lanes.
typedef enum : uint8_t {
    SPREAD_UNIFORM,
    SPREAD_CONSECUTIVE, // An int that is one more in each lane than in the last.
    SPREAD_VARYING,
    SPREAD_SERIAL, // It depends on the trip before, so the lanes compute it in turn, after everything else.
} Spread;

typedef struct {
    double share;  // Of the paths through its loop, with each branch halving them.
    BlockId twin;  // An earlier block of its loop that runs in just the same lanes, or 0.
    bool is_whole; // It runs in every lane that is still in its loop's trip, and there is at least one.
    Spread control;
} NestBlock;

typedef struct {
    Graph *graph;
    const Flow *flow;
    LoopId loop;
    const Loop *shape;
    Spread *spreads;    // By node.
    NestBlock *blocks;  // By block.
    bool *is_divergent; // By loop: its lanes may leave it in different trips.
    // A cell is the element of an invariant array that each lane may store to. These are a store to each.
    NodeList cells;
    bool has_scattered_loads; // Some load reads each lane by itself, which needs every lane to be active.
    bool is_descending; // It counts down, and its first trip takes the last lane, so that the lanes follow memory.
    bool has_inner_polls, has_serial_values;
    int node_count, division_count, guard_count, exit_count;
    Arena arena;
} Nest;

// Returns whether the loop's trips can run in lanes. The loop must have its usual shape. Free the nest either way.
bool nest_analyze(Nest *nest, const Flow *flow, LoopId loop);
void nest_free(Nest *nest);

#define NEST_EACH_BLOCK(block, shape)      \
    for (BlockId block, index_##block = 0; \
         index_##block < (shape)->block_count && (block = (shape)->blocks[index_##block]); index_##block++)

static inline bool nest_contains(const Nest *nest, BlockId block) {
    return flow_loop_contains(nest->flow, nest->loop, block);
}

static inline LoopId nest_loop_of(const Nest *nest, BlockId block) {
    return nest->flow->blocks[block].loop;
}

// As a user in this block sees it: lanes that leave a loop at different times take different values along.
Spread nest_spread_at(const Nest *nest, NodeId id, BlockId user);
// Of the choice to go from one block to the other.
Spread nest_edge_control(const Nest *nest, BlockId from, BlockId to);
// Whether a node of the nest's own loop says if a consecutive value lies below, or above, a uniform one.
bool nest_compares_counter(const Nest *nest, NodeId id);
// The cell that an access to an element names, or -1.
int nest_find_cell(const Nest *nest, NodeId access);
// Whether a node is computed from each lane's own inputs by a scalar instruction.
bool nest_is_scattered(const Nest *nest, NodeId id);

typedef struct {
    int lanes;       // Or 0 if no number of them pays.
    bool is_masked;  // A group may be only partly filled.
    bool tries_full; // A masked group is tried only if the count leaves no room for a full one.
    double saving;   // For each run of the method, in simple operations.
} Widening;

// Whether the node loads elements that the processor cannot load under a mask.
bool is_unmaskable_load(const Node *node);
Widening choose_widening(const Nest *nest);
// Roughly the simple operations that one run of the method takes.
double estimate_work(const Flow *flow);

// Gives the loop a second kind of trip, which does the work of a whole group.
void widen_nest(const Nest *nest, Widening widening);
