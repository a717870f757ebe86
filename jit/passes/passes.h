// The optimization passes. Each returns whether it changed the graph.
#pragma once

#include "base/counters.h"
#include "jit/compilation.h"
#include "jit/ir/flow.h"
#include "jit/ir/fold.h"

// What a mispredicted branch costs, in simple operations.
#define MISPREDICTION_WORK 60
// The processor surely predicts a branch whose rarer way has less than this share.
#define MIN_UNPREDICTABLE_SHARE 0.15F

// Whether -XX:DisablePasses leaves out this name.
bool pass_is_enabled(const char *name);
// Warns of any name in that option, or in -XX:PrintIRAfter, that pipeline.c does not list.
void passes_check_options(void);

bool remove_dead_code(Compilation *compilation);
// Simplifies phis and branches and removes dead code, until nothing changes. It folds nodes only after it has changed
// a phi, so it is for a graph whose nodes have just been folded.
bool tidy(Compilation *compilation);
// Folds every node, and then tidies.
bool simplify(Compilation *compilation);
// Folds, shares values, forwards loads and decides conditions, all in one walk.
bool eliminate_redundancy(Compilation *compilation);
// The same with only the first two.
bool share_values(Compilation *compilation);
// One round, which does not see through the objects that it removes. Simplify before the next.
bool replace_allocations(Compilation *compilation);
// Runs once: it takes the polls that it needs out of the loops' headers.
bool optimize_loops(Compilation *compilation);

// Lowering, in this order.
bool expand_operations(Compilation *compilation);
bool finish_lowering(Compilation *compilation);
// These two are only for LLVM.
bool skip_needless_zeroing(Compilation *compilation);
bool merge_allocations(Compilation *compilation);
bool mark_cards(Compilation *compilation);
// Turns small diamonds that go either way into selects.
bool convert_branches(Compilation *compilation);
// Does several rows and sweeps of a nest like that of a matrix product at once.
bool tile_loops(Compilation *compilation);
// No other pass knows vectors, so only the next two come after this one.
bool vectorize_loops(Compilation *compilation);
// Whether a shaped loop is simple enough for LLVM's own vectorizer.
bool is_vectorized_by_llvm(const Flow *flow, LoopId loop);
// These two trade mispredicted branches for more work in the loops that stay scalar.
bool look_ahead_in_scans(Compilation *compilation);
bool flatten_branches(Compilation *compilation);

// Parts of tidy. Each leaves the order current.
bool simplify_phis(Graph *graph);
bool fold_known_exits(Graph *graph);
bool merge_blocks(Graph *graph);
bool fold_diamonds(Graph *graph);
bool thread_branches(Graph *graph);
// Returns whether it has replaced the node.
bool refold_node(Compilation *compilation, NodeId id);

// How many nodes and states use each node, counting only those that are needed themselves. An effect counts as using
// itself. The caller frees the result.
uint32_t *count_uses(Graph *graph);
bool remove_unused(Graph *graph, const uint32_t *uses);

// The allocation that starts the group of merged ones that a node is in. It is 0 for any other kind of node.
NodeId first_merged_allocation(const Graph *graph, NodeId id);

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

static inline const Field *box_field(const Node *box) {
    return (const Field *)(uintptr_t)box->aux;
}
