// Surveys: profiles of a hot method as it runs now, kept apart for each inlined copy of its callees.
//
// The interpreter's profile is of a method's first few hundred calls, from all of its callers together. So before LLVM
// is asked, tier 1 compiles the method with LLVM's inlining budget and with counters, which form a tree of the inlined
// copies. Later compiles follow that tree as they inline, and prefer its counts wherever it has enough of them. A
// survey is short and may miss a phase of the program, so it never causes a branch to be pruned.
#include "base/counters.h"
#include "jit/builder/builder.h"
#include "runtime/classes/loader.h"

// More than a profile reports, so that the most frequent are likely to be among them.
enum { COUNTED_CLASSES = 12 };
// Fewer runs than this say too little, of a method and of one instruction.
enum { MIN_SURVEYED_RUNS = 64, MIN_SITE_RUNS = 24 };
// A change in the inlined bytes by less than this part is not worth another survey.
enum { SMALL_CHANGE_DIVISOR = 16 };
// The interpreter's profile keeps the weight of this many runs of a branch, and this share of a call's frequency.
#define EARLIER_RUNS 8
#define EARLIER_SHARE 0.25F
// A branch follows a pattern if it has at most this share of the surprises that chance would bring.
#define PATTERN_SHARE 0.3F

typedef struct {
    uint32_t classes[COUNTED_CLASSES], counts[COUNTED_CLASSES];
    uint32_t others;
} ReceiverCounts;

typedef struct SiteCounts {
    struct SiteCounts *next;
    int bci;
    bool has_counts;
    ReceiverCounts *receivers;
    CopyCounts *callees;
    // Of a branch: its latest ways, a bit for each, and how often a way was not the last but one.
    uint32_t history, surprises;
    uint32_t counts[]; // A call has one, and a branch or switch one for each way.
} SiteCounts;

struct CopyCounts {
    CopyCounts *next; // Among the callees of one call.
    const Method *method;
    SiteCounts *sites;
    const Survey *survey;
};

struct Survey {
    CopyCounts root;
    uint32_t calls;
    uint32_t inlined_bytes;
    uint64_t unloaded_classes; // When it began. Once more are unloaded, its classes cannot be trusted.
    const Survey *earlier;
};

// The counters must outlast every frame of the code.
static void *allocate(const Builder *builder, size_t size) {
    return meta_allocate(builder->compilation->method->holder->arena, size);
}

static SiteCounts *find_site(const CopyCounts *copy, int bci) {
    SiteCounts *site = copy ? copy->sites : NULL;
    while (site && site->bci != bci) site = site->next;
    return site;
}

static CopyCounts *find_callee(const SiteCounts *site, const Method *method) {
    CopyCounts *callee = site ? site->callees : NULL;
    while (callee && callee->method != method) callee = callee->next;
    return callee;
}

static const SiteCounts *surveyed_site(const Scope *scope) {
    return find_site(scope->surveyed, scope->instruction->bci);
}

static SiteCounts *counted_site(const Builder *builder, const Scope *scope) {
    const Instruction *instruction = scope->instruction;
    SiteCounts *site = find_site(scope->counted, instruction->bci);
    if (site) return site;
    size_t ways = opcode_is_switch(instruction->opcode) ? instruction->value + 1 : 2;
    site = allocate(builder, sizeof *site + ways * sizeof *site->counts);
    *site = (SiteCounts){scope->counted->sites, instruction->bci};
    return scope->counted->sites = site;
}

// The runs that stand for a frequency of 1: the calls, and some of the trips of the busiest loop.
static float unit_of(const Survey *survey) {
    uint32_t busiest = survey->calls;
    for (const SiteCounts *site = survey->root.sites; site; site = site->next) busiest = MAX(busiest, site->counts[0]);
    return (float)survey->calls + (float)(busiest - survey->calls) / LOOP_FREQUENCY;
}

static const Survey *useful_survey(Method *method) {
    const Survey *survey = method->profile ? profile_compile_state(method)->survey : NULL;
    while (survey && unit_of(survey) < MIN_SURVEYED_RUNS) survey = survey->earlier;
    return survey;
}

// Counting a second time after a deoptimization does no harm, so it is no visible effect.
static void store_counter(Builder *builder, uint32_t *counter, NodeId value) {
    StateId resume = builder->path.resume;
    BUILD(builder, ((Node){.op = IR_STORE, .mode = T_INT, .aux = ALIAS_THREAD}), ir_address(builder->graph, counter),
          build_long(builder, 0), value);
    builder->path.resume = resume;
}

static NodeId load_counter(Builder *builder, uint32_t *counter) {
    return build_load(builder, T_INT, ir_address(builder->graph, counter), 0, ALIAS_THREAD);
}

static void build_increment(Builder *builder, uint32_t *counter) {
    store_counter(builder, counter,
                  build_binary(builder, IR_ADD, load_counter(builder, counter), build_int(builder, 1)));
}

static void follow_survey(Scope *scope) {
    const Scope *caller = scope->caller;
    if (caller) {
        scope->surveyed = find_callee(surveyed_site(caller), scope->method);
        scope->frequency_of_run = caller->frequency_of_run;
    }
    // A callee that was not inlined during the caller's survey may have had one of its own.
    const Survey *own = scope->surveyed ? NULL : useful_survey(scope->method);
    if (!own) return;
    scope->surveyed = &own->root;
    scope->frequency_of_run = caller ? scope->frequency / (float)MAX(own->calls, 1) : 1 / unit_of(own);
    if (!caller) COUNT("jit.surveys_used");
}

static CopyCounts *counted_copy(Builder *builder, const Scope *scope) {
    Compilation *compilation = builder->compilation;
    if (!scope->caller) {
        Survey *survey = compilation->survey = allocate(builder, sizeof(Survey));
        *survey = (Survey){{.method = scope->method, .survey = survey},
                           .unloaded_classes = classes_counts().unloaded,
                           .earlier = profile_compile_state(scope->method)->survey};
        return &survey->root;
    }
    SiteCounts *site = counted_site(builder, scope->caller);
    compilation->survey->inlined_bytes += scope->method->code_length;
    CopyCounts *copy = find_callee(site, scope->method);
    if (copy) return copy;
    copy = allocate(builder, sizeof *copy);
    *copy = (CopyCounts){site->callees, scope->method, .survey = compilation->survey};
    return site->callees = copy;
}

bool survey_would_repeat(const Compilation *compilation) {
    const CompileState *state = profile_compile_state(compilation->method);
    const Survey *latest = state->survey;
    if (!state->surveys || !latest) return false;
    return labs((long)compilation->inlined_bytes - (long)latest->inlined_bytes) <=
           latest->inlined_bytes / SMALL_CHANGE_DIVISOR;
}

void survey_enter(Builder *builder, Scope *scope) {
    if (compilation_is_thorough(builder->compilation)) follow_survey(scope);
    if (builder->compilation->purpose == PURPOSE_SURVEY && !builder->is_trial)
        scope->counted = counted_copy(builder, scope);
}

void survey_count_entry(Builder *builder) {
    if (builder->scope->counted) build_increment(builder, &builder->compilation->survey->calls);
}

void survey_count(Builder *builder, int way) {
    if (!builder->scope->counted || !path_is_alive(builder)) return;
    SiteCounts *site = counted_site(builder, builder->scope);
    site->has_counts = true;
    build_increment(builder, &site->counts[way]);
}

void survey_note_pattern(Builder *builder, NodeId is_taken) {
    if (!builder->scope->counted) return;
    SiteCounts *site = counted_site(builder, builder->scope);
    NodeId history = load_counter(builder, &site->history), one = build_int(builder, 1);
    NodeId surprise = build_binary(builder, IR_XOR, build_binary(builder, IR_USHR, history, one), is_taken);
    surprise = build_binary(builder, IR_AND, surprise, one);
    store_counter(builder, &site->surprises,
                  build_binary(builder, IR_ADD, load_counter(builder, &site->surprises), surprise));
    store_counter(builder, &site->history,
                  build_binary(builder, IR_OR, build_binary(builder, IR_SHL, history, one), is_taken));
}

bool survey_saw_pattern(const Scope *scope) {
    const SiteCounts *site = surveyed_site(scope);
    if (!site) return false;
    float taken = (float)site->counts[0], not_taken = (float)site->counts[1], total = taken + not_taken;
    return total >= MIN_SURVEYED_RUNS && (float)site->surprises <= PATTERN_SHARE * 2 * taken * not_taken / total;
}

static void leaf_count_receiver(ReceiverCounts *receivers, const Object *receiver) {
    for (int i = 0; i < COUNTED_CLASSES; i++) {
        if (!receivers->classes[i]) receivers->classes[i] = receiver->layout;
        if (receivers->classes[i] != receiver->layout) continue;
        receivers->counts[i]++;
        return;
    }
    receivers->others++;
}

void survey_count_receiver(Builder *builder, NodeId receiver) {
    if (!builder->scope->counted) return;
    SiteCounts *site = counted_site(builder, builder->scope);
    if (!site->receivers) site->receivers = allocate(builder, sizeof(ReceiverCounts));
    build_leaf(builder, leaf_count_receiver, LEAF_WRITES, T_VOID,
               NODES(ir_address(builder->graph, site->receivers), receiver));
}

float survey_probability(const Scope *scope, int way, float earlier) {
    const SiteCounts *site = surveyed_site(scope);
    if (!site) return earlier;
    int ways = opcode_is_switch(scope->instruction->opcode) ? scope->instruction->value + 1 : 2;
    float count = (float)site->counts[way], total = 0;
    for (int i = 0; i < ways; i++) total += (float)site->counts[i];
    return (count + EARLIER_RUNS * earlier) / (MAX(total, count) + EARLIER_RUNS);
}

float survey_call_frequency(const Scope *scope, float earlier) {
    const SiteCounts *site = surveyed_site(scope);
    if (!site || !site->has_counts) return earlier;
    return MAX((float)site->counts[0] * scope->frequency_of_run, EARLIER_SHARE * earlier);
}

static bool lists_class(const TypeProfile *profile, uint32_t klass) {
    for (int i = 0; i < profile->class_count; i++)
        if ((uintptr_t)profile->classes[i] == klass) return true;
    return false;
}

uint32_t survey_receivers(const Scope *scope, TypeProfile *profile) {
    const SiteCounts *site = surveyed_site(scope);
    if (!site || !site->receivers || scope->surveyed->survey->unloaded_classes != classes_counts().unloaded) return 0;
    const ReceiverCounts seen = *site->receivers;
    uint32_t total = seen.others;
    for (int i = 0; i < COUNTED_CLASSES; i++) total += seen.counts[i];
    if (total < MIN_SITE_RUNS) return 0;
    *profile = (TypeProfile){.others = total};
    while (profile->class_count < PROFILED_CLASSES) {
        int best = -1;
        for (int i = 0; i < COUNTED_CLASSES; i++)
            if (seen.classes[i] && !lists_class(profile, seen.classes[i]) &&
                (best < 0 || seen.counts[i] > seen.counts[best]))
                best = i;
        if (best < 0) break;
        profile->classes[profile->class_count] = (Class *)(uintptr_t)seen.classes[best];
        profile->counts[profile->class_count++] = seen.counts[best];
        profile->others -= seen.counts[best];
    }
    return total;
}
