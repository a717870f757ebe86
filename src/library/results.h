// Builds the objects that the library's natives return.
// Whatever allocates may collect, and fails by returning NULL with an exception pending.
#pragma once

#include "base/vec.h"
#include "runtime/classes/known.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"

// As OFFSET, for a field of a library class that the VM does not know by name. The class must not vary.
#define OFFSET_IN(object, field) ONCE(known_field_offset(object_class(object), #field))

// These read the handle after the value has been computed, so computing it may collect. They return whether that
// succeeded, so that a chain of stores joined by && stops at the first failure.
static inline bool store_field(Handle object, size_t offset, const Object *value) {
    object_set_ref(*object, offset, value);
    return !exception_pending();
}

static inline bool store_element(Handle array, int32_t index, const Object *value) {
    array_set_ref(*array, index, value);
    return !exception_pending();
}

static inline Object *mirror_or_null(const Class *klass) {
    return klass ? class_mirror(klass) : NULL;
}

// Initializes a class and allocates an instance without running a constructor. `klass` is NULL after an exception.
Handle result_new(Class *klass);

// Something else must keep the listed classes alive, as a loader or a frame does.
typedef VEC(Class *) ClassList;
// Frees the list and returns it as a Class[], unless an exception is pending.
Object *class_list_finish(ClassList *list);

// The interned string that a pool entry names. Null for entry 0.
Object *result_pool_string(const Class *klass, uint32_t index);
// The Signature attribute as a string, or any attribute's contents as a byte[]. Null if it is absent.
Object *result_signature(const Class *klass, Attributes attributes);
Object *result_attribute_bytes(const Class *klass, Attributes attributes, const Symbol *name);

#define ANNOTATIONS SYMBOL("RuntimeVisibleAnnotations")
#define TYPE_ANNOTATIONS SYMBOL("RuntimeVisibleTypeAnnotations")

// The entries of an attribute that starts with their 16-bit count, each `width` 16-bit numbers long.
typedef struct {
    const uint8_t *bytes; // NULL if the attribute is absent.
    int count, width;
} AttributeTable;

AttributeTable attribute_table(const Class *klass, Attributes attributes, const Symbol *name, int width);

static inline uint16_t attribute_table_at(AttributeTable table, int row, int column) {
    return read_u16(table.bytes + (2 * (size_t)((row * table.width) + column)));
}
