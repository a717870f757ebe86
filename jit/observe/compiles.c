// Reports compiles, changes of tier and deoptimizations, as events and as the lines of -XX:+PrintCompilation.
#include "base/flags.h"
#include "jit/observe/observation.h"
#include "jit/observe/perf_map.h"

#include <string.h>

// Some exits never retire their code, and may be taken millions of times. After this many, one event stands for a
// number that doubles with the total.
#define DEOPTIMIZATIONS_REPORTED_SINGLY 128
#define MAX_SUSPECTS 16
#define USUAL_EVENT_BYTES 400UL

// Which code something happened to.
typedef struct {
    uint32_t id;
    Tier tier;
    const Method *method;
    int osr_bci;
} Subject;

static Subject subject_of(const Code *code) {
    return (Subject){code->id, code->tier, code->method, code->osr_bci};
}

PRINTF_LIKE(2) static void print_line(Subject subject, const char *format, ...) {
    SCOPED_TEXT(line);
    text_printf(&line, "%7.0f %5u %c %d  ", clock_uptime() * 1e3, subject.id, subject.osr_bci == NOT_OSR ? ' ' : '%',
                subject.tier);
    places_append_method(&line, subject.method);
    if (subject.osr_bci != NOT_OSR) text_printf(&line, " @ %d", subject.osr_bci);
    text_printf(&line, " (%u bytes)   ", subject.method->code_length);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&line, format, arguments);
    va_end(arguments);
    log_printf("%s\n", text_string(&line));
}

static void open_event(Text *json, const char *kind, Subject subject) {
    event_open(json, kind);
    json_integer(json, "compile", subject.id);
    places_add_method(json, "method", "name", subject.method);
    if (subject.osr_bci == NOT_OSR) return;
    json_integer(json, "osr_bci", subject.osr_bci);
    places_add_line(json, "osr_line", subject.method, subject.osr_bci);
}

static void add_tier_event(Text *json, Subject subject, Tier from, Tier to, Judgement why) {
    open_event(json, "tier", subject);
    json_integer(json, "from", from);
    json_integer(json, "to", to);
    json_string(json, "trigger", why.cause);
    json_string(json, "reason", why.reason);
    event_close(json);
}

static const char *describe_trigger(Observation *observation) {
    if (strcmp(observation->trigger, "request") == 0) return "it was asked for";
    if (strcmp(observation->trigger, "samples") == 0)
        return observation_printf(observation, "%u ms in tier 1", observation->tier1_micros / 1000);
    return observation_printf(observation, "%u calls and %u loop trips", observation->calls, observation->loop_trips);
}

static void add_checks(Text *json, const CheckCounts *checks) {
    static const char *const names[CHECK_KINDS] = {"null", "range", "cast", "store", "zero", "other"};
    json_open_object(json, "checks");
    for (CheckKind kind = 0; kind < CHECK_KINDS; kind++) {
        if (!checks[kind].built && !checks[kind].left) continue;
        json_open_object(json, names[kind]);
        json_integer(json, "built", checks[kind].built);
        json_integer(json, "left", checks[kind].left);
        json_integer(json, "in_loops", checks[kind].in_loops);
        json_close_object(json);
    }
    json_close_object(json);
}

static void add_amounts(Text *json, const char *key, const Amounts *amounts,
                        void (*add)(Text *json, const char *key, int64_t amount)) {
    json_open_object(json, key);
    VEC_EACH (entry, amounts) add(json, entry->name, entry->amount);
    json_close_object(json);
}

static void add_compile_event(Text *json, const Compilation *compilation, Subject subject, uint32_t code_bytes,
                              int64_t nanos) {
    static const char *const purposes[] = {"code", [PURPOSE_SURVEY] = "survey", [PURPOSE_INTERIM] = "interim"};
    const Observation *observation = compilation->observation;
    open_event(json, "compile", subject);
    json_integer(json, "tier", subject.tier);
    json_string(json, "purpose", purposes[compilation->purpose]);
    json_string(json, "trigger", observation->trigger);
    json_integer(json, "calls", observation->calls);
    json_integer(json, "loop_trips", observation->loop_trips);
    if (observation->tier1_micros) json_decimal(json, "tier1_ms", observation->tier1_micros / 1e3);
    json_string(json, "failure", compilation->failure);
    json_millis(json, "ms", nanos);
    add_amounts(json, "phases", &observation->phases, json_millis);
    json_integer(json, "bytes", subject.method->code_length);
    if (!compilation->failure) {
        json_integer(json, "inlined_bytes", compilation->inlined_bytes);
        json_integer(json, "nodes", observation->node_count);
        json_integer(json, "code_bytes", code_bytes);
        add_checks(json, observation->checks);
        add_amounts(json, "optimizations", &observation->optimizations, json_integer);
    }
    event_close(json);
}

void observe_end(Compilation *compilation, uint32_t code_bytes, int64_t nanos) {
    static const char *const purposes[] = {"", [PURPOSE_SURVEY] = ", survey", [PURPOSE_INTERIM] = ", interim"};
    const Subject subject = {compilation->id, compilation->tier, compilation->method, compilation->osr_bci};
    if (flags.PrintCompilation && compilation->failure) {
        print_line(subject, "failed: %s", compilation->failure);
    } else if (flags.PrintCompilation) {
        print_line(subject, "%u inlined, %u of code, %.2f ms%s", compilation->inlined_bytes, code_bytes,
                   (double)nanos / 1e6, purposes[compilation->purpose]);
    }
    if (!events_are_on) return;
    Observation *observation = compilation->observation;
    SCOPED_TEXT(json);
    json_grow(&json, (observation->calls_made.count + observation->allocations.count) * USUAL_EVENT_BYTES);
    add_compile_event(&json, compilation, subject, code_bytes, nanos);
    if (!compilation->failure) {
        observation->end_uptime = clock_uptime();
        calls_add_events(&json, compilation);
        loops_add_events(&json, compilation);
        allocations_add_events(&json, compilation);
        if (observation->is_listed) listings_add_event(&json, compilation);
        if (observation->replaced_tier != subject.tier)
            add_tier_event(&json, subject, observation->replaced_tier, subject.tier,
                           (Judgement){observation->trigger, describe_trigger(observation)});
    }
    events_submit(&json);
}

void observe_cached_code(const Code *code, int64_t nanos) {
    const Subject subject = subject_of(code);
    if (flags.WritePerfMap) perf_map_add(code);
    if (flags.PrintCompilation) print_line(subject, "from the cache");
    if (!events_are_on) return;
    SCOPED_TEXT(json);
    open_event(&json, "compile", subject);
    json_integer(&json, "tier", code->tier);
    json_string(&json, "purpose", "code");
    json_string(&json, "trigger", "cache");
    json_boolean(&json, "cached", true);
    json_millis(&json, "ms", nanos);
    json_integer(&json, "bytes", code->method->code_length);
    json_integer(&json, "code_bytes", code->size);
    event_close(&json);
    add_tier_event(&json, subject, TIER_INTERPRETER, code->tier, (Judgement){"cache", "an earlier run compiled it"});
    events_submit(&json);
}

void observe_retirement(const Code *code, const char *reason) {
    if (flags.PrintCompilation) print_line(subject_of(code), "retired: %s", reason);
    if (!events_are_on) return;
    SCOPED_TEXT(json);
    add_tier_event(&json, subject_of(code), code->tier, TIER_INTERPRETER, (Judgement){"retired", reason});
    events_submit(&json);
}

// A guard resumes at the last visible effect, which may be in a caller of the method that it blames.
static void add_callers(Text *json, const Deoptimized *frame) {
    const Code *code = frame->code;
    uint32_t first = frame->scope;
    for (uint32_t index = frame->scope; index != NO_SCOPE; index = code->scopes[index].caller) {
        if (code->scopes[index].method != frame->method) continue;
        first = code->scopes[index].caller;
        break;
    }
    if (first == NO_SCOPE) return;
    json_open_list(json, "callers");
    for (uint32_t index = first; index != NO_SCOPE; index = code->scopes[index].caller)
        places_add_caller(json, code->scopes[index].method, code->scopes[index].bci);
    json_close_list(json);
}

// Few programs throw for a null or an index, so one of the compiler's own guesses is the likelier to have failed.
static bool is_java_check(TrapReason reason) {
    return reason == TRAP_NULL_CHECK || (reason >= TRAP_RANGE_CHECK && reason <= TRAP_SIZE_CHECK);
}

static void add_suspects(Text *json, const Code *code, const Trap *trap) {
    const CodeOrigins *table = code->origins;
    int count = 0;
    json_open_list(json, "suspects");
    for (int is_unlikely = 0; is_unlikely < 2; is_unlikely++) {
        for (const HoistedCheck *check = table->hoisted; check < table->hoisted + table->hoisted_count; check++) {
            if (&code->traps[check->trap] != trap || is_java_check(check->reason) != is_unlikely) continue;
            if (count++ >= MAX_SUSPECTS) break;
            json_open_object(json, NULL);
            places_add_origin(json, table->origins, check->origin);
            json_string(json, "reason", trap_reason_text(check->reason));
            json_close_object(json);
        }
    }
    json_close_list(json);
}

void observe_deoptimization(const Deoptimized *frame) {
    Code *code = frame->code;
    if (flags.PrintCompilation) {
        SCOPED_TEXT(name);
        places_append_method(&name, frame->method);
        print_line(subject_of(code), "deoptimized: %s at %s @ %d", frame->reason, text_string(&name), frame->bci);
    }
    if (!events_are_on) return;
    const uint32_t earlier = __atomic_fetch_add(&code->deoptimizations, 1, __ATOMIC_RELAXED);
    const uint32_t stride = 1U << (31 - __builtin_clz(MAX(earlier / (DEOPTIMIZATIONS_REPORTED_SINGLY / 2), 1)));
    if ((earlier + 1) % stride) return;
    SCOPED_TEXT(json);
    event_open(&json, "deoptimization");
    json_integer(&json, "compile", code->id);
    json_integer(&json, "tier", code->tier);
    places_add_method(&json, "compiled", "compiled_name", code->method);
    places_add(&json, frame->method, frame->bci);
    add_callers(&json, frame);
    json_string(&json, "cause", frame->cause);
    json_string(&json, "reason", frame->reason);
    if (code->origins && frame->trap && frame->trap->reason == TRAP_HOISTED_CHECK)
        add_suspects(&json, code, frame->trap);
    json_integer(&json, "count", stride);
    events_submit(&json);
}
