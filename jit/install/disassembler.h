// Shows compiled code to people.
#pragma once

#include "base/text.h"
#include "jit/compilation.h"
#include "jit/install/machine_code.h"

// Appends "java.lang.String::length".
void describe_method(Text *text, const Method *method);
// Appends the instructions, with each site's frames and roots and the names of what they refer to.
void disassemble(Text *text, const Code *code, const MachineCode *machine_code, const Compilation *compilation);
