// Finds java.home, which no launcher passes to the VM.
#include "base/jdk_release.h"
#include "src/boot/boot.h"

#include <dlfcn.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

const char *boot_java_home;

static char *real_path_of_jdk(const char *folder) {
    SCOPED_TEXT(library);
    text_printf(&library, "%s/lib/libjava.so", folder);
    return access(text_string(&library), F_OK) == 0 ? realpath(folder, NULL) : NULL;
}

// Looks some levels above the library that holds an address. Most libraries of a JDK image are links out of it, so
// only the folder is resolved.
static char *jdk_above(const void *address, int levels) {
    Dl_info info;
    if (!address || !dladdr(address, &info)) return NULL;
    AUTO_FREE char *path = memory_copy_string(info.dli_fname);
    char *folder = path;
    for (int i = 0; i < levels; i++) folder = dirname(folder);
    return real_path_of_jdk(folder);
}

static char *find_java_home(void) {
    void *launcher = dlopen("libjli.so", RTLD_NOLOAD | RTLD_LAZY);
    char *home = launcher ? jdk_above(dlsym(launcher, "JLI_Launch"), 2) : NULL;
    if (!home) home = jdk_above(&java_vm, 3);
    const char *variable = getenv("JAVA_HOME");
    if (!home && variable) home = real_path_of_jdk(variable);
    return home;
}

bool boot_find_jdk(Text *problem) {
    if (boot_java_home) return true;
    char *home = find_java_home();
    if (!home) {
        text_append(problem,
                    "No JDK found. Set JAVA_HOME, or load libjvm.so from an image that `kiln --make-jdk` made.");
    } else if (jdk_select(home, problem)) {
        boot_java_home = home;
    } else {
        free(home);
    }
    return boot_java_home != NULL;
}
