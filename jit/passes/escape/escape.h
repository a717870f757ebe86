// What escape analysis finds out, for the step that rewrites the graph.
#pragma once

#include "jit/passes/passes.h"

#define MAX_CANDIDATES 256
#define MAX_ESCAPES 4

typedef unsigned _BitInt(MAX_CANDIDATES) CandidateSet;

// A place where a candidate is allocated after all.
typedef struct {
    BlockId block;
    NodeId lender; // Of the allocation's state.
    NodeId object; // Once the graph is rewritten.
} Escape;

// An allocation, or a phi of allocations, that may not need to exist.
typedef struct {
    NodeId node;
    Class *klass;
    uint32_t length; // Of an array.
    CandidateSet bit;
    CandidateSet cycle;   // Those that it holds and that hold it, directly or not.
    bool is_pinned;       // It is locked or in a cycle, so it is virtual throughout or not at all.
    bool may_be_constant; // It is a phi that a constant object reaches too.
    Escape escapes[MAX_ESCAPES];
    uint32_t escape_count;
} Candidate;

typedef struct {
    Graph *graph;
    Flow *flow;
    Candidate *candidates;
    uint32_t count;
    CandidateSet accepted;
    uint16_t *numbers; // For each of the first `node_count` nodes, 1 plus its index as a candidate, or 0.
    uint32_t node_count;
    CandidateSet *in_states; // For each state, with its callers.
    bool *is_state_known;
    CandidateSet *live_at_start, *virtual_at_start; // For each block. Its phis count as virtual, but not as live.
} Escapes;

// Returns the accepted candidate that a node is, or NULL.
static inline Candidate *escape_candidate(const Escapes *escapes, NodeId id) {
    if (id >= escapes->node_count || !escapes->numbers[id]) return NULL;
    Candidate *candidate = &escapes->candidates[escapes->numbers[id] - 1];
    return candidate->bit & escapes->accepted ? candidate : NULL;
}

#define ESCAPE_EACH(candidate, escapes, set)                                                                 \
    for (Candidate *candidate = (escapes)->candidates; candidate < (escapes)->candidates + (escapes)->count; \
         candidate++)                                                                                        \
        if (candidate->bit & (set))

static inline bool is_access(IrOp op) {
    return op == IR_LOAD || op == IR_STORE || op == IR_LOAD_ELEMENT || op == IR_STORE_ELEMENT;
}

Escapes find_escapes(Flow *flow);
CandidateSet candidates_in_state(Escapes *escapes, StateId state);
// Whether a node, which is not a phi, can do without the object that is one of its inputs.
bool use_needs_no_object(const Escapes *escapes, NodeId user, uint32_t input, const Candidate *candidate);
// The escape that every path to the block has passed, or NULL.
Escape *escape_above(const Escapes *escapes, Candidate *candidate, BlockId block);
