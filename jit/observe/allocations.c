// Finds which allocations the passes have removed, and for each of the rest the use that lets its object escape.
//
// It looks at the graph after the passes rather than listening to them, so it holds whatever their order and number.
#include "jit/observe/observation.h"
#include "jit/passes/passes.h"
#include "runtime/code/slow_paths.h"

#include <string.h>

static bool allocates(const Graph *graph, NodeId id) {
    return ir_is_allocation(graph, id) || ir_op(graph, id) == IR_BOX;
}

static const Class *allocated_class(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, id);
    return node->op == IR_BOX ? box_field(node)->holder : node->stamp.klass;
}

static void locate(AllocationRecord *record, const Flow *flow, NodeId id) {
    const BlockFlow *block = &flow->blocks[ir_node(flow->graph, id)->block];
    record->node = id;
    record->frequency = block->frequency;
    record->is_in_loop = block->loop != 0;
}

static uint64_t key_of(const Graph *graph, NodeId id) {
    return (uint64_t)ir_node(graph, id)->origin << 32 | (uint32_t)(uintptr_t)allocated_class(graph, id);
}

// An instruction that is translated several times has one record, for its most frequent copy.
void allocations_note(Compilation *compilation) {
    Observation *observation = compilation->observation;
    Graph *graph = &compilation->graph;
    CLEANUP(flow_free) Flow flow = {0};
    CLEANUP(map_free) Map indices = {0};
    IR_EACH_BLOCK (block, graph) {
        IR_EACH_NODE (id, graph, block) {
            if (!allocates(graph, id) || !ir_node(graph, id)->origin) continue;
            if (!flow.graph) flow = flow_analyze_ordered(graph);
            AllocationRecord record = {.origin = ir_node(graph, id)->origin, .klass = allocated_class(graph, id)};
            locate(&record, &flow, id);
            MapEntry *entry = map_insert(&indices, key_of(graph, id));
            if (!entry->value) entry->value = 1 + vec_push(&observation->allocations, record);
            AllocationRecord *first = &observation->allocations.items[entry->value - 1];
            if (record.frequency > first->frequency) *first = record;
        }
    }
}

static Judgement stored_verdict(Observation *observation, const Graph *graph, NodeId store) {
    const Node *node = ir_node(graph, store);
    if (node->op == IR_STORE_ELEMENT) return (Judgement){"stored", "it is stored in an array"};
    if (node->op != IR_STORE || node->aux < ALIAS_FIELDS) return (Judgement){"stored", "it is stored in the heap"};
    const Field *field = (const Field *)(uintptr_t)node->aux;
    SCOPED_TEXT(holder);
    places_append_class(&holder, field->holder);
    return (Judgement){"stored", observation_printf(observation, "it is stored in the %sfield %s.%s",
                                                    field->access & ACC_STATIC ? "static " : "", text_string(&holder),
                                                    field->name->text)};
}

// How strongly a use keeps its object: not at all, perhaps, or surely.
typedef enum { HOLD_NONE, HOLD_WEAK, HOLD_FIRM } Hold;

static Hold hold_of(const Graph *graph, NodeId user, uint32_t input, NodeId object) {
    switch (ir_op(graph, user)) {
    case IR_STORE:
    case IR_STORE_ELEMENT:
        if (input == 2) return HOLD_FIRM;
        __attribute__((fallthrough));
    case IR_LOAD:
    case IR_LOAD_ELEMENT: return ir_is_constant(graph, ir_input(graph, user, 1)) ? HOLD_NONE : HOLD_WEAK;
    case IR_COMPARE:
    case IR_MONITOR_ENTER: return ir_op(graph, object) == IR_BOX ? HOLD_WEAK : HOLD_NONE;
    case IR_PHI:
    case IR_SELECT:
    case IR_COPY: return HOLD_WEAK;
    case IR_CALL:
    case IR_SLOW_CALL:
    case IR_LEAF_CALL:
    case IR_RETURN:
    case IR_STORE_THREAD:
    case IR_COMPARE_EXCHANGE:
    case IR_EXCHANGE:
    case IR_FETCH_ADD: return HOLD_FIRM;
    default: return HOLD_NONE;
    }
}

static Judgement verdict_of_use(Observation *observation, const Graph *graph, NodeId user, Hold hold) {
    const Node *node = ir_node(graph, user);
    switch (node->op) {
    case IR_RETURN: return (Judgement){"returned", "it is returned to a caller that has not inlined this method"};
    case IR_PHI:
    case IR_SELECT: return (Judgement){"merged", "a variable holds either it or null or another object"};
    case IR_COMPARE:
    case IR_MONITOR_ENTER: return (Judgement){"identity", "the box is compared by identity, or locked"};
    case IR_COPY: return (Judgement){"array", "the array is copied in bulk"};
    case IR_SLOW_CALL:
    case IR_STORE_THREAD:
        if (node->op == IR_STORE_THREAD || node->constant == (intptr_t)slow_throw)
            return (Judgement){"thrown", "it is thrown"};
        __attribute__((fallthrough));
    case IR_CALL:
    case IR_LEAF_CALL:
        return (Judgement){"call", observation_printf(observation, "it is passed to %s, which is not inlined",
                                                      calls_describe_callee(observation, graph, user))};
    default:
        return hold == HOLD_FIRM ? stored_verdict(observation, graph, user)
                                 : (Judgement){"array", "the array is indexed by a variable"};
    }
}

// Of one allocation: the use that holds it most firmly, and of those the most frequent.
typedef struct {
    NodeId user;
    Hold hold;
    double frequency;
} Escape;

static void find_escapes(const Flow *flow, Escape *escapes) {
    const Graph *graph = flow->graph;
    IR_EACH_BLOCK (block, graph) {
        IR_EACH_NODE (user, graph, block) {
            for (uint32_t i = 0; i < ir_node(graph, user)->input_count; i++) {
                const NodeId object = ir_uncast(graph, ir_input(graph, user, i));
                if (!allocates(graph, object)) continue;
                const Escape use = {user, hold_of(graph, user, i, object), flow->blocks[block].frequency};
                Escape *best = &escapes[object];
                if (use.hold > best->hold || (use.hold == best->hold && use.frequency > best->frequency)) *best = use;
            }
        }
    }
}

static Judgement verdict_of_staying(Observation *observation, const Graph *graph, NodeId id, Escape escape) {
    if (!pass_is_enabled("escape")) return (Judgement){"disabled", "escape analysis is switched off"};
    if (escape.hold != HOLD_FIRM && ir_op(graph, id) == IR_NEW_ARRAY && !ir_is_constant(graph, ir_input(graph, id, 1)))
        return (Judgement){"array", "the array's length is not a constant"};
    if (escape.hold == HOLD_NONE)
        return ir_op(graph, id) == IR_NEW_ARRAY ? (Judgement){"array", "the array is too long"}
                                                : (Judgement){"other", "escape analysis does not handle this object"};
    Judgement verdict = verdict_of_use(observation, graph, escape.user, escape.hold);
    verdict.origin = ir_node(graph, escape.user)->origin;
    return verdict;
}

// Moving an allocation makes a new node with the same origin.
static void find_survivors(const Flow *flow, Map *survivors) {
    const Graph *graph = flow->graph;
    IR_EACH_BLOCK (block, graph) {
        IR_EACH_NODE (id, graph, block) {
            if (!allocates(graph, id) || !ir_node(graph, id)->origin) continue;
            MapEntry *entry = map_insert(survivors, key_of(graph, id));
            const BlockId other = ir_node(graph, (NodeId)entry->value)->block;
            if (!other || flow->blocks[block].frequency > flow->blocks[other].frequency) entry->value = id;
        }
    }
}

void allocations_judge(Compilation *compilation, Flow *flow) {
    Observation *observation = compilation->observation;
    if (!observation->allocations.count) return;
    Graph *graph = &compilation->graph;
    CLEANUP(map_free) Map survivors = {0};
    Escape *escapes = arena_array(&flow->arena, Escape, graph->nodes.count);
    find_survivors(flow, &survivors);
    find_escapes(flow, escapes);
    VEC_EACH (record, &observation->allocations) {
        const MapEntry *entry = map_find(&survivors, (uint64_t)record->origin << 32 | (uintptr_t)record->klass);
        record->verdict = (Judgement){"removed", "the object never escapes, so its fields are kept as variables"};
        if (!entry) continue;
        const NodeId id = (NodeId)entry->value;
        const bool has_moved = id != record->node;
        const double built_frequency = record->frequency;
        locate(record, flow, id);
        record->verdict = verdict_of_staying(observation, graph, id, escapes[id]);
        if (!has_moved || record->frequency >= built_frequency) continue;
        record->verdict.cause = "moved";
        record->verdict.reason =
            observation_printf(observation, "it is allocated only on a rarer path, where %s", record->verdict.reason);
    }
}

void allocations_add_events(Text *json, const Compilation *compilation) {
    VEC_EACH (record, &compilation->observation->allocations) {
        origins_open_event(json, "allocation", compilation, record->origin);
        if (record->klass) places_add_class(json, "class", record->klass);
        json_boolean(json, "removed", strcmp(record->verdict.cause, "removed") == 0);
        json_boolean(json, "in_loop", record->is_in_loop);
        json_decimal(json, "frequency", record->frequency);
        origins_add_verdict(json, compilation->observation, record->verdict, "escape");
        event_close(json);
    }
}
