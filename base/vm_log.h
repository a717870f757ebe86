// The logs of -Xlog: lines about a few topics, on the standard streams or in files that rotate.
#pragma once

#include "base/text.h"

// X(name, its tags as a line shows them).
#define LOG_TOPICS(X) X(GC, "gc") X(CLASS_LOAD, "class,load") X(CLASS_UNLOAD, "class,unload")

// Each is a bit of a set.
typedef enum : uint8_t {
#define X(name, tags) LOG_##name,
    LOG_TOPICS(X)
#undef X
        LOG_TOPIC_COUNT
} LogTopic;

#define LOG_CLASSES (1U << LOG_CLASS_LOAD | 1U << LOG_CLASS_UNLOAD)

const char *vm_log_tags(LogTopic topic);

// What can go before a line, in this order: X(name, its long spelling, its short one).
#define LOG_DECORATORS(X)                  \
    X(TIME, "time", "t")                   \
    X(UTC_TIME, "utctime", "utc")          \
    X(UPTIME, "uptime", "u")               \
    X(TIME_MILLIS, "timemillis", "tm")     \
    X(UPTIME_MILLIS, "uptimemillis", "um") \
    X(TIME_NANOS, "timenanos", "tn")       \
    X(UPTIME_NANOS, "uptimenanos", "un")   \
    X(HOST_NAME, "hostname", "hn")         \
    X(PID, "pid", "p")                     \
    X(TID, "tid", "ti")                    \
    X(LEVEL, "level", "l")                 \
    X(TAGS, "tags", "tg")

// Each is a bit of a set.
typedef enum : uint8_t {
#define X(name, ...) DECORATE_##name,
    LOG_DECORATORS(X)
#undef X
        DECORATOR_COUNT
} LogDecorator;

#define USUAL_DECORATORS (1U << DECORATE_UPTIME | 1U << DECORATE_LEVEL | 1U << DECORATE_TAGS)

typedef struct LogOutput {
    _Atomic unsigned topics; // Only those of the standard output change once the VM runs.
    unsigned decorators;
    struct LogFile *file; // NULL for a standard stream.
    struct LogOutput *next;
} LogOutput;

// The first two of the list of outputs.
extern LogOutput vm_log_stdout, vm_log_stderr;

#define LOG_OUTPUT_EACH(output) for (LogOutput *output = &vm_log_stdout; output; output = output->next)

// The output for a file, which is added on first use, with no topics.
LogOutput *vm_log_to_file(const char *name);
// Returns false, and appends why, if one cannot be written.
bool vm_log_open_files(Text *error);
// Closes and forgets all that the options have asked for.
void vm_log_reset(void);

static inline bool vm_log_is_on(LogTopic topic) {
    LOG_OUTPUT_EACH(output) {
        if (UNLIKELY(output->topics >> topic & 1)) return true;
    }
    return false;
}

// Writes a line, which has no line end yet, to each output that takes the topic.
void vm_log_line(LogTopic topic, const char *format, ...) PRINTF_LIKE(2);
