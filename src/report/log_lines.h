// Reads the few fields of an event log that decide how it is packed. The page's script parses the rest.
#pragma once

#include "base/text.h"
#include "src/report/mapped_file.h"

// Takes the next line that looks like an event off the front of `rest`. Returns false at the end.
bool log_next_event(Bytes *rest, Bytes *event);

// These look only at the event's own fields, and not into the objects in it.
bool log_is(Bytes event, const char *kind);
bool log_flag(Bytes event, const char *field);
// Zero if the field is missing.
uint64_t log_number(Bytes event, const char *field);
// Appends the field's text, in UTF-8. Returns false if it is missing.
bool log_string(Bytes event, const char *field, Text *text);
