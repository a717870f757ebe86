// The references that a thread holds: in its frames of every kind, its locks and its handles.
#pragma once

#include "runtime/threads/thread.h"

// Also marks the code that the thread is running as active.
void stack_roots_visit(Thread *thread, CollectionKind kind, RootVisitor *visit);
// The same for the stack that a continuation holds.
void stack_roots_visit_suspended(JavaStack *stack, CollectionKind kind, RootVisitor *visit);
