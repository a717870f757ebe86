// The frames that a Throwable remembers.
//
// A backtrace is a long[] with a word for each frame. If any of the methods could be unloaded it is an Object[]
// instead, which holds the long[] and then their classes' mirrors.
#include "runtime/objects/backtrace.h"

#include "base/flags.h"
#include "runtime/classes/known.h"
#include "runtime/frames/walker.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"

#include <string.h>

typedef struct {
    uint32_t method;
    int32_t bci : 31;
    uint32_t follows_hidden : 1;
} PackedEntry;

_Static_assert(sizeof(PackedEntry) == sizeof(int64_t), "entries are the elements of a long[]");

typedef struct {
    VEC(PackedEntry) entries;
    VEC(const Class *) unloadable;
} Trace;

static bool is_own_method(const Walker *walker, const Class *throwable, const Symbol *name) {
    return walker->method->name == name && class_is_subtype(throwable, walker->method->holder);
}

// Reading each method is left to a loop of its own, where the processor can wait for many of them at once.
static void keep_visible(Trace *trace, uint32_t first, bool *follows_hidden) {
    const uint32_t end = trace->entries.count;
    trace->entries.count = first;
    for (uint32_t i = first; i < end; i++) {
        PackedEntry entry = trace->entries.items[i];
        const Method *method = (const Method *)(uintptr_t)entry.method;
        entry.follows_hidden = *follows_hidden;
        *follows_hidden = (method->hints & HINT_HIDDEN) && !flags.ShowHiddenFrames;
        if (*follows_hidden) continue;
        trace->entries.items[trace->entries.count++] = entry;
        const Class *holder = method->holder;
        if (holder->layout.unloadable && (!trace->unloadable.count || vec_last(&trace->unloadable) != holder))
            vec_push(&trace->unloadable, holder);
    }
}

static void collect_frames(Trace *trace, const Class *throwable) {
    Walker walker = walker_start(thread_current());
    bool found = walker_next(&walker);
    while (found && is_own_method(&walker, throwable, SYMBOL("fillInStackTrace"))) found = walker_next(&walker);
    while (found && is_own_method(&walker, throwable, SYMBOL("<init>"))) found = walker_next(&walker);
    const int64_t limit = flags.MaxJavaStackTraceDepth > 0 ? flags.MaxJavaStackTraceDepth : INT32_MAX;
    bool follows_hidden = false;
    while (found && trace->entries.count < limit) {
        const uint32_t first = trace->entries.count;
        for (; found && trace->entries.count < limit; found = walker_next(&walker)) {
            __builtin_prefetch(&walker.method->hints);
            vec_push(&trace->entries, (PackedEntry){(uint32_t)(uintptr_t)walker.method, walker.bci});
        }
        keep_visible(trace, first, &follows_hidden);
    }
}

// The classes stay alive meanwhile, since their methods are running.
static Object *store_frames(const Trace *trace) {
    HANDLE_SCOPE;
    Handle words = handle_new(object_try_new(known.arrays[T_LONG], (int32_t)trace->entries.count));
    if (!words) return NULL;
    if (trace->entries.count)
        memcpy(ARRAY_ELEMENTS(PackedEntry, *words), trace->entries.items, trace->entries.count * sizeof(PackedEntry));
    if (!trace->unloadable.count) return *words;
    Object *holder = object_try_new(known.arrays[T_REF], (int32_t)trace->unloadable.count + 1);
    if (!holder) return NULL;
    array_set_ref(holder, 0, *words);
    for (uint32_t i = 0; i < trace->unloadable.count; i++)
        array_set_ref(holder, (int32_t)i + 1, class_mirror(trace->unloadable.items[i]));
    return holder;
}

void backtrace_fill(Handle throwable) {
    Trace trace = {0};
    vec_reserve(&trace.entries, 128);
    collect_frames(&trace, object_class(*throwable));
    const Object *backtrace = store_frames(&trace);
    object_set_ref(*throwable, OFFSET(Throwable, backtrace), backtrace);
    OBJECT_FIELD(int32_t, *throwable, OFFSET(Throwable, depth)) = backtrace ? (int32_t)trace.entries.count : 0;
    vec_free(&trace.entries);
    vec_free(&trace.unloadable);
}

static const Object *words_of(const Object *backtrace) {
    return object_class(backtrace)->element_type == T_REF ? array_get_ref(backtrace, 0) : backtrace;
}

BacktraceEntry backtrace_entry(const Object *backtrace, int index) {
    const PackedEntry entry = ARRAY_ELEMENTS(const PackedEntry, words_of(backtrace))[index];
    return (BacktraceEntry){(Method *)(uintptr_t)entry.method, entry.bci};
}

bool backtrace_top_was_hidden(const Object *backtrace) {
    const Object *words = words_of(backtrace);
    return array_length(words) > 0 && ARRAY_ELEMENTS(const PackedEntry, words)->follows_hidden;
}
