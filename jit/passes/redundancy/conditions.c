// Conditional elimination: decides guards, bounds checks and branches from those that dominate them.
//
// Passing a check or taking a branch gives facts about values: how one compares with another, or what type an object
// has. Each value has a list of its facts, newest first, and a fact applies wherever its block dominates.
//
// What depended on a removed check must stay below whatever made the check needless. So the check is replaced with
// the source of the newest fact that was used, which the other sources dominate: an earlier check, or an anchor after
// a branch. Loads can then still leave a loop whose checks were all made before it. A check may leave a loop without
// the sources above it, so one that did not suffice alone is stood in for by an anchor too.
#include "jit/passes/redundancy/redundancy.h"
#include "runtime/classes/class.h"

// How many of a value's facts are looked at, and how deep AND and OR are followed.
#define MAX_FACTS_SEARCHED 48
#define MAX_DEPTH 4

typedef uint32_t FactId;

typedef struct {
    FactId older;
    BlockId block;
    NodeId check; // Or 0 if the branch into the block is the source.
    NodeId other; // The value compares with this by `condition`. If it is 0, the fact is about `klass`.
    Condition condition;
    Class *klass;
    bool is_instance, is_exact;
} Fact;

struct Reasoner {
    Graph *graph;
    const Flow *flow;
    VEC(Fact) facts;
    FactId *newest; // For each value without its casts.
    uint32_t node_limit;
    NodeId *anchors; // For each block.
    BlockId block;
    NodeId check;    // The source of the facts being added.
    FactId evidence; // The newest fact that the current question has used.
    bool is_joint;   // It has used facts from more than one source.
};

static void add_fact(Reasoner *reasoner, NodeId value, Fact fact) {
    value = ir_uncast(reasoner->graph, value);
    if (value >= reasoner->node_limit || ir_op_is(ir_op(reasoner->graph, value), IR_IS_FLOATING)) return;
    fact.older = reasoner->newest[value];
    fact.block = reasoner->block;
    fact.check = reasoner->check;
    reasoner->newest[value] = vec_push(&reasoner->facts, fact);
}

static FactId newest_fact(const Reasoner *reasoner, NodeId value) {
    value = ir_uncast(reasoner->graph, value);
    return value < reasoner->node_limit ? reasoner->newest[value] : 0;
}

// Lists the facts about a value that hold here, oldest first, so that an answer rests on the earliest that suffice.
static uint32_t find_facts(const Reasoner *reasoner, NodeId value, FactId *found) {
    FactId id = newest_fact(reasoner, value), newest_first[MAX_FACTS_SEARCHED];
    uint32_t count = 0;
    for (int step = 0; id && step < MAX_FACTS_SEARCHED; step++, id = reasoner->facts.items[id].older)
        if (flow_dominates(reasoner->flow, reasoner->facts.items[id].block, reasoner->block))
            newest_first[count++] = id;
    for (uint32_t i = 0; i < count; i++) found[i] = newest_first[count - 1 - i];
    return count;
}

static void rely_on(Reasoner *reasoner, FactId id) {
    const Fact *facts = reasoner->facts.items;
    reasoner->is_joint |= reasoner->evidence && facts[reasoner->evidence].check != facts[id].check;
    reasoner->evidence = MAX(reasoner->evidence, id);
}

static void assume_comparison(Reasoner *reasoner, Condition condition, NodeId left, NodeId right) {
    const Graph *graph = reasoner->graph;
    add_fact(reasoner, left, (Fact){.other = ir_uncast(graph, right), .condition = condition});
    add_fact(reasoner, right, (Fact){.other = ir_uncast(graph, left), .condition = condition_swapped(condition)});
    if (condition == COND_EQ && ir_op(graph, left) == IR_CLASS_OF && ir_op(graph, right) == IR_ADDRESS)
        add_fact(reasoner, ir_input(graph, left, 0),
                 (Fact){.klass = (Class *)ir_node(graph, right)->constant, .is_instance = true, .is_exact = true});
}

static bool is_exact_comparison(const Graph *graph, NodeId id) {
    return ir_op(graph, id) == IR_COMPARE && !type_is_floating(ir_type(graph, ir_input(graph, id, 0)));
}

// Whether a node is a test of another int for being zero, or for being nonzero.
static bool is_zero_test(const Graph *graph, NodeId id) {
    return ir_op(graph, id) == IR_COMPARE && ir_node(graph, id)->mode <= COND_NE &&
           ir_type(graph, ir_input(graph, id, 0)) == T_INT && ir_is_value(graph, ir_input(graph, id, 1), 0);
}

static void assume(Reasoner *reasoner, NodeId condition, bool holds, int depth) {
    Graph *graph = reasoner->graph;
    Node node = *ir_node(graph, condition);
    NodeId left = ir_optional_input(graph, condition, 0), right = ir_optional_input(graph, condition, 1);
    if (is_zero_test(graph, condition)) {
        assume(reasoner, left, holds == (node.mode == COND_NE), depth);
    } else if (is_exact_comparison(graph, condition)) {
        assume_comparison(reasoner, holds ? node.mode : condition_negated(node.mode, T_INT), left, right);
    } else if (node.op == IR_INSTANCE_OF) {
        add_fact(reasoner, left, (Fact){.klass = (Class *)node.constant, .is_instance = holds});
        if (holds) assume_comparison(reasoner, COND_NE, left, ir_constant(graph, T_REF, 0));
    } else {
        assume_comparison(reasoner, holds ? COND_NE : COND_EQ, condition, ir_constant(graph, T_INT, 0));
        if (node.op != (holds ? IR_AND : IR_OR) || depth == MAX_DEPTH) return;
        assume(reasoner, left, holds, depth + 1);
        assume(reasoner, right, holds, depth + 1);
    }
}

static Range narrow_range(Range range, Condition condition, Range other) {
    Outcomes outcomes = condition_outcomes(condition);
    if (condition == COND_NE) {
        if (other.low != other.high || range.low == range.high) return range;
        return (Range){range.low + (range.low == other.low), range.high - (range.high == other.low)};
    }
    if (condition_is_unsigned(condition)) {
        if (other.low < 0 || ((outcomes & OUTCOME_GREATER) && range.low < 0)) return range;
        range.low = MAX(range.low, 0);
    }
    int gap = !(outcomes & OUTCOME_EQUAL);
    if (!(outcomes & OUTCOME_GREATER) && other.high > INT64_MIN) range.high = MIN(range.high, other.high - gap);
    if (!(outcomes & OUTCOME_LESS) && other.low < INT64_MAX) range.low = MAX(range.low, other.low + gap);
    return range;
}

// What is known of how two values compare, as signed and as unsigned numbers.
typedef struct {
    Range left, right;
    Outcomes outcomes[2];
} Relation;

static Verdict judge(const Relation *relation, Condition condition) {
    Outcomes as_signed = relation->outcomes[0] & range_outcomes(relation->left, relation->right, false);
    Outcomes as_unsigned = relation->outcomes[1] & range_outcomes(relation->left, relation->right, true);
    bool signs_agree = relation->left.low >= 0 && relation->right.low >= 0;
    Verdict verdicts[2] = {condition_decide(condition, as_signed), condition_decide(condition, as_unsigned)};
    if (signs_agree) return condition_decide(condition, as_signed & as_unsigned);
    if (condition <= COND_NE) return verdicts[0] != VERDICT_UNKNOWN ? verdicts[0] : verdicts[1];
    return verdicts[condition_is_unsigned(condition)];
}

// Adds a fact about the left value, or about the right one, and returns what follows.
static Verdict judge_with(const Graph *graph, Relation *relation, const Fact *fact, bool is_about_right, NodeId right,
                          Condition condition) {
    Range *range = is_about_right ? &relation->right : &relation->left;
    if (ir_type(graph, right) != T_REF) *range = narrow_range(*range, fact->condition, ir_range(graph, fact->other));
    if (!is_about_right && fact->other == ir_uncast(graph, right))
        for (int is_unsigned = 0; is_unsigned < 2; is_unsigned++)
            if (fact->condition <= COND_NE || condition_is_unsigned(fact->condition) == is_unsigned)
                relation->outcomes[is_unsigned] &= condition_outcomes(fact->condition);
    return judge(relation, condition);
}

static Verdict decide_comparison(Reasoner *reasoner, Condition condition, NodeId left, NodeId right) {
    const Graph *graph = reasoner->graph;
    if (!newest_fact(reasoner, left) && !newest_fact(reasoner, right)) return VERDICT_UNKNOWN;
    bool has_range = ir_type(graph, left) != T_REF;
    Relation initial = {range_of_type(T_LONG), range_of_type(T_LONG), {OUTCOME_ANY, OUTCOME_ANY}};
    if (has_range) initial = (Relation){ir_range(graph, left), ir_range(graph, right), {OUTCOME_ANY, OUTCOME_ANY}};
    Relation relation = initial;
    FactId newest = 0;
    for (int side = 0; side < 1 + has_range; side++) {
        FactId found[MAX_FACTS_SEARCHED];
        uint32_t count = find_facts(reasoner, side ? right : left, found);
        for (uint32_t i = 0; i < count; i++) {
            const Fact *fact = &reasoner->facts.items[found[i]];
            if (!fact->other) continue;
            newest = MAX(newest, found[i]);
            Verdict verdict = judge_with(graph, &relation, fact, side, right, condition);
            if (verdict == VERDICT_UNKNOWN) continue;
            bool suffices = judge_with(graph, &initial, fact, side, right, condition) == verdict;
            reasoner->is_joint |= !suffices;
            rely_on(reasoner, suffices ? found[i] : newest);
            return verdict;
        }
    }
    return VERDICT_UNKNOWN;
}

// Whether an object is an instance of a class or, with `is_exact`, has that very class.
static Verdict decide_type(Reasoner *reasoner, NodeId object, const Class *klass, bool is_exact) {
    FactId found[MAX_FACTS_SEARCHED];
    uint32_t count = find_facts(reasoner, object, found);
    for (uint32_t i = 0; i < count; i++) {
        const Fact *fact = &reasoner->facts.items[found[i]];
        Verdict verdict = VERDICT_UNKNOWN;
        if (fact->other) {
            if (fact->condition == COND_EQ && ir_is_constant(reasoner->graph, fact->other)) verdict = VERDICT_FALSE;
        } else if (!fact->is_instance) {
            if (class_is_subtype(klass, fact->klass)) verdict = VERDICT_FALSE;
        } else if (!is_exact) {
            verdict = stamp_is_instance((Stamp){.klass = fact->klass, .is_exact = fact->is_exact}, klass);
        } else if (fact->is_exact) {
            verdict = fact->klass == klass;
        }
        if (verdict == VERDICT_UNKNOWN) continue;
        rely_on(reasoner, found[i]);
        return verdict;
    }
    return VERDICT_UNKNOWN;
}

static Verdict negated_if(bool negates, Verdict verdict) {
    return negates && verdict != VERDICT_UNKNOWN ? (Verdict)!verdict : verdict;
}

static Verdict decide(Reasoner *reasoner, NodeId condition, int depth) {
    Graph *graph = reasoner->graph;
    Node node = *ir_node(graph, condition);
    NodeId left = ir_optional_input(graph, condition, 0), right = ir_optional_input(graph, condition, 1);
    if (is_zero_test(graph, condition)) return negated_if(node.mode == COND_EQ, decide(reasoner, left, depth));
    if (node.op == IR_INSTANCE_OF) return decide_type(reasoner, left, (Class *)node.constant, false);
    if (is_exact_comparison(graph, condition)) {
        Verdict verdict = decide_comparison(reasoner, node.mode, left, right);
        if (verdict != VERDICT_UNKNOWN || ir_op(graph, left) != IR_CLASS_OF || ir_op(graph, right) != IR_ADDRESS ||
            node.mode > COND_NE)
            return verdict;
        verdict = decide_type(reasoner, ir_input(graph, left, 0), (Class *)ir_node(graph, right)->constant, true);
        return negated_if(node.mode == COND_NE, verdict);
    }
    Verdict verdict = decide_comparison(reasoner, COND_NE, condition, ir_constant(graph, T_INT, 0));
    if (verdict != VERDICT_UNKNOWN || (node.op != IR_AND && node.op != IR_OR) || depth == MAX_DEPTH) return verdict;
    Verdict decisive = node.op == IR_OR, a = decide(reasoner, left, depth + 1), b = decide(reasoner, right, depth + 1);
    if (a == decisive || b == decisive) return decisive;
    return a == b && ir_is_boolean(graph, left) && ir_is_boolean(graph, right) ? a : VERDICT_UNKNOWN;
}

static NodeId source_of_evidence(Reasoner *reasoner) {
    const Fact *fact = &reasoner->facts.items[reasoner->evidence];
    if (fact->check && reasoner->is_joint) {
        Cursor after = ir_before(reasoner->graph, ir_node(reasoner->graph, fact->check)->next);
        return ir_insert(&after, (Node){.op = IR_ANCHOR}, NULL, 0);
    }
    if (fact->check || !fact->block) return fact->check;
    if (!reasoner->anchors[fact->block]) {
        Cursor start = ir_after_phis(reasoner->graph, fact->block);
        reasoner->anchors[fact->block] = ir_insert(&start, (Node){.op = IR_ANCHOR}, NULL, 0);
    }
    return reasoner->anchors[fact->block];
}

// Whether the index is `hash & (length - 1)`, as in a hash table.
static bool is_masked_by(const Graph *graph, NodeId index, NodeId length) {
    for (uint32_t side = 0; side < 2 && ir_op(graph, index) == IR_AND; side++) {
        Sum mask = ir_as_sum(graph, ir_input(graph, index, side));
        if (mask.base == length && mask.offset == -1) return true;
    }
    return false;
}

// Whether the check could leave its loop, while the anchor that would stand in for it would hold its load there.
static bool is_better_hoisted(const Reasoner *reasoner, NodeId index, NodeId length) {
    const Flow *flow = reasoner->flow;
    const Fact *fact = &reasoner->facts.items[reasoner->evidence];
    LoopId loop = flow->blocks[reasoner->block].loop;
    return loop && reasoner->is_joint && fact->check && flow_loop_contains(flow, loop, fact->block) &&
           !flow_is_in_loop(flow, loop, index) && !flow_is_in_loop(flow, loop, length);
}

static bool visit_bounds_check(Reasoner *reasoner, NodeId id) {
    Graph *graph = reasoner->graph;
    NodeId index = ir_input(graph, id, 0), length = ir_input(graph, id, 1);
    bool is_length_natural = ir_range(graph, length).low >= 0 ||
                             decide_comparison(reasoner, COND_GE, length, ir_constant(graph, T_INT, 0)) == VERDICT_TRUE;
    bool is_within = is_masked_by(graph, index, length) &&
                     decide_comparison(reasoner, COND_GT, length, ir_constant(graph, T_INT, 0)) == VERDICT_TRUE;
    if (!is_within && is_length_natural)
        is_within = decide_comparison(reasoner, COND_ULT, index, length) == VERDICT_TRUE;
    if (is_within && !is_better_hoisted(reasoner, index, length)) {
        Cursor cursor = ir_before(graph, id);
        ir_replace(graph, id,
                   IR_EMIT(&cursor, ((Node){.op = IR_CAST, .type = T_INT}), index, source_of_evidence(reasoner)));
        COUNT("jit.redundant_bounds_checks");
        return true;
    }
    if (!is_length_natural) assume_comparison(reasoner, COND_GT, length, ir_constant(graph, T_INT, 0));
    if (!is_length_natural) assume_comparison(reasoner, COND_GE, index, ir_constant(graph, T_INT, 0));
    assume_comparison(reasoner, COND_ULT, index, length);
    return false;
}

bool conditions_visit(Reasoner *reasoner, NodeId id) {
    Graph *graph = reasoner->graph;
    IrOp op = ir_op(graph, id);
    reasoner->check = id;
    reasoner->evidence = 0;
    reasoner->is_joint = false;
    if (op == IR_CHECK_BOUNDS) return visit_bounds_check(reasoner, id);
    if (op != IR_GUARD && op != IR_BRANCH) return false;
    Verdict verdict = decide(reasoner, ir_input(graph, id, 0), 0);
    if (verdict == VERDICT_UNKNOWN) {
        if (op == IR_GUARD) assume(reasoner, ir_input(graph, id, 0), true, 0);
        return false;
    }
    if (op == IR_GUARD && verdict == VERDICT_TRUE)
        ir_replace(graph, id, source_of_evidence(reasoner));
    else
        ir_set_input(graph, id, 0, ir_constant(graph, T_INT, verdict));
    COUNT("jit.decided_conditions");
    return true;
}

void conditions_enter_block(Reasoner *reasoner, BlockId block) {
    const Graph *graph = reasoner->graph;
    reasoner->block = block;
    reasoner->check = 0;
    if (ir_block(graph, block)->predecessors.count != 1) return;
    BlockId from = ir_predecessor(graph, block, 0);
    NodeId branch = ir_block(graph, from)->last;
    if (ir_op(graph, branch) == IR_BRANCH)
        assume(reasoner, ir_input(graph, branch, 0), ir_successor(graph, from, 0) == block, 0);
}

Reasoner *conditions_start(Flow *flow) {
    Reasoner *reasoner = arena_array(&flow->arena, Reasoner, 1);
    *reasoner = (Reasoner){flow->graph, flow, .node_limit = redundancy_node_limit(flow->graph)};
    reasoner->newest = arena_array(&flow->arena, FactId, reasoner->node_limit);
    reasoner->anchors = arena_array(&flow->arena, NodeId, flow->graph->blocks.count);
    vec_reserve(&reasoner->facts, reasoner->node_limit / 4);
    vec_push(&reasoner->facts, (Fact){0});
    return reasoner;
}

void conditions_finish(Reasoner *reasoner) {
    vec_free(&reasoner->facts);
}
