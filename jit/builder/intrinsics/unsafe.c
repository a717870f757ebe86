// Unsafe's accesses and fences. An access is described by its method's name, such as getAndSet-Int-Acquire.
#include "jit/builder/intrinsics/intrinsics.h"

#include <string.h>

typedef struct {
    IrOp op;
    bool gives_success; // Rather than the old value.
    BasicType type;
    Ordering ordering;
} Access;

static bool skip(const char **name, const char *part) {
    bool found = strncmp(*name, part, strlen(part)) == 0;
    if (found) *name += strlen(part);
    return found;
}

static bool parse_verb(const char **name, Access *access) {
    static const struct {
        const char *text;
        IrOp op;
        bool gives_success;
    } verbs[] = {
        {"getAndAdd", IR_FETCH_ADD},
        {"getAndSet", IR_EXCHANGE},
        {"get", IR_LOAD},
        {"put", IR_STORE},
        {"compareAndExchange", IR_COMPARE_EXCHANGE},
        {"compareAndSet", IR_COMPARE_EXCHANGE, true},
        {"weakCompareAndSet", IR_COMPARE_EXCHANGE, true},
    };
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (!skip(name, verbs[i].text)) continue;
        *access = (Access){verbs[i].op, verbs[i].gives_success};
        return true;
    }
    return false;
}

static bool parse_access(const char *name, Access *access) {
    static const char *const types[T_COUNT] = {
        [T_REF] = "Reference", [T_BOOLEAN] = "Boolean", [T_CHAR] = "Char", [T_FLOAT] = "Float", [T_DOUBLE] = "Double",
        [T_BYTE] = "Byte",     [T_SHORT] = "Short",     [T_INT] = "Int",   [T_LONG] = "Long",
    };
    static const char *const orderings[] = {
        [ORDERING_PLAIN] = "Plain",     [ORDERING_OPAQUE] = "Opaque",     [ORDERING_ACQUIRE] = "Acquire",
        [ORDERING_RELEASE] = "Release", [ORDERING_VOLATILE] = "Volatile",
    };
    if (!parse_verb(&name, access)) return false;
    for (BasicType type = 0; type < T_COUNT && !access->type; type++)
        if (types[type] && skip(&name, types[type])) access->type = type;
    skip(&name, "Unaligned");
    for (size_t ordering = 0; ordering < COUNT_OF(orderings); ordering++)
        if (skip(&name, orderings[ordering])) access->ordering = (Ordering)ordering;
    if (*name || !access->type) return false;
    if (access->op == IR_LOAD || access->op == IR_STORE) return true;
    // The library builds the atomic operations on other types out of these.
    access->ordering = ORDERING_VOLATILE;
    return access->type == T_INT || access->type == T_LONG || access->type == T_REF;
}

static const Field *declared_field_at(const Class *klass, int64_t offset, BasicType type, bool is_static) {
    for (uint32_t i = 0; i < klass->field_count; i++) {
        const Field *field = &klass->fields[i];
        if (field->offset == offset && field->type == type && is_static == !!(field->access & ACC_STATIC)) return field;
    }
    return NULL;
}

// The field that an access certainly means, or NULL.
static const Field *find_field(Builder *builder, NodeId base, NodeId offset, BasicType type) {
    if (!value_is_constant(builder, offset)) return NULL;
    int64_t position = value_node(builder, offset)->constant;
    const Class *holder = value_class(builder, value_class_of_mirror(builder, base));
    const Field *field = holder ? declared_field_at(holder, position, type, true) : NULL;
    for (const Class *klass = value_stamp(builder, base).klass; klass && !field; klass = klass->super)
        field = declared_field_at(klass, position, type, false);
    return field;
}

// A load that may touch anything stays behind the checks before it. A store stays in place whatever it touches.
static uint32_t find_alias(Builder *builder, const Access *access, NodeId base, const Field *field) {
    if (field) return alias_of_field(field);
    if (value_node(builder, base)->type != T_REF) return ALIAS_OFF_HEAP;
    const Class *klass = value_stamp(builder, base).klass;
    bool is_element = klass && class_is_array(klass) && (klass->element_type == T_REF) == (access->type == T_REF);
    return is_element && access->op != IR_LOAD ? alias_of_elements(klass->element_type) : ALIAS_ANY;
}

// `base` is a reference that is not null, or an address.
static NodeId build_access(Expansion *expansion, const Access *access, NodeId base, NodeId offset) {
    Builder *builder = expansion->builder;
    const Field *field =
        value_node(builder, base)->type == T_REF ? find_field(builder, base, offset, access->type) : NULL;
    if (field && access->op == IR_LOAD) return build_field_load(builder, base, field, access->ordering);
    // Any byte but zero is true, so booleans are read as bytes.
    BasicType mode = access->type == T_BOOLEAN && access->op == IR_LOAD ? T_BYTE : access->type;
    Node shape = {.op = access->op, .type = access->op == IR_STORE ? T_VOID : type_widened(mode), .mode = mode};
    shape.ordering = access->ordering;
    shape.aux = find_alias(builder, access, base, field);
    NodeId inputs[4] = {base, offset};
    for (int i = 3; i < expansion->argument_count; i++) inputs[i - 1] = expansion->arguments[i];
    NodeId result = build_node(builder, shape, inputs, expansion->argument_count - 1);
    if (access->op == IR_STORE) return 0;
    if (access->type == T_BOOLEAN) return build_compare(builder, COND_NE, result, build_int(builder, 0));
    return access->gives_success ? build_compare(builder, COND_EQ, result, inputs[2]) : result;
}

static int value_count(IrOp op) {
    if (op == IR_LOAD) return 0;
    return op == IR_COMPARE_EXCHANGE ? 2 : 1;
}

bool intrinsic_unsafe_access(Expansion *expansion) {
    Builder *builder = expansion->builder;
    Access access;
    // The unaligned accesses have overloads that take a byte order.
    if (!parse_access(expansion->method->name->text, &access) ||
        expansion->argument_count != 3 + value_count(access.op))
        return false;
    NodeId base = expansion->arguments[1], offset = expansion->arguments[2];
    if (access.type == T_REF)
        return intrinsic_give(expansion,
                              build_access(expansion, &access, intrinsic_require_non_null(expansion, base), offset));
    Merge done = {0};
    Path off_heap = path_fork(builder, build_is_non_null(builder, base), 0.5F);
    merge_add(builder, &done, build_access(expansion, &access, build_cast(builder, base, NON_NULL_STAMP, 0), offset));
    builder->path = off_heap;
    merge_add(builder, &done, build_access(expansion, &access, offset, build_long(builder, 0)));
    return intrinsic_give(expansion, merge_finish(builder, &done));
}

bool intrinsic_fence(Expansion *expansion) {
    build_fence(expansion->builder, (Ordering)expansion->detail, 0);
    return true;
}
