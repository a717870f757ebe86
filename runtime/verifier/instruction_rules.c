// The type rules of instructions (JVMS 4.10.1.9). Most need no more than their row of bytecodes.def.
#include "runtime/classfile/descriptor.h"
#include "runtime/classfile/parser.h"
#include "runtime/classfile/syntax.h"
#include "runtime/verifier/checker.h"

#include <string.h>

// The table's A is T_REF, which is VT_ANY_REFERENCE.
static void apply_table(Checker *checker, const OpcodeInfo *info) {
    for (int i = info->pop_count - 1; i >= 0; i--)
        if (info->pops[i] != '-') type_frame_pop(checker, bytecode_slot_type(info->pops[i]));
    if (info->push_count) type_frame_push(checker, bytecode_slot_type(info->pushes[0]));
}

static void pop_object(Checker *checker) {
    type_frame_pop(checker, VT_CLASS("java/lang/Object"));
}

// T_VOID asks for an array of anything.
static VerifyType pop_array(Checker *checker, const Instruction *instruction, BasicType element) {
    VerifyType array = type_frame_pop(checker, VT_ANY_REFERENCE);
    if (array == VT_NULL) return array;
    if (vt_is_array(array)) {
        BasicType actual = descriptor_type(vt_name(array)->text[1]);
        if (element == T_VOID || actual == element || (element == T_BYTE && actual == T_BOOLEAN)) return array;
    }
    checker_reject(checker, "Bad type on operand stack in %s", opcode_name(instruction->opcode));
}

static void check_element_access(Checker *checker, const Instruction *instruction) {
    BasicType element = instruction->value;
    bool is_load = opcode_info[instruction->opcode].push_count > 0;
    if (!is_load) type_frame_pop(checker, element == T_REF ? VT_CLASS("java/lang/Object") : type_widened(element));
    type_frame_pop(checker, T_INT);
    VerifyType array = pop_array(checker, instruction, element);
    if (!is_load) return;
    if (element != T_REF)
        type_frame_push(checker, type_widened(element));
    else
        type_frame_push(checker, array == VT_NULL ? VT_NULL : vt_of_descriptor(checker, vt_name(array)->text + 1));
}

static void check_return(Checker *checker, const OpcodeInfo *info) {
    if (!info->pop_count) {
        if (checker->result_type != VT_TOP) checker_reject(checker, "Method expects a return value");
        if (checker->is_this_uninitialized)
            checker_reject(checker, "Constructor must call super() or this() before return");
        return;
    }
    VerifyType value = type_frame_pop(checker, bytecode_slot_type(info->pops[0]));
    if (checker->result_type == VT_TOP) checker_reject(checker, "Method does not expect a return value");
    if (!vt_is_assignable(checker, value, checker->result_type))
        checker_reject_type(checker, "Bad return type", value, checker->result_type);
}

static VerifyType constant_type(Checker *checker, int index) {
    uint32_t loadable = 1 << POOL_INTEGER | 1 << POOL_FLOAT | 1 << POOL_LONG | 1 << POOL_DOUBLE | 1 << POOL_STRING |
                        1 << POOL_CLASS | 1 << POOL_METHOD_HANDLE | 1 << POOL_METHOD_TYPE | 1 << POOL_DYNAMIC;
    switch (vt_check_pool_entry(checker, index, loadable)) {
    case POOL_INTEGER: return T_INT;
    case POOL_FLOAT: return T_FLOAT;
    case POOL_LONG: return T_LONG;
    case POOL_DOUBLE: return T_DOUBLE;
    case POOL_STRING: return VT_CLASS("java/lang/String");
    case POOL_CLASS: return VT_CLASS("java/lang/Class");
    case POOL_METHOD_HANDLE: return VT_CLASS("java/lang/invoke/MethodHandle");
    case POOL_METHOD_TYPE: return VT_CLASS("java/lang/invoke/MethodType");
    default: return vt_member_signature(checker, index)->result;
    }
}

static void check_constant(Checker *checker, const Instruction *instruction) {
    VerifyType type = constant_type(checker, instruction->index);
    if (vt_is_wide(type) != (checker->method->code[instruction->bci] == OP_LDC2_W))
        checker_reject(checker, "Illegal type at constant pool entry %d in class %s", instruction->index,
                       checker->klass->name->text);
    type_frame_push(checker, type);
}

static void check_switch(Checker *checker, const Instruction *instruction) {
    if (checker->klass->major_version < VERSION_JAVA_7)
        for (const uint8_t *padding = checker->method->code + instruction->bci + 1; padding < instruction->table;)
            if (*padding++) checker_reject(checker, "Nonzero padding byte in lookupswitch or tableswitch");
    for (int i = 1; i < instruction->value; i++)
        if (bytecode_switch_case(instruction, i - 1).key >= bytecode_switch_case(instruction, i).key)
            checker_reject(checker, "Bad lookupswitch instruction");
    type_frame_pop(checker, T_INT);
}

static void check_new(Checker *checker, const Instruction *instruction) {
    if (vt_is_array(vt_of_class_entry(checker, instruction->index))) checker_reject(checker, "Illegal new instruction");
    // An object from an earlier trip through here must not become initialized along with this one.
    VerifyType type = VT_UNINITIALIZED + instruction->bci;
    for (int i = 0; i < checker->depth; i++)
        if (checker->stack[i] == type) checker_reject(checker, "Uninitialized object exists on the stack");
    type_frame_replace(checker, type, VT_TOP);
    type_frame_push(checker, type);
}

static int dimensions_of(VerifyType type) {
    return (int)strspn(vt_name(type)->text, "[");
}

static VerifyType primitive_array(Checker *checker, int element) {
    if (element < T_BOOLEAN || element > T_LONG) checker_reject(checker, "Illegal primitive array type");
    return vt_named(symbol_intern((char[]){'[', type_letter(element)}, 2));
}

static VerifyType array_of(Checker *checker, VerifyType component) {
    if (dimensions_of(component) >= MAX_ARRAY_DIMENSIONS)
        checker_reject(checker, "Illegal anewarray instruction, array has more than 255 dimensions");
    SCOPED_TEXT(name);
    text_printf(&name, vt_is_array(component) ? "[%s" : "[L%s;", vt_name(component)->text);
    return vt_named(symbol_hold(&checker->symbols, name.bytes, name.length));
}

static void check_new_array(Checker *checker, const Instruction *instruction) {
    VerifyType array;
    int lengths = 1;
    if (instruction->opcode == OP_NEWARRAY) {
        array = primitive_array(checker, instruction->value);
    } else if (instruction->opcode == OP_ANEWARRAY) {
        array = array_of(checker, vt_of_class_entry(checker, instruction->index));
    } else {
        array = vt_of_class_entry(checker, instruction->index);
        lengths = instruction->value;
        if (lengths == 0 || lengths > dimensions_of(array))
            checker_reject(checker, "Illegal dimension in multianewarray instruction: %d", lengths);
    }
    for (int i = 0; i < lengths; i++) type_frame_pop(checker, T_INT);
    type_frame_push(checker, array);
}

static void check_by_opcode(Checker *checker, const Instruction *instruction) {
    switch (instruction->opcode) {
    case OP_ACONST_NULL: type_frame_push(checker, VT_NULL); break;
    case OP_LDC: check_constant(checker, instruction); break;
    case OP_IINC: type_frame_load(checker, instruction->index, T_INT); break;
    case OP_JSR:
    case OP_RET: checker_reject(checker, "Bad instruction: subroutines cannot be type checked");
    case OP_TABLESWITCH:
    case OP_LOOKUPSWITCH: check_switch(checker, instruction); break;
    case OP_GETSTATIC ... OP_PUTFIELD: rules_check_field_access(checker, instruction); break;
    case OP_INVOKEVIRTUAL ... OP_INVOKEDYNAMIC: rules_check_invoke(checker, instruction); break;
    case OP_NEW: check_new(checker, instruction); break;
    case OP_NEWARRAY:
    case OP_ANEWARRAY:
    case OP_MULTIANEWARRAY: check_new_array(checker, instruction); break;
    case OP_ARRAYLENGTH:
        pop_array(checker, instruction, T_VOID);
        type_frame_push(checker, T_INT);
        break;
    case OP_ATHROW: type_frame_pop(checker, VT_CLASS("java/lang/Throwable")); break;
    case OP_CHECKCAST:
    case OP_INSTANCEOF: {
        VerifyType type = vt_of_class_entry(checker, instruction->index);
        pop_object(checker);
        type_frame_push(checker, instruction->opcode == OP_CHECKCAST ? type : T_INT);
        break;
    }
    default: apply_table(checker, &opcode_info[instruction->opcode]);
    }
}

void rules_check_instruction(Checker *checker, const Instruction *instruction) {
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    if (info->traits & TRAIT_LOADS)
        type_frame_push(checker, type_frame_load(checker, instruction->index, bytecode_slot_type(info->pushes[0])));
    else if (info->traits & TRAIT_STORES)
        type_frame_store(checker, instruction->index, type_frame_pop(checker, bytecode_slot_type(info->pops[0])));
    else if (info->traits & TRAIT_SHUFFLES)
        type_frame_shuffle(checker, instruction->opcode);
    else if (info->traits & TRAIT_INDEXES)
        check_element_access(checker, instruction);
    else if (info->traits & TRAIT_RETURNS)
        check_return(checker, info);
    else
        check_by_opcode(checker, instruction);
    for (int i = 0, count = bytecode_target_count(instruction); i < count; i++)
        type_frame_match(checker, bytecode_target(instruction, i), checker->stack, checker->depth,
                         "Inconsistent stackmap frames at branch target");
}
