// -Xlog:SELECTIONS:OUTPUT:DECORATORS:ROTATION, and the older options that ask for the same logs.
#pragma once

#include "base/text.h"

// Takes what follows "-Xlog:". Appends to `unserved` the selections that ask for a log that kiln lacks. Returns false,
// and appends why, if a part is malformed.
bool log_options_apply(const char *parts, Text *unserved, Text *error);

// Follows -XX:+PrintGC, -XX:+TraceClassLoading and the file of -Xloggc, which may be NULL. Then opens the files.
bool log_options_finish(const char *gc_file, Text *error);
