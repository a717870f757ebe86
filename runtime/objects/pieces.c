// Copies and fills that let the world stop.
#include "runtime/objects/pieces.h"

#include "base/counters.h"
#include "base/untorn.h"
#include "gc/barrier.h"
#include "runtime/threads/safepoint.h"

void pieces_pause(void) {
    COUNT("pieces.pauses");
    safepoint_stress();
    safepoint_poll();
}

// Ranges can overlap only within one object or outside the heap, where a collection does not change their order.
void pieces_move(MovingAddress target, MovingAddress source, size_t size) {
    const bool goes_down = (uintptr_t)moving_resolve(target, 0) - (uintptr_t)moving_resolve(source, 0) < size;
    const Object *object = handle_get(target.object);
    const bool has_references = object && object_layout(object)->kind == LAYOUT_REF_ARRAY;
    EACH_PIECE (piece, size) {
        const size_t start = goes_down ? size - piece.start - piece.size : piece.start;
        char *to = moving_resolve(target, start);
        untorn_move(to, moving_resolve(source, start), piece.size);
        if (has_references) card_mark_range(to, piece.size);
    }
}

void pieces_set(MovingAddress target, int byte, size_t size) {
    EACH_PIECE (piece, size) untorn_set(moving_resolve(target, piece.start), byte, piece.size);
}
