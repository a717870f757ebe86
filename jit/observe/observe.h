// What a compile tells the event log and the text options. Observing never changes the code.
//
// The functions that take a Compilation come in this order, on a running thread. They do nothing if nobody is looking.
#pragma once

#include "jit/compilation.h"
#include "jit/llvm/protocol.h"
#include "runtime/hooks.h"

void observe_begin(Compilation *compilation);

// The builder starts a graph, perhaps not its first.
void observe_restart(Compilation *compilation);
// Numbers a new copy of a method, which the current instruction calls.
uint32_t observe_copy(Compilation *compilation, const Method *method);
// Makes an instruction the origin of the nodes that follow.
void observe_position(Compilation *compilation, uint32_t copy, int bci);
void observe_loop_header(Compilation *compilation, uint32_t copy, int bci);

typedef struct {
    const Method *callee;
    float frequency;
    const char *decision; // "inlined", or what happens instead, as -XX:+PrintInlining prints it.
} CallDecision;

// For the current instruction.
void observe_call(Compilation *compilation, CallDecision call);
void observe_built(Compilation *compilation);

// Puts the time since the last phase ended down to this one. The name must last.
void observe_phase(Compilation *compilation, const char *name);
// A check is about to move out of its loop, and will leave by this trap.
void observe_hoisted_check(Compilation *compilation, NodeId check, uint32_t trap);
// The graph is about to be lowered.
void observe_optimized(Compilation *compilation);
// It is lowered, and its loops are still scalar.
void observe_loops(Compilation *compilation);
void observe_vectorized(Compilation *compilation, const Flow *flow, LoopId loop, int lanes);
// It is as the back end gets it.
void observe_lowered(Compilation *compilation);
// Fills in what the helper is to report, and takes in its report.
void observe_llvm_request(const Compilation *compilation, Request *request);
void observe_llvm_reply(Compilation *compilation, Reply *reply);
// The code is installed, and about to be published.
void observe_code(Compilation *compilation, Code *code, const MachineCode *machine_code);
// Reports the compile, whether it has failed or not.
void observe_end(Compilation *compilation, uint32_t code_bytes, int64_t nanos);
void observe_free(Compilation *compilation);

// In place of all of those, for code from the cache that has just been published.
void observe_cached_code(const Code *code, int64_t nanos);

// These two never block at a safepoint.
void observe_retirement(const Code *code, const char *reason);
void observe_deoptimization(const Deoptimized *frame);
