// The collections, and what surrounds each one. All of these run while the world is stopped.
#pragma once

#include "gc/collect/references.h"

// Runs a young collection if that is wise. Returns false if a full one must follow.
bool collection_make_room_in_eden(void);
// Runs a full collection. Returns false if the heap cannot hold `size` more bytes.
bool collection_make_room(size_t size, SoftPolicy policy);

// Copies what is live in Eden and `heap.from` to `heap.to` and the old generation.
void young_collect(void);

// Sets the live bits in `heap.blocks`. Unless `most_nanos` is zero, it may give up after that long and return false.
// The heap is then as it was, and the host, which has shown its strong roots, hears no more of this collection.
bool mark_heap(int64_t most_nanos);

typedef struct {
    char *old, *survivor;
} Compacted;

// Slides what is marked to the start of the old generation. Young objects go to `heap.to` instead if they fit there and
// all that is live takes at most `ample_bytes`. Returns the new tops of both spaces.
Compacted compact_heap(size_t ample_bytes);
// Clears the marks instead.
void compact_abandon(void);

// Checks the heap after a collection, and ends the process if it is corrupt.
void verify_heap(CollectionKind kind);
void verify_release(void);
