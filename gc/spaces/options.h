// Checks the heap's options, and works out those that the user left open.
#pragma once

// Writes the results back into the flags. Returns NULL, or a message for the user.
const char *heap_options_resolve(void);
