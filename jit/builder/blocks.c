// Translates a method's blocks in order, and makes its loops.
//
// Blocks come in reverse postorder, so every path into one is known before it is translated, except for back edges. A
// loop header therefore gets a phi for each live local that the loop assigns, and its back edges are joined at the end.
//
// On-stack replacement enters in the middle of a loop nest, which would give the enclosing loops a second entry. So
// blocks have numbered copies. Copy 0 finishes the current trip of the innermost enclosing loop. That loop's header
// starts copy 1, where the loop is whole and the trip of the next loop out is finished, and so on.
#include "base/counters.h"
#include "jit/builder/bytecodes/bytecodes.h"
#include "runtime/code/calling_x86_64.h"
#include "runtime/threads/safepoint.h"

typedef struct BlockCopy {
    Merge entries, back_edges;
    Path header; // Of a loop: its block, and its frame with the phis.
    NodeId poll;
} BlockCopy;

// Executions and loop trips after which a profile is believed about what never happens.
enum { MATURE_PROFILE = 200 };
// A method whose code has been thrown away this often is compiled whole.
enum { MAX_PRUNING_RETIREMENTS = 12 };

const Outline *build_outline(Builder *builder, const Method *method) {
    const Outline *outline = map_get(&builder->outlines, method);
    if (!outline) {
        outline = outline_analyze(method, builder->arena);
        map_put(&builder->outlines, method, (void *)outline);
    }
    return outline;
}

// A lambda form serves every method handle of its shape.
bool method_is_profiled(const Method *method) {
    return flags.UseInterpreter && profile_has_run(method) && !(method->hints & HINT_LAMBDA_FORM);
}

bool method_is_mature(const Method *method) {
    return method_is_profiled(method) && profile_calls(method) + profile_loop_trips(method) >= MATURE_PROFILE;
}

void scope_enter(Builder *builder, Scope *scope, const Call *call) {
    Method *method = call->target;
    Scope *caller = builder->scope;
    const Outline *outline = build_outline(builder, method);
    *scope = (Scope){caller,
                     method,
                     outline,
                     .frequency = call->frequency,
                     .certainty = call->certainty,
                     .block = outline->ordered[0]};
    scope->instruction = scope->block->first;
    scope->frame_slots = method->max_locals + method->max_stack + OSR_STACK_GAP;
    scope->is_profiled = method_is_profiled(method);
    scope->may_prune = method_is_mature(method) &&
                       profile_compile_state(builder->compilation->method)->retirements < MAX_PRUNING_RETIREMENTS;
    if (caller) {
        scope->nesting = caller->nesting + 1;
        scope->frame_slots += caller->frame_slots;
        scope->is_protected = path_is_protected(builder);
        caller->waiting = builder->path;
        caller->waiting_state = 0;
    }
    compilation_mention_class(builder->compilation, method->holder);
    survey_enter(builder, scope);
    builder->scope = scope;
    scope->number = observe_copy(builder->compilation, method);
    build_note_position(builder);
    NodeId *slots = arena_array(builder->arena, NodeId, scope_slot_count(scope));
    builder->path = (Path){builder->path.block, builder->path.resume, .slots = slots};
}

void scope_return_to_caller(Builder *builder) {
    Path ended = builder->path;
    Scope *caller = builder->scope = builder->scope->caller;
    build_note_position(builder);
    builder->path = path_copy(builder, &caller->waiting);
    builder->path.block = ended.block;
    // A state inside the callee would keep its values alive for nothing.
    if (ended.resume != caller->waiting.resume) builder->path.resume = 0;
}

void scope_set_arguments(Builder *builder, const NodeId *arguments) {
    if (!method_is_static(builder->scope->method)) builder->scope->receiver = arguments[0];
    NodeId *slot = builder->path.slots;
    for (const BasicType *type = builder->scope->method->argument_types; *type != T_VOID; type++) {
        *slot = *arguments++;
        slot += type_slots(*type);
    }
}

static BlockCopy *copy_of(const Scope *scope, const CodeBlock *block, int copy) {
    return &scope->copies[copy * scope->outline->ordered_count + block->order];
}

static int first_copy_with(const Scope *scope, const CodeBlock *block) {
    for (int i = 0; i < scope->peeled_count; i++)
        if (outline_loop_contains(scope->peeled[i], block)) return block == scope->peeled[i] ? i + 1 : i;
    return scope->peeled_count;
}

static void drop_dead_locals(Builder *builder, int bci) {
    const Scope *scope = builder->scope;
    for (int local = 0; local < scope->method->max_locals; local++)
        if (!outline_has_local(scope->outline->live[bci], local)) builder->path.slots[local] = 0;
}

void build_goto(Builder *builder, int bci) {
    if (!path_is_alive(builder)) return;
    const Scope *scope = builder->scope;
    const CodeBlock *target = scope_target(scope, bci);
    drop_dead_locals(builder, bci);
    int copy = MAX(scope->copy, first_copy_with(scope, target));
    BlockCopy *destination = copy_of(scope, target, copy);
    bool goes_back = copy == scope->copy && target->order <= scope->block->order;
    merge_add(builder, goes_back ? &destination->back_edges : &destination->entries, 0);
}

Stamp *build_local_stamps(Builder *builder, const CodeBlock *block) {
    const Method *method = builder->scope->method;
    Class **classes = arena_array(builder->arena, Class *, method->max_locals + 1);
    Stamp *stamps = arena_array(builder->arena, Stamp, method->max_locals + 1);
    outline_declared_classes(method, block->first->bci, classes);
    for (int local = 0; local < method->max_locals; local++) {
        premises_note_visible(builder->compilation, method->holder, classes[local]);
        stamps[local] = build_declared_stamp(builder, classes[local]);
    }
    return stamps;
}

static void open_loop(Builder *builder, const CodeBlock *block, BlockCopy *loop) {
    Path *path = &builder->path;
    observe_loop_header(builder->compilation, builder->scope->number, block->first->bci);
    BlockId header = ir_add_block(builder->graph);
    ir_jump(builder->graph, path->block, header);
    path->block = header;
    int locals = builder->scope->method->max_locals;
    const Stamp *stamps = NULL;
    for (int slot = 0; slot < locals + path->depth; slot++) {
        NodeId initial = path->slots[slot];
        if (!initial || (slot < locals && !outline_has_local(block->stored, slot))) continue;
        BasicType type = value_node(builder, initial)->type;
        NodeId phi = ir_add_phi(builder->graph, header, type);
        ir_add_input(builder->graph, phi, initial);
        path->slots[slot] = phi;
        if (type != T_REF || slot >= locals) continue;
        if (!stamps) stamps = build_local_stamps(builder, block);
        ir_node(builder->graph, phi)->stamp = stamps[slot];
    }
    StateId state = build_state(builder, block->first->bci, path->depth, RESUME_AT);
    loop->poll = build_node(builder, (Node){.op = IR_POLL, .state = state, .unwind = path_unwind(builder)}, NULL, 0);
    path->resume = state;
    loop->header = path_copy(builder, path);
}

static void close_loop(Builder *builder, BlockCopy *loop) {
    const Path *header = &loop->header;
    NodeId poll = loop->poll;
    loop->poll = 0;
    builder->graph->origin = ir_node(builder->graph, poll)->origin;
    merge_finish(builder, &loop->back_edges);
    if (!path_is_alive(builder)) {
        ir_remove(builder->graph, poll);
        return;
    }
    int first_lock = scope_first_lock(builder->scope);
    for (int slot = first_lock; slot < first_lock + header->lock_count; slot++)
        if (header->slots[slot] != builder->path.slots[slot])
            builder->compilation->failure = "a loop exchanges one lock for another";
    for (int slot = 0; slot < builder->scope->method->max_locals + header->depth; slot++) {
        const Node *node = value_node(builder, header->slots[slot]);
        if (node->op != IR_PHI || node->block != header->block) continue;
        ir_add_input(builder->graph, header->slots[slot], builder->path.slots[slot]);
        unrolling_note_phi(builder, header->slots[slot],
                           ir_state(builder->graph, ir_node(builder->graph, poll)->state)->bci);
    }
    ir_jump(builder->graph, builder->path.block, header->block);
    builder->path.block = 0;
}

static void build_block(Builder *builder, const CodeBlock *block);

// Afterwards the current path is the one that comes back to the header.
static void build_trip(Builder *builder, const CodeBlock *header) {
    Scope *scope = builder->scope;
    const Outline *outline = scope->outline;
    COUNT("jit.unrolled_trips");
    build_block_tail(builder, header->first);
    for (int i = header->order + 1; i < outline->ordered_count; i++)
        if (outline_loop_contains(header, outline->ordered[i])) build_block(builder, outline->ordered[i]);
    for (int i = header->order + 1; i < outline->ordered_count; i++) {
        BlockCopy *inner = copy_of(scope, outline->ordered[i], scope->copy);
        if (inner->poll && outline_loop_contains(header, outline->ordered[i])) close_loop(builder, inner);
    }
    scope->block = header;
    merge_finish(builder, &copy_of(scope, header, scope->copy)->back_edges);
}

static void unroll(Builder *builder, const CodeBlock *header) {
    // A test that includes its limit takes two more than the distance to it.
    for (int trips = 0; trips < MAX_UNROLLED_TRIPS + 2 && path_is_alive(builder); trips++) {
        if (!unrolling_is_due(builder) && (trips || !unrolling_wants_first_trip(builder))) return;
        build_trip(builder, header);
    }
}

static void build_block(Builder *builder, const CodeBlock *block) {
    Scope *scope = builder->scope;
    BlockCopy *copy = copy_of(scope, block, scope->copy);
    if (!copy->entries.arrivals) return;
    safepoint_poll();
    scope->block = block;
    build_deciding_entries(builder, &copy->entries);
    merge_finish(builder, &copy->entries);
    if (block->loop == block) unroll(builder, block);
    if (!path_is_alive(builder)) return;
    if (block->loop == block) open_loop(builder, block, copy);
    build_block_tail(builder, block->first);
}

static void find_peeled_loops(Builder *builder, const CodeBlock *start) {
    Scope *scope = builder->scope;
    const CodeBlock *innermost = start->loop == start ? start->outer : start->loop;
    for (const CodeBlock *loop = innermost; loop; loop = loop->outer) scope->peeled_count++;
    scope->peeled = arena_array(builder->arena, const CodeBlock *, scope->peeled_count + 1);
    const CodeBlock **next = scope->peeled;
    for (const CodeBlock *loop = innermost; loop; loop = loop->outer) *next++ = loop;
}

void build_method_end(Builder *builder) {
    if (builder->scope->has_set_final) build_fence(builder, ORDERING_RELEASE, builder->scope->receiver);
    build_method_unlock(builder);
}

NodeId build_body_from(Builder *builder, const CodeBlock *start) {
    Scope *scope = builder->scope;
    const Outline *outline = scope->outline;
    find_peeled_loops(builder, start);
    int count = (scope->peeled_count + 1) * outline->ordered_count;
    scope->copies = arena_array(builder->arena, BlockCopy, count);
    drop_dead_locals(builder, start->first->bci);
    merge_add(builder, &copy_of(scope, start, 0)->entries, 0);
    for (scope->copy = 0; scope->copy <= scope->peeled_count; scope->copy++) {
        // Any copy may be the one that runs for long, so the earlier ones must not use up the inlining budget.
        if (scope->copy) builder->parsed_bytes /= 4;
        for (int i = 0; i < outline->ordered_count; i++) build_block(builder, outline->ordered[i]);
    }
    for (int i = 0; i < count; i++)
        if (scope->copies[i].poll) close_loop(builder, &scope->copies[i]);

    if (scope->caller) build_deciding_returns(builder);
    NodeId result = merge_finish(builder, &scope->returns);
    build_method_end(builder);
    return result;
}

NodeId build_body(Builder *builder) {
    build_method_lock(builder);
    return build_body_from(builder, builder->scope->outline->ordered[0]);
}
