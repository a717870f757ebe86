// How much of the machine this process may use. processor_count is declared in common.h.
#pragma once

#include "base/common.h"

// Zero means no limit.
typedef struct {
    size_t memory;
    int processors; // A quota of processor time, rounded up.
} ContainerLimits;

// The tightest limits of the process's control groups, of either version. `root` goes before each path that is read.
ContainerLimits machine_container_limits(const char *root);
// The machine's memory, or the container's if that is less, unless -XX:MaxRAM says otherwise.
size_t machine_memory(void);
