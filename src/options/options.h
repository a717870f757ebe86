// The options that the VM is created with. They fill in `flags` and `options`.
#pragma once

#include "base/flags.h"
#include "base/text.h"
#include "base/vec.h"

#include <jni.h>

#define VM_NAME "Kiln for OpenJDK 64-Bit Server VM"
#define MIN_THREAD_STACK_SIZE (136 * KIB)

typedef VEC(char *) StringList;

typedef struct {
    char *key, *value;
} Property;

// One -ea or -da that names a class, or a package with the packages below it. Names have dots.
typedef struct {
    char *name;
    bool enabled;
} AssertionRule;
typedef VEC(AssertionRule) AssertionRules;

typedef struct {
    StringList arguments; // What RuntimeMXBean.getInputArguments reports.
    VEC(Property) properties;
    StringList module_patches;
    AssertionRules class_assertions, package_assertions; // In the order given.
    bool user_assertions, system_assertions;
    bool print_version;
    bool starts_management_agent; // The library's JMX server.
} Options;

extern Options options;

// Reads JAVA_TOOL_OPTIONS, then the given options, then _JAVA_OPTIONS. Returns false with a message in `error`.
bool options_parse(const JavaVMInitArgs *given, Text *error);

// Forgets everything that options_parse did.
void options_reset(const Flags *defaults);

// Splits at white space outside quotes, and drops the quotes. Returns false if one is left open.
bool options_split(const char *text, StringList *words);
void string_list_free(StringList *list);

// NULL if it is not set.
const char *property_get(const char *key);
void property_set(const char *key, const char *value);
// Sets the properties that describe the VM, once the options are known.
void properties_add_defaults(const char *java_home);

// Takes what follows "-ea" or "-da". Returns false if that is neither empty nor ":name".
bool assertions_add_rule(const char *suffix, bool enabled);
// `class_name` has dots.
bool assertions_are_enabled(const char *class_name, bool is_boot_class);
