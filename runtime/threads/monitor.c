// Java's monitors.
//
// No monitor is ever allocated. Threads that wait for an object, to enter or to be notified, queue in a bucket chosen
// by its identity hash, which survives moves. Leaving a contended lock clears STATUS_CONTENDED and wakes one thread,
// which sets the bit again if it left others behind, so at most one thread is being woken for a lock at a time.
//
// A release is a plain store followed by a load of that bit, with no fence between them. So a thread that sets the bit
// at that very moment may go unseen, and itself see the lock still held. That thread therefore looks again: once
// before it sleeps, which nearly always settles it, and once more after a fence in all threads.
//
// Virtual threads that have left their carriers queue apart, and one of them is woken as well. It may not get a carrier
// until a thread of the other kind has had the lock.
#include "runtime/threads/monitor.h"

#include "base/counters.h"
#include "runtime/continuations/virtual_thread.h"
#include "runtime/frames/frame.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/threads/safepoint.h"
#include "runtime/threads/sleep.h"

#include <string.h>

#define BUCKET_COUNT 2048
// A thread that spins doubles its pauses, so that the owner can keep the object's cache line for many turns.
#define SHORTEST_BACKOFF 4
#define LONGEST_BACKOFF 128
// About as long as a store takes to reach the other processors.
#define PAUSES_FOR_STORE 16
// A platform thread puts off the fence in all threads, which most waits are over too soon to need.
#define NANOS_BEFORE_FENCE (5L * NANOS_PER_MILLI)

typedef enum { NOT_QUEUED, QUEUED_TO_ENTER, QUEUED_TO_BE_NOTIFIED, WOKEN_AHEAD_OF_OTHERS } QueueState;

// It lies in the C frame of the thread that waits.
typedef struct Waiter {
    struct Waiter *previous, *next;
    Object **awaited; // A root.
    _Atomic QueueState state;
    Thread *thread;        // What to wake: this,
    Handle virtual_thread; // or else this, a global handle.
} Waiter;

typedef struct {
    Waiter *first, *last;
} Queue;

// The mutex is held only by running threads, for a few steps, so objects do not move under it.
typedef struct {
    _Alignas(64) pthread_mutex_t mutex;
    Queue entering, entering_unmounted, waiting;
} Bucket;

static Bucket buckets[BUCKET_COUNT];

static Bucket *bucket_lock(Object *object) {
    Bucket *bucket = &buckets[(uint32_t)object_hash(object) % BUCKET_COUNT];
    pthread_mutex_lock(&bucket->mutex);
    return bucket;
}

static void bucket_unlock(Bucket *bucket) {
    pthread_mutex_unlock(&bucket->mutex);
}

static void enqueue(Queue *queue, Waiter *waiter, QueueState state) {
    waiter->previous = queue->last;
    waiter->next = NULL;
    *(queue->last ? &queue->last->next : &queue->first) = waiter;
    queue->last = waiter;
    waiter->state = state;
}

static void enqueue_to_enter(Bucket *bucket, Waiter *waiter) {
    enqueue(waiter->thread ? &bucket->entering : &bucket->entering_unmounted, waiter, QUEUED_TO_ENTER);
}

static void dequeue(Queue *queue, const Waiter *waiter) {
    *(waiter->previous ? &waiter->previous->next : &queue->first) = waiter->next;
    *(waiter->next ? &waiter->next->previous : &queue->last) = waiter->previous;
}

static Waiter *find_queued(Waiter *from, const Object *object) {
    while (from && *from->awaited != object) from = from->next;
    return from;
}

static void waiter_begin(Waiter *waiter, Object *object, bool may_yield) {
    Thread *thread = thread_current();
    if (may_yield && virtual_thread_can_unmount(thread)) {
        *waiter = (Waiter){.awaited = &thread->stack.continuation->awaited,
                           .virtual_thread = global_handle_new(thread->current)};
    } else {
        *waiter = (Waiter){.awaited = &thread->awaited, .thread = thread};
    }
    *waiter->awaited = object;
}

static void waiter_end(const Waiter *waiter) {
    *waiter->awaited = NULL;
    if (waiter->thread) {
        thread_set_status(waiter->thread, THREAD_RUNNABLE);
    } else {
        global_handle_free(waiter->virtual_thread);
    }
}

static inline _Atomic uint8_t *lock_byte(const Object *object) {
    return &OBJECT_FIELD(_Atomic uint8_t, object, LOCK_BYTE_OFFSET);
}

static inline bool is_locked(const Object *object) {
    return *lock_byte(object) & LOCK_BIT;
}

static inline bool try_acquire(Object *object) {
    uint8_t bits = atomic_load_explicit(lock_byte(object), memory_order_relaxed);
    return !(bits & LOCK_BIT) && atomic_compare_exchange_strong(lock_byte(object), &bits, bits | LOCK_BIT);
}

// Queues the waiter unless the lock has become free. Returns whether it was the one to set STATUS_CONTENDED.
static bool queue_to_enter(Waiter *waiter) {
    Object *object = *waiter->awaited;
    Bucket *bucket = bucket_lock(object);
    uint32_t status = object->status;
    const bool is_queued =
        (status & STATUS_LOCKED) && atomic_compare_exchange_strong(&object->status, &status, status | STATUS_CONTENDED);
    if (is_queued) enqueue_to_enter(bucket, waiter);
    bucket_unlock(bucket);
    return is_queued && !(status & STATUS_CONTENDED);
}

static void pause_for(int pauses) {
    for (int i = 0; i < pauses; i++) __builtin_ia32_pause();
}

static bool spin_to_acquire(Object *object) {
    for (int pauses = SHORTEST_BACKOFF; pauses <= LONGEST_BACKOFF; pauses *= 2) {
        if (try_acquire(object)) return true;
        pause_for(pauses);
    }
    return try_acquire(object);
}

typedef struct {
    Thread *thread;
    Object *virtual_thread;
} Successor;

static Successor take_successor(Queue *queue, const Object *object) {
    Waiter *waiter = find_queued(queue->first, object);
    if (!waiter) return (Successor){0};
    dequeue(queue, waiter);
    // The waiter may be gone as soon as its state changes.
    const Successor successor = {waiter->thread, handle_get(waiter->virtual_thread)};
    waiter->state = find_queued(waiter->next, object) ? WOKEN_AHEAD_OF_OTHERS : NOT_QUEUED;
    return successor;
}

void monitor_wake_successors(Object *object) {
    Bucket *bucket = bucket_lock(object);
    object->status &= ~STATUS_CONTENDED;
    Thread *thread = take_successor(&bucket->entering, object).thread;
    Object *virtual_thread = take_successor(&bucket->entering_unmounted, object).virtual_thread;
    bucket_unlock(bucket);
    if (thread) sleep_wake(thread);
    if (virtual_thread) virtual_thread_unblock(virtual_thread);
}

static inline void release(Object *object) {
    const uint8_t bits = atomic_load_explicit(lock_byte(object), memory_order_relaxed);
    atomic_store_explicit(lock_byte(object), bits & ~LOCK_BIT, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(OBJECT_FIELD(_Atomic uint8_t, object, offsetof(Object, status)) & STATUS_CONTENDED))
        monitor_wake_successors(object);
}

// Does the waking for an owner that may have left without seeing STATUS_CONTENDED.
static void wake_if_overlooked(const Waiter *waiter) {
    if (!is_locked(*waiter->awaited) && waiter->state == QUEUED_TO_ENTER) monitor_wake_successors(*waiter->awaited);
}

static void make_sure_of_waking(const Waiter *waiter) {
    COUNT("monitors.fences");
    threads_fence_all();
    wake_if_overlooked(waiter);
}

static void note_blocked(Thread *thread) {
    thread->blocked_count++;
    thread_set_status(thread, THREAD_BLOCKED);
}

// These two return when the waiter is no longer queued.
static void block_unmounted(const Waiter *waiter, bool may_be_overlooked) {
    if (may_be_overlooked) make_sure_of_waking(waiter);
    while (waiter->state == QUEUED_TO_ENTER) virtual_thread_block();
}

static void block_thread(const Waiter *waiter, bool may_be_overlooked) {
    Thread *thread = waiter->thread;
    const int64_t start = clock_nanos();
    int64_t fence_time = NO_DEADLINE;
    if (may_be_overlooked) {
        fence_time = start + NANOS_BEFORE_FENCE;
        pause_for(PAUSES_FOR_STORE);
        wake_if_overlooked(waiter);
    }
    for (uint32_t seen; seen = thread->wakeups, waiter->state == QUEUED_TO_ENTER;) {
        sleep_until_woken(thread, seen, fence_time);
        if (waiter->state != QUEUED_TO_ENTER || clock_nanos() < fence_time) continue;
        make_sure_of_waking(waiter);
        fence_time = NO_DEADLINE;
    }
    thread->blocked_nanos += clock_nanos() - start;
}

// Takes the awaited lock, for which the waiter may be queued already.
static void contend(Waiter *waiter, bool is_counted) {
    bool left_others = false, may_be_overlooked = false;
    while (true) {
        if (waiter->state == QUEUED_TO_ENTER) {
            if (waiter->thread && !is_counted) note_blocked(waiter->thread);
            is_counted = true;
            (waiter->thread ? block_thread : block_unmounted)(waiter, may_be_overlooked);
        }
        left_others |= waiter->state == WOKEN_AHEAD_OF_OTHERS;
        if (spin_to_acquire(*waiter->awaited)) break;
        may_be_overlooked = queue_to_enter(waiter);
    }
    if (left_others) (*waiter->awaited)->status |= STATUS_CONTENDED;
    waiter->state = NOT_QUEUED;
}

// Ends the waiter. A notified thread was marked as blocked by its notifier.
static void acquire_awaited(Waiter *waiter, bool was_notified) {
    contend(waiter, was_notified);
    // A thread that was suspended meanwhile passes the lock on, or it would hold up all the others.
    while (UNLIKELY(thread_current()->requests & REQUEST_SUSPEND)) {
        release(*waiter->awaited);
        sleep_while_suspended(thread_current());
        contend(waiter, false);
    }
    waiter_end(waiter);
}

__attribute__((noinline)) static void acquire_contended(Object *object, bool may_yield) {
    Waiter waiter;
    waiter_begin(&waiter, object, may_yield);
    acquire_awaited(&waiter, false);
}

void monitor_push_held(Thread *thread, HeldLock lock) {
    JavaStack *stack = &thread->stack;
    if (UNLIKELY(stack->lock_top == stack->lock_end)) {
        const size_t depth = stack_lock_depth(stack);
        stack->locks = (HeldLock *)memory_resize(stack->locks - 1, (2 * depth + 1) * sizeof(HeldLock)) + 1;
        stack->lock_top = stack->locks + depth;
        stack->lock_end = stack->locks + 2 * depth;
    }
    *stack->lock_top++ = lock;
}

static HeldLock *newest_entry(const JavaStack *stack, uint32_t depth, const Object *object) {
    for (HeldLock *lock = stack->lock_top; lock-- > stack->locks + depth;)
        if (ref_decode(lock->object) == object) return lock;
    return NULL;
}

static Object **find_jni_lock(const Thread *thread, const Object *object) {
    VEC_EACH (held, &thread->jni_locks) {
        if (*held == object) return held;
    }
    return NULL;
}

bool monitor_is_held(const Thread *thread, const Object *object) {
    // An object is on the lock stack while the thread waits for it, too.
    if (!is_locked(object) || thread->awaited == object) return false;
    for (const JavaStack *stack = &thread->stack; stack; stack = stack_caller(stack))
        if (newest_entry(stack, 0, object)) return true;
    return find_jni_lock(thread, object);
}

static inline void enter(Object *object, bool may_yield) {
    Thread *thread = thread_current();
    const bool is_acquired = try_acquire(object);
    const bool is_recursive = !is_acquired && monitor_is_held(thread, object);
    monitor_push_held(thread, (HeldLock){ref_encode(object), is_recursive});
    if (UNLIKELY(!is_acquired && !is_recursive)) acquire_contended(object, may_yield);
}

void monitor_enter(Object *object) {
    enter(object, false);
}

void monitor_enter_or_yield(Object *object) {
    enter(object, true);
}

bool monitor_exit_above(Thread *thread, uint32_t depth, const Object *object) {
    JavaStack *stack = &thread->stack;
    HeldLock *entry = newest_entry(stack, depth, object);
    if (!entry) return false;
    const HeldLock lock = *entry;
    for (stack->lock_top--; entry < stack->lock_top; entry++) entry[0] = entry[1];
    if (!lock.is_recursive) release(ref_decode(lock.object));
    return true;
}

bool monitor_exit(Object *object) {
    return monitor_exit_above(thread_current(), 0, object);
}

void monitor_exit_down_to(Thread *thread, uint32_t depth) {
    JavaStack *stack = &thread->stack;
    while (stack_lock_depth(stack) > depth) {
        const HeldLock lock = *--stack->lock_top;
        if (!lock.is_recursive) release(ref_decode(lock.object));
    }
}

// While JNI holds a lock, the lock stack's entries for it are all recursive. Returns false if there is none.
static bool mark_oldest_entry(JavaStack *stack, const Object *object, bool is_recursive) {
    for (HeldLock *lock = stack->locks; lock < stack->lock_top; lock++) {
        if (ref_decode(lock->object) != object) continue;
        lock->is_recursive = is_recursive;
        return true;
    }
    return false;
}

void monitor_enter_from_jni(Object *object) {
    Thread *thread = thread_current();
    const bool is_held = monitor_is_held(thread, object);
    vec_push(&thread->jni_locks, object);
    if (is_held) {
        mark_oldest_entry(&thread->stack, object, true);
    } else if (!try_acquire(object)) {
        acquire_contended(object, false);
    }
}

static bool exit_jni_lock(Thread *thread, Object *object) {
    Object **held = find_jni_lock(thread, object);
    if (!held) return false;
    vec_remove_unordered(&thread->jni_locks, held - thread->jni_locks.items);
    if (!find_jni_lock(thread, object) && !mark_oldest_entry(&thread->stack, object, false)) release(object);
    return true;
}

bool monitor_exit_from_jni(Object *object) {
    return exit_jni_lock(thread_current(), object);
}

void monitor_exit_all(Thread *thread) {
    monitor_exit_down_to(thread, 0);
    while (thread->jni_locks.count) exit_jni_lock(thread, vec_last(&thread->jni_locks));
}

static bool check_owner(const Thread *thread, const Object *object) {
    if (monitor_is_held(thread, object)) return true;
    throw_new("IllegalMonitorStateException", "current thread is not owner");
    return false;
}

// Returns whether the waiter has been notified after all, and otherwise takes it out of the queue.
static bool give_up(Waiter *waiter) {
    Bucket *bucket = bucket_lock(*waiter->awaited);
    const bool was_notified = waiter->state != QUEUED_TO_BE_NOTIFIED;
    if (!was_notified) {
        dequeue(&bucket->waiting, waiter);
        waiter->state = NOT_QUEUED;
    }
    bucket_unlock(bucket);
    return was_notified;
}

// Returns whether it was notified. A carrier has the interrupt status of the virtual thread that it runs.
static bool await_notification(Waiter *waiter, int64_t deadline, bool is_interruptible) {
    for (uint32_t seen; seen = thread_current()->wakeups, waiter->state == QUEUED_TO_BE_NOTIFIED;) {
        const int64_t nanos_left = deadline == NO_DEADLINE ? NO_DEADLINE : deadline - clock_nanos();
        if (nanos_left <= 0 || (is_interruptible && sleep_is_disturbed(thread_current()))) return give_up(waiter);
        if (waiter->thread) {
            sleep_until_woken(waiter->thread, seen, deadline);
        } else {
            virtual_thread_wait(deadline == NO_DEADLINE ? 0 : ((nanos_left - 1) / NANOS_PER_MILLI) + 1);
        }
    }
    return true;
}

// Gives up the lock meanwhile. Returns whether the thread was notified. The VM's own waits never yield or throw.
static bool wait_on(Object *object, int64_t millis, bool is_for_java) {
    Waiter waiter;
    waiter_begin(&waiter, object, is_for_java);
    Thread *thread = waiter.thread;
    const int64_t start = thread ? sleep_begin(thread, millis ? THREAD_IN_TIMED_WAIT : THREAD_IN_WAIT) : 0;
    if (!thread) virtual_thread_expect_notification(*waiter.virtual_thread);
    Bucket *bucket = bucket_lock(object);
    enqueue(&bucket->waiting, &waiter, QUEUED_TO_BE_NOTIFIED);
    bucket_unlock(bucket);
    release(object);
    const int64_t deadline = millis ? sleep_deadline(millis, NANOS_PER_MILLI) : NO_DEADLINE;
    const bool was_notified = await_notification(&waiter, deadline, is_for_java);
    acquire_awaited(&waiter, was_notified);
    if (thread) sleep_end(thread, start);
    return was_notified;
}

void monitor_wait(Handle object, int64_t millis) {
    Thread *thread = thread_current();
    if (millis < 0) {
        throw_new("IllegalArgumentException", "timeout value is negative");
        return;
    }
    if (!check_owner(thread, *object) || sleep_throw_if_disturbed(thread, NULL)) return;
    // A thread that took a notification must not throw it away with an interrupt.
    if (!wait_on(*object, millis, true)) sleep_throw_if_disturbed(thread_current(), NULL);
}

void monitor_wait_uninterruptibly(Handle object) {
    wait_on(*object, 0, false);
}

// A waiter cannot end while the caller holds its lock.
void monitor_notify(Object *object, bool all) {
    // Waiting gives an object a hash.
    if (!check_owner(thread_current(), object) || !status_hash(object->status)) return;
    Bucket *bucket = bucket_lock(object);
    for (Waiter *waiter, *next = bucket->waiting.first; (waiter = find_queued(next, object));) {
        next = waiter->next;
        dequeue(&bucket->waiting, waiter);
        if (waiter->thread) {
            note_blocked(waiter->thread);
        } else {
            virtual_thread_notify(*waiter->virtual_thread);
        }
        enqueue_to_enter(bucket, waiter);
        object->status |= STATUS_CONTENDED;
        if (!all) break;
    }
    bucket_unlock(bucket);
}
