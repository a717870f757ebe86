// Adds nodes to the current path, and reads what is known of them.
#include "jit/builder/builder.h"
#include "runtime/objects/objects.h"

static bool is_visible_effect(IrOp op) {
    return ir_op_is(op, IR_IS_EFFECT) && !ir_op_is(op, IR_IS_EXIT) && op != IR_FENCE && op != IR_KEEP_ALIVE &&
           op != IR_WATCH;
}

NodeId build_node(Builder *builder, Node shape, const NodeId *inputs, uint32_t count) {
    if (!path_is_alive(builder)) return build_zero(builder, shape.type);
    NodeId node = ir_emit(&(Cursor){builder->graph, builder->path.block}, shape, inputs, count);
    if (is_visible_effect(shape.op)) builder->path.resume = 0;
    if (ir_op_is(shape.op, IR_IS_TERMINATOR)) builder->path.block = 0;
    return node;
}

NodeId build_unary(Builder *builder, IrOp op, BasicType type, NodeId value) {
    return BUILD(builder, ((Node){.op = op, .type = type}), value);
}

NodeId build_binary(Builder *builder, IrOp op, NodeId left, NodeId right) {
    return BUILD(builder, ((Node){.op = op, .type = value_node(builder, left)->type}), left, right);
}

NodeId build_compare(Builder *builder, Condition condition, NodeId left, NodeId right) {
    return BUILD(builder, ((Node){.op = IR_COMPARE, .type = T_INT, .mode = condition}), left, right);
}

NodeId build_narrow(Builder *builder, BasicType type, NodeId value) {
    if (type_widened(type) == type) return value;
    return BUILD(builder, ((Node){.op = IR_NARROW, .type = T_INT, .mode = type}), value);
}

NodeId build_load(Builder *builder, BasicType type, NodeId base, int64_t offset, uint32_t alias) {
    Node shape = {.op = IR_LOAD, .type = type_widened(type), .mode = type, .aux = alias};
    return BUILD(builder, shape, base, build_long(builder, offset));
}

NodeId build_load_thread(Builder *builder, BasicType type, size_t offset, Stamp stamp) {
    Node shape = {.op = IR_LOAD_THREAD, .type = type, .mode = type, .aux = ALIAS_THREAD, .constant = (int64_t)offset};
    shape.stamp = stamp;
    return build_node(builder, shape, NULL, 0);
}

NodeId build_leaf(Builder *builder, const void *function, LeafEffect effect, BasicType type, const NodeId *arguments,
                  uint32_t count) {
    Node shape = {.op = IR_LEAF_CALL, .type = type, .mode = effect, .constant = (intptr_t)function};
    return build_node(builder, shape, arguments, count);
}

void build_fence(Builder *builder, Ordering ordering, NodeId object) {
    build_node(builder, (Node){.op = IR_FENCE, .ordering = ordering}, &object, object != 0);
}

NodeId build_int(Builder *builder, int32_t value) {
    return ir_constant(builder->graph, T_INT, value);
}

NodeId build_long(Builder *builder, int64_t value) {
    return ir_constant(builder->graph, T_LONG, value);
}

NodeId build_zero(Builder *builder, BasicType type) {
    return type == T_VOID ? 0 : ir_constant(builder->graph, type_widened(type), 0);
}

NodeId build_constant(Builder *builder, BasicType type, Value value) {
    if (type == T_REF) return build_object(builder, value.ref);
    return ir_constant(builder->graph, type_widened(type), type_slots(type) == 2 ? value.j : value.i);
}

NodeId build_object(Builder *builder, Object *object) {
    if (!object) return build_zero(builder, T_REF);
    compilation_mention_class(builder->compilation, object_class(object));
    return ir_object(builder->graph, compilation_add_object(builder->compilation, object), object_class(object));
}

NodeId build_folded_load(Builder *builder, Object *object, size_t offset, BasicType type, bool is_stable) {
    const Value value = object_get(object, offset, type);
    if (is_stable && (type == T_REF ? !value.ref : !premise_bits(type, value))) return 0;
    premises_note_read(builder->compilation, object, offset, type, value);
    return build_constant(builder, type, value);
}

NodeId build_class(Builder *builder, Class *klass) {
    compilation_mention_class(builder->compilation, klass);
    return ir_address(builder->graph, klass);
}

NodeId build_method(Builder *builder, Method *method) {
    compilation_mention_class(builder->compilation, method->holder);
    return ir_address(builder->graph, method);
}

NodeId build_is_null(Builder *builder, NodeId value) {
    return build_compare(builder, COND_EQ, value, build_zero(builder, T_REF));
}

NodeId build_is_non_null(Builder *builder, NodeId value) {
    return build_compare(builder, COND_NE, value, build_zero(builder, T_REF));
}

NodeId build_instance_of(Builder *builder, NodeId value, Class *klass) {
    compilation_mention_class(builder->compilation, klass);
    return BUILD(builder, ((Node){.op = IR_INSTANCE_OF, .type = T_INT, .constant = (intptr_t)klass}), value);
}

NodeId build_class_of(Builder *builder, NodeId object) {
    return build_unary(builder, IR_CLASS_OF, T_LONG, object);
}

NodeId build_has_class(Builder *builder, NodeId object, Class *klass) {
    return build_compare(builder, COND_EQ, build_class_of(builder, object), build_class(builder, klass));
}

NodeId build_array_length(Builder *builder, NodeId array) {
    const Object *constant = value_object(builder, array);
    if (constant && class_is_array(object_class(constant))) return build_int(builder, array_length(constant));
    return build_unary(builder, IR_ARRAY_LENGTH, T_INT, array);
}

NodeId build_class_of_mirror(Builder *builder, NodeId mirror) {
    NodeId klass = value_class_of_mirror(builder, mirror);
    return klass ? klass : build_load(builder, T_LONG, mirror, OFFSET(Class, vmclass), ALIAS_IMMUTABLE);
}

NodeId build_mirror(Builder *builder, NodeId klass) {
    const Class *constant = value_class(builder, klass);
    if (constant) return build_object(builder, class_mirror(constant));
    NodeId address = build_binary(builder, IR_ADD, klass, build_long(builder, offsetof(Class, layout.mirror)));
    NodeId mirror =
        BUILD(builder, ((Node){.op = IR_LOAD_ROOT, .type = T_REF, .stamp = exact_stamp(known.Class)}), address);
    if (path_is_alive(builder)) map_insert(&builder->mirror_classes, mirror)->value = klass;
    return mirror;
}

NodeId build_class_field(Builder *builder, NodeId klass, BasicType type, size_t offset) {
    const Class *constant = value_class(builder, klass);
    if (constant) return build_int(builder, object_get((const Object *)constant, offset, type).i);
    return build_load(builder, type, klass, (int64_t)offset, ALIAS_IMMUTABLE);
}

Object *value_object(const Builder *builder, NodeId value) {
    const Node *node = value_node(builder, ir_uncast(builder->graph, value));
    return node->op == IR_OBJECT ? *builder->compilation->objects.items[node->constant] : NULL;
}

Class *value_class(const Builder *builder, NodeId value) {
    const Node *node = value_node(builder, value);
    return node->op == IR_ADDRESS ? (Class *)node->constant : NULL;
}

NodeId value_class_of_mirror(Builder *builder, NodeId mirror) {
    const Object *constant = value_object(builder, mirror);
    if (constant) return object_class(constant) == known.Class ? build_class(builder, mirror_class(constant)) : 0;
    const MapEntry *entry = map_find(&builder->mirror_classes, ir_uncast(builder->graph, mirror));
    return entry ? (NodeId)entry->value : 0;
}

Stamp value_stamp(const Builder *builder, NodeId value) {
    return value_node(builder, value)->stamp;
}
