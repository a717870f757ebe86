// Names machine code in /tmp/perf-PID.map.
#pragma once

#include "runtime/code/code.h"

void perf_map_add(const Code *code);
void perf_map_add_named(const void *start, uint32_t size, const char *name);
