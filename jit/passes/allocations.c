// Makes the allocations of a lowered graph cheaper, for LLVM.
//
// An array that a copy is about to overwrite is not zeroed first. Nothing may see it in between, so its allocation
// moves down to the copy, and the guards that it passes resume before the allocation instead.
//
// Allocations that follow each other share one test and one bump of the thread's buffer, and count as one safepoint,
// so that stores into any of them need no card mark. The later ones move up to the first. They pass no effect but
// stores into the new objects, so running out of memory there looks the same to the program.
#include "gc/heap.h"
#include "jit/passes/passes.h"

#define MAX_MERGED_BYTES 256

// Of an allocation, or SIZE_MAX if that is not a constant.
static size_t bytes_of(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    if (node->op == IR_NEW_INSTANCE) return node->aux;
    NodeId length = ir_input(graph, id, 1);
    if (!ir_is_constant(graph, length) || ir_node(graph, length)->constant < 0) return SIZE_MAX;
    return sizeof(Array) + ((size_t)ir_node(graph, length)->constant << type_shift(node->mode));
}

static bool is_primitive_allocation(const Node *node) {
    return node->op == IR_NEW_ARRAY && node->mode != T_REF;
}

static bool has_effect(const Node *node) {
    return ir_op_is(node->op, IR_IS_EFFECT | IR_IS_SAFEPOINT | IR_IS_TERMINATOR) ||
           ir_clobbered_alias(node) != ALIAS_IMMUTABLE;
}

static bool uses(const Graph *graph, NodeId user, NodeId value) {
    for (uint32_t i = 0; i < ir_node(graph, user)->input_count; i++)
        if (ir_input(graph, user, i) == value) return true;
    return false;
}

// The copy to the start of a new array that is its first use and the next effect but for guards, or 0.
static NodeId find_filling_copy(const Graph *graph, NodeId array) {
    NodeId id = ir_node(graph, array)->next;
    while (!uses(graph, id, array) && (ir_op(graph, id) == IR_GUARD || !has_effect(ir_node(graph, id))))
        id = ir_node(graph, id)->next;
    bool fills = ir_op(graph, id) == IR_COPY && ir_input(graph, id, 0) == array && ir_input(graph, id, 2) != array &&
                 ir_is_value(graph, ir_input(graph, id, 1), sizeof(Array));
    return fills ? id : 0;
}

static bool skip_zeroing(Graph *graph, NodeId array) {
    StateId state = ir_node(graph, array)->state;
    if (!is_primitive_allocation(ir_node(graph, array)) || ir_node(graph, array)->input_count > 2 ||
        bytes_of(graph, array) <= HEAP_INLINE_ALLOCATION_LIMIT || ir_state(graph, state)->resume != RESUME_AT)
        return false;
    NodeId copy = find_filling_copy(graph, array);
    if (!copy) return false;
    for (NodeId id = array; id != copy; id = ir_node(graph, id)->next)
        if (ir_op(graph, id) == IR_GUARD) ir_node(graph, id)->state = state;
    Cursor before = ir_before(graph, copy), after = ir_before(graph, ir_node(graph, copy)->next);
    ir_move(&before, array);
    ir_add_input(graph, array, ir_input(graph, copy, 4));
    // Not even a thread that gets hold of the array by a race may see what the memory held before.
    ir_insert(&after, (Node){IR_FENCE, .ordering = ORDERING_RELEASE}, NULL, 0);
    COUNT("jit.unzeroed_arrays");
    return true;
}

NodeId first_merged_allocation(const Graph *graph, NodeId id) {
    if (!ir_is_allocation(graph, id)) return 0;
    while (ir_node(graph, id)->flags & NODE_MERGED) id = ir_node(graph, id)->previous;
    return id;
}

static bool may_be_passed(const Graph *graph, NodeId first, NodeId id) {
    IrOp op = ir_op(graph, id);
    if (op == IR_STORE || op == IR_STORE_ELEMENT || op == IR_COPY)
        return first_merged_allocation(graph, ir_input(graph, id, 0)) == first;
    return op == IR_GUARD || op == IR_FENCE || !has_effect(ir_node(graph, id));
}

// No handler may cover an allocation, unless the two already fail at the same place.
static bool may_follow(const Graph *graph, NodeId first, NodeId id) {
    const Node *leader = ir_node(graph, first), *node = ir_node(graph, id);
    return ir_is_allocation(graph, id) && bytes_of(graph, id) <= MAX_MERGED_BYTES &&
           (node->op == IR_NEW_INSTANCE || ir_op(graph, ir_input(graph, id, 0)) == IR_ADDRESS) &&
           leader->unwind == node->unwind && (node->unwind == UNWIND_POP || node->state == leader->state);
}

// Returns the last allocation of the group.
static NodeId merge_into(Graph *graph, NodeId first) {
    NodeId last = first, id = ir_node(graph, first)->next;
    if (!is_primitive_allocation(ir_node(graph, first)) && bytes_of(graph, first) > MAX_MERGED_BYTES) return last;
    for (int count = 1; count < MAX_MERGED_ALLOCATIONS; count++) {
        while (may_be_passed(graph, first, id)) id = ir_node(graph, id)->next;
        if (!may_follow(graph, first, id)) break;
        NodeId next = ir_node(graph, id)->next;
        Cursor place = ir_before(graph, ir_node(graph, last)->next);
        if (place.before != id) ir_move(&place, id);
        ir_node(graph, id)->flags |= NODE_MERGED;
        ir_node(graph, id)->state = ir_node(graph, first)->state;
        last = id;
        id = next;
        COUNT("jit.merged_allocations");
    }
    return last;
}

bool skip_needless_zeroing(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    bool changed = false;
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) changed |= skip_zeroing(graph, id);
    return changed;
}

bool merge_allocations(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    bool changed = false;
    IR_EACH_BLOCK (block, graph) {
        for (NodeId id = ir_block(graph, block)->first; id; id = ir_node(graph, id)->next) {
            if (!ir_is_allocation(graph, id)) continue;
            id = merge_into(graph, id);
            changed |= (ir_node(graph, id)->flags & NODE_MERGED) != 0;
        }
    }
    return changed;
}
