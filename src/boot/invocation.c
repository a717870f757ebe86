// JNI's invocation API: creating and destroying the VM, and attaching threads to it.
#include "base/host.h"
#include "base/jdk.h"
#include "runtime/classes/loader.h"
#include "runtime/frames/walker.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/threads/stack_limits.h"
#include "src/boot/boot.h"
#include "src/jni/jni_internal.h"
#include "src/options/options.h"
#include "src/services/services.h"

#include <fcntl.h>
#include <unistd.h>

// The start of JNI 1.1's arguments, from which the launcher learns how large to make the main thread's stack.
typedef struct {
    jint version;
    char **properties;
    jint check_source, native_stack_size, java_stack_size;
} OldInitArgs;

#define JNI_VERSION_OF(release) ((release) << 16)

static _Atomic bool is_claimed, is_created, is_destroyed;

EXPORT jboolean JVM_IsSupportedJNIVersion(jint version) {
    static const jint versions[] = {JNI_VERSION_1_1,    JNI_VERSION_1_2,    JNI_VERSION_1_4,   JNI_VERSION_1_6,
                                    JNI_VERSION_1_8,    JNI_VERSION_9,      JNI_VERSION_10,    JNI_VERSION_OF(19),
                                    JNI_VERSION_OF(20), JNI_VERSION_OF(21), JNI_VERSION_OF(24)};
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (versions[i] == version) return version <= jdk.jni_version;
    return false;
}

static bool takes_init_args(jint version) {
    return version != JNI_VERSION_1_1 && JVM_IsSupportedJNIVersion(version);
}

static jint attach(void **env, const JavaVMAttachArgs *arguments, bool is_daemon) {
    if (boot_has_stopped()) return JNI_ERR;
    Thread *thread = thread_current();
    if (!thread) {
        if (arguments && !JVM_IsSupportedJNIVersion(arguments->version)) return JNI_EVERSION;
        thread = thread_create((size_t)flags.ThreadStackSize * KIB);
        if (!thread) return JNI_ENOMEM;
        thread_adopt(thread);
        jni_begin_thread();
        if (!java_thread_attach(arguments ? arguments->name : NULL, arguments ? jni_handle(arguments->group) : NULL,
                                is_daemon)) {
            exception_take();
            thread_destroy(thread);
            return JNI_ERR;
        }
        thread_become_safe();
    }
    *env = jni_env(thread);
    return JNI_OK;
}

static jint attach_current_thread(JavaVM *vm, void **env, void *arguments) {
    return attach(env, arguments, false);
}

static jint attach_current_thread_as_daemon(JavaVM *vm, void **env, void *arguments) {
    return attach(env, arguments, true);
}

// Leaves the thread running if so, and safe if not.
static bool enter_without_java_frames(void) {
    thread_become_running();
    Walker walker = walker_start(thread_current());
    if (!walker_next(&walker)) return true;
    thread_become_safe();
    return false;
}

static jint detach_current_thread(JavaVM *vm) {
    Thread *thread = thread_current();
    if (boot_has_stopped()) return JNI_ERR;
    if (!thread) return JNI_OK;
    if (!enter_without_java_frames()) return JNI_ERR;
    java_thread_finish();
    thread_destroy(thread);
    return JNI_OK;
}

static jint destroy_java_vm(JavaVM *vm) {
    void *env = NULL;
    jint status = attach(&env, &(JavaVMAttachArgs){JNI_VERSION_10, "DestroyJavaVM"}, false);
    if (status != JNI_OK) return status;
    if (!enter_without_java_frames()) return JNI_ERR;
    java_threads_await_last();
    exception_take();
    call_static(boot_class("java/lang/Shutdown"), "shutdown", "()V");
    exception_take();
    boot_stop();
    is_destroyed = true;
    return JNI_OK;
}

static jint get_env(JavaVM *vm, void **env, jint version) {
    *env = NULL;
    if (!thread_current() || boot_has_stopped()) return JNI_EDETACHED;
    if (!JVM_IsSupportedJNIVersion(version)) return JNI_EVERSION;
    *env = jni_env(thread_current());
    return JNI_OK;
}

static const struct JNIInvokeInterface_ invocation_functions = {
    .DestroyJavaVM = destroy_java_vm,
    .AttachCurrentThread = attach_current_thread,
    .DetachCurrentThread = detach_current_thread,
    .GetEnv = get_env,
    .AttachCurrentThreadAsDaemon = attach_current_thread_as_daemon,
};

JavaVM java_vm = &invocation_functions;

EXPORT jint JNI_GetDefaultJavaVMInitArgs(void *args) {
    OldInitArgs *old = args;
    // The JDK decides which versions there are. If there is none, JNI_CreateJavaVM says so.
    SCOPED_TEXT(problem);
    boot_find_jdk(&problem);
    if (takes_init_args(old->version)) return JNI_OK;
    if (old->version == JNI_VERSION_1_1) {
        old->version = JNI_VERSION_1_2;
        old->java_stack_size = (jint)stack_native_size(flags.ThreadStackSize * KIB);
    }
    return JNI_ERR;
}

// Forgets the options of a failed attempt, so that the host can try again.
static bool parse_or_forget(const JavaVMInitArgs *given) {
    Flags defaults = flags;
    SCOPED_TEXT(error);
    if (options_parse(given, &error)) {
        if (!options.print_version) return true;
        log_printf(VM_NAME " (" KILN_VERSION ") for linux-amd64, built with clang " __clang_version__ "\n");
        exit(0);
    }
    error_printf("%s\n", text_string(&error));
    options_reset(&defaults);
    return false;
}

// The next file to be opened would take a closed stream's number, and get the program's output. What holds its place is
// open the wrong way round, so using the stream still fails.
static void plug_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) (void)open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

EXPORT jint JNI_CreateJavaVM(JavaVM **pvm, void **penv, void *args) {
    const JavaVMInitArgs *given = args;
    *pvm = NULL;
    *penv = NULL;
    plug_closed_streams();
    SCOPED_TEXT(problem);
    if (!boot_find_jdk(&problem)) host_fail_to_start("%s", text_string(&problem));
    if (!takes_init_args(given->version)) return JNI_EVERSION;
    if (atomic_exchange(&is_claimed, true)) return is_destroyed ? JNI_ERR : JNI_EEXIST;
    if (!parse_or_forget(given)) {
        is_claimed = false;
        return JNI_EINVAL;
    }
    boot_start();
    is_created = true;
    *pvm = &java_vm;
    *penv = jni_env(thread_current());
    return JNI_OK;
}

EXPORT jint JNI_GetCreatedJavaVMs(JavaVM **vms, jsize capacity, jsize *count) {
    bool exists = is_created && !is_destroyed;
    if (count) *count = exists;
    if (exists && capacity > 0) *vms = &java_vm;
    return JNI_OK;
}
