// What HotSpotDiagnosticMXBean and DiagnosticCommandMBean ask: the flags, and a few commands.
#include "runtime/objects/exceptions.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"
#include "src/boot/boot.h"
#include "src/management/histogram.h"
#include "src/management/management.h"
#include "src/management/thread_dump.h"
#include "src/options/flag_table.h"
#include "src/options/options.h"

#include <string.h>

struct FlagReport {
    jstring name;
    jvalue value;
    enum { REPORT_NONE, REPORT_BOOLEAN, REPORT_STRING, REPORT_LONG, REPORT_DOUBLE } type;
    enum { ORIGIN_NONE, ORIGIN_DEFAULT, ORIGIN_OPTION } origin;
    unsigned is_writable : 1, is_external : 1;
    void *reserved[2];
};

struct CommandReport {
    const char *name, *description, *impact;
    const char *permission_class, *permission_name, *permission_action;
    int argument_count;
    jboolean is_enabled;
};

struct ArgumentReport {
    const char *name, *description, *type, *default_value;
    jboolean is_mandatory, is_option, is_repeatable;
    int position;
};

int64_t management_flag_count(void) {
    return (int64_t)flag_reported_count;
}

static const char *flag_name_at(int index) {
    return flag_reported_at(index)->name;
}

// The index of the name in a list, or -1.
static int find_name(const char *name, const char *(*name_at)(int index), int64_t count) {
    for (int i = 0; name && i < count; i++)
        if (strcmp(name_at(i), name) == 0) return i;
    return -1;
}

static jobjectArray list_names(const char *(*name_at)(int index), int64_t count) {
    ENTER_VM;
    Handle names = handle_new(array_new_of(known.String, (int32_t)count));
    for (int i = 0; i < count && !exception_pending(); i++) {
        const Object *name = string_new(name_at(i));
        array_set_ref(*names, i, name);
    }
    return (jobjectArray)names;
}

static jobjectArray get_flag_names(JNIEnv *env) {
    return list_names(flag_name_at, management_flag_count());
}

static FlagReport report_flag(const FlagInfo *flag) {
    FlagReport report = {
        .name = jni_local(string_new(flag->name)),
        .type = REPORT_LONG,
        .origin = flag->is_set ? ORIGIN_OPTION : ORIGIN_DEFAULT,
    };
    if (flag->kind == FLAG_BOOL) {
        report.type = REPORT_BOOLEAN;
        report.value.z = *(Flag_BOOL *)flag->value;
    } else if (flag->kind == FLAG_PERCENT) {
        report.type = REPORT_DOUBLE;
        report.value.d = *(Flag_PERCENT *)flag->value;
    } else if (flag->kind == FLAG_TEXT) {
        report.type = REPORT_STRING;
        report.value.l = report.name ? jni_local(string_new(*(Flag_TEXT *)flag->value)) : NULL;
    } else {
        report.value.j = *(Flag_INT *)flag->value;
    }
    return report;
}

// Reports the named flags, or all of them. Returns how many exist.
static jint get_flag_reports(JNIEnv *env, jobjectArray names, FlagReport *reports, jint capacity) {
    ENTER_VM;
    int64_t wanted = names ? array_length(jni_object(names)) : management_flag_count();
    jint found = 0;
    for (int i = 0; i < MIN(wanted, capacity) && !exception_pending(); i++) {
        const char *name = names ? string_to_utf8(array_get_ref(jni_object(names), i)) : flag_name_at(i);
        int index = find_name(name, flag_name_at, management_flag_count());
        reports[i] = index < 0 ? (FlagReport){0} : report_flag(flag_reported_at(index));
        found += index >= 0;
    }
    return exception_pending() ? 0 : found;
}

static void set_flag(JNIEnv *env, jstring name, jvalue value) {
    ENTER_VM;
    throw_new("IllegalArgumentException", "kiln's flags cannot be changed while it runs");
}

static jint dump_heap(JNIEnv *env, jstring path, jboolean live_only) {
    ENTER_VM;
    throw_new("UnsupportedOperationException", "kiln does not implement heap dumps");
    return -1;
}

static void run_collection(Text *output, bool has_option) {
    heap_collect(COLLECTION_FULL, "Diagnostic Command");
}

static void append_histogram(Text *output, bool has_option) {
    histogram_append(output);
}

static void append_uptime(Text *output, bool has_option) {
    text_printf(output, "%.3f s\n", (double)(clock_nanos() - boot_start_nanos) / 1e9);
}

static void append_version(Text *output, bool has_option) {
    text_append(output, VM_NAME " version " KILN_VERSION "\n");
}

static const struct {
    const char *name, *description, *impact;
    void (*run)(Text *output, bool has_option);
    const char *option, *option_description; // The one switch that it takes, if any.
} commands[] = {
    {"GC.class_histogram", "Count the live objects of each class.", "High", append_histogram},
    {"GC.run", "Run a full collection.", "Medium", run_collection},
    {"Thread.print", "Show each thread's stack and locks, and any deadlocks.", "Medium", thread_dump_append, "-l",
     "Show java.util.concurrent locks too."},
    {"VM.uptime", "Show how long the VM has run.", "Low", append_uptime},
    {"VM.version", "Show the VM's name and version.", "Low", append_version},
};

static const char *command_name_at(int index) {
    return commands[index].name;
}

static jobjectArray get_command_names(JNIEnv *env) {
    return list_names(command_name_at, COUNT_OF(commands));
}

// -1 with an exception pending.
static int find_command(const char *name) {
    int index = find_name(name, command_name_at, COUNT_OF(commands));
    if (index < 0) throw_new("IllegalArgumentException", "Unknown diagnostic command");
    return index;
}

static void get_command_reports(JNIEnv *env, jobjectArray names, CommandReport *reports) {
    ENTER_VM;
    for (int32_t i = 0; i < array_length(jni_object(names)); i++) {
        int index = find_command(string_to_utf8(array_get_ref(jni_object(names), i)));
        if (index < 0) return;
        reports[i] = (CommandReport){commands[index].name,
                                     commands[index].description,
                                     commands[index].impact,
                                     "java.lang.management.ManagementPermission",
                                     "monitor",
                                     .argument_count = commands[index].option != NULL,
                                     .is_enabled = true};
    }
}

static void get_command_argument_reports(JNIEnv *env, jstring name, ArgumentReport *reports, jint count) {
    ENTER_VM;
    int index = find_command(string_to_utf8(jni_object(name)));
    if (index < 0 || count < 1) return;
    reports[0] = (ArgumentReport){
        commands[index].option, commands[index].option_description, "BOOLEAN", "false", .is_option = true,
        .position = -1};
}

// The set of commands never changes, so there is nothing to announce.
static void set_command_notifications(JNIEnv *env, jboolean is_on) {
}

static void append_help(Text *output, int index) {
    text_printf(output, "%s\n%s\n\nImpact: %s\n", commands[index].name, commands[index].description,
                commands[index].impact);
    if (commands[index].option)
        text_printf(output, "\nOptions:\n\t%s : %s\n", commands[index].option, commands[index].option_description);
}

static bool check_arguments(int index, const StringList *words) {
    for (uint32_t i = 1; i < words->count; i++) {
        if (commands[index].option && strcmp(words->items[i], commands[index].option) == 0) continue;
        throw_new("IllegalArgumentException", "Unknown argument '%s' in diagnostic command.", words->items[i]);
        return false;
    }
    return true;
}

// The library describes each command's operation by running "help NAME".
static jstring run_command(JNIEnv *env, jstring line) {
    ENTER_VM;
    CLEANUP(string_list_free) StringList words = {0};
    bool has_words = line && options_split(string_to_utf8(jni_object(line)), &words) && words.count > 0;
    bool is_help = words.count == 2 && strcmp(words.items[0], "help") == 0;
    int index = find_command(has_words ? words.items[is_help] : NULL);
    if (index < 0) return NULL;
    SCOPED_TEXT(output);
    if (is_help) {
        append_help(&output, index);
    } else if (check_arguments(index, &words)) {
        commands[index].run(&output, words.count > 1);
    }
    return exception_pending() ? NULL : jni_local(string_new(text_string(&output)));
}

void management_add_diagnostics(ManagementTable *table) {
    table->flag_names = get_flag_names;
    table->flag_reports = get_flag_reports;
    table->set_flag = set_flag;
    table->dump_heap = dump_heap;
    table->command_names = get_command_names;
    table->command_reports = get_command_reports;
    table->command_argument_reports = get_command_argument_reports;
    table->set_command_notifications = set_command_notifications;
    table->run_command = run_command;
}
