// What a program may ask of the compilers. The calling thread must be running, and must keep the method's class alive.
#pragma once

#include "runtime/code/code.h"

// Keeps the cache of earlier runs out of this program's compiles, now and in its next run, so that it repeats.
void control_begin_experiment(void);
// The tier that the method's next call runs in.
Tier control_tier_of(const Method *method);
// Gives the method code of this tier, unless it has that. Returns NULL, or why not. It may collect.
const char *control_compile(Method *method, Tier tier);
// Retires the method's code, and sends the frames that run it back to the interpreter.
void control_deoptimize(Method *method);
