// Moves arguments and results between slots and registers where the interpreter and compiled code call each other.
// In a continuation, any of these calls may return on another thread.
#include "runtime/frames/transitions.h"

#include "base/counters.h"
#include "base/flags.h"
#include "runtime/frames/compiled_frame.h"
#include "runtime/frames/native_frame.h"
#include "runtime/frames/stubs_x86_64.h"
#include "runtime/interpreter/interpreter.h"

bool stub_has_avx;

// Hands out the places of a compiled call's arguments, in order.
typedef struct {
    ArgumentRegisters *registers;
    Value *overflow;
    int integers, floats;
} ArgumentPlaces;

static ArgumentPlaces places_start(Thread *thread) {
    return (ArgumentPlaces){.registers = &thread->registers, .overflow = thread->overflow_arguments, .integers = 1};
}

static inline Value *places_next(ArgumentPlaces *places, BasicType type) {
    if (type_is_floating(type)) {
        if (places->floats < FLOAT_ARGUMENT_REGISTERS) return &places->registers->floats[places->floats++];
    } else if (places->integers < INTEGER_ARGUMENT_REGISTERS) {
        return &places->registers->integers[places->integers++];
    }
    return places->overflow++;
}

// Most methods take a few ints and references, whose slots and registers are in the same order. Copying that many
// values blindly is quicker than a loop whose length cannot be predicted. The slot stack's reserve has room for it.
enum { PLAIN_ARGUMENTS = 6 };

// The words have just been stored one by one, and a load of two at once would wait for both to reach the cache.
static inline void copy_plain_arguments(Value *to, const volatile Value *from) {
    for (int i = 0; i < PLAIN_ARGUMENTS; i++) to[i].j = from[i].j;
}

// Copies the arguments to their places, or else from them.
static inline void move_arguments(Thread *thread, Method *method, Value *slots, bool to_places) {
    if (LIKELY(method->has_plain_arguments)) {
        Value *registers = &thread->registers.integers[1];
        copy_plain_arguments(to_places ? registers : slots, to_places ? slots : registers);
        return;
    }
    ArgumentPlaces places = places_start(thread);
    for (const BasicType *type = method->argument_types; *type != T_VOID; slots += type_slots(*type++)) {
        Value *place = places_next(&places, *type);
        *(to_places ? place : slots) = *(to_places ? slots : place);
    }
    const size_t count = places.integers - 1;
    if (count == method->argument_slots && count <= PLAIN_ARGUMENTS) method->has_plain_arguments = true;
}

static void call_and_finish(Thread *thread, Method *method, const void *entry) {
    Frame *caller = thread->stack.top_frame;
    thread->registers.integers[0].j = (intptr_t)method;
    stub_call_compiled(entry);
    thread = thread_current();
    const ArgumentRegisters *registers = &thread->registers;
    if (UNLIKELY(thread->stack.top_frame != caller || thread->exception)) return;
    const BasicType type = method->result_type;
    interpreter_finish_call(caller, type_is_floating(type) ? registers->floats[0] : registers->integers[0]);
}

void transition_call_compiled(Thread *thread, Method *method, const void *entry) {
    move_arguments(thread, method, thread->stack.top_frame->sp, true);
    call_and_finish(thread, method, entry);
}

void transition_enter_osr(Thread *thread, const Code *code) {
    COUNT("jit.osr_entries");
    const Frame *frame = thread->stack.top_frame;
    thread->registers.integers[1].j = (intptr_t)frame_locals(frame);
    thread->stack.top_frame = frame->caller;
    call_and_finish(thread, frame->method, code->start + code->entry_offset);
}

static bool always(const Code *code) {
    return true;
}

static void stress_deoptimization(JavaStack *stack) {
    static _Thread_local int64_t chances;
    if (++chances < flags.DeoptimizeALotInterval) return;
    chances = 0;
    compiled_frames_doom(stack, always);
}

static inline void **leave_exit(Thread *thread, const Frame *exit) {
    if (UNLIKELY(flags.DeoptimizeALot)) stress_deoptimization(&thread->stack);
    thread->stack.top_frame = exit->caller;
    return thread->exception ? compiled_frames_unwind(&thread->stack, exit->stub_frame) : exit->stub_frame;
}

static inline void **return_through_exit(const Frame *exit, Value result) {
    Thread *thread = thread_current();
    thread->registers.integers[0] = thread->registers.floats[0] = result;
    return leave_exit(thread, exit);
}

static inline void **run_above_exit(Frame *exit) {
    Thread *thread = thread_current();
    if (thread->stack.top_frame != exit) interpreter_run(thread);
    return return_through_exit(exit, *frame_operands(exit));
}

static inline bool has_room_for_native(const JavaStack *stack, const Value *arguments_end) {
    return arguments_end < stack->slots_limit && (uintptr_t)__builtin_frame_address(0) >= stack->native_limit;
}

void **transition_enter_runtime(void **stub_frame) {
    Thread *thread = thread_current();
    Method *method = (Method *)thread->registers.integers[0].j;
    Frame *exit = frame_push_boundary(&thread->stack, FRAME_EXIT, stub_frame);
    move_arguments(thread, method, exit->sp, false);
    const Value *end = exit->sp + method->argument_slots;
    if ((method->builtin || method->native_function) && has_room_for_native(&thread->stack, end))
        return return_through_exit(exit, native_frame_call(thread, method, exit->sp));
    interpreter_invoke(thread, method);
    return run_above_exit(exit);
}

void **transition_leave_native(void **stub_frame, Value result) {
    Thread *thread = thread_current();
    const Frame *frame = thread->stack.top_frame;
    ASSERT(frame->caller->stub_frame == stub_frame);
    HANDLE_SCOPE;
    return return_through_exit(frame->caller, native_frame_leave_slowly(thread, frame, result));
}

void **transition_resume_deoptimized(void **compiled_frame) {
    Thread *thread = thread_current();
    CompiledFrame caller;
    // An interpreter that made the call runs the new frames itself, so going back and forth takes no stack.
    if (!compiled_frame_above(&thread->stack, compiled_frame, &caller)) return compiled_frame;
    Frame *exit = thread->stack.top_frame;
    while (exit->kind != FRAME_EXIT) exit = exit->caller;
    return run_above_exit(exit);
}

void **transition_slow_call(SlowPath *function, int64_t a, int64_t b, int64_t c, int64_t d, void **stub_frame) {
    Thread *thread = thread_current();
    Frame *exit = frame_push_boundary(&thread->stack, FRAME_EXIT, stub_frame);
    exit->has_registers = true;
    function(a, b, c, d);
    return leave_exit(thread_current(), exit);
}
