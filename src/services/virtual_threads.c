// The natives of virtual threads, their carriers and scoped values.
#include "runtime/classes/loader.h"
#include "runtime/continuations/virtual_thread.h"
#include "runtime/frames/walker.h"
#include "src/library/results.h"
#include "src/services/continuations.h"
#include "src/services/services.h"

#define THREAD "java/lang/Thread"
#define VIRTUAL_THREAD "java/lang/VirtualThread"

bool java_thread_is_virtual(const Object *java_thread) {
    const Class *klass = object_class(java_thread);
    return klass->loader == boot_loader && klass->name == SYMBOL(VIRTUAL_THREAD);
}

// NULL unless the thread is running one. It may have mounted other continuations on top.
static const JavaStack *virtual_thread_stack(const Thread *thread) {
    const JavaStack *stack = &thread->stack;
    while (stack && !stack->is_virtual_thread) stack = stack->outer;
    return stack;
}

const Thread *java_thread_carrier(const Object *virtual_thread) {
    const Object *object = object_get_ref(virtual_thread, OFFSET_IN(virtual_thread, carrierThread));
    const Thread *carrier = object ? thread_of(object) : NULL;
    return carrier && carrier->current == virtual_thread && virtual_thread_stack(carrier) ? carrier : NULL;
}

const JavaStack *java_thread_running_stack(const Object *java_thread) {
    const bool is_virtual = java_thread_is_virtual(java_thread);
    const Thread *thread = is_virtual ? java_thread_carrier(java_thread) : thread_of(java_thread);
    if (!thread) return NULL;
    const JavaStack *carried = is_virtual ? NULL : virtual_thread_stack(thread);
    return carried ? carried->outer : &thread->stack;
}

const JavaStack *java_thread_parked_stack(const Object *virtual_thread) {
    return java_continuation_parked_stack(object_get_ref(virtual_thread, OFFSET_IN(virtual_thread, cont)));
}

static Value current_carrier_thread(Value *args) {
    return (Value){.ref = thread_current()->object};
}

static Value set_current_thread(Value *args) {
    thread_current()->current = args[1].ref;
    return NO_VALUE;
}

static Value scoped_value_cache(Value *args) {
    return (Value){.ref = thread_current()->scoped_value_cache};
}

static Value set_scoped_value_cache(Value *args) {
    thread_current()->scoped_value_cache = args[0].ref;
    return NO_VALUE;
}

// Each method of this name keeps the bindings that it runs with in its first parameter.
static bool holds_bindings(const Method *method) {
    const Class *holder = method->holder;
    return method->name == SYMBOL("runWith") && holder->loader == boot_loader &&
           (holder == known.Thread || holder->name == SYMBOL("java/lang/ScopedValue$Carrier"));
}

static Value find_scoped_value_bindings(Value *args) {
    for (Walker walker = walker_start(thread_current()); walker_next(&walker);) {
        Value bindings;
        if (holds_bindings(walker.method) && walker_read_slot(&walker, 1, &bindings) == T_REF && bindings.ref)
            return bindings;
    }
    return NO_VALUE;
}

static Value take_unblocked(Value *args) {
    return (Value){.ref = virtual_threads_take_unblocked()};
}

const BuiltinEntry virtual_thread_builtins[] = {
    {THREAD, "currentCarrierThread", NULL, current_carrier_thread},
    {THREAD, "setCurrentThread", NULL, set_current_thread},
    {THREAD, "scopedValueCache", NULL, scoped_value_cache},
    {THREAD, "setScopedValueCache", NULL, set_scoped_value_cache},
    {THREAD, "findScopedValueBindings", NULL, find_scoped_value_bindings},
    // Being passed to this is what keeps a local readable for a stack walk.
    {THREAD, "ensureMaterializedForStackWalk", NULL, builtin_nothing},
    {VIRTUAL_THREAD, "takeVirtualThreadListToUnblock", NULL, take_unblocked},
    // These are for JVM TI and JFR.
    {VIRTUAL_THREAD, "notifyJvmtiStart", NULL, builtin_nothing},
    {VIRTUAL_THREAD, "notifyJvmtiEnd", NULL, builtin_nothing},
    {VIRTUAL_THREAD, "notifyJvmtiMount", NULL, builtin_nothing},
    {VIRTUAL_THREAD, "notifyJvmtiUnmount", NULL, builtin_nothing},
    {VIRTUAL_THREAD, "notifyJvmtiHideFrames", NULL, builtin_nothing},
    {VIRTUAL_THREAD, "notifyJvmtiDisableSuspend", NULL, builtin_nothing},
    {VIRTUAL_THREAD, "postPinnedEvent", NULL, builtin_nothing},
    {0},
};

// libjava imports a function for each of those natives, and registers it. The builtin is what is called.
#define REPLACED_BY_BUILTIN(name) \
    EXPORT void name(void) {      \
        UNREACHABLE();            \
    }
REPLACED_BY_BUILTIN(JVM_CurrentCarrierThread)
REPLACED_BY_BUILTIN(JVM_SetCurrentThread)
REPLACED_BY_BUILTIN(JVM_ScopedValueCache)
REPLACED_BY_BUILTIN(JVM_SetScopedValueCache)
REPLACED_BY_BUILTIN(JVM_FindScopedValueBindings)
REPLACED_BY_BUILTIN(JVM_EnsureMaterializedForStackWalk_func)
REPLACED_BY_BUILTIN(JVM_TakeVirtualThreadListToUnblock)
REPLACED_BY_BUILTIN(JVM_VirtualThreadStart)
REPLACED_BY_BUILTIN(JVM_VirtualThreadEnd)
REPLACED_BY_BUILTIN(JVM_VirtualThreadMount)
REPLACED_BY_BUILTIN(JVM_VirtualThreadUnmount)
REPLACED_BY_BUILTIN(JVM_VirtualThreadHideFrames)
REPLACED_BY_BUILTIN(JVM_VirtualThreadDisableSuspend)
REPLACED_BY_BUILTIN(JVM_VirtualThreadPinnedEvent)
