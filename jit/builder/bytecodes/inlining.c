// Decides which calls to inline, and inlines them.
#include "jit/builder/bytecodes/bytecodes.h"
#include "runtime/code/calling_x86_64.h"

// Inlining lets escape analysis remove an argument that has just been allocated, so such a call counts for more.
#define FRESH_ARGUMENT_BONUS 8.0F
// A method is seldom more than this many times as long as the part of it that has run.
enum { MAX_SHRINKAGE = 8 };
// Ranking only estimates what will be inlined, so a graph may take this many times its budget.
enum { MAX_OVERRUN = 2 };
#define MAX_RECURSION 5

static bool has_fresh_argument(const Builder *builder, const Call *call) {
    for (int i = 0; i < call->argument_count; i++)
        if (ir_is_allocation(builder->graph, value_likely_origin(builder, call->arguments[i]))) return true;
    return false;
}

static int enclosing_copies(const Scope *scope, const Method *method) {
    int count = 0;
    for (; scope; scope = scope->caller) count += scope->method == method;
    return count;
}

static bool has_lambda_argument(const Builder *builder, const Call *call) {
    for (int i = 0; i < call->argument_count; i++) {
        Stamp stamp = value_stamp(builder, value_likely_origin(builder, call->arguments[i]));
        if (stamp.is_exact && stamp.klass->is_hidden) return true;
    }
    return false;
}

// A loop that is handed a known lambda gains in each of its trips.
static float weighted_frequency(const Builder *builder, const Call *call) {
    float bonus = has_fresh_argument(builder, call) ? FRESH_ARGUMENT_BONUS : 1;
    float trips = (float)profile_loop_trips(call->target) / (float)MAX(profile_calls(call->target), 1);
    if (trips > bonus && builder->budget->ranked_bytes && has_lambda_argument(builder, call)) bonus = trips;
    return call->frequency * bonus;
}

static void mark_used_successors(const Outline *outline, const CodeBlock *block, bool *is_used) {
    const Instruction *last = block->last;
    if (opcode_is_switch(last->opcode)) {
        for (int i = 0; i <= last->value; i++) {
            int target = i < last->value ? bytecode_switch_case(last, i).target : last->target;
            if (profile_switch_count(outline->method, last->bci, i))
                is_used[outline_target(outline, block, target)->order] = true;
        }
    } else if (opcode_is_branch(last->opcode) && last->opcode != OP_GOTO) {
        BranchProfile counts = profile_branch(outline->method, last->bci);
        if (counts.taken) is_used[outline_target(outline, block, last->target)->order] = true;
        if (counts.not_taken) is_used[outline_target(outline, block, instruction_end(last))->order] = true;
    } else if (block->successors) {
        is_used[block->successors->block->order] = true;
    }
}

// About how much of the method would be translated: its handlers and the ways that it has never gone are left out.
static uint32_t used_size(Builder *builder, const Method *method) {
    if (!method_is_mature(method)) return method->code_length;
    const Outline *outline = build_outline(builder, method);
    if (outline->refusal) return method->code_length;
    bool *is_used = arena_array(builder->arena, bool, outline->ordered_count);
    is_used[0] = true;
    uint32_t size = 0;
    for (int i = 0; i < outline->ordered_count; i++) {
        const CodeBlock *block = outline->ordered[i];
        if (!is_used[i]) continue;
        size += (opcode_is_switch(block->last->opcode) ? block->last->bci : instruction_end(block->last)) -
                block->first->bci;
        mark_used_successors(outline, block, is_used);
    }
    return size;
}

static const char budget_is_spent[] = "budget is spent";

static const char *ranking_refusal(const Builder *builder, float frequency, uint32_t size) {
    const InliningBudget *budget = builder->budget;
    if (size > budget->max_ranked_size) return "too large";
    float priority = priority_of_call(frequency, size);
    if (priority < builder->least_priority)
        return priority < budget->min_priority ? "too cold for its size" : "other calls gain more";
    return builder->parsed_bytes > MAX_OVERRUN * budget->ranked_bytes ? budget_is_spent : NULL;
}

static const char *rules_refusal(const Builder *builder, const Call *call, uint32_t size) {
    float frequency = weighted_frequency(builder, call);
    bool fits_size = false, fits_frequency = false;
    for (size_t i = 0; i < COUNT_OF(builder->budget->rules); i++) {
        const InliningRule *rule = &builder->budget->rules[i];
        if (size > rule->max_size) continue;
        fits_size = true;
        if (frequency < rule->min_frequency) continue;
        fits_frequency = true;
        if (builder->parsed_bytes <= rule->max_parsed) return NULL;
    }
    if (builder->budget->ranked_bytes) return ranking_refusal(builder, frequency, size);
    if (fits_frequency) return budget_is_spent;
    return fits_size ? "too cold for its size" : "too large";
}

// Then the method's time is likely to go into those, and not into the current call.
static bool has_other_loops(const Scope *scope) {
    for (int i = 0; i < scope->outline->ordered_count; i++)
        if (scope->outline->ordered[i]->loop) return !scope->block->loop;
    return false;
}

// A method that calls itself from few places may go deeper, since its copies multiply more slowly.
static int recursion_limit(const Builder *builder, const Method *target, uint32_t size) {
    const InliningBudget *budget = builder->budget;
    int usual = size > budget->max_recursive_size ? 0 : budget->max_recursion;
    if (builder->scope->method != target || has_other_loops(builder->scope)) return usual;
    const Instruction *call = builder->scope->instruction;
    uint64_t sites = 0;
    for (int bci = 0; bci < (int)target->code_length;) {
        Instruction other = bytecode_decode(target, bci);
        sites += other.opcode == call->opcode && other.index == call->index;
        bci += other.length;
    }
    int depth = 0;
    for (uint64_t level = sites * size, bytes = level; bytes <= budget->max_recursive_bytes && depth < MAX_RECURSION;
         depth++)
        bytes += level *= sites;
    return MAX(depth, usual);
}

static const char *size_refusal(const Builder *builder, const Call *call, uint32_t size) {
    const InliningBudget *budget = builder->budget;
    const Method *target = call->target;
    if (size > budget->trivial_size && builder->scope->nesting >= budget->max_nesting) return "nested too deeply";
    if (enclosing_copies(builder->scope, target) > recursion_limit(builder, target, size)) return "recursive";
    const Code *code = target->compiled;
    // Counters about double the size of code.
    if (size > budget->small_size && code && code->size >> code->is_counting > budget->max_compiled_size)
        return "compiles to much code";
    return rules_refusal(builder, call, size);
}

static const char *policy_refusal(Builder *builder, const Call *call) {
    const InliningBudget *budget = builder->budget;
    const Method *target = call->target;
    if (target->code_length > budget->trivial_size && flags.UseInterpreter &&
        (!profile_has_run(target) || call->frequency == 0))
        return "has not run";
    if (target->code_length > budget->small_size && !flags.UseInterpreter) return "has no profile";
    if (method_is_constructor(target) && class_is_subtype(target->holder, known.Throwable))
        return "constructs an exception";
    // Measuring takes the callee's outline, so it is done only where it may change the answer.
    const char *refusal = size_refusal(builder, call, target->code_length);
    if (!refusal || size_refusal(builder, call, target->code_length / MAX_SHRINKAGE)) return refusal;
    return size_refusal(builder, call, used_size(builder, target));
}

// A command does not force recursion, which would have no end.
static bool is_forced(const Builder *builder, const Method *target) {
    return (target->hints & HINT_FORCE_INLINE) ||
           (commands_force_inlining(target) && !enclosing_copies(builder->scope, target));
}

static bool is_contender(const Builder *builder, const Method *target) {
    return builder->budget->ranked_bytes && target->code_length > builder->budget->small_size &&
           !is_forced(builder, target);
}

const char *inlining_refusal(Builder *builder, const Call *call) {
    const Method *target = call->target;
    const Scope *scope = builder->scope;
    if (target->kind != METHOD_BYTECODE) return "has no bytecode";
    if (!flags.Inline || !commands_allow_inlining(target)) return "forbidden by an option";
    if (target->hints & HINT_DONT_INLINE) return "marked @DontInline";
    if (target->holder->state == CLASS_LOADED) return "not linked";
    if (builder->graph->nodes.count > builder->budget->max_nodes) return "graph is too large";
    if (scope->nesting >= builder->budget->max_forced_nesting ||
        scope->frame_slots + target->max_locals + target->max_stack + OSR_STACK_GAP > MAX_DEOPTIMIZED_SLOTS)
        return "nested too deeply";
    const char *refusal = is_forced(builder, target) ? NULL : policy_refusal(builder, call);
    if (refusal == budget_is_spent && is_contender(builder, target)) {
        uint32_t size = used_size(builder, target);
        priorities_add(builder, weighted_frequency(builder, call), size)->bytes = size;
    }
    return refusal ? refusal : build_outline(builder, target)->refusal;
}

NodeId build_inlined_call(Builder *builder, const Call *call) {
    // The callee's first guards resume at the call, and so need no frame of the callee.
    build_resume_state(builder);
    vec_push(&builder->compilation->inlined, call->target);
    builder->compilation->inlined_bytes += call->target->code_length;
    Scope *callee = arena_array(builder->arena, Scope, 1);
    Contender *contender = builder->scope->contender;
    if (is_contender(builder, call->target)) {
        contender = priorities_add(builder, weighted_frequency(builder, call), used_size(builder, call->target));
        contender->is_inlined = true;
    }
    scope_enter(builder, callee, call);
    callee->contender = contender;
    scope_set_arguments(builder, call->arguments);
    NodeId result = build_body(builder);
    if (callee->unwinds.arrivals) {
        Path returned = builder->path;
        builder->path.block = 0;
        NodeId exception = merge_finish(builder, &callee->unwinds);
        scope_return_to_caller(builder);
        build_throw(builder, exception);
        builder->scope = callee;
        builder->path = returned;
    }
    scope_return_to_caller(builder);
    return result;
}

void inlining_log(Builder *builder, const Call *call, const char *decision) {
    observe_call(builder->compilation, (CallDecision){call->target, call->frequency, decision});
}
