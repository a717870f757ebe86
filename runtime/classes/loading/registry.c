// The list of all classes: the collector's view of it, unloading, and the growth of the method area.
#include "base/counters.h"
#include "base/flags.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/events/profiler.h"
#include "runtime/events/runtime_events.h"
#include "runtime/hooks.h"
#include "runtime/interpreter/profile.h"

#include <malloc.h>

#define SECONDS_BETWEEN_TRIMS 10

// In the order in which they got their mirrors.
static VEC(Class *) permanent, unloadable;
static ClassCounts counts;
// The committed size that prompts the next collection, once it has passed MetaspaceSize.
static _Atomic size_t collection_threshold;
// About how much unloadable classes and their loaders have taken since the last full collection.
static _Atomic size_t unloadable_growth;

void registry_add(Class *klass) {
    if (klass->layout.unloadable) {
        vec_push(&unloadable, klass);
    } else {
        vec_push(&permanent, klass);
    }
}

void classes_each(void (*visit)(Class *klass, void *context), void *context) {
    VEC_EACH (klass, &permanent) visit(*klass, context);
    VEC_EACH (klass, &unloadable) visit(*klass, context);
}

void registry_publish(Class *klass, const char *source) {
    event_class_loaded(klass, source);
    CLASSES_LOCKED;
    klass->is_published = true;
    counts.loaded++;
}

ClassCounts classes_counts(void) {
    CLASSES_LOCKED;
    return counts;
}

static bool can_unload_anything(void) {
    CLASSES_LOCKED;
    return unloadable.count > 0 || loaders_can_unload();
}

static bool fits(size_t size, size_t limit) {
    return method_area_usage().committed + size <= limit;
}

bool registry_make_room(size_t size, bool is_unloadable) {
    if (early_failure) return true;
    if (is_unloadable) unloadable_growth += size;
    size_t limit = method_area_limit(), threshold = MAX(collection_threshold, flags.MetaspaceSize);
    if (LIKELY(fits(size, MIN(threshold, limit)))) return true;
    // A collection could free little of what permanent classes have caused.
    if (unloadable_growth < threshold / 8 && fits(size, limit)) return true;
    if (can_unload_anything()) heap_collect(COLLECTION_FULL, "Metadata GC Threshold");
    if (!fits(size, limit)) heap_collect_everything("Metadata GC Clear Soft References");
    collection_threshold = 2 * (method_area_usage().committed + size);
    if (fits(size, limit)) return true;
    throw_out_of_memory("Metaspace");
    return false;
}

void classes_visit_roots(RootVisitor *visit) {
    VEC_EACH (klass, &permanent) visit(&(*klass)->layout.mirror);
}

void classes_visit_weak_roots(RootVisitor *visit) {
    VEC_EACH (klass, &unloadable) visit(&(*klass)->layout.mirror);
}

static void forget_dead_classes(Class *klass, void *unused) {
    // What else implemented the interface is not known, and this value is never wrong.
    Class *implementor = klass->implementor;
    if (implementor && implementor != MANY_IMPLEMENTORS && class_is_dead(implementor)) {
        klass->implementor = MANY_IMPLEMENTORS;
    }
    profile_forget_dead_classes(klass);
}

static void retire(Class *klass) {
    if (!klass->is_published || class_is_array(klass)) return;
    counts.unloaded++;
    COUNT("classes.unloaded");
    event_class_unloaded(klass);
}

// What was kept for dead classes lies scattered in the C heap, whose free pages the library would not give back.
static void trim_c_heap(void) {
    static double last_time;
    if (clock_uptime() - last_time < SECONDS_BETWEEN_TRIMS) return;
    last_time = clock_uptime();
    malloc_trim(0);
}

void classes_unload(void) {
    unloadable_growth = 0;
    profiler_drain();
    CLASSES_LOCKED;
    // An arena also holds the arrays of its class, so it is freed only when no dead class needs reading.
    VEC(MetaArena *) arenas = {0};
    uint32_t live = 0;
    VEC_EACH (klass, &unloadable) {
        if (!class_is_dead(*klass)) {
            unloadable.items[live++] = *klass;
            continue;
        }
        retire(*klass);
        if (compiler_hooks.class_unloaded) compiler_hooks.class_unloaded(*klass);
        fingerprint_release(*klass);
        symbols_release(&(*klass)->symbols);
        if ((*klass)->owns_arena) vec_push(&arenas, (*klass)->arena);
    }
    const bool has_dead_classes = live < unloadable.count;
    if (has_dead_classes) {
        unloadable.count = live;
        classes_each(forget_dead_classes, NULL);
    }
    constraints_forget_dead();
    VEC_EACH (arena, &arenas) meta_arena_free(*arena);
    vec_free(&arenas);
    loaders_unload();
    symbols_sweep();
    if (has_dead_classes) trim_c_heap();
}
