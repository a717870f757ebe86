// Brings up the runtime and then the class library, in the order that the library expects.
#include "src/boot/boot.h"
#include "base/counters.h"
#include "base/host.h"
#include "base/pages.h"
#include "jit/jit.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/module.h"
#include "runtime/hooks.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/backtrace.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "src/boot/observing.h"
#include "src/cache/session.h"
#include "src/cache/training.h"
#include "src/jni/jni_internal.h"
#include "src/library/builtins.h"
#include "src/library/reflection.h"
#include "src/library/verifier_support.h"
#include "src/management/memory_history.h"
#include "src/options/flag_table.h"
#include "src/options/options.h"
#include "src/report/report.h"
#include "src/services/services.h"
#include "src/snapshot/snapshot.h"

#include <unistd.h>

#define MAX_CAUSES 16

int64_t boot_start_nanos, boot_done_millis;
static _Atomic bool has_stopped;

static void check(const char *problem) {
    if (problem) host_fail_to_start("%s", problem);
}

// Runs no Java code, since the library may not be able to print yet.
static void append_throwable(Text *text, const Object *throwable) {
    const char *message = string_to_utf8(object_get_ref(throwable, OFFSET(Throwable, detailMessage)));
    text_append(text, class_external_name(object_class(throwable)));
    if (message) text_printf(text, ": %s", message);
    const Object *backtrace = object_get_ref(throwable, OFFSET(Throwable, backtrace));
    for (int i = 0; backtrace && i < OBJECT_FIELD(int32_t, throwable, OFFSET(Throwable, depth)); i++) {
        BacktraceEntry entry = backtrace_entry(backtrace, i);
        text_append(text, "\n\tat ");
        frame_append_description(text, entry.method, entry.bci);
    }
}

static void check_no_exception(void) {
    const Object *throwable = exception_take();
    if (!throwable) return;
    SCOPED_TEXT(trace);
    for (int i = 0; throwable && i < MAX_CAUSES; i++) {
        if (i > 0) text_append(&trace, "\nCaused by: ");
        append_throwable(&trace, throwable);
        const Object *cause = object_get_ref(throwable, OFFSET(Throwable, cause));
        throwable = cause == throwable ? NULL : cause;
    }
    check(text_string(&trace));
}

static Class *initialize(const char *name) {
    Class *klass = boot_class(name);
    check_no_exception();
    return klass;
}

// Booting uses this much of the C heap, whose pages are cheaper to get at once than by a fault each.
static void prepare_c_heap(void) {
    enum { BOOT_BYTES = 768 * KIB };
    AUTO_FREE void *block = memory_resize(NULL, BOOT_BYTES);
    pages_populate(block, BOOT_BYTES);
}

static void start_runtime(void) {
    const char *home = boot_java_home;
    properties_add_defaults(home);
    check(jit_check_options());
    report_start();
    observing_open(home);
    session_open(home);
    check(native_load_java_library(home));

    library_hooks = (LibraryHooks){
        .find_builtin = builtin_find,
        .call_native = native_call,
        .verify_by_inference = verifier_support_verify,
        .restore_class = snapshot_restore_class,
    };
    jni_initialize();
    check(runtime_initialize());
    observing_start();
    memory_history_start();
    if (flags.PrintCommandLineFlags) flags_print_command_line();
    if (flags.PrintFlagsFinal) flags_print();
    jni_begin_thread();
    VEC_EACH (patch, &options.module_patches) modules_add_patch(*patch);
    check(known_classes_load(home, property_get("jdk.boot.class.path.append")));
    snapshot_start();
}

static void set_unsafe_constants(void) {
    Class *constants = initialize("jdk/internal/misc/UnsafeConstants");
    Object *statics = class_mirror(constants);
    OBJECT_FIELD(int32_t, statics, known_field_offset(constants, "ADDRESS_SIZE0")) = sizeof(void *);
    OBJECT_FIELD(int32_t, statics, known_field_offset(constants, "PAGE_SIZE")) = PAGE_BYTES;
    OBJECT_FIELD(bool, statics, known_field_offset(constants, "UNALIGNED_ACCESS")) = true;
}

// After this there are threads, properties and the standard streams.
static void start_core_library(void) {
    HANDLE_SCOPE;
    Class *string = initialize("java/lang/String");
    OBJECT_FIELD(bool, class_mirror(string), known_field_offset(string, "COMPACT_STRINGS")) = flags.CompactStrings;
    initialize("java/lang/System");
    initialize("java/lang/Class");
    java_threads_initialize();
    check_no_exception();
    initialize("java/lang/Module");
    set_unsafe_constants();
    initialize("java/lang/reflect/Method");
    initialize("java/lang/ref/Finalizer");
    reflection_defer_method_handles();
    call_static(known.System, "initPhase1", "()V");
    check_no_exception();
}

static void start_vm_services(void) {
    // The first use of one of these may come when there is no memory or stack to initialize it with.
    static const char *const early_classes[] = {
        "java/lang/NullPointerException",
        "java/lang/ClassCastException",
        "java/lang/ArrayStoreException",
        "java/lang/ArithmeticException",
        "java/lang/IllegalMonitorStateException",
        "java/lang/IllegalArgumentException",
        "java/lang/invoke/MethodHandle",
        "java/lang/invoke/ResolvedMethodName",
        "java/lang/invoke/MemberName",
        "java/lang/invoke/MethodHandleNatives",
    };
    HANDLE_SCOPE;
    exceptions_initialize();
    check_no_exception();
    signals_start_dispatcher();
    check_no_exception();
    for (size_t i = 0; i < COUNT_OF(early_classes); i++) initialize(early_classes[i]);
}

static void start_modules_and_system_loader(void) {
    HANDLE_SCOPE;
    int32_t status = call_static(known.System, "initPhase2", "(ZZ)I", false, false).i;
    check_no_exception();
    if (status != 0) host_give_up(); // The library has said why.
    modules_finish_boot();
    snapshot_save_modules();
    call_static(known.System, "initPhase3", "()V");
    check_no_exception();
    snapshot_save_library();
}

static void start_management_agent(void) {
    HANDLE_SCOPE;
    call_static(initialize("jdk/internal/agent/Agent"), "startAgent", "()V");
    check_no_exception();
}

void boot_start(void) {
    boot_start_nanos = clock_nanos();
    prepare_c_heap();
    signals_install();
    start_runtime();
    start_core_library();
    start_vm_services();
    start_modules_and_system_loader();
    if (flags.UseCompiler) jit_start();
    if (options.starts_management_agent) start_management_agent();
    observing_note_booted();
    boot_done_millis = time_of_day_millis();
    thread_become_safe();
    training_finish();
}

void boot_stop(void) {
    // This comes first because a stopped thread could be holding the compiler's locks.
    thread_become_safe();
    if (flags.UseCompiler) jit_stop();
    thread_become_running();
    // If several threads get here, the others wait for ever for their turn to stop the world.
    safepoint_begin();
    has_stopped = true;
    if (flags.UseCompiler) jit_save();
    session_save();
    observing_finish();
    if (flags.PrintCounters) counters_print();
}

bool boot_has_stopped(void) {
    return has_stopped;
}

EXPORT void JVM_BeforeHalt(void) {
    // Everything that happens at exit also has to follow DestroyJavaVM, so it is in boot_stop.
}

EXPORT void JVM_Halt(jint status) {
    thread_become_running();
    boot_stop();
    if (host_hooks.exit) host_hooks.exit(status);
    exit(status);
}
