// The interpreter's form of a method: one 8-byte cell for each byte of its bytecode.
//
// A cell's index is its bytecode index, so nothing needs mapping between the two. An instruction's first cell holds
// its operation and main operand. The cells of its operand bytes have room for more operands and for its profile.
// An instruction that names a pool entry starts as DO_RESOLVE and is quickened when it first runs.
#pragma once

#include "runtime/classes/class.h"
#include "runtime/interpreter/profile.h"

typedef enum : uint16_t {
#define OPERATION(name, length) DO_##name,
#include "runtime/interpreter/operations.def"
#undef OPERATION
    OPERATION_COUNT
} Operation;

enum {
#define OPERATION(name, length) LENGTH_##name = (length),
#include "runtime/interpreter/operations.def"
#undef OPERATION
};

// The length of every invoke operation. The two longer instructions end in DO_SKIP2.
#define INVOKE_LENGTH 3

// The classes seen at an instruction, in the order in which they first came.
typedef struct {
    uint32_t classes[PROFILED_CLASSES];
    uint32_t counts[PROFILED_CLASSES];
    uint32_t others;
} Receivers;

typedef struct {
    int32_t key;
    int32_t distance; // In cells.
    uint32_t count;
} SwitchTarget;

typedef struct {
    uint32_t case_count;
    SwitchTarget targets[]; // The default comes last.
} SwitchTable;

typedef union Cell {
    struct {
        _Atomic Operation operation; // Stored last, so that a thread that sees it sees the operands.
        bool saw_null, saw_exception;
        int32_t operand; // An address in the method area fits.
    };
    Value value;
    uint32_t count;
    Receivers *receivers;
    Class *klass;
    _Atomic uint64_t linked_call; // The target in the low half, the appendix in the high one.
} Cell;

#define CELL_POINTER(Type, cell) ((Type *)(intptr_t)(cell)->operand)

static inline LinkedCall cell_linked_call(const Cell *invoke) {
    const uint64_t bits = invoke[2].linked_call;
    return (LinkedCall){.target = (Method *)(uintptr_t)(uint32_t)bits, .appendix = (uint32_t)(bits >> 32)};
}

static inline void receivers_record(Receivers *receivers, const Object *object) {
    for (int i = 0; i < PROFILED_CLASSES; i++) {
        if (UNLIKELY(!receivers->classes[i])) receivers->classes[i] = object->layout;
        if (receivers->classes[i] == object->layout) {
            receivers->counts[i]++;
            return;
        }
    }
    receivers->others++;
}

typedef struct FailedGuess {
    struct FailedGuess *next;
    uint16_t bci;
    TrapReason reason;
} FailedGuess;

typedef struct MethodProfile {
    FailedGuess *_Atomic failed_guesses;
    CompileState compile_state;
    Code *_Atomic osr_code; // A list of the code in use for its loops.
    bool has_subroutines;
} MethodProfile;

// Made on first use.
MethodProfile *profile_of(Method *method);
