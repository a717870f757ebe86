// Binds java.lang.invoke.MemberName objects to the VM's fields and methods.
// A method is kept in the name's ResolvedMethodName, and a field's address in its `vmindex`.
#pragma once

#include "runtime/classes/class.h"
#include "runtime/invoke/linkage.h"

// MemberName.flags holds the member's modifiers, these bits, and a ReferenceKind.
enum {
    MEMBER_IS_METHOD = 0x10000,
    MEMBER_IS_CONSTRUCTOR = 0x20000,
    MEMBER_IS_FIELD = 0x40000,
    MEMBER_CALLER_SENSITIVE = 0x100000,
    MEMBER_TRUSTED_FINAL = 0x200000,
    MEMBER_HIDDEN = 0x400000,
    MEMBER_KIND_SHIFT = 24,
};

// These never collect. The field is NULL unless the name has been resolved to one.
ReferenceKind member_name_kind(const Object *member_name);
Field *member_name_field(const Object *member_name);
void member_name_set_field(Object *member_name, Field *field, bool is_setter);

// The rest may collect, and return false with an exception pending.

// A new ResolvedMethodName, or NULL.
Object *resolved_method_name_new(Method *method);
// `referenced` is the linked class that the method was looked up in. A special call is not dispatched.
bool member_name_set_method(Handle member_name, Method *method, const Class *referenced, bool is_special);
// Looks the member up by its class, name and type. A NULL caller skips access checks and loader constraints.
// If it is speculative, a member that cannot be linked gives false and no exception.
bool member_name_resolve(Handle member_name, Class *caller, bool is_speculative);
// Fills in whichever of the class, name and type of a resolved member are null.
bool member_name_expand(Handle member_name);
