// Finds the function of a native method by its name.
#include "base/jdk.h"
#include "runtime/classes/loader.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "src/experiments/experiments.h"
#include "src/jni/jni_internal.h"

#include <dlfcn.h>
#include <string.h>

static void *java_library;

const char *native_load_java_library(const char *java_home) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s/lib/libjava.so", java_home);
    java_library = dlopen(text_string(&path), RTLD_LAZY);
    return java_library ? NULL : dlerror();
}

void *native_java_library_symbol(const char *name) {
    return dlsym(java_library, name);
}

// Decodes one UTF-16 unit of well-formed modified UTF-8.
static uint16_t next_unit(const char **cursor) {
    uint8_t first = (uint8_t)*(*cursor)++;
    if (first < 0x80) return first;
    int following = first < 0xe0 ? 1 : 2;
    uint16_t unit = first & (0x3f >> following);
    while (following-- > 0) unit = (uint16_t)(unit << 6 | (*(*cursor)++ & 0x3f));
    return unit;
}

bool native_append_mangled(Text *text, const char *bytes, size_t length) {
    static const char escaped[] = "_;[";
    bool follows_separator = true;
    for (const char *end = bytes + length; bytes < end;) {
        uint16_t unit = next_unit(&bytes);
        // After a separator, these digits would read as an escape.
        if (follows_separator && unit >= '0' && unit <= '3') return false;
        follows_separator = unit == '/';
        const char *escape = unit > 0 && unit < 0x80 ? strchr(escaped, unit) : NULL;
        if (escape) {
            text_printf(text, "_%d", (int)(escape - escaped) + 1);
        } else if (unit == '/') {
            text_append(text, "_");
        } else if ((unit >= '0' && unit <= '9') || ((unit | 0x20) >= 'a' && (unit | 0x20) <= 'z')) {
            text_append_bytes(text, &(char){(char)unit}, 1);
        } else {
            text_printf(text, "_0%04x", unit);
        }
    }
    return true;
}

// Lists the short name, then the long one that has the parameter types, as far as they exist. Returns their number.
static int function_names(const Method *method, const char *names[2]) {
    SCOPED_TEXT(name);
    text_append(&name, "Java_");
    if (!native_append_mangled(&name, method->holder->name->text, method->holder->name->length)) return 0;
    text_append(&name, "_");
    if (!native_append_mangled(&name, method->name->text, method->name->length)) return 0;
    names[0] = scratch_printf("%s", text_string(&name));
    text_append(&name, "__");
    const char *parameters = method->descriptor->text + 1, *end = parameters;
    while (*end != ')') end = descriptor_skip(end);
    if (!native_append_mangled(&name, parameters, (size_t)(end - parameters))) return 1;
    names[1] = scratch_printf("%s", text_string(&name));
    return 2;
}

static void *find_in_loaded_libraries(const Method *method, const char *name) {
    Handle string = handle_new(string_new(name));
    Handle loader = handle_new(loader_object(method->holder->loader));
    if (!jdk.restricts_native_methods) {
        return (void *)call_static(known.ClassLoader, "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J",
                                   loader, string)
            .j;
    }
    if (!string) return NULL;
    Handle java_name = handle_new(string_new(method->name->text));
    return (void *)call_static(known.ClassLoader, "findNative",
                               "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
                               loader, handle_new(class_mirror(method->holder)), string, java_name)
        .j;
}

void *native_lookup(Method *method) {
    HANDLE_SCOPE;
    const char *names[2];
    int count = function_names(method, names);
    const Loader *loader = method->holder->loader;
    void *function = experiments_find_native(method);
    for (int i = 0; i < count && !function && loader == boot_loader; i++)
        function = native_java_library_symbol(names[i]);
    for (int i = 0; i < count && !function && !exception_pending(); i++)
        function = find_in_loaded_libraries(method, names[i]);
    if (!function && !exception_pending()) throw_new("UnsatisfiedLinkError", "'%s'", method_external_name(method));
    return function;
}
