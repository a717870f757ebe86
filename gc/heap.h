// The collector's interface: allocation, collections, and the callbacks through which it sees the rest of the VM.
#pragma once

#include "gc/object.h"

// A thread's allocation buffer, zeroed from top to end. The fast path of every tier is: if `size` bytes fit, bump
// `top`, store the layout (and an array's length) and fence. A zeroed buffer is valid and empty.
typedef struct {
    char *top, *end;
    char *limit;        // Where the claimed space ends. The collector zeroes it up to `end` a piece at a time.
    uint64_t allocated; // Bytes claimed so far, less those given back.
    size_t next_claim;  // Grows while the thread allocates, and shrinks at each collection.
} Tlab;

// Larger arrays take the slow path, which aligns their elements to a cache line.
#define HEAP_INLINE_ALLOCATION_LIMIT (1 * KIB)

static inline Object *tlab_allocate(Tlab *tlab, size_t size) {
    char *top = tlab->top;
    if (UNLIKELY(size > (size_t)(tlab->end - top))) return NULL;
    tlab->top = top + size;
    return (Object *)top;
}

// Updates the slot before it returns. Slots may hold NULL, and each is visited once in a pass.
// As a weak visitor it stores NULL for a dead object. The object may not have moved yet, so it must not be read.
typedef void RootVisitor(Object **slot);

// Calls `visit_part` for each index below `count`, on all of the collector's threads. A callback that was given a
// visitor uses this where it has many roots. The parts may call that visitor, but not this function.
void heap_visit_in_parallel(size_t count, void (*visit_part)(size_t index, void *context), void *context);

typedef enum { COLLECTION_YOUNG, COLLECTION_FULL } CollectionKind;

// All but stop_world are called while the world is stopped, on the thread that stopped it.
typedef struct {
    void (*stop_world)(void);   // Other collections may run before this returns.
    void (*resume_world)(void); // No collection may run before this returns.
    void (*visit_tlabs)(void (*visit)(Tlab *tlab));
    // May be called several times in a collection. A young pass may skip slots that hold old objects.
    void (*visit_roots)(CollectionKind kind, RootVisitor *visit);
    // Optional. Whenever a full collection has marked all that it can, this visits the roots that count only if some
    // object is marked, and returns whether it found more. From then on, visit_roots reports those too.
    bool (*visit_dependent_roots)(bool (*is_marked)(const Object *object), RootVisitor *visit);
    // Called once in a collection, when phantom reachability and the new addresses are known. A full collection has
    // just updated the strong roots, and a slot that is updated twice is corrupted, so no slot may be reported as both.
    void (*visit_weak_roots)(CollectionKind kind, RootVisitor *visit);
    // The heap is whole again, and no longer reads the layouts of dead objects.
    void (*collection_finished)(CollectionKind kind);
} HeapHost;

// Reserves the heap as the flags say. Returns NULL, or a message for the user.
const char *heap_initialize(const HeapHost *host);
// Unmaps the heap, after which it may be initialized again.
void heap_release(void);

// Where java.lang.ref keeps its fields. Set before the first Reference exists.
typedef struct {
    uint32_t referent, next, discovered, soft_timestamp;
    const Layout *soft_reference_class; // Its mirror holds the static clock.
    uint32_t soft_clock;
} ReferenceOffsets;
void heap_set_reference_offsets(const ReferenceOffsets *offsets);

// These may collect. They return a zeroed object with its layout set, and its length if it is an array, or NULL when
// the heap is exhausted even without soft references.
Object *heap_allocate(Tlab *tlab, const Layout *layout, int32_t length);
// The same, but the first `filled` bytes of a primitive array's elements may hold anything.
Object *heap_allocate_to_fill(Tlab *tlab, const Layout *layout, int32_t length, size_t filled);
// For an array that has just come from there, with no safepoint since: its elements are zero beyond this many bytes.
size_t heap_stale_bytes(const Object *array);
// Zeroes a large range of an array's elements, given in bytes.
void heap_zero_elements(Object *array, size_t start, size_t size);
// Like heap_allocate, but gives NULL where that would collect.
Object *heap_allocate_if_room(Tlab *tlab, const Layout *layout, int32_t length);
// A mirror goes straight to the old generation.
Object *heap_allocate_mirror(const Layout *layout, uint32_t size, uint32_t static_ref_count);

// Gives up the rest of a buffer, as when its thread ends.
void heap_retire_tlab(Tlab *tlab);
uint64_t heap_tlab_allocated_bytes(const Tlab *tlab);

// `cause` is a string constant for the log, such as "System.gc()".
void heap_collect(CollectionKind kind, const char *cause);
// A full collection that also clears every soft reference.
void heap_collect_everything(const char *cause);
// Collects if that may give much memory back and costs the program little. One thread calls it about once a second.
void heap_trim_if_due(void);

// The host's handler of SIGSEGV asks this first, since a write barrier may fault. If so, the store can run again.
bool heap_absorb_fault(const void *address);

// The references that collections have cleared, linked through `discovered`. Callers must not be safe.
bool heap_has_pending_references(void);
Object *heap_take_pending_references(void);

size_t object_size(const Object *object);
bool heap_is_young(const Object *object);
bool heap_contains(const void *address);

typedef enum { SPACE_EDEN, SPACE_SURVIVOR, SPACE_OLD, SPACE_COUNT } SpaceId;

typedef struct {
    size_t initial, used, committed, max;
} MemoryUsage;

typedef struct {
    uint64_t count;
    int64_t total_nanos;
    const char *last_cause;
    int64_t last_start_nanos, last_end_nanos; // On clock_nanos().
} CollectorStatistics;

MemoryUsage heap_usage(void);
MemoryUsage heap_space_usage(SpaceId space);
CollectorStatistics heap_statistics(CollectionKind kind);

// Both are called while the world is stopped, and must not touch objects. The statistics are complete in the second.
typedef struct {
    void (*collection_starts)(CollectionKind kind);
    void (*collection_ended)(CollectionKind kind);
} HeapObserver;
void heap_set_observer(const HeapObserver *observer);

// Visits every object, dead ones included. The world must be stopped. Eden cannot be walked, so a collection must
// have emptied it.
void heap_each_object(void (*visit)(Object *object, void *context), void *context);
