// The natives of jdk.internal.vm.Continuation.
//
// The library takes a continuation to have started once its `tail` holds a StackChunk. Here that object has no frames:
// its `size` is the index of the VM's Continuation, which it keeps alive, and its `sp` says whether that is parked.
#include "src/services/continuations.h"

#include "base/host.h"
#include "runtime/classes/loader.h"
#include "src/library/results.h"
#include "src/services/services.h"

#define CONTINUATION "jdk/internal/vm/Continuation"

#define CHUNK_FIELD(chunk, name) OBJECT_FIELD(uint32_t, chunk, OFFSET_IN(chunk, name))

static Class *continuation_class, *chunk_class;

// A subclass may have fields of the same names.
#define CONTINUATION_OFFSET(name) ONCE(known_field_offset(continuation_class, #name))

bool java_continuation_has_scope(const Object *continuation, const Object *scope) {
    return object_get_ref(continuation, CONTINUATION_OFFSET(scope)) == scope;
}

Object *java_continuation_parent(const Object *continuation) {
    return object_get_ref(continuation, CONTINUATION_OFFSET(parent));
}

static Object *chunk_of(const Object *continuation) {
    return object_get_ref(continuation, CONTINUATION_OFFSET(tail));
}

const JavaStack *java_continuation_parked_stack(const Object *continuation) {
    const Object *chunk = chunk_of(continuation);
    return chunk && CHUNK_FIELD(chunk, sp) ? &continuation_at(CHUNK_FIELD(chunk, size))->stack : NULL;
}

// The scheduler of virtual threads drops the error.
static void report_no_stack(void) {
    static const char message[] = "unable to reserve the stack of a continuation";
    log_printf("[%.3fs][warning][continuations] %s\n", clock_uptime(), message);
    throw_out_of_memory(message);
}

// Returns whether the continuation is no longer parked or running.
static bool start(Handle object, bool is_virtual_thread) {
    Handle chunk = handle_new(object_new(chunk_class));
    Continuation *continuation = chunk ? continuation_new(chunk, is_virtual_thread) : NULL;
    if (!continuation) {
        if (chunk) report_no_stack();
        return true;
    }
    CHUNK_FIELD(*chunk, size) = continuation->index;
    object_set_ref(*object, CONTINUATION_OFFSET(tail), *chunk);
    Method *enter = ONCE(known_method(continuation_class, "enter", "(L" CONTINUATION ";Z)V"));
    return continuation_start(continuation, enter, (Value[]){{.ref = *object}, {.j = false}});
}

static bool resume(Object *chunk) {
    CHUNK_FIELD(chunk, sp) = false;
    return continuation_resume(continuation_at(CHUNK_FIELD(chunk, size)));
}

static Value enter_special(Value *args) {
    Handle object = &args[0].ref;
    const bool has_ended = args[1].i ? resume(chunk_of(*object)) : start(object, args[2].i);
    if (has_ended) {
        // The library's own code for this does not run if the stack overflows on the way in or out.
        object_set_ref(*object, CONTINUATION_OFFSET(tail), NULL);
        OBJECT_FIELD(bool, *object, CONTINUATION_OFFSET(done)) = true;
    } else {
        CHUNK_FIELD(chunk_of(*object), sp) = true;
    }
    return NO_VALUE;
}

static Value do_yield(Value *args) {
    const Thread *thread = thread_current();
    const Pinning pinning = continuation_pinning(thread, &thread->stack);
    if (pinning == NOT_PINNED) continuation_yield();
    return (Value){.j = pinning};
}

static Value find_pinning(Value *args) {
    const Thread *thread = thread_current();
    const Object *object = object_get_ref(thread->object, OFFSET(Thread, cont));
    for (const JavaStack *stack = &thread->stack; stack->continuation && object; stack = stack->outer) {
        const Pinning pinning = continuation_pinning(thread, stack);
        if (pinning != NOT_PINNED || java_continuation_has_scope(object, args[0].ref)) return (Value){.j = pinning};
        object = java_continuation_parent(object);
    }
    return (Value){.j = NOT_PINNED};
}

static Value pin(Value *args) {
    if (!continuation_change_pins(&thread_current()->stack, 1)) throw_new("IllegalStateException", "pin overflow");
    return NO_VALUE;
}

static Value unpin(Value *args) {
    if (!continuation_change_pins(&thread_current()->stack, -1)) throw_new("IllegalStateException", "pin underflow");
    return NO_VALUE;
}

EXPORT jboolean JVM_IsContinuationsSupported(void) {
    return true;
}

// The natives are builtins. The two that change stacks stay out of stack traces.
EXPORT void JVM_RegisterContinuationMethods(JNIEnv *env, jclass type) {
    ENTER_VM;
    continuation_class = jni_class(type);
    chunk_class = boot_class("jdk/internal/vm/StackChunk");
    class_declared_method(continuation_class, SYMBOL("enterSpecial"), NULL)->hints |= HINT_HIDDEN;
    class_declared_method(continuation_class, SYMBOL("doYield"), NULL)->hints |= HINT_HIDDEN;
}

const BuiltinEntry continuation_builtins[] = {
    {CONTINUATION, "enterSpecial", NULL, enter_special},
    {CONTINUATION, "doYield", NULL, do_yield},
    {CONTINUATION, "isPinned0", NULL, find_pinning},
    {CONTINUATION, "pin", NULL, pin},
    {CONTINUATION, "unpin", NULL, unpin},
    {0},
};
