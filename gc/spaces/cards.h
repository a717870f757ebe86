// The old generation's cards, in groups that a young collection can pass over while they are known to be clean.
#pragma once

#include "gc/spaces/spaces.h"

// How much of the heap one group of cards covers. Groups start at multiples of this.
#define CARD_GROUP_BYTES (32 * MIB)

// Whether the cards of the address's group are all clean, and cannot be written unnoticed.
bool cards_are_sealed(const void *address);
// A collection calls the first for each dirty card, and the second when it has seen all cards below `end`.
void cards_note_dirty(const void *address);
void cards_seal_clean(const char *end);
// Lets the collector's helper threads, which take no signals, write any card.
void cards_unseal_all(void);
// Cleans every card for a full collection, which will leave the old objects below `end`.
void cards_clear(const char *end);
