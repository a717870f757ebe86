// What can be known of a value from its definition alone, and the folder that ir_emit applies.
// None of this looks through a phi, so it is safe on a graph that is still being built.
#pragma once

#include "jit/ir/ir.h"

static inline bool ir_is_constant(const Graph *graph, NodeId id) {
    return ir_op(graph, id) == IR_CONSTANT;
}

static inline bool ir_is_value(const Graph *graph, NodeId id, int64_t bits) {
    return ir_is_constant(graph, id) && ir_node(graph, id)->constant == bits;
}

// A quotient or a remainder.
static inline bool ir_is_division(IrOp op) {
    return op >= IR_DIV && op <= IR_UREM;
}

static inline bool ir_uses_divider(IrOp op) {
    return ir_is_division(op) || op == IR_SQRT;
}

// Whether a node depends on its inputs alone, and is harmless wherever it runs.
bool ir_is_plain_arithmetic(const Graph *graph, NodeId id);

static inline bool ir_is_allocation(const Graph *graph, NodeId id) {
    return ir_op(graph, id) == IR_NEW_INSTANCE || ir_op(graph, id) == IR_NEW_ARRAY;
}

typedef enum { VERDICT_FALSE, VERDICT_TRUE, VERDICT_UNKNOWN } Verdict;

// A set of the ways in which two values can compare.
typedef enum : uint8_t { OUTCOME_LESS = 1, OUTCOME_EQUAL = 2, OUTCOME_GREATER = 4, OUTCOME_ANY = 7 } Outcomes;

Outcomes condition_outcomes(Condition condition);
// The condition that holds for (b, a) when this one does for (a, b).
Condition condition_swapped(Condition condition);
Condition condition_negated(Condition condition, BasicType operands);
Verdict condition_decide(Condition condition, Outcomes possible);

static inline bool condition_is_unsigned(Condition condition) {
    return condition >= COND_ULT;
}

// The signed values that an int or long can have, both ends included.
typedef struct {
    int64_t low, high;
} Range;

Range range_of_type(BasicType type);
Range ir_range(const Graph *graph, NodeId id);
Outcomes range_outcomes(Range left, Range right, bool is_unsigned);
// Whether an ADD, SUB or MUL of the two is known to give the mathematical result.
bool ir_cannot_wrap(const Graph *graph, IrOp op, NodeId left, NodeId right);
bool ir_is_boolean(const Graph *graph, NodeId id);

// An integer as a node plus a constant, in wrapping arithmetic. A constant has base 0.
typedef struct {
    NodeId base;
    int64_t offset;
} Sum;

Sum ir_as_sum(const Graph *graph, NodeId id);

// Whether the class can have no subtype but itself.
bool class_is_leaf(const Class *klass);
// What is known when both stamps hold, and when either does.
Stamp stamp_join(Stamp a, Stamp b);
Stamp stamp_meet(Stamp a, Stamp b);
// Whether an object with this stamp is an instance of the class, supposing that it is not null.
Verdict stamp_is_instance(Stamp stamp, const Class *klass);
bool ir_references_differ(const Graph *graph, NodeId left, NodeId right);

static inline bool stamp_equals(Stamp a, Stamp b) {
    return a.klass == b.klass && a.is_exact == b.is_exact && a.is_non_null == b.is_non_null;
}

// What a load gives after the value has been stored as the type.
NodeId ir_as_stored(const Cursor *cursor, BasicType type, NodeId value);
// What takes the place of a load that is known to give the value. An element's type may follow from a test of its
// array alone, and then a cast keeps the users of the value below that test.
NodeId ir_as_loaded(Graph *graph, NodeId load, NodeId value);

// What the folder returns when it finds nothing simpler.
#define NOT_FOLDED UINT32_MAX

// Returns what a node in a block can be replaced with, inserting any new nodes before it. Improves its stamp.
NodeId ir_refold(Graph *graph, NodeId id);

// The parts of the folder. `left` and `right` are the first two inputs, or 0.
NodeId fold_constants(Graph *graph, const Node *shape, NodeId left, NodeId right);
NodeId fold_arithmetic(const Cursor *cursor, const Node *shape, NodeId left, NodeId right);
NodeId fold_compare(const Cursor *cursor, Condition condition, NodeId left, NodeId right);
