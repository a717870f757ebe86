// Growable strings.
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Makes room for `extra` more bytes and the terminator.
static void reserve(Text *text, size_t extra) {
    size_t needed = text->length + extra + 1;
    if (needed <= text->capacity) return;
    text->capacity = MAX(2 * needed, 64);
    text->bytes = memory_resize(text->bytes, text->capacity);
}

void text_append(Text *text, const char *string) {
    text_append_bytes(text, string, strlen(string));
}

void text_append_bytes(Text *text, const void *bytes, size_t length) {
    reserve(text, length);
    if (length) memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    reserve(text, 0);
    size_t room = text->capacity - text->length;
    int length = vsnprintf(text->bytes + text->length, room, format, arguments);
    CHECK(length >= 0);
    if ((size_t)length >= room) {
        reserve(text, length);
        (void)vsnprintf(text->bytes + text->length, (size_t)length + 1, format, again);
    }
    va_end(again);
    text->length += length;
}

void text_free(Text *text) {
    free(text->bytes);
    *text = (Text){0};
}
