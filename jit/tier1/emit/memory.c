// Addressing modes, loads, stores and atomic operations.
#include "gc/barrier.h"
#include "jit/tier1/emit/emitter.h"

// A locked addition of zero orders memory as mfence does, and sooner. Nothing waits for this part of the stack.
#define FENCE_OFFSET (-64)

static void add_register(Emitter *emitter, Operand *sum, Register reg, int shift) {
    if (sum->index && (sum->base || shift)) {
        Register partial = regs_temporary(emitter->regs, T_LONG);
        ASM(emitter->as, LEA, in_register(partial, 8), *sum);
        *sum = in_memory(partial, 0, 8);
    }
    if (!sum->base && !shift) {
        sum->base = reg;
    } else {
        sum->index = reg;
        sum->shift = (uint8_t)shift;
    }
}

static void add_term(Emitter *emitter, Operand *sum, NodeId id, int shift) {
    const Node *node = ir_node(emitter->graph, id);
    if (node->op == IR_CONSTANT && fits_immediate(node->constant) &&
        fits_immediate(sum->value + (node->constant * (1 << shift)))) {
        sum->value += node->constant * (1 << shift);
    } else if (!is_folded(emitter->graph, id)) {
        add_register(emitter, sum, regs_use(emitter->regs, id).base, shift);
    } else if (node->op == IR_ADD) {
        add_term(emitter, sum, input_of(emitter, id, 0), shift);
        add_term(emitter, sum, input_of(emitter, id, 1), shift);
    } else if (node->op == IR_SHL) {
        add_term(emitter, sum, input_of(emitter, id, 0),
                 (int)ir_node(emitter->graph, input_of(emitter, id, 1))->constant);
    } else {
        ASSERT(node->op == IR_ZERO_EXTEND);
        add_register(emitter, sum, use_input(emitter, id, 0).base, shift);
    }
}

Operand emit_sum(Emitter *emitter, NodeId id) {
    Operand sum = in_memory(NO_REGISTER, 0, 8);
    add_term(emitter, &sum, input_of(emitter, id, 0), 0);
    add_term(emitter, &sum, input_of(emitter, id, 1), 0);
    return sum;
}

// What a node reads or writes, with the size that it has in memory.
static Operand accessed(Emitter *emitter, NodeId id) {
    const Node *node = ir_node(emitter->graph, id);
    Operand memory;
    switch (node->op) {
    case IR_LOAD_THREAD: return in_area(FROM_THREAD, node->constant, value_size(node->type));
    case IR_STORE_THREAD:
        return in_area(FROM_THREAD, node->constant, value_size(ir_type(emitter->graph, input_of(emitter, id, 0))));
    case IR_LOAD_ROOT:
        memory = in_memory(NO_REGISTER, 0, sizeof(Object *));
        add_term(emitter, &memory, input_of(emitter, id, 0), 0);
        break;
    case IR_ARRAY_LENGTH: memory = in_memory(use_input(emitter, id, 0).base, offsetof(Array, length), 4); break;
    case IR_CLASS_OF: memory = in_memory(use_input(emitter, id, 0).base, offsetof(Object, layout), 4); break;
    case IR_LOAD_ELEMENT:
    case IR_STORE_ELEMENT:
        memory = in_memory(use_input(emitter, id, 0).base, offsetof(Array, elements), 8);
        add_term(emitter, &memory, input_of(emitter, id, 1), type_shift(node->mode));
        memory.size = 1 << type_shift(node->mode);
        break;
    default: memory = resized(emit_sum(emitter, id), 1 << type_shift(node->mode));
    }
    memory.checks_null = emitter->checks_null;
    return memory;
}

Operand emit_source(Emitter *emitter, NodeId id) {
    return is_folded(emitter->graph, id) ? accessed(emitter, id) : regs_use_anywhere(emitter->regs, id);
}

// Turns what memory holds as this type into a value.
static void widen(Assembler *as, Operand result, Operand stored, BasicType type) {
    if (stored.size < 4)
        ASM_OP(as, type == T_BYTE || type == T_SHORT ? ZYDIS_MNEMONIC_MOVSX : ZYDIS_MNEMONIC_MOVZX, result, stored);
    else
        asm_move(as, resized(result, stored.size), stored);
    if (type == T_REF) ASM(as, SHL, result, immediate(REF_SHIFT));
}

void emit_load(Emitter *emitter, NodeId id) {
    const Node *node = ir_node(emitter->graph, id);
    Operand memory = accessed(emitter, id);
    bool has_mode = node->op == IR_LOAD || node->op == IR_LOAD_ELEMENT;
    widen(emitter->as, regs_define_over(emitter->regs), memory, has_mode ? node->mode : T_VOID);
}

// Puts a value in a general register in the form that it has in the heap.
static void encode(Emitter *emitter, Register reg, NodeId value) {
    BasicType type = ir_type(emitter->graph, value);
    asm_move(emitter->as, in_register(reg, value_size(type)), regs_find(emitter->regs, value));
    if (type == T_REF) ASM(emitter->as, SHR, in_register(reg, 8), immediate(REF_SHIFT));
}

static void fence_fully(Assembler *as) {
    asm_lock(as);
    ASM(as, ADD, in_memory(RSP, FENCE_OFFSET, 4), immediate(0));
}

void emit_store(Emitter *emitter, NodeId id) {
    const Node *node = ir_node(emitter->graph, id);
    NodeId value = input_of(emitter, id, node->input_count - 1);
    Operand memory = accessed(emitter, id), stored = scratch(memory.size);
    if (is_number(emitter->graph, value))
        stored = regs_find(emitter->regs, value);
    else if (node->op != IR_STORE_THREAD && node->mode == T_REF)
        encode(emitter, SCRATCH, value);
    else
        stored = regs_use(emitter->regs, value);
    asm_move(emitter->as, memory, stored);
    if (node->ordering == ORDERING_VOLATILE) fence_fully(emitter->as);
}

void emit_atomic(Emitter *emitter, NodeId id) {
    Assembler *as = emitter->as;
    const Node *node = ir_node(emitter->graph, id);
    regs_claim(emitter->regs, RAX);
    Operand memory = accessed(emitter, id), old = in_register(RAX, memory.size);
    encode(emitter, RAX, input_of(emitter, id, 2));
    if (node->op == IR_COMPARE_EXCHANGE) encode(emitter, SCRATCH, input_of(emitter, id, 3));
    asm_lock(as);
    if (node->op == IR_COMPARE_EXCHANGE)
        ASM(as, CMPXCHG, memory, scratch(memory.size));
    else
        ASM_OP(as, node->op == IR_EXCHANGE ? ZYDIS_MNEMONIC_XCHG : ZYDIS_MNEMONIC_XADD, memory, old);
    if (!node->type) return;
    widen(as, type_is_floating(node->type) ? regs_define(emitter->regs) : regs_define_in(emitter->regs, RAX), old,
          node->mode);
}

// The processor keeps every weaker order by itself.
void emit_fence(Emitter *emitter, NodeId id) {
    if (ir_node(emitter->graph, id)->ordering == ORDERING_VOLATILE) fence_fully(emitter->as);
}

void emit_card_mark(Emitter *emitter, NodeId id) {
    Assembler *as = emitter->as;
    Operand card = in_area(FROM_CARD_TABLE, 0, 1);
    card.base = SCRATCH;
    ASM(as, LEA, scratch(8), emit_sum(emitter, id));
    ASM(as, SHR, scratch(8), immediate(CARD_SHIFT));
    ASM(as, MOV, card, immediate(CARD_DIRTY));
}
