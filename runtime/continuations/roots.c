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

typedef struct {
    VEC(Continuation *) listed;
    RootVisitor *visit;
} Visit;

static void visit_listed(Visit *pass, void (*visit_one)(size_t index, void *pass)) {
    heap_visit_in_parallel(pass->listed.count, visit_one, pass);
    vec_free(&pass->listed);
}

static void visit_stack(Continuation *continuation, CollectionKind kind, RootVisitor *visit) {
    const bool has_young = stack_roots_visit_suspended(&continuation->stack, kind, visit);
    visit(&continuation->awaited);
    continuation->has_young_objects = has_young || heap_is_young(continuation->awaited);
}

static void visit_recent(size_t index, void *context) {
    const Visit *pass = context;
    visit_stack(pass->listed.items[index], COLLECTION_YOUNG, pass->visit);
    pass->visit(&pass->listed.items[index]->owner);
}

static void visit_live(size_t index, void *context) {
    const Visit *pass = context;
    visit_stack(pass->listed.items[index], COLLECTION_FULL, pass->visit);
}

void continuations_visit_roots(CollectionKind kind, RootVisitor *visit) {
    Visit pass = {.visit = visit};
    if (kind == COLLECTION_YOUNG) {
        for (Continuation *continuation = recent; continuation; continuation = continuation->next_recent)
            if (continuation->state != CONTINUATION_FREE) vec_push(&pass.listed, continuation);
        COUNT_BY("continuations.young_visits", pass.listed.count);
        visit_listed(&pass, visit_recent);
        return;
    }
    CONTINUATION_EACH (continuation) {
        if (continuation->state == CONTINUATION_MOUNTED || continuation->is_traced)
            vec_push(&pass.listed, continuation);
    }
    visit_listed(&pass, visit_live);
}

bool continuations_visit_dependent_roots(bool (*is_marked)(const Object *object), RootVisitor *visit) {
    if (!continuation_pool_size()) return false;
    if (!has_listed_untraced) {
        CONTINUATION_EACH (continuation) {
            if (continuation->state == CONTINUATION_PARKED) vec_push(&untraced, continuation);
        }
        has_listed_untraced = true;
    }
    Visit pass = {.visit = visit};
    const uint32_t count = untraced.count;
    for (uint32_t i = count; i-- > 0;) {
        Continuation *continuation = untraced.items[i];
        if (!is_marked(continuation->owner)) continue;
        vec_remove_unordered(&untraced, i);
        continuation->is_traced = true;
        vec_push(&pass.listed, continuation);
    }
    visit_listed(&pass, visit_live);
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
    CONTINUATION_EACH (continuation) continuation->is_traced = false;
}

void continuations_collection_finished(CollectionKind kind) {
    if (!continuation_pool_size()) return;
    if (kind == COLLECTION_FULL) finish_tracing();
    for (Continuation *next, *continuation = atomic_exchange(&recent, NULL); continuation; continuation = next) {
        next = continuation->next_recent;
        continuation->is_recent = false;
        const bool has_young = continuation->has_young_objects || heap_is_young(continuation->owner);
        if (continuation->state == CONTINUATION_MOUNTED || (continuation->state == CONTINUATION_PARKED && has_young))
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
