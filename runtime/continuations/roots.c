// The references in the stacks that are not running.
//
// A young collection visits only the recent continuations: those that have run since the one before, or that it left
// with young objects. A full collection visits a parked one only after it has marked its owner, and frees the others.
#include "runtime/continuations/roots.h"

#include "base/counters.h"
#include "runtime/continuations/pool.h"
#include "runtime/frames/compiled_frame.h"
#include "runtime/frames/stack_roots.h"

#define CONTINUATION_EACH(continuation)                                    \
    for (uint32_t index_ = 0; index_ < continuation_pool_size(); index_++) \
        for (Continuation *continuation = continuation_at(index_); continuation; continuation = NULL)

static Continuation *_Atomic recent;

// The parked continuations whose owners the full collection has not marked so far.
static VEC(Continuation *) untraced;
static bool has_listed_untraced;

void continuations_list_as_recent(Continuation *continuation) {
    continuation->is_recent = true;
    continuation->next_recent = atomic_exchange(&recent, continuation);
}

static void visit_stack(Continuation *continuation, CollectionKind kind, RootVisitor *visit) {
    stack_roots_visit_suspended(&continuation->stack, kind, visit);
    visit(&continuation->awaited);
}

// Roots are visited by one thread at a time.
static RootVisitor *young_visitor;
static bool has_seen_young;

static void visit_and_note_age(Object **slot) {
    young_visitor(slot);
    has_seen_young |= *slot && heap_is_young(*slot);
}

static void visit_recent(RootVisitor *visit) {
    young_visitor = visit;
    for (Continuation *continuation = recent; continuation; continuation = continuation->next_recent) {
        if (continuation->state == CONTINUATION_FREE) continue;
        COUNT("continuations.young_visits");
        has_seen_young = false;
        visit_stack(continuation, COLLECTION_YOUNG, visit_and_note_age);
        visit_and_note_age(&continuation->owner);
        continuation->has_young_objects = has_seen_young;
    }
}

void continuations_visit_roots(CollectionKind kind, RootVisitor *visit) {
    if (kind == COLLECTION_YOUNG) {
        visit_recent(visit);
        return;
    }
    CONTINUATION_EACH (continuation) {
        if (continuation->state == CONTINUATION_MOUNTED || continuation->is_traced)
            visit_stack(continuation, kind, visit);
    }
}

// The code cache has reported the objects of the code that was known to be active.
static void visit_newly_active(JavaStack *stack, const CompiledFrame *frame, void *visitor) {
    Code *code = frame->code;
    for (uint32_t i = 0; !code->is_active && i < code->counts.objects; i++) ((RootVisitor *)visitor)(&code->objects[i]);
    code->is_active = true;
}

bool continuations_visit_dependent_roots(bool (*is_marked)(const Object *object), RootVisitor *visit) {
    if (!continuation_pool_size()) return false;
    if (!has_listed_untraced) {
        CONTINUATION_EACH (continuation) {
            if (continuation->state == CONTINUATION_PARKED) vec_push(&untraced, continuation);
        }
        has_listed_untraced = true;
    }
    const uint32_t count = untraced.count;
    for (uint32_t i = count; i-- > 0;) {
        Continuation *continuation = untraced.items[i];
        if (!is_marked(continuation->owner)) continue;
        vec_remove_unordered(&untraced, i);
        continuation->is_traced = true;
        compiled_frames_each(&continuation->stack, visit_newly_active, (void *)visit);
        visit_stack(continuation, COLLECTION_FULL, visit);
    }
    return untraced.count < count;
}

void continuations_visit_weak_roots(CollectionKind kind, RootVisitor *visit) {
    if (kind == COLLECTION_YOUNG) return;
    CONTINUATION_EACH (continuation) visit(&continuation->owner);
}

static void finish_tracing(void) {
    COUNT_BY("continuations.collected", untraced.count);
    VEC_EACH (dead, &untraced) continuation_free(*dead);
    vec_free(&untraced);
    has_listed_untraced = false;
    CONTINUATION_EACH (continuation) continuation->is_traced = continuation->has_young_objects = false;
}

void continuations_collection_finished(CollectionKind kind) {
    if (!continuation_pool_size()) return;
    if (kind == COLLECTION_FULL) finish_tracing();
    for (Continuation *next, *continuation = atomic_exchange(&recent, NULL); continuation; continuation = next) {
        next = continuation->next_recent;
        continuation->is_recent = false;
        if (continuation->state == CONTINUATION_MOUNTED ||
            (continuation->state == CONTINUATION_PARKED && continuation->has_young_objects))
            continuations_list_as_recent(continuation);
    }
    continuation_pool_trim(kind);
}

static void mark_code(JavaStack *stack, const CompiledFrame *frame, void *context) {
    frame->code->is_active = frame->code->is_suspended = true;
}

void continuations_mark_code(void) {
    CONTINUATION_EACH (continuation) compiled_frames_each(&continuation->stack, mark_code, NULL);
}
