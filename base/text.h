// A growable, NUL-terminated string. A zeroed text is empty.
#pragma once

#include "base/common.h"

#include <stdarg.h>

typedef struct {
    char *bytes;
    size_t length, capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const void *bytes, size_t length);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(Text *text, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
void text_free(Text *text);

static inline const char *text_string(const Text *text) {
    return text->bytes ? text->bytes : "";
}

#define SCOPED_TEXT(name) CLEANUP(text_free) Text name = {0}

// Writes to standard output in one unbuffered piece, so that it keeps its place among the program's own lines.
void log_printf(const char *format, ...) PRINTF_LIKE(1);
