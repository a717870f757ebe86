// Without continuations, the library gives each virtual thread an OS thread of its own.
#include "src/entry.h"

EXPORT jboolean JVM_IsContinuationsSupported(void) {
    return false;
}

EXPORT jboolean JVM_IsForeignLinkerSupported(void) {
    return false;
}

EXPORT jobject JVM_CurrentCarrierThread(JNIEnv *env, jclass unused) {
    ENTER_VM;
    return jni_local(thread_current()->object);
}

// Being passed to this is what keeps a local readable for a stack walk.
EXPORT void JVM_EnsureMaterializedForStackWalk_func(JNIEnv *env, jobject unused, jobject value) {
}
