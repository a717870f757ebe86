// The system properties that the VM hands to the library.
#include "base/jdk.h"
#include "src/options/flag_table.h"
#include "src/options/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SYSTEM_LIBRARY_PATH                                                                                          \
    "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/usr/lib/" \
    "jni:/usr/lib64:/lib64:/lib:/usr/lib"

static Property *find_property(const char *key) {
    VEC_EACH (property, &options.properties) {
        if (strcmp(property->key, key) == 0) return property;
    }
    return NULL;
}

const char *property_get(const char *key) {
    const Property *property = find_property(key);
    return property ? property->value : NULL;
}

void property_set(const char *key, const char *value) {
    char *copy = memory_copy_string(value);
    Property *property = find_property(key);
    if (property) {
        free(property->value);
        property->value = copy;
    } else {
        vec_push(&options.properties, (Property){memory_copy_string(key), copy});
    }
}

static void set_default(const char *key, const char *value) {
    if (!find_property(key)) property_set(key, value);
}

static const char *execution_mode(void) {
    if (!flags.UseCompiler) return "interpreted mode";
    return flags.UseInterpreter ? "mixed mode" : "compiled mode";
}

static void add_paths(const char *java_home) {
    set_default("java.home", java_home);
    set_default("java.class.path", "");

    SCOPED_TEXT(boot_path);
    const char *extra = property_get("sun.boot.library.path");
    text_printf(&boot_path, "%s/lib", java_home);
    if (extra) text_printf(&boot_path, ":%s", extra);
    property_set("sun.boot.library.path", text_string(&boot_path));

    SCOPED_TEXT(library_path);
    const char *variable = getenv("LD_LIBRARY_PATH");
    if (variable) text_printf(&library_path, "%s:", variable);
    text_append(&library_path, SYSTEM_LIBRARY_PATH);
    set_default("java.library.path", text_string(&library_path));
}

static void add_direct_memory_limit(void) {
    static const char name[] = "MaxDirectMemorySize";
    SCOPED_TEXT(limit);
    // The library reads -1 as "the largest heap size".
    text_printf(&limit, "%zd", flag_find(name, sizeof name - 1)->is_set ? (ssize_t)flags.MaxDirectMemorySize : -1);
    property_set("sun.nio.MaxDirectMemorySize", text_string(&limit));
}

// These ask something of the library's own way of making lambdas.
static void heed_lambda_properties(void) {
    if (find_property("jdk.internal.lambda.dumpProxyClasses") ||
        find_property("jdk.internal.lambda.disableEagerInitialization") ||
        find_property("jdk.invoke.LambdaMetafactory.dumpProxyClassFiles"))
        flags.GenerateCallSites = false;
}

void properties_add_defaults(const char *java_home) {
    heed_lambda_properties();
    add_paths(java_home);
    add_direct_memory_limit();
    SCOPED_TEXT(version);
    text_printf(&version, "%d", jdk.version);
    property_set("java.vm.specification.version", text_string(&version));
    property_set("java.vm.specification.name", "Java Virtual Machine Specification");
    property_set("java.vm.specification.vendor", "Oracle Corporation");
    property_set("java.vm.name", VM_NAME);
    property_set("java.vm.vendor", "The kiln project");
    property_set("java.vm.version", KILN_VERSION);
    property_set("java.vm.info", execution_mode());
    property_set("java.vm.compressedOopsMode", "Zero based");
    property_set("jdk.debug", "release");
    if (flags.UseCompiler) property_set("sun.management.compiler", "Kiln optimizing compiler");
}
