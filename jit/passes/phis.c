// Removes phis that merge one value, and infers the stamps of the rest.
#include "jit/passes/passes.h"

static bool is_cast_of(const Graph *graph, NodeId value, NodeId source) {
    while (value != source && (ir_op(graph, value) == IR_CAST || ir_op(graph, value) == IR_CHECK_BOUNDS))
        value = ir_input(graph, value, 0);
    return value == source;
}

// Returns the one value that the phi merges, with the casts that all of its inputs share, or 0.
static NodeId only_value(const Graph *graph, NodeId phi, Stamp *stamp) {
    NodeId common = 0;
    for (uint32_t i = 0; i < ir_node(graph, phi)->input_count; i++) {
        NodeId input = ir_input(graph, phi, i);
        if (ir_uncast(graph, input) == phi) continue;
        *stamp = common ? stamp_meet(*stamp, ir_node(graph, input)->stamp) : ir_node(graph, input)->stamp;
        if (!common) common = input;
        if (ir_uncast(graph, input) != ir_uncast(graph, common)) return 0;
        while (!is_cast_of(graph, input, common)) common = ir_input(graph, common, 0);
    }
    return common;
}

static bool remove_if_redundant(Graph *graph, NodeId phi) {
    Stamp stamp = {0};
    NodeId value = only_value(graph, phi, &stamp);
    if (!value) return false;
    if (!stamp_equals(stamp, ir_node(graph, value)->stamp)) {
        // Each path has checked the value in its own way. Nothing may come between a header's phis and its poll.
        Cursor cursor = ir_after_phis(graph, ir_node(graph, phi)->block);
        if (ir_op(graph, cursor.before) == IR_POLL) return false;
        value = IR_EMIT(&cursor, ((Node){.op = IR_CAST, .type = T_REF, .stamp = stamp}), value);
    }
    ir_replace(graph, phi, value);
    COUNT("jit.redundant_phis");
    return true;
}

typedef struct {
    Stamp stamp;
    bool has_object, has_null;
} Guess;

static bool widen(Guess *guess, Guess input) {
    Guess before = *guess;
    if (input.has_object) guess->stamp = guess->has_object ? stamp_meet(guess->stamp, input.stamp) : input.stamp;
    guess->has_object |= input.has_object;
    guess->has_null |= input.has_null;
    return before.has_object != guess->has_object || before.has_null != guess->has_null ||
           !stamp_equals(before.stamp, guess->stamp);
}

// Starts from the guess that no object reaches a phi, so that what goes round a loop does not spoil it.
static bool infer_stamps(Graph *graph, const NodeList *phis) {
    AUTO_FREE Guess *guesses = memory_resize(NULL, graph->nodes.count * sizeof(Guess));
    VEC_EACH (phi, phis) guesses[*phi] = (Guess){0};
    for (bool widened = true; widened;) {
        widened = false;
        VEC_EACH (phi, phis)
            for (uint32_t i = 0; i < ir_node(graph, *phi)->input_count; i++) {
                NodeId input = ir_input(graph, *phi, i);
                bool is_null = ir_is_constant(graph, input);
                Guess given = {ir_node(graph, input)->stamp, !is_null, is_null};
                widened |= widen(&guesses[*phi], ir_op(graph, input) == IR_PHI ? guesses[input] : given);
            }
    }
    bool changed = false;
    VEC_EACH (phi, phis) {
        Stamp inferred = guesses[*phi].stamp, *stamp = &ir_node(graph, *phi)->stamp;
        inferred.is_non_null &= !guesses[*phi].has_null;
        inferred = stamp_join(*stamp, inferred);
        changed |= !stamp_equals(*stamp, inferred);
        *stamp = inferred;
    }
    return changed;
}

bool simplify_phis(Graph *graph) {
    NodeList references = {0};
    bool changed = false;
    for (bool removed = true; removed; changed |= removed) {
        removed = false;
        references.count = 0;
        IR_EACH_BLOCK (block, graph)
            IR_EACH_PHI (phi, graph, block) {
                if (remove_if_redundant(graph, phi))
                    removed = true;
                else if (ir_type(graph, phi) == T_REF)
                    vec_push(&references, phi);
            }
    }
    if (references.count) changed |= infer_stamps(graph, &references);
    vec_free(&references);
    return changed;
}
