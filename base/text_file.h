// Reads a whole file of text.
#pragma once

#include "base/text.h"

// Appends the contents, less a UTF-8 byte order mark. Returns false with errno set, to EILSEQ if the file holds a NUL,
// as UTF-16 does.
bool text_file_read(const char *path, Text *contents);
