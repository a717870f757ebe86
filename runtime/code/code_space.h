// The memory of the code cache. It is mapped twice, writable and executable, and handed out in granules.
// Callers hold the code cache's lock, except to find an owner.
#pragma once

#include "gc/heap.h"

// Returns NULL, or a message for the user.
const char *code_space_initialize(size_t size);

// Returns zeroed, writable memory, or NULL.
void *code_space_allocate(size_t size);
void code_space_free(void *block, size_t size);

const uint8_t *code_space_executable(const void *writable);
uint8_t *code_space_writable(const void *executable);
// The block that holds an executable address, or NULL.
void *code_space_owner(const void *executable);

MemoryUsage code_space_usage(void);
