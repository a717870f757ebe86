// Facts that compiled code relies on without checking, and what happens when one stops being true.
#pragma once

#include "runtime/types.h"

typedef enum : uint8_t {
    ASSUME_NOT_OVERRIDDEN,   // The Method's `overridden` is false.
    ASSUME_NO_SUBTYPES,      // The Class's `has_subtypes` is false.
    ASSUME_CALL_SITE_TARGET, // A CallSite keeps its target. The subject is its identity hash.
} AssumptionKind;

typedef struct {
    AssumptionKind kind;
    uintptr_t subject;
    uint32_t call_site, target; // For a call site, indices into the code's objects.
} Assumption;

// Retires the code that assumed this and deoptimizes its frames, stopping the world if there is any. Call it with no
// lock held, after changing the fact and before anything can depend on the change, such as an instance of the new
// class. Call it even if the fact was false already: the thread that changed it may not have finished.
// `newcomer` is the class that has changed it, or NULL.
void assumption_broken(AssumptionKind kind, uintptr_t subject, const Class *newcomer);
// How often that, or the death of an object, has invalidated code. It changes only while the world is stopped.
extern uint32_t assumptions_broken;
