// The nodes in one line, and for each value where along that line it is needed.
#pragma once

#include "jit/ir/flow.h"
#include "jit/tier1/assembler/assembler.h"

// An index into Lifetimes.steps.
typedef uint32_t Position;

// A node that is emitted, other than a phi.
typedef struct {
    NodeId node;
    NodeId null_check; // An implicit one that the node makes.
    // The values that end here. First come those that a state needs until the end, then those that are only read.
    uint32_t first_death, state_death_count, death_count;
} Step;

// A step that wants a value in a register. A state is content with it anywhere.
typedef struct {
    Position position;
    uint32_t next; // The value's next use, or 0.
    float frequency;
} Use;

typedef struct {
    Position start, end; // It is live nowhere outside these, which are included.
    uint32_t bit;        // In sets of values.
    uint32_t first_use;
    bool is_needed;
    Register hint; // Where a call wants it.
    NodeId phi;    // One that it flows into.
    // Phis that are never live together form a web, and share a stack slot. The web's first member stands for it,
    // and has the start and end of the whole.
    NodeId web, next_in_web;
} Lifetime;

typedef enum { BANK_GENERAL, BANK_FLOAT, BANK_COUNT } Bank;

static inline Bank bank_of(BasicType type) {
    return type_is_floating(type) ? BANK_FLOAT : BANK_GENERAL;
}

typedef struct {
    Position start, end; // The end is the terminator.
    uint64_t *live_in;   // Without the block's own phis.
} BlockSpan;

typedef struct {
    Position start, end;
    uint32_t first_bit;       // The values from here on are made in the loop.
    int pressure[BANK_COUNT]; // The most of those that are live at once on a common path.
    double call_frequency;    // As Flow has it.
    bool has_inner_loop;
} LoopSpan;

typedef struct {
    NodeId *items;
    uint32_t count;
} NodeSpan;

typedef struct {
    Graph *graph;
    Flow flow;
    BlockId *order; // Each loop is unbroken, and no other edge goes backwards.
    uint32_t block_count;
    VEC(Step) steps;
    VEC(Use) uses;
    NodeList deaths;
    NodeList values; // By bit.
    uint32_t set_words;
    uint64_t *references, *floats; // Sets of values.
    Lifetime *nodes;
    BlockSpan *blocks;
    LoopSpan *loops;
    NodeSpan *state_inputs; // Of the states that steps have.
} Lifetimes;

Lifetimes lifetimes_analyze(Graph *graph);
void lifetimes_free(Lifetimes *lifetimes);

static inline bool set_has(const uint64_t *set, uint32_t bit) {
    return set[bit / 64] >> (bit % 64) & 1;
}

static inline void set_add(uint64_t *set, uint32_t bit) {
    set[bit / 64] |= 1UL << (bit % 64);
}

static inline void set_remove(uint64_t *set, uint32_t bit) {
    set[bit / 64] &= ~(1UL << (bit % 64));
}

// Visits the values of a set that is given as an expression of `word`.
#define EACH_VALUE(id, lifetimes, word, bits)                          \
    for (uint32_t word = 0; (word) < (lifetimes)->set_words; (word)++) \
        for (uint64_t rest_ = (bits), id;                              \
             rest_ && ((id) = (lifetimes)->values.items[((word) * 64) + __builtin_ctzl(rest_)]); rest_ &= rest_ - 1)

static inline bool is_live_in(const Lifetimes *lifetimes, BlockId block, NodeId id) {
    return set_has(lifetimes->blocks[block].live_in, lifetimes->nodes[id].bit);
}
