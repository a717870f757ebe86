// Rewrites conversions from floating point to integers. The optimizer understands LLVM's saturating conversion, which
// is Java's, but the code generator makes slow work of it, and takes a vector apart for it.
#include "jit/llvm/helper/unit.h"

// The processor's conversion gives the least integer for whatever does not fit, so only that result needs a second
// look.
static LLVMValueRef convert_scalar(const Unit *unit, LLVMValueRef call) {
    static const char *const names[2][2] = {{"llvm.x86.sse.cvttss2si", "llvm.x86.sse.cvttss2si64"},
                                            {"llvm.x86.sse2.cvttsd2si", "llvm.x86.sse2.cvttsd2si64"}};
    LLVMBuilderRef builder = unit->builder;
    LLVMValueRef value = LLVMGetOperand(call, 0);
    LLVMTypeRef type = LLVMTypeOf(call);
    bool is_double = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMDoubleTypeKind;
    LLVMValueRef vector = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), is_double ? 2 : 4));
    vector = LLVMBuildInsertElement(builder, vector, value, unit_int(unit, 0), "");
    LLVMValueRef instruction = unit_intrinsic(unit, names[is_double][type == unit->i64], (LLVMTypeRef[]){NULL});
    LLVMValueRef quick = unit_call(unit, instruction, VALUES(vector));
    LLVMValueRef least = unit_constant_like(quick, 1ULL << (LLVMGetIntTypeWidth(type) - 1));
    LLVMValueRef fits = LLVMBuildICmp(builder, LLVMIntNE, quick, least, "");

    LLVMBasicBlockRef done = LLVMGetInstructionParent(call);
    LLVMBasicBlockRef paths[] = {unit_split_before(unit, call),
                                 LLVMAppendBasicBlockInContext(unit->context, unit->function, "")};
    unit_set_weights(unit, LLVMBuildCondBr(builder, fits, done, paths[1]), (double[]){1, 0}, 2);
    LLVMPositionBuilderAtEnd(builder, paths[1]);
    LLVMValueRef results[] = {quick, unit_call(unit, LLVMGetCalledValue(call), VALUES(value))};
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderBefore(builder, call);
    LLVMValueRef result = LLVMBuildPhi(builder, type, "");
    LLVMAddIncoming(result, results, paths, COUNT_OF(paths));
    return result;
}

static LLVMValueRef convert_vector(const Unit *unit, LLVMValueRef call) {
    LLVMBuilderRef builder = unit->builder;
    LLVMValueRef value = LLVMGetOperand(call, 0), result = LLVMBuildFPToSI(builder, value, LLVMTypeOf(call), "");
    uint64_t sign = 1ULL << (LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(call))) - 1);
    LLVMValueRef least = unit_constant_like(call, sign), floor = LLVMBuildSIToFP(builder, least, LLVMTypeOf(value), "");
    LLVMValueRef is_low = LLVMBuildFCmp(builder, LLVMRealOLT, value, floor, "");
    LLVMValueRef is_high = LLVMBuildFCmp(builder, LLVMRealOGE, value, LLVMBuildFNeg(builder, floor, ""), "");
    LLVMValueRef is_nan = LLVMBuildFCmp(builder, LLVMRealUNO, value, value, "");
    result = LLVMBuildSelect(builder, is_low, least, result, "");
    result = LLVMBuildSelect(builder, is_high, unit_constant_like(call, sign - 1), result, "");
    return LLVMBuildSelect(builder, is_nan, LLVMConstNull(LLVMTypeOf(call)), result, "");
}

void unit_expand_conversion(const Unit *unit, LLVMValueRef call) {
    LLVMTypeRef type = LLVMTypeOf(call);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    if (LLVMIsConstant(LLVMGetOperand(call, 0)) || (!is_vector && type != unit->i32 && type != unit->i64)) return;
    LLVMPositionBuilderBefore(unit->builder, call);
    LLVMReplaceAllUsesWith(call, (is_vector ? convert_vector : convert_scalar)(unit, call));
    LLVMInstructionEraseFromParent(call);
}
