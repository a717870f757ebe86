// Translates a method's bytecode into cells, before it first runs.
#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/known.h"
#include "runtime/interpreter/interpreter.h"

typedef struct {
    Method *method;
    bool uses_locks, has_subroutines;
} Translation;

// An instruction's first cell.
typedef struct {
    Operation operation;
    int32_t operand;
} Head;

// The instructions whose operation needs nothing from them.
static const Operation plain_operations[OP_COUNT] = {
    [OP_ACONST_NULL] = DO_PUSH_1,
    [OP_IALOAD] = DO_IALOAD,
    [OP_LALOAD] = DO_LALOAD,
    [OP_FALOAD] = DO_IALOAD,
    [OP_DALOAD] = DO_LALOAD,
    [OP_AALOAD] = DO_AALOAD,
    [OP_BALOAD] = DO_BALOAD,
    [OP_CALOAD] = DO_CALOAD,
    [OP_SALOAD] = DO_SALOAD,
    [OP_IASTORE] = DO_IASTORE,
    [OP_LASTORE] = DO_LASTORE,
    [OP_FASTORE] = DO_IASTORE,
    [OP_DASTORE] = DO_LASTORE,
    [OP_BASTORE] = DO_BASTORE,
    [OP_CASTORE] = DO_SASTORE,
    [OP_SASTORE] = DO_SASTORE,
    [OP_ARRAYLENGTH] = DO_ARRAYLENGTH,
    [OP_ATHROW] = DO_ATHROW,
    [OP_MONITORENTER] = DO_MONITORENTER,
    [OP_MONITOREXIT] = DO_MONITOREXIT,
};

static int32_t local_operand(const Translation *translation, const Instruction *instruction) {
    const Opcode opcode = instruction->opcode;
    if (translation->has_subroutines && (opcode == OP_ALOAD || opcode == OP_ASTORE || opcode == OP_RET))
        return OSR_STACK_GAP + instruction->index;
    return instruction->index - translation->method->max_locals;
}

// `shortest` is followed by its two-byte form.
static Head access_local(const Translation *translation, const Instruction *instruction, Operation shortest) {
    return (Head){shortest + (instruction->length > 1), local_operand(translation, instruction)};
}

static Head push_int(const Instruction *instruction, int32_t bits) {
    return (Head){DO_PUSH_1 + instruction->length - 1, bits};
}

static Head load_constant(const Method *method, const Instruction *instruction, Cell *cell) {
    const Pool *pool = &method->holder->pool;
    switch (pool->tags[instruction->index]) {
    case POOL_INTEGER:
    case POOL_FLOAT: return push_int(instruction, pool->entries[instruction->index].number.i);
    case POOL_LONG:
    case POOL_DOUBLE: cell[1].value = pool->entries[instruction->index].number; return (Head){DO_PUSH_LONG};
    default: return (Head){DO_RESOLVE};
    }
}

static Head make_switch(const Method *method, const Instruction *instruction) {
    const int count = instruction->value;
    SwitchTable *table =
        meta_allocate(method->holder->arena, sizeof(SwitchTable) + ((size_t)(count + 1) * sizeof(SwitchTarget)));
    table->case_count = count;
    for (int i = 0; i < count; i++) {
        const SwitchCase entry = bytecode_switch_case(instruction, i);
        table->targets[i] = (SwitchTarget){.key = entry.key, .distance = entry.target - instruction->bci};
    }
    table->targets[count].distance = instruction->target - instruction->bci;
    return (Head){instruction->opcode == OP_TABLESWITCH ? DO_TABLESWITCH : DO_LOOKUPSWITCH, (int32_t)(intptr_t)table};
}

static Head make_return(const Translation *translation) {
    const Method *method = translation->method;
    const BasicType type = method->result_type;
    if (translation->uses_locks) return (Head){DO_RETURN_SLOWLY};
    if (method->holder == known.Object && method->name == SYMBOL("<init>")) return (Head){DO_RETURN_CONSTRUCTED};
    if (type_widened(type) != type) return (Head){DO_RETURN_NARROW, type};
    return (Head){DO_RETURN + type_slots(type)};
}

static Head translate_instruction(const Translation *translation, const Instruction *instruction, Cell *cell) {
    const Opcode opcode = instruction->opcode;
    const int32_t distance = instruction->target - instruction->bci;
    switch (opcode) {
    case OP_NOP: return (Head){DO_NOP};
    case OP_SIPUSH: return push_int(instruction, instruction->value);
    case OP_FCONST_0 ... OP_FCONST_2: return push_int(instruction, (Value){.f = (float)(opcode - OP_FCONST_0)}.i);
    case OP_LCONST_0 ... OP_LCONST_1: return (Head){DO_PUSH_SMALL_LONG, opcode - OP_LCONST_0};
    case OP_DCONST_0 ... OP_DCONST_1: return (Head){DO_PUSH_SMALL_DOUBLE, opcode - OP_DCONST_0};
    case OP_LDC: return load_constant(translation->method, instruction, cell);
    case OP_ILOAD:
    case OP_FLOAD:
    case OP_ALOAD: return access_local(translation, instruction, DO_LOAD_1);
    case OP_LLOAD:
    case OP_DLOAD: return access_local(translation, instruction, DO_LOAD_LONG_1);
    case OP_ISTORE:
    case OP_FSTORE:
    case OP_ASTORE: return access_local(translation, instruction, DO_STORE_1);
    case OP_LSTORE:
    case OP_DSTORE: return access_local(translation, instruction, DO_STORE_LONG_1);
    case OP_IINC: cell[1].value.i = instruction->value; return (Head){DO_IINC, local_operand(translation, instruction)};
    case OP_POP ... OP_LXOR: return (Head){DO_POP + (opcode - OP_POP)};
    case OP_I2L ... OP_DCMPG: return (Head){DO_I2L + (opcode - OP_I2L)};
    case OP_IFEQ ... OP_GOTO: return (Head){DO_IFEQ + (opcode - OP_IFEQ), distance};
    case OP_IFNULL ... OP_IFNONNULL: return (Head){DO_IFNULL + (opcode - OP_IFNULL), distance};
    case OP_JSR: cell[1].value.j = (intptr_t)(cell + instruction->length) | 1; return (Head){DO_JSR, distance};
    case OP_RET: return (Head){DO_RET, local_operand(translation, instruction)};
    case OP_TABLESWITCH:
    case OP_LOOKUPSWITCH: return make_switch(translation->method, instruction);
    case OP_IRETURN ... OP_RETURN: return make_return(translation);
    case OP_NEWARRAY: return (Head){DO_NEW_ARRAY_2, (int32_t)(intptr_t)known.arrays[instruction->value]};
    default: return (Head){plain_operations[opcode] ? plain_operations[opcode] : DO_RESOLVE};
    }
}

static Translation survey(Method *method) {
    Translation translation = {.method = method, .uses_locks = method->access & ACC_SYNCHRONIZED};
    for (uint32_t bci = 0; bci < method->code_length;) {
        const Instruction instruction = bytecode_decode(method, (int)bci);
        translation.uses_locks |= instruction.opcode == OP_MONITORENTER || instruction.opcode == OP_MONITOREXIT;
        translation.has_subroutines |= instruction.opcode == OP_JSR;
        bci += instruction.length;
    }
    return translation;
}

void interpreter_prepare(Method *method) {
    if (LIKELY(method->cells)) return;
    const Translation translation = survey(method);
    profile_of(method)->has_subroutines = translation.has_subroutines;
    // A zeroed cell is a no-op, which is what must follow an operation that is shorter than its instruction.
    Cell *cells = meta_array(method->holder->arena, Cell, method->code_length);
    for (uint32_t bci = 0; bci < method->code_length;) {
        const Instruction instruction = bytecode_decode(method, (int)bci);
        Cell *cell = &cells[bci];
        const Head head = translate_instruction(&translation, &instruction, cell);
        cell->operand = head.operand;
        atomic_init(&cell->operation, head.operation);
        if (opcode_is_invoke(instruction.opcode) && instruction.length > INVOKE_LENGTH)
            atomic_init(&cell[INVOKE_LENGTH].operation, DO_SKIP2);
        bci += instruction.length;
    }
    Cell *none = NULL;
    atomic_compare_exchange_strong(&method->cells, &none, cells);
}
