// Intrinsics that call the C functions in leaves/.
#include "jit/builder/intrinsics/intrinsics.h"
#include "jit/builder/intrinsics/leaves/leaves.h"
#include "runtime/classfile/descriptor.h"

#include <string.h>

// Tier 1 passes them in registers only.
enum { MAX_LEAF_ARGUMENTS = 6 };

static NodeId call_leaf(Expansion *expansion, const void *function, LeafEffect effect, BasicType type,
                        const NodeId *arguments, uint32_t count, bool may_decline) {
    Builder *builder = expansion->builder;
    NodeId result = build_leaf(builder, function, effect, type == T_REF ? T_REF : T_LONG, arguments, count);
    NodeId is_done = type == T_REF ? build_is_non_null(builder, result)
                                   : build_compare(builder, COND_NE, result, build_long(builder, LEAF_DECLINED));
    // A leaf may decline after it has written something. The call can then be repeated, but nothing before it can.
    if (effect == LEAF_WRITES) builder->path.resume = 0;
    if (may_decline)
        intrinsic_prefer(expansion, is_done);
    else
        intrinsic_require(expansion, is_done);
    if (effect == LEAF_WRITES) builder->path.resume = 0;
    if (type == T_VOID) return 0;
    return type == T_REF ? result
                         : build_unary(builder, type == T_DOUBLE ? IR_BITCAST : IR_CONVERT, type_widened(type), result);
}

NodeId intrinsic_call_leaf(Expansion *expansion, const void *function, LeafEffect effect, const NodeId *arguments,
                           uint32_t count) {
    return call_leaf(expansion, function, effect, T_INT, arguments, count, false);
}

static bool give_leaf_result(Expansion *expansion, LeafEffect effect) {
    return intrinsic_give(expansion,
                          call_leaf(expansion, (const void *)expansion->detail, effect, expansion->method->result_type,
                                    expansion->arguments, expansion->argument_count, false));
}

bool intrinsic_reading_leaf(Expansion *expansion) {
    return give_leaf_result(expansion, LEAF_READS);
}

bool intrinsic_writing_leaf(Expansion *expansion) {
    return give_leaf_result(expansion, LEAF_WRITES);
}

bool intrinsic_machine_leaf(Expansion *expansion) {
    Builder *builder = expansion->builder;
    const MachineLeaf *leaf = (const MachineLeaf *)expansion->detail;
    const Method *method = expansion->method;
    if (!build_is_initialized(builder, method->holder) || !premises_prepare(builder->compilation, leaf->prepare))
        return false;
    NodeId *arguments = arena_array(builder->arena, NodeId, COUNT_OF(leaf->fields) + expansion->argument_count);
    uint32_t count = 0;
    for (; count < COUNT_OF(leaf->fields) && leaf->fields[count]; count++) {
        const Field *field = class_declared_field(method->holder, symbol_from(leaf->fields[count]), NULL);
        if (!field) return false;
        NodeId owner =
            field->access & ACC_STATIC ? build_object(builder, class_mirror(method->holder)) : expansion->arguments[0];
        arguments[count] = build_field_load(builder, owner, field, ORDERING_PLAIN);
    }
    const bool skips_receiver = (count || leaf->skips_receiver) && !method_is_static(method);
    for (int i = skips_receiver; i < expansion->argument_count && count < MAX_LEAF_ARGUMENTS; i++)
        arguments[count++] = expansion->arguments[i];
    NodeId result = call_leaf(expansion, leaf->function, leaf->writes ? LEAF_WRITES : LEAF_READS, method->result_type,
                              arguments, count, leaf->may_decline);
    if (method->result_type != T_REF) return intrinsic_give(expansion, result);
    Stamp stamp = build_descriptor_stamp(builder, method->holder, strchr(method->descriptor->text, ')') + 1);
    stamp.is_non_null = true;
    return intrinsic_give(expansion, build_cast(builder, result, stamp, 0));
}

// BigDecimal.createAndStripZerosToMatchScale(number, scale, preferredScale) makes a division for each zero. It is
// called here with the zeros already gone.
bool intrinsic_strip_zeros(Expansion *expansion) {
    Builder *builder = expansion->builder;
    if (!premises_prepare(builder->compilation, leaf_big_count_decimal_zeros.prepare)) return false;
    NodeId number = expansion->arguments[0], scale = build_unary(builder, IR_CONVERT, T_LONG, expansion->arguments[1]);
    NodeId least_scale = build_binary(builder, IR_MAX, expansion->arguments[2], build_long(builder, INT32_MIN));
    NodeId most = build_binary(builder, IR_SUB, scale, least_scale);
    NodeId count = build_leaf(builder, leaf_big_count_decimal_zeros.function, LEAF_READS, T_LONG, NODES(number, most));
    intrinsic_prefer(expansion, build_compare(builder, COND_NE, count, build_long(builder, 0)));
    NodeId arguments[] = {
        call_leaf(expansion, leaf_big_without_decimal_zeros.function, LEAF_WRITES, T_REF, NODES(number, count), true),
        build_unary(builder, IR_CONVERT, T_INT, build_binary(builder, IR_SUB, scale, count)), expansion->arguments[2]};
    Call call = {(Method *)expansion->method, arguments, COUNT_OF(arguments)};
    return intrinsic_give(expansion, build_plain_call(builder, &call, build_method(builder, call.target)));
}
