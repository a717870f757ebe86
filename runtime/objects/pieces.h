// Long operations on memory, done a piece at a time so that the world can stop in between.
#pragma once

#include "runtime/objects/handles.h"

// The most that is zeroed in one step, or that compiled code copies, fills or scans. That leaves more to the library.
#define MAX_BYTES_AT_ONCE (16 * MIB)
// The same for a copy that checks each element's class, which can miss the cache each time.
#define MAX_CHECKED_AT_ONCE (1 << 18)
#define PIECE_BYTES (2 * MIB)

typedef struct {
    size_t start, size;
} Piece;

// Comes between two pieces, and may collect.
void pieces_pause(void);

// The piece that follows, or an empty one.
static inline Piece piece_after(Piece piece, size_t total) {
    const size_t start = piece.start + piece.size;
    if (UNLIKELY(start < total)) pieces_pause();
    return (Piece){start, MIN(total - start, PIECE_BYTES)};
}

// Objects may move between two runs of the body.
#define EACH_PIECE(piece, total) \
    for (Piece piece = {0, MIN((size_t)(total), PIECE_BYTES)}; (piece).size; (piece) = piece_after(piece, total))

// An offset in an object, or with no object an address.
typedef struct {
    Handle object;
    uintptr_t offset;
} MovingAddress;

static inline MovingAddress moving_element(Handle array, int32_t index) {
    return (MovingAddress){array, sizeof(Array) + ((size_t)index << object_layout(*array)->element_shift)};
}

static inline MovingAddress moving_outside_heap(const void *address) {
    return (MovingAddress){NULL, (uintptr_t)address};
}

// Where the address, plus a distance, is until the next collection.
static inline char *moving_resolve(MovingAddress address, size_t distance) {
    return (char *)((uintptr_t)handle_get(address.object) + address.offset + distance);
}

// These tear no aligned element, and may collect if the size is more than a piece. A move may overlap, and marks the
// cards of an array of references.
void pieces_move(MovingAddress target, MovingAddress source, size_t size);
void pieces_set(MovingAddress target, int byte, size_t size);
