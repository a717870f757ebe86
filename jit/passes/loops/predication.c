// Range-check elimination: replaces a check in a counted loop with guards before it that cover every trip.
//
// An expression that is built from induction variables and invariants by adding and scaling moves in one direction, so
// long as no step of it wraps. Its values in the first and last trips then bound all the others. So each step is
// evaluated for those two trips with a guard against overflow, and the check is made on the results. The steps in the
// loop are thereby known not to wrap, which lets a back end turn an index into a pointer that advances.
//
// The new guards are of the forms that this pass understands, so an outer loop can treat them in the same way.
#include "jit/passes/loops/loops.h"

#define MAX_DEPTH 8
// Both an int and a long have them.
#define MOST_STEADY_BITS 31
// A guard from an inner loop moves further out only if it runs at least this often for each run of the hottest block,
// since each level doubles the number of guards.
#define MIN_GUARD_SHARE (1.0 / 32)

// How a value changes from trip to trip.
typedef struct {
    bool is_monotonic, is_linear;
    bool may_rise, may_fall; // If both, it does one of them throughout.
} Trend;

static const Trend flat = {true, true}, erratic = {0};

typedef struct {
    NodeId first, last;
} Span;

typedef struct {
    LoopPlan *loop;
    Graph *graph;
    bool is_after_test; // Of the check in hand, which therefore misses the trip that ends the loop.
    uint32_t trap;
    NodeId excuse; // The guards pass if this holds, since the check is never reached then.
    Map spans[2];  // Of the nodes evaluated so far, by is_after_test.
} Predicator;

static bool is_flat(Trend trend) {
    return trend.is_monotonic && !trend.may_rise && !trend.may_fall;
}

static Trend scaled(Trend trend, Range factor) {
    return (Trend){trend.is_monotonic, trend.is_linear,
                   (trend.may_rise && factor.high > 0) || (trend.may_fall && factor.low < 0),
                   (trend.may_fall && factor.high > 0) || (trend.may_rise && factor.low < 0)};
}

static Trend trend_of(const LoopPlan *loop, NodeId id, int depth);

static Trend trend_of_operation(const LoopPlan *loop, IrOp op, NodeId left, NodeId right, int depth) {
    Trend a = trend_of(loop, left, depth + 1), b = trend_of(loop, right, depth + 1);
    if (!a.is_monotonic || !b.is_monotonic) return erratic;
    if (op == IR_MUL) {
        if (loop_is_invariant(loop, left)) return scaled(b, ir_range(loop->graph, left));
        return loop_is_invariant(loop, right) ? scaled(a, ir_range(loop->graph, right)) : erratic;
    }
    if (op == IR_SUB) b = scaled(b, (Range){-1, -1});
    bool is_linear = a.is_linear && b.is_linear;
    return (Trend){is_linear || is_flat(a) || is_flat(b), is_linear, a.may_rise || b.may_rise,
                   a.may_fall || b.may_fall};
}

static Trend trend_of_phi(const LoopPlan *loop, NodeId phi) {
    const Count *count = &loop->count;
    if (phi == count->phi) return (Trend){true, true, count->direction > 0, count->direction < 0};
    NodeId stride = flow_stride(loop->flow, loop->id, phi);
    if (!stride || ir_type(loop->graph, phi) < ir_type(loop->graph, count->phi)) return erratic;
    return scaled((Trend){true, true, .may_rise = true}, ir_range(loop->graph, stride));
}

static Trend trend_of(const LoopPlan *loop, NodeId id, int depth) {
    const Graph *graph = loop->graph;
    id = ir_uncast(graph, id);
    const Node *node = ir_node(graph, id);
    if (node->type != T_INT && node->type != T_LONG) return erratic;
    if (loop_is_invariant(loop, id)) return flat;
    if (depth > MAX_DEPTH) return erratic;
    NodeId left = ir_optional_input(graph, id, 0), right = ir_optional_input(graph, id, 1);
    switch (node->op) {
    case IR_PHI: return trend_of_phi(loop, id);
    case IR_ADD:
    case IR_SUB:
    case IR_MUL: return trend_of_operation(loop, node->op, left, right, depth);
    case IR_CONVERT: return trend_of(loop, left, depth + 1);
    case IR_SHL:
    case IR_SHR:
    case IR_USHR:
    case IR_DIV: {
        Range amount = ir_range(graph, right);
        if (!ir_is_constant(graph, right) || amount.low < 1 || (node->op != IR_DIV && amount.low > 30)) return erratic;
        Trend trend = trend_of(loop, left, depth + 1);
        trend.is_linear &= node->op == IR_SHL;
        return trend;
    }
    default: return erratic;
    }
}

static void require(Predicator *predicator, NodeId condition) {
    NodeId passes = ir_binary(&predicator->loop->entry, IR_OR, predicator->excuse, condition);
    loop_add_guard(predicator->loop, passes, predicator->trap);
}

static void require_comparison(Predicator *predicator, Condition condition, NodeId left, NodeId right) {
    require(predicator, ir_compare(&predicator->loop->entry, condition, left, right));
}

static NodeId compute_exactly(Predicator *predicator, IrOp op, NodeId left, NodeId right) {
    require(predicator, loop_result_fits(predicator->loop, op, left, right));
    return ir_binary(&predicator->loop->entry, op, left, right);
}

// How many trips come before the last one that reaches the check, as an unsigned number.
static NodeId trips_before_last(const Predicator *predicator) {
    const LoopPlan *loop = predicator->loop;
    const Cursor *entry = &loop->entry;
    const Count *count = &loop->count;
    BasicType type = ir_type(entry->graph, count->phi);
    NodeId one = ir_constant(entry->graph, type, 1);
    NodeId room = ir_binary(entry, IR_SUB, count_distance(entry, count, count->start), one);
    NodeId step = count->direction > 0 ? count->stride : ir_unary(entry, IR_NEG, type, count->stride);
    NodeId trips = ir_binary(entry, IR_UDIV, room, step);
    if (predicator->is_after_test) return trips;
    return IR_EMIT(entry, ((Node){.op = IR_SELECT, .type = type}), count_is_empty(loop),
                   ir_constant(entry->graph, type, 0), ir_binary(entry, IR_ADD, trips, one));
}

static Span span_of_phi(Predicator *predicator, NodeId phi) {
    Graph *graph = predicator->graph;
    const Cursor *entry = &predicator->loop->entry;
    const Count *count = &predicator->loop->count;
    NodeId first = ir_input(graph, phi, LOOP_ENTRY),
           stride = flow_stride(predicator->loop->flow, predicator->loop->id, phi);
    if (phi == count->phi && ir_is_value(graph, stride, count->direction)) {
        if (predicator->is_after_test) return (Span){first, ir_binary(entry, IR_SUB, count->limit, stride)};
        return (Span){first, ir_binary(entry, count->direction > 0 ? IR_MAX : IR_MIN, first, count->limit)};
    }
    NodeId trips = trips_before_last(predicator);
    if (phi == count->phi)
        return (Span){first, ir_binary(entry, IR_ADD, first, ir_binary(entry, IR_MUL, trips, stride))};
    require_comparison(predicator, COND_GE, trips, ir_constant(graph, ir_type(graph, trips), 0));
    trips = ir_unary(entry, IR_CONVERT, ir_type(graph, phi), trips);
    return (Span){first,
                  compute_exactly(predicator, IR_ADD, first, compute_exactly(predicator, IR_MUL, trips, stride))};
}

// Repeats a node's operation on the values that its inputs have in one trip.
static NodeId evaluate(Predicator *predicator, NodeId id, NodeId left, NodeId right) {
    Graph *graph = predicator->graph;
    const Cursor *entry = &predicator->loop->entry;
    IrOp op = ir_op(graph, id);
    BasicType type = ir_type(graph, id);
    switch (op) {
    case IR_CONVERT:
        if (type == T_INT) {
            require_comparison(predicator, COND_GE, left, ir_constant(graph, T_LONG, INT32_MIN));
            require_comparison(predicator, COND_LE, left, ir_constant(graph, T_LONG, INT32_MAX));
        }
        return ir_unary(entry, op, type, left);
    case IR_SHL:
        return compute_exactly(predicator, IR_MUL, left,
                               ir_constant(graph, type, 1L << ir_node(graph, right)->constant));
    case IR_USHR: require_comparison(predicator, COND_GE, left, ir_constant(graph, type, 0)); [[fallthrough]];
    case IR_SHR:
    case IR_DIV: return ir_binary(entry, op, left, right);
    default: return compute_exactly(predicator, op, left, right);
    }
}

static Span span_of(Predicator *predicator, NodeId id) {
    Graph *graph = predicator->graph;
    id = ir_uncast(graph, id);
    if (loop_is_invariant(predicator->loop, id)) return (Span){id, id};
    Map *spans = &predicator->spans[predicator->is_after_test];
    const MapEntry *known = map_find(spans, id);
    if (known) return (Span){known->value >> 32, (NodeId)known->value};
    Span span;
    if (ir_op(graph, id) == IR_PHI) {
        span = span_of_phi(predicator, id);
    } else {
        Span left = span_of(predicator, ir_input(graph, id, 0)),
             right = span_of(predicator, ir_optional_input(graph, id, 1));
        span.first = evaluate(predicator, id, left.first, right.first);
        span.last = evaluate(predicator, id, left.last, right.last);
        Node *node = ir_node(graph, id);
        bool can_wrap = node->op == IR_ADD || node->op == IR_SUB || node->op == IR_MUL || node->op == IR_SHL;
        if (can_wrap && (!predicator->is_after_test || loop_is_after_test(predicator->loop, node->block)))
            node->flags |= NODE_NO_SIGNED_WRAP;
    }
    map_insert(spans, id)->value = (uint64_t)span.first << 32 | span.last;
    return span;
}

// The ways to cover a condition. With no predicator they only say whether it can be covered.

static bool cover_comparison(const LoopPlan *loop, Predicator *predicator, Condition condition, NodeId left,
                             NodeId right, NodeId excuse) {
    Trend gap = trend_of_operation(loop, IR_SUB, left, right, 0);
    if (!gap.is_monotonic || !predicator) return gap.is_monotonic;
    Span a = span_of(predicator, left), b = span_of(predicator, right);
    bool wants_less = condition_outcomes(condition) & OUTCOME_LESS;
    bool last_is_worse = wants_less ? gap.may_rise : gap.may_fall,
         first_is_worse = wants_less ? gap.may_fall : gap.may_rise;
    const Cursor *entry = &loop->entry;
    if (first_is_worse || !last_is_worse)
        require(predicator, ir_binary(entry, IR_OR, excuse, ir_compare(entry, condition, a.first, b.first)));
    if (last_is_worse)
        require(predicator, ir_binary(entry, IR_OR, excuse, ir_compare(entry, condition, a.last, b.last)));
    return true;
}

static bool cover_range(const LoopPlan *loop, Predicator *predicator, Condition below, NodeId value, NodeId bound,
                        NodeId excuse) {
    NodeId zero = ir_constant(loop->graph, ir_type(loop->graph, value), 0);
    return cover_comparison(loop, predicator, COND_GE, value, zero, excuse) &&
           cover_comparison(loop, predicator, below, value, bound, excuse);
}

static bool cover_overflow_test(const LoopPlan *loop, Predicator *predicator, NodeId test) {
    const Graph *graph = loop->graph;
    if (ir_op(graph, test) < IR_ADD_OVERFLOWS || ir_op(graph, test) > IR_MUL_OVERFLOWS) return false;
    IrOp op = IR_ADD + (ir_op(graph, test) - IR_ADD_OVERFLOWS);
    NodeId left = ir_input(graph, test, 0), right = ir_input(graph, test, 1);
    if (!predicator) return trend_of_operation(loop, op, left, right, 0).is_monotonic;
    Span a = span_of(predicator, left), b = span_of(predicator, right);
    compute_exactly(predicator, op, a.first, b.first);
    compute_exactly(predicator, op, a.last, b.last);
    return true;
}

static int trailing_zeros(const Graph *graph, NodeId id) {
    return ir_is_constant(graph, id) && !ir_is_value(graph, id, 0) ? __builtin_ctzl(ir_node(graph, id)->constant) : 0;
}

// How many of the lowest bits of a value with a trend are the same in every trip.
static int steady_bits(const LoopPlan *loop, NodeId id) {
    const Graph *graph = loop->graph;
    id = ir_uncast(graph, id);
    if (loop_is_invariant(loop, id)) return MOST_STEADY_BITS;
    NodeId left = ir_optional_input(graph, id, 0), right = ir_optional_input(graph, id, 1);
    switch (ir_op(graph, id)) {
    case IR_PHI: return trailing_zeros(graph, flow_stride(loop->flow, loop->id, id));
    case IR_ADD:
    case IR_SUB: {
        const int of_left = steady_bits(loop, left), of_right = steady_bits(loop, right);
        return MIN(of_left, of_right);
    }
    case IR_MUL: return ir_is_constant(graph, right) ? steady_bits(loop, left) + trailing_zeros(graph, right) : 0;
    case IR_SHL: return steady_bits(loop, left) + (int)ir_node(graph, right)->constant;
    case IR_CONVERT: return steady_bits(loop, left);
    default: return 0;
    }
}

// An address that moves in aligned steps is aligned throughout if it starts so. The library adds the bits that an
// array lacks to the address.
static bool cover_alignment_test(const LoopPlan *loop, Predicator *predicator, NodeId test, NodeId excuse) {
    Graph *graph = loop->graph;
    NodeId address = ir_input(graph, test, 0), mask = ir_input(graph, test, 1);
    NodeId more_bits = ir_constant(graph, ir_type(graph, test), 0);
    if (ir_op(graph, address) == IR_OR && loop_is_invariant(loop, ir_input(graph, address, 1))) {
        more_bits = ir_input(graph, address, 1);
        address = ir_input(graph, address, 0);
    }
    if (!ir_is_constant(graph, mask) || !trend_of(loop, address, 0).is_monotonic) return false;
    const int steady = steady_bits(loop, address);
    if ((uint64_t)ir_node(graph, mask)->constant >> MIN(steady, MOST_STEADY_BITS)) return false;
    if (!predicator) return true;
    const Cursor *entry = &loop->entry;
    NodeId first = ir_binary(entry, IR_OR, span_of(predicator, address).first, more_bits);
    NodeId low_bits = ir_binary(entry, IR_AND, first, mask);
    NodeId is_aligned = ir_compare(entry, COND_EQ, low_bits, ir_constant(graph, ir_type(graph, test), 0));
    require(predicator, ir_binary(entry, IR_OR, excuse, is_aligned));
    COUNT("jit.predicated_alignments");
    return true;
}

static bool cover(const LoopPlan *loop, Predicator *predicator, NodeId condition, NodeId excuse, int depth) {
    const Graph *graph = loop->graph;
    Node node = *ir_node(graph, condition);
    if (depth > MAX_DEPTH || (node.op != IR_OR && node.op != IR_COMPARE)) return false;
    NodeId left = ir_input(graph, condition, 0), right = ir_input(graph, condition, 1);
    if (node.op == IR_OR) {
        if (!loop_is_invariant(loop, left)) return false;
        if (predicator) excuse = ir_binary(&loop->entry, IR_OR, excuse, left);
        return cover(loop, predicator, right, excuse, depth + 1);
    }
    if (ir_type(graph, left) != T_INT && ir_type(graph, left) != T_LONG) return false;
    switch (node.mode) {
    case COND_EQ:
        if (!ir_is_value(graph, right, 0)) return false;
        return ir_op(graph, left) == IR_AND ? cover_alignment_test(loop, predicator, left, excuse)
                                            : cover_overflow_test(loop, predicator, left);
    case COND_NE: return false;
    case COND_ULT: return cover_range(loop, predicator, COND_LT, left, right, excuse);
    case COND_ULE: return cover_range(loop, predicator, COND_LE, left, right, excuse);
    case COND_UGT: return cover_range(loop, predicator, COND_LT, right, left, excuse);
    case COND_UGE: return cover_range(loop, predicator, COND_LE, right, left, excuse);
    default: return cover_comparison(loop, predicator, node.mode, left, right, excuse);
    }
}

static bool cover_check(const LoopPlan *loop, Predicator *predicator, NodeId check) {
    Graph *graph = loop->graph;
    NodeId first = ir_input(graph, check, 0), no_excuse = ir_constant(graph, T_INT, 0);
    if (ir_op(graph, check) == IR_GUARD) return cover(loop, predicator, first, no_excuse, 0);
    return cover_range(loop, predicator, COND_LT, first, ir_input(graph, check, 1), no_excuse);
}

static void predicate_block(Predicator *predicator, BlockId block, bool is_hot) {
    LoopPlan *loop = predicator->loop;
    Graph *graph = loop->graph;
    IR_EACH_NODE (id, graph, block) {
        IrOp op = ir_op(graph, id);
        if (op != IR_GUARD && op != IR_CHECK_BOUNDS) continue;
        TrapReason reason = loop->compilation->traps.items[ir_node(graph, id)->aux].reason;
        if (reason == TRAP_HOISTED_CHECK && !is_hot) continue;
        if (!loop_may_hoist_check(loop, id) || !cover_check(loop, NULL, id)) continue;
        predicator->is_after_test = loop_is_after_test(loop, block);
        predicator->excuse = predicator->is_after_test ? count_is_empty(loop) : ir_constant(graph, T_INT, 0);
        predicator->trap = loop_hoisted_trap(loop, id);
        cover_check(loop, predicator, id);
        ir_replace(graph, id, op == IR_GUARD ? 0 : ir_input(graph, id, 0));
        COUNT("jit.predicated_checks");
    }
}

// Whether a branch on an invariant or an induction variable leads to the block. It may be just what keeps an index in
// bounds, so guessing otherwise would be likely to fail.
static bool is_selected_by_trend(const LoopPlan *loop, BlockId block) {
    const Graph *graph = loop->graph;
    NodeId condition = block == loop->count.body ? 0 : loop_controlling_condition(loop, block);
    if (!condition) return false;
    if (ir_op(graph, condition) != IR_COMPARE) return loop_is_invariant(loop, condition);
    return trend_of(loop, ir_input(graph, condition, 0), 0).is_monotonic &&
           trend_of(loop, ir_input(graph, condition, 1), 0).is_monotonic;
}

void predicate_checks(LoopPlan *loop) {
    const BlockFlow *blocks = loop->flow->blocks;
    Predicator predicator = {loop, loop->graph};
    AUTO_FREE bool *is_selected = memory_zeroed(loop->graph->blocks.count);
    double hottest = 0;
    for (uint32_t i = 0; i < loop->shape->block_count; i++)
        hottest = MAX(hottest, blocks[loop->shape->blocks[i]].frequency);
    for (uint32_t i = 0; i < loop->shape->block_count; i++) {
        BlockId block = loop->shape->blocks[i];
        bool is_own = blocks[block].loop == loop->id;
        is_selected[block] = is_selected[blocks[block].dominator] || (is_own && is_selected_by_trend(loop, block));
        if (is_own && !is_selected[block] && loop_is_worth_hoisting(loop, block))
            predicate_block(&predicator, block, blocks[block].frequency >= hottest * MIN_GUARD_SHARE);
    }
    map_free(&predicator.spans[0]);
    map_free(&predicator.spans[1]);
}
