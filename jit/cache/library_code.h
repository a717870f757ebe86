// The boot snapshot's code for the library's start-up paths. It has no profile: a method is interpreted as usual until
// it is hot, and this code then only saves its compile.
#pragma once

#include "jit/cache/saved_code.h"

// NULL if there is none for this entry. The first call reads the file.
const SavedCode *library_code_find(const Method *method, int osr_bci);

// The run that makes the snapshot offers its code, of which a later piece replaces an earlier, and then writes the
// file.
void library_code_offer(const Method *method, const SavedCode *saved);
void library_code_write(void);
