// Decides which loops are translated a trip at a time: short ones near a small new array.
//
// Once every index of such an array is a constant, escape analysis can replace it with its elements. That serves
// variable arguments, short vectors and lists of directions. Other short loops are left for LLVM to unroll.
//
// A loop that replaces an immutable object in each trip needs no object, provided that the first is a new one too. If
// it is not, as with a sum that starts at a constant ZERO, the graph is built again with the first trip set apart.
#include "jit/builder/builder.h"
#include "jit/passes/passes.h"

enum { MAX_UNROLLED_BYTES = 800, MAX_PEELED_NODES = 500 };

// The constant length of an array that this graph allocates, or -1.
static int64_t new_array_length(const Builder *builder, NodeId value) {
    const Graph *graph = builder->graph;
    value = ir_uncast(graph, value);
    if (ir_op(graph, value) != IR_NEW_ARRAY) return -1;
    return ir_is_constant(graph, ir_input(graph, value, 1)) ? ir_node(graph, ir_input(graph, value, 1))->constant : -1;
}

static bool holds_small_new_array(const Builder *builder) {
    for (int local = 0; local < builder->scope->method->max_locals; local++) {
        int64_t length = new_array_length(builder, builder->path.slots[local]);
        if (length >= 0 && length <= MAX_UNROLLED_TRIPS) return true;
    }
    return false;
}

// Reads an operand that is a constant, a local, or the length of a local. Returns false if its value is unknown.
static bool read_operand(const Builder *builder, const Instruction **next, int64_t *number) {
    const Instruction *at = (*next)++;
    *number = at->value;
    if (at->opcode != OP_ILOAD && at->opcode != OP_ALOAD) return at->opcode == OP_SIPUSH;
    NodeId value = builder->path.slots[at->index];
    if (at->opcode == OP_ALOAD)
        return (*next)++->opcode == OP_ARRAYLENGTH && (*number = new_array_length(builder, value)) >= 0;
    *number = value_node(builder, value)->constant;
    return value_is_constant(builder, value);
}

static int64_t loop_bytes(const Outline *outline, const CodeBlock *header) {
    int64_t bytes = 0;
    for (int i = header->order; i < outline->ordered_count; i++) {
        const CodeBlock *block = outline->ordered[i];
        if (outline_loop_contains(header, block)) bytes += instruction_end(block->last) - block->first->bci;
    }
    return bytes;
}

bool unrolling_is_due(const Builder *builder) {
    const Scope *scope = builder->scope;
    const Instruction *next = scope->block->first, *test = scope->block->last;
    int64_t counter, limit;
    if (test->opcode < OP_IF_ICMPEQ || test->opcode > OP_IF_ICMPLE || next->opcode != OP_ILOAD ||
        !outline_has_local(scope->block->stored, next->index) || !read_operand(builder, &next, &counter) ||
        !read_operand(builder, &next, &limit) || next != test)
        return false;
    int64_t trips = labs(limit - counter);
    return trips <= MAX_UNROLLED_TRIPS && holds_small_new_array(builder) &&
           trips * loop_bytes(scope->outline, scope->block) <= MAX_UNROLLED_BYTES &&
           builder->graph->nodes.count < builder->budget->max_nodes && pass_is_enabled("unrolling");
}

static uint64_t loop_key(const Scope *scope, int bci) {
    return (uintptr_t)scope->method << 16 | (uint32_t)bci;
}

static bool is_new_value(const Graph *graph, NodeId id) {
    const Node *node = ir_node(graph, ir_uncast(graph, id));
    if (node->op != IR_NEW_INSTANCE) return node->op == IR_BOX;
    return node->stamp.klass->is_record || !node->stamp.klass->layout.run_count;
}

void unrolling_note_phi(Builder *builder, NodeId phi, int bci) {
    const Graph *graph = builder->graph;
    NodeId first = ir_input(graph, phi, LOOP_ENTRY), next = ir_input(graph, phi, LOOP_BACK_EDGE);
    if (builder->peeled_loops && is_new_value(graph, next) && !is_new_value(graph, first) &&
        !ir_is_constant(graph, first) && ir_uncast(graph, next) - phi <= MAX_PEELED_NODES && pass_is_enabled("peeling"))
        map_insert(builder->peeled_loops, loop_key(builder->scope, bci));
}

bool unrolling_wants_first_trip(const Builder *builder) {
    return builder->peeled_loops &&
           map_find(builder->peeled_loops, loop_key(builder->scope, builder->scope->block->first->bci));
}
