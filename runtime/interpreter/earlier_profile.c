// Looks up the profiles of earlier runs, and makes the one for later runs.
#include "runtime/interpreter/earlier_profile.h"

#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/hooks.h"
#include "runtime/interpreter/cell.h"

#include <string.h>

// Past this many calls and trips, the counts of earlier runs are halved, so that recent ones weigh more.
#define FADING_HEAT (1U << 18)

typedef VEC(Tally) TallyList;

const EarlierProfile *earlier_profile_of(const Method *method) {
    static const EarlierProfile empty;
    if (!compiler_hooks.find_earlier_profile) return &empty;
    MethodProfile *profile = profile_of((Method *)method);
    if (!profile->earlier) profile->earlier = compiler_hooks.find_earlier_profile((Method *)method) ?: &empty;
    return profile->earlier;
}

static bool precedes(const Tally *a, const Tally *b) {
    if (a->bci != b->bci) return a->bci < b->bci;
    return a->kind != b->kind ? a->kind < b->kind : a->key < b->key;
}

// The tallies from the first that does not precede this one.
static Tallies tallies_from(const Method *method, const Tally *wanted) {
    const EarlierProfile *profile = earlier_profile_of(method);
    const Tally *first = profile->tallies;
    for (size_t count = profile->tally_count; count > 0; count /= 2) {
        if (!precedes(&first[count / 2], wanted)) continue;
        first += count / 2 + 1;
        count--;
    }
    return (Tallies){first, profile->tallies + profile->tally_count};
}

uint32_t earlier_count(const Method *method, int bci, TallyKind kind, uint64_t key) {
    const Tally wanted = {(uint16_t)bci, kind, .key = key};
    const Tallies found = tallies_from(method, &wanted);
    return found.start < found.end && !precedes(&wanted, found.start) ? found.start->count : 0;
}

Tallies earlier_tallies(const Method *method, int bci, TallyKind kind) {
    const Tallies rest = tallies_from(method, &(Tally){(uint16_t)bci, kind});
    const Tally *end = rest.start;
    while (end < rest.end && end->bci == bci && end->kind == kind) end++;
    return (Tallies){rest.start, end};
}

// Tallies come nearly in order.
static void add(TallyList *list, int bci, TallyKind kind, uint64_t key, uint32_t count) {
    const Tally tally = {(uint16_t)bci, kind, count, key};
    if (!count) return;
    uint32_t place = vec_push(list, tally);
    for (; place > 0 && precedes(&tally, &list->items[place - 1]); place--) list->items[place] = list->items[place - 1];
    list->items[place] = tally;
}

static void add_classes(TallyList *list, const Method *method, const Cell *cell) {
    const TypeProfile types = cell_types(method, cell);
    add(list, cell->bci, TALLY_CLASS, 0, types.others);
    for (int i = 0; i < types.class_count; i++)
        add(list, cell->bci, TALLY_CLASS, types.classes[i]->fingerprint, types.counts[i]);
}

static void add_instruction(TallyList *list, const Method *method, const Cell *cell) {
    const int bci = cell->bci;
    const Opcode opcode = method->code[bci];
    if (cell_is_branch(cell)) {
        add(list, bci, TALLY_WAY, 0, cell[1].branch.taken);
        add(list, bci, TALLY_WAY, 1, cell[1].branch.not_taken);
    } else if (opcode_is_switch(opcode)) {
        const SwitchTable *table = META_POINTER(SwitchTable, cell->b);
        for (uint32_t i = 0; table && i <= table->case_count; i++)
            add(list, bci, TALLY_WAY, i, table->targets[i].count);
    } else if (opcode_is_invoke(opcode)) {
        add(list, bci, TALLY_WAY, 0, cell->b);
        add_classes(list, method, cell);
    } else if (opcode_is_type_test(opcode)) {
        add_classes(list, method, cell);
        add(list, bci, TALLY_NULL, 0, cell[1].saw_null);
    }
    add(list, bci, TALLY_EXCEPTION, 0, cell_note(method, cell)->saw_exception);
}

static void add_this_run(TallyList *list, const Method *method) {
    const Cell *cells = method->cells;
    // A second cell has the index of its first.
    for (int i = 1, done = -1; cells && i < cells_count(cells); i++) {
        if (cells[i].bci == done || cell_is_glue(&cells[i])) continue;
        add_instruction(list, method, &cells[i]);
        done = cells[i].bci;
    }
    if (!method->profile) return;
    for (const FailedGuess *guess = method->profile->failed_guesses; guess; guess = guess->next) {
        // These two say how far the run had got, not what the method does.
        if (guess->reason != TRAP_UNRESOLVED && guess->reason != TRAP_UNINITIALIZED)
            add(list, guess->bci, TALLY_TRAP, guess->reason, 1);
    }
    for (const WatchedValue *watched = method->profile->watched_values; watched; watched = watched->next) {
        const ValueProfile seen = watched->profile;
        add(list, watched->bci, TALLY_VALUE, seen.varies ? 0 : seen.value, seen.varies || seen.value);
    }
}

static void push_merging(TallyList *list, Tally tally) {
    if (list->count && !precedes(&vec_last(list), &tally))
        vec_last(list).count = count_sum(vec_last(list).count, tally.count);
    else
        vec_push(list, tally);
}

// A class that has changed would otherwise stay for ever.
static bool is_outdated(const Tally *tally) {
    return tally->kind == TALLY_CLASS && tally->key && !fingerprint_find(tally->key);
}

// What has happened once is never forgotten.
static uint32_t faded(const EarlierProfile *profile, uint32_t count) {
    return count_sum(profile->calls, profile->loop_trips) > FADING_HEAT ? count - (count / 2) : count;
}

void earlier_profile_write(Text *bytes, const Method *method) {
    const EarlierProfile *earlier = earlier_profile_of(method);
    TallyList recent = {0}, all = {0};
    add_this_run(&recent, method);
    vec_reserve(&all, recent.count + earlier->tally_count + 1);
    uint32_t next = 0;
    for (const Tally *old = earlier->tallies; old < earlier->tallies + earlier->tally_count; old++) {
        while (next < recent.count && precedes(&recent.items[next], old)) push_merging(&all, recent.items[next++]);
        if (!is_outdated(old)) push_merging(&all, (Tally){old->bci, old->kind, faded(earlier, old->count), old->key});
    }
    while (next < recent.count) push_merging(&all, recent.items[next++]);
    const EarlierProfile header = {count_sum(faded(earlier, earlier->calls), method->calls),
                                   count_sum(faded(earlier, earlier->loop_trips), method->loop_trips), all.count};
    text_append_bytes(bytes, &header, sizeof header);
    text_append_bytes(bytes, all.items, all.count * sizeof(Tally));
    vec_free(&recent);
    vec_free(&all);
}
