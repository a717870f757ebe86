// Tells which of the supported JDKs a folder holds.
#include "base/jdk.h"
#include "base/jdk_release.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Jdk jdk = {
#define DIFFERENCE(type, name, on_17, on_21, on_25) .name = (on_17),
#include "base/jdk.def"
#undef DIFFERENCE
};

static Jdk column(size_t index) {
    return (Jdk){
#define DIFFERENCE(type, name, ...) .name = ((type[]){__VA_ARGS__})[index],
#include "base/jdk.def"
#undef DIFFERENCE
    };
}

enum { COLUMNS = 3 };

bool jdk_release_value(const char *home, const char *key, Text *value) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s/release", home);
    FILE *file = fopen(text_string(&path), "re");
    if (!file) return false;
    size_t key_length = strlen(key);
    bool found = false;
    char line[256];
    while (!found && fgets(line, sizeof line, file)) {
        found = strncmp(line, key, key_length) == 0 && strncmp(line + key_length, "=\"", 2) == 0;
        if (found) text_append_bytes(value, line + key_length + 2, strcspn(line + key_length + 2, "\"\n"));
    }
    (void)fclose(file);
    return found;
}

static bool version_when_made(const char *image, Text *version) {
    SCOPED_TEXT(folder);
    text_printf(&folder, "%s" IMAGE_VM_FOLDER, image);
    return jdk_release_value(text_string(&folder), "JAVA_VERSION", version);
}

bool jdk_image_origin(const char *home, Text *origin) {
    SCOPED_TEXT(version);
    SCOPED_TEXT(link);
    text_printf(&link, "%s/release", home);
    char target[PATH_MAX] = "";
    if (readlink(text_string(&link), target, sizeof target - 1) < 0 || !version_when_made(home, &version)) return false;
    text_append(origin, dirname(target));
    return true;
}

// The folders of the JDK's own VMs are the only ones that an image leaves out.
static bool has_every_library(const char *image, const char *origin) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s/lib", origin);
    DIR *folder = opendir(text_string(&path));
    if (!folder) return false;
    bool is_complete = true;
    for (const struct dirent *entry; is_complete && (entry = readdir(folder));) {
        SCOPED_TEXT(linked);
        SCOPED_TEXT(vm);
        text_printf(&linked, "%s/lib/%s", image, entry->d_name);
        text_printf(&vm, "%s/lib/%s/libjvm.so", origin, entry->d_name);
        is_complete = faccessat(AT_FDCWD, text_string(&linked), F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
                      access(text_string(&vm), F_OK) == 0;
    }
    closedir(folder);
    return is_complete;
}

// An image's links follow an update of its JDK, unless that moves the JDK, adds a file or brings a new feature release.
static bool is_outdated_image(const char *home, const char *version, Text *problem) {
    SCOPED_TEXT(former);
    SCOPED_TEXT(origin);
    if (!version_when_made(home, &former) || strcmp(text_string(&former), version) == 0) return false;
    if (!jdk_image_origin(home, &origin)) return false;
    bool is_same_release = strtol(text_string(&former), NULL, 10) == strtol(version, NULL, 10);
    if (is_same_release && has_every_library(home, text_string(&origin))) return false;
    text_printf(problem, "The image %s was made from JDK %s in %s, which is %s%s. ", home, text_string(&former),
                text_string(&origin), *version ? "now " : "gone", version);
    text_printf(problem, "To renew it, set JAVA_HOME to a JDK and run: kiln --make-jdk '%s'", home);
    return true;
}

bool jdk_select(const char *home, Text *problem) {
    SCOPED_TEXT(version);
    bool has_version = jdk_release_value(home, "JAVA_VERSION", &version);
    if (is_outdated_image(home, text_string(&version), problem)) return false;
    if (has_version) {
        for (size_t i = 0; i < COLUMNS; i++) {
            if (column(i).version != strtol(text_string(&version), NULL, 10)) continue;
            jdk = column(i);
            return true;
        }
        text_printf(problem, "The JDK in %s has the unsupported version %s.", home, text_string(&version));
    } else {
        text_printf(problem, "%s is not a JDK: it has no release file that gives its version.", home);
    }
    text_append(problem, " Set JAVA_HOME to an OpenJDK " SUPPORTED_JDKS ".");
    return false;
}
