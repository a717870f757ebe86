// Reads a JDK's `release` file. The launcher and the VM both refuse a JDK that kiln does not know.
#pragma once

#include "base/text.h"

#define SUPPORTED_JDKS "17, 21 or 25"

// Appends the value of a KEY="value" line. Returns false if there is none.
bool jdk_release_value(const char *home, const char *key, Text *value);

// An image that `kiln --make-jdk` made keeps a copy of its JDK's release file in this folder, beside the VM.
#define IMAGE_VM_FOLDER "/lib/server"
// If the folder is such an image, appends the JDK that it links to, which may be gone, and returns true.
bool jdk_image_origin(const char *home, Text *origin);

// Makes `jdk` describe this JDK or image. If kiln cannot run on it, returns false and appends why.
bool jdk_select(const char *home, Text *problem);
