// How the VM prints and gives up. A program that embeds it can take both over.
#pragma once

#include "base/common.h"

#include <stdarg.h>
#include <stdio.h>

// Each may be NULL.
typedef struct {
    int (*print)(FILE *stream, const char *format, va_list arguments);
    void (*exit)(int status);
    void (*abort)(void);
} HostHooks;

extern HostHooks host_hooks;

// Writes all the bytes, or returns false with errno set.
bool host_write(int descriptor, const char *bytes, size_t length);
// Writes to stdout or stderr in one unbuffered piece.
void host_vprintf(FILE *stream, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
// As log_printf, to standard error.
void error_printf(const char *format, ...) PRINTF_LIKE(1);

// Ends a process whose VM cannot start, with no crash report. The first prints why, as `java` does.
_Noreturn void host_fail_to_start(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void host_give_up(void);
