// The ways out of a method, by returning and by throwing, and the locks that they must leave in order.
#include "base/counters.h"
#include "jit/builder/bytecodes/bytecodes.h"
#include "runtime/classes/resolve.h"
#include "runtime/code/slow_paths.h"
#include "runtime/threads/thread.h"

#include <string.h>

#define EXCEPTION_PROBABILITY 0.02F

static void enter_lock(Builder *builder, NodeId object, int next_bci) {
    Path *path = &builder->path;
    if (!path_is_alive(builder)) return;
    path_locks(builder)[path->lock_count++] = object;
    StateId state = build_state(builder, next_bci, path->depth, RESUME_AT);
    BUILD(builder, ((Node){.op = IR_MONITOR_ENTER, .state = state, .unwind = UNWIND_DEOPTIMIZE}), object);
}

static NodeId newest_lock(const Builder *builder) {
    return path_locks(builder)[builder->path.lock_count - 1];
}

static void leave_lock(Builder *builder) {
    if (!path_is_alive(builder)) return;
    bool is_elided = builder->scope->is_reentering && builder->path.lock_count == 1;
    if (!is_elided) build_unary(builder, IR_MONITOR_EXIT, T_VOID, newest_lock(builder));
    path_locks(builder)[--builder->path.lock_count] = 0;
}

void build_monitorenter(Builder *builder, const Instruction *instruction) {
    enter_lock(builder, build_null_check(builder, path_operand(builder, 0)), instruction_end(instruction));
}

void build_monitorexit(Builder *builder) {
    NodeId object = path_operand(builder, 0), lock = newest_lock(builder);
    if (ir_uncast(builder->graph, object) != ir_uncast(builder->graph, lock)) {
        TrapReason reason = build_fallback_reason(builder, TRAP_UNBALANCED_LOCK);
        build_guard(builder, build_compare(builder, COND_EQ, object, lock), reason);
    }
    leave_lock(builder);
}

static bool is_locked_by_caller(const Builder *builder, NodeId object) {
    for (const Scope *caller = builder->scope->caller; caller; caller = caller->caller) {
        const NodeId *locks = &caller->waiting.slots[scope_first_lock(caller)];
        for (int i = 0; i < caller->waiting.lock_count; i++)
            if (ir_uncast(builder->graph, locks[i]) == ir_uncast(builder->graph, object)) return true;
    }
    return false;
}

void build_method_lock(Builder *builder) {
    Scope *scope = builder->scope;
    const Method *method = scope->method;
    if (!scope_own_locks(scope) || !path_is_alive(builder)) return;
    NodeId object =
        method_is_static(method) ? build_object(builder, class_mirror(method->holder)) : builder->path.slots[0];
    scope->is_reentering = is_locked_by_caller(builder, object);
    if (scope->is_reentering) {
        COUNT("jit.reentered_locks");
        path_locks(builder)[builder->path.lock_count++] = object;
    } else {
        enter_lock(builder, object, 0);
    }
}

void build_method_unlock(Builder *builder) {
    if (scope_own_locks(builder->scope)) leave_lock(builder);
}

// Nothing but the value and the method's own lock outlives the frame, so nothing else needs a phi.
static void leave_frame(Builder *builder, Merge *merge, NodeId value) {
    if (!path_is_alive(builder)) return;
    memset(builder->path.slots, 0, scope_first_lock(builder->scope) * sizeof(NodeId));
    builder->path.depth = 0;
    merge_add(builder, merge, value);
}

void build_return(Builder *builder, NodeId value) {
    Scope *scope = builder->scope;
    if (builder->path.lock_count > scope_own_locks(scope))
        build_deoptimize(builder, build_fallback_reason(builder, TRAP_UNBALANCED_LOCK));
    leave_frame(builder, &scope->returns, build_narrow(builder, scope->method->result_type, value));
}

bool path_is_protected(const Builder *builder) {
    return builder->scope->is_protected || builder->scope->block->handlers || builder->path.lock_count;
}

Unwind path_unwind(const Builder *builder) {
    return path_is_protected(builder) ? UNWIND_DEOPTIMIZE : UNWIND_POP;
}

static NodeId slow_call(Builder *builder, const void *slow_path, Unwind unwind, const NodeId *arguments,
                        uint32_t count) {
    Node shape = {.op = IR_SLOW_CALL, .constant = (intptr_t)slow_path, .unwind = unwind};
    shape.state = build_state_before(builder);
    return build_node(builder, shape, arguments, count);
}

// Ends a path after a slow path that does not come back.
static void end_path(Builder *builder) {
    NodeId zero = build_zero(builder, builder->graph->result);
    build_node(builder, (Node){.op = IR_RETURN}, &zero, zero != 0);
}

static void throw_in_runtime(Builder *builder, NodeId exception, Unwind unwind) {
    slow_call(builder, slow_throw, unwind, NODES(exception));
    end_path(builder);
}

static void enter_handler(Builder *builder, int bci, NodeId exception) {
    const Scope *scope = builder->scope;
    if (!path_is_alive(builder)) return;
    builder->path.depth = 1;
    path_stack(builder)[0] = exception;
    if (scope_target(scope, bci)->order > scope->block->order) {
        build_goto(builder, bci);
        return;
    }
    Node shape = {.op = IR_DEOPTIMIZE, .state = build_state(builder, bci, 1, RESUME_AT)};
    shape.aux = compilation_add_trap(builder->compilation, scope->method, bci, TRAP_INTERPRET);
    build_node(builder, shape, NULL, 0);
}

// NULL if it is not resolved.
static Class *caught_class(const Builder *builder, const Method *method, const ExceptionHandler *handler) {
    if (!handler->catch_type) return known.Throwable;
    Class *klass = resolve_class_quietly(method->holder, handler->catch_type);
    if (klass) premises_note_class_entry(builder->compilation, method->holder, handler->catch_type, klass);
    return klass;
}

// Leaves the current path with the exceptions that the handler does not catch.
static void try_handler(Builder *builder, const ExceptionHandler *handler, NodeId exception) {
    Class *caught = caught_class(builder, builder->scope->method, handler);
    if (!caught) {
        throw_in_runtime(builder, exception, UNWIND_DEOPTIMIZE);
        return;
    }
    NodeId matches = caught == known.Throwable ? build_int(builder, 1) : build_instance_of(builder, exception, caught);
    Path uncaught = path_fork(builder, matches, 0.5F);
    enter_handler(builder, handler->handler, build_cast(builder, exception, (Stamp){caught}, 0));
    builder->path = uncaught;
}

void build_throw(Builder *builder, NodeId exception) {
    Scope *scope = builder->scope;
    const Method *method = scope->method;
    if (!path_is_alive(builder)) return;
    memset(path_stack(builder), 0, scope->depth_before * sizeof(NodeId));
    for (int i = 0; i < method->handler_count && path_is_alive(builder); i++)
        if (handler_covers(&method->handlers[i], scope->instruction->bci))
            try_handler(builder, &method->handlers[i], exception);
    if (builder->path.lock_count > scope_own_locks(scope)) throw_in_runtime(builder, exception, UNWIND_DEOPTIMIZE);
    build_method_unlock(builder);
    if (scope->is_protected)
        leave_frame(builder, &scope->unwinds, exception);
    else
        throw_in_runtime(builder, exception, UNWIND_POP);
}

static bool handler_drops_exception(const Scope *scope, int bci) {
    const Instruction *first = scope->outline->block_at[bci]->first;
    return first->opcode == OP_POP || (first->opcode == OP_ASTORE &&
                                       !outline_has_local(scope->outline->live[instruction_end(first)], first->index));
}

bool path_ignores_exception(const Builder *builder, const Class *klass) {
    for (const Scope *scope = builder->scope; scope; scope = scope->caller) {
        const Method *method = scope->method;
        for (const ExceptionHandler *at = method->handlers; at < method->handlers + method->handler_count; at++) {
            if (!handler_covers(at, scope->instruction->bci)) continue;
            const Class *caught = caught_class(builder, method, at);
            if (!caught) return false;
            if (class_is_subtype(klass, caught)) return handler_drops_exception(scope, at->handler);
        }
    }
    return false;
}

static NodeId load_pending_exception(Builder *builder) {
    return build_load_thread(builder, T_REF, offsetof(Thread, exception), (Stamp){known.Throwable});
}

static void throw_pending(Builder *builder, NodeId pending) {
    Node clear = {.op = IR_STORE_THREAD, .mode = T_REF, .aux = ALIAS_THREAD, .constant = offsetof(Thread, exception)};
    BUILD(builder, clear, build_zero(builder, T_REF));
    build_throw(builder, build_cast(builder, pending, NON_NULL_STAMP, 0));
}

NodeId build_throwing(Builder *builder, Node shape, const NodeId *inputs, uint32_t count) {
    const Scope *scope = builder->scope;
    shape.unwind = path_unwind(builder);
    if (shape.unwind != UNWIND_POP && profile_saw_exception(scope->method, scope->instruction->bci))
        shape.unwind = UNWIND_RETURN;
    NodeId result = build_node(builder, shape, inputs, count);
    if (shape.unwind != UNWIND_RETURN) return result;
    NodeId pending = load_pending_exception(builder);
    Path returned = path_fork(builder, build_is_non_null(builder, pending), EXCEPTION_PROBABILITY);
    throw_pending(builder, pending);
    builder->path = returned;
    return result;
}

void build_raise(Builder *builder, const void *slow_path, const NodeId *arguments, uint32_t count) {
    bool is_protected = path_is_protected(builder);
    slow_call(builder, slow_path, is_protected ? UNWIND_RETURN : UNWIND_POP, arguments, count);
    if (is_protected)
        throw_pending(builder, load_pending_exception(builder));
    else
        end_path(builder);
}
