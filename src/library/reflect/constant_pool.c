// The natives of jdk.internal.reflect.ConstantPool, through which the library reads annotations.
// Each takes the ConstantPool and its `constantPoolOop`, which is the class's mirror.
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "src/entry.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

// Sets of tags.
#define TAG(name) (1U << POOL_##name)
#define METHOD_TAGS (TAG(METHOD) | TAG(INTERFACE_METHOD))
#define MEMBER_TAGS (TAG(FIELD) | METHOD_TAGS)
#define ANY_TAG UINT32_MAX

// Returns the pool's class if the entry has one of the tags, and otherwise throws.
static Class *checked_owner(jobject mirror, jint index, uint32_t tags) {
    Class *klass = jni_class(mirror);
    if (index <= 0 || (uint32_t)index >= klass->pool.count) {
        throw_new("IllegalArgumentException", "Constant pool index out of bounds");
    } else if (!(tags & 1U << klass->pool.tags[index])) {
        throw_new("IllegalArgumentException", "Wrong type at constant pool index");
    } else {
        return klass;
    }
    return NULL;
}

EXPORT jobject JVM_GetClassConstantPool(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    const Class *klass = jni_class(mirror);
    if (klass->is_primitive || class_is_array(klass)) return NULL;
    Handle pool = result_new(boot_class("jdk/internal/reflect/ConstantPool"));
    if (pool) object_set_ref(*pool, OFFSET_IN(*pool, constantPoolOop), class_mirror(klass));
    return (jobject)pool;
}

EXPORT jint JVM_ConstantPoolGetSize(JNIEnv *env, jobject pool, jobject mirror) {
    ENTER_VM;
    return (jint)jni_class(mirror)->pool.count;
}

EXPORT jbyte JVM_ConstantPoolGetTagAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    ENTER_VM;
    const Class *klass = checked_owner(mirror, index, ANY_TAG);
    return (jbyte)(klass ? klass->pool.tags[index] : POOL_UNUSED);
}

static Value number_at(jobject mirror, jint index, uint32_t tags) {
    ENTER_VM;
    const Class *klass = checked_owner(mirror, index, tags);
    return klass ? klass->pool.entries[index].number : NO_VALUE;
}

EXPORT jint JVM_ConstantPoolGetIntAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return number_at(mirror, index, TAG(INTEGER)).i;
}

EXPORT jlong JVM_ConstantPoolGetLongAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return number_at(mirror, index, TAG(LONG)).j;
}

EXPORT jfloat JVM_ConstantPoolGetFloatAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return number_at(mirror, index, TAG(FLOAT)).f;
}

EXPORT jdouble JVM_ConstantPoolGetDoubleAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return number_at(mirror, index, TAG(DOUBLE)).d;
}

static jstring string_at(jobject mirror, jint index, uint32_t tags) {
    ENTER_VM;
    const Class *klass = checked_owner(mirror, index, tags);
    return klass ? jni_local(result_pool_string(klass, index)) : NULL;
}

EXPORT jstring JVM_ConstantPoolGetStringAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return string_at(mirror, index, TAG(STRING));
}

EXPORT jstring JVM_ConstantPoolGetUTF8At(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return string_at(mirror, index, TAG(UTF8));
}

static Class *class_at(Class *klass, uint32_t index, bool may_load) {
    return may_load ? resolve_class(klass, index) : resolve_class_quietly(klass, index);
}

static jclass mirror_at(jobject mirror, jint index, bool may_load) {
    ENTER_VM;
    Class *klass = checked_owner(mirror, index, TAG(CLASS));
    return klass ? jni_local_class(class_at(klass, index, may_load)) : NULL;
}

EXPORT jclass JVM_ConstantPoolGetClassAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return mirror_at(mirror, index, true);
}

EXPORT jclass JVM_ConstantPoolGetClassAtIfLoaded(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return mirror_at(mirror, index, false);
}

static jobject member_at(jobject mirror, jint index, uint32_t tags, bool may_load) {
    ENTER_VM;
    Class *klass = checked_owner(mirror, index, tags);
    Class *holder = klass ? class_at(klass, klass->pool.entries[index].first, may_load) : NULL;
    if (!holder || !class_link(holder)) return NULL;
    const Symbol *name = pool_member_name(&klass->pool, index);
    const Symbol *descriptor = pool_member_descriptor(&klass->pool, index);
    if (tags == TAG(FIELD)) {
        Field *field = class_find_field(holder, name, descriptor);
        if (field) return jni_local(reflection_new_field(field));
    } else {
        Method *method = class_find_method(holder, name, descriptor);
        if (method) return jni_local(reflection_new_executable(method));
    }
    throw_new("RuntimeException", "Unable to look up %s in target class", tags == TAG(FIELD) ? "field" : "method");
    return NULL;
}

EXPORT jobject JVM_ConstantPoolGetMethodAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return member_at(mirror, index, METHOD_TAGS, true);
}

EXPORT jobject JVM_ConstantPoolGetMethodAtIfLoaded(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return member_at(mirror, index, METHOD_TAGS, false);
}

EXPORT jobject JVM_ConstantPoolGetFieldAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return member_at(mirror, index, TAG(FIELD), true);
}

EXPORT jobject JVM_ConstantPoolGetFieldAtIfLoaded(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    return member_at(mirror, index, TAG(FIELD), false);
}

EXPORT jint JVM_ConstantPoolGetClassRefIndexAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    ENTER_VM;
    const Class *klass = checked_owner(mirror, index, MEMBER_TAGS);
    return klass ? klass->pool.entries[index].first : 0;
}

EXPORT jint JVM_ConstantPoolGetNameAndTypeRefIndexAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    ENTER_VM;
    const Class *klass = checked_owner(mirror, index, MEMBER_TAGS | TAG(INVOKE_DYNAMIC));
    return klass ? klass->pool.entries[index].second : 0;
}

static jobjectArray strings_at(const Class *klass, const uint16_t *indices, int32_t count) {
    Handle strings = handle_new(array_new_of(known.String, count));
    for (int32_t i = 0; strings && i < count; i++) {
        if (!store_element(strings, i, result_pool_string(klass, indices[i]))) return NULL;
    }
    return (jobjectArray)strings;
}

EXPORT jobjectArray JVM_ConstantPoolGetMemberRefInfoAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    ENTER_VM;
    const Class *klass = checked_owner(mirror, index, MEMBER_TAGS);
    if (!klass) return NULL;
    const PoolEntry *member = &klass->pool.entries[index], *name_and_type = &klass->pool.entries[member->second];
    return strings_at(klass, (uint16_t[]){member->first, name_and_type->first, name_and_type->second}, 3);
}

EXPORT jobjectArray JVM_ConstantPoolGetNameAndTypeRefInfoAt(JNIEnv *env, jobject pool, jobject mirror, jint index) {
    ENTER_VM;
    const Class *klass = checked_owner(mirror, index, TAG(NAME_AND_TYPE));
    if (!klass) return NULL;
    const PoolEntry *name_and_type = &klass->pool.entries[index];
    return strings_at(klass, (uint16_t[]){name_and_type->first, name_and_type->second}, 2);
}
