// Derives a class from its class file (JVMS 5.3.5).
// Everything that may reject the class looks at the parser's copy, so that a bad class costs no metadata.
#include "base/flags.h"
#include "base/jdk.h"
#include "gc/barrier.h"
#include "runtime/classes/building/building.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/classes/image.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/classes/resolve.h"
#include "runtime/classes/saved/saved_class.h"
#include "runtime/interpreter/call.h"

#include <string.h>

#define INCOMPATIBLE "IncompatibleClassChangeError"

// The classes whose supertypes this thread is loading, innermost first.
typedef struct Derivation {
    const Class *klass;
    const struct Derivation *outer;
} Derivation;

static _Thread_local const Derivation *derivations;

Text *early_failure;

static bool is_weak(const ClassDefinition *definition) {
    return definition->is_hidden && !definition->is_strong;
}

static bool parse(const ClassDefinition *definition, bool is_trusted, Arena *arena, SymbolSet *symbols,
                  ClassFile *file) {
    bool is_privileged = definition->is_privileged || loader_is_privileged(definition->loader);
    ParseRequest request = {
        .bytes = definition->bytes,
        .length = definition->length,
        .name = definition->name,
        .symbols = symbols,
        .is_trusted = is_trusted && !flags.BytecodeVerificationLocal,
        .is_privileged = is_privileged,
        .allows_padding = flags.EnableContended && (is_privileged || !flags.RestrictContended),
        .allows_duplicates = !flags.BytecodeVerificationRemote,
        .is_hidden = definition->is_hidden,
        .allows_preview = flags.EnablePreview,
        .is_lasting = image_contains(definition->bytes),
    };
    // Hardly anything can reject a class of the JDK.
    if (request.is_lasting && request.is_trusted && !symbols) request.home = definition->loader->arena;
    if (saved_class_parse(&request, arena, file)) {
        const Symbol *own_name = pool_symbol(&file->klass.pool, file->this_index);
        file->klass.content_hash =
            fingerprint_hash_contents(request.bytes, request.length, own_name, request.is_hidden);
        return true;
    }
    if (early_failure) {
        text_printf(early_failure, "java.lang.%s: %s", file->error, file->message);
    } else {
        throw_new(file->error, "%s", file->message);
    }
    return false;
}

static bool check_package(const Class *klass) {
    const char *name = klass->name->text;
    if (loader_is_privileged(klass->loader) || !class_name_is_reserved(klass->name)) return true;
    return THROW("SecurityException", "Prohibited package name: %.*s", (int)(strrchr(name, '/') - name),
                 describe_dotted(klass->name));
}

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

static bool load_supertypes(ClassFile *file, Arena *arena) {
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

static bool check_supertypes(const Class *parsed) {
    return !parsed->super || (check_superclass(parsed) && check_interfaces(parsed) && check_final_methods(parsed));
}

static void reject_duplicate(const Loader *loader, const Class *existing) {
    THROW("LinkageError", "loader %s attempted duplicate %s definition for %s. (%s)", describe_loader(loader),
          describe_kind(existing), class_external_name(existing), describe_origin_and_parent(existing));
}

static bool has_finalizer(const Class *klass) {
    const Method *finalize = class_declared_method(klass, SYMBOL("finalize"), SYMBOL("()V"));
    if (!finalize || !method_is_overridable(finalize)) return klass->super && klass->super->has_finalizer;
    return finalize->code_length != 1 || finalize->code[0] != OP_RETURN;
}

// A class that can be unloaded takes over the symbols; for any other there is no set.
static Class *build(const ClassFile *file, const ClassDefinition *definition, SymbolSet *symbols) {
    Class *klass = class_install(file, is_weak(definition) ? meta_arena_new() : definition->loader->arena, symbols);
    klass->owns_arena = is_weak(definition);
    klass->layout.unloadable = symbols != NULL;
    layout_instance(klass);
    hierarchy_place(klass);
    dispatch_build(klass);
    klass->has_finalizer = flags.RegisterFinalizers && has_finalizer(klass);
    klass->is_cloneable = known.Cloneable && class_is_subtype(klass, known.Cloneable);
    klass->is_record = klass->is_record && (klass->access & ACC_FINAL) && klass->super == known.Record;
    if (!mirror_create(klass)) {
        fingerprint_release(klass);
        if (klass->owns_arena) meta_arena_free(klass->arena);
        return NULL;
    }
    if (symbols) {
        klass->symbols = *symbols;
        *symbols = (SymbolSet){0};
    }
    return klass;
}

// Makes the references that keep the class, and what it needs, alive.
static bool attach(Class *klass, const ClassDefinition *definition) {
    Handle mirror = handle_new(class_mirror(klass));
    if (definition->protection_domain) {
        object_set_ref(*mirror, OFFSET(Class, protectionDomain), *definition->protection_domain);
    }
    if (definition->class_data) object_set_ref(*mirror, OFFSET(Class, classData), *definition->class_data);
    if (klass->is_hidden) {
        Class *host = definition->nest_host ? class_nest_host(definition->nest_host) : klass;
        if (!host || (host != klass && host->owns_arena && !class_keep(klass, handle_new(class_mirror(host)))))
            return false;
        klass->nest_host = host;
    }
    if (klass->owns_arena || klass->loader == boot_loader) return true;
    call_special(handle_new(loader_object(klass->loader)), known.ClassLoader, "addClass", "(Ljava/lang/Class;)V",
                 mirror);
    return !exception_pending();
}

// This needs the protection domain, which the mirror holds.
static bool check_supertype_packages(const Class *klass) {
    for (uint32_t i = 0; i < klass->interface_count; i++) {
        if (!class_check_package_access(klass, klass->loader, klass->interfaces[i])) return false;
    }
    return !klass->super || class_check_package_access(klass, klass->loader, klass->super);
}

static Class *find_duplicate(const Class *parsed) {
    CLASSES_LOCKED;
    return parsed->is_hidden ? NULL : loader_recorded(parsed->loader, parsed->name);
}

typedef struct {
    bool is_trusted; // Its format and its supertypes need no checks.
    bool is_local;
} Provenance;

static void place_in_package(Class *parsed) {
    parsed->package = package_of(parsed->loader, parsed->name);
    parsed->is_magic =
        (parsed->super && parsed->super->is_magic) ||
        (parsed->loader == boot_loader && parsed->name == SYMBOL("jdk/internal/reflect/MagicAccessorImpl"));
}

// Returns the class that stands under the name, and says whether that is the new one.
static Class *derive(const ClassDefinition *definition, Provenance provenance, bool *is_new) {
    HANDLE_SCOPE;
    SCOPED_ARENA(arena);
    SCOPED_SYMBOLS(held);
    SymbolSet *symbols = is_weak(definition) || !definition->loader->is_permanent ? &held : NULL;
    handle_new(loader_object(definition->loader));
    ClassFile *file = arena_array(&arena, ClassFile, 1);
    Class *parsed = &file->klass;
    if (!parse(definition, provenance.is_trusted, &arena, symbols, file)) return NULL;
    parsed->loader = definition->loader;
    parsed->is_local = provenance.is_local;
    if (!check_package(parsed) || !load_supertypes(file, &arena)) return NULL;
    place_in_package(parsed);
    if (!provenance.is_trusted && !check_supertypes(parsed)) return NULL;
    Class *existing = find_duplicate(parsed);
    if (existing) return existing;

    size_t size = (2 * definition->length) + (parsed->method_count * sizeof(Method));
    if (!registry_make_room(size, symbols != NULL)) return NULL;
    Class *klass = build(file, definition, symbols);
    if (!klass || !attach(klass, definition) || !check_supertype_packages(klass)) return NULL;
    hierarchy_note_loaded(klass);
    Class *recorded = klass->is_hidden ? klass : loader_record(klass->loader, klass);
    *is_new = recorded == klass;
    if (*is_new) registry_publish(klass, definition->source);
    return recorded;
}

Class *class_define_found(const ClassDefinition *definition, bool is_from_image) {
    bool is_new = false;
    return derive(definition, (Provenance){is_from_image, is_from_image}, &is_new);
}

Class *class_define(const ClassDefinition *definition) {
    // Any loader can claim a source, so only the built-in ones are believed.
    const Loader *loader = definition->loader;
    bool is_from_image = loader->is_permanent && !definition->is_hidden && definition->source &&
                         strncmp(definition->source, "jrt:/", strlen("jrt:/")) == 0;
    Provenance provenance = {
        .is_trusted = is_from_image || (loader == boot_loader && definition->is_hidden),
        .is_local = is_from_image || loader == boot_loader || definition->is_generated,
    };
    bool is_new = false;
    Class *klass = derive(definition, provenance, &is_new);
    if (is_new) {
        handle_new(class_mirror(klass));
        return klass;
    }
    if (klass) reject_duplicate(loader, klass);
    return NULL;
}
