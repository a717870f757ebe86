// Fits a lowered graph to the instruction set, before registers are allocated.
#pragma once

#include "jit/ir/ir.h"

// Replaces the operations that have no good instruction by others.
void rewrite_for_machine(Graph *graph, bool has_avx);

// Folds comparisons, address arithmetic and loads into the nodes that use them. A folded node leaves its block, has
// that one user, and is emitted as a part of it.
void select_instructions(Graph *graph, bool checks_null_by_access);

static inline bool is_folded(const Graph *graph, NodeId id) {
    return !ir_node(graph, id)->block && !ir_op_is(ir_op(graph, id), IR_IS_FLOATING);
}

// Such a guard has no condition. It fails when the memory access of the next node faults.
static inline bool is_implicit_null_check(const Node *node) {
    return node->op == IR_GUARD && !node->input_count;
}

static inline bool is_number(const Graph *graph, NodeId id) {
    return ir_op(graph, id) == IR_CONSTANT || ir_op(graph, id) == IR_ADDRESS;
}
