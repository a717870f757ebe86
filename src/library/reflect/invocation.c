// Method.invoke and Constructor.newInstance, and the conversions that they apply to their arguments.
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "src/entry.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

static bool throw_illegal_argument(const char *message) {
    throw_new("IllegalArgumentException", "%s", message);
    return false;
}

// A type widens to those of a higher rank, except that nothing widens to char (JLS 5.1.2).
static bool can_widen(BasicType from, BasicType to) {
    static const uint8_t rank[T_COUNT] = {[T_BYTE] = 1, [T_SHORT] = 2, [T_CHAR] = 2,  [T_INT] = 3,
                                          [T_LONG] = 4, [T_FLOAT] = 5, [T_DOUBLE] = 6};
    return rank[from] && rank[from] < rank[to] && to != T_CHAR;
}

bool reflection_widen(BasicType from, BasicType to, Value *value) {
    if (from == to) return true;
    if (!can_widen(from, to)) return throw_illegal_argument("argument type mismatch");
    int64_t integer = from == T_LONG ? value->j : value->i;
    if (to == T_LONG) value->j = integer;
    if (to == T_FLOAT) value->f = (float)integer;
    if (to == T_DOUBLE) value->d = from == T_FLOAT ? value->f : (double)integer;
    return true;
}

bool reflection_unbox(const Object *box, BasicType to, Value *value) {
    if (box) return reflection_widen(box_read(box, value), to, value);
    throw_without_message("IllegalArgumentException");
    return false;
}

Object *reflection_allocate(Class *klass) {
    HANDLE_SCOPE;
    if (klass->is_primitive) {
        throw_without_message("InstantiationException");
    } else if (class_is_array(klass) || klass->access & (ACC_ABSTRACT | ACC_INTERFACE)) {
        throw_new("InstantiationException", "%s", class_external_name(klass));
    } else if (klass == known.Class) {
        throw_new("IllegalAccessException", "%s", class_external_name(klass));
    } else if (class_initialize(klass)) {
        return object_new(klass);
    }
    return NULL;
}

static bool convert_argument(Object *argument, const Class *type, Value *value) {
    if (type->is_primitive) return reflection_unbox(argument, type->type, value);
    value->ref = argument;
    return !argument || class_is_subtype(object_class(argument), type) ||
           throw_illegal_argument("argument type mismatch");
}

static void wrap_target_exception(void) {
    Handle target = handle_new(exception_take());
    Handle wrapper =
        call_new(boot_class("java/lang/reflect/InvocationTargetException"), "(Ljava/lang/Throwable;)V", target);
    if (!exception_pending()) throw_object(*wrapper);
}

// Nothing collects between reading the objects and the call, unless it is to throw.
static Value invoke(Method *method, Object *receiver, const Object *types, const Object *arguments) {
    int32_t count = array_length(types);
    if (count != (arguments ? array_length(arguments) : 0)) {
        throw_illegal_argument("wrong number of arguments");
        return NO_VALUE;
    }
    Value values[count + 1];
    values[0].ref = receiver;
    for (int32_t i = 0; i < count; i++) {
        const Class *type = mirror_class(array_get_ref(types, i));
        if (!convert_argument(array_get_ref(arguments, i), type, &values[i + 1])) return NO_VALUE;
    }
    Value result = call_method(method, receiver ? values : values + 1);
    if (exception_pending()) wrap_target_exception();
    return result;
}

static Method *select_method(Method *method, const Object *receiver) {
    if (!receiver) {
        throw_null_pointer();
    } else if (!class_is_subtype(object_class(receiver), method->holder)) {
        throw_illegal_argument("object is not an instance of declaring class");
    } else {
        return method_select(object_class(receiver), method);
    }
    return NULL;
}

EXPORT jobject JVM_InvokeMethod(JNIEnv *env, jobject reflected, jobject receiver, jobjectArray arguments) {
    ENTER_VM;
    Method *method = reflection_method(jni_object(reflected));
    if (!class_initialize(method->holder)) return NULL;
    bool is_static = method_is_static(method);
    Method *target = is_static ? method : select_method(method, jni_object(receiver));
    if (!target) return NULL;
    const Object *types = object_get_ref(jni_object(reflected), OFFSET(ReflectMethod, parameterTypes));
    Value result = invoke(target, is_static ? NULL : jni_object(receiver), types, jni_object(arguments));
    if (exception_pending() || method->result_type == T_VOID) return NULL;
    return jni_local(box_new(method->result_type, result));
}

EXPORT jobject JVM_NewInstanceFromConstructor(JNIEnv *env, jobject reflected, jobjectArray arguments) {
    ENTER_VM;
    Method *constructor = reflection_method(jni_object(reflected));
    Handle instance = handle_new(reflection_allocate(constructor->holder));
    if (!instance) return NULL;
    const Object *types = object_get_ref(jni_object(reflected), OFFSET(ReflectConstructor, parameterTypes));
    invoke(constructor, *instance, types, jni_object(arguments));
    return exception_pending() ? NULL : (jobject)instance;
}
