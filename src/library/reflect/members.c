// Makes the Field, Method, Constructor, Parameter and RecordComponent objects of a class.
// A member's `slot` is its index in its class.
#include "runtime/classes/loader.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/objects/strings.h"
#include "src/entry.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

#include <string.h>

static Object *type_mirror(const Class *from, const char *descriptor) {
    return mirror_or_null(loader_load_descriptor(from->loader, descriptor));
}

Object *reflection_new_field(Field *field) {
    HANDLE_SCOPE;
    Handle result = result_new(known.ReflectField);
    if (!result) return NULL;
    const Class *holder = field->holder;
    OBJECT_FIELD(int32_t, *result, OFFSET(ReflectField, slot)) = (int32_t)(field - holder->fields);
    OBJECT_FIELD(int32_t, *result, OFFSET(ReflectField, modifiers)) = field->access & FIELD_MODIFIERS;
    OBJECT_FIELD(bool, *result, OFFSET(ReflectField, trustedFinal)) = field_is_trusted_final(field);
    bool ok = store_field(result, OFFSET(ReflectField, clazz), class_mirror(holder)) &&
              store_field(result, OFFSET(ReflectField, name), string_intern_symbol(field->name)) &&
              store_field(result, OFFSET(ReflectField, type), type_mirror(holder, field->descriptor->text)) &&
              store_field(result, OFFSET(ReflectField, signature), result_signature(holder, field->attributes)) &&
              store_field(result, OFFSET(ReflectField, annotations),
                          result_attribute_bytes(holder, field->attributes, ANNOTATIONS));
    return ok ? *result : NULL;
}

Field *reflection_field(const Object *field) {
    const Class *holder = mirror_class(object_get_ref(field, OFFSET(ReflectField, clazz)));
    return &holder->fields[OBJECT_FIELD(const int32_t, field, OFFSET(ReflectField, slot))];
}

static Object *parameter_types(const Method *method) {
    ClassList types = {0};
    for (const char *at = method->descriptor->text + 1; *at != ')' && !exception_pending(); at = descriptor_skip(at)) {
        vec_push(&types, loader_load_descriptor(method->holder->loader, at));
    }
    return class_list_finish(&types);
}

static Object *exception_types(const Method *method) {
    const Class *holder = method->holder;
    AttributeTable table = attribute_table(holder, method->attributes, SYMBOL("Exceptions"), 1);
    ClassList types = {0};
    for (int i = 0; i < table.count && !exception_pending(); i++) {
        vec_push(&types, loader_load(holder->loader, pool_symbol(&holder->pool, attribute_table_at(table, i, 0))));
    }
    return class_list_finish(&types);
}

static Object *method_attribute(const Method *method, const Symbol *name) {
    return result_attribute_bytes(method->holder, method->attributes, name);
}

// Method and Constructor each declare the fields that they have in common.
#define EXECUTABLE_OFFSET(is_constructor, field) \
    ((is_constructor) ? OFFSET(ReflectConstructor, field) : OFFSET(ReflectMethod, field))

Object *reflection_new_executable(Method *method) {
    HANDLE_SCOPE;
    bool is_init = method->name == SYMBOL("<init>");
    Handle result = result_new(is_init ? known.ReflectConstructor : known.ReflectMethod);
    if (!result) return NULL;
    const Class *holder = method->holder;
    OBJECT_FIELD(int32_t, *result, EXECUTABLE_OFFSET(is_init, slot)) = (int32_t)(method - holder->methods);
    OBJECT_FIELD(int32_t, *result, EXECUTABLE_OFFSET(is_init, modifiers)) = method->access & METHOD_MODIFIERS;
    bool ok =
        store_field(result, EXECUTABLE_OFFSET(is_init, clazz), class_mirror(holder)) &&
        store_field(result, EXECUTABLE_OFFSET(is_init, parameterTypes), parameter_types(method)) &&
        store_field(result, EXECUTABLE_OFFSET(is_init, exceptionTypes), exception_types(method)) &&
        store_field(result, EXECUTABLE_OFFSET(is_init, signature), result_signature(holder, method->attributes)) &&
        store_field(result, EXECUTABLE_OFFSET(is_init, annotations), method_attribute(method, ANNOTATIONS)) &&
        store_field(result, EXECUTABLE_OFFSET(is_init, parameterAnnotations),
                    method_attribute(method, SYMBOL("RuntimeVisibleParameterAnnotations")));
    if (ok && !is_init) {
        ok = store_field(result, OFFSET(ReflectMethod, name), string_intern_symbol(method->name)) &&
             store_field(result, OFFSET(ReflectMethod, returnType),
                         type_mirror(holder, descriptor_result(method->descriptor))) &&
             store_field(result, OFFSET(ReflectMethod, annotationDefault),
                         method_attribute(method, SYMBOL("AnnotationDefault")));
    }
    return ok ? *result : NULL;
}

Method *reflection_method(const Object *executable) {
    bool is_init = object_class(executable) == known.ReflectConstructor;
    const Class *holder = mirror_class(object_get_ref(executable, EXECUTABLE_OFFSET(is_init, clazz)));
    return &holder->methods[OBJECT_FIELD(const int32_t, executable, EXECUTABLE_OFFSET(is_init, slot))];
}

static bool field_is_listed(const Field *field, bool public_only) {
    return !(field->hints & HINT_INJECTED) && (!public_only || field->access & ACC_PUBLIC);
}

EXPORT jobjectArray JVM_GetClassDeclaredFields(JNIEnv *env, jclass mirror, jboolean public_only) {
    ENTER_VM;
    Class *klass = jni_class(mirror);
    if (!class_link(klass)) return NULL;
    int32_t count = 0;
    for (uint32_t i = 0; i < klass->field_count; i++) count += field_is_listed(&klass->fields[i], public_only);
    Handle result = handle_new(array_new_of(known.ReflectField, count));
    int32_t stored = 0;
    for (Field *field = klass->fields; result && stored < count; field++) {
        if (!field_is_listed(field, public_only)) continue;
        if (!store_element(result, stored++, reflection_new_field(field))) return NULL;
    }
    return (jobjectArray)result;
}

static bool method_is_listed(const Method *method, const Class *kind, bool public_only) {
    if ((public_only && !(method->access & ACC_PUBLIC)) || (method->hints & HINT_INJECTED)) return false;
    return kind == known.ReflectConstructor ? method->name == SYMBOL("<init>") : method->name->text[0] != '<';
}

// `kind` is the class of the objects to make.
static Handle declared_executables(Class *klass, Class *kind, bool public_only) {
    if (!class_link(klass)) return NULL;
    int32_t count = 0;
    for (uint32_t i = 0; i < klass->method_count; i++) count += method_is_listed(&klass->methods[i], kind, public_only);
    Handle result = handle_new(array_new_of(kind, count));
    int32_t stored = 0;
    for (Method *method = klass->methods; result && stored < count; method++) {
        if (!method_is_listed(method, kind, public_only)) continue;
        if (!store_element(result, stored++, reflection_new_executable(method))) return NULL;
    }
    return result;
}

EXPORT jobjectArray JVM_GetClassDeclaredMethods(JNIEnv *env, jclass mirror, jboolean public_only) {
    ENTER_VM;
    return (jobjectArray)declared_executables(jni_class(mirror), known.ReflectMethod, public_only);
}

EXPORT jobjectArray JVM_GetClassDeclaredConstructors(JNIEnv *env, jclass mirror, jboolean public_only) {
    ENTER_VM;
    return (jobjectArray)declared_executables(jni_class(mirror), known.ReflectConstructor, public_only);
}

EXPORT jbyteArray JVM_GetFieldTypeAnnotations(JNIEnv *env, jobject reflected) {
    ENTER_VM;
    const Field *field = reflection_field(jni_object(reflected));
    return jni_local(result_attribute_bytes(field->holder, field->attributes, TYPE_ANNOTATIONS));
}

EXPORT jbyteArray JVM_GetMethodTypeAnnotations(JNIEnv *env, jobject executable) {
    ENTER_VM;
    return jni_local(method_attribute(reflection_method(jni_object(executable)), TYPE_ANNOTATIONS));
}

// The specification leaves a parameter's name unchecked until reflection asks for it.
static Object *parameter_name(const Class *holder, uint32_t index) {
    if (index >= holder->pool.count) {
        throw_new("IllegalArgumentException", "Constant pool index out of bounds");
    } else if (index && holder->pool.tags[index] != POOL_UTF8) {
        throw_new("IllegalArgumentException", "Wrong type at constant pool index");
    } else {
        return result_pool_string(holder, index);
    }
    return NULL;
}

EXPORT jobjectArray JVM_GetMethodParameters(JNIEnv *env, jobject executable) {
    ENTER_VM;
    const Method *method = reflection_method(jni_object(executable));
    const uint8_t *bytes = attribute_find(method->holder, method->attributes, SYMBOL("MethodParameters")).bytes;
    Class *parameter_class = bytes ? boot_class("java/lang/reflect/Parameter") : NULL;
    if (!parameter_class) return NULL;
    AttributeTable table = {bytes + 1, bytes[0], 2};
    Handle result = handle_new(array_new_of(parameter_class, table.count));
    for (int i = 0; result && i < table.count; i++) {
        HANDLE_SCOPE;
        Handle parameter = result_new(parameter_class);
        if (!parameter) return NULL;
        OBJECT_FIELD(int32_t, *parameter, OFFSET_IN(*parameter, index)) = i;
        OBJECT_FIELD(int32_t, *parameter, OFFSET_IN(*parameter, modifiers)) = attribute_table_at(table, i, 1);
        object_set_ref(*parameter, OFFSET_IN(*parameter, executable), jni_object(executable));
        array_set_ref(*result, i, *parameter);
        uint32_t name = OFFSET_IN(*parameter, name);
        if (!store_field(parameter, name, parameter_name(method->holder, attribute_table_at(table, i, 0)))) return NULL;
    }
    return (jobjectArray)result;
}

static Object *record_accessor(const Class *record, const Symbol *name, const Symbol *descriptor) {
    SCOPED_SYMBOLS(held);
    const char *signature = scratch_printf("()%s", descriptor->text);
    Method *accessor = class_declared_method(record, name, symbol_hold(&held, signature, strlen(signature)));
    return accessor ? reflection_new_executable(accessor) : NULL;
}

#define COMPONENT_OFFSET(field) ONCE(known_field_offset(component_class, #field))

// `info` is a record_component_info: a name, a descriptor and attributes.
static Object *record_component_new(Class *component_class, const Class *record, const uint8_t *info) {
    HANDLE_SCOPE;
    const Symbol *name = pool_symbol(&record->pool, read_u16(info));
    const Symbol *descriptor = pool_symbol(&record->pool, read_u16(info + 2));
    Attributes attributes = {info + 4};
    Handle result = result_new(component_class);
    bool ok =
        result && store_field(result, COMPONENT_OFFSET(clazz), class_mirror(record)) &&
        store_field(result, COMPONENT_OFFSET(name), string_intern_symbol(name)) &&
        store_field(result, COMPONENT_OFFSET(type), type_mirror(record, descriptor->text)) &&
        store_field(result, COMPONENT_OFFSET(accessor), record_accessor(record, name, descriptor)) &&
        store_field(result, COMPONENT_OFFSET(signature), result_signature(record, attributes)) &&
        store_field(result, COMPONENT_OFFSET(annotations), result_attribute_bytes(record, attributes, ANNOTATIONS)) &&
        store_field(result, COMPONENT_OFFSET(typeAnnotations),
                    result_attribute_bytes(record, attributes, TYPE_ANNOTATIONS));
    return ok ? *result : NULL;
}

static const uint8_t *record_component_skip(const uint8_t *info) {
    const uint8_t *at = info + 6;
    for (int remaining = read_u16(info + 4); remaining > 0; remaining--) at += 6 + (size_t)read_u32(at + 2);
    return at;
}

EXPORT jobjectArray JVM_GetRecordComponents(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    Class *record = jni_class(mirror);
    if (!record->is_record || !class_link(record)) return NULL;
    Class *component_class = boot_class("java/lang/reflect/RecordComponent");
    if (!component_class) return NULL;
    AttributeTable table = attribute_table(record, record->attributes, SYMBOL("Record"), 0);
    Handle result = handle_new(array_new_of(component_class, table.count));
    const uint8_t *info = table.bytes;
    for (int i = 0; result && i < table.count; i++, info = record_component_skip(info)) {
        if (!store_element(result, i, record_component_new(component_class, record, info))) return NULL;
    }
    return (jobjectArray)result;
}
