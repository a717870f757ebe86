// Decides the fate of the references that tracing has put aside, from the strongest kind to the weakest.
//
// Soft references that were used recently are never put aside, so the rest are treated like weak ones. Objects that
// await finalization are then traced, which happens after weak references to them are cleared and before phantom
// ones are. References that only such objects reach keep their referents until a later collection.
#include "gc/collect/references.h"

#include "base/flags.h"
#include "gc/spaces/spaces.h"

ReferenceOffsets reference_offsets;

typedef struct {
    Object *pending;
    bool discovering;
    int64_t soft_clock;    // Milliseconds of uptime at the last collection. SoftReference.get() copies it.
    int64_t soft_lifetime; // Negative if no soft reference is to be kept.
    size_t used_after_last_collection;
} References;

static References references;

void heap_set_reference_offsets(const ReferenceOffsets *offsets) {
    reference_offsets = *offsets;
}

bool heap_has_pending_references(void) {
    return references.pending != NULL;
}

Object *heap_take_pending_references(void) {
    return __atomic_exchange_n(&references.pending, NULL, __ATOMIC_SEQ_CST);
}

void roots_visit(CollectionKind kind, RootVisitor *visit) {
    heap.host.visit_roots(kind, visit);
    visit(&references.pending);
}

void references_initialize(void) {
    references = (References){0};
}

void references_begin(SoftPolicy policy) {
    references.discovering = true;
    size_t used = MIN(references.used_after_last_collection, flags.MaxHeapSize);
    int64_t free_megabytes = (int64_t)((flags.MaxHeapSize - used) / MIB);
    int64_t lifetime = free_megabytes * MIN(flags.SoftRefLRUPolicyMSPerMB, INT32_MAX);
    references.soft_lifetime = policy == SOFT_CLEAR_ALL ? -1 : lifetime;
}

static bool was_used_recently(const Object *reference) {
    int64_t idle = references.soft_clock - OBJECT_FIELD(const int64_t, reference, reference_offsets.soft_timestamp);
    return MAX(idle, 0) <= references.soft_lifetime;
}

bool references_discover(Worker *worker, Object *reference) {
    LayoutKind kind = object_layout(reference)->kind;
    if (!references.discovering) return false;
    if (kind == LAYOUT_SOFT_REFERENCE && was_used_recently(reference)) return false;
    // A final reference keeps its referent once it is pending, and `next` says that it is.
    if (kind == LAYOUT_FINAL_REFERENCE && object_get_ref(reference, reference_offsets.next)) return false;
    vec_push(&worker->discovered, reference);
    return true;
}

static void process(const Tracer *tracer, Object *reference) {
    Object *referent = tracer->survivor(ref_decode(*referent_slot(reference)));
    if (!referent && object_layout(reference)->kind == LAYOUT_FINAL_REFERENCE) {
        tracer->keep(referent_slot(reference));
        object_set_ref(reference, reference_offsets.next, reference);
    } else {
        object_set_ref(reference, reference_offsets.referent, referent);
    }
    if (referent) return;
    object_set_ref(reference, reference_offsets.discovered, references.pending);
    references.pending = reference;
}

static void process_all(const Tracer *tracer, bool phantoms) {
    for (Worker *worker = workers; worker < workers + flags.ParallelGCThreads; worker++)
        VEC_EACH (reference, &worker->discovered)
            if ((object_layout(*reference)->kind == LAYOUT_PHANTOM_REFERENCE) == phantoms) process(tracer, *reference);
}

void references_process(const Tracer *tracer) {
    references.discovering = false;
    process_all(tracer, false);
    tracer->trace();
    process_all(tracer, true);
    for (Worker *worker = workers; worker < workers + flags.ParallelGCThreads; worker++) vec_free(&worker->discovered);
}

void references_finish(void) {
    references.used_after_last_collection = heap_usage().used;
    const Layout *soft_class = reference_offsets.soft_reference_class;
    if (!soft_class || !soft_class->mirror) return;
    references.soft_clock = (int64_t)(clock_uptime() * 1000);
    OBJECT_FIELD(int64_t, soft_class->mirror, reference_offsets.soft_clock) = references.soft_clock;
}
