// Signals that the VM shares with its host.
#include "src/services/chaining.h"

#include <dlfcn.h>
#include <stddef.h>

static struct sigaction earlier_actions[NSIG];
// libjsig.so stands in for sigaction and signal. It leaves the VM's handlers in place and keeps the host's for this.
static struct sigaction *(*interposed_action)(int number);

static void tell_interposer(const char *name) {
    void (*function)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, name);
    if (function) function();
}

void chaining_begin(void) {
    interposed_action = (struct sigaction * (*)(int)) dlsym(RTLD_DEFAULT, "JVM_get_signal_action");
    tell_interposer("JVM_begin_signal_setting");
}

void chaining_install(int number, const struct sigaction *action) {
    sigaction(number, action, &earlier_actions[number]);
}

void chaining_end(void) {
    tell_interposer("JVM_end_signal_setting");
}

bool chaining_pass_to_host(int number, siginfo_t *info, void *context) {
    struct sigaction *kept = interposed_action ? interposed_action(number) : NULL;
    if (!kept) kept = &earlier_actions[number];
    const struct sigaction action = *kept;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return false;
    if (action.sa_flags & SA_RESETHAND) kept->sa_handler = SIG_DFL;
    // The kernel puts the mask back when the VM's handler returns.
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(number, info, context);
    } else {
        action.sa_handler(number);
    }
    return true;
}

void chaining_restore_default(int number) {
    // Unlike signal, this name gets past libjsig.so.
    (void)sysv_signal(number, SIG_DFL);
}
