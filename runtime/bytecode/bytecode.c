// Decodes instructions and works out their stack effects, from the table in bytecodes.def.
#include "runtime/bytecode/bytecode.h"

#include "runtime/classfile/descriptor.h"

#include <string.h>

// The table's short names for the traits.
enum {
    STOPS = TRAIT_STOPS,
    THROWS = TRAIT_THROWS,
    RETURNS = TRAIT_RETURNS,
    LOADS = TRAIT_LOADS,
    STORES = TRAIT_STORES,
    INDEXES = TRAIT_INDEXES,
    SHUFFLES = TRAIT_SHUFFLES,
    VARIES = TRAIT_VARIES,
};

// Switches and wide instructions are longer than this says.
enum {
    LENGTH_NONE = 1,
    LENGTH_IMPLIED_LOCAL = 1,
    LENGTH_LOCAL = 2,
    LENGTH_INCREMENT = 3,
    LENGTH_BYTE = 2,
    LENGTH_SHORT = 3,
    LENGTH_POOL_BYTE = 2,
    LENGTH_POOL = 3,
    LENGTH_POOL_PADDED = 5,
    LENGTH_DIMENSIONS = 4,
    LENGTH_BRANCH = 3,
    LENGTH_FAR_BRANCH = 5,
    LENGTH_TABLE = 1,
    LENGTH_LOOKUP = 1,
    LENGTH_WIDE = 4,
    WIDE_IINC_LENGTH = 6,
};

const OpcodeInfo opcode_info[OP_COUNT] = {
#define BYTECODE(name, text, folded, format, implied, pops, pushes, traits)                                \
    {OP_##folded, FORMAT_##format, LENGTH_##format, implied, traits, sizeof(pops) - 1, sizeof(pushes) - 1, \
     pops,        pushes},
#include "runtime/bytecode/bytecodes.def"
#undef BYTECODE
};

const char *opcode_name(Opcode opcode) {
    static const char names[OP_COUNT][sizeof "invokeinterface"] = {
#define BYTECODE(name, text, ...) text,
#include "runtime/bytecode/bytecodes.def"
#undef BYTECODE
    };
    return names[opcode];
}

// A switch's operands are 32-bit words, aligned within the method: the default, then for tableswitch the lowest key,
// the highest key and the targets, and for lookupswitch the count and the pairs.

static int switch_start(int bci) {
    return (bci + 4) & ~3;
}

static int32_t switch_word(const uint8_t *table, int index) {
    return (int32_t)read_u32(table + 4 * index);
}

static int64_t switch_case_count(Opcode opcode, const uint8_t *table) {
    if (opcode == OP_LOOKUPSWITCH) return switch_word(table, 1);
    return (int64_t)switch_word(table, 2) - switch_word(table, 1) + 1;
}

static int64_t switch_end(Opcode opcode, int bci, int64_t case_count) {
    return switch_start(bci) + (opcode == OP_LOOKUPSWITCH ? 8 + 8 * case_count : 12 + 4 * case_count);
}

SwitchCase bytecode_switch_case(const Instruction *instruction, int index) {
    const uint8_t *table = instruction->table;
    if (instruction->opcode == OP_TABLESWITCH)
        return (SwitchCase){switch_word(table, 1) + index, instruction->bci + switch_word(table, 3 + index)};
    return (SwitchCase){switch_word(table, 2 + 2 * index), instruction->bci + switch_word(table, 3 + 2 * index)};
}

Instruction bytecode_decode_rare(const Method *method, int bci) {
    const uint8_t *code = method->code + bci;
    const OpcodeInfo *info = &opcode_info[code[0]];
    Instruction result = {.opcode = info->folded, .bci = bci, .length = info->length};
    switch (info->format) {
    case FORMAT_INCREMENT:
        result.index = code[1];
        result.value = (int8_t)code[2];
        break;
    case FORMAT_DIMENSIONS:
        result.index = read_u16(code + 1);
        result.value = code[3];
        break;
    case FORMAT_FAR_BRANCH: result.target = bci + (int32_t)read_u32(code + 1); break;
    case FORMAT_TABLE:
    case FORMAT_LOOKUP:
        result.table = method->code + switch_start(bci);
        result.target = bci + switch_word(result.table, 0);
        result.value = (int32_t)switch_case_count(result.opcode, result.table);
        result.length = (int32_t)switch_end(result.opcode, bci, result.value) - bci;
        break;
    case FORMAT_WIDE:
        result.opcode = code[1];
        result.index = read_u16(code + 2);
        if (result.opcode == OP_IINC) {
            result.value = (int16_t)read_u16(code + 4);
            result.length = WIDE_IINC_LENGTH;
        }
        break;
    default: UNREACHABLE();
    }
    return result;
}

int bytecode_checked_length(const Method *method, int bci) {
    Opcode opcode = method->code[bci];
    if (opcode >= OP_COUNT) return 0;
    int64_t end = bci + opcode_info[opcode].length;
    if (opcode == OP_WIDE && end <= method->code_length) {
        Opcode widened = method->code[bci + 1];
        if (widened == OP_IINC)
            end = bci + WIDE_IINC_LENGTH;
        else if (widened >= OP_COUNT || opcode_info[widened].format != FORMAT_LOCAL)
            return 0;
    } else if (opcode_is_switch(opcode)) {
        if (switch_end(opcode, bci, 0) > method->code_length) return 0;
        int64_t count = switch_case_count(opcode, method->code + switch_start(bci));
        if (count < (opcode == OP_TABLESWITCH ? 1 : 0)) return 0;
        end = switch_end(opcode, bci, count);
    }
    return end <= method->code_length ? (int)end - bci : 0;
}

int bytecode_target_count(const Instruction *instruction) {
    if (opcode_is_switch(instruction->opcode)) return 1 + instruction->value;
    return opcode_is_branch(instruction->opcode) ? 1 : 0;
}

int bytecode_target(const Instruction *instruction, int index) {
    return index == 0 ? instruction->target : bytecode_switch_case(instruction, index - 1).target;
}

BasicType bytecode_slot_type(char letter) {
    static const BasicType types['Z' + 1] = {
        ['I'] = T_INT, ['J'] = T_LONG, ['F'] = T_FLOAT, ['D'] = T_DOUBLE, ['A'] = T_REF, ['R'] = T_RETURN_ADDRESS,
    };
    return types[(uint8_t)letter];
}

static BasicType member_type(const Pool *pool, int index) {
    return type_widened(descriptor_type(pool_member_descriptor(pool, index)->text[0]));
}

StackEffect bytecode_stack_effect(const Method *method, const Instruction *instruction) {
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    ASSERT(!(info->traits & TRAIT_SHUFFLES));
    StackEffect effect = {info->pop_count, bytecode_slot_type(info->pushes[0])};
    if (!(info->traits & TRAIT_VARIES)) return effect;

    const Pool *pool = &method->holder->pool;
    switch (instruction->opcode) {
    case OP_LDC: effect.pushed = type_widened(pool_constant_type(pool, instruction->index)); break;
    case OP_GETSTATIC:
    case OP_GETFIELD: effect.pushed = member_type(pool, instruction->index); break;
    case OP_PUTSTATIC:
    case OP_PUTFIELD: effect.popped += type_slots(member_type(pool, instruction->index)); break;
    case OP_MULTIANEWARRAY: effect.popped = instruction->value; break;
    default: {
        const DescriptorShape shape = descriptor_shape(pool_member_descriptor(pool, instruction->index));
        effect.popped += shape.parameter_slots;
        effect.pushed = type_widened(shape.result_type);
    }
    }
    return effect;
}

int bytecode_shuffle(Opcode opcode, uint16_t *top) {
    const OpcodeInfo *info = &opcode_info[opcode];
    uint16_t *base = top - info->pop_count;
    uint16_t popped[sizeof info->pops];
    memcpy(popped, base, info->pop_count * sizeof *base);
    for (int i = 0; i < info->push_count; i++) base[i] = popped[info->pushes[i] - 'a'];
    return info->push_count - info->pop_count;
}
