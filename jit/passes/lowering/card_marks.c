// Adds the write barrier after each store of a reference into an object.
//
// Storing null needs none. Nor does a store into an object with no safepoint since its allocation: it is still young,
// or else the allocation's slow path has dirtied all of its cards. Merged allocations count as one safepoint.
#include "jit/passes/passes.h"

// Returns the reference that a node stores in the heap, or 0.
static NodeId stored_reference(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    bool is_store = node->op == IR_STORE || node->op == IR_STORE_ELEMENT || node->op == IR_EXCHANGE ||
                    node->op == IR_COMPARE_EXCHANGE;
    if (!is_store || node->mode != T_REF || ir_type(graph, ir_input(graph, id, 0)) != T_REF) return 0;
    return ir_input(graph, id, node->input_count - 1);
}

static void add_mark(Graph *graph, NodeId store) {
    Cursor cursor = ir_before(graph, ir_node(graph, store)->next);
    NodeId offset = ir_input(graph, store, 1);
    if (ir_op(graph, store) == IR_STORE_ELEMENT) {
        NodeId index = ir_unary(&cursor, IR_CONVERT, T_LONG, offset);
        NodeId bytes = ir_binary(&cursor, IR_SHL, index, ir_constant(graph, T_INT, type_shift(T_REF)));
        offset = ir_binary(&cursor, IR_ADD, bytes, ir_constant(graph, T_LONG, sizeof(Array)));
    }
    IR_EMIT(&cursor, ((Node){.op = IR_CARD_MARK}), ir_input(graph, store, 0), offset);
}

// A back edge has not been visited yet, and so agrees with no safepoint.
static NodeId common_safepoint(const Graph *graph, const NodeId *last_safepoints, BlockId block) {
    if (block == ENTRY_BLOCK) return 0;
    NodeId common = last_safepoints[ir_predecessor(graph, block, 0)];
    VEC_EACH (from, &ir_block(graph, block)->predecessors)
        if (last_safepoints[*from] != common) return 0;
    return common;
}

bool mark_cards(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    ir_update_order(graph);
    AUTO_FREE NodeId *last_safepoints = memory_zeroed(graph->blocks.count * sizeof(NodeId));
    bool changed = false;
    IR_EACH_BLOCK (block, graph) {
        NodeId safepoint = common_safepoint(graph, last_safepoints, block);
        IR_EACH_NODE (id, graph, block) {
            if (ir_op_is(ir_op(graph, id), IR_IS_SAFEPOINT)) safepoint = first_merged_allocation(graph, id) ?: id;
            NodeId value = stored_reference(graph, id);
            if (!value) continue;
            bool is_fresh = safepoint && first_merged_allocation(graph, ir_input(graph, id, 0)) == safepoint;
            if (is_fresh || ir_is_constant(graph, value)) {
                COUNT("jit.omitted_card_marks");
                continue;
            }
            add_mark(graph, id);
            changed = true;
        }
        last_safepoints[block] = safepoint;
    }
    return changed;
}
