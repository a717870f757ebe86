// Binds native methods to C functions, and calls them through libffi.
#include "runtime/classes/loader.h"
#include "runtime/frames/walker.h"
#include "runtime/objects/exceptions.h"
#include "src/jni/jni_internal.h"

#include <ffi.h>
#include <string.h>

// It lasts as long as its method, so that rebinding only changes `function`.
typedef struct NativeBinding {
    void *_Atomic function; // NULL while unbound.
    ffi_cif cif;
    ffi_type *parameters[];
} NativeBinding;

static ffi_type *const ffi_types[T_COUNT] = {
    [T_VOID] = &ffi_type_void,   [T_REF] = &ffi_type_pointer,  [T_BOOLEAN] = &ffi_type_uint8,
    [T_CHAR] = &ffi_type_uint16, [T_FLOAT] = &ffi_type_float,  [T_DOUBLE] = &ffi_type_double,
    [T_BYTE] = &ffi_type_sint8,  [T_SHORT] = &ffi_type_sint16, [T_INT] = &ffi_type_sint32,
    [T_LONG] = &ffi_type_sint64,
};

static NativeBinding *binding_of(Method *method) {
    NativeBinding *existing = method->native_binding;
    if (LIKELY(existing)) return existing;
    NativeBinding *binding = memory_zeroed(sizeof *binding + ((method->argument_slots + 2) * sizeof(ffi_type *)));
    unsigned count = 0;
    binding->parameters[count++] = &ffi_type_pointer;
    if (method_is_static(method)) binding->parameters[count++] = &ffi_type_pointer;
    for (const BasicType *type = method->argument_types; *type != T_VOID; type++)
        binding->parameters[count++] = ffi_types[*type];
    CHECK(ffi_prep_cif(&binding->cif, FFI_DEFAULT_ABI, count, ffi_types[method->result_type], binding->parameters) ==
          FFI_OK);
    if (atomic_compare_exchange_strong(&method->native_binding, &existing, binding)) return binding;
    free(binding);
    return existing;
}

static Value java_result(BasicType type, Value raw) {
    if (exception_pending() || type == T_VOID) return NO_VALUE;
    if (type == T_REF) return (Value){.ref = jni_object((jobject)raw.ref)};
    if (type == T_BOOLEAN) return (Value){.i = (jboolean)raw.i != 0};
    return raw;
}

Value native_call(Method *method, Value *args) {
    NativeBinding *binding = binding_of(method);
    void *function = binding->function;
    if (UNLIKELY(!function)) {
        function = native_lookup(method);
        if (!function) return NO_VALUE;
        binding->function = function;
    }

    Thread *thread = thread_current();
    LocalFrame frame;
    jni_enter_frame(&frame);
    // libffi takes the address of each argument. A primitive is read from the low bytes of its slot.
    void *pointers[binding->cif.nargs], *addresses[binding->cif.nargs];
    unsigned count = 0;
    pointers[count++] = (void *)jni_env(thread);
    if (method_is_static(method)) pointers[count++] = jni_local_class(method->holder);
    for (unsigned i = 0; i < count; i++) addresses[i] = (void *)&pointers[i];
    for (const BasicType *type = method->argument_types; *type != T_VOID; args += type_slots(*type++), count++) {
        if (*type == T_REF) pointers[count] = args->ref ? (void *)&args->ref : NULL;
        addresses[count] = *type == T_REF ? (void *)&pointers[count] : args;
    }

    Value raw = NO_VALUE;
    bool was_in_native = thread->in_native;
    thread->in_native = true;
    thread_become_safe();
    ffi_call(&binding->cif, FFI_FN(function), &raw, addresses);
    thread_become_running();
    thread->in_native = was_in_native;

    Value result = java_result(method->result_type, raw);
    jni_leave_frame(&frame);
    return result;
}

const void *native_bound_function(const Method *method) {
    const NativeBinding *binding = method->native_binding;
    return binding ? binding->function : NULL;
}

void native_forget_bindings(Class *klass) {
    for (uint32_t i = 0; i < klass->method_count; i++) free(atomic_exchange(&klass->methods[i].native_binding, NULL));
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
        binding_of(method)->function = native->fnPtr;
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
    for (uint32_t i = 0; i < klass->method_count; i++) {
        NativeBinding *binding = klass->methods[i].native_binding;
        if (binding) binding->function = NULL;
    }
    return JNI_OK;
}

void jni_add_natives(JniTable *table) {
    table->RegisterNatives = register_natives;
    table->UnregisterNatives = unregister_natives;
}
