// Decides when a method is compiled, and whether from its entry or from a loop.
//
// The interpreter asks every few hundred calls and loop trips. A method is due when it is hot and has also run for a
// while since its code last changed, so that the profile shows what the last code got wrong. Which entry to compile
// is left until its turn comes: if it has been called again by then, the next call will benefit, and the profile
// covers the whole method. Otherwise, or if it has code and is still looping in the interpreter, the loop is compiled.
#include "base/flags.h"
#include "jit/jit.h"
#include "jit/policy/commands.h"
#include "jit/policy/queue.h"
#include "runtime/hooks.h"

#define TRIPS_PER_CALL 4
#define MAX_RETIREMENTS 100
#define FULL_CACHE_PAUSE_NANOS 2000000000
// A prime, so that the count does not keep ending at the same place in a nest of loops.
#define CHECK_INTERVAL 251
#define NEVER INT32_MAX

static _Atomic int64_t paused_until;

typedef struct {
    uint32_t calls, trips;
} Counts;

// What the interpreter has seen since the method's code last changed.
static Counts recent_counts(const Method *method, const CompileState *state) {
    return (Counts){method->calls - state->calls_before, method->loop_trips - state->loop_trips_before};
}

static void restart_counts(const Method *method, CompileState *state) {
    state->calls_before = method->calls;
    state->loop_trips_before = method->loop_trips;
}

static int64_t heat(Counts counts) {
    return (int64_t)counts.calls + (counts.trips / TRIPS_PER_CALL);
}

// The heat that must follow a retirement. It grows, so that a method that keeps surprising costs ever fewer compiles.
static int64_t pause_for(const CompileState *state) {
    if (!flags.UseInterpreter) return (1 << MIN(state->retirements, 16)) / 2;
    return state->retirements * flags.CompileThreshold / 4;
}

static bool wants_entry(const Method *method, const CompileState *state) {
    if (method->compiled || state->is_refused) return false;
    Counts recent = recent_counts(method, state);
    if (heat(recent) < pause_for(state)) return false;
    if (!flags.UseInterpreter) return true;
    return recent.calls > 0 && method->calls > 1 &&
           heat((Counts){method->calls, method->loop_trips}) >= flags.CompileThreshold;
}

static bool wants_loop(const Method *method, const CompileState *state) {
    if (!flags.UseOnStackReplacement || state->is_osr_refused) return false;
    // The wait also gives a frame time to reach a loop that has code already.
    int64_t wait = MAX(flags.BackEdgeThreshold / 4, pause_for(state) * TRIPS_PER_CALL);
    return method->loop_trips >= flags.BackEdgeThreshold && recent_counts(method, state).trips >= wait;
}

static void note_retirement(Method *method) {
    CompileState *state = profile_compile_state(method);
    if (++state->retirements >= MAX_RETIREMENTS) state->is_refused = state->is_osr_refused = true;
    restart_counts(method, state);
    method->countdown = 0;
}

static void compile_queued(LlvmClient *client, Method *method, EntryPoint entry) {
    CompileState *state = profile_compile_state(method);
    if (wants_entry(method, state)) {
        entry = METHOD_ENTRY;
    } else if (entry.osr_bci == NOT_OSR || !wants_loop(method, state) || code_find_osr(method, entry.osr_bci)) {
        return;
    }
    switch (compile_method(client, method, entry)) {
    case OUTCOME_PUBLISHED:
        restart_counts(method, state);
        method->countdown = 0;
        break;
    case OUTCOME_OVERTAKEN: note_retirement(method); break;
    case OUTCOME_CACHE_FULL: paused_until = clock_nanos() + FULL_CACHE_PAUSE_NANOS; break;
    case OUTCOME_REFUSED: *(entry.osr_bci == NOT_OSR ? &state->is_refused : &state->is_osr_refused) = true; break;
    }
}

static void request(Method *method, CompileState *state, EntryPoint seen_at) {
    if (method->kind != METHOD_BYTECODE || !commands_allow_compiling(method)) {
        state->is_refused = state->is_osr_refused = true;
    } else if (!paused_until || clock_nanos() >= paused_until) {
        queue_request(method, seen_at, !flags.BackgroundCompilation || !flags.UseInterpreter);
    }
}

static int32_t next_countdown(const CompileState *state) {
    if (state->is_refused && state->is_osr_refused) return NEVER;
    int64_t threshold = flags.UseInterpreter ? flags.CompileThreshold : pause_for(state);
    return (int32_t)MIN(threshold, CHECK_INTERVAL - 1);
}

static void method_is_hot(Method *method) {
    CompileState *state = profile_compile_state(method);
    method->countdown = next_countdown(state);
    if (wants_entry(method, state)) request(method, state, METHOD_ENTRY);
}

static Code *loop_is_hot(Method *method, int bci, int lock_count) {
    CompileState *state = profile_compile_state(method);
    method->countdown = next_countdown(state);
    Code *code = code_find_osr(method, bci);
    if (!code && (wants_loop(method, state) || wants_entry(method, state))) {
        request(method, state, (EntryPoint){bci, lock_count});
        code = code_find_osr(method, bci);
    }
    // The next call is looked at straight away, since it may be worth code of its own.
    if (code) method->countdown = 0;
    return code;
}

static void code_retired(const Code *code, const char *reason) {
    report_retirement(code, reason);
    note_retirement(code->method);
}

const char *jit_check_options(void) {
    if (flags.CompileThreshold < 0) return "CompileThreshold must not be negative";
    if (flags.BackEdgeThreshold < 0) return "BackEdgeThreshold must not be negative";
    return commands_parse(flags.CompileCommand);
}

void jit_start(void) {
    if (!flags.UseCompiler) return;
    queue_start(compile_queued);
    compiler_hooks = (CompilerHooks){method_is_hot, loop_is_hot, code_retired, report_deoptimization};
}

void jit_stop(void) {
    queue_stop();
}
