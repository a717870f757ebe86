// A priority queue of things that keep being noticed, in which what was noticed most, and most lately, comes first.
#pragma once

#include "base/vec.h"

// Embedded in what is ranked. It starts zeroed.
typedef struct {
    double score;
    uint32_t place; // From 1, or 0 outside a ranking.
} Rank;

typedef struct {
    VEC(Rank *) heap;
    int64_t half_life; // After this long a notice counts for half.
} Ranking;

// Adds a positive weight to the rank, and enters it if it is outside.
void ranking_notice(Ranking *ranking, Rank *rank, double weight, int64_t now);
void ranking_remove(Ranking *ranking, Rank *rank);
// Removes the best. There must be one.
Rank *ranking_take(Ranking *ranking);
