// The VM's half of java.lang.foreign. The library decides where each value of a C call goes, and says so with
// VMStorage objects. The VM moves the values and makes the call.
#pragma once

#include "src/library/builtins.h"

extern const BuiltinEntry downcall_builtins[], upcall_builtins[], scope_builtins[];
