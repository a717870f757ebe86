// The fast paths of entering and leaving a monitor, as monitor.h describes them.
#include "jit/passes/lowering/expansion.h"
#include "runtime/code/slow_paths.h"
#include "runtime/threads/thread.h"

#define LOCK_TOP offsetof(Thread, stack.lock_top)
#define LOCK_END offsetof(Thread, stack.lock_end)
#define LOCK_BYTES ((int64_t)sizeof(HeldLock))

static NodeId load_thread(const Cursor *cursor, int64_t offset) {
    return ir_insert(cursor, (Node){.op = IR_LOAD_THREAD, .type = T_LONG, .constant = offset}, NULL, 0);
}

static void move_top(const Cursor *cursor, NodeId top, int64_t bytes) {
    NodeId moved = ir_binary(cursor, IR_ADD, top, ir_constant(cursor->graph, T_LONG, bytes));
    IR_EMIT(cursor, ((Node){.op = IR_STORE_THREAD, .constant = LOCK_TOP}), moved);
}

static void push_lock(const Cursor *cursor, NodeId top, NodeId object, bool is_recursive) {
    Graph *graph = cursor->graph;
    IR_EMIT(cursor, ((Node){.op = IR_STORE, .mode = T_REF, .aux = ALIAS_THREAD}), top,
            ir_constant(graph, T_LONG, offsetof(HeldLock, object)), object);
    IR_EMIT(cursor, ((Node){.op = IR_STORE, .mode = T_INT, .aux = ALIAS_THREAD}), top,
            ir_constant(graph, T_LONG, offsetof(HeldLock, is_recursive)), ir_constant(graph, T_INT, is_recursive));
    move_top(cursor, top, LOCK_BYTES);
}

static NodeId load_held(const Cursor *cursor, NodeId top, int depth) {
    return ir_load(cursor, T_REF, top, (int64_t)offsetof(HeldLock, object) - depth * LOCK_BYTES, ALIAS_THREAD);
}

static NodeId with_bits(const Cursor *cursor, IrOp op, NodeId status, int bits) {
    return ir_binary(cursor, op, status, ir_constant(cursor->graph, T_INT, bits));
}

// Gives whether the exchange failed.
static NodeId exchange_status(const Cursor *cursor, NodeId object, NodeId expected, NodeId status) {
    Node shape = {
        .op = IR_COMPARE_EXCHANGE, .type = T_INT, .mode = T_INT, .ordering = ORDERING_VOLATILE, .aux = ALIAS_STATUS};
    NodeId offset = ir_constant(cursor->graph, T_LONG, offsetof(Object, status));
    return ir_compare(cursor, COND_NE, IR_EMIT(cursor, shape, object, offset, expected, status), expected);
}

void expand_monitor_enter(Expansion *expansion) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    NodeId object = ir_input(graph, expansion->node, 0), top = load_thread(cursor, LOCK_TOP);
    BlockId slow = expansion_fork(expansion, ir_compare(cursor, COND_EQ, top, load_thread(cursor, LOCK_END)), RARELY);
    NodeId status = ir_load(cursor, T_INT, object, offsetof(Object, status), ALIAS_STATUS);
    BlockId locked = expansion_fork(expansion, with_bits(cursor, IR_AND, status, STATUS_LOCKED), 0.1F);
    NodeId is_lost = exchange_status(cursor, object, status, with_bits(cursor, IR_OR, status, STATUS_LOCKED));
    expansion_fork_to(expansion, is_lost, slow, RARELY);
    push_lock(cursor, top, object, false);
    expansion_yield(expansion, 0);

    expansion_continue_in(expansion, locked);
    NodeId newest = load_held(cursor, top, 1);
    BlockId deeper = expansion_fork(expansion, ir_compare(cursor, COND_NE, newest, object), 0.1F);
    push_lock(cursor, top, object, true);
    expansion_yield(expansion, 0);

    // Code that holds two locks often takes the first again. An entry with no object lies below the oldest.
    expansion_continue_in(expansion, deeper);
    expansion_fork_to(expansion, ir_compare(cursor, COND_EQ, newest, ir_constant(graph, T_REF, 0)), slow, 0.1F);
    expansion_fork_to(expansion, ir_compare(cursor, COND_NE, load_held(cursor, top, 2), object), slow, 0.1F);
    push_lock(cursor, top, object, true);
    expansion_yield(expansion, 0);

    expansion_continue_in(expansion, slow);
    const Node *enter = ir_node(graph, expansion->node);
    Node call = {
        .op = IR_SLOW_CALL, .constant = (intptr_t)slow_monitor_enter, .state = enter->state, .unwind = enter->unwind};
    IR_EMIT(cursor, call, object);
    expansion_yield(expansion, 0);
}

void expand_monitor_exit(Expansion *expansion) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    NodeId object = ir_input(graph, expansion->node, 0), top = load_thread(cursor, LOCK_TOP);
    NodeId is_recursive =
        ir_load(cursor, T_INT, top, (int64_t)offsetof(HeldLock, is_recursive) - LOCK_BYTES, ALIAS_THREAD);
    BlockId pop = expansion_fork(expansion, is_recursive, 0.1F);
    NodeId status = ir_load(cursor, T_INT, object, offsetof(Object, status), ALIAS_STATUS);
    NodeId expected = with_bits(cursor, IR_AND, status, ~STATUS_CONTENDED);
    NodeId is_lost = exchange_status(cursor, object, expected, with_bits(cursor, IR_AND, expected, ~STATUS_LOCKED));
    BlockId slow = expansion_fork(expansion, is_lost, RARELY);
    ir_jump(graph, cursor->block, pop);

    expansion_continue_in(expansion, pop);
    move_top(cursor, top, -LOCK_BYTES);
    expansion_yield(expansion, 0);

    expansion_continue_in(expansion, slow);
    ir_insert(cursor, (Node){.op = IR_LEAF_CALL, .mode = LEAF_WRITES, .constant = (intptr_t)leaf_monitor_exit}, NULL,
              0);
    expansion_yield(expansion, 0);
}
