// The shape of objects in the heap: the header, references, and the layout that a class gives the collector.
#pragma once

#include "base/common.h"

// A reference inside the heap is its address shifted right, so the heap ends at 32 GiB. Roots are plain pointers.
#define REF_SHIFT 3
#define OBJECT_ALIGNMENT (1 << REF_SHIFT)
typedef struct {
    uint32_t bits;
} Ref;

typedef struct Object {
    uint32_t layout;         // The address of the class, which starts with its Layout.
    _Atomic uint32_t status; // Lock bits, age and identity hash.
} Object;

enum : uint32_t {
    STATUS_CONTENDED = 1, // Threads may be asleep waiting for the lock.
    STATUS_HASH_SHIFT = 1,
    STATUS_HASH_BITS = 26,   // The hash is zero until someone asks for it.
    STATUS_LOCKED = 1 << 27, // Some thread has the object on its lock stack.
    STATUS_AGE_SHIFT = 28,
    STATUS_AGE_MASK = 15U << STATUS_AGE_SHIFT,
    // A lock's owner releases it with a plain store of the top byte, so no other thread may change that byte meanwhile.
    STATUS_OWNED_SHIFT = 24,
};

static inline uint32_t status_hash(uint32_t status) {
    return status >> STATUS_HASH_SHIFT & ((1 << STATUS_HASH_BITS) - 1);
}

typedef struct {
    Object header;
    int32_t length;
    _Alignas(8) char elements[];
} Array;

// A java.lang.Class object. Its class's static fields follow its instance fields, references first.
typedef struct {
    Object header;
    uint32_t size;
    uint32_t static_ref_count;
} Mirror;

typedef enum : uint8_t {
    LAYOUT_INSTANCE,
    LAYOUT_MIRROR,
    LAYOUT_PRIMITIVE_ARRAY,
    LAYOUT_REF_ARRAY,
    LAYOUT_SOFT_REFERENCE,
    LAYOUT_WEAK_REFERENCE,
    LAYOUT_FINAL_REFERENCE,
    LAYOUT_PHANTOM_REFERENCE,
} LayoutKind;

typedef struct {
    uint32_t offset, count;
} RefRun;

typedef struct {
    LayoutKind kind;
    uint8_t element_shift; // The log of an array element's size.
    bool unloadable;       // If so, a full collection keeps `mirror` alive for each live instance.
    uint32_t size;         // Of an instance, aligned. For a mirror, where the statics start.
    uint32_t run_count;
    const RefRun *runs; // An instance's reference fields, except for a Reference's referent.
    Object *mirror;     // Always in the old generation. The runtime reports it as a root or a weak root.
} Layout;

static inline Object *ref_decode(Ref ref) {
    return (Object *)((uintptr_t)ref.bits << REF_SHIFT);
}

static inline Ref ref_encode(const Object *object) {
    return (Ref){(uint32_t)((uintptr_t)object >> REF_SHIFT)};
}

static inline const Layout *object_layout(const Object *object) {
    return (const Layout *)(uintptr_t)object->layout;
}

// An lvalue for the primitive field at an offset, and a pointer to an array's elements.
#define OBJECT_FIELD(Type, object, offset) (*(Type *)((char *)(object) + (offset)))
#define ARRAY_ELEMENTS(Type, array) ((Type *)((Array *)(array))->elements)

static inline Object *object_get_ref(const Object *object, size_t offset) {
    return ref_decode(OBJECT_FIELD(const Ref, object, offset));
}

static inline int32_t array_length(const Object *array) {
    return ((const Array *)array)->length;
}

static inline Object *array_get_ref(const Object *array, int32_t index) {
    return ref_decode(ARRAY_ELEMENTS(const Ref, array)[index]);
}

static inline size_t array_size(const Layout *layout, int32_t length) {
    return align_up(sizeof(Array) + ((size_t)length << layout->element_shift), OBJECT_ALIGNMENT);
}
