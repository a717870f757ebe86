// Counters join a lock-free list when they first leave zero, so counting is safe in a signal handler.
#include "base/counters.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static Counter *_Atomic listed;
static _Thread_local CounterWatcher *thread_watcher __attribute__((tls_model("initial-exec")));

void counters_watch(CounterWatcher *watcher) {
    thread_watcher = watcher;
}

void counter_add(Counter *counter, uint64_t amount) {
    if (UNLIKELY(thread_watcher) && amount) thread_watcher(counter->name, amount);
    if (!amount || atomic_fetch_add_explicit(&counter->value, amount, memory_order_relaxed)) return;
    counter->next = listed;
    while (!atomic_compare_exchange_weak(&listed, &counter->next, counter)) continue;
}

uint64_t counter_value(const char *name) {
    uint64_t sum = 0;
    for (const Counter *counter = listed; counter; counter = counter->next)
        if (strcmp(counter->name, name) == 0) sum += counter->value;
    return sum;
}

const char *counter_name_after(const char *previous) {
    const char *first = NULL;
    for (const Counter *counter = listed; counter; counter = counter->next)
        if (strcmp(counter->name, previous) > 0 && (!first || strcmp(counter->name, first) < 0)) first = counter->name;
    return first;
}

void counters_print(void) {
    for (const char *name = counter_name_after(""); name; name = counter_name_after(name))
        (void)fprintf(stderr, "counter %s %" PRIu64 "\n", name, counter_value(name));
}
