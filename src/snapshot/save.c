// Turns a group's static fields, and the objects that they reach, into a file.
#include "base/map.h"
#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/interpreter/profile.h"
#include "runtime/objects/strings.h"
#include "src/snapshot/group.h"

#include <string.h>

typedef VEC(const Object *) ObjectList;

// Where a constant is found. See SavedConstant.
typedef struct {
    const Field *field;
    uint32_t element;
} Home;

typedef struct {
    const Group *group;
    VEC(const Class *) classes;
    uint32_t member_count;
    Map class_indices; // Plus one.
    Map instantiated;  // A set of classes.
    Map homes;         // For each object that can be a constant, its index below, plus one.
    VEC(Home) home_list;
    ObjectList constants, interned, objects;
    Map numbers; // Of everything in those three lists.
    bool has_obstacle;
} Saver;

static Class *loaded_class(const char *name) {
    return loader_find_loaded(boot_loader, symbol_from(name));
}

static bool is_listed(NameList names, const Class *klass) {
    for (; names && *names; names++) {
        if (strcmp(*names, klass->name->text) == 0) return true;
    }
    return false;
}

static uint32_t class_index(Saver *saver, const Class *klass) {
    MapEntry *entry = map_insert(&saver->class_indices, (uintptr_t)klass);
    if (!entry->value) entry->value = vec_push(&saver->classes, klass) + 1;
    return (uint32_t)entry->value - 1;
}

static bool is_static_reference(const Field *field) {
    return (field->access & ACC_STATIC) && field->type == T_REF;
}

static const Object *static_value(const Field *field) {
    return object_get_ref(class_mirror(field->holder), field->offset);
}

static void note_constant(Saver *saver, const Object *value, const Field *field, uint32_t element) {
    if (!value || class_is_subtype(object_class(value), known.ClassLoader)) return;
    MapEntry *entry = map_insert(&saver->homes, (uintptr_t)value);
    if (!entry->value) entry->value = vec_push(&saver->home_list, (Home){field, element}) + 1;
}

static void note_constants(Class *klass, void *context) {
    Saver *saver = context;
    if (klass->loader != boot_loader || klass->state != CLASS_INITIALIZED || is_listed(saver->group->members, klass))
        return;
    const bool is_table = is_listed(constant_tables, klass);
    const bool is_holder = is_table || is_listed(constant_holders, klass);
    for (const Field *field = klass->fields; field < klass->fields + klass->field_count; field++) {
        const bool is_constant = (field->access & ACC_FINAL) || (field->hints & HINT_STABLE);
        if (!is_static_reference(field) || !is_constant || !(is_holder || (field->access & ACC_ENUM))) continue;
        const Object *value = static_value(field);
        note_constant(saver, value, field, 0);
        if (!is_table || !value || object_layout(value)->kind != LAYOUT_REF_ARRAY) continue;
        for (int32_t i = 0; i < array_length(value); i++) note_constant(saver, array_get_ref(value, i), field, i + 1);
    }
}

// The offset just past the omitted field that starts here, or zero if there is none.
static uint32_t omitted_until(const Class *klass, uint32_t offset) {
    if (klass != known.Module && !class_is_subtype(klass, known.ClassLoader)) return 0;
    for (const FieldName *name = omitted_fields; name->holder; name++) {
        const Class *holder = loaded_class(name->holder);
        if (!holder || !class_is_subtype(klass, holder)) continue;
        for (const Field *field = holder->fields; field < holder->fields + holder->field_count; field++) {
            if (field->offset == offset && strcmp(field->name->text, name->name) == 0)
                return offset + (1U << type_shift(field->type));
        }
    }
    return 0;
}

// The class whose call site made a lambda's class, and the site's pool entry. NULL if the VM did not link one.
static const Class *find_site(const Class *lambda, uint16_t *site) {
    const char *name = lambda->name->text, *suffix = strstr(name, "$$Lambda");
    const Class *host = suffix ? loader_find_loaded(lambda->loader, symbol_intern(name, suffix - name)) : NULL;
    for (uint32_t i = 0; host && i < host->method_count; i++) {
        const Method *method = &host->methods[i];
        for (int bci = 0; method->cells && bci < (int)method->code_length;) {
            const Instruction instruction = bytecode_decode(method, bci);
            const Method *target =
                instruction.opcode == OP_INVOKEDYNAMIC ? profile_linked_call(method, bci).target : NULL;
            *site = (uint16_t)instruction.index;
            if (target && target->holder == lambda) return host;
            bci += instruction.length;
        }
    }
    return NULL;
}

static bool can_name(const Class *klass) {
    uint16_t site;
    return loader_is_privileged(klass->loader) && (!class_innermost(klass)->is_hidden || find_site(klass, &site));
}

static bool belongs_to_module_system(const Class *klass) {
    return klass == known.Module || class_is_subtype(klass, known.ClassLoader) ||
           klass->name == SYMBOL("java/lang/ModuleLayer");
}

static bool can_save_instances(const Saver *saver, const Class *klass) {
    for (NameList name = unsavable_classes; *name; name++) {
        const Class *unsavable = loaded_class(*name);
        if (unsavable && class_is_subtype(klass, unsavable)) return false;
    }
    return can_name(klass) && !klass->has_finalizer &&
           (saver->group->kind == GROUP_BOOT_LAYER || !belongs_to_module_system(klass));
}

static uint32_t identity_hash(const Object *object) {
    return status_hash(object->status);
}

static void add_object(Saver *saver, const Object *object) {
    if (!object || map_find(&saver->numbers, (uintptr_t)object)) return;
    map_insert(&saver->numbers, (uintptr_t)object);
    const Class *klass = object_class(object);
    const bool is_interned = klass == known.String && string_is_interned(object);
    if (klass == known.Class || (!is_interned && map_get(&saver->homes, object))) {
        if (klass == known.Class && !can_name(mirror_class(object))) saver->has_obstacle = true;
        vec_push(&saver->constants, object);
        return;
    }
    if (!map_find(&saver->instantiated, (uintptr_t)klass) && !can_save_instances(saver, klass))
        saver->has_obstacle = true;
    // Another string may take an interned one's place, with a hash of its own.
    if (is_interned && identity_hash(object)) saver->has_obstacle = true;
    map_insert(&saver->instantiated, (uintptr_t)klass);
    class_index(saver, klass);
    vec_push(is_interned ? &saver->interned : &saver->objects, object);
    if (is_interned) add_object(saver, object_get_ref(object, OFFSET(String, value)));
}

static void find_objects(Saver *saver, const Object *attachment) {
    for (uint32_t i = 0; i < saver->member_count; i++) {
        const Class *member = saver->classes.items[i];
        for (const Field *field = member->fields; field < member->fields + member->field_count; field++) {
            if (is_static_reference(field)) add_object(saver, static_value(field));
        }
    }
    add_object(saver, attachment);
    for (uint32_t i = 0; i < saver->objects.count && !saver->has_obstacle; i++) {
        const Object *object = saver->objects.items[i];
        EACH_REFERENCE(object, offset, {
            if (!omitted_until(object_class(object), offset)) add_object(saver, object_get_ref(object, offset));
        });
    }
}

// A restored object is not the one that another class's initializer would make, so the two must not be the same here.
// This searches from the static fields of all other classes, and stops where the way leads through the group's members.
typedef struct {
    Saver *saver;
    Map seen;
    ObjectList pending;
} SharingSearch;

static void search_from(SharingSearch *search, const Object *object) {
    if (!object || map_find(&search->seen, (uintptr_t)object)) return;
    map_insert(&search->seen, (uintptr_t)object);
    vec_push(&search->pending, object);
}

static void search_from_statics(Class *klass, void *context) {
    SharingSearch *search = context;
    const Group *group = search->saver->group;
    if (is_listed(group->members, klass) || is_listed(group->users, klass)) return;
    for (const Field *field = klass->fields; field < klass->fields + klass->field_count; field++) {
        if (is_static_reference(field)) search_from(search, static_value(field));
    }
}

static bool shares_objects(Saver *saver) {
    SharingSearch search = {saver};
    {
        CLASSES_LOCKED;
        classes_each(search_from_statics, &search);
    }
    bool is_shared = false;
    while (search.pending.count > 0 && !is_shared) {
        const Object *object = vec_pop(&search.pending);
        const Class *klass = object_class(object);
        if (klass == known.Class || belongs_to_module_system(klass) || is_listed(value_classes, klass) ||
            is_listed(saver->group->members, klass))
            continue;
        is_shared = map_find(&saver->numbers, (uintptr_t)object) && !map_get(&saver->homes, object);
        EACH_REFERENCE(object, offset, search_from(&search, object_get_ref(object, offset)));
    }
    map_free(&search.seen);
    vec_free(&search.pending);
    return is_shared;
}

static void number_objects(Saver *saver) {
    const ObjectList *lists[] = {&saver->constants, &saver->interned, &saver->objects};
    uint32_t number = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        VEC_EACH (object, lists[i]) map_find(&saver->numbers, (uintptr_t)*object)->value = ++number;
    }
}

static uint32_t number_of(const Saver *saver, const Object *object) {
    return object ? (uint32_t)map_find(&saver->numbers, (uintptr_t)object)->value : 0;
}

static void write_constant(Saver *saver, const Object *object, Text *part) {
    SavedConstant constant = {.hash = identity_hash(object)};
    if (object_class(object) == known.Class) {
        constant.klass = class_index(saver, mirror_class(object));
    } else {
        const Home home = saver->home_list.items[map_find(&saver->homes, (uintptr_t)object)->value - 1];
        constant =
            (SavedConstant){class_index(saver, home.field->holder), home.field->offset, home.element, constant.hash};
    }
    text_append_bytes(part, &constant, sizeof constant);
}

static void write_class(const Saver *saver, const Class *klass, Text *part, Text *names) {
    SavedClass saved = {.name = (uint32_t)names->length,
                        .is_platform = klass->loader != boot_loader,
                        .has_instances = map_find(&saver->instantiated, (uintptr_t)klass)};
    const Symbol *name = klass->is_hidden ? find_site(klass, &saved.site)->name : klass->name;
    text_append_bytes(names, name->text, name->length + 1);
    text_append_bytes(part, &saved, sizeof saved);
}

static void write_object(Saver *saver, const Object *object, Text *file) {
    const Class *klass = object_class(object);
    const size_t size = object_size(object);
    text_append_bytes(file, object, size);
    char *copy = file->bytes + file->length - size;
    *(Object *)copy = (Object){class_index(saver, klass), identity_hash(object) << STATUS_HASH_SHIFT};
    EACH_REFERENCE(object, offset, {
        if (!omitted_until(klass, offset))
            OBJECT_FIELD(uint32_t, copy, offset) = number_of(saver, object_get_ref(object, offset));
    });
    for (uint32_t offset = sizeof(Object); offset < size && belongs_to_module_system(klass); offset++) {
        const uint32_t end = omitted_until(klass, offset);
        if (end) memset(copy + offset, 0, end - offset);
    }
}

static void write_statics(const Saver *saver, const Class *member, Text *file) {
    const Mirror *mirror = (const Mirror *)class_mirror(member);
    const size_t start = known.Class->layout.size, size = mirror->size - start;
    const Ref *references = &OBJECT_FIELD(const Ref, mirror, start);
    text_append_bytes(file, references, size);
    uint32_t *numbers = (uint32_t *)(file->bytes + file->length - size);
    for (uint32_t i = 0; i < mirror->static_ref_count; i++) numbers[i] = number_of(saver, ref_decode(references[i]));
}

static void write_file(Saver *saver, const Object *attachment, Text *file) {
    SCOPED_TEXT(constants);
    SCOPED_TEXT(classes);
    SCOPED_TEXT(names);
    number_objects(saver);
    VEC_EACH (constant, &saver->constants) write_constant(saver, *constant, &constants);
    VEC_EACH (klass, &saver->classes) write_class(saver, *klass, &classes, &names);
    while (names.length % OBJECT_ALIGNMENT) text_append_bytes(&names, "", 1);
    const SavedHeader header = {.class_count = saver->classes.count,
                                .member_count = saver->member_count,
                                .constant_count = saver->constants.count,
                                .names_size = (uint32_t)names.length,
                                .object_count = saver->interned.count + saver->objects.count,
                                .interned_count = saver->interned.count,
                                .attachment = number_of(saver, attachment)};
    text_append_bytes(file, &header, sizeof header);
    const Text *parts[] = {&classes, &constants, &names};
    for (size_t i = 0; i < COUNT_OF(parts); i++) text_append_bytes(file, text_string(parts[i]), parts[i]->length);
    VEC_EACH (string, &saver->interned) write_object(saver, *string, file);
    VEC_EACH (object, &saver->objects) write_object(saver, *object, file);
    for (uint32_t i = 0; i < saver->member_count; i++) write_statics(saver, saver->classes.items[i], file);
}

static void saver_free(Saver *saver) {
    vec_free(&saver->classes);
    vec_free(&saver->constants);
    vec_free(&saver->interned);
    vec_free(&saver->objects);
    map_free(&saver->class_indices);
    map_free(&saver->instantiated);
    map_free(&saver->homes);
    vec_free(&saver->home_list);
    map_free(&saver->numbers);
}

void group_save(const Group *group, const Object *attachment, Text *file) {
    CLEANUP(saver_free) Saver saver = {.group = group};
    for (NameList name = group->members; *name; name++) {
        const Class *member = loaded_class(*name);
        if (member) saver.member_count = class_index(&saver, member) + 1;
    }
    {
        CLASSES_LOCKED;
        classes_each(note_constants, &saver);
    }
    find_objects(&saver, attachment);
    if (!saver.has_obstacle && !shares_objects(&saver)) write_file(&saver, attachment, file);
}
