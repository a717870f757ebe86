// Parameters, returns, calls, and the operations that have a slow path: polls and allocations.
#include "base/flags.h"
#include "jit/tier1/allocation/conventions.h"
#include "jit/tier1/emit/emitter.h"
#include "runtime/classes/class.h"
#include "runtime/code/slow_paths.h"
#include "runtime/threads/thread.h"

#define KEPT_BY_C (REGISTER_BIT(RBX) | REGISTER_BIT(R12) | REGISTER_BIT(R13) | REGISTER_BIT(R14) | REGISTER_BIT(R15))
#define THREAD_FIELD(field) in_area(FROM_THREAD, offsetof(Thread, field), sizeof(int64_t))

static Operand thread_element(Operand array, int index, int size) {
    array.value += index * (int64_t)sizeof(Value);
    return resized(array, size);
}

// A caller or callee leaves anything in the upper half of an int.
static void clear_upper_half(Emitter *emitter, NodeId id, Register reg) {
    if (ir_type(emitter->graph, id) == T_INT && emitter->regs->lifetimes->nodes[id].is_needed)
        ASM(emitter->as, MOV, in_register(reg, 4), in_register(reg, 4));
}

static Operand parameter_place(const Graph *graph, NodeId id) {
    Arguments arguments = arguments_start(IR_CALL);
    Register reg = arguments_next(&arguments, T_LONG);
    int overflows = 0, size = value_size(ir_type(graph, id));
    for (int64_t i = 0; i <= ir_node(graph, id)->constant; i++) {
        reg = arguments_next(&arguments, graph->parameters.items[i]);
        overflows += !reg;
    }
    return reg ? in_register(reg, size) : thread_element(THREAD_FIELD(overflow_arguments), overflows - 1, size);
}

void emit_entry(Emitter *emitter) {
    IR_EACH_NODE (id, emitter->graph, ENTRY_BLOCK) {
        if (ir_op(emitter->graph, id) != IR_PARAMETER || !emitter->regs->lifetimes->nodes[id].is_needed) continue;
        Operand place = parameter_place(emitter->graph, id);
        if (place.kind != OPERAND_REGISTER) continue;
        if (place.base == SCRATCH_STAND_IN) asm_move(emitter->as, place, scratch(8));
        clear_upper_half(emitter, id, place.base);
        regs_hold(emitter->regs, place.base, id, false);
    }
}

void emit_parameter(Emitter *emitter, NodeId id) {
    Allocator *regs = emitter->regs;
    if (!regs->lifetimes->nodes[id].is_needed) return;
    Operand place = parameter_place(emitter->graph, id);
    // An earlier one from memory may have pushed it out of its register.
    if (place.kind == OPERAND_REGISTER) place = regs_find(regs, id);
    if (place.kind == OPERAND_REGISTER) {
        regs_forget(regs, REGISTER_BIT(place.base));
        regs_define_in(regs, place.base);
    } else {
        asm_move(emitter->as, regs_define(regs), place);
    }
}

// Returns the registers that the inputs are in.
static RegisterSet pass_inputs(Emitter *emitter, NodeId id) {
    const Node *node = ir_node(emitter->graph, id);
    Arguments arguments = arguments_start(node->op);
    MoveList moves = {0};
    RegisterSet used = 0;
    for (uint32_t i = 0, overflows = 0; i < node->input_count; i++) {
        NodeId input = input_of(emitter, id, i);
        BasicType type = ir_type(emitter->graph, input);
        Register reg = arguments_next(&arguments, type);
        CHECK(reg || node->op == IR_CALL);
        Operand to = reg ? in_register(reg, value_size(type))
                         : thread_element(THREAD_FIELD(overflow_arguments), (int)overflows++, value_size(type));
        vec_push(&moves, (Move){to, regs_find(emitter->regs, input)});
        used |= REGISTER_BIT(reg);
    }
    moves_emit(emitter->as, &moves);
    return used;
}

void emit_return(Emitter *emitter, NodeId id) {
    pass_inputs(emitter, id);
    ASM_BARE(emitter->as, LEAVE);
    ASM_BARE(emitter->as, RET);
}

static void call_c(Assembler *as, int64_t function) {
    asm_move(as, scratch(8), linked_address(function));
    ASM(as, CALL, scratch(8));
}

void emit_call(Emitter *emitter, NodeId id) {
    Assembler *as = emitter->as;
    const Node *node = ir_node(emitter->graph, id);
    RegisterSet clobbered = node->op == IR_CALL ? ALL_REGISTERS : ~KEPT_BY_C;
    regs_save(emitter->regs, clobbered);
    RegisterSet used = pass_inputs(emitter, id);
    regs_forget(emitter->regs, clobbered);
    if (node->op == IR_CALL) {
        if (used & REGISTER_BIT(SCRATCH_STAND_IN)) asm_move(as, scratch(8), in_register(SCRATCH_STAND_IN, 8));
        ASM(as, CALL, in_memory(R12, offsetof(Method, entry), sizeof(void *)));
        emit_site(emitter, id);
    } else if (node->op == IR_COPY) {
        ASM(as, ADD, in_register(RDI, 8), in_register(RAX, 8));
        ASM(as, ADD, in_register(RSI, 8), in_register(RCX, 8));
        asm_call_linked(as, LINK_memmove);
    } else {
        call_c(as, node->constant);
    }
    if (node->type)
        clear_upper_half(emitter, id, regs_define_in(emitter->regs, type_is_floating(node->type) ? XMM0 : RAX).base);
}

// Every register but the scratch keeps its value.
static void call_slow_path(Emitter *emitter, NodeId id, const void *function, const Operand *arguments, int count) {
    Assembler *as = emitter->as;
    for (int i = 0; i < count; i++) {
        Operand argument = arguments[i];
        if (argument.size == 4) {
            ASM(as, MOVSXD, scratch(8), argument);
            argument = scratch(8);
        }
        asm_move(as, thread_element(THREAD_FIELD(registers.integers), i, 8), argument);
    }
    asm_move(as, scratch(8), linked_address((intptr_t)function));
    asm_call_linked(as, LINK_stub_slow_call_in_place);
    emit_site(emitter, id);
}

void emit_slow_call(Emitter *emitter, NodeId id) {
    const Node *node = ir_node(emitter->graph, id);
    Operand arguments[4];
    CHECK(node->input_count <= COUNT_OF(arguments));
    for (uint32_t i = 0; i < node->input_count; i++) arguments[i] = regs_find(emitter->regs, input_of(emitter, id, i));
    call_slow_path(emitter, id, (const void *)node->constant, arguments, (int)node->input_count);
}

void emit_poll(Emitter *emitter, NodeId id) {
    Assembler *as = emitter->as;
    ASM(as, CMP, in_register(RSP, 8), THREAD_FIELD(poll_limit));
    JumpId slow = asm_jump(as, IF_BELOW), sample = slow;
    // Counted polls take the place of the sampler's timer, so that runs repeat.
    if (!flags.BackgroundCompilation) {
        ASM(as, SUB, resized(THREAD_FIELD(polls_until_sample), 4), immediate(1));
        sample = asm_jump(as, IF_SIGN);
    }
    Place resume = asm_enter_cold(as);
    asm_bind(as, slow, asm_here(as));
    asm_bind(as, sample, asm_here(as));
    call_slow_path(emitter, id, slow_poll, NULL, 0);
    asm_bind(as, asm_jump(as, ALWAYS), resume);
    asm_leave_cold(as, resume);
}

// Leaves the end of the new object in the scratch register. Returns whether it has added a jump to the slow path.
static bool add_size(Emitter *emitter, const Node *node, Operand object, Operand length, JumpId *too_long) {
    Assembler *as = emitter->as;
    if (node->op == IR_NEW_INSTANCE) {
        ASM(as, LEA, scratch(8), in_memory(object.base, node->aux, 8));
        return false;
    }
    int shift = type_shift(node->mode);
    int64_t max_length = (int64_t)(HEAP_INLINE_ALLOCATION_LIMIT - sizeof(Array)) >> shift;
    if (length.kind == OPERAND_IMMEDIATE) {
        size_t size = align_up(sizeof(Array) + ((size_t)MIN(length.value, max_length) << shift), OBJECT_ALIGNMENT);
        ASM(as, LEA, scratch(8), in_memory(object.base, (int64_t)size, 8));
        if (length.value > max_length) *too_long = asm_jump(as, ALWAYS);
        return length.value > max_length;
    }
    ASM(as, CMP, length, immediate(max_length));
    *too_long = asm_jump(as, IF_ABOVE);
    Operand end = in_memory(object.base, sizeof(Array) + OBJECT_ALIGNMENT - 1, 8);
    end.index = length.base;
    end.shift = (uint8_t)shift;
    ASM(as, LEA, scratch(8), end);
    ASM(as, AND, scratch(8), immediate(-OBJECT_ALIGNMENT));
    return true;
}

static Operand immediate_or_register(Emitter *emitter, NodeId id) {
    return is_number(emitter->graph, id) ? regs_find(emitter->regs, id) : regs_use(emitter->regs, id);
}

void emit_allocation(Emitter *emitter, NodeId id) {
    Assembler *as = emitter->as;
    const Node *node = ir_node(emitter->graph, id);
    bool is_array = node->op == IR_NEW_ARRAY;
    Operand klass =
        is_array ? immediate_or_register(emitter, input_of(emitter, id, 0)) : linked_address(node->constant);
    Operand length = is_array ? immediate_or_register(emitter, input_of(emitter, id, 1)) : immediate(0);
    Operand object = regs_define(emitter->regs);
    asm_move(as, object, THREAD_FIELD(tlab.top));
    JumpId too_long = 0;
    bool may_be_too_long = add_size(emitter, node, object, length, &too_long);
    ASM(as, CMP, scratch(8), THREAD_FIELD(tlab.end));
    JumpId no_room = asm_jump(as, IF_ABOVE);
    asm_move(as, THREAD_FIELD(tlab.top), scratch(8));
    asm_move(as, in_memory(object.base, offsetof(Object, layout), 4), klass);
    if (is_array) asm_move(as, in_memory(object.base, offsetof(Array, length), 4), length);

    Place resume = asm_enter_cold(as);
    asm_bind(as, no_room, asm_here(as));
    if (may_be_too_long) asm_bind(as, too_long, asm_here(as));
    const void *slow_path = is_array ? (const void *)slow_new_array : (const void *)slow_new_instance;
    call_slow_path(emitter, id, slow_path, (Operand[]){klass, length}, 1 + is_array);
    asm_move(as, object, THREAD_FIELD(slow_result));
    asm_bind(as, asm_jump(as, ALWAYS), resume);
    asm_leave_cold(as, resume);
}
