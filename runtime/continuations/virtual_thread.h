// How a java.lang.VirtualThread leaves its carrier while it waits for a monitor, where the JDK provides for that.
//
// The VM sets the thread's state and yields. The library's scheduler does the rest, and runs the thread again when it
// has been unblocked, has been interrupted in a wait, or its time is up. It may also do so for no reason.
#pragma once

#include "runtime/continuations/continuation.h"

// Whether the thread is running a virtual thread that can do so now.
bool virtual_thread_can_unmount(const Thread *thread);

// These yield the current virtual thread, and may return on another carrier. A timeout of zero waits for ever.
void virtual_thread_block(void);
void virtual_thread_wait(int64_t millis);

// None of these collects. A thread that is notified goes from waiting to being blocked.
void virtual_thread_expect_notification(Object *virtual_thread);
void virtual_thread_notify(Object *virtual_thread);
void virtual_thread_unblock(Object *virtual_thread);

// Waits for threads to be unblocked, and returns the first of a list that is linked through their `next` fields.
Object *virtual_threads_take_unblocked(void);
void virtual_threads_visit_roots(RootVisitor *visit);

// The state of one that is not mounted.
ThreadStatus virtual_thread_status(const Object *virtual_thread);
