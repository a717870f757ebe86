// The register allocator: a linear scan that goes along with the emitting of instructions.
//
// Each live value is in a register, in its stack slot, or in both. It is stored when it first loses its register on a
// path, and loaded when an instruction wants it again, so a call on a rare path costs the common path nothing. Where
// paths meet, the frequent ones decide what is where, and the others get moves on their edges. Constants have no
// lifetime, and are made afresh for each use.
//
// An int in a register has zeros in the upper half. No function here changes the flags.
#pragma once

#include "jit/tier1/allocation/lifetimes.h"

typedef uint64_t RegisterSet;

#define REGISTER_BIT(reg) ((RegisterSet)1 << (reg))
#define EACH_REGISTER(reg, set)                                                                   \
    for (RegisterSet left_##reg = (set), reg; left_##reg && ((reg) = __builtin_ctzl(left_##reg)); \
         left_##reg &= left_##reg - 1)

#define ALL_REGISTERS (~(RegisterSet)0)
#define GENERAL_REGISTERS \
    ((REGISTER_BIT(XMM0) - REGISTER_BIT(RAX)) & ~(REGISTER_BIT(RSP) | REGISTER_BIT(RBP) | REGISTER_BIT(SCRATCH)))
#define FLOAT_REGISTERS (REGISTER_BIT(FLOAT_SCRATCH) - REGISTER_BIT(XMM0))

static inline RegisterSet registers_for(BasicType type) {
    return type_is_floating(type) ? FLOAT_REGISTERS : GENERAL_REGISTERS;
}

// Of a value in a register or a slot, where a reference is a plain pointer.
static inline int value_size(BasicType type) {
    return type == T_INT || type == T_FLOAT ? 4 : 8;
}

// What the registers hold at one point.
typedef struct {
    NodeId holders[REGISTER_LIMIT];
    RegisterSet occupied;
    RegisterSet saved; // Those whose values are in their slots too.
} Holdings;

typedef struct {
    Register reg;
    uint32_t slot;      // From 1, or 0 if it has needed none. A web's is kept by its first member.
    Position read_last; // One more than the step that it dies in, if no state there needs it.
    Position last_used; // In a register, so far.
    // Scratch for a merge: how often it arrives in a register, and how often there alone.
    double in_register, unsaved;
} Home;

typedef struct {
    BlockId from, to;
    PieceId piece;
} PendingEdge;

typedef struct {
    Graph *graph;
    Assembler *as;
    Lifetimes *lifetimes;
    Home *homes;
    VEC(Position) slot_ends;   // The last position at which each slot is in use so far.
    Holdings *entries, *exits; // By block.
    VEC(PendingEdge) edges;

    Holdings now;
    uint64_t *live;
    BlockId block;
    Position position;
    RegisterSet locked; // In use by the current step.
    Register result;
} Allocator;

Allocator regs_start(Lifetimes *lifetimes, Assembler *as);
void regs_free(Allocator *regs);

// The blocks come in their order, each with its steps (registers.c).

void regs_begin_step(Allocator *regs, Position position);
// Forgets the values that end in the step, and gives its node the result register.
void regs_end_step(Allocator *regs);

// Where a value is now: a register, its slot, an immediate, or the code's table of objects.
Operand regs_find(Allocator *regs, NodeId id);
Operand regs_slot(Allocator *regs, NodeId id);
// Whether the current step reads the value for the last time, so that its register may be overwritten.
bool regs_is_spent(const Allocator *regs, NodeId id);
// Where the node's value would best be, or NO_REGISTER.
Register regs_hint(const Allocator *regs, NodeId id);

// These keep the registers that they return for the rest of the step. They may emit moves, so a step calls them
// before it branches.
Operand regs_use(Allocator *regs, NodeId id);
// As the last operand of an instruction, which may be memory or a 32-bit immediate.
Operand regs_use_anywhere(Allocator *regs, NodeId id);
Register regs_temporary(Allocator *regs, BasicType type);
// Empties a particular register. It comes before the step's other requests.
void regs_claim(Allocator *regs, Register reg);

// The register for the step's result: one that no input has,
Operand regs_define(Allocator *regs);
// or, for an instruction that reads its inputs before it writes, perhaps that of a spent one,
Operand regs_define_over(Allocator *regs);
// or one that starts out with the value of an input,
Operand regs_define_from(Allocator *regs, NodeId input);
// or one that has been claimed, or emptied by a call.
Operand regs_define_in(Allocator *regs, Register reg);

// Stores the values in these registers that outlast the step's reads. They stay there until regs_forget.
void regs_save(Allocator *regs, RegisterSet set);
void regs_forget(Allocator *regs, RegisterSet set);
void regs_hold(Allocator *regs, Register reg, NodeId id, bool is_saved);
// Prefers the hint, then registers with short encodings that carry no common argument.
Register regs_choose(RegisterSet candidates, Register hint);
// The first use at or after the current position. It has position UINT32_MAX if there is none.
const Use *regs_next_use(Allocator *regs, NodeId id);

// Between blocks (edges.c).

void regs_begin_block(Allocator *regs, BlockId block);
void regs_end_block(Allocator *regs);
// Whether edges to the block may need moves. Each such edge gets a piece for them.
bool regs_is_merge(const Graph *graph, BlockId block);
void regs_emit_edge(Allocator *regs, PendingEdge edge);

// Moves that happen as if all at once (moves.c).

typedef struct {
    Operand to, from;
} Move;

typedef VEC(Move) MoveList;

// Frees the list. It may change the flags and the scratch registers, which the moves must not name.
void moves_emit(Assembler *as, MoveList *moves);
