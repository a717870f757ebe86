// The tables that a compile collects for its code: objects, traps and assumptions.
#include "jit/compilation.h"

#include "runtime/classes/known.h"
#include "runtime/objects/handles.h"

// Objects move between calls, so they cannot be hashed by address.
uint32_t compilation_add_object(Compilation *compilation, Object *object) {
    for (uint32_t index = 0; index < compilation->objects.count; index++)
        if (*compilation->objects.items[index] == object) return index;
    const uint32_t index = vec_push(&compilation->objects, handle_new(object));
    if (object_class(object) == known.Class) premises_note_mirror(compilation, object);
    return index;
}

uint32_t compilation_add_trap(Compilation *compilation, Method *method, int bci, TrapReason reason) {
    MapEntry *entry = map_insert(&compilation->trap_indices, (uintptr_t)method << 24 | (uint32_t)bci << 8 | reason);
    if (!entry->value) entry->value = 1 + vec_push(&compilation->traps, (Trap){method, (uint16_t)bci, reason});
    return entry->value - 1;
}

void compilation_assume(Compilation *compilation, Assumption assumption) {
    VEC_EACH (other, &compilation->assumptions) {
        if (other->kind == assumption.kind && other->subject == assumption.subject &&
            other->call_site == assumption.call_site && other->target == assumption.target)
            return;
    }
    vec_push(&compilation->assumptions, assumption);
}

void compilation_mention_class(Compilation *compilation, Class *klass) {
    if (klass->layout.unloadable) compilation_add_object(compilation, class_mirror(klass));
}

Flow *compilation_flow(Compilation *compilation) {
    ir_update_order(&compilation->graph);
    if (compilation->flow.edits != compilation->graph.edits) {
        flow_free(&compilation->flow);
        compilation->flow = flow_analyze_ordered(&compilation->graph);
    }
    return &compilation->flow;
}

void compilation_restart(Compilation *compilation) {
    compilation_free(compilation);
    compilation->flow = (Flow){0};
    compilation->inlined_bytes = 0;
    ir_initialize(&compilation->graph);
}

void compilation_free(Compilation *compilation) {
    flow_free(&compilation->flow);
    map_free(&compilation->trap_indices);
    ir_free(&compilation->graph);
    vec_free(&compilation->objects);
    vec_free(&compilation->assumptions);
    vec_free(&compilation->traps);
    vec_free(&compilation->inlined);
    premises_clear(&compilation->premises);
    arena_free(&compilation->arena);
}
