// Credits samples to the methods that run in tier 1, and asks for LLVM once a method's time would pay for it.
//
// The time of a short callee that LLVM would inline goes mostly to its caller, so that one compile serves both. A
// method with tier 1 code for its entry gets LLVM code for its entry. If it goes on using time in tier 1 after that, or
// has been called only once, then one call of it is long, and gets code for the loop that it is in. The frame moves
// there by way of the interpreter, at a later sample.
//
// Before LLVM compiles an entry, tier 1 compiles it again for each survey, and once more to stop the counting. A
// further survey is made only if the last has changed what is inlined.
#include "jit/policy/promotion.h"

#include "base/counters.h"
#include "base/flags.h"
#include "jit/builder/outline.h"
#include "jit/policy/reuse.h"

// What an LLVM compile takes, by the size of the method's tier 1 code.
#define COST_MICROS 15000
#define COST_MICROS_PER_BYTE 15
// LLVM's time is this much dearer when it comes out of the program's.
#define PRICE_WITHOUT_SPARE_CORE 4
// Code for a loop may serve just one call.
#define PRICE_OF_LOOP 2
// A method with this much code gets half of a sample at its entry.
#define CODE_BYTES_FOR_HALF 600

// How long a survey lasts, for each percent of Tier2Threshold.
#define SURVEY_MICROS 240
#define EARLIER_TIME_PER_SURVEY 8
// A survey lasts as long as its method, so one that goes to LLVM again and again makes do with those that it has.
#define MAX_SURVEYED_PROMOTIONS 8

// What a callee is like if LLVM will probably inline it, and its caller gain by that.
#define MAX_INLINED_BYTECODE 300
#define MAX_INLINED_CODE_BYTES 5000
#define MAX_INLINED_RECEIVERS 2
#define MAX_CALLS_PER_INLINED_CALL 4
#define MAX_INLINED_TRIPS_PER_CALL 16
// The part of its time that such a callee keeps, in case it has other callers.
#define CALLEE_SHARE_DIVISOR 4

// What one frame gets of a sample.
typedef struct {
    uint32_t micros;
    uint32_t callee_bytes; // The tier 1 code of the callees that passed time on to it.
} Share;

static const CodeScope *innermost_scope(const CompiledFrame *frame) {
    return &frame->code->scopes[frame->site->scope];
}

static const CodeScope *outermost_scope(const CompiledFrame *frame) {
    const CodeScope *scope = innermost_scope(frame);
    while (scope->caller != NO_SCOPE) scope = &frame->code->scopes[scope->caller];
    return scope;
}

static bool has_entry_in(const Method *method, Tier tier) {
    const Code *code = method->compiled;
    return code && code->tier == tier;
}

// The target of the innermost backward branch around an instruction, which is where the interpreter looks for code, or
// NOT_OSR.
static int loop_around(const Method *method, int bci) {
    int header = NOT_OSR;
    for (int at = bci; at < (int)method->code_length;) {
        const Instruction instruction = bytecode_decode(method, at);
        for (int i = 0; i < bytecode_target_count(&instruction); i++) {
            const int target = bytecode_target(&instruction, i);
            if (target <= bci) header = MAX(header, target);
        }
        at += instruction.length;
    }
    return header;
}

static bool has_llvm_loop_around(const Method *method, int bci) {
    for (const Code *code = code_first_osr(method); code; code = code->next_osr)
        if (code->tier == TIER_LLVM && code->osr_bci == loop_around(method, bci)) return true;
    return false;
}

static void leave_tier1(const CompiledFrame *frame) {
    COUNT("jit.frames_promoted");
    frame->code->method->countdown = 0;
    compiled_frame_doom(&thread_current()->stack, frame);
}

static bool pays_for_compile(const CompileState *state, int64_t micros, double cost_micros, bool is_for_loop) {
    double price = cost_micros * (double)flags.Tier2Threshold / 100;
    if (!sampler_sees_spare_core()) price *= PRICE_WITHOUT_SPARE_CORE;
    if (is_for_loop) price *= PRICE_OF_LOOP;
    // A survey comes first, and its time counts too.
    const int64_t survey_micros = is_for_loop || !flags.Surveys ? 0 : SURVEY_MICROS * flags.Tier2Threshold;
    return (double)(micros + MIN(survey_micros, micros)) >= price * (1 + state->promotions);
}

// Many methods may have paid in earlier runs. They go no faster than LLVM takes them, or their surveys would be in
// vain.
static bool has_earned_compile(Method *method, double cost_micros, bool is_for_loop) {
    static _Atomic int64_t next_turn;
    const CompileState *state = profile_compile_state(method);
    if (!pays_for_compile(state, state->tier1_micros, cost_micros, is_for_loop)) return false;
    const int64_t own_micros = MAX((int64_t)state->tier1_micros - reuse_earlier_micros(method), 0);
    if (!flags.BackgroundCompilation || state->promotions ||
        pays_for_compile(state, own_micros, cost_micros, is_for_loop))
        return true;
    const int64_t now = clock_nanos();
    if (now < next_turn) return false;
    next_turn = now + (int64_t)(cost_micros * 1000);
    return true;
}

// A method whose time has added up over several runs would see no long survey to its end.
static int64_t survey_length(Method *method) {
    const int64_t usual = SURVEY_MICROS * flags.Tier2Threshold, earlier = reuse_earlier_micros(method);
    return earlier ? MIN(usual, earlier / EARLIER_TIME_PER_SURVEY) : usual;
}

// For a method that has earned LLVM's code for its entry. Returns whether its surveys are over.
static bool advance_surveys(Method *method, uint32_t micros) {
    CompileState *state = profile_compile_state(method);
    const Code *code = method->compiled;
    const bool is_last = state->surveys >= flags.Surveys || state->promotions >= MAX_SURVEYED_PROMOTIONS;
    if (code && code->is_counting) {
        state->survey_micros += micros;
        if (state->survey_micros <= survey_length(method)) return false;
    } else if (is_last) {
        return true;
    }
    queue_request(&(Sighting){method, TIER_FAST, .is_sampled = true, .bci = NOT_OSR}, micros);
    return is_last;
}

// Looks for code of earlier runs. Returns true if the entry has got some, and the frame has no better code to go to.
static bool adopt_saved_code(Method *method, int bci) {
    if (!reuse_is_awaited(method)) return false;
    const bool has_new_entry = reuse_saved_code(method, NOT_OSR);
    const int header = loop_around(method, bci);
    if (header != NOT_OSR) reuse_saved_code(method, header);
    return has_new_entry && !has_llvm_loop_around(method, bci);
}

static void ask_for_loop(const CompiledFrame *frame, double weight) {
    Method *method = frame->code->method;
    const int header = loop_around(method, outermost_scope(frame)->bci);
    if (header != NOT_OSR) {
        queue_request(&(Sighting){method, TIER_LLVM, .is_sampled = true, .bci = header}, weight);
    } else if (innermost_scope(frame)->caller != NO_SCOPE) {
        // The long loop is an inlined callee's, which can have code of its own once it has a frame of its own.
        profile_compile_state(method)->tier1_micros = 0;
        leave_tier1(frame);
    }
}

// Adds to the method's time, and takes the next step towards LLVM if that has been earned.
static void add_time(const CompiledFrame *frame, Share share, bool is_for_loop) {
    Method *method = frame->code->method;
    CompileState *state = profile_compile_state(method);
    state->tier1_micros += share.micros;
    const double cost_micros = COST_MICROS + ((double)(frame->code->size + share.callee_bytes) * COST_MICROS_PER_BYTE);
    const bool is_being_surveyed = !is_for_loop && state->surveys;
    if (!is_being_surveyed && !has_earned_compile(method, cost_micros, is_for_loop)) return;
    const double weight = share.micros / cost_micros;
    if (is_for_loop)
        ask_for_loop(frame, weight);
    else if (advance_surveys(method, share.micros))
        queue_request(&(Sighting){method, TIER_LLVM, .is_sampled = true, .bci = NOT_OSR}, weight);
}

// Returns whether the time may yet lead to better code.
static bool credit(const CompiledFrame *frame, Share share) {
    Method *method = frame->code->method;
    const int bci = outermost_scope(frame)->bci;
    if (adopt_saved_code(method, bci)) return true;
    const bool is_for_loop = !has_entry_in(method, TIER_FAST);
    if (has_llvm_loop_around(method, bci)) {
        leave_tier1(frame);
        if (is_for_loop) return true;
    }
    if (compiler_has_refused(method, TIER_LLVM, is_for_loop) || (is_for_loop && !flags.UseOnStackReplacement))
        return false;
    add_time(frame, share, is_for_loop);
    return true;
}

static bool is_short_and_inlinable(const Code *callee) {
    const Method *method = callee->method;
    return callee->osr_bci == NOT_OSR && method->code_length <= MAX_INLINED_BYTECODE &&
           profile_loop_trips(method) / MAX_INLINED_TRIPS_PER_CALL <= profile_calls(method) &&
           !(method->hints & HINT_DONT_INLINE) && flags.Inline && commands_allow_inlining(method);
}

static bool would_inline(const CompiledFrame *caller, const Code *callee) {
    const CodeScope *call = innermost_scope(caller);
    if (caller->code->tier != TIER_FAST || caller->code->method == callee->method || !is_short_and_inlinable(callee) ||
        compiler_has_refused(caller->code->method, TIER_LLVM, caller->code->osr_bci != NOT_OSR))
        return false;
    const TypeProfile receivers = profile_types(call->method, call->bci);
    return !receivers.others && receivers.class_count <= MAX_INLINED_RECEIVERS &&
           profile_call_count(call->method, call->bci) >= profile_calls(call->method) / MAX_CALLS_PER_INLINED_CALL;
}

// Adds time that was spent in a frame to its share, and to those of the callers that would inline it.
static void share_out(const Sample *sample, int index, uint32_t micros, Share *shares) {
    if (sample->frames[index].code->tier != TIER_FAST) return;
    for (; index + 1 < sample->frame_count; index++) {
        const Code *code = sample->frames[index].code;
        const uint32_t bytes = code->size + shares[index].callee_bytes;
        if (bytes > MAX_INLINED_CODE_BYTES || !would_inline(&sample->frames[index + 1], code)) break;
        shares[index].micros += micros / CALLEE_SHARE_DIVISOR;
        shares[index + 1].callee_bytes = bytes;
    }
    shares[index].micros += micros;
}

// Time that ends at a method's entry was its caller's or, the more likely the larger it is, that of its last call.
static uint32_t micros_of_newest(const CompiledFrame *frame) {
    if (frame->site->resume != RESUME_ENTRY) return SAMPLE_MICROS;
    return SAMPLE_MICROS * (uint64_t)frame->code->size / (frame->code->size + CODE_BYTES_FOR_HALF);
}

static bool take_sample(const Sample *sample) {
    if (!queue_is_open(TIER_LLVM)) return false;
    Share shares[MAX_SAMPLED_FRAMES] = {0};
    const uint32_t own_micros = micros_of_newest(&sample->frames[0]);
    share_out(sample, 0, own_micros, shares);
    if (sample->frame_count > 1) share_out(sample, 1, SAMPLE_MICROS - own_micros, shares);
    bool is_of_use = false;
    for (int i = sample->frame_count; i-- > 0;)
        if (shares[i].micros) is_of_use |= credit(&sample->frames[i], shares[i]);
    return is_of_use;
}

void promotion_expect_samples(void) {
    if (queue_is_open(TIER_LLVM)) sampler_start(take_sample);
}

// Returns false if the method has no block there.
static bool find_loop_entry(const Method *method, int header, EntryPoint *entry) {
    SCOPED_ARENA(arena);
    const Outline *outline = outline_analyze(method, &arena);
    if (outline->refusal || !outline->block_at[header]) return false;
    *entry = (EntryPoint){header, outline->block_at[header]->lock_depth + ((method->access & ACC_SYNCHRONIZED) != 0)};
    return true;
}

bool promotion_choose_entry(const Sighting *sighting, EntryPoint *entry) {
    Method *method = sighting->method;
    *entry = METHOD_ENTRY;
    if (sighting->tier == TIER_FAST) return has_entry_in(method, TIER_FAST);
    if (has_entry_in(method, TIER_FAST)) return !compiler_has_refused(method, TIER_LLVM, false);
    // If the code for its entry has been retired meanwhile, the next has to prove itself first.
    return sighting->bci != NOT_OSR && !has_llvm_loop_around(method, sighting->bci) &&
           find_loop_entry(method, sighting->bci, entry);
}

Purpose promotion_purpose(const Sighting *sighting) {
    if (!sighting->is_sampled || sighting->tier != TIER_FAST) return PURPOSE_FIRST_CODE;
    return profile_compile_state(sighting->method)->surveys < flags.Surveys ? PURPOSE_SURVEY : PURPOSE_INTERIM;
}

void promotion_note_compile(const Compilation *compilation) {
    CompileState *state = profile_compile_state(compilation->method);
    state->survey_micros = 0;
    if (compilation->purpose == PURPOSE_SURVEY) {
        state->surveys++;
        if (!compilation->failure) state->survey = compilation->survey;
        COUNT("jit.surveys");
    }
    if (compilation->purpose == PURPOSE_INTERIM) state->surveys = flags.Surveys;
    if (compilation->tier == TIER_FAST) return;
    state->surveys = 0;
    state->tier1_micros = 0;
    state->promotions += state->promotions < UINT8_MAX;
}
