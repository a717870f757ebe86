// Address space for the areas that 32-bit values point into.
#pragma once

#include "base/common.h"

#define PAGE_BYTES (4 * KIB)
#define HUGE_PAGE_BYTES (2 * MIB)

// Reserves inaccessible pages, aligned to a huge page, within [lowest, limit) and around whatever is mapped there.
// Returns NULL if there is no room.
void *pages_reserve_low(size_t size, uintptr_t lowest, uintptr_t limit);
// Maps zeroed, writable pages anywhere. They cost no memory until written. Returns NULL if there is no room.
void *pages_allocate(size_t size);
// Makes reserved pages readable and writable. They read as zero until written.
bool pages_commit(void *start, size_t size);
// Makes pages read-only until they are committed again.
bool pages_protect(void *start, size_t size);
// Gives the pages' memory back. They stay accessible and read as zero.
void pages_discard(void *start, size_t size);
void pages_release(void *start, size_t size);
// Gives memory to the whole pages of a writable range at once, which is cheaper than a fault for each. It is a hint.
void pages_populate(void *start, size_t size);
