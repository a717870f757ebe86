// Sets up the runtime, and shows it to the collector.
#include "base/flags.h"
#include "runtime/classes/loader.h"
#include "runtime/code/code_cache.h"
#include "runtime/code/code_space.h"
#include "runtime/continuations/roots.h"
#include "runtime/continuations/virtual_thread.h"
#include "runtime/frames/stack_roots.h"
#include "runtime/frames/stubs_x86_64.h"
#include "runtime/hooks.h"
#include "runtime/objects/handles.h"
#include "runtime/threads/safepoint.h"

LibraryHooks library_hooks;
CompilerHooks compiler_hooks;

static void stop_world(void) {
    safepoint_begin_for("collection");
}

static void visit_tlabs(void (*visit)(Tlab *tlab)) {
    THREAD_EACH (thread) visit(&thread->tlab);
}

// The collector may abandon a full collection before the parked continuations have marked their code again.
static bool is_full_unfinished;

static void visit_roots(CollectionKind kind, RootVisitor *visit) {
    if (is_full_unfinished && kind == COLLECTION_YOUNG) continuations_mark_code();
    is_full_unfinished = kind == COLLECTION_FULL;
    code_cache_begin_roots(kind);
    stack_roots_visit_threads(kind, visit);
    continuations_visit_roots(kind, visit);
    virtual_threads_visit_roots(visit);
    if (kind == COLLECTION_YOUNG) code_cache_visit_young_roots(visit);
    handles_visit_global(HANDLE_GLOBAL, kind, visit);
    if (kind == COLLECTION_FULL) classes_visit_roots(visit);
}

static void visit_weak_roots(CollectionKind kind, RootVisitor *visit) {
    handles_visit_global(HANDLE_WEAK, kind, visit);
    continuations_visit_weak_roots(kind, visit);
    if (kind == COLLECTION_FULL) {
        code_cache_visit_weak_roots(visit);
        classes_visit_weak_roots(visit);
    }
}

static void collection_finished(CollectionKind kind) {
    is_full_unfinished = false;
    stack_roots_collection_finished();
    handles_collection_finished();
    continuations_collection_finished(kind);
    // Code goes first, while the classes that it names can still be read.
    code_cache_collection_finished(kind);
    if (kind == COLLECTION_FULL) classes_unload();
    if (heap_has_pending_references()) safepoint_announce_pending_references();
}

static const HeapHost heap_host = {
    .stop_world = stop_world,
    .resume_world = safepoint_end,
    .visit_tlabs = visit_tlabs,
    .visit_roots = visit_roots,
    .visit_dependent_roots = continuations_visit_dependent_roots,
    .visit_weak_roots = visit_weak_roots,
    .collection_finished = collection_finished,
};

const char *runtime_initialize(void) {
    stub_has_avx = __builtin_cpu_supports("avx");
    const char *error = heap_initialize(&heap_host);
    if (!error) error = code_space_initialize(flags.ReservedCodeCacheSize);
    if (error) return error;
    Thread *thread = thread_create(flags.ThreadStackSize * KIB);
    if (!thread) return "Could not reserve enough space for the main thread's stack";
    thread_adopt(thread);
    return NULL;
}
