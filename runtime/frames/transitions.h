// Calls from the interpreter into compiled code.
//
// Afterwards the top frame is ready to resume: the caller has its result, or an exception is pending, or the compiled
// frame has deoptimized and its interpreter frames are on top.
#pragma once

#include "runtime/frames/frame.h"

// The arguments are at the top frame's `sp`.
void transition_call_compiled(Thread *thread, Method *method, const void *entry);
// Replaces the top frame by code that starts at its current instruction.
void transition_enter_osr(Thread *thread, const Code *code);
