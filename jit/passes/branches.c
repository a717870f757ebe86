// Simplifies control flow: branches whose way is known, blocks that follow each other, the branches that an inlined
// boolean method leaves behind, and those that are better done as selects.
#include "jit/passes/passes.h"

// A branch becomes selects if both ways and the selects take at most this many nodes.
#define MAX_CONVERTED_WORK 5

static void keep_only_edge(Graph *graph, BlockId block, uint32_t kept) {
    for (uint32_t i = ir_block(graph, block)->successors.count; i-- > 0;)
        if (i != kept) ir_remove_edge(graph, block, i);
    ir_block(graph, block)->successors.items[0].probability = 1;
    Node *terminator = ir_node(graph, ir_block(graph, block)->last);
    terminator->op = IR_JUMP;
    terminator->input_count = 0;
}

static uint32_t edge_taken(const Graph *graph, BlockId id, int64_t value) {
    const Block *block = ir_block(graph, id);
    if (ir_op(graph, block->last) == IR_BRANCH) return value == 0;
    uint32_t index = 0;
    while (index + 1 < block->successors.count && block->successors.items[index].key != value) index++;
    return index;
}

static void end_block_at_guard(Graph *graph, NodeId guard) {
    Node *node = ir_node(graph, guard);
    while (ir_block(graph, node->block)->successors.count) ir_remove_edge(graph, node->block, 0);
    while (node->next) ir_remove(graph, node->next);
    node->op = IR_DEOPTIMIZE;
    node->input_count = 0;
}

static bool fold_known_exit(Graph *graph, BlockId block) {
    IR_EACH_NODE (id, graph, block) {
        IrOp op = ir_op(graph, id);
        if (op != IR_GUARD && op != IR_BRANCH && op != IR_SWITCH) continue;
        const Node *value = ir_node(graph, ir_input(graph, id, 0));
        if (value->op != IR_CONSTANT || (op == IR_GUARD && value->constant)) continue;
        if (op == IR_GUARD)
            end_block_at_guard(graph, id);
        else
            keep_only_edge(graph, block, edge_taken(graph, block, value->constant));
        COUNT("jit.folded_branches");
        return true;
    }
    return false;
}

static bool absorb_successors(Graph *graph, BlockId block) {
    bool changed = false;
    while (ir_op(graph, ir_block(graph, block)->last) == IR_JUMP &&
           ir_block(graph, ir_successor(graph, block, 0))->predecessors.count == 1) {
        ir_absorb_successor(graph, block);
        changed = true;
    }
    return changed;
}

// Where one side of a branch arrives once it has passed any block of its own, and from which block.
typedef struct {
    BlockId from, to;
    uint32_t edge; // Among the predecessors of `to`.
} Arm;

typedef struct {
    Arm if_true, if_false;
    uint32_t work; // The nodes in both arms.
} Diamond;

static bool is_cheap(const Node *node) {
    return (node->type == T_INT || node->type == T_LONG) &&
           (node->op == IR_ADD || node->op == IR_SUB || (node->op >= IR_NEG && node->op <= IR_USHR));
}

static Arm follow_arm(const Graph *graph, BlockId block, uint32_t index, uint32_t *work) {
    BlockId next = ir_successor(graph, block, index);
    if (ir_block(graph, next)->predecessors.count != 1) return (Arm){block, next};
    NodeId id = ir_block(graph, next)->first;
    for (; is_cheap(ir_node(graph, id)); id = ir_node(graph, id)->next) ++*work;
    return ir_op(graph, id) == IR_JUMP ? (Arm){next, ir_successor(graph, next, 0)} : (Arm){block, next};
}

// Whether the block ends in a branch whose arms meet again after nothing but cheap arithmetic.
static bool find_diamond(const Graph *graph, BlockId block, Diamond *diamond) {
    if (ir_op(graph, ir_block(graph, block)->last) != IR_BRANCH) return false;
    diamond->work = 0;
    diamond->if_true = follow_arm(graph, block, 0, &diamond->work);
    diamond->if_false = follow_arm(graph, block, 1, &diamond->work);
    if (diamond->if_true.to != diamond->if_false.to) return false;
    diamond->if_true.edge = ir_predecessor_index(graph, diamond->if_true.to, diamond->if_true.from);
    diamond->if_false.edge = ir_predecessor_index(graph, diamond->if_true.to, diamond->if_false.from);
    return true;
}

static void hoist_arm(const Cursor *cursor, Arm arm) {
    if (arm.from == cursor->block) return;
    IR_EACH_NODE (id, cursor->graph, arm.from) {
        if (ir_op(cursor->graph, id) == IR_JUMP) return;
        ir_node(cursor->graph, id)->flags &= ~NODE_NO_SIGNED_WRAP;
        ir_move(cursor, id);
    }
}

static void flatten(Graph *graph, BlockId block, const Diamond *diamond) {
    Cursor cursor = ir_before_terminator(graph, block);
    hoist_arm(&cursor, diamond->if_true);
    hoist_arm(&cursor, diamond->if_false);
    IR_EACH_PHI (phi, graph, diamond->if_true.to) {
        NodeId chosen =
            IR_EMIT(&cursor, ((Node){.op = IR_SELECT, .type = ir_type(graph, phi)}), ir_input(graph, cursor.before, 0),
                    ir_input(graph, phi, diamond->if_true.edge), ir_input(graph, phi, diamond->if_false.edge));
        ir_set_input(graph, phi, diamond->if_true.edge, chosen);
    }
    keep_only_edge(graph, block, 0);
}

// Removes a branch that does no more than choose between int constants.
static bool fold_diamond(Graph *graph, BlockId block) {
    Diamond diamond;
    if (!find_diamond(graph, block, &diamond) || diamond.work) return false;
    IR_EACH_PHI (phi, graph, diamond.if_true.to) {
        NodeId a = ir_input(graph, phi, diamond.if_true.edge), b = ir_input(graph, phi, diamond.if_false.edge);
        if (a != b && (ir_type(graph, phi) != T_INT || !ir_is_constant(graph, a) || !ir_is_constant(graph, b)))
            return false;
    }
    flatten(graph, block, &diamond);
    COUNT("jit.folded_diamonds");
    return true;
}

// A profile does not say whether the processor predicts a branch, but it surely does one that mostly goes one way.
static bool convert_diamond(Graph *graph, BlockId block) {
    Diamond diamond;
    if (!find_diamond(graph, block, &diamond)) return false;
    float probability = ir_block(graph, block)->successors.items[0].probability;
    if (MIN(probability, 1 - probability) < MIN_UNPREDICTABLE_SHARE) return false;
    IR_EACH_PHI (phi, graph, diamond.if_true.to) {
        if (ir_input(graph, phi, diamond.if_true.edge) == ir_input(graph, phi, diamond.if_false.edge)) continue;
        if (type_is_floating(ir_type(graph, phi))) return false;
        diamond.work++;
    }
    if (diamond.work > MAX_CONVERTED_WORK) return false;
    flatten(graph, block, &diamond);
    COUNT("jit.converted_branches");
    return true;
}

// Returns the phi of a block that only branches on it, or on its comparison with a constant. Otherwise returns 0.
static NodeId phi_that_decides(const Graph *graph, BlockId id) {
    const Block *block = ir_block(graph, id);
    if (ir_op(graph, block->first) != IR_PHI || ir_op(graph, block->last) != IR_BRANCH) return 0;
    NodeId phi = block->first, next = ir_node(graph, phi)->next, condition = ir_input(graph, block->last, 0);
    if (next == block->last) return condition == phi ? phi : 0;
    bool is_test = next == condition && ir_node(graph, next)->next == block->last && ir_op(graph, next) == IR_COMPARE;
    return is_test && ir_input(graph, next, 0) == phi && ir_is_constant(graph, ir_input(graph, next, 1)) ? phi : 0;
}

// Leads a predecessor straight to the successor that it would reach.
static void bypass(Graph *graph, BlockId from, BlockId block, BlockId target) {
    uint32_t edge = 0;
    while (ir_successor(graph, from, edge) != block) edge++;
    BlockId middle = ir_split_edge(graph, from, edge);
    ir_remove_edge(graph, middle, 0);
    uint32_t index = ir_predecessor_index(graph, target, block);
    IR_EACH_PHI (phi, graph, target) ir_add_input(graph, phi, ir_input(graph, phi, index));
    ir_add_edge(graph, middle, (Edge){.target = target, .probability = 1});
}

static bool thread_predecessors(Graph *graph, BlockId block, NodeId phi, const uint32_t *uses) {
    NodeId condition = ir_input(graph, ir_block(graph, block)->last, 0);
    if (uses[phi] != 1 || uses[condition] != 1) return false;
    bool changed = false;
    for (uint32_t i = ir_node(graph, phi)->input_count; i-- > 0;) {
        NodeId value = ir_input(graph, phi, i);
        if (!ir_is_constant(graph, value)) continue;
        if (condition != phi)
            value = fold_constants(graph, ir_node(graph, condition), value, ir_input(graph, condition, 1));
        uint32_t edge = edge_taken(graph, block, ir_node(graph, value)->constant);
        bypass(graph, ir_predecessor(graph, block, i), block, ir_successor(graph, block, edge));
        COUNT("jit.threaded_branches");
        changed = true;
    }
    return changed;
}

// By block: whether an edge leads back to it. The result must be freed.
static bool *find_headers(const Graph *graph) {
    bool *is_header = memory_zeroed(graph->blocks.count);
    AUTO_FREE bool *is_passed = memory_zeroed(graph->blocks.count);
    IR_EACH_BLOCK (block, graph) {
        VEC_EACH (from, &ir_block(graph, block)->predecessors) is_header[block] |= !is_passed[*from];
        is_passed[block] = true;
    }
    return is_header;
}

bool thread_branches(Graph *graph) {
    AUTO_FREE uint32_t *uses = NULL;
    AUTO_FREE bool *is_header = NULL;
    bool changed = false;
    IR_EACH_BLOCK (block, graph) {
        NodeId phi = phi_that_decides(graph, block);
        if (!phi) continue;
        if (!uses) {
            uses = count_uses(graph);
            is_header = find_headers(graph);
            // A dead user is not counted, and would be left with a phi that no longer comes before it.
            changed = remove_unused(graph, uses);
        }
        // A way round a header that has lost its poll could give the loop a second entry.
        if (!is_header[block]) changed |= thread_predecessors(graph, block, phi, uses);
    }
    if (changed) ir_compute_order(graph);
    return changed;
}

static bool sweep(Graph *graph, bool (*step)(Graph *graph, BlockId block)) {
    bool changed = false;
    IR_EACH_BLOCK (block, graph) changed |= step(graph, block);
    if (changed) ir_compute_order(graph);
    return changed;
}

bool fold_known_exits(Graph *graph) {
    return sweep(graph, fold_known_exit);
}

bool merge_blocks(Graph *graph) {
    return sweep(graph, absorb_successors);
}

bool fold_diamonds(Graph *graph) {
    return sweep(graph, fold_diamond);
}

bool convert_branches(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    ir_update_order(graph);
    if (!sweep(graph, convert_diamond)) return false;
    merge_blocks(graph);
    remove_dead_code(compilation);
    return true;
}
