// The fast back end: a lowered graph to x86-64 machine code, in the VM's own process.
#pragma once

#include "jit/install/machine_code.h"

// Returns NULL, or why it cannot. It changes the graph's blocks and nodes but keeps each site's node and state. It
// touches no object, so the thread may be safe.
const char *tier1_generate(Graph *graph, MachineCode *code);
