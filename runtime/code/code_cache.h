// The code cache as the collector and the assumptions see it. The world is stopped for all of these.
#pragma once

#include "runtime/code/code.h"

// Forgets which code is active, before the stacks are visited.
void code_cache_begin_roots(CollectionKind kind);
// After the stacks: the objects of young or running code.
void code_cache_visit_roots(CollectionKind kind, RootVisitor *visit);
// In a full collection: the objects of the rest.
void code_cache_visit_weak_roots(RootVisitor *visit);
// Frees retired code that has no frames.
void code_cache_collection_finished(CollectionKind kind);

// For publishing and freeing code, under the code cache's lock. The first fails if an assumption is false already.
bool assumptions_register(Code *code);
void assumptions_unregister(const Code *code);
// The lock is a plain mutex.
void code_cache_lock(void);
void code_cache_unlock(void);
