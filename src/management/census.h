// What every Java thread was doing at one moment: its frames, its locks and what it waited for.
#pragma once

#include "base/map.h"
#include "runtime/objects/backtrace.h"
#include "src/entry.h"

// The depth of a monitor that JNI entered.
#define NO_FRAME (-1)

typedef struct {
    Handle object;
    int32_t depth; // Of the frame that entered it.
} LockedMonitor;

typedef struct ThreadRecord {
    Handle thread;
    int64_t id;
    ThreadStatus status;
    bool in_native;
    Handle awaited;             // The monitor that it enters or waits on, or its park blocker.
    Handle owner;               // The java.lang.Thread that holds `awaited`.
    struct ThreadRecord *rival; // The record of that owner, if the thread cannot go on until it lets go.
    int64_t cpu_nanos, blocked_count, blocked_nanos, waited_count, waited_nanos;
    VEC(BacktraceEntry) frames;   // Newest first.
    VEC(LockedMonitor) monitors;  // Newest first.
    VEC(Handle) synchronizers;    // The locks of java.util.concurrent that it holds.
    struct ThreadRecord *carried; // The virtual thread that it has mounted, for which it counts as waiting.
} ThreadRecord;

// Oldest thread first. Its handles belong to the scope in which it was taken.
typedef VEC(ThreadRecord) Census;

typedef struct {
    int32_t max_depth;       // Negative for whole stacks.
    bool find_synchronizers; // This reads the whole heap.
    const Map *only;         // A set of ids. If there is one, all other threads are left out.
    bool reads_clocks;       // For `cpu_nanos`, which takes a system call for each thread.
    bool hides_frames;       // Those that an exception leaves out.
} CensusDetail;

// Stops the world, so it may collect.
Census census_take(CensusDetail detail);
// The same for one virtual thread, and empty unless that is alive. `carrier` gets its carrier, or NULL.
Census census_take_virtual(Handle virtual_thread, Handle *carrier);
void census_free(Census *census);

// The frames as a StackTraceElement[]. It may collect, and fails with an exception pending.
Handle census_stack_trace(const ThreadRecord *record);
// Keeps the monitors that the thread really holds, which the one it waits on is not.
void census_keep_held_monitors(ThreadRecord *record);

// One thread of each cycle of rivals.
typedef VEC(ThreadRecord *) Deadlocks;
Deadlocks census_find_deadlocks(const Census *census, bool monitors_only);

static inline int64_t java_thread_id(const Thread *thread) {
    return OBJECT_FIELD(const int64_t, thread->object, OFFSET(Thread, tid));
}

// The processor time of a listed thread, which the caller keeps from ending. It is -1 if the OS does not say.
int64_t thread_cpu_nanos(const Thread *thread, bool with_system_time);
