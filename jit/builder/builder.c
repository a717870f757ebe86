// Builds the graph of one compile: its entry, from a call or from an interpreter frame, and its return.
#include "base/counters.h"
#include "jit/builder/intrinsics/intrinsics.h"
#include "runtime/bytecode/slot_types.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/code/calling_x86_64.h"
#include "runtime/threads/thread.h"

// Tier 1 compiles thousands of methods, most of which never get hot, so it inlines little beyond the small and
// frequent.
static const InliningBudget fast_budget = {
    .rules =
        {
            {.max_size = 12, .min_frequency = 0, .max_parsed = 6000},
            {.max_size = 35, .min_frequency = 0, .max_parsed = 1000},
            {.max_size = 35, .min_frequency = 0.1F, .max_parsed = 2500},
            {.max_size = 70, .min_frequency = 0.1F, .max_parsed = 1500},
            {.max_size = 130, .min_frequency = 0.4F, .max_parsed = 800},
            {.max_size = 220, .min_frequency = 0.9F, .max_parsed = 300},
            {.max_size = 300, .min_frequency = 2.5F, .max_parsed = 1800},
        },
    .trivial_size = 12,
    .small_size = 35,
    .max_compiled_size = 2000,
    .max_nodes = 20000,
    .max_total_nodes = 400000,
    .max_nesting = 12,
    .max_forced_nesting = 80,
    .max_recursion = 1,
    .max_recursive_size = 35,
    .min_certainty = 0.3F,
    .max_receivers = PROFILED_CLASSES,
};

// LLVM takes about a millisecond for every 20 bytes of bytecode, so all but small callees compete for a budget.
static const InliningBudget optimizing_budget = {
    .rules =
        {
            {.max_size = 12, .min_frequency = 0, .max_parsed = 10000},
            {.max_size = 35, .min_frequency = 0, .max_parsed = 1200},
            {.max_size = 35, .min_frequency = 0.002F, .max_parsed = 7000},
        },
    .ranked_bytes = 3600,
    .max_ranked_size = 600,
    .min_priority = 0.0006F,
    .counts_own_code = true,
    .trivial_size = 12,
    .small_size = 35,
    .max_compiled_size = 6000,
    .max_nodes = 20000,
    .max_total_nodes = 80000,
    .max_nesting = 26,
    .max_forced_nesting = 80,
    .max_recursion = 2,
    .max_recursive_size = 100,
    .max_recursive_bytes = 700,
    .min_certainty = 0.2F,
    .max_receivers = PROFILED_CLASSES,
};

// Each build of a graph may find callees that the last could not reach.
enum { MAX_BUILDS = 4 };

static NodeId add_parameter(Builder *builder, BasicType type, Stamp stamp) {
    Node shape = {.op = IR_PARAMETER, .type = type_widened(type), .stamp = stamp};
    shape.constant = vec_push(&builder->graph->parameters, shape.type);
    return build_node(builder, shape, NULL, 0);
}

static NodeId *add_parameters(Builder *builder) {
    const Method *method = builder->scope->method;
    NodeId *parameters = arena_array(builder->arena, NodeId, method->argument_slots + 1);
    NodeId *next = parameters;
    if (!method_is_static(method)) {
        Stamp stamp = build_declared_stamp(builder, method->holder);
        stamp.is_non_null = true;
        *next++ = add_parameter(builder, T_REF, stamp);
    }
    for (const char *at = method->descriptor->text + 1; *at != ')'; at = descriptor_skip(at))
        *next++ = add_parameter(builder, descriptor_type(*at), build_descriptor_stamp(builder, method->holder, at));
    scope_set_arguments(builder, parameters);
    return parameters;
}

// Code that is compiled while its class is initializing cannot fold its constants, so it is replaced afterwards.
static void expire_after_initialization(Builder *builder) {
    const Scope *scope = builder->scope;
    Class *holder = scope->method->holder;
    if (scope_has_trapped(scope, TRAP_UNINITIALIZED) || (scope->method->access & ACC_SYNCHRONIZED) ||
        !premises_class_is(builder->compilation, holder, CLASS_INITIALIZING))
        return;
    NodeId state = build_load(builder, T_BYTE, build_class(builder, holder), offsetof(Class, state), ALIAS_ANY);
    build_guard(builder, build_compare(builder, COND_NE, state, build_int(builder, CLASS_INITIALIZED)),
                TRAP_UNINITIALIZED);
}

static NodeId build_from_call(Builder *builder) {
    const Method *method = builder->scope->method;
    NodeId *parameters = add_parameters(builder);
    Node shape = {.op = IR_POLL, .state = build_state(builder, 0, 0, RESUME_ENTRY), .unwind = UNWIND_POP};
    // Even a method that calls nothing polls, since a loop that calls it has no poll of its own.
    build_node(builder, shape, NULL, 0);
    survey_count_entry(builder);
    expire_after_initialization(builder);
    build_entry_intrinsic(builder, parameters, (int)builder->graph->parameters.count);
    if (method_is_object_constructor(method)) {
        NodeId has_finalizer = build_has_finalizer(builder, builder->path.slots[0]);
        build_guard(builder, build_compare(builder, COND_EQ, has_finalizer, build_int(builder, 0)), TRAP_INTERPRET);
    }
    return build_body(builder);
}

static NodeId load_slot(Builder *builder, NodeId frame, int slot, BasicType type, Stamp stamp) {
    int64_t offset = slot * (int64_t)sizeof(Value);
    if (type == T_VOID) return 0;
    if (type != T_REF) return build_load(builder, type, frame, offset, ALIAS_ANY);
    NodeId address = build_binary(builder, IR_ADD, frame, build_long(builder, offset));
    return BUILD(builder, ((Node){.op = IR_LOAD_ROOT, .type = T_REF, .stamp = stamp}), address);
}

// The frame's locks are the newest on the lock stack.
static void load_locks(Builder *builder, int count) {
    Node shape = {.op = IR_LOAD, .type = T_REF, .mode = T_REF, .aux = ALIAS_THREAD, .stamp = NON_NULL_STAMP};
    for (int i = 0; i < count; i++) {
        NodeId top = build_load_thread(builder, T_LONG, offsetof(Thread, stack.lock_top), (Stamp){0});
        int64_t offset = (i - count) * (int64_t)sizeof(HeldLock) + (int64_t)offsetof(HeldLock, object);
        path_locks(builder)[builder->path.lock_count++] = BUILD(builder, shape, top, build_long(builder, offset));
    }
}

static NodeId build_from_frame(Builder *builder) {
    Compilation *compilation = builder->compilation;
    Scope *scope = builder->scope;
    Method *method = scope->method;
    const CodeBlock *start = scope->outline->block_at[compilation->osr_bci];
    if (!start || start->order == UNREACHABLE_ORDER ||
        start->lock_depth + scope_own_locks(scope) != compilation->osr_lock_count) {
        compilation->failure = "the loop cannot be entered";
        return 0;
    }
    BasicType *types = arena_array(builder->arena, BasicType, scope_first_lock(scope));
    builder->path.depth = slot_types_at(method, compilation->osr_bci, types);
    const Stamp *stamps = build_local_stamps(builder, start);
    NodeId frame = add_parameter(builder, T_LONG, (Stamp){0});
    for (int slot = 0; slot < method->max_locals + builder->path.depth; slot++) {
        if (slot >= method->max_locals)
            builder->path.slots[slot] = load_slot(builder, frame, slot + OSR_STACK_GAP, types[slot], (Stamp){0});
        else if (outline_has_local(scope->outline->live[compilation->osr_bci], slot))
            builder->path.slots[slot] = load_slot(builder, frame, slot, types[slot], stamps[slot]);
    }
    load_locks(builder, compilation->osr_lock_count);
    return build_body_from(builder, start);
}

static void build_method_graph(Builder *builder) {
    Compilation *compilation = builder->compilation;
    Method *method = compilation->method;
    float calls = (float)MAX(profile_calls(method), 1);
    Scope scope;
    float frequency = calls / (calls + (float)profile_loop_trips(method) / LOOP_FREQUENCY);
    scope_enter(builder, &scope, &(Call){method, .frequency = frequency, .certainty = 1});
    if (scope.frame_slots > MAX_DEOPTIMIZED_SLOTS) {
        compilation->failure = "the frame is too large";
    } else {
        NodeId result = compilation->osr_bci == NOT_OSR ? build_from_call(builder) : build_from_frame(builder);
        build_node(builder, (Node){.op = IR_RETURN}, &result, result != 0);
    }
    builder->scope = NULL;
}

// What the builds of one compile pass on to each other.
typedef struct {
    const InliningBudget *budget;
    float least_priority;
    Map peeled_loops;
} Plan;

// Returns the least priority that the graph should have been built with.
static float build_once(Compilation *compilation, Plan *plan, bool is_trial) {
    Graph *graph = &compilation->graph;
    compilation_restart(compilation);
    observe_restart(compilation);
    graph->result = type_widened(compilation->method->result_type);
    Builder builder = {compilation,
                       graph,
                       &compilation->arena,
                       plan->budget,
                       .path.block = ENTRY_BLOCK,
                       .least_priority = plan->least_priority,
                       .is_trial = is_trial};
    if (compilation_is_thorough(compilation)) builder.peeled_loops = &plan->peeled_loops;
    compilation->failure = build_outline(&builder, compilation->method)->refusal;
    if (!compilation->failure) build_method_graph(&builder);
    float least_priority = flags.RankInlining ? priorities_find_least(&builder) : plan->least_priority;
    vec_free(&builder.contenders);
    map_free(&builder.outlines);
    map_free(&builder.stable_arrays);
    map_free(&builder.mirror_classes);
    map_free(&builder.stored);
    map_free(&builder.origins);
    return least_priority;
}

bool build_graph(Compilation *compilation) {
    const InliningBudget *budget = compilation_is_thorough(compilation) ? &optimizing_budget : &fast_budget;
    Plan plan = {budget, budget->min_priority};
    // Counters are kept for good, so only a graph that is sure to be used may have any.
    const bool counts = compilation->purpose == PURPOSE_SURVEY;
    for (int builds = 1;; builds++) {
        uint32_t peeled = plan.peeled_loops.count;
        float needed = build_once(compilation, &plan, counts);
        if ((needed == plan.least_priority && peeled == plan.peeled_loops.count) || builds == MAX_BUILDS) break;
        COUNT_BY("jit.reranked_graphs", needed != plan.least_priority);
        COUNT_BY("jit.peeled_loops", plan.peeled_loops.count - peeled);
        plan.least_priority = needed;
    }
    if (counts && survey_would_repeat(compilation)) compilation->purpose = PURPOSE_INTERIM;
    if (compilation->purpose == PURPOSE_SURVEY) build_once(compilation, &plan, false);
    map_free(&plan.peeled_loops);
    if (!compilation->failure && compilation->graph.nodes.count > budget->max_total_nodes)
        compilation->failure = "the graph is too large";
    if (!compilation->failure) ir_compute_order(&compilation->graph);
    observe_built(compilation);
    return !compilation->failure;
}
