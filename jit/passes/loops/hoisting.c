// Moves invariant computations, loads and checks to a loop's preheader.
//
// A load is safe wherever its inputs are available, because the casts and bounds checks among them name the checks
// that it needs. One whose inputs do not show that stays where it is.
//
// An element can be loaded early in a loop that stores to other arrays of its type, on the guess that they are indeed
// others. Arrays never overlap in part, so comparing the references settles that.
#include "jit/passes/loops/loops.h"

#define MAX_STORED_ARRAYS 4
#define MIN_GUESSING_TRIPS 4

typedef struct {
    LoopPlan *loop;
    Clobbers clobbers;
    bool *is_optional; // For each block: an invariant branch, which may be there to avoid a failure, leads to it.
    bool has_left_check;
    bool awaits_arrays; // A load has stayed because an array that is stored to has not left the loop yet.
} Hoister;

static bool has_invariant_inputs(const LoopPlan *loop, NodeId id) {
    for (uint32_t i = 0; i < ir_node(loop->graph, id)->input_count; i++)
        if (!loop_is_invariant(loop, ir_input(loop->graph, id, i))) return false;
    return true;
}

static bool has_object_base(const Graph *graph, NodeId id) {
    return ir_node(graph, ir_input(graph, id, 0))->stamp.is_non_null;
}

static bool has_checked_index(const Graph *graph, NodeId load) {
    NodeId index = ir_input(graph, load, 1), array = ir_uncast(graph, ir_input(graph, load, 0));
    if (ir_op(graph, index) == IR_CHECK_BOUNDS || ir_op(graph, index) == IR_CAST) return true;
    return ir_is_constant(graph, index) && ir_op(graph, array) == IR_OBJECT;
}

// Metadata is read through plain addresses, which say nothing of the checks that make them valid.
static bool follows_no_check(const Hoister *hoister, BlockId block) {
    return !hoister->has_left_check && !hoister->is_optional[block] && loop_always_runs(hoister->loop, block);
}

// Lists the arrays of a load's type that the loop stores to. Returns their number, or -1 if that does not help.
static int list_stored_arrays(Hoister *hoister, NodeId load, NodeId *arrays) {
    const LoopPlan *loop = hoister->loop;
    const Graph *graph = loop->graph;
    int count = 0;
    for (uint32_t i = 0; i < loop->shape->block_count; i++) {
        IR_EACH_NODE (id, graph, loop->shape->blocks[i]) {
            uint32_t alias = ir_clobbered_alias(ir_node(graph, id));
            if (alias != ALIAS_ANY && alias != ir_node(graph, load)->aux) continue;
            if (alias == ALIAS_ANY || ir_op(graph, id) != IR_STORE_ELEMENT) return -1;
            NodeId array = ir_uncast(graph, ir_input(graph, id, 0));
            hoister->awaits_arrays |= !loop_is_invariant(loop, array);
            if (!loop_is_invariant(loop, array) || array == ir_uncast(graph, ir_input(graph, load, 0))) return -1;
            int known = 0;
            while (known < count && arrays[known] != array) known++;
            if (known == MAX_STORED_ARRAYS) return -1;
            arrays[known] = array;
            count = MAX(count, known + 1);
        }
    }
    return count;
}

static bool guess_arrays_differ(Hoister *hoister, NodeId load) {
    LoopPlan *loop = hoister->loop;
    if (ir_op(loop->graph, load) != IR_LOAD_ELEMENT || !pass_is_enabled("aliasing") ||
        loop_has_trapped(loop, TRAP_SAME_ARRAY) || loop->shape->trips < MIN_GUESSING_TRIPS)
        return false;
    NodeId arrays[MAX_STORED_ARRAYS], array = ir_input(loop->graph, load, 0);
    int count = list_stored_arrays(hoister, load, arrays);
    for (int i = 0; i < count; i++)
        loop_add_guard(loop, ir_compare(&loop->entry, COND_NE, array, arrays[i]), loop_trap(loop, TRAP_SAME_ARRAY));
    if (count > 0) COUNT("jit.loads_hoisted_over_stores");
    return count > 0;
}

static bool can_hoist_load(Hoister *hoister, NodeId id) {
    const Graph *graph = hoister->loop->graph;
    const Node *node = ir_node(graph, id);
    if (!is_plain_load(node) || node->aux == ALIAS_ANY) return false;
    if (node->aux == ALIAS_IMMUTABLE) return follows_no_check(hoister, node->block);
    bool is_safe = node->op == IR_LOAD ? is_field_access(graph, id) : has_checked_index(graph, id);
    return is_safe && has_object_base(graph, id) &&
           (!clobbers_affect(&hoister->clobbers, node->aux, node->flags & NODE_CONSTANT_FIELD) ||
            guess_arrays_differ(hoister, id));
}

static bool can_hoist(Hoister *hoister, NodeId id) {
    const Graph *graph = hoister->loop->graph;
    const Node *node = ir_node(graph, id);
    switch (node->op) {
    case IR_GUARD:
    case IR_CHECK_BOUNDS: return !hoister->is_optional[node->block] && loop_may_hoist_check(hoister->loop, id);
    case IR_WATCH: return true;
    case IR_CAST: return ir_optional_input(graph, id, 1);
    case IR_DIV:
    case IR_REM:
    case IR_UDIV:
    case IR_UREM: {
        if (type_is_floating(node->type) || ir_optional_input(graph, id, 2)) return true;
        Range divisor = ir_range(graph, ir_input(graph, id, 1));
        return divisor.low > 0 || divisor.high < 0;
    }
    case IR_ARRAY_LENGTH:
    case IR_CLASS_OF: return has_object_base(graph, id);
    case IR_LOAD:
    case IR_LOAD_ELEMENT: return can_hoist_load(hoister, id);
    case IR_LOAD_THREAD: return node->type == T_REF && !clobbers_affect(&hoister->clobbers, ALIAS_THREAD, false);
    case IR_IS_SUBTYPE:
    case IR_SELECT_METHOD: return follows_no_check(hoister, node->block);
    case IR_LEAF_CALL: return node->mode == LEAF_PURE && follows_no_check(hoister, node->block);
    default: return ir_op_is(node->op, IR_IS_PURE);
    }
}

static void hoist_block(Hoister *hoister, BlockId block) {
    LoopPlan *loop = hoister->loop;
    Graph *graph = loop->graph;
    IR_EACH_NODE (id, graph, block) {
        if (!has_invariant_inputs(loop, id)) continue;
        bool is_check = ir_op(graph, id) == IR_GUARD || ir_op(graph, id) == IR_CHECK_BOUNDS;
        if (!can_hoist(hoister, id)) {
            hoister->has_left_check |= is_check && loop_always_runs(loop, block);
            continue;
        }
        if (is_check) {
            loop_adopt_check(loop, id, loop_hoisted_trap(loop, id));
            COUNT("jit.hoisted_checks");
        }
        if (ir_op(graph, id) == IR_WATCH) ir_node(graph, id)->mode = WATCH_ALWAYS;
        ir_node(graph, id)->flags &= ~NODE_NO_SIGNED_WRAP;
        ir_move(&loop->entry, id);
        COUNT("jit.hoisted_nodes");
    }
}

static void hoist_blocks(Hoister *hoister) {
    const LoopPlan *loop = hoister->loop;
    bool *is_optional = hoister->is_optional;
    hoister->has_left_check = false;
    for (uint32_t i = 0; i < loop->shape->block_count; i++) {
        BlockId block = loop->shape->blocks[i];
        bool is_own = loop->flow->blocks[block].loop == loop->id;
        NodeId condition = is_own ? loop_controlling_condition(loop, block) : 0;
        is_optional[block] =
            is_optional[loop->flow->blocks[block].dominator] || (condition && loop_is_invariant(loop, condition));
        if (is_own && loop_is_worth_hoisting(loop, block)) hoist_block(hoister, block);
    }
}

void hoist_invariants(LoopPlan *loop) {
    AUTO_FREE bool *is_optional = memory_zeroed(loop->graph->blocks.count);
    Hoister hoister = {loop, clobbers_of_loop(loop->graph, loop->shape), is_optional};
    hoist_blocks(&hoister);
    if (hoister.awaits_arrays) hoist_blocks(&hoister);
    IR_EACH_NODE (id, loop->graph, loop->shape->header)
        if (ir_op(loop->graph, id) == IR_WATCH && ir_node(loop->graph, id)->mode == WATCH_IF_INVARIANT)
            ir_remove(loop->graph, id);
    map_free(&hoister.clobbers.aliases);
}

static bool has_safepoint(const Graph *graph, const Loop *loop) {
    for (uint32_t i = 0; i < loop->block_count; i++)
        IR_EACH_NODE (id, graph, loop->blocks[i])
            if (ir_op_is(ir_op(graph, id), IR_IS_SAFEPOINT)) return true;
    return false;
}

void hoist_keep_alives(const Flow *flow) {
    Graph *graph = flow->graph;
    for (LoopId loop = 1; loop <= flow->loop_count; loop++) {
        const Loop *shape = &flow->loops[loop];
        if (has_safepoint(graph, shape)) continue;
        const Cursor entry = ir_before_terminator(graph, ir_predecessor(graph, shape->header, LOOP_ENTRY));
        for (uint32_t i = 0; i < shape->block_count; i++)
            IR_EACH_NODE (id, graph, shape->blocks[i]) {
                if (ir_op(graph, id) != IR_KEEP_ALIVE || flow_is_in_loop(flow, loop, ir_input(graph, id, 0))) continue;
                ir_move(&entry, id);
                COUNT("jit.hoisted_keep_alives");
            }
    }
}
