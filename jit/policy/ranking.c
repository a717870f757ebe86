// A binary heap of scores that fade.
//
// Instead of making old weights smaller as time passes, it makes new ones larger, which orders the ranks in the same
// way and leaves the heap alone. A score is the logarithm of the sum, so that it never overflows.
#include "jit/policy/ranking.h"

#include <math.h>

static Rank *at(const Ranking *ranking, uint32_t place) {
    return ranking->heap.items[place - 1];
}

static void put(Ranking *ranking, Rank *rank, uint32_t place) {
    ranking->heap.items[place - 1] = rank;
    rank->place = place;
}

// Fills a hole with the rank, after moving the hole to where the rank belongs.
static void settle(Ranking *ranking, Rank *rank, uint32_t hole) {
    for (; hole > 1 && at(ranking, hole / 2)->score < rank->score; hole /= 2) put(ranking, at(ranking, hole / 2), hole);
    for (uint32_t child; (child = 2 * hole) <= ranking->heap.count; hole = child) {
        if (child < ranking->heap.count && at(ranking, child + 1)->score > at(ranking, child)->score) child++;
        if (at(ranking, child)->score <= rank->score) break;
        put(ranking, at(ranking, child), hole);
    }
    put(ranking, rank, hole);
}

void ranking_notice(Ranking *ranking, Rank *rank, double weight, int64_t now) {
    const double added = log2(weight) + ((double)now / (double)ranking->half_life);
    if (rank->place) {
        rank->score = MAX(rank->score, added) + log2(1 + exp2(-fabs(rank->score - added)));
    } else {
        rank->score = added;
        rank->place = vec_push(&ranking->heap, rank) + 1;
    }
    settle(ranking, rank, rank->place);
}

void ranking_remove(Ranking *ranking, Rank *rank) {
    Rank *last = vec_pop(&ranking->heap);
    if (last != rank) settle(ranking, last, rank->place);
    rank->place = 0;
}

Rank *ranking_take(Ranking *ranking) {
    Rank *best = at(ranking, 1);
    ranking_remove(ranking, best);
    return best;
}
