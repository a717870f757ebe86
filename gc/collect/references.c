// Decides the fate of the references that tracing has put aside, from the strongest kind to the weakest.
//
// Soft references that were used recently are never put aside, so the rest are treated like weak ones. Objects that
// await finalization are then traced, which happens after weak references to them are cleared and before phantom
// ones are. References that only such objects reach keep their referents until a later collection.
#include "gc/collect/references.h"

#include "base/flags.h"
#include "base/vec.h"
#include "gc/spaces/spaces.h"

#define REFERENCES_PER_PART 256

typedef enum { RANK_WEAK, RANK_FINAL, RANK_PHANTOM, RANK_COUNT } Rank;

typedef VEC(Object *) ReferenceList;

// For each worker, the references whose referents it has left alone.
static struct {
    _Alignas(CACHE_LINE_BYTES) ReferenceList of[RANK_COUNT];
} discovered[MAX_WORKERS];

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

static Rank rank_of(LayoutKind kind) {
    if (kind == LAYOUT_FINAL_REFERENCE) return RANK_FINAL;
    return kind == LAYOUT_PHANTOM_REFERENCE ? RANK_PHANTOM : RANK_WEAK;
}

bool references_discover(Worker *worker, Object *reference) {
    LayoutKind kind = object_layout(reference)->kind;
    if (!references.discovering) return false;
    if (kind == LAYOUT_SOFT_REFERENCE && was_used_recently(reference)) return false;
    // A final reference keeps its referent once it is pending, and `next` says that it is.
    if (kind == LAYOUT_FINAL_REFERENCE && object_get_ref(reference, reference_offsets.next)) return false;
    vec_push(&discovered[worker - workers].of[rank_of(kind)], reference);
    return true;
}

// Returns whether the referent is dead.
static bool judge(const Tracer *tracer, Object *reference) {
    Object *referent = tracer->survivor(ref_decode(*referent_slot(reference)));
    if (!referent && object_layout(reference)->kind == LAYOUT_FINAL_REFERENCE) {
        tracer->keep(referent_slot(reference));
        object_set_ref(reference, reference_offsets.next, reference);
    } else {
        object_set_ref(reference, reference_offsets.referent, referent);
    }
    return !referent;
}

typedef struct {
    const Tracer *tracer;
    ReferenceList list;
} Pass;

static void judge_part(size_t part, void *context) {
    const Pass *pass = context;
    Object *first = NULL, *last = NULL;
    for (size_t i = part * REFERENCES_PER_PART; i < MIN((part + 1) * REFERENCES_PER_PART, pass->list.count); i++) {
        Object *reference = pass->list.items[i];
        if (!judge(pass->tracer, reference)) continue;
        object_set_ref(reference, reference_offsets.discovered, first);
        first = reference;
        if (!last) last = reference;
    }
    if (!last) return;
    const Object *earlier = __atomic_exchange_n(&references.pending, first, __ATOMIC_SEQ_CST);
    object_set_ref(last, reference_offsets.discovered, earlier);
}

static ReferenceList take_discovered(Rank rank) {
    ReferenceList all = discovered[0].of[rank];
    discovered[0].of[rank] = (ReferenceList){0};
    for (int i = 1; i < flags.ParallelGCThreads; i++) {
        VEC_EACH (reference, &discovered[i].of[rank]) vec_push(&all, *reference);
        vec_free(&discovered[i].of[rank]);
    }
    return all;
}

void references_process(const Tracer *tracer) {
    references.discovering = false;
    for (Rank rank = 0; rank < RANK_COUNT; rank++) {
        Pass pass = {tracer, take_discovered(rank)};
        size_t parts = align_up(pass.list.count, REFERENCES_PER_PART) / REFERENCES_PER_PART;
        if (rank == RANK_FINAL) {
            // Workers would trace what one final reference keeps before the next had been judged.
            for (size_t part = 0; part < parts; part++) judge_part(part, &pass);
            if (parts) tracer->trace();
        } else {
            work_each(parts, judge_part, &pass);
        }
        vec_free(&pass.list);
    }
}

void references_abandon(void) {
    for (int i = 0; i < flags.ParallelGCThreads; i++)
        for (Rank rank = 0; rank < RANK_COUNT; rank++) vec_free(&discovered[i].of[rank]);
}

void references_finish(void) {
    references.used_after_last_collection = heap_usage().used;
    const Layout *soft_class = reference_offsets.soft_reference_class;
    if (!soft_class || !soft_class->mirror) return;
    references.soft_clock = (int64_t)(clock_uptime() * 1000);
    OBJECT_FIELD(int64_t, soft_class->mirror, reference_offsets.soft_clock) = references.soft_clock;
}
