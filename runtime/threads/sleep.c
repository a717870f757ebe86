// Parking, sleeping and interrupts. Every kind of wait sleeps on the thread's one futex and rechecks its condition.
#include "runtime/threads/sleep.h"

#include "runtime/classes/known.h"
#include "runtime/objects/exceptions.h"
#include "runtime/threads/safepoint.h"

#include <sched.h>

// A thread that is handed work back within microseconds does better to stay awake than to be woken by the kernel. It
// spins, and then offers its processor to other threads for a while.
#define LINGERING_SPINS 5
#define LINGERING_NANOS 50000
// After lingering in vain it goes straight to sleep in its next waits: in twice as many as the last time, and in more
// if other work has kept its processor for long.
#define MOST_PENALTY 32
#define MOST_WAITS_SKIPPED 200
// The low bit of `wakeups` says that the thread may be in the kernel.
#define IS_ASLEEP 1U

static void sleep_in_kernel(Thread *thread, uint32_t seen, int64_t deadline) {
    if (!atomic_compare_exchange_strong(&thread->wakeups, &seen, seen | IS_ASLEEP)) return;
    futex_wait(&thread->wakeups, seen | IS_ASLEEP, deadline);
    thread->wakeups &= ~IS_ASLEEP;
}

void sleep_until(Thread *thread, uint32_t seen, int64_t deadline) {
    thread_become_safe();
    sleep_in_kernel(thread, seen, deadline);
    thread_become_running();
}

static void linger(const Thread *thread, uint32_t seen, int64_t deadline) {
    static _Thread_local struct {
        int64_t waits_to_skip, penalty;
    } history __attribute__((tls_model("initial-exec")));
    for (int i = 0; i < LINGERING_SPINS && thread->wakeups == seen; i++) __builtin_ia32_pause();
    if (thread->wakeups != seen || history.waits_to_skip-- > 0) return;
    const int64_t start = clock_nanos();
    // A wait that is so short is meant to run out.
    if (deadline <= start + LINGERING_NANOS) return;
    int64_t spent = 0;
    for (; thread->wakeups == seen && spent < LINGERING_NANOS; spent = clock_nanos() - start) sched_yield();
    if (spent < LINGERING_NANOS) {
        history.penalty /= 2;
    } else {
        history.waits_to_skip = MIN(history.penalty + (spent / LINGERING_NANOS) - 1, MOST_WAITS_SKIPPED);
        history.penalty = MIN((2 * history.penalty) + 1, MOST_PENALTY);
    }
}

void sleep_until_woken(Thread *thread, uint32_t seen, int64_t deadline) {
    thread_become_safe();
    linger(thread, seen, deadline);
    sleep_in_kernel(thread, seen, deadline);
    thread_become_running();
}

void sleep_while_suspended(Thread *thread) {
    for (uint32_t seen; seen = thread->wakeups, thread->requests & REQUEST_SUSPEND;)
        sleep_until(thread, seen, NO_DEADLINE);
}

void sleep_wake(Thread *thread) {
    if (atomic_fetch_add(&thread->wakeups, 2) & IS_ASLEEP) futex_wake_all(&thread->wakeups);
}

int64_t sleep_deadline(int64_t amount, int64_t nanos_each) {
    int64_t deadline;
    if (__builtin_mul_overflow(amount, nanos_each, &deadline) ||
        __builtin_add_overflow(deadline, clock_nanos(), &deadline))
        return NO_DEADLINE;
    return deadline;
}

static _Atomic uint8_t *interrupt_flag(const Thread *thread) {
    return &OBJECT_FIELD(_Atomic uint8_t, thread->object, OFFSET(Thread, interrupted));
}

bool sleep_is_disturbed(const Thread *thread) {
    return thread->object && *interrupt_flag(thread);
}

void sleep_disturb(Thread *thread) {
    *interrupt_flag(thread) = true;
    thread_interrupt(thread);
}

bool sleep_throw_if_disturbed(Thread *thread, const char *message) {
    if (!sleep_is_disturbed(thread)) return false;
    *interrupt_flag(thread) = false;
    safepoint_answer_requests();
    if (!thread->exception) throw_with_cause("InterruptedException", NULL, message);
    return true;
}

int64_t sleep_begin(Thread *thread, ThreadStatus status) {
    thread->waited_count++;
    thread_set_status(thread, status);
    return clock_nanos();
}

void sleep_end(Thread *thread, int64_t start) {
    thread->waited_nanos += clock_nanos() - start;
    thread_set_status(thread, THREAD_RUNNABLE);
}

void thread_sleep(int64_t nanos) {
    Thread *thread = thread_current();
    const int64_t deadline = sleep_deadline(nanos, 1);
    if (sleep_throw_if_disturbed(thread, "sleep interrupted")) return;
    const int64_t start = sleep_begin(thread, THREAD_SLEEPING);
    if (nanos == 0) sched_yield();
    for (uint32_t seen; seen = thread->wakeups, !sleep_is_disturbed(thread) && clock_nanos() < deadline;)
        sleep_until(thread, seen, deadline);
    sleep_end(thread, start);
    sleep_throw_if_disturbed(thread, "sleep interrupted");
}

static int64_t park_deadline(bool is_absolute, int64_t time) {
    if (!is_absolute) return time == 0 ? NO_DEADLINE : sleep_deadline(time, 1);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return sleep_deadline(MAX(time - (now.tv_sec * 1000 + now.tv_nsec / NANOS_PER_MILLI), 0), NANOS_PER_MILLI);
}

void thread_park(bool is_absolute, int64_t time) {
    Thread *thread = thread_current();
    if (atomic_exchange(&thread->permit, false) || time < 0 || sleep_is_disturbed(thread)) return;
    const int64_t deadline = park_deadline(is_absolute, time);
    const int64_t start = sleep_begin(thread, is_absolute || time ? THREAD_PARKED_TIMED : THREAD_PARKED);
    for (uint32_t seen; seen = thread->wakeups, !thread->permit && !sleep_is_disturbed(thread) &&
                                                    (deadline == NO_DEADLINE || clock_nanos() < deadline);)
        sleep_until_woken(thread, seen, deadline);
    thread->permit = false;
    sleep_end(thread, start);
}

void thread_unpark(Thread *thread) {
    if (!atomic_exchange(&thread->permit, true)) sleep_wake(thread);
}

void thread_interrupt(Thread *thread) {
    thread->permit = true;
    sleep_wake(thread);
}
