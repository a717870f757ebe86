// Intrinsics that make, copy and scan arrays, those behind strings included.
#include "jit/builder/intrinsics/intrinsics.h"
#include "jit/builder/intrinsics/leaves/leaves.h"

static NodeId element_bytes(Builder *builder, BasicType type, NodeId count) {
    NodeId wide = build_unary(builder, IR_ZERO_EXTEND, T_LONG, count);
    return build_binary(builder, IR_SHL, wide, build_int(builder, type_shift(type)));
}

static NodeId element_offset(Builder *builder, BasicType type, NodeId index) {
    return build_binary(builder, IR_ADD, element_bytes(builder, type, index), build_long(builder, sizeof(Array)));
}

// It marks no card, so references may go only into an array that has just been allocated.
static void copy_elements(Builder *builder, BasicType type, NodeId source, NodeId source_start, NodeId target,
                          NodeId target_start, NodeId count) {
    BUILD(builder, ((Node){.op = IR_COPY, .mode = type, .aux = alias_of_elements(type)}), target,
          element_offset(builder, type, target_start), source, element_offset(builder, type, source_start),
          element_bytes(builder, type, count));
}

// fill(array, value) and fill(array, from, to, value). LLVM does better with the loop itself.
bool intrinsic_fill(Expansion *expansion) {
    Builder *builder = expansion->builder;
    const NodeId *arguments = expansion->arguments;
    NodeId value = arguments[expansion->argument_count - 1];
    BasicType type = value_node(builder, value)->type;
    if (builder->compilation->tier != TIER_FAST || (type == T_REF && !value_is_zero(builder, value))) return false;
    if (type_is_floating(type)) value = build_unary(builder, IR_BITCAST, type == T_FLOAT ? T_INT : T_LONG, value);
    // Only bytecode that no compiler of Java writes can pass a boolean that is more than a bit.
    if (expansion->method->argument_types[expansion->argument_count - 1] == T_BOOLEAN)
        value = build_narrow(builder, T_BOOLEAN, value);
    NodeId bits = type == T_REF ? build_long(builder, 0) : build_unary(builder, IR_CONVERT, T_LONG, value);
    NodeId array = intrinsic_require_non_null(expansion, arguments[0]);
    bool is_whole = expansion->argument_count == 2;
    NodeId start = is_whole ? build_int(builder, 0) : arguments[1];
    NodeId end = is_whole ? build_array_length(builder, array) : arguments[2];
    intrinsic_call_leaf(expansion, leaf_fill, LEAF_WRITES, NODES(array, start, end, bits));
    return true;
}

static Class *primitive_array_class(const Builder *builder, NodeId value) {
    Class *klass = value_stamp(builder, value).klass;
    return klass && class_is_array(klass) && klass->element_type != T_REF ? klass : NULL;
}

static NodeId require_array_range(Expansion *expansion, NodeId array, Class *klass, NodeId start, NodeId count) {
    Builder *builder = expansion->builder;
    array = intrinsic_require_non_null(expansion, array);
    NodeId guard = intrinsic_require(expansion, build_has_class(builder, array, klass));
    array = build_cast(builder, array, exact_stamp(klass), guard);
    intrinsic_require_range(expansion, start, count, build_array_length(builder, array));
    return array;
}

bool intrinsic_arraycopy(Expansion *expansion) {
    Builder *builder = expansion->builder;
    const NodeId *arguments = expansion->arguments;
    NodeId source = arguments[0], source_start = arguments[1], target = arguments[2], target_start = arguments[3];
    NodeId count = arguments[4];
    Class *klass = primitive_array_class(builder, source);
    if (!klass) klass = primitive_array_class(builder, target);
    if (!klass) {
        intrinsic_call_leaf(expansion, leaf_arraycopy, LEAF_WRITES, arguments, expansion->argument_count);
        return true;
    }
    source = require_array_range(expansion, source, klass, source_start, count);
    target = require_array_range(expansion, target, klass, target_start, count);
    intrinsic_require_short(expansion, count, klass->element_type);
    copy_elements(builder, klass->element_type, source, source_start, target, target_start, count);
    return true;
}

bool intrinsic_clone_array(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId array = expansion->arguments[0], zero = build_int(builder, 0);
    const Class *klass = value_stamp(builder, array).klass;
    NodeId length = build_array_length(builder, array);
    intrinsic_require_short(expansion, length, klass->element_type);
    NodeId copy = build_array_allocation(builder, build_class_of(builder, array), klass->element_type, length);
    copy_elements(builder, klass->element_type, array, zero, copy, zero, length);
    build_fence(builder, ORDERING_RELEASE, copy);
    return intrinsic_give(expansion, copy);
}

static void require_class_byte(Expansion *expansion, NodeId klass, size_t offset, int expected) {
    Builder *builder = expansion->builder;
    NodeId byte = build_class_field(builder, klass, T_BYTE, offset);
    intrinsic_require(expansion, build_compare(builder, COND_EQ, byte, build_int(builder, expected)));
}

static void require_not_negative(Expansion *expansion, NodeId value) {
    intrinsic_require(expansion, build_compare(expansion->builder, COND_GE, value, build_int(expansion->builder, 0)));
}

static bool is_class_of(const Builder *builder, NodeId klass, NodeId object) {
    const Graph *graph = builder->graph;
    Stamp stamp = value_stamp(builder, object);
    if (ir_op(graph, klass) != IR_CLASS_OF) return stamp.is_exact && stamp.klass == value_class(builder, klass);
    return ir_uncast(graph, ir_input(graph, klass, 0)) == ir_uncast(graph, object);
}

// copyOf(original, length, type) and copyOfRange(original, from, to, type).
bool intrinsic_copy_of(Expansion *expansion) {
    Builder *builder = expansion->builder;
    const NodeId *last = expansion->arguments + expansion->argument_count - 1;
    NodeId zero = build_int(builder, 0);
    NodeId original = intrinsic_require_non_null(expansion, expansion->arguments[0]);
    NodeId from = expansion->argument_count == 4 ? expansion->arguments[1] : zero;
    NodeId klass = build_class_of_mirror(builder, intrinsic_require_non_null(expansion, last[0]));
    NodeId length = build_binary(builder, IR_SUB, last[-1], from);
    NodeId available = build_binary(builder, IR_SUB, build_array_length(builder, original), from);
    NodeId count = build_binary(builder, IR_MIN, available, length);
    bool always_fits = value_class(builder, klass) == known.arrays[T_REF] || is_class_of(builder, klass, original);
    if (!always_fits) require_class_byte(expansion, klass, offsetof(Class, element_type), T_REF);
    require_not_negative(expansion, length);
    if (always_fits && from != zero)
        intrinsic_require_range(expansion, from, count, build_array_length(builder, original));
    if (always_fits)
        intrinsic_require_short(expansion, count, T_REF);
    else
        intrinsic_require(expansion, build_compare(builder, COND_LE, count, build_int(builder, MAX_CHECKED_AT_ONCE)));
    NodeId copy = build_array_allocation(builder, klass, T_REF, length);
    if (always_fits)
        copy_elements(builder, T_REF, original, from, copy, zero, count);
    else
        intrinsic_call_leaf(expansion, leaf_arraycopy, LEAF_WRITES, NODES(original, from, copy, zero, count));
    return intrinsic_give(expansion, copy);
}

// Its last two arguments are the component type and the length.
bool intrinsic_new_array(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId mirror = expansion->arguments[expansion->argument_count - 2];
    NodeId length = expansion->arguments[expansion->argument_count - 1];
    const Class *constant = value_class(builder, value_class_of_mirror(builder, mirror));
    Class *constant_array = constant ? constant->array_class : NULL;
    bool is_for_primitives = !method_is_static(expansion->method);
    if (constant ? !constant_array || (is_for_primitives && !constant->is_primitive) : is_for_primitives) return false;
    require_not_negative(expansion, length);
    if (constant_array) {
        NodeId klass = build_class(builder, constant_array);
        return intrinsic_give(expansion, build_array_allocation(builder, klass, constant_array->element_type, length));
    }
    NodeId component = build_class_of_mirror(builder, intrinsic_require_non_null(expansion, mirror));
    require_class_byte(expansion, component, offsetof(Class, is_primitive), false);
    NodeId klass = build_load(builder, T_LONG, component, offsetof(Class, array_class), ALIAS_ANY);
    intrinsic_require(expansion, build_compare(builder, COND_NE, klass, build_long(builder, 0)));
    return intrinsic_give(expansion, build_array_allocation(builder, klass, T_REF, length));
}

// A load that may touch anything stays behind the test that the object is an array.
bool intrinsic_array_length(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId array = intrinsic_require_non_null(expansion, expansion->arguments[0]);
    const Class *bound = value_stamp(builder, array).klass;
    if (bound && class_is_array(bound)) return intrinsic_give(expansion, build_array_length(builder, array));
    NodeId type = build_class_field(builder, build_class_of(builder, array), T_BYTE, offsetof(Class, element_type));
    intrinsic_require(expansion, build_compare(builder, COND_NE, type, build_int(builder, T_VOID)));
    return intrinsic_give(expansion, build_load(builder, T_INT, array, offsetof(Array, length), ALIAS_ANY));
}

bool intrinsic_check_index(Expansion *expansion) {
    Builder *builder = expansion->builder;
    if (scope_has_trapped(builder->scope, TRAP_INTRINSIC)) return false;
    NodeId index = expansion->arguments[0], length = expansion->arguments[1];
    if (value_node(builder, index)->type == T_LONG) {
        intrinsic_require(expansion, build_compare(builder, COND_GE, length, build_long(builder, 0)));
        intrinsic_require(expansion, build_compare(builder, COND_ULT, index, length));
        return intrinsic_give(expansion, index);
    }
    require_not_negative(expansion, length);
    return intrinsic_give(expansion, build_bounds_guard(builder, index, length, TRAP_INTRINSIC));
}

// toBytes(chars, start, count).
bool intrinsic_chars_to_bytes(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId start = expansion->arguments[1], count = expansion->arguments[2];
    NodeId chars = require_array_range(expansion, expansion->arguments[0], known.arrays[T_CHAR], start, count);
    intrinsic_require_short(expansion, count, T_CHAR);
    NodeId size = build_binary(builder, IR_SHL, count, build_int(builder, 1));
    NodeId bytes = build_array_allocation(builder, build_class(builder, known.arrays[T_BYTE]), T_BYTE, size);
    BUILD(builder, ((Node){.op = IR_COPY, .mode = T_CHAR, .aux = ALIAS_ANY}), bytes, build_long(builder, sizeof(Array)),
          chars, element_offset(builder, T_CHAR, start), element_bytes(builder, T_CHAR, count));
    return intrinsic_give(expansion, bytes);
}

// getChar(bytes, index) and putChar(bytes, index, value).
bool intrinsic_access_char(Expansion *expansion) {
    Builder *builder = expansion->builder;
    if (scope_has_trapped(builder->scope, TRAP_INTRINSIC)) return false;
    NodeId bytes = intrinsic_require_non_null(expansion, expansion->arguments[0]);
    NodeId length = build_binary(builder, IR_SHR, build_array_length(builder, bytes), build_int(builder, 1));
    NodeId offset =
        element_offset(builder, T_CHAR, build_bounds_guard(builder, expansion->arguments[1], length, TRAP_INTRINSIC));
    Node shape = {.op = IR_LOAD, .type = T_INT, .mode = T_CHAR, .aux = alias_of_elements(T_BYTE)};
    if (expansion->method->result_type != T_VOID)
        return intrinsic_give(expansion, BUILD(builder, shape, bytes, offset));
    shape.op = IR_STORE;
    shape.type = T_VOID;
    BUILD(builder, shape, bytes, offset, expansion->arguments[2]);
    return true;
}
