// The JNI function table, and its functions for exceptions, monitors and direct buffers.
#include "base/host.h"
#include "base/jdk.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "runtime/threads/monitor.h"
#include "src/boot/boot.h"
#include "src/jni/jni_internal.h"
#include "src/services/services.h"

// The functions that are newer than the jni.h that kiln is built with have only numbers.
enum { FIRST_FUNCTION = 4, IS_VIRTUAL_THREAD = 234, GET_STRING_UTF_LENGTH_AS_LONG, TABLE_LENGTH };

static union {
    JniTable named;
    void *entries[TABLE_LENGTH];
} functions;

static jint get_version(JNIEnv *env) {
    return jdk.jni_version;
}

static jint get_java_vm(JNIEnv *env, JavaVM **vm) {
    *vm = &java_vm;
    return JNI_OK;
}

static jint throw_given(JNIEnv *env, jthrowable throwable) {
    ENTER_VM;
    Object *exception = jni_object(throwable);
    if (!exception) return JNI_ERR;
    throw_object(exception);
    return JNI_OK;
}

static jint throw_constructed(JNIEnv *env, jclass type, const char *message) {
    ENTER_VM;
    HANDLE_SCOPE;
    exception_take();
    Handle text = handle_new(string_new(message));
    Handle exception =
        message ? call_new(jni_class(type), "(Ljava/lang/String;)V", text) : call_new(jni_class(type), "()V");
    if (exception_pending()) return JNI_ERR;
    throw_object(handle_get(exception));
    return JNI_OK;
}

static jthrowable exception_occurred(JNIEnv *env) {
    ENTER_VM;
    return jni_local(thread_current()->exception);
}

// A collection may move the exception meanwhile, but cannot change whether there is one.
static jboolean exception_check(JNIEnv *env) {
    return exception_pending();
}

static void exception_clear(JNIEnv *env) {
    ENTER_VM;
    exception_take();
}

static void exception_describe(JNIEnv *env) {
    ENTER_VM;
    HANDLE_SCOPE;
    Handle exception = handle_new(exception_take());
    if (!exception || object_class(*exception)->name == SYMBOL("java/lang/ThreadDeath")) return;
    error_printf("Exception in thread \"%s\" ", java_thread_name(thread_current()->current));
    call_virtual(exception, "printStackTrace", "()V");
    if (exception_take())
        error_printf(". Uncaught exception of type %s.\n", class_external_name(object_class(*exception)));
}

static void fatal_error(JNIEnv *env, const char *message) {
    log_printf("FATAL ERROR in native method: %s\n", message);
    abort();
}

static jint enter_monitor(JNIEnv *env, jobject reference) {
    ENTER_VM;
    Object *object = jni_object(reference);
    if (!object) {
        throw_null_pointer();
        return JNI_ERR;
    }
    monitor_enter_from_jni(object);
    return JNI_OK;
}

static jint exit_monitor(JNIEnv *env, jobject reference) {
    ENTER_VM;
    Object *object = jni_object(reference);
    if (object && monitor_exit_from_jni(object)) return JNI_OK;
    exception_take();
    if (object) {
        throw_new("IllegalMonitorStateException", "current thread is not owner");
    } else {
        throw_null_pointer();
    }
    return JNI_ERR;
}

Object *jni_new_direct_buffer(void *address, int32_t capacity) {
    HANDLE_SCOPE;
    Class *klass = boot_class("java/nio/DirectByteBuffer");
    Handle buffer = jdk.direct_capacity_is_long ? call_new(klass, "(JJ)V", (int64_t)address, (int64_t)capacity)
                                                : call_new(klass, "(JI)V", (int64_t)address, capacity);
    return exception_pending() ? NULL : handle_get(buffer);
}

static jobject new_direct_byte_buffer(JNIEnv *env, void *address, jlong capacity) {
    ENTER_VM;
    if (capacity >= 0 && capacity <= INT32_MAX) return jni_local(jni_new_direct_buffer(address, (int32_t)capacity));
    throw_new("IllegalArgumentException", "JNI NewDirectByteBuffer passed a capacity out of range: %ld", capacity);
    return NULL;
}

static bool is_direct_buffer(const Object *object) {
    const Class *direct = ONCE(loader_find_loaded(boot_loader, symbol_from("sun/nio/ch/DirectBuffer")));
    return object && direct && class_is_subtype(object_class(object), direct);
}

static void *get_direct_buffer_address(JNIEnv *env, jobject reference) {
    ENTER_VM;
    const Object *buffer = jni_object(reference);
    return is_direct_buffer(buffer) ? OBJECT_FIELD(void *const, buffer, OFFSET(Buffer, address)) : NULL;
}

static jlong get_direct_buffer_capacity(JNIEnv *env, jobject reference) {
    ENTER_VM;
    const Object *buffer = jni_object(reference);
    return is_direct_buffer(buffer) ? OBJECT_FIELD(const int32_t, buffer, OFFSET(Buffer, capacity)) : -1;
}

static jboolean is_virtual_thread(JNIEnv *env, jobject reference) {
    ENTER_VM;
    const Object *object = jni_object(reference);
    const Class *virtual_thread = loader_find_loaded(boot_loader, SYMBOL("java/lang/BaseVirtualThread"));
    return object && virtual_thread && class_is_subtype(object_class(object), virtual_thread);
}

void jni_initialize(void) {
    functions.named = (JniTable){
        .GetVersion = get_version,
        .GetJavaVM = get_java_vm,
        .Throw = throw_given,
        .ThrowNew = throw_constructed,
        .ExceptionOccurred = exception_occurred,
        .ExceptionCheck = exception_check,
        .ExceptionClear = exception_clear,
        .ExceptionDescribe = exception_describe,
        .FatalError = fatal_error,
        .MonitorEnter = enter_monitor,
        .MonitorExit = exit_monitor,
        .NewDirectByteBuffer = new_direct_byte_buffer,
        .GetDirectBufferAddress = get_direct_buffer_address,
        .GetDirectBufferCapacity = get_direct_buffer_capacity,
    };
    jni_add_arrays(&functions.named);
    jni_add_calls(&functions.named);
    jni_add_classes(&functions.named);
    jni_add_fields(&functions.named);
    jni_add_natives(&functions.named);
    jni_add_references(&functions.named);
    jni_add_strings(&functions.named);
    functions.entries[IS_VIRTUAL_THREAD] = (void *)is_virtual_thread;
    functions.entries[GET_STRING_UTF_LENGTH_AS_LONG] = (void *)jni_string_utf_length;
    for (size_t i = FIRST_FUNCTION; i < TABLE_LENGTH; i++) CHECK(functions.entries[i]);
}

void jni_begin_thread(void) {
    static _Thread_local LocalFrame outermost;
    Thread *thread = thread_current();
    thread->jni_functions = &functions;
    thread->jni_env = (void *)&thread->jni_functions;
    jni_enter_frame(&outermost);
    outermost.outer = NULL;
}
