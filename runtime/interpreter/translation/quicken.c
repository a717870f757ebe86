// Resolves what an instruction names when it first runs, and rewrites its cells to use the result.
// Racing threads resolve to the same thing, so they may all write.
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"

// The cell keeps its form.
static void rewrite(Cell *cell, Operation operation) {
    atomic_store_explicit(&cell->operation, operation + cell->operation % FORM_COUNT, memory_order_release);
}

static void rewrite_with(Cell *cell, Operation operation, intptr_t b) {
    cell->b = (int32_t)b;
    rewrite(cell, operation);
}

// The member of a family that has an operation for each type of field.
static Operation for_field_type(Operation first, BasicType type) {
    static const uint8_t rows[T_COUNT] = {[T_BOOLEAN] = 0, [T_CHAR] = 1, [T_BYTE] = 2,   [T_SHORT] = 3, [T_INT] = 4,
                                          [T_FLOAT] = 4,   [T_LONG] = 5, [T_DOUBLE] = 5, [T_REF] = 6};
    return operation_after(first, rows[type]);
}

static void quicken_constant(const Method *method, const Instruction *instruction, Cell *cell) {
    constant_resolve(method->holder, instruction->index);
    if (!exception_pending()) rewrite_with(cell, DO_POOL_CONSTANT, instruction->index);
}

static void quicken_field(const Method *method, const Instruction *instruction, Cell *cell) {
    static const Operation families[] = {DO_GETSTATIC_BOOLEAN, DO_PUTSTATIC_BOOLEAN, DO_GETFIELD_BOOLEAN,
                                         DO_PUTFIELD_BOOLEAN};
    const Opcode opcode = instruction->opcode;
    const Field *field = resolve_field(method, instruction->index, opcode);
    if (!field) return;
    if ((opcode == OP_PUTFIELD || opcode == OP_PUTSTATIC) && (field->access & ACC_VOLATILE)) {
        rewrite_with(cell, DO_PUT_VOLATILE, (intptr_t)field);
        return;
    }
    if (opcode == OP_GETSTATIC) cell->a = META_BITS(field->holder);
    if (opcode == OP_PUTSTATIC) cell->to = META_BITS(field->holder);
    rewrite_with(cell, for_field_type(families[opcode - OP_GETSTATIC], field->type), field->offset);
}

// The first thread to set a call's target decides for all of them. Returns whether that was this one.
static bool set_target(Cell *cell, CallTarget target) {
    CallTarget none = {0};
    return atomic_compare_exchange_strong(&cell[1].target, &none, target);
}

static void publish_linked_call(Cell *cell, LinkedCall call, bool has_receiver) {
    set_target(cell, (CallTarget){.method = META_BITS(call.target), .appendix = call.appendix});
    cell[1].has_receiver = has_receiver;
    rewrite(cell, DO_INVOKE_LINKED);
}

// The appendix, with no method, of a call site that has failed to link. It races with the targets of other threads.
#define LINKAGE_FAILED UINT32_MAX

// Returns false if the error that it leaves pending is the one to throw.
static bool link_call_site(Method *method, const Instruction *instruction, Cell *cell, uintptr_t site) {
    const LinkedCall call = linkage_call_site(method->holder, instruction->index);
    if (call.target) {
        set_target(cell, (CallTarget){.method = META_BITS(call.target), .appendix = call.appendix});
        return true;
    }
    resolution_record_failure(method->holder, site);
    if (!exception_pending_is(known.LinkageError)) return cell_call_target(cell).method != 0;
    return !set_target(cell, (CallTarget){.appendix = LINKAGE_FAILED});
}

static void quicken_call_site(Method *method, const Instruction *instruction, Cell *cell) {
    const uintptr_t site = (uintptr_t)&method->code[instruction->bci];
    const CallTarget settled = cell_call_target(cell);
    if (!settled.method && !settled.appendix && !link_call_site(method, instruction, cell, site)) return;
    exception_take();
    if (cell_call_target(cell).method) {
        rewrite(cell, DO_INVOKE_LINKED);
    } else {
        resolution_rethrow_failure(method->holder, site);
    }
}

// The field that the method does nothing but return, or NULL.
static const Field *returned_field(const Method *method) {
    enum { GETTER_LENGTH = 5 };
    const uint8_t *code = method->code;
    if (method->code_length != GETTER_LENGTH || code[0] != OP_ALOAD_0 || code[1] != OP_GETFIELD ||
        code[4] < OP_IRETURN || code[4] > OP_ARETURN || method->kind != METHOD_BYTECODE ||
        (method->access & ACC_SYNCHRONIZED) || (method->hints & HINT_INTRINSIC))
        return NULL;
    const Field *field = resolve_field_quietly(method, read_u16(code + 2), OP_GETFIELD);
    return field && field->type == method->result_type && field->offset <= UINT16_MAX ? field : NULL;
}

// Keeps what the first class of receiver selects in the cell. This runs again when another class comes.
static void quicken_virtual_call(Frame *frame, Method *resolved, const Class *interface) {
    Cell *cell = frame->pc;
    const Object *receiver = frame_slot(frame, cell->a)->ref;
    Operation operation = DO_INVOKE_VIRTUAL;
    if (receiver) {
        const Class *klass = object_class(receiver);
        const Method *selected =
            !interface || class_find_supertype(klass, interface) ? method_select(klass, resolved) : NULL;
        if (selected && set_target(cell, (CallTarget){META_BITS(selected), {receiver->layout}})) {
            const Field *field = returned_field(selected);
            if (field) cell[1].getter_offset = field->offset;
            if (field) operation = for_field_type(DO_INVOKE_GETTER_BOOLEAN, field->type);
        } else if (cell_call_target(cell).receiver_class != receiver->layout) {
            profile_add_receivers(frame->method, cell, resolved, interface);
        }
    }
    if (operation != DO_INVOKE_VIRTUAL || cell_operation(cell) == DO_RESOLVE) rewrite(cell, operation);
}

static Operation direct_call_operation(const Class *from, const Method *target) {
    if (method_is_static(target)) {
        const bool is_sqrt = target->name == SYMBOL("sqrt") && target->holder->name == SYMBOL("java/lang/Math");
        return is_sqrt ? DO_INVOKE_SQRT : DO_INVOKE_STATIC;
    }
    if (target->name == SYMBOL("<init>"))
        return target->holder == known.Object ? DO_INVOKE_OBJECT_INIT : DO_INVOKE_SPECIAL;
    return class_is_interface(from) ? DO_INVOKE_SPECIAL_IN_INTERFACE : DO_INVOKE_SPECIAL;
}

static void quicken_invoke(Frame *frame, const Instruction *instruction) {
    Class *from = frame->method->holder;
    Cell *cell = frame->pc;
    const Opcode opcode = instruction->opcode;
    Method *target = resolve_method(from, instruction->index, opcode);
    if (!target) return;
    if (method_is_signature_polymorphic(target)) {
        const LinkedCall call = linkage_polymorphic_call(from, instruction->index, target);
        if (call.target) publish_linked_call(cell, call, opcode != OP_INVOKESTATIC);
    } else if (opcode == OP_INVOKESTATIC || opcode == OP_INVOKESPECIAL) {
        const Operation operation = direct_call_operation(from, target);
        if (operation == DO_INVOKE_SQRT && !class_initialize(target->holder)) return;
        set_target(cell, (CallTarget){META_BITS(target)});
        rewrite(cell, operation);
    } else if (opcode == OP_INVOKEVIRTUAL) {
        quicken_virtual_call(frame, target, NULL);
    } else {
        const Class *named = resolve_class(from, from->pool.entries[instruction->index].first);
        if (named) quicken_virtual_call(frame, target, named);
    }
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
            rewrite_with(cell, DO_NEW, (intptr_t)klass);
        break;
    case OP_ANEWARRAY:
        klass = class_array_of(klass);
        if (klass) rewrite_with(cell, DO_NEW_ARRAY, (intptr_t)klass);
        break;
    case OP_MULTIANEWARRAY: rewrite_with(cell, DO_NEW_MULTI_ARRAY, (intptr_t)klass); break;
    default: rewrite_with(cell, instruction->opcode == OP_CHECKCAST ? DO_CHECKCAST : DO_INSTANCEOF, (intptr_t)klass);
    }
}

void interpreter_quicken(Frame *frame) {
    HANDLE_SCOPE;
    Method *method = frame->method;
    Cell *cell = frame->pc;
    const Instruction instruction = bytecode_decode(method, frame_bci(frame));
    switch (instruction.opcode) {
    case OP_LDC: quicken_constant(method, &instruction, cell); break;
    case OP_GETSTATIC ... OP_PUTFIELD: quicken_field(method, &instruction, cell); break;
    case OP_INVOKEVIRTUAL ... OP_INVOKEINTERFACE: quicken_invoke(frame, &instruction); break;
    case OP_INVOKEDYNAMIC: quicken_call_site(method, &instruction, cell); break;
    case OP_CHECKCAST:
    case OP_INSTANCEOF:
        // Null passes without resolving the class, which need not even exist.
        if (!frame_slot(frame, cell->a)->ref) {
            cell[1].saw_null = true;
            if (cell_operation(cell) == DO_RESOLVE) rewrite(cell, DO_UNRESOLVED_TEST);
            break;
        }
        __attribute__((fallthrough));
    default: quicken_class(method, &instruction, cell);
    }
}
