// Finds the classes, loaders and protection domains of the code that is calling.
#include "runtime/classes/loader.h"
#include "runtime/frames/walker.h"
#include "src/entry.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

// Reflection and method handles only relay a call, so their frames are not callers.
static bool is_relay(const Method *method) {
    return method->hints & HINT_LAMBDA_FORM || method->kind >= METHOD_INVOKE_BASIC ||
           class_is_subtype(method->holder, known.MethodAccessorImpl) ||
           (method->holder == known.ReflectMethod && method->name == SYMBOL("invoke"));
}

static bool next_caller(Walker *walker) {
    while (walker_next(walker)) {
        if (!is_relay(walker->method)) return true;
    }
    return false;
}

Object *reflection_sensitive_caller(void) {
    Walker walker = walker_start(thread_current());
    for (int depth = 0; depth < 2; depth++) {
        if (!walker_next(&walker)) return NULL;
    }
    if (!(walker.method->hints & HINT_CALLER_SENSITIVE)) {
        throw_new("InternalError", "CallerSensitive annotation expected at frame 1");
        return NULL;
    }
    return next_caller(&walker) ? class_mirror(walker.method->holder) : NULL;
}

EXPORT jclass JVM_GetCallerClass(JNIEnv *env) {
    ENTER_VM;
    return jni_local(reflection_sensitive_caller());
}

EXPORT jobjectArray JVM_GetClassContext(JNIEnv *env) {
    ENTER_VM;
    ClassList classes = {0};
    for (Walker walker = walker_start(thread_current()); next_caller(&walker);) {
        if (!(walker.method->access & ACC_NATIVE)) vec_push(&classes, walker.method->holder);
    }
    return jni_local(class_list_finish(&classes));
}

EXPORT jobject JVM_LatestUserDefinedLoader(JNIEnv *env) {
    ENTER_VM;
    for (Walker walker = walker_start(thread_current()); next_caller(&walker);) {
        const Class *holder = walker.method->holder;
        if (loader_is_privileged(holder->loader) || class_is_subtype(holder, known.ConstructorAccessorImpl)) continue;
        return jni_local(loader_object(holder->loader));
    }
    return NULL;
}

EXPORT jobject JVM_GetInheritedAccessControlContext(JNIEnv *env, jclass controller) {
    ENTER_VM;
    return jni_local(object_get_ref(thread_current()->current, OFFSET(Thread, inheritedAccessControlContext)));
}

// What the stack holds down to the newest doPrivileged.
typedef struct {
    VEC(Handle) domains;
    bool is_privileged;
    Handle privileged_context;
} StackContext;

// The locals of AccessController.executePrivileged, which the library keeps live for the VM to read.
enum { PRIVILEGED_CONTEXT_LOCAL = 1, PRIVILEGED_CALLER_LOCAL = 2 };

static Object *local_reference(const Walker *walker, int index) {
    Value value;
    return walker_read_slot(walker, index, &value) == T_REF ? value.ref : NULL;
}

static StackContext stack_context(const Class *controller) {
    const Symbol *execute_privileged = SYMBOL("executePrivileged");
    StackContext context = {0};
    for (Walker walker = walker_start(thread_current()); !context.is_privileged && walker_next(&walker);) {
        const Object *mirror = class_mirror(walker.method->holder);
        if (walker.method->holder == controller && walker.method->name == execute_privileged) {
            context.is_privileged = true;
            context.privileged_context = handle_new(local_reference(&walker, PRIVILEGED_CONTEXT_LOCAL));
            mirror = local_reference(&walker, PRIVILEGED_CALLER_LOCAL);
        }
        Object *domain = mirror ? object_get_ref(mirror, OFFSET(Class, protectionDomain)) : NULL;
        if (!domain || (context.domains.count && *vec_last(&context.domains) == domain)) continue;
        vec_push(&context.domains, handle_new(domain));
    }
    return context;
}

static Handle access_control_context_new(const StackContext *context) {
    Handle domains = NULL;
    if (context->domains.count) {
        Class *domain_class = boot_class("java/security/ProtectionDomain");
        domains = domain_class ? handle_new(array_new_of(domain_class, (int32_t)context->domains.count)) : NULL;
        if (!domains) return NULL;
        for (int32_t i = 0; i < array_length(*domains); i++) array_set_ref(*domains, i, *context->domains.items[i]);
    }
    Handle result = result_new(boot_class("java/security/AccessControlContext"));
    if (!result) return NULL;
    object_set_ref(*result, OFFSET_IN(*result, context), handle_get(domains));
    object_set_ref(*result, OFFSET_IN(*result, privilegedContext), handle_get(context->privileged_context));
    OBJECT_FIELD(bool, *result, OFFSET_IN(*result, isPrivileged)) = context->is_privileged;
    OBJECT_FIELD(bool, *result, OFFSET_IN(*result, isAuthorized)) = true;
    return result;
}

// Returns null if only privileged system code is on the stack.
EXPORT jobject JVM_GetStackAccessControlContext(JNIEnv *env, jclass controller) {
    ENTER_VM;
    StackContext context = stack_context(jni_class(controller));
    if (context.is_privileged && !context.domains.count && !context.privileged_context) return NULL;
    Handle result = access_control_context_new(&context);
    vec_free(&context.domains);
    return (jobject)result;
}
