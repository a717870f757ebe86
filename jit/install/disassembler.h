// Shows compiled code to people.
#pragma once

#include "base/text.h"
#include "jit/compilation.h"
#include "jit/install/machine_code.h"
#include "jit/ir/listing.h"

// Appends the instructions, with each site's frames and roots and the names of what they refer to.
void disassemble(Text *text, const Code *code, const MachineCode *machine_code, const Compilation *compilation);
// The same without the heading, and with the origin and offset of each line.
void disassemble_lines(Listing *listing, const Code *code, const MachineCode *machine_code,
                       const Compilation *compilation);
