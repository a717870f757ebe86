// Finds the stacks behind the library's continuations and threads. Nothing here collects.
#pragma once

#include "runtime/continuations/continuation.h"

// These take a jdk.internal.vm.Continuation.
bool java_continuation_has_scope(const Object *continuation, const Object *scope);
Object *java_continuation_parent(const Object *continuation);
// NULL unless it has started and is parked.
const JavaStack *java_continuation_parked_stack(const Object *continuation);

// The rest need the world to be stopped.

bool java_thread_is_virtual(const Object *java_thread);
// The thread that has mounted a virtual thread's stack, or NULL.
const Thread *java_thread_carrier(const Object *virtual_thread);
// The innermost stack of a platform thread, which for a carrier lies under its virtual thread's, or of a virtual thread
// that is mounted. Otherwise NULL.
const JavaStack *java_thread_running_stack(const Object *java_thread);
// The stack of a virtual thread that is parked, or NULL.
const JavaStack *java_thread_parked_stack(const Object *virtual_thread);
