// Calls from C into Java. They may collect. A failure leaves an exception pending and returns zero.
// A reference in a result is a plain pointer: put it in a handle before anything else can collect.
#pragma once

#include "runtime/classes/class.h"

// Calls exactly this method, whose class must be initialized or initializing. There is one value for each argument,
// receiver first, and they are copied before anything can collect.
Value call_method(Method *method, const Value *arguments);

// These take C arguments as the descriptor says, with a Handle for each reference. They initialize the class, and
// return at once if an exception is pending or `klass` is NULL because of one.
Value call_static(Class *klass, const char *name, const char *descriptor, ...);
Value call_virtual(Handle receiver, const char *name, const char *descriptor, ...);
// For a constructor or a superclass's method.
Value call_special(Handle receiver, Class *klass, const char *name, const char *descriptor, ...);
// Allocates and constructs. The handle belongs to the caller's scope.
Handle call_new(Class *klass, const char *descriptor, ...);
