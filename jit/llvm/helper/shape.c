// Weighs the work in a graph's loops against the whole. A call ends whatever LLVM knows of memory and registers, so its
// loop passes, which take a third of a compile, find next to nothing in a loop that makes one.
#include "jit/llvm/helper/shape.h"

#include "jit/ir/flow.h"

#define MIN_LOOP_SHARE 0.1
#define MIN_TIGHT_SHARE 0.03
#define MAX_CALLS_PER_TRIP 0.25
// Of a loop's operations, and of the method's work.
#define MIN_MIXING_XOR_SHARE 0.08
#define MIN_MIXING_SHARE 0.2
// What a call takes in this method, in simple operations.
#define CALL_WORK 10

// Of a loop's own blocks, for each run of the method.
typedef struct {
    double work, calls, xors;
    bool has_safepoint, stores, multiplies_longs;
} Tally;

static void tally_block(Tally *tally, const Graph *graph, BlockId block, double frequency) {
    IR_EACH_NODE (id, graph, block) {
        bool is_call = ir_op(graph, id) == IR_CALL;
        tally->work += frequency * (is_call ? CALL_WORK : 1);
        tally->calls += frequency * is_call;
        tally->xors += frequency * (ir_op(graph, id) == IR_XOR);
        tally->has_safepoint |= ir_op_is(ir_op(graph, id), IR_IS_SAFEPOINT);
        tally->stores |= ir_op(graph, id) == IR_STORE || ir_op(graph, id) == IR_STORE_ELEMENT;
        tally->multiplies_longs |= ir_op(graph, id) == IR_MUL && ir_type(graph, id) == T_LONG;
    }
}

// Generators, hashes and ciphers wait for long chains of operations, which take longer in a vector than LLVM reckons.
static bool mixes_bits(const Tally *tally) {
    return (tally->multiplies_longs && !tally->stores) || tally->xors > MIN_MIXING_XOR_SHARE * tally->work;
}

Effort choose_effort(Graph *graph) {
    CLEANUP(flow_free) Flow flow = flow_analyze_ordered(graph);
    Tally *tallies = arena_array(&flow.arena, Tally, flow.loop_count + 1);
    IR_EACH_BLOCK (block, graph)
        tally_block(&tallies[flow.blocks[block].loop], graph, block, flow.blocks[block].frequency);
    double total = tallies[0].work, in_loops = 0, in_tight_loops = 0, in_mixing = 0;
    for (LoopId loop = 1; loop <= flow.loop_count; loop++) {
        const Tally *tally = &tallies[loop];
        BlockId header = flow.loops[loop].header;
        total += tally->work;
        if (ir_node(graph, ir_block(graph, header)->first)->flags & NODE_BRIEF_LOOP) continue;
        if (tally->calls <= MAX_CALLS_PER_TRIP * flow.blocks[header].frequency) in_loops += tally->work;
        if (!tally->has_safepoint) in_tight_loops += tally->work;
        if (mixes_bits(tally)) in_mixing += tally->work;
    }
    if (in_tight_loops > MIN_TIGHT_SHARE * total)
        return (Effort){SHAPE_TIGHT_LOOPS, in_mixing < MIN_MIXING_SHARE * total};
    return (Effort){in_loops > MIN_LOOP_SHARE * total ? SHAPE_LOOPS : SHAPE_STRAIGHT};
}
