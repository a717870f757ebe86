// How much of its two stacks a thread may use.
#include "runtime/threads/stack_limits.h"

#include "base/flags.h"
#include "base/pages.h"
#include "runtime/frames/frame.h"
#include "runtime/frames/walker.h"
#include "runtime/objects/handles.h"

#include <errno.h>
#include <link.h>
#include <sys/mman.h>

// What a @ReservedStackAccess method and its callees may take of either stack, and how deep they are looked for.
#define CRITICAL_RESERVE ((size_t)flags.StackReservedPages * PAGE_BYTES)
#define CRITICAL_DEPTH 16
// Deoptimization never checks the limit, and neither do the entry and exit frames around it.
#define SLOT_RESERVE (CRITICAL_RESERVE + (MAX_DEOPTIMIZED_SLOTS * sizeof(Value)) + (16 * KIB))
// Calls between tiers take more native stack than either tier's frames do, so it is twice as large, up to this much.
#define MOST_ROOM_FOR_TRANSITIONS (256 * MIB)
// A spare stack keeps the memory that it has touched.
#define SPARE_SLOT_STACKS 8
#define LARGEST_SPARE_BYTES (2 * MIB)

// The C library takes the thread-local variables of the program and its libraries out of each new stack.
static size_t thread_local_bytes;

static int add_thread_locals(struct dl_phdr_info *library, size_t unused, void *context) {
    for (int i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == PT_TLS) thread_local_bytes += library->dlpi_phdr[i].p_memsz;
    return 0;
}

static void measure_thread_locals(void) {
    dl_iterate_phdr(add_thread_locals, NULL);
}

size_t stack_native_size(size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, measure_thread_locals);
    return align_up(size + MIN(size, MOST_ROOM_FOR_TRANSITIONS) + thread_local_bytes, PAGE_BYTES) +
           NATIVE_STACK_RESERVE;
}

size_t stack_slots_size(size_t size) {
    return align_up(size, PAGE_BYTES) + SLOT_RESERVE;
}

void stack_initialize(JavaStack *stack, uint32_t lock_count, uint32_t handle_count) {
    stack->lock_top = stack->locks = (HeldLock *)memory_zeroed((lock_count + 1) * sizeof(HeldLock)) + 1;
    stack->lock_end = stack->locks + lock_count;
    handles_initialize_area(&stack->handles, handle_count);
}

void stack_finalize(JavaStack *stack) {
    handles_free_area(&stack->handles);
    vec_free(&stack->patched_returns);
    free(stack->locks - 1);
}

// Slot stacks of threads that have ended, all of the size that -Xss gives. Mapping one, touching it and unmapping it
// would be a good part of a short thread's life.
static Value *_Atomic spare_slots[SPARE_SLOT_STACKS];

static bool has_spare_size(const JavaStack *stack) {
    return stack->slots_size == stack_slots_size((size_t)flags.ThreadStackSize * KIB) &&
           stack->slots_size <= LARGEST_SPARE_BYTES;
}

static Value *map_slots(const JavaStack *stack) {
    for (int i = 0; i < SPARE_SLOT_STACKS && has_spare_size(stack); i++) {
        Value *spare = spare_slots[i] ? atomic_exchange(&spare_slots[i], NULL) : NULL;
        if (spare) return spare;
    }
    void *slots =
        mmap(NULL, stack->slots_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return slots == MAP_FAILED ? NULL : slots;
}

bool stack_allocate(JavaStack *stack, size_t size) {
    if (size > SIZE_MAX / 2) return false;
    stack->slots_size = stack_slots_size(size);
    stack->slots = map_slots(stack);
    if (!stack->slots) return false;
    stack->slots_limit = stack->slots + size / sizeof(Value);
    return true;
}

void stack_free(JavaStack *stack) {
    for (int i = 0; i < SPARE_SLOT_STACKS && has_spare_size(stack); i++)
        if (atomic_compare_exchange_strong(&spare_slots[i], &(Value *){NULL}, stack->slots)) return;
    munmap(stack->slots, stack->slots_size);
}

void stack_bind(JavaStack *stack) {
    pthread_attr_t attributes;
    void *end = NULL;
    size_t size = 0;
    const int error = pthread_getattr_np(pthread_self(), &attributes);
    // It allocates a set of processors.
    if (error == ENOMEM) memory_require(NULL, sizeof(cpu_set_t));
    CHECK(!error);
    pthread_attr_getstack(&attributes, &end, &size);
    pthread_attr_destroy(&attributes);
    stack->native_end = (uintptr_t)end;
    // A thread that kiln did not start may have less than the reserve.
    stack->native_limit = stack->native_end + MIN(NATIVE_STACK_RESERVE, size / 4 * 3);
}

bool stack_may_use_reserve(const Thread *thread, const Method *callee) {
    const JavaStack *stack = &thread->stack;
    const Value *slots_end = stack->top_frame->sp + (callee ? callee->max_locals + callee->max_stack : 0);
    if ((uintptr_t)__builtin_frame_address(0) + CRITICAL_RESERVE < stack->native_limit ||
        slots_end > stack->slots_limit + CRITICAL_RESERVE / sizeof(Value))
        return false;
    Walker walker = walker_start(thread);
    for (int depth = 0; depth < CRITICAL_DEPTH && walker_next(&walker); depth++)
        if (walker.method->hints & HINT_RESERVED_STACK) return true;
    return false;
}
