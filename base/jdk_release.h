// Reads a JDK's `release` file. The launcher and the VM both refuse a JDK that kiln does not know.
#pragma once

#include "base/text.h"

#define SUPPORTED_JDKS "17, 21 or 25"

// Appends the value of a KEY="value" line. Returns false if there is none.
bool jdk_release_value(const char *home, const char *key, Text *value);

// Makes `jdk` describe this one. If kiln cannot run on it, returns false and appends why.
bool jdk_select(const char *home, Text *problem);
