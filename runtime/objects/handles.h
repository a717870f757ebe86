// Roots for C code: local handles, which end with their scope, and global ones.
#pragma once

#include "runtime/threads/thread.h"

// Returns NULL for null. It never collects.
Handle handle_new(Object *object);

static inline Object *handle_get(Handle handle) {
    return handle ? *handle : NULL;
}

// Releases the local handles and scratch strings made from here to the end of the enclosing block.
#define HANDLE_SCOPE CLEANUP(handles_release) HandleArea CONCAT(handle_scope_, __LINE__) = handles_mark()

static inline HandleArea handles_mark(void) {
    return thread_current()->stack.handles;
}

void handles_free_strings(HandleArea *area, const struct ScratchString *oldest_kept);

static inline void handles_release(const HandleArea *mark) {
    HandleArea *area = &thread_current()->stack.handles;
    if (UNLIKELY(area->strings != mark->strings)) handles_free_strings(area, mark->strings);
    *area = *mark;
}

// Clears a local handle, and reuses its room if it is the newest since `mark`.
void handle_delete(Handle handle, const HandleArea *mark);

// Formats a string that lasts as long as a local handle would.
const char *scratch_printf(const char *format, ...) PRINTF_LIKE(1);

// A weak handle's object becomes NULL once it is phantom reachable. Never store through one of these: the
// collector must know which of them hold young objects. They are thread-safe and never collect.
Handle global_handle_new(Object *object);
Handle weak_handle_new(Object *object);
void global_handle_free(Handle handle); // Of either kind.

typedef enum { HANDLE_LOCAL, HANDLE_GLOBAL, HANDLE_WEAK } HandleKind;
HandleKind handle_kind(Handle handle);

void handles_initialize_area(HandleArea *area);
void handles_free_area(HandleArea *area);
void handles_collection_finished(void);
void handles_visit_local(const HandleArea *area, RootVisitor *visit);
void handles_visit_global(HandleKind kind, CollectionKind collection, RootVisitor *visit);
