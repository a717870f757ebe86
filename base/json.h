// Appends JSON to a text. Commas look after themselves. A NULL key makes an element of a list, or the outermost value.
#pragma once

#include "base/text.h"

void json_open_object(Text *json, const char *key);
void json_close_object(Text *json);
void json_open_list(Text *json, const char *key);
void json_close_list(Text *json);

void json_integer(Text *json, const char *key, int64_t value);
void json_boolean(Text *json, const char *key, bool value);
// Writes `true`, or nothing.
void json_flag(Text *json, const char *key, bool value);
void json_null(Text *json, const char *key);
// Rounds to three decimals. A value that is not finite becomes 0.
void json_decimal(Text *json, const char *key, double value);
void json_millis(Text *json, const char *key, int64_t nanos);

// Takes a value that is JSON already.
void json_verbatim(Text *json, const char *key, const char *value, size_t length);

// These take UTF-8 or the modified UTF-8 of class files, and write UTF-8 with U+FFFD for what is neither. A NULL string
// writes nothing.
void json_string(Text *json, const char *key, const char *string);
void json_bytes(Text *json, const char *key, const char *bytes, size_t length);
