// Decides, from samples, which methods go on from tier 1 to LLVM.
#pragma once

#include "jit/policy/compiler.h"
#include "jit/policy/queue.h"
#include "runtime/frames/sampler.h"

// There is tier 1 code now.
void promotion_expect_samples(void);
// What should be compiled now that a sampled method's turn has come. Returns false for nothing.
bool promotion_choose_entry(const Sighting *sighting, EntryPoint *entry);
Purpose promotion_purpose(const Sighting *sighting);
// A sampled method has had its turn. After LLVM's, a further compile must be earned anew.
void promotion_note_compile(const Compilation *compilation);
