// Calls the C function of a JNI method with the arguments in its frame.
#pragma once

#include "src/entry.h"

// `args` are the slots of the method's frame, and `holder` is NULL unless the method is static. It reads no object, so
// the thread may be safe. The result's bits beyond those of its type are undefined, and a reference is a jobject.
Value foreign_call(void *function, const Method *method, JNIEnv *env, jclass holder, Value *args);
