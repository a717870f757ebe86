// Takes a java.lang.VirtualThread through the states of waiting for a monitor.
#include "runtime/continuations/virtual_thread.h"

#include "base/counters.h"
#include "base/jdk.h"
#include "gc/barrier.h"
#include "runtime/classes/known.h"
#include "runtime/threads/futex.h"
#include "runtime/threads/safepoint.h"

// The values of VirtualThread.state.
enum {
    STATE_NEW = 0,
    STATE_RUNNING = 2,
    STATE_PARKED = 4,
    STATE_TIMED_PARKED = 7,
    STATE_BLOCKING = 12,
    STATE_BLOCKED = 13,
    STATE_WAITING = 15,
    STATE_WAIT = 16,
    STATE_TIMED_WAITING = 17,
    STATE_TIMED_WAIT = 18,
    STATE_TERMINATED = 99,
    STATE_SUSPENDED = 1 << 8,
};

#define FIELD_OFFSET(object, name) ONCE(known_field_offset(object_class(object), #name))
#define FIELD(Type, object, name) OBJECT_FIELD(_Atomic Type, object, FIELD_OFFSET(object, name))

static Object *unblocked;
static _Atomic uint32_t unblocker_is_asleep;

bool virtual_thread_can_unmount(const Thread *thread) {
    return thread->stack.is_virtual_thread && jdk.unmounts_in_monitors && thread->current != thread->object &&
           continuation_pinning(thread, &thread->stack) == NOT_PINNED &&
           FIELD(int32_t, thread->current, state) == STATE_RUNNING;
}

static void yield_as(int32_t state) {
    COUNT("continuations.monitor_yields");
    FIELD(int32_t, thread_current()->current, state) = state;
    continuation_yield();
}

void virtual_thread_block(void) {
    yield_as(STATE_BLOCKING);
}

void virtual_thread_wait(int64_t millis) {
    FIELD(int64_t, thread_current()->current, timeout) = millis;
    yield_as(millis ? STATE_TIMED_WAITING : STATE_WAITING);
}

void virtual_thread_expect_notification(Object *virtual_thread) {
    FIELD(bool, virtual_thread, notified) = false;
}

// If it has not finished yielding, its carrier sees `notified` and changes the state.
void virtual_thread_notify(Object *virtual_thread) {
    FIELD(bool, virtual_thread, notified) = true;
    int32_t state = FIELD(int32_t, virtual_thread, state);
    if (state == STATE_WAIT || state == STATE_TIMED_WAIT)
        atomic_compare_exchange_strong(&FIELD(int32_t, virtual_thread, state), &state, STATE_BLOCKED);
}

void virtual_thread_unblock(Object *virtual_thread) {
    if (atomic_exchange(&FIELD(bool, virtual_thread, onWaitingList), true)) return;
    Object *first = __atomic_load_n(&unblocked, __ATOMIC_RELAXED);
    do {
        object_set_ref(virtual_thread, FIELD_OFFSET(virtual_thread, next), first);
    } while (
        !__atomic_compare_exchange_n(&unblocked, &first, virtual_thread, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    if (unblocker_is_asleep && atomic_exchange(&unblocker_is_asleep, false)) futex_wake_all(&unblocker_is_asleep);
}

Object *virtual_threads_take_unblocked(void) {
    while (true) {
        unblocker_is_asleep = true;
        Object *first = __atomic_exchange_n(&unblocked, NULL, __ATOMIC_SEQ_CST);
        if (first) {
            unblocker_is_asleep = false;
            return first;
        }
        thread_become_safe();
        futex_wait(&unblocker_is_asleep, true, NO_DEADLINE);
        thread_become_running();
    }
}

void virtual_threads_visit_roots(RootVisitor *visit) {
    visit(&unblocked);
}

ThreadStatus virtual_thread_status(const Object *virtual_thread) {
    switch (FIELD(int32_t, virtual_thread, state) & ~STATE_SUSPENDED) {
    case STATE_NEW: return THREAD_NEW;
    case STATE_PARKED: return THREAD_PARKED;
    case STATE_TIMED_PARKED: return THREAD_PARKED_TIMED;
    case STATE_BLOCKING:
    case STATE_BLOCKED: return THREAD_BLOCKED;
    case STATE_WAIT: return THREAD_IN_WAIT;
    case STATE_TIMED_WAIT: return THREAD_IN_TIMED_WAIT;
    case STATE_TERMINATED: return THREAD_TERMINATED;
    default: return THREAD_RUNNABLE;
    }
}
