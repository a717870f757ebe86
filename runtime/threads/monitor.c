// Java's monitors.
//
// No monitor is ever allocated. Threads that wait for an object, to enter or to be notified, queue in a bucket chosen
// by its identity hash, which survives moves. Leaving a contended lock clears STATUS_CONTENDED and wakes one thread,
// which sets the bit again if it left others behind, so at most one thread is being woken for a lock at a time.
#include "runtime/threads/monitor.h"

#include "runtime/frames/frame.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/objects.h"
#include "runtime/threads/safepoint.h"
#include "runtime/threads/sleep.h"

#include <string.h>

#define BUCKET_COUNT 512
#define SPINS 64

typedef enum { NOT_QUEUED, QUEUED_TO_ENTER, QUEUED_TO_BE_NOTIFIED, WOKEN_AHEAD_OF_OTHERS } QueueState;

// The mutex is held only by running threads, for a few steps, so `awaited` does not move under it.
typedef struct {
    _Alignas(64) pthread_mutex_t mutex;
    Thread *first, *last;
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

static void enqueue(Bucket *bucket, Thread *thread, QueueState state) {
    thread->queue_state = state;
    thread->next_in_queue = NULL;
    *(bucket->last ? &bucket->last->next_in_queue : &bucket->first) = thread;
    bucket->last = thread;
}

static void dequeue(Bucket *bucket, const Thread *thread) {
    Thread *previous = NULL;
    for (Thread *other = bucket->first; other != thread; other = other->next_in_queue) previous = other;
    *(previous ? &previous->next_in_queue : &bucket->first) = thread->next_in_queue;
    if (bucket->last == thread) bucket->last = previous;
}

static Thread *find_queued(Thread *from, const Object *object, QueueState state) {
    while (from && (from->awaited != object || from->queue_state != state)) from = from->next_in_queue;
    return from;
}

static inline bool try_acquire(Object *object) {
    uint32_t status = atomic_load_explicit(&object->status, memory_order_relaxed);
    while (!(status & STATUS_LOCKED))
        if (atomic_compare_exchange_weak(&object->status, &status, status | STATUS_LOCKED)) return true;
    return false;
}

// Queues the thread unless the lock has become free.
static void queue_to_enter(Thread *thread) {
    Object *object = thread->awaited;
    Bucket *bucket = bucket_lock(object);
    uint32_t status = object->status;
    if ((status & STATUS_LOCKED) && atomic_compare_exchange_strong(&object->status, &status, status | STATUS_CONTENDED))
        enqueue(bucket, thread, QUEUED_TO_ENTER);
    bucket_unlock(bucket);
}

static bool spin_to_acquire(Object *object) {
    for (int i = 0; i < SPINS; i++) {
        if (try_acquire(object)) return true;
        __builtin_ia32_pause();
    }
    return false;
}

__attribute__((noinline)) static void release_contended(Object *object) {
    Bucket *bucket = bucket_lock(object);
    Thread *next = find_queued(bucket->first, object, QUEUED_TO_ENTER);
    object->status &= ~(uint32_t)(STATUS_LOCKED | STATUS_CONTENDED);
    if (next) {
        dequeue(bucket, next);
        const bool has_others = find_queued(next->next_in_queue, object, QUEUED_TO_ENTER);
        next->queue_state = has_others ? WOKEN_AHEAD_OF_OTHERS : NOT_QUEUED;
    }
    bucket_unlock(bucket);
    if (next) sleep_wake(next);
}

static inline void release(Object *object) {
    uint32_t status = atomic_load_explicit(&object->status, memory_order_relaxed);
    while (!(status & STATUS_CONTENDED))
        if (atomic_compare_exchange_weak(&object->status, &status, status & ~(uint32_t)STATUS_LOCKED)) return;
    release_contended(object);
}

static void note_blocked(Thread *thread) {
    thread->blocked_count++;
    thread_set_status(thread, THREAD_BLOCKED);
}

// Takes the thread's `awaited`, for which it may be queued already.
static void contend(Thread *thread, bool is_counted) {
    int64_t blocked_since = 0;
    bool left_others = false;
    while (true) {
        const uint32_t seen = thread->wakeups;
        const QueueState state = thread->queue_state;
        if (state == QUEUED_TO_ENTER) {
            if (!blocked_since) {
                blocked_since = clock_nanos();
                if (!is_counted) note_blocked(thread);
            }
            sleep_until(thread, seen, NO_DEADLINE);
            continue;
        }
        left_others |= state == WOKEN_AHEAD_OF_OTHERS;
        if (spin_to_acquire(thread->awaited)) break;
        queue_to_enter(thread);
    }
    if (left_others) thread->awaited->status |= STATUS_CONTENDED;
    if (blocked_since) thread->blocked_nanos += clock_nanos() - blocked_since;
    thread->queue_state = NOT_QUEUED;
}

// A notified thread was marked as blocked by its notifier.
static void acquire_awaited(Thread *thread, bool was_notified) {
    contend(thread, was_notified);
    // A thread that was suspended meanwhile passes the lock on, or it would hold up all the others.
    while (UNLIKELY(thread->requests & REQUEST_SUSPEND)) {
        release(thread->awaited);
        sleep_while_suspended(thread);
        contend(thread, false);
    }
    thread->awaited = NULL;
    thread_set_status(thread, THREAD_RUNNABLE);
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
    return (object->status & STATUS_LOCKED) && thread->awaited != object &&
           (newest_entry(&thread->stack, 0, object) || find_jni_lock(thread, object));
}

void monitor_enter(Object *object) {
    Thread *thread = thread_current();
    const bool is_acquired = try_acquire(object);
    const bool is_recursive = !is_acquired && monitor_is_held(thread, object);
    monitor_push_held(thread, (HeldLock){ref_encode(object), is_recursive});
    if (LIKELY(is_acquired || is_recursive)) return;
    thread->awaited = object;
    acquire_awaited(thread, false);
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
        thread->awaited = object;
        acquire_awaited(thread, false);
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

// Returns whether the thread was notified, and otherwise takes it out of the queue.
static bool await_notification(Thread *thread, int64_t deadline, bool is_interruptible) {
    for (uint32_t seen; seen = thread->wakeups, thread->queue_state == QUEUED_TO_BE_NOTIFIED;) {
        const bool is_interrupted = is_interruptible && sleep_is_disturbed(thread);
        if (!is_interrupted && (deadline == NO_DEADLINE || clock_nanos() < deadline)) {
            sleep_until(thread, seen, deadline);
            continue;
        }
        Bucket *bucket = bucket_lock(thread->awaited);
        const bool gives_up = thread->queue_state == QUEUED_TO_BE_NOTIFIED;
        if (gives_up) {
            dequeue(bucket, thread);
            thread->queue_state = NOT_QUEUED;
        }
        bucket_unlock(bucket);
        return !gives_up;
    }
    return true;
}

// Gives up the lock meanwhile. Returns whether the thread was notified.
static bool wait_on(Thread *thread, Object *object, int64_t millis, bool is_interruptible) {
    const int64_t start = sleep_begin(thread, millis ? THREAD_IN_TIMED_WAIT : THREAD_IN_WAIT);
    thread->awaited = object;
    Bucket *bucket = bucket_lock(object);
    enqueue(bucket, thread, QUEUED_TO_BE_NOTIFIED);
    bucket_unlock(bucket);
    release(object);
    const int64_t deadline = millis ? sleep_deadline(millis, 1000000) : NO_DEADLINE;
    const bool was_notified = await_notification(thread, deadline, is_interruptible);
    acquire_awaited(thread, was_notified);
    sleep_end(thread, start);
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
    if (!wait_on(thread, *object, millis, true)) sleep_throw_if_disturbed(thread, NULL);
}

void monitor_wait_uninterruptibly(Handle object) {
    wait_on(thread_current(), *object, 0, false);
}

void monitor_notify(Object *object, bool all) {
    // Waiting gives an object a hash.
    if (!check_owner(thread_current(), object) || !(object->status >> STATUS_HASH_SHIFT)) return;
    Bucket *bucket = bucket_lock(object);
    for (Thread *waiter = bucket->first; (waiter = find_queued(waiter, object, QUEUED_TO_BE_NOTIFIED));) {
        note_blocked(waiter);
        waiter->queue_state = QUEUED_TO_ENTER;
        object->status |= STATUS_CONTENDED;
        if (!all) break;
    }
    bucket_unlock(bucket);
}
