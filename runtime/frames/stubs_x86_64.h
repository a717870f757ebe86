// The runtime's side of the stubs in stubs_x86_64.S.
#pragma once

// Where a Thread has the floats of its `registers`. The integers come first.
#define ARGUMENT_FLOATS 96
// A stub that saves registers keeps them directly below its frame pointer.
#define SAVED_VECTORS 128
#define SAVED_REGISTERS_SIZE 640

#ifndef __ASSEMBLER__

#include "runtime/threads/thread.h"

enum { DWARF_RAX = 0, DWARF_XMM0 = 17 };

typedef struct SavedRegisters {
    Value general[16]; // By DWARF number.
    Value vectors[16][4];
} SavedRegisters;

_Static_assert(offsetof(Thread, registers.integers) == 0, "the stubs rely on it");
_Static_assert(offsetof(Thread, registers.floats) == ARGUMENT_FLOATS, "the stubs rely on it");
_Static_assert(offsetof(SavedRegisters, vectors) == SAVED_VECTORS, "the stubs rely on it");
_Static_assert(sizeof(SavedRegisters) == SAVED_REGISTERS_SIZE, "the stubs rely on it");

static inline SavedRegisters *stub_saved_registers(void **stub_frame) {
    return (SavedRegisters *)stub_frame - 1;
}

extern bool stub_has_avx;

// Takes the arguments from the thread's `registers`, and leaves the result there.
void stub_call_compiled(const void *entry);
// A JNI stub jumps here with the result in r13, to end the call of the native frame on top, which lies on an exit
// frame. It answers requests, and returns or throws.
void stub_leave_native(void);
// The return address of a frame that must deoptimize.
void stub_deoptimize_return(void);

// The stubs call these. Each returns the native frame to return from, which is how an exception skips frames.

typedef void SlowPath(int64_t, int64_t, int64_t, int64_t);
void **transition_slow_call(SlowPath *function, int64_t a, int64_t b, int64_t c, int64_t d, void **stub_frame);
void **transition_enter_runtime(void **stub_frame);
void **transition_leave_native(void **stub_frame, Value result);
// Runs the interpreter frames that deoptimize_frame left, in the place of the compiled frame.
void **transition_resume_deoptimized(void **compiled_frame);

// Replaces the compiled frame that called the stub by interpreter frames, and returns its frame pointer.
// `trap` is negative if the frame was returned to and did not ask.
void **deoptimize_frame(int32_t trap, void **stub_frame);

#endif
