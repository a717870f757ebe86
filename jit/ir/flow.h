// What the shape of a graph implies: dominators, loops, and how often each block runs.
// It describes the blocks that existed when it was computed, and holds while the edges between them stay.
#pragma once

#include "base/arena.h"
#include "jit/ir/ir.h"

// Loops are numbered from 1, each before the loop around it.
typedef uint32_t LoopId;

typedef struct {
    uint32_t position; // In the order, from 1; 0 if unreachable.
    BlockId dominator;
    uint32_t tree_index, tree_size; // The blocks that it dominates have the indices from its own on.
    LoopId loop;                    // The innermost.
    double frequency;               // Runs for each run of the method.
} BlockFlow;

typedef struct {
    BlockId header;
    LoopId parent;
    BlockId *blocks; // In order, those of inner loops included.
    uint32_t block_count;
    double trips; // Runs of the header for each entry.
} Loop;

typedef struct {
    Graph *graph;
    uint32_t edits; // The graph's count of them when this was computed.
    uint32_t block_count;
    BlockFlow *blocks;
    Loop *loops;
    uint32_t loop_count;
    Arena arena; // Passes keep their own scratch data here too.
} Flow;

// Computes the order first. The graph must be reducible.
Flow flow_analyze(Graph *graph);
// The same for a graph whose order is current.
Flow flow_analyze_ordered(Graph *graph);
void flow_free(Flow *flow);
#define SCOPED_FLOW(name, graph) CLEANUP(flow_free) Flow name = flow_analyze(graph)

// Gives each loop header two predecessors that only jump to it: the preheader, then the latch. If that takes any
// change, the flow is out of date afterwards.
enum { LOOP_ENTRY, LOOP_BACK_EDGE };
void flow_shape_loops(Flow *flow);

// A block dominates itself.
static inline bool flow_dominates(const Flow *flow, BlockId above, BlockId below) {
    return flow->blocks[below].tree_index - flow->blocks[above].tree_index < flow->blocks[above].tree_size;
}

static inline bool flow_is_header(const Flow *flow, BlockId block) {
    return flow->loops[flow->blocks[block].loop].header == block;
}

// Block 0, where floating nodes are, is in no loop.
static inline bool flow_loop_contains(const Flow *flow, LoopId loop, BlockId block) {
    CHECK(block < flow->block_count);
    LoopId inner = flow->blocks[block].loop;
    while (inner && inner < loop) inner = flow->loops[inner].parent;
    return inner == loop;
}

static inline bool flow_is_in_loop(const Flow *flow, LoopId loop, NodeId id) {
    return flow_loop_contains(flow, loop, ir_node(flow->graph, id)->block);
}

static inline bool flow_is_innermost(const Flow *flow, LoopId loop) {
    return loop == 1 || flow->loops[loop - 1].parent != loop;
}

// What an integer phi of a shaped loop's header grows by in each trip. It is 0 for any other node, or if that is not
// invariant.
NodeId flow_stride(const Flow *flow, LoopId loop, NodeId id);
