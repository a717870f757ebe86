// Frame states: making, copying and listing them.
#include "jit/ir/ir.h"

StateId ir_add_state(Graph *graph, FrameState shape, const NodeId *values) {
    shape.first_value = graph->operands.count;
    uint32_t size = ir_state_size(&shape);
    vec_reserve(&graph->operands, shape.first_value + size);
    for (uint32_t i = 0; i < size; i++) graph->operands.items[graph->operands.count++] = values[i];
    return vec_push(&graph->states, shape);
}

// Returns whether any field changed, in which case `frame` has its own copy of them all.
static bool map_fields(Graph *graph, FrameState *frame, NodeMapper *map, void *context) {
    uint32_t first = graph->fields.count;
    bool changed = false;
    for (uint32_t i = 0; i < frame->field_count; i++) {
        StateField field = graph->fields.items[frame->first_field + i];
        NodeId value = ir_resolve(graph, field.value);
        field.value = map(context, value);
        changed |= field.value != value;
        vec_push(&graph->fields, field);
    }
    if (changed)
        frame->first_field = first;
    else
        graph->fields.count = first;
    return changed;
}

StateId ir_map_state(Graph *graph, StateId state, NodeMapper *map, void *context) {
    if (!state) return 0;
    FrameState frame = *ir_state(graph, state);
    frame.caller = ir_map_state(graph, frame.caller, map, context);
    bool changed = frame.caller != ir_state(graph, state)->caller;
    changed |= map_fields(graph, &frame, map, context);
    AUTO_FREE NodeId *values = memory_zeroed((ir_state_size(&frame) + 1) * sizeof(NodeId));
    for (uint32_t i = 0; i < ir_state_size(&frame); i++) {
        NodeId value = ir_state_value(graph, state, i);
        values[i] = value ? map(context, value) : 0;
        changed |= values[i] != value;
    }
    return changed ? ir_add_state(graph, frame, values) : state;
}

void ir_visit_state(const Graph *graph, StateId state, NodeVisitor *visit, void *context) {
    const FrameState *frame = ir_state(graph, state);
    for (uint32_t i = 0; i < ir_state_size(frame); i++) {
        NodeId value = ir_state_value(graph, state, i);
        if (value) visit(context, value);
    }
    for (uint32_t i = 0; i < frame->field_count; i++)
        visit(context, ir_resolve(graph, graph->fields.items[frame->first_field + i].value));
}

typedef struct {
    const Graph *graph;
    NodeList *inputs;
    Map seen;
} Listing;

static void list_once(void *context, NodeId value) {
    Listing *listing = context;
    if (ir_op_is(ir_op(listing->graph, value), IR_IS_FLOATING)) return;
    if (!map_insert(&listing->seen, value)->value++) vec_push(listing->inputs, value);
}

void ir_state_inputs(const Graph *graph, StateId state, NodeList *inputs) {
    Listing listing = {graph, inputs};
    inputs->count = 0;
    for (; state; state = ir_state(graph, state)->caller) ir_visit_state(graph, state, list_once, &listing);
    map_free(&listing.seen);
}
