// Expands the operations that need loads and branches of their own, so that no back end restates them.
#include "jit/passes/lowering/expansion.h"

// With a user, the join is the block that starts with the user, and only the last path goes there.
static void open_join(Expansion *expansion) {
    if (expansion->join) return;
    Graph *graph = expansion->cursor.graph;
    expansion->join = ir_split_block(graph, expansion->cursor.before);
    expansion->cursor.before = 0;
    BasicType type = ir_type(graph, expansion->node);
    if (type && !expansion->user) expansion->result = ir_add_phi(graph, expansion->join, type);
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

static NodeId negated_if(const Cursor *cursor, bool negates, NodeId condition) {
    return negates ? ir_compare(cursor, COND_EQ, condition, ir_constant(cursor->graph, T_INT, 0)) : condition;
}

void expansion_yield(Expansion *expansion, NodeId value) {
    Graph *graph = expansion->cursor.graph;
    if (expansion->user)
        ir_set_input(graph, expansion->user, 0, negated_if(&expansion->cursor, expansion->is_negated, value));
    if (!expansion->join) {
        expansion->result = value;
        return;
    }
    ir_jump(graph, expansion->cursor.block, expansion->join);
    if (expansion->result) ir_add_input(graph, expansion->result, value);
}

static BlockId target_of_user(Expansion *expansion, bool holds) {
    Graph *graph = expansion->cursor.graph;
    BlockId *target = &expansion->targets[holds];
    if (*target) return *target;
    open_join(expansion);
    if (ir_op(graph, expansion->user) == IR_BRANCH) return *target = ir_split_edge(graph, expansion->join, !holds);
    *target = ir_split_block(graph, ir_node(graph, expansion->user)->next);
    ir_jump(graph, expansion->join, *target);
    return *target;
}

static void leave_for_user_if(Expansion *expansion, NodeId condition, bool holds, float probability) {
    const Cursor *cursor = &expansion->cursor;
    Node user = *ir_node(cursor->graph, expansion->user);
    if (user.op == IR_GUARD && !holds)
        IR_EMIT(cursor, user, negated_if(cursor, true, condition));
    else
        expansion_fork_to(expansion, condition, target_of_user(expansion, holds), probability);
}

void expansion_yield_if(Expansion *expansion, NodeId condition, NodeId value, float probability) {
    Graph *graph = expansion->cursor.graph;
    if (ir_is_value(graph, condition, 0)) return;
    if (expansion->user) {
        leave_for_user_if(expansion, condition, ir_is_value(graph, value, 0) == expansion->is_negated, probability);
        return;
    }
    open_join(expansion);
    expansion_fork_to(expansion, condition, expansion->join, probability);
    if (expansion->result) ir_add_input(graph, expansion->result, value);
}

NodeId expansion_open_loop(Expansion *expansion, NodeId start) {
    Graph *graph = expansion->cursor.graph;
    open_join(expansion);
    BlockId header = ir_add_block(graph);
    ir_jump(graph, expansion->cursor.block, header);
    expansion_continue_in(expansion, header);
    NodeId counter = ir_add_phi(graph, header, T_INT);
    ir_node(graph, counter)->flags = NODE_BRIEF_LOOP;
    ir_add_input(graph, counter, start);
    return counter;
}

void expansion_repeat_if(Expansion *expansion, NodeId counter, NodeId condition, float probability) {
    Graph *graph = expansion->cursor.graph;
    Cursor latch = {graph, expansion_fork(expansion, condition, probability)};
    ir_add_input(graph, counter, ir_binary(&latch, IR_ADD, counter, ir_constant(graph, T_INT, 1)));
    ir_jump(graph, latch.block, ir_node(graph, counter)->block);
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

static void expand_watch(Expansion *expansion) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    NodeId profile = ir_address(graph, (const void *)ir_node(graph, expansion->node)->constant);
    NodeId value = ir_unary(cursor, IR_CONVERT, T_LONG, ir_input(graph, expansion->node, 0));
    expansion_yield_if(expansion, ir_load(cursor, T_BOOLEAN, profile, offsetof(ValueProfile, varies), ALIAS_ANY), 0,
                       0.6F);
    NodeId seen = ir_load(cursor, T_LONG, profile, offsetof(ValueProfile, value), ALIAS_ANY);
    expansion_yield_if(expansion, ir_compare(cursor, COND_EQ, value, seen), 0, 1 - RARELY);
    IR_EMIT(cursor, ((Node){.op = IR_STORE, .mode = T_BOOLEAN}), profile,
            ir_constant(graph, T_LONG, offsetof(ValueProfile, varies)),
            ir_compare(cursor, COND_NE, seen, ir_constant(graph, T_LONG, 0)));
    IR_EMIT(cursor, ((Node){.op = IR_STORE, .mode = T_LONG}), profile,
            ir_constant(graph, T_LONG, offsetof(ValueProfile, value)), value);
    expansion_yield(expansion, 0);
}

static void (*const expanders[IR_OP_COUNT])(Expansion *expansion) = {
    [IR_ORDER] = expand_order,
    [IR_BOX] = expand_box,
    [IR_INSTANCE_OF] = expand_instance_of,
    [IR_IS_SUBTYPE] = expand_is_subtype,
    [IR_SELECT_METHOD] = expand_select_method,
    [IR_WATCH] = expand_watch,
    [IR_MONITOR_ENTER] = expand_monitor_enter,
    [IR_MONITOR_EXIT] = expand_monitor_exit,
};

static bool is_type_test(const Graph *graph, NodeId id) {
    return ir_op(graph, id) == IR_INSTANCE_OF || ir_op(graph, id) == IR_IS_SUBTYPE;
}

static bool compares_with_zero(const Graph *graph, NodeId id, Condition condition) {
    return ir_op(graph, id) == IR_COMPARE && ir_node(graph, id)->mode == condition &&
           ir_is_value(graph, ir_input(graph, id, 1), 0);
}

// The type test in a condition that is such a test, its negation, or some other condition OR the test. Otherwise 0.
static NodeId type_test_in(const Graph *graph, NodeId condition) {
    NodeId test = condition;
    if (ir_op(graph, condition) == IR_OR) test = ir_input(graph, condition, 1);
    if (compares_with_zero(graph, condition, COND_EQ)) test = ir_input(graph, condition, 0);
    return is_type_test(graph, test) ? test : 0;
}

// Some paths will go round the guard, so the casts after it must no longer name it. Nothing moves them any more.
static NodeId detach_guard(Graph *graph, NodeId guard) {
    Cursor cursor = ir_before(graph, guard);
    NodeId copy = ir_insert(&cursor, *ir_node(graph, guard), (NodeId[]){ir_input(graph, guard, 0)}, 1);
    ir_replace(graph, guard, 0);
    return copy;
}

static void expand_at_user(Graph *graph, NodeId user) {
    if (ir_op(graph, user) == IR_GUARD) user = detach_guard(graph, user);
    NodeId condition = ir_input(graph, user, 0), test = type_test_in(graph, condition);
    Expansion expansion = {ir_before(graph, user), test, .user = user};
    expansion.is_negated = ir_op(graph, condition) == IR_COMPARE;
    const Block *block = ir_block(graph, expansion.cursor.block);
    float holds = ir_op(graph, user) == IR_BRANCH ? block->successors.items[0].probability : 1 - RARELY;
    expansion.probability = expansion.is_negated ? 1 - holds : holds;
    if (ir_op(graph, condition) == IR_OR) {
        // The builder puts a test for null there, or one for the usual classes.
        NodeId first = ir_input(graph, condition, 0);
        expansion.is_null_known =
            compares_with_zero(graph, first, COND_EQ) &&
            ir_uncast(graph, ir_input(graph, first, 0)) == ir_uncast(graph, ir_input(graph, test, 0));
        expansion_yield_if(&expansion, first, ir_constant(graph, T_INT, 1), expansion.is_null_known ? 0.1F : 0.95F);
    }
    expanders[ir_op(graph, test)](&expansion);
    ir_remove(graph, condition);
    ir_remove(graph, test);
}

static void expand_in_place(Graph *graph, NodeId id) {
    Expansion expansion = {ir_before(graph, id), id, .probability = 0.5F};
    expanders[ir_op(graph, id)](&expansion);
    ir_replace(graph, id, expansion.result);
}

// Lists the nodes to expand, and after a type test the guard or branch that is its only user in the same block.
static NodeList find_expansions(Graph *graph) {
    NodeList found = {0};
    AUTO_FREE uint32_t *uses = NULL;
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) {
            IrOp op = ir_op(graph, id);
            if (expanders[op]) vec_push(&found, id);
            if (op != IR_GUARD && op != IR_BRANCH) continue;
            NodeId condition = ir_input(graph, id, 0), test = type_test_in(graph, condition);
            if (!test || ir_node(graph, test)->block != block) continue;
            if (!uses) uses = count_uses(graph);
            if (uses[test] == 1 && uses[condition] == 1) vec_push(&found, id);
        }
    // Dead users do not count, and must not outlast a test that is removed.
    if (uses) remove_unused(graph, uses);
    return found;
}

bool expand_operations(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    ir_update_order(graph);
    NodeList pending = find_expansions(graph);
    bool changed = pending.count;
    // Going backwards, each split moves only the nodes up to the previous one.
    while (pending.count) {
        NodeId id = vec_pop(&pending);
        if (!ir_node(graph, id)->block) continue;
        (expanders[ir_op(graph, id)] ? expand_in_place : expand_at_user)(graph, id);
        COUNT("jit.expanded_operations");
    }
    vec_free(&pending);
    return changed;
}
