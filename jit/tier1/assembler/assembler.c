// Turns operands into requests to Zydis's encoder, and keeps the sections, pieces and links.
#include "jit/tier1/assembler/assembler.h"

#include <Zydis/Zydis.h>
#include <string.h>

// Stands for a displacement that is linked later. It takes four bytes, which are easily found in the instruction.
#define UNLINKED 0x7a5b3c1d
#define LOCK_PREFIX 0xf0

#define BY_TEST(prefix)                                                                         \
    {                                                                                           \
        ZYDIS_MNEMONIC_##prefix##O,  ZYDIS_MNEMONIC_##prefix##NO,  ZYDIS_MNEMONIC_##prefix##B,  \
        ZYDIS_MNEMONIC_##prefix##NB, ZYDIS_MNEMONIC_##prefix##Z,   ZYDIS_MNEMONIC_##prefix##NZ, \
        ZYDIS_MNEMONIC_##prefix##BE, ZYDIS_MNEMONIC_##prefix##NBE, ZYDIS_MNEMONIC_##prefix##S,  \
        ZYDIS_MNEMONIC_##prefix##NS, ZYDIS_MNEMONIC_##prefix##P,   ZYDIS_MNEMONIC_##prefix##NP, \
        ZYDIS_MNEMONIC_##prefix##L,  ZYDIS_MNEMONIC_##prefix##NL,  ZYDIS_MNEMONIC_##prefix##LE, \
        ZYDIS_MNEMONIC_##prefix##NLE}

Assembler asm_start(bool has_avx) {
    Assembler as = {.has_avx = has_avx};
    while (as.pieces.count < ENTRY_PIECE) asm_add_piece(&as, 0);
    asm_add_piece(&as, 1);
    return as;
}

void asm_free(Assembler *as) {
    vec_free(&as->hot);
    vec_free(&as->cold);
    vec_free(&as->data);
    vec_free(&as->pieces);
    vec_free(&as->links);
}

static Place end_of(const Assembler *as, PieceId piece) {
    return (Place){piece, as->pieces.items[piece].length};
}

Place asm_here(const Assembler *as) {
    return end_of(as, as->current);
}

static void append(Assembler *as, PieceId piece, const void *bytes, size_t length) {
    Section *section = piece == COLD_PIECE ? &as->cold : &as->hot;
    if (piece == DATA_PIECE) section = &as->data;
    vec_reserve(section, section->count + length);
    memcpy(section->items + section->count, bytes, length);
    section->count += length;
    as->pieces.items[piece].length += length;
}

static ZydisRegister zydis_register(Register reg, int size) {
    if (!reg) return ZYDIS_REGISTER_NONE;
    if (reg >= XMM0) return ZYDIS_REGISTER_XMM0 + (reg - XMM0);
    switch (size) {
    case 1: return reg < RSP ? ZYDIS_REGISTER_AL + (reg - RAX) : ZYDIS_REGISTER_SPL + (reg - RSP);
    case 2: return ZYDIS_REGISTER_AX + (reg - RAX);
    case 4: return ZYDIS_REGISTER_EAX + (reg - RAX);
    default: return ZYDIS_REGISTER_RAX + (reg - RAX);
    }
}

static bool is_linked(const Operand *memory) {
    return memory->origin >= FROM_DATA;
}

static bool is_relative(const Operand *memory) {
    return is_linked(memory) && !memory->base && !memory->index;
}

static void describe_memory(ZydisEncoderRequest *request, ZydisEncoderOperand *out, const Operand *memory) {
    out->type = ZYDIS_OPERAND_TYPE_MEMORY;
    out->mem.base = is_relative(memory) ? ZYDIS_REGISTER_RIP : zydis_register(memory->base, 8);
    out->mem.index = zydis_register(memory->index, 8);
    out->mem.scale = memory->index ? 1 << memory->shift : 0;
    out->mem.displacement = is_linked(memory) ? UNLINKED : memory->value;
    out->mem.size = memory->size;
    if (memory->origin == FROM_THREAD) request->prefixes = ZYDIS_ATTRIB_HAS_SEGMENT_GS;
}

static void link_displacement(Assembler *as, const Operand *memory, uint8_t *bytes, size_t length) {
    static const LinkTarget targets[] = {
        [FROM_DATA] = LINK_CODE, [FROM_OBJECTS] = LINK_OBJECTS, [FROM_CARD_TABLE] = LINK_CARD_TABLE};
    const uint8_t *field = memmem(bytes, length, &(int32_t){UNLINKED}, sizeof(int32_t));
    CHECK(field);
    Link link = {
        asm_here(as), {DATA_PIECE}, {0, RELOCATION_ABSOLUTE_32, targets[memory->origin], (int32_t)memory->value}};
    link.field.offset += field - bytes;
    if (is_relative(memory)) {
        link.relocation.kind = RELOCATION_RELATIVE_32;
        link.relocation.addend -= (int32_t)(bytes + length - field);
    }
    vec_push(&as->links, link);
}

// An immediate is the last field of its instruction.
static void link_immediate(Assembler *as, int64_t address, const uint8_t *bytes, size_t length) {
    const size_t size = fits_immediate(address) ? sizeof(int32_t) : sizeof(int64_t);
    CHECK(length > size && memcmp(bytes + length - size, &address, size) == 0);
    const RelocationKind kind = fits_immediate(address) ? RELOCATION_ABSOLUTE_32 : RELOCATION_ABSOLUTE_64;
    Link link = {asm_here(as), .relocation = {0, kind, LINK_ADDRESS, .address = address}};
    link.field.offset += length - size;
    vec_push(&as->links, link);
}

void asm_instruction(Assembler *as, ZydisMnemonic mnemonic, const Operand *operands, int count) {
    ZydisEncoderRequest request = {
        .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
        .allowed_encodings = ZYDIS_ENCODABLE_ENCODING_LEGACY | ZYDIS_ENCODABLE_ENCODING_VEX,
        .mnemonic = mnemonic,
        .operand_count = (ZyanU8)count,
    };
    const Operand *memory = NULL;
    for (int i = 0; i < count; i++) {
        ZydisEncoderOperand *out = &request.operands[i];
        if (operands[i].kind == OPERAND_REGISTER) {
            out->type = ZYDIS_OPERAND_TYPE_REGISTER;
            out->reg.value = zydis_register(operands[i].base, operands[i].size);
        } else if (operands[i].kind == OPERAND_IMMEDIATE) {
            out->type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
            out->imm.s = operands[i].value;
        } else {
            memory = &operands[i];
            describe_memory(&request, out, memory);
        }
    }
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZyanUSize length = sizeof bytes;
    if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, bytes, &length)))
        fatal("cannot encode %s", ZydisMnemonicGetString(mnemonic));
    if (memory && memory->checks_null) as->last_null_check = asm_here(as);
    if (memory && is_linked(memory)) link_displacement(as, memory, bytes, length);
    if (count && operands[count - 1].origin == FROM_LINKER)
        link_immediate(as, operands[count - 1].value, bytes, length);
    append(as, as->current, bytes, length);
}

void asm_vector(Assembler *as, ZydisMnemonic mnemonic, Register result, Register left, Operand right) {
    Operand to = in_register(result, 8), from = in_register(left, 8);
    if (as->has_avx) {
        ASM_OP(as, mnemonic, to, from, right);
        return;
    }
    asm_move(as, to, from);
    ASM_OP(as, mnemonic, to, right);
}

static bool is_vector(Operand operand) {
    return operand.kind == OPERAND_REGISTER && operand.base >= XMM0;
}

static void move_immediate(Assembler *as, Operand to, Operand from) {
    const int64_t bits = from.value;
    if (is_vector(to) && !bits) {
        asm_vector(as, VECTOR(as, XORPS), to.base, to.base, to);
    } else if (is_vector(to)) {
        ASM_OP(as, SCALAR(as, MOV, to.size), to, asm_constant(as, bits, to.size));
    } else if (to.kind == OPERAND_REGISTER && bits == (uint32_t)bits) {
        from.value = (int32_t)bits;
        ASM(as, MOV, resized(to, 4), from);
    } else if (to.kind == OPERAND_REGISTER || fits_immediate(bits)) {
        int unused_bits = 64 - (8 * to.size);
        from.value = (int64_t)((uint64_t)bits << unused_bits) >> unused_bits;
        ASM(as, MOV, to, from);
    } else {
        ASM(as, MOV, in_register(SCRATCH, 8), from);
        ASM(as, MOV, to, in_register(SCRATCH, 8));
    }
}

void asm_move(Assembler *as, Operand to, Operand from) {
    from.size = to.size;
    bool has_memory = to.kind == OPERAND_MEMORY || from.kind == OPERAND_MEMORY;
    if (from.kind == OPERAND_IMMEDIATE) {
        move_immediate(as, to, from);
    } else if (to.kind == OPERAND_MEMORY && from.kind == OPERAND_MEMORY) {
        asm_move(as, in_register(FLOAT_SCRATCH, to.size), from);
        asm_move(as, to, in_register(FLOAT_SCRATCH, to.size));
    } else if (!has_memory && to.base == from.base) {
        return;
    } else if (!is_vector(to) && !is_vector(from)) {
        ASM(as, MOV, to, from);
    } else if (has_memory) {
        ASM_OP(as, SCALAR(as, MOV, to.size), to, from);
    } else if (is_vector(to) && is_vector(from)) {
        ASM_OP(as, VECTOR(as, MOVAPS), to, from);
    } else {
        ASM_OP(as, to.size == 4 ? VECTOR(as, MOVD) : VECTOR(as, MOVQ), to, from);
    }
}

void asm_set_if(Assembler *as, Test test, Register result) {
    static const ZydisMnemonic mnemonics[] = BY_TEST(SET);
    ASM_OP(as, mnemonics[test], in_register(result, 1));
    ASM(as, MOVZX, in_register(result, 4), in_register(result, 1));
}

void asm_move_if(Assembler *as, Test test, Operand to, Operand from) {
    static const ZydisMnemonic mnemonics[] = BY_TEST(CMOV);
    ASM_OP(as, mnemonics[test], to, from);
}

void asm_lock(Assembler *as) {
    append(as, as->current, &(uint8_t){LOCK_PREFIX}, 1);
}

// Jumps are encoded by hand, since their distances are known only after their lengths.
int asm_encode_jump(uint8_t *bytes, Test test, bool is_short, int32_t distance) {
    if (is_short) {
        bytes[0] = test == ALWAYS ? 0xeb : 0x70 + test;
        bytes[1] = (uint8_t)distance;
        return SHORT_JUMP_BYTES;
    }
    int length = test == ALWAYS ? LONG_JUMP_BYTES : LONG_BRANCH_BYTES;
    bytes[0] = test == ALWAYS ? 0xe9 : 0x0f;
    bytes[1] = 0x80 + test;
    memcpy(bytes + length - sizeof distance, &distance, sizeof distance);
    return length;
}

// Links the last four bytes of the latest instruction as a distance.
static JumpId link_distance(Assembler *as) {
    Link link = {asm_here(as), .relocation = {0, RELOCATION_RELATIVE_32, LINK_CODE, -(int32_t)sizeof(int32_t)}};
    link.field.offset -= sizeof(int32_t);
    return vec_push(&as->links, link);
}

JumpId asm_jump(Assembler *as, Test test) {
    uint8_t bytes[LONG_BRANCH_BYTES];
    append(as, as->current, bytes, asm_encode_jump(bytes, test, false, 0));
    return link_distance(as);
}

void asm_bind(Assembler *as, JumpId jump, Place target) {
    as->links.items[jump].target = target;
}

static Place add_data(Assembler *as, const void *bytes, size_t size) {
    while (as->data.count % size) append(as, DATA_PIECE, &(uint8_t){0}, 1);
    Place place = end_of(as, DATA_PIECE);
    append(as, DATA_PIECE, bytes, size);
    return place;
}

void asm_call_linked(Assembler *as, LinkTarget function) {
    static const uint8_t call[LONG_JUMP_BYTES] = {0xe8};
    if (!as->veneers[function].piece) {
        as->veneers[function] = add_data(as, veneer_jump, VENEER_JUMP_BYTES);
        Place word = add_data(as, &(int64_t){0}, sizeof(int64_t));
        vec_push(&as->links, (Link){word, .relocation = {0, RELOCATION_ABSOLUTE_64, function}});
    }
    append(as, as->current, call, sizeof call);
    asm_bind(as, link_distance(as), as->veneers[function]);
}

Operand asm_constant(Assembler *as, int64_t bits, int size) {
    return in_area(FROM_DATA, add_data(as, &bits, size).offset, size);
}

Operand asm_table_entry(Assembler *as, PieceId target) {
    Place entry = add_data(as, &(int32_t){0}, sizeof(int32_t));
    vec_push(&as->links, (Link){entry, {target}, {0, RELOCATION_ABSOLUTE_32, LINK_CODE}});
    return in_area(FROM_DATA, entry.offset, sizeof(int32_t));
}

PieceId asm_add_piece(Assembler *as, double frequency) {
    return vec_push(&as->pieces, (Piece){.frequency = (float)MIN(frequency, 1e30)});
}

void asm_start_piece(Assembler *as, PieceId piece) {
    as->current = piece;
    as->pieces.items[piece].start = as->hot.count;
}

void asm_end_in_jump(Assembler *as, PieceId next) {
    as->pieces.items[as->current].next = next;
}

void asm_end_in_branch(Assembler *as, Test test, PieceId taken, PieceId next, double probability) {
    Piece *piece = &as->pieces.items[as->current];
    piece->test = test;
    piece->taken = taken;
    piece->next = next;
    piece->probability = (float)probability;
}

Place asm_enter_cold(Assembler *as) {
    Place resume = asm_here(as);
    as->current = COLD_PIECE;
    return resume;
}

void asm_leave_cold(Assembler *as, Place resume) {
    as->current = resume.piece;
}
