// Translated methods in the archive of saved classes.
#pragma once

#include "runtime/interpreter/cell.h"

// Returns a new copy of the method's cells, as they are before it first runs, or NULL if the archive has none.
Cell *saved_cells_restore(Method *method);
// The cells must not have run.
void saved_cells_add(const Method *method, const Cell *cells);
