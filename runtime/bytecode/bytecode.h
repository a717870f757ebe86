// Decodes bytecode into a regular form, which everything that reads instructions shares.
#pragma once

#include "runtime/types.h"

// OP_NOP, OP_ACONST_NULL and so on: the specification's names in capitals.
typedef enum : uint8_t {
#define BYTECODE(name, ...) OP_##name,
#include "runtime/bytecode/bytecodes.def"
#undef BYTECODE
    OP_COUNT
} Opcode;

// Decoding folds variants into one opcode: iload_2 and wide iload into OP_ILOAD (every load and store alike),
// iconst_n and bipush into OP_SIPUSH, ldc_w and ldc2_w into OP_LDC, goto_w into OP_GOTO, jsr_w into OP_JSR.
typedef struct {
    Opcode opcode;
    int32_t bci, length;
    int32_t index;        // A local or a pool entry.
    int32_t value;        // Of sipush and iinc; newarray's BasicType; the dimensions; a switch's number of cases.
    int32_t target;       // Of a branch or jsr; a switch's default.
    const uint8_t *table; // Where a switch's operands start.
} Instruction;

typedef struct {
    int32_t key, target;
} SwitchCase;

// The code must have passed the verifier, or be the JDK's own.
Instruction bytecode_decode(const Method *method, int bci);
// Cases are in the order of their keys.
SwitchCase bytecode_switch_case(const Instruction *instruction, int index);

const char *opcode_name(Opcode opcode);
bool opcode_is_branch(Opcode opcode); // Has a `target`.
bool opcode_is_switch(Opcode opcode);
bool opcode_is_invoke(Opcode opcode);
bool opcode_falls_through(Opcode opcode);
bool opcode_can_throw(Opcode opcode);
