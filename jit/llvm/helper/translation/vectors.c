// Translates the operations that make, take apart, load and store vectors. Arithmetic treats them like scalars.
#include "jit/llvm/helper/translation/translator.h"

static LLVMValueRef broadcast(Translator *translator, NodeId id, LLVMTypeRef type) {
    const Node *node = ir_node(translator->graph, id);
    LLVMValueRef value = (node->type == T_BOOLEAN ? translator_condition : translator_input)(translator, id, 0);
    LLVMValueRef first =
        LLVMBuildInsertElement(translator->builder, LLVMGetPoison(type), value, unit_int(translator->unit, 0), "");
    LLVMValueRef zeros = LLVMConstNull(LLVMVectorType(translator->unit->i32, node->lanes));
    return LLVMBuildShuffleVector(translator->builder, first, LLVMGetPoison(type), zeros, "");
}

static LLVMValueRef pack(Translator *translator, NodeId id, LLVMTypeRef type) {
    const Node *node = ir_node(translator->graph, id);
    LLVMValueRef vector = LLVMGetPoison(type);
    for (uint8_t lane = 0; lane < node->lanes; lane++) {
        LLVMValueRef value = node->op == IR_PACK ? translator_input(translator, id, lane)
                                                 : LLVMConstInt(LLVMGetElementType(type), lane, false);
        vector = LLVMBuildInsertElement(translator->builder, vector, value, unit_int(translator->unit, lane), "");
    }
    return vector;
}

// The first lane need not be active, so its index may lie outside the array.
static LLVMValueRef first_lane_address(Translator *translator, NodeId id, LLVMTypeRef element) {
    const Unit *unit = translator->unit;
    LLVMValueRef index = LLVMBuildSExt(unit->builder, translator_input(translator, id, 1), unit->i64, "");
    LLVMValueRef elements =
        unit_offset(unit, translator_input(translator, id, 0), unit_long(unit, offsetof(Array, elements)));
    return LLVMBuildGEP2(unit->builder, element, elements, &index, 1, "");
}

static LLVMValueRef access_lanes(Translator *translator, NodeId id, LLVMTypeRef type) {
    const Unit *unit = translator->unit;
    const Node *node = ir_node(translator->graph, id);
    LLVMTypeRef element = unit_type(unit, node->mode), stored = LLVMVectorType(element, node->lanes);
    LLVMValueRef address = first_lane_address(translator, id, element);
    LLVMValueRef mask = translator_input(translator, id, node->input_count - 1);
    bool is_load = node->op == IR_LOAD_LANES;
    LLVMValueRef function = unit_intrinsic(unit, is_load ? "llvm.masked.load" : "llvm.masked.store",
                                           (LLVMTypeRef[]){stored, unit->wide, NULL});
    if (!is_load) {
        LLVMValueRef value = LLVMBuildTruncOrBitCast(unit->builder, translator_input(translator, id, 2), stored, "");
        translator_set_alias(translator, unit_call(unit, function, VALUES(value, address, mask)), node->aux);
        return NULL;
    }
    LLVMValueRef value = unit_call(unit, function, VALUES(address, mask, LLVMConstNull(stored)));
    translator_set_alias(translator, value, node->aux);
    return stored == type
               ? value
               : LLVMBuildIntCast2(unit->builder, value, type, node->mode == T_BYTE || node->mode == T_SHORT, "");
}

LLVMValueRef translate_vector(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    LLVMBuilderRef builder = unit->builder;
    const Node *node = ir_node(translator->graph, id);
    LLVMTypeRef type = node->type ? translator_type(translator, id) : NULL;
    switch (node->op) {
    case IR_BROADCAST: return broadcast(translator, id, type);
    case IR_LANE_NUMBERS:
    case IR_PACK: return pack(translator, id, type);
    case IR_EXTRACT: {
        LLVMValueRef lane = LLVMBuildExtractElement(builder, translator_input(translator, id, 0),
                                                    translator_input(translator, id, 1), "");
        return LLVMBuildZExtOrBitCast(builder, lane, type, "");
    }
    case IR_MASK_BITS: {
        LLVMValueRef mask = translator_input(translator, id, 0);
        LLVMTypeRef bits = LLVMIntTypeInContext(unit->context, LLVMGetVectorSize(LLVMTypeOf(mask)));
        return LLVMBuildZExtOrBitCast(builder, LLVMBuildBitCast(builder, mask, bits, ""), type, "");
    }
    case IR_BITS_MASK: {
        LLVMTypeRef bits = LLVMIntTypeInContext(unit->context, node->lanes);
        return LLVMBuildBitCast(
            builder, LLVMBuildTruncOrBitCast(builder, translator_input(translator, id, 0), bits, ""), type, "");
    }
    default: return access_lanes(translator, id, type);
    }
}
