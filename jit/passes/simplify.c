// Applies the folder again now that more is known, along with the simplification of phis and branches.
#include "jit/passes/passes.h"
#include "runtime/objects/handles.h"

// Most graphs settle in two or three rounds. The limit keeps the time linear on the rest.
#define MAX_ROUNDS 10

static NodeId refold(Compilation *compilation, NodeId id) {
    Graph *graph = &compilation->graph;
    if (ir_op(graph, id) == IR_ARRAY_LENGTH) {
        const Node *array = ir_node(graph, ir_uncast(graph, ir_input(graph, id, 0)));
        if (array->op == IR_OBJECT)
            return ir_constant(graph, T_INT, array_length(handle_get(compilation->objects.items[array->constant])));
    }
    return ir_refold(graph, id);
}

static bool refold_nodes(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    bool changed = false;
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) {
            NodeId replacement = refold(compilation, id);
            if (replacement == NOT_FOLDED) continue;
            ir_replace(graph, id, replacement);
            COUNT("jit.folded_nodes");
            changed = true;
        }
    return changed;
}

bool simplify(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    ir_compute_order(graph);
    bool changed = false;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        bool progressed = simplify_phis(graph);
        progressed |= refold_nodes(compilation);
        changed |= remove_dead_code(compilation);
        progressed |= simplify_branches(graph);
        if (!progressed) break;
        changed = true;
    }
    return changed;
}
