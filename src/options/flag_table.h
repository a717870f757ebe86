// The -XX options by name: finding, parsing and printing them.
#pragma once

#include "base/flags.h"
#include "base/text.h"

typedef enum { FLAG_BOOL, FLAG_INT, FLAG_SIZE, FLAG_PERCENT, FLAG_TEXT } FlagKind;

// What a flag means for the cache.
typedef enum {
    FLAG_NEUTRAL,  // Nothing that is saved depends on it.
    FLAG_SHAPES,   // It shapes classes, objects or code, so each value has its own files.
    FLAG_STEERS,   // It steers the compilers, which turns the program cache off.
    FLAG_OBSERVES, // It watches them, which does too.
} FlagRole;

typedef struct {
    const char *name, *meaning;
    void *value; // Its member of `flags`.
    FlagKind kind;
    FlagRole role;
    bool is_set; // By an option.
} FlagInfo;

extern FlagInfo flag_table[];
extern const size_t flag_count;

// What tools see: kiln's flags, and then those of HotSpot's that they ask for, which have fixed values.
extern const size_t flag_reported_count;
const FlagInfo *flag_reported_at(size_t index);

// NULL if there is no such flag.
FlagInfo *flag_find(const char *name, size_t length);

typedef enum { FLAG_ACCEPTED, FLAG_IGNORED, FLAG_UNKNOWN, FLAG_MALFORMED } FlagResult;

// Applies what follows "-XX:". Appends a message to `error` unless the setting is accepted.
FlagResult flag_apply(const char *setting, Text *error);

// Reads a decimal or hexadecimal number with an optional k, m, g or t.
bool flag_parse_size(const char *text, size_t *size);

// Prints each flag with its type, value, meaning and origin, in the columns that start scripts read.
void flags_print(void);
// Prints those that options have set, and the heap's sizes, on one line.
void flags_print_command_line(void);
