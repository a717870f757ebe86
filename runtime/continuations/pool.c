// The stacks of continuations.
//
// They are cut from large mappings, without guard pages, of which a process can have only some 30,000. Each has as much
// address space as a thread's, and memory only for what it touches. Its native stack grows down, and its slots up, from
// the same point inside a page, so a continuation with a few dozen frames takes that one page.
#include "runtime/continuations/pool.h"

#include "base/counters.h"
#include "base/flags.h"
#include "base/pages.h"
#include "runtime/code/assumptions.h"
#include "runtime/threads/stack_limits.h"

#include <sys/mman.h>

#define BATCH_SIZE 256
#define MOST_BATCHES 65536
// With a larger -Xss, address space would run out before memory did.
#define MOST_FRAME_BYTES (64 * MIB)
// The slots' share of the first page.
#define FIRST_SLOT_BYTES 1280
#define FIRST_LOCKS 4
#define FIRST_HANDLES 6
// This many spare stacks keep their memory, and a young collection takes it from this many more.
#define SPARES_KEPT 1024
#define SPARES_TRIMMED_WHEN_YOUNG 256
// A dead continuation fills little of the heap, so their number must prompt collections too.
#define FEWEST_BEFORE_COLLECTION 65536

typedef struct {
    char *memory;
    Continuation items[BATCH_SIZE];
} Batch;

static Batch *batches[MOST_BATCHES];

static struct {
    pthread_mutex_t mutex;
    uint32_t size;
    VEC(Continuation *) spare, trimmed;
    uint32_t collection_threshold;
} pool = {PTHREAD_MUTEX_INITIALIZER, .collection_threshold = FEWEST_BEFORE_COLLECTION};

static size_t frame_bytes(void) {
    return MIN((size_t)flags.ThreadStackSize * KIB, MOST_FRAME_BYTES);
}

static size_t native_bytes(void) {
    return stack_native_size(frame_bytes());
}

static size_t extent(void) {
    return native_bytes() + stack_slots_size(frame_bytes());
}

static char *memory_of(const Continuation *continuation) {
    return batches[continuation->index / BATCH_SIZE]->memory + (continuation->index % BATCH_SIZE * extent());
}

Continuation *continuation_at(uint32_t index) {
    return &batches[index / BATCH_SIZE]->items[index % BATCH_SIZE];
}

uint32_t continuation_pool_size(void) {
    return pool.size;
}

static bool add_batch(void) {
    char *memory = pool.size < BATCH_SIZE * MOST_BATCHES ? pages_allocate(BATCH_SIZE * extent()) : NULL;
    if (!memory) return false;
    madvise(memory, BATCH_SIZE * extent(), MADV_NOHUGEPAGE);
    Batch *batch = batches[pool.size / BATCH_SIZE] = memory_zeroed(sizeof(Batch));
    batch->memory = memory;
    return true;
}

static Continuation *add_continuation(void) {
    if (pool.size % BATCH_SIZE == 0 && !add_batch()) return NULL;
    COUNT("continuations.stacks");
    Continuation *continuation = continuation_at(pool.size);
    continuation->index = pool.size++;
    return continuation;
}

static uint32_t count_in_use(void) {
    return pool.size - pool.spare.count - pool.trimmed.count;
}

// Says whether to collect first, to one thread only.
static Continuation *take(bool *should_collect) {
    Continuation *continuation = NULL;
    pthread_mutex_lock(&pool.mutex);
    *should_collect = count_in_use() >= pool.collection_threshold;
    if (*should_collect) {
        pool.collection_threshold *= 2;
    } else if (pool.spare.count) {
        continuation = vec_pop(&pool.spare);
    } else {
        continuation = pool.trimmed.count ? vec_pop(&pool.trimmed) : add_continuation();
    }
    pthread_mutex_unlock(&pool.mutex);
    return continuation;
}

static void set_up_stack(Continuation *continuation) {
    JavaStack *stack = &continuation->stack;
    char *memory = memory_of(continuation);
    stack_initialize(stack, FIRST_LOCKS, FIRST_HANDLES);
    stack->continuation = continuation;
    stack->native_end = (uintptr_t)memory;
    stack->native_limit = stack->native_end + NATIVE_STACK_RESERVE;
    stack->native_start = stack->native_end + native_bytes() - FIRST_SLOT_BYTES;
    stack->slots = (Value *)(memory + native_bytes() - FIRST_SLOT_BYTES);
    stack->slots_limit = stack->slots + frame_bytes() / sizeof(Value);
}

static Continuation *take_or_collect(void) {
    Continuation *continuation = thread_current()->spare_continuation;
    thread_current()->spare_continuation = NULL;
    if (continuation) return continuation;
    bool should_collect;
    while (continuation = take(&should_collect), should_collect) heap_collect(COLLECTION_FULL, "Continuation Stacks");
    return continuation;
}

Continuation *continuation_new(Handle owner, bool is_virtual_thread) {
    Continuation *continuation = take_or_collect();
    if (!continuation) return NULL;
    if (!continuation->stack.continuation) set_up_stack(continuation);
    continuation->stack.is_virtual_thread = is_virtual_thread;
    continuation->stack_pointer = continuation->stack.slots;
    continuation->invalidations_seen = assumptions_broken;
    continuation->owner = *owner;
    return continuation;
}

static void tear_down_stack(Continuation *continuation) {
    stack_finalize(&continuation->stack);
    continuation->stack = (JavaStack){0};
}

static void reset(Continuation *continuation) {
    if (continuation->stack.top_frame) tear_down_stack(continuation);
    continuation->stack.critical_sections = 0;
    continuation->state = CONTINUATION_FREE;
    continuation->owner = continuation->awaited = NULL;
}

void continuation_free(Continuation *continuation) {
    reset(continuation);
    pthread_mutex_lock(&pool.mutex);
    vec_push(&pool.spare, continuation);
    pthread_mutex_unlock(&pool.mutex);
}

void continuation_recycle(Continuation *continuation) {
    Thread *thread = thread_current();
    if (thread->spare_continuation) {
        continuation_free(continuation);
    } else {
        reset(continuation);
        thread->spare_continuation = continuation;
    }
}

void continuation_pool_trim(CollectionKind kind) {
    if (kind == COLLECTION_FULL) pool.collection_threshold = MAX(2 * count_in_use(), FEWEST_BEFORE_COLLECTION);
    uint32_t budget = kind == COLLECTION_FULL ? UINT32_MAX : SPARES_TRIMMED_WHEN_YOUNG;
    for (; budget && pool.spare.count > SPARES_KEPT; budget--) {
        Continuation *continuation = vec_pop(&pool.spare);
        if (continuation->stack.continuation) tear_down_stack(continuation);
        pages_discard(memory_of(continuation), extent());
        vec_push(&pool.trimmed, continuation);
    }
}
