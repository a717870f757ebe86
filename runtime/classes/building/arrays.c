// The classes that have no class file: those of primitive types and arrays.
#include "runtime/classes/building/building.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/classfile/syntax.h"

#include <string.h>

static Class *new_class(MetaArena *arena, const Symbol *name, Package *package, uint16_t visibility) {
    Class *klass = meta_array(arena, Class, 1);
    klass->name = name;
    klass->arena = arena;
    klass->loader = package->module->loader;
    klass->package = package;
    klass->access = visibility | ACC_FINAL | ACC_ABSTRACT;
    klass->state = CLASS_INITIALIZED;
    klass->nest_host = klass;
    return klass;
}

static const Symbol *array_name(const Class *component, SymbolSet *symbols) {
    SCOPED_TEXT(name);
    if (component->is_primitive) {
        text_printf(&name, "[%c", type_letter(component->type));
    } else {
        text_printf(&name, class_is_array(component) ? "[%s" : "[L%s;", component->name->text);
    }
    return symbol_hold(component->layout.unloadable ? symbols : NULL, name.bytes, name.length);
}

static Class *new_array_class(Class *component) {
    Class *klass = new_class(component->arena, NULL, component->package, component->access & ACC_PUBLIC);
    klass->name = array_name(component, &klass->symbols);
    klass->layout = (Layout){
        .kind = component->is_primitive ? LAYOUT_PRIMITIVE_ARRAY : LAYOUT_REF_ARRAY,
        .element_shift = (uint8_t)type_shift(component->type),
        .unloadable = component->layout.unloadable,
        .size = sizeof(Array),
    };
    klass->type = T_REF;
    klass->element_type = component->type;
    klass->component = component;
    klass->super = known.Object;
    klass->vtable = known.Object->vtable;
    klass->vtable_length = known.Object->vtable_length;
    Class *interfaces[] = {known.Cloneable, known.Serializable};
    klass->interfaces = (Class **)meta_copy(klass->arena, (void *)interfaces, sizeof interfaces);
    klass->interface_count = COUNT_OF(interfaces);
    klass->is_cloneable = true;
    // Compilers are not told of new array classes, so they must expect any that can exist.
    klass->has_subtypes = !(class_innermost(component)->access & ACC_FINAL);
    hierarchy_place_array(klass);
    return klass;
}

static bool make_supertype_arrays(const Class *component) {
    for (Class *const *super = component->display; *super; super++) {
        if (*super != component && !class_array_of(*super)) return false;
    }
    SUPERTYPE_EACH(entry, component) {
        if (entry->klass != component && !class_array_of(entry->klass)) return false;
    }
    return true;
}

Class *class_array_of(Class *component) {
    Class *existing = component->array_class;
    if (LIKELY(existing)) return existing;
    if (component->type == T_VOID || strspn(component->name->text, "[") >= MAX_ARRAY_DIMENSIONS) {
        throw_without_message("IllegalArgumentException");
        return NULL;
    }
    HANDLE_SCOPE;
    handle_new(class_mirror(component));
    if (!stack_has_room() || !make_supertype_arrays(component)) return NULL;
    if (!registry_make_room(sizeof(Class), component->layout.unloadable)) return NULL;
    Class *klass = new_array_class(component);
    if (!mirror_create(klass)) {
        fingerprint_release(klass);
        symbols_release(&klass->symbols);
        return NULL;
    }
    if (klass->layout.unloadable && !class_keep(component, handle_new(class_mirror(klass)))) return NULL;
    if (!atomic_compare_exchange_strong(&component->array_class, &existing, klass)) return existing;
    klass->is_published = true;
    return klass;
}

// Mirrors are still delayed, so nothing here can fail.
static Class *publish_early(Class *klass) {
    mirror_create(klass);
    klass->is_published = true;
    if (klass->component) klass->component->array_class = klass;
    return klass;
}

void primitive_classes_create(void) {
    for (BasicType type = T_VOID; type < T_COUNT; type++) {
        if (type != T_VOID && type < T_BOOLEAN) continue;
        Class *klass = new_class(boot_loader->arena, symbol_from(type_name(type)), known.Object->package, ACC_PUBLIC);
        klass->is_primitive = true;
        klass->type = type;
        hierarchy_place(klass);
        known.primitives[type] = publish_early(klass);
        if (type != T_VOID) known.arrays[type] = publish_early(new_array_class(klass));
    }
    known.arrays[T_REF] = publish_early(new_array_class(known.Object));
    for (uint32_t i = 0; i < known.arrays[T_REF]->interface_count; i++) {
        known.arrays[T_REF]->interfaces[i]->has_subtypes = true;
        known.arrays[T_REF]->interfaces[i]->implementor = MANY_IMPLEMENTORS;
    }
}
