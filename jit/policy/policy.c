// Decides when a method leaves the interpreter, and when code whose guesses fail is thrown away.
//
// The interpreter asks every few hundred calls and loop trips. A method is due when it is hot and has also run for a
// while since its code last changed, so that the profile shows what the last code got wrong. Which entry to compile
// is left until its turn comes: if it has been called again by then, the next call will benefit, and the profile
// covers the whole method. Otherwise, or if it has code and is still looping in the interpreter, the loop is compiled.
//
// A failed guess costs microseconds and a compile far more, so code survives some. A rare path then never causes a
// compile, and one compile mends several guesses, with a profile of the new paths.
#include "base/flags.h"
#include "jit/jit.h"
#include "jit/observe/observe.h"
#include "jit/policy/promotion.h"
#include "jit/policy/reuse.h"
#include "runtime/hooks.h"
#include "runtime/objects/handles.h"

#define TRIPS_PER_CALL 4
// A method that tier 1 has refused goes straight to LLVM, once it is this much hotter.
#define HEAT_TO_SKIP_TIER1 16
// Saved code becomes usable at about the point where it was compiled, so it would often be compiled again just before.
#define PATIENCE_FOR_SAVED_CODE 4
#define LLVM_TRAPS_PER_TIER1_TRAP 4
// How far down the stack to look for the frames that a deoptimization has left.
#define MAX_DEOPTIMIZED_DEPTH 32
#define FULL_CACHE_PAUSE_NANOS 2000000000
// A prime, so that the count does not keep ending at the same place in a nest of loops.
#define CHECK_INTERVAL 251
#define NEVER INT32_MAX
// Roughly the bytecode that the interpreter runs for a call or a trip. Small methods thus wait behind their callers,
// which are likely to inline them.
#define MAX_BYTES_PER_CALL 200
#define BYTES_PER_TRIP 100

static _Atomic int64_t paused_until;

typedef struct {
    uint32_t calls, trips;
} Counts;

// What the interpreter has seen since the method's code last changed.
static Counts recent_counts(const Method *method, const CompileState *state) {
    return (Counts){method->calls - state->calls_before, method->loop_trips - state->loop_trips_before};
}

static void restart_counts(Method *method) {
    CompileState *state = profile_compile_state(method);
    state->calls_before = method->calls;
    state->loop_trips_before = method->loop_trips;
    method->countdown = 0;
}

static int64_t heat(Counts counts) {
    return (int64_t)counts.calls + (counts.trips / TRIPS_PER_CALL);
}

// The heat that must follow a retirement. It grows, so that a method that keeps surprising costs ever fewer compiles.
static int64_t pause_for(const CompileState *state) {
    const int64_t count = state->retirements;
    if (!flags.UseInterpreter) return (1 << MIN(count, 24)) / 2;
    return (count * (count + 7) / 8) * flags.CompileThreshold / 4;
}

// The tier that takes the method's entry or loops from the interpreter, or TIER_INTERPRETER for none.
static Tier next_tier(Method *method, bool is_for_loop) {
    if (is_for_loop && !flags.UseOnStackReplacement) return TIER_INTERPRETER;
    for (Tier tier = TIER_FAST; tier <= TIER_LLVM; tier++)
        if (queue_is_open(tier) && !compiler_has_refused(method, tier, is_for_loop)) return tier;
    return TIER_INTERPRETER;
}

static int64_t threshold_for(Method *method, Tier tier, int64_t option) {
    if (reuse_is_awaited(method)) option *= PATIENCE_FOR_SAVED_CODE;
    return tier == TIER_LLVM && flags.TieredCompilation ? option * HEAT_TO_SKIP_TIER1 : option;
}

// These two return the tier that is due, or TIER_INTERPRETER.
static Tier tier_due_for_entry(Method *method) {
    const CompileState *state = profile_compile_state(method);
    const Counts recent = recent_counts(method, state);
    if (method->compiled || heat(recent) < pause_for(state)) return TIER_INTERPRETER;
    const Tier tier = next_tier(method, false);
    const bool is_hot =
        recent.calls > 0 && method->calls > 1 &&
        heat((Counts){method->calls, method->loop_trips}) >= threshold_for(method, tier, flags.CompileThreshold);
    return is_hot || !flags.UseInterpreter ? tier : TIER_INTERPRETER;
}

static Tier tier_due_for_loop(Method *method) {
    const CompileState *state = profile_compile_state(method);
    const Tier tier = next_tier(method, true);
    const int64_t threshold = threshold_for(method, tier, flags.BackEdgeThreshold);
    // The wait also gives a frame time to reach a loop that has code already.
    const int64_t wait = MAX(threshold / 4, pause_for(state) * TRIPS_PER_CALL);
    return method->loop_trips >= threshold && recent_counts(method, state).trips >= wait ? tier : TIER_INTERPRETER;
}

static void note_retirement(Method *method) {
    CompileState *state = profile_compile_state(method);
    state->retirements += state->retirements < UINT16_MAX;
    restart_counts(method);
}

static void note_publication(const Compilation *compilation) {
    restart_counts(compilation->method);
    // A callee that is still hot by itself is soon sighted again.
    VEC_EACH (callee, &compilation->inlined) queue_withdraw(*callee, compilation->tier);
    if (compilation->tier == TIER_FAST) promotion_expect_samples();
}

// Returns false if the method needs no compile after all.
static bool choose_entry(const Sighting *sighting, EntryPoint *entry) {
    *entry = METHOD_ENTRY;
    if (sighting->is_forced) return true;
    if (sighting->is_sampled) return promotion_choose_entry(sighting, entry);
    Method *method = sighting->method;
    if (tier_due_for_entry(method) == sighting->tier) return true;
    *entry = (EntryPoint){sighting->bci, sighting->lock_count};
    return entry->osr_bci != NOT_OSR && tier_due_for_loop(method) == sighting->tier &&
           !code_find_osr(method, entry->osr_bci);
}

static bool is_paused(void) {
    return paused_until && clock_nanos() < paused_until;
}

static void take_turn(const Sighting *sighting, LlvmClient *client) {
    EntryPoint entry;
    if (is_paused() || !choose_entry(sighting, &entry)) return;
    HANDLE_SCOPE;
    CLEANUP(compilation_free)
    Compilation compilation = {
        .tier = sighting->tier,
        .purpose = promotion_purpose(sighting),
        .method = sighting->method,
        .osr_bci = entry.osr_bci,
        .osr_lock_count = entry.lock_count,
    };
    switch (compiler_run(&compilation, client)) {
    case OUTCOME_PUBLISHED: note_publication(&compilation); break;
    case OUTCOME_OVERTAKEN: note_retirement(sighting->method); break;
    case OUTCOME_CACHE_FULL: paused_until = clock_nanos() + FULL_CACHE_PAUSE_NANOS; break;
    case OUTCOME_REFUSED: break;
    }
    if (sighting->is_sampled) promotion_note_compile(&compilation);
}

static bool take_library_code(const Sighting *sighting) {
    Method *method = sighting->method;
    EntryPoint entry;
    return sighting->tier == TIER_FAST && !profile_compile_state(method)->retirements &&
           choose_entry(sighting, &entry) && reuse_library_code(method, entry.osr_bci);
}

static void request(const Sighting *sighting, uint32_t bytes_run) {
    Method *method = sighting->method;
    if (method->kind != METHOD_BYTECODE || !commands_allow_compiling(method)) {
        method->countdown = NEVER;
    } else if (take_library_code(sighting)) {
        restart_counts(method);
    } else if (!is_paused()) {
        queue_request(sighting, bytes_run);
    }
}

static void restart_countdown(Method *method) {
    const int64_t threshold = flags.UseInterpreter ? flags.CompileThreshold : pause_for(profile_compile_state(method));
    const bool has_prospects = next_tier(method, false) || next_tier(method, true) || code_first_osr(method);
    method->countdown = has_prospects ? (int32_t)MIN(threshold, CHECK_INTERVAL - 1) : NEVER;
    if (!reuse_is_awaited(method)) return;
    // What saved code is waiting for mostly happens in the first few calls.
    const Counts recent = recent_counts(method, profile_compile_state(method));
    method->countdown = (int32_t)MIN(method->countdown, ((int64_t)recent.calls + recent.trips) / 2);
}

static void method_is_hot(Method *method) {
    restart_countdown(method);
    if (reuse_saved_code(method, NOT_OSR)) restart_counts(method);
    const Tier tier = tier_due_for_entry(method);
    if (tier) request(&(Sighting){method, tier, .bci = NOT_OSR}, MIN(method->code_length, MAX_BYTES_PER_CALL));
}

static void retire_if_trapped(Code *code, const Code *spared) {
    if (code && code != spared && code->trap_count) code_retire(code, "a failed guess led to a long loop");
}

// A failed guess is not cheap when the frame goes on to loop in the interpreter.
static void retire_deoptimized_code(const Code *spared) {
    const Frame *frame = thread_current()->stack.top_frame;
    for (int depth = 0; depth < MAX_DEOPTIMIZED_DEPTH && frame->kind == FRAME_INTERPRETED; depth++) {
        retire_if_trapped(frame->method->compiled, spared);
        for (Code *code = code_first_osr(frame->method); code; code = code->next_osr) retire_if_trapped(code, spared);
        frame = frame->caller;
    }
}

static Code *loop_is_hot(Method *method, int bci, int lock_count) {
    restart_countdown(method);
    reuse_saved_code(method, NOT_OSR);
    reuse_saved_code(method, bci);
    Code *code = code_find_osr(method, bci);
    if (code || tier_due_for_loop(method)) retire_deoptimized_code(code);
    const Tier tier = code ? TIER_INTERPRETER : tier_due_for_entry(method) ?: tier_due_for_loop(method);
    if (tier) {
        request(&(Sighting){method, tier, .bci = bci, .lock_count = lock_count}, BYTES_PER_TRIP);
        code = code_find_osr(method, bci);
    }
    // The next call is looked at straight away, since it may be worth code of its own.
    if (code) method->countdown = 0;
    return code;
}

static void guess_failed(Code *code, const char *reason) {
    const int64_t tolerated = flags.ToleratedTraps * (code->tier == TIER_LLVM ? LLVM_TRAPS_PER_TIER1_TRAP : 1);
    if (++code->trap_count > tolerated || reuse_is_stopgap(code)) code_retire(code, reason);
}

static void code_retired(const Code *code, const char *reason) {
    observe_retirement(code, reason);
    note_retirement(code->method);
    reuse_note_retirement(code);
}

static void class_unloaded(const Class *klass) {
    queue_forget_class(klass);
    reuse_forget_class(klass);
}

void jit_start(void) {
    queue_start(take_turn);
    compiler_hooks =
        (CompilerHooks){method_is_hot, loop_is_hot, guess_failed, code_retired, observe_deoptimization, class_unloaded};
    reuse_start();
}

void jit_stop(void) {
    queue_stop();
}

void jit_save(void) {
    reuse_finish();
}
