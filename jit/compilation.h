// One compile of one method, and the stages that it goes through.
//
// The stages before the back end run on a running thread inside one HANDLE_SCOPE. They hold objects only through
// `objects`, and call safepoint_poll often enough that a collection never waits more than a millisecond or so.
#pragma once

#include "base/arena.h"
#include "jit/cache/premises.h"
#include "jit/ir/flow.h"

typedef struct Survey Survey;

// What tier 1 compiles a method for. See builder/guidance/survey.c.
typedef enum : uint8_t {
    PURPOSE_FIRST_CODE,
    PURPOSE_SURVEY,  // Code that counts what it does.
    PURPOSE_INTERIM, // Code that follows the surveys and counts no more, for the time that LLVM takes.
} Purpose;

typedef struct Compilation {
    uint32_t id;
    Tier tier;
    Purpose purpose;
    Survey *survey; // Where the code for a survey counts.
    Method *method;
    int osr_bci;        // Or NOT_OSR.
    int osr_lock_count; // The locks that the interpreter frame holds there.
    Graph graph;
    Flow flow;           // Read it through compilation_flow.
    VEC(Handle) objects; // Become Code.objects. An IR_OBJECT holds an index into them.
    VEC(Assumption) assumptions;
    VEC(Trap) traps;
    VEC(Method *) inlined; // Once for each copy.
    Map trap_indices;      // Each trap's index plus one.
    uint32_t inlined_bytes;
    Premises premises;
    struct Observation *observation; // NULL unless events or decisions are wanted.
    Arena arena;
    const char *failure; // Why the compile was given up.
} Compilation;

// Whether the method is hot enough for deep inlining, guided by surveys.
static inline bool compilation_is_thorough(const Compilation *compilation) {
    return compilation->tier == TIER_LLVM || compilation->purpose != PURPOSE_FIRST_CODE;
}

// These return the index of an existing entry if there is one.
uint32_t compilation_add_object(Compilation *compilation, Object *object);
uint32_t compilation_add_trap(Compilation *compilation, Method *method, int bci, TrapReason reason);
void compilation_assume(Compilation *compilation, Assumption assumption);
// Must be called for each class that the IR mentions, by itself or by a method, before the next poll.
void compilation_mention_class(Compilation *compilation, Class *klass);
// The graph's flow, which is analyzed anew, with a fresh arena, only if an edge has changed.
Flow *compilation_flow(Compilation *compilation);
// Starts with an empty graph, and forgets what any earlier one collected.
void compilation_restart(Compilation *compilation);
void compilation_free(Compilation *compilation);

// Bytecode to IR, with inlining and speculation. Returns false with `failure` set if it cannot.
bool build_graph(Compilation *compilation);
// Runs the passes. Afterwards the graph holds no operation marked HIGH, no forwarded node is referred to, and
// `order` is current.
void optimize_graph(Compilation *compilation);

// What -XX:CompileCommand says.
bool commands_allow_compiling(const Method *method);
bool commands_allow_inlining(const Method *method);
bool commands_force_inlining(const Method *method);
bool commands_want_assembly(const Method *method);
// Whether a call only has to compute its arguments.
bool commands_make_blackhole(const Method *method);
