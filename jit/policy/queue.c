// The compile queues. Each tier has its own, with its own threads, so that tier 1 never waits for LLVM.
//
// A method is sighted again and again while it waits, and its rank is the sum of those sightings, fading with time. One
// that has gone quiet sinks, and is then dropped.
//
// Nobody becomes safe or running while holding the lock, so running threads may take it directly.
#include "jit/policy/queue.h"

#include "base/counters.h"
#include "base/flags.h"
#include "jit/policy/ranking.h"
#include "jit/policy/spare_stack.h"
#include "runtime/objects/handles.h"
#include "runtime/threads/safepoint.h"

#include <errno.h>

#define MAX_COMPILERS 4
// A further compiler competes with the program, so it works only while this many requests wait for each other one.
#define BACKLOG_PER_COMPILER 3
#define IDLE_SECONDS 5
#define HALF_LIVES_UNTIL_STALE 6
// LLVM gives way to the program, the collector and tier 1, but still gets on when they keep every core busy.
#define HELPER_NICENESS 5
#define FORCED_WEIGHT 1e12

typedef struct CompileTask {
    Rank rank;
    Sighting sighting;
    int64_t sighted_at;
    Handle mirror; // Keeps an unloadable class alive, once its turn has come.
} Task;

typedef struct {
    struct Queue *queue;
    LlvmClient client;
    pthread_cond_t has_work;
} Compiler;

typedef struct Queue {
    Ranking waiting;
    Compiler compilers[MAX_COMPILERS];
    uint32_t compiler_count, compiler_limit;
    uint32_t task_count; // Waiting or being compiled.
    _Atomic bool is_open;
} Queue;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t task_finished = PTHREAD_COND_INITIALIZER;
static Queue queues[] = {
    [TIER_FAST] = {.waiting.half_life = 40000000},
    [TIER_LLVM] = {.waiting.half_life = 400000000},
};
static QueueWorker *work;
static bool has_one_core;

// Holds the method's task from its request until the end of its compile.
static Task **task_slot(Method *method, Tier tier) {
    return &profile_compile_state(method)->tasks[tier - TIER_FAST];
}

static bool is_needed(const Queue *queue, uint32_t compiler) {
    return queue->is_open && queue->waiting.heap.count > compiler * BACKLOG_PER_COMPILER;
}

static bool is_stale(const Queue *queue, const Task *task) {
    return flags.BackgroundCompilation && !task->sighting.is_forced &&
           clock_nanos() - task->sighted_at > HALF_LIVES_UNTIL_STALE * queue->waiting.half_life;
}

static void wait_for_work(Compiler *compiler) {
    if (!compiler->client.channel) {
        pthread_cond_wait(&compiler->has_work, &lock);
        return;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    if (pthread_cond_clockwait(&compiler->has_work, &lock, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT)
        llvm_disconnect(&compiler->client);
}

// Only a running thread takes a task, so that its class cannot be unloaded meanwhile. Returns NULL if there is none.
static Task *take_task(Compiler *compiler) {
    Queue *queue = compiler->queue;
    pthread_mutex_lock(&lock);
    Task *task = is_needed(queue, compiler - queue->compilers) ? (Task *)ranking_take(&queue->waiting) : NULL;
    pthread_mutex_unlock(&lock);
    const Class *holder = task ? task->sighting.method->holder : NULL;
    if (holder && holder->layout.unloadable) task->mirror = global_handle_new(class_mirror(holder));
    return task;
}

static Task *await_task(Compiler *compiler) {
    Queue *queue = compiler->queue;
    Task *task;
    safepoint_poll();
    while (!(task = take_task(compiler))) {
        thread_become_safe();
        pthread_mutex_lock(&lock);
        while (!is_needed(queue, compiler - queue->compilers)) wait_for_work(compiler);
        pthread_mutex_unlock(&lock);
        thread_become_running();
    }
    if (task->sighting.tier == TIER_LLVM && !is_stale(queue, task)) {
        // The helper loads while the graph is being built. If this fails, so does the compile, which says why.
        thread_become_safe();
        llvm_connect(&compiler->client);
        thread_become_running();
    }
    return task;
}

static void finish(Task *task) {
    pthread_mutex_lock(&lock);
    *task_slot(task->sighting.method, task->sighting.tier) = NULL;
    queues[task->sighting.tier].task_count--;
    pthread_cond_broadcast(&task_finished);
    pthread_mutex_unlock(&lock);
    if (task->mirror) global_handle_free(task->mirror);
    free(task);
}

static void close_queue(Queue *queue) {
    pthread_mutex_lock(&lock);
    queue->is_open = false;
    for (uint32_t i = 0; i < queue->compiler_count; i++) llvm_interrupt(&queue->compilers[i].client);
    pthread_cond_broadcast(&task_finished);
    pthread_mutex_unlock(&lock);
}

static void run_compiler(void *argument) {
    Compiler *compiler = argument;
    while (!llvm_is_broken(&compiler->client)) {
        Task *task = await_task(compiler);
        if (is_stale(compiler->queue, task)) {
            COUNT("jit.stale_requests");
        } else {
            work(&task->sighting, task->sighting.tier == TIER_LLVM ? &compiler->client : NULL);
        }
        finish(task);
    }
    close_queue(compiler->queue);
}

static void start_compiler(Compiler *compiler) {
    Thread *thread = thread_create(64 * KIB);
    if (thread) {
        thread->name = compiler->queue == &queues[TIER_FAST] ? "Tier 1 compiler" : "Tier 2 compiler";
        thread->is_daemon = true;
        if (thread_start(thread, COMPILER_STACK_BYTES, run_compiler, compiler) == 0) return;
        thread_destroy(thread);
    }
    if (compiler == compiler->queue->compilers) close_queue(compiler->queue);
}

// Returns a compiler that is needed and has no thread yet, or NULL.
static Compiler *wake_compilers(Queue *queue) {
    for (uint32_t i = 0; i < queue->compiler_limit && is_needed(queue, i); i++) {
        if (i == queue->compiler_count) return &queue->compilers[queue->compiler_count++];
        pthread_cond_signal(&queue->compilers[i].has_work);
    }
    return NULL;
}

// Returns NULL if the method has a task already.
static Task *add_task(const Sighting *sighting) {
    Task **slot = task_slot(sighting->method, sighting->tier);
    if (*slot) return NULL;
    *slot = memory_zeroed(sizeof(Task));
    (*slot)->sighting = *sighting;
    queues[sighting->tier].task_count++;
    return *slot;
}

// Returns false if the sighting changes nothing, because the method is being compiled or has been forced.
static bool enqueue(const Sighting *sighting, double weight) {
    Queue *queue = &queues[sighting->tier];
    const int64_t now = clock_nanos();
    pthread_mutex_lock(&lock);
    const bool is_new = add_task(sighting);
    Task *task = *task_slot(sighting->method, sighting->tier);
    const bool is_noted = is_new || (task->rank.place && !task->sighting.is_forced);
    if (is_noted) {
        task->sighting = *sighting;
        task->sighted_at = now;
        ranking_notice(&queue->waiting, &task->rank, weight, now);
    }
    Compiler *another = is_new ? wake_compilers(queue) : NULL;
    pthread_mutex_unlock(&lock);
    if (another) start_compiler(another);
    return is_noted;
}

static void await_turn(const Sighting *sighting) {
    Task *const *slot = task_slot(sighting->method, sighting->tier);
    thread_become_safe();
    pthread_mutex_lock(&lock);
    while (*slot && queue_is_open(sighting->tier)) pthread_cond_wait(&task_finished, &lock);
    pthread_mutex_unlock(&lock);
    thread_become_running();
}

static void compile_here(const void *sighting) {
    pthread_mutex_lock(&lock);
    Task *task = add_task(sighting);
    pthread_mutex_unlock(&lock);
    if (!task) return;
    work(sighting, NULL);
    finish(task);
}

void queue_request(const Sighting *sighting, double weight) {
    if (!queue_is_open(sighting->tier)) return;
    // Another thread is only a detour if this one would wait for it, or would share its core.
    const bool stays_here = sighting->tier == TIER_FAST && (!flags.BackgroundCompilation || has_one_core);
    if (stays_here && spare_stack_try_call(compile_here, sighting)) return;
    enqueue(sighting, weight);
    if (!flags.BackgroundCompilation) await_turn(sighting);
}

void queue_force(const Sighting *sighting) {
    for (bool is_queued = false; !is_queued && queue_is_open(sighting->tier);) {
        is_queued = enqueue(sighting, FORCED_WEIGHT);
        await_turn(sighting);
    }
}

static bool is_busy(const Queue *queue) {
    return queue->is_open && queue->task_count;
}

void queue_await_idle(void) {
    thread_become_safe();
    pthread_mutex_lock(&lock);
    while (is_busy(&queues[TIER_FAST]) || is_busy(&queues[TIER_LLVM])) pthread_cond_wait(&task_finished, &lock);
    pthread_mutex_unlock(&lock);
    thread_become_running();
}

static void withdraw(Method *method, Tier tier, bool even_if_forced) {
    Task *const *slot = task_slot(method, tier);
    pthread_mutex_lock(&lock);
    Task *task = *slot && (*slot)->rank.place && (even_if_forced || !(*slot)->sighting.is_forced) ? *slot : NULL;
    if (task) ranking_remove(&queues[tier].waiting, &task->rank);
    pthread_mutex_unlock(&lock);
    if (!task) return;
    COUNT("jit.withdrawn_requests");
    finish(task);
}

void queue_withdraw(Method *method, Tier tier) {
    // A thread that waits for its request expects code.
    if (flags.BackgroundCompilation) withdraw(method, tier, false);
}

void queue_forget_class(const Class *klass) {
    for (Method *method = klass->methods; method < klass->methods + klass->method_count; method++)
        for (Tier tier = TIER_FAST; method->profile && tier <= TIER_LLVM; tier++)
            if (*task_slot(method, tier)) withdraw(method, tier, true);
}

bool queue_is_open(Tier tier) {
    return queues[tier].is_open;
}

static void open_queue(Queue *queue, int compilers, int niceness) {
    queue->compiler_limit = MIN(MAX(compilers, 1), MAX_COMPILERS);
    for (Compiler *compiler = queue->compilers; compiler < queue->compilers + MAX_COMPILERS; compiler++) {
        *compiler = (Compiler){queue, .client.niceness = niceness};
        pthread_cond_init(&compiler->has_work, NULL);
    }
    queue->is_open = true;
}

void queue_start(QueueWorker *worker) {
    const int cores = processor_count();
    work = worker;
    has_one_core = cores == 1;
    if (!flags.TieredCompilation) {
        open_queue(&queues[TIER_LLVM], cores, 0);
        return;
    }
    open_queue(&queues[TIER_FAST], cores / 3, 0);
    if (flags.TieredStopAtLevel >= TIER_LLVM)
        open_queue(&queues[TIER_LLVM], cores / 2, flags.BackgroundCompilation && !has_one_core ? HELPER_NICENESS : 0);
}

void queue_stop(void) {
    close_queue(&queues[TIER_FAST]);
    close_queue(&queues[TIER_LLVM]);
}
