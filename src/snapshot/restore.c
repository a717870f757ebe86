// Makes a saved group's objects anew, and gives them to its members.
#include "base/counters.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/invoke/generated/generated.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"
#include "src/snapshot/group.h"

#include <string.h>

typedef struct {
    const SavedHeader *header;
    const SavedClass *saved_classes;
    const SavedConstant *constants;
    const char *names;
    const char *next; // In the objects, and then in the static fields.
    Class **classes;
    Ref *objects; // By number. The collector does not know of these.
    Handle attachment;
} Restorer;

static Class *load_class(const Restorer *restorer, const SavedClass *saved) {
    const Symbol *name = symbol_from(restorer->names + saved->name);
    for (int type = 0; type < T_COUNT; type++) {
        if (known.primitives[type] && known.primitives[type]->name == name) return known.primitives[type];
    }
    Class *klass = saved->is_platform ? platform_class_load(name) : loader_load(boot_loader, name);
    if (!klass || !class_link(klass)) return NULL;
    if (!saved->site) return klass;
    const Method *factory = generated_link(klass, saved->site).target;
    return factory ? factory->holder : NULL;
}

// Does all that may run Java code or collect.
static bool prepare_classes(Restorer *restorer) {
    for (uint32_t i = 0; i < restorer->header->class_count; i++) {
        restorer->classes[i] = load_class(restorer, &restorer->saved_classes[i]);
        if (!restorer->classes[i]) return false;
    }
    for (uint32_t i = 0; i < restorer->header->constant_count; i++) {
        const SavedConstant *constant = &restorer->constants[i];
        if (constant->offset && !class_initialize(restorer->classes[constant->klass])) return false;
    }
    return true;
}

// Gives the object that hash, unless it has another already or is locked.
static bool adopt_hash(Object *object, uint32_t hash) {
    uint32_t status = object->status;
    while (!status_hash(status) && !(status & STATUS_LOCKED)) {
        if (atomic_compare_exchange_weak(&object->status, &status, status | hash << STATUS_HASH_SHIFT)) return true;
    }
    return status_hash(status) == hash;
}

// A field is still null if this thread is in the middle of its class's initializer.
static bool find_constants(Restorer *restorer) {
    for (uint32_t i = 0; i < restorer->header->constant_count; i++) {
        const SavedConstant *constant = &restorer->constants[i];
        Object *object = class_mirror(restorer->classes[constant->klass]);
        if (constant->offset) object = object_get_ref(object, constant->offset);
        if (object && constant->element) object = array_get_ref(object, (int32_t)constant->element - 1);
        if (!object || (constant->hash && !adopt_hash(object, constant->hash))) return false;
        restorer->objects[1 + i] = ref_encode(object);
    }
    return true;
}

// The copy holds numbers in place of references until link_object has seen it.
static Object *copy_object(Restorer *restorer, Tlab *tlab) {
    const Object *saved = (const Object *)restorer->next;
    const Class *klass = restorer->classes[saved->layout];
    const int32_t length = class_is_array(klass) ? array_length(saved) : 0;
    const size_t size = class_is_array(klass) ? array_size(&klass->layout, length) : klass->layout.size;
    Object *object = size <= HEAP_INLINE_ALLOCATION_LIMIT ? tlab_allocate(tlab, size) : NULL;
    if (!object) object = heap_allocate_if_room(tlab, &klass->layout, length);
    if (!object) return NULL;
    memcpy(object, saved, size);
    object->layout = (uint32_t)(uintptr_t)klass;
    restorer->next += size;
    return object;
}

static void link_object(const Restorer *restorer, Object *object) {
    EACH_REFERENCE(object, offset,
                   OBJECT_FIELD(Ref, object, offset) = restorer->objects[OBJECT_FIELD(uint32_t, object, offset)]);
    if (!heap_is_young(object)) card_mark_range(object, object_size(object));
}

// It fails if Eden fills, since nothing may collect from here until the members hold the objects.
static bool make_objects(Restorer *restorer) {
    const SavedHeader *header = restorer->header;
    Ref *objects = restorer->objects + 1 + header->constant_count;
    Tlab *tlab = &thread_current()->tlab;
    uint32_t made = 0;
    for (Object *object; made < header->object_count && (object = copy_object(restorer, tlab));)
        objects[made++] = ref_encode(object);
    // What was made is garbage if this fails, but some of it may be old, where even garbage must be sound.
    const bool is_complete = made == header->object_count;
    for (uint32_t i = 0; i < made; i++) {
        Object *object = ref_decode(objects[i]);
        link_object(restorer, object);
        if (is_complete && i < header->interned_count) objects[i] = ref_encode(string_intern_restored(object));
    }
    return is_complete;
}

static void fill_statics(Restorer *restorer, const Class *member) {
    Mirror *mirror = (Mirror *)class_mirror(member);
    const size_t start = known.Class->layout.size, size = mirror->size - start;
    const uint32_t *numbers = (const uint32_t *)restorer->next;
    memcpy((char *)mirror + start, numbers, size);
    for (uint32_t i = 0; i < mirror->static_ref_count; i++)
        object_set_ref(&mirror->header, start + (i * sizeof(Ref)), ref_decode(restorer->objects[numbers[i]]));
    restorer->next += size;
}

static bool fill_members(void *context) {
    Restorer *restorer = context;
    if (!find_constants(restorer) || !make_objects(restorer)) return false;
    for (uint32_t i = 0; i < restorer->header->member_count; i++) fill_statics(restorer, restorer->classes[i]);
    restorer->attachment = handle_new(ref_decode(restorer->objects[restorer->header->attachment]));
    return true;
}

bool group_restore(CacheBytes file, Handle *attachment) {
    const SavedHeader *header = file.bytes;
    AUTO_FREE Class **classes = (Class **)memory_zeroed(header->class_count * sizeof *classes);
    AUTO_FREE Ref *objects = memory_zeroed((1 + header->constant_count + header->object_count) * sizeof *objects);
    Restorer restorer = {header, (const SavedClass *)(header + 1), .classes = classes, .objects = objects};
    restorer.constants = (const SavedConstant *)(restorer.saved_classes + header->class_count);
    restorer.names = (const char *)(restorer.constants + header->constant_count);
    restorer.next = restorer.names + header->names_size;
    if (!prepare_classes(&restorer) || !classes_initialize_by(classes, header->member_count, fill_members, &restorer))
        return false;
    *attachment = restorer.attachment;
    COUNT_BY("snapshot.objects", header->object_count);
    // These come last because their initializers may read the members.
    for (uint32_t i = 0; i < header->class_count && !exception_pending(); i++) {
        if (restorer.saved_classes[i].has_instances) class_initialize(classes[i]);
    }
    return true;
}
