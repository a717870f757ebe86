// Makes the optimized function safe for a moving collector, which updates only wide references.
//
// The optimizer may have carried a narrow reference anywhere, through phis and selects and over safepoints. So each
// narrow value gets a wide twin: one that comes from memory is decoded at once, and a phi or select is rebuilt from
// the twins of its operands. Users take the twin, and a store encodes it again at the last moment. Afterwards no
// instruction lies between a narrow value and its use, let alone a safepoint. An integer that holds an address, or a
// vector of narrow references, cannot be repaired like this, and fails the compile.
#include "jit/llvm/helper/unit.h"

typedef struct {
    Unit *unit;
    Map twins;
} Widener;

static bool is_narrow(const Unit *unit, LLVMValueRef value) {
    return LLVMTypeOf(value) == unit->narrow;
}

static bool holds_references(const Unit *unit, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) type = LLVMGetElementType(type);
    return type == unit->wide || type == unit->narrow;
}

static bool is_followable(const Unit *unit, LLVMValueRef instruction) {
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind && LLVMGetElementType(type) == unit->narrow) return false;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMPtrToInt:
    case LLVMPtrToAddr: return !holds_references(unit, LLVMGetOperand(instruction, 0));
    case LLVMIntToPtr: return !holds_references(unit, instruction);
    case LLVMGetElementPtr: return type != unit->narrow;
    case LLVMExtractValue: return type != unit->narrow || LLVMIsAAtomicCmpXchgInst(LLVMGetOperand(instruction, 0));
    default: return true;
    }
}

static LLVMValueRef twin_of(Widener *widener, LLVMValueRef narrow);

static LLVMValueRef widen_phi(Widener *widener, LLVMValueRef narrow) {
    const Unit *unit = widener->unit;
    LLVMPositionBuilderBefore(unit->builder, narrow);
    LLVMValueRef wide = LLVMBuildPhi(unit->builder, unit->wide, "");
    map_put(&widener->twins, narrow, wide);
    for (unsigned i = 0; i < LLVMCountIncoming(narrow); i++) {
        LLVMValueRef value = twin_of(widener, LLVMGetIncomingValue(narrow, i));
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(narrow, i);
        LLVMAddIncoming(wide, &value, &from, 1);
    }
    return wide;
}

// Builds a select or comparison like this one from the twins of its last two operands.
static LLVMValueRef widen_pair(Widener *widener, LLVMValueRef user) {
    LLVMBuilderRef builder = widener->unit->builder;
    int count = LLVMGetNumOperands(user);
    LLVMValueRef left = twin_of(widener, LLVMGetOperand(user, count - 2));
    LLVMValueRef right = twin_of(widener, LLVMGetOperand(user, count - 1));
    LLVMPositionBuilderBefore(builder, user);
    if (LLVMIsAICmpInst(user)) return LLVMBuildICmp(builder, LLVMGetICmpPredicate(user), left, right, "");
    return LLVMBuildSelect(builder, LLVMGetOperand(user, 0), left, right, "");
}

static LLVMValueRef make_twin(Widener *widener, LLVMValueRef narrow) {
    const Unit *unit = widener->unit;
    LLVMValueRef operand = LLVMGetOperand(narrow, 0);
    switch (LLVMGetInstructionOpcode(narrow)) {
    case LLVMPHI: return widen_phi(widener, narrow);
    case LLVMSelect: return widen_pair(widener, narrow);
    case LLVMFreeze: return twin_of(widener, operand);
    case LLVMAddrSpaceCast:
        return LLVMIsAAddrSpaceCastInst(operand) ? twin_of(widener, LLVMGetOperand(operand, 0)) : operand;
    case LLVMExtractValue:
        LLVMPositionBuilderBefore(unit->builder, LLVMGetNextInstruction(operand));
        narrow = LLVMBuildExtractValue(unit->builder, operand, 0, "");
        break;
    default: LLVMPositionBuilderBefore(unit->builder, LLVMGetNextInstruction(narrow));
    }
    return unit_call_opaque(unit, OPAQUE_DECODE, VALUES(narrow));
}

static LLVMValueRef twin_of(Widener *widener, LLVMValueRef narrow) {
    if (LLVMIsConstant(narrow)) return LLVMConstNull(widener->unit->wide);
    LLVMValueRef wide = map_get(&widener->twins, narrow);
    if (!wide) {
        wide = make_twin(widener, narrow);
        map_put(&widener->twins, narrow, wide);
    }
    return wide;
}

static void encode_operands(Widener *widener, LLVMValueRef user) {
    const Unit *unit = widener->unit;
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        if (!is_narrow(unit, operand) || LLVMIsNull(operand)) continue;
        LLVMValueRef wide = twin_of(widener, operand);
        LLVMPositionBuilderBefore(unit->builder, user);
        LLVMSetOperand(user, i, unit_call_opaque(unit, OPAQUE_ENCODE, VALUES(wide)));
    }
}

// Returns whether the instruction is obsolete once every other has been through this too.
static bool use_twins(Widener *widener, LLVMValueRef user) {
    const Unit *unit = widener->unit;
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMPHI:
    case LLVMSelect:
    case LLVMFreeze:
    case LLVMExtractValue: return is_narrow(unit, user);
    case LLVMAddrSpaceCast:
        if (!is_narrow(unit, user)) LLVMReplaceAllUsesWith(user, twin_of(widener, LLVMGetOperand(user, 0)));
        return true;
    case LLVMICmp:
        if (!is_narrow(unit, LLVMGetOperand(user, 0))) return false;
        LLVMReplaceAllUsesWith(user, widen_pair(widener, user));
        return true;
    default: encode_operands(widener, user); return false;
    }
}

bool unit_widen_references(Unit *unit) {
    Instructions all = unit_instructions(unit), obsolete = {0};
    bool is_safe = true;
    VEC_EACH (instruction, &all) is_safe = is_safe && is_followable(unit, *instruction);
    if (is_safe) {
        Widener widener = {.unit = unit};
        VEC_EACH (instruction, &all) {
            if (use_twins(&widener, *instruction)) vec_push(&obsolete, *instruction);
        }
        map_free(&widener.twins);
    }
    VEC_EACH (instruction, &obsolete) {
        LLVMReplaceAllUsesWith(*instruction, LLVMGetPoison(LLVMTypeOf(*instruction)));
        LLVMInstructionEraseFromParent(*instruction);
    }
    vec_free(&all);
    vec_free(&obsolete);
    return is_safe || unit_fail(unit, "LLVM made a reference into something that the collector cannot follow");
}
