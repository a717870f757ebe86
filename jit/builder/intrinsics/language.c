// Intrinsics for objects, classes, threads, references and method handles.
#include "jit/builder/intrinsics/intrinsics.h"
#include "jit/builder/intrinsics/leaves/leaves.h"
#include "runtime/continuations/continuation.h"
#include "runtime/objects/objects.h"
#include "runtime/threads/monitor.h"

enum { MAX_CLONED_BYTES = 128 };

bool intrinsic_get_class(Expansion *expansion) {
    Builder *builder = expansion->builder;
    return intrinsic_give(expansion, build_mirror(builder, build_class_of(builder, expansion->arguments[0])));
}

bool intrinsic_identity_hash(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId object = expansion->arguments[0];
    Merge done = {0};
    Path non_null = path_fork(builder, build_is_null(builder, object), UNLIKELY_PROBABILITY);
    merge_add(builder, &done, build_int(builder, 0));
    builder->path = non_null;
    object = build_cast(builder, object, NON_NULL_STAMP, 0);
    NodeId status = build_load(builder, T_INT, object, offsetof(Object, status), ALIAS_STATUS);
    NodeId hash = build_binary(builder, IR_USHR, status, build_int(builder, STATUS_HASH_SHIFT));
    hash = build_binary(builder, IR_AND, hash, build_int(builder, (1 << STATUS_HASH_BITS) - 1));
    Path unhashed = path_fork(builder, build_compare(builder, COND_NE, hash, build_int(builder, 0)), 0.95F);
    merge_add(builder, &done, hash);
    builder->path = unhashed;
    // Nothing else in compiled code depends on the hash that this writes.
    merge_add(builder, &done, build_leaf(builder, object_hash, LEAF_READS, T_INT, NODES(object)));
    return intrinsic_give(expansion, merge_finish(builder, &done));
}

// The detail is the offset of the Thread's field. No pass shares or moves such a load, so any call may change it.
bool intrinsic_current_thread(Expansion *expansion) {
    Stamp stamp = {known.Thread, .is_non_null = true};
    return intrinsic_give(expansion, build_load_thread(expansion->builder, T_REF, (size_t)expansion->detail, stamp));
}

bool intrinsic_scoped_value_cache(Expansion *expansion) {
    Stamp stamp = {known.arrays[T_REF]};
    return intrinsic_give(expansion,
                          build_load_thread(expansion->builder, T_REF, offsetof(Thread, scoped_value_cache), stamp));
}

// The detail is the offset of the Thread's field that takes the last argument.
bool intrinsic_set_thread_field(Expansion *expansion) {
    Node store = {.op = IR_STORE_THREAD, .mode = T_REF, .aux = ALIAS_THREAD, .constant = expansion->detail};
    BUILD(expansion->builder, store, expansion->arguments[expansion->argument_count - 1]);
    return true;
}

bool intrinsic_nothing(Expansion *expansion) {
    return true;
}

bool intrinsic_keep_allocated(Expansion *expansion) {
    build_unary(expansion->builder, IR_BLACKHOLE, T_VOID, expansion->arguments[0]);
    return true;
}

static int64_t leaf_pin(int32_t change) {
    return continuation_change_pins(&thread_current()->stack, change) ? 0 : LEAF_DECLINED;
}

// The detail is 1 to pin and -1 to unpin.
bool intrinsic_pin(Expansion *expansion) {
    intrinsic_call_leaf(expansion, leaf_pin, LEAF_WRITES,
                        NODES(build_int(expansion->builder, (int32_t)expansion->detail)));
    return true;
}

bool intrinsic_nano_time(Expansion *expansion) {
    return intrinsic_give(expansion, build_leaf(expansion->builder, clock_nanos, LEAF_WRITES, T_LONG, NULL, 0));
}

// The native ignores its JNIEnv and class.
bool intrinsic_time_of_day(Expansion *expansion) {
    Builder *builder = expansion->builder;
    const void *function = expansion->method->native_function;
    if (!function) return false;
    premises_note_native(builder->compilation, expansion->method, function);
    NodeId unused = build_long(builder, 0);
    return intrinsic_give(expansion, build_leaf(builder, function, LEAF_WRITES, T_LONG, NODES(unused, unused)));
}

static int32_t leaf_holds_lock(const Object *object) {
    return monitor_is_held(thread_current(), object);
}

// It counts as writing only so that it stays between the same monitor operations.
bool intrinsic_holds_lock(Expansion *expansion) {
    NodeId object = intrinsic_require_non_null(expansion, expansion->arguments[0]);
    return intrinsic_give(expansion,
                          build_leaf(expansion->builder, leaf_holds_lock, LEAF_WRITES, T_INT, NODES(object)));
}

// Returns false, having done nothing, where the method would throw.
static int32_t leaf_notify(Object *object, int32_t all) {
    if (!leaf_holds_lock(object)) return false;
    monitor_notify(object, all);
    return true;
}

bool intrinsic_notify(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId all = build_int(builder, (int32_t)expansion->detail);
    intrinsic_require(expansion,
                      build_leaf(builder, leaf_notify, LEAF_WRITES, T_INT, NODES(expansion->arguments[0], all)));
    builder->path.resume = 0;
    return true;
}

static void leaf_pause(void) {
    __builtin_ia32_pause();
}

// It counts as writing, because programs wait on plain fields this way and expect them to be read again.
bool intrinsic_spin_wait(Expansion *expansion) {
    build_leaf(expansion->builder, leaf_pause, LEAF_WRITES, T_VOID, NULL, 0);
    return true;
}

static NodeId build_is_subtype(Builder *builder, NodeId klass, NodeId super) {
    return BUILD(builder, ((Node){.op = IR_IS_SUBTYPE, .type = T_INT}), klass, super);
}

static NodeId build_is_instance(Builder *builder, NodeId value, NodeId klass) {
    Class *constant = value_class(builder, klass);
    if (constant) return constant->is_primitive ? build_int(builder, 0) : build_instance_of(builder, value, constant);
    Merge done = {0};
    Path null = path_fork(builder, build_is_non_null(builder, value), 0.9F);
    NodeId actual = build_class_of(builder, build_cast(builder, value, NON_NULL_STAMP, 0));
    merge_add(builder, &done, build_is_subtype(builder, actual, klass));
    builder->path = null;
    merge_add(builder, &done, build_int(builder, 0));
    NodeId result = merge_finish(builder, &done);
    return result ? result : build_int(builder, 0);
}

bool intrinsic_is_instance(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId klass = build_class_of_mirror(builder, expansion->arguments[0]);
    return intrinsic_give(expansion, build_is_instance(builder, expansion->arguments[1], klass));
}

bool intrinsic_cast(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId klass = build_class_of_mirror(builder, expansion->arguments[0]), value = expansion->arguments[1];
    Class *constant = value_class(builder, klass);
    if (!constant || constant->is_primitive) return false;
    NodeId guard = intrinsic_require(expansion, build_is_assignable(builder, value, constant));
    return intrinsic_give(expansion, build_cast(builder, value, (Stamp){constant}, guard));
}

bool intrinsic_is_assignable_from(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId other = build_class_of_mirror(builder, intrinsic_require_non_null(expansion, expansion->arguments[1]));
    return intrinsic_give(expansion,
                          build_is_subtype(builder, other, build_class_of_mirror(builder, expansion->arguments[0])));
}

bool intrinsic_class_property(Expansion *expansion) {
    static const struct {
        BasicType type;
        int offset, mask;
    } properties[] = {
        [PROPERTY_IS_ARRAY] = {T_BYTE, offsetof(Class, element_type), -1},
        [PROPERTY_IS_PRIMITIVE] = {T_BYTE, offsetof(Class, is_primitive), -1},
        [PROPERTY_IS_INTERFACE] = {T_CHAR, offsetof(Class, access), ACC_INTERFACE},
        [PROPERTY_IS_HIDDEN] = {T_BYTE, offsetof(Class, is_hidden), -1},
    };
    Builder *builder = expansion->builder;
    __auto_type property = properties[expansion->detail];
    NodeId klass = build_class_of_mirror(builder, expansion->arguments[0]);
    NodeId bits = build_class_field(builder, klass, property.type, property.offset);
    bits = build_binary(builder, IR_AND, bits, build_int(builder, property.mask));
    return intrinsic_give(expansion, build_compare(builder, COND_NE, bits, build_int(builder, 0)));
}

bool intrinsic_access_flags(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId klass = build_class_of_mirror(builder, intrinsic_require_non_null(expansion, expansion->arguments[0]));
    return intrinsic_give(expansion, build_class_field(builder, klass, T_CHAR, offsetof(Class, access)));
}

// The native works them out once, and leaves their complement in the class.
bool intrinsic_modifiers(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId klass = build_class_of_mirror(builder, expansion->arguments[0]);
    const Class *constant = value_class(builder, klass);
    NodeId bits = constant && constant->modifiers
                      ? build_int(builder, constant->modifiers)
                      : build_load(builder, T_INT, klass, offsetof(Class, modifiers), ALIAS_ANY);
    intrinsic_prefer(expansion, build_compare(builder, COND_NE, bits, build_int(builder, 0)));
    return intrinsic_give(expansion, build_binary(builder, IR_XOR, bits, build_int(builder, -1)));
}

bool intrinsic_superclass(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId klass = build_class_of_mirror(builder, expansion->arguments[0]);
    const Class *constant = value_class(builder, klass);
    NodeId super = constant ? ir_address(builder->graph, constant->super)
                            : build_load(builder, T_LONG, klass, offsetof(Class, super), ALIAS_IMMUTABLE);
    NodeId access = build_class_field(builder, klass, T_CHAR, offsetof(Class, access));
    NodeId is_class =
        build_compare(builder, COND_EQ, build_binary(builder, IR_AND, access, build_int(builder, ACC_INTERFACE)),
                      build_int(builder, 0));
    NodeId has_super = build_compare(builder, COND_NE, super, build_long(builder, 0));
    Merge done = {0};
    Path without = path_fork(builder, build_binary(builder, IR_AND, is_class, has_super), 0.9F);
    merge_add(builder, &done, build_mirror(builder, super));
    builder->path = without;
    merge_add(builder, &done, build_zero(builder, T_REF));
    return intrinsic_give(expansion, merge_finish(builder, &done));
}

// Returns NULL unless the object is a plain one, and its copy fits in the thread's buffer.
static Object *leaf_clone(const Object *object) {
    const Class *klass = object_class(object);
    if (klass->layout.kind != LAYOUT_INSTANCE || !klass->is_cloneable || klass->has_finalizer) return NULL;
    Object *copy = tlab_allocate(&thread_current()->tlab, klass->layout.size);
    if (!copy) return NULL;
    *copy = (Object){.layout = object->layout};
    elements_move(copy + 1, object + 1, klass->layout.size - sizeof(Object), 3);
    return copy;
}

static bool clone_any_class(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId copy = build_leaf(builder, leaf_clone, LEAF_WRITES, T_REF, NODES(expansion->arguments[0]));
    intrinsic_prefer(expansion, build_is_non_null(builder, copy));
    build_fence(builder, ORDERING_RELEASE, 0);
    return intrinsic_give(expansion, build_cast(builder, copy, value_stamp(builder, expansion->arguments[0]), 0));
}

// Copying field by field lets escape analysis see through a clone.
bool intrinsic_clone(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId original = expansion->arguments[0];
    Stamp stamp = value_stamp(builder, original);
    Class *klass = stamp.klass;
    if (klass && class_is_array(klass)) return intrinsic_clone_array(expansion);
    if (!klass || !klass->is_cloneable || klass->has_finalizer || klass->layout.kind != LAYOUT_INSTANCE ||
        klass->layout.size > MAX_CLONED_BYTES || !class_is_instantiable(klass) ||
        (!stamp.is_exact && klass->has_subtypes))
        return clone_any_class(expansion);
    if (!stamp.is_exact) compilation_assume(builder->compilation, (Assumption){ASSUME_NO_SUBTYPES, (uintptr_t)klass});
    NodeId copy = build_instance_allocation(builder, klass);
    for (; klass; klass = klass->super) {
        for (const Field *field = klass->fields; field < klass->fields + klass->field_count; field++)
            if (!(field->access & ACC_STATIC))
                build_field_store(builder, copy, field, build_field_load(builder, original, field, ORDERING_PLAIN),
                                  ORDERING_PLAIN);
    }
    build_fence(builder, ORDERING_RELEASE, copy);
    return intrinsic_give(expansion, copy);
}

// The native knows which frames of reflection and of method handles to skip.
bool intrinsic_caller_class(Expansion *expansion) {
    const Scope *scope = expansion->builder->scope;
    if (!(scope->method->hints & HINT_CALLER_SENSITIVE) || !scope->caller) return false;
    const Method *caller = scope->caller->method;
    if ((caller->hints & HINT_LAMBDA_FORM) || caller->holder == known.ReflectMethod ||
        class_is_subtype(caller->holder, known.MethodAccessorImpl))
        return false;
    return intrinsic_give(expansion, build_object(expansion->builder, class_mirror(caller->holder)));
}

static const Field *referent_field(void) {
    return class_declared_field(known.Reference, SYMBOL("referent"), NULL);
}

bool intrinsic_clear_reference(Expansion *expansion) {
    Builder *builder = expansion->builder;
    const Field *field = referent_field();
    Node store = {.op = IR_STORE, .mode = T_REF, .ordering = ORDERING_OPAQUE, .aux = alias_of_field(field)};
    BUILD(builder, store, expansion->arguments[0], build_long(builder, field->offset), build_zero(builder, T_REF));
    return true;
}

bool intrinsic_refers_to(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId referent = build_field_load(builder, expansion->arguments[0], referent_field(), ORDERING_OPAQUE);
    return intrinsic_give(expansion, build_compare(builder, COND_EQ, referent, expansion->arguments[1]));
}

bool intrinsic_keep_alive(Expansion *expansion) {
    build_unary(expansion->builder, IR_KEEP_ALIVE, T_VOID, expansion->arguments[0]);
    return true;
}

bool intrinsic_allocate_instance(Expansion *expansion) {
    Builder *builder = expansion->builder;
    Class *klass = value_class(builder, value_class_of_mirror(builder, expansion->arguments[1]));
    if (!klass || !build_is_initialized(builder, klass) || klass->is_primitive || class_is_array(klass) ||
        !class_is_instantiable(klass))
        return false;
    return intrinsic_give(expansion, build_instance_allocation(builder, klass));
}

bool intrinsic_is_compile_constant(Expansion *expansion) {
    Builder *builder = expansion->builder;
    return intrinsic_give(expansion, build_int(builder, value_object(builder, expansion->arguments[0]) != NULL));
}

// A guardWithTest handle counts its own outcomes, since the profile of its lambda form is shared.
bool intrinsic_profile_boolean(Expansion *expansion) {
    Builder *builder = expansion->builder;
    NodeId outcome = expansion->arguments[0];
    const Object *counters = value_object(builder, expansion->arguments[1]);
    if (!counters || object_class(counters) != known.arrays[T_INT] || array_length(counters) != 2) return false;
    bool saw_false = ARRAY_ELEMENTS(int32_t, counters)[0], saw_true = ARRAY_ELEMENTS(int32_t, counters)[1];
    if (saw_false == saw_true || value_is_constant(builder, outcome) ||
        scope_has_trapped(builder->scope, TRAP_VALUE_GUESS))
        return intrinsic_give(expansion, outcome);
    build_guard(builder, build_compare(builder, saw_true ? COND_NE : COND_EQ, outcome, build_int(builder, 0)),
                TRAP_VALUE_GUESS);
    return intrinsic_give(expansion, build_int(builder, saw_true));
}
