// Closes a shared arena, whose memory other threads may be using.
//
// The library has marked the arena's scope as closed, so every access that starts from now on fails. What is left is to
// wait for the accesses that are past that check, and to stop compiled code from relying on a check made earlier.
#include "runtime/frames/compiled_frame.h"
#include "runtime/threads/safepoint.h"
#include "runtime/threads/sleep.h"
#include "src/foreign/foreign.h"

#define FIRST_PAUSE_NANOS 10000
#define LONGEST_PAUSE_NANOS 10000000

typedef VEC(Thread *) ThreadList;

static bool is_accessing(const Thread *thread, const Object *scope) {
    for (Walker walker = walker_start(thread); walker_next(&walker);) {
        if (!(walker.method->hints & HINT_SCOPED)) continue;
        for (int slot = 0; slot < walker.method->max_locals; slot++) {
            Value value;
            if (walker_read_slot(&walker, slot, &value) == T_REF && value.ref == scope) return true;
        }
    }
    return false;
}

// A compiled loop may have checked the scope once, before it started. Frames that wait for a call check it again, and
// so do all those of a parked continuation.
static void deoptimize_newest_frame(Thread *thread) {
    Walker walker = walker_start(thread);
    if (walker_next(&walker) && walker.is_compiled) compiled_frame_doom(&thread->stack, &walker.compiled);
}

static bool is_listed(const ThreadList *list, const Thread *thread) {
    VEC_EACH (listed, list) {
        if (*listed == thread) return true;
    }
    return false;
}

// Looks at the suspects, or at all threads the first time. A thread that has once been seen outside is no danger.
static ThreadList find_accessing(Handle scope, const ThreadList *suspects) {
    ThreadList accessing = {0};
    safepoint_begin();
    THREAD_EACH (thread) {
        if (suspects && !is_listed(suspects, thread)) continue;
        if (is_accessing(thread, *scope)) vec_push(&accessing, thread);
        if (!suspects) deoptimize_newest_frame(thread);
    }
    safepoint_end();
    return accessing;
}

// Some JDKs take a result, which says that the scope could be closed.
static Value close_scope(Value *args) {
    Thread *self = thread_current();
    ThreadList accessing = find_accessing(&args[1].ref, NULL);
    for (int64_t pause = FIRST_PAUSE_NANOS; accessing.count; pause = MIN(2 * pause, LONGEST_PAUSE_NANOS)) {
        sleep_until(self, self->wakeups, sleep_deadline(pause, 1));
        ThreadList suspects = accessing;
        accessing = find_accessing(&args[1].ref, &suspects);
        vec_free(&suspects);
    }
    return (Value){.j = true};
}

#define SCOPED_MEMORY_ACCESS "jdk/internal/misc/ScopedMemoryAccess"

const BuiltinEntry scope_builtins[] = {
    {SCOPED_MEMORY_ACCESS, "registerNatives", NULL, builtin_nothing},
    {SCOPED_MEMORY_ACCESS, "closeScope0", NULL, close_scope},
    {0},
};
