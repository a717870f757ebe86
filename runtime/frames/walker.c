// The one stack walker.
#include "runtime/frames/walker.h"

#include "base/arena.h"
#include "runtime/bytecode/slot_types.h"
#include "runtime/frames/compiled_frame.h"

Walker walker_start_at(const JavaStack *stack) {
    static const JavaStack empty;
    return stack ? (Walker){.stack = stack, .first_lock = stack_lock_depth(stack)} : (Walker){.stack = &empty};
}

Walker walker_start(const Thread *thread) {
    return walker_start_at(&thread->stack);
}

Walker walker_start_interrupted(void *pc, void *frame_pointer) {
    Walker walker = walker_start(thread_current());
    // The interrupted frame is not at a site, so only its callers can be read.
    if (code_find(pc)) walker.interrupted_frame = frame_pointer;
    return walker;
}

static const Location *scope_locations(const Walker *walker) {
    return &walker->compiled.code->locations[walker->scope->first_location];
}

static bool yield_scope(Walker *walker, uint32_t index) {
    const CodeScope *scope = walker->scope = &walker->compiled.code->scopes[index];
    walker->method = scope->method;
    walker->bci = scope->bci;
    walker->is_compiled = true;
    walker->lock_count = 0;
    const Location *locks = scope_locations(walker) + scope->method->max_locals + scope->stack_depth;
    for (int i = 0; i < scope->lock_count; i++) walker->lock_count += locks[i].kind == LOCATION_DEAD;
    walker->first_lock -= walker->lock_count;
    return true;
}

static bool yield_frame(Walker *walker) {
    const Frame *frame = walker->frame;
    walker->method = frame->method;
    walker->bci = frame->kind == FRAME_NATIVE ? -1 : frame_bci(frame);
    walker->is_compiled = false;
    walker->lock_count = walker->first_lock - frame->lock_base;
    walker->first_lock = frame->lock_base;
    return true;
}

bool walker_next(Walker *walker) {
    const JavaStack *stack = walker->stack;
    CompiledFrame *compiled = &walker->compiled;
    if (UNLIKELY(walker->interrupted_frame)) {
        void **callee = walker->interrupted_frame;
        walker->interrupted_frame = NULL;
        if (compiled_frame_above(stack, callee, compiled)) return yield_scope(walker, compiled->site->scope);
    } else if (walker->is_compiled) {
        if (walker->scope->caller != NO_SCOPE) return yield_scope(walker, walker->scope->caller);
        if (compiled_frame_step(stack, compiled)) return yield_scope(walker, compiled->site->scope);
    }
    for (Frame *frame = walker->frame ? walker->frame->caller : stack->top_frame; frame; frame = frame->caller) {
        walker->frame = frame;
        if (frame->kind == FRAME_INTERPRETED || frame->kind == FRAME_NATIVE) return yield_frame(walker);
        if (compiled_frame_of_exit(stack, frame, compiled)) return yield_scope(walker, compiled->site->scope);
    }
    walker->is_compiled = false;
    if (!stack_caller(stack)) return false;
    *walker = walker_start_at(stack_caller(stack));
    return walker_next(walker);
}

int walker_stack_depth(const Walker *walker) {
    return walker->is_compiled ? walker->scope->stack_depth : (int)(walker->frame->sp - frame_operands(walker->frame));
}

BasicType walker_read_slot(const Walker *walker, int index, Value *value) {
    Method *method = walker->method;
    if (walker->is_compiled) {
        const Location location = scope_locations(walker)[index];
        if (location.kind == LOCATION_DEAD || location.kind == LOCATION_VIRTUAL) return T_VOID;
        *value = compiled_frame_read(&walker->compiled, location);
        return location.type;
    }
    const Frame *frame = walker->frame;
    const bool is_local = index < method->max_locals;
    if (frame->kind == FRAME_NATIVE || (is_local && frame->has_reference_locals)) return T_VOID;
    SCOPED_ARENA(arena);
    BasicType *types = arena_array(&arena, BasicType, method->max_locals + method->max_stack);
    slot_types_at(method, walker->bci, types);
    *value = is_local ? frame_locals(frame)[index] : frame_operands(frame)[index - method->max_locals];
    return types[index];
}
