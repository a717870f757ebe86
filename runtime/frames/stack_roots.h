// The references that a thread holds: in its frames of every kind, its locks and its handles.
#pragma once

#include "runtime/threads/thread.h"

// Also marks the code that the thread is running as active.
void stack_roots_visit(Thread *thread, CollectionKind kind, RootVisitor *visit);
