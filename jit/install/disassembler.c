// Disassembles x86-64 code with Zydis, and annotates it from the code's own tables.
#include "jit/install/disassembler.h"

#include "jit/install/install.h"
#include "runtime/code/slow_paths.h"
#include "runtime/events/places.h"
#include "runtime/frames/stubs_x86_64.h"
#include "runtime/threads/monitor.h"

#include <Zydis/Zydis.h>

#define MARGIN "            ; "

typedef struct {
    Listing *listing;
    Text *text;      // The listing's.
    uint32_t origin; // Of the current instruction.
    const Code *code;
    const MachineCode *machine_code;
    Map names; // From an address to where its name starts in `name_texts`.
    Text name_texts;
} Printer;

// The caller appends the name to the result.
static Text *start_name(Printer *printer, uintptr_t address) {
    text_append_bytes(&printer->name_texts, "", 1);
    if (address) map_insert(&printer->names, address)->value = printer->name_texts.length;
    return &printer->name_texts;
}

static void name_linked_addresses(Printer *printer) {
    const Code *code = printer->code;
    VEC_EACH (relocation, &printer->machine_code->relocations) {
        if (relocation->target <= LINK_OBJECTS || relocation->target == LINK_ADDRESS) continue;
        const char *name = link_target_name(relocation->target);
        text_append(start_name(printer, install_link_address(code, relocation)), name);
        if (relocation->offset < printer->machine_code->instruction_bytes) continue;
        text_append(start_name(printer, (uintptr_t)code->start + relocation->offset - VENEER_JUMP_BYTES), name);
    }
    for (uint32_t i = 0; i < code->counts.objects; i++) {
        if (!code->objects[i]) continue;
        Text *name = start_name(printer, (uintptr_t)&code->objects[i]);
        text_printf(name, "object %u, a ", i);
        places_append_class(name, object_class(code->objects[i]));
    }
#define X(function)                      \
    {                                    \
        (uintptr_t)(function), #function \
    }
    const struct {
        uintptr_t address;
        const char *name;
    } functions[] = {X(slow_new_multi_array), X(slow_monitor_enter),      X(slow_register_finalizer),
                     X(slow_throw),           X(slow_throw_failed_check), X(monitor_wake_successors)};
#undef X
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        text_append(start_name(printer, functions[i].address), functions[i].name);
}

static void name_metadata(Printer *printer, const Graph *graph) {
    IR_EACH_BLOCK (block, graph) {
        IR_EACH_NODE (id, graph, block) {
            const Node *node = ir_node(graph, id);
            if (node->op == IR_NEW_INSTANCE)
                places_append_class(start_name(printer, node->constant), (const Class *)node->constant);
            if (node->op != IR_CALL) continue;
            const Node *callee = ir_node(graph, ir_input(graph, id, 0));
            if (callee->op == IR_ADDRESS)
                places_append_method(start_name(printer, callee->constant), (const Method *)callee->constant);
        }
    }
}

static void end_note(const Printer *printer) {
    listing_end_line(printer->listing, printer->origin, NO_CODE_OFFSET);
}

static void print_register(Text *text, int dwarf_number) {
    static const char *const names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"};
    if (dwarf_number < (int)COUNT_OF(names))
        text_append(text, names[dwarf_number]);
    else if (dwarf_number < DWARF_XMM0)
        text_printf(text, "r%d", dwarf_number);
    else
        text_printf(text, "xmm%d", dwarf_number - DWARF_XMM0);
}

static void print_location(const Printer *printer, Location location) {
    Text *text = printer->text;
    int value = location.value;
    switch (location.kind) {
    case LOCATION_DEAD: text_append(text, "_"); break;
    case LOCATION_REGISTER: print_register(text, value); break;
    case LOCATION_FRAME_POINTER: text_printf(text, "[rbp%+d]", value); break;
    case LOCATION_STACK_POINTER: text_printf(text, "[rsp%+d]", value); break;
    case LOCATION_SMALL: text_printf(text, "%d", value); break;
    case LOCATION_NUMBER: text_printf(text, "%#llx", (unsigned long long)printer->code->numbers[value]); break;
    case LOCATION_OBJECT: text_printf(text, "object%d", value); break;
    case LOCATION_VIRTUAL: text_printf(text, "virtual%d", value); break;
    }
}

// Returns the location after the last.
static const Location *print_locations(const Printer *printer, const char *title, const Location *first, int count) {
    if (count) text_printf(printer->text, " %s", title);
    for (int i = 0; i < count; i++) {
        text_append(printer->text, " ");
        print_location(printer, first[i]);
    }
    return first + count;
}

static void print_scope(const Printer *printer, const CodeScope *scope) {
    text_append(printer->text, MARGIN);
    places_append_method(printer->text, scope->method);
    text_printf(printer->text, " @ %d", scope->bci);
    const Location *next = &printer->code->locations[scope->first_location];
    next = print_locations(printer, "locals", next, scope->method->max_locals);
    next = print_locations(printer, "stack", next, scope->stack_depth);
    print_locations(printer, "locks", next, scope->lock_count);
    end_note(printer);
}

static void print_virtual(const Printer *printer, const VirtualObject *object, int index) {
    text_printf(printer->text, MARGIN "virtual%d is a ", index);
    places_append_class(printer->text, object->klass);
    for (uint32_t i = 0; i < object->field_count; i++) {
        const VirtualField *field = &printer->code->virtual_fields[object->first_field + i];
        text_printf(printer->text, " +%u=", field->offset);
        print_location(printer, field->value);
    }
    end_note(printer);
}

static void print_site(const Printer *printer, const CodeSite *site) {
    const Code *code = printer->code;
    for (uint32_t scope = site->scope; scope != NO_SCOPE; scope = code->scopes[scope].caller)
        print_scope(printer, &code->scopes[scope]);
    for (int i = 0; i < site->virtual_count; i++) print_virtual(printer, &code->virtuals[site->first_virtual + i], i);
    if (!site->root_count) return;
    text_append(printer->text, MARGIN "roots");
    for (int i = 0; i < site->root_count; i++) {
        const CodeRoot *root = &code->roots[site->first_root + i];
        print_locations(printer, "", &root->derived, 1);
        if (root->base.kind != root->derived.kind || root->base.value != root->derived.value)
            print_locations(printer, "in", &root->base, 1);
    }
    end_note(printer);
}

static void print_names(const Printer *printer, const ZydisDisassembledInstruction *instruction) {
    for (int i = 0; i < instruction->info.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        ZyanU64 address = 0;
        if (!ZYAN_SUCCESS(
                ZydisCalcAbsoluteAddress(&instruction->info, operand, instruction->runtime_address, &address))) {
            if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) address = operand->imm.value.u;
            if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) address = (ZyanU64)operand->mem.disp.value;
        }
        const MapEntry *name = address ? map_find(&printer->names, address) : NULL;
        if (name) text_printf(printer->text, "  ; %s", printer->name_texts.bytes + name->value);
    }
}

static void print_instructions(Printer *printer) {
    const MachineOrigin *range = printer->machine_code->origins.items;
    uint32_t ranges_left = printer->machine_code->origins.count;
    const Code *code = printer->code;
    const CodeSite *site = code->sites, *sites_end = site + code->counts.sites;
    for (uint32_t offset = 0, end = printer->machine_code->instruction_bytes; offset < end;) {
        for (; ranges_left && range->offset <= offset; ranges_left--) printer->origin = (range++)->origin;
        const uint8_t *pc = code->start + offset;
        ZydisDisassembledInstruction instruction;
        text_printf(printer->text, "  %08lx  ", (uintptr_t)pc);
        if (ZYAN_SUCCESS(
                ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, (uintptr_t)pc, pc, end - offset, &instruction))) {
            text_append(printer->text, instruction.text);
            print_names(printer, &instruction);
            offset += instruction.info.length;
        } else {
            text_printf(printer->text, "db %#x", *pc);
            offset++;
        }
        listing_end_line(printer->listing, printer->origin, (int32_t)(pc - code->start));
        while (site < sites_end && site->return_offset <= offset) print_site(printer, site++);
    }
}

static void print_traps(Printer *printer) {
    const Code *code = printer->code;
    printer->origin = 0;
    for (uint32_t i = 0; i < code->counts.traps; i++) {
        text_printf(printer->text, "  trap %#x: %s in ", i, trap_reason_text(code->traps[i].reason));
        places_append_method(printer->text, code->traps[i].method);
        text_printf(printer->text, " @ %d", code->traps[i].bci);
        end_note(printer);
    }
}

void disassemble_lines(Listing *listing, const Code *code, const MachineCode *machine_code,
                       const Compilation *compilation) {
    Printer printer = {listing, &listing->text, .code = code, .machine_code = machine_code};
    name_linked_addresses(&printer);
    name_metadata(&printer, &compilation->graph);
    print_instructions(&printer);
    print_traps(&printer);
    map_free(&printer.names);
    text_free(&printer.name_texts);
}

void disassemble(Text *text, const Code *code, const MachineCode *machine_code, const Compilation *compilation) {
    text_printf(text, "Code %u for ", code->id);
    places_append_method(text, code->method);
    text_append(text, code->method->descriptor->text);
    if (code->osr_bci != NOT_OSR) text_printf(text, " @ %d", code->osr_bci);
    text_printf(text, ": %u bytes, %u sites\n", code->size, code->counts.sites);
    CLEANUP(listing_free) Listing listing = {0};
    disassemble_lines(&listing, code, machine_code, compilation);
    text_append(text, text_string(&listing.text));
}
