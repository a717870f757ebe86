// Library methods that the VM implements itself, with no JNI call.
#pragma once

#include "runtime/classes/class.h"

typedef struct {
    const char *class_name, *name;
    const char *descriptor; // NULL matches any.
    Builtin *function;
} BuiltinEntry;

// Each table ends with an empty entry. A builtin takes precedence over a native that a JDK library registers.
extern const BuiltinEntry object_builtins[], math_builtins[], unsafe_builtins[], method_handle_builtins[];
extern const BuiltinEntry checksum_builtins[];
extern const BuiltinEntry compression_builtins[];

// The runtime's find_builtin hook.
Builtin *builtin_find(const Method *method);

// For a native that has nothing to do in this VM, such as a registerNatives. It returns zero.
Value builtin_nothing(Value *args);
// For every native of VarHandle.
Value builtin_access_mode(Value *args);
