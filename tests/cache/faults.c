// A library to preload, which makes the cache's writes go wrong as the environment says:
//
//   FAULT_DISK_BYTES=N  The disk is full once this process has written N bytes to the cache.
//   FAULT_KILL_STEP=N   The process is killed in the middle of its Nth step of writing.
//   FAULT_OTHER_USER=1  The process believes that it belongs to another user than its files do.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// These take the places of the C library's functions.
ssize_t write_with_faults(int file, const struct iovec *parts, int count) __asm__("writev");
int rename_with_faults(int from_folder, const char *from, int to_folder, const char *to) __asm__("renameat");
uid_t believed_user(void) __asm__("geteuid");

static long free_bytes, steps_left;
static bool is_other_user;
static pid_t first_process;

static long setting(const char *name, long otherwise) {
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

__attribute__((constructor)) static void read_settings(void) {
    free_bytes = setting("FAULT_DISK_BYTES", LONG_MAX);
    steps_left = setting("FAULT_KILL_STEP", LONG_MAX);
    is_other_user = setting("FAULT_OTHER_USER", 0);
    first_process = getpid();
}

static bool is_draft(int file) {
    char link[64], path[PATH_MAX] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".part");
}

// The run dies with its training process, as it would if its terminal were closed.
static void step(void) {
    if (--steps_left > 0) return;
    kill(first_process, SIGKILL);
    (void)raise(SIGKILL);
}

ssize_t write_with_faults(int file, const struct iovec *parts, int count) {
    if (!is_draft(file)) return syscall(SYS_writev, file, parts, count);
    const off_t start = lseek(file, 0, SEEK_CUR);
    const long written = syscall(SYS_writev, file, parts, count);
    long kept = written < free_bytes ? written : free_bytes;
    free_bytes -= kept;
    if (steps_left == 1) kept /= 2;
    if (kept < written && ftruncate(file, start + kept) != 0) abort();
    step();
    errno = ENOSPC;
    return kept || !written ? kept : -1;
}

int rename_with_faults(int from_folder, const char *from, int to_folder, const char *to) {
    step();
    const long result = syscall(SYS_renameat, from_folder, from, to_folder, to);
    step();
    return (int)result;
}

uid_t believed_user(void) {
    return (uid_t)syscall(SYS_geteuid) + is_other_user;
}
