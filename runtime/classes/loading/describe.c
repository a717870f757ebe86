// The words in which error messages speak of loaders, modules and classes.
#include "runtime/classes/loading/loading.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"

#include <fnmatch.h>

const char *describe_dotted(const Symbol *name) {
    SCOPED_TEXT(text);
    descriptor_append_dotted(&text, name);
    return scratch_printf("%s", text_string(&text));
}

const char *describe_kind(const Class *klass) {
    if (class_is_interface(klass)) return "interface";
    return klass->access & ACC_ABSTRACT ? "abstract class" : "class";
}

static const char *describe_loader_object(const Object *loader) {
    if (!loader) return "'bootstrap'";
    const Object *name = object_get_ref(loader, OFFSET(ClassLoader, nameAndId));
    return name ? string_to_utf8(name) : class_external_name(object_class(loader));
}

const char *describe_loader(const Loader *loader) {
    return describe_loader_object(loader_object(loader));
}

static bool is_part_of_jdk(const Module *module) {
    return module == &java_base || (module->location && (fnmatch("jrt:/java.*", module->location->text, 0) == 0 ||
                                                         fnmatch("jrt:/jdk.*", module->location->text, 0) == 0));
}

bool class_is_from_jdk(const Class *klass) {
    return klass->package && is_part_of_jdk(klass->package->module);
}

static const char *describe_place(const Class *klass) {
    const Module *module = klass->package->module;
    const char *loader = describe_loader(klass->loader);
    if (!module->name) return scratch_printf("unnamed module of loader %s", loader);
    if (!module->version || is_part_of_jdk(module))
        return scratch_printf("module %s of loader %s", module->name->text, loader);
    return scratch_printf("module %s@%s of loader %s", module->name->text, module->version->text, loader);
}

const char *describe_origin(const Class *klass) {
    return scratch_printf("%s is in %s", class_external_name(klass), describe_place(klass));
}

const char *describe_origin_and_parent(const Class *klass) {
    if (klass->loader->is_permanent) return describe_origin(klass);
    const Object *parent = object_get_ref(loader_object(klass->loader), OFFSET(ClassLoader, parent));
    return scratch_printf("%s, parent loader %s", describe_origin(klass), describe_loader_object(parent));
}

const char *describe_origins(const Class *a, const Class *b) {
    if (a->package->module != b->package->module)
        return scratch_printf("%s; %s", describe_origin(a), describe_origin(b));
    return scratch_printf("%s and %s are in %s", class_external_name(a), class_external_name(b), describe_place(a));
}

void class_append_origins(Text *text, const Class *a, const Class *b) {
    HANDLE_SCOPE;
    text_append(text, describe_origins(a, b));
}

static const char *describe_module(const Module *module) {
    if (module->name) return scratch_printf("module %s", module->name->text);
    Object *object = module_object(module);
    return scratch_printf("unnamed module @0x%x", object ? (unsigned)object_hash(object) : 0);
}

const char *describe_module_barrier(const Class *from, const Class *klass) {
    const char *user = describe_module(from->package->module), *owner = describe_module(klass->package->module);
    const char *reason =
        module_reads(from->package->module, klass->package->module)
            ? scratch_printf("%s does not export %s to %s", owner, describe_dotted(klass->package->name), user)
            : scratch_printf("%s does not read %s", user, owner);
    return scratch_printf("class %s (in %s) cannot access class %s (in %s) because %s", class_external_name(from), user,
                          class_external_name(klass), owner, reason);
}
