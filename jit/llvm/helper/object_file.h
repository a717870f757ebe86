// Reads the object file that LLVM emits.
#pragma once

#include "jit/install/machine_code.h"

// Lays out the sections of an ELF object that holds one function, and reads its relocations and stack maps.
// These return false with a message in `failure` if the object needs something that the VM cannot give it.
bool object_file_read(const uint8_t *file, MachineCode *code, Text *failure);
// Reads the contents of .llvm_stackmaps.
bool stack_maps_read(const uint8_t *section, MachineCode *code, Text *failure);
