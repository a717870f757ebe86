// Starts the LLVM helper so that the program cannot notice it, and exchanges messages with it.
#include "jit/llvm/client.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMEOUT_SECONDS 60
#define MAX_FAILURES_IN_A_ROW 4
#define SPAWNER_STACK_BYTES (64 * KIB)

static Text helper_path;

// This runs when the library is loaded, because the name that it was loaded by may be relative.
__attribute__((constructor)) static void find_helper(void) {
    Dl_info library;
    AUTO_FREE char *path = dladdr((void *)find_helper, &library) ? realpath(library.dli_fname, NULL) : NULL;
    if (path) text_printf(&helper_path, "%s/kiln-llvm", dirname(path));
}

const char *llvm_helper_path(void) {
    return text_string(&helper_path);
}

typedef struct {
    const char *program;
    int niceness;
    posix_spawn_file_actions_t actions;
    int error;
} Spawn;

static int spawn_and_exit(void *argument) {
    Spawn *spawn = argument;
    char *arguments[] = {(char *)spawn->program, "--serve", NULL};
    pid_t helper;
    if (spawn->niceness) setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + spawn->niceness);
    spawn->error = posix_spawn(&helper, spawn->program, &spawn->actions, NULL, arguments, environ);
    _exit(0);
}

// The helper's parent is a go-between that ends at once and raises no SIGCHLD, so the program has no child to find or
// wait for. The go-between shares this memory, so no signal handler may run in it.
static int spawn_orphan(Spawn *spawn) {
    AUTO_FREE char *stack = memory_zeroed(SPAWNER_STACK_BYTES);
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pid_t child = clone(spawn_and_exit, stack + SPAWNER_STACK_BYTES, CLONE_VM | CLONE_VFORK, spawn);
    if (child < 0) {
        spawn->error = errno;
    } else {
        waitpid(child, NULL, __WCLONE);
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return spawn->error;
}

static int start_helper(const LlvmClient *client, int its_end) {
    Spawn spawn = {client->program ?: llvm_helper_path(), client->niceness};
    posix_spawn_file_actions_init(&spawn.actions);
    posix_spawn_file_actions_adddup2(&spawn.actions, its_end, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&spawn.actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&spawn.actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&spawn.actions, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&spawn.actions, "/");
    int error = spawn_orphan(&spawn);
    posix_spawn_file_actions_destroy(&spawn.actions);
    return error;
}

int llvm_connect(LlvmClient *client) {
    if (client->channel) return 0;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return errno;
    // The channel must not take the place of a standard stream that the program has closed.
    int channel = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int error = channel < 0 ? errno : start_helper(client, ends[1]);
    close(ends[0]);
    close(ends[1]);
    if (channel < 0) return error;
    struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    client->channel = channel;
    if (error) llvm_disconnect(client);
    return error;
}

void llvm_disconnect(LlvmClient *client) {
    int channel = atomic_exchange(&client->channel, 0);
    if (channel) close(channel);
}

void llvm_interrupt(LlvmClient *client) {
    client->is_interrupted = true;
    int channel = client->channel;
    if (channel) shutdown(channel, SHUT_RDWR);
}

bool llvm_is_broken(const LlvmClient *client) {
    return client->failures_in_a_row >= MAX_FAILURES_IN_A_ROW;
}

// Returns 0 or an errno value.
static int send_request(LlvmClient *client, const Request *request) {
    if (client->channel && request_write(client->channel, request)) return 0;
    // A helper that has ended since its last reply is no fault of this request's.
    llvm_disconnect(client);
    int error = llvm_connect(client);
    if (error) return error;
    return request_write(client->channel, request) ? 0 : errno;
}

void llvm_compile(LlvmClient *client, const Request *request, Reply *reply) {
    int error = send_request(client, request);
    errno = 0;
    if (!error && reply_read(client->channel, reply)) {
        client->failures_in_a_row = 0;
        return;
    }
    if (error) {
        text_printf(&reply->failure, "cannot start kiln-llvm: %s", strerror(error));
    } else {
        text_append(&reply->failure, errno == EAGAIN ? "kiln-llvm took too long" : "kiln-llvm crashed");
    }
    client->failures_in_a_row++;
    llvm_disconnect(client);
}
