// Subtype checks and method selection, as class.h defines them. None of them calls the runtime: the search of a class's
// table of supertypes is a loop that nearly always ends at its first entry.
#include "jit/passes/lowering/expansion.h"
#include "runtime/classes/class.h"

_Static_assert(sizeof(Supertype) == 16, "The probe shifts by the log of this.");

#define COLLISION_PROBABILITY 0.02F

static NodeId load_metadata(const Cursor *cursor, BasicType type, NodeId base, size_t offset) {
    return ir_load(cursor, type, base, (int64_t)offset, ALIAS_IMMUTABLE);
}

static NodeId element_address(const Cursor *cursor, NodeId base, NodeId index, int shift) {
    NodeId wide = ir_unary(cursor, IR_ZERO_EXTEND, T_LONG, index);
    return ir_binary(cursor, IR_ADD, base, ir_binary(cursor, IR_SHL, wide, ir_constant(cursor->graph, T_INT, shift)));
}

static NodeId supertype_entry(const Cursor *cursor, NodeId klass, NodeId index) {
    NodeId mask = load_metadata(cursor, T_INT, klass, offsetof(Class, supertype_mask));
    NodeId table = load_metadata(cursor, T_LONG, klass, offsetof(Class, supertypes));
    return element_address(cursor, table, ir_binary(cursor, IR_AND, index, mask), 4);
}

static NodeId is_nonzero(const Cursor *cursor, NodeId address) {
    return ir_compare(cursor, COND_NE, address, ir_constant(cursor->graph, T_LONG, 0));
}

static void search_supertypes(Expansion *expansion, NodeId klass, NodeId super, NodeId super_id) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    NodeId index = expansion_open_loop(expansion, super_id);
    NodeId found = load_metadata(cursor, T_LONG, supertype_entry(cursor, klass, index), offsetof(Supertype, klass));
    expansion_yield_if(expansion, ir_compare(cursor, COND_EQ, found, super), ir_constant(graph, T_INT, 1),
                       expansion->probability * (1 - COLLISION_PROBABILITY));
    expansion_repeat_if(expansion, index, is_nonzero(cursor, found), 0.2F);
    expansion_yield(expansion, ir_constant(graph, T_INT, 0));
}

static void test_known_supertype(Expansion *expansion, NodeId klass, const Class *super) {
    const Cursor *cursor = &expansion->cursor;
    NodeId wanted = ir_address(cursor->graph, super);
    if (class_is_leaf(super)) {
        expansion_yield(expansion, ir_compare(cursor, COND_EQ, klass, wanted));
    } else if (super->display_index < CLASS_DISPLAY_SIZE) {
        size_t offset = offsetof(Class, display) + super->display_index * sizeof(Class *);
        expansion_yield(expansion, ir_compare(cursor, COND_EQ, load_metadata(cursor, T_LONG, klass, offset), wanted));
    } else {
        search_supertypes(expansion, klass, wanted, ir_constant(cursor->graph, T_INT, super->id));
    }
}

void expand_instance_of(Expansion *expansion) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    NodeId object = ir_input(graph, expansion->node, 0);
    if (!expansion->is_null_known) {
        NodeId is_null = ir_compare(cursor, COND_EQ, object, ir_constant(graph, T_REF, 0));
        expansion_yield_if(expansion, is_null, ir_constant(graph, T_INT, 0), 0.2F * (1 - expansion->probability));
    }
    test_known_supertype(expansion, ir_unary(cursor, IR_CLASS_OF, T_LONG, object),
                         (const Class *)ir_node(graph, expansion->node)->constant);
}

void expand_is_subtype(Expansion *expansion) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    NodeId klass = ir_input(graph, expansion->node, 0), super = ir_input(graph, expansion->node, 1);
    if (ir_op(graph, super) == IR_ADDRESS) {
        test_known_supertype(expansion, klass, (const Class *)ir_node(graph, super)->constant);
        return;
    }
    NodeId index = load_metadata(cursor, T_INT, super, offsetof(Class, display_index));
    NodeId ancestor = load_metadata(cursor, T_LONG, element_address(cursor, klass, index, 3), offsetof(Class, display));
    expansion_yield_if(expansion, ir_compare(cursor, COND_EQ, ancestor, super), ir_constant(graph, T_INT, 1), 0.8F);
    expansion_yield_if(expansion, ir_compare(cursor, COND_NE, index, ir_constant(graph, T_INT, CLASS_DISPLAY_SIZE)),
                       ir_constant(graph, T_INT, 0), 0.3F);
    search_supertypes(expansion, klass, super, load_metadata(cursor, T_INT, super, offsetof(Class, id)));
}

static NodeId load_method(const Cursor *cursor, NodeId owner, size_t table_offset, const Method *method) {
    NodeId table = load_metadata(cursor, T_LONG, owner, table_offset);
    return load_metadata(cursor, T_LONG, table, method->table_index * sizeof(Method *));
}

// The guard that the builder puts right after a selection, to make sure that it has found a method. Otherwise 0.
static NodeId guard_of_selection(const Graph *graph, NodeId selection) {
    NodeId test = ir_node(graph, selection)->next, guard = ir_node(graph, test)->next;
    if (ir_op(graph, guard) != IR_GUARD || ir_input(graph, guard, 0) != test || ir_op(graph, test) != IR_COMPARE)
        return 0;
    bool is_found = ir_node(graph, test)->mode == COND_NE && ir_input(graph, test, 0) == selection &&
                    ir_is_value(graph, ir_input(graph, test, 1), 0);
    return is_found ? guard : 0;
}

static void select_interface_method(Expansion *expansion, NodeId klass, const Method *method) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    NodeId guard = guard_of_selection(graph, expansion->node);
    NodeId index = expansion_open_loop(expansion, ir_constant(graph, T_INT, method->holder->id));
    NodeId entry = supertype_entry(cursor, klass, index);
    NodeId found = load_metadata(cursor, T_LONG, entry, offsetof(Supertype, klass));
    NodeId is_missed = ir_compare(cursor, COND_NE, found, ir_address(graph, method->holder));
    BlockId missed = expansion_fork(expansion, is_missed, COLLISION_PROBABILITY);
    expansion_yield(expansion, load_method(cursor, entry, offsetof(Supertype, methods), method));
    expansion_continue_in(expansion, missed);
    expansion_repeat_if(expansion, index, is_nonzero(cursor, found), 1 - RARELY);
    if (!guard) {
        expansion_yield(expansion, ir_constant(graph, T_LONG, 0));
        return;
    }
    const Node *exit = ir_node(graph, guard);
    ir_insert(cursor, (Node){.op = IR_DEOPTIMIZE, .state = exit->state, .aux = exit->aux}, NULL, 0);
    ir_replace(graph, guard, 0);
}

void expand_select_method(Expansion *expansion) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    NodeId klass = ir_input(graph, expansion->node, 0);
    const Method *method = (const Method *)ir_node(graph, expansion->node)->constant;
    if (method->table_index == NO_TABLE_INDEX) {
        expansion_yield(expansion, ir_address(graph, method));
        return;
    }
    if (!class_is_interface(method->holder)) {
        expansion_yield(expansion, load_method(cursor, klass, offsetof(Class, vtable), method));
        return;
    }
    select_interface_method(expansion, klass, method);
}
