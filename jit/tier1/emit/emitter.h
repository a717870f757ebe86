// What the files that emit each kind of node share. A function named emit_... for an operation handles one step.
#pragma once

#include "jit/tier1/allocation/registers.h"
#include "jit/tier1/selection.h"

// The latest exit for a state. Further guards use it while their values are in the same places.
typedef struct {
    uint32_t first_value, trap;
    Place start, call;
} Exit;

typedef struct {
    Place access, exit;
} Fault;

// Where the instructions of a node with an origin start.
typedef struct {
    Place start;
    uint32_t origin;
} Mark;

typedef struct {
    Graph *graph;
    Assembler *as;
    Allocator *regs;
    MachineCode *code;
    PieceId *pieces; // By block.
    Exit *exits;     // By state.
    VEC(Place) site_places;
    VEC(Fault) faults;
    VEC(Mark) marks;
    bool checks_null; // The current step has an implicit null check.
} Emitter;

static inline NodeId input_of(const Emitter *emitter, NodeId id, uint32_t index) {
    return ir_input(emitter->graph, id, index);
}

static inline Operand use_input(const Emitter *emitter, NodeId id, uint32_t index) {
    return regs_use(emitter->regs, input_of(emitter, id, index));
}

static inline Operand scratch(int size) {
    return in_register(SCRATCH, size);
}

// Addresses and memory (memory.c).

// The sum of a node's first two inputs and what is folded into them, as a memory operand.
Operand emit_sum(Emitter *emitter, NodeId id);
// A value as the last operand of an instruction. A folded load has the size that it has in memory.
Operand emit_source(Emitter *emitter, NodeId id);
void emit_load(Emitter *emitter, NodeId id);
void emit_store(Emitter *emitter, NodeId id);
void emit_atomic(Emitter *emitter, NodeId id);
void emit_fence(Emitter *emitter, NodeId id);
void emit_card_mark(Emitter *emitter, NodeId id);

// Arithmetic (integers.c, floats.c).

void emit_integer(Emitter *emitter, NodeId id);
// For an operation whose result or first input is floating.
void emit_floating(Emitter *emitter, NodeId id);

// Conditions and control flow (control.c).

// Sets the flags, and returns the test that holds if the value is not zero.
Test emit_condition(Emitter *emitter, NodeId value);
// Gives 0 or 1 for a comparison or a test of overflow.
void emit_truth(Emitter *emitter, NodeId id);
void emit_select(Emitter *emitter, NodeId id);
void emit_jump(Emitter *emitter, NodeId id);
void emit_branch(Emitter *emitter, NodeId id);
void emit_switch(Emitter *emitter, NodeId id);

// Whatever enters or leaves the code (calls.c).

// Puts the parameters that arrive in registers there. It comes before the entry block's steps.
void emit_entry(Emitter *emitter);
void emit_parameter(Emitter *emitter, NodeId id);
void emit_return(Emitter *emitter, NodeId id);
void emit_call(Emitter *emitter, NodeId id);
void emit_slow_call(Emitter *emitter, NodeId id);
void emit_poll(Emitter *emitter, NodeId id);
void emit_allocation(Emitter *emitter, NodeId id);

// Stack maps and exits (sites.c).

// Describes the frame at the call that has just been emitted.
void emit_site(Emitter *emitter, NodeId id);
// Returns cold code that deoptimizes with the node's state and trap.
Place emit_exit(Emitter *emitter, NodeId id);
void emit_guard(Emitter *emitter, NodeId id);
void emit_deoptimize(Emitter *emitter, NodeId id);
// Gives the sites, faults and marks their offsets, after the layout.
void finish_sites(Emitter *emitter);
