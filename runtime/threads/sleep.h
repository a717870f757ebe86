// Parking, sleeping and interrupts, and what blocking on a monitor shares with them.
#pragma once

#include "runtime/threads/futex.h"
#include "runtime/threads/thread.h"

#define NANOS_PER_MILLI 1000000

// Throws InterruptedException as Thread.sleep does.
void thread_sleep(int64_t nanos);
// As Unsafe.park and unpark.
void thread_park(bool is_absolute, int64_t time);
void thread_unpark(Thread *thread);
// Wakes a thread whose `interrupted` field has been set.
void thread_interrupt(Thread *thread);

// Sleeps, safely, unless the thread has been woken since its `wakeups` were `seen`. It may return early.
void sleep_until(Thread *thread, uint32_t seen, int64_t deadline);
// The same where another thread is likely to wake it, and may do so very soon.
void sleep_until_woken(Thread *thread, uint32_t seen, int64_t deadline);
void sleep_while_suspended(Thread *thread);
void sleep_wake(Thread *thread);
// Saturates at NO_DEADLINE.
int64_t sleep_deadline(int64_t amount, int64_t nanos_each);

// Interrupts a thread as Thread.interrupt does. Stopping it does this too.
void sleep_disturb(Thread *thread);
// Whether the thread has been interrupted.
bool sleep_is_disturbed(const Thread *thread);
// If so, throws and clears the interrupt, and returns true. The message may be NULL.
bool sleep_throw_if_disturbed(Thread *thread, const char *message);

// Bracket a wait, for the thread's status and statistics.
int64_t sleep_begin(Thread *thread, ThreadStatus status);
void sleep_end(Thread *thread, int64_t start);
