// The references that threads hold. The collector's workers visit several stacks at once.
//
// A young collection passes over a stack that has not run since it was last found to hold no young object. A thread
// overwrites its `is_safe` whenever it runs, so collections keep what they know about it there, at no cost to the
// thread.
#include "runtime/frames/stack_roots.h"

#include "base/counters.h"
#include "runtime/bytecode/slot_types.h"
#include "runtime/frames/compiled_frame.h"
#include "runtime/objects/handles.h"

#define USUAL_FRAME_SLOTS 512

// The values of Thread.is_safe, other than zero.
typedef enum {
    STACK_USED = 1, // The thread has run since the last collection.
    STACK_IDLE,
    STACK_SETTLED, // It is idle, holds no young object, and its code is marked as suspended.
} StackState;

typedef struct {
    Thread *thread;
    uint32_t state;
    bool has_young_objects; // Known only if it is idle.
} VisitedThread;

typedef struct {
    CollectionKind kind;
    RootVisitor *visit;
} Pass;

// Those whose stacks the latest pass has visited.
static VEC(VisitedThread) visited;

// A visitor has no context.
static _Thread_local struct {
    RootVisitor *visit;
    bool has_seen_young;
} watched __attribute__((tls_model("initial-exec")));

static void visit_typed(Value *slots, const BasicType *types, ptrdiff_t count, RootVisitor *visit) {
    for (ptrdiff_t i = 0; i < count; i++)
        if (types[i] == T_REF) visit(&slots[i].ref);
}

static void visit_interpreted(const Frame *frame, RootVisitor *visit) {
    const int max_locals = frame->method->max_locals;
    const size_t slot_count = (size_t)max_locals + frame->method->max_stack + 1;
    BasicType usual_types[USUAL_FRAME_SLOTS];
    AUTO_FREE BasicType *more_types =
        slot_count > USUAL_FRAME_SLOTS ? memory_zeroed(slot_count * sizeof(BasicType)) : NULL;
    BasicType *slot_types = more_types ? more_types : usual_types;
    const int depth = slot_types_at(frame->method, frame_bci(frame), slot_types);
    Value *operands = frame_operands(frame);
    ASSERT(frame->sp - operands <= depth);
    visit_typed(operands, slot_types + max_locals, frame->sp - operands, visit);
    if (!frame->has_reference_locals) {
        visit_typed(frame_locals(frame), slot_types, max_locals, visit);
        return;
    }
    // A return address is odd.
    for (Value *slot = frame_reference_locals(frame); slot < operands; slot++)
        if (!(slot->j & 1)) visit(&slot->ref);
}

static void visit_native(const Frame *frame, RootVisitor *visit) {
    Value *slot = frame_locals(frame);
    for (const BasicType *type = frame->method->argument_types; *type != T_VOID; slot += type_slots(*type++))
        if (*type == T_REF) visit(&slot->ref);
}

static void visit_frame(const Frame *frame, CollectionKind kind, RootVisitor *visit) {
    if (frame->kind == FRAME_INTERPRETED) visit_interpreted(frame, visit);
    if (frame->kind == FRAME_NATIVE) visit_native(frame, visit);
    if (kind == COLLECTION_FULL) {
        // A running method keeps its class alive. The class's own pointer is updated with the weak roots.
        Object *mirror = class_mirror(frame->method->holder);
        visit(&mirror);
    }
}

typedef struct {
    CollectionKind kind;
    RootVisitor *visit;
    bool is_suspended;
    uint64_t moved_count;
} CompiledVisit;

static void visit_compiled(JavaStack *stack, const CompiledFrame *frame, void *context) {
    CompiledVisit *compiled = context;
    // Many stacks run the same code, and workers would fight over its cache line if each of them wrote to it.
    if (!frame->code->is_active) frame->code->is_active = true;
    if (compiled->is_suspended && !frame->code->is_suspended) frame->code->is_suspended = true;
    compiled->moved_count += compiled_frame_visit_roots(frame, compiled->visit);
    if (compiled->kind == COLLECTION_FULL) compiled_frame_keep_alive(frame, compiled->visit);
}

static void visit_stack(JavaStack *stack, bool is_suspended, CollectionKind kind, RootVisitor *visit) {
    for (const Frame *frame = stack->top_frame; frame; frame = frame->caller)
        if (frame->kind == FRAME_INTERPRETED || frame->kind == FRAME_NATIVE) visit_frame(frame, kind, visit);
    CompiledVisit compiled = {kind, visit, is_suspended};
    compiled_frames_each(stack, visit_compiled, &compiled);
    COUNT_BY("gc.moved_under_compiled_frames", compiled.moved_count);

    for (HeldLock *lock = stack->locks; lock < stack->lock_top; lock++) {
        Object *object = ref_decode(lock->object);
        visit(&object);
        lock->object = ref_encode(object);
    }
    handles_visit_local(&stack->handles, visit);
}

static void visit_and_watch(Object **slot) {
    watched.visit(slot);
    watched.has_seen_young |= heap_is_young(*slot);
}

bool stack_roots_visit_suspended(JavaStack *stack, CollectionKind kind, RootVisitor *visit) {
    watched.visit = visit;
    watched.has_seen_young = false;
    visit_stack(stack, true, kind, visit_and_watch);
    return watched.has_seen_young;
}

static void visit_thread_stack(size_t index, void *context) {
    const Pass *pass = context;
    VisitedThread *entry = &visited.items[index];
    if (entry->state >= STACK_IDLE)
        entry->has_young_objects = stack_roots_visit_suspended(&entry->thread->stack, pass->kind, pass->visit);
    else
        visit_stack(&entry->thread->stack, false, pass->kind, pass->visit);
}

// Other threads may have set some of these.
static void visit_thread_fields(Thread *thread, RootVisitor *visit) {
    VEC_EACH (object, &thread->jni_locks) visit(object);
    visit(&thread->object);
    visit(&thread->current);
    visit(&thread->scoped_value_cache);
    visit(&thread->exception);
    visit(&thread->async_exception);
    visit(&thread->awaited);
}

void stack_roots_visit_threads(CollectionKind kind, RootVisitor *visit) {
    visited.count = 0;
    THREAD_EACH (thread) {
        visit_thread_fields(thread, visit);
        const uint32_t state = thread->is_safe;
        if (kind == COLLECTION_FULL || state != STACK_SETTLED) vec_push(&visited, (VisitedThread){thread, state});
    }
    COUNT_BY("gc.stack_visits", visited.count);
    heap_visit_in_parallel(visited.count, visit_thread_stack, &(Pass){kind, visit});
}

void stack_roots_collection_finished(void) {
    VEC_EACH (entry, &visited) {
        if (!entry->state || entry->has_young_objects) continue;
        // The exchange fails if the thread has woken meanwhile, and is waiting to run.
        const uint32_t next = entry->state == STACK_USED ? STACK_IDLE : STACK_SETTLED;
        atomic_compare_exchange_strong(&entry->thread->is_safe, &entry->state, next);
    }
}
