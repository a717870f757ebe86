// The compiler as the rest of the VM sees it.
#pragma once

#include "base/common.h"

// Checks the compiler's options before the VM boots. Returns NULL, or a message for the user.
const char *jit_check_options(void);
// Installs the runtime's compiler hooks. Compiler threads and the LLVM helper start when they are first needed.
void jit_start(void);
// Ends the helper, without waiting for a compile.
void jit_stop(void);
// Leaves profiles and code in the cache. The world must be stopped.
void jit_save(void);
int64_t jit_total_compile_nanos(void);
