// The three kinds of knowledge that the walk of redundancy.c gathers and applies. Each lives in the flow's arena.
//
// The walk enters the blocks in order and visits each node. A visit returns whether it changed anything, and may
// replace the node or insert others before it.
#pragma once

#include "jit/passes/passes.h"

typedef struct Numbering Numbering;

Numbering *numbering_start(Flow *flow);
bool numbering_visit(Numbering *numbering, NodeId id);

typedef struct Loads Loads;

Loads *loads_start(Flow *flow);
void loads_enter_block(Loads *loads, BlockId block);
bool loads_visit(Loads *loads, NodeId id);
void loads_leave_block(Loads *loads, BlockId block);

typedef struct Reasoner Reasoner;

Reasoner *conditions_start(Flow *flow);
void conditions_enter_block(Reasoner *reasoner, BlockId block);
bool conditions_visit(Reasoner *reasoner, NodeId id);
void conditions_finish(Reasoner *reasoner);

// The size of a table by node. The walk adds few nodes, and learns nothing about any that do not fit.
static inline uint32_t redundancy_node_limit(const Graph *graph) {
    return graph->nodes.count + graph->nodes.count / 4 + 16;
}
