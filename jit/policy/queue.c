// The compile queue. A request's priority is the rate at which the interpreter is running its method now, so one
// whose method has gone quiet, perhaps because a compiled caller has inlined it, sinks and is then dropped.
//
// Nobody becomes safe or running while holding the lock, so running threads may take it directly.
#include "jit/policy/queue.h"

#include "base/counters.h"
#include "base/flags.h"
#include "runtime/objects/handles.h"
#include "runtime/threads/safepoint.h"

#include <errno.h>

#define MAX_COMPILERS 4
// A further compiler competes with the program, so it works only while this many requests wait for each other one.
#define BACKLOG_PER_COMPILER 3
#define COMPILER_STACK_BYTES (16 * MIB)
#define IDLE_SECONDS 5
#define MAX_BYTES_PER_CALL 200
#define BYTES_PER_TRIP 100
#define SAMPLE_NANOS 1000000
#define STALE_NANOS 250000000

typedef struct {
    Method *method;
    Handle mirror; // Keeps an unloadable class alive.
    EntryPoint seen_at;
    bool is_awaited;
    uint32_t events; // The method's count at `sampled`.
    int64_t sampled, last_active;
    double rate;
} Task;

typedef struct {
    LlvmClient client;
    pthread_cond_t has_work;
} Compiler;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t task_finished = PTHREAD_COND_INITIALIZER;
static VEC(Task) tasks;
static Compiler compilers[MAX_COMPILERS];
static uint32_t compiler_count, compiler_limit;
static QueueWorker *work;
static _Atomic bool is_stopped;

// Roughly the bytecode that the interpreter has run, modulo 2^32. Small methods thus wait behind their callers,
// which are likely to inline them.
static uint32_t events_of(const Method *method) {
    return (method->calls * MIN(method->code_length, MAX_BYTES_PER_CALL)) + (method->loop_trips * BYTES_PER_TRIP);
}

static void sample(Task *task, int64_t now) {
    if (now - task->sampled < SAMPLE_NANOS) return;
    uint32_t events = events_of(task->method);
    if (events != task->events) task->last_active = now;
    task->rate = (task->rate + (double)(events - task->events) / (double)(now - task->sampled)) / 2;
    task->events = events;
    task->sampled = now;
}

static bool is_stale(const Task *task) {
    return !task->is_awaited && task->sampled - task->last_active > STALE_NANOS;
}

// A stale task is dealt with in no time, and one that a thread waits for holds that thread up.
static bool goes_before(const Task *task, const Task *other) {
    bool is_urgent = task->is_awaited || is_stale(task), other_is_urgent = other->is_awaited || is_stale(other);
    return is_urgent == other_is_urgent ? task->rate > other->rate : is_urgent;
}

static Task remove_best(void) {
    int64_t now = clock_nanos();
    uint32_t best = 0;
    for (uint32_t i = 0; i < tasks.count; i++) {
        sample(&tasks.items[i], now);
        if (goes_before(&tasks.items[i], &tasks.items[best])) best = i;
    }
    Task task = tasks.items[best];
    vec_remove_unordered(&tasks, best);
    return task;
}

static bool is_needed(uint32_t compiler) {
    return !is_stopped && tasks.count > compiler * BACKLOG_PER_COMPILER;
}

static Task await_task(Compiler *compiler) {
    thread_become_safe();
    pthread_mutex_lock(&lock);
    while (!is_needed(compiler - compilers)) {
        if (!compiler->client.channel) {
            pthread_cond_wait(&compiler->has_work, &lock);
            continue;
        }
        struct timespec deadline;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec += IDLE_SECONDS;
        if (pthread_cond_clockwait(&compiler->has_work, &lock, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT)
            llvm_disconnect(&compiler->client);
    }
    Task task = remove_best();
    pthread_mutex_unlock(&lock);
    // The helper loads while the graph is being built. If this fails, so does the compile, which says why.
    if (!is_stale(&task) && flags.TieredStopAtLevel >= TIER_LLVM) llvm_connect(&compiler->client);
    thread_become_running();
    return task;
}

static void finish(const Task *task) {
    pthread_mutex_lock(&lock);
    profile_compile_state(task->method)->is_queued = false;
    pthread_cond_broadcast(&task_finished);
    pthread_mutex_unlock(&lock);
    if (task->mirror) global_handle_free(task->mirror);
}

static void run_compiler(void *argument) {
    Compiler *compiler = argument;
    while (!llvm_is_broken(&compiler->client)) {
        Task task = await_task(compiler);
        if (is_stale(&task)) {
            COUNT("jit.stale_requests");
        } else {
            work(&compiler->client, task.method, task.seen_at);
        }
        finish(&task);
    }
    queue_stop();
}

static void start_compiler(Compiler *compiler) {
    Thread *thread = thread_create(64 * KIB);
    if (thread) {
        thread->name = "Compiler";
        thread->is_daemon = true;
        if (thread_start(thread, COMPILER_STACK_BYTES, run_compiler, compiler) == 0) return;
        thread_destroy(thread);
    }
    if (compiler == compilers) queue_stop();
}

static void add_task(Method *method, EntryPoint seen_at, bool wait) {
    if (atomic_exchange(&profile_compile_state(method)->is_queued, true)) {
        VEC_EACH (task, &tasks) {
            if (task->method == method) task->seen_at = seen_at;
        }
        return;
    }
    const Class *holder = method->holder;
    Handle mirror = holder->layout.unloadable ? global_handle_new(class_mirror(holder)) : NULL;
    int64_t now = clock_nanos();
    vec_push(&tasks, (Task){method, mirror, seen_at, wait, events_of(method), now, now});
}

static void await_turn(const CompileState *state) {
    thread_become_safe();
    pthread_mutex_lock(&lock);
    while (state->is_queued && !is_stopped) pthread_cond_wait(&task_finished, &lock);
    pthread_mutex_unlock(&lock);
    thread_become_running();
}

// Returns a compiler that is needed and has no thread yet, or NULL.
static Compiler *wake_compilers(void) {
    for (uint32_t i = 0; i < MAX_COMPILERS && i < compiler_limit && is_needed(i); i++) {
        if (i == compiler_count) return &compilers[compiler_count++];
        pthread_cond_signal(&compilers[i].has_work);
    }
    return NULL;
}

void queue_request(Method *method, EntryPoint seen_at, bool wait) {
    if (is_stopped) return;
    pthread_mutex_lock(&lock);
    add_task(method, seen_at, wait);
    Compiler *another = wake_compilers();
    pthread_mutex_unlock(&lock);
    if (another) start_compiler(another);
    if (wait) await_turn(profile_compile_state(method));
}

void queue_start(QueueWorker *worker) {
    work = worker;
    compiler_limit = processor_count();
    for (int i = 0; i < MAX_COMPILERS; i++) pthread_cond_init(&compilers[i].has_work, NULL);
}

void queue_stop(void) {
    pthread_mutex_lock(&lock);
    is_stopped = true;
    for (uint32_t i = 0; i < compiler_count; i++) llvm_interrupt(&compilers[i].client);
    pthread_cond_broadcast(&task_finished);
    pthread_mutex_unlock(&lock);
}
