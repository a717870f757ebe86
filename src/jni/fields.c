// JNI's access to fields.
#include "runtime/objects/objects.h"
#include "src/jni/jni_internal.h"

// A static field lives in its holder's mirror, whichever subclass native code names.
static Object *field_base(const Field *field, jobject subject) {
    return field->access & ACC_STATIC ? class_mirror(field->holder) : jni_object(subject);
}

static inline Value read_field(jobject subject, jfieldID id, BasicType type) {
    const Field *field = (const Field *)id;
    return object_get(field_base(field, subject), field->offset, type);
}

static inline void write_field(jobject subject, jfieldID id, BasicType type, Value value) {
    const Field *field = (const Field *)id;
    if (type == T_BOOLEAN) value.i &= 1;
    object_set(field_base(field, subject), field->offset, type, value);
    if (field->access & ACC_VOLATILE) atomic_thread_fence(memory_order_seq_cst);
}

static jobject get_Object(JNIEnv *env, jobject subject, jfieldID id) {
    ENTER_VM;
    return jni_local(read_field(subject, id, T_REF).ref);
}

static void set_Object(JNIEnv *env, jobject subject, jfieldID id, jobject value) {
    ENTER_VM;
    write_field(subject, id, T_REF, (Value){.ref = jni_object(value)});
}

#define DEFINE_ACCESS(Name, Type, type, member)                                     \
    static Type get_##Name(JNIEnv *env, jobject subject, jfieldID id) {             \
        ENTER_VM;                                                                   \
        return (Type)read_field(subject, id, type).member;                          \
    }                                                                               \
    static void set_##Name(JNIEnv *env, jobject subject, jfieldID id, Type value) { \
        ENTER_VM;                                                                   \
        write_field(subject, id, type, (Value){.member = value});                   \
    }

JNI_PRIMITIVE_TYPES(DEFINE_ACCESS)

#define ADD_ACCESS(Name, ...)                                             \
    table->Get##Name##Field = table->GetStatic##Name##Field = get_##Name; \
    table->Set##Name##Field = table->SetStatic##Name##Field = set_##Name;

void jni_add_fields(JniTable *table) {
    JNI_PRIMITIVE_TYPES(ADD_ACCESS)
    ADD_ACCESS(Object, jobject)
}
