// Puts the pieces in order, and writes the code.
//
// Going through the edges from the most frequent down, each joins two chains of pieces if it leads from the end of one
// to the start of the other. A loop is thus cut at its rarest edge, which moves its test to the bottom. Jumps start out
// short, and grow until all of them reach.
#include "base/arena.h"
#include "jit/tier1/assembler/assembler.h"

#include <Zydis/Zydis.h>
#include <string.h>

// Pieces that run less often than this in a call go after the others.
#define RARE_FREQUENCY 0.002F
// Falling through saves a plain jump altogether, but only the taking of a branch.
#define PLAIN_JUMP_WEIGHT 1.25F
#define LOOP_ALIGNMENT 16
#define MIN_ALIGNED_TRIPS 4
#define DATA_ALIGNMENT 8

typedef struct {
    PieceId from, to;
    float weight;
} Arc;

typedef struct {
    PieceId before, after;
    PieceId other_end; // Of its chain, if it is at one end.
    uint32_t rank;
    bool is_aligned;
    bool is_far[2]; // The jumps to `taken` and `next`.
} Placing;

typedef struct {
    Assembler *as;
    Piece *pieces;
    Placing *placings;
    PieceId *order;
    uint32_t count;
} Arrangement;

static bool is_mere_jump(const Piece *piece) {
    return !piece->length && !piece->taken && piece->next;
}

static PieceId destination(const Piece *pieces, PieceId id) {
    while (is_mere_jump(&pieces[id])) id = pieces[id].next;
    return id;
}

static int heaviest_first(const void *left, const void *right) {
    const Arc *a = left, *b = right;
    if (a->weight != b->weight) return a->weight > b->weight ? -1 : 1;
    return a->from == b->from ? (int)(a->to - b->to) : (int)(a->from - b->from);
}

static bool is_rare(const Piece *piece) {
    return piece->frequency < RARE_FREQUENCY;
}

static void join_chains(Arrangement *arrangement, Arc arc) {
    Placing *placings = arrangement->placings, *from = &placings[arc.from], *to = &placings[arc.to];
    if (from->after || to->before || from->other_end == arc.to ||
        is_rare(&arrangement->pieces[arc.from]) != is_rare(&arrangement->pieces[arc.to]))
        return;
    PieceId first = from->other_end, last = to->other_end;
    from->after = arc.to;
    to->before = arc.from;
    placings[first].other_end = last;
    placings[last].other_end = first;
}

static void form_chains(Arrangement *arrangement, Arena *arena) {
    uint32_t piece_count = arrangement->as->pieces.count, count = 0;
    Arc *arcs = arena_array(arena, Arc, 2 * piece_count);
    for (PieceId id = ENTRY_PIECE; id < piece_count; id++) {
        Piece *piece = &arrangement->pieces[id];
        if (is_mere_jump(piece)) continue;
        arrangement->placings[id].other_end = id;
        piece->taken = destination(arrangement->pieces, piece->taken);
        piece->next = destination(arrangement->pieces, piece->next);
        if (piece->taken) arcs[count++] = (Arc){id, piece->taken, piece->frequency * piece->probability};
        float share = piece->taken ? 1 - piece->probability : PLAIN_JUMP_WEIGHT;
        if (piece->next) arcs[count++] = (Arc){id, piece->next, piece->frequency * share};
    }
    qsort(arcs, count, sizeof *arcs, heaviest_first);
    for (uint32_t i = 0; i < count; i++) join_chains(arrangement, arcs[i]);
}

static void order_chains(Arrangement *arrangement, bool rare_ones) {
    for (PieceId first = ENTRY_PIECE; first < arrangement->as->pieces.count; first++) {
        const Piece *piece = &arrangement->pieces[first];
        if (is_mere_jump(piece) || arrangement->placings[first].before || is_rare(piece) != rare_ones) continue;
        for (PieceId id = first; id; id = arrangement->placings[id].after) {
            arrangement->placings[id].rank = arrangement->count;
            arrangement->order[arrangement->count++] = id;
        }
    }
}

static void align_if_loop(Arrangement *arrangement, PieceId from, PieceId to) {
    Placing *placing = &arrangement->placings[to];
    if (!to || placing->rank > arrangement->placings[from].rank) return;
    float falling_in = placing->before ? arrangement->pieces[placing->before].frequency : 1;
    placing->is_aligned |= arrangement->pieces[from].frequency > MIN_ALIGNED_TRIPS * falling_in;
}

// Leaves each piece only the jumps that it needs, with the likelier one first.
static void drop_jumps(Arrangement *arrangement) {
    for (uint32_t i = 0; i < arrangement->count; i++) {
        PieceId id = arrangement->order[i], following = arrangement->order[i + 1];
        Piece *piece = &arrangement->pieces[id];
        if (piece->taken && (piece->taken == following || (piece->next != following && piece->probability < 0.5F))) {
            PieceId taken = piece->taken;
            piece->taken = piece->next;
            piece->next = taken;
            piece->test = test_negated(piece->test);
        }
        if (piece->next == following) piece->next = 0;
        align_if_loop(arrangement, id, piece->taken);
        align_if_loop(arrangement, id, piece->next);
    }
}

// Returns the address after a piece's jumps, which it writes if `bytes` is given. It lengthens those that fall short.
static uint32_t add_jumps(Arrangement *arrangement, PieceId id, uint8_t *bytes, bool *has_grown) {
    const Piece *piece = &arrangement->pieces[id];
    const PieceId targets[] = {piece->taken, piece->next};
    uint32_t end = piece->address + piece->length;
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (!targets[i]) continue;
        bool *is_far = &arrangement->placings[id].is_far[i];
        uint32_t start = end, far_length = i ? LONG_JUMP_BYTES : LONG_BRANCH_BYTES;
        end += *is_far ? far_length : SHORT_JUMP_BYTES;
        int32_t distance = (int32_t)(arrangement->pieces[targets[i]].address - end);
        if (has_grown && !*is_far && distance != (int8_t)distance) *is_far = *has_grown = true;
        if (bytes) asm_encode_jump(bytes + start, i ? ALWAYS : piece->test, !*is_far, distance);
    }
    return end;
}

// Returns the end of the last piece.
static uint32_t assign_addresses(Arrangement *arrangement) {
    for (;;) {
        uint32_t end = 0;
        for (uint32_t i = 0; i < arrangement->count; i++) {
            PieceId id = arrangement->order[i];
            arrangement->pieces[id].address = align_up(end, arrangement->placings[id].is_aligned ? LOOP_ALIGNMENT : 1);
            end = add_jumps(arrangement, id, NULL, NULL);
        }
        bool has_grown = false;
        for (uint32_t i = 0; i < arrangement->count; i++)
            add_jumps(arrangement, arrangement->order[i], NULL, &has_grown);
        if (!has_grown) return end;
    }
}

// Returns the address after it.
static uint32_t write_piece(Arrangement *arrangement, PieceId id, const Section *section, uint8_t *bytes,
                            uint32_t end) {
    const Piece *piece = &arrangement->pieces[id];
    if (piece->address > end) ZydisEncoderNopFill(bytes + end, piece->address - end);
    if (piece->length) memcpy(bytes + piece->address, section->items + piece->start, piece->length);
    return add_jumps(arrangement, id, bytes, NULL);
}

static void apply_link(const Assembler *as, Link link, MachineCode *code) {
    Relocation relocation = link.relocation;
    relocation.offset = asm_address(as, link.field);
    if (relocation.target == LINK_CODE) {
        link.target.piece = destination(as->pieces.items, link.target.piece);
        relocation.addend += (int32_t)asm_address(as, link.target);
    }
    if (relocation.target == LINK_CODE && relocation.kind == RELOCATION_RELATIVE_32) {
        int32_t distance = relocation.addend - (int32_t)relocation.offset;
        memcpy(code->bytes.items + relocation.offset, &distance, sizeof distance);
    } else {
        vec_push(&code->relocations, relocation);
    }
}

void asm_lay_out(Assembler *as, MachineCode *code) {
    SCOPED_ARENA(arena);
    Arrangement arrangement = {as, as->pieces.items, arena_array(&arena, Placing, as->pieces.count),
                               arena_array(&arena, PieceId, as->pieces.count)};
    form_chains(&arrangement, &arena);
    order_chains(&arrangement, false);
    order_chains(&arrangement, true);
    drop_jumps(&arrangement);
    Piece *cold = &arrangement.pieces[COLD_PIECE], *data = &arrangement.pieces[DATA_PIECE];
    cold->address = assign_addresses(&arrangement);
    code->instruction_bytes = cold->address + cold->length;
    data->address = align_up(code->instruction_bytes, DATA_ALIGNMENT);
    vec_reserve(&code->bytes, data->address + data->length);

    uint32_t end = 0;
    for (uint32_t i = 0; i < arrangement.count; i++)
        end = write_piece(&arrangement, arrangement.order[i], &as->hot, code->bytes.items, end);
    end = write_piece(&arrangement, COLD_PIECE, &as->cold, code->bytes.items, end);
    code->bytes.count = write_piece(&arrangement, DATA_PIECE, &as->data, code->bytes.items, end);
    VEC_EACH (link, &as->links) apply_link(as, *link, code);
}
