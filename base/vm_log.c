// Keeps the list of the logs' outputs, and decorates their lines.
#include "base/vm_log.h"

#include "base/host.h"
#include "base/log_file.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

LogOutput vm_log_stdout = {.decorators = USUAL_DECORATORS, .next = &vm_log_stderr};
LogOutput vm_log_stderr = {.decorators = USUAL_DECORATORS};

const char *vm_log_tags(LogTopic topic) {
    static const char *const all_tags[] = {
#define X(name, tags) tags,
        LOG_TOPICS(X)
#undef X
    };
    return all_tags[topic];
}

LogOutput *vm_log_to_file(const char *name) {
    LogOutput **link = &vm_log_stderr.next;
    while (*link && strcmp((*link)->file->name, name) != 0) link = &(*link)->next;
    if (!*link) {
        *link = memory_zeroed(sizeof **link);
        (*link)->decorators = USUAL_DECORATORS;
        (*link)->file = log_file_new(name);
    }
    return *link;
}

bool vm_log_open_files(Text *error) {
    LOG_OUTPUT_EACH(output) {
        if (output->file && !log_file_open(output->file, error)) return false;
    }
    return true;
}

void vm_log_reset(void) {
    for (LogOutput *output = vm_log_stderr.next, *next; output; output = next) {
        next = output->next;
        log_file_free(output->file);
        free(output);
    }
    vm_log_stdout = (LogOutput){.decorators = USUAL_DECORATORS, .next = &vm_log_stderr};
    vm_log_stderr = (LogOutput){.decorators = USUAL_DECORATORS};
}

// What every output's copy of a line says.
typedef struct {
    LogTopic topic;
    struct timespec time;
    double uptime;
} Occasion;

static void append_date(Text *line, struct timespec time, struct tm *(*split)(const time_t *, struct tm *)) {
    struct tm parts = {0};
    char date[32] = "", zone[8] = "";
    split(&time.tv_sec, &parts);
    (void)strftime(date, sizeof date, "%FT%T", &parts);
    (void)strftime(zone, sizeof zone, "%z", &parts);
    text_printf(line, "%s.%03ld%s", date, time.tv_nsec / 1000000, zone);
}

static void append_host_name(Text *line) {
    char name[HOST_NAME_MAX + 1] = "";
    (void)gethostname(name, sizeof name);
    text_append(line, name);
}

static void append_decoration(Text *line, LogDecorator decorator, const Occasion *now) {
    switch (decorator) {
    case DECORATE_TIME: append_date(line, now->time, localtime_r); break;
    case DECORATE_UTC_TIME: append_date(line, now->time, gmtime_r); break;
    case DECORATE_UPTIME: text_printf(line, "%.3fs", now->uptime); break;
    case DECORATE_TIME_MILLIS: text_printf(line, "%ld%03ldms", now->time.tv_sec, now->time.tv_nsec / 1000000); break;
    case DECORATE_UPTIME_MILLIS: text_printf(line, "%.0fms", now->uptime * 1e3); break;
    case DECORATE_TIME_NANOS: text_printf(line, "%" PRId64 "ns", clock_nanos()); break;
    case DECORATE_UPTIME_NANOS: text_printf(line, "%.0fns", now->uptime * 1e9); break;
    case DECORATE_HOST_NAME: append_host_name(line); break;
    case DECORATE_PID: text_printf(line, "%d", getpid()); break;
    case DECORATE_TID: text_printf(line, "%d", gettid()); break;
    case DECORATE_LEVEL: text_append(line, "info"); break;
    case DECORATE_TAGS: text_append(line, vm_log_tags(now->topic)); break;
    case DECORATOR_COUNT: UNREACHABLE();
    }
}

static void write_line(const LogOutput *output, const Occasion *now, const char *message) {
    SCOPED_TEXT(line);
    for (unsigned left = output->decorators; left; left &= left - 1) {
        text_append(&line, "[");
        append_decoration(&line, (LogDecorator)__builtin_ctz(left), now);
        text_append(&line, "]");
    }
    text_printf(&line, "%s%s\n", output->decorators ? " " : "", message);
    if (output->file) {
        log_file_write(output->file, &line);
    } else if (output == &vm_log_stderr) {
        error_printf("%s", text_string(&line));
    } else {
        log_printf("%s", text_string(&line));
    }
}

void vm_log_line(LogTopic topic, const char *format, ...) {
    SCOPED_TEXT(message);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    Occasion now = {topic, .uptime = clock_uptime()};
    clock_gettime(CLOCK_REALTIME, &now.time);
    LOG_OUTPUT_EACH(output) {
        if (output->topics >> topic & 1) write_line(output, &now, text_string(&message));
    }
}
