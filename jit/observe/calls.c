// Reports what became of each call, as an `inline` event and as a line of -XX:+PrintInlining.
#include "jit/observe/observation.h"
#include "runtime/bytecode/bytecode.h"

#include <string.h>

// A call with more classes than this is megamorphic, if it stays virtual.
#define MAX_POLYMORPHIC_CLASSES 2

// The builder's words for its decisions. Any that is not here has the cause "other", and is its own reason.
static const struct {
    const char *decision, *cause, *reason;
} decisions[] = {
    {"inlined", "inlined", "inlined"},
    {"intrinsic", "intrinsic", "replaced by the compiler's own version"},
    {"box", "intrinsic", "boxing, which escape analysis may remove"},
    {"virtual call", "virtual", "no target is frequent enough, and small enough, to be worth a test"},
    {"handle is not constant", "virtual", "the method handle is not a constant"},
    {"member is not constant", "virtual", "the method handle's target is not a constant"},
    {"too large", "too_big", "the callee has too much bytecode"},
    {"compiles to much code", "too_big", "the callee's own machine code is too large"},
    {"too cold for its size", "too_cold", "the call is too rare for a callee of this size"},
    {"constructs an exception", "too_cold", "it constructs an exception"},
    {"budget is spent", "budget", "the inlining budget is spent"},
    {"other calls gain more", "budget", "the inlining budget went to calls that gain more"},
    {"graph is too large", "budget", "the caller's graph is too large"},
    {"nested too deeply", "too_deep", "too many inlined calls enclose it"},
    {"recursive", "recursive", "the call is recursive"},
    {"has not run", "never_ran", "the call has never run"},
    {"has no profile", "never_ran", "the callee has no profile"},
    {"not linked", "never_ran", "the callee's class is not linked yet"},
    {"has no bytecode", "native", "the callee has no bytecode"},
    {"forbidden by an option", "forbidden", "an option forbids it"},
    {"marked @DontInline", "forbidden", "the callee is marked @DontInline"},
};

static Judgement verdict_of(const char *decision) {
    for (size_t i = 0; i < COUNT_OF(decisions); i++)
        if (decisions[i].decision[0] == decision[0] && strcmp(decisions[i].decision, decision) == 0)
            return (Judgement){decisions[i].cause, decisions[i].reason};
    return (Judgement){"other", decision};
}

static void add_receivers(Text *json, const TypeProfile *types) {
    double total = types->others;
    for (int i = 0; i < types->class_count; i++) total += types->counts[i];
    json_open_list(json, "receivers");
    for (int i = 0; i < types->class_count; i++) {
        json_open_object(json, NULL);
        places_add_class(json, "class", types->classes[i]);
        json_decimal(json, "share", types->counts[i] / total);
        json_close_object(json);
    }
    json_close_list(json);
    json_decimal(json, "other_receivers", types->others / total);
}

static void add_event(Text *json, const Compilation *compilation, const CallRecord *record) {
    const CallDecision call = record->call;
    Observation *observation = compilation->observation;
    const CodeOrigin *origin = observation_origin(observation, record->origin);
    const Opcode opcode = bytecode_decode(origin->method, origin->bci).opcode;
    const bool is_virtual = opcode == OP_INVOKEVIRTUAL || opcode == OP_INVOKEINTERFACE;
    const TypeProfile types = is_virtual ? profile_types(origin->method, origin->bci) : (TypeProfile){0};
    Judgement verdict = verdict_of(call.decision);
    if (strcmp(verdict.cause, "virtual") == 0 && (types.others || types.class_count > MAX_POLYMORPHIC_CLASSES))
        verdict =
            (Judgement){"megamorphic", observation_printf(observation, "the call has seen %s%d classes of receiver",
                                                          types.others ? "more than " : "", types.class_count)};
    const bool is_inlined = strcmp(verdict.cause, "inlined") == 0;

    origins_open_event(json, "inline", compilation, record->origin);
    places_add_method(json, "callee", "callee_name", call.callee);
    json_integer(json, "bytes", call.callee->code_length);
    json_boolean(json, "inlined", is_inlined);
    if (is_inlined) json_integer(json, "copy", record->next_copy);
    json_decimal(json, "frequency", call.frequency);
    origins_add_verdict(json, observation, verdict, NULL);
    if (types.class_count > 1) add_receivers(json, &types);
    event_close(json);
}

void calls_add_events(Text *json, const Compilation *compilation) {
    VEC_EACH (record, &compilation->observation->calls_made) add_event(json, compilation, record);
}

void calls_print(const Compilation *compilation) {
    const Observation *observation = compilation->observation;
    if (!observation->calls_made.count) return;
    SCOPED_TEXT(lines);
    text_append(&lines, "Inlining in ");
    places_append_method(&lines, compilation->method);
    text_printf(&lines, " (compile %u)\n", compilation->id);
    VEC_EACH (record, &observation->calls_made) {
        const CodeOrigin *origin = observation_origin(observation, record->origin);
        int nesting = 0;
        for (const CodeOrigin *at = origin; at->caller; at = observation_origin(observation, at->caller)) nesting++;
        text_printf(&lines, "%*s@ %d  ", 4 + (2 * nesting), "", origin->bci);
        places_append_method(&lines, record->call.callee);
        text_printf(&lines, " (%u bytes, frequency %.2g)  %s\n", record->call.callee->code_length,
                    (double)record->call.frequency, record->call.decision);
    }
    log_printf("%s", text_string(&lines));
}

void observe_call(Compilation *compilation, CallDecision call) {
    Observation *observation = compilation->observation;
    if (observation)
        vec_push(&observation->calls_made, (CallRecord){call, compilation->graph.origin, observation->copies.count});
}

const char *calls_describe_callee(Observation *observation, const Graph *graph, NodeId call) {
    const Node *node = ir_node(graph, call);
    const Node *callee = node->op == IR_CALL ? ir_node(graph, ir_input(graph, call, 0)) : NULL;
    SCOPED_TEXT(name);
    if (callee && callee->op == IR_ADDRESS) {
        places_append_method(&name, (const Method *)callee->constant);
        return observation_printf(observation, "%s", text_string(&name));
    }
    const CodeOrigin *origin = observation_origin(observation, node->origin);
    const Instruction instruction = node->origin ? bytecode_decode(origin->method, origin->bci) : (Instruction){0};
    if (!opcode_is_invoke(instruction.opcode)) return callee ? "a method" : "the VM";
    return observation_printf(observation, "%s()",
                              pool_member_name(&origin->method->holder->pool, instruction.index)->text);
}
