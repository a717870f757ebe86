// What the interpreter has seen a method do, and which guesses about it have failed, in this run and in earlier ones.
// Counts are updated without locks, so they are approximate. None of these functions collects or throws, and all
// accept a method that has never run.
#pragma once

#include "runtime/invoke/linkage.h"

// Why compiled code gave a frame back to the interpreter: X(name, text, whether the code is thrown away).
#define TRAP_REASONS(X)                                 \
    X(UNREACHED, "untaken branch", true)                \
    X(UNRESOLVED, "unresolved reference", true)         \
    X(UNINITIALIZED, "uninitialized class", true)       \
    X(NULL_CHECK, "null check", true)                   \
    X(NULL_SEEN, "unexpected null", true)               \
    X(RANGE_CHECK, "range check", true)                 \
    X(CLASS_CHECK, "failed cast", true)                 \
    X(STORE_CHECK, "array store check", true)           \
    X(ZERO_CHECK, "division by zero", true)             \
    X(SIZE_CHECK, "negative array size", true)          \
    X(TYPE_GUESS, "unexpected type", true)              \
    X(SURVEY_GUESS, "type that a survey missed", true)  \
    X(STORED_GUESS, "type other than was stored", true) \
    X(VALUE_GUESS, "unexpected value", true)            \
    X(INTRINSIC, "intrinsic's precondition", true)      \
    X(HOISTED_CHECK, "check hoisted from a loop", true) \
    X(SAME_ARRAY, "arrays are the same", true)          \
    X(LOOP_LIMIT, "loop limit", true)                   \
    X(EXCEPTION, "unexpected exception", true)          \
    X(UNBALANCED_LOCK, "unbalanced monitor", true)      \
    X(INTERPRET, "left to the interpreter", false)

typedef enum : uint8_t {
#define X(name, text, invalidates) TRAP_##name,
    TRAP_REASONS(X)
#undef X
        TRAP_REASON_COUNT
} TrapReason;

const char *trap_reason_text(TrapReason reason);
bool trap_reason_retires(TrapReason reason);

// Whether a guess has failed at this instruction. A compiler must not make the same one again.
bool profile_has_trapped(const Method *method, int bci, TrapReason reason);
void profile_record_trap(Method *method, int bci, TrapReason reason);

bool profile_has_run(const Method *method);
uint32_t profile_calls(const Method *method);
uint32_t profile_loop_trips(const Method *method);

typedef struct {
    uint32_t taken, not_taken;
} BranchProfile;

BranchProfile profile_branch(const Method *method, int bci);
// The count for a case of a switch, or for its default if `index` is the number of cases.
uint32_t profile_switch_count(const Method *method, int bci, int index);
uint32_t profile_call_count(const Method *method, int bci);

#define PROFILED_CLASSES 4

// The classes of a call's receivers, of the objects that checkcast or instanceof tested, or of the arrays that
// aastore wrote to. They come most frequent first.
typedef struct {
    int class_count;
    Class *classes[PROFILED_CLASSES];
    uint32_t counts[PROFILED_CLASSES];
    uint32_t others; // Objects of any further class.
} TypeProfile;

TypeProfile profile_types(const Method *method, int bci);

// Whether checkcast, instanceof or aastore has been given null.
bool profile_saw_null(const Method *method, int bci);
// Whether the instruction has raised an exception, or one has arrived from its callee.
bool profile_saw_exception(const Method *method, int bci);

// The values of an instruction's operand, as tier 1 code has seen them. Zero stands for none yet.
typedef struct {
    int64_t value;
    bool varies;
} ValueProfile;

// Made on first use, and as lasting as the method.
ValueProfile *profile_value(Method *method, int bci);

// How an invokedynamic or a call of a signature-polymorphic method was linked. The target is NULL until it has run.
LinkedCall profile_linked_call(const Method *method, int bci);

// The compilation policy's notes on a method.
typedef struct {
    struct CompileTask *tasks[2];             // In the queue of each compiled tier.
    _Atomic uint8_t refusals;                 // Where a compiler gave up, so that asking again is pointless.
    uint8_t promotions;                       // How often it has gone on from tier 1.
    uint16_t retirements;                     // How often its code has been thrown away.
    uint32_t calls_before, loop_trips_before; // The method's counts when its code last changed.
    uint32_t tier1_micros;                    // Its sampled time in tier 1 since it last went on from there.
    uint32_t survey_micros;                   // The same since its latest survey began.
    uint8_t surveys;                          // Those that have begun since it last went on.
    const struct Survey *_Atomic survey;      // The latest.
    struct History *_Atomic history;          // See history_of.
} CompileState;

CompileState *profile_compile_state(Method *method);

// Clears the dead classes out of a live class's profiles.
void profile_forget_dead_classes(Class *klass);
