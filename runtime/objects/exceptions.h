// Throwing from C. An exception is left pending on the thread, and each caller returns until Java code is reached.
#pragma once

#include "runtime/classes/class.h"
#include "runtime/threads/thread.h"

static inline bool exception_pending(void) {
    return thread_current()->exception != NULL;
}

bool exception_pending_is(const Class *klass);
// Clears the pending exception and returns it, or NULL.
Object *exception_take(void);
// For an attempt that has a slower way to fall back on. Clears the pending exception, if any, unless it has nothing to
// do with what was attempted, as with exhausted memory or Thread.stop.
void exception_drop_if_repeatable(void);
void throw_object(Object *exception);

// These construct the exception, so they may collect. `name` is a boot class's; without a slash it is in java.lang.
void throw_new(const char *name, const char *format, ...) PRINTF_LIKE(2);
void throw_without_message(const char *name);
// The message may be NULL.
void throw_with_cause(const char *name, Handle cause, const char *message);

// These two run no Java code and work when memory or stack is exhausted.
void throw_out_of_memory(const char *message);
void throw_stack_overflow(void);
// Sets aside what they need, once the library can construct errors.
bool exceptions_initialize(void);

// The exceptions that instructions raise.
void throw_null_pointer(void);
void throw_index_out_of_bounds(int32_t index, int32_t length);
void throw_class_cast(const Class *actual, const Class *wanted);
void throw_not_implemented_interface(const Class *actual, const Class *interface);
void throw_foreign_receiver(const Class *actual, const Class *interface); // Of an invokespecial in the interface.

// Throws StackOverflowError and returns false if the native stack is nearly full. For C code that recurses.
bool stack_has_room(void);
