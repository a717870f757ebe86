// Mounts and parks continuations.
#include "base/jdk.h"
#include "runtime/continuations/continuation.h"
#include "runtime/continuations/os_stack.h"
#include "runtime/continuations/roots.h"
#include "runtime/frames/compiled_frame.h"
#include "runtime/interpreter/call.h"

// Leaves the stack pointer in `*other`, and goes on from the one that was there.
void native_stack_exchange(void **other);
// The same where `*other` is the start of an empty stack. The function must not return.
void native_stack_begin(void **other, void (*function)(void *argument), void *argument);

// A sampler's signal handler reads the stack of the thread that it interrupts.
static void set_switching(bool is_switching) {
    atomic_signal_fence(memory_order_seq_cst);
    thread_current()->is_switching = is_switching;
    atomic_signal_fence(memory_order_seq_cst);
}

// The native stack must change next.
static void exchange_java_stacks(Thread *thread, Continuation *continuation) {
    set_switching(true);
    // Assignments of this size would be calls or string instructions, which take several times as long.
    typedef uint64_t __attribute__((may_alias)) Word;
    Word *running = (Word *)&thread->stack, *waiting = (Word *)&continuation->stack;
#pragma unroll
    for (size_t i = 0; i < sizeof(JavaStack) / sizeof(Word); i++) {
        const Word word = running[i];
        running[i] = waiting[i];
        waiting[i] = word;
    }
    follow_native_limit(thread);
    // A broken assumption looks only at the stacks that are running, so it takes no longer for the parked ones.
    if (UNLIKELY(continuation->invalidations_seen != assumptions_broken)) {
        continuation->invalidations_seen = assumptions_broken;
        compiled_frames_doom_invalid(&thread->stack);
    }
}

static void mount(Continuation *continuation) {
    Thread *thread = thread_current();
    const JavaStack *caller = &thread->stack;
    continuation->state = CONTINUATION_MOUNTED;
    continuation->outer_jni_locks = thread->jni_locks.count;
    continuation->stack.outer = &continuation->stack;
    continuation->stack.os_stack =
        os_stack_is_hidden(thread)
            ? caller->os_stack
            : (SuspendedStack){&continuation->stack_pointer, caller->native_limit, caller->native_end};
    if (!continuation->is_recent) continuations_list_as_recent(continuation);
    exchange_java_stacks(thread, continuation);
}

void continuation_yield(void) {
    Thread *thread = thread_current();
    Continuation *continuation = thread->stack.continuation;
    continuation->state = CONTINUATION_PARKED;
    thread->stack.outer = NULL;
    exchange_java_stacks(thread, continuation);
    native_stack_exchange(&continuation->stack_pointer);
    set_switching(false);
}

// Runs on the caller's stack again.
static bool free_if_ended(Continuation *continuation) {
    set_switching(false);
    if (continuation->stack.top_frame) return false;
    continuation_recycle(continuation);
    return true;
}

typedef struct {
    Method *method;
    const Value *arguments;
} FirstCall;

static void run_to_end(void *first_call) {
    const FirstCall *call = first_call;
    set_switching(false);
    call_method(call->method, call->arguments);
    continuation_yield();
}

bool continuation_start(Continuation *continuation, Method *method, const Value *arguments) {
    mount(continuation);
    native_stack_begin(&continuation->stack_pointer, run_to_end, &(FirstCall){method, arguments});
    return free_if_ended(continuation);
}

bool continuation_resume(Continuation *continuation) {
    CHECK(continuation->state == CONTINUATION_PARKED);
    mount(continuation);
    native_stack_exchange(&continuation->stack_pointer);
    return free_if_ended(continuation);
}

Pinning continuation_pinning(const Thread *thread, const JavaStack *stack) {
    if (stack->critical_sections) return PINNED_BY_SECTION;
    const bool keeps_locks = stack->is_virtual_thread && jdk.unmounts_in_monitors;
    if (thread->jni_locks.count > stack->continuation->outer_jni_locks || (stack_lock_depth(stack) && !keeps_locks))
        return PINNED_BY_MONITOR;
    // The first is run_to_end's.
    return stack->calls_from_c > 1 ? PINNED_BY_NATIVE : NOT_PINNED;
}
