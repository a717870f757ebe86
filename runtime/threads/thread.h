// Threads that can touch the heap, and their stacks.
//
// A thread is either running, when it may use object pointers and the world cannot stop until it polls, or safe, when
// it must not touch objects or handles and collections go on without it. Java code and the VM's C code are running;
// native code and blocked threads are safe.
#pragma once

#include "base/vec.h"
#include "gc/heap.h"
#include "runtime/code/calling_x86_64.h"

#include <pthread.h>

// An entry of a lock stack. Compiled code reads it as one 64-bit word.
typedef struct {
    Ref object;
    uint32_t is_recursive; // 1 if the thread held this lock already, so that leaving does not release it.
} HeldLock;

typedef struct {
    struct HandleChunk *chunk;
    Object **top, **end;
    struct ScratchString *strings;
} HandleArea;

// A return address that was replaced, to deoptimize its frame when it is next returned to.
typedef struct {
    void **slot;
    void *original;
    uintptr_t depth; // How far the slot is below the stack's `native_start`, modulo the size of the address space.
} PatchedReturn;

// A native stack that its thread has left for another.
typedef struct {
    void *const *pointer; // Where its stack pointer is kept.
    uintptr_t limit, end;
} SuspendedStack;

// Everything that belongs to a chain of Java calls rather than to the OS thread under it.
typedef struct JavaStack {
    HeldLock *lock_top, *lock_end; // The entry below the first is readable and matches no object.
    HeldLock *locks;
    struct Frame *top_frame;
    Value *slots, *slots_limit; // Interpreter frames grow upwards here, with a reserve past the limit.
    size_t slots_size;
    uintptr_t native_limit; // Java code throws StackOverflowError below this.
    uintptr_t native_end;   // The lowest address of the native stack.
    HandleArea handles;
    VEC(PatchedReturn) patched_returns; // Outermost first.
    uint32_t calls_from_c;              // How many entry frames there are.

    // The rest is zero unless the stack is a continuation's.
    uint32_t critical_sections; // Those of Continuation.pin.
    bool is_virtual_thread;
    struct Continuation *continuation;
    struct JavaStack *outer; // The stack that mounted this one, while it is mounted.
    uintptr_t native_start;  // The highest address of the native stack.
    SuspendedStack os_stack; // The thread's own native stack. Its `pointer` is NULL while a native call runs there.
} JavaStack;

// The next stack outwards that belongs to the same java.lang.Thread, or NULL.
static inline const JavaStack *stack_caller(const JavaStack *stack) {
    return stack->is_virtual_thread ? NULL : stack->outer;
}

// The values of java.lang.Thread.threadStatus.
typedef enum {
    THREAD_NEW = 0,
    THREAD_RUNNABLE = 0x5,
    THREAD_SLEEPING = 0xe1,
    THREAD_IN_WAIT = 0x191,
    THREAD_IN_TIMED_WAIT = 0x1a1,
    THREAD_PARKED = 0x291,
    THREAD_PARKED_TIMED = 0x2a1,
    THREAD_BLOCKED = 0x401,
    THREAD_TERMINATED = 0x2,
} ThreadStatus;

enum {
    REQUEST_SAFEPOINT = 1,
    REQUEST_EXCEPTION = 2,
    REQUEST_SUSPEND = 4,
    REQUEST_MEMORY_FAULT = 8,
    REQUEST_SAMPLE = 16,
};

#define MAX_ARGUMENTS 256

// Compiled code finds this at %gs:0. The structures are reused and never freed, so waking a stale one is harmless.
struct Thread {
    // Arguments and results pass through here between tiers, so that a recursion through both takes little stack.
    ArgumentRegisters registers;
    // Compiled code calls slow_poll when rsp is below this. It is stack.native_limit, or all ones during a request.
    _Atomic uintptr_t poll_limit;
    Tlab tlab;
    Object *exception; // The pending exception.
    Object *object;    // The java.lang.Thread. NULL in the VM's own threads.
    Object *current;   // What Thread.currentThread gives: that, or the virtual thread that it carries.
    Object *scoped_value_cache;
    Value slow_result; // What a slow path returns to compiled code. It is not a root.
    JavaStack stack;
    _Atomic uint32_t requests;
    _Atomic uint32_t is_safe; // The thread stores 0 or 1. Collections count on from 1 while it stays safe.
    // Without background compilation, each poll of tier 1 takes one off this, and calls slow_poll if it is negative.
    int32_t polls_until_sample;
    const void *jni_functions;
    void *jni_env;                // The address of that field, which generated code cannot take.
    struct LocalFrame *jni_frame; // A native method never leaves its OS thread, so its local frames can belong here.
    uint32_t critical_depth;      // Inside a JNI critical region the thread stays running, which defers collections.
    uint32_t hash_seed;
    struct Continuation *spare_continuation; // The last that ended here. Taking it again needs no lock.
    Object *async_exception;                 // From Thread.stop.

    // Sleeping, parking and monitors.
    _Atomic uint32_t wakeups; // The futex that the thread sleeps on.
    _Atomic bool permit;
    Object *awaited;         // The object whose monitor it is entering or waiting on.
    VEC(Object *) jni_locks; // Taken by MonitorEnter, once for each time.
    uint64_t blocked_count, waited_count;
    int64_t blocked_nanos, waited_nanos;

    pthread_t pthread;
    void *signal_stack;
    const char *name;        // Of one of the VM's own threads.
    const Method *compiling; // For the crash report.
    bool is_daemon;
    bool in_native;    // Safe because it runs JNI code, not because it is blocked.
    bool is_switching; // It is changing stacks, so that `stack` may not go with the stack pointer.
    Thread *previous, *next;

    // Arguments of a compiled call that did not fit in registers. See calling_x86_64.h.
    Value overflow_arguments[MAX_ARGUMENTS];
};

extern _Thread_local Thread *current_thread __attribute__((tls_model("initial-exec")));

// NULL on a thread that is not attached. A continuation may come back from a call on another OS thread, so the variable
// is read in a way that keeps the C compiler from remembering its address.
static inline Thread *thread_current(void) {
    uintptr_t offset;
    __asm__("movq current_thread@gottpoff(%%rip), %0" : "=r"(offset));
    return *(Thread * __seg_fs *)offset;
}

// Makes a listed, safe thread with room for `stack_size` bytes of interpreter frames, or returns NULL if memory is
// short. Its creator may fill in `object` before an OS thread adopts it.
Thread *thread_create(size_t stack_size);
// Binds the calling OS thread to it, and leaves it running.
void thread_adopt(Thread *thread);
// Unlists a thread that was never adopted, or the calling thread, which must be running. Releases its locks.
void thread_destroy(Thread *thread);
// Starts an OS thread with room for `stack_size` bytes of Java frames, which adopts `thread`, runs `body` and
// destroys it. Returns 0 or an errno value.
int thread_start(Thread *thread, size_t stack_size, void (*body)(void *argument), void *argument);

// The list is stable while the world is stopped, or between these two. Holders must not collect or block.
void threads_lock(void);
void threads_unlock(void);
extern Thread *all_threads;
#define THREAD_EACH(thread) for (Thread *thread = all_threads; thread; thread = thread->next)

// The live thread of a java.lang.Thread, from its `eetop` field, or NULL.
Thread *thread_of(const Object *java_thread);
// The object with its fields of known.ThreadFields: itself or its holder. NULL for a virtual thread, and for one whose
// constructor has only begun.
Object *thread_fields(Object *java_thread);
ThreadStatus thread_status(Object *java_thread);
void thread_set_status(Thread *thread, ThreadStatus status);
