// Reads compiled frames through their stack maps, and marks them for deoptimization.
#pragma once

#include "runtime/frames/frame.h"
#include "runtime/frames/walker.h"

// Finds the compiled frame that called the native frame `callee`. Returns false if its caller is not compiled code.
bool compiled_frame_above(const JavaStack *stack, void **callee, CompiledFrame *frame);
// The compiled frame that made an exit, if any did.
bool compiled_frame_of_exit(const JavaStack *stack, const Frame *exit, CompiledFrame *frame);

static inline void **compiled_frame_pointer(const CompiledFrame *frame) {
    return (void **)frame->callee[0];
}

// Steps to the frame's caller. Returns false if that is the interpreter.
static inline bool compiled_frame_step(const JavaStack *stack, CompiledFrame *frame) {
    return compiled_frame_above(stack, compiled_frame_pointer(frame), frame);
}

// Calls `visit` for each compiled frame of a stack, newest first.
void compiled_frames_each(JavaStack *stack, void (*visit)(JavaStack *, const CompiledFrame *, void *), void *context);

// The value at a location that is not dead or virtual.
Value compiled_frame_read(const CompiledFrame *frame, Location location);
// Returns how many of them moved.
uint32_t compiled_frame_visit_roots(const CompiledFrame *frame, RootVisitor *visit);
// In a full collection: the constants and classes that deoptimizing the frame would need. The visitor gets copies.
void compiled_frame_keep_alive(const CompiledFrame *frame, RootVisitor *visit);

// Makes a frame deoptimize when it is next returned to.
void compiled_frame_doom(JavaStack *stack, const CompiledFrame *frame);
// The same for all the frames for which `is_doomed` holds.
void compiled_frames_doom(JavaStack *stack, bool (*is_doomed)(const Code *code));
// The same for those whose assumptions have broken.
void compiled_frames_doom_invalid(JavaStack *stack);

// Chooses where the pending exception goes from a stub that compiled code called, and returns the native frame to
// return from. The frames below that one are dropped.
void **compiled_frames_unwind(JavaStack *stack, void **stub_frame);
