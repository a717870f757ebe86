// The hot natives of java.lang, and the entry points that do the same for the JDK's libraries.
#include "runtime/objects/backtrace.h"
#include "runtime/objects/strings.h"
#include "runtime/threads/monitor.h"
#include "src/entry.h"
#include "src/library/builtins.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

static Value get_class(Value *args) {
    return (Value){.ref = class_mirror(object_class(args[0].ref))};
}

static int32_t identity_hash(Object *object) {
    return object ? object_hash(object) : 0;
}

static Value hash_code(Value *args) {
    return (Value){.i = identity_hash(args[0].ref)};
}

EXPORT jint JVM_IHashCode(JNIEnv *env, jobject object) {
    ENTER_VM;
    return identity_hash(jni_object(object));
}

static Value clone_object(Value *args) {
    return (Value){.ref = object_clone(&args[0].ref)};
}

static Value wait_for_notify(Value *args) {
    monitor_wait(&args[0].ref, args[1].j);
    return NO_VALUE;
}

static Value notify_one(Value *args) {
    monitor_notify(args[0].ref, false);
    return NO_VALUE;
}

static Value notify_all(Value *args) {
    monitor_notify(args[0].ref, true);
    return NO_VALUE;
}

static Value copy_array(Value *args) {
    array_copy(args[0].ref, args[1].i, args[2].ref, args[3].i, args[4].i);
    return NO_VALUE;
}

EXPORT void JVM_ArrayCopy(JNIEnv *env, jclass system, jobject source, jint source_start, jobject target,
                          jint target_start, jint length) {
    ENTER_VM;
    array_copy(jni_object(source), source_start, jni_object(target), target_start, length);
}

static Value intern_string(Value *args) {
    return (Value){.ref = string_intern(&args[0].ref)};
}

EXPORT jstring JVM_InternString(JNIEnv *env, jstring string) {
    ENTER_VM;
    return jni_local(string_intern(jni_handle(string)));
}

static Value fill_in_stack_trace(Value *args) {
    backtrace_fill(&args[0].ref);
    return args[0];
}

static Value is_instance(Value *args) {
    return (Value){.i = args[1].ref && class_is_subtype(object_class(args[1].ref), mirror_class(args[0].ref))};
}

static Value is_assignable_from(Value *args) {
    if (!args[1].ref) {
        throw_null_pointer();
        return NO_VALUE;
    }
    const Class *to = mirror_class(args[0].ref), *from = mirror_class(args[1].ref);
    return (Value){.i = to->is_primitive || from->is_primitive ? to == from : class_is_subtype(from, to)};
}

// Defines a builtin that computes an int or boolean from the `klass` of its first argument.
#define CLASS_QUERY(name, expression)                   \
    static Value name(Value *args) {                    \
        const Class *klass = mirror_class(args[0].ref); \
        return (Value){.i = (expression)};              \
    }

CLASS_QUERY(is_array, class_is_array(klass))
CLASS_QUERY(is_interface, class_is_interface(klass))
CLASS_QUERY(is_primitive, klass->is_primitive)
CLASS_QUERY(is_hidden, klass->is_hidden)
CLASS_QUERY(get_modifiers, class_modifiers(klass))
CLASS_QUERY(get_access_flags, klass->access)

static Value get_superclass(Value *args) {
    const Class *klass = mirror_class(args[0].ref);
    return (Value){.ref = class_is_interface(klass) || klass->is_primitive ? NULL : mirror_or_null(klass->super)};
}

static Value get_caller_class(Value *args) {
    return (Value){.ref = reflection_sensitive_caller()};
}

static Value new_array(Value *args) {
    return (Value){.ref = reflection_array_new(args[0].ref, args[1].i)};
}

static Value get_length(Value *args) {
    return (Value){.i = reflection_array_length(args[0].ref)};
}

static Value get_element(Value *args) {
    return (Value){.ref = reflection_array_get(args[0].ref, args[1].i)};
}

static Value set_element(Value *args) {
    reflection_array_set(args[0].ref, args[1].i, args[2].ref);
    return NO_VALUE;
}

const BuiltinEntry object_builtins[] = {
    {"java/lang/Object", "getClass", NULL, get_class},
    {"java/lang/Object", "hashCode", NULL, hash_code},
    {"java/lang/Object", "clone", NULL, clone_object},
    {"java/lang/Object", "wait", "(J)V", wait_for_notify},
    {"java/lang/Object", "wait0", NULL, wait_for_notify},
    {"java/lang/Object", "notify", NULL, notify_one},
    {"java/lang/Object", "notifyAll", NULL, notify_all},
    {"java/lang/System", "arraycopy", NULL, copy_array},
    {"java/lang/System", "identityHashCode", NULL, hash_code},
    {"java/lang/String", "intern", NULL, intern_string},
    {"java/lang/Throwable", "fillInStackTrace", "(I)Ljava/lang/Throwable;", fill_in_stack_trace},
    {"java/lang/Class", "isInstance", NULL, is_instance},
    {"java/lang/Class", "isAssignableFrom", NULL, is_assignable_from},
    {"java/lang/Class", "isArray", NULL, is_array},
    {"java/lang/Class", "isInterface", NULL, is_interface},
    {"java/lang/Class", "isPrimitive", NULL, is_primitive},
    {"java/lang/Class", "isHidden", NULL, is_hidden},
    {"java/lang/Class", "getModifiers", NULL, get_modifiers},
    {"java/lang/Class", "getSuperclass", NULL, get_superclass},
    {"java/lang/reflect/Array", "newArray", NULL, new_array},
    {"java/lang/reflect/Array", "getLength", NULL, get_length},
    {"java/lang/reflect/Array", "get", NULL, get_element},
    {"java/lang/reflect/Array", "set", NULL, set_element},
    {"jdk/internal/reflect/Reflection", "getCallerClass", NULL, get_caller_class},
    {"jdk/internal/reflect/Reflection", "getClassAccessFlags", NULL, get_access_flags},
    // Being passed to this is what keeps a local readable for JVM_GetStackAccessControlContext.
    {"java/security/AccessController", "ensureMaterializedForStackWalk", NULL, builtin_nothing},
    {0},
};
