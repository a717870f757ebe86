// JNI's calls of Java methods and constructors.
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "src/jni/jni_internal.h"
#include "src/library/reflection.h"

typedef enum { CALL_VIRTUAL, CALL_NONVIRTUAL, CALL_STATIC, CALL_CONSTRUCTOR } CallKind;

// Each of JNI's calls takes its arguments in one of these ways.
typedef struct {
    const jvalue *array;
    va_list *list;
} Arguments;

// A result, with a local reference for an object.
typedef union {
    int32_t i;
    int64_t j;
    float f;
    double d;
    jobject l;
} Result;

static Value value_from_array(BasicType type, const jvalue *value) {
    switch (type) {
    case T_REF: return (Value){.ref = jni_object(value->l)};
    case T_BOOLEAN: return (Value){.i = value->z != 0};
    case T_CHAR: return (Value){.i = value->c};
    case T_BYTE: return (Value){.i = value->b};
    case T_SHORT: return (Value){.i = value->s};
    case T_INT:
    case T_FLOAT: return (Value){.i = value->i};
    default: return (Value){.j = value->j};
    }
}

static Value value_from_list(BasicType type, va_list *list) {
    switch (type) {
    case T_REF: return (Value){.ref = jni_object(va_arg(*list, jobject))};
    case T_BOOLEAN: return (Value){.i = (jboolean)va_arg(*list, int) != 0};
    case T_FLOAT: return (Value){.f = (float)va_arg(*list, double)};
    case T_DOUBLE: return (Value){.d = va_arg(*list, double)};
    case T_LONG: return (Value){.j = va_arg(*list, jlong)};
    default: return (Value){.i = type_narrow(type, va_arg(*list, int))};
    }
}

// NULL with an exception pending.
static Method *select_target(CallKind kind, Handle receiver, Method *method) {
    // Getting the ID initialized the class, or began to. A call does not wait for that to end.
    if (method_is_static(method)) return method;
    if (!handle_get(receiver)) {
        throw_null_pointer();
        return NULL;
    }
    if (kind != CALL_VIRTUAL) return method;
    const Class *klass = object_class(*receiver);
    Method *target = class_is_subtype(klass, method->holder) ? method_select(klass, method) : NULL;
    if (!target)
        throw_new("IncompatibleClassChangeError", "Class %s does not have the requested method %s",
                  class_external_name(klass), method_external_name(method));
    return target;
}

static Value call_with(Method *method, Handle receiver, Arguments arguments) {
    Value values[method->argument_slots + 1];
    int count = 0;
    if (!method_is_static(method)) values[count++].ref = *receiver;
    for (int given = 0; method->argument_types[count] != T_VOID; count++, given++) {
        BasicType type = method->argument_types[count];
        values[count] =
            arguments.list ? value_from_list(type, arguments.list) : value_from_array(type, &arguments.array[given]);
    }
    Thread *thread = thread_current();
    bool was_in_native = thread->in_native;
    thread->in_native = false;
    Value result = call_method(method, values);
    thread->in_native = was_in_native;
    return result;
}

// `subject` is the receiver, or the class to construct.
static Value invoke(CallKind kind, jobject subject, Method *method, Arguments arguments) {
    HANDLE_SCOPE;
    // Calling with an exception pending is an error, but a common one, so the exception waits for the call to end.
    Handle earlier = handle_new(exception_take());
    Handle receiver =
        kind == CALL_CONSTRUCTOR ? handle_new(reflection_allocate(jni_class(subject))) : jni_handle(subject);
    Method *target = exception_pending() ? NULL : select_target(kind, receiver, method);
    Value result = target ? call_with(target, receiver, arguments) : NO_VALUE;
    if (exception_pending()) return NO_VALUE;
    if (earlier) throw_object(*earlier);
    return kind == CALL_CONSTRUCTOR ? (Value){.ref = handle_get(receiver)} : result;
}

static Result call(CallKind kind, jobject subject, jmethodID id, Arguments arguments) {
    ENTER_VM;
    Method *method = (Method *)id;
    Value value = invoke(kind, subject, method, arguments);
    if (kind == CALL_CONSTRUCTOR || method->result_type == T_REF) return (Result){.l = jni_local(value.ref)};
    return (Result){.j = value.j};
}

static Result call_with_list(CallKind kind, jobject subject, jmethodID id, va_list given) {
    va_list list;
    va_copy(list, given);
    Result result = call(kind, subject, id, (Arguments){.list = &list});
    va_end(list);
    return result;
}

// The three forms of one call. The variable arguments are the parameters between the JNIEnv and the method.
#define DEFINE_FORMS(name, Type, member, kind, ...)                                    \
    static Type name(JNIEnv *env, __VA_ARGS__, jmethodID id, ...) {                    \
        va_list list;                                                                  \
        va_start(list, id);                                                            \
        Result result = call_with_list(kind, subject, id, list);                       \
        va_end(list);                                                                  \
        return (Type)result.member;                                                    \
    }                                                                                  \
    static Type name##V(JNIEnv *env, __VA_ARGS__, jmethodID id, va_list list) {        \
        return (Type)call_with_list(kind, subject, id, list).member;                   \
    }                                                                                  \
    static Type name##A(JNIEnv *env, __VA_ARGS__, jmethodID id, const jvalue *array) { \
        return (Type)call(kind, subject, id, (Arguments){.array = array}).member;      \
    }

#define DEFINE_CALLS(Name, Type, type, member)                                                                \
    DEFINE_FORMS(Call##Name##Method, Type, member, CALL_VIRTUAL, jobject subject)                             \
    DEFINE_FORMS(CallNonvirtual##Name##Method, Type, member, CALL_NONVIRTUAL, jobject subject, jclass holder) \
    DEFINE_FORMS(CallStatic##Name##Method, Type, member, CALL_STATIC, jclass subject)

#define RESULT_TYPES(X) JNI_PRIMITIVE_TYPES(X) X(Object, jobject, T_REF, l) X(Void, void, T_VOID, j)

RESULT_TYPES(DEFINE_CALLS)
DEFINE_FORMS(NewObject, jobject, l, CALL_CONSTRUCTOR, jclass subject)

#define ADD_FORMS(name)       \
    table->name = name;       \
    table->name##V = name##V; \
    table->name##A = name##A;

#define ADD_CALLS(Name, Type, type, member) \
    ADD_FORMS(Call##Name##Method) ADD_FORMS(CallNonvirtual##Name##Method) ADD_FORMS(CallStatic##Name##Method)

void jni_add_calls(JniTable *table) {
    RESULT_TYPES(ADD_CALLS)
    ADD_FORMS(NewObject)
}
