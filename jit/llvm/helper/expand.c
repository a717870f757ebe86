// Replaces the opaque operations with instructions. Each safepoint redefines the references by now, so an address
// that is computed from one is never used after the object has moved.
#include "gc/barrier.h"
#include "jit/llvm/helper/unit.h"
#include "runtime/threads/thread.h"

#include <string.h>

// Builds the expansion before the call, and returns its result if it has one.
typedef LLVMValueRef Expansion(const Unit *unit, LLVMValueRef call);

// The narrow form of a reference if it is at hand, or NULL.
static LLVMValueRef known_narrow(const Unit *unit, LLVMValueRef wide) {
    if (LLVMIsConstant(wide)) return LLVMConstNull(unit->narrow);
    bool is_decoded = LLVMIsACallInst(wide) && LLVMGetCalledValue(wide) == unit->opaque[OPAQUE_DECODE];
    return is_decoded ? LLVMGetOperand(wide, 0) : NULL;
}

static LLVMValueRef shifted_address(const Unit *unit, LLVMValueRef pointer, int shift) {
    LLVMValueRef address = LLVMBuildPtrToInt(unit->builder, pointer, unit->i64, "");
    return LLVMBuildLShr(unit->builder, address, unit_long(unit, shift), "");
}

static LLVMValueRef encode(const Unit *unit, LLVMValueRef call) {
    LLVMValueRef wide = LLVMGetOperand(call, 0), narrow = known_narrow(unit, wide);
    if (narrow) return narrow;
    LLVMValueRef bits = LLVMBuildTrunc(unit->builder, shifted_address(unit, wide, REF_SHIFT), unit->i32, "");
    return LLVMBuildIntToPtr(unit->builder, bits, unit->narrow, "");
}

static LLVMValueRef decode(const Unit *unit, LLVMValueRef call) {
    LLVMBuilderRef builder = unit->builder;
    LLVMValueRef bits = LLVMBuildPtrToInt(builder, LLVMGetOperand(call, 0), unit->i32, "");
    LLVMValueRef address =
        LLVMBuildShl(builder, LLVMBuildZExt(builder, bits, unit->i64, ""), unit_long(unit, REF_SHIFT), "");
    return LLVMBuildIntToPtr(builder, address, unit->wide, "");
}

static LLVMValueRef must_poll(const Unit *unit, LLVMValueRef call) {
    LLVMMetadataRef name = LLVMMDStringInContext2(unit->context, "rsp", 3);
    LLVMValueRef rsp = LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, &name, 1));
    LLVMValueRef read = unit_intrinsic(unit, "llvm.read_register", (LLVMTypeRef[]){unit->i64, NULL});
    LLVMValueRef stack_pointer = unit_call(unit, read, VALUES(rsp));
    LLVMValueRef field = unit_thread_field(unit, offsetof(Thread, poll_limit));
    LLVMValueRef limit = LLVMBuildLoad2(unit->builder, unit->i64, field, "");
    LLVMSetVolatile(limit, true);
    return LLVMBuildICmp(unit->builder, LLVMIntULT, stack_pointer, limit, "");
}

// The fence costs no instruction. It keeps the header ahead of any store that shows the object to another thread.
static LLVMValueRef new_object(const Unit *unit, LLVMValueRef call) {
    LLVMBuilderRef builder = unit->builder;
    LLVMValueRef object = LLVMBuildIntToPtr(builder, LLVMGetOperand(call, 0), unit->wide, "");
    LLVMBuildStore(builder, LLVMBuildTrunc(builder, LLVMGetOperand(call, 1), unit->i32, ""), object);
    if (LLVMGetCalledValue(call) == unit->opaque[OPAQUE_NEW_ARRAY]) {
        LLVMValueRef length = unit_offset(unit, object, unit_long(unit, offsetof(Array, length)));
        LLVMBuildStore(builder, LLVMGetOperand(call, 2), length);
    }
    LLVMBuildFence(builder, LLVMAtomicOrderingRelease, true, "");
    return object;
}

static LLVMValueRef mark_card(const Unit *unit, LLVMValueRef call) {
    LLVMValueRef index = shifted_address(unit, LLVMGetOperand(call, 0), CARD_SHIFT);
    LLVMValueRef card = unit_offset(unit, unit_symbol(unit, LINK_CARD_TABLE), index);
    LLVMBuildStore(unit->builder, LLVMConstInt(unit->i8, CARD_DIRTY, false), card);
    return NULL;
}

static LLVMValueRef copy_references(const Unit *unit, LLVMValueRef call) {
    LLVMBuildMemMove(unit->builder, LLVMGetOperand(call, 0), sizeof(Ref), LLVMGetOperand(call, 1), sizeof(Ref),
                     LLVMGetOperand(call, 2));
    return NULL;
}

static LLVMValueRef keep_alive(const Unit *unit, LLVMValueRef call) {
    unit_keep_alive(unit, LLVMGetOperand(call, 0));
    return NULL;
}

// Empty assembly that wants the value in a register.
static LLVMValueRef blackhole(const Unit *unit, LLVMValueRef call) {
    LLVMValueRef value = LLVMGetOperand(call, 0);
    const LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    const char *constraint = kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind ? "x" : "r";
    LLVMTypeRef type = unit_function_type(unit_type(unit, T_VOID), VALUES(value));
    LLVMValueRef assembly = LLVMGetInlineAsm(type, "", 0, constraint, 1, true, false, LLVMInlineAsmDialectATT, false);
    unit_add_attribute(unit, LLVMBuildCall2(unit->builder, type, assembly, &value, 1, ""), "gc-leaf-function", "");
    return NULL;
}

// A store that is not wanted goes to a slot in the frame, so that it takes no branch.
static LLVMValueRef store_if(const Unit *unit, LLVMValueRef call) {
    LLVMBuilderRef builder = unit->builder;
    LLVMValueRef spare = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(unit->function));
    if (!LLVMIsAAllocaInst(spare)) {
        LLVMPositionBuilderBefore(builder, spare);
        spare = LLVMBuildAlloca(builder, unit->i64, "");
        LLVMPositionBuilderBefore(builder, call);
    }
    LLVMValueRef wanted = LLVMBuildPtrToInt(builder, LLVMGetOperand(call, 1), unit->i64, "");
    LLVMValueRef address =
        LLVMBuildSelect(builder, LLVMGetOperand(call, 0), wanted, LLVMBuildPtrToInt(builder, spare, unit->i64, ""), "");
    unit_set_marker(unit, address, "unpredictable");
    LLVMBuildStore(builder, LLVMGetOperand(call, 2), LLVMBuildIntToPtr(builder, address, unit->pointer, ""));
    return NULL;
}

// They are expanded in this order, so decodes are still to be recognized when encodes have their turn.
static Expansion *const expansions[OPAQUE_COUNT] = {
    [OPAQUE_ENCODE] = encode,
    [OPAQUE_DECODE] = decode,
    [OPAQUE_MUST_POLL] = must_poll,
    [OPAQUE_NEW_INSTANCE] = new_object,
    [OPAQUE_NEW_ARRAY] = new_object,
    [OPAQUE_CARD_MARK] = mark_card,
    [OPAQUE_COPY_REFERENCES] = copy_references,
    [OPAQUE_KEEP_ALIVE] = keep_alive,
    [OPAQUE_BLACKHOLE] = blackhole,
    [OPAQUE_STORE_IF] = store_if,
};

// A null check of a field needs no decoding.
static void compare_narrow(const Unit *unit, LLVMValueRef comparison) {
    LLVMValueRef left = LLVMGetOperand(comparison, 0), right = LLVMGetOperand(comparison, 1);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    if (LLVMTypeOf(left) != unit->wide || (predicate != LLVMIntEQ && predicate != LLVMIntNE)) return;
    left = known_narrow(unit, left);
    right = known_narrow(unit, right);
    if (!left || !right) return;
    LLVMSetOperand(comparison, 0, left);
    LLVMSetOperand(comparison, 1, right);
}

// LLVM would copy an exit's references to the stack. As integers they are described wherever they happen to be.
static void leave_in_place(const Unit *unit, LLVMValueRef exit) {
    LLVMPositionBuilderBefore(unit->builder, exit);
    for (int i = 0; i < LLVMGetNumOperands(exit); i++) {
        LLVMValueRef operand = LLVMGetOperand(exit, i);
        if (LLVMTypeOf(operand) == unit->wide)
            LLVMSetOperand(exit, i, LLVMBuildPtrToInt(unit->builder, operand, unit->i64, ""));
    }
}

static bool calls_intrinsic(LLVMValueRef instruction, const char *name) {
    return LLVMIsAIntrinsicInst(instruction) &&
           LLVMGetIntrinsicID(LLVMGetCalledValue(instruction)) == LLVMLookupIntrinsicID(name, strlen(name));
}

static bool is_exit(LLVMValueRef instruction) {
    return instruction && calls_intrinsic(instruction, "llvm.experimental.deoptimize");
}

// Lets a fault take the place of a comparison with null whose only use is to leave the code.
static bool make_implicit(const Unit *unit, LLVMValueRef comparison) {
    LLVMUseRef use = LLVMGetFirstUse(comparison);
    LLVMValueRef null = LLVMGetOperand(comparison, 1);
    if (!use || LLVMGetNextUse(use) || !LLVMIsABranchInst(LLVMGetUser(use)) || null != LLVMConstNull(unit->wide))
        return false;
    LLVMBasicBlockRef if_null = LLVMGetSuccessor(LLVMGetUser(use), LLVMGetICmpPredicate(comparison) != LLVMIntEQ);
    if (!is_exit(LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(if_null)))) return false;
    unit_set_marker(unit, LLVMGetUser(use), "make.implicit");
    return true;
}

// With AVX-512, LLVM 22 tests only for a quiet NaN in one operand of a minimum or maximum if it knows that the other is
// a number, and so loses a signalling one. A fence costs no instruction, and keeps it from knowing.
static void fence_operands(const Unit *unit, LLVMValueRef call) {
    LLVMPositionBuilderBefore(unit->builder, call);
    LLVMValueRef fence = unit_intrinsic(unit, "llvm.arithmetic.fence", (LLVMTypeRef[]){LLVMTypeOf(call), NULL});
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef operand = LLVMGetOperand(call, i);
        if (!LLVMIsConstant(operand)) LLVMSetOperand(call, i, unit_call(unit, fence, VALUES(operand)));
    }
}

void unit_expand(Unit *unit, bool implicit_null_checks) {
    Instructions all = unit_instructions(unit);
    VEC_EACH (instruction, &all) {
        if (LLVMIsAICmpInst(*instruction) && !(implicit_null_checks && make_implicit(unit, *instruction)))
            compare_narrow(unit, *instruction);
        if (is_exit(*instruction)) leave_in_place(unit, *instruction);
        if (calls_intrinsic(*instruction, "llvm.minimum") || calls_intrinsic(*instruction, "llvm.maximum"))
            fence_operands(unit, *instruction);
        if (calls_intrinsic(*instruction, "llvm.fptosi.sat")) unit_expand_conversion(unit, *instruction);
    }
    vec_free(&all);
    for (int operation = 0; operation < OPAQUE_COUNT; operation++) {
        for (LLVMUseRef use; (use = LLVMGetFirstUse(unit->opaque[operation]));) {
            LLVMValueRef call = LLVMGetUser(use);
            LLVMPositionBuilderBefore(unit->builder, call);
            LLVMValueRef result = expansions[operation](unit, call);
            if (result) LLVMReplaceAllUsesWith(call, result);
            LLVMInstructionEraseFromParent(call);
        }
    }
}
