// The memory of the code cache. It is mapped twice, writable and executable, and handed out in granules.
// Callers hold the code cache's lock, except to find an owner.
#pragma once

#include "gc/heap.h"

// Returns NULL, or a message for the user.
const char *code_space_initialize(size_t size);

// The two kinds come from opposite ends, so that the instructions lie close together, in few pages and cache lines.
// Tables are zeroed and writable, and instructions are executable and aligned to 64. Each gives NULL if there is no
// room.
void *code_space_allocate_tables(size_t size);
const uint8_t *code_space_allocate_instructions(size_t size, const void *owner);
// Takes the writable address of either.
void code_space_free(void *block, size_t size);

uint8_t *code_space_writable(const void *executable);
// The owner of the instructions at an address, or NULL.
void *code_space_owner(const void *executable);

MemoryUsage code_space_usage(void);
