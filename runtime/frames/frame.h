// The frames that are not compiled. They lie on the thread's slot stack, which grows upwards:
//
//     ... caller's operands | locals, starting with the arguments | Frame | operands ...
//
// so a call copies no arguments. Compiled frames lie on the native stack. Where compiled code calls out, an exit
// frame in this chain points at them, which lets one walk visit both kinds in order.
#pragma once

#include "runtime/classes/class.h"
#include "runtime/code/calling_x86_64.h"
#include "runtime/threads/thread.h"

typedef enum : uint8_t {
    FRAME_INTERPRETED,
    FRAME_NATIVE, // A JNI method or a builtin. Its locals are its arguments.
    FRAME_ENTRY,  // C code called Java.
    FRAME_EXIT,   // Compiled code called a method that is not compiled, or a slow path.
} FrameKind;

typedef struct Frame {
    struct Frame *caller;
    union {
        Method *method;
        void **stub_frame; // Of an exit: the frame pointer of the stub that compiled code called.
    };
    // These two are stored before anything that can look at the frame. During a call `pc` is at the invoke and `sp` is
    // at the first argument, where the result will go. Slots from `sp` up are free.
    union Cell *pc;
    Value *sp;
    uint32_t lock_base; // The depth of the lock stack when the frame was pushed.
    FrameKind kind;
    bool has_registers; // Of an exit: the stub saved them.
    // A subroutine may leave alone a local that holds a reference for one caller and a number for another, so no map
    // of the locals would be right. Such a method keeps its references in a second set of locals, after the Frame.
    bool has_reference_locals;
} Frame;

_Static_assert(sizeof(Frame) == OSR_STACK_GAP * sizeof(Value), "compiled code finds the operand stack by this");

static inline Value *frame_locals(const Frame *frame) {
    return (Value *)frame - (frame->kind == FRAME_NATIVE ? frame->method->argument_slots : frame->method->max_locals);
}

static inline Value *frame_reference_locals(const Frame *frame) {
    return (Value *)(frame + 1);
}

static inline Value *frame_operands(const Frame *frame) {
    return (Value *)(frame + 1) + (frame->has_reference_locals ? frame->method->max_locals : 0);
}

static inline uint32_t stack_lock_depth(const JavaStack *stack) {
    return (uint32_t)(stack->lock_top - stack->locks);
}

// A slot by its distance from the Frame, which is how the interpreter's operands name them.
static inline Value *frame_slot(Frame *frame, intptr_t distance) {
    return (Value *)frame + distance;
}

// Pushes an interpreted or native frame whose locals start at `locals`, with an empty operand stack.
static inline Frame *frame_push_above(JavaStack *stack, Frame *top, FrameKind kind, Method *method, Value *locals) {
    Frame *frame = (Frame *)(locals + (kind == FRAME_NATIVE ? method->argument_slots : method->max_locals));
    const Frame pushed = {.caller = top,
                          .method = method,
                          .pc = atomic_load_explicit(&method->cells, memory_order_relaxed),
                          .sp = (Value *)(frame + 1),
                          .lock_base = stack_lock_depth(stack),
                          .kind = kind};
    stack->top_frame = frame;
    *frame = pushed;
    return frame;
}

static inline Frame *frame_push(JavaStack *stack, FrameKind kind, Method *method, Value *locals) {
    return frame_push_above(stack, stack->top_frame, kind, method, locals);
}

// The `pc` of an entry or exit frame. A return to it ends the interpreter's run.
extern union Cell *const frame_boundary_pc __attribute__((visibility("hidden")));

// Pushes such a frame.
static inline Frame *frame_push_boundary(JavaStack *stack, FrameKind kind, void **stub_frame) {
    Frame *top = stack->top_frame, *frame = (Frame *)(LIKELY(top) ? top->sp : stack->slots);
    *frame = (Frame){
        .caller = top, .stub_frame = stub_frame, .pc = frame_boundary_pc, .sp = (Value *)(frame + 1), .kind = kind};
    stack->top_frame = frame;
    return frame;
}

int frame_bci(const Frame *frame);
