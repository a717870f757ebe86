// Entry points that stand for the operating system: clocks, libraries, locks and formatted output.
#include "base/flags.h"
#include "base/host.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "src/boot/boot.h"
#include "src/services/services.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <time.h>

#define NANOS_PER_SECOND 1000000000
#define NANOS_BETWEEN_PROCESSOR_COUNTS 10000000
#define MAX_ADJUSTMENT_SECONDS ((int64_t)1 << 32)

static struct timespec time_of_day(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now;
}

int64_t time_of_day_millis(void) {
    struct timespec now = time_of_day();
    return (now.tv_sec * 1000) + (now.tv_nsec / 1000000);
}

EXPORT jlong JVM_CurrentTimeMillis(JNIEnv *env, jclass unused) {
    return time_of_day_millis();
}

EXPORT jlong JVM_NanoTime(JNIEnv *env, jclass unused) {
    return clock_nanos();
}

// The nanoseconds since a time of day, or -1 if that is too far off.
EXPORT jlong JVM_GetNanoTimeAdjustment(JNIEnv *env, jclass unused, jlong offset_seconds) {
    struct timespec now = time_of_day();
    int64_t seconds = now.tv_sec - offset_seconds;
    if (seconds >= MAX_ADJUSTMENT_SECONDS || seconds <= -MAX_ADJUSTMENT_SECONDS) return -1;
    return (seconds * NANOS_PER_SECOND) + now.tv_nsec;
}

// Libraries ask often, and counting takes a system call.
EXPORT jint JVM_ActiveProcessorCount(void) {
    static _Atomic int count;
    static _Atomic int64_t stale_from;
    const int64_t now = clock_nanos();
    if (now >= stale_from) {
        count = processor_count();
        stale_from = now + NANOS_BETWEEN_PROCESSOR_COUNTS;
    }
    return count;
}

// Lets the library read the limits of the control group.
EXPORT jboolean JVM_IsUseContainerSupport(void) {
    return flags.UseContainerSupport;
}

// A container's processes may read their control group but not change it.
EXPORT jboolean JVM_IsContainerized(void) {
    struct statvfs mount;
    return statvfs("/sys/fs/cgroup", &mount) == 0 && mount.f_flag & ST_RDONLY;
}

EXPORT jboolean JVM_IsStaticallyLinked(void) {
    return false;
}

// Whether the processor can compare and swap 64 bits.
EXPORT jboolean JVM_SupportsCX8(void) {
    return true;
}

EXPORT jstring JVM_GetTemporaryDirectory(JNIEnv *env) {
    ENTER_VM;
    return jni_local(string_new(P_tmpdir));
}

// Linux paths need no conversion.
EXPORT char *JVM_NativePath(char *path) {
    return path;
}

EXPORT void *JVM_LoadLibrary(const char *path, jboolean should_throw) {
    void *library = dlopen(path, RTLD_LAZY);
    if (library || !should_throw) return library;
    AUTO_FREE char *reason = memory_copy_string(dlerror());
    ENTER_VM;
    throw_new("UnsatisfiedLinkError", "%s: %s", path, reason);
    return NULL;
}

// For libjimage, when the image is compressed.
EXPORT void *JVM_LoadZipLibrary(void) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s/lib/libzip.so", boot_java_home);
    return dlopen(text_string(&path), RTLD_LAZY);
}

EXPORT void JVM_UnloadLibrary(void *library) {
    dlclose(library);
}

EXPORT void *JVM_FindLibraryEntry(void *library, const char *name) {
    return dlsym(library, name);
}

// Raw monitors are reentrant locks for native code.
EXPORT void *JVM_RawMonitorCreate(void) {
    pthread_mutex_t *mutex = memory_zeroed(sizeof(pthread_mutex_t));
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return mutex;
}

EXPORT void JVM_RawMonitorDestroy(void *monitor) {
    pthread_mutex_destroy(monitor);
    free(monitor);
}

EXPORT jint JVM_RawMonitorEnter(void *monitor) {
    return pthread_mutex_lock(monitor);
}

EXPORT void JVM_RawMonitorExit(void *monitor) {
    pthread_mutex_unlock(monitor);
}

// Unlike vsnprintf, it returns -1 if the text does not fit.
EXPORT __attribute__((format(printf, 3, 0))) int jio_vsnprintf(char *buffer, size_t size, const char *format,
                                                               va_list arguments) {
    if ((intptr_t)size <= 0) return -1;
    int length = vsnprintf(buffer, size, format, arguments);
    return (size_t)length < size ? length : -1;
}

EXPORT PRINTF_LIKE(3) int jio_snprintf(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = jio_vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

EXPORT __attribute__((format(printf, 2, 0))) int jio_vfprintf(FILE *file, const char *format, va_list arguments) {
    return (host_hooks.print ? host_hooks.print : vfprintf)(file, format, arguments);
}

EXPORT PRINTF_LIKE(2) int jio_fprintf(FILE *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = jio_vfprintf(file, format, arguments);
    va_end(arguments);
    return length;
}
