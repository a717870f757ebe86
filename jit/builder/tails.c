// Keeps paths apart for a few more instructions, where those would only ask which path it was.
//
// An inlined `hasNext` or `find` returns constants on some of its paths, and its caller branches on the result at once.
// Joining the paths would make a phi and test it. Instead each path whose value decides the test translates that tail
// of the block by itself, and goes straight to the right successor. A return is such a tail too, so that the paths
// reach the caller's test apart.
#include "jit/builder/bytecodes/bytecodes.h"

// Which slot a tail tests, if not a local.
enum { TOP_OF_STACK = -1, NO_TAIL = -2 };

typedef struct {
    int slot;
    bool has_operand; // It compares the slot with a constant of its own, so only another constant decides it.
} Tail;

static bool is_load(const Instruction *instruction) {
    return opcode_has(instruction->opcode, TRAIT_LOADS);
}

static bool is_store(const Instruction *instruction) {
    return opcode_has(instruction->opcode, TRAIT_STORES);
}

// The slot that the instructions from `first` up to `end` leave on top of the stack, having done nothing else.
static int slot_brought_up(const Instruction *first, const Instruction *end) {
    switch (end - first) {
    case 0: return TOP_OF_STACK;
    case 1: return is_load(first) ? first->index : NO_TAIL;
    case 2: {
        bool is_kept = (first->opcode == OP_DUP && is_store(first + 1)) ||
                       (is_store(first) && is_load(first + 1) && first->index == first[1].index);
        return is_kept ? TOP_OF_STACK : NO_TAIL;
    }
    default: return NO_TAIL;
    }
}

// What the rest of the current block, from `first` on, tests or returns.
static Tail find_tail(const Scope *scope, const Instruction *first) {
    const Instruction *test = scope->block->last;
    Opcode opcode = test->opcode;
    bool has_operand = opcode >= OP_IF_ICMPEQ && opcode <= OP_IF_ICMPLE;
    bool is_test = (opcode >= OP_IFEQ && opcode <= OP_IFLE) || opcode == OP_IFNULL || opcode == OP_IFNONNULL;
    if (!has_operand && !is_test && !(scope->caller && (opcode == OP_IRETURN || opcode == OP_ARETURN)))
        return (Tail){NO_TAIL};
    if (is_test && test > first && test[-1].opcode >= OP_LCMP && test[-1].opcode <= OP_DCMPG) {
        has_operand = true;
        test--;
    }
    if (has_operand) {
        if (test == first || test[-1].opcode < OP_LCONST_0 || test[-1].opcode > OP_LDC) return (Tail){NO_TAIL};
        test--;
    }
    return (Tail){slot_brought_up(first, test), has_operand};
}

static bool decides_test(const Builder *builder, Tail tail, NodeId value) {
    const Node *node = value_node(builder, value);
    if (tail.has_operand) return node->op == IR_CONSTANT;
    return node->op == IR_CONSTANT || node->op == IR_COMPARE || node->op == IR_INSTANCE_OF || node->stamp.is_non_null;
}

static bool holds_only_casts(const Graph *graph, BlockId block) {
    IR_EACH_NODE (id, graph, block)
        if (ir_op(graph, id) != IR_CAST) return false;
    return ir_block(graph, block)->predecessors.count == 1;
}

// The passes turn a bare choice of two constants into its condition, which the test can then guard or hoist.
static bool is_bare_choice(const Builder *builder, const Arrival *arrivals, NodeId value) {
    const Graph *graph = builder->graph;
    BlockId first = arrivals->path.block, second = arrivals->next->path.block;
    return !arrivals->next->next && value_node(builder, value)->type == T_INT && holds_only_casts(graph, first) &&
           holds_only_casts(graph, second) && ir_predecessor(graph, first, 0) == ir_predecessor(graph, second, 0);
}

static NodeId value_on_arrival(const Builder *builder, const Arrival *arrival, int slot) {
    if (arrival->value) return arrival->value;
    if (slot != TOP_OF_STACK) return arrival->path.slots[slot];
    // The second slot of a long or double is dead.
    const NodeId *top = &arrival->path.slots[builder->scope->method->max_locals + arrival->path.depth - 1];
    return *top ?: top[-1];
}

static Arrival *take_deciding(const Builder *builder, Merge *merge, Tail tail) {
    Arrival *taken = NULL;
    if (!merge->arrivals || !merge->arrivals->next ||
        is_bare_choice(builder, merge->arrivals, value_on_arrival(builder, merge->arrivals, tail.slot)))
        return NULL;
    for (Arrival **link = &merge->arrivals, *arrival; (arrival = *link);) {
        if (decides_test(builder, tail, value_on_arrival(builder, arrival, tail.slot))) {
            *link = arrival->next;
            arrival->next = taken;
            taken = arrival;
        } else {
            link = &arrival->next;
        }
    }
    return taken;
}

void build_block_tail(Builder *builder, const Instruction *first) {
    const Instruction *last = builder->scope->block->last;
    for (const Instruction *at = first; at <= last && path_is_alive(builder); at++) {
        build_spend(builder, at->length);
        build_instruction(builder, at);
    }
    build_goto(builder, instruction_end(last));
}

static void build_tail_apart(Builder *builder, const Instruction *first) {
    builder->is_apart = true;
    build_block_tail(builder, first);
    builder->is_apart = false;
}

void build_deciding_entries(Builder *builder, Merge *entries) {
    const CodeBlock *block = builder->scope->block;
    if (block->loop == block || !entries->arrivals->next) return;
    Tail tail = find_tail(builder->scope, block->first);
    if (tail.slot == NO_TAIL) return;
    for (const Arrival *arrival = take_deciding(builder, entries, tail); arrival; arrival = arrival->next) {
        builder->path = arrival->path;
        build_tail_apart(builder, block->first);
    }
}

void build_deciding_returns(Builder *builder) {
    Scope *callee = builder->scope, *caller = callee->caller;
    const Instruction *invoke = caller->instruction;
    int depth_before = caller->depth_before;
    Tail tail = find_tail(caller, invoke + 1);
    BasicType type = type_widened(callee->method->result_type);
    if (type == T_VOID || tail.slot != TOP_OF_STACK || bytecode_stack_effect(caller->method, invoke).pushed != type)
        return;
    for (const Arrival *arrival = take_deciding(builder, &callee->returns, tail); arrival; arrival = arrival->next) {
        builder->path = arrival->path;
        build_method_end(builder);
        scope_return_to_caller(builder);
        path_push(builder, arrival->value, type);
        build_tail_apart(builder, invoke + 1);
        caller->instruction = invoke;
        caller->depth_before = depth_before;
        builder->scope = callee;
    }
}
