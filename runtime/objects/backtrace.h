// The frames that a Throwable remembers.
#pragma once

#include "runtime/types.h"

typedef struct {
    Method *method;
    int bci;
} BacktraceEntry;

// Records the current thread's frames in the throwable's `backtrace` and `depth`, leaving out its own constructors
// and hidden frames. It may collect, runs no Java code, and records nothing if memory is short.
void backtrace_fill(Handle throwable);
BacktraceEntry backtrace_entry(const Object *backtrace, int index);
// Whether the frame that threw was hidden, so that entry 0 is not where the exception came from.
bool backtrace_top_was_hidden(const Object *backtrace);
