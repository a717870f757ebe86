// Lines up the nodes, and finds in one backward sweep what is live where.
//
// The sweep ignores back edges. In SSA form that misses only values from before a loop, and each of those that is live
// at the header is live throughout the loop.
#include "jit/tier1/allocation/lifetimes.h"

#include "jit/tier1/allocation/conventions.h"
#include "jit/tier1/selection.h"

#include <string.h>

// A block that runs in fewer of a loop's trips does not count towards its pressure.
#define COMMON_SHARE 0.1
// Joining webs takes time in the product of their sizes.
#define MAX_WEB_COMPARISONS 1000

typedef struct {
    Lifetimes *lifetimes;
    uint64_t *live;
    BlockId block;
    LoopSpan *loop; // Loop 0 is the whole method.
    Position position;
    int pressure[BANK_COUNT];
    NodeList scratch;
} Sweep;

static void line_up_block(Lifetimes *lifetimes, BlockId block) {
    const Graph *graph = lifetimes->graph;
    lifetimes->order[lifetimes->block_count++] = block;
    lifetimes->blocks[block].start = lifetimes->steps.count;
    NodeId null_check = 0;
    IR_EACH_NODE (id, graph, block) {
        const Node *node = ir_node(graph, id);
        Position position = lifetimes->steps.count;
        if (node->type)
            lifetimes->nodes[id] = (Lifetime){position, position, vec_push(&lifetimes->values, id), .web = id};
        if (node->op != IR_PHI && !is_implicit_null_check(node)) vec_push(&lifetimes->steps, (Step){id, null_check});
        null_check = is_implicit_null_check(node) ? id : 0;
    }
    lifetimes->blocks[block].end = lifetimes->steps.count - 1;
}

static void line_up_loop(Lifetimes *lifetimes, LoopId loop, const BlockId *blocks, uint32_t count) {
    const Flow *flow = &lifetimes->flow;
    lifetimes->loops[loop] = (LoopSpan){.start = lifetimes->steps.count, .first_bit = lifetimes->values.count};
    for (const BlockId *block = blocks; block < blocks + count; block++) {
        LoopId inner = flow->blocks[*block].loop;
        if (inner == loop)
            line_up_block(lifetimes, *block);
        else if (flow->loops[inner].header == *block && flow->loops[inner].parent == loop)
            line_up_loop(lifetimes, inner, flow->loops[inner].blocks, flow->loops[inner].block_count);
    }
    lifetimes->loops[loop].end = lifetimes->steps.count - 1;
}

static uint64_t *new_set(Lifetimes *lifetimes) {
    return arena_array(&lifetimes->flow.arena, uint64_t, lifetimes->set_words);
}

static void classify_values(Lifetimes *lifetimes) {
    lifetimes->set_words = (lifetimes->values.count / 64) + 1;
    lifetimes->references = new_set(lifetimes);
    lifetimes->floats = new_set(lifetimes);
    for (uint32_t bit = 0; bit < lifetimes->values.count; bit++) {
        BasicType type = ir_type(lifetimes->graph, lifetimes->values.items[bit]);
        if (type == T_REF) set_add(lifetimes->references, bit);
        if (type_is_floating(type)) set_add(lifetimes->floats, bit);
    }
}

// Returns whether it is made in the current loop and was not live yet, so that this is where it ends.
static bool make_live(Sweep *sweep, NodeId id) {
    Lifetime *lifetime = &sweep->lifetimes->nodes[id];
    if (set_has(sweep->live, lifetime->bit)) return false;
    set_add(sweep->live, lifetime->bit);
    lifetime->is_needed = true;
    lifetime->end = MAX(lifetime->end, sweep->position);
    return lifetime->bit >= sweep->loop->first_bit;
}

static void need(Sweep *sweep, NodeId id) {
    if (!make_live(sweep, id)) return;
    vec_push(&sweep->lifetimes->deaths, id);
    sweep->pressure[set_has(sweep->lifetimes->floats, sweep->lifetimes->nodes[id].bit)]++;
}

static void need_state(Sweep *sweep, NodeId id) {
    Lifetimes *lifetimes = sweep->lifetimes;
    StateId state = ir_node(lifetimes->graph, id)->state;
    if (!state) return;
    NodeSpan *inputs = &lifetimes->state_inputs[state];
    if (!inputs->items) {
        ir_state_inputs(lifetimes->graph, state, &sweep->scratch);
        *inputs = (NodeSpan){arena_array(&lifetimes->flow.arena, NodeId, sweep->scratch.count), sweep->scratch.count};
        if (inputs->count) memcpy(inputs->items, sweep->scratch.items, inputs->count * sizeof(NodeId));
    }
    for (uint32_t i = 0; i < inputs->count; i++) need(sweep, inputs->items[i]);
}

static void add_use(Sweep *sweep, NodeId id) {
    Lifetimes *lifetimes = sweep->lifetimes;
    Lifetime *lifetime = &lifetimes->nodes[id];
    float frequency = (float)MIN(lifetimes->flow.blocks[sweep->block].frequency, 1e30);
    lifetime->first_use = vec_push(&lifetimes->uses, (Use){sweep->position, lifetime->first_use, frequency});
}

static void need_inputs(Sweep *sweep, NodeId user) {
    const Graph *graph = sweep->lifetimes->graph;
    for (uint32_t i = 0; i < ir_node(graph, user)->input_count; i++) {
        NodeId id = ir_input(graph, user, i);
        if (ir_node(graph, id)->block) {
            need(sweep, id);
            add_use(sweep, id);
        } else {
            need_inputs(sweep, id);
        }
    }
}

static void add_hints(Lifetimes *lifetimes, NodeId user) {
    const Graph *graph = lifetimes->graph;
    Arguments arguments = arguments_start(ir_op(graph, user));
    for (uint32_t i = 0; i < ir_node(graph, user)->input_count; i++) {
        NodeId id = ir_input(graph, user, i);
        lifetimes->nodes[id].hint = arguments_next(&arguments, ir_type(graph, id));
    }
}

static void sweep_step(Sweep *sweep, Step *step) {
    Lifetimes *lifetimes = sweep->lifetimes;
    const Node *node = ir_node(lifetimes->graph, step->node);
    if (node->type && set_has(sweep->live, lifetimes->nodes[step->node].bit)) {
        set_remove(sweep->live, lifetimes->nodes[step->node].bit);
        sweep->pressure[bank_of(node->type)]--;
    }
    step->first_death = lifetimes->deaths.count;
    need_state(sweep, step->node);
    need_state(sweep, step->null_check);
    step->state_death_count = lifetimes->deaths.count - step->first_death;
    need_inputs(sweep, step->node);
    step->death_count = lifetimes->deaths.count - step->first_death;
    if (is_call(node->op) || node->op == IR_RETURN) add_hints(lifetimes, step->node);
    if (is_call(node->op)) sweep->loop->call_frequency += lifetimes->flow.blocks[sweep->block].frequency;
}

static void add_live_out(Sweep *sweep, BlockId successor) {
    Lifetimes *lifetimes = sweep->lifetimes;
    const Graph *graph = lifetimes->graph;
    const uint64_t *live_in = lifetimes->blocks[successor].live_in;
    for (uint32_t word = 0; live_in && word < lifetimes->set_words; word++) sweep->live[word] |= live_in[word];
    if (ir_op(graph, ir_block(graph, successor)->first) != IR_PHI) return;
    uint32_t index = ir_predecessor_index(graph, successor, sweep->block);
    IR_EACH_PHI (phi, graph, successor) {
        NodeId id = ir_input(graph, phi, index);
        if (!ir_node(graph, id)->block) continue;
        make_live(sweep, id);
        Lifetime *lifetime = &lifetimes->nodes[id];
        lifetime->end = MAX(lifetime->end, sweep->position);
        if (!lifetime->phi && id != phi) lifetime->phi = phi;
    }
}

static void count_pressure(Sweep *sweep) {
    const Lifetimes *lifetimes = sweep->lifetimes;
    uint32_t first_word = sweep->loop->first_bit / 64;
    memset(sweep->pressure, 0, sizeof sweep->pressure);
    for (uint32_t word = first_word; word < lifetimes->set_words; word++) {
        uint64_t bits = sweep->live[word] & (word == first_word ? ~0UL << (sweep->loop->first_bit % 64) : ~0UL);
        if (!bits) continue;
        sweep->pressure[BANK_FLOAT] += __builtin_popcountl(bits & lifetimes->floats[word]);
        sweep->pressure[BANK_GENERAL] += __builtin_popcountl(bits & ~lifetimes->floats[word]);
    }
}

static void raise_pressure(LoopSpan *loop, const int *pressure) {
    for (int bank = 0; bank < BANK_COUNT; bank++) loop->pressure[bank] = MAX(loop->pressure[bank], pressure[bank]);
}

static void sweep_block(Sweep *sweep, BlockId block) {
    Lifetimes *lifetimes = sweep->lifetimes;
    const Flow *flow = &lifetimes->flow;
    BlockSpan *span = &lifetimes->blocks[block];
    LoopId loop = flow->blocks[block].loop;
    bool is_common =
        loop && flow->blocks[block].frequency >= COMMON_SHARE * flow->blocks[flow->loops[loop].header].frequency;
    *sweep =
        (Sweep){lifetimes, new_set(lifetimes), block, &lifetimes->loops[loop], span->end, .scratch = sweep->scratch};
    VEC_EACH (edge, &ir_block(lifetimes->graph, block)->successors) add_live_out(sweep, edge->target);
    if (is_common) count_pressure(sweep);
    for (Position position = span->end + 1; position-- > span->start;) {
        sweep->position = position;
        sweep_step(sweep, &lifetimes->steps.items[position]);
        if (is_common) raise_pressure(sweep->loop, sweep->pressure);
    }
    IR_EACH_PHI (phi, lifetimes->graph, block) set_remove(sweep->live, lifetimes->nodes[phi].bit);
    span->live_in = sweep->live;
}

static void complete_loops(Lifetimes *lifetimes) {
    const Flow *flow = &lifetimes->flow;
    for (uint32_t i = 0; i < lifetimes->block_count; i++) {
        BlockId block = lifetimes->order[i];
        LoopId loop = flow->blocks[block].loop;
        LoopId around = flow_is_header(flow, block) ? flow->loops[loop].parent : loop;
        uint64_t *live_in = lifetimes->blocks[block].live_in;
        for (uint32_t word = 0; around && word < lifetimes->set_words; word++)
            live_in[word] |= lifetimes->blocks[flow->loops[around].header].live_in[word];
        if (around == loop) continue;
        EACH_VALUE (id, lifetimes, word, live_in[word])
            lifetimes->nodes[id].end = MAX(lifetimes->nodes[id].end, lifetimes->loops[loop].end);
    }
    for (LoopId loop = 1; loop <= flow->loop_count; loop++) {
        LoopSpan *parent = &lifetimes->loops[flow->loops[loop].parent];
        parent->has_inner_loop = true;
        parent->call_frequency += lifetimes->loops[loop].call_frequency;
        raise_pressure(parent, lifetimes->loops[loop].pressure);
    }
}

static bool webs_interfere(const Lifetimes *lifetimes, NodeId web, NodeId other) {
    int comparisons = 0;
    for (NodeId a = web; a; a = lifetimes->nodes[a].next_in_web) {
        for (NodeId b = other; b; b = lifetimes->nodes[b].next_in_web) {
            BlockId a_block = ir_node(lifetimes->graph, a)->block, b_block = ir_node(lifetimes->graph, b)->block;
            if (++comparisons > MAX_WEB_COMPARISONS || a_block == b_block || is_live_in(lifetimes, a_block, b) ||
                is_live_in(lifetimes, b_block, a))
                return true;
        }
    }
    return false;
}

static void join_webs(Lifetimes *lifetimes, NodeId web, NodeId other) {
    if (web == other || webs_interfere(lifetimes, web, other)) return;
    Lifetime *first = &lifetimes->nodes[web], *last = &lifetimes->nodes[other];
    first->start = MIN(first->start, lifetimes->nodes[other].start);
    first->end = MAX(first->end, lifetimes->nodes[other].end);
    for (NodeId id = other; id; id = last->next_in_web) {
        last = &lifetimes->nodes[id];
        last->web = web;
    }
    last->next_in_web = first->next_in_web;
    first->next_in_web = other;
}

static void form_webs(Lifetimes *lifetimes) {
    const Graph *graph = lifetimes->graph;
    VEC_EACH (phi, &lifetimes->values) {
        for (uint32_t i = 0; ir_op(graph, *phi) == IR_PHI && i < ir_node(graph, *phi)->input_count; i++) {
            NodeId input = ir_input(graph, *phi, i);
            if (ir_op(graph, input) == IR_PHI)
                join_webs(lifetimes, lifetimes->nodes[*phi].web, lifetimes->nodes[input].web);
        }
    }
}

Lifetimes lifetimes_analyze(Graph *graph) {
    Lifetimes lifetimes = {graph, flow_analyze(graph)};
    Arena *arena = &lifetimes.flow.arena;
    lifetimes.order = arena_array(arena, BlockId, graph->order.count);
    lifetimes.nodes = arena_array(arena, Lifetime, graph->nodes.count);
    lifetimes.blocks = arena_array(arena, BlockSpan, graph->blocks.count);
    lifetimes.loops = arena_array(arena, LoopSpan, lifetimes.flow.loop_count + 1);
    lifetimes.state_inputs = arena_array(arena, NodeSpan, graph->states.count);
    vec_push(&lifetimes.uses, (Use){.position = UINT32_MAX});
    line_up_loop(&lifetimes, 0, graph->order.items, graph->order.count);
    classify_values(&lifetimes);
    Sweep sweep = {&lifetimes};
    for (uint32_t i = lifetimes.block_count; i-- > 0;) sweep_block(&sweep, lifetimes.order[i]);
    vec_free(&sweep.scratch);
    complete_loops(&lifetimes);
    form_webs(&lifetimes);
    return lifetimes;
}

void lifetimes_free(Lifetimes *lifetimes) {
    vec_free(&lifetimes->steps);
    vec_free(&lifetimes->uses);
    vec_free(&lifetimes->deaths);
    vec_free(&lifetimes->values);
    flow_free(&lifetimes->flow);
}
