// Guesses and checks. A check starts as a guard, and becomes a branch to a throw once it has been seen to fail.
#include "base/counters.h"
#include "jit/builder/bytecodes/bytecodes.h"
#include "runtime/classes/loader.h"
#include "runtime/code/slow_paths.h"
#include "runtime/threads/thread.h"

#include <string.h>

bool scope_has_trapped(const Scope *scope, TrapReason reason) {
    return profile_has_trapped(scope->method, scope->instruction->bci, reason);
}

// The interpreter must get past the instruction that it is left, so that one is where it starts.
static Node exit_shape(Builder *builder, IrOp op, TrapReason reason) {
    const Scope *scope = builder->scope;
    return (Node){
        .op = op,
        .state = reason == TRAP_INTERPRET ? build_state_before(builder) : build_resume_state(builder),
        .aux = compilation_add_trap(builder->compilation, scope->method, scope->instruction->bci, reason),
    };
}

void build_deoptimize(Builder *builder, TrapReason reason) {
    if (path_is_alive(builder)) build_node(builder, exit_shape(builder, IR_DEOPTIMIZE, reason), NULL, 0);
}

NodeId build_guard(Builder *builder, NodeId condition, TrapReason reason) {
    if (value_is_zero(builder, condition)) build_deoptimize(builder, reason);
    if (!path_is_alive(builder) || value_is_constant(builder, condition)) return 0;
    return BUILD(builder, exit_shape(builder, IR_GUARD, reason), condition);
}

TrapReason build_fallback_reason(Builder *builder, TrapReason reason) {
    const Scope *scope = builder->scope;
    if (!scope_has_trapped(scope, reason)) return reason;
    if (reason != TRAP_UNRESOLVED && reason != TRAP_UNINITIALIZED) return TRAP_INTERPRET;
    // Unless it fails, the interpreter may still be on its way to resolving or initializing the class.
    if (!profile_saw_exception(scope->method, scope->instruction->bci)) return reason;
    // The failure may not recur in another run, and nothing would ever retire this code there.
    premises_give_up(builder->compilation);
    return TRAP_INTERPRET;
}

NodeId build_unresolved(Builder *builder) {
    build_deoptimize(builder, build_fallback_reason(builder, TRAP_UNRESOLVED));
    return 0;
}

// An exception at a call is far more likely to come from the callee than from a check.
static bool has_failed(const Scope *scope, TrapReason reason) {
    return scope_has_trapped(scope, reason) || (!opcode_is_invoke(scope->instruction->opcode) &&
                                                profile_saw_exception(scope->method, scope->instruction->bci));
}

static NodeId failure_argument(Builder *builder, NodeId value) {
    if (!value) return build_long(builder, 0);
    switch (value_node(builder, value)->type) {
    case T_INT: return build_unary(builder, IR_CONVERT, T_LONG, value);
    case T_REF: return build_class_of(builder, build_cast(builder, value, NON_NULL_STAMP, 0));
    default: return value;
    }
}

// NULL unless it has been initialized.
static Class *failure_class(const Builder *builder, TrapReason reason) {
    static const char *const names[] = {
        [TRAP_NULL_CHECK] = "java/lang/NullPointerException",
        [TRAP_ZERO_CHECK] = "java/lang/ArithmeticException",
        [TRAP_RANGE_CHECK] = "java/lang/ArrayIndexOutOfBoundsException",
        [TRAP_SIZE_CHECK] = "java/lang/NegativeArraySizeException",
        [TRAP_CLASS_CHECK] = "java/lang/ClassCastException",
        [TRAP_STORE_CHECK] = "java/lang/ArrayStoreException",
    };
    const Symbol *name = symbol_find(names[reason], strlen(names[reason]));
    Class *klass = name ? loader_find_loaded(boot_loader, name) : NULL;
    return klass && build_is_initialized(builder, klass) ? klass : NULL;
}

// An exception that is only caught needs no message or stack trace, and the passes then remove its allocation too.
static void throw_failed_check(Builder *builder, TrapReason reason, NodeId first, NodeId second) {
    Class *klass = failure_class(builder, reason);
    if (klass && path_ignores_exception(builder, klass)) {
        COUNT("jit.ignored_exceptions");
        build_throw(builder, build_instance_allocation(builder, klass));
        return;
    }
    NodeId arguments[] = {build_int(builder, reason), failure_argument(builder, first),
                          failure_argument(builder, second)};
    build_raise(builder, slow_throw_failed_check, arguments, COUNT_OF(arguments));
}

NodeId build_check(Builder *builder, NodeId condition, TrapReason reason, NodeId first, NodeId second) {
    if (value_is_constant(builder, condition) && !value_is_zero(builder, condition)) return 0;
    if (!has_failed(builder->scope, reason)) return build_guard(builder, condition, reason);
    Path failed = path_fork(builder, condition, LIKELY_PROBABILITY);
    Path passed = builder->path;
    builder->path = failed;
    throw_failed_check(builder, reason, first, second);
    builder->path = passed;
    return build_node(builder, (Node){.op = IR_ANCHOR}, NULL, 0);
}

NodeId build_null_check(Builder *builder, NodeId value) {
    if (value_stamp(builder, value).is_non_null) return value;
    NodeId guard = build_check(builder, build_is_non_null(builder, value), TRAP_NULL_CHECK, 0, 0);
    return build_cast(builder, value, NON_NULL_STAMP, guard);
}

NodeId build_bounds_guard(Builder *builder, NodeId index, NodeId length, TrapReason reason) {
    if (!path_is_alive(builder)) return index;
    Node shape = exit_shape(builder, IR_CHECK_BOUNDS, reason);
    shape.type = T_INT;
    return BUILD(builder, shape, index, length);
}

NodeId build_bounds_check(Builder *builder, NodeId index, NodeId length) {
    if (!has_failed(builder->scope, TRAP_RANGE_CHECK))
        return build_bounds_guard(builder, index, length, TRAP_RANGE_CHECK);
    NodeId anchor =
        build_check(builder, build_compare(builder, COND_ULT, index, length), TRAP_RANGE_CHECK, index, length);
    return anchor ? BUILD(builder, ((Node){.op = IR_CAST, .type = T_INT}), index, anchor) : index;
}

static int32_t leaf_is_initializing_here(const Class *klass) {
    return klass->state == CLASS_INITIALIZING && klass->initializing_thread == thread_current();
}

static int32_t leaf_may_use(const Class *klass) {
    return klass->state == CLASS_INITIALIZED || leaf_is_initializing_here(klass);
}

// Whoever called a static method has made the check for its class.
static bool is_in_static_method_of(const Scope *scope, const Class *klass) {
    for (; scope; scope = scope->caller)
        if (scope->method->holder == klass && method_is_static(scope->method)) return true;
    return false;
}

void build_initialization_check(Builder *builder, Class *klass) {
    const Scope *scope = builder->scope;
    const ClassState state = klass->state;
    if (is_in_static_method_of(scope, klass) || build_is_initialized(builder, klass)) return;
    if (state != CLASS_INITIALIZING) {
        build_deoptimize(builder, build_fallback_reason(builder, TRAP_UNINITIALIZED));
        return;
    }
    // The first guard also fails once the class is initialized, so that the code is replaced with code that has none.
    bool has_trapped = scope_has_trapped(scope, TRAP_UNINITIALIZED);
    if (!has_trapped) premises_class_is(builder->compilation, klass, CLASS_INITIALIZING);
    const void *test = has_trapped ? leaf_may_use : leaf_is_initializing_here;
    NodeId is_usable = build_leaf(builder, test, LEAF_READS, T_INT, NODES(build_class(builder, klass)));
    build_guard(builder, is_usable, has_trapped ? TRAP_INTERPRET : TRAP_UNINITIALIZED);
    // Another thread may have just finished the initializer, so no read of what that wrote may come earlier.
    if (has_trapped) build_fence(builder, ORDERING_ACQUIRE, 0);
}
