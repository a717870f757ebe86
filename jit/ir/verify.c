// Checks a graph's edges, the order and types of its nodes, and that each definition dominates its uses.
#include "jit/ir/flow.h"

#include <stdio.h>
#include <string.h>

// The result, a colon and the inputs of each operation. `i`, `j` and `r` are int, long and reference, `v` is void and
// `a` any value. `b` is a base and `m` what the node's `mode` widens to. The letters `n` (an integer), `f` (floating
// point), `x` (either) and `t` (any value) stand for the same type throughout a signature. `?` is an optional input
// that only orders the node, and `*` any number of values. A result of `*` may also be void.
static const char *const signatures[IR_OP_COUNT] = {
    [IR_PARAMETER] = "a:",
    [IR_PHI] = "a:*",
    [IR_CAST] = "t:t?",
    [IR_ANCHOR] = "v:",
    [IR_ADD] = "x:xx",
    [IR_SUB] = "x:xx",
    [IR_MUL] = "x:xx",
    [IR_DIV] = "x:xx?",
    [IR_REM] = "n:nn?",
    [IR_UDIV] = "n:nn?",
    [IR_UREM] = "n:nn?",
    [IR_NEG] = "x:x",
    [IR_AND] = "n:nn",
    [IR_OR] = "n:nn",
    [IR_XOR] = "n:nn",
    [IR_SHL] = "n:ni",
    [IR_SHR] = "n:ni",
    [IR_USHR] = "n:ni",
    [IR_MIN] = "x:xx",
    [IR_MAX] = "x:xx",
    [IR_ABS] = "x:x",
    [IR_SQRT] = "f:f",
    [IR_FMA] = "f:fff",
    [IR_FLOOR] = "f:f",
    [IR_CEIL] = "f:f",
    [IR_RINT] = "f:f",
    [IR_MUL_HIGH] = "j:jj",
    [IR_BIT_COUNT] = "i:n",
    [IR_LEADING_ZEROS] = "i:n",
    [IR_TRAILING_ZEROS] = "i:n",
    [IR_BYTE_SWAP] = "n:n",
    [IR_COMPRESS_BITS] = "n:nn",
    [IR_EXPAND_BITS] = "n:nn",
    [IR_TO_HALF] = "i:x",
    [IR_FROM_HALF] = "f:i",
    [IR_ADD_OVERFLOWS] = "i:nn",
    [IR_SUB_OVERFLOWS] = "i:nn",
    [IR_MUL_OVERFLOWS] = "i:nn",
    [IR_CONVERT] = "a:x",
    [IR_ZERO_EXTEND] = "j:i",
    [IR_NARROW] = "i:i",
    [IR_BITCAST] = "a:x",
    [IR_COMPARE] = "i:tt",
    [IR_ORDER] = "i:xx",
    [IR_SELECT] = "t:itt",
    [IR_LOAD] = "m:bj",
    [IR_STORE] = "v:bjm?",
    [IR_LOAD_ELEMENT] = "m:ri",
    [IR_STORE_ELEMENT] = "v:rim?",
    [IR_COMPARE_EXCHANGE] = "m:bjmm",
    [IR_EXCHANGE] = "m:bjm",
    [IR_FETCH_ADD] = "m:bjm",
    [IR_FENCE] = "v:?",
    [IR_KEEP_ALIVE] = "v:r",
    [IR_BLACKHOLE] = "v:t",
    [IR_CARD_MARK] = "v:rj",
    [IR_ARRAY_LENGTH] = "i:r",
    [IR_CLASS_OF] = "j:r",
    [IR_LOAD_THREAD] = "a:",
    [IR_STORE_THREAD] = "v:a",
    [IR_LOAD_ROOT] = "r:j",
    [IR_COPY] = "v:bjbjj",
    [IR_NEW_INSTANCE] = "r:",
    [IR_NEW_ARRAY] = "r:ji?",
    [IR_BOX] = "r:nr",
    [IR_INSTANCE_OF] = "i:r",
    [IR_IS_SUBTYPE] = "i:jj",
    [IR_SELECT_METHOD] = "j:j",
    [IR_WATCH] = "v:n",
    [IR_MONITOR_ENTER] = "v:r",
    [IR_MONITOR_EXIT] = "v:r",
    [IR_CALL] = "*:j*",
    [IR_SLOW_CALL] = "v:*",
    [IR_LEAF_CALL] = "*:*",
    [IR_POLL] = "v:",
    [IR_BROADCAST] = "x:x",
    [IR_LANE_NUMBERS] = "n:",
    [IR_PACK] = "x:*",
    [IR_EXTRACT] = "x:xi",
    [IR_MASK_BITS] = "j:i",
    [IR_BITS_MASK] = "i:j",
    [IR_LOAD_LANES] = "m:rii",
    [IR_STORE_LANES] = "v:rimi",
    [IR_GUARD] = "v:i",
    [IR_CHECK_BOUNDS] = "i:ii",
    [IR_JUMP] = "v:",
    [IR_BRANCH] = "v:i",
    [IR_SWITCH] = "v:i",
    [IR_RETURN] = "v:*",
    [IR_DEOPTIMIZE] = "v:",
};

typedef struct {
    const Graph *graph;
    const Flow *flow;
    bool *is_defined; // For each node, whether the walk has passed it.
} Verifier;

static bool type_matches(char letter, BasicType type, const Node *node, BasicType *common) {
    if (type == T_BOOLEAN) type = T_INT;
    bool is_integer = type == T_INT || type == T_LONG, is_number = is_integer || type_is_floating(type);
    if (strchr("nfxt", letter)) {
        if (*common && *common != type) return false;
        *common = type;
    }
    switch (letter) {
    case 'i': return type == T_INT;
    case 'j': return type == T_LONG;
    case 'r': return type == T_REF;
    case 'v': return type == T_VOID;
    case 'b': return type == T_REF || type == T_LONG;
    case 'm': return type && type == type_widened(node->mode);
    case 'n': return is_integer;
    case 'f': return type_is_floating(type);
    case 'x': return is_number;
    default: return is_number || type == T_REF;
    }
}

static const char *check_signature(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    const char *letter = signatures[node->op];
    if (!letter) return "a floating node is in a block";
    BasicType common = T_VOID;
    if ((*letter != '*' || node->type) && !type_matches(*letter, node->type, node, &common)) return "wrong result type";
    letter += 2;
    for (uint32_t i = 0; i < node->input_count; i++) {
        if (!*letter) return "too many inputs";
        BasicType type = ir_type(graph, ir_input(graph, id, i));
        if (*letter != '?' && !type_matches(*letter, type, node, &common)) return "an input has the wrong type";
        if (node->op == IR_PHI && type != node->type) return "an input has the wrong type";
        if (node->op == IR_RETURN && type != graph->result) return "returns the wrong type";
        if (*letter != '*') letter++;
    }
    if (node->op == IR_RETURN && node->input_count != (graph->result != T_VOID)) return "returns the wrong type";
    return *letter && *letter != '?' && *letter != '*' ? "too few inputs" : NULL;
}

// Whether a value can be used at the node being checked, or with `at_end` at the end of another block.
static bool is_available(const Verifier *verifier, NodeId value, BlockId block, bool at_end) {
    const Node *node = ir_node(verifier->graph, value);
    if (!value || ir_op_is(node->op, IR_IS_FLOATING)) return true;
    return node->block && flow_dominates(verifier->flow, node->block, block) && (at_end || verifier->is_defined[value]);
}

static const char *check_state(const Verifier *verifier, const Node *node) {
    const Graph *graph = verifier->graph;
    if (ir_op_is(node->op, IR_IS_SAFEPOINT | IR_IS_EXIT) != (node->state != 0))
        return "a state is missing or misplaced";
    for (StateId id = node->state; id; id = ir_state(graph, id)->caller) {
        const FrameState *state = ir_state(graph, id);
        if (!state->method) return "a state has no method";
        for (uint32_t i = 0; i < ir_state_size(state); i++) {
            NodeId value = ir_state_value(graph, id, i);
            if (value && ir_type(graph, value) == T_VOID) return "its state holds a node that is no value";
            if (!is_available(verifier, value, node->block, false)) return "a value of its state does not dominate it";
        }
        for (uint32_t i = 0; i < state->field_count; i++) {
            const StateField *field = &graph->fields.items[state->first_field + i];
            NodeId value = ir_resolve(graph, field->value);
            if (ir_op(graph, field->object) != IR_VIRTUAL || ir_type(graph, value) != type_widened(field->type))
                return "a field of its state is malformed";
            if (!is_available(verifier, value, node->block, false)) return "a field of its state does not dominate it";
        }
    }
    return NULL;
}

static const char *check_place(const Graph *graph, NodeId id, BlockId block) {
    const Node *node = ir_node(graph, id);
    if (node->block != block) return "it names another block";
    if ((node->next ? ir_node(graph, node->next)->previous : ir_block(graph, block)->last) != id) return "broken links";
    if (ir_op_is(node->op, IR_IS_TERMINATOR) != !node->next) return "a block must end with its only terminator";
    if (node->op == IR_PARAMETER && block != ENTRY_BLOCK) return "a parameter is outside the entry block";
    if (node->op != IR_PHI) return NULL;
    if (node->previous && ir_op(graph, node->previous) != IR_PHI) return "a phi follows another node";
    return node->input_count == ir_block(graph, block)->predecessors.count ? NULL : "its inputs and edges differ";
}

static const char *check_node(const Verifier *verifier, NodeId id, BlockId block) {
    const Graph *graph = verifier->graph;
    const char *problem = check_place(graph, id, block) ?: check_signature(graph, id);
    if (problem) return problem;
    const Node *node = ir_node(graph, id);
    bool is_phi = node->op == IR_PHI;
    for (uint32_t i = 0; i < node->input_count; i++) {
        NodeId input = ir_input(graph, id, i);
        if (ir_op(graph, input) == IR_VIRTUAL) return "a virtual object is an input";
        if (!is_available(verifier, input, is_phi ? ir_predecessor(graph, block, i) : block, is_phi))
            return "an input does not dominate it";
    }
    return check_state(verifier, node);
}

static bool has_right_edge_count(IrOp terminator, uint32_t count) {
    switch (terminator) {
    case IR_JUMP: return count == 1;
    case IR_BRANCH: return count == 2;
    case IR_SWITCH: return count >= 1;
    default: return count == 0;
    }
}

static const char *check_edges(const Verifier *verifier, BlockId id) {
    const Graph *graph = verifier->graph;
    const Flow *flow = verifier->flow;
    const Block *block = ir_block(graph, id);
    if (!block->last) return "the block is empty";
    if (!has_right_edge_count(ir_op(graph, block->last), block->successors.count)) return "wrong number of successors";
    VEC_EACH (edge, &block->successors) {
        uint32_t mentions = 0;
        VEC_EACH (from, &ir_block(graph, edge->target)->predecessors) mentions += *from == id;
        if (mentions != 1) return "a successor does not list the block exactly once";
        if (edge->target == ENTRY_BLOCK) return "an edge leads to the entry block";
        if (flow->blocks[edge->target].position <= flow->blocks[id].position && !flow_dominates(flow, edge->target, id))
            return "the graph is irreducible";
    }
    VEC_EACH (from, &block->predecessors) {
        uint32_t mentions = 0;
        VEC_EACH (edge, &ir_block(graph, *from)->successors) mentions += edge->target == id;
        if (mentions != 1) return "a predecessor does not list the block exactly once";
    }
    return NULL;
}

static const char *describe(const Graph *graph, BlockId block, NodeId id, const char *problem) {
    static _Thread_local char message[128];
    (void)snprintf(message, sizeof message, "b%u, v%u (%s): %s", block, id, ir_op_name(ir_op(graph, id)), problem);
    return message;
}

const char *ir_verify(Graph *graph) {
    SCOPED_FLOW(flow, graph);
    Verifier verifier = {graph, &flow, arena_array(&flow.arena, bool, graph->nodes.count)};
    IR_EACH_BLOCK (block, graph) {
        const char *problem = check_edges(&verifier, block);
        if (problem) return describe(graph, block, ir_block(graph, block)->last, problem);
        IR_EACH_NODE (id, graph, block) {
            problem = check_node(&verifier, id, block);
            if (problem) return describe(graph, block, id, problem);
            verifier.is_defined[id] = true;
        }
    }
    return NULL;
}
