// Binds native methods to C functions, and calls them.
#include "runtime/classes/loader.h"
#include "runtime/continuations/os_stack.h"
#include "runtime/frames/frame.h"
#include "runtime/frames/walker.h"
#include "runtime/objects/exceptions.h"
#include "src/jni/foreign_call.h"
#include "src/jni/jni_internal.h"
#include "src/library/builtins.h"

#include <string.h>

typedef struct {
    Method *method;
    Value *args;
    Value result;
} NativeCall;

static void make_call(void *argument) {
    NativeCall *call = argument;
    call->result = native_call(call->method, call->args);
}

__attribute__((noinline)) static Value call_on_os_stack(Method *method, Value *args) {
    NativeCall call = {method, args};
    os_stack_call(make_call, &call);
    return call.result;
}

static Value native_result(BasicType type, Value raw) {
    if (type == T_REF) return (Value){.ref = jni_object((jobject)raw.ref)};
    if (type == T_BOOLEAN) return (Value){.j = (jboolean)raw.i != 0};
    return type_widened(type) != type ? (Value){.j = type_narrow(type, raw.i)} : raw;
}

Value native_leave(const LocalFrame *locals, const Method *method, Value raw) {
    const Value result = exception_pending() ? NO_VALUE : native_result(method->result_type, raw);
    jni_leave_frame(locals);
    return result;
}

Value native_call(Method *method, Value *args) {
    if (UNLIKELY(os_stack_is_hidden(thread_current()))) return call_on_os_stack(method, args);
    void *function = method->native_function;
    if (UNLIKELY(!function)) {
        function = native_lookup(method);
        if (!function) return NO_VALUE;
        method->native_function = function;
    }

    Thread *thread = thread_current();
    // A stub would pass over a builtin that calls the function itself.
    if (thread->stack.top_frame->caller->kind == FRAME_EXIT && !method->builtin) native_count_compiled_call(method);
    LocalFrame frame;
    jni_enter_frame(&frame);
    jclass holder = method_is_static(method) ? jni_local_class(method->holder) : NULL;
    const bool was_in_native = thread_enter_native(thread);
    const Value raw = foreign_call(function, method, jni_env(thread), holder, args);
    thread_leave_native(thread, was_in_native);
    return native_leave(&frame, method, raw);
}

static void warn_if_hijacked(const Method *method) {
    const Loader *loader = method->holder->loader;
    Walker caller = walker_start(thread_current());
    if (!loader_is_privileged(loader) || !walker_next(&caller) || caller.method->holder->loader == loader) return;
    // JNI_OnLoad runs under a method of the boot loader, whichever loader its library has.
    if (caller.method->holder->loader == boot_loader) return;
    log_printf("[%.3fs][warning][jni,resolve] Re-registering of platform native method: %s.%s%s from code in a "
               "different classloader\n",
               clock_uptime(), class_external_name(method->holder), method->name->text, method->descriptor->text);
}

static bool register_native(const Class *klass, const JNINativeMethod *native) {
    const Symbol *name = symbol_find(native->name, strlen(native->name));
    const Symbol *descriptor = symbol_find(native->signature, strlen(native->signature));
    Method *method = name && descriptor ? class_find_method(klass, name, descriptor) : NULL;
    if (!method) {
        throw_new("NoSuchMethodError", "Method '%s.%s%s' name or signature does not match", class_external_name(klass),
                  native->name, native->signature);
    } else if (!(method->access & ACC_NATIVE)) {
        throw_new("NoSuchMethodError", "Method '%s' is not declared as native", method_external_name(method));
    } else {
        warn_if_hijacked(method);
        // The first call looks for a builtin only if the method is unbound.
        if (method->holder->loader == boot_loader) method->builtin = builtin_find(method);
        method->native_function = native->fnPtr;
        return true;
    }
    return false;
}

static jint register_natives(JNIEnv *env, jclass type, const JNINativeMethod *natives, jint count) {
    ENTER_VM;
    HANDLE_SCOPE;
    for (jint i = 0; i < count; i++)
        if (!register_native(jni_class(type), &natives[i])) return JNI_ERR;
    return JNI_OK;
}

static jint unregister_natives(JNIEnv *env, jclass type) {
    ENTER_VM;
    Class *klass = jni_class(type);
    for (uint32_t i = 0; i < klass->method_count; i++) klass->methods[i].native_function = NULL;
    return JNI_OK;
}

void jni_add_natives(JniTable *table) {
    table->RegisterNatives = register_natives;
    table->UnregisterNatives = unregister_natives;
}
