// What java.lang.Class asks about a class by itself.
#include "base/jdk.h"
#include "runtime/objects/strings.h"
#include "src/entry.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

Object *reflection_class_name(const Class *klass) {
    Object *name = object_get_ref(class_mirror(klass), OFFSET(Class, name));
    if (name) return name;
    HANDLE_SCOPE;
    name = string_intern(handle_new(string_new(class_external_name(klass))));
    if (name) object_set_ref(class_mirror(klass), OFFSET(Class, name), name);
    return name;
}

EXPORT jstring JVM_InitClassName(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    return jni_local(reflection_class_name(jni_class(mirror)));
}

EXPORT jboolean JVM_IsInterface(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    return class_is_interface(jni_class(mirror));
}

EXPORT jboolean JVM_IsArrayClass(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    return class_is_array(jni_class(mirror));
}

EXPORT jboolean JVM_IsPrimitiveClass(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    return jni_class(mirror)->is_primitive;
}

EXPORT jboolean JVM_IsHiddenClass(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    return jni_class(mirror)->is_hidden;
}

EXPORT jboolean JVM_IsRecord(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    return jni_class(mirror)->is_record;
}

EXPORT jint JVM_GetClassModifiers(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    return class_modifiers(jni_class(mirror));
}

EXPORT jint JVM_GetClassAccessFlags(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    return jni_class(mirror)->access;
}

// The minor version is in the high half.
EXPORT jint JVM_GetClassFileVersion(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    const Class *klass = class_innermost(jni_class(mirror));
    return klass->is_primitive ? jdk.class_file_version
                               : (jint)((uint32_t)klass->minor_version << 16 | klass->major_version);
}

EXPORT jobjectArray JVM_GetClassInterfaces(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    const Class *klass = jni_class(mirror);
    ClassList interfaces = {0};
    if (class_is_array(klass)) {
        vec_push(&interfaces, known.Cloneable);
        vec_push(&interfaces, known.Serializable);
    } else {
        for (uint32_t i = 0; i < klass->interface_count; i++) vec_push(&interfaces, klass->interfaces[i]);
    }
    return jni_local(class_list_finish(&interfaces));
}

EXPORT jobjectArray JVM_GetClassSigners(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    Handle signers = handle_new(object_get_ref(jni_object(mirror), OFFSET(Class, signers)));
    return signers ? jni_local(object_clone(signers)) : NULL;
}

EXPORT void JVM_SetClassSigners(JNIEnv *env, jclass mirror, jobjectArray signers) {
    ENTER_VM;
    const Class *klass = jni_class(mirror);
    if (klass->is_primitive || class_is_array(klass)) return;
    object_set_ref(class_mirror(klass), OFFSET(Class, signers), jni_object(signers));
}

EXPORT jobject JVM_GetProtectionDomain(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    if (!jni_object(mirror)) {
        throw_null_pointer();
        return NULL;
    }
    return jni_local(object_get_ref(jni_object(mirror), OFFSET(Class, protectionDomain)));
}

EXPORT jstring JVM_GetClassSignature(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    const Class *klass = jni_class(mirror);
    return jni_local(result_signature(klass, klass->attributes));
}

EXPORT jbyteArray JVM_GetClassAnnotations(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    const Class *klass = jni_class(mirror);
    return jni_local(result_attribute_bytes(klass, klass->attributes, ANNOTATIONS));
}

EXPORT jbyteArray JVM_GetClassTypeAnnotations(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    const Class *klass = jni_class(mirror);
    return jni_local(result_attribute_bytes(klass, klass->attributes, TYPE_ANNOTATIONS));
}
