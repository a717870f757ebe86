// The values of the -XX options. They are set before the VM boots and only read afterwards.
#pragma once

#include "base/common.h"

typedef bool Flag_BOOL;
typedef int64_t Flag_INT;
typedef size_t Flag_SIZE;
typedef double Flag_PERCENT;
typedef const char *Flag_TEXT; // The values of a repeated option are joined by newlines, unless it takes only one.

typedef struct {
#define FLAG(kind, name, initial, meaning) Flag_##kind name;
#include "base/flags.def"
#undef FLAG
} Flags;

extern Flags flags;
