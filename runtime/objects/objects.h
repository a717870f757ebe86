// Creating, copying and boxing objects.
// Whatever allocates may collect, and fails by returning NULL with an exception pending.
#pragma once

#include "gc/barrier.h"
#include "runtime/classes/class.h"

// The class must be linked, and neither abstract nor an interface. No constructor runs; Object's constructor is what
// registers a finalizer.
Object *object_new(Class *klass);
// Takes the class of the array, and throws NegativeArraySizeException.
Object *array_new(Class *array_class, int32_t length);
// The same for primitives, but the first `filled` bytes of elements hold anything until the caller overwrites them.
Object *array_new_to_fill(Class *array_class, int32_t length, size_t filled);
Object *array_new_of(Class *component, int32_t length);
Object *array_new_multi(Class *array_class, int dimensions, const int32_t *lengths);
Object *object_clone(Handle object);

// Returns NULL, and throws nothing, if the heap is full.
Object *object_try_new(const Class *klass, int32_t length);

// System.arraycopy, with its checks. It may collect.
void array_copy(Object *source, int32_t source_start, Object *target, int32_t target_start, int32_t length);

// memmove that tears no aligned element of 1 << shift bytes.
void elements_move(void *target, const void *source, size_t bytes, int shift);

// Never collects.
int32_t object_hash(Object *object);

// Reads or writes a field or element of any type, with the write barrier but no ordering.
static inline Value object_get(const Object *object, size_t offset, BasicType type) {
    switch (type) {
    case T_BOOLEAN: return (Value){.j = OBJECT_FIELD(const uint8_t, object, offset)};
    case T_BYTE: return (Value){.j = OBJECT_FIELD(const int8_t, object, offset)};
    case T_CHAR: return (Value){.j = OBJECT_FIELD(const uint16_t, object, offset)};
    case T_SHORT: return (Value){.j = OBJECT_FIELD(const int16_t, object, offset)};
    case T_INT:
    case T_FLOAT: return (Value){.j = OBJECT_FIELD(const int32_t, object, offset)};
    case T_REF: return (Value){.ref = object_get_ref(object, offset)};
    default: return (Value){.j = OBJECT_FIELD(const int64_t, object, offset)};
    }
}

static inline void object_set(Object *object, size_t offset, BasicType type, Value value) {
    switch (type) {
    case T_BOOLEAN: OBJECT_FIELD(uint8_t, object, offset) = value.i & 1; break;
    case T_BYTE: OBJECT_FIELD(int8_t, object, offset) = (int8_t)value.i; break;
    case T_CHAR:
    case T_SHORT: OBJECT_FIELD(int16_t, object, offset) = (int16_t)value.i; break;
    case T_INT:
    case T_FLOAT: OBJECT_FIELD(int32_t, object, offset) = value.i; break;
    case T_REF: object_set_ref(object, offset, value.ref); break;
    default: OBJECT_FIELD(int64_t, object, offset) = value.j;
    }
}

// Integer or the like; NULL unless the type is primitive.
Class *box_class(BasicType type);
// A new Integer or the like. A reference is returned as it is.
Object *box_new(BasicType type, Value value);
// Returns the primitive type in the box, or T_VOID if the object is no box.
BasicType box_read(const Object *box, Value *value);
