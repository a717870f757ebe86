// Work stealing with private stacks.
//
// A worker pushes and pops without any synchronization. Between two steps it looks whether some thread has nothing
// to do, and if so puts the older half of its stack on offer, where an idle thread steals it. The oldest tasks tend to
// be the largest. Each worker has its own place for an offer, so the number of busy threads can double at each step.
//
// `holders` counts the stacks that have tasks, the offers among them. A worker that sees a count of one is alone until
// it makes an offer itself, and the phase is over at zero. So helpers never check in or out: a short collection
// wakes nobody, and nobody waits for a helper that the kernel has not scheduled.
#include "gc/work.h"

#include "base/counters.h"
#include "base/flags.h"
#include "base/plain_thread.h"
#include "gc/spaces/spaces.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

// An idle thread spins for this long before it gives up its core.
#define SPIN_NANOS 100000
#define FIRST_STACK_TASKS 1024
#define LARGEST_KEPT_STACK_TASKS 65536

typedef struct {
    size_t count;
    Task tasks[];
} Offer;

Worker workers[MAX_WORKERS];
_Thread_local Worker *current_worker = workers;

static struct {
    pthread_mutex_t start_lock;
    pthread_t helpers[MAX_WORKERS];
    atomic_int helper_count;
    atomic_bool is_releasing, is_taken;
    WorkStep *step;
    WorkPart *part;
    void *part_context;
    int64_t solo_until;
    _Alignas(CACHE_LINE_BYTES) atomic_int holders;
    _Alignas(CACHE_LINE_BYTES) sem_t offer_count; // Whoever takes one off it is sure to find an offer.
    _Atomic int64_t helper_nanos;
    _Alignas(CACHE_LINE_BYTES) Offer *_Atomic offers[MAX_WORKERS];
} pool = {.start_lock = PTHREAD_MUTEX_INITIALIZER};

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
    size_t unit = range.kind == TASK_CARDS ? CARD_BYTES : sizeof(Ref);
    return (Range){range.kind, (void *)((uintptr_t)range.start + (skipped * unit)), range.count - skipped};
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

static void *run_helper(void *worker);

// If the thread cannot be made, the others take the offer.
static void start_helper_if_needed(void) {
    if (pool.holders <= pool.helper_count + 1) return;
    pthread_mutex_lock(&pool.start_lock);
    int count = pool.helper_count;
    if (pool.holders > count + 1 && plain_thread_start(&pool.helpers[count], run_helper, &workers[count + 1]))
        pool.helper_count++;
    pthread_mutex_unlock(&pool.start_lock);
}

static bool is_offer_wanted(const Worker *worker) {
    return pool.holders < flags.ParallelGCThreads && !pool.offers[worker - workers];
}

static void offer_oldest(Worker *worker, size_t given) {
    int holders = pool.holders;
    if (holders >= flags.ParallelGCThreads || !atomic_compare_exchange_strong(&pool.holders, &holders, holders + 1))
        return;
    TaskStack *tasks = &worker->tasks;
    Offer *offer = memory_resize(NULL, sizeof(Offer) + (given * sizeof(Task)));
    offer->count = given;
    memcpy(offer->tasks, tasks->base, given * sizeof(Task));
    tasks->top -= given;
    memmove(tasks->base, tasks->base + given, task_count(tasks) * sizeof(Task));
    pool.offers[worker - workers] = offer;
    sem_post(&pool.offer_count);
    start_helper_if_needed();
    COUNT("gc.offers");
}

// The caller has taken one off the count. It looks at its own offer first.
static void steal(Worker *worker) {
    Offer *offer = NULL;
    for (ptrdiff_t i = worker - workers; !offer; i = (i + 1) % flags.ParallelGCThreads)
        if (pool.offers[i]) offer = atomic_exchange(&pool.offers[i], NULL);
    for (size_t i = 0; i < offer->count; i++) tasks_push(&worker->tasks, offer->tasks[i]);
    free(offer);
}

static void drain(Worker *worker) {
    bool is_worth_sharing = false;
    while (task_count(&worker->tasks)) {
        // A part may be long, so the others are put on offer before it starts.
        bool is_part = task_kind(worker->tasks.top[-1]) == TASK_PARTS;
        size_t index = is_part ? (uintptr_t)tasks_pop_range(&worker->tasks, 1).start / sizeof(Ref) : 0;
        size_t half = (task_count(&worker->tasks) + is_part) / 2;
        if (half && is_offer_wanted(worker)) {
            is_worth_sharing = is_worth_sharing || clock_nanos() > pool.solo_until;
            if (is_worth_sharing) offer_oldest(worker, half);
        }
        worker->is_alone = pool.holders == 1;
        if (is_part)
            pool.part(index, pool.part_context);
        else
            pool.step(worker);
    }
    if (worker->tasks.limit - worker->tasks.base > LARGEST_KEPT_STACK_TASKS) {
        free(worker->tasks.base);
        worker->tasks = (TaskStack){0};
    }
    pool.holders--;
}

// Spins for a while, and returns whether it has taken one off the count of offers.
static bool spin_for_offer(const Worker *worker) {
    int64_t deadline = clock_nanos() + SPIN_NANOS;
    // A helper stays for the next phase.
    while ((pool.holders || (worker != workers && pool.is_taken)) && clock_nanos() < deadline) {
        if (sem_trywait(&pool.offer_count) == 0) return true;
        __builtin_ia32_pause();
    }
    return false;
}

static void *run_helper(void *worker) {
    pthread_setname_np(pthread_self(), "GC worker");
    current_worker = worker;
    for (;;) {
        if (!spin_for_offer(worker) && sem_wait(&pool.offer_count) != 0) continue;
        if (pool.is_releasing) return NULL;
        int64_t start = clock_thread_nanos();
        steal(worker);
        drain(worker);
        pool.helper_nanos += clock_thread_nanos() - start;
    }
}

void work_initialize(void) {
    sem_init(&pool.offer_count, false, 0);
    workers->is_alone = true;
}

void work_release(void) {
    pool.is_releasing = true;
    for (int i = 0; i < pool.helper_count; i++) sem_post(&pool.offer_count);
    while (pool.helper_count) pthread_join(pool.helpers[--pool.helper_count], NULL);
    pool.is_releasing = false;
    sem_destroy(&pool.offer_count);
}

bool work_begin(int64_t solo_nanos) {
    if (pool.is_taken || atomic_exchange(&pool.is_taken, true)) return false;
    pool.solo_until = clock_nanos() + solo_nanos;
    return true;
}

void work_end(void) {
    pool.is_taken = false;
}

void work_set_step(WorkStep *step) {
    pool.step = step;
}

void work_run(void) {
    if (!task_count(&workers->tasks)) return;
    pool.holders = 1;
    drain(workers);
    while (pool.holders) {
        if (spin_for_offer(workers)) {
            steal(workers);
            drain(workers);
        } else if (pool.holders) {
            sched_yield();
        }
    }
    workers->is_alone = true;
}

void work_each(size_t count, WorkPart *part, void *context) {
    if (!count) return;
    pool.part = part;
    pool.part_context = context;
    workers->tasks = tasks_with_range(workers->tasks, (Range){TASK_PARTS, NULL, count});
    work_run();
    pool.part_context = NULL;
}

typedef struct {
    WorkPiece *piece;
    char *start, *end;
    size_t piece_bytes;
} Pieces;

static void do_piece(size_t index, void *context) {
    const Pieces *pieces = context;
    char *start = pieces->start - ((uintptr_t)pieces->start % pieces->piece_bytes) + (index * pieces->piece_bytes);
    char *end = MIN(start + pieces->piece_bytes, pieces->end);
    start = MAX(start, pieces->start);
    pieces->piece(start, (size_t)(end - start));
}

void work_each_piece(char *start, size_t size, size_t piece_bytes, WorkPiece *piece) {
    size_t count = align_up(((uintptr_t)start % piece_bytes) + size, piece_bytes) / piece_bytes;
    work_each(count, do_piece, &(Pieces){piece, start, start + size, piece_bytes});
}

int64_t work_clock(void) {
    return clock_thread_nanos() + pool.helper_nanos;
}
