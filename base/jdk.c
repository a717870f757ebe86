// Tells which of the supported JDKs a folder holds.
#include "base/jdk.h"
#include "base/jdk_release.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

bool jdk_select(const char *home, Text *problem) {
    SCOPED_TEXT(version);
    if (jdk_release_value(home, "JAVA_VERSION", &version)) {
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
