// What every Java thread was doing at one moment: its frames, its locks and what it waited for.
#pragma once

#include "runtime/objects/backtrace.h"
#include "src/entry.h"

// The depth of a monitor that JNI entered.
#define NO_FRAME (-1)

typedef struct {
    Handle object;
    int32_t depth; // Of the frame that entered it.
} LockedMonitor;

typedef struct ThreadSnapshot {
    Handle thread;
    int64_t id;
    ThreadStatus status;
    bool in_native;
    Handle awaited;               // The monitor that it enters or waits on, or its park blocker.
    Handle owner;                 // The java.lang.Thread that holds `awaited`.
    struct ThreadSnapshot *rival; // The snapshot of that owner, if the thread cannot go on until it lets go.
    int64_t cpu_nanos, blocked_count, blocked_nanos, waited_count, waited_nanos;
    VEC(BacktraceEntry) frames;     // Newest first.
    VEC(LockedMonitor) monitors;    // Newest first.
    VEC(Handle) synchronizers;      // The locks of java.util.concurrent that it holds.
    struct ThreadSnapshot *carried; // The virtual thread that it has mounted, for which it counts as waiting.
} ThreadSnapshot;

// Oldest thread first. Its handles belong to the scope in which it was taken.
typedef VEC(ThreadSnapshot) Snapshot;

typedef struct {
    int32_t max_depth;       // Negative for whole stacks.
    bool find_synchronizers; // This reads the whole heap.
    Handle only;             // If there is one, the stacks of all other threads are left out.
    bool hides_frames;       // Those that an exception leaves out.
} SnapshotDetail;

// Stops the world, so it may collect.
Snapshot snapshot_take(SnapshotDetail detail);
// The same for one virtual thread, and empty unless that is alive. `carrier` gets its carrier, or NULL.
Snapshot snapshot_take_virtual(Handle virtual_thread, Handle *carrier);
void snapshot_free(Snapshot *snapshot);

// The frames as a StackTraceElement[]. It may collect, and fails with an exception pending.
Handle snapshot_stack_trace(const ThreadSnapshot *record);
// Keeps the monitors that the thread really holds, which the one it waits on is not.
void snapshot_keep_held_monitors(ThreadSnapshot *record);

// One thread of each cycle of rivals.
typedef VEC(ThreadSnapshot *) Deadlocks;
Deadlocks snapshot_find_deadlocks(const Snapshot *snapshot, bool monitors_only);

static inline int64_t java_thread_id(const Thread *thread) {
    return OBJECT_FIELD(const int64_t, thread->object, OFFSET(Thread, tid));
}

// The processor time of a listed thread, which the caller keeps from ending. It is -1 if the OS does not say.
int64_t snapshot_cpu_nanos(const Thread *thread, bool with_system_time);
