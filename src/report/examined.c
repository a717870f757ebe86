// A compile is examined if its method is on a hundredth of the sampled stacks, in any tier or inlined. So their number
// does not grow with the run. A brief run has next to no samples, so the last compiles are examined as well.
#include "src/report/examined.h"

#include "src/report/log_lines.h"

enum { HOT_SHARE_DIVISOR = 100, LAST_COMPILES = 100 };

typedef struct {
    Map callers, methods; // By frame.
    Map method_millis;    // With their callees'.
    uint64_t total_millis;
    Map compiled_methods; // By compile.
    uint64_t last_compile;
} Tally;

// A damaged log may have a zero, which cannot be a key.
static void set(Map *map, uint64_t key, uint64_t value) {
    if (key) map_insert(map, key)->value = value;
}

static uint64_t get(const Map *map, uint64_t key) {
    const MapEntry *entry = key ? map_find(map, key) : NULL;
    return entry ? entry->value : 0;
}

static void add_frame(Tally *tally, Bytes frame) {
    const uint64_t id = log_number(frame, "id"), caller = log_number(frame, "caller");
    set(&tally->callers, id, caller < id ? caller : 0);
    set(&tally->methods, id, log_number(frame, "method"));
}

static void add_sample(Tally *tally, Bytes sample) {
    const uint64_t millis = MAX(log_number(sample, "ms"), 1), newest = log_number(sample, "frame");
    if (newest) tally->total_millis += millis;
    for (uint64_t frame = newest; frame; frame = get(&tally->callers, frame)) {
        const uint64_t method = get(&tally->methods, frame);
        set(&tally->method_millis, method, get(&tally->method_millis, method) + millis);
    }
}

static void add_compile(Tally *tally, Bytes compile) {
    const uint64_t id = log_number(compile, "compile");
    set(&tally->compiled_methods, id, log_number(compile, "method"));
    tally->last_compile = MAX(tally->last_compile, id);
}

static void tally_free(Tally *tally) {
    map_free(&tally->callers);
    map_free(&tally->methods);
    map_free(&tally->method_millis);
    map_free(&tally->compiled_methods);
}

Map examined_compiles_find(Bytes log) {
    CLEANUP(tally_free) Tally tally = {0};
    for (Bytes event; log_next_event(&log, &event);) {
        if (log_is(event, "frame")) add_frame(&tally, event);
        if (log_is(event, "sample")) add_sample(&tally, event);
        if (log_is(event, "compile")) add_compile(&tally, event);
    }
    Map examined = {0};
    MAP_EACH (compile, &tally.compiled_methods) {
        const bool is_hot = get(&tally.method_millis, compile->value) > tally.total_millis / HOT_SHARE_DIVISOR;
        if (is_hot || tally.last_compile - compile->key < LAST_COMPILES) map_insert(&examined, compile->key);
    }
    return examined;
}
