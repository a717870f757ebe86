// Entry points through which the library reads the VM's options.
#include "base/cache.h"
#include "base/flags.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"
#include "src/jni/jni_internal.h"
#include "src/options/options.h"

// Options are in the locale's encoding, which only libjava knows how to decode.
static Object *platform_string(const char *bytes) {
    bool is_ascii = true;
    for (const char *cursor = bytes; *cursor; cursor++) is_ascii &= (uint8_t)*cursor < 0x80;
    if (is_ascii) return string_new(bytes);
    jstring (*decode)(JNIEnv *, const char *) = native_java_library_symbol("JNU_NewStringPlatform");
    thread_become_safe();
    jstring string = decode(jni_env(thread_current()), bytes);
    thread_become_running();
    return jni_object(string);
}

// Does nothing once an exception is pending.
static void store_string(Handle array, uint32_t index, const char *bytes) {
    if (exception_pending()) return;
    const Object *string = platform_string(bytes);
    array_set_ref(*array, (int32_t)index, string);
}

static Handle new_string_array(uint32_t length) {
    return exception_pending() ? NULL : handle_new(array_new_of(known.String, (int32_t)length));
}

// Keys and values alternate.
EXPORT jobjectArray JVM_GetProperties(JNIEnv *env) {
    ENTER_VM;
    Handle array = new_string_array(2 * options.properties.count);
    for (uint32_t i = 0; i < options.properties.count; i++) {
        store_string(array, 2 * i, options.properties.items[i].key);
        store_string(array, (2 * i) + 1, options.properties.items[i].value);
    }
    return (jobjectArray)array;
}

EXPORT jobjectArray JVM_GetVmArguments(JNIEnv *env) {
    ENTER_VM;
    Handle array = new_string_array(options.arguments.count);
    for (uint32_t i = 0; i < options.arguments.count; i++) store_string(array, i, options.arguments.items[i]);
    return (jobjectArray)array;
}

static void put_property(Handle properties, const char *key, const char *value) {
    Handle pair = new_string_array(2);
    store_string(pair, 0, key);
    store_string(pair, 1, value ? value : "");
    if (exception_pending()) return;
    call_virtual(properties, "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
                 handle_new(array_get_ref(*pair, 0)), handle_new(array_get_ref(*pair, 1)));
}

EXPORT jobject JVM_InitAgentProperties(JNIEnv *env, jobject properties) {
    ENTER_VM;
    SCOPED_TEXT(arguments);
    VEC_EACH (argument, &options.arguments) text_printf(&arguments, "%s%s", arguments.length ? " " : "", *argument);
    put_property(jni_handle(properties), "sun.java.command", property_get("sun.java.command"));
    put_property(jni_handle(properties), "sun.jvm.flags", NULL);
    put_property(jni_handle(properties), "sun.jvm.args", text_string(&arguments));
    return properties;
}

EXPORT jboolean JVM_DesiredAssertionStatus(JNIEnv *env, jclass unused, jclass type) {
    ENTER_VM;
    HANDLE_SCOPE;
    const Class *klass = jni_class(type);
    if (klass->is_primitive || class_is_array(klass)) return false;
    return assertions_are_enabled(class_external_name(klass), klass->loader == boot_loader);
}

static void store_rules(Handle directives, const AssertionRules *rules, const char *names_field,
                        const char *enabled_field) {
    Handle names = new_string_array(rules->count);
    for (uint32_t i = 0; i < rules->count; i++) store_string(names, i, rules->items[i].name);
    Object *enabled = exception_pending() ? NULL : array_new(known.arrays[T_BOOLEAN], (int32_t)rules->count);
    if (!enabled) return;
    for (uint32_t i = 0; i < rules->count; i++) ARRAY_ELEMENTS(bool, enabled)[i] = rules->items[i].enabled;
    const Class *klass = object_class(*directives);
    object_set_ref(*directives, known_field_offset(klass, names_field), *names);
    object_set_ref(*directives, known_field_offset(klass, enabled_field), enabled);
}

EXPORT jobject JVM_AssertionStatusDirectives(JNIEnv *env, jclass unused) {
    ENTER_VM;
    Class *klass = boot_class("java/lang/AssertionStatusDirectives");
    Handle directives = klass ? handle_new(object_new(klass)) : NULL;
    if (!directives) return NULL;
    OBJECT_FIELD(bool, *directives, known_field_offset(klass, "deflt")) = options.user_assertions;
    store_rules(directives, &options.class_assertions, "classes", "classEnabled");
    store_rules(directives, &options.package_assertions, "packages", "packageEnabled");
    return (jobject)directives;
}

EXPORT jboolean JVM_IsPreviewEnabled(void) {
    return flags.EnablePreview;
}

// Only an agent asks, and none can be loaded.
EXPORT jboolean JVM_PrintWarningAtDynamicAgentLoad(void) {
    return true;
}

// The library is told that there is no archive. Saved objects reach it without its asking: see src/snapshot/snapshot.h.

EXPORT jboolean JVM_IsSharingEnabled(JNIEnv *env) {
    return false;
}

// The answers to the questions around this one, as a set of bits.
EXPORT jint JVM_GetCDSConfigStatus(void) {
    return 0;
}

EXPORT jboolean JVM_NeedsClassInitBarrierForCDS(JNIEnv *env, jclass type) {
    return false;
}

EXPORT jboolean JVM_IsCDSDumpingEnabled(JNIEnv *env) {
    return false;
}

EXPORT jboolean JVM_IsDumpingClassList(JNIEnv *env) {
    return false;
}

// It orders Set.of and Map.of. Given zero the library takes a seed from the clock, and runs would not repeat.
EXPORT jlong JVM_GetRandomSeedForDumping(void) {
    return !flags.BackgroundCompilation || cache_is_training();
}

EXPORT void JVM_InitializeFromArchive(JNIEnv *env, jclass type) {
}
