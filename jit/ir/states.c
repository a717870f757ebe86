// Frame states: making, copying and listing them.
#include "jit/ir/ir.h"

StateId ir_add_state(Graph *graph, FrameState shape, const NodeId *values) {
    shape.first_value = graph->operands.count;
    for (uint32_t i = 0; i < ir_state_size(&shape); i++) vec_push(&graph->operands, values[i]);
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
    if (changed) frame->first_field = first;
    else graph->fields.count = first;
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

static void list_once(const Graph *graph, NodeId value, Map *seen, NodeList *inputs) {
    if (!value || ir_op_is(ir_op(graph, value), IR_IS_FLOATING)) return;
    if (!map_insert(seen, value)->value++) vec_push(inputs, value);
}

void ir_state_inputs(const Graph *graph, StateId state, NodeList *inputs) {
    Map seen = {0};
    inputs->count = 0;
    for (; state; state = ir_state(graph, state)->caller) {
        const FrameState *frame = ir_state(graph, state);
        for (uint32_t i = 0; i < ir_state_size(frame); i++)
            list_once(graph, ir_state_value(graph, state, i), &seen, inputs);
        for (uint32_t i = 0; i < frame->field_count; i++)
            list_once(graph, ir_resolve(graph, graph->fields.items[frame->first_field + i].value), &seen, inputs);
    }
    map_free(&seen);
}
