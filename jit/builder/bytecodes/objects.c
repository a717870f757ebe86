// Allocation, array elements and type tests.
#include "runtime/objects/objects.h"
#include "jit/builder/bytecodes/bytecodes.h"
#include "jit/passes/passes.h"
#include "runtime/code/slow_paths.h"
#include "runtime/objects/boxes.h"
#include "runtime/threads/thread.h"

// A cast tests first for up to this many classes, if they have this share of its operands.
enum { MAX_USUAL_CLASSES = 2 };
#define USUAL_SHARE 0.85F

NodeId build_instance_allocation(Builder *builder, Class *klass) {
    compilation_mention_class(builder->compilation, klass);
    Node shape = {.op = IR_NEW_INSTANCE, .type = T_REF, .constant = (intptr_t)klass, .aux = klass->layout.size};
    shape.stamp = exact_stamp(klass);
    shape.state = build_state_before(builder);
    shape.unwind = path_unwind(builder);
    return build_node(builder, shape, NULL, 0);
}

NodeId build_new(Builder *builder, const Instruction *instruction) {
    Class *klass = build_class_entry(builder, instruction->index);
    if (!klass) return build_unresolved(builder);
    if (!class_is_instantiable(klass)) build_deoptimize(builder, TRAP_INTERPRET);
    build_initialization_check(builder, klass);
    return build_instance_allocation(builder, klass);
}

bool build_box(Builder *builder, const Call *call, NodeId *result) {
    const Method *target = call->target;
    Class *klass = target->holder;
    if (!class_has_box_cache(klass) || target->name != SYMBOL("valueOf") || target->argument_types[0] == T_REF ||
        !pass_is_enabled("boxes"))
        return false;
    Object *cache = box_cache(klass);
    if (!cache) return false;
    premises_note_box_cache(builder->compilation, klass, cache);
    inlining_log(builder, call, "box");
    Node shape = {.op = IR_BOX, .type = T_REF, .stamp = exact_stamp(klass), .unwind = path_unwind(builder)};
    shape.aux = alias_of_field(class_declared_field(klass, SYMBOL("value"), NULL));
    shape.state = build_state_before(builder);
    NodeId number = build_narrow(builder, target->argument_types[0], call->arguments[0]);
    *result = BUILD(builder, shape, number, build_object(builder, cache));
    return true;
}

NodeId build_has_finalizer(Builder *builder, NodeId object) {
    return build_class_field(builder, build_class_of(builder, object), T_BOOLEAN, offsetof(Class, has_finalizer));
}

void build_finalizer_registration(Builder *builder, NodeId object) {
    NodeId has_finalizer = build_has_finalizer(builder, object);
    if (!value_is_constant(builder, has_finalizer) && !scope_has_trapped(builder->scope, TRAP_INTRINSIC)) {
        build_guard(builder, build_compare(builder, COND_EQ, has_finalizer, build_int(builder, 0)), TRAP_INTRINSIC);
        return;
    }
    Merge done = {0};
    Path without = path_fork(builder, has_finalizer, UNLIKELY_PROBABILITY);
    Node shape = {
        .op = IR_SLOW_CALL, .constant = (intptr_t)slow_register_finalizer, .state = build_state_after(builder)};
    build_throwing(builder, shape, NODES(object));
    merge_add(builder, &done, 0);
    builder->path = without;
    merge_add(builder, &done, 0);
    merge_finish(builder, &done);
}

NodeId build_array_allocation(Builder *builder, NodeId array_class, BasicType element_type, NodeId length) {
    Class *klass = element_type == T_REF ? value_class(builder, array_class) : known.arrays[element_type];
    Node shape = {.op = IR_NEW_ARRAY, .type = T_REF, .mode = element_type};
    shape.stamp = klass ? exact_stamp(klass) : (Stamp){known.arrays[T_REF], .is_non_null = true};
    shape.state = build_state_before(builder);
    shape.unwind = path_unwind(builder);
    return BUILD(builder, shape, array_class, length);
}

NodeId build_newarray(Builder *builder, const Instruction *instruction) {
    const Class *component = instruction->opcode == OP_NEWARRAY ? known.primitives[instruction->value]
                                                                : build_class_entry(builder, instruction->index);
    Class *klass = component ? component->array_class : NULL;
    if (!klass) return build_unresolved(builder);
    NodeId length = path_operand(builder, 0);
    build_check(builder, build_compare(builder, COND_GE, length, build_int(builder, 0)), TRAP_SIZE_CHECK, length, 0);
    return build_array_allocation(builder, build_class(builder, klass), klass->element_type, length);
}

static void store_element(Builder *builder, BasicType type, NodeId array, NodeId index, NodeId value) {
    BUILD(builder, ((Node){.op = IR_STORE_ELEMENT, .mode = type, .aux = alias_of_elements(type)}), array, index, value);
}

// Whether all lengths but the last are constants, and so small that each array can have an allocation of its own.
static bool has_few_arrays(Builder *builder, int dimensions) {
    enum { MOST_INNERMOST_ARRAYS = 8 };
    int64_t count = 1;
    for (int i = 0; i < dimensions - 1 && count > 0 && count <= MOST_INNERMOST_ARRAYS; i++) {
        NodeId length = path_operand(builder, i);
        count *= value_is_constant(builder, length) ? value_node(builder, length)->constant : 0;
    }
    return dimensions <= 3 && count > 0 && count <= MOST_INNERMOST_ARRAYS;
}

static NodeId build_nested_arrays(Builder *builder, Class *klass, int dimension, int dimensions) {
    NodeId length = path_operand(builder, dimension);
    NodeId array = build_array_allocation(builder, build_class(builder, klass), klass->element_type, length);
    for (int i = 0; dimension < dimensions - 1 && i < value_node(builder, length)->constant; i++)
        store_element(builder, T_REF, array, build_int(builder, i),
                      build_nested_arrays(builder, klass->component, dimension + 1, dimensions));
    return array;
}

NodeId build_multianewarray(Builder *builder, const Instruction *instruction) {
    Class *klass = build_class_entry(builder, instruction->index);
    if (!klass) return build_unresolved(builder);
    if (has_few_arrays(builder, instruction->value)) {
        NodeId last = path_operand(builder, instruction->value - 1);
        build_check(builder, build_compare(builder, COND_GE, last, build_int(builder, 0)), TRAP_SIZE_CHECK, last, 0);
        return path_is_alive(builder) ? build_nested_arrays(builder, klass, 0, instruction->value) : 0;
    }
    NodeId int_array = build_class(builder, known.arrays[T_INT]);
    NodeId lengths = build_array_allocation(builder, int_array, T_INT, build_int(builder, instruction->value));
    for (int i = 0; i < instruction->value; i++)
        store_element(builder, T_INT, lengths, build_int(builder, i), path_operand(builder, i));
    Node shape = {.op = IR_SLOW_CALL, .constant = (intptr_t)slow_new_multi_array, .state = build_state_before(builder)};
    build_throwing(builder, shape, NODES(build_class(builder, klass), lengths));
    return build_load_thread(builder, T_REF, offsetof(Thread, slow_result), exact_stamp(klass));
}

// Returns 0 unless this is an element of a @Stable array that has been set.
static NodeId fold_element(Builder *builder, BasicType type, NodeId array, NodeId index) {
    const MapEntry *stable = map_find(&builder->stable_arrays, array);
    if (!stable || !value_is_constant(builder, index)) return 0;
    uint64_t dimensions = stable->value;
    Object *object = value_object(builder, array);
    int64_t position = value_node(builder, index)->constant;
    if (alias_of_elements(object_class(object)->element_type) != alias_of_elements(type) || position < 0 ||
        position >= array_length(object))
        return 0;
    if (type == T_BYTE && !premises_allow_reading_text(builder->compilation, object)) return 0;
    NodeId value = build_folded_load(builder, object, sizeof(Array) + (position << type_shift(type)), type, true);
    if (value && dimensions > 1) map_insert(&builder->stable_arrays, value)->value = dimensions - 1;
    return value;
}

NodeId build_array_load(Builder *builder, BasicType type) {
    NodeId folded = fold_element(builder, type, path_operand(builder, 0), path_operand(builder, 1));
    if (folded) return folded;
    NodeId array = build_null_check(builder, path_operand(builder, 0));
    NodeId index = build_bounds_check(builder, path_operand(builder, 1), build_array_length(builder, array));
    Node shape = {.op = IR_LOAD_ELEMENT, .type = type_widened(type), .mode = type, .aux = alias_of_elements(type)};
    const Class *klass = value_stamp(builder, array).klass;
    if (type == T_REF && klass) shape.stamp = build_declared_stamp(builder, klass->component);
    NodeId value = BUILD(builder, shape, array, index);
    if (type == T_REF && value_is_constant(builder, index))
        origins_note_load(builder, array, (uint32_t)value_node(builder, index)->constant, value);
    return value;
}

NodeId build_is_assignable(Builder *builder, NodeId value, Class *klass) {
    if (stamp_is_instance(value_stamp(builder, value), klass) == VERDICT_TRUE) return build_int(builder, 1);
    return build_binary(builder, IR_OR, build_is_null(builder, value), build_instance_of(builder, value, klass));
}

static void check_store(Builder *builder, NodeId array, NodeId value) {
    if (value_is_zero(builder, value)) return;
    array = build_guess_class(builder, array);
    Stamp stamp = value_stamp(builder, array);
    if (stamp.is_exact && stamp.klass->element_type == T_REF) {
        build_check(builder, build_is_assignable(builder, value, stamp.klass->component), TRAP_STORE_CHECK, value, 0);
        return;
    }
    Merge done = {0};
    Path null = path_fork(builder, build_is_non_null(builder, value), 0.9F);
    value = build_cast(builder, value, NON_NULL_STAMP, 0);
    NodeId array_class = build_class_of(builder, array);
    NodeId component = build_load(builder, T_LONG, array_class, offsetof(Class, component), ALIAS_IMMUTABLE);
    NodeId fits =
        BUILD(builder, ((Node){.op = IR_IS_SUBTYPE, .type = T_INT}), build_class_of(builder, value), component);
    build_check(builder, fits, TRAP_STORE_CHECK, value, 0);
    merge_add(builder, &done, 0);
    builder->path = null;
    merge_add(builder, &done, 0);
    merge_finish(builder, &done);
}

// bastore serves byte and boolean arrays, and the second kind keeps only the lowest bit.
static NodeId narrow_for_bastore(Builder *builder, NodeId array, NodeId value) {
    const Class *klass = value_stamp(builder, array).klass;
    if (klass == known.arrays[T_BYTE]) return value;
    NodeId bit = build_narrow(builder, T_BOOLEAN, value);
    if (klass == known.arrays[T_BOOLEAN] || bit == value) return bit;
    NodeId is_boolean = build_has_class(builder, array, known.arrays[T_BOOLEAN]);
    return BUILD(builder, ((Node){.op = IR_SELECT, .type = T_INT}), is_boolean, bit, value);
}

void build_array_store(Builder *builder, BasicType type) {
    NodeId array = build_null_check(builder, path_operand(builder, 0));
    NodeId index = build_bounds_check(builder, path_operand(builder, 1), build_array_length(builder, array));
    NodeId value = path_operand(builder, 2);
    if (type == T_REF) check_store(builder, array, value);
    if (type == T_BYTE) value = narrow_for_bastore(builder, array, value);
    store_element(builder, type, array, index, value);
    if (type == T_REF && value_is_constant(builder, index))
        origins_note_store(builder, array, (uint32_t)value_node(builder, index)->constant, value);
}

static NodeId guess_operand_type(Builder *builder, NodeId value) {
    const Scope *scope = builder->scope;
    if (!value_stamp(builder, value).is_non_null) {
        if (!build_type_profile(builder, value).class_count || scope_has_trapped(scope, TRAP_NULL_SEEN) ||
            profile_saw_null(scope->method, scope->instruction->bci))
            return value;
        NodeId guard = build_guard(builder, build_is_non_null(builder, value), TRAP_NULL_SEEN);
        value = build_cast(builder, value, NON_NULL_STAMP, guard);
    }
    return build_guess_class(builder, value);
}

// A cast to an interface is mostly followed by a call that tests for the same few classes, and those are quicker to
// find than the interface.
static NodeId build_cast_condition(Builder *builder, NodeId value, Class *klass) {
    NodeId fits = build_is_assignable(builder, value, klass);
    if (value_node(builder, fits)->op != IR_INSTANCE_OF || klass->display_index < CLASS_DISPLAY_SIZE) return fits;
    TypeProfile types = build_type_profile(builder, value);
    float total = (float)types.others, share = 0;
    for (int i = 0; i < types.class_count; i++) total += (float)types.counts[i];
    NodeId is_usual = build_int(builder, 0);
    for (int i = 0; i < MIN(types.class_count, MAX_USUAL_CLASSES) && share < USUAL_SHARE; i++) {
        if (!class_is_subtype(types.classes[i], klass)) return fits;
        is_usual = build_binary(builder, IR_OR, is_usual, build_has_class(builder, value, types.classes[i]));
        share += (float)types.counts[i] / total;
    }
    return share < USUAL_SHARE ? fits : build_binary(builder, IR_OR, is_usual, fits);
}

NodeId build_type_test(Builder *builder, const Instruction *instruction) {
    NodeId value = path_operand(builder, 0);
    bool is_cast = instruction->opcode == OP_CHECKCAST;
    Class *klass = build_class_entry(builder, instruction->index);
    // Null passes without the class being resolved.
    if (!klass || value_is_zero(builder, value)) {
        build_guard(builder, build_is_null(builder, value), build_fallback_reason(builder, TRAP_UNRESOLVED));
        return build_zero(builder, is_cast ? T_REF : T_INT);
    }
    if (stamp_is_instance(value_stamp(builder, value), klass) == VERDICT_UNKNOWN)
        value = guess_operand_type(builder, value);
    build_resume_before_test(builder);
    if (!is_cast) return build_instance_of(builder, value, klass);
    NodeId fits = build_cast_condition(builder, value, klass);
    NodeId guard = build_check(builder, fits, TRAP_CLASS_CHECK, value, build_class(builder, klass));
    return build_cast(builder, value, (Stamp){klass}, guard);
}
