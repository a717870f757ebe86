// Sets up a module, and wraps the parts of LLVM's C API that every stage uses.
#include "jit/llvm/helper/unit.h"

#include "jit/llvm/helper/notes.h"
#include "jit/llvm/helper/object/object_file.h"

#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <string.h>

// A probability of 1, as a branch weight.
#define CERTAIN_WEIGHT 0x1p24

// The C API has no stable way to spell a memory attribute, so these are parsed, and calls borrow theirs from the
// "touches" functions. The stubs are declared as data because each call gives them the type that it needs.
static const char prelude[] =
    "declare ptr addrspace(271) @encode(ptr addrspace(1)) #0\n"
    "declare ptr addrspace(1) @decode(ptr addrspace(271)) #0\n"
    "declare i1 @must_poll() #0\n"
    "declare nonnull ptr addrspace(1) @new_instance(i64, i64) #0\n"
    "declare nonnull ptr addrspace(1) @new_array(i64, i64, i32) #0\n"
    "declare void @card_mark(ptr addrspace(1)) #0\n"
    "declare void @copy_references(ptr addrspace(1), ptr addrspace(1), i64) #1\n"
    "declare void @keep_alive(ptr addrspace(1)) #0\n"
    "declare void @blackhole(...) #0\n"
    "declare void @store_if(i1, ptr addrspace(1), ...) #2\n"
    "declare void @touches_nothing() memory(none)\n"
    "declare void @touches_reads() memory(read)\n"
    "declare void @touches_collects() memory(read, inaccessiblemem: readwrite)\n"
    "@objects = external dso_local global [65536 x ptr addrspace(1)], align 8\n"
    "@off_heap = external dso_local global [0 x i8]\n"
    "@card_table = external dso_local global [0 x i8]\n"
    "@stub_slow_call = external dso_local global i8\n"
    "@slow_poll = external dso_local global i8\n"
    "@slow_new_instance = external dso_local global i8\n"
    "@slow_new_array = external dso_local global i8\n"
    "@slow_new_array_to_fill = external dso_local global i8\n"
    "attributes #0 = { nounwind willreturn memory(inaccessiblemem: readwrite) \"gc-leaf-function\" }\n"
    "attributes #1 = { nounwind willreturn memory(argmem: readwrite) \"gc-leaf-function\" }\n"
    "attributes #2 = { nounwind willreturn memory(argmem: write) \"gc-leaf-function\" }\n";

static const char *const opaque_names[OPAQUE_COUNT] = {
    [OPAQUE_ENCODE] = "encode",
    [OPAQUE_DECODE] = "decode",
    [OPAQUE_MUST_POLL] = "must_poll",
    [OPAQUE_NEW_INSTANCE] = "new_instance",
    [OPAQUE_NEW_ARRAY] = "new_array",
    [OPAQUE_CARD_MARK] = "card_mark",
    [OPAQUE_COPY_REFERENCES] = "copy_references",
    [OPAQUE_KEEP_ALIVE] = "keep_alive",
    [OPAQUE_BLACKHOLE] = "blackhole",
    [OPAQUE_STORE_IF] = "store_if",
};

static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *unit) {
    LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(diagnostic);
    if (severity == LLVMDSRemark) notes_take_remark(unit, diagnostic);
    if (severity != LLVMDSError && severity != LLVMDSWarning) return;
    char *description = LLVMGetDiagInfoDescription(diagnostic);
    unit_fail(unit, "%s", description);
    LLVMDisposeMessage(description);
}

void unit_initialize(Unit *unit, Text *failure) {
    LLVMContextRef context = LLVMContextCreate();
    *unit = (Unit){
        .context = context,
        .builder = LLVMCreateBuilderInContext(context),
        .i1 = LLVMInt1TypeInContext(context),
        .i8 = LLVMInt8TypeInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
        .pointer = LLVMPointerTypeInContext(context, 0),
        .wide = LLVMPointerTypeInContext(context, SPACE_WIDE),
        .narrow = LLVMPointerTypeInContext(context, SPACE_NARROW),
        .failure = failure,
    };
    LLVMContextSetDiagnosticHandler(context, note_diagnostic, unit);
    LLVMMemoryBufferRef source = LLVMCreateMemoryBufferWithMemoryRange(prelude, sizeof prelude - 1, "kiln", true);
    char *error;
    if (LLVMParseIRInContext2(context, source, &unit->module, &error)) fatal("%s", error);
    LLVMDisposeMemoryBuffer(source);
    LLVMContextSetDiscardValueNames(context, true);
    for (int i = 0; i < OPAQUE_COUNT; i++) unit->opaque[i] = LLVMGetNamedFunction(unit->module, opaque_names[i]);
}

void unit_free(Unit *unit) {
    free(unit->loop_of_block);
    LLVMDisposeBuilder(unit->builder);
    LLVMDisposeModule(unit->module);
    LLVMContextDispose(unit->context);
}

bool unit_fail(Unit *unit, const char *format, ...) {
    if (unit->failure->length) return false;
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(unit->failure, format, arguments);
    va_end(arguments);
    return false;
}

LLVMTypeRef unit_type(const Unit *unit, BasicType type) {
    switch (type) {
    case T_VOID: return LLVMVoidTypeInContext(unit->context);
    case T_REF: return unit->wide;
    case T_FLOAT: return LLVMFloatTypeInContext(unit->context);
    case T_DOUBLE: return LLVMDoubleTypeInContext(unit->context);
    default: return LLVMIntTypeInContext(unit->context, 8U << type_shift(type));
    }
}

LLVMValueRef unit_int(const Unit *unit, int32_t value) {
    return LLVMConstInt(unit->i32, (uint32_t)value, false);
}

LLVMValueRef unit_long(const Unit *unit, int64_t value) {
    return LLVMConstInt(unit->i64, (uint64_t)value, false);
}

LLVMValueRef unit_constant_like(LLVMValueRef value, uint64_t bits) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind) return LLVMConstInt(type, bits, false);
    LLVMValueRef lanes[LLVMGetVectorSize(type)];
    for (size_t i = 0; i < COUNT_OF(lanes); i++) lanes[i] = LLVMConstInt(LLVMGetElementType(type), bits, false);
    return LLVMConstVector(lanes, COUNT_OF(lanes));
}

LLVMValueRef unit_symbol(const Unit *unit, LinkTarget target) {
    return LLVMGetNamedGlobal(unit->module, link_target_name(target));
}

LLVMValueRef unit_address(const Unit *unit, int64_t address) {
    const bool is_near = address == (int32_t)address;
    char name[32];
    (void)snprintf(name, sizeof name, "%s%lx", is_near ? NEAR_SYMBOL_PREFIX : FAR_SYMBOL_PREFIX, address);
    LLVMValueRef symbol = LLVMGetNamedGlobal(unit->module, name);
    if (!symbol) {
        symbol = LLVMAddGlobal(unit->module, unit->i64, name);
        LLVMSetVisibility(symbol, LLVMHiddenVisibility);
        LLVMSetGlobalConstant(symbol, !is_near);
    }
    return is_near ? LLVMConstPtrToInt(symbol, unit->i64) : LLVMBuildLoad2(unit->builder, unit->i64, symbol, "");
}

LLVMValueRef unit_thread_field(const Unit *unit, size_t offset) {
    return LLVMConstIntToPtr(unit_long(unit, (int64_t)offset), LLVMPointerTypeInContext(unit->context, SPACE_THREAD));
}

LLVMValueRef unit_offset(const Unit *unit, LLVMValueRef base, LLVMValueRef offset) {
    return LLVMBuildGEP2(unit->builder, unit->i8, base, &offset, 1, "");
}

LLVMTypeRef unit_function_type(LLVMTypeRef result, Values arguments) {
    LLVMTypeRef types[arguments.count + 1];
    for (unsigned i = 0; i < arguments.count; i++) types[i] = LLVMTypeOf(arguments.items[i]);
    return LLVMFunctionType(result, types, arguments.count, false);
}

LLVMValueRef unit_call(const Unit *unit, LLVMValueRef function, Values arguments) {
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    return LLVMBuildCall2(unit->builder, type, function, arguments.items, arguments.count, "");
}

LLVMValueRef unit_call_opaque(const Unit *unit, Opaque operation, Values arguments) {
    return unit_call(unit, unit->opaque[operation], arguments);
}

LLVMValueRef unit_intrinsic(const Unit *unit, const char *name, LLVMTypeRef *overloads) {
    size_t count = 0;
    while (overloads[count]) count++;
    return LLVMGetIntrinsicDeclaration(unit->module, LLVMLookupIntrinsicID(name, strlen(name)), overloads, count);
}

void unit_keep_alive(const Unit *unit, LLVMValueRef value) {
    unit_call(unit, unit_intrinsic(unit, "llvm.fake.use", (LLVMTypeRef[]){NULL}), VALUES(value));
}

static unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void unit_add_attribute(const Unit *unit, LLVMValueRef target, const char *name, const char *value) {
    LLVMAttributeRef attribute =
        value ? LLVMCreateStringAttribute(unit->context, name, strlen(name), value, strlen(value))
              : LLVMCreateEnumAttribute(unit->context, attribute_kind(name), 0);
    if (LLVMIsAFunction(target)) {
        LLVMAddAttributeAtIndex(target, LLVMAttributeFunctionIndex, attribute);
    } else {
        LLVMAddCallSiteAttribute(target, LLVMAttributeFunctionIndex, attribute);
    }
}

void unit_set_touches(const Unit *unit, LLVMValueRef call, Touches touches) {
    static const char *const models[] = {
        [TOUCHES_NOTHING] = "touches_nothing",
        [TOUCHES_READS] = "touches_reads",
        [TOUCHES_COLLECTS] = "touches_collects",
    };
    unit_add_attribute(unit, call, "nounwind", NULL);
    if (touches == TOUCHES_ANYTHING) return;
    unit_add_attribute(unit, call, "willreturn", NULL);
    LLVMValueRef model = LLVMGetNamedFunction(unit->module, models[touches]);
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMGetEnumAttributeAtIndex(model, LLVMAttributeFunctionIndex, attribute_kind("memory")));
}

void unit_set_metadata(const Unit *unit, LLVMValueRef instruction, const char *kind, LLVMMetadataRef node) {
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(unit->context, kind, strlen(kind)),
                    LLVMMetadataAsValue(unit->context, node));
}

void unit_set_marker(const Unit *unit, LLVMValueRef instruction, const char *kind) {
    if (LLVMIsAInstruction(instruction))
        unit_set_metadata(unit, instruction, kind, LLVMMDNodeInContext2(unit->context, NULL, 0));
}

void unit_set_weights(const Unit *unit, LLVMValueRef branch, const double *probabilities, uint32_t count) {
    static const char kind[] = "branch_weights";
    AUTO_FREE LLVMMetadataRef *parts = memory_zeroed((count + 1) * sizeof *parts);
    parts[0] = LLVMMDStringInContext2(unit->context, kind, sizeof kind - 1);
    for (uint32_t i = 0; i < count; i++) {
        double probability = probabilities[i] > 0 ? MIN(probabilities[i], 1) : 0;
        parts[i + 1] = LLVMValueAsMetadata(unit_int(unit, 1 + (int32_t)(probability * CERTAIN_WEIGHT)));
    }
    unit_set_metadata(unit, branch, "prof", LLVMMDNodeInContext2(unit->context, parts, count + 1));
}

LLVMBasicBlockRef unit_split_before(const Unit *unit, LLVMValueRef instruction) {
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(unit->context, tail, "");
    for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)));) {
        LLVMValueRef branch = LLVMGetUser(use);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (LLVMGetSuccessor(branch, i) == tail) LLVMSetSuccessor(branch, i, head);
    }
    LLVMPositionBuilderAtEnd(unit->builder, head);
    for (LLVMValueRef first; (first = LLVMGetFirstInstruction(tail)) != instruction;) {
        LLVMInstructionRemoveFromParent(first);
        LLVMInsertIntoBuilder(unit->builder, first);
    }
    return head;
}

Instructions unit_instructions(const Unit *unit) {
    Instructions all = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(unit->function); block; block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each))
            vec_push(&all, each);
    return all;
}
