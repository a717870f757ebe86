// Tells of a collection, in the event log and as the line of -Xlog:gc.
#include "gc/log.h"

#include "base/events.h"
#include "base/vm_log.h"
#include "gc/collect/tenuring.h"

#include <inttypes.h>

typedef struct {
    uint64_t id;
    CollectionKind kind;
    const char *cause;
    SpaceSizes before, after, committed;
    int64_t pause;
} CollectionEvent;

SpaceSizes log_used_sizes(void) {
    SpaceSizes sizes;
    for (SpaceId space = 0; space < SPACE_COUNT; space++) sizes.of[space] = heap_space_usage(space).used;
    return sizes;
}

// The survivors' figure is for both of their spaces.
static SpaceSizes committed_sizes(void) {
    const size_t eden = heap_space_usage(SPACE_EDEN).committed, old = heap_space_usage(SPACE_OLD).committed;
    return (SpaceSizes){{eden, heap_usage().committed - eden - old, old}};
}

static size_t total_mib(SpaceSizes sizes) {
    return (sizes.of[SPACE_EDEN] + sizes.of[SPACE_SURVIVOR] + sizes.of[SPACE_OLD]) / MIB;
}

static void print_event(const CollectionEvent *event) {
    vm_log_line(LOG_GC, "GC(%" PRIu64 ") Pause %s (%s) %zuM->%zuM(%zuM) %.3fms", event->id,
                event->kind == COLLECTION_YOUNG ? "Young" : "Full", event->cause, total_mib(event->before),
                total_mib(event->after), total_mib(event->committed), (double)event->pause / 1e6);
}

static void add_sizes(Text *json, const char *key, SpaceSizes sizes) {
    static const char *const names[SPACE_COUNT] = {"eden", "survivor", "old"};
    json_open_object(json, key);
    for (SpaceId space = 0; space < SPACE_COUNT; space++) json_integer(json, names[space], (int64_t)sizes.of[space]);
    json_close_object(json);
}

// A full collection does not count ages.
static void add_ages(Text *json, CollectionKind kind) {
    const size_t *bytes = tenuring_last_survivors()->kept;
    unsigned count = kind == COLLECTION_YOUNG ? AGE_COUNT : 0;
    while (count && !bytes[count - 1]) count--;
    json_open_list(json, "ages");
    for (unsigned age = 0; age < count; age++) json_integer(json, NULL, (int64_t)bytes[age]);
    json_close_list(json);
    json_integer(json, "tenuring_threshold", tenuring_age());
}

static void submit_event(const CollectionEvent *event) {
    SCOPED_TEXT(json);
    event_open(&json, "gc");
    json_integer(&json, "id", (int64_t)event->id);
    json_string(&json, "kind", event->kind == COLLECTION_YOUNG ? "young" : "full");
    json_string(&json, "reason", event->cause);
    json_millis(&json, "ms", event->pause);
    add_sizes(&json, "before", event->before);
    add_sizes(&json, "after", event->after);
    add_sizes(&json, "committed", event->committed);
    add_ages(&json, event->kind);
    events_submit(&json);
}

void log_collection(CollectionKind kind, const char *cause, SpaceSizes before, int64_t pause) {
    if (LIKELY(!vm_log_is_on(LOG_GC) && !events_are_on)) return;
    const uint64_t id = heap_statistics(COLLECTION_YOUNG).count + heap_statistics(COLLECTION_FULL).count;
    const CollectionEvent event = {id, kind, cause, before, log_used_sizes(), committed_sizes(), pause};
    if (vm_log_is_on(LOG_GC)) print_event(&event);
    if (events_are_on) submit_event(&event);
}
