// Builds vtables and interface tables: overriding (JVMS 5.4.5) and selection (5.4.6).
//
// A vtable holds only methods that classes declare. A call that resolves to an interface's method goes through the
// receiver's table for that interface, even from invokevirtual, so inherited default and abstract methods need no slot.
#include "runtime/classes/building/building.h"
#include "runtime/code/calling_x86_64.h"

#include <string.h>

// Overriding is transitive since Java 7, so it is enough to override any method that has ever held the slot.
static bool overrides_slot(const Class *klass, uint32_t slot) {
    if (klass->major_version < VERSION_JAVA_7) return class_can_override(klass, klass->super->vtable[slot]);
    for (const Class *super = klass->super; super && slot < super->vtable_length; super = super->super) {
        if (class_can_override(klass, super->vtable[slot])) return true;
    }
    return false;
}

static bool is_final(const Method *method) {
    return (method->access | method->holder->access) & ACC_FINAL;
}

static void override_inherited(Class *klass, MethodList *vtable) {
    for (uint32_t slot = 0; slot < klass->super->vtable_length; slot++) {
        Method *inherited = klass->super->vtable[slot];
        Method *own = class_declared_method(klass, inherited->name, inherited->descriptor);
        bool overrides = own && method_is_overridable(own) && overrides_slot(klass, slot);
        vec_push(vtable, overrides ? own : inherited);
        // A package-private method needs a slot of its own: what overrides the inherited one may not override it.
        if (overrides && !is_final(own) && (own->access & (ACC_PUBLIC | ACC_PROTECTED)))
            own->table_index = (int32_t)slot;
    }
}

static void build_vtable(Class *klass) {
    MethodList vtable = {0};
    if (klass->super) override_inherited(klass, &vtable);
    for (uint32_t i = 0; i < klass->method_count; i++) {
        Method *method = &klass->methods[i];
        if (method->table_index == NO_TABLE_INDEX && method_is_overridable(method) && !is_final(method)) {
            method->table_index = (int32_t)vec_push(&vtable, method);
        }
    }
    size_t size = vtable.count * sizeof *vtable.items;
    bool is_inherited = klass->super && vtable.count == klass->super->vtable_length &&
                        (size == 0 || memcmp((void *)vtable.items, (void *)klass->super->vtable, size) == 0);
    klass->vtable =
        is_inherited ? klass->super->vtable : (Method **)meta_copy(klass->arena, (void *)vtable.items, size);
    klass->vtable_length = vtable.count;
    vec_free(&vtable);
}

// Stands in a table for a selection that must fail.
static Method *unusable_method(Class *klass, const Method *like, MethodKind kind) {
    Method *method = meta_array(klass->arena, Method, 1);
    *method = (Method){
        .entry = (void *)stub_enter_runtime,
        .holder = like->holder,
        .name = like->name,
        .descriptor = like->descriptor,
        .argument_types = like->argument_types,
        .access = ACC_ABSTRACT,
        .argument_slots = like->argument_slots,
        .max_locals = like->argument_slots,
        .kind = kind,
        .result_type = like->result_type,
        .overridden = true,
        .table_index = NO_TABLE_INDEX,
    };
    return method;
}

// `inherited` is what the superclass selects, or NULL if that says nothing about this class.
static Method *select_method(Class *klass, const Method *resolved, Method *inherited) {
    for (const Class *holder = klass; holder; holder = holder->super) {
        Method *method = class_declared_method(holder, resolved->name, resolved->descriptor);
        if (method && method_is_overridable(method)) {
            return method->access & ACC_PUBLIC ? method : unusable_method(klass, method, METHOD_NOT_PUBLIC);
        }
        if (inherited && (klass->interface_count == 0 || !class_is_interface(inherited->holder))) return inherited;
    }
    bool conflicts;
    Method *method = class_superinterface_method(klass, resolved->name, resolved->descriptor, &conflicts);
    return conflicts ? unusable_method(klass, method, METHOD_CONFLICT) : method;
}

// The superclass's table is shared until a selection differs.
static void build_interface_table(Class *klass, Supertype *entry) {
    const Class *interface = entry->klass;
    const Supertype *super_entry = class_find_supertype(klass->super, interface);
    Method **inherited = super_entry ? super_entry->methods : NULL;
    size_t size = interface->interface_table_length * sizeof *inherited;
    entry->methods = inherited ? inherited : (Method **)meta_allocate(klass->arena, size);
    for (uint32_t i = 0; i < interface->method_count; i++) {
        int32_t index = interface->methods[i].table_index;
        if (index == NO_TABLE_INDEX) continue;
        Method *selected = select_method(klass, &interface->methods[i], inherited ? inherited[index] : NULL);
        if (selected == entry->methods[index]) continue;
        if (entry->methods == inherited) entry->methods = (Method **)meta_copy(klass->arena, (void *)inherited, size);
        entry->methods[index] = selected;
    }
}

static void number_interface_methods(Class *interface) {
    for (uint32_t i = 0; i < interface->method_count; i++) {
        Method *method = &interface->methods[i];
        if (!(method->access & (ACC_STATIC | ACC_ABSTRACT))) interface->declares_defaults = true;
        if (!method_is_overridable(method)) continue;
        method->table_index = (int32_t)interface->interface_table_length++;
        method->overridden = (method->access & ACC_ABSTRACT) != 0;
    }
}

void dispatch_build(Class *klass) {
    if (class_is_interface(klass)) {
        klass->vtable = klass->super->vtable;
        klass->vtable_length = klass->super->vtable_length;
        number_interface_methods(klass);
        return;
    }
    build_vtable(klass);
    if (!klass->super) return;
    SUPERTYPE_EACH(entry, klass) {
        if (entry->klass->interface_table_length > 0) build_interface_table(klass, entry);
    }
}
