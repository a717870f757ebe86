// Forks and joins paths, and records their frames as states.
#include "jit/builder/builder.h"

#include <string.h>

int scope_slot_count(const Scope *scope) {
    return scope_first_lock(scope) + scope->outline->max_locks + 1;
}

Path path_copy(Builder *builder, const Path *path) {
    int count = scope_slot_count(builder->scope);
    Path copy = *path;
    copy.slots = memcpy(arena_array(builder->arena, NodeId, count), path->slots, count * sizeof(NodeId));
    return copy;
}

Path path_fork(Builder *builder, NodeId condition, float probability) {
    Path *path = &builder->path;
    Path other = path_copy(builder, path);
    if (!path_is_alive(builder)) return other;
    if (value_is_constant(builder, condition)) {
        (value_is_zero(builder, condition) ? path : &other)->block = 0;
        return other;
    }
    BlockId from = path->block;
    path->block = ir_add_block(builder->graph);
    other.block = ir_add_block(builder->graph);
    ir_branch(builder->graph, from, condition, path->block, other.block, probability);
    return other;
}

void merge_add(Builder *builder, Merge *merge, NodeId value) {
    if (!path_is_alive(builder)) return;
    Arrival *arrival = arena_array(builder->arena, Arrival, 1);
    *arrival = (Arrival){builder->path, value, merge->arrivals};
    merge->arrivals = arrival;
    builder->path.block = 0;
}

// The slot number that stands for the value that each path brings.
enum { BROUGHT = -1 };

static NodeId arrival_value(const Arrival *arrival, int slot) {
    return slot == BROUGHT ? arrival->value : arrival->path.slots[slot];
}

static NodeId before_cast(const Builder *builder, NodeId value) {
    return value_node(builder, value)->op == IR_CAST ? ir_input(builder->graph, value, 0) : 0;
}

// The nearest value that both are casts of, or 0.
static NodeId common_origin(const Builder *builder, NodeId a, NodeId b) {
    for (; a; a = before_cast(builder, a))
        for (NodeId other = b; other; other = before_cast(builder, other))
            if (other == a) return a;
    return 0;
}

static NodeId shared_value(const Builder *builder, const Arrival *arrivals, int slot) {
    NodeId origin = arrival_value(arrivals, slot);
    for (const Arrival *arrival = arrivals->next; arrival && origin; arrival = arrival->next)
        origin = common_origin(builder, origin, arrival_value(arrival, slot));
    return origin;
}

static Stamp merged_stamp(const Builder *builder, const Arrival *arrivals, int slot) {
    Stamp stamp = {0};
    bool is_first = true, has_null = false;
    for (const Arrival *arrival = arrivals; arrival; arrival = arrival->next) {
        NodeId value = arrival_value(arrival, slot);
        if (value_is_zero(builder, value)) {
            has_null = true;
            continue;
        }
        stamp = is_first ? value_stamp(builder, value) : stamp_meet(stamp, value_stamp(builder, value));
        is_first = false;
    }
    stamp.is_non_null &= !has_null;
    return stamp;
}

static NodeId merged_value(Builder *builder, const Arrival *arrivals, int slot) {
    NodeId shared = shared_value(builder, arrivals, slot);
    if (shared) return shared;
    BasicType type = value_node(builder, arrival_value(arrivals, slot))->type;
    for (const Arrival *arrival = arrivals; arrival; arrival = arrival->next) {
        NodeId value = arrival_value(arrival, slot);
        if (!value || value_node(builder, value)->type != type) return 0;
    }
    NodeId phi = ir_add_phi(builder->graph, builder->path.block, type);
    bool is_boolean = true;
    for (const Arrival *arrival = arrivals; arrival; arrival = arrival->next) {
        ir_add_input(builder->graph, phi, arrival_value(arrival, slot));
        is_boolean = is_boolean && ir_is_boolean(builder->graph, arrival_value(arrival, slot));
    }
    if (is_boolean) ir_node(builder->graph, phi)->flags = NODE_BOOLEAN;
    if (type == T_REF) ir_node(builder->graph, phi)->stamp = merged_stamp(builder, arrivals, slot);
    return phi;
}

// Keeps what every path has found out, each in its own way, about an object that they share.
static NodeId restore_stamp(Builder *builder, const Arrival *arrivals, int slot, NodeId value) {
    if (!value || value == arrival_value(arrivals, slot) || value_node(builder, value)->type != T_REF) return value;
    return build_cast(builder, value, merged_stamp(builder, arrivals, slot), 0);
}

// Popped operands get no phis, and are lost unless the paths agree on them.
static NodeId join(Builder *builder, const Arrival *arrivals) {
    Path *path = &builder->path;
    *path = path_copy(builder, &arrivals->path);
    path->block = ir_add_block(builder->graph);
    for (const Arrival *arrival = arrivals; arrival; arrival = arrival->next) {
        ir_jump(builder->graph, arrival->path.block, path->block);
        if (arrival->path.resume != path->resume) path->resume = 0;
    }
    int used = builder->scope->method->max_locals + path->depth;
    for (int slot = 0; slot < scope_slot_count(builder->scope); slot++) {
        bool is_popped = slot >= used && slot < scope_first_lock(builder->scope);
        path->slots[slot] = is_popped ? shared_value(builder, arrivals, slot) : merged_value(builder, arrivals, slot);
    }
    NodeId value = merged_value(builder, arrivals, BROUGHT);
    for (int slot = 0; slot < used; slot++)
        path->slots[slot] = restore_stamp(builder, arrivals, slot, path->slots[slot]);
    return restore_stamp(builder, arrivals, BROUGHT, value);
}

NodeId merge_finish(Builder *builder, Merge *merge) {
    const Arrival *arrivals = merge->arrivals;
    merge->arrivals = NULL;
    CHECK(!path_is_alive(builder));
    if (!arrivals) return 0;
    if (arrivals->next) return join(builder, arrivals);
    builder->path = arrivals->path;
    return arrivals->value;
}

static StateId state_of(Builder *builder, const Scope *scope, const Path *path, int bci, int depth, Resume resume) {
    Scope *caller = scope->caller;
    if (caller && !caller->waiting_state) {
        const Path *waiting = &caller->waiting;
        caller->waiting_state =
            state_of(builder, caller, waiting, caller->instruction->bci, waiting->depth, RESUME_AFTER);
    }
    int locals = scope->method->max_locals;
    NodeId *values = arena_array(builder->arena, NodeId, locals + depth + path->lock_count + 1);
    for (int i = 0; i < locals + depth; i++) {
        bool is_live = i >= locals || resume == RESUME_ENTRY || outline_has_local(scope->outline->live[bci], i);
        if (is_live && path->slots[i]) values[i] = ir_uncast(builder->graph, path->slots[i]);
    }
    for (int i = 0; i < path->lock_count; i++)
        values[locals + depth + i] = ir_uncast(builder->graph, path->slots[scope_first_lock(scope) + i]);
    FrameState shape = {
        scope->method,       caller ? caller->waiting_state : 0, bci, locals, depth, path->lock_count, resume,
        scope->is_reentering};
    return ir_add_state(builder->graph, shape, values);
}

StateId build_state(Builder *builder, int bci, int depth, Resume resume) {
    return path_is_alive(builder) ? state_of(builder, builder->scope, &builder->path, bci, depth, resume) : 0;
}

StateId build_state_before(Builder *builder) {
    return build_state(builder, builder->scope->instruction->bci, builder->scope->depth_before, RESUME_AT);
}

StateId build_state_after(Builder *builder) {
    return build_state(builder, builder->scope->instruction->bci, builder->path.depth, RESUME_AFTER);
}

// An instruction makes all of its checks before it does anything visible, so it can always be executed again.
StateId build_resume_state(Builder *builder) {
    if (!builder->path.resume) builder->path.resume = build_state_before(builder);
    return builder->path.resume;
}

void build_resume_before_test(Builder *builder) {
    if (builder->scope->may_prune) build_resume_state(builder);
}
