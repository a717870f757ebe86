// The young collection: copies live objects out of Eden and one survivor space.
//
// A task is a slot that points to an object to be moved. Taking tasks from a stack copies depth first, so an object
// lands beside its first child and a list ends up in order. Dirty cards and long arrays are ranges on the same stack.
// But each step of that order waits for memory. Only where objects are promoted, and so stay, is it kept strictly. The
// slots of other survivors pass through a short queue, which lets the processor fetch several objects at once.
//
// A moved object's header is replaced by its new address plus one. Workers that race for an object each take room in
// their own buffer, and the one whose compare-and-swap fails gives it back. The winner copies afterwards, since others
// need only the address. The room for a large object cannot be given back, so there the race is to reserve its header.
// Nothing reads the elements of a primitive array during a collection, so the largest are copied last, by all workers.
#include "base/flags.h"
#include "base/pages.h"
#include "base/vec.h"
#include "gc/collect/collection.h"
#include "gc/collect/tenuring.h"
#include "gc/spaces/cards.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

#define FORWARDED 1
// The header of a large object while a worker finds a place for it.
#define RESERVED FORWARDED
#define HEADER_AGE_SHIFT (32 + STATUS_AGE_SHIFT)

// The workers' unfilled buffers take at most this fraction of a survivor space, unless they would get too small.
#define BUFFER_WASTE_DIVISOR 8
#define SMALLEST_BUFFER_BYTES (8 * KIB)
#define LARGEST_BUFFER_BYTES (32 * KIB)
// Larger objects, which include all aligned arrays, are claimed one by one.
#define LARGEST_BUFFERED_BYTES HEAP_INLINE_ALLOCATION_LIMIT
#define LARGEST_INLINE_COPY 128
#define SMALLEST_LATE_COPY (64 * KIB)

#define QUEUED_SLOTS 8
// An object may cross into the next cache line, and what it refers to was often made just before or after it.
#define NEIGHBOUR_BYTES 56
#define COPY_PREFETCH_BYTES 512

#define CARDS_PER_TASK 4096
#define DIRTY_CARDS_PER_STEP 16
// Most slots of a long array tend to be null or old, so they are first tested this many at a time.
#define GROUPED_SLOTS 8
#define EMPTY_SLICES_PER_STEP 32

typedef struct {
    char *top, *end;
} Buffer;

typedef struct {
    _Alignas(CACHE_LINE_BYTES) Buffer survivor;
    Buffer old;
    unsigned tenuring_age; // Zero once the survivor space is full.
    Survivors copied;
} Copier;

// The references that point into the spaces being emptied.
typedef struct {
    uint32_t first, count;
} Condemned;

// What the hot loop keeps in registers.
typedef struct {
    TaskStack tasks;
    Condemned condemned;
    Worker *worker;
    Copier *copier;
} Scan;

// Elements that have yet to be copied, within one huge page of their destination.
typedef struct {
    char *to;
    const char *from;
    size_t size;
} LateCopy;

static Copier copiers[MAX_WORKERS];
static VEC(LateCopy) late_copies;
static Condemned condemned;
static size_t buffer_bytes;

ALWAYS_INLINE bool is_condemned(Condemned range, Ref ref) {
    return ref.bits - range.first < range.count;
}

ALWAYS_INLINE _Atomic uint64_t *header_of(Object *object) {
    return (_Atomic uint64_t *)object;
}

ALWAYS_INLINE Scan begin_scan(Worker *worker) {
    return (Scan){worker->tasks, condemned, worker, &copiers[worker - workers]};
}

ALWAYS_INLINE void end_scan(const Scan *scan) {
    scan->worker->tasks = scan->tasks;
}

ALWAYS_INLINE void push_slots(void *context, Ref *slots, size_t count) {
    Scan *scan = context;
    if (UNLIKELY(count > SLICE_SLOTS)) {
        scan->tasks = tasks_with_range(scan->tasks, (Range){TASK_SLOTS, slots, count});
        return;
    }
    tasks_reserve(&scan->tasks, count);
    // Whether a field is null is hard to predict, so this does not branch on it.
#pragma clang loop unroll(disable)
    for (Ref *slot = slots + count; slot-- != slots;) {
        Ref ref = *slot;
        bool wanted = is_condemned(scan->condemned, ref);
        const char *fetched = wanted ? (const char *)ref_decode(ref) : (const char *)slot;
        __builtin_prefetch(fetched, 1);
        __builtin_prefetch(fetched + NEIGHBOUR_BYTES, 1);
        __builtin_prefetch(fetched - NEIGHBOUR_BYTES, 1);
        *scan->tasks.top = (uintptr_t)slot;
        scan->tasks.top += wanted;
    }
}

ALWAYS_INLINE bool has_condemned(Condemned range, const Ref *group) {
    typedef uint32_t Group __attribute__((vector_size(GROUPED_SLOTS * sizeof(Ref)), aligned(sizeof(Ref)), may_alias));
    return __builtin_reduce_or(*(const Group *)group - range.first < range.count);
}

ALWAYS_INLINE void push_sparse_slots(Scan *scan, Ref *slots, size_t count) {
    for (; count >= GROUPED_SLOTS; count -= GROUPED_SLOTS) {
        Ref *group = slots + count - GROUPED_SLOTS;
        if (has_condemned(scan->condemned, group)) push_slots(scan, group, GROUPED_SLOTS);
    }
    push_slots(scan, slots, count);
}

static void retire_buffer(Buffer *buffer) {
    heap_fill(buffer->top, (size_t)(buffer->end - buffer->top));
    *buffer = (Buffer){0};
}

// Returns NULL if the space is full.
static char *claim_copy(Space *space, Buffer *buffer, const Layout *layout, size_t size) {
    if (size > LARGEST_BUFFERED_BYTES) {
        Claim claim = space_claim(space, size, needs_alignment(layout, size));
        if (claim.start) heap_fill(claim.start - claim.padding, claim.padding);
        return claim.start;
    }
    if (size > (size_t)(buffer->end - buffer->top)) {
        Claim claim = space_claim_buffer(space, size, buffer_bytes);
        if (!claim.start) return NULL;
        retire_buffer(buffer);
        *buffer = (Buffer){claim.start, claim.start + claim.size};
    }
    buffer->top += size;
    return buffer->top - size;
}

static __attribute__((noinline)) char *place_slowly(Copier *copier, const Layout *layout, size_t size, bool young) {
    // A large array would crowd the other survivors out, and is dear to copy again.
    if (young && size <= space_capacity(heap.to) / 4) {
        char *copy = claim_copy(heap.to, &copier->survivor, layout, size);
        if (copy) return copy;
        if (size <= LARGEST_BUFFERED_BYTES) copier->tenuring_age = 0;
    }
    char *copy = claim_copy(&heap.old, &copier->old, layout, size);
    CHECK(copy);
    return copy;
}

ALWAYS_INLINE char *place(Copier *copier, const Layout *layout, size_t size, unsigned age) {
    bool young = age < copier->tenuring_age;
    Buffer *buffer = young ? &copier->survivor : &copier->old;
    char *copy = buffer->top;
    if (UNLIKELY(size > LARGEST_BUFFERED_BYTES || size > (size_t)(buffer->end - copy)))
        return place_slowly(copier, layout, size, young);
    buffer->top = copy + size;
    return copy;
}

static __attribute__((noinline)) void take_back(Copier *copier, char *copy) {
    (copy >= heap.young_start ? &copier->survivor : &copier->old)->top = copy;
}

static __attribute__((noinline)) Object *await_forwarding(Object *object) {
    while (*header_of(object) == RESERVED) sched_yield();
    return (Object *)(*header_of(object) - FORWARDED);
}

static __attribute__((noinline)) void copy_later(char *copy, const char *array, size_t size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    memcpy(copy, array, sizeof(Array));
    pthread_mutex_lock(&lock);
    for (size_t done = sizeof(Array), piece; done < size; done += piece) {
        piece = MIN(size - done, HUGE_PAGE_BYTES - ((uintptr_t)(copy + done) % HUGE_PAGE_BYTES));
        vec_push(&late_copies, (LateCopy){copy + done, array + done, piece});
    }
    pthread_mutex_unlock(&lock);
}

static void copy_late(size_t index, void *unused) {
    const LateCopy *late = &late_copies.items[index];
    memcpy(late->to, late->from, late->size);
}

// May leave the header out.
ALWAYS_INLINE void copy_body(char *copy, const char *object, const Layout *layout, size_t size) {
    if (UNLIKELY(size > LARGEST_INLINE_COPY)) {
        if (size >= SMALLEST_LATE_COPY && layout->kind == LAYOUT_PRIMITIVE_ARRAY)
            copy_later(copy, object, size);
        else
            memcpy(copy, object, size);
        return;
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (ptrdiff_t offset = (ptrdiff_t)size - 16; offset >= 0; offset -= 16) memcpy(copy + offset, object + offset, 16);
}

ALWAYS_INLINE void scan_copy(Scan *scan, Object *copy, const Layout *layout) {
    scan_fields(copy, layout, push_slots, scan);
    if (LIKELY(!layout_is_reference(layout))) return;
    Ref *referent = referent_slot(copy);
    if (is_condemned(scan->condemned, *referent) && !references_discover(scan->worker, copy))
        tasks_push(&scan->tasks, (uintptr_t)referent);
}

// Returns the object's new address.
ALWAYS_INLINE Object *evacuate(Scan *scan, Object *object, bool alone) {
    uint64_t header = atomic_load_explicit(header_of(object), memory_order_relaxed);
    if (!alone && UNLIKELY(header == RESERVED)) return await_forwarding(object);
    if (header & FORWARDED) return (Object *)(header - FORWARDED);
    const Layout *layout = (const Layout *)(uintptr_t)(uint32_t)header;
    size_t size = scan_size(object, layout);
    unsigned age = (header >> HEADER_AGE_SHIFT) % AGE_COUNT;
    bool reserves = !alone && UNLIKELY(size > LARGEST_BUFFERED_BYTES);
    if (reserves && !atomic_compare_exchange_strong(header_of(object), &header, RESERVED))
        return await_forwarding(object);
    char *copy = place(scan->copier, layout, size, age);
    if (alone || reserves) {
        atomic_store_explicit(header_of(object), (uintptr_t)copy + FORWARDED, memory_order_relaxed);
    } else if (UNLIKELY(!atomic_compare_exchange_strong(header_of(object), &header, (uintptr_t)copy + FORWARDED))) {
        take_back(scan->copier, copy);
        return (Object *)(header - FORWARDED);
    }
    // A compare-and-swap waits for earlier stores, so those to the next copies must not miss the cache.
    __builtin_prefetch(copy + size + COPY_PREFETCH_BYTES, 1);
    copy_body(copy, (const char *)object, layout, size);

    if (copy >= heap.young_start) {
        scan->copier->copied.kept[age] += size;
        header += (uint64_t)(age < AGE_COUNT - 1) << HEADER_AGE_SHIFT;
    } else {
        scan->copier->copied.promoted_at_age_one += age == 1 ? size : 0;
        old_record_object(copy, size);
    }
    memcpy(copy, &header, sizeof header);
    scan_copy(scan, (Object *)copy, layout);
    return (Object *)copy;
}

typedef struct {
    Ref *slots[QUEUED_SLOTS];
    unsigned added, taken;
    int budget; // How many more tasks this step may take from the stack.
} SlotQueue;

// Returns NULL when the step is over.
ALWAYS_INLINE Ref *next_slot(TaskStack *tasks, SlotQueue *queue) {
    while (queue->added - queue->taken < QUEUED_SLOTS && queue->budget && tasks_top_is(tasks, TASK_ITEM)) {
        queue->budget--;
        Ref *slot = tasks_pop_item(tasks);
        if ((char *)slot < heap.young_start) return slot;
        queue->slots[queue->added++ % QUEUED_SLOTS] = slot;
    }
    return queue->added == queue->taken ? NULL : queue->slots[queue->taken++ % QUEUED_SLOTS];
}

ALWAYS_INLINE void evacuate_slots(Worker *worker, bool alone) {
    Scan scan = begin_scan(worker);
    SlotQueue queue = {.budget = TASKS_PER_STEP};
    for (Ref *slot; (slot = next_slot(&scan.tasks, &queue));) {
        Object *copy = evacuate(&scan, ref_decode(*slot), alone);
        *slot = ref_encode(copy);
        if ((char *)slot < heap.young_start && (char *)copy >= heap.young_start) card_mark(slot);
    }
    end_scan(&scan);
}

typedef struct {
    Scan scan;
    Ref *start, *end;
} CardScan;

ALWAYS_INLINE void push_slots_on_cards(void *context, Ref *slots, size_t count) {
    CardScan *cards = context;
    Ref *start = MAX(slots, cards->start), *end = MIN(slots + count, cards->end);
    if (start < end) push_sparse_slots(&cards->scan, start, (size_t)(end - start));
}

// Cleans the first few dirty cards of a range, notes their indexes and puts the rest of the range back.
static unsigned take_dirty_cards(TaskStack *tasks, size_t dirty[DIRTY_CARDS_PER_STEP]) {
    Range range = tasks_pop_range(tasks, CARDS_PER_TASK);
    uint8_t *card = card_table + card_index(range.start);
    const uint8_t *limit = card + range.count;
    unsigned count = 0;
    while (count < DIRTY_CARDS_PER_STEP && (card = memchr(card, CARD_DIRTY, (size_t)(limit - card)))) {
        dirty[count] = (size_t)(card - card_table);
        __builtin_prefetch(&heap.card_objects[dirty[count]]);
        for (size_t offset = 0; offset < CARD_BYTES; offset += CACHE_LINE_BYTES)
            __builtin_prefetch(card_start(dirty[count]) + offset);
        count++;
        *card++ = 0;
    }
    if (count) cards_note_dirty(range.start);
    if (card)
        *tasks = tasks_with_range(*tasks, (Range){TASK_CARDS, card_start((size_t)(card - card_table)), limit - card});
    return count;
}

// Pushes the slots of a few dirty cards, whose cache misses overlap. A card is dirtied again when one of its slots
// turns out to stay young. An old Reference holds its referent strongly here.
static void scan_cards(Worker *worker) {
    size_t dirty[DIRTY_CARDS_PER_STEP];
    unsigned count = take_dirty_cards(&worker->tasks, dirty);
    for (unsigned i = 0; i < count; i++) __builtin_prefetch(ref_decode(heap.card_objects[dirty[i]]));
    CardScan cards = {begin_scan(worker)};
    while (count--) {
        cards.start = (Ref *)card_start(dirty[count]);
        cards.end = (Ref *)card_start(dirty[count] + 1);
        Object *object = ref_decode(heap.card_objects[dirty[count]]);
        for (; (Ref *)object < cards.end; object = scan_next(object))
            if (object->layout) scan_all_fields(object, push_slots_on_cards, &cards);
    }
    end_scan(&cards.scan);
}

static void scan_slices(Worker *worker) {
    for (int i = 0; i < EMPTY_SLICES_PER_STEP && tasks_top_is(&worker->tasks, TASK_SLOTS); i++) {
        Range slice = tasks_pop_range(&worker->tasks, SLICE_SLOTS);
        Scan scan = begin_scan(worker);
        push_sparse_slots(&scan, slice.start, slice.count);
        end_scan(&scan);
    }
}

static void step(Worker *worker) {
    if (tasks_top_is(&worker->tasks, TASK_CARDS))
        scan_cards(worker);
    else
        scan_slices(worker);
    if (worker->is_alone)
        evacuate_slots(worker, true);
    else
        evacuate_slots(worker, false);
}

static void evacuate_root(Object **slot) {
    if (!is_condemned(condemned, ref_encode(*slot))) return;
    Scan scan = begin_scan(current_worker);
    *slot = evacuate(&scan, *slot, scan.worker->is_alone);
    end_scan(&scan);
}

static Object *survivor(Object *object) {
    if (!is_condemned(condemned, ref_encode(object))) return object;
    uint64_t header = atomic_load_explicit(header_of(object), memory_order_relaxed);
    return header & FORWARDED ? (Object *)(header - FORWARDED) : NULL;
}

static void update_weak_root(Object **slot) {
    *slot = survivor(*slot);
}

static void keep(Ref *slot) {
    tasks_push(&workers->tasks, (uintptr_t)slot);
}

static void finish_buffer(Space *space, Buffer *buffer) {
    if (buffer->end == space->top)
        space_set_top(space, buffer->top);
    else
        retire_buffer(buffer);
}

static void prepare(void) {
    const char *start = MIN(heap.eden.start, heap.from->start);
    const char *end = heap.from->start > heap.eden.start ? heap.from->top : heap.eden.top;
    condemned = (Condemned){ref_encode((const Object *)start).bits, (uint32_t)((end - start) >> REF_SHIFT)};
    for (int i = 0; i < flags.ParallelGCThreads; i++) copiers[i] = (Copier){.tenuring_age = tenuring_age()};
    size_t share = space_capacity(heap.to) / BUFFER_WASTE_DIVISOR / (size_t)flags.ParallelGCThreads;
    buffer_bytes = align_up(MIN(MAX(share, SMALLEST_BUFFER_BYTES), LARGEST_BUFFER_BYTES), PAGE_BYTES);

    // Promotion may pass the capacity, and starts on a fresh card so that no card is scanned while it is filled.
    heap.old.end = heap.young_start;
    Claim gap = space_claim(&heap.old, -(uintptr_t)heap.old.top % CARD_BYTES, false);
    heap_fill(gap.start, gap.size);
}

static void push_cards(const char *top) {
    for (char *start = heap.old.start, *end; start < top; start = end) {
        end = (char *)MIN(align_up((uintptr_t)start + 1, CARD_GROUP_BYTES), (uintptr_t)top);
        if (cards_are_sealed(start)) continue;
        Range cards = {TASK_CARDS, start, (size_t)(end - start) / CARD_BYTES};
        workers->tasks = tasks_with_range(workers->tasks, cards);
    }
}

static void finish_copiers(void) {
    Survivors total = {0};
    for (Copier *copier = copiers; copier < copiers + flags.ParallelGCThreads; copier++) {
        finish_buffer(heap.to, &copier->survivor);
        finish_buffer(&heap.old, &copier->old);
        for (unsigned age = 0; age < AGE_COUNT; age++) total.kept[age] += copier->copied.kept[age];
        total.promoted_at_age_one += copier->copied.promoted_at_age_one;
    }
    tenuring_adapt(&total);
}

void young_collect(void) {
    prepare();
    const char *scanned_top = heap.old.top;
    push_cards(scanned_top);
    work_set_step(step);
    roots_visit(COLLECTION_YOUNG, evacuate_root);
    work_run();
    references_process(&(Tracer){survivor, keep, work_run});
    work_each(late_copies.count, copy_late, NULL);
    vec_free(&late_copies);
    heap.host.visit_weak_roots(COLLECTION_YOUNG, update_weak_root);
    finish_copiers();
    cards_seal_clean(scanned_top);
}
