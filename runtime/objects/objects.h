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
Object *array_new_of(Class *component, int32_t length);
Object *array_new_multi(Class *array_class, int dimensions, const int32_t *lengths);
Object *object_clone(Handle object);

// System.arraycopy, with its checks. It collects only to throw.
void array_copy(Object *source, int32_t source_start, Object *target, int32_t target_start, int32_t length);

// Never collects.
int32_t object_hash(Object *object);

// Reads or writes a field or element of any type, with the write barrier but no ordering.
Value object_get(const Object *object, size_t offset, BasicType type);
void object_set(Object *object, size_t offset, BasicType type, Value value);

// A new Integer or the like. A reference is returned as it is.
Object *box_new(BasicType type, Value value);
// Returns the primitive type in the box, or T_VOID if the object is no box.
BasicType box_read(const Object *box, Value *value);
