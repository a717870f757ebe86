// Dominators, natural loops and block frequencies.
//
// In a reducible graph an edge goes backwards in reverse postorder only if its target dominates its source, so one
// sweep over the forward edges finds every dominator, and the backward edges are exactly those that close loops.
#include "jit/ir/flow.h"

// A loop that has never been seen to end is taken to run this long.
#define MAX_TRIPS 1e6

static bool is_back_edge(const Flow *flow, BlockId from, BlockId to) {
    return flow->blocks[from].position >= flow->blocks[to].position;
}

static BlockId common_dominator(const Flow *flow, BlockId a, BlockId b) {
    while (a != b) {
        if (flow->blocks[a].position > flow->blocks[b].position)
            a = flow->blocks[a].dominator;
        else
            b = flow->blocks[b].dominator;
    }
    return a;
}

static void find_dominators(Flow *flow) {
    const Graph *graph = flow->graph;
    IR_EACH_BLOCK (block, graph) {
        BlockId dominator = 0;
        VEC_EACH (from, &ir_block(graph, block)->predecessors)
            if (!is_back_edge(flow, *from, block))
                dominator = dominator ? common_dominator(flow, dominator, *from) : *from;
        flow->blocks[block].dominator = dominator;
    }
    for (uint32_t i = graph->order.count; i-- > 0;) {
        BlockFlow *info = &flow->blocks[graph->order.items[i]];
        info->tree_size++;
        if (info->dominator) flow->blocks[info->dominator].tree_size += info->tree_size;
    }
    uint32_t *next_index = arena_array(&flow->arena, uint32_t, graph->blocks.count);
    next_index[0] = 1;
    IR_EACH_BLOCK (block, graph) {
        BlockFlow *info = &flow->blocks[block];
        info->tree_index = next_index[info->dominator];
        next_index[info->dominator] += info->tree_size;
        next_index[block] = info->tree_index + 1;
    }
}

// Walks back from the latches to the header, stepping over the inner loops, which have been found already.
static void find_loop(Flow *flow, BlockId header) {
    const Graph *graph = flow->graph;
    VEC(BlockId) pending = {0};
    VEC_EACH (from, &ir_block(graph, header)->predecessors)
        if (is_back_edge(flow, *from, header)) vec_push(&pending, *from);
    if (!pending.count) return;
    LoopId loop = ++flow->loop_count;
    flow->loops[loop].header = header;
    flow->blocks[header].loop = loop;
    while (pending.count) {
        BlockId block = vec_pop(&pending);
        LoopId inner = flow->blocks[block].loop;
        while (flow->loops[inner].parent) inner = flow->loops[inner].parent;
        if (inner == loop || !flow_dominates(flow, header, block)) continue;
        if (inner) {
            flow->loops[inner].parent = loop;
            block = flow->loops[inner].header;
        } else {
            flow->blocks[block].loop = loop;
        }
        VEC_EACH (from, &ir_block(graph, block)->predecessors) vec_push(&pending, *from);
    }
    vec_free(&pending);
}

static void list_loop_blocks(Flow *flow) {
    IR_EACH_BLOCK (block, flow->graph)
        for (LoopId id = flow->blocks[block].loop; id; id = flow->loops[id].parent) flow->loops[id].block_count++;
    for (Loop *loop = flow->loops + 1; loop <= flow->loops + flow->loop_count; loop++) {
        loop->blocks = arena_array(&flow->arena, BlockId, loop->block_count);
        loop->block_count = 0;
    }
    IR_EACH_BLOCK (block, flow->graph)
        for (LoopId id = flow->blocks[block].loop; id; id = flow->loops[id].parent)
            flow->loops[id].blocks[flow->loops[id].block_count++] = block;
}

// Spreads one run of the first block over a region, and returns how much of it comes back to that block.
static double spread_frequency(Flow *flow, const BlockId *blocks, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) flow->blocks[blocks[i]].frequency = i == 0;
    double returning = 0;
    for (uint32_t i = 0; i < count; i++) {
        BlockFlow *info = &flow->blocks[blocks[i]];
        if (i > 0 && flow_is_header(flow, blocks[i])) info->frequency *= flow->loops[info->loop].trips;
        const Block *block = ir_block(flow->graph, blocks[i]);
        double total = 0;
        VEC_EACH (edge, &block->successors) total += edge->probability;
        VEC_EACH (edge, &block->successors) {
            double share = info->frequency * (total > 0 ? edge->probability / total : 1.0 / block->successors.count);
            if (edge->target == blocks[0])
                returning += share;
            else if (!is_back_edge(flow, blocks[i], edge->target))
                flow->blocks[edge->target].frequency += share;
        }
    }
    return returning;
}

Flow flow_analyze(Graph *graph) {
    ir_compute_order(graph);
    return flow_analyze_ordered(graph);
}

Flow flow_analyze_ordered(Graph *graph) {
    Flow flow = {.graph = graph, .edits = graph->edits, .block_count = graph->blocks.count};
    flow.blocks = arena_array(&flow.arena, BlockFlow, graph->blocks.count);
    flow.loops = arena_array(&flow.arena, Loop, graph->order.count + 1);
    for (uint32_t i = 0; i < graph->order.count; i++) flow.blocks[graph->order.items[i]].position = i + 1;
    find_dominators(&flow);
    for (uint32_t i = graph->order.count; i-- > 0;) find_loop(&flow, graph->order.items[i]);
    list_loop_blocks(&flow);
    for (Loop *loop = flow.loops + 1; loop <= flow.loops + flow.loop_count; loop++) {
        double leaving = 1 - spread_frequency(&flow, loop->blocks, loop->block_count);
        loop->trips = 1 / MAX(leaving, 1 / MAX_TRIPS);
    }
    spread_frequency(&flow, graph->order.items, graph->order.count);
    return flow;
}

void flow_free(Flow *flow) {
    arena_free(&flow->arena);
}

static bool is_shaped(const Flow *flow, BlockId header) {
    const Graph *graph = flow->graph;
    if (ir_block(graph, header)->predecessors.count != 2) return false;
    BlockId preheader = ir_predecessor(graph, header, LOOP_ENTRY),
            latch = ir_predecessor(graph, header, LOOP_BACK_EDGE);
    return ir_block(graph, preheader)->successors.count == 1 && ir_block(graph, latch)->successors.count == 1 &&
           is_back_edge(flow, latch, header);
}

void flow_shape_loops(Flow *flow) {
    Graph *graph = flow->graph;
    for (LoopId loop = 1; loop <= flow->loop_count; loop++) {
        BlockId header = flow->loops[loop].header;
        if (is_shaped(flow, header)) continue;
        uint32_t count = ir_block(graph, header)->predecessors.count, entries = 0, first_latch = count;
        BlockId *sorted = arena_array(&flow->arena, BlockId, count);
        VEC_EACH (from, &ir_block(graph, header)->predecessors)
            sorted[is_back_edge(flow, *from, header) ? --first_latch : entries++] = *from;
        ir_gather_predecessors(graph, header, sorted, entries);
        ir_gather_predecessors(graph, header, sorted + entries, count - entries);
    }
}

NodeId flow_stride(const Flow *flow, LoopId loop, NodeId id) {
    const Graph *graph = flow->graph;
    const Node *node = ir_node(graph, id);
    if (node->op != IR_PHI || node->block != flow->loops[loop].header || node->lanes) return 0;
    NodeId next = ir_uncast(graph, ir_input(graph, id, LOOP_BACK_EDGE));
    if (ir_op(graph, next) != IR_ADD || type_is_floating(node->type)) return 0;
    for (uint32_t side = 0; side < 2; side++) {
        NodeId stride = ir_input(graph, next, !side);
        if (ir_uncast(graph, ir_input(graph, next, side)) == id && !flow_is_in_loop(flow, loop, stride)) return stride;
    }
    return 0;
}
