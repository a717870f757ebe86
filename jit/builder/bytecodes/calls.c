// Invoke instructions: finding what they call, by stamps, by the class hierarchy and by the profile.
#include "base/counters.h"
#include "jit/builder/bytecodes/bytecodes.h"
#include "jit/builder/intrinsics/intrinsics.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/descriptor.h"

#include <string.h>

// The least share of a call's receivers that is worth a test, with and without a virtual call behind the tests.
#define MIN_SHARE_BEFORE_FALLBACK 0.1F
#define MIN_SHARE 0.02F
// The same where the target is not inlined, so that the test saves only an interface's search.
#define MIN_SHARE_BEFORE_SEARCH 0.3F
// A survey is believed about the receivers that never come once it has counted this many.
enum { MIN_SURVEYED_GUESS_RUNS = 1000 };

Call call_copy(Builder *builder, const Call *call) {
    Call copy = *call;
    copy.arguments = arena_array(builder->arena, NodeId, call->argument_count + 1);
    memcpy(copy.arguments, call->arguments, call->argument_count * sizeof(NodeId));
    return copy;
}

NodeId build_plain_call(Builder *builder, const Call *call, NodeId callee) {
    const Method *target = call->target;
    if (!path_is_alive(builder)) return 0;
    NodeId *inputs = arena_array(builder->arena, NodeId, call->argument_count + 1);
    inputs[0] = callee;
    memcpy(inputs + 1, call->arguments, call->argument_count * sizeof(NodeId));
    Node shape = {.op = IR_CALL, .type = type_widened(target->result_type), .state = build_state_after(builder)};
    shape.stamp = build_descriptor_stamp(builder, target->holder, descriptor_result(target->descriptor));
    if (target->result_type == T_BOOLEAN) shape.flags = NODE_BOOLEAN;
    build_spend(builder, CALL_COST);
    NodeId result = build_throwing(builder, shape, inputs, call->argument_count + 1);
    return shape.type == T_VOID ? 0 : result;
}

static NodeId build_blackhole(Builder *builder, const Call *call) {
    inlining_log(builder, call, "blackhole");
    for (int i = 0; i < call->argument_count; i++) build_unary(builder, IR_BLACKHOLE, T_VOID, call->arguments[i]);
    return 0;
}

NodeId build_direct_call(Builder *builder, const Call *call) {
    if (!path_is_alive(builder)) return 0;
    if (call->target->kind >= METHOD_INVOKE_BASIC) return build_method_handle_call(builder, call);
    if (commands_make_blackhole(call->target)) return build_blackhole(builder, call);
    NodeId result = 0;
    if (method_is_object_constructor(call->target)) {
        build_finalizer_registration(builder, call->arguments[0]);
        return 0;
    }
    if (build_box(builder, call, &result) || build_intrinsic(builder, call, &result)) return result;
    const char *refusal = inlining_refusal(builder, call);
    inlining_log(builder, call, refusal ? refusal : "inlined");
    return refusal ? build_plain_call(builder, call, build_method(builder, call->target))
                   : build_inlined_call(builder, call);
}

// What the method selects for instances of exactly this class, or NULL if that cannot be called.
static Method *select_callable(const Class *klass, Method *resolved) {
    if (class_is_interface(klass) || !class_is_subtype(klass, resolved->holder)) return NULL;
    if (!class_is_array(klass) && klass->state == CLASS_LOADED) return NULL;
    Method *selected = method_select(klass, resolved);
    return selected && (selected->kind == METHOD_BYTECODE || selected->kind == METHOD_NATIVE) ? selected : NULL;
}

// The one method that every instance of the class and its present subclasses selects, or NULL.
static Method *assume_unique_target(Builder *builder, Class *klass, Method *resolved) {
    Method *selected = select_callable(klass, resolved);
    if (!selected || class_is_array(klass) || (selected->access & ACC_FINAL)) return selected;
    compilation_mention_class(builder->compilation, klass);
    if (!class_is_interface(selected->holder) && !selected->overridden)
        compilation_assume(builder->compilation, (Assumption){ASSUME_NOT_OVERRIDDEN, (uintptr_t)selected});
    else if (!klass->has_subtypes)
        compilation_assume(builder->compilation, (Assumption){ASSUME_NO_SUBTYPES, (uintptr_t)klass});
    else
        return NULL;
    return selected;
}

static NodeId call_on(Builder *builder, const Call *call, Method *target, NodeId receiver, float share) {
    Call direct = call_copy(builder, call);
    direct.target = target;
    direct.arguments[0] = receiver;
    direct.frequency *= share;
    direct.certainty *= share;
    return build_direct_call(builder, &direct);
}

// The verifier does not check that a receiver implements an interface. The interpreter throws if it does not.
static NodeId guard_implements(Builder *builder, NodeId receiver, Class *interface) {
    TrapReason reason = build_fallback_reason(builder, TRAP_CLASS_CHECK);
    return build_guard(builder, build_instance_of(builder, receiver, interface), reason);
}

// Many classes inherit Object's hashCode, which is a native to call and a single load to expand.
static NodeId call_hash_code(Builder *builder, const Call *call, NodeId callee) {
    Merge done = {0};
    Path overridden =
        path_fork(builder, build_compare(builder, COND_EQ, callee, build_method(builder, call->target)), 0.3F);
    merge_add(builder, &done, build_direct_call(builder, call));
    builder->path = overridden;
    merge_add(builder, &done, build_plain_call(builder, call, callee));
    return merge_finish(builder, &done);
}

// The Method that the receiver's table gives.
static NodeId build_selection(Builder *builder, const Call *call, Class *referenced) {
    Method *resolved = call->target;
    if (class_is_interface(referenced) && referenced != resolved->holder)
        guard_implements(builder, call->arguments[0], referenced);
    Node shape = {.op = IR_SELECT_METHOD, .type = T_LONG, .constant = (intptr_t)resolved};
    NodeId callee = BUILD(builder, shape, build_class_of(builder, call->arguments[0]));
    if (class_is_interface(resolved->holder)) {
        NodeId is_found = build_compare(builder, COND_NE, callee, build_long(builder, 0));
        build_guard(builder, is_found, build_fallback_reason(builder, TRAP_CLASS_CHECK));
    }
    return callee;
}

static NodeId call_through_table(Builder *builder, const Call *call, Class *referenced) {
    if (!path_is_alive(builder)) return 0;
    inlining_log(builder, call, "virtual call");
    NodeId callee = build_selection(builder, call, referenced);
    bool is_hash_code = call->target == KNOWN_METHOD(Object, "hashCode", "()I");
    return is_hash_code ? call_hash_code(builder, call, callee) : build_plain_call(builder, call, callee);
}

// The profiled classes that select one target.
typedef struct {
    Method *target;
    Class *classes[PROFILED_CLASSES];
    int class_count;
    float share;
    bool tests_method; // The test is of what the receiver selects, so it lets in classes that the profile lacks.
} ReceiverGroup;

typedef struct {
    ReceiverGroup groups[PROFILED_CLASSES];
    int count;
    bool is_complete; // Any other receiver may trap.
    TrapReason reason;
} Receivers;

// Also decides whether any other receiver may trap. Where only a survey has seen no other, the guess has a reason of
// its own, since the same call in another copy may well have failed with the interpreter's.
static TypeProfile receiver_profile(Builder *builder, NodeId receiver, Receivers *receivers) {
    const Scope *scope = builder->scope;
    Stamp stored = value_stamp(builder, value_likely_origin(builder, receiver));
    if (stored.is_exact && stored.is_non_null) {
        COUNT("jit.stored_receivers");
        receivers->is_complete = !scope_has_trapped(scope, TRAP_STORED_GUESS);
        receivers->reason = TRAP_STORED_GUESS;
        return (TypeProfile){1, {stored.klass}, {1}};
    }
    TypeProfile types = build_type_profile(builder, receiver);
    receivers->is_complete = !types.others && !scope_has_trapped(scope, TRAP_TYPE_GUESS);
    receivers->reason = TRAP_TYPE_GUESS;
    if (receivers->is_complete && types.class_count == 1) return types;
    survey_count_receiver(builder, receiver);
    TypeProfile surveyed;
    uint32_t runs = survey_receivers(scope, &surveyed);
    if (!runs) return types;
    surveyed = value_narrow_profile(builder, receiver, surveyed);
    if (receivers->is_complete && surveyed.class_count >= types.class_count && !surveyed.others) return surveyed;
    bool is_narrow =
        !surveyed.others && runs >= MIN_SURVEYED_GUESS_RUNS && !scope_has_trapped(scope, TRAP_SURVEY_GUESS);
    if (receivers->is_complete && !is_narrow) return types;
    receivers->is_complete = is_narrow;
    receivers->reason = TRAP_SURVEY_GUESS;
    return surveyed;
}

static Receivers group_receivers(Builder *builder, const Call *call, const Class *referenced) {
    Receivers receivers = {0};
    TypeProfile types = receiver_profile(builder, call->arguments[0], &receivers);
    float total = (float)types.others;
    for (int i = 0; i < types.class_count; i++) total += (float)types.counts[i];
    for (int i = 0; i < types.class_count; i++) {
        Class *klass = types.classes[i];
        Method *target = class_is_subtype(klass, referenced) ? select_callable(klass, call->target) : NULL;
        if (!target) {
            receivers.is_complete = false;
            continue;
        }
        compilation_mention_class(builder->compilation, klass);
        ReceiverGroup *group = receivers.groups;
        while (group->target && group->target != target) group++;
        if (!group->target) receivers.count++;
        group->target = target;
        group->classes[group->class_count++] = klass;
        group->share += (float)types.counts[i] / MAX(total, 1);
    }
    // Where several classes inherit one method, more are likely to. LLVM gains more from knowing the very classes.
    bool is_open = !receivers.is_complete || builder->compilation->tier == TIER_FAST;
    for (ReceiverGroup *group = receivers.groups; group < receivers.groups + receivers.count; group++) {
        group->tests_method = group->class_count > 1 && is_open && !class_is_interface(group->target->holder) &&
                              (!class_is_interface(call->target->holder) || !receivers.is_complete);
        if (group->tests_method) group->share *= total / MAX(total - (float)types.others, 1);
    }
    return receivers;
}

static NodeId build_is_in_group(Builder *builder, const Call *call, Class *referenced, const ReceiverGroup *group) {
    if (group->tests_method)
        return build_compare(builder, COND_EQ, build_selection(builder, call, referenced),
                             build_method(builder, group->target));
    NodeId receiver = call->arguments[0];
    NodeId result = build_has_class(builder, receiver, group->classes[0]);
    for (int i = 1; i < group->class_count; i++)
        result = build_binary(builder, IR_OR, result, build_has_class(builder, receiver, group->classes[i]));
    return result;
}

static NodeId call_group(Builder *builder, const Call *call, const ReceiverGroup *group, NodeId guard) {
    Stamp stamp = exact_stamp(group->classes[0]);
    for (int i = 1; i < group->class_count; i++) stamp = stamp_meet(stamp, exact_stamp(group->classes[i]));
    if (group->tests_method) stamp = (Stamp){group->target->holder, .is_non_null = true};
    return call_on(builder, call, group->target, build_cast(builder, call->arguments[0], stamp, guard), group->share);
}

// A test pays if the call behind it goes away, or else the search for an interface.
static bool is_worth_testing(Builder *builder, const Call *call, const ReceiverGroup *group, bool is_complete) {
    if (group->share < (is_complete ? MIN_SHARE : MIN_SHARE_BEFORE_FALLBACK)) return false;
    Call direct = {group->target, call->arguments, call->argument_count, call->frequency * group->share};
    if (intrinsic_exists(group->target)) return true;
    if (inlining_refusal(builder, &direct))
        return class_is_interface(call->target->holder) && !group->tests_method &&
               group->share >= MIN_SHARE_BEFORE_SEARCH;
    // Without this limit a walk over a tree of many kinds of node would inline every path through the kinds.
    return call->certainty * group->share >= builder->budget->min_certainty ||
           !build_outline(builder, group->target)->has_calls;
}

static NodeId call_by_profile(Builder *builder, const Call *call, Class *referenced, const Receivers *receivers) {
    Merge done = {0};
    bool is_complete = receivers->is_complete;
    float remaining = 1;
    for (int i = 0; i < MIN(receivers->count, builder->budget->max_receivers) && path_is_alive(builder); i++) {
        const ReceiverGroup *group = &receivers->groups[i];
        if (is_complete && i == receivers->count - 1) {
            NodeId guard = build_guard(builder, build_is_in_group(builder, call, referenced, group), receivers->reason);
            merge_add(builder, &done, call_group(builder, call, group, guard));
        } else if (is_worth_testing(builder, call, group, is_complete)) {
            float probability = MIN(group->share / MAX(remaining, group->share), LIKELY_PROBABILITY);
            Path others = path_fork(builder, build_is_in_group(builder, call, referenced, group), probability);
            merge_add(builder, &done, call_group(builder, call, group, 0));
            builder->path = others;
            remaining -= group->share;
        } else {
            is_complete = false;
        }
    }
    merge_add(builder, &done, call_through_table(builder, call, referenced));
    return merge_finish(builder, &done);
}

// The class that all of an interface's instances have or extend, if there is one. It is guarded, not assumed: the
// receiver has to be checked against the interface anyway.
static Class *guess_implementor(const Scope *scope, const Class *interface) {
    Class *implementor = class_is_interface(interface) ? interface->implementor : NULL;
    if (!implementor || implementor == MANY_IMPLEMENTORS || scope_has_trapped(scope, TRAP_TYPE_GUESS)) return NULL;
    return class_is_subtype(implementor, interface) ? implementor : NULL;
}

NodeId build_virtual_call(Builder *builder, const Call *call, Class *referenced) {
    Method *resolved = call->target;
    NodeId receiver = call->arguments[0];
    if (!path_is_alive(builder)) return 0;
    if (resolved->holder->state == CLASS_LOADED) return build_unresolved(builder);
    if (resolved->table_index == NO_TABLE_INDEX) {
        if (class_is_interface(referenced))
            receiver =
                build_cast(builder, receiver, (Stamp){referenced}, guard_implements(builder, receiver, referenced));
        return call_on(builder, call, resolved, receiver, 1);
    }

    Stamp stamp = value_stamp(builder, receiver);
    bool is_narrower = stamp.klass && class_is_subtype(stamp.klass, referenced);
    Method *target = is_narrower && stamp.is_exact
                         ? select_callable(stamp.klass, resolved)
                         : assume_unique_target(builder, is_narrower ? stamp.klass : referenced, resolved);
    if (target) return call_on(builder, call, target, receiver, 1);

    Receivers receivers = group_receivers(builder, call, referenced);
    bool is_monomorphic = receivers.is_complete && receivers.count == 1 && receivers.groups[0].class_count == 1;
    Class *implementor = is_monomorphic ? NULL : guess_implementor(builder->scope, referenced);
    target = implementor ? assume_unique_target(builder, implementor, resolved) : NULL;
    if (!target) return call_by_profile(builder, call, referenced, &receivers);
    NodeId guard = build_guard(builder, build_instance_of(builder, receiver, implementor), TRAP_TYPE_GUESS);
    return call_on(builder, call, target, build_cast(builder, receiver, (Stamp){implementor}, guard), 1);
}

static float call_frequency(const Scope *scope) {
    if (!scope->is_profiled) return scope->frequency;
    float count = (float)profile_call_count(scope->method, scope->instruction->bci);
    return scope->frequency * count / (float)MAX(profile_calls(scope->method), 1);
}

// Leaves room for an appendix.
static Call pop_arguments(Builder *builder, Method *target) {
    int slots = builder->scope->depth_before - builder->path.depth;
    if (target->code_length > builder->budget->trivial_size || target->table_index != NO_TABLE_INDEX)
        survey_count(builder, 0);
    float frequency = survey_call_frequency(builder->scope, call_frequency(builder->scope));
    Call call = {target, arena_array(builder->arena, NodeId, slots + 1), 0, frequency, builder->scope->certainty};
    for (int slot = 0; slot < slots;) {
        NodeId argument = path_operand(builder, slot);
        call.arguments[call.argument_count++] = argument;
        slot += type_slots(value_node(builder, argument)->type);
    }
    return call;
}

static NodeId call_linked(Builder *builder, const Instruction *instruction) {
    Method *method = builder->scope->method;
    LinkedCall linked = premises_peek_linked_call(method, instruction->bci);
    if (!linked.target) return build_unresolved(builder);
    premises_note_linked_call(builder->compilation, method, instruction->bci, linked);
    Call call = pop_arguments(builder, linked.target);
    if (linked.appendix)
        call.arguments[call.argument_count++] = build_object(builder, class_kept(method->holder, linked.appendix));
    return build_direct_call(builder, &call);
}

// Code that has never run gets a profile before it is compiled.
static bool is_unreached(const Scope *scope) {
    return scope->may_prune && !profile_call_count(scope->method, scope->instruction->bci) &&
           !scope_has_trapped(scope, TRAP_UNREACHED);
}

NodeId build_invoke(Builder *builder, const Instruction *instruction) {
    const Scope *scope = builder->scope;
    Class *holder = scope->method->holder;
    Opcode opcode = instruction->opcode;
    if (opcode == OP_INVOKEDYNAMIC) return call_linked(builder, instruction);
    Method *resolved = resolve_method_quietly(holder, instruction->index, opcode);
    Class *referenced = resolve_class_quietly(holder, holder->pool.entries[instruction->index].first);
    if (!resolved || !referenced) return build_unresolved(builder);
    premises_note_member_entry(builder->compilation, scope->method, instruction->index, opcode);
    compilation_mention_class(builder->compilation, resolved->holder);
    if (opcode == OP_INVOKESTATIC)
        build_initialization_check(builder, resolved->holder);
    else
        build_null_check(builder, path_operand(builder, 0));
    if (method_is_signature_polymorphic(resolved)) return call_linked(builder, instruction);
    if (is_unreached(scope)) build_deoptimize(builder, TRAP_UNREACHED);
    if (!path_is_alive(builder)) return 0;

    Call call = pop_arguments(builder, resolved);
    if (opcode == OP_INVOKEVIRTUAL || opcode == OP_INVOKEINTERFACE)
        return build_virtual_call(builder, &call, referenced);
    if (opcode == OP_INVOKESPECIAL && class_is_interface(holder) && !method_is_constructor(resolved))
        guard_implements(builder, call.arguments[0], holder);
    return build_direct_call(builder, &call);
}
