// Turns a compiled frame into the interpreter frames that it stands for.
//
// Compiled code comes here by a trap, when a guess has failed, or by returning through a patched return address, when
// an assumption has broken or an exception needs a handler that was not compiled. The objects that escape analysis
// left out are allocated first, while the compiled frame can still be walked, because that may collect. Nothing can
// collect after that, so values move from the compiled frame to the new ones as plain pointers.
#include "base/arena.h"
#include "base/counters.h"
#include "base/flags.h"
#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/known.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/frames/compiled_frame.h"
#include "runtime/frames/stubs_x86_64.h"
#include "runtime/hooks.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/objects/boxes.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/threads/monitor.h"

typedef struct {
    Thread *thread;
    CompiledFrame frame;
    Handle *virtuals;
    bool is_incomplete;  // The heap had no room for the virtual objects.
    HeldLock *next_lock; // The frame's locks, copied from the lock stack.
    Arena arena;
} Deoptimization;

static Value read_value(const Deoptimization *deopt, Location location) {
    if (location.kind == LOCATION_DEAD) return NO_VALUE;
    if (location.kind == LOCATION_VIRTUAL) return (Value){.ref = handle_get(deopt->virtuals[location.value])};
    return compiled_frame_read(&deopt->frame, location);
}

static Object *existing_object(const Deoptimization *deopt, const VirtualObject *object) {
    const VirtualField *fields = &deopt->frame.code->virtual_fields[object->first_field];
    for (const VirtualField *field = fields; field < fields + object->field_count; field++)
        if (field->offset == VIRTUAL_IDENTITY_OFFSET) return read_value(deopt, field->value).ref;
    return NULL;
}

// A virtual object of a class with a cache stands for a call of valueOf.
static Object *materialize(const Deoptimization *deopt, const VirtualObject *object) {
    Class *klass = object->klass;
    if (class_is_array(klass)) return array_new(klass, object->length);
    if (!class_has_box_cache(klass)) return object_new(klass);
    const VirtualField *field = &deopt->frame.code->virtual_fields[object->first_field];
    const Value value = object->field_count ? read_value(deopt, field->value) : NO_VALUE;
    return box_find_cached(klass, klass == known.Long ? value.j : value.i) ?: object_new(klass);
}

static void materialize_objects(Deoptimization *deopt) {
    const Code *code = deopt->frame.code;
    const uint32_t count = deopt->frame.site->virtual_count;
    if (!count) return;
    const VirtualObject *objects = &code->virtuals[deopt->frame.site->first_virtual];
    deopt->virtuals = arena_array(&deopt->arena, Handle, count);
    for (uint32_t i = 0; i < count; i++) {
        deopt->virtuals[i] = handle_new(existing_object(deopt, &objects[i]) ?: materialize(deopt, &objects[i]));
        deopt->is_incomplete = !deopt->virtuals[i];
        if (deopt->is_incomplete) return;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (existing_object(deopt, &objects[i])) continue;
        const VirtualField *fields = &code->virtual_fields[objects[i].first_field];
        for (const VirtualField *field = fields; field < fields + objects[i].field_count; field++)
            if (field->offset != VIRTUAL_IDENTITY_OFFSET)
                object_set(*deopt->virtuals[i], field->offset, field->type, read_value(deopt, field->value));
    }
    COUNT_BY("jit.objects_materialized", count);
}

static const Location *scope_locks(const Code *code, const CodeScope *scope) {
    return &code->locations[scope->first_location + scope->method->max_locals + scope->stack_depth];
}

// Takes the frame's locks off the lock stack, so that they can go back with the elided ones in their places.
static void lift_locks(Deoptimization *deopt) {
    const Code *code = deopt->frame.code;
    uint32_t held = 0;
    for (uint32_t index = deopt->frame.site->scope; index != NO_SCOPE; index = code->scopes[index].caller) {
        const Location *locks = scope_locks(code, &code->scopes[index]);
        for (int i = 0; i < code->scopes[index].lock_count; i++) held += locks[i].kind == LOCATION_DEAD;
    }
    if (!held) return;
    JavaStack *stack = &deopt->thread->stack;
    CHECK(held <= stack_lock_depth(stack));
    stack->lock_top -= held;
    deopt->next_lock = arena_array(&deopt->arena, HeldLock, held);
    for (uint32_t i = 0; i < held; i++) deopt->next_lock[i] = stack->lock_top[i];
}

static void restore_locks(Deoptimization *deopt, const CodeScope *scope) {
    const Location *locks = scope_locks(deopt->frame.code, scope);
    for (int i = 0; i < scope->lock_count; i++) {
        Object *elided = read_value(deopt, locks[i]).ref;
        // No other thread has seen the object of an elided lock, or else a caller holds it, so this never waits.
        if (elided) monitor_enter(elided);
        if (locks[i].kind == LOCATION_DEAD) monitor_push_held(deopt->thread, *deopt->next_lock++);
    }
}

static void push_frames(Deoptimization *deopt, uint32_t index, bool is_calling) {
    const CodeScope *scope = &deopt->frame.code->scopes[index];
    if (scope->caller != NO_SCOPE) push_frames(deopt, scope->caller, true);
    Method *method = scope->method;
    interpreter_prepare(method);
    JavaStack *stack = &deopt->thread->stack;
    Value *locals = stack->top_frame->sp;
    Frame *frame = frame_push(stack, FRAME_INTERPRETED, method, locals);
    frame->pc = is_calling ? cell_of_instruction(method, scope->bci) : interpreter_resume_point(method, scope->bci);
    const Location *location = &deopt->frame.code->locations[scope->first_location];
    for (int i = 0; i < method->max_locals; i++) locals[i] = read_value(deopt, *location++);
    for (int i = 0; i < scope->stack_depth; i++) *frame->sp++ = read_value(deopt, *location++);
    restore_locks(deopt, scope);
}

// The type that the invoke at a frame's site returns.
static BasicType awaited_result_type(const CompiledFrame *frame) {
    const CodeScope *scope = &frame->code->scopes[frame->site->scope];
    const Instruction invoke = bytecode_decode(scope->method, scope->bci);
    return descriptor_type(*descriptor_result(pool_member_descriptor(&scope->method->holder->pool, invoke.index)));
}

static void tell_of(Deoptimized frame, const char *cause, const char *reason) {
    frame.cause = cause;
    frame.reason = reason;
    compiler_hooks.frame_deoptimized(&frame);
}

// Records why the frame is leaving, and tells the policy if other code would do better.
static void blame(const Deoptimization *deopt, int32_t trap_index) {
    Code *code = deopt->frame.code;
    const CodeScope *scope = &code->scopes[deopt->frame.site->scope];
    const Deoptimized at_site = {code, deopt->frame.site->scope, scope->method, scope->bci};
    if (trap_index >= 0) {
        const Trap *trap = &code->traps[trap_index];
        const bool is_guess = trap_reason_retires(trap->reason);
        COUNT("jit.traps");
        tell_of((Deoptimized){code, at_site.scope, trap->method, trap->bci, trap}, is_guess ? "guess" : "unsupported",
                trap_reason_text(trap->reason));
        profile_record_trap(trap->method, trap->bci, trap->reason);
        if (is_guess) compiler_hooks.guess_failed(code, trap_reason_text(trap->reason));
    } else if (exception_pending() && deopt->frame.site->unwind == UNWIND_DEOPTIMIZE) {
        tell_of(at_site, "exception", trap_reason_text(TRAP_EXCEPTION));
        if (!exception_pending_is(known.VirtualMachineError))
            compiler_hooks.guess_failed(code, trap_reason_text(TRAP_EXCEPTION));
    } else if (code->is_invalid || flags.DeoptimizeALot) {
        COUNT("jit.invalidated_frames");
        tell_of(at_site, "invalidated", "invalidated");
    } else {
        tell_of(at_site, "promotion", "on its way to better code");
    }
}

void **deoptimize_frame(int32_t trap, void **stub_frame) {
    COUNT("jit.deoptimizations");
    HANDLE_SCOPE;
    Thread *thread = thread_current();
    JavaStack *stack = &thread->stack;
    Deoptimization deopt = {.thread = thread};
    Frame *exit = frame_push_boundary(stack, FRAME_EXIT, stub_frame);
    exit->has_registers = true;
    CHECK(compiled_frame_of_exit(stack, exit, &deopt.frame));
    blame(&deopt, trap);

    const Resume resume = deopt.frame.site->resume;
    const BasicType result_type = resume == RESUME_AFTER ? awaited_result_type(&deopt.frame) : T_VOID;
    const SavedRegisters *registers = deopt.frame.registers;
    Value result = type_is_floating(result_type) ? registers->vectors[0][0] : registers->general[DWARF_RAX];
    Handle exception = handle_new(exception_take());
    Handle result_object = result_type == T_REF && !exception ? handle_new(result.ref) : NULL;
    materialize_objects(&deopt);
    if (result_object) result.ref = *result_object;
    if (exception && !deopt.is_incomplete) thread->exception = *exception;

    // Allocating may have let an assumption break, so the return address may be patched even after a trap.
    if (stub_frame[1] == (void *)stub_deoptimize_return) CHECK(vec_pop(&stack->patched_returns).slot == &stub_frame[1]);
    void **frame_pointer = compiled_frame_pointer(&deopt.frame);
    CompiledFrame caller;
    stack->top_frame = exit->caller;
    if (compiled_frame_above(stack, frame_pointer, &caller)) frame_push_boundary(stack, FRAME_EXIT, frame_pointer);
    Frame *below = stack->top_frame;
    const uint32_t scope = deopt.frame.site->scope;
    lift_locks(&deopt);
    const uint32_t lock_base = stack_lock_depth(stack);
    push_frames(&deopt, scope, resume == RESUME_AFTER);
    arena_free(&deopt.arena);

    Frame *top = stack->top_frame;
    if (deopt.is_incomplete) {
        // The frames cannot run without their objects, so the OutOfMemoryError passes all of them.
        monitor_exit_down_to(thread, lock_base);
        stack->top_frame = below;
    } else if (thread->exception) {
        if (resume == RESUME_ENTRY) stack->top_frame = top->caller;
    } else if (resume == RESUME_AFTER) {
        interpreter_finish_call(top, result);
    } else if (resume == RESUME_ENTRY) {
        interpreter_lock_method(top);
    }
    return frame_pointer;
}
