// Writes x86-64 instructions through Zydis's encoder, in pieces whose order is chosen afterwards.
//
// A piece is a run of instructions that ends by going to one or two other pieces. Those last jumps are left to the
// layout, which drops or shortens them. Rare paths within a piece go to the cold section, by jumps of fixed length.
#pragma once

#include "jit/install/machine_code.h"

#include <Zydis/Mnemonic.h>

// In the processor's order.
typedef enum : uint8_t {
    NO_REGISTER,
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    XMM0,
    XMM15 = XMM0 + 15,
    REGISTER_LIMIT
} Register;

// These hold no value from one operation to the next. The stubs do not keep r11 either.
#define SCRATCH R11
#define FLOAT_SCRATCH XMM15

// The conditions of jcc, setcc and cmovcc, by their encodings, in which the low bit negates.
typedef enum : uint8_t {
    IF_OVERFLOW,
    IF_NO_OVERFLOW,
    IF_BELOW,
    IF_NOT_BELOW,
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_NOT_ABOVE,
    IF_ABOVE,
    IF_SIGN,
    IF_NO_SIGN,
    IF_PARITY,
    IF_NO_PARITY,
    IF_LESS,
    IF_NOT_LESS,
    IF_NOT_GREATER,
    IF_GREATER,
    ALWAYS
} Test;

static inline Test test_negated(Test test) {
    return test ^ 1;
}

typedef enum : uint8_t { OPERAND_REGISTER, OPERAND_IMMEDIATE, OPERAND_MEMORY } OperandKind;

// What a displacement counts from. An immediate counts from zero, or is an address to be linked.
typedef enum : uint8_t { FROM_ZERO, FROM_LINKER, FROM_THREAD, FROM_DATA, FROM_OBJECTS, FROM_CARD_TABLE } Origin;

typedef struct {
    OperandKind kind;
    uint8_t size;  // In bytes.
    Register base; // Or the register itself.
    Register index;
    uint8_t shift;
    Origin origin;
    bool checks_null; // The instruction that is given this operand becomes Assembler.last_null_check.
    int64_t value;    // An immediate, sign-extended from its size, or a displacement.
} Operand;

static inline Operand in_register(Register reg, int size) {
    return (Operand){OPERAND_REGISTER, (uint8_t)size, reg};
}

static inline Operand immediate(int64_t value) {
    return (Operand){OPERAND_IMMEDIATE, .value = value};
}

static inline Operand linked_address(int64_t address) {
    return (Operand){OPERAND_IMMEDIATE, .origin = FROM_LINKER, .value = address};
}

static inline Operand in_memory(Register base, int64_t displacement, int size) {
    return (Operand){OPERAND_MEMORY, (uint8_t)size, base, .value = displacement};
}

static inline Operand in_area(Origin origin, size_t offset, int size) {
    return (Operand){OPERAND_MEMORY, (uint8_t)size, .origin = origin, .value = (int64_t)offset};
}

static inline Operand resized(Operand operand, int size) {
    operand.size = (uint8_t)size;
    return operand;
}

static inline bool fits_immediate(int64_t value) {
    return value == (int32_t)value;
}

typedef uint32_t PieceId;
enum { COLD_PIECE = 1, DATA_PIECE, ENTRY_PIECE };

typedef struct {
    uint32_t start, length; // In its section.
    Test test;              // It goes to `taken` if this holds, and otherwise to `next`. Either may be 0.
    PieceId taken, next;
    float frequency, probability; // Of running it, and of `taken`.
    uint32_t address;             // From the layout.
} Piece;

typedef struct {
    PieceId piece;
    uint32_t offset;
} Place;

// A field that is filled in after the layout. For LINK_CODE, the address of `target` is added to the addend.
typedef struct {
    Place field, target;
    Relocation relocation;
} Link;

typedef uint32_t JumpId;
typedef VEC(uint8_t) Section;

typedef struct {
    bool has_avx; // And with it the rest of x86-64-v3.
    Section hot, cold, data;
    VEC(Piece) pieces;
    VEC(Link) links;
    PieceId current;
    Place last_null_check;
    Place veneers[LINK_TARGET_COUNT];
} Assembler;

Assembler asm_start(bool has_avx);
void asm_free(Assembler *as);

void asm_instruction(Assembler *as, ZydisMnemonic mnemonic, const Operand *operands, int count);
#define ASM_OP(as, mnemonic, ...) \
    asm_instruction(as, mnemonic, (const Operand[]){__VA_ARGS__}, COUNT_OF(((const Operand[]){__VA_ARGS__})))
#define ASM(as, name, ...) ASM_OP(as, ZYDIS_MNEMONIC_##name, __VA_ARGS__)
#define ASM_BARE(as, name) asm_instruction(as, ZYDIS_MNEMONIC_##name, NULL, 0)

// Mixing the two encodings of vector instructions is slow on some processors, so all code uses the best there is.
#define VECTOR(as, name) ((as)->has_avx ? ZYDIS_MNEMONIC_V##name : ZYDIS_MNEMONIC_##name)
#define SCALAR(as, name, size) ((size) == 4 ? VECTOR(as, name##SS) : VECTOR(as, name##SD))
// Without AVX, `left` is first copied to the result, which must then not be `right`.
void asm_vector(Assembler *as, ZydisMnemonic mnemonic, Register result, Register left, Operand right);

// Copies as many bytes as `to` has between any two operands, and keeps the flags. Where no one instruction does that,
// it uses a scratch register.
void asm_move(Assembler *as, Operand to, Operand from);
void asm_set_if(Assembler *as, Test test, Register result);
void asm_move_if(Assembler *as, Test test, Operand to, Operand from);
void asm_lock(Assembler *as);
void asm_call_linked(Assembler *as, LinkTarget function);

Operand asm_constant(Assembler *as, int64_t bits, int size);
// Adds the 4-byte address of a piece to the data, and returns that entry.
Operand asm_table_entry(Assembler *as, PieceId target);

PieceId asm_add_piece(Assembler *as, double frequency);
// Each piece is written once, from start to end.
void asm_start_piece(Assembler *as, PieceId piece);
void asm_end_in_jump(Assembler *as, PieceId next);
void asm_end_in_branch(Assembler *as, Test test, PieceId taken, PieceId next, double probability);

Place asm_here(const Assembler *as);
JumpId asm_jump(Assembler *as, Test test);
void asm_bind(Assembler *as, JumpId jump, Place target);
// Switches to the cold section. The result is where the piece goes on, and is for asm_leave_cold.
Place asm_enter_cold(Assembler *as);
void asm_leave_cold(Assembler *as, Place resume);

// Orders the pieces, and fills in the code's bytes and relocations. Places have addresses from then on.
void asm_lay_out(Assembler *as, MachineCode *code);

static inline uint32_t asm_address(const Assembler *as, Place place) {
    return as->pieces.items[place.piece].address + place.offset;
}

// For the layout. `distance` counts from the end of the jump.
enum { SHORT_JUMP_BYTES = 2, LONG_JUMP_BYTES = 5, LONG_BRANCH_BYTES = 6 };
int asm_encode_jump(uint8_t *bytes, Test test, bool is_short, int32_t distance);
