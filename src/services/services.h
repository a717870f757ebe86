// What the VM does for the library apart from classes and objects: threads, signals, time and memory.
// Unless it says otherwise, a function here needs a running thread, may collect, and fails with an exception pending.
#pragma once

#include "src/entry.h"
#include "src/library/builtins.h"

extern const BuiltinEntry service_builtins[], continuation_builtins[], virtual_thread_builtins[];

// Makes the first thread groups, and the java.lang.Thread of the calling thread.
void java_threads_initialize(void);
// Gives the calling thread a java.lang.Thread. The name and the group may be NULL.
bool java_thread_attach(const char *name, Handle group, bool is_daemon);
// Starts a daemon in the system group that runs C code.
void java_thread_start_service(const char *name, void (*body)(void));
// Reports the calling thread's pending exception, ends its java.lang.Thread and wakes those that join it.
void java_thread_finish(void);
// Waits until every thread but the caller is a daemon.
void java_threads_await_last(void);

// Whether it has a java.lang.Thread that has started and not ended. Never collects.
bool java_thread_is_alive(const Thread *thread);
// Lasts until the enclosing HANDLE_SCOPE ends. Never collects.
const char *java_thread_name(const Object *java_thread);

typedef struct {
    int64_t started, live, daemons, peak;
    uint64_t allocated_by_ended; // In bytes.
} ThreadCounts;

// These need no attached thread.
ThreadCounts java_thread_counts(void);
void java_threads_reset_peak(void);
int64_t time_of_day_millis(void);
void signals_install(void);

void signals_start_dispatcher(void);

// Appends a frame as a stack trace shows it: "java.lang.Thread.run(java.base@17/Thread.java:840)". Never collects.
void frame_append_description(Text *text, const Method *method, int bci);

// The natives of jdk.internal.perf.Perf.
Builtin perf_create_long, perf_create_byte_array, perf_attach, perf_counter, perf_frequency;
