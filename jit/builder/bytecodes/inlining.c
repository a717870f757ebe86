// Decides which calls to inline, and inlines them.
#include "jit/builder/bytecodes/bytecodes.h"
#include "runtime/code/calling_x86_64.h"

// Inlining lets escape analysis remove an argument that has just been allocated, so such a call counts for more.
#define FRESH_ARGUMENT_BONUS 8.0F
// A method is seldom more than this many times as long as the part of it that has run.
enum { MAX_SHRINKAGE = 8 };

static bool has_fresh_argument(const Builder *builder, const Call *call) {
    for (int i = 0; i < call->argument_count; i++)
        if (value_node(builder, call->arguments[i])->op == IR_NEW_INSTANCE) return true;
    return false;
}

static int enclosing_copies(const Scope *scope, const Method *method) {
    int count = 0;
    for (; scope; scope = scope->caller) count += scope->method == method;
    return count;
}

static bool has_gone_to(const Method *method, const Instruction *last, int bci) {
    if (!opcode_is_branch(last->opcode) || last->opcode == OP_GOTO) return true;
    BranchProfile counts = profile_branch(method, last->bci);
    return (bci == last->target && counts.taken) || (bci == instruction_end(last) && counts.not_taken);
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
        size += instruction_end(block->last) - block->first->bci;
        for (const CodeEdge *edge = block->successors; edge; edge = edge->next)
            is_used[edge->block->order] |= has_gone_to(method, block->last, edge->block->first->bci);
    }
    return size;
}

static const char *rules_refusal(const Builder *builder, const Call *call, uint32_t size) {
    float frequency = call->frequency * (has_fresh_argument(builder, call) ? FRESH_ARGUMENT_BONUS : 1);
    bool fits_size = false, fits_frequency = false;
    for (size_t i = 0; i < COUNT_OF(builder->budget->rules); i++) {
        const InliningRule *rule = &builder->budget->rules[i];
        if (size > rule->max_size) continue;
        fits_size = true;
        if (frequency < rule->min_frequency) continue;
        fits_frequency = true;
        if (builder->parsed_bytes <= rule->max_parsed) return NULL;
    }
    if (fits_frequency) return "budget is spent";
    return fits_size ? "too cold for its size" : "too large";
}

static const char *size_refusal(const Builder *builder, const Call *call, uint32_t size) {
    const InliningBudget *budget = builder->budget;
    const Method *target = call->target;
    if (size > budget->trivial_size && builder->scope->nesting >= budget->max_nesting) return "nested too deeply";
    if (enclosing_copies(builder->scope, target) > (size > budget->max_recursive_size ? 0 : budget->max_recursion))
        return "recursive";
    const Code *code = target->compiled;
    if (size > budget->small_size && code && code->size > budget->max_compiled_size) return "compiles to much code";
    return rules_refusal(builder, call, size);
}

static const char *policy_refusal(Builder *builder, const Call *call) {
    const InliningBudget *budget = builder->budget;
    const Method *target = call->target;
    if (target->code_length > budget->trivial_size && flags.UseInterpreter && (!target->cells || call->frequency == 0))
        return "has not run";
    if (target->code_length > budget->small_size && !flags.UseInterpreter) return "has no profile";
    if (method_is_constructor(target) && class_is_subtype(target->holder, known.Throwable))
        return "constructs an exception";
    // Measuring takes the callee's outline, so it is done only where it may change the answer.
    const char *refusal = size_refusal(builder, call, target->code_length);
    if (!refusal || size_refusal(builder, call, target->code_length / MAX_SHRINKAGE)) return refusal;
    return size_refusal(builder, call, used_size(builder, target));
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
    const char *refusal = target->hints & HINT_FORCE_INLINE ? NULL : policy_refusal(builder, call);
    return refusal ? refusal : build_outline(builder, target)->refusal;
}

NodeId build_inlined_call(Builder *builder, const Call *call) {
    // The callee's first guards resume at the call, and so need no frame of the callee.
    build_resume_state(builder);
    vec_push(&builder->compilation->inlined, call->target);
    builder->compilation->inlined_bytes += call->target->code_length;
    Scope *callee = arena_array(builder->arena, Scope, 1);
    scope_enter(builder, callee, call);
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
    if (!flags.PrintInlining) return;
    const Scope *scope = builder->scope;
    const Method *target = call->target;
    if (!builder->inlining_log.length)
        text_printf(&builder->inlining_log, "Inlining in %s::%s (compile %u)\n",
                    class_external_name(builder->compilation->method->holder), builder->compilation->method->name->text,
                    builder->compilation->id);
    text_printf(&builder->inlining_log, "%*s@ %d  %s::%s (%u bytes, frequency %.2g)  %s\n", 4 + 2 * scope->nesting, "",
                scope->instruction->bci, class_external_name(target->holder), target->name->text, target->code_length,
                (double)call->frequency, decision);
}
