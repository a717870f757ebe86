// Reads a JDK's `release` file. The launcher and the VM both refuse a JDK that kiln does not know.
#pragma once

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUPPORTED_JDK 17

// Appends the value of a KEY="value" line. Returns false if there is none.
static inline bool jdk_release_value(const char *home, const char *key, Text *value) {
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

// If kiln cannot run on the JDK, returns false and appends why.
static inline bool jdk_is_supported(const char *home, Text *problem) {
    SCOPED_TEXT(version);
    if (!jdk_release_value(home, "JAVA_VERSION", &version)) {
        text_printf(problem, "%s is not a JDK: it has no release file that gives its version.", home);
    } else if (strtol(text_string(&version), NULL, 10) != SUPPORTED_JDK) {
        text_printf(problem, "The JDK in %s has the unsupported version %s.", home, text_string(&version));
    } else {
        return true;
    }
    text_printf(problem, " Set JAVA_HOME to an OpenJDK %d.", SUPPORTED_JDK);
    return false;
}
