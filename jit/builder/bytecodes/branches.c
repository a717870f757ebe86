// Conditional branches and switches, with their probabilities and without the ways that they have never gone.
#include "jit/builder/bytecodes/bytecodes.h"

// A branch that has run fewer times than this keeps both ways: a second compile costs more than a little cold code.
enum { MIN_PRUNING_COUNT = 24 };
#define UNPROFILED_EXIT_PROBABILITY 0.1F

static bool may_prune(const Scope *scope) {
    return scope->may_prune && !scope_has_trapped(scope, TRAP_UNREACHED);
}

static bool leaves_loop(const Scope *scope, int bci) {
    return scope->block->loop && !outline_loop_contains(scope->block->loop, scope_target(scope, bci));
}

static bool is_test_of_counter(const Builder *builder, Opcode opcode, NodeId left) {
    const Scope *scope = builder->scope;
    return (opcode == OP_IF_ICMPGE || opcode == OP_IF_ICMPGT) && scope->block == scope->block->loop &&
           ir_op(builder->graph, left) == IR_PHI && leaves_loop(scope, scope->instruction->target);
}

// Conditions come in pairs of opposites, in the IR as in the bytecode.
static NodeId build_outcome(Builder *builder, Opcode opcode, bool is_taken) {
    static const Condition conditions[] = {COND_EQ, COND_NE, COND_LT, COND_GE, COND_GT, COND_LE};
    NodeId left = path_operand(builder, 0), right;
    int index;
    if (opcode <= OP_IFLE || opcode >= OP_IFNULL) {
        index = opcode - (opcode <= OP_IFLE ? OP_IFEQ : OP_IFNULL);
        right = build_zero(builder, value_node(builder, left)->type);
    } else {
        index = opcode - (opcode <= OP_IF_ICMPLE ? OP_IF_ICMPEQ : OP_IF_ACMPEQ);
        right = path_operand(builder, 1);
    }
    if (is_test_of_counter(builder, opcode, left))
        right = build_specialized_limit(builder, right,
                                        profile_branch(builder->scope->method, builder->scope->instruction->bci));
    // Comparing the classes behind two mirrors saves loading them, and can tell an object's exact class.
    if (opcode == OP_IF_ACMPEQ || opcode == OP_IF_ACMPNE) {
        NodeId left_class = value_class_of_mirror(builder, left), right_class = value_class_of_mirror(builder, right);
        if (left_class && right_class) {
            left = left_class;
            right = right_class;
        }
    }
    return build_compare(builder, conditions[is_taken ? index : index ^ 1], left, right);
}

static bool compares_phi(const Builder *builder, NodeId condition) {
    const Graph *graph = builder->graph;
    if (ir_op(graph, condition) != IR_COMPARE || ir_type(graph, ir_input(graph, condition, 0)) == T_REF) return false;
    for (uint32_t i = 0; i < 2; i++)
        if (ir_op(graph, ir_as_sum(graph, ir_input(graph, condition, i)).base) == IR_PHI) return true;
    return false;
}

// Whether the branch may be what bounds a loop: it leaves from the top or the bottom, or tests a counter.
static bool is_loop_test(const Builder *builder, NodeId condition, int usual, int unseen) {
    const Scope *scope = builder->scope;
    if (!leaves_loop(scope, unseen) || scope_target(scope, unseen)->last->opcode == OP_ATHROW) return false;
    return scope->block == scope->block->loop || scope_target(scope, usual) == scope->block->loop ||
           compares_phi(builder, condition);
}

// A loop's own test stays a branch, so that the passes see its bound. On-stack replacement is compiled before its loop
// has ever ended. If no loop encloses what follows, that is left to the interpreter and the code stays in use.
static void prune_loop_exit(Builder *builder, NodeId stays, int exit) {
    const Scope *scope = builder->scope;
    bool ends_osr = !scope->caller && builder->compilation->osr_bci != NOT_OSR && !scope_target(scope, exit)->loop;
    Path leaving = path_fork(builder, stays, LIKELY_PROBABILITY);
    Path staying = builder->path;
    builder->path = leaving;
    builder->path.resume = 0;
    build_deoptimize(builder, ends_osr ? TRAP_INTERPRET : TRAP_UNREACHED);
    builder->path = staying;
}

static void prune(Builder *builder, NodeId condition, int usual, int unseen) {
    NodeId guard = 0;
    if (is_loop_test(builder, condition, usual, unseen))
        prune_loop_exit(builder, condition, unseen);
    else
        guard = build_guard(builder, condition, TRAP_UNREACHED);
    build_learn(builder, condition, true, guard);
    build_goto(builder, usual);
}

static float taken_probability(const Scope *scope, BranchProfile counts) {
    if (counts.taken || counts.not_taken)
        return ((float)counts.taken + 0.5F) / ((float)counts.taken + (float)counts.not_taken + 1);
    if (leaves_loop(scope, scope->instruction->target)) return UNPROFILED_EXIT_PROBABILITY;
    return leaves_loop(scope, instruction_end(scope->instruction)) ? 1 - UNPROFILED_EXIT_PROBABILITY : 0.5F;
}

static Path fork_by_profile(Builder *builder, NodeId taken, BranchProfile counts) {
    const Scope *scope = builder->scope;
    int next = instruction_end(scope->instruction);
    // Only these can become selects.
    bool is_choice_of_data = scope->instruction->opcode <= OP_IF_ICMPLE && !leaves_loop(scope, next) &&
                             !leaves_loop(scope, scope->instruction->target);
    if (is_choice_of_data) survey_note_pattern(builder, taken);
    BlockId from = builder->path.block;
    Path not_taken = path_fork(builder, taken, survey_probability(scope, 0, taken_probability(scope, counts)));
    if (is_choice_of_data && from && survey_saw_pattern(scope))
        ir_node(builder->graph, ir_block(builder->graph, from)->last)->flags |= NODE_PATTERNED;
    return not_taken;
}

void build_if(Builder *builder, const Instruction *instruction) {
    const Scope *scope = builder->scope;
    int target = instruction->target, next = instruction_end(instruction);
    BranchProfile counts = scope->is_profiled ? profile_branch(scope->method, instruction->bci) : (BranchProfile){0};
    NodeId taken = build_outcome(builder, instruction->opcode, true);
    if (value_is_constant(builder, taken)) {
        bool is_taken = !value_is_zero(builder, taken);
        uint32_t same = is_taken ? counts.taken : counts.not_taken, other = is_taken ? counts.not_taken : counts.taken;
        if (builder->is_apart && !same && other >= MIN_PRUNING_COUNT && may_prune(scope))
            build_deoptimize(builder, TRAP_UNREACHED);
        build_goto(builder, is_taken ? target : next);
        return;
    }
    if (may_prune(scope)) {
        if (!counts.taken && !counts.not_taken)
            build_deoptimize(builder, TRAP_UNREACHED);
        else if (!counts.not_taken && counts.taken >= MIN_PRUNING_COUNT)
            prune(builder, taken, target, next);
        else if (!counts.taken && counts.not_taken >= MIN_PRUNING_COUNT)
            prune(builder, build_outcome(builder, instruction->opcode, false), next, target);
        if (!path_is_alive(builder)) return;
    }
    Path not_taken = fork_by_profile(builder, taken, counts);
    survey_count(builder, 0);
    build_learn(builder, taken, true, 0);
    build_goto(builder, target);
    builder->path = not_taken;
    survey_count(builder, 1);
    build_learn(builder, taken, false, 0);
    build_goto(builder, next);
}

// The default comes after the cases, as in the profile.
static SwitchCase switch_case(const Instruction *instruction, int index) {
    return index < instruction->value ? bytecode_switch_case(instruction, index) : (SwitchCase){0, instruction->target};
}

static int find_target(const Instruction *instruction, int64_t key) {
    int index = 0;
    while (index < instruction->value && bytecode_switch_case(instruction, index).key != key) index++;
    return switch_case(instruction, index).target;
}

typedef struct {
    float *by_target; // By bci. Cases that share their code are pruned together.
    float *by_case;
    float total;
} SwitchCounts;

// Cases that go to the default are counted as the default.
static SwitchCounts count_cases(Builder *builder, const Instruction *instruction) {
    const Scope *scope = builder->scope;
    SwitchCounts counts = {arena_array(builder->arena, float, scope->method->code_length),
                           arena_array(builder->arena, float, instruction->value + 1)};
    for (int i = 0; i <= instruction->value && scope->is_profiled; i++) {
        float count = (float)profile_switch_count(scope->method, instruction->bci, i);
        int target = switch_case(instruction, i).target;
        counts.by_case[target == instruction->target ? instruction->value : i] += count;
        counts.by_target[target] += count;
        counts.total += count;
    }
    return counts;
}

static void build_cases(Builder *builder, const Instruction *instruction, const SwitchCounts *counts, bool prunes) {
    Path before = builder->path;
    build_unary(builder, IR_SWITCH, T_VOID, path_operand(builder, 0));
    bool prunes_default = prunes && counts->by_target[instruction->target] == 0;
    Merge pruned = {0};
    for (int i = 0; i <= instruction->value; i++) {
        SwitchCase entry = switch_case(instruction, i);
        bool is_pruned = prunes && counts->by_target[entry.target] == 0;
        if (i < instruction->value && (entry.target == instruction->target || (is_pruned && prunes_default))) continue;
        builder->path = path_copy(builder, &before);
        builder->path.block = ir_add_block(builder->graph);
        float probability = (counts->by_case[i] + 1) / (counts->total + (float)instruction->value + 1);
        ir_add_edge(builder->graph, before.block,
                    (Edge){builder->path.block, entry.key, survey_probability(builder->scope, i, probability)});
        survey_count(builder, i);
        if (is_pruned)
            merge_add(builder, &pruned, 0);
        else
            build_goto(builder, entry.target);
    }
    merge_finish(builder, &pruned);
    build_deoptimize(builder, TRAP_UNREACHED);
}

void build_switch(Builder *builder, const Instruction *instruction) {
    NodeId key = path_operand(builder, 0);
    if (value_is_constant(builder, key)) {
        build_goto(builder, find_target(instruction, value_node(builder, key)->constant));
        return;
    }
    SwitchCounts counts = count_cases(builder, instruction);
    if (may_prune(builder->scope) && counts.total == 0)
        build_deoptimize(builder, TRAP_UNREACHED);
    else
        build_cases(builder, instruction, &counts, may_prune(builder->scope) && counts.total >= MIN_PRUNING_COUNT);
}
