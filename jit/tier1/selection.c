// Decides which nodes become parts of other nodes' instructions.
//
// Users are visited before what they use. A pure node with several users is copied for each one that can fold it. A
// load is folded only into its sole user, since it must happen once, and only if no effect lies between the two.
#include "jit/tier1/selection.h"

#include "base/counters.h"
#include "base/pages.h"
#include "jit/ir/fold.h"
#include "jit/passes/passes.h"

// How many nodes a load or a null check may be moved past.
#define MAX_MOVE 10
#define MAX_SCALE_SHIFT 3

typedef struct {
    Graph *graph;
    VEC(uint32_t) uses;
    NodeId root; // The node that stays in its block.
} Selector;

static NodeId fold(Selector *selector, NodeId user, uint32_t index) {
    Graph *graph = selector->graph;
    NodeId id = ir_input(graph, user, index);
    if (selector->uses.items[id] > 1) {
        NodeId inputs[] = {ir_input(graph, id, 0), ir_optional_input(graph, id, 1)};
        selector->uses.items[id]--;
        for (size_t i = 0; i < COUNT_OF(inputs); i++) selector->uses.items[inputs[i]]++;
        Cursor cursor = ir_before(graph, selector->root);
        id = ir_insert(&cursor, *ir_node(graph, id), inputs, ir_node(graph, id)->input_count);
        vec_push(&selector->uses, 1);
        ir_set_input(graph, user, index, id);
    }
    ir_remove(graph, id);
    return id;
}

// Whether folding the node saves an instruction, and takes none into a loop.
static bool is_private(const Selector *selector, NodeId id) {
    return selector->uses.items[id] == 1 &&
           ir_node(selector->graph, id)->block == ir_node(selector->graph, selector->root)->block;
}

static bool has_constant(const Graph *graph, NodeId id, IrOp op, int64_t low, int64_t high) {
    if (ir_op(graph, id) != op) return false;
    const Node *right = ir_node(graph, ir_input(graph, id, 1));
    return right->op == IR_CONSTANT && right->constant >= low && right->constant <= high;
}

// What an addressing mode has room for still.
typedef struct {
    int registers;
    bool has_scale;
    bool takes_shared; // A sum with other users is worth folding as well.
} Room;

static void fold_term(Selector *selector, NodeId user, uint32_t index, Room *room) {
    const Graph *graph = selector->graph;
    NodeId term = ir_input(graph, user, index);
    if (!room->takes_shared && !is_private(selector, term)) return;
    if (has_constant(graph, term, IR_ADD, INT32_MIN, INT32_MAX)) {
        fold_term(selector, fold(selector, user, index), 0, room);
    } else if (ir_op(graph, term) == IR_ADD && room->registers > 0 && is_private(selector, term)) {
        room->registers--;
        term = fold(selector, user, index);
        fold_term(selector, term, 0, room);
        fold_term(selector, term, 1, room);
    } else if (room->has_scale && has_constant(graph, term, IR_SHL, 1, MAX_SCALE_SHIFT)) {
        room->has_scale = false;
        term = fold(selector, user, index);
        if (ir_op(graph, ir_input(graph, term, 0)) == IR_ZERO_EXTEND) fold(selector, term, 0);
    } else if (ir_op(graph, term) == IR_ZERO_EXTEND) {
        fold(selector, user, index);
    }
}

static void fold_sum(Selector *selector, NodeId id, bool takes_shared) {
    const Graph *graph = selector->graph;
    Room room = {is_number(graph, ir_input(graph, id, 0)) + is_number(graph, ir_input(graph, id, 1)), true,
                 takes_shared};
    fold_term(selector, id, 1, &room);
    fold_term(selector, id, 0, &room);
}

static void fold_address(Selector *selector, NodeId access) {
    const Graph *graph = selector->graph;
    switch (ir_op(graph, access)) {
    case IR_LOAD:
    case IR_STORE:
    case IR_COMPARE_EXCHANGE:
    case IR_EXCHANGE:
    case IR_FETCH_ADD:
    case IR_CARD_MARK: fold_sum(selector, access, true); break;
    case IR_LOAD_ELEMENT:
    case IR_STORE_ELEMENT: {
        // An int lies in its register without a sign.
        NodeId index = ir_input(graph, access, 1);
        if (has_constant(graph, index, IR_ADD, INT16_MIN, INT16_MAX) && is_private(selector, index) &&
            ir_range(graph, ir_input(graph, index, 0)).low >= 0)
            fold(selector, access, 1);
        break;
    }
    default: break;
    }
}

// The type in memory of what a plain load reads, or T_VOID for any other node.
static BasicType loaded_type(const Node *node) {
    switch (node->op) {
    case IR_LOAD:
    case IR_LOAD_ELEMENT: return node->ordering == ORDERING_PLAIN ? node->mode : T_VOID;
    case IR_ARRAY_LENGTH:
    case IR_CLASS_OF: return T_INT;
    case IR_LOAD_THREAD: return node->type == T_REF ? T_LONG : node->type;
    default: return T_VOID;
    }
}

static bool can_reach_root(const Selector *selector, NodeId load) {
    const Graph *graph = selector->graph;
    NodeId id = ir_node(graph, load)->next;
    for (int moved = 0; id != selector->root; id = ir_node(graph, id)->next) {
        const Node *node = ir_node(graph, id);
        bool is_barrier = ir_op_is(node->op, IR_IS_EFFECT | IR_IS_SAFEPOINT) && node->op != IR_GUARD;
        if (++moved > MAX_MOVE || is_barrier || ir_clobbered_alias(node) != ALIAS_IMMUTABLE) return false;
    }
    return true;
}

// `as_stored` accepts a load that would otherwise have to be extended or decoded.
static bool fold_load(Selector *selector, NodeId user, uint32_t index, bool as_stored) {
    NodeId load = ir_input(selector->graph, user, index);
    const Node *node = ir_node(selector->graph, load);
    BasicType type = loaded_type(node);
    bool is_whole = type == node->type && type != T_REF;
    if (!type || !(is_whole || as_stored) || !is_private(selector, load) || !can_reach_root(selector, load))
        return false;
    fold_address(selector, fold(selector, user, index));
    return true;
}

static void swap_inputs(Graph *graph, NodeId id) {
    NodeId left = ir_input(graph, id, 0);
    ir_set_input(graph, id, 0, ir_input(graph, id, 1));
    ir_set_input(graph, id, 1, left);
}

static void fold_right_operand(Selector *selector, NodeId id) {
    Graph *graph = selector->graph;
    if (fold_load(selector, id, 1, false) || !ir_op_is(ir_op(graph, id), IR_IS_COMMUTATIVE)) return;
    // Which of two NaNs a sum or product takes after depends on the order.
    if (type_is_floating(ir_type(graph, id)) || is_number(graph, ir_input(graph, id, 1))) return;
    if (fold_load(selector, id, 0, false)) swap_inputs(graph, id);
}

static bool is_overflow_test(IrOp op) {
    return op == IR_ADD_OVERFLOWS || op == IR_SUB_OVERFLOWS || op == IR_MUL_OVERFLOWS;
}

// Folds a node whose instruction says in the flags whether its result is zero.
static bool fold_flags(Selector *selector, NodeId user) {
    NodeId id = ir_input(selector->graph, user, 0);
    IrOp op = ir_op(selector->graph, id);
    return (op == IR_AND || is_overflow_test(op)) && is_private(selector, id) && fold(selector, user, 0);
}

// Whether the constant is one that the load could give, and fits in an instruction.
static bool can_be_loaded(const Node *load, int64_t constant) {
    BasicType type = loaded_type(load);
    return type == T_REF || type == T_BOOLEAN ? constant == 0 : constant == type_narrow(type, (int32_t)constant);
}

static void select_compare(Selector *selector, NodeId id) {
    const Graph *graph = selector->graph;
    NodeId left = ir_input(graph, id, 0), right = ir_input(graph, id, 1);
    if (type_is_floating(ir_type(graph, left))) return;
    bool is_equality = ir_node(graph, id)->mode <= COND_NE;
    if (is_equality && ir_is_value(graph, right, 0) && fold_flags(selector, id)) return;
    bool as_stored =
        is_equality && is_number(graph, right) && can_be_loaded(ir_node(graph, left), ir_node(graph, right)->constant);
    if (!fold_load(selector, id, 1, false)) fold_load(selector, id, 0, as_stored);
}

static void fold_condition(Selector *selector, NodeId user) {
    if (ir_op(selector->graph, ir_input(selector->graph, user, 0)) == IR_COMPARE)
        select_compare(selector, fold(selector, user, 0));
    else if (!fold_flags(selector, user))
        fold_load(selector, user, 0, true);
}

// Whether two shift counts add up to a multiple of the type's width.
static bool add_up_to_a_turn(const Graph *graph, NodeId count, NodeId other, BasicType type) {
    const int64_t mask = (8 << type_shift(type)) - 1;
    if (ir_is_constant(graph, count) && ir_is_constant(graph, other))
        return ((ir_node(graph, count)->constant + ir_node(graph, other)->constant) & mask) == 0;
    if (ir_op(graph, other) == IR_NEG) return ir_input(graph, other, 0) == count;
    if (ir_op(graph, other) != IR_SUB || ir_input(graph, other, 1) != count) return false;
    const NodeId whole = ir_input(graph, other, 0);
    return ir_is_constant(graph, whole) && (ir_node(graph, whole)->constant & mask) == 0;
}

// An OR with two folded shifts is a rotation by its first one.
static bool fold_rotation(Selector *selector, NodeId id) {
    Graph *graph = selector->graph;
    NodeId first = ir_input(graph, id, 0), second = ir_input(graph, id, 1);
    IrOp a = ir_op(graph, first), b = ir_op(graph, second);
    if (!((a == IR_SHL && b == IR_USHR) || (a == IR_USHR && b == IR_SHL)) ||
        ir_input(graph, first, 0) != ir_input(graph, second, 0) ||
        !add_up_to_a_turn(graph, ir_input(graph, first, 1), ir_input(graph, second, 1), ir_type(graph, id)))
        return false;
    fold(selector, id, 0);
    fold(selector, id, 1);
    return true;
}

static void select_node(Selector *selector, NodeId id) {
    const Graph *graph = selector->graph;
    bool is_floating = type_is_floating(ir_type(graph, id));
    selector->root = id;
    switch (ir_op(graph, id)) {
    case IR_GUARD:
    case IR_BRANCH:
    case IR_SELECT: fold_condition(selector, id); break;
    case IR_COMPARE: select_compare(selector, id); break;
    case IR_ADD:
        if (!is_floating) fold_sum(selector, id, false);
        if (!is_folded(graph, ir_input(graph, id, 0)) && !is_folded(graph, ir_input(graph, id, 1)))
            fold_right_operand(selector, id);
        break;
    case IR_OR:
        if (!fold_rotation(selector, id)) fold_right_operand(selector, id);
        break;
    case IR_DIV:
        if (is_floating) fold_right_operand(selector, id);
        break;
    case IR_SUB:
    case IR_MUL:
    case IR_AND:
    case IR_XOR: fold_right_operand(selector, id); break;
    default: fold_address(selector, id);
    }
}

// Whether the node, or one folded into it, reads or writes the first page if the object is null.
static bool faults_if_null(const Graph *graph, NodeId id, NodeId object) {
    const Node *node = ir_node(graph, id);
    if (node->op == IR_ARRAY_LENGTH || node->op == IR_CLASS_OF) return ir_input(graph, id, 0) == object;
    if (node->op == IR_LOAD || node->op == IR_STORE) {
        const Node *offset = ir_node(graph, ir_input(graph, id, 1));
        return ir_input(graph, id, 0) == object && offset->op == IR_CONSTANT && (uint64_t)offset->constant < PAGE_BYTES;
    }
    for (uint32_t i = 0; i < node->input_count; i++)
        if (is_folded(graph, ir_input(graph, id, i)) && faults_if_null(graph, ir_input(graph, id, i), object))
            return true;
    return false;
}

static bool cannot_fault(const Graph *graph, NodeId id) {
    if (!ir_op_is(ir_op(graph, id), IR_IS_PURE)) return false;
    for (uint32_t i = 0; i < ir_node(graph, id)->input_count; i++)
        if (is_folded(graph, ir_input(graph, id, i)) && !cannot_fault(graph, ir_input(graph, id, i))) return false;
    return true;
}

static void make_null_check_implicit(Graph *graph, NodeId guard) {
    NodeId test = ir_input(graph, guard, 0);
    if (ir_op(graph, test) != IR_COMPARE || ir_node(graph, test)->mode != COND_NE) return;
    NodeId object = ir_input(graph, test, 0), access = ir_node(graph, guard)->next;
    if (ir_type(graph, object) != T_REF || !ir_is_constant(graph, ir_input(graph, test, 1))) return;
    for (int moved = 0; moved < MAX_MOVE && cannot_fault(graph, access); moved++) access = ir_node(graph, access)->next;
    // The exit finds values where they are after the access, and these two may move some after their test.
    if (ir_op(graph, access) == IR_SELECT || ir_op(graph, access) == IR_COMPARE) return;
    if (!faults_if_null(graph, access, object)) return;
    Cursor cursor = ir_before(graph, access);
    ir_move(&cursor, guard);
    ir_node(graph, guard)->input_count = 0;
    COUNT("jit.implicit_null_checks");
}

void select_instructions(Graph *graph, bool checks_null_by_access) {
    Selector selector = {graph, {count_uses(graph), graph->nodes.count, graph->nodes.count}};
    for (uint32_t i = graph->order.count; i-- > 0;) {
        BlockId block = graph->order.items[i];
        for (NodeId id = ir_block(graph, block)->last; id; id = ir_node(graph, id)->previous)
            select_node(&selector, id);
        if (!checks_null_by_access) continue;
        IR_EACH_NODE (id, graph, block)
            if (ir_op(graph, id) == IR_GUARD && ir_node(graph, id)->input_count) make_null_check_implicit(graph, id);
    }
    vec_free(&selector.uses);
}
