// The task stacks that every phase of a collection runs on, and the threads that share them.
#pragma once

#include "gc/scan.h"

#define MAX_WORKERS 256
// A step does about this many small tasks, and takes this many slots of an array at a time.
#define TASKS_PER_STEP 256
#define SLICE_SLOTS 128

// A heap address, with the kind in its low bits and a count above it.
typedef uint64_t Task;

typedef enum {
    TASK_ITEM,  // One slot or object, as the phase sees fit. The task is just its address.
    TASK_SLOTS, // Consecutive references.
    TASK_CARDS, // Consecutive cards' worth of the heap.
    TASK_PARTS, // Consecutive calls for work_each, numbered as if they were slots from address zero.
} TaskKind;

enum { TASK_KIND_MASK = 3, TASK_COUNT_SHIFT = 32 + REF_SHIFT, TASK_MAX_COUNT = (1 << (64 - TASK_COUNT_SHIFT)) - 1 };

typedef struct {
    Task *base, *top, *limit;
} TaskStack;

typedef struct {
    _Alignas(64) TaskStack tasks;
    bool is_alone; // No other thread is working, so until the next task none needs atomic operations.
} Worker;

// The first is the thread that called work_begin.
extern Worker workers[MAX_WORKERS];
extern _Thread_local Worker *current_worker __attribute__((tls_model("initial-exec")));

// Does a few microseconds of the worker's tasks, starting with the one on top.
typedef void WorkStep(Worker *worker);
typedef void WorkPart(size_t index, void *context);
typedef void WorkPiece(void *start, size_t size);

void work_initialize(void);
// Ends the helper threads.
void work_release(void);

// Takes the workers for a job of one or more phases, unless another thread has them. Waking a helper pays only in a job
// of some length, so none is woken for the first `solo_nanos`.
bool work_begin(int64_t solo_nanos);
void work_end(void);

// Says how tasks are done from now on.
void work_set_step(WorkStep *step);
// Runs the first worker's tasks, and all that they lead to.
void work_run(void);
// The same with a call of `part` for each index below `count`, which may push tasks on the current worker's stack.
void work_each(size_t count, WorkPart *part, void *context);
// The same with a call for each piece of some memory, which is cut at the multiples of a power of two.
void work_each_piece(char *start, size_t size, size_t piece_bytes, WorkPiece *piece);
// The processor time of the calling thread, and that which the helpers have spent on tasks.
int64_t work_clock(void);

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

ALWAYS_INLINE bool tasks_top_is(const TaskStack *tasks, TaskKind kind) {
    return tasks->top != tasks->base && task_kind(tasks->top[-1]) == kind;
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
