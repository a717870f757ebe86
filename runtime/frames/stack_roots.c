// The references that a thread holds.
#include "runtime/frames/stack_roots.h"

#include "base/counters.h"
#include "runtime/bytecode/slot_types.h"
#include "runtime/frames/compiled_frame.h"
#include "runtime/objects/handles.h"

// Roots are visited by one thread at a time, so one buffer serves.
static BasicType slot_types[2 * (UINT16_MAX + 1)];

static void visit_typed(Value *slots, const BasicType *types, ptrdiff_t count, RootVisitor *visit) {
    for (ptrdiff_t i = 0; i < count; i++)
        if (types[i] == T_REF) visit(&slots[i].ref);
}

static void visit_interpreted(const Frame *frame, RootVisitor *visit) {
    const int max_locals = frame->method->max_locals;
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
    RootVisitor *visit;
    bool is_suspended;
    uint64_t moved_count;
} CompiledVisit;

static void visit_compiled(JavaStack *stack, const CompiledFrame *frame, void *context) {
    CompiledVisit *compiled = context;
    frame->code->is_active = true;
    frame->code->is_suspended |= compiled->is_suspended;
    compiled->moved_count += compiled_frame_visit_roots(frame, compiled->visit);
}

static void visit_stack(JavaStack *stack, bool is_suspended, CollectionKind kind, RootVisitor *visit) {
    for (const Frame *frame = stack->top_frame; frame; frame = frame->caller)
        if (frame->kind == FRAME_INTERPRETED || frame->kind == FRAME_NATIVE) visit_frame(frame, kind, visit);
    CompiledVisit compiled = {visit, is_suspended};
    compiled_frames_each(stack, visit_compiled, &compiled);
    COUNT_BY("gc.moved_under_compiled_frames", compiled.moved_count);

    for (HeldLock *lock = stack->locks; lock < stack->lock_top; lock++) {
        Object *object = ref_decode(lock->object);
        visit(&object);
        lock->object = ref_encode(object);
    }
    handles_visit_local(&stack->handles, visit);
}

void stack_roots_visit_suspended(JavaStack *stack, CollectionKind kind, RootVisitor *visit) {
    visit_stack(stack, true, kind, visit);
}

void stack_roots_visit(Thread *thread, CollectionKind kind, RootVisitor *visit) {
    visit_stack(&thread->stack, false, kind, visit);
    VEC_EACH (object, &thread->jni_locks) visit(object);
    visit(&thread->object);
    visit(&thread->current);
    visit(&thread->scoped_value_cache);
    visit(&thread->exception);
    visit(&thread->async_exception);
    visit(&thread->awaited);
}
