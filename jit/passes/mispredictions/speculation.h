// Copies nodes of a lowered graph to a place where they run whether or not the program would have reached them.
//
// The originals stay. If a check fails among the copies, which change nothing, the code retreats to the originals. So
// a copy needs no frame state, and a check that fails needlessly costs no deoptimization.
#pragma once

#include "jit/passes/passes.h"

// For each run of the method. Code that runs less often is not worth copying.
#define MIN_SPECULATED_FREQUENCY 0.5

typedef struct {
    Cursor at;
    BlockId retreat;
    Map copies; // By original.
} Speculation;

// The simple operations that a copy of the node takes, or INFINITY if it is not harmless.
double speculation_work(const Graph *graph, NodeId id);
// Whether the loads from this block on may rely on a branch for what their base is.
bool speculation_bars_loads(const Graph *graph, BlockId block);

// The copy of a node, or the node itself if it has none.
NodeId speculation_value(const Speculation *speculation, NodeId id);
// Unless `is_checked`, the caller answers for guards and for the bounds of elements.
void speculation_copy(Speculation *speculation, NodeId id, bool is_checked);
// Retreats if the condition is zero.
void speculation_require(Speculation *speculation, NodeId condition);
// Gives 1 if the copy of a block that ends in a branch would take this edge, or else 0.
NodeId speculation_takes_edge(const Speculation *speculation, BlockId block, uint32_t edge);
// A choice that is never made by a branch.
NodeId speculation_select(const Speculation *speculation, NodeId condition, NodeId if_true, NodeId if_false);

// What a phi of the loop's header grows by in each trip, or 0 if it is no such phi or that is not a constant int.
int64_t constant_stride(const Flow *flow, LoopId loop, NodeId id);
// Whether an int is invariant, or is such a phi plus or minus invariants.
bool is_linear_index(const Flow *flow, LoopId loop, NodeId id);
