// A tool creates the file .attach_pidPID, sends SIGQUIT, and waits for the socket /tmp/.java_pidPID. Without an answer
// it would go on signalling for ten seconds and then blame the process. So the socket appears for a moment, and each
// request on it gets an error that the tool prints.
#include "src/management/attach.h"

#include "base/plain_thread.h"
#include "base/text.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

// The first line is a status.
static const char answer[] = "-1\nThis process runs on kiln, which does not support attaching yet: jcmd, jstack, jmap, "
                             "jinfo, debuggers and agents cannot be used. `kill -QUIT` prints its threads.\n";

#define PATIENCE_MILLIS 3000

static struct sockaddr_un address = {AF_UNIX};

static bool is_asked_in(const char *folder) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s/.attach_pid%d", folder, getpid());
    struct stat status;
    return stat(text_string(&path), &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0);
}

static bool becomes_readable(int file) {
    return poll(&(struct pollfd){file, POLLIN}, 1, PATIENCE_MILLIS) > 0;
}

static void refuse(int connection) {
    (void)send(connection, answer, sizeof answer - 1, MSG_NOSIGNAL);
    shutdown(connection, SHUT_WR);
    // Closing with a request unread would reset the connection, and lose the answer.
    char request[1024];
    while (becomes_readable(connection) && read(connection, request, sizeof request) > 0) continue;
    close(connection);
}

static void remove_socket(void) {
    unlink(address.sun_path);
}

// Tools refuse a socket that others may use, so it gets its name only when it is private and listening.
static bool open_socket(int listener) {
    struct sockaddr_un early = {AF_UNIX};
    (void)snprintf(early.sun_path, sizeof early.sun_path, P_tmpdir "/.java_pid%d.tmp", getpid());
    if (bind(listener, (struct sockaddr *)&early, sizeof early) != 0) return false;
    const bool is_open = chmod(early.sun_path, S_IRUSR | S_IWUSR) == 0 && listen(listener, 4) == 0 &&
                         rename(early.sun_path, address.sun_path) == 0;
    if (!is_open) unlink(early.sun_path);
    return is_open;
}

static _Atomic bool is_serving;

static void *serve(void *unused) {
    const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 && open_socket(listener)) {
        for (int connection;
             becomes_readable(listener) && (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
            refuse(connection);
        remove_socket();
    }
    if (listener >= 0) close(listener);
    is_serving = false;
    return NULL;
}

bool attach_refuse_waiting_tool(void) {
    if (!is_asked_in(".") && !is_asked_in(P_tmpdir)) return false;
    if (atomic_exchange(&is_serving, true)) return true;
    if (!*address.sun_path) {
        (void)snprintf(address.sun_path, sizeof address.sun_path, P_tmpdir "/.java_pid%d", getpid());
        (void)atexit(remove_socket);
    }
    pthread_t thread;
    if (plain_thread_start(&thread, serve, NULL)) return pthread_detach(thread) == 0;
    is_serving = false;
    return false;
}
