// Decides what the registers hold when a block starts, and emits the moves that make each edge agree.
#include "jit/tier1/allocation/registers.h"

#include <string.h>

// A loop that calls in more of its trips than this gains nothing by loading values before it starts.
#define CALLING_SHARE 0.5
// Each step may need a register or two beyond its values.
#define SPARE_REGISTERS 1

bool regs_is_merge(const Graph *graph, BlockId block) {
    return ir_block(graph, block)->predecessors.count > 1 || ir_op(graph, ir_block(graph, block)->first) == IR_PHI;
}

static void restore(Allocator *regs, const Holdings *holdings) {
    regs_forget(regs, ALL_REGISTERS);
    EACH_REGISTER (reg, holdings->occupied)
        regs_hold(regs, reg, holdings->holders[reg], holdings->saved & REGISTER_BIT(reg));
}

static void forget_dead(Allocator *regs) {
    EACH_REGISTER (reg, regs->now.occupied)
        if (!is_live_in(regs->lifetimes, regs->block, regs->now.holders[reg])) regs_forget(regs, REGISTER_BIT(reg));
}

static Register register_in(const Holdings *holdings, NodeId id) {
    EACH_REGISTER (reg, holdings->occupied)
        if (holdings->holders[reg] == id) return reg;
    return NO_REGISTER;
}

static bool is_forward(const Allocator *regs, BlockId from) {
    return regs->lifetimes->blocks[from].start < regs->position;
}

// Never zero, so that shares mean something in code that has never run.
static double edge_frequency(const Allocator *regs, BlockId from) {
    double frequency = regs->lifetimes->flow.blocks[from].frequency;
    VEC_EACH (edge, &ir_block(regs->graph, from)->successors)
        if (edge->target == regs->block) frequency *= edge->probability;
    return frequency + 1e-30;
}

// The index of the predecessor that most often leads here, other than by a back edge.
static uint32_t main_entrance(const Allocator *regs) {
    uint32_t best = 0;
    double best_frequency = -1;
    for (uint32_t i = 0; i < ir_block(regs->graph, regs->block)->predecessors.count; i++) {
        BlockId from = ir_predecessor(regs->graph, regs->block, i);
        if (!is_forward(regs, from) || edge_frequency(regs, from) <= best_frequency) continue;
        best_frequency = edge_frequency(regs, from);
        best = i;
    }
    return best;
}

// Gives a value an empty register, if there is one.
static void settle(Allocator *regs, NodeId id, Register first_choice, Register second_choice, bool is_saved) {
    RegisterSet empty = registers_for(ir_type(regs->graph, id)) & ~regs->now.occupied;
    if (empty)
        regs_hold(regs, regs_choose(empty, empty & REGISTER_BIT(first_choice) ? first_choice : second_choice), id,
                  is_saved);
}

// A value stays in its register if it mostly arrives in one, and counts as saved if it mostly is.
static void follow_majority(Allocator *regs) {
    EACH_REGISTER (reg, regs->now.occupied) {
        Home *home = &regs->homes[regs->now.holders[reg]];
        home->in_register = home->unsaved = 0;
    }
    double total = 0;
    VEC_EACH (from, &ir_block(regs->graph, regs->block)->predecessors) {
        const Holdings *exit = &regs->exits[*from];
        double frequency = edge_frequency(regs, *from);
        total += frequency;
        EACH_REGISTER (reg, exit->occupied) {
            regs->homes[exit->holders[reg]].in_register += frequency;
            if (!(exit->saved & REGISTER_BIT(reg))) regs->homes[exit->holders[reg]].unsaved += frequency;
        }
    }
    EACH_REGISTER (reg, regs->now.occupied) {
        NodeId id = regs->now.holders[reg];
        const Home *home = &regs->homes[id];
        bool is_saved = home->unsaved < total / 2;
        regs->now.saved = (regs->now.saved & ~REGISTER_BIT(reg)) | (is_saved ? REGISTER_BIT(reg) : 0);
        // Loading a saved value again is a waste unless it is wanted, here or in the loop's next trip.
        bool is_wanted =
            regs->lifetimes->flow.blocks[regs->block].loop || regs_next_use(regs, id)->position != UINT32_MAX;
        if (is_saved && home->in_register < total * (is_wanted ? 0.7 : 0.999)) regs_forget(regs, REGISTER_BIT(reg));
    }
}

static void begin_merge(Allocator *regs, uint32_t entrance) {
    const Graph *graph = regs->graph;
    const Holdings *arrival = &regs->exits[ir_predecessor(graph, regs->block, entrance)];
    follow_majority(regs);
    // Phis that can stay where they arrive choose first.
    IR_EACH_PHI (phi, graph, regs->block) {
        Register reg = register_in(arrival, ir_input(graph, phi, entrance));
        if (reg && !(regs->now.occupied & REGISTER_BIT(reg))) regs_hold(regs, reg, phi, false);
    }
    IR_EACH_PHI (phi, graph, regs->block) {
        NodeId input = ir_input(graph, phi, entrance);
        bool arrives_in_slot = ir_node(graph, input)->block && !register_in(arrival, input);
        bool shares_slot = regs->lifetimes->nodes[input].web == regs->lifetimes->nodes[phi].web;
        if (!regs->homes[phi].reg && !(arrives_in_slot && shares_slot))
            settle(regs, phi, regs_hint(regs, phi), NO_REGISTER, false);
    }
}

typedef struct {
    NodeId id;
    double weight;
    Register arrival;
    bool is_saved;
} Candidate;

static int heaviest_first(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    if (a->weight != b->weight) return a->weight > b->weight ? -1 : 1;
    return (int)(a->id - b->id);
}

static double uses_in_loop(Allocator *regs, NodeId id, const LoopSpan *loop) {
    double weight = 0;
    for (const Use *use = regs_next_use(regs, id); use->position <= loop->end;
         use = &regs->lifetimes->uses.items[use->next])
        weight += use->frequency;
    return weight;
}

static bool is_renewed_in_each_trip(const Allocator *regs, NodeId phi) {
    for (uint32_t i = 0; i < ir_node(regs->graph, phi)->input_count; i++)
        if (!is_forward(regs, ir_predecessor(regs->graph, regs->block, i)) &&
            ir_op(regs->graph, ir_input(regs->graph, phi, i)) == IR_PHI)
            return false;
    return true;
}

typedef VEC(Candidate) CandidateList;

static void list_candidates(Allocator *regs, uint32_t entrance, bool is_calling, CandidateList *list) {
    const Lifetimes *lifetimes = regs->lifetimes;
    const LoopSpan *loop = &lifetimes->loops[lifetimes->flow.blocks[regs->block].loop];
    // What an inner loop or a call may push out is best stored once, before the loop.
    bool saves_all = loop->has_inner_loop || loop->call_frequency > 0;
    IR_EACH_PHI (phi, regs->graph, regs->block) {
        bool is_renewed = is_renewed_in_each_trip(regs, phi);
        double weight =
            uses_in_loop(regs, phi, loop) + (is_renewed ? lifetimes->flow.blocks[regs->block].frequency : 0);
        if (is_renewed || !is_calling)
            vec_push(list, (Candidate){phi, weight, regs->homes[ir_input(regs->graph, phi, entrance)].reg});
    }
    if (is_calling) return;
    EACH_VALUE (id, lifetimes, word, regs->live[word]) {
        Register reg = regs->homes[id].reg;
        double weight = uses_in_loop(regs, id, loop);
        bool is_saved = saves_all || !reg || (regs->now.saved & REGISTER_BIT(reg));
        if (weight > 0 || (reg && !saves_all)) vec_push(list, (Candidate){id, weight, reg, is_saved});
    }
}

// The values from before the loop that it uses most get the registers that its own values leave over.
static void begin_loop(Allocator *regs, uint32_t entrance) {
    Lifetimes *lifetimes = regs->lifetimes;
    const BlockFlow *header = &lifetimes->flow.blocks[regs->block];
    const LoopSpan *loop = &lifetimes->loops[header->loop];
    CandidateList list = {0};
    list_candidates(regs, entrance, loop->call_frequency > CALLING_SHARE * header->frequency, &list);
    if (list.count) qsort(list.items, list.count, sizeof(Candidate), heaviest_first);

    int room[BANK_COUNT] = {__builtin_popcountl(GENERAL_REGISTERS) - SPARE_REGISTERS,
                            __builtin_popcountl(FLOAT_REGISTERS) - SPARE_REGISTERS};
    int room_for_older[BANK_COUNT] = {room[0] - loop->pressure[0], room[1] - loop->pressure[1]};
    uint32_t chosen = 0;
    VEC_EACH (candidate, &list) {
        Bank bank = bank_of(ir_type(regs->graph, candidate->id));
        bool is_older = lifetimes->nodes[candidate->id].bit < loop->first_bit;
        if ((!is_older || room_for_older[bank]-- > 0) && room[bank]-- > 0) list.items[chosen++] = *candidate;
    }
    list.count = chosen;
    regs_forget(regs, ALL_REGISTERS);
    VEC_EACH (candidate, &list)
        if (candidate->arrival && !(regs->now.occupied & REGISTER_BIT(candidate->arrival)))
            regs_hold(regs, candidate->arrival, candidate->id, candidate->is_saved);
    VEC_EACH (candidate, &list) {
        if (!regs->homes[candidate->id].reg) settle(regs, candidate->id, NO_REGISTER, NO_REGISTER, candidate->is_saved);
        lifetimes->nodes[candidate->id].hint = regs->homes[candidate->id].reg;
    }
    vec_free(&list);
}

void regs_begin_block(Allocator *regs, BlockId block) {
    const Lifetimes *lifetimes = regs->lifetimes;
    regs->block = block;
    regs->position = lifetimes->blocks[block].start;
    memcpy(regs->live, lifetimes->blocks[block].live_in, lifetimes->set_words * sizeof *regs->live);
    if (block == ENTRY_BLOCK) return;
    bool is_merge = regs_is_merge(regs->graph, block);
    uint32_t entrance = is_merge ? main_entrance(regs) : 0;
    restore(regs, &regs->exits[ir_predecessor(regs->graph, block, entrance)]);
    if (flow_is_header(&lifetimes->flow, block)) {
        begin_loop(regs, entrance);
    } else {
        forget_dead(regs);
        if (is_merge) begin_merge(regs, entrance);
    }
    IR_EACH_PHI (phi, regs->graph, block) set_add(regs->live, lifetimes->nodes[phi].bit);
    if (is_merge) regs->entries[block] = regs->now;
}

void regs_end_block(Allocator *regs) {
    regs->exits[regs->block] = regs->now;
}

void regs_emit_edge(Allocator *regs, PendingEdge edge) {
    const Graph *graph = regs->graph;
    const Holdings *wanted = &regs->entries[edge.to];
    restore(regs, &regs->exits[edge.from]);
    MoveList moves = {0};
    RegisterSet to_save = regs->now.occupied & ~regs->now.saved;
    EACH_REGISTER (reg, wanted->occupied) {
        NodeId id = wanted->holders[reg];
        if (!is_live_in(regs->lifetimes, edge.to, id)) continue;
        vec_push(&moves, (Move){in_register(reg, value_size(ir_type(graph, id))), regs_find(regs, id)});
        if (!(wanted->saved & REGISTER_BIT(reg))) to_save &= ~REGISTER_BIT(regs->homes[id].reg);
    }
    EACH_REGISTER (reg, to_save) {
        NodeId id = regs->now.holders[reg];
        if (is_live_in(regs->lifetimes, edge.to, id))
            vec_push(&moves, (Move){regs_slot(regs, id), regs_find(regs, id)});
    }
    uint32_t index = ir_predecessor_index(graph, edge.to, edge.from);
    IR_EACH_PHI (phi, graph, edge.to) {
        NodeId input = ir_input(graph, phi, index);
        Register reg = register_in(wanted, phi);
        bool is_in_slot = !reg && (regs->now.saved & REGISTER_BIT(regs->homes[input].reg));
        if (is_in_slot && regs->lifetimes->nodes[input].web == regs->lifetimes->nodes[phi].web) continue;
        Operand to = reg ? in_register(reg, value_size(ir_type(graph, phi))) : regs_slot(regs, phi);
        vec_push(&moves, (Move){to, regs_find(regs, input)});
    }
    moves_emit(regs->as, &moves);
}
