// Entry points for the heap's size, collections and java.lang.ref.
#include "base/flags.h"
#include "gc/barrier.h"
#include "src/boot/boot.h"
#include "src/entry.h"

EXPORT void JVM_GC(void) {
    if (flags.DisableExplicitGC) return;
    ENTER_VM;
    heap_collect(COLLECTION_FULL, "System.gc()");
}

EXPORT jlong JVM_TotalMemory(void) {
    ENTER_VM;
    return (jlong)heap_usage().committed;
}

EXPORT jlong JVM_FreeMemory(void) {
    ENTER_VM;
    MemoryUsage usage = heap_usage();
    return (jlong)(usage.committed - usage.used);
}

EXPORT jlong JVM_MaxMemory(void) {
    ENTER_VM;
    return (jlong)heap_usage().max;
}

// The milliseconds since the collector last looked at every object.
EXPORT jlong JVM_MaxObjectInspectionAge(void) {
    ENTER_VM;
    CollectorStatistics full = heap_statistics(COLLECTION_FULL);
    return (clock_nanos() - (full.count ? full.last_end_nanos : boot_start_nanos)) / 1000000;
}

EXPORT jobject JVM_GetAndClearReferencePendingList(JNIEnv *env) {
    ENTER_VM;
    return jni_local(heap_take_pending_references());
}

EXPORT jboolean JVM_HasReferencePendingList(JNIEnv *env) {
    ENTER_VM;
    return heap_has_pending_references();
}

EXPORT void JVM_WaitForReferencePendingList(JNIEnv *env) {
    ENTER_VM;
    safepoint_await_pending_references();
}

EXPORT jboolean JVM_ReferenceRefersTo(JNIEnv *env, jobject reference, jobject object) {
    ENTER_VM;
    return object_get_ref(jni_object(reference), OFFSET(Reference, referent)) == jni_object(object);
}

EXPORT jboolean JVM_PhantomReferenceRefersTo(JNIEnv *env, jobject reference, jobject object) {
    return JVM_ReferenceRefersTo(env, reference, object);
}

EXPORT void JVM_ReferenceClear(JNIEnv *env, jobject reference) {
    ENTER_VM;
    object_set_ref(jni_object(reference), OFFSET(Reference, referent), NULL);
}

EXPORT jboolean JVM_IsFinalizationEnabled(JNIEnv *env) {
    return flags.RegisterFinalizers;
}

// Only a flight recorder would count these.
EXPORT void JVM_ReportFinalizationComplete(JNIEnv *env, jobject object) {
}
