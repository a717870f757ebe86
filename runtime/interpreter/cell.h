// The interpreter's form of a method: three-address code in 16-byte cells, with its profile among them.
//
// Operands are slots of the frame, locals and operand stack alike, counted from the Frame. Loads, constants and most
// stores have no cell: they become the operands of their neighbours. Cells are in the order of their bytecode indices.
// An instruction that names a pool entry starts as DO_RESOLVE and is quickened when it first runs.
#pragma once

#include "runtime/classes/class.h"
#include "runtime/interpreter/profile.h"

// Where an operation finds its operands. The result of an operation is also left in a register, the accumulator, for
// the next one. That only saves a load: the operand still names its slot, so those two bits can be ignored.
typedef enum {
    FORM_SLOTS = 0,
    FORM_A = 1,         // `a` is in the accumulator.
    FORM_B = 2,         // `b` is.
    FORM_IMMEDIATE = 4, // `b` is the value itself: sign-extended for a long, and a float for a double.
    FORM_A_IMMEDIATE = FORM_A | FORM_IMMEDIATE,
    FORM_COUNT = 8,
} Form;

enum {
#define OPERATION(name, length, forms) ROW_##name,
#include "runtime/interpreter/operations.def"
#undef OPERATION
    ROW_COUNT
};

// A cell holds one of these plus a Form.
typedef enum : uint16_t {
#define OPERATION(name, length, forms) DO_##name = ROW_##name * FORM_COUNT,
#include "runtime/interpreter/operations.def"
#undef OPERATION
    OPERATION_COUNT = ROW_COUNT * FORM_COUNT
} Operation;

enum {
#define OPERATION(name, length, forms) LENGTH_##name = (length),
#include "runtime/interpreter/operations.def"
#undef OPERATION
};

// The length of every invoke operation.
#define INVOKE_LENGTH 2

// The operation that many rows further down operations.def.
static inline Operation operation_after(Operation first, int rows) {
    return first + rows * FORM_COUNT;
}

// The classes that came to an instruction after the first, in that order.
typedef struct {
    uint32_t classes[PROFILED_CLASSES - 1];
    uint32_t counts[PROFILED_CLASSES - 1];
    uint32_t others;
    uint32_t method, interface; // Of a call: the resolved Method, and the Class that invokeinterface names.
    int32_t table_index;        // The method's place in that interface's tables, or else in the vtable, if it has one.
} Receivers;

typedef struct {
    int32_t key;
    int32_t distance; // In bytes.
    uint32_t count;
} SwitchTarget;

typedef struct {
    uint32_t case_count;
    SwitchTarget targets[]; // The default comes last.
} SwitchTable;

// What a call reaches. Threads read and write it whole.
typedef struct {
    _Alignas(8) uint32_t method;
    union {
        uint32_t receiver_class; // The class that selects the method, for a virtual call.
        uint32_t appendix;       // Of a LinkedCall.
    };
} CallTarget;

// An address in the method area fits in 32 bits.
#define META_POINTER(Type, bits) ((Type *)(uintptr_t)(uint32_t)(bits))
#define META_BITS(pointer) ((int32_t)(intptr_t)(pointer))

typedef union Cell {
    struct {
        _Atomic Operation operation; // Stored last, so that a thread that sees it sees the operands.
        uint16_t bci;
        int32_t to;
        union {
            struct {
                int32_t a, b;
            };
            Value constant;
        };
    };
    // The second cell of a longer operation, which has the same `bci`.
    struct {
        union {
            bool saw_null;          // Of a type test.
            bool has_receiver;      // Of a linked call.
            uint16_t getter_offset; // Of the field that a call's target returns.
        };
        uint16_t same_bci;
        _Atomic uint32_t receivers; // Made when a second class comes.
        union {
            BranchProfile branch;
            _Atomic CallTarget target;
            struct {
                uint32_t first_count, first_class; // Of a type test.
            };
        };
    };
} Cell;

// Only this many slots at the bottom of the operand stack can be deferred.
#define DEFERRABLE_SLOTS 15

// What slow paths need to know of a cell. The notes follow the cells.
typedef struct {
    uint16_t depth; // Of the operand stack before the instruction.
    // A bit for each slot of it that has not been written, because its value is a constant or is still in another slot.
    uint16_t deferred : DEFERRABLE_SLOTS;
    uint16_t saw_exception : 1;
} CellNote;

// A method's first cell is a DO_LABEL whose operands describe the whole.
static inline int cells_count(const Cell *cells) {
    return cells->a;
}

static inline bool cells_have_subroutines(const Cell *cells) {
    return cells->b;
}

static inline CellNote *cell_note(const Method *method, const Cell *cell) {
    Cell *cells = method->cells;
    return (CellNote *)(cells + cells_count(cells)) + (cell - cells);
}

// Its operation without the Form.
static inline Operation cell_operation(const Cell *cell) {
    return cell->operation & -FORM_COUNT;
}

// Whether it is a label or a move, which does not stand for the instruction whose index it carries.
static inline bool cell_is_glue(const Cell *cell) {
    return cell_operation(cell) >= DO_LABEL && cell_operation(cell) <= DO_CONSTANT;
}

static inline bool cell_is_branch(const Cell *cell) {
    return cell_operation(cell) >= DO_IF_ICMPEQ && cell_operation(cell) <= DO_IF_DCMPGLE;
}

// The cell that a distance in bytes leads to.
static inline Cell *cell_jump(Cell *cell, intptr_t distance) {
    return (Cell *)((char *)cell + distance);
}

static inline CallTarget cell_call_target(const Cell *invoke) {
    return atomic_load_explicit(&invoke[1].target, memory_order_relaxed);
}

static inline Receivers *cell_receivers(const Cell *cell) {
    return META_POINTER(Receivers, atomic_load_explicit(&cell[1].receivers, memory_order_acquire));
}

// The cell that does the instruction's work, or NULL if it has none. Each instruction that can throw, call or choose
// between paths has one if it can be reached, and if the method has been translated.
Cell *cell_of_instruction(const Method *method, int bci);
// The DO_LABEL of an exception handler.
Cell *cell_of_handler(const Method *method, int bci);

static inline void receivers_record(Receivers *receivers, uint32_t klass) {
    for (size_t i = 0; i < COUNT_OF(receivers->classes); i++) {
        if (UNLIKELY(!receivers->classes[i])) receivers->classes[i] = klass;
        if (receivers->classes[i] == klass) {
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

typedef struct WatchedValue {
    struct WatchedValue *next;
    int bci;
    ValueProfile profile;
} WatchedValue;

typedef struct MethodProfile {
    WatchedValue *_Atomic watched_values;
    FailedGuess *_Atomic failed_guesses;
    struct ResumePoint *_Atomic resume_points;
    const struct EarlierProfile *_Atomic earlier; // Read it through earlier_profile_of.
    CompileState compile_state;
    Code *_Atomic osr_code; // A list of the code in use for its loops.
} MethodProfile;

// Made on first use.
MethodProfile *profile_of(Method *method);
// The classes that an instruction has seen in this run.
TypeProfile cell_types(const Method *method, const Cell *cell);

// Counts stop short of the sign bit, since some are kept as ints.
static inline uint32_t count_sum(uint32_t a, uint32_t b) {
    return (uint32_t)MIN((uint64_t)a + b, INT32_MAX);
}

// Gives an operation its Receivers, unless another thread has. The last two are for a call.
void profile_add_receivers(const Method *method, Cell *cell, const Method *resolved, const Class *interface);
