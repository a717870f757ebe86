// Fatal errors, the C heap and the clocks.
#include "base/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NANOS_PER_SECOND 1000000000

void fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char message[1024];
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "kiln: fatal error: %s\n", message);
    abort();
}

// Running out of memory is no fault of kiln's, so there is no crash report.
void *memory_require(void *memory, size_t size) {
    if (LIKELY(memory)) return memory;
    (void)fprintf(stderr, "kiln: out of native memory: could not allocate %zu bytes\n", size);
    _exit(1);
}

void *memory_zeroed(size_t size) {
    return memory_require(calloc(1, MAX(size, 1)), size);
}

void *memory_resize(void *memory, size_t size) {
    return memory_require(realloc(memory, MAX(size, 1)), size);
}

char *memory_copy_string(const char *string) {
    return memory_require(strdup(string), strlen(string) + 1);
}

void memory_free_local(void *address_of_pointer) {
    free(*(void **)address_of_pointer);
}

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (now.tv_sec * NANOS_PER_SECOND) + now.tv_nsec;
}

int64_t clock_nanos(void) {
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_thread_nanos(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static int64_t load_time;

__attribute__((constructor)) static void note_load_time(void) {
    load_time = clock_nanos();
}

double clock_uptime(void) {
    return (double)(clock_nanos() - load_time) / NANOS_PER_SECOND;
}
