// The signals that Java code handles. The OS handler only counts one; the Signal Dispatcher thread delivers it.
#include "base/flags.h"
#include "base/host.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "src/boot/boot.h"
#include "src/management/attach.h"
#include "src/management/histogram.h"
#include "src/management/thread_dump.h"
#include "src/services/chaining.h"
#include "src/services/services.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>

// What jdk.internal.misc.Signal passes and expects besides SIG_DFL, SIG_IGN and the addresses of native handlers.
#define JAVA_HANDLER ((void *)2)
#define REFUSED ((void *)-1)

static _Atomic uint32_t undelivered[NSIG];
static sem_t arrivals;

static void count_signal(int number) {
    int saved_errno = errno;
    undelivered[number]++;
    sem_post(&arrivals);
    errno = saved_errno;
}

// Child processes would inherit SIG_IGN, but do not inherit a handler.
static void discard_signal(int number, siginfo_t *info, void *context) {
    chaining_pass_to_host(number, info, context);
}

static sighandler_t set_handler(int number, sighandler_t handler) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, earlier;
    return sigaction(number, &action, &earlier) == 0 ? earlier.sa_handler : SIG_ERR;
}

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static bool is_shutdown_signal(int number) {
    return number == SIGHUP || number == SIGINT || number == SIGTERM;
}

void signals_install(void) {
    sem_init(&arrivals, false, 0);
    const struct sigaction discard = {.sa_sigaction = discard_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    chaining_begin();
    crash_install();
    chaining_install(SIGPIPE, &discard);
    chaining_install(SIGXFSZ, &discard);
    chaining_end();
    if (!flags.ReduceSignalUsage) set_handler(SIGQUIT, count_signal);
}

static void answer_quit(void) {
    if (attach_refuse_waiting_tool()) return;
    thread_dump_print();
    if (!flags.PrintClassHistogram) return;
    SCOPED_TEXT(histogram);
    histogram_append(&histogram);
    log_printf("%s", text_string(&histogram));
}

static void deliver(int number) {
    HANDLE_SCOPE;
    if (number == SIGQUIT) {
        answer_quit();
        return;
    }
    call_static(boot_class("jdk/internal/misc/Signal"), "dispatch", "(I)V", number);
    const Object *exception = exception_take();
    if (exception)
        error_printf("Exception %s occurred dispatching signal SIG%s to its handler\n",
                     class_external_name(object_class(exception)), sigabbrev_np(number));
}

// The process may have been started with these blocked. One thread that takes them is enough.
static void unblock_terminal_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    for (int number = 1; number < NSIG; number++)
        if (is_shutdown_signal(number) || number == SIGQUIT) sigaddset(&signals, number);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

static void dispatch_signals(void) {
    if (!flags.ReduceSignalUsage) unblock_terminal_signals();
    while (true) {
        thread_become_safe();
        sem_wait(&arrivals);
        thread_become_running();
        for (int number = 1; number < NSIG; number++)
            for (uint32_t count = atomic_exchange(&undelivered[number], 0); count > 0; count--) deliver(number);
    }
}

void signals_start_dispatcher(void) {
    java_thread_start_service("Signal Dispatcher", dispatch_signals);
}

EXPORT void *JVM_RegisterSignal(jint number, void *handler) {
    if (number == SIGSEGV || number == SIGILL || number == SIGFPE || number == SIGQUIT) return REFUSED;
    if (is_shutdown_signal(number)) {
        if (flags.ReduceSignalUsage) return REFUSED;
        // A process that was started by nohup or in the background goes on ignoring the signal.
        if (is_ignored(number)) return (void *)SIG_IGN;
    }
    sighandler_t earlier = set_handler(number, handler == JAVA_HANDLER ? count_signal : (sighandler_t)handler);
    if ((void *)earlier == (void *)discard_signal) return (void *)SIG_IGN;
    return earlier == count_signal ? JAVA_HANDLER : (void *)earlier;
}

EXPORT jboolean JVM_RaiseSignal(jint number) {
    if (flags.ReduceSignalUsage && (is_shutdown_signal(number) || number == SIGQUIT)) return false;
    if (is_shutdown_signal(number) && is_ignored(number)) return false;
    return raise(number) == 0;
}

EXPORT jint JVM_FindSignal(const char *name) {
    static const struct {
        const char *name;
        int number;
    } aliases[] = {{"IO", SIGIO}, {"IOT", SIGIOT}, {"CLD", SIGCHLD}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(aliases[i].name, name) == 0) return aliases[i].number;
    for (int number = 1; number < NSIG; number++) {
        const char *abbreviation = sigabbrev_np(number);
        if (abbreviation && strcmp(abbreviation, name) == 0) return number;
    }
    return -1;
}
