// Work stealing with private stacks.
//
// A worker pushes and pops without any synchronization. Between two steps it looks whether some thread has nothing
// to do, and if so puts the older half of its stack on offer, where the first idle thread takes it. The oldest tasks
// tend to be the largest.
//
// `holders` counts the stacks that have tasks, the offer among them. A worker that sees a count of one is alone until
// it makes an offer itself, and the phase is over at zero. So helpers never check in or out: a short collection
// wakes nobody, and nobody waits for a helper that the kernel has not scheduled.
#include "gc/collect/work.h"

#include "base/counters.h"
#include "base/flags.h"
#include "base/plain_thread.h"
#include "gc/spaces/spaces.h"

#include <sched.h>
#include <string.h>

// Waking a helper pays only in a phase that lasts longer than this.
#define SOLO_NANOS 100000
// An idle thread spins for this long before it gives up its core.
#define SPIN_NANOS 100000
#define FIRST_STACK_TASKS 1024
#define LARGEST_KEPT_STACK_TASKS 65536

Worker workers[MAX_WORKERS];

static struct {
    pthread_mutex_t lock; // Guards the offer and the start of helpers.
    pthread_cond_t offer_made;
    TaskStack offer;
    pthread_t helpers[MAX_WORKERS];
    int helper_count;
    atomic_bool releasing;
    WorkStep *step;
    int64_t solo_until;
    _Atomic int64_t helper_nanos;
    _Alignas(CACHE_LINE_BYTES) atomic_bool has_offer;
    atomic_int holders;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .offer_made = PTHREAD_COND_INITIALIZER};

static size_t task_count(const TaskStack *tasks) {
    return (size_t)(tasks->top - tasks->base);
}

TaskStack tasks_grown(TaskStack tasks, size_t extra) {
    size_t count = task_count(&tasks);
    size_t capacity = MAX(2 * (count + extra), FIRST_STACK_TASKS);
    Task *base = memory_resize(tasks.base, capacity * sizeof(Task));
    return (TaskStack){base, base + count, base + capacity};
}

static Range range_after(Range range, size_t skipped) {
    size_t unit = range.kind == TASK_SLOTS ? sizeof(Ref) : CARD_BYTES;
    return (Range){range.kind, (char *)range.start + (skipped * unit), range.count - skipped};
}

TaskStack tasks_with_range(TaskStack tasks, Range range) {
    while (range.count) {
        size_t count = MIN(range.count, TASK_MAX_COUNT);
        tasks_push(&tasks, (uintptr_t)range.start | range.kind | (count << TASK_COUNT_SHIFT));
        range = range_after(range, count);
    }
    return tasks;
}

Range tasks_pop_range(TaskStack *tasks, size_t most) {
    Task task = *--tasks->top;
    uintptr_t start = task & (((Task)1 << TASK_COUNT_SHIFT) - 1) & ~(Task)TASK_KIND_MASK;
    Range range = {task_kind(task), (void *)start, task >> TASK_COUNT_SHIFT};
    while (range.count > most) {
        *tasks = tasks_with_range(*tasks, range_after(range, range.count / 2));
        range.count /= 2;
    }
    return range;
}

static void *run_helper(void *argument);

// If the thread cannot be made, the others take the offer.
static void start_helper(void) {
    Worker *worker = &workers[pool.helper_count + 1];
    if (plain_thread_start(&pool.helpers[pool.helper_count], run_helper, worker)) pool.helper_count++;
}

static bool is_offer_wanted(void) {
    return !pool.has_offer && pool.holders < flags.ParallelGCThreads;
}

static void offer_half(TaskStack *tasks) {
    if (pthread_mutex_trylock(&pool.lock) != 0) return;
    if (is_offer_wanted()) {
        size_t given = task_count(tasks) / 2;
        tasks_reserve(&pool.offer, given);
        memcpy(pool.offer.base, tasks->base, given * sizeof(Task));
        pool.offer.top += given;
        tasks->top -= given;
        memmove(tasks->base, tasks->base + given, task_count(tasks) * sizeof(Task));
        if (++pool.holders > pool.helper_count + 1) start_helper();
        pool.has_offer = true;
        COUNT("gc.offers");
    }
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_signal(&pool.offer_made);
}

static bool take_offer(Worker *worker, bool wait) {
    pthread_mutex_lock(&pool.lock);
    while (wait && !pool.has_offer && !pool.releasing) pthread_cond_wait(&pool.offer_made, &pool.lock);
    bool taken = pool.has_offer;
    if (taken) {
        TaskStack empty = worker->tasks;
        worker->tasks = pool.offer;
        pool.offer = empty;
        pool.has_offer = false;
    }
    pthread_mutex_unlock(&pool.lock);
    return taken;
}

static void drain(Worker *worker) {
    bool worth_sharing = false;
    while (task_count(&worker->tasks)) {
        pool.step(worker, pool.holders == 1);
        if (task_count(&worker->tasks) < 2 || !is_offer_wanted()) continue;
        worth_sharing = worth_sharing || clock_nanos() > pool.solo_until;
        if (worth_sharing) offer_half(&worker->tasks);
    }
    if (worker->tasks.limit - worker->tasks.base > LARGEST_KEPT_STACK_TASKS) {
        free(worker->tasks.base);
        worker->tasks = (TaskStack){0};
    }
    pool.holders--;
}

// Spins for a while. Returns whether there is an offer.
static bool await_offer(void) {
    int64_t deadline = clock_nanos() + SPIN_NANOS;
    while (!pool.has_offer && pool.holders && clock_nanos() < deadline) __builtin_ia32_pause();
    return pool.has_offer;
}

static void *run_helper(void *argument) {
    pthread_setname_np(pthread_self(), "GC worker");
    while (!pool.releasing) {
        if (!take_offer(argument, !await_offer())) continue;
        int64_t start = clock_thread_nanos();
        drain(argument);
        pool.helper_nanos += clock_thread_nanos() - start;
    }
    return NULL;
}

int64_t work_clock(void) {
    return clock_thread_nanos() + pool.helper_nanos;
}

void work_run(WorkStep *step) {
    if (!task_count(&workers->tasks)) return;
    pool.step = step;
    pool.solo_until = clock_nanos() + SOLO_NANOS;
    pool.holders = 1;
    drain(workers);
    while (pool.holders) {
        if (await_offer() && take_offer(workers, false))
            drain(workers);
        else if (pool.holders)
            sched_yield();
    }
}

void work_release(void) {
    pthread_mutex_lock(&pool.lock);
    pool.releasing = true;
    pthread_cond_broadcast(&pool.offer_made);
    pthread_mutex_unlock(&pool.lock);
    while (pool.helper_count) pthread_join(pool.helpers[--pool.helper_count], NULL);
    pool.releasing = false;
}
