// Hands the command line to libjli, the library behind the JDK's `java`, and steers it to kiln's libjvm.so.
#include "base/jdk_release.h"
#include "src/launcher/launcher.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char **elements;
    size_t size, capacity;
} JliList;

typedef struct {
    void (*init_arg_processing)(bool is_tool, bool disable_argument_files);
    JliList *(*list_new)(size_t capacity);
    void (*list_add)(JliList *list, char *element);
    bool (*add_args_from_env_var)(JliList *list, const char *variable);
    JliList *(*preprocess_arg)(const char *argument, bool expand_source_option);
    int (*app_arg_index)(void);
    int (*launch)(int argc, char **argv, int tool_argc, const char **tool_argv, int class_path_count,
                  const char **class_path, const char *full_version, const char *dot_version, const char *program_name,
                  const char *launcher_name, bool is_tool, bool expand_wildcards, bool is_windowed, int unused);
} Jli;

static void *require_symbol(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (!symbol) launcher_fail("The JDK's launcher library lacks %s.", name);
    return symbol;
}

static Jli load_jli(const char *jdk) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s/lib/libjli.so", jdk);
    void *library = dlopen(text_string(&path), RTLD_NOW | RTLD_GLOBAL);
    if (!library) launcher_fail("Cannot load the JDK's launcher library: %s", dlerror());
    return (Jli){
        .init_arg_processing = require_symbol(library, "JLI_InitArgProcessing"),
        .list_new = require_symbol(library, "JLI_List_new"),
        .list_add = require_symbol(library, "JLI_List_add"),
        .add_args_from_env_var = require_symbol(library, "JLI_AddArgsFromEnvVar"),
        .preprocess_arg = require_symbol(library, "JLI_PreprocessArg"),
        .app_arg_index = require_symbol(library, "JLI_GetAppArgIndex"),
        .launch = require_symbol(library, "JLI_Launch"),
    };
}

// NULL if the argument stands for itself, as do all that are for the program.
static const JliList *expand_argument(const Jli *jli, const char *argument) {
    const int copy = jli->app_arg_index() > 0 ? -1 : launcher_copy_argument_file(argument);
    if (copy < 0) return jli->preprocess_arg(argument, true);
    SCOPED_TEXT(name);
    text_printf(&name, "@/proc/self/fd/%d", copy);
    const JliList *expansion = jli->preprocess_arg(text_string(&name), true);
    close(copy);
    return expansion;
}

// Adds JDK_JAVA_OPTIONS and expands @argfiles.
static JliList *expand_arguments(const Jli *jli, int argc, char **argv) {
    jli->init_arg_processing(false, false);
    JliList *list = jli->list_new((size_t)argc + 2);
    jli->list_add(list, argv[0]);
    jli->add_args_from_env_var(list, "JDK_JAVA_OPTIONS");
    for (int i = 1; i < argc; i++) {
        const JliList *expansion = expand_argument(jli, argv[i]);
        if (!expansion) jli->list_add(list, argv[i]);
        for (size_t j = 0; expansion && j < expansion->size; j++) jli->list_add(list, expansion->elements[j]);
    }
    return list;
}

static bool takes_next_argument(const char *option) {
    static const char *const options[] = {
        "-cp",
        "-classpath",
        "--class-path",
        "-p",
        "--module-path",
        "--upgrade-module-path",
        "--add-modules",
        "--limit-modules",
        "--add-exports",
        "--add-opens",
        "--add-reads",
        "--patch-module",
        "--enable-native-access",
        "-m",
        "--module",
        "-d",
        "--describe-module",
        "--source",
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(option, options[i]) == 0) return true;
    return false;
}

// Where libjli stops looking for options that choose a VM, such as -server. It obeys the last one and removes them all.
static size_t end_of_vm_choices(const JliList *list) {
    size_t index = 1;
    while (index < list->size && list->elements[index][0] == '-') {
        size_t next = index + (takes_next_argument(list->elements[index]) ? 2 : 1);
        if (next > list->size) break;
        index = next;
    }
    return index;
}

int launcher_run(const char *jdk, const char *vm_folder, int argc, char **argv) {
    Jli jli = load_jli(jdk);
    JliList *list = expand_arguments(&jli, argc, argv);

    SCOPED_TEXT(choice);
    text_printf(&choice, "-XXaltjvm=%s", vm_folder);
    size_t place = end_of_vm_choices(list), count = list->size + 1;
    jli.list_add(list, NULL);
    jli.list_add(list, NULL);
    for (size_t i = count - 1; i > place; i--) list->elements[i] = list->elements[i - 1];
    list->elements[place] = choice.bytes;

    SCOPED_TEXT(version);
    if (!jdk_release_value(jdk, "JAVA_RUNTIME_VERSION", &version)) jdk_release_value(jdk, "JAVA_VERSION", &version);
    return jli.launch((int)count, list->elements, 0, NULL, 0, NULL, text_string(&version), "0.0", "java", "openjdk",
                      false, true, false, 0);
}
