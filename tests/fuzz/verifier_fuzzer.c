// Whatever the type checker accepts must be safe for the analyses that trust it, and slot_types must agree with it that
// each instruction gets the operands it needs.
#include "runtime/bytecode/bytecode.h"
#include "runtime/bytecode/null_message.h"
#include "runtime/bytecode/slot_types.h"
#include "runtime/classfile/parser.h"
#include "runtime/verifier/type_checker.h"

// Each message traces its whole method, so only some instructions get one.
enum { NULL_MESSAGE_SPACING = 16 };

void *meta_allocate(MetaArena *arena, size_t size) {
    return arena_allocate((Arena *)arena, size);
}

// The answers are arbitrary, and lenient enough to let most real code through.

static Answer is_interface(Class *from, const Symbol *name) {
    if (name->hash % 256 == 1) return ANSWER_FAILED;
    return name->hash % 2 ? ANSWER_YES : ANSWER_NO;
}

static Answer is_subclass(Class *from, const Symbol *name, const Symbol *super) {
    return (name->hash ^ super->hash) % 64 ? ANSWER_YES : ANSWER_NO;
}

static Answer is_protected(Class *from, const MemberName *member) {
    return member->name->hash % 8 ? ANSWER_NO : ANSWER_YES;
}

static bool may_be_unreachable(const Method *method, const BasicType *types, int depth) {
    for (int i = 0; i < method->max_locals; i++)
        if (types[i] != T_VOID) return false;
    return depth == 0;
}

static void check_operands(Method *method, const Instruction *instruction, BasicType *types) {
    int depth = slot_types_at(method, instruction->bci, types);
    if (may_be_unreachable(method, types, depth)) return;
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    if (info->traits & TRAIT_LOADS) CHECK(types[instruction->index] == bytecode_slot_type(info->pushes[0]));
    if (info->traits & TRAIT_SHUFFLES) return;
    int popped = bytecode_stack_effect(method, instruction).popped;
    CHECK(popped <= depth && depth <= method->max_stack);
    for (int i = 0; i < info->pop_count; i++)
        CHECK(types[method->max_locals + depth - popped + i] == bytecode_slot_type(info->pops[i]));
}

static void analyze(Method *method) {
    AUTO_FREE BasicType *types = memory_zeroed(method->max_locals + method->max_stack + 1);
    for (int bci = 0; bci < (int)method->code_length;) {
        Instruction instruction = bytecode_decode(method, bci);
        check_operands(method, &instruction, types);
        SCOPED_TEXT(message);
        if (bci % NULL_MESSAGE_SPACING == 0) null_message_append(&message, method, bci);
        bci += instruction.length;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    static const Hierarchy hierarchy = {is_interface, is_subclass, is_protected};
    SCOPED_ARENA(arena);
    ClassFile file;
    if (!classfile_parse(&(ParseRequest){.bytes = bytes, .length = length}, &arena, &file)) return 0;

    Class *klass = &file.klass, super = {0};
    klass->arena = (MetaArena *)&arena;
    if (file.super_index) {
        super.name = pool_symbol(&klass->pool, file.super_index);
        klass->super = &super;
    }
    klass->interface_count = 0;

    SCOPED_TEXT(message);
    if (type_check_class(klass, &hierarchy, &message) != VERDICT_ACCEPTED) return 0;
    for (uint32_t i = 0; i < klass->method_count; i++) analyze(&klass->methods[i]);
    return 0;
}
