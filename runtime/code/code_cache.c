// The life of compiled code: allocated, published, retired, and freed once no frame runs it.
#include "runtime/code/code_cache.h"

#include "base/counters.h"
#include "runtime/code/code_space.h"
#include "runtime/continuations/roots.h"
#include "runtime/events/runtime_events.h"
#include "runtime/frames/compiled_frame.h"
#include "runtime/hooks.h"
#include "runtime/interpreter/cell.h"
#include "runtime/threads/safepoint.h"

#include <string.h>

// Making room throws away code that may still be hot, so it must not happen all the time.
#define NANOS_BETWEEN_EVICTIONS 200000000

typedef VEC(Code *) CodeList;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static CodeList published; // Oldest first, retired code included.
// What a young collection has to look at.
static CodeList retired, young;
static bool has_invalidated_frames; // By the full collection that is under way.

void code_cache_lock(void) {
    pthread_mutex_lock(&mutex);
}

void code_cache_unlock(void) {
    pthread_mutex_unlock(&mutex);
}

Code *code_find(const void *pc) {
    return code_space_owner(pc);
}

const CodeSite *code_find_site(const Code *code, const void *return_address) {
    // Walks meet the same frames again and again. A guess is checked, so it may be stale or another address's.
    static _Atomic uint16_t guesses[8191];
    _Atomic uint16_t *guess = &guesses[(uintptr_t)return_address % COUNT_OF(guesses)];
    const uint32_t offset = (uint32_t)((const uint8_t *)return_address - code->start);
    const uint16_t guessed = atomic_load_explicit(guess, memory_order_relaxed);
    if (guessed < code->counts.sites && code->sites[guessed].return_offset == offset) return &code->sites[guessed];
    if (!code->counts.sites) return NULL;
    const CodeSite *site = code->sites;
    for (uint32_t count = code->counts.sites; count > 1; count -= count / 2)
        if (site[count / 2].return_offset <= offset) site += count / 2;
    if (site->return_offset != offset) return NULL;
    atomic_store_explicit(guess, (uint16_t)(site - code->sites), memory_order_relaxed);
    return site;
}

Code *code_first_osr(const Method *method) {
    return method->profile ? method->profile->osr_code : NULL;
}

const void *code_null_check_exit(const void *pc) {
    const Code *code = code_find(pc);
    for (uint32_t i = 0; code && i < code->counts.null_checks; i++)
        if (code->start + code->null_checks[i].access == pc) return code->start + code->null_checks[i].exit;
    return NULL;
}

Code *code_find_osr(const Method *method, int bci) {
    Code *code = code_first_osr(method);
    while (code && code->osr_bci != bci) code = code->next_osr;
    return code;
}

uint8_t *code_writable_start(const Code *code) {
    return code_space_writable(code->start);
}

MemoryUsage code_cache_usage(void) {
    return code_space_usage();
}

static bool has_young_objects(const Code *code) {
    for (uint32_t i = 0; i < code->counts.objects; i++)
        if (code->objects[i] && heap_is_young(code->objects[i])) return true;
    return false;
}

static void unlink_from_method(const Code *code) {
    Method *method = code->method;
    if (code->osr_bci == NOT_OSR) {
        method->entry = (void *)stub_enter_runtime;
        method->compiled = NULL;
    } else if (method->profile->osr_code == code) {
        method->profile->osr_code = code->next_osr;
    } else {
        Code *previous = method->profile->osr_code;
        while (previous->next_osr != code) previous = previous->next_osr;
        previous->next_osr = code->next_osr;
    }
}

static bool retire_locked(Code *code) {
    if (code->state != CODE_IN_USE) return false;
    code->state = CODE_RETIRED;
    unlink_from_method(code);
    vec_push(&retired, code);
    return true;
}

void code_retire(Code *code, const char *reason) {
    code_cache_lock();
    const bool was_in_use = retire_locked(code);
    code_cache_unlock();
    if (!was_in_use) return;
    COUNT("jit.retirements");
    event_code("retire", code, reason);
    if (compiler_hooks.code_retired) compiler_hooks.code_retired(code, reason);
}

static void link_to_method(Code *code) {
    Method *method = code->method;
    if (code->osr_bci == NOT_OSR) {
        method->compiled = code;
        method->entry = (void *)(code->start + code->entry_offset);
    } else {
        code->next_osr = profile_of(method)->osr_code;
        method->profile->osr_code = code;
    }
}

bool code_publish(Code *code) {
    code_cache_lock();
    Code *replaced = code->osr_bci == NOT_OSR ? code->method->compiled : code_find_osr(code->method, code->osr_bci);
    const bool holds = (!replaced || replaced->tier <= code->tier) && assumptions_register(code);
    if (holds) {
        if (replaced && retire_locked(replaced)) event_code("retire", replaced, "replaced by newer code");
        event_code("install", code, NULL);
        code->state = CODE_IN_USE;
        code->has_young_objects = has_young_objects(code);
        if (code->has_young_objects) vec_push(&young, code);
        vec_push(&published, code);
        link_to_method(code);
    }
    code_cache_unlock();
    if (!holds) code_discard(code);
    return holds;
}

// One more byte, so that the return address of a final call is inside too.
static size_t instructions_extent(const Code *code) {
    return code->size + 1;
}

void code_discard(Code *code) {
    free(code->origins);
    code_cache_lock();
    code_space_free(code_writable_start(code), instructions_extent(code));
    code_space_free(code, code->tables_size);
    code_cache_unlock();
}

static bool is_garbage(const Code *code) {
    return code->state == CODE_RETIRED && !code->is_active && !code->is_suspended;
}

static void drop_garbage_from(CodeList *list) {
    uint32_t kept = 0;
    VEC_EACH (code, list) {
        if (!is_garbage(*code)) list->items[kept++] = *code;
    }
    list->count = kept;
}

static void free_garbage(void) {
    CodeList garbage = {0};
    VEC_EACH (code, &retired) {
        if (is_garbage(*code)) vec_push(&garbage, *code);
    }
    if (!garbage.count) return;
    drop_garbage_from(&published);
    drop_garbage_from(&retired);
    drop_garbage_from(&young);
    VEC_EACH (code, &garbage) {
        event_code("free", *code, NULL);
        assumptions_unregister(*code);
        code_discard(*code);
    }
    COUNT_BY("jit.code_freed", garbage.count);
    vec_free(&garbage);
}

// Young collections may pass over the stack, if its thread is idle.
static void mark_active(JavaStack *stack, const CompiledFrame *frame, void *context) {
    frame->code->is_active = frame->code->is_suspended = true;
}

// Frees retired code, and the older half of the code that no thread is running. What is still hot comes back.
static void make_room(void) {
    static int64_t next_eviction;
    if (clock_nanos() < next_eviction) return;
    event_code("full", NULL, NULL);
    safepoint_begin_for("making room in the code cache");
    next_eviction = clock_nanos() + NANOS_BETWEEN_EVICTIONS;
    code_cache_begin_roots(COLLECTION_FULL);
    THREAD_EACH (thread) compiled_frames_each(&thread->stack, mark_active, NULL);
    continuations_mark_code();
    free_garbage();
    const MemoryUsage usage = code_space_usage();
    for (uint32_t i = 0; usage.used > usage.max / 4 * 3 && i < published.count / 2; i++)
        if (!published.items[i]->is_active) code_retire(published.items[i], "code cache full");
    free_garbage();
    safepoint_end();
}

static Code *try_allocate(Code header) {
    code_cache_lock();
    Code *code = code_space_allocate_tables(header.tables_size);
    header.start = code ? code_space_allocate_instructions(instructions_extent(&header), code) : NULL;
    if (code && !header.start) code_space_free(code, header.tables_size);
    if (header.start) *code = header;
    code_cache_unlock();
    return header.start ? code : NULL;
}

Code *code_allocate(uint32_t size, const CodeCounts *counts) {
    Code header = {.osr_bci = NOT_OSR, .size = size, .tables_size = sizeof(Code), .counts = *counts};
#define X(Type, name) header.tables_size += align_up(counts->name * sizeof(Type), sizeof(void *));
    CODE_TABLES(X)
#undef X
    Code *code = try_allocate(header);
    if (!code) {
        make_room();
        code = try_allocate(header);
        if (!code) return NULL;
    }
    char *table = (char *)(code + 1);
#define X(Type, name)           \
    code->name = (Type *)table; \
    table += align_up(counts->name * sizeof(Type), sizeof(void *));
    CODE_TABLES(X)
#undef X
    return code;
}

const void *code_add_stub(const void *instructions, size_t size) {
    code_cache_lock();
    const uint8_t *start = code_space_allocate_instructions(size, NULL);
    code_cache_unlock();
    if (start) memcpy(code_space_writable(start), instructions, size);
    return start;
}

void code_cache_begin_roots(CollectionKind kind) {
    VEC_EACH (code, kind == COLLECTION_FULL ? &published : &retired) {
        (*code)->is_active = false;
        if (kind == COLLECTION_FULL) (*code)->is_suspended = false;
    }
}

void code_cache_visit_young_roots(RootVisitor *visit) {
    VEC_EACH (code, &young) {
        for (uint32_t i = 0; i < (*code)->counts.objects; i++) visit(&(*code)->objects[i]);
    }
}

void code_cache_visit_weak_roots(RootVisitor *visit) {
    VEC_EACH (code, &published) {
        bool has_lost_one = false;
        for (Object **object = (*code)->objects; object < (*code)->objects + (*code)->counts.objects; object++) {
            if (!*object) continue;
            visit(object);
            has_lost_one |= !*object;
        }
        (*code)->is_invalid |= has_lost_one;
        has_invalidated_frames |= has_lost_one && (*code)->is_active;
    }
}

void code_cache_collection_finished(CollectionKind kind) {
    if (kind == COLLECTION_FULL) {
        VEC_EACH (code, &published) {
            if ((*code)->is_invalid) code_retire(*code, "an object or class that it used has died");
        }
        if (has_invalidated_frames) assumptions_doom_frames();
        has_invalidated_frames = false;
    }
    free_garbage();
    for (uint32_t i = young.count; i-- > 0;) {
        young.items[i]->has_young_objects = has_young_objects(young.items[i]);
        if (!young.items[i]->has_young_objects) vec_remove_unordered(&young, i);
    }
}
