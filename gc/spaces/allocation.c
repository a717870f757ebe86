// The slow path of allocation: refilling a thread's buffer, large objects, and collecting when there is no room.
#include "base/flags.h"
#include "gc/collect/collection.h"
#include "gc/sizing/sizing.h"
#include "gc/spaces/pretouch.h"
#include "gc/spaces/spaces.h"

// A buffer is zeroed in pieces that are still in the first-level cache when objects are written to them.
#define ZEROED_PIECE_BYTES (16 * KIB)
#define SMALLEST_BUFFER_BYTES (4 * KIB)
#define LARGEST_BUFFER_BYTES (1 * MIB)
#define BUFFERS_IN_EDEN 32
// An object that would take more than this fraction of a new buffer goes beside it, which bounds the waste.
#define BUFFER_WASTE_DIVISOR 8

typedef struct {
    Tlab *tlab; // NULL for an object that must be old.
    size_t size;
    bool aligned;
    bool must_not_collect;
    size_t filled; // The bytes of elements that need not be zeroed.
} Request;

// Zeroes a range that overlaps a new object.
static void zero_around(const Request *request, const Space *space, char *object, char *start, const char *end) {
    if (request->filled) {
        space_zero(space, start, MAX(start, object + sizeof(Array)));
        start = MAX(start, object + sizeof(Array) + request->filled);
    }
    space_zero(space, start, end);
}

// Returns a zeroed object from the buffer, or NULL.
static char *take_from_buffer(const Request *request) {
    Tlab *tlab = request->tlab;
    size_t padding = request->aligned ? alignment_padding(tlab->top) : 0;
    if (padding + request->size > (size_t)(tlab->limit - tlab->top)) return NULL;
    char *object = tlab->top + padding;
    tlab->top = object + request->size;
    if (tlab->top > tlab->end) {
        char *end = (char *)align_up((uintptr_t)tlab->top + ZEROED_PIECE_BYTES, CACHE_LINE_BYTES);
        end = MIN(end, tlab->limit);
        zero_around(request, &heap.eden, object, tlab->end, end);
        tlab->end = end;
    }
    return object;
}

// Doubles a thread's claims for as long as it keeps coming back.
static size_t next_buffer_size(Tlab *tlab) {
    size_t largest = MIN(space_capacity(&heap.eden) / BUFFERS_IN_EDEN, LARGEST_BUFFER_BYTES);
    // Under ScavengeALot every refill collects, so a claim would never get to grow.
    size_t size = flags.ScavengeALot ? largest : MIN(tlab->next_claim, largest);
    size = align_up(MAX(size, SMALLEST_BUFFER_BYTES), CACHE_LINE_BYTES);
    tlab->next_claim = 2 * size;
    return size;
}

static char *take_from_space(Space *space, const Request *request) {
    Claim claim = space_claim(space, request->size, request->aligned);
    if (!claim.start) return NULL;
    zero_around(request, space, claim.start, claim.start, claim.start + claim.size);
    if (space == &heap.old) {
        heap_fill(claim.start - claim.padding, claim.padding);
        old_record_object(claim.start, claim.size);
    }
    if (request->tlab) request->tlab->allocated += claim.size;
    return claim.start;
}

static char *take_from_eden(const Request *request) {
    pretouch_keep_pace();
    Tlab *tlab = request->tlab;
    size_t buffer_size = flags.UseTLAB ? next_buffer_size(tlab) : 0;
    if (request->size > buffer_size / BUFFER_WASTE_DIVISOR) return take_from_space(&heap.eden, request);

    Claim claim = space_claim_buffer(&heap.eden, request->size + CACHE_LINE_BYTES, buffer_size);
    if (!claim.start) return NULL;
    heap_retire_tlab(tlab);
    tlab->top = tlab->end = claim.start;
    tlab->limit = claim.start + claim.size;
    tlab->allocated += claim.size;
    return take_from_buffer(request);
}

static bool belongs_in_eden(const Request *request) {
    return request->tlab && request->size <= space_capacity(&heap.eden) / 2;
}

static char *take(const Request *request) {
    return belongs_in_eden(request) ? take_from_eden(request) : take_from_space(&heap.old, request);
}

// Runs while the world is stopped, so that no other thread takes the room that a collection makes.
static char *collect_and_take(const Request *request) {
    // Another thread may have collected while this one waited.
    char *object = take(request);
    if (object) return object;

    if (!belongs_in_eden(request))
        sizing_note_large_object(request->size);
    else if (collection_make_room_in_eden())
        object = take(request);

    size_t needed = request->size + CACHE_LINE_BYTES;
    if (!object && collection_make_room(needed, SOFT_KEEP_RECENT)) object = take(request);
    if (!object && collection_make_room(needed, SOFT_CLEAR_ALL)) object = take(request);
    return object;
}

static Object *allocate(const Request *request, const Layout *layout) {
    char *memory = request->tlab ? take_from_buffer(request) : NULL;
    if (!memory) memory = take(request);
    if (UNLIKELY(!memory)) {
        if (request->must_not_collect) return NULL;
        heap.host.stop_world();
        memory = collect_and_take(request);
        heap.host.resume_world();
        if (!memory) return NULL;
    }
    Object *object = (Object *)memory;
    object->layout = (uint32_t)(uintptr_t)layout;
    return object;
}

// Completes the request from the layout.
static inline Object *allocate_object(Request request, const Layout *layout, int32_t length) {
    ASSERT(layout->kind != LAYOUT_MIRROR);
    bool is_array = layout->kind == LAYOUT_PRIMITIVE_ARRAY || layout->kind == LAYOUT_REF_ARRAY;
    ASSERT(!is_array || length >= 0);
    request.size = is_array ? array_size(layout, length) : layout->size;
    request.aligned = needs_alignment(layout, request.size);
    ASSERT(!request.filled ||
           (layout->kind == LAYOUT_PRIMITIVE_ARRAY && request.filled <= request.size - sizeof(Array)));
    Object *object = allocate(&request, layout);
    if (object && is_array) ((Array *)object)->length = length;
    return object;
}

Object *heap_allocate(Tlab *tlab, const Layout *layout, int32_t length) {
    return heap_allocate_to_fill(tlab, layout, length, 0);
}

Object *heap_allocate_to_fill(Tlab *tlab, const Layout *layout, int32_t length, size_t filled) {
    return allocate_object((Request){tlab, .filled = filled}, layout, length);
}

static const Space *space_of_new(const Object *object) {
    return heap_is_young(object) ? &heap.eden : &heap.old;
}

size_t heap_stale_bytes(const Object *array) {
    const char *elements = ARRAY_ELEMENTS(char, array), *touched = space_of_new(array)->touched;
    return touched > elements ? (size_t)(touched - elements) : 0;
}

void heap_zero_elements(Object *array, size_t start, size_t size) {
    space_zero_large(space_of_new(array), ARRAY_ELEMENTS(char, array) + start, size);
}

Object *heap_allocate_if_room(Tlab *tlab, const Layout *layout, int32_t length) {
    return allocate_object((Request){tlab, .must_not_collect = true}, layout, length);
}

Object *heap_allocate_mirror(const Layout *layout, uint32_t size, uint32_t static_ref_count) {
    size = (uint32_t)align_up(size, OBJECT_ALIGNMENT);
    Mirror *mirror = (Mirror *)allocate(&(Request){.size = size}, layout);
    if (!mirror) return NULL;
    mirror->size = size;
    mirror->static_ref_count = static_ref_count;
    return &mirror->header;
}

void heap_retire_tlab(Tlab *tlab) {
    tlab->allocated = heap_tlab_allocated_bytes(tlab);
    tlab->top = tlab->end = tlab->limit = NULL;
}

uint64_t heap_tlab_allocated_bytes(const Tlab *tlab) {
    // Another thread may ask while the buffer is being replaced.
    size_t unused = (uintptr_t)tlab->limit - (uintptr_t)tlab->top;
    return tlab->allocated - (unused <= MIN(tlab->allocated, LARGEST_BUFFER_BYTES) ? unused : 0);
}
