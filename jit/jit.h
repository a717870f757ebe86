// The compiler as the rest of the VM sees it.
#pragma once

#include "base/common.h"

// Checks the compiler's options before the VM boots. Returns NULL, or a message for the user.
const char *jit_check_options(void);
// Installs the runtime's compiler hooks. Compiler threads and the LLVM helper start when they are first needed.
void jit_start(void);
// Ends the helper, without waiting for a compile.
void jit_stop(void);
int64_t jit_total_compile_nanos(void);
