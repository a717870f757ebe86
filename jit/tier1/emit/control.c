// Comparisons, and what depends on them: selects, branches and switches.
#include "jit/ir/fold.h"
#include "jit/tier1/emit/emitter.h"

// The predicate of cmpsd for ordered and equal.
#define COMPARE_EQUAL 0
#define MIN_TABLE_CASES 4
#define MAX_TABLE_ENTRIES_PER_CASE 8
// A case that takes this share of a switch's runs is tested for first.
#define DOMINANT_SHARE 0.6

// After ucomisd, "above" holds only if the operands are ordered, and "below" also if they are not.
static Test compare_floats(Emitter *emitter, Condition condition, NodeId left, NodeId right) {
    Assembler *as = emitter->as;
    if (condition == COND_LT || condition == COND_LE || condition == COND_UGT || condition == COND_UGE)
        return compare_floats(emitter, condition_swapped(condition), right, left);
    Operand a = regs_use(emitter->regs, left), b = regs_use_anywhere(emitter->regs, right);
    if (condition > COND_NE) {
        static const Test tests[] = {
            [COND_GT] = IF_ABOVE, [COND_GE] = IF_NOT_BELOW, [COND_ULT] = IF_BELOW, [COND_ULE] = IF_NOT_ABOVE};
        ASM_OP(as, SCALAR(as, UCOMI, a.size), a, b);
        return tests[condition];
    }
    Operand mask = in_register(FLOAT_SCRATCH, 4);
    if (as->has_avx) {
        ASM_OP(as, SCALAR(as, CMP, a.size), mask, a, b, immediate(COMPARE_EQUAL));
    } else {
        asm_move(as, resized(mask, a.size), a);
        ASM_OP(as, SCALAR(as, CMP, a.size), mask, b, immediate(COMPARE_EQUAL));
    }
    asm_move(as, scratch(4), mask);
    ASM(as, TEST, scratch(4), scratch(4));
    return condition == COND_EQ ? IF_NOT_EQUAL : IF_EQUAL;
}

static void compare_operands(Assembler *as, Operand left, Operand right) {
    if (right.kind == OPERAND_IMMEDIATE && right.value == 0 && left.kind == OPERAND_REGISTER) {
        ASM(as, TEST, left, left);
        return;
    }
    // A char is compared as the 16 bits that it is stored as.
    if (right.kind == OPERAND_IMMEDIATE && left.size == 2) right.value = (int16_t)right.value;
    ASM(as, CMP, left, right);
}

static Test compare(Emitter *emitter, NodeId id) {
    static const Test tests[] = {
        [COND_EQ] = IF_EQUAL,       [COND_NE] = IF_NOT_EQUAL, [COND_LT] = IF_LESS,   [COND_GE] = IF_NOT_LESS,
        [COND_LE] = IF_NOT_GREATER, [COND_GT] = IF_GREATER,   [COND_ULT] = IF_BELOW, [COND_UGE] = IF_NOT_BELOW,
        [COND_ULE] = IF_NOT_ABOVE,  [COND_UGT] = IF_ABOVE,
    };
    const Graph *graph = emitter->graph;
    Condition condition = ir_node(graph, id)->mode;
    NodeId left = input_of(emitter, id, 0), right = input_of(emitter, id, 1);
    if (type_is_floating(ir_type(graph, left))) return compare_floats(emitter, condition, left, right);
    if (!is_folded(graph, left)) {
        Operand a = regs_use(emitter->regs, left);
        compare_operands(emitter->as, a, emit_source(emitter, right));
    } else if (ir_op_is(ir_op(graph, left), IR_IS_PURE)) {
        Test is_nonzero = emit_condition(emitter, left);
        return condition == COND_NE ? is_nonzero : test_negated(is_nonzero);
    } else {
        Operand b = is_number(graph, right) ? emit_source(emitter, right) : regs_use(emitter->regs, right);
        compare_operands(emitter->as, emit_source(emitter, left), b);
    }
    return tests[condition];
}

static Test test_overflow(Emitter *emitter, NodeId id, ZydisMnemonic mnemonic) {
    Operand right = use_input(emitter, id, 1);
    asm_move(emitter->as, scratch(right.size), regs_find(emitter->regs, input_of(emitter, id, 0)));
    ASM_OP(emitter->as, mnemonic, scratch(right.size), right);
    return IF_OVERFLOW;
}

static Test test_bits(Emitter *emitter, NodeId id) {
    Operand left = use_input(emitter, id, 0), right = emit_source(emitter, input_of(emitter, id, 1));
    if (right.kind == OPERAND_MEMORY)
        ASM(emitter->as, TEST, right, left);
    else
        ASM(emitter->as, TEST, left, right);
    return IF_NOT_EQUAL;
}

// Computes a node into the flags alone.
static Test set_flags(Emitter *emitter, NodeId id) {
    switch (ir_op(emitter->graph, id)) {
    case IR_COMPARE: return compare(emitter, id);
    case IR_ADD_OVERFLOWS: return test_overflow(emitter, id, ZYDIS_MNEMONIC_ADD);
    case IR_SUB_OVERFLOWS: return test_overflow(emitter, id, ZYDIS_MNEMONIC_SUB);
    case IR_MUL_OVERFLOWS: return test_overflow(emitter, id, ZYDIS_MNEMONIC_IMUL);
    case IR_AND: return test_bits(emitter, id);
    default: compare_operands(emitter->as, emit_source(emitter, id), immediate(0)); return IF_NOT_EQUAL;
    }
}

Test emit_condition(Emitter *emitter, NodeId value) {
    if (is_folded(emitter->graph, value)) return set_flags(emitter, value);
    compare_operands(emitter->as, regs_use(emitter->regs, value), immediate(0));
    return IF_NOT_EQUAL;
}

void emit_truth(Emitter *emitter, NodeId id) {
    Test test = set_flags(emitter, id);
    asm_set_if(emitter->as, test, regs_define_over(emitter->regs).base);
}

void emit_select(Emitter *emitter, NodeId id) {
    Assembler *as = emitter->as;
    Allocator *regs = emitter->regs;
    Test test = emit_condition(emitter, input_of(emitter, id, 0));
    NodeId chosen = input_of(emitter, id, 1), other = input_of(emitter, id, 2);
    if (type_is_floating(ir_type(emitter->graph, id))) {
        int size = value_size(ir_type(emitter->graph, id));
        Operand bits = in_register(regs_temporary(regs, T_LONG), size);
        asm_move(as, bits, regs_find(regs, other));
        asm_move(as, scratch(size), regs_find(regs, chosen));
        asm_move_if(as, test, bits, scratch(size));
        asm_move(as, regs_define(regs), bits);
        return;
    }
    bool overwrites_chosen =
        regs_is_spent(regs, chosen) && (!regs_is_spent(regs, other) || regs->homes[chosen].reg == regs_hint(regs, id));
    Operand source = regs_use(regs, overwrites_chosen ? other : chosen);
    Operand result = regs_define_from(regs, overwrites_chosen ? chosen : other);
    asm_move_if(as, overwrites_chosen ? test_negated(test) : test, result, source);
}

static double block_frequency(const Emitter *emitter) {
    return emitter->regs->lifetimes->flow.blocks[emitter->regs->block].frequency;
}

// The piece to go to for an edge of the current block. It is asked for once.
static PieceId edge_piece(Emitter *emitter, const Edge *edge) {
    if (!regs_is_merge(emitter->graph, edge->target)) return emitter->pieces[edge->target];
    PieceId piece = asm_add_piece(emitter->as, block_frequency(emitter) * edge->probability);
    vec_push(&emitter->regs->edges, (PendingEdge){emitter->regs->block, edge->target, piece});
    return piece;
}

static const Block *current_block(const Emitter *emitter) {
    return ir_block(emitter->graph, emitter->regs->block);
}

void emit_jump(Emitter *emitter, NodeId id) {
    asm_end_in_jump(emitter->as, edge_piece(emitter, &current_block(emitter)->successors.items[0]));
}

void emit_branch(Emitter *emitter, NodeId id) {
    const Edge *edges = current_block(emitter)->successors.items;
    Test test = emit_condition(emitter, input_of(emitter, id, 0));
    PieceId taken = edge_piece(emitter, &edges[0]);
    asm_end_in_branch(emitter->as, test, taken, edge_piece(emitter, &edges[1]), edges[0].probability);
}

typedef struct {
    int32_t key;
    PieceId piece;
    double frequency;
} Case;

static int by_key(const void *left, const void *right) {
    int32_t a = ((const Case *)left)->key, b = ((const Case *)right)->key;
    return (a > b) - (a < b);
}

static double frequency_of(const Case *cases, uint32_t count) {
    double total = 0;
    for (uint32_t i = 0; i < count; i++) total += cases[i].frequency;
    return total;
}

// Leaves the current piece for `taken` if the test holds, and goes on in a new one.
static void branch_off(Assembler *as, Test test, PieceId taken, double frequency, double remaining) {
    PieceId next = asm_add_piece(as, remaining);
    asm_end_in_branch(as, test, taken, next, frequency / (frequency + remaining + 1e-30));
    asm_start_piece(as, next);
}

static void jump_through_table(Assembler *as, Operand value, const Case *cases, uint32_t count, Case otherwise) {
    int32_t low = cases[0].key, last = cases[count - 1].key - low;
    ASM(as, LEA, scratch(4), in_memory(value.base, (int32_t)-(uint32_t)low, 8));
    ASM(as, CMP, scratch(4), immediate(last));
    branch_off(as, IF_ABOVE, otherwise.piece, otherwise.frequency, frequency_of(cases, count));
    Operand table = asm_table_entry(as, cases++->piece);
    for (int32_t i = 1; i <= last; i++) asm_table_entry(as, cases->key == low + i ? cases++->piece : otherwise.piece);
    table.index = SCRATCH;
    table.shift = 2;
    asm_move(as, scratch(4), table);
    ASM(as, JMP, scratch(8));
}

// Searches sorted cases, by halves until they are few or dense.
static void dispatch(Assembler *as, Operand value, const Case *cases, uint32_t count, Case otherwise) {
    if (count < MIN_TABLE_CASES) {
        for (uint32_t i = 0; i < count; i++) {
            compare_operands(as, value, immediate(cases[i].key));
            double remaining = frequency_of(cases + i + 1, count - i - 1) + otherwise.frequency;
            branch_off(as, IF_EQUAL, cases[i].piece, cases[i].frequency, remaining);
        }
        asm_end_in_jump(as, otherwise.piece);
    } else if ((int64_t)cases[count - 1].key - cases[0].key < (int64_t)count * MAX_TABLE_ENTRIES_PER_CASE) {
        jump_through_table(as, value, cases, count, otherwise);
    } else {
        uint32_t half = count / 2;
        otherwise.frequency /= 2;
        double upper_frequency = frequency_of(cases + half, count - half) + otherwise.frequency;
        PieceId upper = asm_add_piece(as, upper_frequency);
        compare_operands(as, value, immediate(cases[half].key));
        branch_off(as, IF_NOT_LESS, upper, upper_frequency, frequency_of(cases, half) + otherwise.frequency);
        dispatch(as, value, cases, half, otherwise);
        asm_start_piece(as, upper);
        dispatch(as, value, cases + half, count - half, otherwise);
    }
}

void emit_switch(Emitter *emitter, NodeId id) {
    const Block *block = current_block(emitter);
    Operand value = use_input(emitter, id, 0);
    uint32_t count = block->successors.count - 1;
    double total = block_frequency(emitter);
    AUTO_FREE Case *cases = memory_zeroed((count + 1) * sizeof *cases);
    for (uint32_t i = 0; i <= count; i++) {
        const Edge *edge = &block->successors.items[i];
        cases[i] = (Case){edge->key, edge_piece(emitter, edge), total * edge->probability};
        if (i == count || count < MIN_TABLE_CASES || edge->probability < DOMINANT_SHARE) continue;
        compare_operands(emitter->as, value, immediate(edge->key));
        branch_off(emitter->as, IF_EQUAL, cases[i].piece, cases[i].frequency, total - cases[i].frequency);
        cases[i].frequency = 0;
    }
    qsort(cases, count, sizeof *cases, by_key);
    dispatch(emitter->as, value, cases, count, cases[count]);
}
