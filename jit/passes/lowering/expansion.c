// Expands the operations that need loads and branches of their own, so that no back end restates them.
#include "jit/passes/lowering/expansion.h"

static void open_join(Expansion *expansion) {
    if (expansion->join) return;
    Graph *graph = expansion->cursor.graph;
    expansion->join = ir_split_block(graph, expansion->node);
    expansion->cursor.before = 0;
    BasicType type = ir_type(graph, expansion->node);
    if (type) expansion->result = ir_add_phi(graph, expansion->join, type);
}

void expansion_continue_in(Expansion *expansion, BlockId block) {
    expansion->cursor.block = block;
}

void expansion_fork_to(Expansion *expansion, NodeId condition, BlockId target, float probability) {
    open_join(expansion);
    BlockId otherwise = ir_add_block(expansion->cursor.graph);
    ir_branch(expansion->cursor.graph, expansion->cursor.block, condition, target, otherwise, probability);
    expansion_continue_in(expansion, otherwise);
}

BlockId expansion_fork(Expansion *expansion, NodeId condition, float probability) {
    BlockId target = ir_add_block(expansion->cursor.graph);
    expansion_fork_to(expansion, condition, target, probability);
    return target;
}

void expansion_yield(Expansion *expansion, NodeId value) {
    Graph *graph = expansion->cursor.graph;
    if (!expansion->join) {
        expansion->result = value;
        return;
    }
    ir_jump(graph, expansion->cursor.block, expansion->join);
    if (expansion->result) ir_add_input(graph, expansion->result, value);
}

void expansion_yield_if(Expansion *expansion, NodeId condition, NodeId value, float probability) {
    if (ir_is_value(expansion->cursor.graph, condition, 0)) return;
    open_join(expansion);
    expansion_fork_to(expansion, condition, expansion->join, probability);
    if (expansion->result) ir_add_input(expansion->cursor.graph, expansion->result, value);
}

static void expand_order(Expansion *expansion) {
    const Cursor *cursor = &expansion->cursor;
    const Graph *graph = cursor->graph;
    NodeId left = ir_input(graph, expansion->node, 0), right = ir_input(graph, expansion->node, 1);
    int64_t if_nan = type_is_floating(ir_type(graph, left)) ? ir_node(graph, expansion->node)->constant : 0;
    NodeId is_greater = ir_compare(cursor, if_nan > 0 ? COND_UGT : COND_GT, left, right);
    NodeId is_less = ir_compare(cursor, if_nan < 0 ? COND_ULT : COND_LT, left, right);
    expansion_yield(expansion, ir_binary(cursor, IR_SUB, is_greater, is_less));
}

static void (*const expanders[IR_OP_COUNT])(Expansion *expansion) = {
    [IR_ORDER] = expand_order,
    [IR_INSTANCE_OF] = expand_instance_of,
    [IR_IS_SUBTYPE] = expand_is_subtype,
    [IR_SELECT_METHOD] = expand_select_method,
    [IR_MONITOR_ENTER] = expand_monitor_enter,
    [IR_MONITOR_EXIT] = expand_monitor_exit,
};

bool expand_operations(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    ir_compute_order(graph);
    NodeList pending = {0};
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block)
            if (expanders[ir_op(graph, id)]) vec_push(&pending, id);
    bool changed = pending.count;
    // Going backwards, each split moves only the nodes up to the previous one.
    while (pending.count) {
        NodeId id = vec_pop(&pending);
        Expansion expansion = {ir_before(graph, id), id};
        expanders[ir_op(graph, id)](&expansion);
        ir_replace(graph, id, expansion.result);
        COUNT("jit.expanded_operations");
    }
    vec_free(&pending);
    return changed;
}
