// The events of classes, the code cache, safepoints and memory. All but the last two do nothing unless the event is
// wanted.
#pragma once

#include "runtime/code/code.h"

// These two also print the lines of -verbose:class. `source` may be NULL.
void event_class_loaded(const Class *klass, const char *source);
// The world is stopped.
void event_class_unloaded(const Class *klass);

// `action` is "install", "retire", "free" or "full". `code` and `reason` may be NULL.
void event_code(const char *action, const Code *code, const char *reason);
// `newcomer` may be NULL.
void event_assumption_broken(const Code *code, Assumption assumption, const Class *newcomer, const char *reason);

// The times are on clock_nanos: when the stop was asked for, and when the last thread had stopped.
void event_safepoint_ended(const char *reason, int64_t asked, int64_t stopped);

// The caller holds threads_lock, which keeps collections away.
void event_memory(void);
