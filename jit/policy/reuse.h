// When the code of earlier runs is put to use, and what this run leaves for later ones.
#pragma once

#include "jit/compilation.h"
#include "jit/install/machine_code.h"

// Reads the cache. The rest do nothing if it is off.
void reuse_start(void);
// Uses nothing more from earlier runs, and leaves the next run nothing.
void reuse_abandon(void);
// Whether compiles should note their premises.
bool reuse_wants_code(void);
// Writes the cache. The world must be stopped.
void reuse_finish(void);

// The time in tier 1 that earlier runs have put towards an LLVM compile of the method.
uint32_t reuse_earlier_micros(Method *method);

// Whether the method has saved code that may yet become usable.
bool reuse_is_awaited(Method *method);
// Publishes the best usable code for the method's entry or for one loop, if that is better than what it has. It may
// collect.
bool reuse_saved_code(Method *method, int osr_bci);
// The same with the boot snapshot's code, for a method that is about to be compiled for the first time.
bool reuse_library_code(Method *method, int osr_bci);
// Whether saved code is waiting to replace this code.
bool reuse_is_stopgap(const Code *code);

// For code that has just been published.
void reuse_save(Compilation *compilation, const Code *code, const MachineCode *machine_code);
void reuse_note_retirement(const Code *code);
// Frees what is kept for a class that is being unloaded.
void reuse_forget_class(const Class *klass);
