// The interpreter, as the rest of the runtime drives it.
//
// Its slow paths are plain functions on the thread's top frame, whose `pc` and `sp` have been stored. Each leaves some
// frame on top that is ready to resume, or to throw the pending exception.
#pragma once

#include "runtime/frames/frame.h"
#include "runtime/interpreter/cell.h"

// Resumes the top frame, and returns when an entry or exit frame is on top again.
void interpreter_run(Thread *thread);

// Makes the cells of a method that has none.
void interpreter_translate(Method *method);

static inline void interpreter_prepare(Method *method) {
    if (UNLIKELY(!method->cells)) interpreter_translate(method);
}

// The `pc` for a frame that is about to run this instruction, and whose operand stack is plain.
Cell *interpreter_resume_point(Method *method, int bci);
// Moves a frame from there to the method's own cells.
void interpreter_leave_resume_point(Frame *frame);
// Resolves what the top frame's instruction names, and rewrites it.
void interpreter_quicken(Frame *frame);

// Calls a method of any kind, with the arguments at the top frame's `sp`. It pushes a frame for an interpreted method
// and completes any other call.
void interpreter_invoke(Thread *thread, Method *method);
// Takes the lock of the frame's method if it is synchronized.
void interpreter_lock_method(const Frame *frame);
// Returns from a method that uses locks.
void interpreter_return_slowly(Thread *thread, Value result);
// A back edge has been taken, and a request or the end of the countdown needs attention.
void interpreter_loop_slowly(Thread *thread);
// Pops frames until one handles the pending exception, or an entry or exit frame is on top.
void interpreter_unwind(Thread *thread);

// The frame must resume before anything looks at it.
static inline void interpreter_finish_call(Frame *caller, Value result) {
    *caller->sp = result;
    caller->pc += INVOKE_LENGTH;
}

// Whether the slot stack has room for a frame of the method, with a slot to spare for an appendix.
static inline bool interpreter_has_room(const JavaStack *stack, const Method *method, const Value *locals) {
    return locals + method->max_locals + method->max_stack + OSR_STACK_GAP < stack->slots_limit;
}
