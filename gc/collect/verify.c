// The heap checker behind -XX:+VerifyAfterGC.
//
// After a collection Eden is empty and the other spaces can be walked. A first walk checks each header and notes
// where objects start. A second checks that every root and field points to such a start, and that every old field
// that points to a young object is on a dirty card.
//
// A full collection is followed by a check of everything. After a young one, objects that were old already are
// checked a window at a time, so that the cost of frequent collections does not grow with the heap.
#include "base/pages.h"
#include "gc/collect/blocks.h"
#include "gc/collect/collection.h"

#include <string.h>

#define WINDOW_BYTES (8 * MIB)
#define LAYOUT_LIMIT (2 * GIB)

typedef struct {
    uint64_t *starts; // A bit for each word, in a word for each card.
    Object *indexed;  // The old generation's starts are known up to here.
    Object *window;   // Where the next window begins.
} Checker;

static Checker checker;

static bool is_object(const Object *object) {
    const Space *space = heap_is_young(object) ? heap.from : &heap.old;
    if ((const char *)object < space->start || (const char *)object >= space->top) return false;
    return (uintptr_t)object % OBJECT_ALIGNMENT == 0 &&
           ((checker.starts[card_index(object)] >> word_in_block(object)) & 1);
}

static void require(bool condition, const Object *object, const char *fault) {
    if (UNLIKELY(!condition))
        fatal("heap check: the object at %p, with layout %#x, %s", (const void *)object, object->layout, fault);
}

static void check_header(const Object *object) {
    require(object->layout < LAYOUT_LIMIT && object->layout % _Alignof(Layout) == 0, object, "has a bad header");
    const Layout *layout = object_layout(object);
    require(layout->kind <= LAYOUT_PHANTOM_REFERENCE, object, "has a bad layout");
    require(layout->kind != LAYOUT_MIRROR || !heap_is_young(object), object, "is a young mirror");
    require(!needs_alignment(layout, scan_size(object, layout)) || !alignment_padding(object), object,
            "is a large array that is not aligned");
}

static void index_objects(Object *object, const Space *space) {
    const char *end = space->top;
    while ((char *)object < end) {
        if (object->layout) {
            check_header(object);
            checker.starts[card_index(object)] |= (uint64_t)1 << word_in_block(object);
        }
        Object *next = scan_next(object);
        require(next > object && (char *)next <= end && (uintptr_t)next % OBJECT_ALIGNMENT == 0, object,
                "has a bad size");
        size_t last_card = card_index((char *)next - 1);
        if (space == &heap.old && last_card != card_index((char *)object - 1))
            require(ref_decode(heap.card_objects[last_card]) == object, object, "cannot be found from its cards");
        object = next;
    }
}

static void index_afresh(const Space *space) {
    memset(checker.starts + card_index(space->start), 0, (space_used(space) / CARD_BYTES + 1) * sizeof(uint64_t));
    index_objects((Object *)space->start, space);
}

ALWAYS_INLINE void check_slots(void *context, Ref *slots, size_t count) {
    const Object *holder = context;
    for (const Ref *slot = slots; slot < slots + count; slot++) {
        const Object *target = ref_decode(*slot);
        if (!target) continue;
        bool is_remembered = !heap_is_young(target) || heap_is_young(holder) || card_table[card_index(slot)];
        if (LIKELY(is_object(target) && is_remembered)) continue;
        fatal("heap check: the object at %p, with layout %#x, points at offset %td to %p, which %s",
              (const void *)holder, holder->layout, (const char *)slot - (const char *)holder, (const void *)target,
              is_object(target) ? "is young while the card is clean" : "is not an object");
    }
}

// Returns the first object at or after `end`.
static Object *check_fields(Object *object, const char *end) {
    for (; (char *)object < end; object = scan_next(object)) {
        if (!object->layout) continue;
        scan_all_fields(object, check_slots, object);
        const Object *mirror = object_layout(object)->mirror;
        require(!mirror || (is_object(mirror) && !heap_is_young(mirror)), object, "has a class with a bad mirror");
    }
    return object;
}

static void check_root(Object **slot) {
    if (*slot && !is_object(*slot))
        fatal("heap check: the root at %p points to %p, which is not an object", (void *)slot, (void *)*slot);
}

static void check_window(const char *limit) {
    checker.window = check_fields(checker.window, MIN((char *)checker.window + WINDOW_BYTES, limit));
    if ((char *)checker.window >= limit) checker.window = (Object *)heap.old.start;
}

void verify_heap(CollectionKind kind) {
    if (!checker.starts || kind == COLLECTION_FULL) {
        verify_release();
        checker.starts = pages_allocate((card_index(heap.end) + 1) * sizeof(uint64_t));
        CHECK(checker.starts);
        checker.indexed = checker.window = (Object *)heap.old.start;
    }
    Object *newly_old = checker.indexed;
    index_objects(newly_old, &heap.old);
    checker.indexed = (Object *)heap.old.top;
    index_afresh(heap.from);

    roots_visit(kind, check_root);
    check_fields((Object *)heap.from->start, heap.from->top);
    check_fields(newly_old, heap.old.top);
    check_window((char *)newly_old);
}

void verify_release(void) {
    if (checker.starts) pages_release(checker.starts, (card_index(heap.end) + 1) * sizeof(uint64_t));
    checker = (Checker){0};
}
