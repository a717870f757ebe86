// The tables that a compile collects for its code: objects, traps and assumptions.
#include "jit/compilation.h"

#include "runtime/objects/handles.h"

// Objects move between calls, so they cannot be hashed by address.
uint32_t compilation_add_object(Compilation *compilation, Object *object) {
    for (uint32_t index = 0; index < compilation->objects.count; index++)
        if (*compilation->objects.items[index] == object) return index;
    return vec_push(&compilation->objects, handle_new(object));
}

uint32_t compilation_add_trap(Compilation *compilation, Method *method, int bci, TrapReason reason) {
    for (uint32_t index = compilation->traps.count; index-- > 0;) {
        const Trap *trap = &compilation->traps.items[index];
        if (trap->method == method && trap->bci == bci && trap->reason == reason) return index;
    }
    return vec_push(&compilation->traps, (Trap){method, (uint16_t)bci, reason});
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

void compilation_free(Compilation *compilation) {
    ir_free(&compilation->graph);
    vec_free(&compilation->objects);
    vec_free(&compilation->assumptions);
    vec_free(&compilation->traps);
    vec_free(&compilation->inlined);
    arena_free(&compilation->arena);
}
