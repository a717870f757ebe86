// The natives of kiln.Jit, the class through which an experiment steers the compilers.
#pragma once

#include "runtime/classes/class.h"

// The JNI function for a native method of that class, whichever loader has defined it. NULL for any other method.
void *experiments_find_native(const Method *method);
