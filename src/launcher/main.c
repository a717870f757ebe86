// The `kiln` command: finds the JDK and kiln's libjvm.so, then runs a program or makes a JDK image.
#include "base/jdk_release.h"
#include "src/launcher/launcher.h"

#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void launcher_fail(const char *format, ...) {
    SCOPED_TEXT(message);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "Error: %s\n", text_string(&message));
    exit(1);
}

// Finds the folder above the one that really holds an executable.
static bool find_installation(const char *executable, Text *folder) {
    char real[PATH_MAX];
    if (access(executable, X_OK) != 0 || !realpath(executable, real)) return false;
    text_append(folder, dirname(dirname(real)));
    return true;
}

static void find_jdk(Text *jdk) {
    const char *home = getenv("JAVA_HOME");
    if (home && *home) {
        char real[PATH_MAX];
        if (!realpath(home, real)) launcher_fail("JAVA_HOME is %s, which does not exist.", home);
        text_append(jdk, real);
        return;
    }
    const char *path = getenv("PATH");
    while (path && *path) {
        int length = (int)strcspn(path, ":");
        SCOPED_TEXT(java);
        text_printf(&java, "%.*s%sjava", length, path, length ? "/" : "");
        if (find_installation(text_string(&java), jdk)) return;
        path += length + (path[length] == ':');
    }
    launcher_fail("No JDK found. Set JAVA_HOME to an OpenJDK " SUPPORTED_JDKS ", or put its java on PATH.");
}

static void check_vm_folder(const char *folder) {
    SCOPED_TEXT(library);
    text_printf(&library, "%s/libjvm.so", folder);
    if (access(text_string(&library), R_OK) != 0) launcher_fail("Cannot read %s: %m", text_string(&library));
}

static void check_jdk(const char *jdk) {
    SCOPED_TEXT(problem);
    if (!jdk_select(jdk, &problem)) launcher_fail("%s", text_string(&problem));
}

static int run(const char *jdk, const char *vm_folder, int argc, char **argv) {
    check_jdk(jdk);
    check_vm_folder(vm_folder);
    return launcher_run(jdk, vm_folder, argc, argv);
}

// An image never links to another, which may be the very one that is being renewed.
static void make_jdk(const char *home, const char *vm_folder, const char *image) {
    SCOPED_TEXT(origin);
    const char *jdk = jdk_image_origin(home, &origin) ? text_string(&origin) : home;
    check_jdk(jdk);
    check_vm_folder(vm_folder);
    launcher_make_jdk(jdk, vm_folder, image);
}

static bool is_command(int argc, char **argv, const char *command) {
    if (argc < 2 || strcmp(argv[1], command) != 0) return false;
    if (argc > 2) launcher_fail("%s takes no arguments. KILN_CACHE names the folder.", command);
    return true;
}

// Left to itself, the C library grows a thread's heap a few pages at a time, and maps and unmaps each large block.
static void tune_malloc(void) {
    enum { STEP_BYTES = 2 << 20 };
    mallopt(M_TOP_PAD, STEP_BYTES);
    mallopt(M_MMAP_THRESHOLD, STEP_BYTES / 2);
}

int main(int argc, char **argv) {
    tune_malloc();
    SCOPED_TEXT(installation);
    SCOPED_TEXT(jdk);
    SCOPED_TEXT(vm_folder);
    if (!find_installation("/proc/self/exe", &installation)) launcher_fail("Cannot tell where kiln is installed: %m");
    bool is_in_image = jdk_image_origin(text_string(&installation), &jdk);
    text_printf(&vm_folder, "%s%s", text_string(&installation), is_in_image ? IMAGE_VM_FOLDER : "/lib/kiln");
    if (is_in_image) return run(text_string(&installation), text_string(&vm_folder), argc, argv);

    if (is_command(argc, argv, "--list-cache")) {
        launcher_list_cache();
        return 0;
    }
    if (is_command(argc, argv, "--clear-cache")) {
        launcher_clear_cache();
        return 0;
    }
    if (argc > 1 && strcmp(argv[1], "--report") == 0) {
        launcher_report(text_string(&vm_folder), argc - 2, argv + 2);
        return 0;
    }
    find_jdk(&jdk);
    if (argc < 2 || strcmp(argv[1], "--make-jdk") != 0)
        return run(text_string(&jdk), text_string(&vm_folder), argc, argv);
    if (argc != 3) launcher_fail("--make-jdk takes one argument, the folder to create.");
    make_jdk(text_string(&jdk), text_string(&vm_folder), argv[2]);
    return 0;
}
