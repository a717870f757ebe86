// The life of a java.lang.Thread, and the natives of that class.
#include "base/flags.h"
#include "base/host.h"
#include "base/jdk.h"
#include "runtime/classes/loader.h"
#include "runtime/events/profiler.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"
#include "runtime/threads/monitor.h"
#include "runtime/threads/sleep.h"
#include "src/jni/jni_internal.h"
#include "src/library/reflection.h"
#include "src/options/options.h"
#include "src/services/services.h"

#include <sched.h>
#include <stdio.h>

#define NORMAL_PRIORITY 5
#define SERVICE_PRIORITY 9
// No stack this large can be reserved, and sums of such sizes do not overflow.
#define HOPELESS_STACK_SIZE ((int64_t)1 << 48)
#define GROUP_AND_NAME "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"

#define THREAD_FIELD(type, object, name) OBJECT_FIELD(type, thread_fields(object), OFFSET(ThreadFields, name))

static Handle system_group, main_group;

static pthread_mutex_t counts_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t user_thread_ended = PTHREAD_COND_INITIALIZER;
static ThreadCounts counts;

ThreadCounts java_thread_counts(void) {
    pthread_mutex_lock(&counts_lock);
    ThreadCounts result = counts;
    pthread_mutex_unlock(&counts_lock);
    return result;
}

void java_threads_reset_peak(void) {
    pthread_mutex_lock(&counts_lock);
    counts.peak = counts.live;
    pthread_mutex_unlock(&counts_lock);
}

// `change` is 1 for a thread that starts and -1 for one that ends.
static void count_thread(const Thread *thread, int change) {
    pthread_mutex_lock(&counts_lock);
    counts.live += change;
    counts.peak = MAX(counts.peak, counts.live);
    if (thread->is_daemon) counts.daemons += change;
    if (change > 0) {
        counts.started++;
    } else {
        counts.allocated_by_ended += heap_tlab_allocated_bytes(&thread->tlab);
        pthread_cond_broadcast(&user_thread_ended);
    }
    pthread_mutex_unlock(&counts_lock);
}

void java_threads_await_last(void) {
    int64_t own = !thread_current()->is_daemon;
    thread_become_safe();
    pthread_mutex_lock(&counts_lock);
    while (counts.live - counts.daemons > own) pthread_cond_wait(&user_thread_ended, &counts_lock);
    pthread_mutex_unlock(&counts_lock);
    thread_become_running();
}

// Thread.isAlive reads `eetop`.
static void set_eetop(Object *object, Thread *thread) {
    atomic_store(&OBJECT_FIELD(Thread * _Atomic, object, OFFSET(Thread, eetop)), thread);
}

static void bind_thread(Thread *thread, Object *object, bool is_daemon) {
    thread->object = thread->current = object;
    thread->is_daemon = is_daemon;
    count_thread(thread, 1);
    set_eetop(object, thread);
}

static void unbind_thread(Thread *thread, ThreadStatus status) {
    count_thread(thread, -1);
    thread_set_status(thread, status);
    set_eetop(thread->object, NULL);
}

bool java_thread_is_alive(const Thread *thread) {
    return thread->object && thread_of(thread->object) == thread;
}

const char *java_thread_name(const Object *java_thread) {
    const Object *name = object_get_ref(java_thread, OFFSET(Thread, name));
    return name ? string_to_utf8(name) : "";
}

// Thread's constructor copies from the current thread, so the object must be current before it is constructed.
static bool construct_current_thread(const char *name, Handle group, bool is_daemon) {
    if (name) profiler_name_thread(name);
    Handle text = handle_new(string_new(name));
    Handle object = exception_pending() ? NULL : handle_new(reflection_allocate(known.Thread));
    if (!object) return false;
    if (thread_fields(*object)) THREAD_FIELD(int32_t, *object, priority) = NORMAL_PRIORITY;
    bind_thread(thread_current(), *object, is_daemon);
    call_special(object, known.Thread, "<init>",
                 name ? GROUP_AND_NAME : "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V", group, text);
    if (exception_pending()) return false;
    THREAD_FIELD(bool, *object, daemon) = is_daemon;
    thread_set_status(thread_current(), THREAD_RUNNABLE);
    return true;
}

static void add_to_group(Handle group, Handle object) {
    if (jdk.groups_list_their_threads) call_special(group, known.ThreadGroup, "add", "(Ljava/lang/Thread;)V", object);
}

void java_threads_initialize(void) {
    HANDLE_SCOPE;
    Handle system = call_new(known.ThreadGroup, "()V");
    if (exception_pending()) return;
    Handle main = call_new(known.ThreadGroup, GROUP_AND_NAME, system, handle_new(string_new("main")));
    if (exception_pending()) return;
    system_group = global_handle_new(*system);
    main_group = global_handle_new(*main);
    // System.initPhase1 adds this thread to its group.
    construct_current_thread("main", main_group, false);
}

bool java_thread_attach(const char *name, Handle group, bool is_daemon) {
    HANDLE_SCOPE;
    Thread *thread = thread_current();
    if (!handle_get(group)) group = main_group;
    if (construct_current_thread(name, group, is_daemon)) add_to_group(group, handle_new(thread->object));
    if (exception_pending() && thread->object) unbind_thread(thread, THREAD_TERMINATED);
    return !exception_pending();
}

static void report_uncaught(Handle self) {
    Handle exception = handle_new(exception_take());
    if (!exception) return;
    call_special(self, known.Thread, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V", exception);
    const Object *second = exception_take();
    if (second)
        error_printf("\nException: %s thrown from the UncaughtExceptionHandler in thread \"%s\"\n",
                     class_external_name(object_class(second)), java_thread_name(thread_current()->object));
}

void java_thread_finish(void) {
    HANDLE_SCOPE;
    Thread *thread = thread_current();
    Handle self = handle_new(thread->object);
    // A stop that is still pending must not be thrown in the middle of Thread.exit.
    safepoint_answer_requests();
    report_uncaught(self);
    call_special(self, known.Thread, "exit", "()V");
    exception_take();

    monitor_enter(*self);
    unbind_thread(thread, THREAD_TERMINATED);
    monitor_notify(*self, true);
    monitor_exit(*self);
    exception_take();
}

static void name_os_thread(const char *name) {
    char shortened[16];
    (void)snprintf(shortened, sizeof shortened, "%s", name);
    pthread_setname_np(pthread_self(), shortened);
    profiler_name_thread(name);
}

// `service` is the C function to run in place of Thread.run, or NULL.
static void run_thread(void *service) {
    Thread *thread = thread_current();
    jni_begin_thread();
    HANDLE_SCOPE;
    name_os_thread(java_thread_name(thread->object));
    bool was_stopped = jdk.has_thread_stop && OBJECT_FIELD(bool, thread->object, OFFSET(Thread, stillborn));
    if (service) {
        ((void (*)(void))service)();
    } else if (!was_stopped) {
        call_virtual(handle_new(thread->object), "run", "()V");
    }
    java_thread_finish();
}

static size_t stack_size_of(Object *object) {
    int64_t wanted = THREAD_FIELD(const int64_t, object, stackSize);
    if (wanted <= 0) return (size_t)flags.ThreadStackSize * KIB;
    return MAX((size_t)MIN(wanted, HOPELESS_STACK_SIZE), MIN_THREAD_STACK_SIZE);
}

static void start_thread(Handle object, void (*service)(void)) {
    size_t stack_size = stack_size_of(*object);
    Thread *thread = thread_create(stack_size);
    if (thread) {
        bind_thread(thread, *object, THREAD_FIELD(bool, *object, daemon));
        thread_set_status(thread, THREAD_RUNNABLE);
        if (thread_start(thread, stack_size, run_thread, (void *)service) == 0) return;
        unbind_thread(thread, THREAD_NEW);
        thread_destroy(thread);
    }
    throw_new("OutOfMemoryError",
              "unable to create native thread: possibly out of memory or process/resource limits reached");
}

void java_thread_start_service(const char *name, void (*body)(void)) {
    HANDLE_SCOPE;
    Handle object = call_new(known.Thread, GROUP_AND_NAME, system_group, handle_new(string_new(name)));
    if (exception_pending()) return;
    THREAD_FIELD(int32_t, *object, priority) = SERVICE_PRIORITY;
    THREAD_FIELD(bool, *object, daemon) = true;
    add_to_group(system_group, object);
    if (!exception_pending()) start_thread(object, body);
}

EXPORT void JVM_StartThread(JNIEnv *env, jobject object) {
    ENTER_VM;
    if (thread_of(jni_object(object))) {
        throw_without_message("IllegalThreadStateException");
    } else {
        start_thread(jni_handle(object), NULL);
    }
}

EXPORT jobject JVM_CurrentThread(JNIEnv *env, jclass unused) {
    ENTER_VM;
    return jni_local(thread_current()->current);
}

EXPORT void JVM_Yield(JNIEnv *env, jclass unused) {
    sched_yield();
}

static void sleep_for(int64_t amount, int64_t nanos_each) {
    ENTER_VM;
    if (amount < 0) {
        throw_new("IllegalArgumentException", "timeout value is negative");
    } else {
        thread_sleep(MIN(amount, INT64_MAX / nanos_each) * nanos_each);
    }
}

EXPORT void JVM_Sleep(JNIEnv *env, jclass unused, jlong amount) {
    sleep_for(amount, jdk.sleep_unit_nanos);
}

EXPORT void JVM_SleepNanos(JNIEnv *env, jclass unused, jlong nanos) {
    sleep_for(nanos, 1);
}

// The library asks once, and then takes ids from the counter at this address.
EXPORT jlong JVM_GetNextThreadIdOffset(JNIEnv *env, jclass unused) {
    static _Atomic int64_t next_id;
    atomic_compare_exchange_strong(&next_id, &(int64_t){0}, jdk.second_thread_id);
    return (intptr_t)&next_id;
}

EXPORT void JVM_Interrupt(JNIEnv *env, jobject object) {
    ENTER_VM;
    Thread *thread = thread_of(jni_object(object));
    if (thread) thread_interrupt(thread);
}

EXPORT jboolean JVM_HoldsLock(JNIEnv *env, jclass unused, jobject reference) {
    ENTER_VM;
    const Object *object = jni_object(reference);
    if (object) return monitor_is_held(thread_current(), object);
    throw_null_pointer();
    return false;
}

// Linux lets only privileged processes raise a priority again, so priorities stay a hint that only Java code sees.
EXPORT void JVM_SetThreadPriority(JNIEnv *env, jobject object, jint priority) {
    ENTER_VM;
    THREAD_FIELD(int32_t, jni_object(object), priority) = priority;
}

EXPORT void JVM_SetNativeThreadName(JNIEnv *env, jobject object, jstring name) {
    ENTER_VM;
    HANDLE_SCOPE;
    if (jni_object(object) == thread_current()->object) name_os_thread(string_to_utf8(jni_object(name)));
}

EXPORT void JVM_StopThread(JNIEnv *env, jobject object, jobject exception) {
    ENTER_VM;
    if (!exception) {
        throw_null_pointer();
    } else if (jni_object(object) == thread_current()->object) {
        throw_object(jni_object(exception));
    } else {
        // With the world stopped, the target cannot end and hand its structure to a new thread.
        safepoint_begin();
        Thread *thread = thread_of(jni_object(object));
        if (thread) {
            thread_post_exception(thread, jni_object(exception));
        } else {
            OBJECT_FIELD(bool, jni_object(object), OFFSET(Thread, stillborn)) = true;
        }
        safepoint_end();
    }
}

// With the world stopped, a thread that is asked to suspend runs no more Java code after this returns.
static void set_suspended(jobject object, bool is_suspended) {
    safepoint_begin();
    Thread *thread = thread_of(jni_object(object));
    if (thread) thread_set_suspended(thread, is_suspended);
    safepoint_end();
}

EXPORT void JVM_SuspendThread(JNIEnv *env, jobject object) {
    ENTER_VM;
    set_suspended(object, true);
    safepoint_answer_requests();
}

EXPORT void JVM_ResumeThread(JNIEnv *env, jobject object) {
    ENTER_VM;
    set_suspended(object, false);
}

EXPORT jobjectArray JVM_GetAllThreads(JNIEnv *env, jclass unused) {
    ENTER_VM;
    VEC(Handle) alive = {0};
    threads_lock();
    THREAD_EACH (thread) {
        if (java_thread_is_alive(thread)) vec_push(&alive, handle_new(thread->object));
    }
    threads_unlock();
    Object *array = array_new_of(known.Thread, (int32_t)alive.count);
    // The list has the newest first.
    for (uint32_t i = 0; array && i < alive.count; i++)
        array_set_ref(array, (int32_t)(alive.count - 1 - i), *alive.items[i]);
    vec_free(&alive);
    return jni_local(array);
}
