// Reads the profile that the interpreter keeps in a method's cells, and records failed guesses.
#include "runtime/interpreter/profile.h"

#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/classes/loader.h"
#include "runtime/interpreter/cell.h"
#include "runtime/interpreter/earlier_profile.h"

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

bool profile_has_run(const Method *method) {
    return method->cells || earlier_profile_of(method)->calls;
}

uint32_t profile_calls(const Method *method) {
    return count_sum(method->calls, earlier_profile_of(method)->calls);
}

uint32_t profile_loop_trips(const Method *method) {
    return count_sum(method->loop_trips, earlier_profile_of(method)->loop_trips);
}

bool profile_has_trapped(const Method *method, int bci, TrapReason reason) {
    if (earlier_count(method, bci, TALLY_TRAP, reason)) return true;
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

ValueProfile *profile_value(Method *method, int bci) {
    MethodProfile *profile = profile_of(method);
    for (WatchedValue *watched = profile->watched_values; watched; watched = watched->next)
        if (watched->bci == bci) return &watched->profile;
    WatchedValue *fresh = meta_array(method->holder->arena, WatchedValue, 1);
    *fresh = (WatchedValue){profile->watched_values, bci};
    const Tallies seen = earlier_tallies(method, bci, TALLY_VALUE);
    if (seen.start < seen.end)
        fresh->profile = (ValueProfile){(int64_t)seen.start->key, !seen.start->key || seen.end - seen.start > 1};
    while (!atomic_compare_exchange_weak(&profile->watched_values, &fresh->next, fresh)) {
    }
    return &fresh->profile;
}

void profile_add_receivers(const Method *method, Cell *cell, const Method *resolved, const Class *interface) {
    Receivers *receivers = meta_array(method->holder->arena, Receivers, 1);
    if (resolved) {
        const bool is_in_table = interface ? resolved->holder == interface : !class_is_interface(resolved->holder);
        *receivers = (Receivers){.method = META_BITS(resolved),
                                 .interface = META_BITS(interface),
                                 .table_index = is_in_table ? resolved->table_index : NO_TABLE_INDEX};
    }
    uint32_t none = 0;
    atomic_compare_exchange_strong(&cell[1].receivers, &none, META_BITS(receivers));
}

// An instruction without cells reads as one that has not run.
static const Cell *cell_at(const Method *method, int bci) {
    static const Cell unused[INVOKE_LENGTH];
    const Cell *cell = cell_of_instruction(method, bci);
    return cell ? cell : unused;
}

static uint32_t with_earlier(uint32_t count, const Method *method, int bci, int way) {
    return count_sum(count, earlier_count(method, bci, TALLY_WAY, way));
}

BranchProfile profile_branch(const Method *method, int bci) {
    const Cell *cell = cell_at(method, bci);
    const BranchProfile recent = cell_is_branch(cell) ? cell[1].branch : (BranchProfile){0};
    return (BranchProfile){with_earlier(recent.taken, method, bci, 0), with_earlier(recent.not_taken, method, bci, 1)};
}

uint32_t profile_switch_count(const Method *method, int bci, int index) {
    const SwitchTable *table = META_POINTER(SwitchTable, cell_at(method, bci)->b);
    return with_earlier(table ? table->targets[index].count : 0, method, bci, index);
}

uint32_t profile_call_count(const Method *method, int bci) {
    return with_earlier(cell_at(method, bci)->b, method, bci, 0);
}

static bool is_virtual_call(const Cell *cell) {
    const Operation operation = cell_operation(cell);
    return operation == DO_INVOKE_VIRTUAL ||
           (operation >= DO_INVOKE_GETTER_BOOLEAN && operation <= DO_INVOKE_GETTER_REF);
}

// Where there is no room, the rarest class joins the others.
static void add_by_frequency(TypeProfile *profile, Class *klass, uint32_t count) {
    if (!klass) return;
    count = MAX(count, 1U);
    int place = 0;
    while (place < profile->class_count && profile->classes[place] != klass) place++;
    if (place < profile->class_count) {
        count = count_sum(count, profile->counts[place]);
    } else if (place < PROFILED_CLASSES) {
        profile->class_count++;
    } else {
        place--;
        profile->others = count_sum(profile->others, MIN(count, profile->counts[place]));
        if (count <= profile->counts[place]) return;
    }
    for (; place > 0 && profile->counts[place - 1] < count; place--) {
        profile->classes[place] = profile->classes[place - 1];
        profile->counts[place] = profile->counts[place - 1];
    }
    profile->classes[place] = klass;
    profile->counts[place] = count;
}

TypeProfile cell_types(const Method *method, const Cell *cell) {
    const bool is_call = is_virtual_call(cell);
    if (!is_call && !opcode_is_type_test(method->code[cell->bci])) return (TypeProfile){0};
    const Receivers later = cell_receivers(cell) ? *cell_receivers(cell) : (Receivers){0};
    TypeProfile profile = {.others = later.others};
    if (is_call) {
        // The first class has the calls that no other has.
        int64_t count = (int64_t)(uint32_t)cell->b - later.others;
        for (size_t i = 0; i < COUNT_OF(later.counts); i++) count -= later.counts[i];
        add_by_frequency(&profile, META_POINTER(Class, cell_call_target(cell).receiver_class), MAX(count, 0));
    } else {
        add_by_frequency(&profile, META_POINTER(Class, cell[1].first_class), cell[1].first_count);
    }
    for (size_t i = 0; i < COUNT_OF(later.classes); i++)
        add_by_frequency(&profile, META_POINTER(Class, later.classes[i]), later.counts[i]);
    return profile;
}

// A class of an earlier run counts once it has been loaded in this one.
TypeProfile profile_types(const Method *method, int bci) {
    const Cell *cell = cell_of_instruction(method, bci);
    TypeProfile profile = cell ? cell_types(method, cell) : (TypeProfile){0};
    const Tallies earlier = earlier_tallies(method, bci, TALLY_CLASS);
    for (const Tally *tally = earlier.start; tally < earlier.end; tally++) {
        if (tally->key)
            add_by_frequency(&profile, fingerprint_find(tally->key), tally->count);
        else
            profile.others = count_sum(profile.others, tally->count);
    }
    return profile;
}

bool profile_saw_null(const Method *method, int bci) {
    return opcode_is_type_test(method->code[bci]) &&
           (cell_at(method, bci)[1].saw_null || earlier_count(method, bci, TALLY_NULL, 0));
}

bool profile_saw_exception(const Method *method, int bci) {
    const Cell *cell = cell_of_instruction(method, bci);
    return (cell && cell_note(method, cell)->saw_exception) || earlier_count(method, bci, TALLY_EXCEPTION, 0);
}

LinkedCall profile_linked_call(const Method *method, int bci) {
    const Cell *cell = cell_at(method, bci);
    if (cell_operation(cell) != DO_INVOKE_LINKED) return (LinkedCall){0};
    const CallTarget call = cell_call_target(cell);
    return (LinkedCall){.target = META_POINTER(Method, call.method), .appendix = call.appendix};
}

static bool is_dead(uint32_t class_bits) {
    return class_bits && class_is_dead(META_POINTER(Class, class_bits));
}

static void forget_dead_receivers(Cell *cell, bool is_call) {
    if (is_call && is_dead(cell_call_target(cell).receiver_class)) {
        cell[1].target = (CallTarget){0};
        cell->operation = DO_INVOKE_VIRTUAL + cell->operation % FORM_COUNT;
    } else if (!is_call && is_dead(cell[1].first_class)) {
        cell[1].first_class = cell[1].first_count = 0;
    }
    Receivers *later = cell_receivers(cell);
    for (size_t i = 0; later && i < COUNT_OF(later->classes); i++) {
        if (!is_dead(later->classes[i])) continue;
        if (is_call) cell->b -= (int32_t)MIN(later->counts[i], (uint32_t)cell->b - 1);
        later->classes[i] = later->counts[i] = 0;
    }
}

void profile_forget_dead_classes(Class *klass) {
    for (const Method *method = klass->methods; method < klass->methods + klass->method_count; method++) {
        Cell *cells = method->cells;
        for (int i = 1; cells && i < cells_count(cells); i++) {
            Cell *cell = &cells[i];
            const Opcode opcode = method->code[cell->bci];
            if ((!opcode_is_invoke(opcode) && !opcode_is_type_test(opcode)) || cell_is_glue(cell)) continue;
            if (opcode_is_type_test(opcode) || is_virtual_call(cell))
                forget_dead_receivers(cell, !opcode_is_type_test(opcode));
            i++; // Both kinds have a second cell.
        }
    }
}
