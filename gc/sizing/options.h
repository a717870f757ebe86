// Checks the heap's options, and works out those that the user left open.
#pragma once

#include "base/common.h"

// Writes the results back into the flags. Returns NULL, or a message for the user.
const char *heap_options_resolve(void);
// The memory that the heap keeps once it has used it: the initial size, if the user has asked for one.
size_t heap_options_kept_bytes(void);
