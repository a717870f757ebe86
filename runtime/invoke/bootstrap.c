// Resolves what a bootstrap method is given, and has the library run it (JVMS 5.4.3.6).
#include "runtime/invoke/bootstrap.h"

#include "base/jdk.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/interpreter/call.h"
#include "runtime/invoke/linkage.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"

static Object *accessible_type(const Class *from, const char *descriptor) {
    const Class *klass = resolve_descriptor(from, descriptor);
    return klass ? class_mirror(klass) : NULL;
}

Object *bootstrap_type(Class *from, const Symbol *descriptor) {
    HANDLE_SCOPE;
    if (descriptor->text[0] != '(') return accessible_type(from, descriptor->text);

    int32_t count = 0;
    for (const char *at = descriptor->text + 1; *at != ')'; at = descriptor_skip(at)) count++;
    Handle parameters = handle_new(array_new_of(known.Class, count));
    if (!parameters) return NULL;
    const char *at = descriptor->text + 1;
    for (int32_t i = 0; i < count; i++, at = descriptor_skip(at)) {
        Object *type = accessible_type(from, at);
        if (!type) return NULL;
        array_set_ref(*parameters, i, type);
    }
    Handle result = handle_new(accessible_type(from, descriptor_result(descriptor)));
    return call_static(known.MethodHandleNatives, "findMethodHandleType",
                       "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;", result, parameters)
        .ref;
}

Object *bootstrap_argument(Class *from, uint32_t index) {
    Value value = constant_resolve(from, index);
    return exception_pending() ? NULL : box_new(pool_constant_type(&from->pool, index), value);
}

// The library takes null for no arguments and a lone argument as it is, unless that would be mistaken for a list.
static Object *static_arguments(Class *from, const BootstrapMethod *bootstrap) {
    if (bootstrap->argument_count == 0) return NULL;
    HANDLE_SCOPE;
    Handle arguments = handle_new(array_new(known.arrays[T_REF], bootstrap->argument_count));
    if (!arguments) return NULL;
    for (int32_t i = 0; i < bootstrap->argument_count; i++) {
        Object *argument = bootstrap_argument(from, bootstrap->arguments[i]);
        if (exception_pending()) return NULL;
        if (bootstrap->argument_count == 1 && argument && !class_is_array(object_class(argument))) return argument;
        array_set_ref(*arguments, i, argument);
    }
    return *arguments;
}

#define OBJECT "Ljava/lang/Object;"
#define BOOTSTRAP_PARAMETERS OBJECT OBJECT OBJECT OBJECT
// What follows the caller, and the index if there is one, in the descriptors of the library's methods.
#define CONSTANT_REST BOOTSTRAP_PARAMETERS ")" OBJECT
#define CALL_SITE_REST BOOTSTRAP_PARAMETERS "[" OBJECT ")Ljava/lang/invoke/MemberName;"

static Object *call_library(Class *from, uint32_t index, Handle appendix_box) {
    const Pool *pool = &from->pool;
    const BootstrapMethod *bootstrap = &pool->bootstraps[pool->entries[index].first];
    Handle method = handle_new(constant_resolve(from, bootstrap->method_handle).ref);
    if (!method) return NULL;
    Handle name = handle_new(string_intern_symbol(pool_member_name(pool, index)));
    if (!name) return NULL;
    Handle type = handle_new(bootstrap_type(from, pool_member_descriptor(pool, index)));
    if (!type) return NULL;
    Handle arguments = handle_new(static_arguments(from, bootstrap));
    Handle caller = handle_new(class_mirror(from));
    bool is_constant = pool->tags[index] == POOL_DYNAMIC;
    const char *linker = is_constant ? "linkDynamicConstant" : "linkCallSite";
    if (jdk.linkage_takes_pool_index) {
        const char *descriptor = is_constant ? "(" OBJECT "I" CONSTANT_REST : "(" OBJECT "I" CALL_SITE_REST;
        return call_static(known.MethodHandleNatives, linker, descriptor, caller, (int32_t)index, method, name, type,
                           arguments, appendix_box)
            .ref;
    }
    const char *descriptor = is_constant ? "(" OBJECT CONSTANT_REST : "(" OBJECT CALL_SITE_REST;
    return call_static(known.MethodHandleNatives, linker, descriptor, caller, method, name, type, arguments,
                       appendix_box)
        .ref;
}

Object *bootstrap_run(Class *from, uint32_t index, Handle appendix_box) {
    // A constant that is among its own arguments recurses without a Java frame.
    if (!stack_has_room()) return NULL;
    HANDLE_SCOPE;
    Object *result = call_library(from, index, appendix_box);
    if (!exception_pending() || exception_pending_is(known.Error)) return result;
    throw_with_cause("BootstrapMethodError", handle_new(exception_take()), "bootstrap method initialization exception");
    return NULL;
}
