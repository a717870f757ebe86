// Scalar replacement: turns the fields of virtual objects into plain values, and describes the objects in each state
// that mentions them, so that deoptimization can allocate them.
#include "jit/passes/escape/escape.h"
#include "runtime/classes/class.h"

#include <string.h>

// A field or element that the graph touches.
typedef struct {
    uint32_t offset, alias;
    BasicType type;
} Slot;

// Candidates of one class share their slots, so that phis can merge them.
typedef VEC(Slot) Slots;

typedef struct {
    Slots *slots;
    uint32_t first_value; // In a row of values.
    NodeId description;   // The VIRTUAL node that stands for it in states.
} Replacement;

// A phi for one slot, whose inputs are added once every predecessor has been visited.
typedef struct {
    NodeId phi;
    const Candidate *candidate;
    uint32_t slot;
} SlotPhi;

typedef struct {
    Escapes *escapes;
    Graph *graph;
    Replacement *replacements; // By candidate.
    Map slots_of_class;
    uint32_t row_length;
    NodeId **rows; // For each block, the value of each slot of each candidate, where 0 is zero. Made on first use.
    VEC(SlotPhi) phis;
    BlockId block;
    CandidateSet virtual, mentioned;
    StateId last_state, last_rewritten; // Guards in a row keep sharing their state.
} Rewriter;

static Replacement *replacement_of(const Rewriter *rewriter, const Candidate *candidate) {
    return &rewriter->replacements[candidate - rewriter->escapes->candidates];
}

static NodeId *values_of(Rewriter *rewriter, BlockId block, const Candidate *candidate) {
    NodeId **row = &rewriter->rows[block];
    if (!*row) *row = arena_array(&rewriter->escapes->flow->arena, NodeId, rewriter->row_length + 1);
    return *row + replacement_of(rewriter, candidate)->first_value;
}

// Adds the slot if it is new.
static uint32_t index_of_slot(Slots *slots, Slot slot) {
    for (uint32_t i = 0; i < slots->count; i++)
        if (slots->items[i].offset == slot.offset) return i;
    return vec_push(slots, slot);
}

// Returns the index of the slot that a load or store touches.
static uint32_t slot_of(const Rewriter *rewriter, const Candidate *candidate, NodeId access) {
    const Node *node = ir_node(rewriter->graph, access);
    Slot slot = {ir_node(rewriter->graph, ir_input(rewriter->graph, access, 1))->constant, node->aux, node->mode};
    if (class_is_array(candidate->klass)) slot.offset = sizeof(Array) + (slot.offset << type_shift(slot.type));
    return index_of_slot(replacement_of(rewriter, candidate)->slots, slot);
}

static void lay_out_slots(Rewriter *rewriter) {
    const Escapes *escapes = rewriter->escapes;
    Graph *graph = rewriter->graph;
    ESCAPE_EACH (candidate, escapes, escapes->accepted) {
        MapEntry *entry = map_insert(&rewriter->slots_of_class, (uintptr_t)candidate->klass);
        if (!entry->pointer) entry->pointer = arena_array(&escapes->flow->arena, Slots, 1);
        *replacement_of(rewriter, candidate) =
            (Replacement){entry->pointer, .description = ir_add_virtual(graph, candidate->klass, candidate->length)};
        Slots *slots = entry->pointer;
        if (candidate->may_be_constant) index_of_slot(slots, (Slot){VIRTUAL_IDENTITY_OFFSET, .type = T_REF});
        if (ir_op(graph, candidate->node) == IR_BOX && !slots->count) {
            const Field *field = box_field(ir_node(graph, candidate->node));
            vec_push(slots, (Slot){field->offset, ir_node(graph, candidate->node)->aux, field->type});
        }
    }
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) {
            const Candidate *base =
                is_access(ir_op(graph, id)) ? escape_candidate(escapes, ir_input(graph, id, 0)) : NULL;
            if (base && use_needs_no_object(rewriter->escapes, id, 0, base)) slot_of(rewriter, base, id);
        }
    ESCAPE_EACH (candidate, escapes, escapes->accepted) {
        replacement_of(rewriter, candidate)->first_value = rewriter->row_length;
        rewriter->row_length += replacement_of(rewriter, candidate)->slots->count;
    }
}

static NodeId value_in_state(void *context, NodeId value) {
    Rewriter *rewriter = context;
    Candidate *candidate = escape_candidate(rewriter->escapes, value);
    if (!candidate) return value;
    if (!(rewriter->virtual & candidate->bit))
        return escape_above(rewriter->escapes, candidate, rewriter->block)->object;
    rewriter->mentioned |= candidate->bit | (candidate->cycle & rewriter->virtual);
    return replacement_of(rewriter, candidate)->description;
}

static StateId rewrite_state(Rewriter *rewriter, StateId original) {
    Graph *graph = rewriter->graph;
    if (!(candidates_in_state(rewriter->escapes, original) & rewriter->escapes->accepted)) return original;
    if (original == rewriter->last_state) return rewriter->last_rewritten;
    rewriter->mentioned = 0;
    StateId rewritten = ir_map_state(graph, original, value_in_state, rewriter);
    FrameState *state = ir_state(graph, rewritten);
    uint32_t first = graph->fields.count;
    for (uint32_t i = 0; i < state->field_count; i++)
        vec_push(&graph->fields, graph->fields.items[state->first_field + i]);
    ESCAPE_EACH (candidate, rewriter->escapes, rewriter->mentioned) {
        const Replacement *replacement = replacement_of(rewriter, candidate);
        const NodeId *values = values_of(rewriter, rewriter->block, candidate);
        for (uint32_t i = 0; i < replacement->slots->count; i++) {
            const Slot *slot = &replacement->slots->items[i];
            if (values[i])
                vec_push(&graph->fields, (StateField){replacement->description, values[i], slot->offset, slot->type});
        }
    }
    state->first_field = first;
    state->field_count = graph->fields.count - first;
    rewriter->last_state = original;
    rewriter->last_rewritten = rewritten;
    return rewritten;
}

// The allocation that a candidate is, or for a phi one of the same class.
static NodeId allocation_like(const Rewriter *rewriter, const Candidate *candidate) {
    if (ir_op(rewriter->graph, candidate->node) != IR_PHI) return candidate->node;
    ESCAPE_EACH (other, rewriter->escapes, rewriter->escapes->accepted)
        if (other->klass == candidate->klass && ir_op(rewriter->graph, other->node) != IR_PHI) return other->node;
    UNREACHABLE();
}

static NodeId allocate(Rewriter *rewriter, const Candidate *candidate, NodeId lender, const Cursor *cursor) {
    Graph *graph = rewriter->graph;
    NodeId original = allocation_like(rewriter, candidate);
    Node shape = *ir_node(graph, original);
    if (lender != candidate->node) {
        shape.state = ir_node(graph, lender)->state;
        shape.unwind = UNWIND_DEOPTIMIZE;
        COUNT("jit.late_allocations");
    }
    NodeId inputs[] = {ir_optional_input(graph, original, 0), ir_optional_input(graph, original, 1)};
    if (shape.op == IR_BOX) inputs[0] = *values_of(rewriter, rewriter->block, candidate);
    NodeId object = ir_insert(cursor, shape, inputs, MIN(shape.input_count, COUNT_OF(inputs)));
    if (shape.op == IR_BOX) return object;
    const Slots *slots = replacement_of(rewriter, candidate)->slots;
    const NodeId *values = values_of(rewriter, rewriter->block, candidate);
    for (uint32_t i = 0; i < slots->count; i++) {
        if (!values[i]) continue;
        Slot slot = slots->items[i];
        Node store = {.op = IR_STORE, .mode = slot.type, .flags = NODE_INITIALIZING, .aux = slot.alias};
        NodeId place = ir_constant(graph, T_LONG, slot.offset);
        if (shape.op == IR_NEW_ARRAY) {
            store.op = IR_STORE_ELEMENT;
            place = ir_constant(graph, T_INT, (int64_t)(slot.offset - sizeof(Array)) >> type_shift(slot.type));
        }
        IR_EMIT(cursor, store, object, place, values[i]);
    }
    // This takes the place of a constructor's fence for final fields.
    IR_EMIT(cursor, ((Node){.op = IR_FENCE, .ordering = ORDERING_RELEASE}), object);
    COUNT("jit.moved_allocations");
    return object;
}

// Makes an input the real object if it is a candidate, allocating that first if it is still virtual.
static void use_real_object(Rewriter *rewriter, NodeId user, uint32_t input, const Cursor *cursor) {
    Candidate *candidate = escape_candidate(rewriter->escapes, ir_input(rewriter->graph, user, input));
    if (!candidate) return;
    Escape *escape = escape_above(rewriter->escapes, candidate, rewriter->block);
    if (rewriter->virtual & candidate->bit) {
        escape->object = allocate(rewriter, candidate, escape->lender, cursor);
        rewriter->virtual &= ~candidate->bit;
        rewriter->last_state = 0;
    }
    ir_set_input(rewriter->graph, user, input, escape->object);
}

static void remove_use(Rewriter *rewriter, NodeId id, const Candidate *candidate) {
    Graph *graph = rewriter->graph;
    Node node = *ir_node(graph, id);
    NodeId result = 0;
    if (node.op == IR_COMPARE) {
        bool is_same = ir_input(graph, id, 0) == ir_input(graph, id, 1);
        result = ir_constant(graph, T_INT, is_same == (node.mode == COND_EQ));
    } else if (is_access(node.op)) {
        NodeId *value = &values_of(rewriter, rewriter->block, candidate)[slot_of(rewriter, candidate, id)];
        Cursor cursor = ir_before(graph, id);
        if (node.type) {
            result = *value ? ir_as_loaded(graph, id, *value) : ir_constant(graph, node.type, 0);
        } else {
            const Candidate *held = escape_candidate(rewriter->escapes, ir_input(graph, id, 2));
            *value = held ? replacement_of(rewriter, held)->description
                          : ir_as_stored(&cursor, node.mode, ir_input(graph, id, 2));
            rewriter->last_state = 0;
        }
    } else if (node.op == IR_MONITOR_ENTER) {
        COUNT("jit.elided_locks");
    }
    ir_replace(graph, id, result);
}

static const Candidate *virtual_input(const Rewriter *rewriter, NodeId id, uint32_t input) {
    const Candidate *candidate = escape_candidate(rewriter->escapes, ir_input(rewriter->graph, id, input));
    return candidate && (rewriter->virtual & candidate->bit) ? candidate : NULL;
}

static void rewrite_node(Rewriter *rewriter, NodeId id) {
    Graph *graph = rewriter->graph;
    Cursor cursor = ir_before(graph, id);
    uint32_t input_count = ir_node(graph, id)->input_count;
    for (uint32_t i = input_count; i-- > 0;) {
        const Candidate *candidate = virtual_input(rewriter, id, i);
        if (!candidate || !use_needs_no_object(rewriter->escapes, id, i, candidate))
            use_real_object(rewriter, id, i, &cursor);
    }
    for (uint32_t i = 0; i < input_count; i++) {
        const Candidate *candidate = virtual_input(rewriter, id, i);
        if (!candidate) continue;
        remove_use(rewriter, id, candidate);
        return;
    }
    ir_node(graph, id)->state = rewrite_state(rewriter, ir_node(graph, id)->state);
    const Candidate *allocated = escape_candidate(rewriter->escapes, id);
    if (!allocated) return;
    rewriter->virtual |= allocated->bit;
    memset(values_of(rewriter, rewriter->block, allocated), 0,
           replacement_of(rewriter, allocated)->slots->count * sizeof(NodeId));
    if (ir_op(graph, id) == IR_BOX) *values_of(rewriter, rewriter->block, allocated) = ir_input(graph, id, 0);
}

// A constant object's slots are read as it goes into a phi. Only those of final fields are ever used.
static NodeId value_in_constant(Graph *graph, BlockId from, NodeId object, const Slot *slot) {
    if (slot->offset == VIRTUAL_IDENTITY_OFFSET) return object;
    Cursor end = ir_before_terminator(graph, from);
    return ir_load(&end, slot->type, object, slot->offset, slot->alias);
}

// The value of a slot on one edge into a block.
static NodeId incoming_value(Rewriter *rewriter, BlockId block, uint32_t edge, const Candidate *candidate,
                             uint32_t slot) {
    Graph *graph = rewriter->graph;
    BlockId from = ir_predecessor(graph, block, edge);
    if (ir_op(graph, candidate->node) == IR_PHI && ir_node(graph, candidate->node)->block == block) {
        NodeId input = ir_input(graph, candidate->node, edge);
        if (ir_op(graph, input) == IR_OBJECT)
            return value_in_constant(graph, from, input, &replacement_of(rewriter, candidate)->slots->items[slot]);
        candidate = escape_candidate(rewriter->escapes, input);
    }
    return values_of(rewriter, from, candidate)[slot];
}

static NodeId merge_slot(Rewriter *rewriter, const Candidate *candidate, uint32_t slot) {
    Graph *graph = rewriter->graph;
    BlockId block = rewriter->block;
    const Slot *place = &replacement_of(rewriter, candidate)->slots->items[slot];
    BasicType type = place->type;
    if (place->offset == VIRTUAL_IDENTITY_OFFSET && !candidate->may_be_constant) return 0;
    // The slot may be one that only a longer array of the same class has.
    if (class_is_array(candidate->klass) && place->offset >= sizeof(Array) + (candidate->length << type_shift(type)))
        return 0;
    // The links of a cycle never change after the block that builds it.
    if (candidate->cycle && type == T_REF)
        return values_of(rewriter, ir_node(graph, candidate->node)->block, candidate)[slot];
    bool needs_phi = flow_is_header(rewriter->escapes->flow, block);
    NodeId value = needs_phi ? 0 : incoming_value(rewriter, block, 0, candidate, slot);
    for (uint32_t edge = 1; !needs_phi && edge < ir_block(graph, block)->predecessors.count; edge++)
        needs_phi = incoming_value(rewriter, block, edge, candidate, slot) != value;
    if (!needs_phi) return value;
    NodeId phi = ir_add_phi(graph, block, type_widened(type));
    vec_push(&rewriter->phis, (SlotPhi){phi, candidate, slot});
    return phi;
}

static void rewrite_block(Rewriter *rewriter, BlockId block) {
    Graph *graph = rewriter->graph;
    rewriter->block = block;
    rewriter->virtual = rewriter->escapes->virtual_at_start[block];
    rewriter->last_state = 0;
    if (rewriter->virtual)
        ESCAPE_EACH (candidate, rewriter->escapes, rewriter->virtual)
            for (uint32_t slot = 0; slot < replacement_of(rewriter, candidate)->slots->count; slot++)
                values_of(rewriter, block, candidate)[slot] = merge_slot(rewriter, candidate, slot);
    IR_EACH_NODE (id, graph, block)
        if (ir_op(graph, id) != IR_PHI) rewrite_node(rewriter, id);
    Cursor end = ir_before_terminator(graph, block);
    VEC_EACH (edge, &ir_block(graph, block)->successors)
        IR_EACH_PHI (phi, graph, edge->target)
            if (phi < rewriter->escapes->node_count && !escape_candidate(rewriter->escapes, phi))
                use_real_object(rewriter, phi, ir_predecessor_index(graph, edge->target, block), &end);
}

static void complete_phi(Rewriter *rewriter, const SlotPhi *pending) {
    Graph *graph = rewriter->graph;
    BlockId block = ir_node(graph, pending->phi)->block;
    for (uint32_t edge = 0; edge < ir_block(graph, block)->predecessors.count; edge++) {
        NodeId value = incoming_value(rewriter, block, edge, pending->candidate, pending->slot);
        ir_add_input(graph, pending->phi, value ?: ir_constant(graph, ir_type(graph, pending->phi), 0));
    }
}

bool replace_allocations(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    Flow *flow = compilation_flow(compilation);
    Escapes escapes = find_escapes(flow);
    if (!escapes.accepted) return false;
    Rewriter rewriter = {&escapes, graph, arena_array(&flow->arena, Replacement, escapes.count)};
    rewriter.rows = arena_array(&flow->arena, NodeId *, graph->blocks.count);
    lay_out_slots(&rewriter);
    IR_EACH_BLOCK (block, graph) rewrite_block(&rewriter, block);
    VEC_EACH (pending, &rewriter.phis) complete_phi(&rewriter, pending);
    ESCAPE_EACH (candidate, &escapes, escapes.accepted) {
        if (ir_is_allocation(graph, candidate->node)) COUNT("jit.replaced_allocations");
        if (candidate->may_be_constant) COUNT("jit.replaced_phis_of_constants");
        if (ir_op(graph, candidate->node) == IR_BOX) COUNT("jit.replaced_boxes");
        ir_remove(graph, candidate->node);
    }
    MAP_EACH (entry, &rewriter.slots_of_class) vec_free((Slots *)entry->pointer);
    map_free(&rewriter.slots_of_class);
    vec_free(&rewriter.phis);
    return true;
}
