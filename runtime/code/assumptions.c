// Which code relies on which facts.
#include "runtime/code/assumptions.h"

#include "base/counters.h"
#include "base/map.h"
#include "runtime/classes/known.h"
#include "runtime/code/code_cache.h"
#include "runtime/events/runtime_events.h"
#include "runtime/frames/compiled_frame.h"
#include "runtime/threads/safepoint.h"

typedef VEC(Code *) Dependents;

// Retired code stays listed while it has frames.
static Map dependents_by_fact;

uint32_t assumptions_broken;

static const char *const broken_texts[] = {
    [ASSUME_NOT_OVERRIDDEN] = "a method was overridden",
    [ASSUME_NO_SUBTYPES] = "a subclass was loaded",
    [ASSUME_CALL_SITE_TARGET] = "a call site was retargeted",
};

static uint64_t fact_key(AssumptionKind kind, uintptr_t subject) {
    return subject << 8 | kind;
}

static bool holds(const Code *code, const Assumption *assumption) {
    switch (assumption->kind) {
    case ASSUME_NOT_OVERRIDDEN: return !((const Method *)assumption->subject)->overridden;
    case ASSUME_NO_SUBTYPES: return !((const Class *)assumption->subject)->has_subtypes;
    case ASSUME_CALL_SITE_TARGET:
        return object_get_ref(code->objects[assumption->call_site], OFFSET(CallSite, target)) ==
               code->objects[assumption->target];
    }
    UNREACHABLE();
}

bool assumptions_register(Code *code) {
    const Assumption *end = code->assumptions + code->counts.assumptions;
    for (const Assumption *assumption = code->assumptions; assumption < end; assumption++)
        if (!holds(code, assumption)) return false;
    for (const Assumption *assumption = code->assumptions; assumption < end; assumption++) {
        MapEntry *entry = map_insert(&dependents_by_fact, fact_key(assumption->kind, assumption->subject));
        if (!entry->pointer) entry->pointer = memory_zeroed(sizeof(Dependents));
        vec_push((Dependents *)entry->pointer, code);
    }
    return true;
}

static Dependents *dependents_of(uint64_t key) {
    const MapEntry *entry = map_find(&dependents_by_fact, key);
    return entry ? entry->pointer : NULL;
}

static void forget_fact(uint64_t key, Dependents *dependents) {
    vec_free(dependents);
    free(dependents);
    map_remove(&dependents_by_fact, key);
}

void assumptions_unregister(const Code *code) {
    for (uint32_t i = 0; i < code->counts.assumptions; i++) {
        const uint64_t key = fact_key(code->assumptions[i].kind, code->assumptions[i].subject);
        Dependents *dependents = dependents_of(key);
        if (!dependents) continue;
        for (uint32_t place = dependents->count; place-- > 0;)
            if (dependents->items[place] == code) vec_remove_unordered(dependents, place);
        if (!dependents->count) forget_fact(key, dependents);
    }
}

void assumptions_doom_frames(void) {
    assumptions_broken++;
    THREAD_EACH (thread) compiled_frames_doom_invalid(&thread->stack);
}

void assumption_broken(AssumptionKind kind, uintptr_t subject, const Class *newcomer) {
    const uint64_t key = fact_key(kind, subject);
    code_cache_lock();
    const bool is_relied_on = dependents_of(key);
    code_cache_unlock();
    if (!is_relied_on) return;

    safepoint_begin_for("an assumption of compiled code broke");
    Dependents *dependents = dependents_of(key);
    if (dependents) {
        COUNT("jit.broken_assumptions");
        VEC_EACH (code, dependents) {
            event_assumption_broken(*code, (Assumption){kind, subject}, newcomer, broken_texts[kind]);
            (*code)->is_invalid = true;
            code_retire(*code, broken_texts[kind]);
        }
        forget_fact(key, dependents);
        assumptions_doom_frames();
    }
    safepoint_end();
}
