// The natives of java.lang.reflect.Array. The library's codes for primitive types are the BasicTypes.
#include "runtime/classes/loader.h"
#include "src/entry.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

#include <string.h>

#define MAX_DIMENSIONS 255

static bool check_array(const Object *array) {
    if (!array) {
        throw_null_pointer();
    } else if (!class_is_array(object_class(array))) {
        throw_new("IllegalArgumentException", "Argument is not an array");
    } else {
        return true;
    }
    return false;
}

int32_t reflection_array_length(const Object *array) {
    return check_array(array) ? array_length(array) : 0;
}

typedef struct {
    Object *array; // NULL with an exception pending if there is no such element.
    size_t offset;
    BasicType type;
} Element;

static Element element_find(Object *array, int32_t index, bool must_be_primitive) {
    if (!check_array(array)) return (Element){0};
    BasicType type = object_class(array)->element_type;
    if (must_be_primitive && type == T_REF) {
        throw_new("IllegalArgumentException", "Argument is not an array of primitive type");
    } else if (index < 0 || index >= array_length(array)) {
        throw_without_message("ArrayIndexOutOfBoundsException");
    } else {
        return (Element){array, sizeof(Array) + ((size_t)index << type_shift(type)), type};
    }
    return (Element){0};
}

EXPORT jint JVM_GetArrayLength(JNIEnv *env, jobject array) {
    ENTER_VM;
    return reflection_array_length(jni_object(array));
}

Object *reflection_array_get(Object *array, int32_t index) {
    Element element = element_find(array, index, false);
    return element.array ? box_new(element.type, object_get(element.array, element.offset, element.type)) : NULL;
}

EXPORT jobject JVM_GetArrayElement(JNIEnv *env, jobject array, jint index) {
    ENTER_VM;
    return jni_local(reflection_array_get(jni_object(array), index));
}

EXPORT jvalue JVM_GetPrimitiveArrayElement(JNIEnv *env, jobject array, jint index, jint wanted_type) {
    ENTER_VM;
    Element element = element_find(jni_object(array), index, true);
    if (!element.array) return (jvalue){.j = 0};
    Value value = object_get(element.array, element.offset, element.type);
    reflection_widen(element.type, wanted_type, &value);
    return (jvalue){.j = value.j};
}

void reflection_array_set(Object *array, int32_t index, Object *object) {
    // Null for a primitive is refused before a bad index is.
    if (!object && array && class_is_array(object_class(array)) && object_class(array)->element_type != T_REF) {
        throw_without_message("IllegalArgumentException");
        return;
    }
    Element element = element_find(array, index, false);
    if (!element.array) return;
    Value value = {.ref = object};
    if (element.type != T_REF) {
        if (!reflection_unbox(value.ref, element.type, &value)) return;
    } else if (value.ref && !class_is_subtype(object_class(value.ref), object_class(element.array)->component)) {
        throw_new("IllegalArgumentException", "array element type mismatch");
        return;
    }
    object_set(element.array, element.offset, element.type, value);
}

EXPORT void JVM_SetArrayElement(JNIEnv *env, jobject array, jint index, jobject object) {
    ENTER_VM;
    reflection_array_set(jni_object(array), index, jni_object(object));
}

EXPORT void JVM_SetPrimitiveArrayElement(JNIEnv *env, jobject array, jint index, jvalue given, unsigned char type) {
    ENTER_VM;
    Element element = element_find(jni_object(array), index, true);
    Value value = {.j = given.j};
    value.i = type_narrow(type, value.i);
    if (element.array && reflection_widen(type, element.type, &value)) {
        object_set(element.array, element.offset, element.type, value);
    }
}

// The class of an array that has this many more dimensions than its component type.
static Class *array_class_of(const Object *component_mirror, const int32_t *lengths, int32_t dimensions) {
    if (!component_mirror) {
        throw_null_pointer();
        return NULL;
    }
    for (int32_t i = 0; i < dimensions && dimensions <= MAX_DIMENSIONS; i++) {
        if (lengths[i] >= 0) continue;
        throw_new("NegativeArraySizeException", "%d", lengths[i]);
        return NULL;
    }
    Class *klass = mirror_class(component_mirror);
    if (klass->type == T_VOID || dimensions < 1 || dimensions + strspn(klass->name->text, "[") > MAX_DIMENSIONS) {
        throw_without_message("IllegalArgumentException");
        return NULL;
    }
    for (int32_t i = 0; klass && i < dimensions; i++) klass = class_array_of(klass);
    return klass;
}

Object *reflection_array_new(const Object *component_mirror, int32_t length) {
    Class *klass = component_mirror ? mirror_class(component_mirror)->array_class : NULL;
    if (!klass) klass = array_class_of(component_mirror, &length, 1);
    return klass ? array_new(klass, length) : NULL;
}

EXPORT jobject JVM_NewArray(JNIEnv *env, jclass component, jint length) {
    ENTER_VM;
    return jni_local(reflection_array_new(jni_object(component), length));
}

EXPORT jobject JVM_NewMultiArray(JNIEnv *env, jclass component, jintArray dimensions) {
    ENTER_VM;
    if (!check_array(jni_object(dimensions))) return NULL;
    int32_t count = array_length(jni_object(dimensions));
    int32_t lengths[MAX_DIMENSIONS];
    memcpy(lengths, ARRAY_ELEMENTS(int32_t, jni_object(dimensions)), MIN(count, MAX_DIMENSIONS) * sizeof *lengths);
    Class *klass = array_class_of(jni_object(component), lengths, count);
    return klass ? jni_local(array_new_multi(klass, count, lengths)) : NULL;
}
