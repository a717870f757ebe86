// Records where values are at calls and exits.
#include "jit/tier1/emit/emitter.h"
#include "runtime/frames/stubs_x86_64.h"

#include <string.h>

static Location location_of(Operand operand) {
    static const uint8_t dwarf_numbers[XMM0] = {[RAX] = 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    if (operand.kind == OPERAND_MEMORY) return (Location){LOCATION_FRAME_POINTER, .value = (int32_t)operand.value};
    Register reg = operand.base;
    return (Location){LOCATION_REGISTER, .value = reg < XMM0 ? dwarf_numbers[reg] : DWARF_XMM0 + (reg - XMM0)};
}

// Returns the index of the first.
static uint32_t add_state_values(Emitter *emitter, NodeId id) {
    NodeSpan inputs = emitter->regs->lifetimes->state_inputs[ir_node(emitter->graph, id)->state];
    uint32_t first = emitter->code->values.count;
    for (uint32_t i = 0; i < inputs.count; i++)
        vec_push(&emitter->code->values, location_of(regs_find(emitter->regs, inputs.items[i])));
    return first;
}

static void add_root(Emitter *emitter, Operand operand) {
    vec_push(&emitter->code->roots, (CodeRoot){location_of(operand), location_of(operand)});
}

static void add_site(Emitter *emitter, MachineSite site) {
    vec_push(&emitter->code->sites, site);
    vec_push(&emitter->site_places, asm_here(emitter->as));
}

void emit_site(Emitter *emitter, NodeId id) {
    Allocator *regs = emitter->regs;
    MachineSite site = {.node = id, .first_value = add_state_values(emitter, id), emitter->code->roots.count};
    EACH_VALUE (value, regs->lifetimes, word, regs->live[word] & regs->lifetimes->references[word]) {
        if (regs_is_spent(regs, value)) continue;
        add_root(emitter, regs_find(regs, value));
        if (regs->now.saved & REGISTER_BIT(regs->homes[value].reg)) add_root(emitter, regs_slot(regs, value));
    }
    site.root_count = emitter->code->roots.count - site.first_root;
    add_site(emitter, site);
}

// Emits the exit here. Returns false, having emitted nothing, if the state's latest exit does just the same.
static bool add_exit(Emitter *emitter, NodeId id) {
    Assembler *as = emitter->as;
    MachineCode *code = emitter->code;
    const Node *node = ir_node(emitter->graph, id);
    Exit *exit = &emitter->exits[node->state];
    uint32_t first = add_state_values(emitter, id), count = code->values.count - first;
    bool is_shared = exit->call.piece && (!count || !memcmp(&code->values.items[exit->first_value],
                                                            &code->values.items[first], count * sizeof(Location)));
    if (is_shared) code->values.count = first;
    if (is_shared && exit->trap == node->aux) return false;
    exit->start = asm_here(as);
    exit->trap = node->aux;
    asm_move(as, scratch(4), immediate(node->aux));
    if (is_shared) {
        asm_bind(as, asm_jump(as, ALWAYS), exit->call);
    } else {
        exit->call = asm_here(as);
        exit->first_value = first;
        asm_call_linked(as, LINK_stub_trap_in_place);
        add_site(emitter, (MachineSite){.node = id, .first_value = first});
    }
    return true;
}

static Place latest_exit(const Emitter *emitter, NodeId id) {
    return emitter->exits[ir_node(emitter->graph, id)->state].start;
}

Place emit_exit(Emitter *emitter, NodeId id) {
    Place resume = asm_enter_cold(emitter->as);
    add_exit(emitter, id);
    asm_leave_cold(emitter->as, resume);
    return latest_exit(emitter, id);
}

void emit_guard(Emitter *emitter, NodeId id) {
    JumpId failed = asm_jump(emitter->as, test_negated(emit_condition(emitter, input_of(emitter, id, 0))));
    asm_bind(emitter->as, failed, emit_exit(emitter, id));
}

void emit_deoptimize(Emitter *emitter, NodeId id) {
    emitter->as->pieces.items[emitter->as->current].frequency = 0;
    if (!add_exit(emitter, id)) asm_bind(emitter->as, asm_jump(emitter->as, ALWAYS), latest_exit(emitter, id));
}

static int by_offset(const void *left, const void *right) {
    return (int)(((const MachineSite *)left)->return_offset - ((const MachineSite *)right)->return_offset);
}

// The marks of one piece are in order, but the pieces have been rearranged. A table by offset sorts them.
static void finish_marks(Emitter *emitter) {
    if (!emitter->marks.count) return;
    const uint32_t size = emitter->code->bytes.count;
    AUTO_FREE uint32_t *origins = memory_zeroed((size + 1) * sizeof *origins);
    VEC_EACH (mark, &emitter->marks) origins[asm_address(emitter->as, mark->start)] = mark->origin;
    for (uint32_t offset = 0; offset < size; offset++)
        if (origins[offset]) machine_code_add_origin(emitter->code, offset, origins[offset]);
}

void finish_sites(Emitter *emitter) {
    finish_marks(emitter);
    MachineCode *code = emitter->code;
    for (uint32_t i = 0; i < code->sites.count; i++)
        code->sites.items[i].return_offset = asm_address(emitter->as, emitter->site_places.items[i]);
    if (code->sites.count) qsort(code->sites.items, code->sites.count, sizeof(MachineSite), by_offset);
    VEC_EACH (fault, &emitter->faults)
        vec_push(&code->null_checks,
                 (NullCheck){asm_address(emitter->as, fault->access), asm_address(emitter->as, fault->exit)});
}
