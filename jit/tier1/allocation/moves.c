// Orders moves so that none overwrites what another has yet to read.
#include "jit/tier1/allocation/registers.h"

static bool is_same_place(Operand a, Operand b) {
    return a.kind == b.kind && a.base == b.base && a.value == b.value && a.origin == b.origin;
}

static bool is_read(const MoveList *moves, Operand place) {
    VEC_EACH (move, moves)
        if (is_same_place(move->from, place)) return true;
    return false;
}

static void emit_move(Assembler *as, Move move) {
    bool clears = move.from.kind == OPERAND_IMMEDIATE && move.from.value == 0;
    if (clears && move.to.kind == OPERAND_REGISTER && move.to.base < XMM0)
        ASM(as, XOR, resized(move.to, 4), resized(move.to, 4));
    else
        asm_move(as, move.to, move.from);
}

void moves_emit(Assembler *as, MoveList *moves) {
    for (uint32_t i = moves->count; i-- > 0;)
        if (is_same_place(moves->items[i].to, moves->items[i].from)) vec_remove_unordered(moves, i);
    while (moves->count) {
        uint32_t count_before = moves->count;
        for (uint32_t i = moves->count; i-- > 0;) {
            if (is_read(moves, moves->items[i].to)) continue;
            emit_move(as, moves->items[i]);
            vec_remove_unordered(moves, i);
        }
        if (moves->count < count_before) continue;
        // Only cycles are left. One of them unwinds completely once a value has stepped aside.
        Move *move = &moves->items[0];
        Operand aside = in_register(SCRATCH, move->to.size);
        asm_move(as, aside, move->from);
        move->from = aside;
    }
    vec_free(moves);
}
