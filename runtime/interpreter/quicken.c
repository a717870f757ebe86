// Resolves what an instruction names when it first runs, and rewrites its cells to use the result.
// Racing threads resolve to the same thing, so they may all write.
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"

static void rewrite(Cell *cell, Operation operation, intptr_t operand) {
    cell->operand = (int32_t)operand;
    atomic_store_explicit(&cell->operation, operation, memory_order_release);
}

static Receivers *new_receivers(const Method *method) {
    return meta_array(method->holder->arena, Receivers, 1);
}

static void quicken_constant(const Method *method, const Instruction *instruction, Cell *cell) {
    constant_resolve(method->holder, instruction->index);
    if (exception_pending()) return;
    const bool is_long = method->code[instruction->bci] == OP_LDC2_W;
    rewrite(cell, is_long ? DO_PUSH_LONG_CONSTANT : DO_PUSH_CONSTANT, instruction->index);
}

static void quicken_field(const Method *method, const Instruction *instruction, Cell *cell) {
    static const uint8_t variants[T_COUNT] = {[T_BOOLEAN] = 0, [T_CHAR] = 1, [T_BYTE] = 2,   [T_SHORT] = 3, [T_INT] = 4,
                                              [T_FLOAT] = 4,   [T_LONG] = 5, [T_DOUBLE] = 5, [T_REF] = 6};
    const Opcode opcode = instruction->opcode;
    const Field *field = resolve_field(method, instruction->index, opcode);
    if (!field) return;
    const bool is_put = opcode == OP_PUTFIELD || opcode == OP_PUTSTATIC;
    const int variant = variants[field->type];
    if (is_put && (field->access & ACC_VOLATILE)) {
        rewrite(cell, DO_PUT_VOLATILE, (intptr_t)field);
    } else if (field->access & ACC_STATIC) {
        cell[1].count = field->offset;
        rewrite(cell, (is_put ? DO_PUTSTATIC_BOOLEAN : DO_GETSTATIC_BOOLEAN) + variant, (intptr_t)field->holder);
    } else {
        rewrite(cell, (is_put ? DO_PUTFIELD_BOOLEAN : DO_GETFIELD_BOOLEAN) + variant, field->offset);
    }
}

// The first thread to link a site decides what all of them call.
static void publish_linked_call(Cell *cell, LinkedCall call, bool has_receiver) {
    uint64_t unlinked = 0;
    atomic_compare_exchange_strong(&cell[2].linked_call, &unlinked,
                                   (uintptr_t)call.target | (uint64_t)call.appendix << 32);
    rewrite(cell, DO_INVOKE_LINKED, has_receiver);
}

static void quicken_call_site(Method *method, const Instruction *instruction, Cell *cell) {
    const uintptr_t site = (uintptr_t)&method->code[instruction->bci];
    if (resolution_rethrow_failure(method->holder, site)) return;
    const LinkedCall call = linkage_call_site(method, instruction->bci, instruction->index);
    if (cell_linked_call(cell).target) {
        exception_take();
        // The winner may not have got this far, and coming back here would run the bootstrap method again.
        rewrite(cell, DO_INVOKE_LINKED, false);
    } else if (!call.target) {
        resolution_record_failure(method->holder, site);
    } else if (!resolution_rethrow_failure(method->holder, site)) {
        publish_linked_call(cell, call, false);
    }
}

static void quicken_invoke(const Method *method, const Instruction *instruction, Cell *cell) {
    Class *from = method->holder;
    const Opcode opcode = instruction->opcode;
    Method *target = resolve_method(from, instruction->index, opcode);
    if (!target) return;
    if (method_is_signature_polymorphic(target)) {
        const LinkedCall call = linkage_polymorphic_call(from, instruction->index, target);
        if (call.target) publish_linked_call(cell, call, opcode != OP_INVOKESTATIC);
        return;
    }
    if (opcode == OP_INVOKESTATIC || opcode == OP_INVOKESPECIAL) {
        const bool needs_check = class_is_interface(from) && target->name != SYMBOL("<init>");
        const Operation special = needs_check ? DO_INVOKE_SPECIAL_IN_INTERFACE : DO_INVOKE_SPECIAL;
        rewrite(cell, opcode == OP_INVOKESTATIC ? DO_INVOKE_STATIC : special, (intptr_t)target);
        return;
    }
    Operation operation = target->table_index == NO_TABLE_INDEX ? DO_INVOKE_FINAL : DO_INVOKE_VIRTUAL;
    if (opcode == OP_INVOKEINTERFACE) {
        Class *named = resolve_class(from, from->pool.entries[instruction->index].first);
        if (!named) return;
        cell[4].klass = named;
        operation = DO_INVOKE_INTERFACE;
    }
    cell[2].receivers = new_receivers(method);
    rewrite(cell, operation, (intptr_t)target);
}

static void quicken_class(const Method *method, const Instruction *instruction, Cell *cell) {
    Class *klass = resolve_class(method->holder, instruction->index);
    if (!klass) return;
    switch (instruction->opcode) {
    case OP_NEW:
        if (klass->access & (ACC_ABSTRACT | ACC_INTERFACE))
            throw_new("InstantiationError", "%s", class_external_name(klass));
        else if (klass == known.Class)
            throw_new("IllegalAccessError", "%s", class_external_name(klass));
        else
            rewrite(cell, DO_NEW, (intptr_t)klass);
        break;
    case OP_ANEWARRAY:
        klass = class_array_of(klass);
        if (klass) rewrite(cell, DO_NEW_ARRAY_3, (intptr_t)klass);
        break;
    case OP_MULTIANEWARRAY:
        cell[1].count = instruction->value;
        rewrite(cell, DO_NEW_MULTI_ARRAY, (intptr_t)klass);
        break;
    default:
        cell[2].receivers = new_receivers(method);
        rewrite(cell, instruction->opcode == OP_CHECKCAST ? DO_CHECKCAST : DO_INSTANCEOF, (intptr_t)klass);
    }
}

void interpreter_quicken(Frame *frame) {
    HANDLE_SCOPE;
    Method *method = frame->method;
    Cell *cell = frame->pc;
    const Instruction instruction = bytecode_decode(method, frame_bci(frame));
    switch (instruction.opcode) {
    case OP_LDC: quicken_constant(method, &instruction, cell); break;
    case OP_AASTORE: rewrite(cell, DO_AASTORE, (intptr_t)new_receivers(method)); break;
    case OP_GETSTATIC ... OP_PUTFIELD: quicken_field(method, &instruction, cell); break;
    case OP_INVOKEVIRTUAL ... OP_INVOKEINTERFACE: quicken_invoke(method, &instruction, cell); break;
    case OP_INVOKEDYNAMIC: quicken_call_site(method, &instruction, cell); break;
    case OP_CHECKCAST:
    case OP_INSTANCEOF:
        // Null passes without resolving the class, which need not even exist.
        if (!frame->sp[-1].ref) {
            cell->saw_null = true;
            frame->pc += instruction.length;
            break;
        }
        __attribute__((fallthrough));
    default: quicken_class(method, &instruction, cell);
    }
}
