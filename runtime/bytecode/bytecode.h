// Decodes bytecode into a regular form, which everything that reads instructions shares.
#pragma once

#include "runtime/classes/class.h"

// OP_NOP, OP_ACONST_NULL and so on: the specification's names in capitals.
typedef enum : uint8_t {
#define BYTECODE(name, ...) OP_##name,
#include "runtime/bytecode/bytecodes.def"
#undef BYTECODE
    OP_COUNT
} Opcode;

typedef enum : uint8_t {
    FORMAT_NONE,
    FORMAT_IMPLIED_LOCAL,
    FORMAT_LOCAL,
    FORMAT_BYTE,
    FORMAT_SHORT,
    FORMAT_POOL_BYTE,
    FORMAT_POOL,
    FORMAT_POOL_PADDED, // A pool index and two bytes that only the verifier reads.
    FORMAT_BRANCH,
    // The rest are rare, or have more than one operand.
    FORMAT_INCREMENT,  // A local and a signed byte.
    FORMAT_DIMENSIONS, // A pool index and an unsigned byte.
    FORMAT_FAR_BRANCH,
    FORMAT_TABLE,
    FORMAT_LOOKUP,
    FORMAT_WIDE,
} OperandFormat;

typedef enum : uint8_t {
    TRAIT_STOPS = 1 << 0,    // Control does not pass straight to the next instruction. That includes jsr.
    TRAIT_THROWS = 1 << 1,   // A return counts, since it throws if its frame's locks are unbalanced.
    TRAIT_RETURNS = 1 << 2,  // From the method.
    TRAIT_LOADS = 1 << 3,    // From a local.
    TRAIT_STORES = 1 << 4,   // To a local.
    TRAIT_INDEXES = 1 << 5,  // Loads or stores an array's element.
    TRAIT_SHUFFLES = 1 << 6, // Drops, copies or swaps slots of any type.
    TRAIT_VARIES = 1 << 7,   // The operands add to the stack effect in the table.
} OpcodeTraits;

// A row of bytecodes.def.
typedef struct {
    Opcode folded;
    OperandFormat format;
    uint8_t length; // The least, for a switch or a wide instruction.
    int8_t implied;
    uint8_t traits;
    uint8_t pop_count, push_count;
    char pops[5], pushes[7];
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OP_COUNT];

// Decoding folds variants into one opcode: iload_2 and wide iload into OP_ILOAD (every load and store alike),
// iconst_n and bipush into OP_SIPUSH, ldc_w and ldc2_w into OP_LDC, goto_w into OP_GOTO, jsr_w into OP_JSR.
typedef struct {
    Opcode opcode;
    int32_t bci, length;
    int32_t index;        // A local or a pool entry.
    int32_t value;        // Of sipush and iinc; newarray's BasicType; the dimensions; a switch's number of cases.
                          // Also the constant of lconst, fconst and dconst, and an array access's BasicType.
    int32_t target;       // Of a branch or jsr; a switch's default.
    const uint8_t *table; // Where a switch's operands start.
} Instruction;

typedef struct {
    int32_t key, target;
} SwitchCase;

Instruction bytecode_decode_rare(const Method *method, int bci);

// The code must have passed the verifier, or be the JDK's own. One format follows another at random, so the common ones
// are told apart by arithmetic and not by branches.
static inline Instruction bytecode_decode(const Method *method, int bci) {
    const uint8_t *code = method->code + bci;
    const OpcodeInfo *info = &opcode_info[code[0]];
    if (UNLIKELY(info->format > FORMAT_BRANCH)) return bytecode_decode_rare(method, bci);
    const int size = MIN(info->length - 1, 2);
    const int32_t bits = (code[(size + 1) / 2] << 8 | code[size]) & ((1 << 8 * size) - 1);
    const int32_t sign = (1 << 8 * size) >> 1;
    const int32_t implied = (int32_t)info->implied & -(size == 0);
    const int32_t number = ((bits ^ sign) - sign) | implied;
    const int32_t is_value = (1 << FORMAT_NONE | 1 << FORMAT_BYTE | 1 << FORMAT_SHORT) >> info->format & 1;
    const int32_t is_branch = info->format == FORMAT_BRANCH;
    return (Instruction){.opcode = info->folded,
                         .bci = bci,
                         .length = info->length,
                         .index = (bits | implied) & ((is_value | is_branch) - 1),
                         .value = number & -is_value,
                         .target = (bci + number) & -is_branch};
}

// The length of the instruction, or 0 if it is malformed or runs past the end. It trusts nothing, and an instruction
// that it accepts is safe to decode.
int bytecode_checked_length(const Method *method, int bci);
// Cases are in the order of their keys.
SwitchCase bytecode_switch_case(const Instruction *instruction, int index);

// The places that an instruction names: none, its target, or a switch's default and then its cases.
int bytecode_target_count(const Instruction *instruction);
int bytecode_target(const Instruction *instruction, int index);

// What any instruction but a shuffle does to the operand stack.
typedef struct {
    int32_t popped;   // In slots.
    BasicType pushed; // Widened. T_VOID for nothing.
} StackEffect;

StackEffect bytecode_stack_effect(const Method *method, const Instruction *instruction);
// The type of a character of the table's stack effects; T_VOID for a second slot, or for the end.
BasicType bytecode_slot_type(char letter);
// Applies a shuffle to a stack of 16-bit slots that ends at `top`, and returns the change in its depth.
int bytecode_shuffle(Opcode opcode, uint16_t *top);

const char *opcode_name(Opcode opcode);

static inline bool opcode_has(Opcode opcode, OpcodeTraits trait) {
    return opcode_info[opcode].traits & trait;
}

// Whether it has a `target` and is not a switch: the conditional branches, goto and jsr.
static inline bool opcode_is_branch(Opcode opcode) {
    return opcode_info[opcode].format == FORMAT_BRANCH || opcode_info[opcode].format == FORMAT_FAR_BRANCH;
}

static inline bool opcode_is_switch(Opcode opcode) {
    return opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH;
}

static inline bool opcode_is_invoke(Opcode opcode) {
    return opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEDYNAMIC;
}

static inline bool opcode_is_type_test(Opcode opcode) {
    return opcode == OP_CHECKCAST || opcode == OP_INSTANCEOF || opcode == OP_AASTORE;
}

static inline bool opcode_falls_through(Opcode opcode) {
    return !opcode_has(opcode, TRAIT_STOPS);
}

static inline bool opcode_can_throw(Opcode opcode) {
    return opcode_has(opcode, TRAIT_THROWS);
}
