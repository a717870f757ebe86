// What the helper finds out for the event log. All but the last do nothing unless the unit has `notes`.
#pragma once

#include "jit/llvm/helper/unit.h"

// Comes once the unit has its function.
void notes_begin(Unit *unit, const Graph *graph);
// The instructions that are built from now on belong to this node.
void notes_set_position(const Unit *unit, const Graph *graph, NodeId id);
void notes_take_remark(const Unit *unit, LLVMDiagnosticInfoRef diagnostic);
// Ends the current phase, even if it is the same.
void notes_enter_phase(Unit *unit, LlvmPhase phase);
void notes_list(const Unit *unit, Listing *listing);
