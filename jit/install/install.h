// Puts a back end's machine code into the code cache.
#pragma once

#include "jit/compilation.h"
#include "jit/install/machine_code.h"

// Links the code and builds its maps. Returns it unpublished, or NULL if the cache is full. It may collect, but
// nothing may afterwards until the code is published or discarded.
Code *install_code(const Compilation *compilation, const MachineCode *machine_code);

// The address that a relocation's target has for this code.
uintptr_t install_link_address(const Code *code, const Relocation *relocation);
// Fills in one field of the code's instructions.
void install_relocate(const Code *code, const Relocation *relocation);
