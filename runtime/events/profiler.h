// The event log's sampler. Unlike that of the compilation policy, it interrupts a thread wherever it is.
#pragma once

#include "base/common.h"

// Takes a signal, if the flags ask for samples. It comes before the first thread is adopted.
void profiler_start(void);

// These concern the calling thread, which must be attached and running. They do nothing unless the profiler is on.
void profiler_add_thread(void);
void profiler_name_thread(const char *name);
void profiler_remove_thread(void);

// Turns the samples taken so far into events. It must be called before any class is unloaded.
void profiler_drain(void);
// Those for which there was no room.
uint64_t profiler_lost_samples(void);

// For the handler of faults. If the thread was reading its own stack for a sample, this does not return.
void profiler_recover_from_fault(void);
