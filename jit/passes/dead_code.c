// Removes the nodes that no effect or terminator needs, cycles of phis included.
#include "jit/passes/passes.h"

// A program may allocate a longer array only to see whether that fails.
#define MAX_REMOVED_ARRAY_LENGTH 65536

typedef struct {
    uint32_t *uses;
    NodeList pending;
} Marker;

static void note_use(void *context, NodeId id) {
    Marker *marker = context;
    if (!marker->uses[id]++) vec_push(&marker->pending, id);
}

static bool is_root(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    if (node->op == IR_NEW_ARRAY) return ir_range(graph, ir_input(graph, id, 1)).high > MAX_REMOVED_ARRAY_LENGTH;
    // A load with an ordering takes part in synchronization even if its value is unused.
    return ir_op_is(node->op, IR_IS_EFFECT | IR_IS_TERMINATOR) || ir_clobbered_alias(node) == ALIAS_ANY;
}

uint32_t *count_uses(const Graph *graph) {
    Marker marker = {memory_zeroed(graph->nodes.count * sizeof(uint32_t))};
    AUTO_FREE bool *is_state_seen = memory_zeroed(graph->states.count);
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block)
            if (is_root(graph, id)) note_use(&marker, id);
    while (marker.pending.count) {
        NodeId id = vec_pop(&marker.pending);
        const Node *node = ir_node(graph, id);
        for (uint32_t i = 0; i < node->input_count; i++) note_use(&marker, ir_input(graph, id, i));
        for (StateId state = node->state; state && !is_state_seen[state]; state = ir_state(graph, state)->caller) {
            is_state_seen[state] = true;
            ir_visit_state(graph, state, note_use, &marker);
        }
    }
    vec_free(&marker.pending);
    return marker.uses;
}

bool remove_dead_code(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    ir_compute_order(graph);
    AUTO_FREE uint32_t *uses = count_uses(graph);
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
