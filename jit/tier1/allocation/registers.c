// Hands out registers and stack slots within a block.
#include "jit/tier1/allocation/registers.h"

#include "jit/tier1/selection.h"

// How far a hint is followed from phi to phi.
#define MAX_HINT_DEPTH 3
// A use on a rarer path counts as further away, by up to this factor.
#define MAX_RARITY 16.0

Allocator regs_start(Lifetimes *lifetimes, Assembler *as) {
    Graph *graph = lifetimes->graph;
    Arena *arena = &lifetimes->flow.arena;
    return (Allocator){
        .graph = graph,
        .as = as,
        .lifetimes = lifetimes,
        .homes = arena_array(arena, Home, graph->nodes.count),
        .entries = arena_array(arena, Holdings, graph->blocks.count),
        .exits = arena_array(arena, Holdings, graph->blocks.count),
        .live = arena_array(arena, uint64_t, lifetimes->set_words),
    };
}

void regs_free(Allocator *regs) {
    vec_free(&regs->slot_ends);
    vec_free(&regs->edges);
}

static int size_of(const Allocator *regs, NodeId id) {
    return value_size(ir_type(regs->graph, id));
}

static const Step *current_step(const Allocator *regs) {
    return &regs->lifetimes->steps.items[regs->position];
}

Operand regs_slot(Allocator *regs, NodeId id) {
    NodeId web = regs->lifetimes->nodes[id].web;
    Home *home = &regs->homes[web];
    if (!home->slot) {
        const Lifetime *lifetime = &regs->lifetimes->nodes[web];
        uint32_t index = 0;
        while (index < regs->slot_ends.count && regs->slot_ends.items[index] >= lifetime->start) index++;
        if (index == regs->slot_ends.count) vec_push(&regs->slot_ends, 0);
        regs->slot_ends.items[index] = lifetime->end;
        home->slot = index + 1;
    }
    return in_memory(RBP, -(int64_t)(home->slot * sizeof(Value)), size_of(regs, id));
}

Operand regs_find(Allocator *regs, NodeId id) {
    const Node *node = ir_node(regs->graph, id);
    if (regs->homes[id].reg) return in_register(regs->homes[id].reg, value_size(node->type));
    if (node->op == IR_OBJECT) return in_area(FROM_OBJECTS, node->constant * sizeof(Object *), sizeof(Object *));
    if (node->op == IR_ADDRESS) return linked_address(node->constant);
    return node->op == IR_CONSTANT ? immediate(node->constant) : regs_slot(regs, id);
}

bool regs_is_spent(const Allocator *regs, NodeId id) {
    return regs->homes[id].read_last == regs->position + 1;
}

void regs_hold(Allocator *regs, Register reg, NodeId id, bool is_saved) {
    regs->now.holders[reg] = id;
    regs->now.occupied |= REGISTER_BIT(reg);
    if (is_saved) regs->now.saved |= REGISTER_BIT(reg);
    regs->homes[id].reg = reg;
}

void regs_forget(Allocator *regs, RegisterSet set) {
    EACH_REGISTER (reg, set & regs->now.occupied) regs->homes[regs->now.holders[reg]].reg = NO_REGISTER;
    regs->now.occupied &= ~set;
    regs->now.saved &= ~set;
}

static void save(Allocator *regs, Register reg) {
    if (regs->now.saved & REGISTER_BIT(reg)) return;
    asm_move(regs->as, regs_slot(regs, regs->now.holders[reg]), in_register(reg, 0));
    regs->now.saved |= REGISTER_BIT(reg);
}

void regs_save(Allocator *regs, RegisterSet set) {
    EACH_REGISTER (reg, set & regs->now.occupied)
        if (!regs_is_spent(regs, regs->now.holders[reg])) save(regs, reg);
}

const Use *regs_next_use(Allocator *regs, NodeId id) {
    const Use *uses = regs->lifetimes->uses.items;
    uint32_t *next = &regs->lifetimes->nodes[id].first_use;
    for (; uses[*next].position < regs->position; *next = uses[*next].next)
        regs->homes[id].last_used = uses[*next].position;
    return &uses[*next];
}

// How long the value could do without a register.
static double idleness(Allocator *regs, NodeId id) {
    const Lifetimes *lifetimes = regs->lifetimes;
    const BlockFlow *block = &lifetimes->flow.blocks[regs->block];
    const LoopSpan *loop = &lifetimes->loops[block->loop];
    const Lifetime *lifetime = &lifetimes->nodes[id];
    const Use *use = regs_next_use(regs, id);
    if (use->position <= loop->end) {
        double rarity = block->frequency / MAX(use->frequency, block->frequency / MAX_RARITY);
        return (use->position - regs->position) * MAX(rarity, 1);
    }
    double rest_of_trip = loop->end - regs->position;
    if (!block->loop) return lifetime->phi ? lifetime->end - MIN(lifetime->end, regs->position) : UINT32_MAX;
    if (lifetime->bit >= loop->first_bit) return lifetime->phi ? rest_of_trip : use->position;
    Position last_used = regs->homes[id].last_used;
    return last_used >= loop->start ? rest_of_trip + (last_used - loop->start) : UINT32_MAX;
}

static Register evict(Allocator *regs, RegisterSet candidates) {
    Register victim = NO_REGISTER;
    double longest = -1;
    EACH_REGISTER (reg, candidates) {
        // A value that is saved already costs one move, not two.
        double score = idleness(regs, regs->now.holders[reg]) * (regs->now.saved & REGISTER_BIT(reg) ? 2 : 1);
        if (score <= longest) continue;
        longest = score;
        victim = reg;
    }
    CHECK(victim);
    save(regs, victim);
    regs_forget(regs, REGISTER_BIT(victim));
    return victim;
}

Register regs_choose(RegisterSet candidates, Register hint) {
    return candidates & REGISTER_BIT(hint) ? hint : (Register)__builtin_ctzl(candidates);
}

static Register take(Allocator *regs, BasicType type, Register hint) {
    RegisterSet candidates = registers_for(type) & ~regs->locked, empty = candidates & ~regs->now.occupied;
    Register reg = empty ? regs_choose(empty, hint) : evict(regs, candidates);
    regs->locked |= REGISTER_BIT(reg);
    return reg;
}

Register regs_temporary(Allocator *regs, BasicType type) {
    return take(regs, type, NO_REGISTER);
}

Register regs_hint(const Allocator *regs, NodeId id) {
    const Lifetime *nodes = regs->lifetimes->nodes;
    NodeId phi = nodes[id].phi;
    for (int depth = 0; phi && depth < MAX_HINT_DEPTH; depth++, phi = nodes[phi].phi)
        if (nodes[phi].hint) return nodes[phi].hint;
    return nodes[id].hint;
}

Operand regs_use(Allocator *regs, NodeId id) {
    Operand found = regs_find(regs, id);
    if (found.kind == OPERAND_REGISTER) {
        regs->locked |= REGISTER_BIT(found.base);
        return found;
    }
    bool is_constant = !ir_node(regs->graph, id)->block;
    Register reg = take(regs, ir_type(regs->graph, id), is_constant ? NO_REGISTER : regs_hint(regs, id));
    asm_move(regs->as, in_register(reg, size_of(regs, id)), found);
    if (!is_constant) regs_hold(regs, reg, id, true);
    return in_register(reg, size_of(regs, id));
}

static bool is_used_again_in_block(Allocator *regs, NodeId id) {
    const Use *again = &regs->lifetimes->uses.items[regs_next_use(regs, id)->next];
    return again->position <= regs->lifetimes->blocks[regs->block].end;
}

Operand regs_use_anywhere(Allocator *regs, NodeId id) {
    Operand found = regs_find(regs, id);
    BasicType type = ir_type(regs->graph, id);
    if (found.kind == OPERAND_IMMEDIATE) {
        if (type_is_floating(type)) return asm_constant(regs->as, found.value, value_size(type));
        if (fits_immediate(found.value)) return found;
    } else if (found.kind == OPERAND_MEMORY) {
        bool has_room = registers_for(type) & ~regs->now.occupied & ~regs->locked;
        if (!has_room || !is_used_again_in_block(regs, id)) return found;
    }
    return regs_use(regs, id);
}

void regs_claim(Allocator *regs, Register reg) {
    regs->locked |= REGISTER_BIT(reg);
    if (!(regs->now.occupied & REGISTER_BIT(reg))) return;
    NodeId id = regs->now.holders[reg];
    RegisterSet empty = GENERAL_REGISTERS & ~regs->now.occupied & ~regs->locked;
    if (!empty) save(regs, reg);
    bool is_saved = regs->now.saved & REGISTER_BIT(reg);
    regs_forget(regs, REGISTER_BIT(reg));
    if (!empty) return;
    // The low registers are the ones that get claimed.
    Register other = 63 - __builtin_clzl(empty);
    asm_move(regs->as, in_register(other, size_of(regs, id)), in_register(reg, 0));
    regs_hold(regs, other, id, is_saved);
}

Operand regs_define_in(Allocator *regs, Register reg) {
    regs->result = reg;
    regs->locked |= REGISTER_BIT(reg);
    return in_register(reg, size_of(regs, current_step(regs)->node));
}

Operand regs_define(Allocator *regs) {
    NodeId id = current_step(regs)->node;
    return regs_define_in(regs, take(regs, ir_type(regs->graph, id), regs_hint(regs, id)));
}

Operand regs_define_over(Allocator *regs) {
    NodeId id = current_step(regs)->node;
    RegisterSet bank = registers_for(ir_type(regs->graph, id)), spent = 0;
    EACH_REGISTER (reg, regs->locked & bank)
        if (!(regs->now.occupied & REGISTER_BIT(reg)) || regs_is_spent(regs, regs->now.holders[reg]))
            spent |= REGISTER_BIT(reg);
    Register hint = regs_hint(regs, id);
    if (!spent || (bank & ~regs->now.occupied & ~regs->locked & REGISTER_BIT(hint))) return regs_define(regs);
    return regs_define_in(regs, regs_choose(spent, hint));
}

Operand regs_define_from(Allocator *regs, NodeId input) {
    Register reg = regs->homes[input].reg;
    if (reg && regs_is_spent(regs, input)) return regs_define_in(regs, reg);
    regs->locked |= REGISTER_BIT(reg);
    Operand result = regs_define(regs);
    asm_move(regs->as, resized(result, size_of(regs, input)), regs_find(regs, input));
    return result;
}

void regs_begin_step(Allocator *regs, Position position) {
    regs->position = position;
    regs->locked = 0;
    regs->result = NO_REGISTER;
    const Step *step = current_step(regs);
    for (uint32_t i = step->state_death_count; i < step->death_count; i++)
        regs->homes[regs->lifetimes->deaths.items[step->first_death + i]].read_last = position + 1;
}

void regs_end_step(Allocator *regs) {
    Lifetimes *lifetimes = regs->lifetimes;
    const Step *step = current_step(regs);
    for (uint32_t i = 0; i < step->death_count; i++) {
        NodeId id = lifetimes->deaths.items[step->first_death + i];
        regs_forget(regs, REGISTER_BIT(regs->homes[id].reg));
        set_remove(regs->live, lifetimes->nodes[id].bit);
    }
    const Lifetime *lifetime = &lifetimes->nodes[step->node];
    if (!lifetime->is_needed) return;
    set_add(regs->live, lifetime->bit);
    CHECK(regs->result && !(regs->now.occupied & REGISTER_BIT(regs->result)));
    regs_hold(regs, regs->result, step->node, false);
    // The phi's other inputs will aim for the same register.
    if (lifetime->phi && !regs_hint(regs, step->node)) lifetimes->nodes[lifetime->phi].hint = regs->result;
}
