// Text in which each line knows where it comes from. A name in a line may itself hold a newline.
#pragma once

#include "jit/ir/ir.h"

#define NO_CODE_OFFSET (-1)

typedef struct {
    uint32_t end; // In the text, after its newline.
    uint32_t origin;
    int32_t offset; // In the machine code.
} ListedLine;

typedef struct {
    Text text;
    VEC(ListedLine) lines;
} Listing;

static inline void listing_end_line(Listing *listing, uint32_t origin, int32_t offset) {
    text_append(&listing->text, "\n");
    vec_push(&listing->lines, (ListedLine){(uint32_t)listing->text.length, origin, offset});
}

static inline void listing_free(Listing *listing) {
    text_free(&listing->text);
    vec_free(&listing->lines);
}

// As ir_print.
void ir_list(Listing *listing, const Graph *graph);
