// The back end's stages: instruction selection, lifetimes, one pass that allocates registers and emits, and layout.
#include "jit/tier1/tier1.h"

#include "base/flags.h"
#include "base/processor.h"
#include "jit/tier1/emit/emitter.h"
#include "runtime/code/calling_x86_64.h"

// For nodes whose only effect is that their input is in use.
static void emit_nothing(Emitter *emitter, NodeId id) {
}

static void emit_arithmetic(Emitter *emitter, NodeId id) {
    const Graph *graph = emitter->graph;
    if (type_is_floating(ir_type(graph, id)) || type_is_floating(ir_type(graph, ir_input(graph, id, 0))))
        emit_floating(emitter, id);
    else
        emit_integer(emitter, id);
}

// The rest are arithmetic.
static void (*const emitters[IR_OP_COUNT])(Emitter *emitter, NodeId id) = {
    [IR_PARAMETER] = emit_parameter,
    [IR_ADD_OVERFLOWS] = emit_truth,
    [IR_SUB_OVERFLOWS] = emit_truth,
    [IR_MUL_OVERFLOWS] = emit_truth,
    [IR_COMPARE] = emit_truth,
    [IR_SELECT] = emit_select,
    [IR_LOAD] = emit_load,
    [IR_LOAD_ELEMENT] = emit_load,
    [IR_ARRAY_LENGTH] = emit_load,
    [IR_CLASS_OF] = emit_load,
    [IR_LOAD_THREAD] = emit_load,
    [IR_LOAD_ROOT] = emit_load,
    [IR_STORE] = emit_store,
    [IR_STORE_ELEMENT] = emit_store,
    [IR_STORE_THREAD] = emit_store,
    [IR_COMPARE_EXCHANGE] = emit_atomic,
    [IR_EXCHANGE] = emit_atomic,
    [IR_FETCH_ADD] = emit_atomic,
    [IR_FENCE] = emit_fence,
    [IR_KEEP_ALIVE] = emit_nothing,
    [IR_BLACKHOLE] = emit_nothing,
    [IR_CARD_MARK] = emit_card_mark,
    [IR_NEW_INSTANCE] = emit_allocation,
    [IR_NEW_ARRAY] = emit_allocation,
    [IR_COPY] = emit_call,
    [IR_CALL] = emit_call,
    [IR_LEAF_CALL] = emit_call,
    [IR_SLOW_CALL] = emit_slow_call,
    [IR_POLL] = emit_poll,
    [IR_GUARD] = emit_guard,
    [IR_JUMP] = emit_jump,
    [IR_BRANCH] = emit_branch,
    [IR_SWITCH] = emit_switch,
    [IR_RETURN] = emit_return,
    [IR_DEOPTIMIZE] = emit_deoptimize,
};

static void emit_step(Emitter *emitter, Position position) {
    const Step *step = &emitter->regs->lifetimes->steps.items[position];
    regs_begin_step(emitter->regs, position);
    emitter->checks_null = step->null_check;
    (emitters[ir_op(emitter->graph, step->node)] ?: emit_arithmetic)(emitter, step->node);
    if (step->null_check)
        vec_push(&emitter->faults, (Fault){emitter->as->last_null_check, emit_exit(emitter, step->null_check)});
    regs_end_step(emitter->regs);
}

static void emit_marked_step(Emitter *emitter, Position position) {
    const Assembler *as = emitter->as;
    const uint32_t origin = ir_node(emitter->graph, emitter->regs->lifetimes->steps.items[position].node)->origin;
    const Place starts[] = {asm_here(as), {COLD_PIECE, as->pieces.items[COLD_PIECE].length}};
    emit_step(emitter, position);
    for (size_t i = 0; origin && i < COUNT_OF(starts); i++)
        if (as->pieces.items[starts[i].piece].length > starts[i].offset)
            vec_push(&emitter->marks, (Mark){starts[i], origin});
}

static void emit_blocks(Emitter *emitter) {
    Assembler *as = emitter->as;
    Allocator *regs = emitter->regs;
    const Lifetimes *lifetimes = regs->lifetimes;
    const BlockId *order = lifetimes->order, *end = order + lifetimes->block_count;
    for (const BlockId *block = order; block < end; block++)
        emitter->pieces[*block] = asm_add_piece(as, lifetimes->flow.blocks[*block].frequency);
    for (const BlockId *block = order; block < end; block++) {
        asm_start_piece(as, emitter->pieces[*block]);
        regs_begin_block(regs, *block);
        if (*block == ENTRY_BLOCK) emit_entry(emitter);
        for (Position position = lifetimes->blocks[*block].start; position <= lifetimes->blocks[*block].end; position++)
            emit_marked_step(emitter, position);
        regs_end_block(regs);
    }
    VEC_EACH (edge, &regs->edges) {
        asm_start_piece(as, edge->piece);
        regs_emit_edge(regs, *edge);
        asm_end_in_jump(as, emitter->pieces[edge->to]);
    }
}

static void emit_prologue(Emitter *emitter, size_t frame_bytes) {
    Assembler *as = emitter->as;
    asm_start_piece(as, ENTRY_PIECE);
    ASM(as, PUSH, in_register(RBP, 8));
    ASM(as, MOV, in_register(RBP, 8), in_register(RSP, 8));
    if (frame_bytes) ASM(as, SUB, in_register(RSP, 8), immediate((int64_t)frame_bytes));
    asm_end_in_jump(as, emitter->pieces[ENTRY_BLOCK]);
}

const char *tier1_generate(Graph *graph, MachineCode *code) {
    CLEANUP(asm_free) Assembler as = asm_start(processor_usable_instructions() >= INSTRUCTIONS_AVX2);
    rewrite_for_machine(graph, as.has_avx);
    select_instructions(graph, flags.ImplicitNullChecks);
    CLEANUP(lifetimes_free) Lifetimes lifetimes = lifetimes_analyze(graph);
    CLEANUP(regs_free) Allocator regs = regs_start(&lifetimes, &as);
    Arena *arena = &lifetimes.flow.arena;
    Emitter emitter = {
        .graph = graph,
        .as = &as,
        .regs = &regs,
        .code = code,
        .pieces = arena_array(arena, PieceId, graph->blocks.count),
        .exits = arena_array(arena, Exit, graph->states.count),
    };
    emit_blocks(&emitter);
    size_t frame_bytes = align_up(regs.slot_ends.count * sizeof(Value), STACK_ALIGNMENT);
    emit_prologue(&emitter, frame_bytes);
    asm_lay_out(&as, code);
    finish_sites(&emitter);
    vec_free(&emitter.site_places);
    vec_free(&emitter.faults);
    vec_free(&emitter.marks);
    return frame_bytes > MAX_COMPILED_FRAME_BYTES ? "the frame is too large" : NULL;
}
