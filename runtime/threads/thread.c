// The list of threads, and their beginning and end.
#include "runtime/threads/thread.h"

#include "runtime/classes/known.h"
#include "runtime/continuations/continuation.h"
#include "runtime/events/profiler.h"
#include "runtime/objects/handles.h"
#include "runtime/threads/monitor.h"
#include "runtime/threads/safepoint.h"
#include "runtime/threads/stack_limits.h"

#include <asm/prctl.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INITIAL_LOCK_CAPACITY 16
#define SIGNAL_STACK_SIZE (64 * KIB)

_Thread_local Thread *current_thread;
Thread *all_threads;

static Thread *unused_threads;
// Recursive, because the thread that stops the world holds it throughout.
static pthread_mutex_t list_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void threads_lock(void) {
    pthread_mutex_lock(&list_mutex);
}

void threads_unlock(void) {
    pthread_mutex_unlock(&list_mutex);
}

Thread *thread_create(size_t stack_size) {
    static uint32_t threads_created;
    JavaStack stack = {0};
    if (!stack_allocate(&stack, stack_size)) return NULL;
    stack_initialize(&stack, INITIAL_LOCK_CAPACITY, CHUNK_HANDLES);

    threads_lock();
    Thread *thread = unused_threads ? unused_threads : memory_zeroed(sizeof(Thread));
    unused_threads = thread->next;
    memset(thread, 0, offsetof(Thread, overflow_arguments));
    thread->stack = stack;
    thread->is_safe = true;
    thread->requests = REQUEST_SAMPLE; // Its answer wakes the sampler.
    thread->hash_seed = ++threads_created * 0x9e3779b9U;
    thread->next = all_threads;
    if (all_threads) all_threads->previous = thread;
    all_threads = thread;
    threads_unlock();
    return thread;
}

// The crash report needs a stack of its own, since the crash may be an overflow. A host's stack is left in place.
static void install_signal_stack(Thread *thread) {
    stack_t current;
    if (sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE)) return;
    thread->signal_stack = memory_resize(NULL, SIGNAL_STACK_SIZE);
    sigaltstack(&(stack_t){.ss_sp = thread->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

// The kernel kills a thread that faults with the signal blocked, as a host program's threads may have it.
static void unblock_faults(void) {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

static void remove_signal_stack(Thread *thread) {
    stack_t current;
    if (thread->signal_stack && sigaltstack(NULL, &current) == 0 && current.ss_sp == thread->signal_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(thread->signal_stack);
}

void thread_adopt(Thread *thread) {
    current_thread = thread;
    thread->pthread = pthread_self();
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, thread) == 0);
    install_signal_stack(thread);
    unblock_faults();
    stack_bind(&thread->stack);
    // The first poll sets the true limit, after looking for requests that came before now.
    thread->poll_limit = UINTPTR_MAX;
    thread_become_running();
    profiler_add_thread();
}

void thread_destroy(Thread *thread) {
    monitor_exit_all(thread);
    if (thread->spare_continuation) continuation_free(thread->spare_continuation);
    heap_retire_tlab(&thread->tlab);
    if (thread == current_thread) {
        profiler_remove_thread();
        remove_signal_stack(thread);
        current_thread = NULL;
    }
    threads_lock();
    *(thread->previous ? &thread->previous->next : &all_threads) = thread->next;
    if (thread->next) thread->next->previous = thread->previous;
    JavaStack stack = thread->stack;
    vec_free(&thread->jni_locks);
    thread->next = unused_threads;
    unused_threads = thread;
    threads_unlock();

    stack_finalize(&stack);
    stack_free(&stack);
}

typedef struct {
    Thread *thread;
    void (*body)(void *argument);
    void *argument;
} ThreadStart;

static void *run_thread(void *start_pointer) {
    const ThreadStart start = *(ThreadStart *)start_pointer;
    free(start_pointer);
    thread_adopt(start.thread);
    start.body(start.argument);
    thread_destroy(start.thread);
    return NULL;
}

int thread_start(Thread *thread, size_t stack_size, void (*body)(void *argument), void *argument) {
    ThreadStart *start = memory_zeroed(sizeof(ThreadStart));
    *start = (ThreadStart){thread, body, argument};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int error = pthread_attr_setstacksize(&attributes, stack_native_size(stack_size));
    if (!error) error = pthread_create(&(pthread_t){0}, &attributes, run_thread, start);
    pthread_attr_destroy(&attributes);
    if (error) free(start);
    return error;
}

Thread *thread_of(const Object *java_thread) {
    return OBJECT_FIELD(Thread *const, java_thread, OFFSET(Thread, eetop));
}

Object *thread_fields(Object *java_thread) {
    return known.ThreadFields == known.Thread ? java_thread : object_get_ref(java_thread, OFFSET(Thread, holder));
}

ThreadStatus thread_status(Object *java_thread) {
    const Object *fields = thread_fields(java_thread);
    return fields ? (ThreadStatus)OBJECT_FIELD(const int32_t, fields, OFFSET(ThreadFields, threadStatus)) : THREAD_NEW;
}

void thread_set_status(Thread *thread, ThreadStatus status) {
    Object *fields = thread->object ? thread_fields(thread->object) : NULL;
    if (fields) OBJECT_FIELD(volatile int32_t, fields, OFFSET(ThreadFields, threadStatus)) = status;
}
