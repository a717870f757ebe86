// Editing the control-flow graph, and putting its blocks in order.
#include "jit/ir/ir.h"

#include <string.h>

BlockId ir_add_block(Graph *graph) {
    return vec_push(&graph->blocks, (Block){0});
}

void ir_add_edge(Graph *graph, BlockId from, Edge edge) {
    graph->edits++;
    vec_push(&ir_block(graph, from)->successors, edge);
    vec_push(&ir_block(graph, edge.target)->predecessors, from);
}

static void append_jump(Graph *graph, BlockId block) {
    ir_insert(&(Cursor){graph, block}, (Node){.op = IR_JUMP}, NULL, 0);
}

void ir_jump(Graph *graph, BlockId from, BlockId to) {
    append_jump(graph, from);
    ir_add_edge(graph, from, (Edge){.target = to, .probability = 1});
}

void ir_branch(Graph *graph, BlockId from, NodeId condition, BlockId if_true, BlockId if_false, float probability) {
    if (if_true == if_false) {
        ir_jump(graph, from, if_true);
        return;
    }
    ir_insert(&(Cursor){graph, from}, (Node){.op = IR_BRANCH}, &condition, 1);
    ir_add_edge(graph, from, (Edge){.target = if_true, .probability = probability});
    ir_add_edge(graph, from, (Edge){.target = if_false, .probability = 1 - probability});
}

uint32_t ir_predecessor_index(const Graph *graph, BlockId block, BlockId predecessor) {
    for (uint32_t i = 0; i < ir_block(graph, block)->predecessors.count; i++)
        if (ir_predecessor(graph, block, i) == predecessor) return i;
    fatal("b%u is no predecessor of b%u", predecessor, block);
}

static void remove_predecessor(Graph *graph, BlockId block, BlockId predecessor) {
    graph->edits++;
    uint32_t index = ir_predecessor_index(graph, block, predecessor);
    vec_remove_unordered(&ir_block(graph, block)->predecessors, index);
    IR_EACH_PHI (phi, graph, block) {
        Node *node = ir_node(graph, phi);
        ir_set_input(graph, phi, index, ir_input(graph, phi, node->input_count - 1));
        node->input_count--;
    }
}

static void rename_predecessor(Graph *graph, BlockId block, BlockId from, BlockId to) {
    graph->edits++;
    ir_block(graph, block)->predecessors.items[ir_predecessor_index(graph, block, from)] = to;
}

void ir_remove_edge(Graph *graph, BlockId from, uint32_t index) {
    remove_predecessor(graph, ir_successor(graph, from, index), from);
    Block *block = ir_block(graph, from);
    Edge *edge = &block->successors.items[index];
    memmove(edge, edge + 1, (--block->successors.count - index) * sizeof(Edge));
}

BlockId ir_split_edge(Graph *graph, BlockId from, uint32_t index) {
    BlockId middle = ir_add_block(graph), target = ir_successor(graph, from, index);
    ir_block(graph, from)->successors.items[index].target = middle;
    vec_push(&ir_block(graph, middle)->predecessors, from);
    append_jump(graph, middle);
    vec_push(&ir_block(graph, middle)->successors, (Edge){.target = target, .probability = 1});
    rename_predecessor(graph, target, from, middle);
    return middle;
}

// Moves the nodes from `first` on, and the successors, to the end of a block that has no terminator.
static void move_tail(Graph *graph, NodeId first, BlockId to) {
    BlockId from = ir_node(graph, first)->block;
    for (NodeId id = first, next; id; id = next) {
        next = ir_node(graph, id)->next;
        ir_move(&(Cursor){graph, to}, id);
    }
    VEC_EACH (edge, &ir_block(graph, from)->successors) {
        rename_predecessor(graph, edge->target, from, to);
        vec_push(&ir_block(graph, to)->successors, *edge);
    }
    ir_block(graph, from)->successors.count = 0;
}

BlockId ir_split_block(Graph *graph, NodeId first) {
    BlockId tail = ir_add_block(graph);
    move_tail(graph, first, tail);
    return tail;
}

void ir_absorb_successor(Graph *graph, BlockId block) {
    BlockId next = ir_successor(graph, block, 0);
    IR_EACH_PHI (phi, graph, next) ir_replace(graph, phi, ir_input(graph, phi, 0));
    ir_remove(graph, ir_block(graph, block)->last);
    ir_remove_edge(graph, block, 0);
    move_tail(graph, ir_block(graph, next)->first, block);
}

BlockId ir_gather_predecessors(Graph *graph, BlockId block, const BlockId *predecessors, uint32_t count) {
    BlockId funnel = ir_add_block(graph);
    IR_EACH_PHI (phi, graph, block) {
        NodeId merged = count > 1 ? ir_add_phi(graph, funnel, ir_type(graph, phi)) : 0;
        for (uint32_t i = 0; i < count; i++) {
            NodeId input = ir_input(graph, phi, ir_predecessor_index(graph, block, predecessors[i]));
            if (count > 1)
                ir_add_input(graph, merged, input);
            else
                merged = input;
        }
        ir_add_input(graph, phi, merged);
    }
    ir_jump(graph, funnel, block);
    for (uint32_t i = 0; i < count; i++) {
        remove_predecessor(graph, block, predecessors[i]);
        vec_push(&ir_block(graph, funnel)->predecessors, predecessors[i]);
        VEC_EACH (edge, &ir_block(graph, predecessors[i])->successors)
            if (edge->target == block) edge->target = funnel;
    }
    // Removing the others has moved the funnel forward.
    Block *target = ir_block(graph, block);
    uint32_t index = ir_predecessor_index(graph, block, funnel), last = target->predecessors.count - 1;
    target->predecessors.items[index] = target->predecessors.items[last];
    target->predecessors.items[last] = funnel;
    IR_EACH_PHI (phi, graph, block) {
        NodeId merged = ir_input(graph, phi, index);
        ir_set_input(graph, phi, index, ir_input(graph, phi, last));
        ir_set_input(graph, phi, last, merged);
    }
    return funnel;
}

static void cut_unreachable(Graph *graph, const bool *is_reached) {
    for (BlockId block = ENTRY_BLOCK; block < graph->blocks.count; block++) {
        if (is_reached[block]) continue;
        VEC_EACH (edge, &ir_block(graph, block)->successors)
            if (is_reached[edge->target]) remove_predecessor(graph, edge->target, block);
        ir_block(graph, block)->successors.count = ir_block(graph, block)->predecessors.count = 0;
        IR_EACH_NODE (id, graph, block) ir_remove(graph, id);
    }
}

void ir_compute_order(Graph *graph) {
    typedef struct {
        BlockId block;
        uint32_t successors_left;
    } Visit;
    AUTO_FREE Visit *stack = memory_resize(NULL, graph->blocks.count * (sizeof(Visit) + sizeof(bool)));
    bool *is_reached = memset(stack + graph->blocks.count, false, graph->blocks.count);
    vec_reserve(&graph->order, graph->blocks.count);
    uint32_t depth = 0;
    graph->order.count = 0;
    stack[depth++] = (Visit){ENTRY_BLOCK, ir_block(graph, ENTRY_BLOCK)->successors.count};
    is_reached[ENTRY_BLOCK] = true;
    while (depth) {
        Visit *visit = &stack[depth - 1];
        if (!visit->successors_left) {
            vec_push(&graph->order, visit->block);
            depth--;
            continue;
        }
        BlockId next = ir_successor(graph, visit->block, --visit->successors_left);
        if (is_reached[next]) continue;
        is_reached[next] = true;
        stack[depth++] = (Visit){next, ir_block(graph, next)->successors.count};
    }
    for (BlockId *low = graph->order.items, *high = &vec_last(&graph->order); low < high; low++, high--) {
        BlockId block = *low;
        *low = *high;
        *high = block;
    }
    cut_unreachable(graph, is_reached);
    graph->edits_in_order = graph->edits;
}
