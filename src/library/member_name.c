// Binds java.lang.invoke.MemberName objects to the VM's fields and methods.
#include "src/library/member_name.h"

#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/objects/strings.h"
#include "src/library/reflection.h"
#include "src/library/results.h"

#define FLAGS_OF(member_name) OBJECT_FIELD(int32_t, member_name, OFFSET(MemberName, flags))

ReferenceKind member_name_kind(const Object *member_name) {
    return FLAGS_OF(member_name) >> MEMBER_KIND_SHIFT & 0xf;
}

Field *member_name_field(const Object *member_name) {
    return OBJECT_FIELD(Field *const, member_name, OFFSET(MemberName, vmindex));
}

void member_name_set_field(Object *member_name, Field *field, bool is_setter) {
    static const ReferenceKind kinds[2][2] = {{REF_GET_FIELD, REF_PUT_FIELD}, {REF_GET_STATIC, REF_PUT_STATIC}};
    ReferenceKind kind = kinds[(field->access & ACC_STATIC) != 0][is_setter];
    FLAGS_OF(member_name) = (field->access & FIELD_MODIFIERS) | MEMBER_IS_FIELD | kind << MEMBER_KIND_SHIFT |
                            (field_is_trusted_final(field) ? MEMBER_TRUSTED_FINAL : 0);
    OBJECT_FIELD(Field *, member_name, OFFSET(MemberName, vmindex)) = field;
    object_set_ref(member_name, OFFSET(MemberName, clazz), class_mirror(field->holder));
}

// The kind says how to call the method, so one that cannot be overridden is special however it was looked up.
static ReferenceKind call_kind(const Method *method, const Class *referenced, bool is_special) {
    if (method_is_static(method)) return REF_INVOKE_STATIC;
    if (is_special || method->table_index == NO_TABLE_INDEX || method->access & (ACC_PRIVATE | ACC_FINAL) ||
        method->holder->access & ACC_FINAL) {
        return REF_INVOKE_SPECIAL;
    }
    bool is_interface_call = class_is_interface(method->holder) && class_is_interface(referenced);
    return is_interface_call ? REF_INVOKE_INTERFACE : REF_INVOKE_VIRTUAL;
}

Object *resolved_method_name_new(Method *method) {
    Object *resolved = class_initialize(known.ResolvedMethodName) ? object_new(known.ResolvedMethodName) : NULL;
    if (!resolved) return NULL;
    OBJECT_FIELD(Method *, resolved, OFFSET(ResolvedMethodName, vmtarget)) = method;
    object_set_ref(resolved, OFFSET(ResolvedMethodName, vmholder), class_mirror(method->holder));
    return resolved;
}

bool member_name_set_method(Handle member_name, Method *method, const Class *referenced, bool is_special) {
    if (!store_field(member_name, OFFSET(MemberName, method), resolved_method_name_new(method))) return false;

    ReferenceKind kind = call_kind(method, referenced, is_special);
    FLAGS_OF(*member_name) = (method->access & METHOD_MODIFIERS) | kind << MEMBER_KIND_SHIFT |
                             (method->name == SYMBOL("<init>") ? MEMBER_IS_CONSTRUCTOR : MEMBER_IS_METHOD) |
                             (method->hints & HINT_CALLER_SENSITIVE ? MEMBER_CALLER_SENSITIVE : 0);
    // The library wants a class, not an interface, as the owner of a virtual method.
    bool is_inherited_from_interface = kind == REF_INVOKE_VIRTUAL && class_is_interface(method->holder);
    const Class *owner = is_inherited_from_interface ? referenced : method->holder;
    object_set_ref(*member_name, OFFSET(MemberName, clazz), class_mirror(owner));
    return true;
}

static void append_descriptor(Text *text, const Object *mirror) {
    const Class *klass = mirror_class(mirror);
    if (class_is_array(klass)) {
        text_append(text, klass->name->text);
        return;
    }
    text_append_bytes(text, &(char){type_letter(klass->type)}, 1);
    if (klass->is_primitive) return;
    text_append(text, klass->name->text);
    text_append(text, ";");
}

// A member's type is a Class, a MethodType, or a descriptor in a String. NULL for anything else.
static const Symbol *type_descriptor(SymbolSet *holder, const Object *type) {
    SCOPED_TEXT(text);
    if (object_class(type) == known.String) return string_hold_symbol(holder, type);
    if (object_class(type) == known.Class) {
        append_descriptor(&text, type);
    } else if (object_class(type) == known.MethodType) {
        const Object *parameters = object_get_ref(type, OFFSET(MethodType, ptypes));
        text_append(&text, "(");
        for (int32_t i = 0; i < array_length(parameters); i++) append_descriptor(&text, array_get_ref(parameters, i));
        text_append(&text, ")");
        append_descriptor(&text, object_get_ref(type, OFFSET(MethodType, rtype)));
    } else {
        return NULL;
    }
    return symbol_hold(holder, text.bytes, text.length);
}

typedef struct {
    Class *klass, *caller;
    const Symbol *name, *descriptor;
    ReferenceKind kind;
    bool is_speculative;
} Query;

// The library checks a field's access, and whether it is static.
static bool resolve_to_field(Handle member_name, const Query *query) {
    Field *field = class_find_field(query->klass, query->name, query->descriptor);
    if (!field && !query->is_speculative) throw_no_such_field(query->klass, query->name, query->descriptor);
    if (!field || !field_add_constraints(query->caller, field)) return false;
    member_name_set_field(*member_name, field, query->kind >= REF_PUT_FIELD);
    return true;
}

static Opcode invoke_opcode(ReferenceKind kind) {
    switch (kind) {
    case REF_INVOKE_VIRTUAL: return OP_INVOKEVIRTUAL;
    case REF_INVOKE_STATIC: return OP_INVOKESTATIC;
    case REF_INVOKE_INTERFACE: return OP_INVOKEINTERFACE;
    default: return OP_INVOKESPECIAL;
    }
}

static bool resolve_to_method(Handle member_name, const Query *query) {
    // The library probes for ready-made lambda forms while it starts, and an exception for each miss would be slow.
    if (query->is_speculative && query->klass != known.MethodHandle &&
        !class_find_method(query->klass, query->name, query->descriptor)) {
        return false;
    }
    Opcode opcode = invoke_opcode(query->kind);
    Method *method = NULL;
    bool is_class_initializer = query->name == SYMBOL("<clinit>");
    if (!query->klass->is_primitive && !is_class_initializer) {
        method = resolve_method_in(query->caller, query->klass, query->name, query->descriptor, opcode);
    }
    if (method && opcode == OP_INVOKESPECIAL && method->kind == METHOD_ABSTRACT) {
        throw_new("AbstractMethodError", "'%s'", method_external_name(method));
        return false;
    }
    // Only the intrinsics among the polymorphic methods can be called without an appendix.
    if (method && method_is_signature_polymorphic(method)) method = linkage_intrinsic(method, query->descriptor);
    if (method) return member_name_set_method(member_name, method, query->klass, opcode == OP_INVOKESPECIAL);
    if (!exception_pending()) throw_new("NoSuchMethodError", "method resolution failed");
    return false;
}

bool member_name_resolve(Handle member_name, Class *caller, bool is_speculative) {
    if (member_name_method(*member_name)) return true;
    const Object *mirror = object_get_ref(*member_name, OFFSET(MemberName, clazz));
    const Object *name = object_get_ref(*member_name, OFFSET(MemberName, name));
    const Object *type = object_get_ref(*member_name, OFFSET(MemberName, type));
    SCOPED_SYMBOLS(held);
    const Symbol *descriptor = type ? type_descriptor(&held, type) : NULL;
    if (!mirror || !name || !descriptor) {
        throw_new("IllegalArgumentException", "nothing to resolve");
        return false;
    }
    Query query = {.klass = mirror_class(mirror),
                   .caller = caller,
                   .name = string_hold_symbol(&held, name),
                   .descriptor = descriptor,
                   .kind = member_name_kind(*member_name),
                   .is_speculative = is_speculative};
    bool is_field = FLAGS_OF(*member_name) & MEMBER_IS_FIELD;
    if (class_link(query.klass) && (is_field ? resolve_to_field : resolve_to_method)(member_name, &query)) return true;
    if (is_speculative && exception_pending_is(known.LinkageError)) exception_take();
    return false;
}

static bool expand_string(Handle member_name, uint32_t offset, const Symbol *symbol) {
    return object_get_ref(*member_name, offset) || store_field(member_name, offset, string_intern_symbol(symbol));
}

bool member_name_expand(Handle member_name) {
    const Method *method = member_name_method(*member_name);
    const Field *field = member_name_field(*member_name);
    if (!method && !field) {
        throw_new("InternalError", "nothing to expand");
        return false;
    }
    uint32_t clazz = OFFSET(MemberName, clazz);
    if (!object_get_ref(*member_name, clazz)) {
        object_set_ref(*member_name, clazz, class_mirror(method ? method->holder : field->holder));
    }
    return expand_string(member_name, OFFSET(MemberName, name), method ? method->name : field->name) &&
           expand_string(member_name, OFFSET(MemberName, type), method ? method->descriptor : field->descriptor);
}
