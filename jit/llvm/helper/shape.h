// Decides from a graph's profile how many of LLVM's passes it is worth.
#pragma once

#include "jit/ir/ir.h"

typedef enum {
    SHAPE_STRAIGHT,    // Its time goes into calls, or into code outside loops.
    SHAPE_LOOPS,       // Some goes into loops that seldom call.
    SHAPE_TIGHT_LOOPS, // Some goes into loops with no safepoint at all, which LLVM may vectorize and unroll.
} Shape;

typedef struct {
    Shape shape;
    bool packs_scalars; // Whether to try making vectors of operations that stand side by side.
} Effort;

Effort choose_effort(Graph *graph);
