// The continuations that have been made, in use or not. These need the world to be stopped.
#pragma once

#include "runtime/continuations/continuation.h"

// Every index below this is a continuation's.
uint32_t continuation_pool_size(void);
// Gives back the memory of spare stacks. After a full collection, also decides when to look for dead ones again.
void continuation_pool_trim(CollectionKind kind);
