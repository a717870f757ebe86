// What the collector and the code cache see of the stacks that are not running.
#pragma once

#include "runtime/continuations/continuation.h"

// Has young collections visit a continuation that is about to run.
void continuations_list_as_recent(Continuation *continuation);

// These are parts of the HeapHost's callbacks.
void continuations_visit_roots(CollectionKind kind, RootVisitor *visit);
bool continuations_visit_dependent_roots(bool (*is_marked)(const Object *object), RootVisitor *visit);
void continuations_visit_weak_roots(CollectionKind kind, RootVisitor *visit);
void continuations_collection_finished(CollectionKind kind);

// Marks the code of all their frames as in use. The world must be stopped.
void continuations_mark_code(void);
