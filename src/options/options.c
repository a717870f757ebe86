// Parses the VM's options. Messages for bad ones are those that `java` prints.
#include "src/options/options.h"
#include "base/host.h"
#include "base/jdk.h"
#include "base/vm_log.h"
#include "src/options/flag_table.h"
#include "src/options/log_options.h"
#include "src/options/sources.h"
#include "src/options/spelling.h"

#include <ctype.h>
#include <string.h>

Options options;

typedef struct {
    const char *option; // The whole of the one being read.
    Text *error;
    bool host_ignores_unknown;
    const char *gc_log; // The file of -Xloggc.
} Parser;

typedef struct Rule Rule;
// `rest` is what follows the rule's prefix.
typedef bool Handler(Parser *parser, const Rule *rule, const char *rest);

struct Rule {
    const char *prefix;
    Handler *handle;
    const char *detail; // A property's key, a message or flag settings, as the handler needs.
    const bool *exists; // Whether the JDK has this option. NULL if all do.
};

static const char *nearest_option(const char *option);

PRINTF_LIKE(2) static bool refuse(Parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(parser->error, format, arguments);
    va_end(arguments);
    return false;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool unrecognized(Parser *parser) {
    bool is_extension = starts_with(parser->option, "-X") || starts_with(parser->option, "_");
    if (flags.IgnoreUnrecognizedVMOptions || (parser->host_ignores_unknown && is_extension)) return true;
    refuse(parser, "Unrecognized option: %s", parser->option);
    const char *nearest = nearest_option(parser->option);
    return nearest && refuse(parser, "\nDid you mean '%s'?", nearest);
}

static void warn_ignored(const char *option, const char *reason) {
    error_printf(VM_NAME " warning: Ignoring option %s; %s\n", option, reason);
}

static bool set_flag(const char *name, const char *value) {
    SCOPED_TEXT(setting);
    SCOPED_TEXT(problem);
    text_printf(&setting, "%s=%s", name, value);
    return flag_apply(text_string(&setting), &problem) == FLAG_ACCEPTED;
}

static bool parse_flag(Parser *parser, const Rule *rule, const char *rest) {
    SCOPED_TEXT(problem);
    FlagResult result = flag_apply(rest, &problem);
    if (result == FLAG_ACCEPTED) return true;
    if (result == FLAG_IGNORED) {
        warn_ignored(parser->option, text_string(&problem));
        return true;
    }
    if (result == FLAG_UNKNOWN && (flags.IgnoreUnrecognizedVMOptions || parser->host_ignores_unknown)) return true;
    return refuse(parser, "%s", text_string(&problem));
}

// An option that stands for the -XX settings in `detail`, if any.
static bool parse_alias(Parser *parser, const Rule *rule, const char *rest) {
    if (*rest) return unrecognized(parser);
    CLEANUP(string_list_free) StringList settings = {0};
    CHECK(options_split(rule->detail, &settings));
    VEC_EACH (setting, &settings) CHECK(flag_apply(*setting, parser->error) == FLAG_ACCEPTED);
    return true;
}

static bool is_positive_size(const char *text) {
    size_t size = 0;
    return flag_parse_size(text, &size) && size > 0;
}

static bool parse_initial_heap(Parser *parser, const Rule *rule, const char *rest) {
    return set_flag("InitialHeapSize", rest) || refuse(parser, "Invalid initial heap size: %s", parser->option);
}

static bool parse_max_heap(Parser *parser, const Rule *rule, const char *rest) {
    if (is_positive_size(rest)) return set_flag("MaxHeapSize", rest);
    return refuse(parser, "Invalid maximum heap size: %s", parser->option);
}

static bool parse_young_size(Parser *parser, const Rule *rule, const char *rest) {
    if (is_positive_size(rest)) return set_flag("NewSize", rest) && set_flag("MaxNewSize", rest);
    return refuse(parser, "Invalid initial young generation size: %s", parser->option);
}

static bool parse_stack_size(Parser *parser, const Rule *rule, const char *rest) {
    size_t size = 0;
    if (!flag_parse_size(rest, &size)) return refuse(parser, "Invalid thread stack size: %s", parser->option);
    if (size > GIB)
        return refuse(parser,
                      "Invalid thread stack size: %s\nThe specified size exceeds the maximum representable size.",
                      parser->option);
    SCOPED_TEXT(kilobytes);
    text_printf(&kilobytes, "%zu", align_up(size, KIB) / KIB);
    return set_flag("ThreadStackSize", text_string(&kilobytes));
}

static bool parse_ignored(Parser *parser, const Rule *rule, const char *rest) {
    warn_ignored(parser->option, rule->detail);
    return true;
}

static bool parse_refused(Parser *parser, const Rule *rule, const char *rest) {
    return refuse(parser, "%s", rule->detail);
}

static bool parse_unknown_choice(Parser *parser, const Rule *rule, const char *rest) {
    return flags.IgnoreUnrecognizedVMOptions ||
           refuse(parser, "Unrecognized %s option: %s", rule->detail, parser->option);
}

static bool parse_agent(Parser *parser, const Rule *rule, const char *rest) {
    const char *kind = starts_with(rest, "jdwp") ? "debuggers" : "agents";
    return refuse(parser, "Cannot load %s: kiln does not support %s yet, because it has no JVM TI.", parser->option,
                  kind);
}

static bool parse_log(Parser *parser, const Rule *rule, const char *rest) {
    if (*rest && *rest != ':') return unrecognized(parser);
    SCOPED_TEXT(unserved);
    SCOPED_TEXT(problem);
    if (!log_options_apply(*rest ? rest + 1 : "", &unserved, &problem))
        return refuse(parser, "Invalid -Xlog option '%s'. %s", parser->option, text_string(&problem));
    SCOPED_TEXT(ignored);
    text_printf(&ignored, "-Xlog:%s", text_string(&unserved));
    if (unserved.length) warn_ignored(text_string(&ignored), "kiln logs only gc, class+load and class+unload");
    return true;
}

static bool parse_verbose(Parser *parser, const Rule *rule, const char *rest) {
    if (strcmp(rest, ":gc") == 0) {
        vm_log_stdout.topics |= 1U << LOG_GC;
    } else if (!*rest || strcmp(rest, ":class") == 0) {
        vm_log_stdout.topics |= LOG_CLASSES;
    } else if (*rest == ':') {
        warn_ignored(parser->option, "kiln has only -verbose:gc and -verbose:class");
    } else {
        return unrecognized(parser);
    }
    return true;
}

static bool parse_gc_log(Parser *parser, const Rule *rule, const char *rest) {
    parser->gc_log = rest;
    return true;
}

static bool parse_enable_assertions(Parser *parser, const Rule *rule, const char *rest) {
    return assertions_add_rule(rest, true) || unrecognized(parser);
}

static bool parse_disable_assertions(Parser *parser, const Rule *rule, const char *rest) {
    return assertions_add_rule(rest, false) || unrecognized(parser);
}

static bool parse_system_assertions(Parser *parser, const Rule *rule, const char *rest) {
    if (*rest) return unrecognized(parser);
    options.system_assertions = rule->prefix[1] == 'e';
    return true;
}

static bool parse_single_property(Parser *parser, const Rule *rule, const char *rest) {
    property_set(rule->detail, rest);
    return true;
}

static bool parse_unsafe_access(Parser *parser, const Rule *rule, const char *rest) {
    static const char *const modes[] = {"allow", "warn", "debug", "deny"};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (strcmp(rest, modes[i]) == 0) return parse_single_property(parser, rule, rest);
    return refuse(parser, "Value specified to --sun-misc-unsafe-memory-access not recognized: '%s'", rest);
}

static bool parse_unknown_finalization(Parser *parser, const Rule *rule, const char *rest) {
    return refuse(parser, "Invalid finalization value '%s', must be 'disabled' or 'enabled'.", rest);
}

// Each use of the option sets the next of KEY.0, KEY.1 and so on.
static bool parse_numbered_property(Parser *parser, const Rule *rule, const char *rest) {
    for (int number = 0;; number++) {
        SCOPED_TEXT(key);
        text_printf(&key, "%s.%d", rule->detail, number);
        if (property_get(text_string(&key))) continue;
        property_set(text_string(&key), rest);
        return true;
    }
}

static bool parse_patch(Parser *parser, const Rule *rule, const char *rest) {
    if (!strchr(rest, '=')) return refuse(parser, "Missing '=' in --patch-module specification");
    // The library checks the other modules.
    VEC_EACH (earlier, &options.module_patches) {
        if (starts_with(rest, "java.base=") && starts_with(*earlier, "java.base="))
            return refuse(parser, "Cannot specify java.base more than once to --patch-module");
    }
    vec_push(&options.module_patches, memory_copy_string(rest));
    return parse_numbered_property(parser, rule, rest);
}

static bool parse_boot_append(Parser *parser, const Rule *rule, const char *rest) {
    const char *earlier = property_get(rule->detail);
    SCOPED_TEXT(path);
    text_printf(&path, "%s%s%s", earlier ? earlier : "", earlier ? ":" : "", rest);
    property_set(rule->detail, text_string(&path));
    return true;
}

static bool is_reserved_property(const char *key);

static bool parse_property(Parser *parser, const Rule *rule, const char *rest) {
    size_t length = strcspn(rest, "=");
    SCOPED_TEXT(key);
    text_append_bytes(&key, rest, length);
    const char *name = text_string(&key), *value = rest[length] ? rest + length + 1 : "";
    bool has_value = *value && strcmp(value, "\"\"") != 0;
    if (has_value && strcmp(name, "java.ext.dirs") == 0)
        return refuse(parser, "%s is not supported.  Use -classpath instead.", parser->option);
    if (has_value && strcmp(name, "java.endorsed.dirs") == 0)
        return refuse(parser, "%s is not supported.  Use --upgrade-module-path instead.", parser->option);
    if (is_reserved_property(name)) {
        warn_ignored(parser->option, "the property is reserved for internal use");
    } else {
        property_set(name, value);
    }
    return true;
}

// Any property of the JMX server asks for that server, whose module nothing else would bring in.
static bool parse_management_property(Parser *parser, const Rule *rule, const char *rest) {
    if (!options.starts_management_agent)
        parse_numbered_property(parser, &(Rule){.detail = "jdk.module.addmods"}, "jdk.management.agent");
    options.starts_management_agent = true;
    return parse_property(parser, rule, parser->option + strlen("-D"));
}

static bool parse_nothing(Parser *parser, const Rule *rule, const char *rest) {
    return true;
}

// Each line is one -XX:CompileCommand, unless it is blank. A comment runs from # to the end of its line.
static bool parse_command_file(Parser *parser, const Rule *rule, const char *rest) {
    SCOPED_TEXT(contents);
    if (!sources_read_file("compile command", rest, &contents, parser->error)) return false;
    for (char *remaining = contents.bytes; remaining;) {
        char *line = strsep(&remaining, "\r\n");
        line += strspn(line, " \t");
        size_t length = strcspn(line, "#");
        while (length > 0 && isspace((unsigned char)line[length - 1])) length--;
        line[length] = '\0';
        if (length) set_flag("CompileCommand", line);
    }
    return set_flag("CompileCommandFile", rest);
}

// A list of patterns for compileonly, in each of which the class or the method may be missing.
static bool parse_compile_only(Parser *parser, const Rule *rule, const char *rest) {
    AUTO_FREE char *list = memory_copy_string(rest);
    for (char *remaining = list, *item; (item = strsep(&remaining, ","));) {
        if (!*item) continue;
        const char *any_method = strchr(":.", item[strlen(item) - 1]) ? "*" : "";
        if (!strpbrk(item, ":.")) any_method = "::*";
        SCOPED_TEXT(command);
        text_printf(&command, "compileonly,%s%s%s", strchr(":.", *item) ? "*" : "", item, any_method);
        set_flag("CompileCommand", text_string(&command));
    }
    return set_flag("CompileOnly", rest);
}

// The old form of the percentage in `detail`, as one part in so many.
static bool parse_fraction(Parser *parser, const Rule *rule, const char *rest) {
    size_t parts = 0;
    if (!flag_parse_size(rest, &parts) || parts == 0)
        return refuse(parser, "Improperly specified VM option '%s'", parser->option + strlen("-XX:"));
    SCOPED_TEXT(percentage);
    text_printf(&percentage, "%f", 100.0 / (double)parts);
    return set_flag(rule->detail, text_string(&percentage));
}

static bool parse_print_version(Parser *parser, const Rule *rule, const char *rest) {
    if (*rest) return unrecognized(parser);
    options.print_version = true;
    return true;
}

#define NO_VERIFICATION "-BytecodeVerificationRemote -BytecodeVerificationLocal"
#define FULL_VERIFICATION "+BytecodeVerificationRemote +BytecodeVerificationLocal"

// The first rule whose prefix matches takes the option.
static const Rule rules[] = {
    {"-Dcom.sun.management.", parse_management_property},
    {"-D", parse_property},
    {"-XX:CompileCommandFile=", parse_command_file},
    {"-XX:CompileOnly=", parse_compile_only},
    {"-XX:MaxRAMFraction=", parse_fraction, "MaxRAMPercentage"},
    {"-XX:MinRAMFraction=", parse_fraction, "MinRAMPercentage"},
    {"-XX:InitialRAMFraction=", parse_fraction, "InitialRAMPercentage"},
    {"-XX:AutoBoxCacheMax=", parse_single_property, "java.lang.Integer.IntegerCache.high"},
    {"-XX:+PrintGCDetails", parse_alias, "+PrintGC"},
    {"-XX:-PrintGCDetails", parse_alias, ""},
    {"-XX:+DisplayVMOutputToStdout", parse_alias, "-DisplayVMOutputToStderr"},
    {"-XX:", parse_flag},

    {"-Xms", parse_initial_heap},
    {"-Xmx", parse_max_heap},
    {"-Xmn", parse_young_size},
    {"-Xss", parse_stack_size},
    {"-Xinternalversion", parse_print_version},
    {"-Xint", parse_alias, "-UseCompiler +UseInterpreter"},
    {"-Xmixed", parse_alias, "+UseCompiler +UseInterpreter"},
    {"-Xcomp", parse_alias, "+UseCompiler -UseInterpreter -BackgroundCompilation"},
    {"-Xbatch", parse_alias, "-BackgroundCompilation"},
    {"-Xrs", parse_alias, "+ReduceSignalUsage"},
    {"--enable-preview", parse_alias, "+EnablePreview"},
    {"--finalization=enabled", parse_alias, "+RegisterFinalizers", &jdk.has_finalization_option},
    {"--finalization=disabled", parse_alias, "-RegisterFinalizers", &jdk.has_finalization_option},
    {"--finalization=", parse_unknown_finalization, NULL, &jdk.has_finalization_option},

    {"-Xverify:none", parse_alias, NO_VERIFICATION},
    {"-Xverify:remote", parse_alias, "+BytecodeVerificationRemote -BytecodeVerificationLocal"},
    {"-Xverify:all", parse_alias, FULL_VERIFICATION},
    {"-Xverify:", parse_unknown_choice, "verification"},
    {"-Xverify", parse_alias, FULL_VERIFICATION},
    {"-Xfuture", parse_alias, FULL_VERIFICATION},

    {"-Xloggc:", parse_gc_log},
    {"-Xlog", parse_log},
    {"-verbose", parse_verbose},

    {"-ea", parse_enable_assertions},
    {"-enableassertions", parse_enable_assertions},
    {"-da", parse_disable_assertions},
    {"-disableassertions", parse_disable_assertions},
    {"-esa", parse_system_assertions},
    {"-enablesystemassertions", parse_system_assertions},
    {"-dsa", parse_system_assertions},
    {"-disablesystemassertions", parse_system_assertions},

    {"--module-path=", parse_single_property, "jdk.module.path"},
    {"--upgrade-module-path=", parse_single_property, "jdk.module.upgrade.path"},
    {"--limit-modules=", parse_single_property, "jdk.module.limitmods"},
    {"--add-modules=", parse_numbered_property, "jdk.module.addmods"},
    {"--add-reads=", parse_numbered_property, "jdk.module.addreads"},
    {"--add-exports=", parse_numbered_property, "jdk.module.addexports"},
    {"--add-opens=", parse_numbered_property, "jdk.module.addopens"},
    {"--enable-native-access=", parse_numbered_property, "jdk.module.enable.native.access"},
    {"--illegal-native-access=", parse_single_property, "jdk.module.illegal.native.access", &jdk.has_integrity_options},
    {"--sun-misc-unsafe-memory-access=", parse_unsafe_access, "sun.misc.unsafe.memory.access",
     &jdk.has_integrity_options},
    {"--patch-module=", parse_patch, "jdk.module.patch"},
    {"--illegal-access=", parse_ignored, "support was removed in 17.0"},
    {"-Xbootclasspath/a:", parse_boot_append, "jdk.boot.class.path.append"},
    {"-Xbootclasspath/p:", parse_refused, "-Xbootclasspath/p is no longer a supported option."},
    {"-Xbootclasspath:", parse_refused, "-Xbootclasspath is no longer a supported option."},

    {"-agentlib:", parse_agent},
    {"-agentpath:", parse_agent},
    {"-javaagent:", parse_agent},
    {"-Xrun", parse_agent},
    {"-Xshare:dump", parse_refused, "-Xshare:dump is not supported: kiln has no class data sharing archive."},

    // These ask for nothing that a program can observe.
    {"-Xshare:auto", parse_alias, ""},
    {"-Xshare:on", parse_alias, ""},
    {"-Xshare:off", parse_alias, ""},
    {"-Xcheck:jni", parse_alias, ""},
    {"-Xcheck:", parse_unknown_choice, "check"},
    {"-Xnoclassgc", parse_alias, ""},
    {"-Xmaxf", parse_nothing},
    {"-Xminf", parse_nothing},
    {"-Xdebug", parse_alias, ""},
    {"-Xnoagent", parse_alias, ""},
};

// NULL if no option is near, or if the name is right and only what follows it is wrong.
static const char *nearest_option(const char *option) {
    Spelling spelling = {option, strcspn(option, "=:0123456789")};
    for (const Rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (!starts_with(rule->prefix, "-XX:")) spelling_consider(&spelling, rule->prefix, strcspn(rule->prefix, "=:"));
    return spelling.nearest && !starts_with(option, spelling.nearest) ? spelling.nearest : NULL;
}

// A property that an option sets cannot be set by -D.
static bool is_reserved_property(const char *key) {
    for (const Rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (!rule->detail || !starts_with(rule->detail, "jdk.") || !starts_with(key, rule->detail)) continue;
        char next = key[strlen(rule->detail)];
        if (next == '\0' || next == '.') return true;
    }
    return false;
}

// What the launcher adds is left out, and an options file is stood for by its contents.
static bool is_input_argument(const char *option) {
    return !starts_with(option, "-Djava.class.path") && !starts_with(option, "-Dsun.java.command") &&
           !starts_with(option, "-Dsun.java.launcher") && !starts_with(option, OPTIONS_FILE);
}

static bool parse_option(Parser *parser, const char *option) {
    parser->option = option;
    for (const Rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (starts_with(option, rule->prefix) && (!rule->exists || *rule->exists))
            return rule->handle(parser, rule, option + strlen(rule->prefix));
    }
    return unrecognized(parser);
}

static bool parse_list(Parser *parser, const StringList *list) {
    VEC_EACH (option, list) {
        if (!parse_option(parser, *option)) return false;
    }
    return true;
}

static void change_default(const char *name, int64_t value) {
    const FlagInfo *flag = flag_find(name, strlen(name));
    if (!flag->is_set) *(Flag_INT *)flag->value = value;
}

static void settle_tiers(void) {
    if (flags.TieredStopAtLevel == 0) {
        flags.UseCompiler = false;
        flags.UseInterpreter = true;
    }
    if (!flags.UseInterpreter) {
        flags.BackgroundCompilation = false;
        change_default("ToleratedTraps", 0);
    }
    if (flags.TieredStopAtLevel == 1) flags.TieredCompilation = true;
    // A method must be hotter to be worth compiling if it goes straight to LLVM, or if the program loses that time.
    if (!flags.TieredCompilation) {
        change_default("CompileThreshold", 10000);
        change_default("BackEdgeThreshold", 60000);
    } else if (flags.BackgroundCompilation && processor_count() == 1) {
        change_default("CompileThreshold", 1000);
        change_default("BackEdgeThreshold", 16000);
    }
}

static bool settle_stack_size(Parser *parser, int64_t usual) {
    if (flags.ThreadStackSize == 0) flags.ThreadStackSize = usual;
    return (size_t)flags.ThreadStackSize * KIB >= MIN_THREAD_STACK_SIZE ||
           refuse(parser, "\nThe Java thread stack size specified is too small. Specify at least %zuk",
                  MIN_THREAD_STACK_SIZE / KIB);
}

bool options_parse(const JavaVMInitArgs *given, Text *error) {
    CLEANUP(sources_free) OptionSources sources = {0};
    if (!sources_gather(&sources, given, error)) return false;
    VEC_EACH (option, &sources.options) {
        // This flag covers the options before it too.
        if (strcmp(*option, "-XX:+IgnoreUnrecognizedVMOptions") == 0) flags.IgnoreUnrecognizedVMOptions = true;
        if (is_input_argument(*option)) vec_push(&options.arguments, memory_copy_string(*option));
    }
    Parser parser = {.error = error, .host_ignores_unknown = given->ignoreUnrecognized};
    const int64_t usual_stack_size = flags.ThreadStackSize;
    if (!parse_list(&parser, &sources.settings) || !parse_list(&parser, &sources.options)) return false;
    settle_tiers();
    // The logs come last, so that a command line that is refused leaves their files alone.
    return settle_stack_size(&parser, usual_stack_size) && log_options_finish(parser.gc_log, error);
}

static void free_rules(AssertionRules *list) {
    VEC_EACH (rule, list) free(rule->name);
    vec_free(list);
}

void options_reset(const Flags *defaults) {
    for (FlagInfo *flag = flag_table; flag < flag_table + flag_count; flag++) {
        if (flag->kind == FLAG_TEXT && flag->is_set) free((void *)*(Flag_TEXT *)flag->value);
        flag->is_set = false;
    }
    flags = *defaults;
    VEC_EACH (property, &options.properties) {
        free(property->key);
        free(property->value);
    }
    vec_free(&options.properties);
    string_list_free(&options.arguments);
    string_list_free(&options.module_patches);
    free_rules(&options.class_assertions);
    free_rules(&options.package_assertions);
    options = (Options){0};
    host_hooks = (HostHooks){0};
    vm_log_reset();
}
