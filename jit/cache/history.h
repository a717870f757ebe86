// What runs of this program have left for each method: a profile, and versions of its code.
//
// Code is seldom usable at the start of a run, since it needs the classes and call sites that its paths use. So a
// method keeps its early versions beside its best, and the best one whose premises hold is the one to run.
#pragma once

#include "jit/cache/packs.h"
#include "runtime/interpreter/earlier_profile.h"

typedef enum : uint8_t { GRADE_FIRST_CODE, GRADE_SURVEYED, GRADE_LLVM } Grade;

// What the file of profiles says of a piece of code.
typedef struct {
    PackedCode code;
    int32_t osr_bci;
    Grade grade;
    bool has_failed; // Some run has retired it for a wrong guess.
} VersionRecord;

typedef struct {
    VersionRecord record;
    uint32_t code_id; // That it has in this run, or zero if it has not been used.
    uint32_t obstacle;
    uint16_t attempts, pause; // After an attempt fails, `pause` chances are passed over.
    bool is_waiting;          // It is from an earlier run, and may yet be of use in this one.
} Version;

typedef struct History {
    const EarlierProfile *profile; // Or NULL.
    uint32_t tier1_micros;         // Time that earlier runs have put towards an LLVM compile.
    _Atomic uint32_t waiting_count;
    VEC(Version) versions; // Those of earlier runs come first, best first.
    uint16_t idle_runs;    // In which nothing asked for it.
    Method *method;        // Only while the file is written.
} History;

// The lock guards all histories. Its holder must not collect.
void history_lock(void);
void history_unlock(void);

// Reads what earlier runs have left. Returns false if the cache is off.
bool history_open(void);
// NULL if the method has none. It takes the lock the first time.
History *history_of(Method *method);
// Takes over code that this run has compiled.
void history_add_version(const Code *code, Grade grade, SavedCode *saved);
// Frees what this run has added for a class that is being unloaded.
void history_forget_class(const Class *klass);
// Says that there is something to write.
void history_note_change(void);
// Writes the files, if anything has changed. The world must be stopped.
void history_save(void);
// Empties the file that earlier runs have written.
void history_erase(void);
