// Runs the DWARF 4 line program of an object file with one function, whose lines are origins.
#include "jit/llvm/helper/object/object_file.h"

enum {
    EXTENDED,
    COPY,
    ADVANCE_PC,
    ADVANCE_LINE,
    CONST_ADD_PC = 8,
};

typedef struct __attribute__((packed)) {
    uint32_t length;
    uint16_t version;
    uint32_t header_length;
    uint8_t instruction_length, operations_per_instruction, is_statement;
    int8_t line_base;
    uint8_t line_range, opcode_base;
    uint8_t operand_counts[]; // For each standard opcode, from 1.
} Header;

static int64_t read_leb128(const uint8_t **cursor, bool is_signed) {
    uint64_t value = 0;
    int shift = 0;
    uint8_t byte;
    do {
        byte = *(*cursor)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80);
    return (int64_t)(is_signed && (byte & 0x40) ? value | ~0ULL << shift : value);
}

void line_table_read(const uint8_t *contents, MachineCode *code) {
    const Header *header = (const Header *)contents;
    CHECK(header->version == 4);
    const uint8_t *cursor = contents + offsetof(Header, instruction_length) + header->header_length;
    const uint8_t *end = contents + sizeof header->length + header->length;
    int64_t address = 0, line = 1;
    while (cursor < end) {
        const uint8_t opcode = *cursor++;
        if (opcode >= header->opcode_base) {
            address += (opcode - header->opcode_base) / header->line_range;
            line += header->line_base + ((opcode - header->opcode_base) % header->line_range);
        } else if (opcode == EXTENDED) {
            // These set the first address, which is that of the function, and end the table.
            const int64_t length = read_leb128(&cursor, false);
            cursor += length;
        } else if (opcode == ADVANCE_PC) {
            address += read_leb128(&cursor, false);
        } else if (opcode == ADVANCE_LINE) {
            line += read_leb128(&cursor, true);
        } else if (opcode == CONST_ADD_PC) {
            address += (UINT8_MAX - header->opcode_base) / header->line_range;
        } else {
            for (int i = 0; i < header->operand_counts[opcode - 1]; i++) read_leb128(&cursor, false);
        }
        if (opcode >= header->opcode_base || opcode == COPY)
            machine_code_add_origin(code, (uint32_t)address, (uint32_t)line);
    }
}
