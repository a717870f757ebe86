// Translates loads, stores and atomic operations, telling LLVM what may alias and what never changes.
#include "jit/llvm/helper/translation/translator.h"

#include <stdio.h>

#define MAX_INDEX_DEPTH 4

static const LLVMAtomicOrdering orderings[] = {
    [ORDERING_PLAIN] = LLVMAtomicOrderingNotAtomic,
    [ORDERING_OPAQUE] = LLVMAtomicOrderingMonotonic,
    [ORDERING_ACQUIRE] = LLVMAtomicOrderingAcquire,
    [ORDERING_RELEASE] = LLVMAtomicOrderingRelease,
    [ORDERING_VOLATILE] = LLVMAtomicOrderingSequentiallyConsistent,
};

// Each alias class is a type of its own directly under the root of LLVM's type-based alias analysis.
void translator_set_alias(Translator *translator, LLVMValueRef access, uint32_t alias) {
    if (alias == ALIAS_ANY) return;
    const Unit *unit = translator->unit;
    LLVMContextRef context = unit->context;
    MapEntry *tag = map_insert(&translator->alias_tags, alias);
    if (!tag->pointer) {
        char name[16];
        int length = snprintf(name, sizeof name, "%x", alias);
        LLVMMetadataRef zero = LLVMValueAsMetadata(unit_long(unit, 0));
        LLVMMetadataRef root_name = LLVMMDStringInContext2(context, "java", 4);
        LLVMMetadataRef parts[] = {LLVMMDStringInContext2(context, name, length),
                                   LLVMMDNodeInContext2(context, &root_name, 1), zero};
        LLVMMetadataRef type = LLVMMDNodeInContext2(context, parts, COUNT_OF(parts));
        tag->pointer = LLVMMDNodeInContext2(context, (LLVMMetadataRef[]){type, type, zero}, 3);
    }
    unit_set_metadata(unit, access, "tbaa", tag->pointer);
}

LLVMValueRef translate_object(Translator *translator, uint32_t index) {
    const Unit *unit = translator->unit;
    LLVMValueRef slot = unit_offset(unit, unit_symbol(unit, LINK_OBJECTS), unit_long(unit, index * sizeof(Object *)));
    LLVMValueRef object = LLVMBuildLoad2(unit->builder, unit->wide, slot, "");
    // It is not marked invariant, because loading it again after a call is cheaper than keeping it.
    translator_set_alias(translator, object, ALIAS_IMMUTABLE);
    unit_set_marker(unit, object, "nonnull");
    return object;
}

// The collector changes a thread's fields at safepoints that are otherwise said to write nothing.
static LLVMValueRef mark_thread_access(Translator *translator, LLVMValueRef access) {
    LLVMSetVolatile(access, true);
    translator_set_alias(translator, access, ALIAS_THREAD);
    return access;
}

LLVMValueRef translate_thread_load(Translator *translator, LLVMTypeRef type, size_t offset) {
    LLVMValueRef field = unit_thread_field(translator->unit, offset);
    return mark_thread_access(translator, LLVMBuildLoad2(translator->builder, type, field, ""));
}

void translate_thread_store(Translator *translator, LLVMValueRef value, size_t offset) {
    LLVMValueRef field = unit_thread_field(translator->unit, offset);
    mark_thread_access(translator, LLVMBuildStore(translator->builder, value, field));
}

static LLVMTypeRef memory_type(const Unit *unit, BasicType type) {
    return type == T_REF ? unit->narrow : unit_type(unit, type);
}

static LLVMValueRef to_memory(const Unit *unit, LLVMValueRef value, BasicType type) {
    if (type != T_REF) return LLVMBuildTruncOrBitCast(unit->builder, value, unit_type(unit, type), "");
    if (LLVMIsConstant(value)) return LLVMConstNull(unit->narrow);
    return LLVMBuildAddrSpaceCast(unit->builder, value, unit->narrow, "");
}

static LLVMValueRef from_memory(const Unit *unit, LLVMValueRef value, BasicType type) {
    if (type == T_REF) return LLVMBuildAddrSpaceCast(unit->builder, value, unit->wide, "");
    if (type_widened(type) == type) return LLVMBuildBitCast(unit->builder, value, unit_type(unit, type), "");
    return LLVMBuildIntCast2(unit->builder, value, unit->i32, type == T_BYTE || type == T_SHORT, "");
}

static LLVMValueRef inside(const Unit *unit, LLVMValueRef base, LLVMTypeRef step, LLVMValueRef count) {
    return LLVMBuildGEPWithNoWrapFlags(unit->builder, step, base, &count, 1, "", LLVMGEPFlagInBounds | LLVMGEPFlagNUW);
}

// The address that the node's inputs from `first` on give as a base and an offset.
static LLVMValueRef field_address(Translator *translator, NodeId id, uint32_t first) {
    const Unit *unit = translator->unit;
    LLVMValueRef base = translator_input(translator, id, first), offset = translator_input(translator, id, first + 1);
    if (LLVMTypeOf(base) == unit->wide) return inside(unit, base, unit->i8, offset);
    // LLVM cannot follow a pointer from trip to trip if it is made from a number in each.
    if (ir_node(translator->graph, id)->aux == ALIAS_OFF_HEAP)
        return unit_offset(unit, unit_symbol(unit, LINK_OFF_HEAP), LLVMBuildAdd(unit->builder, base, offset, ""));
    // A constant base may be zero, and LLVM takes any access based on null as undefined.
    if (LLVMIsConstant(base))
        return LLVMBuildIntToPtr(unit->builder, LLVMBuildAdd(unit->builder, base, offset, ""), unit->pointer, "");
    return unit_offset(unit, LLVMBuildIntToPtr(unit->builder, base, unit->pointer, ""), offset);
}

// Whether an int is a sum with a phi that steps without wrapping.
static bool follows_counter(const Graph *graph, NodeId id, int depth) {
    const Node *node = ir_node(graph, id);
    for (uint32_t i = 0; i < node->input_count; i++) {
        NodeId input = ir_input(graph, id, i);
        if (node->op == IR_PHI && ir_op(graph, input) == IR_ADD && ir_input(graph, input, 0) == id &&
            (ir_node(graph, input)->flags & NODE_NO_SIGNED_WRAP))
            return true;
        bool is_linear = node->op == IR_ADD || node->op == IR_SUB || node->op == IR_MUL || node->op == IR_SHL;
        if (is_linear && depth && follows_counter(graph, input, depth - 1)) return true;
    }
    return false;
}

static LLVMValueRef element_address(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    LLVMValueRef array = translator_input(translator, id, 0);
    // Extending with zeros is free, but only a counter that is extended by its sign is given 64 bits throughout.
    bool is_counted = follows_counter(translator->graph, ir_input(translator->graph, id, 1), MAX_INDEX_DEPTH);
    LLVMValueRef index =
        LLVMBuildIntCast2(unit->builder, translator_input(translator, id, 1), unit->i64, is_counted, "");
    if (LLVMIsAZExtInst(index)) LLVMSetNNeg(index, true);
    LLVMValueRef elements = inside(unit, array, unit->i8, unit_long(unit, offsetof(Array, elements)));
    return inside(unit, elements, memory_type(unit, ir_node(translator->graph, id)->mode), index);
}

static void describe_access(Translator *translator, LLVMValueRef access, const Node *node) {
    // An atomic reference is never torn, vectorized, or copied as an integer.
    bool is_plain = node->ordering == ORDERING_PLAIN;
    LLVMSetOrdering(access, is_plain && node->mode == T_REF ? LLVMAtomicOrderingUnordered : orderings[node->ordering]);
    bool may_be_unaligned = is_plain && node->mode != T_REF && (node->op == IR_LOAD || node->op == IR_STORE);
    LLVMSetAlignment(access, may_be_unaligned ? 1 : 1U << type_shift(node->mode));
    // The collector also changes lock stacks and the ages in status words.
    LLVMSetVolatile(access, node->aux == ALIAS_THREAD || node->aux == ALIAS_STATUS);
    translator_set_alias(translator, access, node->aux);
}

static LLVMValueRef load(Translator *translator, const Node *node, LLVMValueRef address) {
    const Unit *unit = translator->unit;
    LLVMValueRef value = LLVMBuildLoad2(unit->builder, memory_type(unit, node->mode), address, "");
    describe_access(translator, value, node);
    if (node->aux == ALIAS_IMMUTABLE) unit_set_marker(unit, value, "invariant.load");
    return from_memory(unit, value, node->mode);
}

static void store(Translator *translator, NodeId id, LLVMValueRef address) {
    const Node *node = ir_node(translator->graph, id);
    LLVMValueRef value = to_memory(translator->unit, translator_input(translator, id, 2), node->mode);
    if (node->input_count > 3) {
        Values arguments = VALUES(translator_condition(translator, id, 3), address, value);
        translator_set_alias(translator, unit_call_opaque(translator->unit, OPAQUE_STORE_IF, arguments), node->aux);
    } else {
        describe_access(translator, LLVMBuildStore(translator->builder, value, address), node);
    }
}

// Both the class's address and an array's length are constant, and fit in 31 bits.
static LLVMValueRef load_header(Translator *translator, NodeId id, size_t offset) {
    const Unit *unit = translator->unit;
    LLVMValueRef address = inside(unit, translator_input(translator, id, 0), unit->i8, unit_long(unit, offset));
    LLVMValueRef value = LLVMBuildLoad2(unit->builder, unit->i32, address, "");
    LLVMMetadataRef range[] = {LLVMValueAsMetadata(unit_int(unit, 0)), LLVMValueAsMetadata(unit_int(unit, INT32_MIN))};
    unit_set_metadata(unit, value, "range", LLVMMDNodeInContext2(unit->context, range, COUNT_OF(range)));
    unit_set_marker(unit, value, "invariant.load");
    translator_set_alias(translator, value, ALIAS_IMMUTABLE);
    return value;
}

static LLVMValueRef atomic_operand(Translator *translator, NodeId id, uint32_t index) {
    const Unit *unit = translator->unit;
    BasicType type = ir_node(translator->graph, id)->mode;
    LLVMValueRef value = to_memory(unit, translator_input(translator, id, index), type);
    if (!type_is_floating(type)) return value;
    return LLVMBuildBitCast(unit->builder, value, type == T_FLOAT ? unit->i32 : unit->i64, "");
}

static LLVMValueRef update_atomically(Translator *translator, NodeId id) {
    const Node *node = ir_node(translator->graph, id);
    LLVMBuilderRef builder = translator->builder;
    LLVMAtomicOrdering ordering = orderings[ORDERING_VOLATILE];
    LLVMValueRef address = field_address(translator, id, 0), operand = atomic_operand(translator, id, 2), old;
    if (node->op == IR_COMPARE_EXCHANGE) {
        LLVMValueRef value = atomic_operand(translator, id, 3);
        old = LLVMBuildAtomicCmpXchg(builder, address, operand, value, ordering, ordering, false);
        old = LLVMBuildExtractValue(builder, old, 0, "");
    } else {
        LLVMAtomicRMWBinOp operation = node->op == IR_EXCHANGE ? LLVMAtomicRMWBinOpXchg : LLVMAtomicRMWBinOpAdd;
        old = LLVMBuildAtomicRMW(builder, operation, address, operand, ordering, false);
    }
    return from_memory(translator->unit, old, node->mode);
}

// With AVX-512 one masked move does a short copy, with no branch on its exact length and no call.
static void copy_if_short(Translator *translator, const Node *node, LLVMValueRef target, LLVMValueRef source,
                          LLVMValueRef bytes, LLVMBasicBlockRef done) {
    enum { MASKED_BYTES = 32 };
    const Unit *unit = translator->unit;
    LLVMBuilderRef builder = unit->builder;
    LLVMBasicBlockRef is_short = translator_add_block(translator), is_long = translator_add_block(translator);
    translator_branch(translator, LLVMBuildICmp(builder, LLVMIntULE, bytes, unit_long(unit, MASKED_BYTES), ""),
                      is_short, is_long, 0.5);
    LLVMPositionBuilderAtEnd(builder, is_short);
    LLVMValueRef mask = LLVMBuildNot(builder, LLVMBuildShl(builder, unit_long(unit, -1), bytes, ""), "");
    mask = LLVMBuildBitCast(builder, LLVMBuildTrunc(builder, mask, unit->i32, ""),
                            LLVMVectorType(unit->i1, MASKED_BYTES), "");
    LLVMTypeRef types[] = {LLVMVectorType(unit->i8, MASKED_BYTES), unit->wide, NULL};
    LLVMValueRef value =
        unit_call(unit, unit_intrinsic(unit, "llvm.masked.load", types), VALUES(source, mask, LLVMConstNull(types[0])));
    LLVMValueRef write = unit_call(unit, unit_intrinsic(unit, "llvm.masked.store", types), VALUES(value, target, mask));
    translator_set_alias(translator, value, node->aux);
    translator_set_alias(translator, write, node->aux);
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, is_long);
}

static void copy(Translator *translator, NodeId id) {
    const Node *node = ir_node(translator->graph, id);
    LLVMValueRef target = field_address(translator, id, 0), source = field_address(translator, id, 2);
    LLVMValueRef bytes = translator_input(translator, id, 4);
    const bool may_mask =
        translator->unit->instructions == INSTRUCTIONS_AVX512 && node->mode != T_REF && !LLVMIsConstant(bytes);
    LLVMBasicBlockRef done = may_mask ? translator_add_block(translator) : NULL;
    if (done) copy_if_short(translator, node, target, source, bytes, done);
    // LLVM would turn a short memmove of references into integers, which a collection does not update.
    LLVMValueRef call = node->mode == T_REF
                            ? unit_call_opaque(translator->unit, OPAQUE_COPY_REFERENCES, VALUES(target, source, bytes))
                            : LLVMBuildMemMove(translator->builder, target, 1, source, 1, bytes);
    translator_set_alias(translator, call, node->aux);
    if (!done) return;
    LLVMBuildBr(translator->builder, done);
    LLVMPositionBuilderAtEnd(translator->builder, done);
}

static void fence(const Unit *unit, Ordering ordering) {
    bool is_ordered = ordering >= ORDERING_ACQUIRE;
    LLVMBuildFence(unit->builder, is_ordered ? orderings[ordering] : LLVMAtomicOrderingAcquireRelease, false, "");
}

static LLVMValueRef load_root(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    LLVMValueRef address = LLVMBuildIntToPtr(unit->builder, translator_input(translator, id, 0), unit->pointer, "");
    LLVMValueRef object = LLVMBuildLoad2(unit->builder, unit->wide, address, "");
    LLVMSetOrdering(object, LLVMAtomicOrderingUnordered);
    return object;
}

LLVMValueRef translate_memory(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    const Node *node = ir_node(translator->graph, id);
    switch (node->op) {
    case IR_LOAD: return load(translator, node, field_address(translator, id, 0));
    case IR_LOAD_ELEMENT: return load(translator, node, element_address(translator, id));
    case IR_COMPARE_EXCHANGE:
    case IR_EXCHANGE:
    case IR_FETCH_ADD: return update_atomically(translator, id);
    case IR_ARRAY_LENGTH: return load_header(translator, id, offsetof(Array, length));
    case IR_CLASS_OF:
        return LLVMBuildZExt(unit->builder, load_header(translator, id, offsetof(Object, layout)), unit->i64, "");
    case IR_LOAD_THREAD: return translate_thread_load(translator, unit_type(unit, node->type), node->constant);
    case IR_LOAD_ROOT: return load_root(translator, id);
    case IR_STORE: store(translator, id, field_address(translator, id, 0)); break;
    case IR_STORE_ELEMENT: store(translator, id, element_address(translator, id)); break;
    case IR_STORE_THREAD:
        translate_thread_store(translator, translator_input(translator, id, 0), node->constant);
        break;
    case IR_CARD_MARK: unit_call_opaque(unit, OPAQUE_CARD_MARK, VALUES(field_address(translator, id, 0))); break;
    case IR_KEEP_ALIVE: unit_call_opaque(unit, OPAQUE_KEEP_ALIVE, VALUES(translator_input(translator, id, 0))); break;
    case IR_BLACKHOLE: unit_call_opaque(unit, OPAQUE_BLACKHOLE, VALUES(translator_input(translator, id, 0))); break;
    case IR_COPY: copy(translator, id); break;
    case IR_FENCE: fence(unit, node->ordering); break;
    default: fatal("no translation of %s", ir_op_name(node->op));
    }
    return NULL;
}
