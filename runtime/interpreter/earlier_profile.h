// A method's profile in a form that outlasts the run: a sorted list of counted facts, with no address in it.
// The functions of profile.h add it to what the interpreter has seen in this run.
#pragma once

#include "base/text.h"
#include "runtime/classes/class.h"

// What a tally's key is.
typedef enum : uint16_t {
    TALLY_WAY,   // A switch's case; 0 for a call or a taken branch, and 1 for a branch that was not taken.
    TALLY_CLASS, // A fingerprint, or 0 for any further class.
    TALLY_NULL,
    TALLY_EXCEPTION,
    TALLY_TRAP,  // A TrapReason.
    TALLY_VALUE, // A watched value, or 0 if there were several.
} TallyKind;

typedef struct {
    uint16_t bci;
    TallyKind kind;
    uint32_t count;
    uint64_t key;
} Tally;

typedef struct EarlierProfile {
    uint32_t calls, loop_trips;
    uint64_t tally_count;
    Tally tallies[]; // By bci, kind and key.
} EarlierProfile;

static inline size_t earlier_profile_size(const EarlierProfile *profile) {
    return sizeof *profile + (profile->tally_count * sizeof(Tally));
}

// It is empty if no earlier run has left one.
const EarlierProfile *earlier_profile_of(const Method *method);

// Zero if there is no such tally.
uint32_t earlier_count(const Method *method, int bci, TallyKind kind, uint64_t key);

typedef struct {
    const Tally *start, *end;
} Tallies;

Tallies earlier_tallies(const Method *method, int bci, TallyKind kind);

// Appends the sum of the earlier profile and this run's.
void earlier_profile_write(Text *bytes, const Method *method);
