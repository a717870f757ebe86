// Takes one method from bytecode to published code, and reports on it.
#pragma once

#include "jit/compilation.h"
#include "jit/llvm/client.h"

// A method's entry, or one of its loop headers with the number of locks held there.
typedef struct {
    int osr_bci, lock_count;
} EntryPoint;

#define METHOD_ENTRY ((EntryPoint){NOT_OSR})

typedef enum {
    OUTCOME_PUBLISHED,
    OUTCOME_OVERTAKEN, // An assumption broke meanwhile, or better code came.
    OUTCOME_CACHE_FULL,
    OUTCOME_REFUSED, // Trying again would fail again.
} Outcome;

// Runs a compilation whose method, tier and entry are filled in. Only LLVM needs a client. The calling thread must be
// running in a HANDLE_SCOPE, and must keep the method's class alive. It may collect.
Outcome compiler_run(Compilation *compilation, LlvmClient *client);

// Numbers and publishes code that took this long to restore, as code_publish does.
bool compiler_publish_saved(Code *code, int64_t nanos);

// Whether a tier has given up on the method's entry, or on its loops.
bool compiler_has_refused(Method *method, Tier tier, bool is_for_loop);
