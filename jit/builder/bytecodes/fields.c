// Constants and fields, with the loads that can be done while compiling.
#include "jit/builder/bytecodes/bytecodes.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/interpreter/earlier_profile.h"
#include "runtime/objects/objects.h"

#include <string.h>

NodeId build_ldc(Builder *builder, const Instruction *instruction) {
    const Method *method = builder->scope->method;
    Class *holder = method->holder;
    PoolTag tag = holder->pool.tags[instruction->index];
    if (tag == POOL_CLASS) {
        const Class *klass = build_class_entry(builder, instruction->index);
        return klass ? build_object(builder, class_mirror(klass)) : build_unresolved(builder);
    }
    // A path that only earlier runs have taken, or that is compiled for want of a profile, must not trap at each
    // string.
    const bool is_ahead = !builder->scope->may_prune || earlier_profile_of(method)->calls;
    Value value;
    if (!(is_ahead ? constant_foresee : constant_peek)(holder, instruction->index, &value))
        return build_unresolved(builder);
    const BasicType type = bytecode_stack_effect(method, instruction).pushed;
    premises_note_constant(builder->compilation, holder, instruction->index, type, value);
    return build_constant(builder, type, value);
}

static bool field_is(const Field *field, const Class *holder, const char *name) {
    return field->holder == holder && strcmp(field->name->text, name) == 0;
}

static bool is_box_class(const Class *klass) {
    return klass == known.Boolean || klass == known.Character || klass == known.Float || klass == known.Double ||
           klass == known.Byte || klass == known.Short || klass == known.Integer || klass == known.Long;
}

// The library does not change the final fields of these classes in any way that matters.
static bool has_trusted_finals(const Class *klass) {
    static const char *const prefixes[] = {"java/lang/invoke/", "sun/invoke/", "jdk/internal/foreign/"};
    if (klass == known.String || is_box_class(klass)) return true;
    if (!loader_is_privileged(klass->loader) || klass == known.CallSite) return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(klass->name->text, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return strstr(klass->name->text, "FieldUpdater$") != NULL;
}

static bool never_changes(const Builder *builder, const Field *field) {
    if (!(field->access & ACC_FINAL)) return false;
    if (!(field->access & ACC_STATIC)) return field_is_trusted_final(field) || has_trusted_finals(field->holder);
    // System's streams are final, and the VM sets them all the same.
    bool is_stream = field->name == SYMBOL("in") || field->name == SYMBOL("out") || field->name == SYMBOL("err");
    return !(field->holder == known.System && is_stream) && build_is_initialized(builder, field->holder);
}

// Code that has been thrown away this often reads call sites as it runs, or it might end up interpreted for good.
enum { MAX_CALL_SITE_RETIREMENTS = 24 };

static NodeId fold_call_site_target(Builder *builder, Object *site, const Field *field) {
    Compilation *compilation = builder->compilation;
    Object *target = object_get_ref(site, field->offset);
    if (!target || profile_compile_state(compilation->method)->retirements >= MAX_CALL_SITE_RETIREMENTS) return 0;
    premises_note_read(compilation, site, field->offset, T_REF, (Value){.ref = target});
    compilation_assume(compilation, (Assumption){ASSUME_CALL_SITE_TARGET, (uintptr_t)object_hash(site),
                                                 compilation_add_object(compilation, site),
                                                 compilation_add_object(compilation, target)});
    return build_object(builder, target);
}

// Returns 0 unless the field of this object keeps its present value.
static NodeId fold_field(Builder *builder, Object *object, const Field *field) {
    // Code that can never run may apply a field to any constant.
    if (!(field->access & ACC_STATIC) && !class_is_subtype(object_class(object), field->holder)) return 0;
    if (field_is(field, known.CallSite, "target")) return fold_call_site_target(builder, object, field);
    // A hash gives a short text away.
    if (field_is(field, known.String, "hash") && !premises_allow_reading_text(builder->compilation, object)) return 0;
    bool is_stable = field->hints & HINT_STABLE, is_final = never_changes(builder, field);
    if (!is_stable && !is_final) return 0;
    NodeId value = build_folded_load(builder, object, field->offset, field->type, is_stable);
    if (!value || value_is_zero(builder, value)) return value;
    size_t dimensions = strspn(field->descriptor->text, "[");
    if (is_stable && dimensions) map_insert(&builder->stable_arrays, value)->value = dimensions;
    return value;
}

// Calls can change a final field only while its object is under construction.
static bool may_be_under_construction(const Builder *builder, NodeId object) {
    if (value_node(builder, object)->op == IR_NEW_INSTANCE) return true;
    for (const Scope *scope = builder->scope; scope; scope = scope->caller)
        if (method_is_constructor(scope->method)) return true;
    return false;
}

NodeId build_field_load(Builder *builder, NodeId object, const Field *field, Ordering ordering) {
    Object *constant = value_object(builder, object);
    NodeId folded = constant ? fold_field(builder, constant, field) : 0;
    if (folded) return folded;

    Node shape = {.op = IR_LOAD, .type = type_widened(field->type), .mode = field->type, .ordering = ordering};
    shape.aux = alias_of_field(field);
    shape.stamp = build_descriptor_stamp(builder, field->holder, field->descriptor->text);
    // The collector clears a referent behind the code's back.
    if (field_is(field, known.Reference, "referent") && ordering == ORDERING_PLAIN) shape.ordering = ORDERING_OPAQUE;
    if (!(field->access & ACC_STATIC) && never_changes(builder, field) && !may_be_under_construction(builder, object))
        shape.flags = NODE_CONSTANT_FIELD;
    NodeId value = BUILD(builder, shape, object, build_long(builder, field->offset));
    if (field->type == T_REF && (field->access & ACC_FINAL)) origins_note_load(builder, object, field->offset, value);
    return value;
}

void build_field_store(Builder *builder, NodeId object, const Field *field, NodeId value, Ordering ordering) {
    Scope *scope = builder->scope;
    if (((field->access & ACC_FINAL) || (field->hints & HINT_STABLE)) && method_is_constructor(scope->method))
        scope->has_set_final = true;
    if (field->type == T_BOOLEAN) value = build_narrow(builder, T_BOOLEAN, value);
    Node shape = {.op = IR_STORE, .mode = field->type, .ordering = ordering, .aux = alias_of_field(field)};
    BUILD(builder, shape, object, build_long(builder, field->offset), value);
    if (field->type == T_REF && (field->access & ACC_FINAL)) origins_note_store(builder, object, field->offset, value);
}

NodeId build_field_access(Builder *builder, const Instruction *instruction) {
    Opcode opcode = instruction->opcode;
    const Field *field = resolve_field_quietly(builder->scope->method, instruction->index, opcode);
    if (!field) return build_unresolved(builder);
    premises_note_member_entry(builder->compilation, builder->scope->method, instruction->index, opcode);
    compilation_mention_class(builder->compilation, field->holder);
    bool is_static = field->access & ACC_STATIC;
    if (is_static) build_initialization_check(builder, field->holder);
    NodeId object = is_static ? build_object(builder, class_mirror(field->holder))
                              : build_null_check(builder, path_operand(builder, 0));
    Ordering ordering = field->access & ACC_VOLATILE ? ORDERING_VOLATILE : ORDERING_PLAIN;
    if (opcode == OP_GETSTATIC || opcode == OP_GETFIELD) return build_field_load(builder, object, field, ordering);
    build_field_store(builder, object, field, path_operand(builder, is_static ? 0 : 1), ordering);
    return 0;
}
