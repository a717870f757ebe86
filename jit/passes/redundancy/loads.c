// Load elimination: gives a load the value that an earlier load or store of the same place had.
//
// Each block starts with what its predecessors agree on, with a phi where they know the same place but different
// values. A loop header drops whatever the loop may change, so one pass in order is enough.
#include "jit/passes/redundancy/redundancy.h"

#include <string.h>

// The oldest entry makes way beyond this.
#define MAX_KNOWN 48

// The value of a field or element or, if `place` is 0, the parts of a new object that are still zero.
typedef struct {
    NodeId object, place; // Without casts. The place is an offset or an index.
    uint32_t alias;
    BasicType type;
    bool is_constant_field;
    NodeId value;
    uint64_t zero_parts; // Places share these bits, which only loses precision.
} Known;

typedef struct {
    Known *entries;
    uint32_t count;
} Memory;

struct Loads {
    Flow *flow;
    Memory memory;
    Memory *at_end; // By block.
    Known entries[MAX_KNOWN];
};

Clobbers clobbers_of_loop(const Graph *graph, const Loop *loop) {
    Clobbers clobbers = {0};
    for (uint32_t i = 0; i < loop->block_count; i++)
        IR_EACH_NODE (id, graph, loop->blocks[i]) {
            uint32_t alias = ir_clobbered_alias(ir_node(graph, id));
            if (alias == ALIAS_IMMUTABLE) continue;
            clobbers.is_any = true;
            if (alias == ALIAS_ANY)
                clobbers.is_everything = true;
            else
                map_insert(&clobbers.aliases, alias);
        }
    return clobbers;
}

bool clobbers_affect(const Clobbers *clobbers, uint32_t alias, bool is_constant_field) {
    return (clobbers->is_everything && !is_constant_field) || map_find(&clobbers->aliases, alias);
}

// Keeps the entries for which the condition on `known` holds.
#define KEEP_IF(memory, known, condition)                                                            \
    do {                                                                                             \
        uint32_t kept_ = 0;                                                                          \
        for (Known *known = (memory)->entries; known < (memory)->entries + (memory)->count; known++) \
            if (condition) (memory)->entries[kept_++] = *known;                                      \
        (memory)->count = kept_;                                                                     \
    } while (0)

static void remember(Memory *memory, Known known) {
    if (memory->count == MAX_KNOWN) memmove(memory->entries, memory->entries + 1, --memory->count * sizeof(Known));
    memory->entries[memory->count++] = known;
}

static Known *find(const Memory *memory, const Known *wanted) {
    for (Known *known = memory->entries; known < memory->entries + memory->count; known++)
        if (known->object == wanted->object && known->place == wanted->place && known->alias == wanted->alias &&
            known->type == wanted->type)
            return known;
    return NULL;
}

static uint64_t parts_of(const Graph *graph, const Known *access) {
    if (!ir_is_constant(graph, access->place)) return UINT64_MAX;
    uint64_t place = ir_node(graph, access->place)->constant;
    return 1UL << (access->alias >= ALIAS_FIELDS ? place / 4 : place) % 64;
}

static bool is_still_zero(const Graph *graph, const Memory *memory, const Known *access) {
    const Known *fresh = find(memory, &(Known){.object = access->object});
    return fresh && !(parts_of(graph, access) & ~fresh->zero_parts);
}

// Returns whether what is known outlasts a store, and takes the stored part out of a new object's zeros.
static bool survives_store(const Graph *graph, Known *known, const Known *store) {
    if (known->place && known->alias != store->alias) return true;
    if (ir_references_differ(graph, known->object, store->object)) return true;
    if (!known->place) {
        known->zero_parts &= ~parts_of(graph, store);
        return true;
    }
    Sum a = ir_as_sum(graph, known->place), b = ir_as_sum(graph, store->place);
    return a.base == b.base && a.offset != b.offset;
}

static bool visit_load(Graph *graph, Memory *memory, NodeId id, Known access) {
    const Known *known = find(memory, &access);
    if (!known && !is_still_zero(graph, memory, &access)) {
        access.value = id;
        remember(memory, access);
        return false;
    }
    Cursor cursor = ir_before(graph, id);
    NodeId value = known ? ir_resolve(graph, known->value) : ir_constant(graph, access.type, 0);
    bool is_reloaded = is_plain_load(ir_node(graph, value)) && ir_node(graph, value)->mode == access.type;
    ir_replace(graph, id, ir_as_loaded(graph, id, is_reloaded ? value : ir_as_stored(&cursor, access.type, value)));
    COUNT("jit.eliminated_loads");
    return true;
}

static bool visit_store(Graph *graph, Memory *memory, NodeId id, Known access) {
    access.value = ir_input(graph, id, 2);
    if (ir_is_value(graph, access.value, 0) && is_still_zero(graph, memory, &access)) {
        ir_remove(graph, id);
        COUNT("jit.eliminated_stores");
        return true;
    }
    KEEP_IF(memory, known, survives_store(graph, known, &access));
    remember(memory, access);
    return false;
}

bool loads_visit(Loads *loads, NodeId id) {
    Graph *graph = loads->flow->graph;
    Memory *memory = &loads->memory;
    const Node *node = ir_node(graph, id);
    if (!ir_op_is(node->op, IR_IS_READS | IR_IS_EFFECT | IR_IS_SAFEPOINT)) return false;
    bool is_element = (node->op == IR_LOAD_ELEMENT || node->op == IR_STORE_ELEMENT) && node->aux >= ALIAS_ELEMENTS;
    if (node->ordering == ORDERING_PLAIN && (is_element || is_field_access(graph, id))) {
        Known access = {ir_uncast(graph, ir_input(graph, id, 0)), ir_uncast(graph, ir_input(graph, id, 1)), node->aux,
                        node->mode, node->flags & NODE_CONSTANT_FIELD};
        // Indices of different widths cannot be compared, so only the elements' own width is followed.
        if (!is_element || type_shift(node->mode) == type_shift(node->aux - ALIAS_ELEMENTS))
            return node->type ? visit_load(graph, memory, id, access) : visit_store(graph, memory, id, access);
    }
    uint32_t alias = ir_clobbered_alias(node);
    if (alias == ALIAS_ANY)
        KEEP_IF(memory, known, known->is_constant_field);
    else if (alias >= ALIAS_ELEMENTS)
        KEEP_IF(memory, known, known->place && known->alias != alias);
    if (ir_is_allocation(graph, id)) remember(memory, (Known){.object = id, .zero_parts = UINT64_MAX});
    return false;
}

// Returns whether every forward edge into a block knows the place, and makes `known` true of them all.
static bool merge_known(const Flow *flow, const Memory *at_end, BlockId block, Known *known) {
    Graph *graph = flow->graph;
    bool values_differ = false;
    VEC_EACH (from, &ir_block(graph, block)->predecessors) {
        if (flow_dominates(flow, block, *from)) continue;
        const Known *other = find(&at_end[*from], known);
        if (!other) return false;
        values_differ |= other->value != known->value;
        known->zero_parts &= other->zero_parts;
        known->is_constant_field &= other->is_constant_field;
    }
    if (!values_differ) return true;
    if (flow_is_header(flow, block)) return false;
    NodeId phi = ir_add_phi(graph, block, type_widened(known->type));
    VEC_EACH (from, &ir_block(graph, block)->predecessors) ir_add_input(graph, phi, find(&at_end[*from], known)->value);
    ir_node(graph, phi)->stamp = ir_node(graph, ir_input(graph, phi, 0))->stamp;
    for (uint32_t i = 1; known->type == T_REF && i < ir_node(graph, phi)->input_count; i++)
        ir_node(graph, phi)->stamp =
            stamp_meet(ir_node(graph, phi)->stamp, ir_node(graph, ir_input(graph, phi, i))->stamp);
    known->value = phi;
    return true;
}

void loads_enter_block(Loads *loads, BlockId block) {
    const Flow *flow = loads->flow;
    const Graph *graph = flow->graph;
    const Memory *at_end = loads->at_end;
    Memory *memory = &loads->memory;
    memory->count = 0;
    VEC_EACH (from, &ir_block(graph, block)->predecessors) {
        if (flow_dominates(flow, block, *from)) continue;
        memory->count = at_end[*from].count;
        memcpy(memory->entries, at_end[*from].entries, memory->count * sizeof(Known));
        break;
    }
    if (ir_block(graph, block)->predecessors.count > 1) KEEP_IF(memory, known, merge_known(flow, at_end, block, known));
    if (!memory->count || !flow_is_header(flow, block)) return;
    Clobbers clobbers = clobbers_of_loop(graph, &flow->loops[flow->blocks[block].loop]);
    KEEP_IF(memory, known,
            known->place ? !clobbers_affect(&clobbers, known->alias, known->is_constant_field) : !clobbers.is_any);
    map_free(&clobbers.aliases);
}

void loads_leave_block(Loads *loads, BlockId block) {
    const Memory *memory = &loads->memory;
    if (!ir_block(loads->flow->graph, block)->successors.count) return;
    loads->at_end[block] = (Memory){arena_array(&loads->flow->arena, Known, memory->count), memory->count};
    memcpy(loads->at_end[block].entries, memory->entries, memory->count * sizeof(Known));
}

Loads *loads_start(Flow *flow) {
    Loads *loads = arena_array(&flow->arena, Loads, 1);
    loads->flow = flow;
    loads->memory.entries = loads->entries;
    loads->at_end = arena_array(&flow->arena, Memory, flow->graph->blocks.count);
    return loads;
}
