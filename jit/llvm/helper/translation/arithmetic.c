// Translates arithmetic, conversions and comparisons, defining every case that LLVM leaves undefined as Java does.
#include "jit/llvm/helper/translation/translator.h"

typedef struct {
    uint8_t integer, floating; // An LLVMOpcode, or 0.
    const char *integer_intrinsic, *floating_intrinsic;
} Spelling;

static const Spelling spellings[IR_OP_COUNT] = {
    [IR_ADD] = {LLVMAdd, LLVMFAdd},
    [IR_SUB] = {LLVMSub, LLVMFSub},
    [IR_MUL] = {LLVMMul, LLVMFMul},
    [IR_DIV] = {LLVMSDiv, LLVMFDiv},
    [IR_REM] = {LLVMSRem},
    [IR_UDIV] = {LLVMUDiv},
    [IR_UREM] = {LLVMURem},
    [IR_AND] = {LLVMAnd},
    [IR_OR] = {LLVMOr},
    [IR_XOR] = {LLVMXor},
    [IR_SHL] = {LLVMShl},
    [IR_SHR] = {LLVMAShr},
    [IR_USHR] = {LLVMLShr},
    [IR_MIN] = {.integer_intrinsic = "llvm.smin", .floating_intrinsic = "llvm.minimum"},
    [IR_MAX] = {.integer_intrinsic = "llvm.smax", .floating_intrinsic = "llvm.maximum"},
    [IR_ABS] = {.integer_intrinsic = "llvm.abs", .floating_intrinsic = "llvm.fabs"},
    [IR_SQRT] = {.floating_intrinsic = "llvm.sqrt"},
    [IR_FMA] = {.floating_intrinsic = "llvm.fma"},
    [IR_FLOOR] = {.floating_intrinsic = "llvm.floor"},
    [IR_CEIL] = {.floating_intrinsic = "llvm.ceil"},
    [IR_RINT] = {.floating_intrinsic = "llvm.rint"},
    [IR_BIT_COUNT] = {.integer_intrinsic = "llvm.ctpop"},
    [IR_LEADING_ZEROS] = {.integer_intrinsic = "llvm.ctlz"},
    [IR_TRAILING_ZEROS] = {.integer_intrinsic = "llvm.cttz"},
    [IR_BYTE_SWAP] = {.integer_intrinsic = "llvm.bswap"},
    [IR_ADD_OVERFLOWS] = {.integer_intrinsic = "llvm.sadd.with.overflow"},
    [IR_SUB_OVERFLOWS] = {.integer_intrinsic = "llvm.ssub.with.overflow"},
    [IR_MUL_OVERFLOWS] = {.integer_intrinsic = "llvm.smul.with.overflow"},
};

static const struct {
    LLVMIntPredicate integer;
    LLVMRealPredicate floating;
} predicates[] = {
    [COND_EQ] = {LLVMIntEQ, LLVMRealOEQ},   [COND_NE] = {LLVMIntNE, LLVMRealUNE},
    [COND_LT] = {LLVMIntSLT, LLVMRealOLT},  [COND_GE] = {LLVMIntSGE, LLVMRealOGE},
    [COND_LE] = {LLVMIntSLE, LLVMRealOLE},  [COND_GT] = {LLVMIntSGT, LLVMRealOGT},
    [COND_ULT] = {LLVMIntULT, LLVMRealULT}, [COND_UGE] = {LLVMIntUGE, LLVMRealUGE},
    [COND_ULE] = {LLVMIntULE, LLVMRealULE}, [COND_UGT] = {LLVMIntUGT, LLVMRealUGT},
};

static unsigned lanes_of(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;
}

static LLVMTypeRef lane_type(LLVMTypeRef type) {
    return lanes_of(type) ? LLVMGetElementType(type) : type;
}

// The type, with as many lanes as the value has.
static LLVMTypeRef shaped_like(LLVMValueRef value, LLVMTypeRef type) {
    return lanes_of(LLVMTypeOf(value)) ? LLVMVectorType(type, lanes_of(LLVMTypeOf(value))) : type;
}

static unsigned bits_of(LLVMValueRef value) {
    return LLVMGetIntTypeWidth(lane_type(LLVMTypeOf(value)));
}

static bool is_floating(LLVMValueRef value) {
    LLVMTypeKind kind = LLVMGetTypeKind(lane_type(LLVMTypeOf(value)));
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

static LLVMValueRef call_intrinsic(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    const Node *node = ir_node(translator->graph, id);
    LLVMValueRef arguments[3] = {translator_input(translator, id, 0)};
    const Spelling *spelling = &spellings[node->op];
    const char *name = is_floating(arguments[0]) ? spelling->floating_intrinsic : spelling->integer_intrinsic;
    if (!name) fatal("no translation of %s for its type", ir_op_name(node->op));
    LLVMValueRef function = unit_intrinsic(unit, name, (LLVMTypeRef[]){LLVMTypeOf(arguments[0]), NULL});
    unsigned count = LLVMCountParams(function);
    // A further parameter asks whether the extreme input may give poison.
    for (unsigned i = 1; i < count; i++)
        arguments[i] = i < node->input_count ? translator_input(translator, id, i) : LLVMConstNull(unit->i1);
    return unit_call(unit, function, (Values){arguments, count});
}

static LLVMValueRef binary(Translator *translator, const Node *node, LLVMValueRef left, LLVMValueRef right) {
    const Spelling *spelling = &spellings[node->op];
    LLVMOpcode opcode = is_floating(left) ? spelling->floating : spelling->integer;
    LLVMValueRef result = LLVMBuildBinOp(translator->builder, opcode, left, right, "");
    bool can_wrap = opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl;
    if (can_wrap && (node->flags & NODE_NO_SIGNED_WRAP) && LLVMIsAInstruction(result)) LLVMSetNSW(result, true);
    return result;
}

static LLVMValueRef shift(Translator *translator, const Node *node, LLVMValueRef value, LLVMValueRef count) {
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMValueRef mask = unit_constant_like(value, bits_of(value) - 1);
    count = LLVMBuildIntCast2(translator->builder, count, type, false, "");
    return binary(translator, node, value, LLVMBuildAnd(translator->builder, count, mask, ""));
}

// The processor traps on MIN / -1, so -1 is replaced with 1 and the quotient negated. The dividend waits for no test.
static LLVMValueRef divide(Translator *translator, const Node *node, LLVMValueRef dividend, LLVMValueRef divisor) {
    if (is_floating(dividend)) return binary(translator, node, dividend, divisor);
    LLVMBuilderRef builder = translator->builder;
    LLVMValueRef negates = LLVMBuildICmp(builder, LLVMIntEQ, divisor, LLVMConstAllOnes(LLVMTypeOf(divisor)), "");
    LLVMValueRef safe_divisor = LLVMBuildSelect(builder, negates, unit_constant_like(divisor, 1), divisor, "");
    LLVMValueRef result = binary(translator, node, dividend, safe_divisor);
    if (node->op == IR_REM) return result;
    return LLVMBuildSelect(builder, negates, LLVMBuildNeg(builder, dividend, ""), result, "");
}

static LLVMValueRef multiply_high(const Unit *unit, LLVMValueRef left, LLVMValueRef right) {
    LLVMBuilderRef builder = unit->builder;
    LLVMTypeRef i128 = shaped_like(left, LLVMInt128TypeInContext(unit->context));
    LLVMValueRef product =
        LLVMBuildMul(builder, LLVMBuildSExt(builder, left, i128, ""), LLVMBuildSExt(builder, right, i128, ""), "");
    return LLVMBuildTrunc(builder, LLVMBuildLShr(builder, product, unit_constant_like(product, 64), ""),
                          LLVMTypeOf(left), "");
}

static LLVMValueRef convert(const Unit *unit, LLVMValueRef value, BasicType to) {
    LLVMTypeRef type = shaped_like(value, unit_type(unit, to));
    if (type_is_floating(to))
        return (is_floating(value) ? LLVMBuildFPCast : LLVMBuildSIToFP)(unit->builder, value, type, "");
    if (!is_floating(value)) return LLVMBuildIntCast2(unit->builder, value, type, true, "");
    LLVMValueRef saturate = unit_intrinsic(unit, "llvm.fptosi.sat", (LLVMTypeRef[]){type, LLVMTypeOf(value), NULL});
    return unit_call(unit, saturate, VALUES(value));
}

static LLVMValueRef to_half(const Unit *unit, LLVMValueRef value) {
    LLVMValueRef half =
        LLVMBuildFPTrunc(unit->builder, value, shaped_like(value, LLVMHalfTypeInContext(unit->context)), "");
    LLVMValueRef bits = LLVMBuildBitCast(unit->builder, half, shaped_like(value, unit_type(unit, T_SHORT)), "");
    return LLVMBuildSExt(unit->builder, bits, shaped_like(value, unit->i32), "");
}

static LLVMValueRef from_half(const Unit *unit, LLVMValueRef value) {
    LLVMValueRef bits = LLVMBuildTrunc(unit->builder, value, shaped_like(value, unit_type(unit, T_SHORT)), "");
    LLVMValueRef half =
        LLVMBuildBitCast(unit->builder, bits, shaped_like(value, LLVMHalfTypeInContext(unit->context)), "");
    return LLVMBuildFPExt(unit->builder, half, shaped_like(value, unit_type(unit, T_FLOAT)), "");
}

static LLVMValueRef move_bits(const Unit *unit, const Node *node, LLVMValueRef value, LLVMValueRef mask) {
    static const char *const names[2][2] = {{"llvm.x86.bmi.pext.32", "llvm.x86.bmi.pext.64"},
                                            {"llvm.x86.bmi.pdep.32", "llvm.x86.bmi.pdep.64"}};
    const char *name = names[node->op == IR_EXPAND_BITS][node->type == T_LONG];
    return unit_call(unit, unit_intrinsic(unit, name, (LLVMTypeRef[]){NULL}), VALUES(value, mask));
}

static LLVMValueRef narrow(const Unit *unit, LLVMValueRef value, BasicType to) {
    if (to == T_BOOLEAN) return LLVMBuildAnd(unit->builder, value, unit_constant_like(value, 1), "");
    LLVMValueRef low = LLVMBuildTrunc(unit->builder, value, shaped_like(value, unit_type(unit, to)), "");
    return LLVMBuildIntCast2(unit->builder, low, LLVMTypeOf(value), to != T_CHAR, "");
}

static LLVMValueRef compare(const Unit *unit, Condition condition, LLVMValueRef left, LLVMValueRef right) {
    return is_floating(left) ? LLVMBuildFCmp(unit->builder, predicates[condition].floating, left, right, "")
                             : LLVMBuildICmp(unit->builder, predicates[condition].integer, left, right, "");
}

static LLVMValueRef choose(Translator *translator, NodeId id) {
    LLVMValueRef chosen = LLVMBuildSelect(translator->builder, translator_condition(translator, id, 0),
                                          translator_input(translator, id, 1), translator_input(translator, id, 2), "");
    if (ir_node(translator->graph, id)->flags & NODE_UNPREDICTABLE)
        unit_set_marker(translator->unit, chosen, "unpredictable");
    return chosen;
}

static LLVMValueRef translate_instruction(Translator *translator, NodeId id) {
    const Unit *unit = translator->unit;
    LLVMBuilderRef builder = unit->builder;
    const Node *node = ir_node(translator->graph, id);
    LLVMValueRef left = translator_input(translator, id, 0);
    LLVMValueRef right = node->input_count > 1 ? translator_input(translator, id, 1) : NULL;
    LLVMTypeRef type = translator_type(translator, id);
    switch (node->op) {
    case IR_NEG: return (is_floating(left) ? LLVMBuildFNeg : LLVMBuildNeg)(builder, left, "");
    case IR_SHL:
    case IR_SHR:
    case IR_USHR: return shift(translator, node, left, right);
    case IR_DIV:
    case IR_REM: return divide(translator, node, left, right);
    case IR_MUL_HIGH: return multiply_high(unit, left, right);
    case IR_COMPRESS_BITS:
    case IR_EXPAND_BITS: return move_bits(unit, node, left, right);
    case IR_TO_HALF: return to_half(unit, left);
    case IR_FROM_HALF: return from_half(unit, left);
    case IR_CONVERT: return convert(unit, left, node->type);
    case IR_ZERO_EXTEND: return LLVMBuildZExt(builder, left, type, "");
    case IR_NARROW: return narrow(unit, left, node->mode);
    case IR_BITCAST: return LLVMBuildBitCast(builder, left, type, "");
    case IR_COMPARE: return LLVMBuildZExtOrBitCast(builder, compare(unit, node->mode, left, right), type, "");
    case IR_SELECT: return choose(translator, id);
    default:
        if (!spellings[node->op].integer) fatal("no translation of %s", ir_op_name(node->op));
        return binary(translator, node, left, right);
    }
}

LLVMValueRef translate_arithmetic(Translator *translator, NodeId id) {
    const Node *node = ir_node(translator->graph, id);
    const Spelling *spelling = &spellings[node->op];
    if (!spelling->integer_intrinsic && !spelling->floating_intrinsic) return translate_instruction(translator, id);
    LLVMValueRef result = call_intrinsic(translator, id);
    if (is_floating(result)) return result;
    if (LLVMGetTypeKind(LLVMTypeOf(result)) == LLVMStructTypeKind)
        result = LLVMBuildExtractValue(translator->builder, result, 1, "");
    return LLVMBuildIntCast2(translator->builder, result, translator_type(translator, id), false, "");
}
