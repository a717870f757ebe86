// Modules and packages: their records, readability and exports.
#include "runtime/classes/module.h"

#include "runtime/classes/loading/loading.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"

#include <string.h>

#define ILLEGAL_ARGUMENT "IllegalArgumentException"

typedef VEC(const Symbol *) SymbolList;

// A module in a set of reads or exports that may outlive it.
typedef struct {
    Map *set;
    const Module *owner, *member;
} Membership;

Module java_base;
static _Atomic bool is_booted;
static VEC(Membership) memberships; // Under the lock.

void modules_finish_boot(void) {
    is_booted = true;
}

static void add_to_set(Map *set, const Module *owner, const Module *member) {
    if (map_get(set, member)) return;
    map_put(set, member, (void *)member);
    if (!member->loader->is_permanent && member->loader != owner->loader)
        vec_push(&memberships, (Membership){set, owner, member});
}

void modules_forget_dead(void) {
    for (uint32_t i = memberships.count; i-- > 0;) {
        const Membership each = memberships.items[i];
        if (!loader_is_dead(each.owner->loader) && !loader_is_dead(each.member->loader)) continue;
        map_remove(each.set, (uintptr_t)each.member);
        vec_remove_unordered(&memberships, i);
    }
}

void modules_free(Loader *loader) {
    MAP_EACH (entry, &loader->packages) map_free(&((Package *)entry->pointer)->exports);
    MAP_EACH (entry, &loader->modules) {
        Module *module = entry->pointer;
        global_handle_free(module->object);
        map_free(&module->reads);
    }
    map_free(&loader->packages);
    map_free(&loader->modules);
    symbols_release(&loader->names);
}

// Makes a symbol last as long as the loader. The caller holds the lock.
static void keep_name(Loader *loader, const Symbol *name) {
    if (name) symbol_hold(loader->is_permanent ? NULL : &loader->names, name->text, name->length);
}

Object *module_object(const Module *module) {
    if (module->name || module->loader == boot_loader) return handle_get(module->object);
    return object_get_ref(loader_object(module->loader), OFFSET(ClassLoader, unnamedModule));
}

const Symbol *class_module_name(const Class *klass) {
    return klass->package->module->name;
}

const Symbol *class_module_version(const Class *klass) {
    return klass->package->module->version;
}

static const Symbol *package_name_of(SymbolSet *held, const Symbol *class_name) {
    const char *slash = strrchr(class_name->text, '/');
    return symbol_hold(held, class_name->text, slash ? slash - class_name->text : 0);
}

static Package *add_package(Module *module, const Symbol *name) {
    Package *package = meta_array(module->loader->arena, Package, 1);
    keep_name(module->loader, name);
    package->name = name;
    package->module = module;
    map_put(&module->loader->packages, name, package);
    return package;
}

// Until java.base is defined, every class is taken to be in it.
static Module *default_module(Loader *loader) {
    return loader == boot_loader && !java_base.object ? &java_base : &loader->unnamed;
}

Package *package_of(Loader *loader, const Symbol *class_name) {
    SCOPED_SYMBOLS(held);
    const Symbol *name = package_name_of(&held, class_name);
    CLASSES_LOCKED;
    Package *package = map_get(&loader->packages, name);
    return package ? package : add_package(default_module(loader), name);
}

const Module *boot_module_of(const Symbol *class_name) {
    if (!is_booted) return &java_base;
    SCOPED_SYMBOLS(held);
    const Symbol *name = package_name_of(&held, class_name);
    CLASSES_LOCKED;
    const Package *package = map_get(&boot_loader->packages, name);
    return package && package->module->name ? package->module : NULL;
}

bool module_reads(const Module *from, const Module *to) {
    if (!from->name || from == to || to == &java_base) return true;
    CLASSES_LOCKED;
    return (!to->name && from->reads_all_unnamed) || map_get(&from->reads, to);
}

bool package_is_exported_to(const Package *package, const Module *to) {
    const Module *from = package->module;
    if (!from->name || from->is_open || from == to) return true;
    CLASSES_LOCKED;
    return package->is_exported_to_all || (!to->name && package->is_exported_to_unnamed) ||
           map_get(&package->exports, to);
}

static bool check_module(Handle module, const char *role) {
    if (!handle_get(module)) return THROW("NullPointerException", "%s is null", role);
    if (object_class(*module) == known.Module) return true;
    return THROW(ILLEGAL_ARGUMENT, "%s is not an instance of type java.lang.Module", role);
}

static Loader *loader_of_module(const Object *module) {
    return loader_of(object_get_ref(module, OFFSET(Module, loader)));
}

// The record of a java.lang.Module. It throws if there is none.
static Module *module_record(Handle module, const char *role) {
    if (!check_module(module, role)) return NULL;
    if (!object_get_ref(*module, OFFSET(Module, name))) return &loader_of_module(*module)->unnamed;
    Module *record = OBJECT_FIELD(Module *, *module, OFFSET(Module, vmmodule));
    if (!record) throw_new(ILLEGAL_ARGUMENT, "%s cannot be found", role);
    return record;
}

static const Symbol *optional_symbol(SymbolSet *held, const Object *string) {
    return string ? string_hold_symbol(held, string) : NULL;
}

static const Symbol *slashed_symbol(SymbolSet *held, const Object *string) {
    SCOPED_TEXT(name);
    string_append_utf8(&name, string, 0, string_length(string));
    for (size_t i = 0; i < name.length; i++) {
        if (name.bytes[i] == '.') name.bytes[i] = '/';
    }
    return symbol_hold(held, text_string(&name), name.length);
}

static bool is_in_java_tree(const Symbol *package) {
    return package == SYMBOL("java") || strncmp(package->text, "java/", strlen("java/")) == 0;
}

static bool read_package_names(const Module *module, const Object *strings, SymbolSet *held, SymbolList *names) {
    for (int32_t i = 0; strings && i < array_length(strings); i++) {
        const Object *string = array_get_ref(strings, i);
        if (!string || object_class(string) != known.String) return THROW(ILLEGAL_ARGUMENT, "Bad package name");
        const Symbol *name = slashed_symbol(held, string);
        if (!loader_is_privileged(module->loader) && is_in_java_tree(name)) {
            return THROW(ILLEGAL_ARGUMENT, "Class loader (instance of): %s tried to define prohibited package name: %s",
                         class_external_name(object_class(loader_object(module->loader))), describe_dotted(name));
        }
        vec_push(names, name);
    }
    return true;
}

static void set_module_field(Class *klass, void *module) {
    if (klass->package->module != module) return;
    object_set_ref(class_mirror(klass), OFFSET(Class, module), module_object(module));
}

// Returns NULL, or a scratch message that says what is in the way.
static const char *add_module(const Module *wanted, Object *object, const SymbolList *packages) {
    Loader *loader = wanted->loader;
    CLASSES_LOCKED;
    if (map_get(&loader->modules, wanted->name))
        return scratch_printf("Module %s is already defined", wanted->name->text);
    VEC_EACH (name, packages) {
        const Package *taken = map_get(&loader->packages, *name);
        if (!taken || taken->module->name == wanted->name) continue;
        const Symbol *owner = taken->module->name;
        return scratch_printf("Package %s for module %s is already in %s defined to the class loader", (*name)->text,
                              wanted->name->text,
                              owner ? scratch_printf("another module, %s,", owner->text) : "the unnamed module");
    }
    Module *module = wanted->name == java_base.name ? &java_base : meta_array(loader->arena, Module, 1);
    *module = *wanted;
    keep_name(loader, module->name);
    keep_name(loader, module->version);
    keep_name(loader, module->location);
    module->object = loader->is_permanent ? global_handle_new(object) : weak_handle_new(object);
    map_put(&loader->modules, module->name, module);
    VEC_EACH (name, packages) {
        if (!map_get(&loader->packages, *name)) add_package(module, *name);
    }
    OBJECT_FIELD(Module *, object, OFFSET(Module, vmmodule)) = module;
    if (module == &java_base) classes_each(set_module_field, module);
    return NULL;
}

static bool check_definition(const Module *module) {
    if (!module->name) return THROW(ILLEGAL_ARGUMENT, "Module name cannot be null");
    if (module->loader->is_reflective)
        return THROW(ILLEGAL_ARGUMENT, "Class loader is an invalid delegating class loader");
    if (module->name != java_base.name) return true;
    if (module->loader != boot_loader) return THROW(ILLEGAL_ARGUMENT, "Class loader must be the boot class loader");
    return !java_base.object || THROW("InternalError", "Module java.base is already defined");
}

void module_define(Handle module, bool is_open, Handle version, Handle location, Handle package_names) {
    if (!check_module(module, "module")) return;
    HANDLE_SCOPE;
    Loader *loader = loader_of_module(*module);
    SCOPED_SYMBOLS(passing);
    // Lasting symbols are cheaper to make, and start-up defines a thousand packages.
    SymbolSet *held = loader->is_permanent ? NULL : &passing;
    Module wanted = {
        .name = optional_symbol(held, object_get_ref(*module, OFFSET(Module, name))),
        .version = optional_symbol(held, handle_get(version)),
        .location = optional_symbol(held, handle_get(location)),
        .loader = loader,
        .is_open = is_open,
    };
    SymbolList packages = {0};
    if (check_definition(&wanted) && read_package_names(&wanted, handle_get(package_names), held, &packages) &&
        loader_make_room(loader) && (loader->is_permanent || loader_keep(loader, module))) {
        const char *problem = add_module(&wanted, *module, &packages);
        if (problem) throw_new("IllegalStateException", "%s", problem);
    }
    vec_free(&packages);
}

void module_set_boot_unnamed(Handle module) {
    Module *record = module_record(module, "module");
    if (!record) return;
    if (record != &boot_loader->unnamed) {
        throw_new(ILLEGAL_ARGUMENT, "The module is not the boot loader's unnamed module");
        return;
    }
    CLASSES_LOCKED;
    record->object = global_handle_new(*module);
    classes_each(set_module_field, record);
}

void module_add_reads(Handle from, Handle to) {
    Module *reader = module_record(from, "from_module");
    if (!reader) return;
    const Module *target = handle_get(to) ? module_record(to, "to_module") : NULL;
    if (exception_pending() || !reader->name) return;
    CLASSES_LOCKED;
    if (target) {
        add_to_set(&reader->reads, reader, target);
    } else {
        reader->reads_all_unnamed = true;
    }
}

// Returns false if the module has no such package.
static bool add_export(const Module *module, const Symbol *name, ExportScope scope, const Module *target) {
    CLASSES_LOCKED;
    Package *package = map_get(&module->loader->packages, name);
    if (!package || package->module != module) return false;
    if (target) {
        add_to_set(&package->exports, module, target);
    } else if (scope == EXPORT_TO_ALL_UNNAMED) {
        package->is_exported_to_unnamed = true;
    } else {
        package->is_exported_to_all = true;
    }
    return true;
}

void module_add_exports(Handle from, Handle package_name, ExportScope scope, Handle to) {
    if (!handle_get(package_name)) {
        throw_new("NullPointerException", "package is null");
        return;
    }
    const Module *module = module_record(from, "from_module");
    if (!module) return;
    const Module *target = scope == EXPORT_TO_MODULE ? module_record(to, "to_module") : NULL;
    if (exception_pending() || !module->name || module->is_open) return;
    SCOPED_SYMBOLS(held);
    const Symbol *name = slashed_symbol(&held, *package_name);
    if (!add_export(module, name, scope, target)) {
        throw_new(ILLEGAL_ARGUMENT, "Package %s not found in from_module %s", name->text, module->name->text);
    }
}

static const char *boot_source_of(const Symbol *package_name) {
    CLASSES_LOCKED;
    const Package *package = map_get(&boot_loader->packages, package_name);
    if (!package || !package->boot_source) return NULL;
    return package->module->location ? package->module->location->text : package->boot_source;
}

Object *boot_package_location(const Symbol *package_name) {
    return string_new(boot_source_of(package_name));
}

static Object *new_string_array(const SymbolList *symbols) {
    HANDLE_SCOPE;
    Handle array = handle_new(array_new_of(known.String, (int32_t)symbols->count));
    for (uint32_t i = 0; array && i < symbols->count; i++) {
        Object *string = string_new(symbols->items[i]->text);
        if (!string) return NULL;
        array_set_ref(*array, (int32_t)i, string);
    }
    return handle_get(array);
}

Object *boot_package_names(void) {
    SymbolList names = {0};
    {
        CLASSES_LOCKED;
        MAP_EACH (entry, &boot_loader->packages) {
            const Package *package = entry->pointer;
            if (package->boot_source && package->name->length > 0) vec_push(&names, package->name);
        }
    }
    Object *array = new_string_array(&names);
    vec_free(&names);
    return array;
}
