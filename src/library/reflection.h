// Converts between the VM's members and the objects of java.lang.reflect.
#pragma once

#include "runtime/classes/class.h"

// The access flags that the specification defines for each kind of member. Reflection hides the other bits.
enum {
    SHARED_MODIFIERS = ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED | ACC_STATIC | ACC_FINAL | ACC_SYNTHETIC,
    FIELD_MODIFIERS = SHARED_MODIFIERS | ACC_VOLATILE | ACC_TRANSIENT | ACC_ENUM,
    METHOD_MODIFIERS =
        SHARED_MODIFIERS | ACC_SYNCHRONIZED | ACC_BRIDGE | ACC_VARARGS | ACC_NATIVE | ACC_ABSTRACT | ACC_STRICT,
};

// These may collect, and return NULL with an exception pending. A constructor gives a Constructor.
Object *reflection_new_field(Field *field);
Object *reflection_new_executable(Method *method);

Field *reflection_field(const Object *field);
Method *reflection_method(const Object *executable);

// A new StackTraceElement. It may collect, and returns NULL with an exception pending.
Object *stack_trace_element_new(Method *method, int bci);
bool stack_trace_element_fill(Handle element, const Method *method, int bci);

// As Class.getName(), which is cached in the mirror. It may collect.
Object *reflection_class_name(const Class *klass);

// Initializes a class and allocates an instance without running a constructor, or throws if it can have none.
Object *reflection_allocate(Class *klass);

// As Array.getLength, get, set and newInstance, with their exceptions.
int32_t reflection_array_length(const Object *array);
Object *reflection_array_get(Object *array, int32_t index);
void reflection_array_set(Object *array, int32_t index, Object *object);
Object *reflection_array_new(const Object *component_mirror, int32_t length);

// Convert a value by a widening primitive conversion, or throw IllegalArgumentException and return false.
bool reflection_widen(BasicType from, BasicType to, Value *value);
bool reflection_unbox(const Object *box, BasicType to, Value *value);

// As Reflection.getCallerClass(), whose frame must be the newest.
Object *reflection_sensitive_caller(void);

// Called once at boot, before any reflection. See first_calls.c.
void reflection_defer_method_handles(void);
