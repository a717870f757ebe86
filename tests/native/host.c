// A C program that embeds the VM: host LIBJVM MAIN_CLASS OPTION...
// The options vfprintf, exit and abort install hooks that announce themselves. The options handlers-before and
// handlers-after install signal handlers before or after the VM starts, and raise those signals once main has run.
#include <dlfcn.h>
#include <jni.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MAX_OPTIONS 8

// The C library takes this out of every thread's stack, and it is more than a stack of the default size.
_Thread_local __attribute__((used, retain)) char large_thread_local[3 << 20];

static volatile sig_atomic_t last_signal;

static void note_signal(int number) {
    last_signal = number;
}

static void install_handlers(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = note_signal}, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = note_signal}, NULL);
}

static void raise_and_report(int number) {
    if (raise(number) == 0 && last_signal == number) printf("host handled %s\n", sigabbrev_np(number));
}

__attribute__((format(printf, 2, 0))) static int print_hook(FILE *stream, const char *format, va_list arguments) {
    printf("hook %d: ", fileno(stream));
    return vprintf(format, arguments);
}

static void exit_hook(jint status) {
    printf("exit hook %d\n", status);
}

static void abort_hook(void) {
    printf("abort hook\n");
}

static void *hook_for(const char *option) {
    if (strcmp(option, "vfprintf") == 0) return (void *)print_hook;
    if (strcmp(option, "exit") == 0) return (void *)exit_hook;
    return strcmp(option, "abort") == 0 ? (void *)abort_hook : NULL;
}

int main(int argc, char **argv) {
    void *library = argc >= 3 && argc <= 3 + MAX_OPTIONS ? dlopen(argv[1], RTLD_NOW) : NULL;
    jint (*create)(JavaVM **, void **, void *) = library ? dlsym(library, "JNI_CreateJavaVM") : NULL;
    if (!create) return 2;
    JavaVMOption options[MAX_OPTIONS] = {0};
    JavaVMInitArgs arguments = {JNI_VERSION_10, 0, options};
    bool handles_before = false, handles_after = false;
    for (int i = 3; i < argc; i++) {
        if (strcmp(argv[i], "handlers-before") == 0) {
            handles_before = true;
        } else if (strcmp(argv[i], "handlers-after") == 0) {
            handles_after = true;
        } else {
            options[arguments.nOptions++] = (JavaVMOption){argv[i], hook_for(argv[i])};
        }
    }
    if (handles_before) install_handlers();
    JavaVM *vm = NULL, *second_vm = NULL;
    JNIEnv *env = NULL, *second_env = NULL;
    if (create(&vm, (void **)&env, &arguments) != JNI_OK) return 3;
    if (create(&second_vm, (void **)&second_env, &arguments) != JNI_EEXIST) return 4;
    if (handles_after) install_handlers();

    jclass type = (*env)->FindClass(env, argv[2]);
    jmethodID method = type ? (*env)->GetStaticMethodID(env, type, "main", "([Ljava/lang/String;)V") : NULL;
    if (method) (*env)->CallStaticVoidMethod(env, type, method, (jobject)NULL);
    if ((*env)->ExceptionCheck(env)) {
        (*env)->ExceptionDescribe(env);
        return 5;
    }
    if (handles_before || handles_after) {
        raise_and_report(SIGSEGV);
        raise_and_report(SIGPIPE);
    }
    if ((*vm)->DestroyJavaVM(vm) != JNI_OK) return 6;
    if ((*vm)->DetachCurrentThread(vm) != JNI_ERR) return 8;
    return (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_10) == JNI_EDETACHED ? 0 : 7;
}
