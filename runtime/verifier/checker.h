// What the parts of the type checker share: verification types, frames, and the state of the check.
#pragma once

#include "base/arena.h"
#include "runtime/bytecode/bytecode.h"
#include "runtime/verifier/type_checker.h"

#include <setjmp.h>

// A class or array type is the address of its name. Every other type is a small number, and the primitive ones are
// their widened BasicType.
typedef uintptr_t VerifyType;

enum {
    VT_TOP = T_VOID,
    VT_ANY_REFERENCE = T_REF, // Only ever expected: it stands for any reference, initialized or not.
    VT_SECOND_HALF = T_COUNT, // Of the long or double in the slot below.
    VT_NULL,
    VT_UNINITIALIZED_THIS,
    VT_UNINITIALIZED, // Plus the bci of its `new`.
    VT_FIRST_NAMED = VT_UNINITIALIZED + UINT16_MAX + 1,
};

static inline VerifyType vt_named(const Symbol *name) {
    return (VerifyType)name;
}

static inline const Symbol *vt_name(VerifyType type) {
    return (const Symbol *)type;
}

static inline bool vt_is_named(VerifyType type) {
    return type >= VT_FIRST_NAMED;
}

static inline bool vt_is_array(VerifyType type) {
    return vt_is_named(type) && vt_name(type)->text[0] == '[';
}

static inline bool vt_is_wide(VerifyType type) {
    return type == T_LONG || type == T_DOUBLE;
}

#define VT_CLASS(literal) vt_named(SYMBOL(literal))

// The types in a descriptor. A field's descriptor has only a result. VT_TOP stands for void.
typedef struct {
    VerifyType result;
    int count, slots;
    VerifyType parameters[];
} Signature;

// A declared frame lists its locals from the highest down, and shares the tail of the list with earlier frames.
typedef struct DeclaredLocal {
    const struct DeclaredLocal *below;
    VerifyType type;
    uint16_t slot;
    bool has_uninitialized_this; // Here or below.
} DeclaredLocal;

// A frame of the StackMapTable.
typedef struct {
    const DeclaredLocal *locals;
    const VerifyType *stack;
    int depth;
    bool is_this_uninitialized;
    uint64_t matched_version; // The last `locals_version` that was found to suit it.
} DeclaredFrame;

// What is known of a bytecode index.
typedef struct {
    uint16_t frame; // One more than an index in `frames`, or zero.
    bool starts_instruction, starts_try;
} CodePoint;

typedef struct {
    Class *klass;
    const Hierarchy *hierarchy;
    VerifyType this_type;
    const Signature **signatures; // By the pool index of the descriptor.
    Arena class_arena, method_arena;
    SymbolSet symbols; // The names of types that are not in the pool.
    Text *message;
    Verdict verdict;
    jmp_buf exit;

    const Method *method;
    VerifyType result_type;
    CodePoint *points;
    DeclaredFrame *frames;
    int bci; // Negative outside the code.

    // The current frame. Locals from `local_count` up are all VT_TOP.
    VerifyType *locals, *stack;
    int local_count, depth;
    bool is_this_uninitialized;
    uint64_t locals_version;   // Changes whenever the locals or the flag above do.
    uint64_t handlers_version; // Its value when the handlers were last checked.
} Checker;

// type_checker.c. A failure ends the whole check, by longjmp.
_Noreturn void checker_reject(Checker *checker, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void checker_reject_format(Checker *checker, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void checker_reject_type(Checker *checker, const char *problem, VerifyType actual, VerifyType expected);
bool checker_answer(Checker *checker, Answer answer);
// Checks the current locals against each handler that covers the current instruction.
void checker_check_handlers(Checker *checker);

// verify_types.c
bool vt_is_assignable(Checker *checker, VerifyType from, VerifyType to);
VerifyType vt_of_descriptor(Checker *checker, const char *descriptor);
// Rejects an entry whose tag is not in the mask.
PoolTag vt_check_pool_entry(Checker *checker, int index, uint32_t tags);
VerifyType vt_of_class_entry(Checker *checker, int index);
const Signature *vt_parse_signature(Checker *checker, Arena *arena, const Symbol *descriptor);
// Of a field, method, DYNAMIC or INVOKE_DYNAMIC entry.
const Signature *vt_member_signature(Checker *checker, int index);
void vt_append(Text *text, VerifyType type);

// type_frame.c. A long or double is pushed, popped, loaded and stored with its second half.
void type_frame_push(Checker *checker, VerifyType type);
VerifyType type_frame_pop(Checker *checker, VerifyType expected);
void type_frame_shuffle(Checker *checker, Opcode opcode);
VerifyType type_frame_load(Checker *checker, int slot, VerifyType expected);
void type_frame_store(Checker *checker, int slot, VerifyType type);
// Replaces a type wherever it is in the frame.
void type_frame_replace(Checker *checker, VerifyType old, VerifyType replacement);
void type_frame_adopt(Checker *checker, const DeclaredFrame *frame);
// Checks that the current locals, with the given stack, suit the frame declared at `target`. If they do not, the
// message starts with `mismatch` and the target.
void type_frame_match(Checker *checker, int target, const VerifyType *stack, int depth, const char *mismatch);

// stack_map_table.c. Fills in `frames` and their code points, and returns the frame on entry to the method.
DeclaredFrame stack_map_table_read(Checker *checker, const Signature *signature);

// instruction_rules.c and member_rules.c. Each applies an instruction to the current frame.
void rules_check_instruction(Checker *checker, const Instruction *instruction);
void rules_check_field_access(Checker *checker, const Instruction *instruction);
void rules_check_invoke(Checker *checker, const Instruction *instruction);
