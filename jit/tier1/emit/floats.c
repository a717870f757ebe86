// Arithmetic on floats and doubles, and conversions to and from them.
#include "jit/tier1/emit/emitter.h"

// The modes of roundsd, with the bit that keeps it from raising an exception.
enum { ROUND_NEAREST = 8, ROUND_DOWN, ROUND_UP };

static void apply(Emitter *emitter, ZydisMnemonic mnemonic, NodeId left, Operand right) {
    Allocator *regs = emitter->regs;
    Register source = emitter->as->has_avx ? regs_use(regs, left).base : regs_define_from(regs, left).base;
    asm_vector(emitter->as, mnemonic, emitter->as->has_avx ? regs_define_over(regs).base : source, source, right);
}

static void binary(Emitter *emitter, NodeId id, ZydisMnemonic mnemonic) {
    apply(emitter, mnemonic, input_of(emitter, id, 0), emit_source(emitter, input_of(emitter, id, 1)));
}

// The result's upper part comes from the input too, so that it waits for no other register.
static void unary(Emitter *emitter, NodeId id, ZydisMnemonic mnemonic) {
    apply(emitter, mnemonic, input_of(emitter, id, 0), use_input(emitter, id, 0));
}

static void change_sign(Emitter *emitter, NodeId id, int size) {
    Assembler *as = emitter->as;
    bool negates = ir_op(emitter->graph, id) == IR_NEG;
    int64_t sign = size == 4 ? INT32_MIN : INT64_MIN;
    Operand mask = in_register(FLOAT_SCRATCH, size);
    asm_move(as, mask, immediate(negates ? sign : ~sign));
    apply(emitter, negates ? VECTOR(as, XORPS) : VECTOR(as, ANDPS), input_of(emitter, id, 0), mask);
}

// minsd and maxsd have Java's result unless the operands are equal, as the two zeros are, or unordered.
static void extreme(Emitter *emitter, NodeId id, int size) {
    Assembler *as = emitter->as;
    bool is_min = ir_op(emitter->graph, id) == IR_MIN;
    Operand right = use_input(emitter, id, 1), result = regs_define_from(emitter->regs, input_of(emitter, id, 0));
    ASM_OP(as, SCALAR(as, UCOMI, size), result, right);
    JumpId special = asm_jump(as, IF_EQUAL);
    asm_vector(as, is_min ? SCALAR(as, MIN, size) : SCALAR(as, MAX, size), result.base, result.base, right);
    Place resume = asm_enter_cold(as);
    asm_bind(as, special, asm_here(as));
    JumpId unordered = asm_jump(as, IF_PARITY);
    asm_vector(as, is_min ? VECTOR(as, ORPS) : VECTOR(as, ANDPS), result.base, result.base, right);
    asm_bind(as, asm_jump(as, ALWAYS), resume);
    asm_bind(as, unordered, asm_here(as));
    ASM_OP(as, SCALAR(as, UCOMI, size), result, result);
    asm_bind(as, asm_jump(as, IF_PARITY), resume);
    asm_move(as, result, right);
    asm_bind(as, asm_jump(as, ALWAYS), resume);
    asm_leave_cold(as, resume);
}

static void round_to(Emitter *emitter, NodeId id, int mode) {
    Operand value = use_input(emitter, id, 0), result = regs_define_over(emitter->regs);
    ASM_OP(emitter->as, SCALAR(emitter->as, ROUND, value.size), result, value, value, immediate(mode));
}

static void multiply_add(Emitter *emitter, NodeId id) {
    Operand left = use_input(emitter, id, 0), right = use_input(emitter, id, 1);
    ZydisMnemonic mnemonic = left.size == 4 ? ZYDIS_MNEMONIC_VFMADD231SS : ZYDIS_MNEMONIC_VFMADD231SD;
    ASM_OP(emitter->as, mnemonic, regs_define_from(emitter->regs, input_of(emitter, id, 2)), left, right);
}

// The processor gives MIN for NaN and for whatever is out of range.
static void convert_to_integer(Emitter *emitter, NodeId id) {
    Assembler *as = emitter->as;
    Operand value = use_input(emitter, id, 0), result = regs_define(emitter->regs);
    ASM_OP(as, value.size == 4 ? VECTOR(as, CVTTSS2SI) : VECTOR(as, CVTTSD2SI), result, value);
    ASM(as, CMP, result, immediate(1));
    JumpId is_least = asm_jump(as, IF_OVERFLOW);
    Place resume = asm_enter_cold(as);
    asm_bind(as, is_least, asm_here(as));
    ASM_OP(as, SCALAR(as, UCOMI, value.size), value, asm_constant(as, 0, value.size));
    JumpId is_nan = asm_jump(as, IF_PARITY);
    asm_bind(as, asm_jump(as, IF_BELOW), resume);
    ASM(as, NOT, result);
    asm_bind(as, asm_jump(as, ALWAYS), resume);
    asm_bind(as, is_nan, asm_here(as));
    asm_move(as, result, immediate(0));
    asm_bind(as, asm_jump(as, ALWAYS), resume);
    asm_leave_cold(as, resume);
}

static void convert(Emitter *emitter, NodeId id) {
    Assembler *as = emitter->as;
    BasicType from = ir_type(emitter->graph, input_of(emitter, id, 0)), to = ir_type(emitter->graph, id);
    if (!type_is_floating(to)) {
        convert_to_integer(emitter, id);
    } else if (type_is_floating(from)) {
        unary(emitter, id, to == T_FLOAT ? VECTOR(as, CVTSD2SS) : VECTOR(as, CVTSS2SD));
    } else {
        Operand value = use_input(emitter, id, 0), result = regs_define(emitter->regs);
        asm_move(as, result, immediate(0));
        asm_vector(as, SCALAR(as, CVTSI2, result.size), result.base, result.base, value);
    }
}

static void cast_bits(Emitter *emitter, NodeId id) {
    Operand value = use_input(emitter, id, 0);
    asm_move(emitter->as, regs_define(emitter->regs), value);
}

void emit_floating(Emitter *emitter, NodeId id) {
    const Assembler *as = emitter->as;
    IrOp op = ir_op(emitter->graph, id);
    int size = value_size(ir_type(emitter->graph, id));
    switch (op) {
    case IR_ADD: binary(emitter, id, SCALAR(as, ADD, size)); break;
    case IR_SUB: binary(emitter, id, SCALAR(as, SUB, size)); break;
    case IR_MUL: binary(emitter, id, SCALAR(as, MUL, size)); break;
    case IR_DIV: binary(emitter, id, SCALAR(as, DIV, size)); break;
    case IR_SQRT: unary(emitter, id, SCALAR(as, SQRT, size)); break;
    case IR_NEG:
    case IR_ABS: change_sign(emitter, id, size); break;
    case IR_MIN:
    case IR_MAX: extreme(emitter, id, size); break;
    case IR_FLOOR: round_to(emitter, id, ROUND_DOWN); break;
    case IR_CEIL: round_to(emitter, id, ROUND_UP); break;
    case IR_RINT: round_to(emitter, id, ROUND_NEAREST); break;
    case IR_FMA: multiply_add(emitter, id); break;
    case IR_CONVERT: convert(emitter, id); break;
    case IR_BITCAST: cast_bits(emitter, id); break;
    default: fatal("no instructions for %s of floating-point numbers", ir_op_name(op));
    }
}
