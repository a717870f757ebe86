// Compiled code as one block of bytes with no address in it, and the way back.
#pragma once

#include "jit/compilation.h"
#include "jit/install/machine_code.h"

// It is followed by its premises, its relocations, its tables and its instructions.
typedef struct {
    uint32_t size; // Of it all.
    int32_t osr_bci;
    uint32_t premise_count, relocation_count, code_size;
    CodeCounts counts;
    Tier tier;
} SavedCode;

// Returns malloc'd memory, or NULL if the code could not serve another run. It never collects.
SavedCode *saved_code_make(Compilation *compilation, const Code *code, const MachineCode *machine_code);

// Appends why saved_code_restore has stopped at this obstacle.
void saved_code_describe_obstacle(Text *text, const SavedCode *saved, uint32_t obstacle);

// Returns unpublished code, or NULL if there is no room or a premise does not hold yet. `obstacle` remembers that
// premise from one attempt to the next, and starts as zero. It needs a HANDLE_SCOPE, and may collect.
Code *saved_code_restore(const SavedCode *saved, Method *method, uint32_t *obstacle);
