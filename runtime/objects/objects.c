// Creating, cloning, hashing and boxing objects.
#include "runtime/objects/objects.h"

#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/code/slow_paths.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/pieces.h"
#include "runtime/threads/safepoint.h"

#include <string.h>

#define MAX_ARRAY_LENGTH (INT32_MAX - 2)

Object *object_try_new(const Class *klass, int32_t length) {
    safepoint_stress();
    return heap_allocate(&thread_current()->tlab, &klass->layout, length);
}

// The collector must not follow what the memory held before, so an array of references is an int[] until it is zeroed.
static Object *allocate_in_pieces(const Class *klass, int32_t length, size_t filled) {
    _Static_assert(sizeof(Ref) == sizeof(int32_t), "both arrays have the same size");
    const Class *interim = klass->element_type == T_REF ? known.arrays[T_INT] : klass;
    const size_t size = (size_t)length << klass->layout.element_shift;
    HANDLE_SCOPE;
    Handle array = handle_new(heap_allocate_to_fill(&thread_current()->tlab, &interim->layout, length, size));
    if (!array) return NULL;
    const size_t stale = MIN(heap_stale_bytes(*array), size);
    for (size_t start = filled; start < stale; start += MAX_BYTES_AT_ONCE) {
        pieces_pause();
        heap_zero_elements(*array, start, MIN(stale - start, MAX_BYTES_AT_ONCE));
    }
    (*array)->layout = (uint32_t)(uintptr_t)&klass->layout;
    return *array;
}

// It polls for the sake of callers that allocate much and never do, such as a recursion on its way back.
static Object *allocate(const Class *klass, int32_t length, size_t filled) {
    safepoint_stress();
    safepoint_poll();
    Object *object = UNLIKELY((size_t)length << klass->layout.element_shift > filled + MAX_BYTES_AT_ONCE)
                         ? allocate_in_pieces(klass, length, filled)
                         : heap_allocate_to_fill(&thread_current()->tlab, &klass->layout, length, filled);
    if (UNLIKELY(!object)) throw_out_of_memory("Java heap space");
    return object;
}

Object *object_new(Class *klass) {
    return allocate(klass, 0, 0);
}

static bool check_length(int32_t length) {
    if (UNLIKELY(length < 0)) throw_new("NegativeArraySizeException", "%d", length);
    return length >= 0;
}

Object *array_new_to_fill(Class *array_class, int32_t length, size_t filled) {
    if (!check_length(length)) return NULL;
    if (LIKELY(length <= MAX_ARRAY_LENGTH)) return allocate(array_class, length, filled);
    throw_out_of_memory("Requested array size exceeds VM limit");
    return NULL;
}

Object *array_new(Class *array_class, int32_t length) {
    return array_new_to_fill(array_class, length, 0);
}

Object *array_new_of(Class *component, int32_t length) {
    Class *array_class = class_array_of(component);
    return array_class ? array_new(array_class, length) : NULL;
}

static Object *new_nested(Class *array_class, int dimensions, const int32_t *lengths) {
    Object *outer = array_new(array_class, lengths[0]);
    if (!outer || dimensions == 1) return outer;
    HANDLE_SCOPE;
    Handle array = handle_new(outer);
    for (int32_t i = 0; i < lengths[0]; i++) {
        const Object *inner = new_nested(array_class->component, dimensions - 1, lengths + 1);
        if (!inner) return NULL;
        array_set_ref(*array, i, inner);
    }
    return *array;
}

Object *array_new_multi(Class *array_class, int dimensions, const int32_t *lengths) {
    for (int i = 0; i < dimensions; i++)
        if (!check_length(lengths[i])) return NULL;
    return new_nested(array_class, dimensions, lengths);
}

static Object *clone_array(Handle array) {
    const Class *klass = object_class(*array);
    const size_t size = (size_t)array_length(*array) << klass->layout.element_shift;
    Handle copy = handle_new(allocate(klass, array_length(*array), klass->element_type == T_REF ? 0 : size));
    if (copy) pieces_move(moving_element(copy, 0), moving_element(array, 0), size);
    return handle_get(copy);
}

Object *object_clone(Handle object) {
    HANDLE_SCOPE;
    Class *klass = object_class(*object);
    if (class_is_array(klass)) return clone_array(object);
    if (!klass->is_cloneable || klass->layout.kind != LAYOUT_INSTANCE) {
        throw_new("CloneNotSupportedException", "%s", class_external_name(klass));
        return NULL;
    }
    Handle copy = handle_new(object_new(klass));
    if (!copy) return NULL;
    // Whole words, so that no field tears while another thread writes it.
    elements_move(*copy + 1, *object + 1, klass->layout.size - sizeof(Object), 3);
    card_mark_range(*copy, klass->layout.size);
    if (klass->has_finalizer) slow_register_finalizer(*copy);
    return exception_pending() ? NULL : *copy;
}

static uint32_t next_hash(void) {
    uint32_t *seed = &thread_current()->hash_seed;
    *seed ^= *seed << 13;
    *seed ^= *seed >> 17;
    *seed ^= *seed << 5;
    return *seed >> (32 - STATUS_HASH_BITS);
}

int32_t object_hash(Object *object) {
    uint32_t status = atomic_load_explicit(&object->status, memory_order_relaxed);
    while (!status_hash(status)) {
        uint32_t bits = next_hash() << STATUS_HASH_SHIFT;
        if (status & STATUS_LOCKED) bits &= (1 << STATUS_OWNED_SHIFT) - 1;
        if (atomic_compare_exchange_weak(&object->status, &status, status | bits)) status |= bits;
    }
    return (int32_t)status_hash(status);
}

Class *box_class(BasicType type) {
    Class *const boxes[T_COUNT] = {[T_BOOLEAN] = known.Boolean, [T_CHAR] = known.Character, [T_FLOAT] = known.Float,
                                   [T_DOUBLE] = known.Double,   [T_BYTE] = known.Byte,      [T_SHORT] = known.Short,
                                   [T_INT] = known.Integer,     [T_LONG] = known.Long};
    return boxes[type];
}

// A box has one field, which follows the header.
#define BOX_VALUE_OFFSET sizeof(Object)

Object *box_new(BasicType type, Value value) {
    if (type == T_REF) return value.ref;
    Class *klass = box_class(type);
    Object *box = klass && class_initialize(klass) ? object_new(klass) : NULL;
    if (box) object_set(box, BOX_VALUE_OFFSET, type, value);
    return box;
}

BasicType box_read(const Object *box, Value *value) {
    for (BasicType type = T_BOOLEAN; box && type <= T_LONG; type++) {
        if (object_class(box) != box_class(type)) continue;
        *value = object_get(box, BOX_VALUE_OFFSET, type);
        return type;
    }
    return T_VOID;
}
