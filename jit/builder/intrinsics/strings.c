// Intrinsics for strings that are written in IR. Most others are leaf functions.
#include "jit/builder/intrinsics/intrinsics.h"
#include "jit/builder/intrinsics/leaves/leaves.h"

enum { WORD_BYTES = 8 };

// No pass hoists such a load above the tests of the length, since it is neither of a field nor of a checked element.
static NodeId load_word(Builder *builder, NodeId array, NodeId offset) {
    Node shape = {.op = IR_LOAD, .type = T_LONG, .mode = T_LONG, .aux = alias_of_elements(T_BYTE)};
    return BUILD(builder, shape, array, build_unary(builder, IR_ZERO_EXTEND, T_LONG, offset));
}

static NodeId differing_bits(Builder *builder, NodeId a, NodeId b, NodeId offset) {
    return build_binary(builder, IR_XOR, load_word(builder, a, offset), load_word(builder, b, offset));
}

// Up to two words are compared with no branch: the last one, and the first unless that would reach further. A word
// that starts in the header has those bytes shifted out.
static NodeId build_short_equality(Builder *builder, NodeId a, NodeId b, NodeId length) {
    NodeId last = build_binary(builder, IR_ADD, length, build_int(builder, sizeof(Array) - WORD_BYTES));
    NodeId first = build_binary(builder, IR_MIN, last, build_int(builder, sizeof(Array)));
    NodeId bits =
        build_binary(builder, IR_OR, differing_bits(builder, a, b, first), differing_bits(builder, a, b, last));
    NodeId header_bytes = build_binary(builder, IR_SUB, build_int(builder, sizeof(Array)), first);
    bits = build_binary(builder, IR_USHR, bits, build_binary(builder, IR_SHL, header_bytes, build_int(builder, 3)));
    return build_binary(builder, IR_OR, build_compare(builder, COND_EQ, bits, build_long(builder, 0)),
                        build_compare(builder, COND_EQ, length, build_int(builder, 0)));
}

bool intrinsic_bytes_equal(Expansion *expansion) {
    Builder *builder = expansion->builder;
    if (builder->compilation->tier == TIER_FAST)
        return intrinsic_give(expansion,
                              intrinsic_call_leaf(expansion, leaf_bytes_equal, LEAF_READS, expansion->arguments, 2));
    NodeId a = intrinsic_require_non_null(expansion, expansion->arguments[0]);
    NodeId b = intrinsic_require_non_null(expansion, expansion->arguments[1]), length = build_array_length(builder, a);
    Merge done = {0};
    Path other = path_fork(builder, build_compare(builder, COND_NE, length, build_array_length(builder, b)), 0.4F);
    merge_add(builder, &done, build_int(builder, 0));
    builder->path = other;
    other = path_fork(builder, build_compare(builder, COND_LE, length, build_int(builder, 2 * WORD_BYTES)), 0.9F);
    merge_add(builder, &done, build_short_equality(builder, a, b, length));
    builder->path = other;
    intrinsic_require_short(expansion, length, T_BYTE);
    NodeId is_equal = build_leaf(builder, leaf_bytes_equal, LEAF_READS, T_LONG, NODES(a, b));
    merge_add(builder, &done, build_compare(builder, COND_NE, is_equal, build_long(builder, 0)));
    return intrinsic_give(expansion, merge_finish(builder, &done));
}

static NodeId byte_at_bit(Builder *builder, NodeId word, NodeId bit) {
    NodeId low = build_unary(builder, IR_CONVERT, T_INT, build_binary(builder, IR_USHR, word, bit));
    return build_binary(builder, IR_AND, low, build_int(builder, UINT8_MAX));
}

// Most strings differ in their first words, which the arrays' padding lets it read whole.
bool intrinsic_latin1_compare(Expansion *expansion) {
    Builder *builder = expansion->builder;
    if (builder->compilation->tier == TIER_FAST)
        return intrinsic_give(expansion,
                              intrinsic_call_leaf(expansion, leaf_latin1_compare, LEAF_READS, expansion->arguments, 2));
    NodeId a = intrinsic_require_non_null(expansion, expansion->arguments[0]);
    NodeId b = intrinsic_require_non_null(expansion, expansion->arguments[1]),
           start = build_int(builder, sizeof(Array));
    NodeId shorter = build_binary(builder, IR_MIN, build_array_length(builder, a), build_array_length(builder, b));
    Merge done = {0}, undecided = {0};
    Path other =
        path_fork(builder, build_compare(builder, COND_EQ, shorter, build_int(builder, 0)), UNLIKELY_PROBABILITY);
    merge_add(builder, &undecided, 0);
    builder->path = other;
    NodeId left = load_word(builder, a, start), right = load_word(builder, b, start);
    NodeId bit = build_unary(builder, IR_TRAILING_ZEROS, T_INT, build_binary(builder, IR_XOR, left, right));
    NodeId index = build_binary(builder, IR_USHR, bit, build_int(builder, 3));
    NodeId limit = build_binary(builder, IR_MIN, shorter, build_int(builder, WORD_BYTES));
    other = path_fork(builder, build_compare(builder, COND_LT, index, limit), 0.8F);
    bit = build_binary(builder, IR_AND, bit, build_int(builder, -8));
    merge_add(builder, &done,
              build_binary(builder, IR_SUB, byte_at_bit(builder, left, bit), byte_at_bit(builder, right, bit)));
    builder->path = other;
    merge_add(builder, &undecided, 0);
    merge_finish(builder, &undecided);
    intrinsic_require_short(expansion, shorter, T_BYTE);
    merge_add(builder, &done,
              build_unary(builder, IR_CONVERT, T_INT,
                          build_leaf(builder, leaf_latin1_compare, LEAF_READS, T_LONG, NODES(a, b))));
    return intrinsic_give(expansion, merge_finish(builder, &done));
}

// stringSize of Integer and Long. A number's bits tell its digits to within one, and a power of ten decides.
bool intrinsic_decimal_length(Expansion *expansion) {
    enum { LOG10_OF_TWO = 1233, FRACTION_BITS = 12 };
    Builder *builder = expansion->builder;
    NodeId value = build_unary(builder, IR_CONVERT, T_LONG, expansion->arguments[0]);
    // Zero has a digit too, and no other number gets more by being odd.
    NodeId size = build_binary(builder, IR_OR, build_unary(builder, IR_ABS, T_LONG, value), build_long(builder, 1));
    NodeId bits =
        build_binary(builder, IR_SUB, build_int(builder, 64), build_unary(builder, IR_LEADING_ZEROS, T_INT, size));
    NodeId digits =
        build_binary(builder, IR_USHR, build_binary(builder, IR_MUL, bits, build_int(builder, LOG10_OF_TWO)),
                     build_int(builder, FRACTION_BITS));
    NodeId offset =
        build_binary(builder, IR_SHL, build_unary(builder, IR_ZERO_EXTEND, T_LONG, digits), build_int(builder, 3));
    Node shape = {.op = IR_LOAD, .type = T_LONG, .mode = T_LONG, .aux = ALIAS_IMMUTABLE};
    NodeId limit = BUILD(builder, shape, ir_address(builder->graph, leaf_powers_of_ten), offset);
    digits = build_binary(builder, IR_ADD, digits, build_compare(builder, COND_UGE, size, limit));
    return intrinsic_give(expansion, build_binary(builder, IR_ADD, digits,
                                                  build_compare(builder, COND_LT, value, build_long(builder, 0))));
}
