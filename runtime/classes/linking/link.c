// Links a class (JVMS 5.4). Its tables exist since it was defined, so linking only checks it and tells the compilers.
// Every step can be repeated, so racing threads need no lock, which verification could not hold while it loads classes.
#include "base/flags.h"
#include "runtime/classes/building/building.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/verifier/verifier.h"

static bool needs_verification(const Class *klass) {
    if (klass->is_magic) return false;
    return klass->is_local ? flags.BytecodeVerificationLocal : flags.BytecodeVerificationRemote;
}

// A method and the one that is selected in its place must mean the same classes by their descriptor.
static bool check_selection(const Class *klass, const Method *resolved, const Method *selected) {
    const Class *super = resolved->holder, *holder = selected->holder;
    // The interfaces offer nothing to run, so nothing was selected.
    if (class_is_interface(holder) && (selected->access & ACC_ABSTRACT)) return true;
    const Symbol *disputed = constraints_add(resolved->descriptor, super->loader, holder->loader);
    if (!disputed) return true;
    if (!class_is_subtype(klass->super, super)) {
        return THROW("LinkageError",
                     "loader constraint violation in interface itable initialization for class %s: when selecting "
                     "method '%s' the class loader %s for super interface %s, and the class loader %s of the selected "
                     "method's %s, %s have different Class objects for the type %s used in the signature (%s; %s)",
                     class_external_name(klass), method_external_name(resolved), describe_loader(super->loader),
                     class_external_name(super), describe_loader(holder->loader), describe_kind(holder),
                     class_external_name(holder), describe_dotted(disputed), describe_origin_and_parent(super),
                     describe_origin_and_parent(holder));
    }
    return THROW("LinkageError",
                 "loader constraint violation for class %s: when selecting overriding method '%s' the class loader %s "
                 "of the selected method's type %s, and the class loader %s for its super type %s have different Class "
                 "objects for the type %s used in the signature (%s; %s)",
                 class_external_name(klass), method_external_name(selected), describe_loader(holder->loader),
                 class_external_name(holder), describe_loader(super->loader), class_external_name(super),
                 describe_dotted(disputed), describe_origin_and_parent(holder), describe_origin_and_parent(super));
}

static bool check_interface_table(const Class *klass, const Supertype *entry) {
    const Supertype *inherited = class_find_supertype(klass->super, entry->klass);
    if (!entry->methods || (inherited && inherited->methods == entry->methods)) return true;
    for (uint32_t i = 0; i < entry->klass->method_count; i++) {
        const Method *resolved = &entry->klass->methods[i];
        if (resolved->table_index == NO_TABLE_INDEX) continue;
        if (!check_selection(klass, resolved, entry->methods[resolved->table_index])) return false;
    }
    return true;
}

static bool check_constraints(const Class *klass) {
    // A class of the boot loader has no supertypes of any other.
    if (!klass->super || klass->loader == boot_loader || class_is_interface(klass)) return true;
    for (uint32_t slot = 0; slot < klass->super->vtable_length; slot++) {
        if (!check_selection(klass, klass->super->vtable[slot], klass->vtable[slot])) return false;
    }
    SUPERTYPE_EACH(entry, klass) {
        if (!check_interface_table(klass, entry)) return false;
    }
    return true;
}

bool class_link(Class *klass) {
    if (klass->state != CLASS_LOADED) return true;
    HANDLE_SCOPE;
    handle_new(class_mirror(klass));
    if (!stack_has_room() || (klass->super && !class_link(klass->super))) return false;
    for (uint32_t i = 0; i < klass->interface_count; i++) {
        if (!class_link(klass->interfaces[i])) return false;
    }
    if (klass->state != CLASS_LOADED) return true;
    if ((needs_verification(klass) && !verify_class(klass)) || !check_constraints(klass)) return false;
    hierarchy_note_linked(klass);
    ClassState expected = CLASS_LOADED;
    atomic_compare_exchange_strong(&klass->state, &expected, CLASS_LINKED);
    return true;
}
