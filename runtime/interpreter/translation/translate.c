// Translates a method's bytecode into cells, before it first runs.
//
// One pass in the order of the code follows the operand stack, whose depth at each instruction is fixed. Loads,
// constants and dup only push a source. An operation's result goes straight to the local that the next instruction
// would store it in. A comparison fuses with the branch after it, and iinc with a goto. Nothing fuses across a place
// where paths meet.
#include "runtime/bytecode/slot_types.h"
#include "runtime/classes/known.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/classfile/parser.h"
#include "runtime/interpreter/translation/saved_cells.h"
#include "runtime/interpreter/translation/translator.h"

#include <string.h>

enum {
    CONDITION_COUNT = OP_IFLE - OP_IFEQ + 1,
    // No instruction has more cells for each of its bytes, with its label and the writing of what it pushes.
    MOST_CELLS_PER_BYTE = 4,
};

void translator_write(Translator *translator, uint32_t mask) {
    for (uint32_t left = translator->deferred & mask; left; left &= translator->deferred) {
        const int position = __builtin_ctz(left);
        const Source *source = &translator->sources[position];
        const int32_t to = translator_stack_slot(translator, position);
        const bool is_pair = (left >> position & 2) && source[0].slot != NO_SLOT && source[1].slot != NO_SLOT;
        if (is_pair)
            translator_emit(translator, DO_MOVE_TWO, to, source[0].slot, source[1].slot);
        else
            translator_copy(translator, to, *source);
        translator->deferred &= ~((is_pair ? 3U : 1U) << position);
    }
}

static void write_all_but(Translator *translator, int top_slots) {
    translator_write(translator, positions_below(translator->depth - top_slots));
}

// The opcode of the next instruction if that can fuse with this one, and otherwise OP_NOP.
static Opcode next_opcode(const Translator *translator) {
    const int bci = translator->next_bci;
    return translator->places[bci].is_target ? OP_NOP : translator->method->code[bci];
}

// Makes the next instruction the one in hand.
__attribute__((always_inline)) static inline Instruction take_next(Translator *translator) {
    const Instruction next = bytecode_decode(translator->method, translator->next_bci);
    translator->bci = next.bci;
    translator->next_bci += next.length;
    return next;
}

// Locals and constants.

static int32_t local_slot(const Translator *translator, const Instruction *instruction) {
    const Opcode opcode = instruction->opcode;
    if (translator->has_subroutines && (opcode == OP_ALOAD || opcode == OP_ASTORE || opcode == OP_RET))
        return OSR_STACK_GAP + instruction->index;
    return instruction->index - translator->method->max_locals;
}

// Replaces the operands of the last operation with its result.
static void produce(Translator *translator, Cell *cell, int popped, int width) {
    translator_pop(translator, popped);
    if (opcode_has(next_opcode(translator), TRAIT_STORES)) {
        const Instruction store = bytecode_decode(translator->method, translator->next_bci);
        const int32_t local = local_slot(translator, &store);
        if (!translator_readers(translator, local, width)) {
            translator->accumulated = cell->to = local;
            translator->next_bci += store.length;
            return;
        }
    }
    translator->accumulated = cell->to = translator_stack_slot(translator, translator->depth);
    translator->depth += width;
}

static void translate_store(Translator *translator, int32_t local, int width) {
    const Source value = translator_peek(translator, translator->depth - width);
    translator_pop(translator, width);
    translator_write(translator, translator_readers(translator, local, width));
    translator_copy(translator, local, value);
}

static void push_constant(Translator *translator, Value value, int width) {
    translator_push(translator, (Source){NO_SLOT, value}, width);
}

static void translate_ldc(Translator *translator, const Instruction *instruction) {
    const Method *method = translator->method;
    const Pool *pool = &method->holder->pool;
    const int width = method->code[instruction->bci] == OP_LDC2_W ? 2 : 1;
    switch (pool->tags[instruction->index]) {
    case POOL_INTEGER:
    case POOL_FLOAT: push_constant(translator, (Value){.j = pool->entries[instruction->index].number.i}, 1); break;
    case POOL_LONG:
    case POOL_DOUBLE: push_constant(translator, pool->entries[instruction->index].number, 2); break;
    default: produce(translator, translator_emit(translator, DO_RESOLVE, 0, 0, 0), 0, width);
    }
}

// A dup_x1 over a deferred value, as in `this.count++`, has only one value to move.
static void duplicate_under_deferred(Translator *translator) {
    const int position = translator->depth - 2;
    const Source under = translator_peek(translator, position), top = translator_peek(translator, position + 1);
    translator_pop(translator, 2);
    translator_copy(translator, translator_stack_slot(translator, position), top);
    translator->depth++;
    translator_push(translator, under, 1);
    translator_push(translator, translator_peek(translator, position), 1);
}

static void translate_shuffle(Translator *translator, Opcode opcode) {
    static const Operation operations[] = {[OP_DUP_X1] = DO_DUP_X1,
                                           [OP_DUP_X2] = DO_DUP_X2,
                                           [OP_DUP2_X1] = DO_DUP2_X1,
                                           [OP_DUP2_X2] = DO_DUP2_X2,
                                           [OP_SWAP] = DO_SWAP};
    const OpcodeInfo *info = &opcode_info[opcode];
    if (opcode == OP_POP || opcode == OP_POP2) {
        translator_pop(translator, info->pop_count);
    } else if (opcode == OP_DUP || opcode == OP_DUP2) {
        for (int i = 0; i < info->pop_count; i++)
            translator_push(translator, translator_peek(translator, translator->depth - info->pop_count), 1);
    } else if (opcode == OP_DUP_X1 && translator_source(translator, translator->depth - 2)) {
        duplicate_under_deferred(translator);
    } else {
        write_all_but(translator, 0);
        translator_emit(translator, operations[opcode], translator_stack_slot(translator, translator->depth), 0, 0);
        translator->depth += info->push_count - info->pop_count;
    }
}

// Operations on values.

// Whether the source is a constant that fits in an operand. The type is a letter of bytecodes.def.
static bool find_immediate(Source source, char type, int32_t *immediate) {
    if (source.slot != NO_SLOT) return false;
    if (type == 'D') {
        const Value narrow = {.f = (float)source.constant.d};
        *immediate = narrow.i;
        return (Value){.d = narrow.f}.j == source.constant.j;
    }
    *immediate = source.constant.i;
    return type != 'J' || *immediate == source.constant.j;
}

// Appends an operation on the values at two positions.
static Cell *emit_binary(Translator *translator, Operation operation, int left, int right, char right_type) {
    const int32_t a = translator_slot(translator, left);
    int32_t b = 0;
    Form form = FORM_IMMEDIATE;
    if (!find_immediate(translator_peek(translator, right), right_type, &b)) {
        b = translator_slot(translator, right);
        form = b == translator->accumulated && a != b ? FORM_B : FORM_SLOTS;
    }
    if (a == translator->accumulated) form |= FORM_A;
    return translator_emit(translator, operation + form, 0, a, b);
}

// The same for the two values on top, as the instruction takes them.
static Cell *emit_on_top_two(Translator *translator, Operation operation, Opcode opcode) {
    const OpcodeInfo *info = &opcode_info[opcode];
    const int left_width = info->pops[1] == '-' ? 2 : 1;
    const int left = translator->depth - info->pop_count, right = left + left_width;
    const bool commutes = (opcode >= OP_IADD && opcode <= OP_DADD) || (opcode >= OP_IMUL && opcode <= OP_DMUL) ||
                          (opcode >= OP_IAND && opcode <= OP_LXOR);
    const bool swaps = commutes && translator_peek(translator, left).slot == NO_SLOT;
    return emit_binary(translator, operation, swaps ? right : left, swaps ? left : right, info->pops[left_width]);
}

// Appends an operation on the value on top.
static Cell *emit_on_top(Translator *translator, Operation operation, int width) {
    return translator_emit_unary(translator, operation, 0, translator_slot(translator, translator->depth - width));
}

static void translate_unary(Translator *translator, Operation operation, Opcode opcode) {
    const OpcodeInfo *info = &opcode_info[opcode];
    produce(translator, emit_on_top(translator, operation, info->pop_count), info->pop_count, info->push_count);
}

static void translate_binary(Translator *translator, Operation operation, Opcode opcode) {
    const OpcodeInfo *info = &opcode_info[opcode];
    produce(translator, emit_on_top_two(translator, operation, opcode), info->pop_count, info->push_count);
}

static void translate_element_access(Translator *translator, Opcode opcode) {
    static const Operation operations[] = {
        [OP_IALOAD] = DO_IALOAD,   [OP_LALOAD] = DO_LALOAD,   [OP_FALOAD] = DO_IALOAD,   [OP_DALOAD] = DO_LALOAD,
        [OP_AALOAD] = DO_AALOAD,   [OP_BALOAD] = DO_BALOAD,   [OP_CALOAD] = DO_CALOAD,   [OP_SALOAD] = DO_SALOAD,
        [OP_IASTORE] = DO_IASTORE, [OP_LASTORE] = DO_LASTORE, [OP_FASTORE] = DO_IASTORE, [OP_DASTORE] = DO_LASTORE,
        [OP_AASTORE] = DO_AASTORE, [OP_BASTORE] = DO_BASTORE, [OP_CASTORE] = DO_SASTORE, [OP_SASTORE] = DO_SASTORE};
    if (opcode <= OP_SALOAD) {
        translate_binary(translator, operations[opcode], opcode);
        return;
    }
    const int popped = opcode_info[opcode].pop_count, position = translator->depth - popped;
    const int32_t array = translator_slot(translator, position);
    emit_binary(translator, operations[opcode], position + 2, position + 1, 'I')->to = array;
    if (opcode == OP_AASTORE) translator_extend(translator);
    translator_pop(translator, popped);
}

// Fields, calls and objects.

static void translate_field_access(Translator *translator, const Instruction *instruction) {
    const Symbol *descriptor = pool_member_descriptor(&translator->method->holder->pool, instruction->index);
    const int width = type_slots(descriptor_type(descriptor->text[0]));
    switch (instruction->opcode) {
    case OP_GETSTATIC: produce(translator, translator_emit(translator, DO_RESOLVE, 0, 0, 0), 0, width); break;
    case OP_GETFIELD: produce(translator, emit_on_top(translator, DO_RESOLVE, 1), 1, width); break;
    case OP_PUTSTATIC:
        emit_on_top(translator, DO_RESOLVE, width);
        translator_pop(translator, width);
        break;
    default: {
        const int32_t object = translator_slot(translator, translator->depth - width - 1);
        emit_on_top(translator, DO_RESOLVE, width)->to = object;
        translator_pop(translator, width + 1);
    }
    }
}

// The operation moves the first argument itself.
static void translate_invoke(Translator *translator, const Instruction *instruction) {
    const StackEffect effect = bytecode_stack_effect(translator->method, instruction);
    const int first = translator->depth - effect.popped;
    translator_write(translator, positions_below(first) | ~positions_below(first + 1));
    const int32_t to = translator_stack_slot(translator, first);
    translator_emit_unary(translator, DO_RESOLVE, to, translator_slot(translator, first));
    translator_extend(translator);
    translator_pop(translator, effect.popped);
    translator->depth += type_slots(effect.pushed);
    if (effect.pushed != T_VOID) translator->accumulated = to;
}

static void translate_new_multi_array(Translator *translator, int dimensions) {
    write_all_but(translator, 0);
    translator_emit(translator, DO_RESOLVE, translator_stack_slot(translator, translator->depth - dimensions),
                    dimensions, 0);
    translator->depth += 1 - dimensions;
}

static void translate_return(Translator *translator) {
    const Method *method = translator->method;
    const BasicType type = method->result_type;
    const int position = translator->depth - type_slots(type);
    const bool is_narrow = type_widened(type) != type;
    Source result = translator_peek(translator, position);
    if (translator->uses_locks) {
        translator_emit(translator, DO_RETURN_SLOWLY, 0, translator_slot(translator, position), 0);
    } else if (type == T_VOID) {
        const bool constructs = method->holder == known.Object && method->name == SYMBOL("<init>");
        translator_emit(translator, constructs ? DO_RETURN_CONSTRUCTED : DO_RETURN, 0, 0, 0);
    } else if (result.slot == NO_SLOT) {
        if (is_narrow) result.constant.j = type_narrow(type, result.constant.i);
        translator_emit(translator, DO_RETURN_CONSTANT, 0, 0, 0)->constant = result.constant;
    } else if (is_narrow) {
        const int32_t mask = type == T_BOOLEAN ? 1 : (1 << (8 << type_shift(type))) - 1;
        const int32_t sign = type == T_BYTE || type == T_SHORT ? mask / 2 + 1 : 0;
        translator_emit_unary(translator, DO_RETURN_NARROW, sign, result.slot)->b = mask;
    } else {
        translator_emit_unary(translator, DO_RETURN_VALUE, 0, result.slot);
    }
}

// Jumps.

static void set_depth(Place *place, int depth) {
    place->depth = depth;
    place->has_depth = true;
}

// Notes that the cell leads to the instruction's targets, with the operand stack as it is now.
static void add_jump(Translator *translator, Cell *cell, const Instruction *instruction) {
    cell->to = instruction->target;
    vec_push(&translator->jumps, (int32_t)(cell - translator->cells));
    const int count = bytecode_target_count(instruction);
    for (int i = 0; i < count; i++) set_depth(&translator->places[bytecode_target(instruction, i)], translator->depth);
}

static void finish_branch(Translator *translator, Cell *cell, const Instruction *branch, int popped) {
    translator_extend(translator);
    translator_pop(translator, popped);
    add_jump(translator, cell, branch);
}

// `taker` is the instruction that pops the two values: the branch itself, or a comparison before it.
static void translate_branch_on_two(Translator *translator, const Instruction *branch, Operation operation,
                                    Opcode taker) {
    const int popped = opcode_info[taker].pop_count;
    write_all_but(translator, popped);
    finish_branch(translator, emit_on_top_two(translator, operation, taker), branch, popped);
}

// Compares with zero or null.
static void translate_branch_on_one(Translator *translator, const Instruction *branch, Operation operation) {
    write_all_but(translator, 1);
    finish_branch(translator, emit_on_top(translator, operation + FORM_IMMEDIATE, 1), branch, 1);
}

static void translate_comparison(Translator *translator, Opcode opcode) {
    const Opcode next = next_opcode(translator);
    if (next < OP_IFEQ || next > OP_IFLE) {
        translate_binary(translator, operation_after(DO_LCMP, opcode - OP_LCMP), opcode);
        return;
    }
    const Instruction branch = take_next(translator);
    const int row = (opcode - OP_LCMP) * CONDITION_COUNT + (next - OP_IFEQ);
    translate_branch_on_two(translator, &branch, operation_after(DO_IF_LCMPEQ, row), opcode);
}

static void emit_jump(Translator *translator, const Instruction *jump, Operation operation, int32_t a, int32_t b) {
    write_all_but(translator, 0);
    add_jump(translator, translator_emit(translator, operation, 0, a, b), jump);
    translator->is_reachable = false;
}

// Without locks a return cannot throw, so it can take the place of a goto that leads to it.
static void translate_goto(Translator *translator, const Instruction *jump) {
    if (translator->uses_locks || !opcode_has(translator->method->code[jump->target], TRAIT_RETURNS)) {
        emit_jump(translator, jump, DO_GOTO, 0, 0);
        return;
    }
    set_depth(&translator->places[jump->target], translator->depth);
    translate_return(translator);
}

// The operation for an increment of the local and the goto after it.
static Operation loop_operation(const Translator *translator, const Instruction *jump, int32_t local) {
    const int index = translator->places[jump->target].cell;
    if (jump->target > jump->bci || index + LENGTH_IF_ICMPGE > translator->cell_count) return DO_IINC_GOTO;
    const Cell *test = &translator->cells[index];
    if (test->operation == DO_ARRAYLENGTH)
        return test[1].operation == DO_IF_ICMPGE + FORM_B && test[1].a == local ? DO_LOOP_TO_LENGTH : DO_IINC_GOTO;
    if (cell_operation(test) != DO_IF_ICMPGE || test->a != local) return DO_IINC_GOTO;
    return test->operation & FORM_IMMEDIATE ? DO_LOOP_TO_IMMEDIATE : DO_LOOP_TO_SLOT;
}

static void translate_iinc(Translator *translator, int32_t local, int32_t amount) {
    if (next_opcode(translator) == OP_GOTO) {
        const Instruction jump = take_next(translator);
        emit_jump(translator, &jump, loop_operation(translator, &jump, local), local, amount);
        return;
    }
    const uint32_t readers = translator_readers(translator, local, 1);
    if (__builtin_popcount(readers) == 1) {
        const int32_t old_value = translator_stack_slot(translator, __builtin_ctz(readers));
        translator_emit(translator, DO_POST_INCREMENT, old_value, local, amount);
        translator->deferred &= ~readers;
        translator->accumulated = old_value;
        return;
    }
    translator_write(translator, readers);
    translator_emit_unary(translator, DO_IADD + FORM_IMMEDIATE, local, local)->b = amount;
    translator->accumulated = local;
}

static void translate_jsr(Translator *translator, const Instruction *instruction) {
    emit_jump(translator, instruction, DO_JSR, translator_stack_slot(translator, translator->depth), 0);
    set_depth(&translator->places[instruction->target], translator->depth + 1);
}

static void translate_switch(Translator *translator, const Instruction *instruction) {
    write_all_but(translator, 1);
    Cell *cell = emit_on_top(translator, instruction->opcode == OP_TABLESWITCH ? DO_TABLESWITCH : DO_LOOKUPSWITCH, 1);
    translator_pop(translator, 1);
    add_jump(translator, cell, instruction);
}

// The whole method.

static void translate_instruction(Translator *translator, const Instruction *instruction) {
    const Opcode opcode = instruction->opcode;
    const OpcodeInfo *info = &opcode_info[opcode];
    switch (opcode) {
    case OP_NOP: break;
    case OP_ACONST_NULL:
    case OP_SIPUSH:
    case OP_LCONST_0 ... OP_LCONST_1:
        push_constant(translator, (Value){.j = instruction->value}, info->push_count);
        break;
    case OP_FCONST_0 ... OP_FCONST_2:
        push_constant(translator, (Value){.j = (Value){.f = (float)instruction->value}.i}, 1);
        break;
    case OP_DCONST_0 ... OP_DCONST_1: push_constant(translator, (Value){.d = instruction->value}, 2); break;
    case OP_LDC: translate_ldc(translator, instruction); break;
    case OP_ILOAD ... OP_ALOAD:
        translator_push(translator, (Source){local_slot(translator, instruction)}, info->push_count);
        break;
    case OP_ISTORE ... OP_ASTORE:
        translate_store(translator, local_slot(translator, instruction), info->pop_count);
        break;
    case OP_IALOAD ... OP_SALOAD:
    case OP_IASTORE ... OP_SASTORE: translate_element_access(translator, opcode); break;
    case OP_POP ... OP_SWAP: translate_shuffle(translator, opcode); break;
    case OP_IADD ... OP_DREM:
    case OP_ISHL ... OP_LXOR: translate_binary(translator, operation_after(DO_IADD, opcode - OP_IADD), opcode); break;
    case OP_INEG ... OP_DNEG: translate_unary(translator, operation_after(DO_INEG, opcode - OP_INEG), opcode); break;
    case OP_IINC: translate_iinc(translator, local_slot(translator, instruction), instruction->value); break;
    case OP_I2L ... OP_I2S: translate_unary(translator, operation_after(DO_I2L, opcode - OP_I2L), opcode); break;
    case OP_LCMP ... OP_DCMPG: translate_comparison(translator, opcode); break;
    case OP_IFEQ ... OP_IFLE:
        translate_branch_on_one(translator, instruction, operation_after(DO_IF_ICMPEQ, opcode - OP_IFEQ));
        break;
    case OP_IFNULL ... OP_IFNONNULL:
        translate_branch_on_one(translator, instruction, operation_after(DO_IF_LCMPEQ, opcode - OP_IFNULL));
        break;
    // The two on references are followed into the family for longs.
    case OP_IF_ICMPEQ ... OP_IF_ACMPNE:
        translate_branch_on_two(translator, instruction, operation_after(DO_IF_ICMPEQ, opcode - OP_IF_ICMPEQ), opcode);
        break;
    case OP_GOTO: translate_goto(translator, instruction); break;
    case OP_JSR: translate_jsr(translator, instruction); break;
    case OP_RET:
        write_all_but(translator, 0);
        translator_emit(translator, DO_RET, 0, local_slot(translator, instruction), 0);
        break;
    case OP_TABLESWITCH ... OP_LOOKUPSWITCH: translate_switch(translator, instruction); break;
    case OP_IRETURN ... OP_RETURN: translate_return(translator); break;
    case OP_GETSTATIC ... OP_PUTFIELD: translate_field_access(translator, instruction); break;
    case OP_INVOKEVIRTUAL ... OP_INVOKEDYNAMIC: translate_invoke(translator, instruction); break;
    case OP_NEW: produce(translator, translator_emit(translator, DO_RESOLVE, 0, 0, 0), 0, 1); break;
    case OP_NEWARRAY:
        translate_unary(translator, DO_NEW_ARRAY, opcode);
        translator->cells[translator->cell_count - 1].b = META_BITS(known.arrays[instruction->value]);
        break;
    case OP_ANEWARRAY: translate_unary(translator, DO_RESOLVE, opcode); break;
    case OP_MULTIANEWARRAY: translate_new_multi_array(translator, instruction->value); break;
    case OP_ARRAYLENGTH: translate_unary(translator, DO_ARRAYLENGTH, opcode); break;
    case OP_CHECKCAST ... OP_INSTANCEOF: {
        Cell *cell = emit_on_top(translator, DO_RESOLVE, 1);
        translator_extend(translator);
        produce(translator, cell, 1, 1);
        break;
    }
    case OP_ATHROW: emit_on_top(translator, DO_ATHROW, 1); break;
    case OP_MONITORENTER ... OP_MONITOREXIT:
        emit_on_top(translator, operation_after(DO_MONITORENTER, opcode - OP_MONITORENTER), 1);
        translator_pop(translator, 1);
        break;
    default: UNREACHABLE();
    }
    if (!opcode_falls_through(opcode)) translator->is_reachable = false;
}

// Starts a place where paths meet. Its depth is known by now unless only later code jumps to it, or none.
static void enter_place(Translator *translator, Place *place) {
    translator->bci = translator->next_bci;
    if (translator->is_reachable) {
        write_all_but(translator, 0);
    } else {
        const int depth = place->has_depth ? place->depth : slot_types_depth_at(translator->method, translator->bci);
        if (depth < 0) return;
        translator->depth = depth;
        translator->deferred = 0;
        translator->is_reachable = true;
    }
    if (place->needs_label) translator_emit(translator, DO_LABEL, 0, 0, 0);
    place->cell = translator->cell_count;
    translator->accumulated = NO_SLOT;
}

static void mark_target(Place *place, bool needs_label) {
    place->is_target = true;
    place->needs_label |= needs_label;
}

static void survey(Translator *translator) {
    const Method *method = translator->method;
    Place *places = translator->places;
    translator->uses_locks = method->access & ACC_SYNCHRONIZED;
    for (int bci = 0; bci < (int)method->code_length;) {
        const Opcode opcode = method->code[bci];
        const OperandFormat format = opcode_info[opcode].format;
        translator->uses_locks |= opcode == OP_MONITORENTER || opcode == OP_MONITOREXIT;
        if (format != FORMAT_BRANCH && format < FORMAT_FAR_BRANCH) {
            bci += opcode_info[opcode].length;
            continue;
        }
        const Instruction instruction = bytecode_decode(method, bci);
        const int count = bytecode_target_count(&instruction);
        for (int i = 0; i < count; i++) {
            const int target = bytecode_target(&instruction, i);
            mark_target(&places[target], target <= bci);
        }
        bci += instruction.length;
        if (instruction.opcode != OP_JSR) continue;
        translator->has_subroutines = true;
        mark_target(&places[bci], true);
    }
    // Verification by inference skips code that cannot be reached, so such a handler could hold anything.
    const bool is_all_verified = method->holder->major_version >= VERSION_JAVA_7;
    for (int i = 0; i < method->handler_count; i++) {
        mark_target(&places[method->handlers[i].handler], true);
        if (is_all_verified) set_depth(&places[method->handlers[i].handler], 1);
    }
    // Nothing fuses with what lies past the end.
    places[method->code_length].is_target = true;
}

Translator translator_run(Method *method, int end) {
    const size_t most_cells = MOST_CELLS_PER_BYTE * method->code_length + 1;
    Translator translator = {.method = method,
                             .places = memory_zeroed((method->code_length + 1) * sizeof(Place)),
                             .is_reachable = true,
                             .cells = memory_resize(NULL, most_cells * (sizeof(Cell) + sizeof(CellNote)))};
    translator.notes = (CellNote *)(translator.cells + most_cells);
    survey(&translator);
    translator.first_operand = OSR_STACK_GAP + (translator.has_subroutines ? method->max_locals : 0);
    translator_emit(&translator, DO_LABEL, 0, 0, translator.has_subroutines);
    while (translator.next_bci < (int)method->code_length) {
        Place *place = &translator.places[translator.next_bci];
        if (place->is_target) enter_place(&translator, place);
        if (translator.next_bci >= end) break;
        const Instruction instruction = take_next(&translator);
        if (translator.is_reachable) translate_instruction(&translator, &instruction);
    }
    return translator;
}

void translator_free(Translator *translator) {
    free(translator->places);
    free(translator->cells);
    vec_free(&translator->jumps);
}

static int32_t distance_to(const Translator *translator, int32_t from, int bci) {
    return (translator->places[bci].cell - from) * (int32_t)sizeof(Cell);
}

static SwitchTable *make_switch_table(const Translator *translator, int32_t from) {
    const Instruction instruction = bytecode_decode(translator->method, translator->cells[from].bci);
    const int count = instruction.value;
    SwitchTable *table = meta_allocate(translator->method->holder->arena,
                                       sizeof(SwitchTable) + ((size_t)(count + 1) * sizeof(SwitchTarget)));
    table->case_count = count;
    for (int i = 0; i < count; i++) {
        const SwitchCase entry = bytecode_switch_case(&instruction, i);
        table->targets[i] = (SwitchTarget){.key = entry.key, .distance = distance_to(translator, from, entry.target)};
    }
    table->targets[count].distance = distance_to(translator, from, instruction.target);
    return table;
}

static Cell *translate(Method *method) {
    Translator translator = translator_run(method, (int)method->code_length);
    VEC_EACH (index, &translator.jumps) {
        Cell *jump = &translator.cells[*index];
        jump->to = distance_to(&translator, *index, jump->to);
        if (opcode_is_switch(method->code[jump->bci])) jump->b = META_BITS(make_switch_table(&translator, *index));
    }
    const int count = translator.cells->a = translator.cell_count;
    Cell *cells = meta_allocate(method->holder->arena, count * (sizeof(Cell) + sizeof(CellNote)));
    memcpy(cells, translator.cells, count * sizeof(Cell));
    memcpy(cells + count, translator.notes, count * sizeof(CellNote));
    translator_free(&translator);
    saved_cells_add(method, cells);
    return cells;
}

void interpreter_translate(Method *method) {
    Cell *cells = saved_cells_restore(method) ?: translate(method), *none = NULL;
    atomic_compare_exchange_strong(&method->cells, &none, cells);
}
