// Converts between the VM's members and the objects of java.lang.reflect.
#pragma once

#include "runtime/classes/class.h"

// These may collect, and return NULL with an exception pending. A constructor gives a Constructor.
Object *reflection_new_field(Field *field);
Object *reflection_new_executable(Method *method);

Field *reflection_field(const Object *field);
Method *reflection_method(const Object *executable);

// The class of the Java method that called the running native, looking through reflection and method handles.
// `depth` 0 is the native itself. NULL if the stack is not that deep.
Class *reflection_caller_class(int depth);

// A new StackTraceElement. It may collect, and returns NULL with an exception pending.
Object *stack_trace_element_new(Method *method, int bci);
