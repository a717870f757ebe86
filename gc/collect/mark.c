// The first half of a full collection: sets a bit for every word of every reachable object.
//
// A task is an object. Tasks are taken in batches: the marks of a whole batch are fetched, then those that are set are
// sorted out without a branch, and then the other objects are fetched and marked. So the cache misses overlap, and
// siblings, which tend to be of one kind, are met one after another.
#include "base/pages.h"
#include "gc/collect/blocks.h"
#include "gc/collect/collection.h"
#include "gc/spaces/cards.h"

#define BATCH_OBJECTS 256
#define OBJECTS_PER_STEP 1024
#define SLOTS_PER_STEP 512
#define PREFETCH_DISTANCE 24
// The fields of a small object may lie in the next cache line.
#define LIKELY_FIELD_BYTES 28

static int64_t deadline; // Or zero.
static atomic_bool is_abandoned;

ALWAYS_INLINE void push_object(TaskStack *tasks, const Object *object) {
    if (object) tasks_push(tasks, (uintptr_t)object);
}

ALWAYS_INLINE void push_slots(void *context, Ref *slots, size_t count) {
    TaskStack *tasks = context;
    if (UNLIKELY(count > SLICE_SLOTS))
        *tasks = tasks_with_range(*tasks, (Range){TASK_SLOTS, slots, count});
    else
        for (size_t i = count; i--;) push_object(tasks, ref_decode(slots[i]));
}

static __attribute__((noinline)) void occupy_region(const void *address) {
    size_t index = region_index(address);
    pages_populate(heap.blocks + (index * REGION_BLOCKS), REGION_BLOCKS * sizeof(Block));
    region_is_occupied[index] = true;
}

// Marks the words of an object that lie in a block after its first.
ALWAYS_INLINE void mark_continued(Block *block, const char *start, size_t words, bool alone) {
    if (UNLIKELY(!is_in_occupied_region(start))) occupy_region(start);
    block->continued = (uint8_t)words;
    if (alone || words == BLOCK_WORDS)
        block->live |= low_bits(words);
    else
        __atomic_fetch_or(&block->live, low_bits(words), __ATOMIC_RELAXED);
}

static __attribute__((noinline)) void mark_rest_of_large(const Object *object, size_t size, bool alone) {
    Block *block = block_of(object);
    // Only an array that is aligned now can be kept so without moving up.
    if (needs_alignment(object_layout(object), size) && !alignment_padding(object)) {
        block->has_aligned = true;
        block->aligned_at = (uint8_t)word_in_block(object);
    }
    const char *end = (const char *)object + size;
    for (const char *start = block_start(++block); start < end; start += CARD_BYTES)
        mark_continued(block++, start, MIN((size_t)(end - start), CARD_BYTES) / OBJECT_ALIGNMENT, alone);
}

// Returns false if the object was marked already. Its region is occupied.
ALWAYS_INLINE bool mark_words(const Object *object, size_t size, bool alone) {
    const size_t words = size / OBJECT_ALIGNMENT;
    const unsigned first = word_in_block(object);
    const uint64_t bits = low_bits(words) << first;
    Block *block = block_of(object);
    uint64_t live = __atomic_load_n(&block->live, __ATOMIC_RELAXED);
    do {
        if (UNLIKELY(live & bits)) return false;
        if (alone) block->live = live | bits;
    } while (!alone &&
             !__atomic_compare_exchange_n(&block->live, &live, live | bits, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    if (first + words <= BLOCK_WORDS) return true;
    if (LIKELY(words < BLOCK_WORDS))
        mark_continued(block + 1, (const char *)object + size - 1, first + words - BLOCK_WORDS, alone);
    else
        mark_rest_of_large(object, size, alone);
    return true;
}

static __attribute__((noinline)) void mark_any_object(Worker *worker, Object *object) {
    const Layout *layout = object_layout(object);
    if (!mark_words(object, scan_size(object, layout), worker->is_alone)) return;
    if (layout->unloadable && !is_marked(layout->mirror)) push_object(&worker->tasks, layout->mirror);
    scan_fields(object, layout, push_slots, &worker->tasks);
    if (!layout_is_reference(layout)) return;
    Object *referent = ref_decode(*referent_slot(object));
    if (referent && !is_marked(referent) && !references_discover(worker, object)) push_object(&worker->tasks, referent);
}

// There is room for them. Whether a field is null is hard to predict, so this does not branch on it.
ALWAYS_INLINE void push_few_slots(void *context, Ref *slots, size_t count) {
    Task **top = context;
#pragma clang loop unroll(disable)
    for (const Ref *slot = slots + count; slot-- != slots;) {
        const Ref ref = *slot;
        **top = (uintptr_t)ref_decode(ref);
        *top += ref.bits != 0;
    }
}

// Takes and returns the top of the worker's stack, which the caller keeps in a register.
ALWAYS_INLINE Task *mark_object(Worker *worker, Task *top, Object *object, bool alone) {
    const Layout *layout = object_layout(object);
    const bool has_room = worker->tasks.limit - top >= (ptrdiff_t)(CARD_BYTES / sizeof(Ref));
    if (layout->kind == LAYOUT_INSTANCE && LIKELY(layout->size < CARD_BYTES && !layout->unloadable && has_room)) {
        if (mark_words(object, layout->size, alone)) scan_fields(object, layout, push_few_slots, (void *)&top);
    } else if (LIKELY(layout->kind == LAYOUT_PRIMITIVE_ARRAY)) {
        mark_words(object, scan_size(object, layout), alone);
    } else {
        worker->tasks.top = top;
        mark_any_object(worker, object);
        top = worker->tasks.top;
    }
    return top;
}

// Returns how many objects it has taken from the stack.
ALWAYS_INLINE size_t take_batch(TaskStack *tasks, Object **batch) {
    const Block *blocks = heap.blocks;
    const Task *top = tasks->top;
    const size_t most = MIN((size_t)(top - tasks->base), BATCH_OBJECTS);
    size_t count = 0;
    for (; count < most && task_kind(*--top) == TASK_ITEM; count++) {
        batch[count] = (Object *)*top;
        __builtin_prefetch(&blocks[card_index(batch[count])], 1);
    }
    tasks->top -= count;
    return count;
}

// Returns how many it has kept.
ALWAYS_INLINE size_t keep_unmarked(Object **batch, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        Object *object = batch[i];
        if (UNLIKELY(!is_in_occupied_region(object))) occupy_region(object);
        batch[kept] = object;
        kept += !has_live_bit(object);
    }
    __builtin_assume(kept <= count);
    return kept;
}

ALWAYS_INLINE void prefetch_object(const Object *object) {
    __builtin_prefetch(object);
    __builtin_prefetch(&OBJECT_FIELD(const char, object, LIKELY_FIELD_BYTES));
}

ALWAYS_INLINE void mark_objects(Worker *worker, bool alone) {
    Object *batch[BATCH_OBJECTS];
    for (size_t done = 0, taken; done < OBJECTS_PER_STEP && (taken = take_batch(&worker->tasks, batch));
         done += taken) {
        const size_t count = keep_unmarked(batch, taken);
        for (size_t i = 1; i < MIN(count, PREFETCH_DISTANCE); i++) prefetch_object(batch[i]);
        Task *top = worker->tasks.top;
        for (size_t i = 0; i < count; i++) {
            if (i + PREFETCH_DISTANCE < count) prefetch_object(batch[i + PREFETCH_DISTANCE]);
            top = mark_object(worker, top, batch[i], alone);
        }
        worker->tasks.top = top;
    }
}

static void mark_step(Worker *worker) {
    if (UNLIKELY(deadline) && clock_nanos() > deadline) {
        is_abandoned = true;
        while (tasks_top_is(&worker->tasks, TASK_ITEM) || tasks_top_is(&worker->tasks, TASK_SLOTS)) worker->tasks.top--;
        return;
    }
    if (tasks_top_is(&worker->tasks, TASK_SLOTS)) {
        Range slice = tasks_pop_range(&worker->tasks, SLOTS_PER_STEP);
        tasks_reserve(&worker->tasks, slice.count);
        push_few_slots((void *)&worker->tasks.top, slice.start, slice.count);
    }
    if (worker->is_alone)
        mark_objects(worker, true);
    else
        mark_objects(worker, false);
}

static void mark_root(Object **slot) {
    push_object(&current_worker->tasks, *slot);
}

static Object *survivor(Object *object) {
    return is_marked(object) ? object : NULL;
}

static void keep(Ref *slot) {
    push_object(&workers->tasks, ref_decode(*slot));
}

static void trace(void) {
    do {
        work_run();
    } while (heap.host.visit_dependent_roots && heap.host.visit_dependent_roots(is_marked, mark_root));
}

bool mark_heap(int64_t most_nanos) {
    deadline = most_nanos ? clock_nanos() + most_nanos : 0;
    is_abandoned = false;
    work_set_step(mark_step);
    roots_visit(COLLECTION_FULL, mark_root);
    work_run();
    if (is_abandoned) {
        references_abandon();
        compact_abandon();
        return false;
    }
    // What follows changes the heap and the host's state, so it must go on to the end.
    deadline = 0;
    cards_unseal_all();
    trace();
    references_process(&(Tracer){survivor, keep, trace});
    return true;
}
