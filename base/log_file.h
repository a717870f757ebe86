// A file of -Xlog. When it is full, or a run finds it there, it is renamed to the next of NAME.0, NAME.1 and so on, in
// a ring. Only a regular file is ever renamed or emptied.
#pragma once

#include "base/text.h"

#include <pthread.h>

#define MOST_OLD_LOG_FILES 1000

typedef struct LogFile {
    char *name;       // As the option gives it, with %p for the process's id and %t for the time of its start.
    size_t old_count; // The size of the ring. With none, each run starts the file afresh and it has no limit.
    size_t limit;     // In bytes. Zero means none.

    pthread_mutex_t lock;
    Text path;
    int descriptor; // Negative until it is open, and after a failure.
    size_t size, next_old;
} LogFile;

LogFile *log_file_new(const char *name);
void log_file_free(LogFile *file);

// Returns false, and appends why, if it cannot be written.
bool log_file_open(LogFile *file, Text *error);
// It is thread-safe. The first failure prints a warning and ends the log.
void log_file_write(LogFile *file, const Text *line);
