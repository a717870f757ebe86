// Scratch memory that is freed all at once. A zeroed arena is empty.
#pragma once

#include "base/common.h"

typedef struct {
    struct ArenaChunk *chunks;
    char *top, *end;
} Arena;

// Returns zeroed memory, aligned to 8 bytes.
void *arena_allocate(Arena *arena, size_t size) __attribute__((returns_nonnull));
void arena_free(Arena *arena);

#define arena_array(arena, Type, count) ((Type *)arena_allocate(arena, sizeof(Type) * (size_t)(count)))
#define SCOPED_ARENA(name) CLEANUP(arena_free) Arena name = {0}
