// Reads the profile that the interpreter keeps in a method's cells, and records failed guesses.
#include "runtime/interpreter/profile.h"

#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/cell.h"

static const struct {
    const char *text;
    bool retires;
} trap_reasons[] = {
#define X(name, text, retires) {text, retires},
    TRAP_REASONS(X)
#undef X
};

const char *trap_reason_text(TrapReason reason) {
    return trap_reasons[reason].text;
}

bool trap_reason_retires(TrapReason reason) {
    return trap_reasons[reason].retires;
}

MethodProfile *profile_of(Method *method) {
    MethodProfile *profile = method->profile;
    if (profile) return profile;
    MethodProfile *fresh = meta_array(method->holder->arena, MethodProfile, 1);
    return __atomic_compare_exchange_n(&method->profile, &profile, fresh, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
               ? fresh
               : profile;
}

CompileState *profile_compile_state(Method *method) {
    return &profile_of(method)->compile_state;
}

bool profile_has_trapped(const Method *method, int bci, TrapReason reason) {
    if (!method->profile) return false;
    for (const FailedGuess *guess = method->profile->failed_guesses; guess; guess = guess->next)
        if (guess->bci == bci && guess->reason == reason) return true;
    return false;
}

void profile_record_trap(Method *method, int bci, TrapReason reason) {
    if (profile_has_trapped(method, bci, reason)) return;
    MethodProfile *profile = profile_of(method);
    FailedGuess *guess = meta_array(method->holder->arena, FailedGuess, 1);
    *guess = (FailedGuess){.next = profile->failed_guesses, .bci = bci, .reason = reason};
    while (!atomic_compare_exchange_weak(&profile->failed_guesses, &guess->next, guess)) {
    }
}

// A method that has never run reads as one whose instructions have not.
static const Cell *cell_at(const Method *method, int bci) {
    static const Cell unused[INVOKE_LENGTH];
    const Cell *cells = method->cells;
    return cells ? &cells[bci] : unused;
}

BranchProfile profile_branch(const Method *method, int bci) {
    const Cell *cell = cell_at(method, bci);
    return (BranchProfile){.taken = cell[1].count, .not_taken = cell[2].count};
}

uint32_t profile_switch_count(const Method *method, int bci, int index) {
    const SwitchTable *table = CELL_POINTER(SwitchTable, cell_at(method, bci));
    return table ? table->targets[index].count : 0;
}

uint32_t profile_call_count(const Method *method, int bci) {
    return cell_at(method, bci)[1].count;
}

static Receivers *receivers_at(const Method *method, int bci) {
    const Cell *cell = cell_at(method, bci);
    switch (cell->operation) {
    case DO_AASTORE: return CELL_POINTER(Receivers, cell);
    case DO_INVOKE_FINAL:
    case DO_INVOKE_VIRTUAL:
    case DO_INVOKE_INTERFACE:
    case DO_CHECKCAST:
    case DO_INSTANCEOF: return cell[2].receivers;
    default: return NULL;
    }
}

static void add_by_frequency(TypeProfile *profile, Class *klass, uint32_t count) {
    // Racing threads can enter a class twice.
    for (int i = 0; i < profile->class_count; i++)
        if (profile->classes[i] == klass) return;
    int place = profile->class_count++;
    for (; place > 0 && profile->counts[place - 1] < count; place--) {
        profile->classes[place] = profile->classes[place - 1];
        profile->counts[place] = profile->counts[place - 1];
    }
    profile->classes[place] = klass;
    profile->counts[place] = count;
}

TypeProfile profile_types(const Method *method, int bci) {
    const Receivers *receivers = receivers_at(method, bci);
    if (!receivers) return (TypeProfile){0};
    TypeProfile profile = {.others = receivers->others};
    for (int i = 0; i < PROFILED_CLASSES; i++) {
        Class *klass = (Class *)(uintptr_t)receivers->classes[i];
        if (klass) add_by_frequency(&profile, klass, MAX(receivers->counts[i], 1U));
    }
    return profile;
}

bool profile_saw_null(const Method *method, int bci) {
    return cell_at(method, bci)->saw_null;
}

bool profile_saw_exception(const Method *method, int bci) {
    return cell_at(method, bci)->saw_exception;
}

LinkedCall profile_linked_call(const Method *method, int bci) {
    const Cell *cell = cell_at(method, bci);
    return cell->operation == DO_INVOKE_LINKED ? cell_linked_call(cell) : (LinkedCall){0};
}

static void forget_dead_receivers(Receivers *receivers) {
    for (int i = 0; i < PROFILED_CLASSES; i++) {
        const Class *klass = (const Class *)(uintptr_t)receivers->classes[i];
        if (klass && class_is_dead(klass)) receivers->classes[i] = receivers->counts[i] = 0;
    }
}

void profile_forget_dead_classes(Class *klass) {
    for (const Method *method = klass->methods; method < klass->methods + klass->method_count; method++) {
        if (!method->cells) continue;
        for (int bci = 0; bci < (int)method->code_length; bci += bytecode_decode(method, bci).length) {
            Receivers *receivers = receivers_at(method, bci);
            if (receivers) forget_dead_receivers(receivers);
        }
    }
}
