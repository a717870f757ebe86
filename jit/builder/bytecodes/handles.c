// The method handle intrinsics. On a constant handle or member they become ordinary calls, which can be inlined.
#include "jit/builder/bytecodes/bytecodes.h"
#include "runtime/classfile/descriptor.h"

// The library keeps these fields set, so nothing on the way is null.
static NodeId load_link(Builder *builder, NodeId object, const Class *klass, const Symbol *name) {
    NodeId value = build_field_load(builder, object, class_declared_field(klass, name, NULL), ORDERING_PLAIN);
    return value_node(builder, value)->type == T_REF ? build_cast(builder, value, NON_NULL_STAMP, 0) : value;
}

static NodeId load_member_method(Builder *builder, NodeId member) {
    NodeId resolved = load_link(builder, member, known.MemberName, SYMBOL("method"));
    return build_load(builder, T_LONG, resolved, OFFSET(ResolvedMethodName, vmtarget), ALIAS_IMMUTABLE);
}

static Object *constant_of(const Builder *builder, NodeId value, const Class *klass) {
    Object *object = value_object(builder, value);
    return object && class_is_subtype(object_class(object), klass) ? object : NULL;
}

// Code that can never run may pair a constant with the wrong arguments.
static bool accepts_arguments(const Builder *builder, const Method *target, const Call *call) {
    for (int i = 0; i < call->argument_count; i++)
        if (type_widened(target->argument_types[i]) != value_node(builder, call->arguments[i])->type) return false;
    BasicType expected = type_widened(call->target->result_type);
    return target->argument_types[call->argument_count] == T_VOID &&
           (expected == T_VOID || target->result_type == T_VOID || type_widened(target->result_type) == expected);
}

static NodeId invoke_basic(Builder *builder, Call *call) {
    NodeId handle = call->arguments[0];
    Object *constant = constant_of(builder, handle, known.MethodHandle);
    Method *entry = constant ? method_handle_entry(constant) : NULL;
    if (entry && accepts_arguments(builder, entry, call)) {
        premises_note_method_of(builder->compilation, PREMISE_HANDLE_ENTRY, constant, entry);
        call->target = entry;
        return build_direct_call(builder, call);
    }
    inlining_log(builder, call, "handle is not constant");
    handle = build_cast(builder, handle, (Stamp){known.MethodHandle}, 0);
    NodeId form = load_link(builder, handle, known.MethodHandle, SYMBOL("form"));
    NodeId member = load_link(builder, form, known.LambdaForm, SYMBOL("vmentry"));
    return build_plain_call(builder, call, load_member_method(builder, member));
}

// Lambda forms pass every reference as an Object, having checked it.
static void restore_argument_types(Builder *builder, Call *call) {
    const Method *target = call->target;
    NodeId *argument = call->arguments;
    if (!method_is_static(target)) {
        *argument =
            build_cast(builder, build_null_check(builder, *argument), build_declared_stamp(builder, target->holder), 0);
        argument++;
    }
    for (const char *at = target->descriptor->text + 1; *at != ')'; at = descriptor_skip(at), argument++)
        if (descriptor_type(*at) == T_REF)
            *argument = build_cast(builder, *argument, build_descriptor_stamp(builder, target->holder, at), 0);
}

static NodeId link_to(Builder *builder, Call *call) {
    MethodKind kind = call->target->kind;
    bool is_direct = kind == METHOD_LINK_TO_STATIC || kind == METHOD_LINK_TO_SPECIAL;
    NodeId member = call->arguments[--call->argument_count];
    Object *constant = kind == METHOD_LINK_TO_NATIVE ? NULL : constant_of(builder, member, known.MemberName);
    Method *target = constant ? member_name_method(constant) : NULL;
    if (target && premises_class_is(builder->compilation, target->holder, CLASS_LINKED) &&
        accepts_arguments(builder, target, call)) {
        premises_note_method_of(builder->compilation, PREMISE_MEMBER_METHOD, constant, target);
        call->target = target;
        compilation_mention_class(builder->compilation, target->holder);
        restore_argument_types(builder, call);
        return is_direct ? build_direct_call(builder, call) : build_virtual_call(builder, call, target->holder);
    }
    inlining_log(builder, call, "member is not constant");
    if (!is_direct) {
        call->argument_count++;
        return build_plain_call(builder, call, build_method(builder, call->target));
    }
    if (kind == METHOD_LINK_TO_SPECIAL) call->arguments[0] = build_null_check(builder, call->arguments[0]);
    member = build_cast(builder, member, exact_stamp(known.MemberName), 0);
    return build_plain_call(builder, call, load_member_method(builder, member));
}

NodeId build_method_handle_call(Builder *builder, const Call *call) {
    Call forwarded = call_copy(builder, call);
    return call->target->kind == METHOD_INVOKE_BASIC ? invoke_basic(builder, &forwarded) : link_to(builder, &forwarded);
}
