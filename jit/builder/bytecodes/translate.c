// Translates one instruction: locals, the operand stack and arithmetic here, and the rest by its kind.
#include "jit/builder/bytecodes/bytecodes.h"
#include "runtime/objects/java_math.h"

// The instructions that are one IR operation on their operands.
static const IrOp plain_operations[OP_COUNT] = {
    [OP_IADD] = IR_ADD,    [OP_LADD] = IR_ADD,    [OP_FADD] = IR_ADD,    [OP_DADD] = IR_ADD,    [OP_ISUB] = IR_SUB,
    [OP_LSUB] = IR_SUB,    [OP_FSUB] = IR_SUB,    [OP_DSUB] = IR_SUB,    [OP_IMUL] = IR_MUL,    [OP_LMUL] = IR_MUL,
    [OP_FMUL] = IR_MUL,    [OP_DMUL] = IR_MUL,    [OP_FDIV] = IR_DIV,    [OP_DDIV] = IR_DIV,    [OP_INEG] = IR_NEG,
    [OP_LNEG] = IR_NEG,    [OP_FNEG] = IR_NEG,    [OP_DNEG] = IR_NEG,    [OP_ISHL] = IR_SHL,    [OP_LSHL] = IR_SHL,
    [OP_ISHR] = IR_SHR,    [OP_LSHR] = IR_SHR,    [OP_IUSHR] = IR_USHR,  [OP_LUSHR] = IR_USHR,  [OP_IAND] = IR_AND,
    [OP_LAND] = IR_AND,    [OP_IOR] = IR_OR,      [OP_LOR] = IR_OR,      [OP_IXOR] = IR_XOR,    [OP_LXOR] = IR_XOR,
    [OP_I2L] = IR_CONVERT, [OP_I2F] = IR_CONVERT, [OP_I2D] = IR_CONVERT, [OP_L2I] = IR_CONVERT, [OP_L2F] = IR_CONVERT,
    [OP_L2D] = IR_CONVERT, [OP_F2I] = IR_CONVERT, [OP_F2L] = IR_CONVERT, [OP_F2D] = IR_CONVERT, [OP_D2I] = IR_CONVERT,
    [OP_D2L] = IR_CONVERT, [OP_D2F] = IR_CONVERT,
};

static NodeId second_operand(const Builder *builder) {
    return path_operand(builder, type_slots(value_node(builder, path_operand(builder, 0))->type));
}

static NodeId build_plain(Builder *builder, IrOp op, BasicType type) {
    NodeId first = path_operand(builder, 0);
    if (op == IR_NEG || op == IR_CONVERT) return build_unary(builder, op, type, first);
    return build_binary(builder, op, first, second_operand(builder));
}

NodeId build_division(Builder *builder, IrOp op, NodeId dividend, NodeId divisor, NodeId guard) {
    Node shape = {.op = op, .type = value_node(builder, dividend)->type};
    return build_node(builder, shape, (NodeId[]){dividend, divisor, guard}, guard ? 3 : 2);
}

static NodeId build_checked_division(Builder *builder, IrOp op) {
    NodeId dividend = path_operand(builder, 0), divisor = build_specialized_divisor(builder, second_operand(builder));
    NodeId is_nonzero =
        build_compare(builder, COND_NE, divisor, build_zero(builder, value_node(builder, divisor)->type));
    return build_division(builder, op, dividend, divisor, build_check(builder, is_nonzero, TRAP_ZERO_CHECK, 0, 0));
}

static NodeId build_floating_remainder(Builder *builder, const void *function, BasicType type) {
    return build_leaf(builder, function, LEAF_PURE, type, NODES(path_operand(builder, 0), second_operand(builder)));
}

static NodeId build_order(Builder *builder, int if_unordered) {
    build_resume_before_test(builder);
    Node shape = {.op = IR_ORDER, .type = T_INT, .constant = if_unordered};
    return BUILD(builder, shape, path_operand(builder, 0), second_operand(builder));
}

static NodeId build_value(Builder *builder, const Instruction *instruction, BasicType type) {
    switch (instruction->opcode) {
    case OP_ACONST_NULL: return build_zero(builder, T_REF);
    case OP_SIPUSH: return build_int(builder, instruction->value);
    case OP_LCONST_0 ... OP_LCONST_1: return build_long(builder, instruction->value);
    case OP_FCONST_0 ... OP_FCONST_2: return build_constant(builder, type, (Value){.f = (float)instruction->value});
    case OP_DCONST_0 ... OP_DCONST_1: return build_constant(builder, type, (Value){.d = instruction->value});
    case OP_LDC: return build_ldc(builder, instruction);
    case OP_ILOAD ... OP_ALOAD: return builder->path.slots[instruction->index];
    case OP_IALOAD ... OP_SALOAD: return build_array_load(builder, (BasicType)instruction->value);
    case OP_IDIV ... OP_LDIV: return build_checked_division(builder, IR_DIV);
    case OP_IREM ... OP_LREM: return build_checked_division(builder, IR_REM);
    case OP_FREM: return build_floating_remainder(builder, java_frem, type);
    case OP_DREM: return build_floating_remainder(builder, java_drem, type);
    case OP_I2B: return build_narrow(builder, T_BYTE, path_operand(builder, 0));
    case OP_I2C: return build_narrow(builder, T_CHAR, path_operand(builder, 0));
    case OP_I2S: return build_narrow(builder, T_SHORT, path_operand(builder, 0));
    case OP_LCMP: return build_order(builder, 0);
    case OP_FCMPL:
    case OP_DCMPL: return build_order(builder, -1);
    case OP_FCMPG:
    case OP_DCMPG: return build_order(builder, 1);
    case OP_GETSTATIC:
    case OP_GETFIELD: return build_field_access(builder, instruction);
    case OP_INVOKEVIRTUAL ... OP_INVOKEDYNAMIC: return build_invoke(builder, instruction);
    case OP_NEW: return build_new(builder, instruction);
    case OP_NEWARRAY:
    case OP_ANEWARRAY: return build_newarray(builder, instruction);
    case OP_MULTIANEWARRAY: return build_multianewarray(builder, instruction);
    case OP_ARRAYLENGTH: return build_array_length(builder, build_null_check(builder, path_operand(builder, 0)));
    case OP_CHECKCAST:
    case OP_INSTANCEOF: return build_type_test(builder, instruction);
    default:
        CHECK(plain_operations[instruction->opcode]);
        return build_plain(builder, plain_operations[instruction->opcode], type);
    }
}

static void build_statement(Builder *builder, const Instruction *instruction, int popped) {
    NodeId *locals = builder->path.slots;
    int local = instruction->index;
    switch (instruction->opcode) {
    case OP_NOP: break;
    case OP_ISTORE ... OP_ASTORE:
        for (int i = 0; i < popped; i++) locals[local + i] = path_operand(builder, i);
        break;
    case OP_IINC:
        locals[local] = build_binary(builder, IR_ADD, locals[local], build_int(builder, instruction->value));
        break;
    case OP_IASTORE ... OP_SASTORE: build_array_store(builder, (BasicType)instruction->value); break;
    case OP_IFEQ ... OP_IF_ACMPNE:
    case OP_IFNULL ... OP_IFNONNULL: build_if(builder, instruction); break;
    case OP_GOTO: build_goto(builder, instruction->target); break;
    case OP_TABLESWITCH ... OP_LOOKUPSWITCH: build_switch(builder, instruction); break;
    case OP_IRETURN ... OP_RETURN: build_return(builder, popped ? path_operand(builder, 0) : 0); break;
    case OP_PUTSTATIC:
    case OP_PUTFIELD: build_field_access(builder, instruction); break;
    case OP_INVOKEVIRTUAL ... OP_INVOKEDYNAMIC: build_invoke(builder, instruction); break;
    case OP_ATHROW: build_throw(builder, build_null_check(builder, path_operand(builder, 0))); break;
    case OP_MONITORENTER: build_monitorenter(builder, instruction); break;
    case OP_MONITOREXIT: build_monitorexit(builder); break;
    default: UNREACHABLE();
    }
}

static void shuffle(Builder *builder, const OpcodeInfo *info) {
    NodeId popped[sizeof info->pops];
    builder->path.depth -= info->pop_count;
    for (int i = 0; i < info->pop_count; i++) popped[i] = path_operand(builder, i);
    for (int i = 0; i < info->push_count; i++)
        path_stack(builder)[builder->path.depth++] = popped[info->pushes[i] - 'a'];
}

void build_instruction(Builder *builder, const Instruction *instruction) {
    Scope *scope = builder->scope;
    scope->instruction = instruction;
    build_note_position(builder);
    scope->depth_before = builder->path.depth;
    if (opcode_has(instruction->opcode, TRAIT_SHUFFLES)) {
        shuffle(builder, &opcode_info[instruction->opcode]);
        return;
    }
    StackEffect effect = bytecode_stack_effect(scope->method, instruction);
    builder->path.depth -= effect.popped;
    if (effect.pushed == T_VOID) {
        build_statement(builder, instruction, effect.popped);
        return;
    }
    NodeId value = build_value(builder, instruction, effect.pushed);
    if (!path_is_alive(builder)) return;
    // A method handle may stand for a void method where the call expects a result.
    path_push(builder, value ? value : build_zero(builder, effect.pushed), effect.pushed);
}
