// Three nested loops in which each trip of the outer one sweeps over a row of its own again and again:
//
//     for (i ...)          // outer: chooses the row
//         for (k ...)      // middle: one sweep
//             for (j ...)  // inner: row[j] = f(row[j], ...)
#pragma once

#include "jit/passes/passes.h"

typedef enum { LEVEL_OUTER, LEVEL_MIDDLE, LEVEL_INNER, LEVEL_COUNT } Level;

// The loops from whose trips a value may change.
typedef enum : uint8_t { VARIES_BY_ROW = 1, VARIES_BY_SWEEP = 2 } Variation;

typedef struct {
    const Flow *flow;
    Graph *graph;
    LoopId loops[LEVEL_COUNT];
    // What a trip does before it enters the next loop, in order. Each phi has a stride, and each branch is an exit.
    NodeList nodes[LEVEL_COUNT];
    Variation *variations; // By node.
    NodeId store;          // The only one in the nest.
    NodeId counter, limit; // The inner loop runs while this phi, which steps by one, is below the limit.
    bool includes_limit;   // Or at it.
} RowNest;

// Returns whether this innermost loop and the two around it are such a nest. Free the nest either way.
bool row_nest_analyze(RowNest *nest, const Flow *flow, LoopId inner);
void row_nest_free(RowNest *nest);

static inline BlockId row_nest_header(const RowNest *nest, Level level) {
    return nest->flow->loops[nest->loops[level]].header;
}

static inline bool row_nest_defines(const RowNest *nest, Level level, NodeId id) {
    return flow_is_in_loop(nest->flow, nest->loops[level], id);
}

// Whether a node loads the element that its trip of the inner loop stores to.
bool row_nest_reads_own_element(const RowNest *nest, NodeId id);
// Whether a node is any other load that the store may affect.
bool row_nest_may_read_row(const RowNest *nest, NodeId id);
// Whether a branch of the nest stays in its loop when its condition is nonzero.
bool row_nest_stays_if_true(const RowNest *nest, NodeId branch);
