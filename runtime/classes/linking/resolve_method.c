// Resolves references to methods (JVMS 5.4.3.3 and 5.4.3.4), and makes the checks of the instructions that use them.
#include "base/jdk.h"
#include "runtime/classes/building/building.h"
#include "runtime/classes/linking/linking.h"

#include <string.h>

#define INCOMPATIBLE "IncompatibleClassChangeError"

static bool has_polymorphic_methods(const Class *klass) {
    return klass == known.MethodHandle || klass == known.VarHandle;
}

bool method_is_signature_polymorphic(const Method *method) {
    static const char parameters[] = "([Ljava/lang/Object;)";
    return has_polymorphic_methods(method->holder) &&
           (method->access & (ACC_NATIVE | ACC_VARARGS)) == (ACC_NATIVE | ACC_VARARGS) &&
           strncmp(method->descriptor->text, parameters, strlen(parameters)) == 0;
}

static Method *find_method(const Class *klass, const Symbol *name, const Symbol *descriptor) {
    // Constructors are not inherited.
    if (name->text[0] == '<') return class_declared_method(klass, name, descriptor);
    Method *method = class_find_method(klass, name, descriptor);
    const Class *below_object = klass->display[1];
    if (method || !has_polymorphic_methods(below_object)) return method;
    method = class_declared_method(below_object, name, NULL);
    return method && method_is_signature_polymorphic(method) ? method : NULL;
}

static bool check_access(Resolver resolver, const Class *klass, const Method *method) {
    if (class_is_array(klass) && method->name == SYMBOL("clone")) return true;
    return resolver_can_access(resolver, klass, method->holder, method->access) ||
           (!resolver.is_quiet && resolver_deny(resolver, method->holder, method->access,
                                                scratch_printf("method '%s'", method_external_name(method))));
}

static bool check_constraints(Resolver resolver, const Class *klass, const Method *method) {
    const Class *from = resolver.from, *holder = method->holder;
    const Symbol *disputed = from ? constraints_add(method->descriptor, from->loader, holder->loader) : NULL;
    return !disputed ||
           FAIL(resolver, "LinkageError",
                "loader constraint violation: when resolving %smethod '%s' the class loader %s of the current class, "
                "%s, and the class loader %s for the method's defining class, %s, have different Class objects for the "
                "type %s used in the signature (%s; %s)",
                class_is_interface(klass) ? "interface " : "",
                method_reference_name(klass, method->name, method->descriptor), describe_loader(from->loader),
                from->name->text, describe_loader(holder->loader), holder->name->text, disputed->text,
                describe_origin_and_parent(from), describe_origin_and_parent(holder));
}

static Method *look_up(Resolver resolver, const Class *klass, const Symbol *name, const Symbol *descriptor) {
    Method *method = find_method(klass, name, descriptor);
    bool is_found =
        method || FAIL(resolver, "NoSuchMethodError", "'%s'", method_reference_name(klass, name, descriptor));
    return is_found && check_access(resolver, klass, method) && check_constraints(resolver, klass, method) ? method
                                                                                                           : NULL;
}

static bool check_class_kind(Resolver resolver, const Class *klass, Opcode opcode) {
    if (opcode == OP_INVOKEVIRTUAL && class_is_interface(klass)) {
        return FAIL(resolver, INCOMPATIBLE, "Found interface %s, but class was expected", class_external_name(klass));
    }
    if (opcode == OP_INVOKEINTERFACE && !class_is_interface(klass)) {
        return FAIL(resolver, INCOMPATIBLE, "Found class %s, but interface was expected", class_external_name(klass));
    }
    return true;
}

static bool check_staticness(Resolver resolver, const Class *klass, const Method *method, Opcode opcode) {
    if (method_is_static(method) == (opcode == OP_INVOKESTATIC)) return true;
    const char *complaint = "Expected instance not static";
    if (opcode == OP_INVOKESTATIC) complaint = "Expected static";
    if (opcode == OP_INVOKEVIRTUAL) complaint = "Expecting non-static";
    return FAIL(
        resolver, INCOMPATIBLE, "%s method '%s'", complaint,
        method_reference_name(opcode == OP_INVOKESTATIC ? method->holder : klass, method->name, method->descriptor));
}

const char *describe_conflict(const Class *klass, const Method *method) {
    SCOPED_TEXT(text);
    MethodList candidates = class_most_specific_methods(klass, method->name, method->descriptor);
    VEC_EACH (candidate, &candidates) {
        if ((*candidate)->access & ACC_ABSTRACT) continue;
        text_printf(&text, " %s.%s", (*candidate)->holder->name->text, method->name->text);
    }
    vec_free(&candidates);
    return scratch_printf("Conflicting default methods:%s", text_string(&text));
}

static bool check_direct_superinterface(Resolver resolver, const Class *klass, const Method *method) {
    const Class *from = resolver.from;
    if (!from || from == klass || from->is_magic || !class_is_interface(klass)) return true;
    for (uint32_t i = 0; i < from->interface_count; i++) {
        if (from->interfaces[i] == klass) return true;
    }
    return FAIL(resolver, INCOMPATIBLE, "Interface method reference: '%s', is %s superinterface of %s",
                method_reference_name(klass, method->name, method->descriptor),
                jdk.asks_for_direct_superinterface ? "not in a direct" : "in an indirect", class_external_name(from));
}

// What invokespecial runs. A call that names any superclass starts its search at the direct one.
static Method *select_special(Resolver resolver, const Class *klass, Method *resolved) {
    if (resolved->name->text[0] == '<' || method_is_signature_polymorphic(resolved)) return resolved;
    if (!check_direct_superinterface(resolver, klass, resolved)) return NULL;
    const Class *from = resolver.from;
    bool is_super_call = from && from != klass && !class_is_interface(klass) && class_is_subtype(from, klass);
    const Class *start = is_super_call ? from->super : klass;
    for (const Class *holder = start; holder; holder = holder->super) {
        Method *method = class_declared_method(holder, resolved->name, resolved->descriptor);
        if (!method || method_is_static(method)) continue;
        if (holder != start && class_is_interface(start) && !(method->access & ACC_PUBLIC)) continue;
        return method == resolved || check_constraints(resolver, klass, method) ? method : NULL;
    }
    bool conflicts;
    Method *method = class_superinterface_method(start, resolved->name, resolved->descriptor, &conflicts);
    return !conflicts || FAIL(resolver, INCOMPATIBLE, "%s", describe_conflict(start, method)) ? method : NULL;
}

static Method *use_method(Resolver resolver, const Class *klass, Method *method, Opcode opcode) {
    if (!method || !check_staticness(resolver, klass, method, opcode)) return NULL;
    return opcode == OP_INVOKESPECIAL ? select_special(resolver, klass, method) : method;
}

static Method *look_up_entry(Resolver resolver, const Class *klass, uint32_t index) {
    const Pool *pool = &resolver.from->pool;
    const Symbol *name = pool_member_name(pool, index), *descriptor = pool_member_descriptor(pool, index);
    bool has_right_tag =
        class_is_interface(klass) == (pool->tags[index] == POOL_INTERFACE_METHOD) ||
        FAIL(resolver, INCOMPATIBLE, "Method '%s' must be %sMethodref constant",
             method_reference_name(klass, name, descriptor), class_is_interface(klass) ? "Interface" : "");
    return has_right_tag ? look_up(resolver, klass, name, descriptor) : NULL;
}

static Method *resolve_entry(Resolver resolver, uint32_t index, Opcode opcode) {
    const Class *klass = resolver_class(resolver, resolver.from->pool.entries[index].first);
    if (!klass || !check_class_kind(resolver, klass, opcode)) return NULL;
    Method *method = pool_resolved(resolver.from, index);
    if (!method) {
        method = look_up_entry(resolver, klass, index);
        if (method) pool_set_resolved(resolver.from, index, method);
    }
    return use_method(resolver, klass, method, opcode);
}

Method *resolve_method(Class *from, uint32_t index, Opcode opcode) {
    return resolve_entry((Resolver){from}, index, opcode);
}

Method *resolve_method_quietly(Class *from, uint32_t index, Opcode opcode) {
    return resolve_entry((Resolver){from, .is_quiet = true}, index, opcode);
}

Method *resolve_method_in(Class *from, Class *klass, const Symbol *name, const Symbol *descriptor, Opcode opcode) {
    Resolver resolver = {from};
    if (!check_class_kind(resolver, klass, opcode)) return NULL;
    return use_method(resolver, klass, look_up(resolver, klass, name, descriptor), opcode);
}
