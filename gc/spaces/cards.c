// Keeps the time that a young collection spends on clean cards from growing with the old generation.
//
// A second table that summed the cards up would cost every store of a reference another store. So the processor's page
// protection does that job: a group of cards that has stayed clean for a few collections is made read-only, and no
// longer scanned. The next barrier that writes there faults, and the handler opens the group again. That takes about as
// long as the scans that came before the sealing, so no pattern of stores can make it much worse than scanning always.
#include "gc/spaces/cards.h"

#include "base/counters.h"
#include "base/flags.h"
#include "base/pages.h"

#include <errno.h>
#include <string.h>

#define GROUP_CARDS (CARD_GROUP_BYTES / CARD_BYTES)
#define SCANS_BEFORE_SEALING 8
#define SEALED UINT8_MAX

uint8_t *card_table;

// For each group, the number of scans since one found a dirty card, or SEALED.
static _Atomic uint8_t clean_scans[REF_RANGE_BYTES / CARD_GROUP_BYTES];

static size_t group_of(const void *address) {
    return (uintptr_t)address / CARD_GROUP_BYTES;
}

void card_mark_range(const void *start, size_t size) {
    if (!size || (const char *)start >= heap.young_start) return;
    size_t first = card_index(start);
    memset(card_table + first, CARD_DIRTY, card_index((const char *)start + size - 1) - first + 1);
}

bool cards_are_sealed(const void *address) {
    return clean_scans[group_of(address)] == SEALED;
}

void cards_note_dirty(const void *address) {
    if (clean_scans[group_of(address)]) clean_scans[group_of(address)] = 0;
}

// The process may have too many mappings for another, and then the group is scanned as before.
static void seal(size_t group) {
    clean_scans[group] = pages_protect(card_table + (group * GROUP_CARDS), GROUP_CARDS) ? SEALED : 0;
}

void cards_seal_clean(const char *end) {
    // That option is for programs in which SIGSEGV does not reach the VM.
    if (!flags.ImplicitNullChecks) return;
    for (size_t group = group_of(heap.old.start); group < group_of(end); group++) {
        if (clean_scans[group] == SEALED) continue;
        if (++clean_scans[group] > SCANS_BEFORE_SEALING) seal(group);
    }
}

void cards_unseal_all(void) {
    for (size_t group = 0; group < group_of(heap.young_start); group++)
        if (clean_scans[group]) clean_scans[group] = 0;
    CHECK(pages_commit(card_table, card_index(heap.young_start)));
}

void cards_clear(const char *end) {
    size_t first = card_index(heap.old.start);
    pages_discard(card_table + first, align_up(card_index(heap.old.top) + 1 - first, PAGE_BYTES));
    for (size_t group = group_of(heap.old.start); group < group_of(end); group++)
        clean_scans[group] = SCANS_BEFORE_SEALING;
}

bool heap_absorb_fault(const void *address) {
    size_t card = (uintptr_t)address - (uintptr_t)card_table;
    if (card >= card_index(heap.young_start)) return false;
    int saved_errno = errno;
    size_t group = card / GROUP_CARDS;
    clean_scans[group] = 0;
    // Opening them all only joins mappings, so it cannot fail for their number.
    if (!pages_commit(card_table + (group * GROUP_CARDS), GROUP_CARDS)) cards_unseal_all();
    COUNT("gc.cards_unsealed");
    errno = saved_errno;
    return true;
}
