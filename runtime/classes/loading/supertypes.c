// Loads the supertypes of a class that is being defined, and checks that it may have them (JVMS 5.3.5).
#include "runtime/classes/loading/supertypes.h"

#include "base/jdk.h"
#include "runtime/classes/building/building.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/classes/resolve.h"

#define INCOMPATIBLE "IncompatibleClassChangeError"

// The classes whose supertypes this thread is loading, innermost first.
typedef struct Derivation {
    const Class *klass;
    const struct Derivation *outer;
} Derivation;

static _Thread_local const Derivation *derivations;

static bool check_not_circular(const Class *klass) {
    for (const Derivation *derivation = derivations; derivation && !klass->is_hidden; derivation = derivation->outer) {
        const Class *other = derivation->klass;
        if (other->name == klass->name && other->loader == klass->loader && !other->is_hidden) {
            return THROW("ClassCircularityError", "%s", klass->name->text);
        }
    }
    return true;
}

// Each of two threads may be deriving one class of a cycle, under the loader's lock for its name. Neither would get as
// far as meeting its own class again, so they look at what the other is waiting for.
typedef struct {
    const Class *klass;
    const Symbol *supertype;
    const Thread *thread;
} SupertypeWait;

static VEC(SupertypeWait) supertype_waits; // Under the lock.

static const SupertypeWait *find_wait(const Loader *loader, const Symbol *name) {
    VEC_EACH (wait, &supertype_waits) {
        if (wait->klass->loader == loader && wait->klass->name == name) return wait;
    }
    return NULL;
}

// Returns false if the wait would close a cycle with another thread.
static bool begin_wait(const Class *klass, const Symbol *supertype) {
    CLASSES_LOCKED;
    const SupertypeWait *wait = find_wait(klass->loader, supertype);
    if (wait && wait->thread == thread_current()) wait = NULL;
    for (uint32_t steps = 0; wait && steps < supertype_waits.count; steps++) {
        if (wait->supertype == klass->name) return false;
        wait = find_wait(klass->loader, wait->supertype);
    }
    vec_push(&supertype_waits, (SupertypeWait){klass, supertype, thread_current()});
    return true;
}

static void end_wait(const Class *klass) {
    CLASSES_LOCKED;
    uint32_t index = 0;
    while (supertype_waits.items[index].klass != klass) index++;
    vec_remove_unordered(&supertype_waits, index);
}

static Class *load_supertype(Class *klass, uint32_t index) {
    const Symbol *name = pool_symbol(&klass->pool, index);
    if (klass->loader == boot_loader || klass->is_hidden) return loader_load(klass->loader, name);
    if (!begin_wait(klass, name)) {
        throw_new("ClassCircularityError", "%s", klass->name->text);
        return NULL;
    }
    Class *super = loader_load(klass->loader, name);
    end_wait(klass);
    return super;
}

static bool load_each_supertype(ClassFile *file) {
    Class *klass = &file->klass;
    for (uint32_t i = 0; i < klass->interface_count; i++) {
        Class *interface = load_supertype(klass, file->interface_indices[i]);
        if (!interface) return false;
        if (!class_is_interface(interface)) {
            return THROW(INCOMPATIBLE, "class %s can not implement %s, because it is not an interface (%s)",
                         describe_dotted(klass->name), class_external_name(interface), describe_origin(interface));
        }
        klass->interfaces[i] = interface;
    }
    if (!file->super_index) return true;
    klass->super = load_supertype(klass, file->super_index);
    return klass->super != NULL;
}

bool supertypes_load(ClassFile *file, Arena *arena) {
    if (!check_not_circular(&file->klass) || !stack_has_room()) return false;
    file->klass.interfaces = arena_array(arena, Class *, file->klass.interface_count);
    Derivation derivation = {&file->klass, derivations};
    derivations = &derivation;
    bool is_loaded = load_each_supertype(file);
    derivations = derivation.outer;
    return is_loaded;
}

static const char *module_name_of(const Class *klass) {
    return klass->package->module->name ? klass->package->module->name->text : "unnamed module";
}

static const char *package_name_of(const Class *klass) {
    return klass->package->name && klass->package->name->length ? klass->package->name->text : "unnamed";
}

// Why a sealed supertype does not permit the class, or NULL.
static const char *objection_of_sealed(const Class *super, const Class *klass) {
    Attribute permitted = attribute_find(super, super->attributes, SYMBOL("PermittedSubclasses"));
    if (!permitted.bytes) return NULL;
    const char *name = class_external_name(klass), *super_name = class_external_name(super);
    if (klass->package->module != super->package->module) {
        return scratch_printf(
            "Failed same module check: subclass %s is in module '%s' with loader %s, and sealed class "
            "%s is in module '%s' with loader %s",
            name, module_name_of(klass), describe_loader(klass->loader), super_name, module_name_of(super),
            describe_loader(super->loader));
    }
    if (!(klass->access & ACC_PUBLIC) && !class_same_package(klass, super)) {
        return scratch_printf("Failed same package check: non-public subclass %s is in package '%s' with classloader "
                              "%s, and sealed class %s is in package '%s' with classloader %s",
                              name, package_name_of(klass), describe_loader(klass->loader), super_name,
                              package_name_of(super), describe_loader(super->loader));
    }
    if (!klass->is_hidden && attribute_lists_class(super, permitted, klass->name)) return NULL;
    return scratch_printf("Failed listed permitted subclass check: class %s is not a permitted subclass of %s", name,
                          super_name);
}

static bool check_permitted(const Class *klass, const Class *super) {
    const char *objection = objection_of_sealed(super, klass);
    if (!objection) return true;
    if (jdk.explains_sealing) return THROW(INCOMPATIBLE, "%s", objection);
    const char *verb = class_is_interface(klass) ? "extend" : "implement";
    if (!class_is_interface(super)) verb = "inherit from";
    return THROW(INCOMPATIBLE, "class %s cannot %s sealed %s %s", class_external_name(klass), verb,
                 class_is_interface(super) ? "interface" : "class", class_external_name(super));
}

static bool check_supertype_access(const Class *klass, const Class *super) {
    if (class_can_access_class(klass, super)) return true;
    const char *relation = class_is_interface(super) ? "superinterface" : "superclass";
    if (super->access & ACC_PUBLIC) {
        return THROW("IllegalAccessError", "%s check failed: %s",
                     class_is_interface(super) ? "superinterface" : "superclass access",
                     describe_module_barrier(klass, super));
    }
    bool is_abstract_class = (super->access & ACC_ABSTRACT) && !class_is_interface(super);
    return THROW("IllegalAccessError", "class %s cannot access its %s%s %s (%s)", class_external_name(klass),
                 is_abstract_class ? "abstract " : "", relation, class_external_name(super),
                 describe_origins(klass, super));
}

static bool check_superclass(const Class *klass) {
    const Class *super = klass->super;
    if (class_is_interface(super)) {
        return THROW(INCOMPATIBLE, "class %s has interface %s as super class", class_external_name(klass),
                     class_external_name(super));
    }
    if (super->access & ACC_FINAL) {
        return THROW(INCOMPATIBLE, "class %s cannot inherit from final class %s", class_external_name(klass),
                     class_external_name(super));
    }
    if (!check_permitted(klass, super)) return false;
    if (super->is_magic && klass->loader != boot_loader && !klass->loader->is_reflective) {
        return THROW("IllegalAccessError", "class %s loaded by %s cannot access jdk/internal/reflect superclass %s",
                     class_external_name(klass), describe_loader(klass->loader), class_external_name(super));
    }
    return check_supertype_access(klass, super);
}

static bool check_interfaces(const Class *klass) {
    for (uint32_t i = 0; i < klass->interface_count; i++) {
        const Class *interface = klass->interfaces[i];
        if (!check_permitted(klass, interface) || !check_supertype_access(klass, interface)) return false;
    }
    return true;
}

static bool check_final_methods(const Class *klass) {
    for (uint32_t i = 0; i < klass->method_count; i++) {
        const Method *method = &klass->methods[i];
        if (!method_is_overridable(method)) continue;
        for (const Class *super = klass->super; super; super = super->super) {
            const Method *inherited = class_declared_method(super, method->name, method->descriptor);
            if (!inherited || !(inherited->access & ACC_FINAL) || !method_is_overridable(inherited)) continue;
            if (!class_can_override(klass, inherited)) continue;
            return THROW(INCOMPATIBLE, "class %s overrides final method %s.%s%s", class_external_name(klass),
                         class_external_name(super), method->name->text, method->descriptor->text);
        }
    }
    return true;
}

bool supertypes_check(const Class *parsed) {
    return !parsed->super || (check_superclass(parsed) && check_interfaces(parsed) && check_final_methods(parsed));
}

bool supertypes_check_packages(const Class *klass) {
    for (uint32_t i = 0; i < klass->interface_count; i++) {
        if (!class_check_package_access(klass, klass->loader, klass->interfaces[i])) return false;
    }
    return !klass->super || class_check_package_access(klass, klass->loader, klass->super);
}
