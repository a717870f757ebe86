// The first half of a full collection: sets a bit for every word of every reachable object.
// A task is an object. Looking at its mark would miss the cache, so that waits until its block has been prefetched.
#include "base/pages.h"
#include "gc/collect/blocks.h"
#include "gc/collect/collection.h"
#include "gc/spaces/cards.h"

// Objects wait in a queue this long between their prefetch and their first use.
#define PREFETCH_DISTANCE 16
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

// Returns false if the bits were set already.
ALWAYS_INLINE bool set_bits(Block *block, uint64_t bits, bool alone) {
    uint64_t before = __atomic_load_n(&block->live, __ATOMIC_RELAXED);
    if (alone)
        block->live = before | bits;
    else if (!(before & bits))
        before = __atomic_fetch_or(&block->live, bits, __ATOMIC_RELAXED);
    return !(before & bits);
}

static __attribute__((noinline)) void occupy_region(const void *address) {
    size_t index = region_index(address);
    pages_populate(heap.blocks + (index * REGION_BLOCKS), REGION_BLOCKS * sizeof(Block));
    region_is_occupied[index] = true;
}

// Returns false if the object was marked already.
ALWAYS_INLINE bool mark_words(Object *object, const Layout *layout, bool alone) {
    size_t size = scan_size(object, layout), words = size / OBJECT_ALIGNMENT;
    Block *block = block_of(object);
    unsigned first = word_in_block(object);
    if (UNLIKELY(!is_in_occupied_region(object))) occupy_region(object);
    if (!set_bits(block, low_bits(words) << first, alone)) return false;
    if (LIKELY(first + words <= BLOCK_WORDS)) return true;

    // Only an array that is aligned now can be kept so without moving up.
    if (needs_alignment(layout, size) && !alignment_padding(object)) {
        block->has_aligned = true;
        block->aligned_at = (uint8_t)first;
    }
    for (words -= BLOCK_WORDS - first; words; words -= block->continued) {
        if (UNLIKELY(!is_in_occupied_region(block_start(++block)))) occupy_region(block_start(block));
        block->continued = (uint8_t)MIN(words, BLOCK_WORDS);
        set_bits(block, low_bits(words), alone || words >= BLOCK_WORDS);
    }
    return true;
}

ALWAYS_INLINE void mark_object(Worker *worker, TaskStack *tasks, Object *object, bool alone) {
    if (is_marked(object)) return;
    const Layout *layout = object_layout(object);
    if (!mark_words(object, layout, alone)) return;
    if (UNLIKELY(layout->unloadable) && !is_marked(layout->mirror)) push_object(tasks, layout->mirror);
    scan_fields(object, layout, push_slots, tasks);
    if (LIKELY(!layout_is_reference(layout))) return;
    Object *referent = ref_decode(*referent_slot(object));
    if (referent && !is_marked(referent) && !references_discover(worker, object)) push_object(tasks, referent);
}

ALWAYS_INLINE void mark_objects(Worker *worker, bool alone) {
    TaskStack tasks = worker->tasks;
    Object *queue[PREFETCH_DISTANCE];
    for (unsigned taken = 0, done = 0;; done++) {
        while (taken - done < PREFETCH_DISTANCE && taken < TASKS_PER_STEP && tasks_top_is(&tasks, TASK_ITEM)) {
            Object *object = tasks_pop_item(&tasks);
            __builtin_prefetch(object);
            __builtin_prefetch(&OBJECT_FIELD(char, object, LIKELY_FIELD_BYTES));
            __builtin_prefetch(block_of(object), 1);
            queue[taken++ % PREFETCH_DISTANCE] = object;
        }
        if (done == taken) break;
        mark_object(worker, &tasks, queue[done % PREFETCH_DISTANCE], alone);
    }
    worker->tasks = tasks;
}

static void mark_step(Worker *worker) {
    if (UNLIKELY(deadline) && clock_nanos() > deadline) {
        is_abandoned = true;
        while (tasks_top_is(&worker->tasks, TASK_ITEM) || tasks_top_is(&worker->tasks, TASK_SLOTS)) worker->tasks.top--;
        return;
    }
    if (tasks_top_is(&worker->tasks, TASK_SLOTS)) {
        Range slice = tasks_pop_range(&worker->tasks, SLICE_SLOTS);
        push_slots(&worker->tasks, slice.start, slice.count);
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
