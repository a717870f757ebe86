// Removes the nodes that no effect or terminator needs, cycles of phis included.
#include "jit/passes/passes.h"

// A program may allocate a longer array only to see whether that fails.
#define MAX_REMOVED_ARRAY_LENGTH 65536

// Going backwards through the graph, most uses of a node come before the node itself. The rest are in phis of loops.
typedef struct {
    Graph *graph;
    uint32_t *uses;
    bool *is_passed; // For each node: the sweep has found it unused.
    bool *is_state_seen;
    NodeList revived; // Those that have been passed, and have turned out to be used.
} Marker;

// It also skips the forwarded nodes for good.
static void note_use(Marker *marker, NodeId *operand) {
    NodeId id = *operand = ir_resolve(marker->graph, *operand);
    if (!marker->uses[id]++ && marker->is_passed[id]) vec_push(&marker->revived, id);
}

static void note_inputs(Marker *marker, const Node *node) {
    Graph *graph = marker->graph;
    for (uint32_t i = 0; i < node->input_count; i++) note_use(marker, &graph->operands.items[node->first_input + i]);
    for (StateId id = node->state; id && !marker->is_state_seen[id]; id = ir_state(graph, id)->caller) {
        marker->is_state_seen[id] = true;
        const FrameState *state = ir_state(graph, id);
        NodeId *values = &graph->operands.items[state->first_value];
        for (uint32_t i = ir_state_size(state); i-- > 0;) note_use(marker, &values[i]);
        for (uint32_t i = 0; i < state->field_count; i++)
            note_use(marker, &graph->fields.items[state->first_field + i].value);
    }
}

static bool is_root(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    if (node->op == IR_NEW_ARRAY) return ir_range(graph, ir_input(graph, id, 1)).high > MAX_REMOVED_ARRAY_LENGTH;
    if (ir_op_is(node->op, IR_IS_EFFECT | IR_IS_TERMINATOR)) return true;
    // A load with an ordering takes part in synchronization even if its value is unused.
    return (node->ordering != ORDERING_PLAIN || node->op == IR_LEAF_CALL) && ir_clobbered_alias(node) == ALIAS_ANY;
}

uint32_t *count_uses(Graph *graph) {
    uint32_t nodes = graph->nodes.count;
    Marker marker = {graph, memory_zeroed(nodes * (sizeof(uint32_t) + sizeof(bool)) + graph->states.count)};
    marker.is_passed = (bool *)(marker.uses + nodes);
    marker.is_state_seen = marker.is_passed + nodes;
    for (uint32_t i = graph->order.count; i-- > 0;)
        for (NodeId id = ir_block(graph, graph->order.items[i])->last; id; id = ir_node(graph, id)->previous) {
            marker.uses[id] += is_root(graph, id);
            if (marker.uses[id])
                note_inputs(&marker, ir_node(graph, id));
            else
                marker.is_passed[id] = true;
        }
    while (marker.revived.count) note_inputs(&marker, ir_node(graph, vec_pop(&marker.revived)));
    vec_free(&marker.revived);
    return marker.uses;
}

bool remove_unused(Graph *graph, const uint32_t *uses) {
    uint32_t removed = 0;
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) {
            if (uses[id]) continue;
            ir_remove(graph, id);
            removed++;
        }
    COUNT_BY("jit.dead_nodes", removed);
    return removed;
}

bool remove_dead_code(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    ir_update_order(graph);
    AUTO_FREE uint32_t *uses = count_uses(graph);
    return remove_unused(graph, uses);
}
