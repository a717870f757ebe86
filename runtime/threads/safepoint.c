// Stopping the world.
//
// The thread that needs the world stopped does the work itself. It raises `safepoint_is_wanted`, asks each thread to
// poll, and waits until all are safe. A thread that wants to run clears its own `is_safe` and then reads
// `safepoint_is_wanted`, so one of the two always sees the other's store. That takes a fence on both sides. Native code
// changes state far more often than the world stops, so the stopper has the kernel run the other side's fence.
#include "runtime/threads/safepoint.h"

#include "base/counters.h"
#include "base/events.h"
#include "base/flags.h"
#include "runtime/events/runtime_events.h"
#include "runtime/frames/sampler.h"
#include "runtime/objects/exceptions.h"
#include "runtime/threads/sleep.h"

#include <linux/membarrier.h>

// How long the stopper spins before it sleeps. Yielding instead would give whole time slices to other processes.
#define SPINS 300
// A thread that becomes safe by itself, rather than at a poll, wakes nobody.
#define RECHECK_NANOS 100000
// Far longer than a processor holds a store back.
#define DRAIN_NANOS 50000
// The reference handler has little else to do, so it is the thread that asks whether the heap should shrink.
#define NANOS_BETWEEN_TRIMS 1000000000

_Atomic uint32_t safepoint_is_wanted;
static pthread_mutex_t stopper_mutex = PTHREAD_MUTEX_INITIALIZER;
static Thread *_Atomic stopper;
static int nesting;
// Of the present stop, while events are on.
static const char *stop_reason;
static int64_t asked_nanos, stopped_nanos;
static _Atomic uint32_t threads_held_back;
static _Atomic uint32_t stopper_is_asleep;
static _Atomic uint32_t reference_announcements;

// Once the process has a second thread, registering takes milliseconds.
__attribute__((constructor)) static void register_for_fences(void) {
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0);
}

void threads_fence_all(void) {
    if (LIKELY(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0) == 0)) return;
    // Some sandboxes refuse the call.
    for (const int64_t end = clock_nanos() + DRAIN_NANOS; clock_nanos() < end;) __builtin_ia32_pause();
}

static void wake_stopper(void) {
    if (stopper_is_asleep && atomic_exchange(&stopper_is_asleep, false)) futex_wake_all(&stopper_is_asleep);
}

void safepoint_wait_for_restart(Thread *thread) {
    if (stopper == thread) return;
    threads_held_back++;
    do {
        thread->is_safe = true;
        wake_stopper();
        futex_wait(&safepoint_is_wanted, true, NO_DEADLINE);
        thread->is_safe = false;
    } while (safepoint_is_wanted);
    if (--threads_held_back == 0) wake_stopper();
}

void safepoint_poll(void) {
    if (!atomic_load_explicit(&safepoint_is_wanted, memory_order_relaxed)) return;
    thread_become_safe();
    thread_become_running();
}

void safepoint_answer_requests(void) {
    Thread *thread = thread_current();
    // A request that comes after this store raises the limit again.
    thread->poll_limit = thread->stack.native_limit;
    if (safepoint_is_wanted) safepoint_poll();
    if (thread->requests & REQUEST_SAMPLE) {
        thread->requests &= ~REQUEST_SAMPLE;
        sampler_answer(thread);
    }
    sleep_while_suspended(thread);
    if (thread->requests & REQUEST_MEMORY_FAULT) {
        thread->requests &= ~REQUEST_MEMORY_FAULT;
        throw_new("InternalError", "a fault occurred in an unsafe memory access operation");
    }
    if (thread->requests & REQUEST_EXCEPTION) {
        thread->requests &= ~REQUEST_EXCEPTION;
        thread->exception = thread->async_exception;
        thread->async_exception = NULL;
    }
}

static void request(Thread *thread, uint32_t what) {
    thread->requests |= what;
    thread->poll_limit = UINTPTR_MAX;
}

static void back_off(int attempt) {
    if (attempt < SPINS) {
        __builtin_ia32_pause();
    } else if (atomic_exchange(&stopper_is_asleep, true)) {
        // The caller has looked once more since the flag went up, so no wake-up is lost.
        futex_wait(&stopper_is_asleep, true, clock_nanos() + RECHECK_NANOS);
    }
}

// Leaves the list locked if it returns true.
static bool others_are_safe(const Thread *self) {
    threads_lock();
    bool all_safe = true;
    THREAD_EACH (thread) {
        if (thread == self || thread->is_safe) continue;
        all_safe = false;
        // A thread that was changing stacks may have overwritten its raised limit.
        if (!(thread->requests & REQUEST_SAFEPOINT) || thread->poll_limit != UINTPTR_MAX)
            request(thread, REQUEST_SAFEPOINT);
    }
    if (!all_safe) threads_unlock();
    return all_safe;
}

void safepoint_begin_for(const char *reason) {
    Thread *self = thread_current();
    if (stopper == self) {
        nesting++;
        return;
    }
    safe_mutex_lock(&stopper_mutex);
    // Let the threads that the last stop held back go first, or a thread that stops the world in a loop starves them.
    for (int attempt = 0; threads_held_back; attempt++) back_off(attempt);
    stopper = self;
    stop_reason = reason;
    if (events_are_on) asked_nanos = clock_nanos();
    safepoint_is_wanted = true;
    threads_fence_all();
    for (int attempt = 0; !others_are_safe(self); attempt++) back_off(attempt);
    if (events_are_on) stopped_nanos = clock_nanos();
    COUNT("safepoints");
}

void safepoint_begin(void) {
    safepoint_begin_for("looking at threads");
}

void safepoint_end(void) {
    if (nesting) {
        nesting--;
        return;
    }
    THREAD_EACH (thread) {
        if (thread->requests & REQUEST_SAFEPOINT) thread->requests &= ~REQUEST_SAFEPOINT;
    }
    if (events_are_on) event_safepoint_ended(stop_reason, asked_nanos, stopped_nanos);
    stopper = NULL;
    safepoint_is_wanted = false;
    threads_unlock();
    if (threads_held_back) futex_wake_all(&safepoint_is_wanted);
    pthread_mutex_unlock(&stopper_mutex);
}

void thread_post_exception(Thread *thread, Object *exception) {
    thread->async_exception = exception;
    request(thread, REQUEST_EXCEPTION);
    sleep_disturb(thread);
}

void thread_post_memory_fault(void) {
    request(thread_current(), REQUEST_MEMORY_FAULT);
}

void thread_request_sample(Thread *thread) {
    request(thread, REQUEST_SAMPLE);
}

void thread_set_suspended(Thread *thread, bool is_suspended) {
    if (is_suspended) {
        request(thread, REQUEST_SUSPEND);
    } else {
        thread->requests &= ~REQUEST_SUSPEND;
        sleep_wake(thread);
    }
}

void safe_mutex_lock(pthread_mutex_t *mutex) {
    if (pthread_mutex_trylock(mutex) == 0) return;
    thread_become_safe();
    pthread_mutex_lock(mutex);
    thread_become_running();
}

void safe_condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    thread_become_safe();
    pthread_cond_wait(condition, mutex);
    thread_become_running();
}

void safepoint_stress(void) {
    static _Atomic int64_t chances;
    if (LIKELY(!flags.ScavengeALot) || thread_current()->critical_depth || stopper == thread_current()) return;
    if (++chances % MAX(flags.ScavengeALotInterval, 1) == 0) heap_collect(COLLECTION_YOUNG, "ScavengeALot");
}

void safepoint_announce_pending_references(void) {
    reference_announcements++;
    futex_wake_all(&reference_announcements);
}

void safepoint_await_pending_references(void) {
    while (!heap_has_pending_references()) {
        const uint32_t seen = reference_announcements;
        thread_become_safe();
        futex_wait(&reference_announcements, seen, clock_nanos() + NANOS_BETWEEN_TRIMS);
        thread_become_running();
        heap_trim_if_due();
    }
}
