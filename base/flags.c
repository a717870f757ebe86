// The options, at their defaults.
#include "base/flags.h"

Flags flags = {
#define FLAG(kind, name, initial, meaning) .name = (initial),
#include "base/flags.def"
#undef FLAG
};
