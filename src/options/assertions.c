// The rules of -ea and -da.
#include "src/options/options.h"

#include <string.h>

bool assertions_add_rule(const char *suffix, bool enabled) {
    if (*suffix != '\0' && *suffix != ':') return false;
    if (*suffix == '\0' || suffix[1] == '\0') {
        options.user_assertions = enabled;
        return true;
    }
    char *name = memory_copy_string(suffix + 1);
    size_t length = strlen(name);
    bool is_package = length >= 3 && strcmp(name + length - 3, "...") == 0;
    if (is_package) name[length - 3] = '\0';
    AssertionRules *rules = is_package ? &options.package_assertions : &options.class_assertions;
    vec_push(rules, (AssertionRule){name, enabled});
    return true;
}

// The last rule for a name wins.
static const AssertionRule *find_rule(const AssertionRules *rules, const char *name, size_t length) {
    for (uint32_t i = rules->count; i-- > 0;) {
        const AssertionRule *rule = &rules->items[i];
        if (strncmp(rule->name, name, length) == 0 && rule->name[length] == '\0') return rule;
    }
    return NULL;
}

bool assertions_are_enabled(const char *class_name, bool is_boot_class) {
    size_t length = strlen(class_name);
    const AssertionRule *rule = find_rule(&options.class_assertions, class_name, length);
    if (!rule && !strchr(class_name, '.')) rule = find_rule(&options.package_assertions, "", 0);
    while (!rule && length-- > 0)
        if (class_name[length] == '.') rule = find_rule(&options.package_assertions, class_name, length);
    if (rule) return rule->enabled;
    return is_boot_class ? options.system_assertions : options.user_assertions;
}
