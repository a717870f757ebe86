// Which type each slot of a frame holds before an instruction, by dataflow over the method.
// The collector finds an interpreter frame's references this way, and on-stack replacement its values.
#pragma once

#include "runtime/types.h"

// Fills `types` with max_locals entries and then the operand stack's, and returns the stack's depth. An entry is
// T_INT, T_LONG, T_FLOAT, T_DOUBLE, T_REF or T_RETURN_ADDRESS, or T_VOID for a second slot or an unusable one.
// Before unreachable code every local is T_VOID and the stack is empty.
// In a method with subroutines only the operand stack's types are exact.
// The analysis is cached in the method. It is thread-safe, may run inside a collection, and touches no object.
int slot_types_at(Method *method, int bci, BasicType *types);
// The depth of the operand stack at a handler, at the target of a jump or after a jsr, or -1 if no path leads there.
int slot_types_depth_at(Method *method, int bci);
