// The state of a method's translation into cells, and the operand stack as translation sees it.
//
// A slot of the operand stack is deferred if no cell has written it yet, because its value is a constant or can still
// be read from another slot. An operation takes such an operand from its source. The stack is plain, with nothing
// deferred, wherever paths meet and under a call.
#pragma once

#include "runtime/bytecode/bytecode.h"
#include "runtime/interpreter/interpreter.h"

#define NO_SLOT INT32_MIN

typedef struct {
    int32_t slot; // NO_SLOT for a constant.
    Value constant;
} Source;

// What is known of a bytecode index.
typedef struct {
    int32_t cell;   // Where jumps to it go.
    uint16_t depth; // Of the operand stack, if `has_depth`.
    bool is_target : 1, has_depth : 1;
    bool needs_label : 1; // A frame can wait here: it is a handler, or is jumped to from below.
} Place;

typedef struct {
    Method *method;
    bool uses_locks, has_subroutines;
    int32_t first_operand; // The slot at the bottom of the operand stack.
    Place *places;
    int bci, next_bci; // Of the instruction in hand, and of the first one that is not translated yet.
    bool is_reachable;

    Cell *cells;
    CellNote *notes;
    int cell_count;
    VEC(int32_t) jumps; // The cells whose targets are still bytecode indices.

    int depth;
    uint32_t deferred; // A bit for each slot of the operand stack.
    Source sources[DEFERRABLE_SLOTS];
    int32_t accumulated; // The slot whose value the last cell leaves in the accumulator, or NO_SLOT.
} Translator;

// Translates the instructions before `end`, and any that are fused with those. The result must be freed.
Translator translator_run(Method *method, int end);
void translator_free(Translator *translator);

static inline bool is_deferrable(int position) {
    return position >= 0 && position < DEFERRABLE_SLOTS;
}

// A mask of the positions below this one.
static inline uint32_t positions_below(int position) {
    return (1U << MIN((uint32_t)position, DEFERRABLE_SLOTS)) - 1;
}

// The slot at a position of the operand stack, counted from its bottom.
static inline int32_t translator_stack_slot(const Translator *translator, int position) {
    return translator->first_operand + position;
}

// The source of the value at a position, or NULL if that is not deferred.
static inline const Source *translator_source(const Translator *translator, int position) {
    return is_deferrable(position) && translator->deferred >> position & 1 ? &translator->sources[position] : NULL;
}

// Appends a cell. Its note describes the operand stack as it is now.
static inline Cell *translator_emit(Translator *translator, Operation operation, int32_t to, int32_t a, int32_t b) {
    const int index = translator->cell_count++;
    Cell *cell = &translator->cells[index];
    *cell = (Cell){.operation = operation, .bci = translator->bci, .to = to, .a = a, .b = b};
    translator->notes[index] = (CellNote){.depth = translator->depth, .deferred = translator->deferred};
    translator->accumulated = NO_SLOT;
    return cell;
}

// The same, in the form that takes `a` from the accumulator if it is there.
static inline Cell *translator_emit_unary(Translator *translator, Operation operation, int32_t to, int32_t a) {
    return translator_emit(translator, operation + (a == translator->accumulated ? FORM_A : 0), to, a, 0);
}

// Appends the second cell of an operation.
static inline void translator_extend(Translator *translator) {
    translator_emit(translator, 0, 0, 0, 0);
}

static inline void translator_copy(Translator *translator, int32_t to, Source from) {
    if (from.slot == NO_SLOT)
        translator_emit(translator, DO_CONSTANT, to, 0, 0)->constant = from.constant;
    else
        translator_emit_unary(translator, DO_MOVE, to, from.slot);
    translator->accumulated = to;
}

// Where the value at a position is.
static inline Source translator_peek(const Translator *translator, int position) {
    const Source *source = translator_source(translator, position);
    return source ? *source : (Source){translator_stack_slot(translator, position)};
}

// Pushes a value that takes `width` slots.
static inline void translator_push(Translator *translator, Source source, int width) {
    const int position = translator->depth;
    if (is_deferrable(position)) {
        translator->sources[position] = source;
        translator->deferred |= 1U << position;
    } else {
        translator_copy(translator, translator_stack_slot(translator, position), source);
    }
    translator->depth += width;
}

static inline void translator_pop(Translator *translator, int slots) {
    translator->depth -= slots;
    translator->deferred &= positions_below(translator->depth);
}

// Writes the deferred slots that have a bit in the mask.
void translator_write(Translator *translator, uint32_t mask);

// A mask of the positions whose source is among `width` slots from `slot`.
static inline uint32_t translator_readers(const Translator *translator, int32_t slot, int width) {
    uint32_t readers = 0;
    for (uint32_t left = translator->deferred; left; left &= left - 1) {
        const int position = __builtin_ctz(left);
        if ((uint32_t)(translator->sources[position].slot - slot) < (uint32_t)width) readers |= 1U << position;
    }
    return readers;
}

// A slot that holds the value at a position. A constant is written for that.
static inline int32_t translator_slot(Translator *translator, int position) {
    const Source *source = translator_source(translator, position);
    if (source && source->slot == NO_SLOT) translator_write(translator, 1U << (source - translator->sources));
    return translator_peek(translator, position).slot;
}
