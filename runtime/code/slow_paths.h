// What compiled code calls when a fast path does not apply.
#pragma once

#include "runtime/types.h"

// Slow paths are called through stub_slow_call, at a site with a stack map. They may collect and throw. They take up
// to four integer or reference arguments, and leave any result in the thread's `slow_result`.

// Answers a request to stop, and throws StackOverflowError if the stack is really full.
void slow_poll(void);
void slow_new_instance(Class *klass);
void slow_new_array(Class *array_class, int32_t length);
// The array is of primitives, and the code overwrites so many bytes of its elements at once.
void slow_new_array_to_fill(Class *array_class, int32_t length, size_t filled);
// The lengths are an int[].
void slow_new_multi_array(Class *array_class, Object *lengths);
// The site's state must count the lock as held.
void slow_monitor_enter(Object *object);
void slow_register_finalizer(Object *object);
void slow_throw(Object *exception);
// Throws what a failed check means, with the arguments in brackets: TRAP_NULL_CHECK, TRAP_ZERO_CHECK,
// TRAP_RANGE_CHECK (index, length), TRAP_SIZE_CHECK (length), TRAP_CLASS_CHECK (the object's Class, the wanted Class)
// or TRAP_STORE_CHECK (the value's Class).
void slow_throw_failed_check(int32_t reason, int64_t first, int64_t second);

// Leaf functions are plain C calls that neither collect nor throw.
