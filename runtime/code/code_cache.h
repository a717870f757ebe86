// The code cache as the collector and the assumptions see it. The world is stopped for all of these.
#pragma once

#include "runtime/code/code.h"

// Forgets which code is active, before the stacks are visited.
void code_cache_begin_roots(CollectionKind kind);
// The objects of code are strong in a young collection, and weak in a full one.
void code_cache_visit_young_roots(RootVisitor *visit);
void code_cache_visit_weak_roots(RootVisitor *visit);
// Invalidates code that has lost an object, and frees retired code that has no frames.
void code_cache_collection_finished(CollectionKind kind);

// For publishing and freeing code, under the code cache's lock. The first fails if an assumption is false already.
bool assumptions_register(Code *code);
void assumptions_unregister(const Code *code);
// Has the frames of all invalid code deoptimized before they run on.
void assumptions_doom_frames(void);
// The lock is a plain mutex.
void code_cache_lock(void);
void code_cache_unlock(void);
