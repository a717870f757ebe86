// JNI's functions for finding classes and their members.
#include "runtime/classes/loader.h"
#include "runtime/frames/walker.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/objects.h"
#include "src/jni/jni_internal.h"
#include "src/library/loading.h"
#include "src/library/reflection.h"

#include <string.h>

// The loader of the running native method. JNI_OnLoad gets that of the class that loads the library, and a thread
// with no Java frame gets the system loader.
static Loader *calling_loader(void) {
    Walker walker = walker_start(thread_current());
    if (!walker_next(&walker))
        return loader_of(object_get_ref(class_mirror(known.ClassLoader), OFFSET(ClassLoader, scl)));
    Class *caller = walker.method->holder;
    const Symbol *library_loader = SYMBOL("jdk/internal/loader/NativeLibraries");
    if (caller->loader != boot_loader || caller->name != library_loader) return caller->loader;
    const Object *from = call_static(caller, "getFromClass", "()Ljava/lang/Class;").ref;
    return from ? mirror_class(from)->loader : boot_loader;
}

// NULL with an exception pending if no class can have the name.
static const Symbol *class_name_symbol(SymbolSet *held, const char *name) {
    size_t length = name ? strlen(name) : 0;
    if (!name) {
        throw_new("NoClassDefFoundError", "No class name given");
    } else if (length > UINT16_MAX) {
        loading_refuse_long_name(name);
    } else if (length == 0 || strchr(name, '.')) {
        throw_new("NoClassDefFoundError", "%s", name);
    } else {
        // Native code in the field passes descriptors as well as names.
        bool is_descriptor = length > 2 && name[0] == 'L' && name[length - 1] == ';';
        return is_descriptor ? symbol_hold(held, name + 1, length - 2) : symbol_hold(held, name, length);
    }
    return NULL;
}

static Class *load_and_initialize(const char *name) {
    HANDLE_SCOPE;
    SCOPED_SYMBOLS(held);
    const Symbol *symbol = class_name_symbol(&held, name);
    if (!symbol) return NULL;
    // Native code looks up the class of its own exception while another may be pending.
    Handle earlier = handle_new(exception_take());
    Loader *loader = calling_loader();
    Class *klass = exception_pending() ? NULL : loader_load(loader, symbol);
    if (!klass || !class_initialize(klass)) return NULL;
    if (earlier) throw_object(*earlier);
    return klass;
}

static jclass find_class(JNIEnv *env, const char *name) {
    ENTER_VM;
    return jni_local_class(load_and_initialize(name));
}

static jclass define_class(JNIEnv *env, const char *name, jobject loader, const jbyte *bytes, jsize length) {
    ENTER_VM;
    SCOPED_SYMBOLS(held);
    const Symbol *symbol = name ? class_name_symbol(&held, name) : NULL;
    if (name && !symbol) return NULL;
    return jni_local_class(class_define(&(ClassDefinition){
        .loader = loader_of(jni_object(loader)),
        .name = symbol,
        .bytes = (const uint8_t *)bytes,
        .length = (size_t)MAX(length, 0),
    }));
}

static jclass get_superclass(JNIEnv *env, jclass type) {
    ENTER_VM;
    const Class *klass = jni_class(type);
    return klass->is_primitive || class_is_interface(klass) ? NULL : jni_local_class(klass->super);
}

static jboolean is_assignable_from(JNIEnv *env, jclass from, jclass to) {
    ENTER_VM;
    const Class *klass = jni_class(from), *super = jni_class(to);
    return klass->is_primitive || super->is_primitive ? klass == super : class_is_subtype(klass, super);
}

static jclass get_object_class(JNIEnv *env, jobject reference) {
    ENTER_VM;
    const Object *object = jni_object(reference);
    return object ? jni_local_class(object_class(object)) : NULL;
}

static jboolean is_instance_of(JNIEnv *env, jobject reference, jclass type) {
    ENTER_VM;
    const Object *object = jni_object(reference);
    const Class *klass = jni_class(type);
    return !object || (!klass->is_primitive && class_is_subtype(object_class(object), klass));
}

static jobject get_module(JNIEnv *env, jclass type) {
    ENTER_VM;
    const Object *mirror = jni_object(type);
    if (!mirror) {
        throw_new("NullPointerException", "class is null");
    } else if (object_class(mirror) != known.Class) {
        throw_new("IllegalArgumentException", "Invalid class");
    } else {
        return jni_local(object_get_ref(mirror, OFFSET(Class, module)));
    }
    return NULL;
}

static jobject alloc_object(JNIEnv *env, jclass type) {
    ENTER_VM;
    return jni_local(reflection_allocate(jni_class(type)));
}

static Method *find_method(jclass type, const char *name, const char *descriptor, bool is_static) {
    ENTER_VM;
    Class *klass = jni_class(type);
    if (!name) name = "<init>";
    if (!klass->is_primitive && !class_initialize(klass)) return NULL;
    const Symbol *name_symbol = symbol_find(name, strlen(name));
    const Symbol *descriptor_symbol = symbol_find(descriptor, strlen(descriptor));
    Method *method = NULL;
    if (name_symbol && descriptor_symbol && !klass->is_primitive)
        method = (name[0] == '<' ? class_declared_method : class_find_method)(klass, name_symbol, descriptor_symbol);
    if (method && method_is_static(method) == is_static) return method;
    if (name_symbol && descriptor_symbol && !klass->is_primitive) {
        throw_new("NoSuchMethodError", "%sL%s;.%s%s", is_static ? "static " : "", klass->name->text, name, descriptor);
    } else {
        throw_new("NoSuchMethodError", "%s", name);
    }
    return NULL;
}

static jmethodID get_method_id(JNIEnv *env, jclass type, const char *name, const char *descriptor) {
    return (jmethodID)find_method(type, name, descriptor, false);
}

static jmethodID get_static_method_id(JNIEnv *env, jclass type, const char *name, const char *descriptor) {
    return (jmethodID)find_method(type, name, descriptor, true);
}

static Field *find_field(jclass type, const char *name, const char *descriptor, bool is_static) {
    ENTER_VM;
    Class *klass = jni_class(type);
    if (!klass->is_primitive && !class_initialize(klass)) return NULL;
    const Symbol *name_symbol = symbol_find(name, strlen(name));
    const Symbol *descriptor_symbol = symbol_find(descriptor, strlen(descriptor));
    // A field of the other kind does not hide one further up.
    for (const Class *from = klass; from && name_symbol && descriptor_symbol; from = from->super) {
        Field *field = class_find_field(from, name_symbol, descriptor_symbol);
        if (field && (bool)(field->access & ACC_STATIC) == is_static) return field;
    }
    throw_new("NoSuchFieldError", "%s", name);
    return NULL;
}

static jfieldID get_field_id(JNIEnv *env, jclass type, const char *name, const char *descriptor) {
    return (jfieldID)find_field(type, name, descriptor, false);
}

static jfieldID get_static_field_id(JNIEnv *env, jclass type, const char *name, const char *descriptor) {
    return (jfieldID)find_field(type, name, descriptor, true);
}

static jmethodID from_reflected_method(JNIEnv *env, jobject executable) {
    ENTER_VM;
    Method *method = reflection_method(jni_object(executable));
    return class_initialize(method->holder) ? (jmethodID)method : NULL;
}

static jfieldID from_reflected_field(JNIEnv *env, jobject reflected) {
    ENTER_VM;
    Field *field = reflection_field(jni_object(reflected));
    return class_initialize(field->holder) ? (jfieldID)field : NULL;
}

static jobject to_reflected_method(JNIEnv *env, jclass type, jmethodID method, jboolean is_static) {
    ENTER_VM;
    return jni_local(reflection_new_executable((Method *)method));
}

static jobject to_reflected_field(JNIEnv *env, jclass type, jfieldID field, jboolean is_static) {
    ENTER_VM;
    return jni_local(reflection_new_field((Field *)field));
}

void jni_add_classes(JniTable *table) {
    table->FindClass = find_class;
    table->DefineClass = define_class;
    table->GetSuperclass = get_superclass;
    table->IsAssignableFrom = is_assignable_from;
    table->GetObjectClass = get_object_class;
    table->IsInstanceOf = is_instance_of;
    table->GetModule = get_module;
    table->AllocObject = alloc_object;
    table->GetMethodID = get_method_id;
    table->GetStaticMethodID = get_static_method_id;
    table->GetFieldID = get_field_id;
    table->GetStaticFieldID = get_static_field_id;
    table->FromReflectedMethod = from_reflected_method;
    table->FromReflectedField = from_reflected_field;
    table->ToReflectedMethod = to_reflected_method;
    table->ToReflectedField = to_reflected_field;
}
