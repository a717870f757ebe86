// Soft, weak, final and phantom references, for both kinds of collection.
#pragma once

#include "gc/heap.h"
#include "gc/work.h"

typedef enum { SOFT_KEEP_RECENT, SOFT_CLEAR_ALL } SoftPolicy;

// What reference processing needs from a collection.
typedef struct {
    // Where a live object is now, or NULL if it has not been reached.
    Object *(*survivor)(Object *object);
    // Gives the first worker a task that keeps the slot's object alive.
    void (*keep)(Ref *slot);
    // Runs those tasks, and all that they lead to.
    void (*trace)(void);
} Tracer;

extern ReferenceOffsets reference_offsets;

static inline Ref *referent_slot(Object *reference) {
    return &OBJECT_FIELD(Ref, reference, reference_offsets.referent);
}

// Visits every reference in an object, the referent too.
ALWAYS_INLINE void scan_all_fields(Object *object, SlotsVisitor *visit, void *context) {
    const Layout *layout = object_layout(object);
    scan_fields(object, layout, visit, context);
    if (UNLIKELY(layout_is_reference(layout))) visit(context, referent_slot(object), 1);
}

void references_initialize(void);
void references_begin(SoftPolicy policy);
// Puts a live Reference aside until tracing ends. Returns false if its referent must be traced as a strong one.
bool references_discover(Worker *worker, Object *reference);
// Called when everything that is strongly reachable has been traced.
void references_process(const Tracer *tracer);
// Forgets what was put aside instead.
void references_abandon(void);
// Called when the heap is whole again.
void references_finish(void);

// The host's strong roots, and the pending list.
void roots_visit(CollectionKind kind, RootVisitor *visit);
