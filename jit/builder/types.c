// What the builder knows of references: from declarations, from tests that have passed, and from the profile.
#include "jit/builder/builder.h"
#include "runtime/classes/resolve.h"

static bool is_made_of_interface(const Class *klass) {
    return class_is_array(klass) ? is_made_of_interface(klass->component) : class_is_interface(klass);
}

// The verifier lets any reference pass for an interface, so a declared one says nothing.
Stamp build_declared_stamp(Builder *builder, Class *klass) {
    if (!klass || klass->is_primitive || class_is_interface(klass)) return (Stamp){0};
    if (is_made_of_interface(klass)) klass = known.arrays[T_REF];
    compilation_mention_class(builder->compilation, klass);
    return (Stamp){klass, .is_exact = class_is_leaf(klass)};
}

Stamp build_descriptor_stamp(Builder *builder, Class *from, const char *descriptor) {
    Class *klass = outline_descriptor_class(from, descriptor);
    premises_note_visible(builder->compilation, from, klass);
    return build_declared_stamp(builder, klass);
}

Class *build_class_entry(Builder *builder, uint32_t index) {
    Class *holder = builder->scope->method->holder, *klass = resolve_class_quietly(holder, index);
    if (klass) premises_note_class_entry(builder->compilation, holder, index, klass);
    return klass;
}

// Only the values that `cast` was made from are replaced: another cast of the same object may depend on other checks.
static void put_in_frame(Builder *builder, NodeId cast) {
    int count = scope_first_lock(builder->scope);
    for (NodeId older = cast; value_node(builder, older)->op == IR_CAST;) {
        older = ir_input(builder->graph, older, 0);
        for (int i = 0; i < count; i++)
            if (builder->path.slots[i] == older) builder->path.slots[i] = cast;
    }
}

NodeId build_cast(Builder *builder, NodeId value, Stamp stamp, NodeId guard) {
    if (!path_is_alive(builder) || ir_op_is(value_node(builder, value)->op, IR_IS_FLOATING)) return value;
    if (stamp.klass) compilation_mention_class(builder->compilation, stamp.klass);
    stamp.is_exact |= stamp.klass && class_is_leaf(stamp.klass);
    Node shape = {.op = IR_CAST, .type = T_REF, .stamp = stamp};
    NodeId cast = build_node(builder, shape, (NodeId[]){value, guard}, guard ? 2 : 1);
    put_in_frame(builder, cast);
    return cast;
}

// A test may have been made before the frame's copy of its object was last cast.
static void cast_in_frame(Builder *builder, NodeId object, Stamp stamp, NodeId guard) {
    NodeId uncast = ir_uncast(builder->graph, object);
    int count = builder->scope->method->max_locals + builder->path.depth;
    for (int i = 0; i < count; i++) {
        NodeId slot = builder->path.slots[i];
        if (slot && ir_uncast(builder->graph, slot) == uncast) build_cast(builder, slot, stamp, guard);
    }
}

static void learn_from_equality(Builder *builder, NodeId left, NodeId right, bool are_equal, NodeId guard) {
    const Node *node = value_node(builder, left);
    if (node->op == IR_CLASS_OF && value_class(builder, right) && are_equal)
        cast_in_frame(builder, ir_input(builder->graph, left, 0), exact_stamp(value_class(builder, right)), guard);
    else if (node->type == T_REF && value_is_zero(builder, right) && !are_equal)
        cast_in_frame(builder, left, NON_NULL_STAMP, guard);
    else if (node->type == T_INT && value_is_zero(builder, right))
        build_learn(builder, left, !are_equal, guard);
}

void build_learn(Builder *builder, NodeId condition, bool holds, NodeId guard) {
    if (!path_is_alive(builder)) return;
    Node node = *value_node(builder, condition);
    if (node.op == IR_INSTANCE_OF && holds) {
        Stamp stamp = {(Class *)node.constant, .is_non_null = true};
        cast_in_frame(builder, ir_input(builder->graph, condition, 0), stamp, guard);
    } else if (node.op == IR_COMPARE && (node.mode == COND_EQ || node.mode == COND_NE)) {
        NodeId left = ir_input(builder->graph, condition, 0), right = ir_input(builder->graph, condition, 1);
        bool are_equal = holds == (node.mode == COND_EQ);
        learn_from_equality(builder, left, right, are_equal, guard);
        learn_from_equality(builder, right, left, are_equal, guard);
    }
}

TypeProfile value_narrow_profile(const Builder *builder, NodeId value, TypeProfile seen) {
    TypeProfile possible = {.others = seen.others};
    const Class *bound = value_stamp(builder, value).klass;
    for (int i = 0; i < seen.class_count; i++) {
        if (bound && !class_is_subtype(seen.classes[i], bound)) continue;
        possible.classes[possible.class_count] = seen.classes[i];
        possible.counts[possible.class_count++] = seen.counts[i];
    }
    return possible;
}

TypeProfile build_type_profile(Builder *builder, NodeId value) {
    const Scope *scope = builder->scope;
    if (!scope->is_profiled) return (TypeProfile){0};
    return value_narrow_profile(builder, value, profile_types(scope->method, scope->instruction->bci));
}

NodeId build_guess_class(Builder *builder, NodeId object) {
    TypeProfile types = build_type_profile(builder, object);
    if (types.class_count != 1 || types.others || value_stamp(builder, object).is_exact ||
        scope_has_trapped(builder->scope, TRAP_TYPE_GUESS))
        return object;
    NodeId guard = build_guard(builder, build_has_class(builder, object, types.classes[0]), TRAP_TYPE_GUESS);
    return build_cast(builder, object, exact_stamp(types.classes[0]), guard);
}
