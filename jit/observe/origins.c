// The inlined copies of a compile, and the origins of its nodes.
#include "jit/observe/observation.h"

#include <string.h>

uint32_t observe_copy(Compilation *compilation, const Method *method) {
    Observation *observation = compilation->observation;
    if (!observation) return 0;
    uint32_t *origins = arena_array(&observation->arena, uint32_t, method->code_length);
    return vec_push(&observation->copies, (Copy){method, compilation->graph.origin, origins});
}

void observe_position(Compilation *compilation, uint32_t copy, int bci) {
    Observation *observation = compilation->observation;
    if (!observation) return;
    const Copy *owner = &observation->copies.items[copy];
    if (!owner->origins[bci])
        owner->origins[bci] =
            vec_push(&observation->origins, (CodeOrigin){owner->method, owner->call, copy, .bci = bci});
    compilation->graph.origin = owner->origins[bci];
}

void observe_loop_header(Compilation *compilation, uint32_t copy, int bci) {
    if (!compilation->observation) return;
    observe_position(compilation, copy, bci);
    compilation->observation->origins.items[compilation->graph.origin].is_loop_header = true;
}

// A check that leaves several loops is listed for each, with the reason that it had at first.
void observe_hoisted_check(Compilation *compilation, NodeId check, uint32_t trap) {
    Observation *observation = compilation->observation;
    const Node *node = ir_node(&compilation->graph, check);
    if (!observation || !node->origin) return;
    HoistedCheck hoisted = {trap, node->origin, compilation->traps.items[node->aux].reason};
    VEC_EACH (earlier, &observation->hoisted) {
        if (hoisted.reason == TRAP_HOISTED_CHECK && earlier->origin == hoisted.origin) hoisted.reason = earlier->reason;
        if (earlier->trap == trap && earlier->origin == hoisted.origin && earlier->reason == hoisted.reason) return;
    }
    vec_push(&observation->hoisted, hoisted);
}

void origins_spread(Graph *graph) {
    IR_EACH_BLOCK (id, graph) {
        const Block *block = ir_block(graph, id);
        const NodeId before = block->predecessors.count ? ir_block(graph, block->predecessors.items[0])->last : 0;
        uint32_t origin = ir_node(graph, before)->origin;
        IR_EACH_NODE (node, graph, id) origin = ir_node(graph, node)->origin = ir_node(graph, node)->origin ?: origin;
    }
}

// Numbers an origin and its callers anew, so that the table leaves out the many that no instruction has.
static uint32_t renumber(const Observation *observation, uint32_t *numbers, uint32_t *count, uint32_t origin) {
    for (uint32_t at = origin; at && !numbers[at]; at = observation_origin(observation, at)->caller)
        numbers[at] = (*count)++;
    return numbers[origin];
}

CodeOrigins *origins_for_code(const Observation *observation, const MachineCode *machine_code) {
    AUTO_FREE uint32_t *numbers = memory_zeroed(observation->origins.count * sizeof *numbers);
    uint32_t count = 1;
    VEC_EACH (range, &machine_code->origins) renumber(observation, numbers, &count, range->origin);
    VEC_EACH (check, &observation->hoisted) renumber(observation, numbers, &count, check->origin);
    const size_t range_bytes = machine_code->origins.count * sizeof(OriginRange);
    CodeOrigins *table = memory_zeroed(sizeof *table + range_bytes + (count * sizeof(CodeOrigin)) +
                                       (observation->hoisted.count * sizeof(HoistedCheck)));
    table->origins = (CodeOrigin *)((char *)table->ranges + range_bytes);
    table->hoisted = (HoistedCheck *)(table->origins + count);
    VEC_EACH (check, &observation->hoisted)
        table->hoisted[table->hoisted_count++] = (HoistedCheck){check->trap, numbers[check->origin], check->reason};
    VEC_EACH (range, &machine_code->origins)
        table->ranges[table->range_count++] = (OriginRange){range->offset, numbers[range->origin]};
    for (uint32_t i = 1; i < observation->origins.count; i++) {
        if (!numbers[i]) continue;
        table->origins[numbers[i]] = *observation_origin(observation, i);
        table->origins[numbers[i]].caller = numbers[observation_origin(observation, i)->caller];
    }
    return table;
}

// There is an event for each call, and most have the same callers as their neighbours.
static const char *callers_of(Observation *observation, uint32_t number) {
    Copy *copy = &observation->copies.items[number];
    if (copy->callers) return copy->callers;
    const CodeOrigin *call = observation_origin(observation, copy->call);
    SCOPED_TEXT(list);
    places_add_caller(&list, call->method, call->bci);
    const char *rest = call->copy ? callers_of(observation, call->copy) : NULL;
    if (rest) json_verbatim(&list, NULL, rest, strlen(rest));
    return copy->callers = memcpy(arena_allocate(&observation->arena, list.length + 1), list.bytes, list.length);
}

void origins_open_event(Text *json, const char *kind, const Compilation *compilation, uint32_t origin) {
    event_open_at(json, kind, compilation->observation->end_uptime);
    json_integer(json, "compile", compilation->id);
    json_integer(json, "tier", compilation->tier);
    const CodeOrigin *place = observation_origin(compilation->observation, origin);
    places_add(json, place->method, place->bci);
    json_integer(json, "within", place->copy);
    if (!place->copy) return;
    const char *callers = callers_of(compilation->observation, place->copy);
    json_open_list(json, "callers");
    json_verbatim(json, NULL, callers, strlen(callers));
    json_close_list(json);
}

void origins_add_verdict(Text *json, const Observation *observation, Judgement verdict, const char *key) {
    json_string(json, "cause", verdict.cause);
    json_string(json, "reason", verdict.reason);
    if (!verdict.origin) return;
    json_open_object(json, key);
    places_add_origin(json, observation->origins.items, verdict.origin);
    json_close_object(json);
}
