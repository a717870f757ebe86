// A class's place among its supertypes, and the facts about subtypes that compilers rely on.
#include "runtime/classes/building/building.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/classes/known.h"
#include "runtime/code/assumptions.h"

#include <string.h>

// Up to this many supertypes, the table is kept sparse, so that a search mostly ends at its first entry.
#define SPARSE_TABLE_LIMIT 32
// Such a table grows by up to this factor to be rid of collisions.
#define MAX_SPREADING 4

typedef VEC(Class *) ClassList;

// Ids come first, so that a table is the same in every run.
static int compare_classes(const void *a, const void *b) {
    const Class *first = *(Class *const *)a, *second = *(Class *const *)b;
    if (first->id != second->id) return first->id > second->id ? 1 : -1;
    return (first > second) - (first < second);
}

static void remove_duplicates(ClassList *list) {
    if (list->count < 2) return;
    qsort((void *)list->items, list->count, sizeof *list->items, compare_classes);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < list->count; i++) {
        if (list->items[i] != list->items[kept - 1]) list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

static bool has_collision(const ClassList *list, uint32_t mask) {
    for (uint32_t i = 1; i < list->count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            if (((list->items[i]->id ^ list->items[j]->id) & mask) == 0) return true;
        }
    }
    return false;
}

static uint32_t table_size(const ClassList *list) {
    bool is_sparse = list->count <= SPARSE_TABLE_LIMIT;
    uint32_t size = 1;
    while (size < list->count * (is_sparse ? 3 : 2)) size *= 2;
    const uint32_t limit = is_sparse ? size * MAX_SPREADING : size;
    while (size < limit && has_collision(list, size - 1)) size *= 2;
    return size;
}

// Puts the class in its display, or else in the list, and makes the table from the list, which it frees.
static void finish_placing(Class *klass, uint32_t depth, ClassList *list) {
    fingerprint_assign(klass);
    klass->display_index = MIN(depth, CLASS_DISPLAY_SIZE);
    if (depth < CLASS_DISPLAY_SIZE) {
        klass->display[depth] = klass;
    } else {
        vec_push(list, klass);
    }
    remove_duplicates(list);
    klass->supertype_mask = table_size(list) - 1;
    klass->supertypes = meta_array(klass->arena, Supertype, klass->supertype_mask + 1);
    VEC_EACH (super, list) {
        uint32_t index = (*super)->id;
        while (klass->supertypes[index & klass->supertype_mask].klass) index++;
        klass->supertypes[index & klass->supertype_mask].klass = *super;
    }
    vec_free(list);
}

static void add_supertypes(ClassList *list, const Class *of) {
    SUPERTYPE_EACH(entry, of) vec_push(list, entry->klass);
}

void hierarchy_place(Class *klass) {
    ClassList list = {0};
    uint32_t depth = 0;
    if (klass->super) {
        memcpy((void *)klass->display, (const void *)klass->super->display, sizeof klass->display);
        depth = class_is_interface(klass) ? CLASS_DISPLAY_SIZE : klass->super->display_index + 1;
        add_supertypes(&list, klass->super);
    }
    for (uint32_t i = 0; i < klass->interface_count; i++) add_supertypes(&list, klass->interfaces[i]);
    finish_placing(klass, depth, &list);
}

// The supertypes of T[] are Object, its two interfaces, and S[] for each supertype S of T. Those must exist already.
void hierarchy_place_array(Class *klass) {
    const Class *component = klass->component;
    ClassList list = {0};
    klass->display[0] = known.Object;
    for (uint32_t i = 0; i < klass->interface_count; i++) vec_push(&list, klass->interfaces[i]);
    for (uint32_t depth = 0; component->display[depth] && component->display[depth] != component; depth++) {
        Class *super = component->display[depth]->array_class;
        if (depth + 1 < CLASS_DISPLAY_SIZE) {
            klass->display[depth + 1] = super;
        } else {
            vec_push(&list, super);
        }
    }
    SUPERTYPE_EACH(entry, component) {
        if (entry->klass != component) vec_push(&list, entry->klass->array_class);
    }
    finish_placing(klass, component->display_index + 1, &list);
}

static void note_subtype(Class *super, const Class *klass) {
    super->has_subtypes = true;
    assumption_broken(ASSUME_NO_SUBTYPES, (uintptr_t)super, klass);
}

void hierarchy_note_loaded(const Class *klass) {
    if (klass->super) note_subtype(klass->super, klass);
    for (uint32_t i = 0; i < klass->interface_count; i++) note_subtype(klass->interfaces[i], klass);
}

static void note_overridden(Method *method, const Class *klass) {
    method->overridden = true;
    assumption_broken(ASSUME_NOT_OVERRIDDEN, (uintptr_t)method, klass);
}

static void note_implementor(Class *interface, Class *klass) {
    Class *previous = NULL;
    if (atomic_compare_exchange_strong(&interface->implementor, &previous, klass) || previous == klass) return;
    interface->implementor = MANY_IMPLEMENTORS;
}

// An interface's abstract methods count as overridden from the start.
static void note_replaced_defaults(const Class *klass, const Supertype *entry, const Supertype *inherited) {
    const Class *interface = entry->klass;
    if (!interface->declares_defaults || (inherited && inherited->methods == entry->methods)) return;
    for (Method *method = interface->methods; method < interface->methods + interface->method_count; method++) {
        if (method->table_index == NO_TABLE_INDEX || (method->access & ACC_ABSTRACT)) continue;
        if (entry->methods[method->table_index] != method) note_overridden(method, klass);
    }
}

void hierarchy_note_linked(Class *klass) {
    const Class *super = klass->super;
    if (!super || class_is_interface(klass)) return;
    for (uint32_t i = 0; i < super->vtable_length; i++) {
        if (klass->vtable[i] != super->vtable[i]) note_overridden(super->vtable[i], klass);
    }
    SUPERTYPE_EACH(entry, klass) {
        if (!class_is_interface(entry->klass)) continue;
        const Supertype *inherited = class_find_supertype(super, entry->klass);
        if (!inherited) note_implementor(entry->klass, klass);
        note_replaced_defaults(klass, entry, inherited);
    }
}
