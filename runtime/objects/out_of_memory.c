// -XX:OnOutOfMemoryError, ExitOnOutOfMemoryError and CrashOnOutOfMemoryError. Supervisors match the lines printed here.
#include "runtime/objects/out_of_memory.h"

#include "base/flags.h"
#include "base/text.h"
#include "runtime/threads/safepoint.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_STATUS 3

static void run_command(const char *pattern) {
    SCOPED_TEXT(command);
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            text_printf(&command, "%d", getpid());
            at++;
        } else {
            text_append_bytes(&command, at, 1);
            at += at[0] == '%' && at[1] == '%';
        }
    }
    log_printf("#   Executing /bin/sh -c \"%s\"...\n", text_string(&command));
    pid_t child = 0;
    errno = posix_spawn(&child, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", command.bytes, NULL}, environ);
    if (errno) {
        log_printf("#   Cannot start /bin/sh: %m\n");
        return;
    }
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
}

static void run_commands(const char *message) {
    log_printf("#\n# java.lang.OutOfMemoryError: %s\n# -XX:OnOutOfMemoryError=\"%s\"\n", message,
               flags.OnOutOfMemoryError);
    AUTO_FREE char *commands = memory_copy_string(flags.OnOutOfMemoryError);
    // A command may ask this very process for a thread dump, or to shut down.
    thread_become_safe();
    for (char *rest = commands, *command; (command = strsep(&rest, ";\n"));) {
        command += strspn(command, " ");
        if (*command) run_command(command);
    }
    thread_become_running();
}

void out_of_memory_react(const char *message) {
    static atomic_flag has_reacted = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_reacted)) return;
    if (flags.OnOutOfMemoryError) run_commands(message);
    if (flags.CrashOnOutOfMemoryError) {
        log_printf("Aborting due to java.lang.OutOfMemoryError: %s\n", message);
        fatal("OutOfMemory encountered: %s", message);
    }
    if (flags.ExitOnOutOfMemoryError) {
        log_printf("Terminating due to java.lang.OutOfMemoryError: %s\n", message);
        _exit(EXIT_STATUS);
    }
}
