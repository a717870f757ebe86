// Making, linking and replacing nodes. Nothing here follows a Class or Method address.
#include "jit/ir/ir.h"

enum {
    FLOATING = IR_IS_FLOATING,
    PURE = IR_IS_PURE,
    COMMUTATIVE = IR_IS_COMMUTATIVE,
    READS = IR_IS_READS,
    EFFECT = IR_IS_EFFECT,
    SAFEPOINT = IR_IS_SAFEPOINT,
    EXIT = IR_IS_EXIT,
    TERMINATOR = IR_IS_TERMINATOR,
    HIGH = IR_IS_HIGH,
};

const uint16_t ir_op_properties[IR_OP_COUNT] = {
#define OP(name, properties) properties,
#include "jit/ir/ops.def"
#undef OP
};

const char *ir_op_name(IrOp op) {
    static const char *const names[IR_OP_COUNT] = {
#define OP(name, properties) #name,
#include "jit/ir/ops.def"
#undef OP
    };
    return names[op];
}

// Most graphs never outgrow this.
enum { INITIAL_NODES = 256 };

void ir_initialize(Graph *graph) {
    *graph = (Graph){.edits = 1};
    vec_reserve(&graph->nodes, INITIAL_NODES);
    vec_reserve(&graph->operands, 4 * INITIAL_NODES);
    vec_reserve(&graph->states, INITIAL_NODES / 4);
    vec_reserve(&graph->blocks, INITIAL_NODES / 8);
    vec_push(&graph->nodes, (Node){0});
    vec_push(&graph->operands, 0);
    vec_push(&graph->states, (FrameState){0});
    vec_push(&graph->blocks, (Block){0});
    ir_add_block(graph);
}

void ir_free(Graph *graph) {
    VEC_EACH (block, &graph->blocks) {
        vec_free(&block->predecessors);
        vec_free(&block->successors);
    }
    vec_free(&graph->nodes);
    vec_free(&graph->operands);
    vec_free(&graph->blocks);
    vec_free(&graph->states);
    vec_free(&graph->fields);
    vec_free(&graph->order);
    vec_free(&graph->parameters);
    map_free(&graph->floating);
}

static NodeId shared_floating(Graph *graph, Node shape) {
    // Two nodes whose keys collide are told apart by trying the next key.
    for (uint64_t key = (uint64_t)shape.constant * 0x9e3779b97f4a7c15 + (shape.op << 16 | shape.type << 8);; key++) {
        if (!key) continue;
        MapEntry *entry = map_insert(&graph->floating, key);
        if (!entry->value) entry->value = vec_push(&graph->nodes, shape);
        const Node *node = ir_node(graph, entry->value);
        if (node->op == shape.op && node->type == shape.type && node->constant == shape.constant) return entry->value;
    }
}

NodeId ir_constant(Graph *graph, BasicType type, int64_t bits) {
    type = type_widened(type);
    if (type == T_INT || type == T_FLOAT) bits = (int32_t)bits;
    return shared_floating(graph, (Node){.op = IR_CONSTANT, .type = type, .constant = bits});
}

NodeId ir_address_of_kind(Graph *graph, const void *address, AddressKind kind) {
    if (!address) return ir_constant(graph, T_LONG, 0);
    return shared_floating(graph,
                           (Node){.op = IR_ADDRESS, .type = T_LONG, .mode = kind, .constant = (intptr_t)address});
}

static Stamp stamp_of_instance(Class *exact_class) {
    return (Stamp){.klass = exact_class, .is_exact = exact_class != NULL, .is_non_null = true};
}

NodeId ir_object(Graph *graph, uint32_t index, Class *exact_class) {
    return shared_floating(
        graph, (Node){.op = IR_OBJECT, .type = T_REF, .constant = index, .stamp = stamp_of_instance(exact_class)});
}

NodeId ir_add_virtual(Graph *graph, Class *klass, uint32_t length) {
    return vec_push(&graph->nodes, (Node){.op = IR_VIRTUAL, .type = T_REF, .constant = (intptr_t)klass, .aux = length});
}

Cursor ir_after_phis(Graph *graph, BlockId block) {
    NodeId id = ir_block(graph, block)->first;
    while (id && ir_op(graph, id) == IR_PHI) id = ir_node(graph, id)->next;
    return (Cursor){graph, block, id};
}

static void link_node(const Cursor *cursor, NodeId id) {
    Graph *graph = cursor->graph;
    Node *node = ir_node(graph, id);
    node->block = cursor->before ? ir_node(graph, cursor->before)->block : cursor->block;
    ASSERT(node->block);
    Block *block = ir_block(graph, node->block);
    NodeId *backward = cursor->before ? &ir_node(graph, cursor->before)->previous : &block->last;
    node->previous = *backward;
    node->next = cursor->before;
    *backward = id;
    *(node->previous ? &ir_node(graph, node->previous)->next : &block->first) = id;
}

// Returns the index of `count` new operands, which the caller sets.
static uint32_t add_operands(Graph *graph, uint32_t count) {
    uint32_t first = graph->operands.count;
    vec_reserve(&graph->operands, first + count);
    graph->operands.count += count;
    return first;
}

// A phi has room for a power of two of inputs, so that adding them one at a time takes linear time.
static uint32_t input_capacity(IrOp op, uint32_t count) {
    return op == IR_PHI && count > 2 ? 2U << (31 - __builtin_clz(count - 1)) : count;
}

NodeId ir_insert(const Cursor *cursor, Node shape, const NodeId *inputs, uint32_t input_count) {
    Graph *graph = cursor->graph;
    shape.first_input = add_operands(graph, input_capacity(shape.op, input_count));
    shape.input_count = input_count;
    for (uint32_t i = 0; shape.first_input + i < graph->operands.count; i++)
        graph->operands.items[shape.first_input + i] = i < input_count ? inputs[i] : 0;
    shape.origin = shape.origin ?: graph->origin ?: ir_node(graph, cursor->before)->origin;
    if (shape.op == IR_NEW_INSTANCE) shape.stamp = stamp_of_instance((Class *)shape.constant);
    if (shape.op == IR_NEW_ARRAY) {
        const Node *klass = ir_node(graph, ir_resolve(graph, inputs[0]));
        if (klass->op == IR_ADDRESS) shape.stamp = stamp_of_instance((Class *)klass->constant);
        shape.stamp.is_non_null = true;
    }
    NodeId id = vec_push(&graph->nodes, shape);
    link_node(cursor, id);
    return id;
}

NodeId ir_add_phi(Graph *graph, BlockId block, BasicType type) {
    Cursor start = {graph, block, ir_block(graph, block)->first};
    return ir_insert(&start, (Node){.op = IR_PHI, .type = type}, NULL, 0);
}

void ir_add_input(Graph *graph, NodeId id, NodeId input) {
    Node *node = ir_node(graph, id);
    if (node->input_count == input_capacity(node->op, node->input_count)) {
        uint32_t first = add_operands(graph, input_capacity(node->op, node->input_count + 1));
        NodeId *operands = graph->operands.items;
        for (uint32_t i = 0; first + i < graph->operands.count; i++)
            operands[first + i] = i < node->input_count ? operands[node->first_input + i] : 0;
        node->first_input = first;
    }
    graph->operands.items[node->first_input + node->input_count++] = input;
}

void ir_set_input(Graph *graph, NodeId id, uint32_t index, NodeId input) {
    ASSERT(index < ir_node(graph, id)->input_count);
    graph->operands.items[ir_node(graph, id)->first_input + index] = input;
}

void ir_remove(Graph *graph, NodeId id) {
    Node *node = ir_node(graph, id);
    if (!node->block) return;
    Block *block = ir_block(graph, node->block);
    *(node->previous ? &ir_node(graph, node->previous)->next : &block->first) = node->next;
    *(node->next ? &ir_node(graph, node->next)->previous : &block->last) = node->previous;
    node->block = 0;
}

void ir_replace(Graph *graph, NodeId id, NodeId replacement) {
    replacement = ir_resolve(graph, replacement);
    ASSERT(replacement != id);
    ir_remove(graph, id);
    Node *node = ir_node(graph, id);
    node->op = IR_FORWARD;
    node->aux = replacement;
    node->input_count = 0;
    node->state = 0;
}

void ir_move(const Cursor *cursor, NodeId id) {
    ir_remove(cursor->graph, id);
    link_node(cursor, id);
}

uint32_t ir_clobbered_alias(const Node *node) {
    bool acquires = node->ordering == ORDERING_ACQUIRE || node->ordering == ORDERING_VOLATILE;
    switch (node->op) {
    case IR_LOAD:
    case IR_LOAD_ELEMENT:
        if (acquires) return ALIAS_ANY;
        return node->ordering == ORDERING_PLAIN ? ALIAS_IMMUTABLE : node->aux;
    case IR_STORE:
    case IR_STORE_ELEMENT:
    case IR_STORE_LANES:
    case IR_COPY: return acquires ? ALIAS_ANY : node->aux;
    case IR_FENCE: return node->ordering == ORDERING_RELEASE ? ALIAS_IMMUTABLE : ALIAS_ANY;
    case IR_LEAF_CALL: return node->mode == LEAF_WRITES ? ALIAS_ANY : ALIAS_IMMUTABLE;
    case IR_STORE_THREAD:
    case IR_MONITOR_EXIT: return ALIAS_THREAD;
    case IR_COMPARE_EXCHANGE:
    case IR_EXCHANGE:
    case IR_FETCH_ADD:
    case IR_MONITOR_ENTER:
    case IR_CALL:
    case IR_SLOW_CALL: return ALIAS_ANY;
    default: return ALIAS_IMMUTABLE;
    }
}
