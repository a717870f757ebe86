// The types of the locals and the operand stack at the instruction being checked.
#include "runtime/verifier/checker.h"

#include <stdio.h>
#include <string.h>

static const char bad_operand[] = "Bad type on operand stack";

static void require_depth(Checker *checker, int slots) {
    if (checker->depth < slots) checker_reject(checker, "Operand stack underflow");
}

static void push_slot(Checker *checker, VerifyType type) {
    if (checker->depth == checker->method->max_stack) checker_reject(checker, "Operand stack overflow");
    checker->stack[checker->depth++] = type;
}

void type_frame_push(Checker *checker, VerifyType type) {
    push_slot(checker, type);
    if (vt_is_wide(type)) push_slot(checker, VT_SECOND_HALF);
}

VerifyType type_frame_pop(Checker *checker, VerifyType expected) {
    // A long or double always has its second half above it, so the first is all that needs checking.
    int slots = vt_is_wide(expected) ? 2 : 1;
    require_depth(checker, slots);
    checker->depth -= slots;
    VerifyType actual = checker->stack[checker->depth];
    if (actual != expected && !vt_is_assignable(checker, actual, expected))
        checker_reject_type(checker, bad_operand, actual, expected);
    return actual;
}

// Every form of every shuffle is allowed, so long as it moves no unusable slot and cuts no long or double in two. It
// cuts below the slots that it pops, and below those that it moves to the bottom.
void type_frame_shuffle(Checker *checker, Opcode opcode) {
    const OpcodeInfo *info = &opcode_info[opcode];
    require_depth(checker, info->pop_count);
    checker->depth -= info->pop_count;
    VerifyType popped[sizeof info->pops];
    int cut = info->push_count ? info->pushes[0] - 'a' : 0;
    memcpy(popped, checker->stack + checker->depth, info->pop_count * sizeof *popped);
    for (int i = 0; i < info->pop_count; i++)
        if (popped[i] == VT_TOP || (popped[i] == VT_SECOND_HALF && (i == 0 || i == cut)))
            checker_reject(checker, bad_operand);
    for (int i = 0; i < info->push_count; i++) push_slot(checker, popped[info->pushes[i] - 'a']);
}

VerifyType type_frame_load(Checker *checker, int slot, VerifyType expected) {
    if (slot >= checker->method->max_locals) checker_reject(checker, "Illegal local variable number");
    VerifyType actual = checker->locals[slot];
    if (!vt_is_assignable(checker, actual, expected))
        checker_reject_type(checker, "Bad local variable type", actual, expected);
    return actual;
}

void type_frame_store(Checker *checker, int slot, VerifyType type) {
    int last = vt_is_wide(type) ? slot + 1 : slot;
    if (last >= checker->method->max_locals) checker_reject(checker, "Local variable table overflow");
    VerifyType *locals = checker->locals;
    if (locals[slot] == type) return;
    if (locals[slot] == VT_SECOND_HALF) locals[slot - 1] = VT_TOP;
    if (vt_is_wide(locals[last])) locals[last + 1] = VT_TOP;
    locals[last] = VT_SECOND_HALF;
    locals[slot] = type;
    checker->local_count = MAX(checker->local_count, last + 1);
    checker->locals_version++;
}

void type_frame_replace(Checker *checker, VerifyType old, VerifyType replacement) {
    for (int i = 0; i < checker->depth; i++)
        if (checker->stack[i] == old) checker->stack[i] = replacement;
    for (int i = 0; i < checker->local_count; i++)
        if (checker->locals[i] == old) type_frame_store(checker, i, replacement);
}

void type_frame_adopt(Checker *checker, const DeclaredFrame *frame) {
    memset(checker->locals, 0, checker->local_count * sizeof(VerifyType));
    checker->local_count = 0;
    for (const DeclaredLocal *local = frame->locals; local; local = local->below)
        type_frame_store(checker, local->slot, local->type);
    for (int i = 0; i < frame->depth; i++) checker->stack[i] = frame->stack[i];
    checker->depth = frame->depth;
    checker->is_this_uninitialized = frame->is_this_uninitialized;
    checker->locals_version++;
}

static void match_slot(Checker *checker, VerifyType actual, VerifyType declared, const char *mismatch, int target) {
    if (actual == declared || vt_is_assignable(checker, actual, declared)) return;
    char problem[128];
    (void)snprintf(problem, sizeof problem, "%s %d", mismatch, target);
    checker_reject_type(checker, problem, actual, declared);
}

void type_frame_match(Checker *checker, int target, const VerifyType *stack, int depth, const char *mismatch) {
    if (target < 0 || target >= (int)checker->method->code_length || !checker->points[target].frame)
        checker_reject(checker, "Expecting a stackmap frame at branch target %d", target);
    DeclaredFrame *frame = &checker->frames[checker->points[target].frame - 1];
    if (depth != frame->depth)
        checker_reject(checker, "%s %d: the stack has %d slots, not %d", mismatch, target, depth, frame->depth);
    if (frame->matched_version != checker->locals_version) {
        for (const DeclaredLocal *local = frame->locals; local; local = local->below)
            match_slot(checker, checker->locals[local->slot], local->type, mismatch, target);
        if (checker->is_this_uninitialized && !frame->is_this_uninitialized)
            checker_reject(checker, "%s %d: this is uninitialized", mismatch, target);
        frame->matched_version = checker->locals_version;
    }
    for (int i = 0; i < depth; i++) match_slot(checker, stack[i], frame->stack[i], mismatch, target);
}
