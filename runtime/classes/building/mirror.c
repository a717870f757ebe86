// The java.lang.Class object of each class, and the objects that classes and loaders keep alive.
#include "base/jdk.h"
#include "runtime/classes/building/building.h"
#include "runtime/classes/loading/loading.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/strings.h"

#define FIRST_KEPT_CAPACITY 8

static bool can_make_mirrors;
static VEC(Class *) delayed;

bool mirror_create(Class *klass) {
    if (!can_make_mirrors) {
        vec_push(&delayed, klass);
        return true;
    }
    uint32_t ref_count;
    uint32_t size = layout_statics(klass, &ref_count);
    Object *mirror = heap_allocate_mirror(&known.Class->layout, size, ref_count);
    if (!mirror) {
        throw_out_of_memory("Java heap space");
        return false;
    }
    handle_new(mirror);
    klass->layout.mirror = mirror;
    OBJECT_FIELD(Class *, mirror, OFFSET(Class, vmclass)) = klass;
    object_set_ref(mirror, OFFSET(Class, classLoader), loader_object(klass->loader));
    if (klass->component) object_set_ref(mirror, OFFSET(Class, componentType), class_mirror(klass->component));
    if (jdk.mirrors_hold_modifiers) {
        OBJECT_FIELD(uint16_t, mirror, OFFSET(Class, modifiers)) = (uint16_t)class_modifiers(klass);
        OBJECT_FIELD(bool, mirror, OFFSET(Class, primitive)) = klass->is_primitive;
    }
    CLASSES_LOCKED;
    object_set_ref(mirror, OFFSET(Class, module), module_object(klass->package->module));
    registry_add(klass);
    return true;
}

bool mirrors_create_delayed(void) {
    HANDLE_SCOPE;
    can_make_mirrors = true;
    VEC_EACH (klass, &delayed) {
        if (!mirror_create(*klass)) return false;
    }
    vec_free(&delayed);
    return true;
}

bool mirror_set_constants(Class *klass) {
    for (uint32_t i = 0; i < klass->field_count; i++) {
        const Field *field = &klass->fields[i];
        if (!field->constant) continue;
        Value value = klass->pool.entries[field->constant].number;
        if (field->type == T_REF) {
            value.ref = string_intern_symbol(pool_symbol(&klass->pool, field->constant));
            if (!value.ref) return false;
        }
        object_set(class_mirror(klass), field->offset, field->type, value);
    }
    return true;
}

// Stores the object in the owner's array, after replacing that with `spare` if it is full and `spare` is larger.
// Returns the index, or zero if there is no room.
static uint32_t try_to_keep(Object *owner, uint32_t offset, uint32_t *count, Object *object, Object *spare) {
    CLASSES_LOCKED;
    int32_t index = (int32_t)*count + 1;
    Object *array = object_get_ref(owner, offset);
    if (!array || index >= array_length(array)) {
        if (!spare || index >= array_length(spare)) return 0;
        for (int32_t i = 1; array && i < index; i++) array_set_ref(spare, i, array_get_ref(array, i));
        // Readers take no lock, so they must find the new array complete.
        atomic_thread_fence(memory_order_release);
        object_set_ref(owner, offset, spare);
        array = spare;
    }
    array_set_ref(array, index, object);
    return ++*count;
}

static uint32_t keep(Handle owner, uint32_t offset, uint32_t *count, Handle object) {
    for (Object *spare = NULL;;) {
        uint32_t index = try_to_keep(*owner, offset, count, handle_get(object), spare);
        if (index) return index;
        spare = array_new(known.arrays[T_REF], (int32_t)MAX(FIRST_KEPT_CAPACITY, 2 * (*count + 1)));
        if (!spare) return 0;
    }
}

uint32_t class_keep(Class *klass, Handle object) {
    HANDLE_SCOPE;
    return keep(handle_new(class_mirror(klass)), OFFSET(Class, kept), &klass->kept_count, object);
}

Object *class_kept(const Class *klass, uint32_t index) {
    return array_get_ref(object_get_ref(class_mirror(klass), OFFSET(Class, kept)), (int32_t)index);
}

bool loader_keep(Loader *loader, Handle object) {
    HANDLE_SCOPE;
    return keep(handle_new(loader_object(loader)), OFFSET(ClassLoader, kept), &loader->kept_count, object) != 0;
}
