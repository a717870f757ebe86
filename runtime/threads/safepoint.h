// Stopping the world, and the transitions between running and safe that make it possible.
#pragma once

#include "runtime/threads/thread.h"

// Returns once every other thread is safe. Others may stop the world, and collect, before this thread's turn comes.
// It nests. The reason is for the event log.
void safepoint_begin_for(const char *reason);
// The same in order to look at other threads, or to change them.
void safepoint_begin(void);
void safepoint_end(void);

// Lets a waiting safepoint happen. Long-running C code calls it where it holds objects only through handles.
void safepoint_poll(void);

// The same for Java code, which can also be handed an exception here.
void safepoint_answer_requests(void);

// Has the effect of a full fence in every thread, at some point during the call. It takes microseconds.
void threads_fence_all(void);

// These two serve the functions below.
extern _Atomic uint32_t safepoint_is_wanted __attribute__((visibility("hidden")));
void safepoint_wait_for_restart(Thread *thread);

// Bracket native code and anything that blocks. A collection may happen in between.
static inline void thread_become_safe(void) {
    Thread *thread = thread_current();
    if (LIKELY(!thread->critical_depth)) atomic_store_explicit(&thread->is_safe, true, memory_order_release);
}

static inline void thread_become_running(void) {
    Thread *thread = thread_current();
    if (UNLIKELY(thread->critical_depth)) return;
    atomic_store_explicit(&thread->is_safe, false, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(safepoint_is_wanted)) safepoint_wait_for_restart(thread);
}

// The same around a call of a C function, for which the thread shows as being in native code. The first returns what
// to pass to the second.
static inline bool thread_enter_native(Thread *thread) {
    const bool was_in_native = thread->in_native;
    thread->in_native = true;
    thread_become_safe();
    return was_in_native;
}

static inline void thread_leave_native(Thread *thread, bool was_in_native) {
    thread_become_running();
    thread->in_native = was_in_native;
}

// Interrupts another Java thread, and makes it throw at its next poll.
void thread_post_exception(Thread *thread, Object *exception);

// Makes the calling thread throw InternalError at its next poll. A signal handler may call it.
void thread_post_memory_fault(void);

// Makes a thread report to the sampler at its next poll in Java code.
void thread_request_sample(Thread *thread);

// A suspended thread waits at its next poll in Java code until it is resumed.
void thread_set_suspended(Thread *thread, bool is_suspended);

// A plain pthread mutex suits a short section that neither collects nor blocks. These suit the rest: the thread is
// safe while it waits, so both may collect.
void safe_mutex_lock(pthread_mutex_t *mutex);
void safe_condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);

// A place that may collect. Under -XX:+ScavengeALot it does.
void safepoint_stress(void);

// Blocks until a collection has left references for the reference handler.
void safepoint_await_pending_references(void);
void safepoint_announce_pending_references(void);
