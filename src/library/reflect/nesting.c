// What java.lang.Class asks about a class's relatives: inner and enclosing classes, nests and permitted subclasses.
#include "runtime/classes/resolve.h"
#include "src/entry.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

static AttributeTable inner_classes(const Class *klass) {
    return attribute_table(klass, klass->attributes, SYMBOL("InnerClasses"), INNER_COLUMNS);
}

// Compares names, so that looking through the table loads no class.
static bool entry_names(const Class *from, uint32_t index, const Class *klass) {
    return index && pool_symbol(&from->pool, index) == klass->name;
}

// The pool index of the member class in this row, or 0 if the row is not about a member of `outer`.
static uint16_t member_in_row(const Class *outer, AttributeTable table, int row) {
    bool is_member = entry_names(outer, attribute_table_at(table, row, OUTER_CLASS), outer);
    return is_member ? attribute_table_at(table, row, INNER_CLASS) : 0;
}

static bool check_is_member(Class *outer, const Class *inner) {
    AttributeTable table = inner_classes(outer);
    for (int i = 0; i < table.count; i++) {
        uint16_t member = member_in_row(outer, table, i);
        if (!entry_names(outer, member, inner)) continue;
        if (resolve_class(outer, member) == inner) return true;
        if (exception_pending()) return false;
    }
    throw_new("IncompatibleClassChangeError", "%s and %s disagree on InnerClasses attribute",
              class_external_name(outer), class_external_name(inner));
    return false;
}

EXPORT jobjectArray JVM_GetDeclaredClasses(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    Class *outer = jni_class(mirror);
    AttributeTable table = inner_classes(outer);
    ClassList members = {0};
    for (int i = 0; i < table.count && !exception_pending(); i++) {
        uint16_t member = member_in_row(outer, table, i);
        if (member) vec_push(&members, resolve_class(outer, member));
    }
    return jni_local(class_list_finish(&members));
}

EXPORT jclass JVM_GetDeclaringClass(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    Class *inner = jni_class(mirror);
    uint16_t index = class_nesting(inner, OUTER_CLASS, 0);
    Class *outer = index ? resolve_class(inner, index) : NULL;
    return outer && check_is_member(outer, inner) ? jni_local_class(outer) : NULL;
}

EXPORT jstring JVM_GetSimpleBinaryName(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    const Class *klass = jni_class(mirror);
    return jni_local(result_pool_string(klass, class_nesting(klass, INNER_NAME, 0)));
}

// Returns the enclosing class, and the name and descriptor of the enclosing method if there is one.
EXPORT jobjectArray JVM_GetEnclosingMethodInfo(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    Class *klass = jni_class(mirror);
    const uint8_t *bytes = attribute_find(klass, klass->attributes, SYMBOL("EnclosingMethod")).bytes;
    Handle info = bytes ? handle_new(array_new(known.arrays[T_REF], 3)) : NULL;
    if (!info || !store_element(info, 0, mirror_or_null(resolve_class(klass, read_u16(bytes))))) return NULL;
    if (read_u16(bytes + 2) == 0) return (jobjectArray)info;
    const PoolEntry *method = &klass->pool.entries[read_u16(bytes + 2)];
    bool ok = store_element(info, 1, result_pool_string(klass, method->first)) &&
              store_element(info, 2, result_pool_string(klass, method->second));
    return ok ? (jobjectArray)info : NULL;
}

EXPORT jclass JVM_GetNestHost(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    return jni_local_class(class_nest_host(jni_class(mirror)));
}

EXPORT jboolean JVM_AreNestMates(JNIEnv *env, jclass first, jclass second) {
    ENTER_VM;
    const Class *host = class_nest_host(jni_class(first));
    return host && host == class_nest_host(jni_class(second));
}

// A listed class that cannot be loaded is left out, so only a VirtualMachineError stays pending.
static Class *listed_class(Class *from, AttributeTable table, int row) {
    Class *klass = resolve_class(from, attribute_table_at(table, row, 0));
    if (!klass && !exception_pending_is(known.VirtualMachineError)) exception_take();
    return klass && !class_is_array(klass) ? klass : NULL;
}

EXPORT jobjectArray JVM_GetNestMembers(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    Class *host = class_nest_host(jni_class(mirror));
    if (!host) return NULL;
    AttributeTable table = attribute_table(host, host->attributes, SYMBOL("NestMembers"), 1);
    ClassList members = {0};
    vec_push(&members, host);
    for (int i = 0; i < table.count && !exception_pending(); i++) {
        Class *member = listed_class(host, table, i);
        if (member && class_nest_host(member) == host) vec_push(&members, member);
    }
    return jni_local(class_list_finish(&members));
}

EXPORT jobjectArray JVM_GetPermittedSubclasses(JNIEnv *env, jclass mirror) {
    ENTER_VM;
    Class *klass = jni_class(mirror);
    AttributeTable table = attribute_table(klass, klass->attributes, SYMBOL("PermittedSubclasses"), 1);
    if (!table.bytes) return NULL;
    ClassList permitted = {0};
    for (int i = 0; i < table.count && !exception_pending(); i++) {
        Class *subclass = listed_class(klass, table, i);
        if (subclass) vec_push(&permitted, subclass);
    }
    return jni_local(class_list_finish(&permitted));
}
