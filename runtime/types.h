// Java's types and values, and the names of the runtime's main structures.
#pragma once

#include "gc/object.h"

// The primitive types have the numbers that `newarray` gives them.
typedef enum : uint8_t {
    T_VOID,
    T_REF,
    T_RETURN_ADDRESS,
    T_BOOLEAN = 4,
    T_CHAR,
    T_FLOAT,
    T_DOUBLE,
    T_BYTE,
    T_SHORT,
    T_INT,
    T_LONG,
    T_COUNT
} BasicType;

// A value, or a slot of a frame. Types narrower than int are held as an extended int. In frames a long or double
// takes two slots and lies in the first.
typedef union {
    int64_t j;
    int32_t i;
    float f;
    double d;
    Object *ref;
} Value;

#define NO_VALUE ((Value){0})

// The address of a root. C code holds an object across anything that may collect only through one. A JNI reference of
// any kind is a Handle, and so is the address of a reference in a frame. NULL stands for null.
typedef Object **Handle;

typedef struct Class Class;
typedef struct Code Code;
typedef struct Field Field;
typedef struct Loader Loader;
typedef struct Method Method;
typedef struct Module Module;
typedef struct Symbol Symbol;
typedef struct Thread Thread;

static inline int type_slots(BasicType type) {
    if (type == T_VOID) return 0;
    return type == T_LONG || type == T_DOUBLE ? 2 : 1;
}

// The log of the size of a field or element.
static inline int type_shift(BasicType type) {
    return type == T_REF ? 2 : type & 3;
}

static inline bool type_is_floating(BasicType type) {
    return type == T_FLOAT || type == T_DOUBLE;
}

// The type that a value has in a frame: int for the narrower ones.
static inline BasicType type_widened(BasicType type) {
    return type == T_BOOLEAN || type == T_CHAR || type == T_BYTE || type == T_SHORT ? T_INT : type;
}

// What is left of an int when it is stored as, or returned as, the type.
static inline int32_t type_narrow(BasicType type, int32_t value) {
    switch (type) {
    case T_BOOLEAN: return value & 1;
    case T_CHAR: return (uint16_t)value;
    case T_BYTE: return (int8_t)value;
    case T_SHORT: return (int16_t)value;
    default: return value;
    }
}
