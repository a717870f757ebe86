// Turns samples into events. Their stacks form one tree, of which each frame is written once.
#include "base/map.h"
#include "runtime/events/capture.h"
#include "runtime/events/places.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// A recursive program may never repeat a stack. Forgetting the tree only makes frames be written again.
#define MAX_REMEMBERED_FRAMES 500000

static Map frame_ids; // By a hash of the frame and its caller.
static uint32_t last_frame_id;

static const Method *method_of(const CapturedFrame *frame) {
    return (const Method *)(uintptr_t)frame->method;
}

static uint32_t intern_frame(Text *json, const CapturedFrame *frame, uint32_t caller) {
    const Method *method = method_of(frame);
    // As a seed, a small number could cancel a small difference between two frames.
    struct {
        CapturedFrame frame;
        uint32_t caller;
    } key = {*frame, caller};
    key.frame.method = places_method_id(method);
    MapEntry *entry = map_insert(&frame_ids, XXH3_64bits(&key, sizeof key) | 1);
    if (entry->value) return (uint32_t)entry->value;
    entry->value = ++last_frame_id;
    event_open(json, "frame");
    json_integer(json, "id", last_frame_id);
    if (caller) json_integer(json, "caller", caller);
    json_integer(json, "method", key.frame.method);
    if (frame->bci >= 0) json_integer(json, "bci", frame->bci);
    places_add_line(json, "line", method, frame->bci);
    if (frame->tier != NO_TIER) json_integer(json, "tier", frame->tier);
    if (frame->compile) json_integer(json, "compile", frame->compile);
    json_flag(json, "inlined", frame->is_inlined);
    event_close(json);
    return last_frame_id;
}

void capture_report(const Capture *capture, uint32_t thread_id, uint32_t count) {
    static const char *const state_names[] = {"interpreter", "tier1", "tier2", "native", "vm", "gc", "compiler"};
    if (frame_ids.count > MAX_REMEMBERED_FRAMES) map_free(&frame_ids);
    SCOPED_TEXT(json);
    uint32_t frame = 0;
    for (int i = capture->frame_count; i-- > 0;) frame = intern_frame(&json, &capture->frames[i], frame);
    event_open_at(&json, "sample", capture->uptime);
    json_integer(&json, "thread", thread_id);
    json_string(&json, "state", state_names[capture->state]);
    json_millis(&json, "ms", capture->nanos);
    json_integer(&json, "count", count);
    if (frame) {
        json_integer(&json, "frame", frame);
        places_add(&json, method_of(&capture->frames[0]), capture->frames[0].bci);
    }
    json_flag(&json, "truncated", capture->is_truncated);
    if (events_have_listings && capture->offset != NO_OFFSET) json_integer(&json, "offset", capture->offset);
    events_submit(&json);
}
