// Specializes on numbers that are constant only at run time, such as a modulus or the length of a short vector.
// Tier 1 watches them, since it sees far more of a program than the interpreter does, and LLVM's tier guesses.
#include "base/counters.h"
#include "jit/builder/builder.h"
#include "jit/passes/passes.h"

// LLVM unrolls a loop of up to about this many trips completely.
#define MAX_SPECIALIZED_LIMIT 32

static NodeId specialize(Builder *builder, NodeId value, WatchKind kind) {
    const Scope *scope = builder->scope;
    if (value_is_constant(builder, value) || !scope->is_profiled || scope_has_trapped(scope, TRAP_VALUE_GUESS) ||
        !pass_is_enabled("values"))
        return value;
    ValueProfile *profile = profile_value(scope->method, scope->instruction->bci);
    if (profile->varies) return value;
    if (builder->compilation->tier == TIER_FAST) {
        premises_note_value_profile(builder->compilation, scope->method, scope->instruction->bci, profile);
        BUILD(builder, ((Node){.op = IR_WATCH, .mode = kind, .constant = (intptr_t)profile}), value);
        return value;
    }
    int64_t seen = profile->value;
    if (!seen || (kind == WATCH_IF_INVARIANT && (seen < 0 || seen > MAX_SPECIALIZED_LIMIT))) return value;
    NodeId constant = ir_constant(builder->graph, value_node(builder, value)->type, seen);
    NodeId is_as_seen = build_compare(builder, COND_EQ, value, constant);
    if (value_is_constant(builder, is_as_seen)) return value;
    build_guard(builder, is_as_seen, TRAP_VALUE_GUESS);
    COUNT("jit.specialized_values");
    return constant;
}

NodeId build_specialized_divisor(Builder *builder, NodeId divisor) {
    return specialize(builder, divisor, WATCH_ALWAYS);
}

NodeId build_specialized_limit(Builder *builder, NodeId limit, BranchProfile exits) {
    bool is_short = exits.taken && exits.not_taken / exits.taken <= MAX_SPECIALIZED_LIMIT;
    return is_short ? specialize(builder, limit, WATCH_IF_INVARIANT) : limit;
}
