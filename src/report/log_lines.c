// Finds fields in a line of JSON without building a tree of it.
#include "src/report/log_lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static Bytes trimmed(const char *start, const char *end) {
    while (start < end && isspace((unsigned char)*start)) start++;
    while (start < end && isspace((unsigned char)end[-1])) end--;
    return (Bytes){start, end - start};
}

static bool equals(Bytes bytes, const char *text) {
    return bytes.length == strlen(text) && memcmp(bytes.start, text, bytes.length) == 0;
}

static bool is_quoted(Bytes bytes, const char *text) {
    return bytes.length >= 2 && equals((Bytes){bytes.start + 1, bytes.length - 2}, text);
}

bool log_next_event(Bytes *rest, Bytes *event) {
    const char *end = rest->start + rest->length;
    if (rest->length >= 3 && memcmp(rest->start, "\xEF\xBB\xBF", 3) == 0) rest->start += 3;
    while (rest->start < end) {
        const char *newline = memchr(rest->start, '\n', end - rest->start);
        *event = trimmed(rest->start, newline ? newline : end);
        rest->start = newline ? newline + 1 : end;
        rest->length = end - rest->start;
        if (event->length >= 2 && event->start[0] == '{' && event->start[event->length - 1] == '}') return true;
    }
    return false;
}

// The first colon or comma that is outside strings and brackets, or else `end`.
static const char *next_separator(const char *at, const char *end) {
    bool in_string = false;
    for (int depth = 0; at < end; at++) {
        if (*at == '"') in_string = !in_string;
        if (in_string) {
            at += *at == '\\' && at + 1 < end;
        } else if (*at == '{' || *at == '[') {
            depth++;
        } else if (*at == '}' || *at == ']') {
            depth--;
        } else if (depth == 0 && (*at == ':' || *at == ',')) {
            break;
        }
    }
    return at;
}

// The JSON of a field's value, which is empty if there is none.
static Bytes find_value(Bytes event, const char *field) {
    const char *end = event.start + event.length - 1;
    for (const char *at = event.start + 1; at < end;) {
        const char *colon = next_separator(at, end);
        if (colon == end) break;
        const char *comma = next_separator(colon + 1, end);
        if (is_quoted(trimmed(at, colon), field)) return trimmed(colon + 1, comma);
        at = comma + 1;
    }
    return (Bytes){"", 0};
}

bool log_is(Bytes event, const char *kind) {
    return is_quoted(find_value(event, "event"), kind);
}

bool log_flag(Bytes event, const char *field) {
    return equals(find_value(event, field), "true");
}

uint64_t log_number(Bytes event, const char *field) {
    // The event's closing brace ends the digits.
    return strtoull(find_value(event, field).start, NULL, 10);
}

// The log escapes only ASCII characters and line separators, so a unit is never half of a pair.
static void append_unit(Text *text, const char *digits) {
    unsigned long unit = strtoul((char[]){digits[0], digits[1], digits[2], digits[3], '\0'}, NULL, 16);
    if (unit < 0x80)
        text_printf(text, "%c", (int)unit);
    else if (unit < 0x800)
        text_printf(text, "%c%c", (int)(0xC0 | unit >> 6), (int)(0x80 | (unit & 0x3F)));
    else
        text_printf(text, "%c%c%c", (int)(0xE0 | unit >> 12), (int)(0x80 | (unit >> 6 & 0x3F)),
                    (int)(0x80 | (unit & 0x3F)));
}

bool log_string(Bytes event, const char *field, Text *text) {
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    Bytes value = find_value(event, field);
    if (value.length < 2 || value.start[0] != '"') return false;
    const char *end = value.start + value.length - 1;
    for (const char *at = value.start + 1; at < end; at++) {
        bool is_escape = *at == '\\';
        at += is_escape;
        const char *letter = is_escape ? strchr(letters, *at) : NULL;
        if (is_escape && *at == 'u' && end - at > 4) {
            append_unit(text, at + 1);
            at += 4;
        } else {
            text_append_bytes(text, letter ? &controls[letter - letters] : at, 1);
        }
    }
    return true;
}
