// Removes redundant computations, loads and checks in one walk.
//
// Equal addresses must be one node before loads can be matched, equal loads before checks can, and any of those may
// let something fold. Treating each node in all four ways before going on to its users finds a whole chain at once.
#include "jit/passes/redundancy/redundancy.h"

// A part that is NULL is left out.
typedef struct {
    Compilation *compilation;
    Numbering *numbering;
    Loads *loads;
    Reasoner *conditions;
} Walk;

static bool visit(const Walk *walk, NodeId id) {
    return refold_node(walk->compilation, id) || (walk->numbering && numbering_visit(walk->numbering, id)) ||
           (walk->loads && loads_visit(walk->loads, id)) ||
           (walk->conditions && conditions_visit(walk->conditions, id));
}

static bool walk_block(const Walk *walk, BlockId block) {
    const Graph *graph = &walk->compilation->graph;
    if (walk->loads) loads_enter_block(walk->loads, block);
    if (walk->conditions) conditions_enter_block(walk->conditions, block);
    bool changed = false;
    for (NodeId id = ir_block(graph, block)->first; id;) {
        NodeId previous = ir_node(graph, id)->previous;
        changed |= visit(walk, id);
        // The nodes that have taken the place of this one are visited too.
        if (ir_node(graph, id)->block) previous = id;
        id = previous ? ir_node(graph, previous)->next : ir_block(graph, block)->first;
    }
    if (walk->loads) loads_leave_block(walk->loads, block);
    return changed;
}

static bool walk_graph(Compilation *compilation, bool is_thorough) {
    Flow *flow = compilation_flow(compilation);
    Walk walk = {compilation};
    if (pass_is_enabled("numbering")) walk.numbering = numbering_start(flow);
    if (is_thorough && pass_is_enabled("loads")) walk.loads = loads_start(flow);
    if (is_thorough && pass_is_enabled("conditions")) walk.conditions = conditions_start(flow);
    bool changed = false;
    IR_EACH_BLOCK (block, flow->graph) changed |= walk_block(&walk, block);
    if (walk.conditions) conditions_finish(walk.conditions);
    return changed;
}

bool eliminate_redundancy(Compilation *compilation) {
    return walk_graph(compilation, true);
}

bool share_values(Compilation *compilation) {
    return walk_graph(compilation, false);
}
