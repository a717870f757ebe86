// Names, opens, writes and rotates the files of -Xlog.
#include "base/log_file.h"

#include "base/host.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define USUAL_OLD_COUNT 5
#define USUAL_LIMIT (20 * MIB)

LogFile *log_file_new(const char *name) {
    LogFile *file = memory_zeroed(sizeof *file);
    *file =
        (LogFile){memory_copy_string(name), USUAL_OLD_COUNT, USUAL_LIMIT, PTHREAD_MUTEX_INITIALIZER, .descriptor = -1};
    return file;
}

static void close_file(LogFile *file) {
    if (file->descriptor >= 0) close(file->descriptor);
    file->descriptor = -1;
}

void log_file_free(LogFile *file) {
    close_file(file);
    text_free(&file->path);
    free(file->name);
    free(file);
}

static void append_start_time(Text *path) {
    static char stamp[32];
    const time_t now = time(NULL);
    struct tm local;
    if (!*stamp && localtime_r(&now, &local)) (void)strftime(stamp, sizeof stamp, "%F_%H-%M-%S", &local);
    text_append(path, stamp);
}

static void expand_name(LogFile *file) {
    for (const char *at = file->name; *at; at++) {
        if (strncmp(at, "%p", 2) == 0) {
            text_printf(&file->path, "%d", getpid());
            at++;
        } else if (strncmp(at, "%t", 2) == 0) {
            append_start_time(&file->path);
            at++;
        } else {
            text_append_bytes(&file->path, at, 1);
        }
    }
}

// All numbers have the same width, so that the names sort.
static void append_old_path(Text *path, const LogFile *file, size_t number) {
    text_printf(path, "%s.%0*zu", text_string(&file->path), snprintf(NULL, 0, "%zu", file->old_count - 1), number);
}

// The first place in the ring that is free, or else that of the oldest file.
static size_t find_next_old(const LogFile *file) {
    size_t oldest = 0;
    __int128 oldest_time = 0;
    for (size_t number = 0; number < file->old_count; number++) {
        SCOPED_TEXT(path);
        append_old_path(&path, file, number);
        struct stat status;
        if (lstat(text_string(&path), &status) != 0) return number;
        const __int128 time = ((__int128)status.st_mtim.tv_sec << 32) + status.st_mtim.tv_nsec;
        if (number > 0 && time >= oldest_time) continue;
        oldest = number;
        oldest_time = time;
    }
    return oldest;
}

static bool put_aside(LogFile *file) {
    SCOPED_TEXT(old);
    append_old_path(&old, file, file->next_old);
    file->next_old = (file->next_old + 1) % file->old_count;
    return rename(text_string(&file->path), text_string(&old)) == 0;
}

static bool open_file(LogFile *file, int options) {
    file->size = 0;
    file->descriptor = open(text_string(&file->path), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | options, 0666);
    return file->descriptor >= 0;
}

// A file that cannot be renamed, such as one that is mounted into a container, is added to.
bool log_file_open(LogFile *file, Text *error) {
    expand_name(file);
    const char *path = text_string(&file->path);
    struct stat status;
    const bool exists = lstat(path, &status) == 0, is_special = exists && !S_ISREG(status.st_mode);
    const int emptying = file->old_count || is_special ? 0 : O_TRUNC;
    if (is_special) file->old_count = 0;
    file->next_old = find_next_old(file);
    if (exists && file->old_count && access(path, W_OK) == 0) (void)put_aside(file);
    if (open_file(file, emptying)) return true;
    text_printf(error, "Cannot write the log file '%s': %m", path);
    return false;
}

// Each of these fails with errno set.

static bool append_line(LogFile *file, const Text *line) {
    file->size += line->length;
    return host_write(file->descriptor, line->bytes, line->length);
}

static bool rotate_if_full(LogFile *file) {
    if (!file->old_count || !file->limit || file->size < file->limit) return true;
    close_file(file);
    (void)put_aside(file);
    return open_file(file, 0);
}

void log_file_write(LogFile *file, const Text *line) {
    pthread_mutex_lock(&file->lock);
    if (file->descriptor >= 0 && !(append_line(file, line) && rotate_if_full(file))) {
        error_printf("Warning: the log file %s ends early: %m\n", text_string(&file->path));
        close_file(file);
    }
    pthread_mutex_unlock(&file->lock);
}
