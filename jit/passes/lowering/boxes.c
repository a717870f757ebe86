// A box that is really needed comes from its class's cache, or else is allocated.
#include "runtime/objects/boxes.h"
#include "jit/passes/lowering/expansion.h"

void expand_box(Expansion *expansion) {
    const Cursor *cursor = &expansion->cursor;
    Graph *graph = cursor->graph;
    const Node box = *ir_node(graph, expansion->node);
    Class *klass = box.stamp.klass;
    NodeId number = ir_input(graph, expansion->node, 0), cache = ir_input(graph, expansion->node, 1);
    BasicType type = ir_type(graph, number);
    NodeId index = ir_binary(cursor, IR_SUB, number, ir_constant(graph, type, box_least_cached(klass)));
    NodeId count = ir_unary(cursor, IR_CONVERT, type, ir_unary(cursor, IR_ARRAY_LENGTH, T_INT, cache));
    BlockId uncached = expansion_fork(expansion, ir_compare(cursor, COND_UGE, index, count), 0.5F);
    ir_node(graph, expansion->result)->stamp = box.stamp;
    Node load = {
        .op = IR_LOAD_ELEMENT, .type = T_REF, .mode = T_REF, .aux = ALIAS_ELEMENTS + T_REF, .stamp = box.stamp};
    expansion_yield(expansion, IR_EMIT(cursor, load, cache, ir_unary(cursor, IR_CONVERT, T_INT, index)));

    expansion_continue_in(expansion, uncached);
    Node allocation = {.op = IR_NEW_INSTANCE,
                       .type = T_REF,
                       .constant = (intptr_t)klass,
                       .aux = klass->layout.size,
                       .state = box.state,
                       .unwind = box.unwind};
    NodeId object = ir_insert(cursor, allocation, NULL, 0);
    const Field *field = box_field(&box);
    IR_EMIT(cursor, ((Node){.op = IR_STORE, .mode = field->type, .aux = box.aux}), object,
            ir_constant(graph, T_LONG, field->offset), number);
    IR_EMIT(cursor, ((Node){.op = IR_FENCE, .ordering = ORDERING_RELEASE}), object);
    expansion_yield(expansion, object);
}
