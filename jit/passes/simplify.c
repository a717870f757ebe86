// Applies the folder again now that more is known, along with the simplification of phis and branches.
#include "jit/passes/passes.h"
#include "runtime/objects/handles.h"

// Most graphs settle in one or two rounds. The limit keeps the time linear on the rest.
#define MAX_ROUNDS 16

static NodeId refold(Compilation *compilation, NodeId id) {
    Graph *graph = &compilation->graph;
    const Node *node = ir_node(graph, id);
    if (node->op == IR_ARRAY_LENGTH) {
        const Node *array = ir_node(graph, ir_uncast(graph, ir_input(graph, id, 0)));
        if (array->op == IR_OBJECT)
            return ir_constant(graph, T_INT, array_length(handle_get(compilation->objects.items[array->constant])));
    }
    return ir_refold(graph, id);
}

bool refold_node(Compilation *compilation, NodeId id) {
    NodeId replacement = refold(compilation, id);
    if (replacement == NOT_FOLDED) return false;
    ir_replace(&compilation->graph, id, replacement);
    COUNT("jit.folded_nodes");
    return true;
}

static bool refold_nodes(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    bool changed = false;
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) changed |= refold_node(compilation, id);
    return changed;
}

bool tidy(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    ir_update_order(graph);
    bool changed = false, may_have_dead_code = true;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        bool has_new_phis = simplify_phis(graph), has_folded = has_new_phis && refold_nodes(compilation);
        bool has_cut = fold_known_exits(graph);
        changed |= has_new_phis || has_cut;
        may_have_dead_code |= has_folded || has_cut;
        if (has_cut) continue;
        if (may_have_dead_code) changed |= remove_dead_code(compilation);
        may_have_dead_code = false;
        changed |= merge_blocks(graph);
        bool has_reshaped = fold_diamonds(graph) || thread_branches(graph);
        if (!has_reshaped && !has_folded) break;
        changed = true;
    }
    return changed;
}

bool simplify(Compilation *compilation) {
    ir_update_order(&compilation->graph);
    bool changed = refold_nodes(compilation);
    return tidy(compilation) || changed;
}
