// Takes one method from bytecode to published code, and reports on it.
#pragma once

#include "jit/llvm/client.h"

// A method's entry, or one of its loop headers with the number of locks held there.
typedef struct {
    int osr_bci, lock_count;
} EntryPoint;

#define METHOD_ENTRY ((EntryPoint){NOT_OSR})

typedef enum {
    OUTCOME_PUBLISHED,
    OUTCOME_OVERTAKEN, // An assumption broke meanwhile.
    OUTCOME_CACHE_FULL,
    OUTCOME_REFUSED, // Trying again would fail again.
} Outcome;

// The calling thread must be running, and must keep the method's class alive. It may collect.
Outcome compile_method(LlvmClient *client, Method *method, EntryPoint entry);
// For -XX:+PrintCompilation. It never blocks at a safepoint.
void report_retirement(const Code *code, const char *reason);
void report_deoptimization(const Code *code, const Method *method, int bci, const char *reason);
