// Chooses the compiles whose decisions the findings read while the page loads.
#pragma once

#include "base/map.h"
#include "src/report/mapped_file.h"

// Returns a map whose keys are their numbers.
Map examined_compiles_find(Bytes log);
