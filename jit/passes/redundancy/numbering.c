// Global value numbering: replaces a computation with an equal one that dominates it.
#include "jit/passes/redundancy/redundancy.h"

// Equal nodes in many sibling branches would make the search quadratic.
#define MAX_SEARCH 16
#define MAX_KEY_INPUTS 4

// Everything that determines a node's value.
typedef struct {
    IrOp op;
    BasicType type;
    uint8_t mode;
    BlockId block; // Of a phi.
    int64_t constant;
    Stamp stamp; // Of a cast.
    NodeId inputs[MAX_KEY_INPUTS];
} Key;

// The nodes with one hash form a chain, newest first.
typedef struct {
    NodeId earlier;
    uint32_t hash;
} Link;

struct Numbering {
    const Flow *flow;
    NodeId *chains; // By the low bits of the hash.
    uint32_t chain_mask;
    Link *links; // By node.
    uint32_t node_limit;
};

// Returns how many leading inputs determine the value, or 0 if the node cannot be shared.
static uint32_t significant_inputs(const Node *node) {
    switch (node->op) {
    case IR_DIV:
    case IR_REM:
    case IR_UDIV:
    case IR_UREM: return 2;
    case IR_LOAD: return node->aux == ALIAS_IMMUTABLE ? 2 : 0;
    case IR_LEAF_CALL: return node->mode == LEAF_PURE ? node->input_count : 0;
    case IR_PHI:
    case IR_CAST:
    case IR_ARRAY_LENGTH:
    case IR_CLASS_OF:
    case IR_SELECT_METHOD: return node->input_count;
    default: return ir_op_is(node->op, IR_IS_PURE) ? node->input_count : 0;
    }
}

static bool make_key(const Graph *graph, NodeId id, Key *key) {
    const Node *node = ir_node(graph, id);
    uint32_t count = significant_inputs(node);
    if (!count || count > MAX_KEY_INPUTS) return false;
    *key = (Key){.op = node->op, .type = node->type, .mode = node->mode, .constant = node->constant};
    if (node->op == IR_PHI) key->block = node->block;
    if (node->op == IR_CAST) key->stamp = node->stamp;
    for (uint32_t i = 0; i < count; i++) {
        NodeId input = ir_input(graph, id, i);
        // What is learned about an object is the same through any cast. A result that is the object keeps its casts.
        key->inputs[i] = ir_type(graph, input) == T_REF && node->type != T_REF ? ir_uncast(graph, input) : input;
    }
    if (ir_op_is(node->op, IR_IS_COMMUTATIVE) && !type_is_floating(node->type) && key->inputs[0] > key->inputs[1]) {
        NodeId first = key->inputs[0];
        key->inputs[0] = key->inputs[1];
        key->inputs[1] = first;
    }
    return true;
}

static uint32_t hash_key(const Key *key) {
    uint64_t hash = key->constant + ((uint64_t)key->op << 56) + ((uint64_t)key->mode << 48) + key->block;
    for (int i = 0; i < MAX_KEY_INPUTS; i++) hash = hash * 0x9e3779b97f4a7c15 + key->inputs[i];
    return (hash * 0x9e3779b97f4a7c15) >> 32;
}

static bool keys_equal(const Key *a, const Key *b) {
    for (int i = 0; i < MAX_KEY_INPUTS; i++)
        if (a->inputs[i] != b->inputs[i]) return false;
    return a->op == b->op && a->type == b->type && a->mode == b->mode && a->block == b->block &&
           a->constant == b->constant && stamp_equals(a->stamp, b->stamp);
}

static NodeId find_equal(const Numbering *numbering, NodeId id, const Key *key) {
    const Flow *flow = numbering->flow;
    const Link *links = numbering->links;
    NodeId other = links[id].earlier;
    for (int step = 0; other && step < MAX_SEARCH; step++, other = links[other].earlier) {
        Key other_key;
        if (links[other].hash == links[id].hash &&
            flow_dominates(flow, ir_node(flow->graph, other)->block, ir_node(flow->graph, id)->block) &&
            make_key(flow->graph, other, &other_key) && keys_equal(key, &other_key))
            return other;
    }
    return 0;
}

Numbering *numbering_start(Flow *flow) {
    uint32_t limit = redundancy_node_limit(flow->graph), mask = UINT32_MAX >> __builtin_clz(limit / 2);
    Numbering *numbering = arena_array(&flow->arena, Numbering, 1);
    *numbering = (Numbering){flow, arena_array(&flow->arena, NodeId, mask + 1), mask,
                             arena_array(&flow->arena, Link, limit), limit};
    return numbering;
}

bool numbering_visit(Numbering *numbering, NodeId id) {
    Graph *graph = numbering->flow->graph;
    Key key;
    if (id >= numbering->node_limit || !make_key(graph, id, &key)) return false;
    uint32_t hash = hash_key(&key);
    NodeId *chain = &numbering->chains[hash & numbering->chain_mask];
    numbering->links[id] = (Link){*chain, hash};
    NodeId equal = find_equal(numbering, id, &key);
    if (!equal) {
        *chain = id;
        return false;
    }
    ir_replace(graph, id, equal);
    COUNT("jit.shared_values");
    return true;
}
