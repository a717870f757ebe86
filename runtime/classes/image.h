// The JDK's image, lib/modules, which stays mapped so that its classes need no copy.
#pragma once

#include "base/common.h"

// Returns NULL, or a message for the user.
const char *image_open(const char *java_home);

// Returns the contents of MODULE's NAME.class, or NULL. They are in the mapping unless the image is compressed, and
// then the caller frees them.
const uint8_t *image_read_class(const char *module, const char *name, size_t *length);
bool image_contains(const void *address);
const uint8_t *image_start(void);

// The whole mapping if this is the image's path, else NULL.
const void *image_mapping(const char *path, size_t *size);
