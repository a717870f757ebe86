// What the entry points that native code calls have in common: JNI's functions and the JVM_* functions.
#pragma once

#include "runtime/classes/known.h"
#include "runtime/objects/handles.h"
#include "runtime/threads/safepoint.h"

#include <jni.h>

// Marks a function that libjvm.so exports. Its callers declare it themselves.
#define EXPORT __attribute__((visibility("default")))

static inline bool entry_begin(void) {
    thread_become_running();
    return true;
}

static inline void entry_end(const bool *unused) {
    (void)unused;
    thread_become_safe();
}

// Starts an entry point that touches objects: the thread is running until the function returns. Handles that it makes
// last until the native method returns, unless a HANDLE_SCOPE ends them sooner.
#define ENTER_VM CLEANUP(entry_end) const bool entered_vm_ = entry_begin()

static inline Handle jni_handle(jobject reference) {
    return (Handle)reference;
}

static inline Object *jni_object(jobject reference) {
    return handle_get(jni_handle(reference));
}

static inline Class *jni_class(jclass reference) {
    return mirror_class(jni_object(reference));
}

// Takes the place of a deleted local reference if it can, so that a loop that deletes what it makes needs no more room.
jobject jni_local_in_full_chunk(Object *object);

static inline jobject jni_local(Object *object) {
    const HandleArea *area = &thread_current()->stack.handles;
    return UNLIKELY(area->top == area->end) ? jni_local_in_full_chunk(object) : (jobject)handle_new(object);
}

// NULL for NULL.
static inline jclass jni_local_class(const Class *klass) {
    return klass ? jni_local(class_mirror(klass)) : NULL;
}

static inline JNIEnv *jni_env(Thread *thread) {
    return (JNIEnv *)&thread->jni_functions;
}
