// The references that a thread holds: in its frames of every kind, its locks and its handles.
#pragma once

#include "runtime/threads/thread.h"

// Both also mark the code that has frames there as active.
void stack_roots_visit_threads(CollectionKind kind, RootVisitor *visit);
// For a stack that later young collections may pass over. Returns whether it holds a young object afterwards.
bool stack_roots_visit_suspended(JavaStack *stack, CollectionKind kind, RootVisitor *visit);

void stack_roots_collection_finished(void);
