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

// Bracket native code and anything that blocks. A collection may happen in between.
void thread_become_safe(void);
void thread_become_running(void);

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
