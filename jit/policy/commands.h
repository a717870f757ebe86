// -XX:CompileCommand. The questions that it answers are declared in compilation.h.
#pragma once

#include "jit/compilation.h"

// Replaces the commands with these, one to a line, or with none for NULL, and echoes them to standard error unless one
// is "quiet". Returns NULL, or a message for the user.
const char *commands_parse(const char *lines);
