// The fast paths of entering and leaving a monitor, as monitor.h describes them.
#include "jit/passes/lowering/expansion.h"
#include "runtime/code/slow_paths.h"
#include "runtime/threads/monitor.h"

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

static NodeId byte_offset(const Cursor *cursor, int64_t offset) {
    return ir_constant(cursor->graph, T_LONG, offset);
}

static NodeId load_status_byte(const Cursor *cursor, NodeId object, int64_t offset, Ordering ordering) {
    Node shape = {.op = IR_LOAD, .type = T_INT, .mode = T_BYTE, .ordering = ordering, .aux = ALIAS_STATUS};
    return IR_EMIT(cursor, shape, object, byte_offset(cursor, offset));
}

// Gives whether the exchange failed.
static NodeId try_to_lock(const Cursor *cursor, NodeId object, NodeId expected) {
    Node shape = {
        .op = IR_COMPARE_EXCHANGE, .type = T_INT, .mode = T_BYTE, .ordering = ORDERING_VOLATILE, .aux = ALIAS_STATUS};
    NodeId locked = with_bits(cursor, IR_OR, expected, LOCK_BIT);
    NodeId found = IR_EMIT(cursor, shape, object, byte_offset(cursor, LOCK_BYTE_OFFSET), expected, locked);
    return ir_compare(cursor, COND_NE, found, expected);
}

void expand_monitor_enter(Expansion *expansion) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    NodeId object = ir_input(graph, expansion->node, 0), top = load_thread(cursor, LOCK_TOP);
    BlockId slow = expansion_fork(expansion, ir_compare(cursor, COND_EQ, top, load_thread(cursor, LOCK_END)), RARELY);
    NodeId lock_byte = load_status_byte(cursor, object, LOCK_BYTE_OFFSET, ORDERING_OPAQUE);
    BlockId locked = expansion_fork(expansion, with_bits(cursor, IR_AND, lock_byte, LOCK_BIT), 0.1F);
    expansion_fork_to(expansion, try_to_lock(cursor, object, lock_byte), slow, RARELY);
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
    move_top(cursor, top, -LOCK_BYTES);
    expansion_yield_if(expansion, is_recursive, 0, 0.1F);
    NodeId lock_byte = load_status_byte(cursor, object, LOCK_BYTE_OFFSET, ORDERING_OPAQUE);
    IR_EMIT(cursor, ((Node){.op = IR_STORE, .mode = T_BYTE, .ordering = ORDERING_RELEASE, .aux = ALIAS_STATUS}), object,
            byte_offset(cursor, LOCK_BYTE_OFFSET), with_bits(cursor, IR_AND, lock_byte, ~LOCK_BIT));
    NodeId low_byte = load_status_byte(cursor, object, offsetof(Object, status), ORDERING_ACQUIRE);
    BlockId contended = expansion_fork(expansion, with_bits(cursor, IR_AND, low_byte, STATUS_CONTENDED), RARELY);
    expansion_yield(expansion, 0);

    expansion_continue_in(expansion, contended);
    IR_EMIT(cursor, ((Node){.op = IR_LEAF_CALL, .mode = LEAF_WRITES, .constant = (intptr_t)monitor_wake_successors}),
            object);
    expansion_yield(expansion, 0);
}
