// Takes a graph through LLVM.
#pragma once

#include "jit/llvm/protocol.h"

// Sets LLVM up for the host's processor. `extra` holds further options for LLVM itself.
void pipeline_initialize(int extra_count, char **extra);
void pipeline_compile(Request *request, Reply *reply);
