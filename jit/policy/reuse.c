// Chooses among a method's saved versions.
//
// A version is tried at the method's first call, then at growing intervals while the method is interpreted, and at its
// samples while it runs in tier 1. So each becomes usable no later than at the point where an earlier run compiled it.
// It is used once at most in a run, and from then on the worse ones for its entry are not.
#include "jit/policy/reuse.h"

#include "base/cache.h"
#include "base/counters.h"
#include "base/flags.h"
#include "jit/cache/history.h"
#include "jit/cache/library_code.h"
#include "jit/policy/compiler.h"
#include "jit/policy/promotion.h"
#include "runtime/hooks.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"

// The pause after a failed attempt grows by one for this many, since some premises never come to hold.
#define ATTEMPTS_PER_PAUSE 16

static _Atomic bool is_on, is_abandoned;

// NULL if the method has none, or the cache is off.
static History *history_in_use(Method *method) {
    return is_on ? history_of(method) : NULL;
}

static const EarlierProfile *find_earlier_profile(Method *method) {
    const History *history = history_in_use(method);
    return history ? history->profile : NULL;
}

void reuse_start(void) {
    is_on = !cache_is_rehearsing() && history_open();
    if (is_on) compiler_hooks.find_earlier_profile = find_earlier_profile;
}

void reuse_forget_class(const Class *klass) {
    if (is_on) history_forget_class(klass);
}

void reuse_abandon(void) {
    if (!is_on) return;
    is_abandoned = true;
    is_on = false;
}

// Code waits in memory until the run ends. What turns hot late is no part of warming up, and would pile up for hours.
bool reuse_wants_code(void) {
    return (is_on && clock_uptime() < (double)flags.CacheCodeSeconds) || cache_is_rehearsing();
}

void reuse_finish(void) {
    if (is_abandoned) history_erase();
    if (is_on) history_save();
    if (cache_is_rehearsing()) library_code_write();
}

uint32_t reuse_earlier_micros(Method *method) {
    const History *history = history_in_use(method);
    return history ? history->tier1_micros : 0;
}

bool reuse_is_awaited(Method *method) {
    const History *history = history_in_use(method);
    return history && history->waiting_count;
}

static Version *version_of(const History *history, const Code *code) {
    VEC_EACH (version, &history->versions)
        if (version->code_id == code->id) return version;
    return NULL;
}

static void stop_waiting(History *history, Version *version) {
    history->waiting_count -= version->is_waiting;
    version->is_waiting = false;
}

static Grade grade_of(Tier tier, bool is_thorough) {
    if (tier == TIER_LLVM) return GRADE_LLVM;
    return is_thorough ? GRADE_SURVEYED : GRADE_FIRST_CODE;
}

// Code that this run has compiled while a version was waiting knows less than that does, or it would not have waited.
static bool would_improve(const History *history, const VersionRecord *saved, const Code *present) {
    if (!present) return true;
    const Version *version = version_of(history, present);
    const Grade grade = version ? version->record.grade : grade_of(present->tier, present->is_counting);
    if (saved->has_failed) return version && version->record.has_failed && saved->grade >= grade;
    return saved->grade >= grade + (present->is_counting || present->tier == TIER_LLVM);
}

// A version that one thread is trying, and that no other will meanwhile.
typedef struct {
    const SavedCode *saved;
    uint32_t index, obstacle;
} Candidate;

// Looks from the version at `first` on. `saved` is NULL if there is none.
static Candidate claim_candidate(History *history, const Method *method, int osr_bci, uint32_t first) {
    const Code *present = osr_bci == NOT_OSR ? method->compiled : code_find_osr(method, osr_bci);
    Candidate candidate = {0};
    history_lock();
    for (uint32_t index = first; index < history->versions.count && !candidate.saved; index++) {
        Version *version = &history->versions.items[index];
        const VersionRecord *record = &version->record;
        if (!version->is_waiting || record->osr_bci != osr_bci || !would_improve(history, record, present)) continue;
        if (version->pause) {
            version->pause--;
            continue;
        }
        candidate = (Candidate){packs_find(record->code), index, version->obstacle};
        if (candidate.saved) stop_waiting(history, version);
    }
    history_unlock();
    return candidate;
}

static void put_back(History *history, uint32_t index, uint32_t obstacle) {
    history_lock();
    Version *version = &history->versions.items[index];
    version->obstacle = obstacle;
    version->attempts += version->attempts < UINT16_MAX;
    version->pause = version->attempts / ATTEMPTS_PER_PAUSE;
    version->is_waiting = true;
    history->waiting_count++;
    history_unlock();
}

static void note_use(History *history, uint32_t index, const Code *code) {
    history_lock();
    history->versions.items[index].code_id = code->id;
    for (Version *worse = &history->versions.items[index]; worse <= &vec_last(&history->versions); worse++)
        if (worse->record.osr_bci == code->osr_bci) stop_waiting(history, worse);
    history_unlock();
}

static bool publish(Code *code, int64_t start) {
    if (!compiler_publish_saved(code, clock_nanos() - start)) return false;
    if (code->tier == TIER_FAST) promotion_expect_samples();
    return true;
}

static bool try_candidate(History *history, Candidate candidate, Method *method) {
    HANDLE_SCOPE;
    const int64_t start = clock_nanos();
    Code *code = saved_code_restore(candidate.saved, method, &candidate.obstacle);
    if (!code) {
        COUNT("cache.code_attempts_failed");
        put_back(history, candidate.index, candidate.obstacle);
        return false;
    }
    if (!publish(code, start)) return false;
    note_use(history, candidate.index, code);
    if (code->tier == TIER_FAST) {
        COUNT("cache.tier1_reused");
    } else {
        COUNT("cache.tier2_reused");
    }
    return true;
}

bool reuse_library_code(Method *method, int osr_bci) {
    const SavedCode *saved = is_on && !exception_pending() ? library_code_find(method, osr_bci) : NULL;
    if (!saved) return false;
    HANDLE_SCOPE;
    const int64_t start = clock_nanos();
    Code *code = saved_code_restore(saved, method, &(uint32_t){0});
    if (!code || !publish(code, start)) return false;
    COUNT("cache.library_code_reused");
    return true;
}

bool reuse_saved_code(Method *method, int osr_bci) {
    if (!reuse_is_awaited(method) || exception_pending()) return false;
    History *history = history_of(method);
    for (uint32_t first = 0;;) {
        const Candidate candidate = claim_candidate(history, method, osr_bci, first);
        if (!candidate.saved) return false;
        if (try_candidate(history, candidate, method)) return true;
        first = candidate.index + 1;
    }
}

bool reuse_is_stopgap(const Code *code) {
    if (!reuse_is_awaited(code->method)) return false;
    const History *history = history_of(code->method);
    bool has_successor = false;
    history_lock();
    VEC_EACH (version, &history->versions) {
        has_successor |= version->is_waiting && version->record.osr_bci == code->osr_bci &&
                         would_improve(history, &version->record, code);
    }
    history_unlock();
    return has_successor;
}

void reuse_save(Compilation *compilation, const Code *code, const MachineCode *machine_code) {
    if (!reuse_wants_code() || code->is_counting) return;
    SavedCode *saved = saved_code_make(compilation, code, machine_code);
    if (!saved)
        COUNT("cache.code_not_saved");
    else if (cache_is_rehearsing())
        library_code_offer(code->method, saved);
    else
        history_add_version(code, grade_of(code->tier, compilation_is_thorough(compilation)), saved);
}

void reuse_note_retirement(const Code *code) {
    const History *history = code->trap_count || code->is_invalid ? history_in_use(code->method) : NULL;
    if (!history) return;
    history_lock();
    Version *version = version_of(history, code);
    if (version && !version->record.has_failed) {
        version->record.has_failed = true;
        history_note_change();
    }
    history_unlock();
}
