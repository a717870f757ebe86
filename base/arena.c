// Arenas are lists of chunks from the C heap, each larger than the last up to a limit.
#include "base/arena.h"

#include <stdlib.h>

#define FIRST_CHUNK_BYTES (4 * KIB)
#define LARGEST_CHUNK_BYTES (256 * KIB)

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t size;
    char bytes[];
} ArenaChunk;

static char *add_chunk(Arena *arena, size_t size) {
    ArenaChunk *chunk = memory_zeroed(sizeof *chunk + size);
    chunk->next = arena->chunks;
    chunk->size = size;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_allocate(Arena *arena, size_t size) {
    CHECK(size <= PTRDIFF_MAX);
    // The sanitizer sees only the ends of chunks.
    if (__has_feature(address_sanitizer)) return add_chunk(arena, size);
    size = align_up(MAX(size, 1), 8);
    if (UNLIKELY(size > (size_t)(arena->end - arena->top))) {
        size_t chunk_size = arena->chunks ? MIN(2 * arena->chunks->size, LARGEST_CHUNK_BYTES) : FIRST_CHUNK_BYTES;
        // A large request gets its own chunk, so that the rest of the current one is not lost.
        if (size > chunk_size / 2) return add_chunk(arena, size);
        arena->top = add_chunk(arena, chunk_size);
        arena->end = arena->top + chunk_size;
    }
    char *result = arena->top;
    arena->top += size;
    return result;
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        free(chunk);
    }
    *arena = (Arena){0};
}
