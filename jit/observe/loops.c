// Gives each loop its verdict: first from its graph, then from the vector pass, and last from LLVM's remarks.
#include "base/flags.h"
#include "jit/observe/observation.h"
#include "jit/passes/vectors/nest.h"
#include "runtime/bytecode/bytecode.h"

#include <string.h>

// The origin of the bytecode loop that a loop of the graph stands for, or 0 if a pass has made it up.
static uint32_t header_origin(const Observation *observation, const Flow *flow, LoopId loop) {
    IR_EACH_NODE (id, flow->graph, flow->loops[loop].header) {
        const uint32_t origin = ir_node(flow->graph, id)->origin;
        if (observation_origin(observation, origin)->is_loop_header) return origin;
    }
    return 0;
}

static void measure_body(const Observation *observation, const Flow *flow, LoopId loop, LoopRecord *record) {
    const CodeOrigin *header = observation_origin(observation, record->origin);
    int last_bci = header->bci;
    NEST_EACH_BLOCK (block, &flow->loops[loop]) {
        IR_EACH_NODE (id, flow->graph, block) {
            const Node *node = ir_node(flow->graph, id);
            record->array_accesses +=
                (node->op == IR_LOAD_ELEMENT || node->op == IR_STORE_ELEMENT) && node->mode != T_REF;
            const CodeOrigin *origin = observation_origin(observation, node->origin);
            while (origin->copy != header->copy && origin->caller)
                origin = observation_origin(observation, origin->caller);
            if (origin->method && origin->copy == header->copy) last_bci = MAX(last_bci, origin->bci);
        }
    }
    record->first_line = record->last_line = method_line_number(header->method, header->bci);
    for (int bci = header->bci; bci <= last_bci; bci += bytecode_decode(header->method, bci).length)
        record->last_line = MAX(record->last_line, method_line_number(header->method, bci));
}

void observe_loops(Compilation *compilation) {
    Observation *observation = compilation->observation;
    if (!observation || !observation->has_loops) return;
    ir_update_order(&compilation->graph);
    origins_spread(&compilation->graph);
    CLEANUP(flow_free) Flow flow = flow_analyze_ordered(&compilation->graph);
    uint32_t *origins = arena_array(&flow.arena, uint32_t, flow.loop_count + 1);
    bool *has_inner = arena_array(&flow.arena, bool, flow.loop_count + 1);
    for (LoopId loop = 1; loop <= flow.loop_count; loop++) origins[loop] = header_origin(observation, &flow, loop);
    for (LoopId loop = 1; loop <= flow.loop_count; loop++) {
        const LoopId parent = flow.loops[loop].parent;
        has_inner[parent] |= origins[loop] || has_inner[loop];
        // The loop over a loop's strips has its poll.
        if (origins[parent] == origins[loop]) origins[parent] = 0;
    }
    for (LoopId loop = flow.loop_count; loop > 0; loop--) {
        if (!origins[loop]) continue;
        const BlockId header = flow.loops[loop].header;
        LoopRecord record = {header, origins[loop], .frequency = flow.blocks[header].frequency,
                             .is_innermost = !has_inner[loop]};
        for (LoopId outer = loop; outer; outer = flow.loops[outer].parent) record.depth += origins[outer] != 0;
        measure_body(observation, &flow, loop, &record);
        record.verdict = has_inner[loop] ? (Judgement){"outer", "it has loops inside"}
                                         : obstacles_find(observation, &flow, loop, compilation->tier);
        vec_push(&observation->loops, record);
    }
    observe_phase(compilation, "observing");
}

static LoopRecord *find_record(const Observation *observation, BlockId header) {
    VEC_EACH (record, &observation->loops) {
        if (record->header == header) return record;
    }
    return NULL;
}

static void set_vectorized(Observation *observation, LoopRecord *record, int lanes, const char *whose_trips) {
    record->lanes = lanes;
    record->verdict =
        (Judgement){"vectorized", observation_printf(observation, "%d %s run side by side", lanes, whose_trips)};
}

void observe_vectorized(Compilation *compilation, const Flow *flow, LoopId loop, int lanes) {
    Observation *observation = compilation->observation;
    if (!observation) return;
    for (LoopId inner = 1; inner <= loop; inner++) {
        LoopRecord *record = find_record(observation, flow->loops[inner].header);
        if (record && flow_loop_contains(flow, loop, record->header))
            set_vectorized(observation, record, lanes, inner == loop ? "trips" : "trips of the loop around it");
    }
}

// Phrases of LLVM's remarks, with what they mean. One that is not final counts only if the graph showed no obstacle.
static const struct {
    const char *phrase;
    Judgement verdict;
    bool is_final;
} remark_meanings[] = {
    {"completely unrolled", {"removed", "LLVM has unrolled it completely"}, true},
    {"Loop deleted", {"removed", "LLVM computes its result without running it"}, true},
    {"Transformed loop-strided store", {"removed", "LLVM has replaced it by a bulk fill"}, true},
    {"Formed a call to", {"removed", "LLVM has replaced it by a bulk copy"}, true},
    {"unsafe dependent memory", {"dependence", "a trip may read an array element that an earlier trip wrote"}},
    {"could not be identified as reduction",
     {"dependence", "each trip needs a value that the trip before it computed"}},
    {"cannot identify array bounds", {"access", "its trips do not access consecutive elements"}},
    {"could not determine number of loop iterations", {"uncounted", "LLVM cannot tell how many trips it makes"}},
    {"instruction cannot be vectorized", {"operation", "one of its operations has no vector form"}},
};

static void take_remark(Observation *observation, LoopRecord *record, const char *remark) {
    static const char success[] = "vectorized loop (vectorization width: ";
    if (record->lanes && !record->is_by_llvm) return;
    if (!strstr(text_string(&record->remarks), remark)) text_printf(&record->remarks, "%s\n", remark);
    if (strncmp(remark, success, strlen(success)) == 0) {
        record->is_by_llvm = true;
        set_vectorized(observation, record, MAX(record->lanes, (int)strtol(remark + strlen(success), NULL, 10)),
                       "trips");
    }
    for (size_t i = 0; i < COUNT_OF(remark_meanings) && !record->lanes; i++) {
        const Judgement meaning = remark_meanings[i].verdict;
        if (!strstr(remark, remark_meanings[i].phrase)) continue;
        if (remark_meanings[i].is_final || strcmp(record->verdict.cause, "cost") == 0) record->verdict = meaning;
    }
}

void loops_take_remarks(Observation *observation, const LlvmNotes *notes) {
    VEC_EACH (remark, &notes->remarks) {
        LoopRecord *record = find_record(observation, remark->loop);
        if (record) take_remark(observation, record, notes->remark_texts.bytes + remark->text);
    }
    VEC_EACH (record, &observation->loops) {
        if (notes->has_tried_vectors || strcmp(record->verdict.cause, "cost") != 0) continue;
        record->verdict =
            flags.LLVMPipeline
                ? (Judgement){"disabled", "-XX:LLVMPipeline has no vectorizer"}
                : (Judgement){"cold", "too little of the method's time is in loops that could be vectorized"};
    }
}

static void add_remarks(Text *json, const Text *remarks) {
    json_open_list(json, "llvm");
    for (const char *line = remarks->bytes; *line; line = strchr(line, '\n') + 1)
        json_bytes(json, NULL, line, strcspn(line, "\n"));
    json_close_list(json);
}

void loops_add_events(Text *json, const Compilation *compilation) {
    VEC_EACH (record, &compilation->observation->loops) {
        origins_open_event(json, "loop", compilation, record->origin);
        json_integer(json, "depth", record->depth);
        json_boolean(json, "innermost", record->is_innermost);
        json_decimal(json, "frequency", record->frequency);
        json_integer(json, "array_accesses", record->array_accesses);
        if (record->first_line >= 0) {
            json_open_list(json, "lines");
            json_integer(json, NULL, record->first_line);
            json_integer(json, NULL, record->last_line);
            json_close_list(json);
        }
        json_boolean(json, "vectorized", record->lanes);
        if (record->lanes) {
            json_integer(json, "lanes", record->lanes);
            json_string(json, "by", record->is_by_llvm ? "llvm" : "kiln");
        }
        origins_add_verdict(json, compilation->observation, record->verdict, "obstacle");
        if (record->remarks.length) add_remarks(json, &record->remarks);
        event_close(json);
    }
}
