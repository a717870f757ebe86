// Loader constraints (JVMS 5.3.4). For each class name there are disjoint groups of loaders that must agree on it.
#include "runtime/classes/loading/loading.h"
#include "runtime/classfile/descriptor.h"

typedef struct Group {
    Class *klass; // NULL until one of the loaders has loaded it.
    VEC(Loader *) loaders;
    SymbolSet name;
    struct Group *next;
} Group;

static Map groups_by_name;

static Group *find_group(const Symbol *name, const Loader *loader) {
    for (Group *group = map_get(&groups_by_name, name); group; group = group->next) {
        VEC_EACH (member, &group->loaders) {
            if (*member == loader) return group;
        }
    }
    return NULL;
}

static Group *new_group(const Symbol *name, Loader *loader) {
    Group *group = memory_zeroed(sizeof *group);
    vec_push(&group->loaders, loader);
    symbol_hold(&group->name, name->text, name->length);
    group->next = map_get(&groups_by_name, name);
    map_put(&groups_by_name, name, group);
    return group;
}

// Frees the name's groups that have fewer than two loaders.
static void drop_trivial_groups(MapEntry *entry) {
    Group *first = entry->pointer;
    for (Group **link = &first; *link;) {
        Group *group = *link;
        if (group->loaders.count >= 2) {
            link = &group->next;
            continue;
        }
        *link = group->next;
        vec_free(&group->loaders);
        symbols_release(&group->name);
        free(group);
    }
    entry->pointer = first;
}

static bool require_agreement(const Symbol *name, Loader *a, Loader *b) {
    CLASSES_LOCKED;
    Class *class_a = loader_recorded(a, name), *class_b = loader_recorded(b, name);
    if (class_a && class_b) return class_a == class_b;
    Group *group_a = find_group(name, a), *group_b = find_group(name, b);
    if (group_a && group_a == group_b) return true;
    if (!class_a && group_a) class_a = group_a->klass;
    if (!class_b && group_b) class_b = group_b->klass;
    if (class_a && class_b && class_a != class_b) return false;

    if (!group_a) group_a = new_group(name, a);
    if (!group_b) group_b = new_group(name, b);
    group_a->klass = class_a ? class_a : class_b;
    while (group_b->loaders.count > 0) vec_push(&group_a->loaders, vec_pop(&group_b->loaders));
    drop_trivial_groups(map_insert(&groups_by_name, (uintptr_t)name));
    return true;
}

const Symbol *constraints_add(const Symbol *descriptor, Loader *a, Loader *b) {
    if (a->resolver == b->resolver) return NULL;
    for (const char *at = descriptor->text; *at;) {
        if (*at != 'L') {
            at++;
            continue;
        }
        SCOPED_SYMBOLS(held);
        if (!require_agreement(descriptor_class_name(&held, at), a->resolver, b->resolver)) {
            return descriptor_class_name(NULL, at);
        }
        at = descriptor_skip(at);
    }
    return NULL;
}

Class *constraints_bind(Loader *loader, Class *klass) {
    Group *group = find_group(klass->name, loader);
    if (!group) return NULL;
    if (!group->klass) group->klass = klass;
    return group->klass == klass ? NULL : group->klass;
}

void constraints_forget_dead(void) {
    VEC(uint64_t) unconstrained = {0};
    MAP_EACH (entry, &groups_by_name) {
        for (Group *group = entry->pointer; group; group = group->next) {
            if (group->klass && class_is_dead(group->klass)) group->klass = NULL;
            for (uint32_t i = group->loaders.count; i-- > 0;) {
                if (loader_is_dead(group->loaders.items[i])) vec_remove_unordered(&group->loaders, i);
            }
        }
        drop_trivial_groups(entry);
        if (!entry->pointer) vec_push(&unconstrained, entry->key);
    }
    VEC_EACH (name, &unconstrained) map_remove(&groups_by_name, *name);
    vec_free(&unconstrained);
}
