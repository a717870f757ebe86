// The task stacks that every phase of a collection runs on, and the threads that share them.
#pragma once

#include "base/vec.h"
#include "gc/collect/scan.h"

#define MAX_WORKERS 64
// A step does about this many small tasks, and takes this many slots of an array at a time.
#define TASKS_PER_STEP 256
#define SLICE_SLOTS 128

// A heap address, with the kind in its low bits and a count above it.
typedef uint64_t Task;

typedef enum {
    TASK_ITEM,  // One slot or object, as the phase sees fit. The task is just its address.
    TASK_SLOTS, // Consecutive references.
    TASK_CARDS, // Consecutive cards' worth of the heap.
} TaskKind;

enum { TASK_KIND_MASK = 3, TASK_COUNT_SHIFT = 32 + REF_SHIFT, TASK_MAX_COUNT = (1 << (64 - TASK_COUNT_SHIFT)) - 1 };

typedef struct {
    Task *base, *top, *limit;
} TaskStack;

typedef struct {
    _Alignas(64) TaskStack tasks;
    VEC(Object *) discovered; // References whose referents this worker has left alone.
} Worker;

// The first is the thread that stopped the world.
extern Worker workers[MAX_WORKERS];

// Does a few microseconds of the worker's tasks, of which there is at least one. While `alone`, no other thread is
// working, so the step needs no atomic operations.
typedef void WorkStep(Worker *worker, bool alone);

// Runs the first worker's tasks, and all that they lead to.
void work_run(WorkStep *step);
// The processor time of the calling thread, and that which the helpers have spent on tasks.
int64_t work_clock(void);
// Ends the helper threads.
void work_release(void);

// It takes and returns values so that a hot loop can keep its stack in registers.
TaskStack tasks_grown(TaskStack tasks, size_t extra);

ALWAYS_INLINE void tasks_reserve(TaskStack *tasks, size_t extra) {
    if (UNLIKELY((size_t)(tasks->limit - tasks->top) < extra)) *tasks = tasks_grown(*tasks, extra);
}

ALWAYS_INLINE void tasks_push(TaskStack *tasks, Task task) {
    tasks_reserve(tasks, 1);
    *tasks->top++ = task;
}

static inline TaskKind task_kind(Task task) {
    return (TaskKind)(task & TASK_KIND_MASK);
}

ALWAYS_INLINE bool tasks_have_item(const TaskStack *tasks) {
    return tasks->top != tasks->base && task_kind(tasks->top[-1]) == TASK_ITEM;
}

ALWAYS_INLINE void *tasks_pop_item(TaskStack *tasks) {
    return (void *)*--tasks->top;
}

typedef struct {
    TaskKind kind;
    void *start;
    size_t count;
} Range;

// Returns the stack with the range on it.
TaskStack tasks_with_range(TaskStack tasks, Range range);
// Pops the first part of the range on top, at most `most` long. The rest stays, in halves that others can steal.
Range tasks_pop_range(TaskStack *tasks, size_t most);
