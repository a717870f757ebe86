// Reads the object file that LLVM emits.
#pragma once

#include "jit/install/machine_code.h"

// Symbols that end in an address of the VM's, in hexadecimal. The first kind stands for the address. The second is for
// one that 32 bits cannot hold, and stands for a word that holds it.
#define NEAR_SYMBOL_PREFIX "at."
#define FAR_SYMBOL_PREFIX "far."

// Lays out the sections of an ELF object that holds one function, and reads its relocations and stack maps.
// These return false with a message in `failure` if the object needs something that the VM cannot give it.
bool object_file_read(const uint8_t *file, MachineCode *code, Text *failure);
// Reads the contents of .llvm_stackmaps.
bool stack_maps_read(const uint8_t *section, MachineCode *code, Text *failure);
// Reads the contents of .debug_line.
void line_table_read(const uint8_t *contents, MachineCode *code);
