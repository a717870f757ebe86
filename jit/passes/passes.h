// The optimization passes. Each returns whether it changed the graph.
#pragma once

#include "base/counters.h"
#include "jit/compilation.h"
#include "jit/ir/flow.h"
#include "jit/ir/fold.h"

// Whether -XX:DisablePasses leaves out this name.
bool pass_is_enabled(const char *name);

bool remove_dead_code(Compilation *compilation);
// Folds nodes, phis and branches and removes dead code, until nothing changes.
bool simplify(Compilation *compilation);
bool number_values(Compilation *compilation);
bool eliminate_conditions(Compilation *compilation);
bool eliminate_loads(Compilation *compilation);
// One round, which does not see through the objects that it removes. Simplify before the next.
bool replace_allocations(Compilation *compilation);
// Runs once: it takes the polls that it needs out of the loops' headers.
bool optimize_loops(Compilation *compilation);

// Lowering, in this order.
bool expand_operations(Compilation *compilation);
bool mark_cards(Compilation *compilation);
bool finish_lowering(Compilation *compilation);

// Parts of simplify.
bool simplify_phis(Graph *graph);
bool simplify_branches(Graph *graph);

// How many nodes and states use each node, counting only those that are needed themselves. An effect counts as using
// itself. The caller frees the result.
uint32_t *count_uses(const Graph *graph);

// The memory that a loop may change.
typedef struct {
    bool is_any, is_everything;
    Map aliases;
} Clobbers;

Clobbers clobbers_of_loop(const Graph *graph, const Loop *loop);
bool clobbers_affect(const Clobbers *clobbers, uint32_t alias, bool is_constant_field);

static inline bool is_plain_load(const Node *node) {
    return (node->op == IR_LOAD || node->op == IR_LOAD_ELEMENT) && node->ordering == ORDERING_PLAIN;
}

// Whether a node is a LOAD or STORE of one known field.
static inline bool is_field_access(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    return (node->op == IR_LOAD || node->op == IR_STORE) && node->aux >= ALIAS_FIELDS &&
           ir_is_constant(graph, ir_input(graph, id, 1));
}
