// What is gathered about one compile.
//
// Each node has an origin: the instruction of the inlined copy that it was built for. A node that a pass adds takes the
// origin of its neighbour. The back ends carry origins on to the machine code, which is how a verdict on a node, a line
// of a listing and a sample all find their line of source.
#pragma once

#include "jit/ir/listing.h"
#include "jit/observe/observe.h"
#include "runtime/events/places.h"

typedef struct {
    const Method *method;
    uint32_t call;       // The origin of the call, or 0.
    uint32_t *origins;   // By bci.
    const char *callers; // As the elements of a JSON list, once an event has needed them.
} Copy;

typedef struct {
    const char *name;
    int64_t amount;
} NamedAmount;

typedef VEC(NamedAmount) Amounts;

// Why something was or was not done: a word for programs, a sentence for people, and the origin that is to blame or 0.
typedef struct {
    const char *cause, *reason;
    uint32_t origin;
} Judgement;

typedef struct {
    CallDecision call;
    uint32_t origin;
    uint32_t next_copy; // The number that the callee gets if it is inlined.
} CallRecord;

typedef struct {
    BlockId header;
    uint32_t origin;
    int depth, first_line, last_line, lanes, array_accesses;
    double frequency;
    bool is_innermost, is_by_llvm;
    Judgement verdict;
    Text remarks; // LLVM's, each ending in a newline.
} LoopRecord;

typedef struct {
    NodeId node;
    uint32_t origin;
    const Class *klass; // NULL if it is known only at run time.
    double frequency;
    bool is_in_loop;
    Judgement verdict;
} AllocationRecord;

typedef enum { CHECK_NULL, CHECK_RANGE, CHECK_CAST, CHECK_STORE, CHECK_ZERO, CHECK_OTHER, CHECK_KINDS } CheckKind;

typedef struct {
    uint32_t built, left, in_loops;
} CheckCounts;

typedef struct Observation {
    const char *trigger;
    uint32_t calls, loop_trips, tier1_micros; // At the start.
    Tier replaced_tier;
    int64_t phase_start;
    double end_uptime; // The time of all of its events.
    Amounts phases, optimizations;

    VEC(Copy) copies;
    VEC(CodeOrigin) origins;

    VEC(CallRecord) calls_made;
    VEC(HoistedCheck) hoisted;
    VEC(LoopRecord) loops;
    VEC(AllocationRecord) allocations;
    CheckCounts checks[CHECK_KINDS];
    uint32_t node_count;

    bool has_loops, is_listed;
    Listing ir, llvm, assembly;
    Arena arena;
} Observation;

static inline const CodeOrigin *observation_origin(const Observation *observation, uint32_t index) {
    return &observation->origins.items[index];
}

// The string lasts as long as the observation.
const char *observation_printf(Observation *observation, const char *format, ...) PRINTF_LIKE(2);

// Origins (origins.c).

// Gives an origin to each node that has none.
void origins_spread(Graph *graph);
// The table for samples. The caller frees it.
CodeOrigins *origins_for_code(const Observation *observation, const MachineCode *machine_code);
// Opens an event of the compile at this place.
void origins_open_event(Text *json, const char *kind, const Compilation *compilation, uint32_t origin);
// Adds `cause` and `reason`, and the place that is to blame under `key`.
void origins_add_verdict(Text *json, const Observation *observation, Judgement verdict, const char *key);

// Verdicts (obstacles.c, loops.c, calls.c, allocations.c).

// Why an innermost loop would stay scalar, as far as its graph shows.
Judgement obstacles_find(Observation *observation, const Flow *flow, LoopId loop, Tier tier);
void loops_take_remarks(Observation *observation, const LlvmNotes *notes);
void loops_add_events(Text *json, const Compilation *compilation);
void calls_add_events(Text *json, const Compilation *compilation);
// For -XX:+PrintInlining.
void calls_print(const Compilation *compilation);
// "java.lang.String::length" or, if that is not known, "a method".
const char *calls_describe_callee(Observation *observation, const Graph *graph, NodeId call);
void allocations_note(Compilation *compilation);
void allocations_judge(Compilation *compilation, Flow *flow);
void allocations_add_events(Text *json, const Compilation *compilation);

// Listings (listings.c, bytecode.c).

bool listings_are_due(const Compilation *compilation);
void listings_add_event(Text *json, const Compilation *compilation);
// Submits the `bytecode` events that a listing of the compile needs, and returns their size.
size_t bytecode_submit_events(const Compilation *compilation);
