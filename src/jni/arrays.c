// JNI's functions for arrays, with critical regions.
#include "runtime/objects/exceptions.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/pieces.h"
#include "src/jni/jni_internal.h"

static jsize get_array_length(JNIEnv *env, jarray array) {
    ENTER_VM;
    return array_length(jni_object(array));
}

static jobjectArray new_object_array(JNIEnv *env, jsize length, jclass component, jobject initial) {
    ENTER_VM;
    Object *array = array_new_of(jni_class(component), length);
    const Object *value = jni_object(initial);
    for (jsize i = 0; array && value && i < length; i++) array_set_ref(array, i, value);
    return jni_local(array);
}

static bool check_index(const Object *array, jsize index) {
    if (index >= 0 && index < array_length(array)) return true;
    throw_index_out_of_bounds(index, array_length(array));
    return false;
}

static jobject get_object_array_element(JNIEnv *env, jobjectArray reference, jsize index) {
    ENTER_VM;
    const Object *array = jni_object(reference);
    return check_index(array, index) ? jni_local(array_get_ref(array, index)) : NULL;
}

static void set_object_array_element(JNIEnv *env, jobjectArray reference, jsize index, jobject element) {
    ENTER_VM;
    Object *array = jni_object(reference);
    if (!check_index(array, index)) return;
    const Object *value = jni_object(element);
    const Class *component = object_class(array)->component;
    if (!value || class_is_subtype(object_class(value), component)) {
        array_set_ref(array, index, value);
        return;
    }
    // The element is named as in source code, so the index comes before any further dimensions.
    SCOPED_TEXT(dimensions);
    for (; class_is_array(component); component = component->component) text_append(&dimensions, "[]");
    throw_new("ArrayStoreException", "type mismatch: can not store %s to %s[%d]%s",
              class_external_name(object_class(value)), class_external_name(component), index,
              text_string(&dimensions));
}

static jarray new_primitive_array(BasicType type, jsize length) {
    ENTER_VM;
    return jni_local(array_new(known.arrays[type], length));
}

static size_t element_bytes(const Object *array, jsize count) {
    return (size_t)count << object_layout(array)->element_shift;
}

// Native code gets a copy, so that collections go on while it holds the elements.
static void *get_elements(jarray reference, jboolean *is_copy) {
    ENTER_VM;
    const Object *array = jni_object(reference);
    size_t size = element_bytes(array, array_length(array));
    void *copy = malloc(MAX(size, 1));
    if (!copy) {
        throw_out_of_memory("C heap space");
        return NULL;
    }
    if (is_copy) *is_copy = true;
    pieces_move(moving_outside_heap(copy), moving_element(jni_handle(reference), 0), size);
    return copy;
}

static void release_elements(jarray reference, void *copy, jint mode) {
    if (mode != JNI_ABORT) {
        ENTER_VM;
        Handle array = jni_handle(reference);
        pieces_move(moving_element(array, 0), moving_outside_heap(copy), element_bytes(*array, array_length(*array)));
    }
    if (mode != JNI_COMMIT) free(copy);
}

static bool check_region(const Object *array, jsize start, jsize length) {
    if (length < 0) {
        throw_new("ArrayIndexOutOfBoundsException", "Length %d is negative", length);
    } else if (start < 0 || start > array_length(array) - length) {
        throw_new("ArrayIndexOutOfBoundsException", "Array region %d..%ld out of bounds for length %d", start,
                  (long)start + length, array_length(array));
    } else {
        return true;
    }
    return false;
}

static void get_region(jarray reference, jsize start, jsize length, void *buffer) {
    ENTER_VM;
    Handle array = jni_handle(reference);
    if (check_region(*array, start, length))
        pieces_move(moving_outside_heap(buffer), moving_element(array, start), element_bytes(*array, length));
}

static void set_region(jarray reference, jsize start, jsize length, const void *buffer) {
    ENTER_VM;
    Handle array = jni_handle(reference);
    if (check_region(*array, start, length))
        pieces_move(moving_element(array, start), moving_outside_heap(buffer), element_bytes(*array, length));
}

// The thread stays running until its last release, so nothing moves.
static void *get_primitive_array_critical(JNIEnv *env, jarray array, jboolean *is_copy) {
    ENTER_VM;
    thread_current()->critical_depth++;
    if (is_copy) *is_copy = false;
    return ARRAY_ELEMENTS(char, jni_object(array));
}

static void release_primitive_array_critical(JNIEnv *env, jarray array, void *elements, jint mode) {
    ENTER_VM;
    Thread *thread = thread_current();
    if (thread->critical_depth > 0) thread->critical_depth--;
}

#define DEFINE_ARRAYS(Name, Type, type, member)                                                                    \
    static jarray New##Name##Array(JNIEnv *env, jsize length) {                                                    \
        return new_primitive_array(type, length);                                                                  \
    }                                                                                                              \
    static Type *Get##Name##ArrayElements(JNIEnv *env, jarray array, jboolean *is_copy) {                          \
        return get_elements(array, is_copy);                                                                       \
    }                                                                                                              \
    static void Release##Name##ArrayElements(JNIEnv *env, jarray array, Type *copy, jint mode) {                   \
        release_elements(array, copy, mode);                                                                       \
    }                                                                                                              \
    static void Get##Name##ArrayRegion(JNIEnv *env, jarray array, jsize start, jsize length, Type *buffer) {       \
        get_region(array, start, length, buffer);                                                                  \
    }                                                                                                              \
    static void Set##Name##ArrayRegion(JNIEnv *env, jarray array, jsize start, jsize length, const Type *buffer) { \
        set_region(array, start, length, buffer);                                                                  \
    }

JNI_PRIMITIVE_TYPES(DEFINE_ARRAYS)

#define ADD_ARRAYS(Name, Type, type, member)                            \
    table->New##Name##Array = New##Name##Array;                         \
    table->Get##Name##ArrayElements = Get##Name##ArrayElements;         \
    table->Release##Name##ArrayElements = Release##Name##ArrayElements; \
    table->Get##Name##ArrayRegion = Get##Name##ArrayRegion;             \
    table->Set##Name##ArrayRegion = Set##Name##ArrayRegion;

void jni_add_arrays(JniTable *table) {
    table->GetArrayLength = get_array_length;
    table->NewObjectArray = new_object_array;
    table->GetObjectArrayElement = get_object_array_element;
    table->SetObjectArrayElement = set_object_array_element;
    table->GetPrimitiveArrayCritical = get_primitive_array_critical;
    table->ReleasePrimitiveArrayCritical = release_primitive_array_critical;
    JNI_PRIMITIVE_TYPES(ADD_ARRAYS)
}
