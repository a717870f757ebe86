// Decodes version 3 of LLVM's stack map format, in which every record is a statepoint's.
#include "jit/llvm/helper/object/object_file.h"

enum { DWARF_RBP = 6, DWARF_RSP = 7, DWARF_XMM15 = 32 };

typedef struct {
    uint8_t version, reserved[3];
    uint32_t function_count, constant_count, record_count;
} MapsHeader;

typedef struct {
    uint64_t address, stack_size, record_count;
} FunctionEntry;

typedef struct {
    enum : uint8_t { IN_REGISTER = 1, FRAME_ADDRESS, IN_MEMORY, SMALL_CONSTANT, LARGE_CONSTANT } kind;
    uint16_t size, dwarf_register, reserved;
    int32_t offset;
} Place;

// The places are the calling convention, flags, the number of values in the state, those values, and then pairs of a
// base and a pointer derived from it.
typedef struct {
    uint64_t id;
    uint32_t return_offset;
    uint16_t reserved, place_count;
    Place places[];
} Record;

enum { STATE_SIZE_PLACE = 2, FIRST_STATE_PLACE = 3 };

typedef struct {
    const int64_t *constants;
    MachineCode *code;
    bool is_unreadable;
} Reader;

// `displacement` selects an element of a vector in memory.
static Location locate(Reader *reader, const Place *place, int32_t displacement) {
    if (place->kind == SMALL_CONSTANT) return machine_code_constant(reader->code, place->offset);
    if (place->kind == LARGE_CONSTANT) return machine_code_constant(reader->code, reader->constants[place->offset]);
    if (place->kind == IN_REGISTER && place->dwarf_register <= DWARF_XMM15 && displacement == 0)
        return (Location){.kind = LOCATION_REGISTER, .value = place->dwarf_register};
    if (place->kind == IN_MEMORY && place->dwarf_register == DWARF_RBP)
        return (Location){.kind = LOCATION_FRAME_POINTER, .value = place->offset + displacement};
    if (place->kind == IN_MEMORY && place->dwarf_register == DWARF_RSP)
        return (Location){.kind = LOCATION_STACK_POINTER, .value = place->offset + displacement};
    reader->is_unreadable = true;
    return (Location){0};
}

// A vector of references is a root for each element.
static void read_roots(Reader *reader, const Place *base, const Place *derived) {
    if (base->kind >= SMALL_CONSTANT || derived->kind >= SMALL_CONSTANT) return;
    if (base->size != derived->size) reader->is_unreadable = true;
    for (int32_t offset = 0; offset < derived->size; offset += sizeof(Object *))
        vec_push(&reader->code->roots, (CodeRoot){locate(reader, base, offset), locate(reader, derived, offset)});
}

// Returns the next record.
static const Record *read_record(Reader *reader, const Record *record) {
    MachineCode *code = reader->code;
    MachineSite site = {record->return_offset, (NodeId)record->id, code->values.count, code->roots.count};
    const Place *place = &record->places[FIRST_STATE_PLACE], *end = &record->places[record->place_count];
    for (int32_t i = 0; i < record->places[STATE_SIZE_PLACE].offset; i++)
        vec_push(&code->values, locate(reader, place++, 0));
    for (; place < end; place += 2) read_roots(reader, place, place + 1);
    site.root_count = code->roots.count - site.first_root;
    vec_push(&code->sites, site);
    // Two bytes of padding follow, then a count of four-byte entries that statepoints do not use.
    const uint16_t *tail = (const uint16_t *)align_up((uintptr_t)end, 8);
    return (const Record *)align_up((uintptr_t)(tail + 2 + (2 * tail[1])), 8);
}

bool stack_maps_read(const uint8_t *section, MachineCode *code, Text *failure) {
    const MapsHeader *header = (const MapsHeader *)section;
    CHECK(header->version == 3 && header->function_count == 1);
    Reader reader = {.constants = (const int64_t *)((const FunctionEntry *)(header + 1) + 1), .code = code};
    const Record *record = (const Record *)(reader.constants + header->constant_count);
    for (uint32_t i = 0; i < header->record_count; i++) record = read_record(&reader, record);
    if (reader.is_unreadable) text_append(failure, "a stack map names a place that the VM cannot read");
    return !reader.is_unreadable;
}
