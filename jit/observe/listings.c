// Writes a compile's `listing` event, and keeps the sum of them within bounds.
#include "base/flags.h"
#include "jit/observe/observation.h"

static _Atomic size_t listed_bytes;

// Most methods of a large program get first code and nothing more, and use next to none of its time.
bool listings_are_due(const Compilation *compilation) {
    return events_have_listings && (listed_bytes < flags.ListingsLimit || compilation_is_thorough(compilation));
}

static void add_copies(Text *json, const Observation *observation) {
    json_open_list(json, "copies");
    VEC_EACH (copy, &observation->copies) {
        json_open_object(json, NULL);
        json_integer(json, "method", places_method_id(copy->method));
        if (copy->call) {
            const CodeOrigin *call = observation_origin(observation, copy->call);
            json_integer(json, "within", call->copy);
            json_integer(json, "bci", call->bci);
            places_add_line(json, "line", call->method, call->bci);
        }
        json_close_object(json);
    }
    json_close_list(json);
}

// The event numbers only the origins that its lines have.
typedef struct {
    uint32_t *numbers; // By origin.
    VEC(uint32_t) used;
} Numbering;

static void add_listing(Text *json, const char *key, const Listing *listing, Numbering *numbering) {
    if (!listing->lines.count) return;
    json_open_object(json, key);
    json_open_list(json, "lines");
    uint32_t start = 0;
    bool has_offsets = false;
    VEC_EACH (line, &listing->lines) {
        json_bytes(json, NULL, listing->text.bytes + start, line->end - 1 - start);
        start = line->end;
        has_offsets |= line->offset != NO_CODE_OFFSET;
    }
    json_close_list(json);
    json_open_list(json, "origins");
    VEC_EACH (line, &listing->lines) {
        uint32_t *number = &numbering->numbers[line->origin];
        if (line->origin && !*number) *number = 1 + vec_push(&numbering->used, line->origin);
        json_integer(json, NULL, *number);
    }
    json_close_list(json);
    if (has_offsets) {
        json_open_list(json, "offsets");
        VEC_EACH (line, &listing->lines) json_integer(json, NULL, line->offset);
        json_close_list(json);
    }
    json_close_object(json);
}

static void add_origins(Text *json, const Observation *observation, const Numbering *numbering) {
    json_open_list(json, "origins");
    json_null(json, NULL);
    VEC_EACH (index, &numbering->used) {
        const CodeOrigin *origin = observation_origin(observation, *index);
        json_open_list(json, NULL);
        json_integer(json, NULL, origin->copy);
        json_integer(json, NULL, origin->bci);
        json_integer(json, NULL, method_line_number(origin->method, origin->bci));
        json_close_list(json);
    }
    json_close_list(json);
}

void listings_add_event(Text *json, const Compilation *compilation) {
    Observation *observation = compilation->observation;
    const size_t start = json->length;
    Numbering numbering = {arena_array(&observation->arena, uint32_t, observation->origins.count)};
    event_open(json, "listing");
    json_integer(json, "compile", compilation->id);
    add_copies(json, observation);
    add_listing(json, "ir", &observation->ir, &numbering);
    add_listing(json, "llvm", &observation->llvm, &numbering);
    add_listing(json, "assembly", &observation->assembly, &numbering);
    add_origins(json, observation, &numbering);
    event_close(json);
    vec_free(&numbering.used);
    listed_bytes += json->length - start + bytecode_submit_events(compilation);
}
