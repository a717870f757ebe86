// Native code runs on the rest of the OS thread's stack, since a continuation's has no guard page and is unknown to it.
// Java code that it calls stays there too, and is pinned.
#pragma once

#include "runtime/threads/thread.h"

// Whether the thread is on a continuation's native stack.
static inline bool os_stack_is_hidden(const Thread *thread) {
    return thread->stack.os_stack.pointer;
}

// If a request has raised the poll limit, answering it will set the new one. A request from another thread at this very
// moment may be overwritten, but those that come to a running thread, for a safepoint or a sample, are made again.
static inline void follow_native_limit(Thread *thread) {
    atomic_store_explicit(&thread->poll_limit, thread->stack.native_limit, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(thread->requests)) thread->poll_limit = UINTPTR_MAX;
}

// Takes the limits of the other of the two stacks, and keeps the present ones in their place.
static inline void os_stack_exchange_limits(Thread *thread, void *const *pointer) {
    JavaStack *stack = &thread->stack;
    const SuspendedStack other = stack->os_stack;
    stack->os_stack = (SuspendedStack){pointer, stack->native_limit, stack->native_end};
    stack->native_limit = other.limit;
    stack->native_end = other.end;
    follow_native_limit(thread);
}

// Calls the function in the first of the thread's `registers`, with the stack pointer in the second. It passes on the
// argument registers and eight stack words.
void os_stack_relay(void);

typedef struct {
    void *function;      // What to call in place of the C function.
    void *const *hidden; // NULL if the thread is on its own stack already.
} OsStackCall;

// These two bracket the call. Nothing may run Java code between the first and the call.
static inline OsStackCall os_stack_begin_call(Thread *thread, void *function) {
    void *const *hidden = thread->stack.os_stack.pointer;
    if (LIKELY(!hidden)) return (OsStackCall){function, NULL};
    thread->registers.integers[0].j = (intptr_t)function;
    thread->registers.integers[1].j = (intptr_t)*hidden;
    os_stack_exchange_limits(thread, NULL);
    return (OsStackCall){(void *)os_stack_relay, hidden};
}

static inline void os_stack_end_call(Thread *thread, OsStackCall call) {
    if (UNLIKELY(call.hidden)) os_stack_exchange_limits(thread, call.hidden);
}

// All of that, for a function of the VM.
__attribute__((no_sanitize("function"))) static inline void os_stack_call(void (*function)(void *argument),
                                                                          void *argument) {
    Thread *thread = thread_current();
    const OsStackCall call = os_stack_begin_call(thread, (void *)function);
    ((void (*)(void *))call.function)(argument);
    os_stack_end_call(thread, call);
}
