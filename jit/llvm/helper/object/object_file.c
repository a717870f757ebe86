// Links an x86-64 ELF object as far as that can be done without knowing where it will lie.
#include "jit/llvm/helper/object/object_file.h"

#include <elf.h>
#include <string.h>

#define NOT_PLACED UINT32_MAX
#define CODE_ALIGNMENT 64
#define BREAKPOINT 0xcc

typedef struct {
    const uint8_t *file;
    const Elf64_Shdr *sections;
    uint32_t section_count;
    const char *section_names;
    uint32_t *places; // Of each section in the code.
    uint32_t veneers[LINK_TARGET_COUNT];
    Map far_words; // Their places, by the address that they hold.
    MachineCode *code;
    Text *failure;
} Linker;

static bool is_named(const Linker *linker, const Elf64_Shdr *section, const char *prefix) {
    return strncmp(linker->section_names + section->sh_name, prefix, strlen(prefix)) == 0;
}

// Returns where the bytes went.
static uint32_t append(MachineCode *code, const void *bytes, size_t size, size_t alignment) {
    while (code->bytes.count % MAX(alignment, 1)) vec_push(&code->bytes, BREAKPOINT);
    uint32_t start = code->bytes.count;
    vec_reserve(&code->bytes, start + size + 1);
    memcpy(code->bytes.items + start, bytes, size);
    code->bytes.count += size;
    return start;
}

static void place_sections(Linker *linker, const char *prefix) {
    for (uint32_t i = 0; i < linker->section_count; i++) {
        const Elf64_Shdr *section = &linker->sections[i];
        if (!is_named(linker, section, prefix)) continue;
        CHECK(section->sh_addralign <= CODE_ALIGNMENT);
        linker->places[i] =
            append(linker->code, linker->file + section->sh_offset, section->sh_size, section->sh_addralign);
    }
}

// The VM's functions are too far away for a 32-bit field, which gets the address of a jump to the function instead.
static uint32_t veneer_for(Linker *linker, LinkTarget target) {
    if (!linker->veneers[target]) {
        linker->veneers[target] = append(linker->code, veneer_jump, VENEER_JUMP_BYTES, sizeof(uintptr_t));
        const uint32_t word = append(linker->code, &(uintptr_t){0}, sizeof(uintptr_t), sizeof(uintptr_t));
        vec_push(&linker->code->relocations, (Relocation){word, RELOCATION_ABSOLUTE_64, target});
    }
    return linker->veneers[target];
}

static uint32_t word_for(Linker *linker, uintptr_t address) {
    MapEntry *place = map_insert(&linker->far_words, address);
    if (!place->value) {
        place->value = append(linker->code, &address, sizeof address, sizeof address);
        vec_push(&linker->code->relocations,
                 (Relocation){place->value, RELOCATION_ABSOLUTE_64, LINK_ADDRESS, 0, address});
    }
    return place->value;
}

// Zero unless the name has the prefix.
static uintptr_t address_in(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0 ? strtoul(name + strlen(prefix), NULL, 16) : 0;
}

static bool resolve_external(Linker *linker, const char *name, Relocation *relocation) {
    const uintptr_t far = address_in(name, FAR_SYMBOL_PREFIX);
    relocation->address = address_in(name, NEAR_SYMBOL_PREFIX);
    if (relocation->address) relocation->target = LINK_ADDRESS;
    if (far) relocation->addend += (int32_t)word_for(linker, far);
    if (far || relocation->address) return true;
    if (strcmp(name, "__llvm_deoptimize") == 0) name = link_target_name(LINK_stub_trap);
    for (LinkTarget target = LINK_OBJECTS; target < LINK_TARGET_COUNT; target++) {
        if (strcmp(name, link_target_name(target)) != 0) continue;
        if (target <= LINK_CARD_TABLE) {
            relocation->target = target;
        } else {
            relocation->addend += (int32_t)veneer_for(linker, target);
        }
        return true;
    }
    text_printf(linker->failure, "the code needs the unknown symbol %s", name);
    return false;
}

static bool read_relocation(Linker *linker, const Elf64_Shdr *section, const Elf64_Rela *entry) {
    Relocation relocation = {linker->places[section->sh_info] + entry->r_offset, .addend = (int32_t)entry->r_addend};
    switch (ELF64_R_TYPE(entry->r_info)) {
    case R_X86_64_32:
    case R_X86_64_32S: relocation.kind = RELOCATION_ABSOLUTE_32; break;
    case R_X86_64_64: relocation.kind = RELOCATION_ABSOLUTE_64; break;
    case R_X86_64_PC32:
    case R_X86_64_PLT32: relocation.kind = RELOCATION_RELATIVE_32; break;
    default: text_printf(linker->failure, "unknown relocation %u", (unsigned)ELF64_R_TYPE(entry->r_info)); return false;
    }
    const Elf64_Shdr *symbols = &linker->sections[section->sh_link];
    const Elf64_Sym *symbol = (const Elf64_Sym *)(linker->file + symbols->sh_offset) + ELF64_R_SYM(entry->r_info);
    if (symbol->st_shndx == SHN_UNDEF) {
        const char *names = (const char *)linker->file + linker->sections[symbols->sh_link].sh_offset;
        if (!resolve_external(linker, names + symbol->st_name, &relocation)) return false;
    } else if (symbol->st_shndx < linker->section_count && linker->places[symbol->st_shndx] != NOT_PLACED) {
        relocation.addend += (int32_t)(linker->places[symbol->st_shndx] + symbol->st_value);
    } else {
        text_append(linker->failure, "the code needs a section that is not read-only");
        return false;
    }
    vec_push(&linker->code->relocations, relocation);
    return true;
}

// Version 1 of LLVM's format, for one function.
static void read_fault_map(const uint8_t *contents, MachineCode *code) {
    const struct __attribute__((packed)) {
        uint8_t version, reserved[3];
        uint32_t function_count;
        uint64_t address;
        uint32_t fault_count, padding;
        struct __attribute__((packed)) {
            uint32_t kind, access, exit;
        } faults[];
    } *map = (const void *)contents;
    CHECK(map->version == 1 && map->function_count == 1);
    for (uint32_t i = 0; i < map->fault_count; i++)
        vec_push(&code->null_checks, (NullCheck){map->faults[i].access, map->faults[i].exit});
}

static bool read_section(Linker *linker, const Elf64_Shdr *section) {
    const uint8_t *contents = linker->file + section->sh_offset;
    if (is_named(linker, section, ".llvm_stackmaps")) return stack_maps_read(contents, linker->code, linker->failure);
    if (is_named(linker, section, ".llvm_faultmaps")) read_fault_map(contents, linker->code);
    if (is_named(linker, section, ".debug_line") && section->sh_size) line_table_read(contents, linker->code);
    if (section->sh_type != SHT_RELA || linker->places[section->sh_info] == NOT_PLACED) return true;
    for (size_t i = 0; i < section->sh_size / sizeof(Elf64_Rela); i++)
        if (!read_relocation(linker, section, (const Elf64_Rela *)contents + i)) return false;
    return true;
}

bool object_file_read(const uint8_t *file, MachineCode *code, Text *failure) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
    uint32_t places[header->e_shnum];
    memset(places, 0xff, sizeof places);
    Linker linker = {
        .file = file,
        .sections = sections,
        .section_count = header->e_shnum,
        .section_names = (const char *)file + sections[header->e_shstrndx].sh_offset,
        .places = places,
        .code = code,
        .failure = failure,
    };
    place_sections(&linker, ".text");
    code->instruction_bytes = code->bytes.count;
    // The last instruction may be a call, whose return address must still lie inside the code.
    vec_push(&code->bytes, BREAKPOINT);
    place_sections(&linker, ".rodata");
    bool is_read = true;
    for (uint32_t i = 0; is_read && i < linker.section_count; i++) is_read = read_section(&linker, &sections[i]);
    map_free(&linker.far_words);
    return is_read;
}
