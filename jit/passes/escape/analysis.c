// Partial escape analysis: decides which allocations can be dropped, or moved to the branches that need them.
//
// A candidate is virtual from its allocation until a use that needs the object, where it escapes. It is allocated
// there with the state of its original allocation, so that running out of memory or deoptimizing behaves as before.
// That is right only while nothing else has had an effect since. Otherwise it borrows the state of a guard, poll or
// allocation that no effect has followed. The candidate is rejected if there is none, if it escapes nearly always, or
// if a path on which it has escaped meets one on which it has not while it is still in use.
//
// A phi of virtual objects of one class is virtual too, if nothing else refers to them afterwards. Constant
// objects such as `Optional.EMPTY` may be among them, so long as the phi never escapes and only its final fields are
// read.
//
// Storing an object anywhere counts as an escape. Once its holder is gone, the next round finds that it has none.
// That never happens in a cycle, so one is taken as a whole if a single block builds it and nothing reads its links.
#include "jit/passes/escape/escape.h"
#include "runtime/objects/boxes.h"

#define MAX_ARRAY_LENGTH 32
#define MAX_INSTANCE_BYTES 256
// Moving an allocation must save at least a tenth of its runs.
#define MAX_ESCAPE_SHARE 0.9

static bool is_candidate(const Graph *graph, NodeId id, uint32_t *length) {
    const Node *node = ir_node(graph, id);
    if (node->op == IR_BOX) return true;
    // Deoptimization takes a virtual box from its cache, which one that a constructor made must not come from.
    if (node->op == IR_NEW_INSTANCE && class_has_box_cache(node->stamp.klass)) return false;
    if ((node->op != IR_PHI && !ir_is_allocation(graph, id)) || !node->stamp.is_exact || !node->stamp.is_non_null)
        return false;
    const Layout *layout = &node->stamp.klass->layout;
    if (node->op != IR_NEW_ARRAY) return layout->kind == LAYOUT_INSTANCE && layout->size <= MAX_INSTANCE_BYTES;
    const Node *size = ir_node(graph, ir_input(graph, id, 1));
    *length = size->constant;
    return size->op == IR_CONSTANT && *length <= MAX_ARRAY_LENGTH;
}

// Returns false if no allocation is a candidate.
static bool find_candidates(Escapes *escapes) {
    const Graph *graph = escapes->graph;
    struct {
        NodeId node;
        uint32_t length;
    } found[MAX_CANDIDATES];
    bool has_allocation = false;
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) {
            uint32_t length = 0;
            if (escapes->count == MAX_CANDIDATES || !is_candidate(graph, id, &length)) continue;
            found[escapes->count].node = id;
            found[escapes->count++].length = length;
            has_allocation |= ir_op(graph, id) != IR_PHI;
        }
    if (!has_allocation) return false;
    escapes->candidates = arena_array(&escapes->flow->arena, Candidate, escapes->count);
    escapes->numbers = arena_array(&escapes->flow->arena, uint16_t, graph->nodes.count);
    for (uint32_t i = 0; i < escapes->count; i++) {
        CandidateSet bit = (CandidateSet)1 << i;
        NodeId id = found[i].node;
        escapes->candidates[i] = (Candidate){id, ir_node(graph, id)->stamp.klass, found[i].length, bit};
        escapes->numbers[id] = i + 1;
        escapes->accepted |= bit;
    }
    return true;
}

static CandidateSet bit_of(const Escapes *escapes, NodeId id) {
    const Candidate *candidate = escape_candidate(escapes, id);
    return candidate ? candidate->bit : 0;
}

// Finds the phis that both an allocation and a constant object reach.
static void find_constants(Escapes *escapes) {
    const Graph *graph = escapes->graph;
    CandidateSet of_allocations = 0, of_constants = 0;
    for (bool changed = true; changed;) {
        CandidateSet allocations_before = of_allocations, constants_before = of_constants;
        ESCAPE_EACH (candidate, escapes, escapes->accepted) {
            const Node *node = ir_node(graph, candidate->node);
            if (node->op == IR_NEW_INSTANCE) of_allocations |= candidate->bit;
            for (uint32_t i = 0; node->op == IR_PHI && i < node->input_count; i++) {
                NodeId input = ir_input(graph, candidate->node, i);
                if (bit_of(escapes, input) & of_allocations) of_allocations |= candidate->bit;
                if ((bit_of(escapes, input) & of_constants) || ir_op(graph, input) == IR_OBJECT)
                    of_constants |= candidate->bit;
            }
        }
        changed = of_allocations != allocations_before || of_constants != constants_before;
    }
    ESCAPE_EACH (candidate, escapes, of_constants) candidate->may_be_constant = true;
    escapes->accepted &= of_allocations | ~of_constants;
}

// Sets each candidate's `cycle` to those that it holds directly.
static void find_links(Escapes *escapes) {
    const Graph *graph = escapes->graph;
    CandidateSet unfit = 0;
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) {
            const Node *node = ir_node(graph, id);
            if (!is_access(node->op) || node->mode != T_REF) continue;
            Candidate *holder = escape_candidate(escapes, ir_input(graph, id, 0));
            if (!holder) continue;
            if (node->type || ir_node(graph, holder->node)->block != block || !ir_is_allocation(graph, holder->node))
                unfit |= holder->bit;
            else if (ir_node(graph, ir_input(graph, id, 2))->block == block)
                holder->cycle |= bit_of(escapes, ir_input(graph, id, 2));
        }
    ESCAPE_EACH (candidate, escapes, unfit) candidate->cycle = 0;
}

static void find_cycles(Escapes *escapes) {
    find_links(escapes);
    ESCAPE_EACH (middle, escapes, escapes->accepted)
        if (middle->cycle)
            ESCAPE_EACH (holder, escapes, escapes->accepted)
                if (holder->cycle & middle->bit) holder->cycle |= middle->cycle;
    ESCAPE_EACH (holder, escapes, escapes->accepted) {
        if (!holder->cycle) continue;
        ESCAPE_EACH (held, escapes, holder->cycle)
            if (!(held->cycle & holder->bit)) holder->cycle &= ~held->bit;
        holder->is_pinned = holder->cycle != 0;
    }
}

typedef struct {
    const Escapes *escapes;
    CandidateSet found;
} Search;

static void note_candidate(void *context, NodeId id) {
    Search *search = context;
    search->found |= bit_of(search->escapes, id);
}

CandidateSet candidates_in_state(Escapes *escapes, StateId state) {
    if (state && !escapes->is_state_known[state]) {
        Search search = {escapes, candidates_in_state(escapes, ir_state(escapes->graph, state)->caller)};
        ir_visit_state(escapes->graph, state, note_candidate, &search);
        escapes->in_states[state] = search.found;
        escapes->is_state_known[state] = true;
    }
    return escapes->in_states[state];
}

static void find_liveness(Escapes *escapes) {
    const Graph *graph = escapes->graph;
    CandidateSet *live = escapes->live_at_start;
    CandidateSet *defined = arena_array(&escapes->flow->arena, CandidateSet, graph->blocks.count);
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) {
            const Node *node = ir_node(graph, id);
            defined[block] |= bit_of(escapes, id);
            live[block] |= candidates_in_state(escapes, node->state);
            for (uint32_t i = 0; i < node->input_count; i++)
                live[node->op == IR_PHI ? ir_predecessor(graph, block, i) : block] |=
                    bit_of(escapes, ir_input(graph, id, i));
        }
    IR_EACH_BLOCK (block, graph) live[block] &= ~defined[block];
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = graph->order.count; i-- > 0;) {
            BlockId block = graph->order.items[i];
            CandidateSet before = live[block];
            VEC_EACH (edge, &ir_block(graph, block)->successors) live[block] |= live[edge->target] & ~defined[block];
            changed |= live[block] != before;
        }
    }
    ESCAPE_EACH (candidate, escapes, escapes->accepted)
        if (candidate->cycle)
            IR_EACH_BLOCK (block, graph)
                if (live[block] & candidate->bit) live[block] |= candidate->cycle;
}

static bool is_element_access(const Graph *graph, NodeId access, const Candidate *array) {
    const Node *index = ir_node(graph, ir_input(graph, access, 1));
    BasicType type = ir_node(graph, access)->mode, element = array->klass->element_type;
    return index->op == IR_CONSTANT && (uint64_t)index->constant < array->length &&
           (type == element || (type == T_BYTE && element == T_BOOLEAN));
}

// A state can describe an elided lock only if it names the object.
static bool names_newest_lock(const Graph *graph, StateId id, NodeId object) {
    const FrameState *state = ir_state(graph, id);
    return state->lock_count && ir_state_value(graph, id, ir_state_size(state) - 1) == object;
}

static bool reads_final_field(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    return is_plain_load(node) && is_field_access(graph, id) &&
           (((const Field *)(uintptr_t)node->aux)->access & ACC_FINAL);
}

bool use_needs_no_object(const Escapes *escapes, NodeId user, uint32_t input, const Candidate *candidate) {
    const Graph *graph = escapes->graph;
    if (candidate->may_be_constant && !reads_final_field(graph, user)) return false;
    if (input == 2 && is_access(ir_op(graph, user))) {
        const Candidate *holder = escape_candidate(escapes, ir_input(graph, user, 0));
        return holder && (holder->cycle & candidate->bit) && use_needs_no_object(escapes, user, 0, holder);
    }
    // A box may be shared, so only its value is its own.
    if (class_has_box_cache(candidate->klass) && ir_op(graph, user) != IR_LOAD) return false;
    switch (ir_op(graph, user)) {
    case IR_LOAD:
    case IR_STORE: {
        if (input != 0 || !is_field_access(graph, user) || class_is_array(candidate->klass)) return false;
        return (uint64_t)ir_node(graph, ir_input(graph, user, 1))->constant < candidate->klass->layout.size;
    }
    case IR_LOAD_ELEMENT:
    case IR_STORE_ELEMENT: return input == 0 && is_element_access(graph, user, candidate);
    case IR_MONITOR_ENTER: return names_newest_lock(graph, ir_node(graph, user)->state, candidate->node);
    case IR_MONITOR_EXIT:
    case IR_COMPARE:
    case IR_FENCE:
    case IR_KEEP_ALIVE: return true;
    default: return false;
    }
}

Escape *escape_above(const Escapes *escapes, Candidate *candidate, BlockId block) {
    for (uint32_t i = 0; i < candidate->escape_count; i++)
        if (flow_dominates(escapes->flow, candidate->escapes[i].block, block)) return &candidate->escapes[i];
    return NULL;
}

typedef struct {
    CandidateSet virtual;
    CandidateSet movable; // Nothing has had an effect since these were allocated.
    NodeId resumable;     // A node whose state could be resumed from here, or 0.
} Status;

static void reject(Escapes *escapes, CandidateSet set) {
    escapes->accepted &= ~set;
}

// A handler may be waiting for an OutOfMemoryError, which must then come from the allocation's own place.
static bool is_under_handler(const Escapes *escapes, const Candidate *candidate) {
    bool is_phi = ir_op(escapes->graph, candidate->node) == IR_PHI;
    ESCAPE_EACH (other, escapes, is_phi ? escapes->accepted : candidate->bit)
        if (other->klass == candidate->klass && ir_node(escapes->graph, other->node)->unwind != UNWIND_POP) return true;
    return false;
}

static void let_escape(Escapes *escapes, Status *status, Candidate *candidate, BlockId block) {
    status->virtual &= ~candidate->bit;
    bool is_movable = status->movable & candidate->bit;
    bool has_state = is_movable || (status->resumable && !is_under_handler(escapes, candidate));
    if (!has_state || candidate->is_pinned || candidate->may_be_constant || candidate->escape_count == MAX_ESCAPES) {
        reject(escapes, candidate->bit);
        return;
    }
    candidate->escapes[candidate->escape_count++] = (Escape){block, is_movable ? candidate->node : status->resumable};
    const BlockFlow *blocks = escapes->flow->blocks;
    double frequency = 0;
    for (uint32_t i = 0; i < candidate->escape_count; i++) frequency += blocks[candidate->escapes[i].block].frequency;
    if (frequency >= MAX_ESCAPE_SHARE * blocks[ir_node(escapes->graph, candidate->node)->block].frequency)
        reject(escapes, candidate->bit);
}

// Whether running a node a second time could be noticed.
static bool has_effect(const Node *node) {
    bool only_orders = node->op == IR_FENCE || is_plain_load(node) || (node->flags & NODE_INITIALIZING);
    return !only_orders && ir_clobbered_alias(node) != ALIAS_IMMUTABLE;
}

static void visit_node(Escapes *escapes, Status *status, NodeId id) {
    const Graph *graph = escapes->graph;
    const Node *node = ir_node(graph, id);
    bool is_removed = false;
    for (uint32_t i = 0; i < node->input_count; i++) {
        Candidate *candidate = escape_candidate(escapes, ir_input(graph, id, i));
        if (!candidate || !(status->virtual & candidate->bit)) continue;
        if (use_needs_no_object(escapes, id, i, candidate)) {
            is_removed = true;
            candidate->is_pinned |= node->op == IR_MONITOR_ENTER;
        } else {
            let_escape(escapes, status, candidate, node->block);
            // Putting an object into itself makes the store a real one.
            is_removed &= ir_input(graph, id, 0) != candidate->node;
        }
    }
    if (!is_removed && has_effect(node))
        status->movable = status->resumable = 0;
    else if (!is_removed && node->state && ir_state(graph, node->state)->resume == RESUME_AT)
        status->resumable = id;
    status->virtual |= bit_of(escapes, id);
    status->movable |= bit_of(escapes, id);
}

// Passes the candidates that are inputs of a successor's phis on to them.
static void visit_edge(Escapes *escapes, Status *status, BlockId from, BlockId to, bool for_virtual_phis) {
    const Graph *graph = escapes->graph;
    CandidateSet shared = escapes->live_at_start[to];
    IR_EACH_PHI (phi, graph, to) {
        NodeId value = ir_input(graph, phi, ir_predecessor_index(graph, to, from));
        if (ir_op(graph, value) == IR_OBJECT) continue;
        Candidate *input = escape_candidate(escapes, value);
        bool is_virtual = input && (status->virtual & input->bit);
        if (!escape_candidate(escapes, phi)) {
            if (is_virtual && !for_virtual_phis) let_escape(escapes, status, input, from);
        } else if (for_virtual_phis) {
            if (!is_virtual || (shared & input->bit) || input->is_pinned)
                reject(escapes, bit_of(escapes, phi));
            else
                shared |= input->bit;
        }
    }
}

static Status enter_block(Escapes *escapes, const Status *at_end, BlockId block) {
    const Graph *graph = escapes->graph;
    CandidateSet live = escapes->live_at_start[block] & escapes->accepted;
    Status status = {live, live, at_end[escapes->flow->blocks[block].dominator].resumable};
    VEC_EACH (from, &ir_block(graph, block)->predecessors) {
        // What escapes on the way round a loop is rejected there, so a back edge changes nothing else.
        bool is_back_edge = flow_dominates(escapes->flow, block, *from);
        status.movable &= is_back_edge ? 0 : at_end[*from].movable;
        if (!is_back_edge) status.virtual &= at_end[*from].virtual;
        if (is_back_edge || at_end[*from].resumable != status.resumable) status.resumable = 0;
    }
    if (live & ~status.virtual)
        ESCAPE_EACH (candidate, escapes, live & ~status.virtual)
            if (!escape_above(escapes, candidate, block)) reject(escapes, candidate->bit);
    IR_EACH_PHI (phi, graph, block) status.virtual |= bit_of(escapes, phi);
    return status;
}

static void walk_graph(Escapes *escapes, Status *at_end) {
    const Graph *graph = escapes->graph;
    ESCAPE_EACH (candidate, escapes, escapes->accepted) candidate->escape_count = 0;
    IR_EACH_BLOCK (block, graph) {
        Status status = enter_block(escapes, at_end, block);
        escapes->virtual_at_start[block] = status.virtual;
        IR_EACH_NODE (id, graph, block)
            if (ir_op(graph, id) != IR_PHI) visit_node(escapes, &status, id);
        // The real phis go first, since what escapes into one is no longer virtual for the others.
        for (int for_virtual_phis = 0; for_virtual_phis < 2; for_virtual_phis++)
            VEC_EACH (edge, &ir_block(graph, block)->successors)
                visit_edge(escapes, &status, block, edge->target, for_virtual_phis);
        VEC_EACH (edge, &ir_block(graph, block)->successors)
            if (flow_dominates(escapes->flow, edge->target, block))
                reject(escapes, escapes->live_at_start[edge->target] & escapes->virtual_at_start[edge->target] &
                                    ~status.virtual);
        at_end[block] = status;
    }
}

Escapes find_escapes(Flow *flow) {
    Graph *graph = flow->graph;
    Arena *arena = &flow->arena;
    Escapes escapes = {graph, flow, .node_count = graph->nodes.count};
    if (!find_candidates(&escapes)) return (Escapes){0};
    escapes.in_states = arena_array(arena, CandidateSet, graph->states.count);
    escapes.is_state_known = arena_array(arena, bool, graph->states.count);
    escapes.live_at_start = arena_array(arena, CandidateSet, graph->blocks.count);
    escapes.virtual_at_start = arena_array(arena, CandidateSet, graph->blocks.count);
    find_constants(&escapes);
    find_cycles(&escapes);
    find_liveness(&escapes);
    // Rejecting one candidate turns its stores into effects and its phis into escapes, which may reject others.
    Status *at_end = arena_array(arena, Status, graph->blocks.count);
    for (CandidateSet before = 0; escapes.accepted && escapes.accepted != before;) {
        before = escapes.accepted;
        walk_graph(&escapes, at_end);
    }
    return escapes;
}
