// jdk.internal.perf.Perf. The library's counters live in private memory, since kiln exports none to other processes.
#include "base/map.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "src/boot/boot.h"
#include "src/jni/jni_internal.h"
#include "src/services/services.h"

#include <string.h>

enum { VARIABILITY_CONSTANT = 1, VARIABILITY_MONOTONIC, VARIABILITY_VARIABLE };
enum { UNITS_NONE = 1, UNITS_STRING = 5, UNITS_HERTZ = 6 };

static pthread_mutex_t counters_lock = PTHREAD_MUTEX_INITIALIZER;
static Map counters; // From a name's symbol to the counter's memory.

static Value new_counter(const Object *name, const void *initial, size_t initial_size, int32_t size) {
    const Symbol *symbol = string_to_symbol(name);
    void *memory = NULL;
    pthread_mutex_lock(&counters_lock);
    if (!map_get(&counters, symbol)) {
        memory = memcpy(memory_zeroed((size_t)size), initial, initial_size);
        map_put(&counters, symbol, memory);
    }
    pthread_mutex_unlock(&counters_lock);
    if (memory) return (Value){.ref = jni_new_direct_buffer(memory, size)};
    throw_new("IllegalArgumentException", "Counter name already exists: %s", symbol->text);
    return NO_VALUE;
}

static bool check_arguments(bool has_no_null, bool are_in_range) {
    if (!has_no_null) {
        throw_null_pointer();
    } else if (!are_in_range) {
        throw_without_message("IllegalArgumentException");
    }
    return has_no_null && are_in_range;
}

Value perf_create_long(Value *args) {
    int32_t variability = args[2].i, units = args[3].i;
    bool in_range = variability >= VARIABILITY_CONSTANT && variability <= VARIABILITY_VARIABLE && units >= UNITS_NONE &&
                    units <= UNITS_HERTZ;
    if (!check_arguments(args[1].ref, in_range)) return NO_VALUE;
    return new_counter(args[1].ref, &args[4].j, sizeof(int64_t), sizeof(int64_t));
}

// The counter holds a string of at most `capacity` bytes and its terminator.
Value perf_create_byte_array(Value *args) {
    int32_t variability = args[2].i, capacity = args[5].i;
    const Object *value = args[4].ref;
    bool in_range = (variability == VARIABILITY_CONSTANT || variability == VARIABILITY_VARIABLE) &&
                    args[3].i == UNITS_STRING && capacity >= 0 && capacity < INT32_MAX;
    if (!check_arguments(args[1].ref && value, in_range)) return NO_VALUE;
    return new_counter(args[1].ref, ARRAY_ELEMENTS(char, value), (size_t)MIN(array_length(value), capacity),
                       capacity + 1);
}

Value perf_attach(Value *args) {
    throw_new("IllegalArgumentException", "kiln cannot attach to the performance counters of a VM");
    return NO_VALUE;
}

Value perf_counter(Value *args) {
    return (Value){.j = clock_nanos() - boot_start_nanos};
}

Value perf_frequency(Value *args) {
    return (Value){.j = 1000000000};
}
