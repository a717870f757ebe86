// Java's monitors.
//
// An object's header says only that it is locked; the owner is the thread that has it on its lock stack. To enter,
// set STATUS_LOCKED by compare-and-swap and push the object; or, if the stack has it already, push it as recursive.
// Any other case, a full lock stack included, takes the functions here. To leave, pop it. Unless it was recursive,
// clear STATUS_LOCKED by a plain store of its byte, and then call monitor_wake_successors if STATUS_CONTENDED is set.
#pragma once

#include "runtime/threads/thread.h"

// STATUS_LOCKED, as a bit of a byte of the object.
enum {
    LOCK_BYTE_OFFSET = offsetof(Object, status) + (STATUS_OWNED_SHIFT / 8),
    LOCK_BIT = STATUS_LOCKED >> STATUS_OWNED_SHIFT,
};

// May collect while it waits, so the caller's pointer is stale afterwards.
void monitor_enter(Object *object);
// For Java code. A virtual thread may leave its carrier while it waits, and return on another thread.
void monitor_enter_or_yield(Object *object);
// None of the ways to leave collects. These two return false, and throw nothing, if the lock stack does not hold the
// object, or does not hold it above `depth`.
bool monitor_exit(Object *object);
bool monitor_exit_above(Thread *thread, uint32_t depth, const Object *object);
// Leaves every lock above `depth`, and then JNI's locks as well.
void monitor_exit_down_to(Thread *thread, uint32_t depth);
void monitor_exit_all(Thread *thread);
// Follows the release of a contended lock. It never collects.
void monitor_wake_successors(Object *object);
// Puts back an entry that was taken off the lock stack without leaving the lock.
void monitor_push_held(Thread *thread, HeldLock lock);
// JNI's locks outlive frames, so they are kept apart from the lock stack.
void monitor_enter_from_jni(Object *object);
bool monitor_exit_from_jni(Object *object);
bool monitor_is_held(const Thread *thread, const Object *object);

// These throw as Object's methods do. A timeout of zero waits for ever. Waiting may yield, as entering may.
void monitor_wait(Handle object, int64_t millis);
void monitor_notify(Object *object, bool all);
// For the VM's own use of a monitor that it holds. An interrupt stays pending.
void monitor_wait_uninterruptibly(Handle object);
