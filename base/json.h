// Appends JSON to a text. Commas look after themselves. A NULL key makes an element of a list, or the outermost value.
//
// An event log has millions of fields. These functions are inline so that a constant key becomes a few stores.
#pragma once

#include "base/text.h"

#include <string.h>

#define JSON_INLINE __attribute__((always_inline)) static inline
#define JSON_NUMBER_BYTES 24

void json_grow(Text *json, size_t extra);
// Each of these writes a value at `end`, which json_begin_value has returned, and sets the text's length.
void json_finish_number(Text *json, char *end, int64_t value, bool is_in_thousandths);
void json_finish_string(Text *json, char *end, const char *bytes, size_t length);
// The value in thousandths, or 0 if it is not finite.
int64_t json_thousandths(double value);

// Most pieces are a few bytes long, so they are written in place. This returns where, with room for `size` of them.
JSON_INLINE char *json_begin_piece(Text *json, size_t size) {
    if (UNLIKELY(json->length + size >= json->capacity)) json_grow(json, size);
    return json->bytes + json->length;
}

JSON_INLINE void json_end_piece(Text *json, char *end) {
    *end = '\0';
    json->length = (size_t)(end - json->bytes);
}

JSON_INLINE void json_append(Text *json, char character) {
    char *end = json_begin_piece(json, 1);
    *end = character;
    json_end_piece(json, end + 1);
}

// Writes the comma and the key, and leaves room for `size` bytes of value.
JSON_INLINE char *json_begin_value(Text *json, const char *key, size_t size) {
    const size_t key_length = key ? strlen(key) : 0;
    char *end = json_begin_piece(json, key_length + sizeof ",\"\":" + size);
    if (json->length && end[-1] != '{' && end[-1] != '[' && end[-1] != '\n') *end++ = ',';
    if (!key) return end;
    *end++ = '"';
    end = mempcpy(end, key, key_length);
    return mempcpy(end, "\":", 2);
}

// Takes a value that is JSON already.
JSON_INLINE void json_verbatim(Text *json, const char *key, const char *value, size_t length) {
    json_end_piece(json, mempcpy(json_begin_value(json, key, length), value, length));
}

JSON_INLINE void json_open_object(Text *json, const char *key) {
    json_verbatim(json, key, "{", 1);
}

JSON_INLINE void json_close_object(Text *json) {
    json_append(json, '}');
}

JSON_INLINE void json_open_list(Text *json, const char *key) {
    json_verbatim(json, key, "[", 1);
}

JSON_INLINE void json_close_list(Text *json) {
    json_append(json, ']');
}

JSON_INLINE void json_boolean(Text *json, const char *key, bool value) {
    if (value) {
        json_verbatim(json, key, "true", strlen("true"));
    } else {
        json_verbatim(json, key, "false", strlen("false"));
    }
}

// Writes `true`, or nothing.
JSON_INLINE void json_flag(Text *json, const char *key, bool value) {
    if (value) json_boolean(json, key, true);
}

JSON_INLINE void json_null(Text *json, const char *key) {
    json_verbatim(json, key, "null", strlen("null"));
}

JSON_INLINE void json_integer(Text *json, const char *key, int64_t value) {
    json_finish_number(json, json_begin_value(json, key, JSON_NUMBER_BYTES), value, false);
}

// Rounds to three decimals. A value that is not finite becomes 0.
JSON_INLINE void json_decimal(Text *json, const char *key, double value) {
    json_finish_number(json, json_begin_value(json, key, JSON_NUMBER_BYTES), json_thousandths(value), true);
}

JSON_INLINE void json_millis(Text *json, const char *key, int64_t nanos) {
    json_finish_number(json, json_begin_value(json, key, JSON_NUMBER_BYTES), nanos / 1000, true);
}

// These take UTF-8 or the modified UTF-8 of class files, and write UTF-8 with U+FFFD for what is neither. A NULL string
// writes nothing.
JSON_INLINE void json_bytes(Text *json, const char *key, const char *bytes, size_t length) {
    json_finish_string(json, json_begin_value(json, key, 1), bytes, length);
}

JSON_INLINE void json_string(Text *json, const char *key, const char *string) {
    if (string) json_bytes(json, key, string, strlen(string));
}
