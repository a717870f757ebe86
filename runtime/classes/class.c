// Questions about loaded classes: inherited members, and names for messages.
#include "base/vec.h"
#include "runtime/classes/building/building.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/objects/handles.h"

#include <string.h>

static bool has_interface_field(const Class *interface, const Symbol *name, const Symbol *descriptor) {
    SUPERTYPE_EACH(entry, interface) {
        if (class_declared_field(entry->klass, name, descriptor)) return true;
    }
    return false;
}

Field *class_find_field(const Class *klass, const Symbol *name, const Symbol *descriptor) {
    for (; klass; klass = klass->super) {
        Field *field = class_declared_field(klass, name, descriptor);
        if (field) return field;
        // Entering only an interface that has the field keeps a lattice of them from taking exponential time.
        for (uint32_t i = 0; i < klass->interface_count; i++) {
            const Class *interface = klass->interfaces[i];
            if (has_interface_field(interface, name, descriptor)) return class_find_field(interface, name, descriptor);
        }
    }
    return NULL;
}

static bool is_shadowed(const Method *method, const MethodList *candidates) {
    VEC_EACH (other, candidates) {
        if (*other != method && class_is_subtype((*other)->holder, method->holder)) return true;
    }
    return false;
}

// The place of the first `implements` that leads to the interface, counting on through the superclasses.
static uint32_t declaration_rank(const Class *klass, const Class *interface) {
    uint32_t rank = 0;
    for (; klass; klass = klass->super) {
        for (uint32_t i = 0; i < klass->interface_count; i++, rank++)
            if (class_is_subtype(klass->interfaces[i], interface)) return rank;
    }
    return rank;
}

static int in_declared_order(const void *left, const void *right, void *klass) {
    const Class *a = (*(Method *const *)left)->holder, *b = (*(Method *const *)right)->holder;
    const int order = (int)(declaration_rank(klass, a) - declaration_rank(klass, b));
    return order ? order : strcmp(a->name->text, b->name->text);
}

MethodList class_most_specific_methods(const Class *klass, const Symbol *name, const Symbol *descriptor) {
    MethodList candidates = {0}, result = {0};
    SUPERTYPE_EACH(entry, klass) {
        if (!class_is_interface(entry->klass)) continue;
        Method *method = class_declared_method(entry->klass, name, descriptor);
        if (method && method_is_overridable(method)) vec_push(&candidates, method);
    }
    if (candidates.count <= 1) return candidates;
    VEC_EACH (method, &candidates) {
        if (!is_shadowed(*method, &candidates)) vec_push(&result, *method);
    }
    vec_free(&candidates);
    if (result.count > 1)
        qsort_r((void *)result.items, result.count, sizeof *result.items, in_declared_order, (void *)klass);
    return result;
}

Method *class_superinterface_method(const Class *klass, const Symbol *name, const Symbol *descriptor, bool *conflicts) {
    MethodList methods = class_most_specific_methods(klass, name, descriptor);
    Method *chosen = methods.count ? methods.items[0] : NULL;
    int defaults = 0;
    VEC_EACH (method, &methods) {
        if ((*method)->access & ACC_ABSTRACT) continue;
        // Among conflicting methods the choice is free, and one of the class's own loader adds no constraint.
        if (defaults++ == 0 || (*method)->holder->loader == klass->loader) chosen = *method;
    }
    vec_free(&methods);
    *conflicts = defaults > 1;
    return chosen;
}

Method *class_find_method(const Class *klass, const Symbol *name, const Symbol *descriptor) {
    ASSERT(klass);
    for (const Class *holder = klass; holder; holder = holder->super) {
        Method *method = class_declared_method(holder, name, descriptor);
        if (!method) continue;
        // An interface has only the public instance methods of Object.
        if (holder == klass || !class_is_interface(klass)) return method;
        if ((method->access & (ACC_PUBLIC | ACC_STATIC)) == ACC_PUBLIC) return method;
    }
    bool conflicts;
    return class_superinterface_method(klass, name, descriptor, &conflicts);
}

bool field_is_trusted_final(const Field *field) {
    return (field->access & ACC_FINAL) &&
           ((field->access & ACC_STATIC) || field->holder->is_hidden || field->holder->is_record);
}

static int32_t find_modifiers(const Class *klass) {
    enum {
        VISIBILITY = ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED,
        KIND = ACC_STATIC | ACC_FINAL | ACC_SYNTHETIC | ACC_INTERFACE | ACC_ABSTRACT | ACC_ANNOTATION | ACC_ENUM,
    };
    if (class_is_array(klass)) return (class_modifiers(klass->component) & VISIBILITY) | ACC_ABSTRACT | ACC_FINAL;
    // javac made the JDK's classes, so their names tell which need no search of a long table.
    bool may_be_nested = !klass->is_local || strchr(klass->name->text, '$');
    return (may_be_nested ? class_nesting(klass, INNER_ACCESS, klass->access) : klass->access) & (VISIBILITY | KIND);
}

int32_t class_modifiers(const Class *klass) {
    if (UNLIKELY(!klass->modifiers)) ((Class *)klass)->modifiers = ~find_modifiers(klass);
    return ~klass->modifiers;
}

const Class *class_innermost(const Class *klass) {
    while (klass->component) klass = klass->component;
    return klass;
}

const char *class_external_name(const Class *klass) {
    SCOPED_TEXT(text);
    descriptor_append_dotted(&text, klass->name);
    // A hidden class has no suffix until it is installed.
    char *suffix = class_innermost(klass)->is_hidden ? strrchr(text_string(&text), '+') : NULL;
    if (suffix) *suffix = '/';
    return scratch_printf("%s", text_string(&text));
}

const char *method_reference_name(const Class *klass, const Symbol *name, const Symbol *descriptor) {
    SCOPED_TEXT(text);
    descriptor_append_method(&text, klass ? class_external_name(klass) : NULL, name, descriptor);
    return scratch_printf("%s", text_string(&text));
}

const char *method_external_name(const Method *method) {
    return method_reference_name(method->holder, method->name, method->descriptor);
}
