// Continuations: chains of Java calls that have stacks of their own, and can leave one OS thread and go on in another.
//
// To mount one, its JavaStack changes places with the thread's, and so does the stack pointer. No frame moves. So a
// Continuation always holds the stack that is not running: its own while it is parked, and its caller's while mounted.
//
// The frames that can change threads are Java frames and the C frames of calls between tiers. Those C functions read
// thread_current() afresh after a call. Any other C code is under a call_method, which pins the continuation.
#pragma once

#include "runtime/threads/thread.h"

typedef enum : uint8_t { CONTINUATION_FREE, CONTINUATION_MOUNTED, CONTINUATION_PARKED } ContinuationState;

typedef struct Continuation {
    JavaStack stack;
    void *stack_pointer;         // Of that stack.
    uint32_t invalidations_seen; // The count of assumptions_broken when that stack last ran.
    uint32_t outer_jni_locks;    // How many the thread held when it mounted this.
    uint32_t index;
    ContinuationState state;
    bool is_recent;         // It is on the list that a young collection visits.
    bool is_traced;         // The full collection under way has found it alive.
    bool has_young_objects; // When it was last visited.
    Object *owner;          // A parked continuation lives as long as this does.
    Object *awaited;        // The object whose monitor it is entering or waiting on, if it parks for that.
    struct Continuation *next_recent;
} Continuation;

// Why a continuation cannot yield, as jdk.internal.vm.Continuation numbers it.
typedef enum { NOT_PINNED = 0, PINNED_BY_SECTION = 2, PINNED_BY_NATIVE = 3, PINNED_BY_MONITOR = 4 } Pinning;

// Makes a continuation that has not started. It may collect, and returns NULL if there is no room for its stacks.
Continuation *continuation_new(Handle owner, bool is_virtual_thread);
Continuation *continuation_at(uint32_t index);
// Its frames, if it has any, are dropped.
void continuation_free(Continuation *continuation);
// The same for one that has ended on this thread.
void continuation_recycle(Continuation *continuation);

// Both return when the continuation parks or ends. If it has ended they free it and return true, and its exception, if
// it has one, is pending.
bool continuation_start(Continuation *continuation, Method *method, const Value *arguments);
bool continuation_resume(Continuation *continuation);

// What holds one of the thread's mounted stacks to it.
Pinning continuation_pinning(const Thread *thread, const JavaStack *stack);
// Parks the calling continuation, which must not be pinned. It may return on another thread.
void continuation_yield(void);

// Enters or leaves a critical section of Continuation.pin, by 1 or -1. Returns false if their count cannot change so.
static inline bool continuation_change_pins(JavaStack *stack, int32_t change) {
    if (!stack->continuation) return true;
    if (stack->critical_sections == (change > 0 ? UINT32_MAX : 0)) return false;
    stack->critical_sections += (uint32_t)change;
    return true;
}
