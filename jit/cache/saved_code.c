// Saves code by putting the indices of premises in place of its addresses, and restores it by the reverse.
#include "jit/cache/saved_code.h"

#include "jit/install/install.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"

#include <string.h>

// The tables of a Code that are saved as they are, apart from their addresses.
#define SAVED_TABLES(X) \
    X(sites)            \
    X(scopes) X(locations) X(roots) X(virtuals) X(virtual_fields) X(numbers) X(null_checks) X(traps) X(assumptions)

typedef struct {
    uint32_t offset;
    RelocationKind kind;
    LinkTarget target;
    uint16_t premise; // That finds the address for LINK_ADDRESS.
    int32_t addend;
} SavedRelocation;

// Where everything is in a SavedCode.
typedef struct {
    Premise *premises;
    SavedRelocation *relocations;
    Code tables;
    uint8_t *instructions;
    size_t size;
} Parts;

static void *next_part(const SavedCode *saved, size_t *offset, size_t size) {
    const size_t start = align_up(*offset, sizeof(uint64_t));
    *offset = start + size;
    return (void *)((uintptr_t)saved + start);
}

static Parts parts_of(const SavedCode *saved) {
    Parts parts = {.tables.counts = saved->counts, .size = sizeof *saved};
    parts.premises = next_part(saved, &parts.size, saved->premise_count * sizeof(Premise));
    parts.relocations = next_part(saved, &parts.size, saved->relocation_count * sizeof(SavedRelocation));
#define X(name) parts.tables.name = next_part(saved, &parts.size, saved->counts.name * sizeof *parts.tables.name);
    SAVED_TABLES(X)
#undef X
    parts.instructions = next_part(saved, &parts.size, align_up(saved->code_size, sizeof(uint64_t)));
    return parts;
}

static void copy_tables(const Code *to, const Code *from) {
#define X(name) memcpy(to->name, from->name, from->counts.name * sizeof *from->name);
    SAVED_TABLES(X)
#undef X
}

typedef uintptr_t Translation(void *context, AddressKind kind, uintptr_t address);

// Replaces each address of a class or method in the tables.
static inline void translate_tables(const Code *code, Translation *translate, void *context) {
    for (CodeScope *scope = code->scopes; scope < code->scopes + code->counts.scopes; scope++)
        scope->method = (Method *)translate(context, ADDRESS_METHOD, (uintptr_t)scope->method);
    for (VirtualObject *object = code->virtuals; object < code->virtuals + code->counts.virtuals; object++)
        object->klass = (Class *)translate(context, ADDRESS_CLASS, (uintptr_t)object->klass);
    for (Trap *trap = code->traps; trap < code->traps + code->counts.traps; trap++)
        trap->method = (Method *)translate(context, ADDRESS_METHOD, (uintptr_t)trap->method);
    for (Assumption *each = code->assumptions; each < code->assumptions + code->counts.assumptions; each++) {
        const AddressKind kind = each->kind == ASSUME_NOT_OVERRIDDEN ? ADDRESS_METHOD : ADDRESS_CLASS;
        if (each->kind != ASSUME_CALL_SITE_TARGET) each->subject = translate(context, kind, each->subject);
    }
}

static uintptr_t premise_for_address(void *compilation, AddressKind kind, uintptr_t address) {
    return kind == ADDRESS_CLASS ? premises_name_class(compilation, (const Class *)address)
                                 : premises_name_method(compilation, (const Method *)address);
}

// Names the address, and leaves it in place.
static uintptr_t add_premise_for_address(void *compilation, AddressKind kind, uintptr_t address) {
    premise_for_address(compilation, kind, address);
    return address;
}

static SavedRelocation save_relocation(Compilation *compilation, const Code *code, Relocation relocation) {
    SavedRelocation saved = {relocation.offset, relocation.kind, relocation.target, .addend = relocation.addend};
    if (relocation.target != LINK_ADDRESS) return saved;
    // The C library's functions have no place in the VM's.
    for (saved.target = LINK_ADDRESS + 1; saved.target < LINK_TARGET_COUNT; saved.target++)
        if (install_link_address(code, &(Relocation){.target = saved.target}) == relocation.address) return saved;
    saved.target = LINK_ADDRESS;
    saved.premise = (uint16_t)premises_name_address(compilation, relocation.address);
    return saved;
}

static SavedCode *assemble(Compilation *compilation, const Code *code, const MachineCode *machine_code,
                           const SavedRelocation *relocations) {
    SavedCode header = {
        .osr_bci = code->osr_bci,
        .premise_count = compilation->premises.list.count,
        .relocation_count = machine_code->relocations.count,
        .code_size = code->size,
        .counts.objects = code->counts.objects,
        .tier = code->tier,
    };
#define X(name) header.counts.name = code->counts.name;
    SAVED_TABLES(X)
#undef X
    header.size = (uint32_t)parts_of(&header).size;
    SavedCode *saved = memory_zeroed(header.size);
    *saved = header;
    const Parts parts = parts_of(saved);
    memcpy(parts.premises, compilation->premises.list.items, header.premise_count * sizeof(Premise));
    memcpy(parts.relocations, relocations, header.relocation_count * sizeof *relocations);
    memcpy(parts.instructions, machine_code->bytes.items, code->size);
    copy_tables(&parts.tables, code);
    translate_tables(&parts.tables, premise_for_address, compilation);
    return saved;
}

SavedCode *saved_code_make(Compilation *compilation, const Code *code, const MachineCode *machine_code) {
    if (!compilation->premises.is_wanted) return NULL;
    premises_name_graph(compilation);
    translate_tables(code, add_premise_for_address, compilation);
    const uint32_t count = machine_code->relocations.count;
    AUTO_FREE SavedRelocation *relocations = memory_zeroed((count + 1) * sizeof *relocations);
    for (uint32_t i = 0; i < count; i++)
        relocations[i] = save_relocation(compilation, code, machine_code->relocations.items[i]);
    return premises_are_complete(compilation) ? assemble(compilation, code, machine_code, relocations) : NULL;
}

void saved_code_describe_obstacle(Text *text, const SavedCode *saved, uint32_t obstacle) {
    premise_describe_failure(text, parts_of(saved).premises, obstacle);
}

static uintptr_t address_for_premise(void *addresses, AddressKind kind, uintptr_t premise) {
    return ((const uintptr_t *)addresses)[premise];
}

Code *saved_code_restore(const SavedCode *saved, Method *method, uint32_t *obstacle) {
    const Parts parts = parts_of(saved);
    AUTO_FREE uintptr_t *addresses = memory_zeroed((saved->premise_count + saved->counts.objects) * sizeof *addresses);
    const Findings findings = {addresses, (Handle *)(addresses + saved->premise_count), saved->counts.objects};
    const uint32_t checked = premises_check(parts.premises, saved->premise_count, *obstacle, &findings);
    if (checked < saved->premise_count) {
        *obstacle = checked;
        return NULL;
    }
    Code *code = code_allocate(saved->code_size, &saved->counts);
    if (!code) return NULL;
    code->method = method;
    code->osr_bci = saved->osr_bci;
    code->tier = saved->tier;
    copy_tables(code, &parts.tables);
    translate_tables(code, address_for_premise, addresses);
    for (uint32_t i = 0; i < code->counts.objects; i++) code->objects[i] = *findings.objects[i];
    for (Assumption *each = code->assumptions; each < code->assumptions + code->counts.assumptions; each++)
        if (each->kind == ASSUME_CALL_SITE_TARGET) each->subject = object_hash(code->objects[each->call_site]);
    memcpy(code_writable_start(code), parts.instructions, saved->code_size);
    for (const SavedRelocation *each = parts.relocations; each < parts.relocations + saved->relocation_count; each++)
        install_relocate(code,
                         &(Relocation){each->offset, each->kind, each->target, each->addend, addresses[each->premise]});
    return code;
}
