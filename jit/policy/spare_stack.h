// Lets a Java thread run the compiler, however little of its own stack is left.
#pragma once

#include "base/common.h"

// The builder and the passes recurse as deeply as a graph nests.
#define COMPILER_STACK_BYTES (16 * MIB)

// Calls the function on the spare stack. Returns false instead if another thread is using that, or it cannot be mapped.
bool spare_stack_try_call(void (*function)(const void *argument), const void *argument);
