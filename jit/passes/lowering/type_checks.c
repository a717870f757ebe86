// Subtype checks and method selection, as class.h defines them. Only the first probe of a class's table of supertypes
// is inline; a collision there calls the runtime.
#include "jit/passes/lowering/expansion.h"
#include "runtime/classes/class.h"
#include "runtime/code/slow_paths.h"

_Static_assert(sizeof(Supertype) == 16, "The probe shifts by the log of this.");

static NodeId load_metadata(const Cursor *cursor, BasicType type, NodeId base, size_t offset) {
    return ir_load(cursor, type, base, (int64_t)offset, ALIAS_IMMUTABLE);
}

static NodeId element_address(const Cursor *cursor, NodeId base, NodeId index, int shift) {
    NodeId wide = ir_unary(cursor, IR_ZERO_EXTEND, T_LONG, index);
    return ir_binary(cursor, IR_ADD, base, ir_binary(cursor, IR_SHL, wide, ir_constant(cursor->graph, T_INT, shift)));
}

static NodeId first_probe(const Cursor *cursor, NodeId klass, NodeId super_id) {
    NodeId mask = load_metadata(cursor, T_INT, klass, offsetof(Class, supertype_mask));
    NodeId table = load_metadata(cursor, T_LONG, klass, offsetof(Class, supertypes));
    return element_address(cursor, table, ir_binary(cursor, IR_AND, mask, super_id), 4);
}

static NodeId call_leaf(const Cursor *cursor, BasicType type, const void *function, NodeId first, NodeId second) {
    Node shape = {.op = IR_LEAF_CALL, .type = type, .mode = LEAF_READS, .constant = (intptr_t)function};
    return IR_EMIT(cursor, shape, first, second);
}

static void search_supertypes(Expansion *expansion, NodeId klass, NodeId super, NodeId super_id) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    NodeId found = load_metadata(cursor, T_LONG, first_probe(cursor, klass, super_id), offsetof(Supertype, klass));
    expansion_yield_if(expansion, ir_compare(cursor, COND_EQ, found, super), ir_constant(graph, T_INT, 1), 0.6F);
    expansion_yield_if(expansion, ir_compare(cursor, COND_EQ, found, ir_constant(graph, T_LONG, 0)),
                       ir_constant(graph, T_INT, 0), 0.8F);
    expansion_yield(expansion, call_leaf(cursor, T_INT, leaf_is_subtype, klass, super));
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
    NodeId is_null = ir_compare(cursor, COND_EQ, object, ir_constant(graph, T_REF, 0));
    expansion_yield_if(expansion, is_null, ir_constant(graph, T_INT, 0), 0.1F);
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
    NodeId entry = first_probe(cursor, klass, ir_constant(graph, T_INT, method->holder->id));
    NodeId found = load_metadata(cursor, T_LONG, entry, offsetof(Supertype, klass));
    NodeId is_missed = ir_compare(cursor, COND_NE, found, ir_address(graph, method->holder));
    BlockId search = expansion_fork(expansion, is_missed, 0.05F);
    expansion_yield(expansion, load_method(cursor, entry, offsetof(Supertype, methods), method));
    expansion_continue_in(expansion, search);
    expansion_yield(expansion, call_leaf(cursor, T_LONG, leaf_select_method, klass, ir_address(graph, method)));
}
