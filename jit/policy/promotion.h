// Decides, from samples, which methods go on from tier 1 to LLVM.
#pragma once

#include "jit/policy/compiler.h"
#include "jit/policy/queue.h"
#include "runtime/frames/sampler.h"

SampleConsumer promotion_take_sample;
// What LLVM should compile now that a sampled method's turn has come. Returns false for nothing.
bool promotion_choose_entry(const Sighting *sighting, EntryPoint *entry);
// LLVM has compiled the method, so a further compile must be earned anew.
void promotion_note_compile(Method *method);
