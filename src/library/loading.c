// The entry points through which the library finds and defines classes, modules and packages.
#include "src/library/loading.h"

#include "base/jdk.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/module.h"
#include "runtime/classes/resolve.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "src/entry.h"
#include "src/snapshot/snapshot.h"

#include <string.h>

void loading_append_internal_name(Text *text, const Object *name) {
    size_t start = text->length;
    string_append_utf8(text, name, 0, string_length(name));
    for (size_t i = start; i < text->length; i++) {
        if (text->bytes[i] == '.') text->bytes[i] = '/';
    }
}

EXPORT jclass JVM_FindPrimitiveClass(JNIEnv *env, const char *name) {
    ENTER_VM;
    for (int type = 0; type < T_COUNT; type++) {
        const Class *klass = known.primitives[type];
        if (klass && strcmp(klass->name->text, name) == 0) return jni_local_class(klass);
    }
    throw_new("ClassNotFoundException", "%s", name);
    return NULL;
}

// Returns NULL with no exception for a name that no class file can hold, or that the boot loader does not have.
static Class *try_load(Loader *loader, const char *name) {
    if (!name || strlen(name) > UINT16_MAX) return NULL;
    SCOPED_SYMBOLS(held);
    return loader_try_load(loader, symbol_hold(&held, name, strlen(name)));
}

EXPORT jclass JVM_FindClassFromBootLoader(JNIEnv *env, const char *name) {
    ENTER_VM;
    return jni_local_class(try_load(boot_loader, name));
}

EXPORT jclass JVM_FindClassFromCaller(JNIEnv *env, const char *name, jboolean initialize, jobject loader,
                                      jclass caller) {
    ENTER_VM;
    Loader *initiator = loader_of(jni_object(loader));
    Class *klass = try_load(initiator, name);
    if (!klass && !exception_pending()) throw_new("ClassNotFoundException", "%s", name);
    if (klass && jni_object(caller) && !class_check_package_access(jni_class(caller), initiator, klass)) return NULL;
    return klass && (!initialize || class_initialize(klass)) ? jni_local_class(klass) : NULL;
}

EXPORT jclass JVM_FindLoadedClass(JNIEnv *env, jobject loader, jstring name) {
    ENTER_VM;
    const Loader *record = loader_peek(jni_object(loader));
    if (!record || !jni_object(name)) return NULL;
    SCOPED_TEXT(text);
    loading_append_internal_name(&text, jni_object(name));
    const Symbol *symbol = symbol_find(text_string(&text), text.length);
    return symbol ? jni_local_class(loader_find_loaded(record, symbol)) : NULL;
}

void loading_refuse_long_name(const char *name) {
    enum { SHOWN = 128 };
    SCOPED_TEXT(ends);
    size_t omitted = strlen(name) - (2 * (size_t)SHOWN);
    text_printf(&ends, "%.*s ... (%zu characters omitted) ... %s", SHOWN, name, omitted, name + SHOWN + omitted);
    throw_new("NoClassDefFoundError", "Class name exceeds maximum length of %d: %s", UINT16_MAX,
              jdk.abbreviates_long_names ? text_string(&ends) : name);
}

Class *loading_define(const char *name, ClassDefinition *definition) {
    if (name && strlen(name) > UINT16_MAX) {
        loading_refuse_long_name(name);
        return NULL;
    }
    SCOPED_SYMBOLS(held);
    if (name) definition->name = symbol_hold(&held, name, strlen(name));
    return class_define(definition);
}

EXPORT jclass JVM_DefineClassWithSource(JNIEnv *env, const char *name, jobject loader, const jbyte *bytes, jsize length,
                                        jobject protection_domain, const char *source) {
    ENTER_VM;
    return jni_local_class(loading_define(name, &(ClassDefinition){
                                                    .loader = loader_of(jni_object(loader)),
                                                    .bytes = (const uint8_t *)bytes,
                                                    .length = length,
                                                    .source = source,
                                                    .protection_domain = jni_handle(protection_domain),
                                                }));
}

// The flags of Lookup.ClassDefiner.
enum { DEFINE_NESTMATE = 1, DEFINE_HIDDEN = 2, DEFINE_STRONG = 4, DEFINE_PRIVILEGED = 8 };

EXPORT jclass JVM_LookupDefineClass(JNIEnv *env, jclass lookup, const char *name, const jbyte *bytes, jsize length,
                                    jobject protection_domain, jboolean initialize, int options, jobject class_data) {
    ENTER_VM;
    if (!jni_object(lookup)) {
        throw_new("IllegalArgumentException", "Lookup class is null");
        return NULL;
    }
    Class *lookup_class = jni_class(lookup);
    Class *nest_host = options & DEFINE_NESTMATE ? class_nest_host(lookup_class) : NULL;
    if (exception_pending()) return NULL;
    Class *klass =
        loading_define(name, &(ClassDefinition){
                                 .loader = lookup_class->loader,
                                 .bytes = (const uint8_t *)bytes,
                                 .length = length,
                                 .source = nest_host ? class_external_name(nest_host) : "__JVM_LookupDefineClass__",
                                 .protection_domain = jni_handle(protection_domain),
                                 .class_data = jni_handle(class_data),
                                 .nest_host = nest_host,
                                 .is_hidden = options & DEFINE_HIDDEN,
                                 .is_strong = options & DEFINE_STRONG,
                                 .is_privileged = options & DEFINE_PRIVILEGED,
                             });
    return klass && (initialize ? class_initialize(klass) : class_link(klass)) ? jni_local_class(klass) : NULL;
}

EXPORT void JVM_DefineModule(JNIEnv *env, jobject module, jboolean is_open, jstring version, jstring location,
                             jobjectArray packages) {
    ENTER_VM;
    snapshot_call_modules(
        (ModuleCall){is_open ? MODULE_DEFINE_OPEN : MODULE_DEFINE,
                     {jni_handle(module), jni_handle(version), jni_handle(location), jni_handle(packages)}});
}

EXPORT void JVM_SetBootLoaderUnnamedModule(JNIEnv *env, jobject module) {
    ENTER_VM;
    module_set_boot_unnamed(jni_handle(module));
}

EXPORT void JVM_AddReadsModule(JNIEnv *env, jobject from, jobject to) {
    ENTER_VM;
    snapshot_call_modules((ModuleCall){MODULE_READ, {jni_handle(from), jni_handle(to)}});
}

EXPORT void JVM_AddModuleExports(JNIEnv *env, jobject from, jstring package, jobject to) {
    ENTER_VM;
    snapshot_call_modules((ModuleCall){MODULE_EXPORT, {jni_handle(from), jni_handle(package), jni_handle(to)}});
}

EXPORT void JVM_AddModuleExportsToAll(JNIEnv *env, jobject from, jstring package) {
    ENTER_VM;
    snapshot_call_modules((ModuleCall){MODULE_EXPORT_TO_ALL, {jni_handle(from), jni_handle(package)}});
}

EXPORT void JVM_AddModuleExportsToAllUnnamed(JNIEnv *env, jobject from, jstring package) {
    ENTER_VM;
    snapshot_call_modules((ModuleCall){MODULE_EXPORT_TO_UNNAMED, {jni_handle(from), jni_handle(package)}});
}

EXPORT jstring JVM_GetSystemPackage(JNIEnv *env, jstring name) {
    ENTER_VM;
    SCOPED_SYMBOLS(held);
    return jni_object(name) ? jni_local(boot_package_location(string_hold_symbol(&held, jni_object(name)))) : NULL;
}

EXPORT jobjectArray JVM_GetSystemPackages(JNIEnv *env) {
    ENTER_VM;
    return jni_local(boot_package_names());
}
