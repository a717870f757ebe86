// Roots for C code: local handles, which end with their scope, and global ones.
#pragma once

#include "runtime/threads/thread.h"

#define CHUNK_HANDLES 126

// Moves on to the next chunk.
void handles_extend_area(HandleArea *area);

// Returns NULL for null. It never collects.
static inline Handle handle_new(Object *object) {
    if (!object) return NULL;
    HandleArea *area = &thread_current()->stack.handles;
    if (UNLIKELY(area->top == area->end)) handles_extend_area(area);
    Handle handle = area->top++;
    *handle = object;
    return handle;
}

static inline Object *handle_get(Handle handle) {
    return handle ? *handle : NULL;
}

// How far a thread's local handles and scratch strings had got.
typedef struct {
    Object **top;
    const struct ScratchString *strings;
} HandleMark;

// Releases the local handles and scratch strings made from here to the end of the enclosing block.
#define HANDLE_SCOPE CLEANUP(handles_release) HandleMark CONCAT(handle_scope_, __LINE__) = handles_mark()

static inline HandleMark handles_mark(void) {
    const HandleArea *area = &thread_current()->stack.handles;
    return (HandleMark){area->top, area->strings};
}

void handles_release_slowly(HandleArea *area, HandleMark mark);

static inline void handles_release(const HandleMark *mark) {
    HandleArea *area = &thread_current()->stack.handles;
    const bool is_in_chunk = (uintptr_t)area->end - (uintptr_t)mark->top <= CHUNK_HANDLES * sizeof *area->top;
    if (UNLIKELY(!is_in_chunk || area->strings != mark->strings)) handles_release_slowly(area, *mark);
    area->top = mark->top;
}

// Clears a local handle, and reuses its room if it is the newest since `mark`.
void handle_delete(Handle handle, const HandleMark *mark);
// A handle in the newest chunk that was made since `mark` and has been deleted, or NULL.
Handle handle_find_deleted(const HandleMark *mark);

// Formats a string that lasts as long as a local handle would.
const char *scratch_printf(const char *format, ...) PRINTF_LIKE(1);

// A weak handle's object becomes NULL once it is phantom reachable. Never store through one of these: the
// collector must know which of them hold young objects. They are thread-safe and never collect.
Handle global_handle_new(Object *object);
Handle weak_handle_new(Object *object);
void global_handle_free(Handle handle); // Of either kind.

typedef enum { HANDLE_LOCAL, HANDLE_GLOBAL, HANDLE_WEAK } HandleKind;
HandleKind handle_kind(Handle handle);

// The first chunk may be shorter than the others.
void handles_initialize_area(HandleArea *area, uint32_t count);
void handles_free_area(HandleArea *area);
void handles_collection_finished(void);
void handles_visit_local(const HandleArea *area, RootVisitor *visit);
void handles_visit_global(HandleKind kind, CollectionKind collection, RootVisitor *visit);
