// Counts of events, for -XX:+PrintCounters and for tests that must know that something happened.
#pragma once

#include "base/common.h"

typedef struct Counter {
    const char *name;
    _Atomic uint64_t value;
    struct Counter *next;
} Counter;

// Lists the counter on its first use.
void counter_add(Counter *counter, uint64_t amount);

// Counts under a dotted name such as "jit.osr_entries". Places that use the same name are summed.
#define COUNT_BY(counter_name, amount)                      \
    do {                                                    \
        static Counter counter_ = {.name = (counter_name)}; \
        counter_add(&counter_, amount);                     \
    } while (0)
#define COUNT(counter_name) COUNT_BY(counter_name, 1)

// If set, it also hears of what the calling thread counts.
typedef void CounterWatcher(const char *name, uint64_t amount);
void counters_watch(CounterWatcher *watcher);

// The first name in use that sorts after `previous`, or NULL.
const char *counter_name_after(const char *previous);
uint64_t counter_value(const char *name);
// Prints "counter NAME VALUE" lines to standard error, sorted by name.
void counters_print(void);
