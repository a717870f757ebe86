// Arithmetic on ints and longs.
#include "jit/ir/fold.h"
#include "jit/tier1/emit/emitter.h"

static const ZydisMnemonic mnemonics[IR_OP_COUNT] = {
    [IR_ADD] = ZYDIS_MNEMONIC_ADD,
    [IR_SUB] = ZYDIS_MNEMONIC_SUB,
    [IR_MUL] = ZYDIS_MNEMONIC_IMUL,
    [IR_AND] = ZYDIS_MNEMONIC_AND,
    [IR_OR] = ZYDIS_MNEMONIC_OR,
    [IR_XOR] = ZYDIS_MNEMONIC_XOR,
    [IR_NEG] = ZYDIS_MNEMONIC_NEG,
    [IR_BYTE_SWAP] = ZYDIS_MNEMONIC_BSWAP,
    [IR_SHL] = ZYDIS_MNEMONIC_SHL,
    [IR_SHR] = ZYDIS_MNEMONIC_SAR,
    [IR_USHR] = ZYDIS_MNEMONIC_SHR,
    [IR_BIT_COUNT] = ZYDIS_MNEMONIC_POPCNT,
    [IR_LEADING_ZEROS] = ZYDIS_MNEMONIC_LZCNT,
    [IR_TRAILING_ZEROS] = ZYDIS_MNEMONIC_TZCNT,
};

static bool is_overwritable(const Allocator *regs, NodeId id) {
    return regs->homes[id].reg && regs_is_spent(regs, id);
}

// Whether a commutative operation had better overwrite its right operand.
static bool prefers_right(const Emitter *emitter, NodeId id, NodeId left, NodeId right) {
    const Allocator *regs = emitter->regs;
    if (!ir_op_is(ir_op(emitter->graph, id), IR_IS_COMMUTATIVE) || !is_overwritable(regs, right)) return false;
    return !is_overwritable(regs, left) || regs->homes[right].reg == regs_hint(regs, id);
}

static void emit_binary(Emitter *emitter, NodeId id) {
    NodeId left = input_of(emitter, id, 0), right = input_of(emitter, id, 1);
    bool is_swapped = prefers_right(emitter, id, left, right);
    Operand source = emit_source(emitter, is_swapped ? left : right);
    Operand result = regs_define_from(emitter->regs, is_swapped ? right : left);
    ASM_OP(emitter->as, mnemonics[ir_op(emitter->graph, id)], result, source);
}

// Whether lea does more at once than add would.
static bool suits_lea(const Emitter *emitter, NodeId left, NodeId right) {
    const Graph *graph = emitter->graph;
    const Allocator *regs = emitter->regs;
    if (is_folded(graph, right)) return ir_op_is(ir_op(graph, right), IR_IS_PURE);
    if (is_folded(graph, left)) return true;
    return regs->homes[left].reg && !is_overwritable(regs, left) &&
           (is_number(graph, right) || (regs->homes[right].reg && !is_overwritable(regs, right)));
}

static void emit_add(Emitter *emitter, NodeId id) {
    if (suits_lea(emitter, input_of(emitter, id, 0), input_of(emitter, id, 1))) {
        Operand sum = emit_sum(emitter, id);
        ASM(emitter->as, LEA, regs_define_over(emitter->regs), sum);
    } else {
        emit_binary(emitter, id);
    }
}

static void emit_multiply(Emitter *emitter, NodeId id) {
    const Node *right = ir_node(emitter->graph, input_of(emitter, id, 1));
    if (right->op != IR_CONSTANT || !fits_immediate(right->constant)) {
        emit_binary(emitter, id);
        return;
    }
    int64_t factor = right->constant;
    Operand left = use_input(emitter, id, 0), result = regs_define_over(emitter->regs);
    if (factor == 3 || factor == 5 || factor == 9)
        ASM(emitter->as, LEA, result, ((Operand){OPERAND_MEMORY, 8, left.base, left.base, __builtin_ctzl(factor - 1)}));
    else
        ASM(emitter->as, IMUL, result, left, immediate(factor));
}

// `shift` has the value and the count. The processor masks a count as Java does.
static void shift_in_place(Emitter *emitter, ZydisMnemonic mnemonic, NodeId shift) {
    NodeId value = input_of(emitter, shift, 0), count = input_of(emitter, shift, 1);
    int mask = (8 * value_size(ir_type(emitter->graph, value))) - 1;
    Operand by = immediate(ir_node(emitter->graph, count)->constant & mask);
    if (!is_number(emitter->graph, count)) {
        regs_claim(emitter->regs, RCX);
        asm_move(emitter->as, in_register(RCX, 4), regs_find(emitter->regs, count));
        by = in_register(RCX, 1);
    }
    ASM_OP(emitter->as, mnemonic, regs_define_from(emitter->regs, value), by);
}

static void emit_shift(Emitter *emitter, NodeId id) {
    static const ZydisMnemonic by_any_register[IR_OP_COUNT] = {
        [IR_SHL] = ZYDIS_MNEMONIC_SHLX, [IR_SHR] = ZYDIS_MNEMONIC_SARX, [IR_USHR] = ZYDIS_MNEMONIC_SHRX};
    IrOp op = ir_op(emitter->graph, id);
    if (!emitter->as->has_avx || is_number(emitter->graph, input_of(emitter, id, 1))) {
        shift_in_place(emitter, mnemonics[op], id);
        return;
    }
    Operand value = use_input(emitter, id, 0), count = resized(use_input(emitter, id, 1), value.size);
    ASM_OP(emitter->as, by_any_register[op], regs_define_over(emitter->regs), value, count);
}

static void emit_or(Emitter *emitter, NodeId id) {
    NodeId left = input_of(emitter, id, 0);
    if (is_folded(emitter->graph, left))
        shift_in_place(emitter, ir_op(emitter->graph, left) == IR_SHL ? ZYDIS_MNEMONIC_ROL : ZYDIS_MNEMONIC_ROR, left);
    else
        emit_binary(emitter, id);
}

// Puts the first input in rax and frees rdx, and returns the second input.
static Operand prepare_wide(Emitter *emitter, NodeId id) {
    regs_claim(emitter->regs, RAX);
    regs_claim(emitter->regs, RDX);
    Operand right = use_input(emitter, id, 1);
    asm_move(emitter->as, in_register(RAX, right.size), regs_find(emitter->regs, input_of(emitter, id, 0)));
    return right;
}

static void emit_multiply_high(Emitter *emitter, NodeId id) {
    ASM(emitter->as, IMUL, prepare_wide(emitter, id));
    regs_define_in(emitter->regs, RDX);
}

// The processor traps on MIN / -1, so a divisor of -1 negates instead.
static void divide_signed(Emitter *emitter, NodeId id, Operand divisor) {
    Assembler *as = emitter->as;
    Range range = ir_range(emitter->graph, input_of(emitter, id, 1));
    bool may_overflow =
        range.low <= -1 && range.high >= -1 && ir_range(emitter->graph, input_of(emitter, id, 0)).low < 0;
    if (may_overflow) ASM(as, CMP, divisor, immediate(-1));
    JumpId negate = may_overflow ? asm_jump(as, IF_EQUAL) : 0;
    asm_instruction(as, divisor.size == 4 ? ZYDIS_MNEMONIC_CDQ : ZYDIS_MNEMONIC_CQO, NULL, 0);
    ASM(as, IDIV, divisor);
    if (!may_overflow) return;
    Place resume = asm_enter_cold(as);
    asm_bind(as, negate, asm_here(as));
    ASM(as, NEG, in_register(RAX, divisor.size));
    asm_move(as, in_register(RDX, 4), immediate(0));
    asm_bind(as, asm_jump(as, ALWAYS), resume);
    asm_leave_cold(as, resume);
}

static void emit_divide(Emitter *emitter, NodeId id) {
    IrOp op = ir_op(emitter->graph, id);
    Operand divisor = prepare_wide(emitter, id);
    if (op == IR_DIV || op == IR_REM) {
        divide_signed(emitter, id, divisor);
    } else {
        asm_move(emitter->as, in_register(RDX, 4), immediate(0));
        ASM(emitter->as, DIV, divisor);
    }
    regs_define_in(emitter->regs, op == IR_DIV || op == IR_UDIV ? RAX : RDX);
}

static void emit_extreme(Emitter *emitter, NodeId id) {
    Operand right = use_input(emitter, id, 1), result = regs_define_from(emitter->regs, input_of(emitter, id, 0));
    ASM(emitter->as, CMP, result, right);
    asm_move_if(emitter->as, ir_op(emitter->graph, id) == IR_MIN ? IF_GREATER : IF_LESS, result, right);
}

static void emit_absolute(Emitter *emitter, NodeId id) {
    Operand value = use_input(emitter, id, 0), result = regs_define(emitter->regs);
    asm_move(emitter->as, result, value);
    ASM(emitter->as, NEG, result);
    asm_move_if(emitter->as, IF_SIGN, result, value);
}

static void emit_in_place(Emitter *emitter, NodeId id) {
    ASM_OP(emitter->as, mnemonics[ir_op(emitter->graph, id)],
           regs_define_from(emitter->regs, input_of(emitter, id, 0)));
}

static void emit_bit_count(Emitter *emitter, NodeId id) {
    Operand value = use_input(emitter, id, 0);
    ASM_OP(emitter->as, mnemonics[ir_op(emitter->graph, id)], resized(regs_define_over(emitter->regs), value.size),
           value);
}

static void emit_convert(Emitter *emitter, NodeId id) {
    Operand value = resized(use_input(emitter, id, 0), 4), result = regs_define_over(emitter->regs);
    ASM_OP(emitter->as, result.size == 8 ? ZYDIS_MNEMONIC_MOVSXD : ZYDIS_MNEMONIC_MOV, result, value);
}

static void emit_zero_extend(Emitter *emitter, NodeId id) {
    regs_define_from(emitter->regs, input_of(emitter, id, 0));
}

static void emit_narrow(Emitter *emitter, NodeId id) {
    BasicType type = ir_node(emitter->graph, id)->mode;
    if (type == T_BOOLEAN) {
        ASM(emitter->as, AND, regs_define_from(emitter->regs, input_of(emitter, id, 0)), immediate(1));
        return;
    }
    Operand value = resized(use_input(emitter, id, 0), 1 << type_shift(type));
    ASM_OP(emitter->as, type == T_CHAR ? ZYDIS_MNEMONIC_MOVZX : ZYDIS_MNEMONIC_MOVSX, regs_define_over(emitter->regs),
           value);
}

void emit_integer(Emitter *emitter, NodeId id) {
    static void (*const emitters[IR_OP_COUNT])(Emitter *, NodeId) = {
        [IR_ADD] = emit_add,
        [IR_SUB] = emit_binary,
        [IR_MUL] = emit_multiply,
        [IR_DIV] = emit_divide,
        [IR_REM] = emit_divide,
        [IR_UDIV] = emit_divide,
        [IR_UREM] = emit_divide,
        [IR_NEG] = emit_in_place,
        [IR_AND] = emit_binary,
        [IR_OR] = emit_or,
        [IR_XOR] = emit_binary,
        [IR_SHL] = emit_shift,
        [IR_SHR] = emit_shift,
        [IR_USHR] = emit_shift,
        [IR_MIN] = emit_extreme,
        [IR_MAX] = emit_extreme,
        [IR_ABS] = emit_absolute,
        [IR_MUL_HIGH] = emit_multiply_high,
        [IR_BIT_COUNT] = emit_bit_count,
        [IR_LEADING_ZEROS] = emit_bit_count,
        [IR_TRAILING_ZEROS] = emit_bit_count,
        [IR_BYTE_SWAP] = emit_in_place,
        [IR_CONVERT] = emit_convert,
        [IR_ZERO_EXTEND] = emit_zero_extend,
        [IR_NARROW] = emit_narrow,
    };
    IrOp op = ir_op(emitter->graph, id);
    if (!emitters[op]) fatal("no instructions for %s of integers", ir_op_name(op));
    emitters[op](emitter, id);
}
