// Follows a compile through its stages: their times, what the passes count, and the checks that they remove.
#include "jit/observe/observation.h"

#include "base/counters.h"
#include "base/flags.h"
#include "jit/install/disassembler.h"
#include "jit/observe/perf_map.h"

#include <string.h>

#define JIT_COUNTER_PREFIX "jit."

// The one whose passes the thread is running.
static _Thread_local Observation *counting;

const char *observation_printf(Observation *observation, const char *format, ...) {
    SCOPED_TEXT(text);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    return memcpy(arena_allocate(&observation->arena, text.length + 1), text.bytes, text.length);
}

static void add_amount(Amounts *amounts, const char *name, int64_t amount) {
    VEC_EACH (entry, amounts) {
        if (entry->name != name && (entry->name[0] != name[0] || strcmp(entry->name, name) != 0)) continue;
        entry->amount += amount;
        return;
    }
    vec_push(amounts, (NamedAmount){name, amount});
}

static void note_count(const char *name, uint64_t amount) {
    if (strncmp(name, JIT_COUNTER_PREFIX, strlen(JIT_COUNTER_PREFIX)) == 0)
        add_amount(&counting->optimizations, name + strlen(JIT_COUNTER_PREFIX), (int64_t)amount);
}

// The policy compiles nothing that has neither counts nor samples, so such a compile was asked for.
static const char *trigger_of(const Compilation *compilation, const Observation *observation) {
    if (compilation->purpose != PURPOSE_FIRST_CODE || (compilation->tier == TIER_LLVM && observation->tier1_micros))
        return "samples";
    if (compilation->osr_bci != NOT_OSR) return "loop";
    const bool is_hot = (int64_t)observation->calls + observation->loop_trips >= flags.CompileThreshold;
    return flags.UseInterpreter && is_hot && !compilation->method->compiled ? "calls" : "request";
}

void observe_begin(Compilation *compilation) {
    if (LIKELY(!events_are_on && !flags.PrintInlining)) return;
    Method *method = compilation->method;
    Observation *observation = compilation->observation = memory_zeroed(sizeof *observation);
    observation->calls = method->calls;
    observation->loop_trips = method->loop_trips;
    observation->tier1_micros = profile_compile_state(method)->tier1_micros;
    observation->trigger = trigger_of(compilation, observation);
    observation->phase_start = clock_nanos();
    counting = observation;
    if (events_are_on) counters_watch(note_count);
}

void observe_restart(Compilation *compilation) {
    Observation *observation = compilation->observation;
    if (!observation) return;
    observation->copies.count = observation->origins.count = observation->optimizations.count = 0;
    observation->calls_made.count = 0;
    vec_push(&observation->origins, (CodeOrigin){0});
}

void observe_phase(Compilation *compilation, const char *name) {
    Observation *observation = compilation->observation;
    if (!observation) return;
    const int64_t now = clock_nanos();
    add_amount(&observation->phases, name, now - observation->phase_start);
    observation->phase_start = now;
}

static CheckKind kind_of_check(const Compilation *compilation, const Node *node) {
    switch (compilation->traps.items[node->aux].reason) {
    case TRAP_NULL_CHECK: return CHECK_NULL;
    case TRAP_RANGE_CHECK: return CHECK_RANGE;
    case TRAP_CLASS_CHECK: return CHECK_CAST;
    case TRAP_STORE_CHECK: return CHECK_STORE;
    case TRAP_ZERO_CHECK: return CHECK_ZERO;
    default: return CHECK_OTHER;
    }
}

// Without a flow it counts them as built.
static void count_checks(const Compilation *compilation, const Flow *flow) {
    const Graph *graph = &compilation->graph;
    IR_EACH_BLOCK (block, graph) {
        IR_EACH_NODE (id, graph, block) {
            const Node *node = ir_node(graph, id);
            if (node->op != IR_GUARD && node->op != IR_CHECK_BOUNDS) continue;
            CheckCounts *counts = &compilation->observation->checks[kind_of_check(compilation, node)];
            (*(flow ? &counts->left : &counts->built))++;
            counts->in_loops += flow && flow->blocks[block].loop;
        }
    }
}

void observe_built(Compilation *compilation) {
    Observation *observation = compilation->observation;
    if (!observation) return;
    compilation->graph.origin = 0;
    if (flags.PrintInlining) calls_print(compilation);
    observe_phase(compilation, "build");
    if (!events_are_on || compilation->failure) return;
    count_checks(compilation, NULL);
    allocations_note(compilation);
    observe_phase(compilation, "observing");
}

void observe_optimized(Compilation *compilation) {
    if (!compilation->observation || !events_are_on) return;
    ir_update_order(&compilation->graph);
    origins_spread(&compilation->graph);
    CLEANUP(flow_free) Flow flow = flow_analyze_ordered(&compilation->graph);
    compilation->observation->has_loops = flow.loop_count;
    count_checks(compilation, &flow);
    allocations_judge(compilation, &flow);
    observe_phase(compilation, "observing");
}

void observe_lowered(Compilation *compilation) {
    Observation *observation = compilation->observation;
    if (!observation || !events_are_on) return;
    counters_watch(NULL);
    Graph *graph = &compilation->graph;
    origins_spread(graph);
    IR_EACH_BLOCK (block, graph)
        IR_EACH_NODE (id, graph, block) observation->node_count++;
    observation->is_listed = listings_are_due(compilation);
    if (observation->is_listed) ir_list(&observation->ir, graph);
    observe_phase(compilation, "observing");
}

void observe_llvm_request(const Compilation *compilation, Request *request) {
    request->wants_notes = events_are_on;
    request->wants_listing = events_are_on && compilation->observation->is_listed;
}

void observe_llvm_reply(Compilation *compilation, Reply *reply) {
    Observation *observation = compilation->observation;
    if (!observation || !events_are_on) return;
    static const char *const names[LLVM_PHASE_COUNT] = {"llvm_translate", "llvm_optimize", "llvm_codegen"};
    for (int phase = 0; phase < LLVM_PHASE_COUNT; phase++) {
        add_amount(&observation->phases, names[phase], reply->notes.nanos[phase]);
        observation->phase_start += reply->notes.nanos[phase];
    }
    observe_phase(compilation, "llvm_wait");
    loops_take_remarks(observation, &reply->notes);
    observation->llvm = reply->notes.listing;
    reply->notes.listing = (Listing){0};
}

void observe_code(Compilation *compilation, Code *code, const MachineCode *machine_code) {
    if (flags.WritePerfMap) perf_map_add(code);
    Observation *observation = compilation->observation;
    if (!observation || !events_are_on) return;
    observe_phase(compilation, "install");
    const Code *replaced =
        code->osr_bci == NOT_OSR ? code->method->compiled : code_find_osr(code->method, code->osr_bci);
    observation->replaced_tier = replaced ? replaced->tier : TIER_INTERPRETER;
    code->origins = origins_for_code(observation, machine_code);
    if (observation->is_listed) disassemble_lines(&observation->assembly, code, machine_code, compilation);
    observe_phase(compilation, "observing");
}

void observe_free(Compilation *compilation) {
    Observation *observation = compilation->observation;
    if (!observation) return;
    counters_watch(NULL);
    vec_free(&observation->phases);
    vec_free(&observation->optimizations);
    vec_free(&observation->copies);
    vec_free(&observation->origins);
    vec_free(&observation->calls_made);
    VEC_EACH (loop, &observation->loops) text_free(&loop->remarks);
    vec_free(&observation->loops);
    vec_free(&observation->hoisted);
    vec_free(&observation->allocations);
    listing_free(&observation->ir);
    listing_free(&observation->llvm);
    listing_free(&observation->assembly);
    arena_free(&observation->arena);
    free(observation);
    compilation->observation = NULL;
}
