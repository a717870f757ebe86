// Replaces branches on a loop's data with selects, where a misprediction costs more than running every way.
//
// A region starts at such a branch and ends where its ways meet again. Its blocks are copied one after the other, each
// with a predicate that says whether it would have run, and phis become selects. Loads run whatever the predicate.
// Stores wait for the end, when no retreat can follow, and take the predicate as their condition. An edge that leaves
// the loop or is rare does not belong to the region: the code retreats if it would be taken.
#include "jit/passes/mispredictions/speculation.h"

#include <math.h>

#define MAX_BLOCKS 10
#define MAX_FORKS 4
#define MAX_STORES 4
#define MAX_WORK 40
#define MAX_CONDITION_DEPTH 6
#define RARE_SHARE 0.03F
// How often the rarer way is taken to be mispredicted. A survey shows only the simplest patterns.
#define MISPREDICTED_PART 0.7
#define CONDITIONAL_STORE_WORK 3

// A set of the combinations of ways that the region's forks can go, with a bit for each.
typedef uint16_t Paths;
#define ALL_PATHS UINT16_MAX
static const Paths first_ways[MAX_FORKS] = {0x5555, 0x3333, 0x0f0f, 0x00ff};

typedef struct {
    BlockId from, to;
    Paths paths;
    double share;
    NodeId predicate;
} Link;

typedef struct {
    NodeId original, base, place, value, predicate;
    Paths paths;
} Store;

typedef struct {
    const Flow *flow;
    Graph *graph;
    LoopId loop;
    BlockId blocks[MAX_BLOCKS], join; // In order, from the one that ends with the first branch.
    Link links[2 * MAX_BLOCKS];
    Store stores[MAX_STORES];
    int block_count, link_count, store_count, fork_count;
    double work, saving;
    bool bars_loads, has_loads;
} Region;

// Sums up the links into a block.
static Link arrival_at(const Region *region, BlockId block) {
    Link sum = {.to = block};
    for (int i = 0; i < region->link_count; i++) {
        if (region->links[i].to != block) continue;
        sum.paths |= region->links[i].paths;
        sum.share += region->links[i].share;
    }
    return sum;
}

static bool is_followed(const Region *region, const Edge *edge) {
    return edge->probability >= RARE_SHARE && region->flow->blocks[edge->target].loop == region->loop &&
           !flow_is_header(region->flow, edge->target);
}

static bool add_links(Region *region, Link arrival) {
    const Block *block = ir_block(region->graph, arrival.to);
    int ways = 0;
    VEC_EACH (edge, &block->successors) ways += is_followed(region, edge);
    if (!ways || (ways == 2 && region->fork_count == MAX_FORKS)) return false;
    Paths way = ways == 2 ? first_ways[region->fork_count++] : ALL_PATHS;
    VEC_EACH (edge, &block->successors) {
        if (!is_followed(region, edge)) continue;
        region->links[region->link_count++] =
            (Link){arrival.to, edge->target, arrival.paths & way, arrival.share * edge->probability};
        way = ~way;
    }
    if (ways == 2 && !(ir_node(region->graph, block->last)->flags & NODE_PATTERNED)) {
        float rarer = MIN(block->successors.items[0].probability, block->successors.items[1].probability);
        region->saving += arrival.share * rarer * MISPREDICTED_PART * MISPREDICTION_WORK;
    }
    return true;
}

static bool is_simple_store(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    if (node->op != IR_STORE_ELEMENT && (node->op != IR_STORE || !is_field_access(graph, id))) return false;
    return node->ordering == ORDERING_PLAIN && node->mode != T_REF && ir_type(graph, ir_input(graph, id, 0)) == T_REF;
}

// A store to the place of the last one of its alias class joins that one.
static Store *store_joined_by(Region *region, NodeId id) {
    const Graph *graph = region->graph;
    for (int i = region->store_count; i-- > 0;) {
        Store *store = &region->stores[i];
        if (ir_node(graph, store->original)->aux != ir_node(graph, id)->aux) continue;
        bool is_same = ir_node(graph, store->original)->mode == ir_node(graph, id)->mode &&
                       store->base == ir_input(graph, id, 0) && store->place == ir_input(graph, id, 1);
        return is_same ? store : NULL;
    }
    return NULL;
}

// Returns NULL if there are too many.
static Store *add_store(Region *region, NodeId id, Paths paths) {
    Store *store = store_joined_by(region, id);
    if (!store) {
        if (region->store_count == MAX_STORES) return NULL;
        store = &region->stores[region->store_count++];
        *store = (Store){id, ir_input(region->graph, id, 0), ir_input(region->graph, id, 1)};
    }
    store->paths |= paths;
    return store;
}

static bool may_see_store(const Region *region, NodeId load, Paths paths) {
    for (int i = 0; i < region->store_count; i++)
        if ((region->stores[i].paths & paths) &&
            ir_node(region->graph, region->stores[i].original)->aux == ir_node(region->graph, load)->aux)
            return true;
    return false;
}

static double admit(Region *region, NodeId id, Paths paths) {
    const Graph *graph = region->graph;
    if (is_simple_store(graph, id)) return add_store(region, id, paths) ? 1 : INFINITY;
    if (ir_op_is(ir_op(graph, id), IR_IS_READS)) {
        region->has_loads = true;
        if (may_see_store(region, id, paths)) return INFINITY;
    }
    return speculation_work(graph, id);
}

static bool add_block(Region *region, Link arrival) {
    if (region->block_count == MAX_BLOCKS) return false;
    region->blocks[region->block_count++] = arrival.to;
    region->bars_loads |= speculation_bars_loads(region->graph, arrival.to);
    IR_EACH_NODE (id, region->graph, arrival.to) {
        double work = admit(region, id, arrival.paths);
        region->work += work;
        if (region->work > MAX_WORK) return false;
        region->saving -= work * (1 - arrival.share);
    }
    return add_links(region, arrival);
}

// The first block in the order that a link leads to and that is not in the region yet.
static Link next_arrival(const Region *region) {
    const BlockFlow *blocks = region->flow->blocks;
    BlockId next = 0, last = region->blocks[region->block_count - 1];
    for (int i = 0; i < region->link_count; i++) {
        BlockId to = region->links[i].to;
        if (blocks[to].position > blocks[last].position && (!next || blocks[to].position < blocks[next].position))
            next = to;
    }
    return arrival_at(region, next);
}

static bool grow(Region *region) {
    if (!add_links(region, (Link){.to = region->blocks[0], .paths = ALL_PATHS, .share = 1}) || !region->fork_count)
        return false;
    for (;;) {
        Link arrival = next_arrival(region);
        if (arrival.paths == ALL_PATHS) {
            region->join = arrival.to;
            return !region->has_loads || !region->bars_loads;
        }
        if (!add_block(region, arrival)) return false;
    }
}

// Whether a value comes from memory or from a recurrence, and not just from counters.
static bool depends_on_data(const Region *region, NodeId id, int depth) {
    const Node *node = ir_node(region->graph, id);
    if (!flow_is_in_loop(region->flow, region->loop, id) || constant_stride(region->flow, region->loop, id))
        return false;
    if (!ir_op_is(node->op, IR_IS_PURE) || depth == MAX_CONDITION_DEPTH) return true;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (depends_on_data(region, ir_input(region->graph, id, i), depth + 1)) return true;
    return false;
}

static bool is_unpredictable(const Region *region) {
    const Graph *graph = region->graph;
    const Block *block = ir_block(graph, region->blocks[0]);
    if (ir_op(graph, block->last) != IR_BRANCH || (ir_node(graph, block->last)->flags & NODE_PATTERNED)) return false;
    NodeId condition = ir_input(graph, block->last, 0);
    // References and classes tend to follow patterns.
    if (ir_op(graph, condition) == IR_COMPARE && (ir_type(graph, ir_input(graph, condition, 0)) == T_REF ||
                                                  ir_op(graph, ir_input(graph, condition, 0)) == IR_CLASS_OF))
        return false;
    return MIN(block->successors.items[0].probability, block->successors.items[1].probability) >=
               MIN_UNPREDICTABLE_SHARE &&
           depends_on_data(region, condition, 0);
}

// Then the next branch would only inherit the misprediction.
static bool decides_next_branch(const Region *region) {
    const Graph *graph = region->graph;
    NodeId last = ir_block(graph, region->join)->last;
    if (ir_op(graph, last) != IR_BRANCH) return false;
    NodeId phi = ir_input(graph, last, 0);
    if (ir_op(graph, phi) == IR_COMPARE && ir_is_constant(graph, ir_input(graph, phi, 1)))
        phi = ir_input(graph, phi, 0);
    if (ir_op(graph, phi) != IR_PHI || ir_node(graph, phi)->block != region->join) return false;
    for (uint32_t i = 0; i < ir_node(graph, phi)->input_count; i++)
        if (ir_is_constant(graph, ir_input(graph, phi, i))) return true;
    return false;
}

static bool pays(const Region *region) {
    const Graph *graph = region->graph;
    double saving = region->saving;
    for (int i = 0; i < region->store_count; i++)
        if (region->stores[i].paths != ALL_PATHS) saving -= CONDITIONAL_STORE_WORK;
    IR_EACH_PHI (phi, graph, region->join) {
        if (ir_node(graph, phi)->lanes) return false;
        saving--;
    }
    return saving > 0 && !decides_next_branch(region);
}

// The value that a phi has after whichever of the region's links would have been taken.
static NodeId choose(const Region *region, const Speculation *speculation, NodeId phi) {
    const Graph *graph = region->graph;
    BlockId block = ir_node(graph, phi)->block;
    NodeId chosen = 0;
    for (int i = region->link_count; i-- > 0;) {
        const Link *link = &region->links[i];
        if (link->to != block) continue;
        NodeId value =
            speculation_value(speculation, ir_input(graph, phi, ir_predecessor_index(graph, block, link->from)));
        chosen = chosen ? speculation_select(speculation, link->predicate, value, chosen) : value;
    }
    return chosen;
}

static void set_predicates(Region *region, Speculation *speculation, BlockId block, NodeId predicate) {
    Graph *graph = region->graph;
    const Cursor *at = &speculation->at;
    bool is_fork = ir_op(graph, ir_block(graph, block)->last) == IR_BRANCH;
    for (uint32_t edge = 0; edge < ir_block(graph, block)->successors.count; edge++) {
        NodeId taken =
            is_fork ? ir_binary(at, IR_AND, predicate, speculation_takes_edge(speculation, block, edge)) : predicate;
        if (!is_followed(region, &ir_block(graph, block)->successors.items[edge]))
            speculation_require(speculation, ir_binary(at, IR_XOR, taken, ir_constant(graph, T_INT, 1)));
        for (int i = 0; i < region->link_count; i++)
            if (region->links[i].from == block && region->links[i].to == ir_successor(graph, block, edge))
                region->links[i].predicate = taken;
    }
}

static void copy_block(Region *region, Speculation *speculation, BlockId block) {
    Graph *graph = region->graph;
    const Cursor *at = &speculation->at;
    NodeId predicate = ir_constant(graph, T_INT, 0);
    for (int i = 0; i < region->link_count; i++)
        if (region->links[i].to == block) predicate = ir_binary(at, IR_OR, predicate, region->links[i].predicate);
    IR_EACH_NODE (id, graph, block) {
        if (ir_op(graph, id) == IR_PHI) {
            NodeId chosen = choose(region, speculation, id);
            map_insert(&speculation->copies, id)->value = chosen;
        } else if (is_simple_store(graph, id)) {
            Store *store = add_store(region, id, arrival_at(region, block).paths);
            NodeId value = speculation_value(speculation, ir_input(graph, id, 2));
            store->value = store->value ? speculation_select(speculation, predicate, value, store->value) : value;
            store->predicate = store->predicate ? ir_binary(at, IR_OR, store->predicate, predicate) : predicate;
        } else if (!ir_op_is(ir_op(graph, id), IR_IS_TERMINATOR)) {
            speculation_copy(speculation, id, true);
        }
    }
    set_predicates(region, speculation, block, predicate);
}

static void flatten(Region *region) {
    Graph *graph = region->graph;
    BlockId first = region->blocks[0], fork = ir_split_block(graph, ir_block(graph, first)->last);
    for (int i = 0; i < region->link_count; i++)
        if (region->links[i].from == first) region->links[i].from = fork;
    Speculation speculation = {{graph, first}, fork};
    set_predicates(region, &speculation, fork, ir_constant(graph, T_INT, 1));
    region->store_count = 0;
    for (int i = 1; i < region->block_count; i++) copy_block(region, &speculation, region->blocks[i]);
    for (const Store *store = region->stores; store < region->stores + region->store_count; store++) {
        NodeId inputs[] = {speculation_value(&speculation, store->base), speculation_value(&speculation, store->place),
                           store->value, store->predicate};
        ir_insert(&speculation.at, *ir_node(graph, store->original), inputs, store->paths == ALL_PATHS ? 3 : 4);
    }
    IR_EACH_PHI (phi, graph, region->join) ir_add_input(graph, phi, choose(region, &speculation, phi));
    ir_jump(graph, speculation.at.block, region->join);
    map_free(&speculation.copies);
}

// LLVM's vectorizer does better with masks, and an interpreter's dispatch would only inherit the mispredictions.
static bool is_left_alone(const Flow *flow, LoopId loop) {
    for (uint32_t i = 0; i < flow->loops[loop].block_count; i++)
        if (ir_op(flow->graph, ir_block(flow->graph, flow->loops[loop].blocks[i])->last) == IR_SWITCH) return true;
    return is_vectorized_by_llvm(flow, loop);
}

bool flatten_branches(Compilation *compilation) {
    if (!compilation_flow(compilation)->loop_count) return false;
    flow_shape_loops(compilation_flow(compilation));
    Flow *flow = compilation_flow(compilation);
    Graph *graph = flow->graph;
    bool *is_taken = arena_array(&flow->arena, bool, graph->blocks.count);
    VEC(Region) regions = {0};
    IR_EACH_BLOCK (block, graph) {
        const BlockFlow *place = &flow->blocks[block];
        if (!place->loop || is_taken[block] || place->frequency < MIN_SPECULATED_FREQUENCY) continue;
        Region region = {flow, graph, place->loop, .blocks = {block}, .block_count = 1};
        if (!is_unpredictable(&region) || !grow(&region) || !pays(&region) || is_left_alone(flow, place->loop))
            continue;
        for (int i = 0; i < region.block_count; i++) is_taken[region.blocks[i]] = true;
        vec_push(&regions, region);
    }
    VEC_EACH (region, &regions) {
        flatten(region);
        COUNT("jit.flattened_branches");
    }
    if (regions.count) remove_dead_code(compilation);
    vec_free(&regions);
    return true;
}
