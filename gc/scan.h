// Sizes and reference fields of objects, inlined into the loops of each collection.
#pragma once

#include "gc/object.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

// The layout is passed apart because a young collection overwrites headers.
ALWAYS_INLINE size_t scan_size(const Object *object, const Layout *layout) {
    if (LIKELY(layout->kind == LAYOUT_INSTANCE)) return layout->size;
    if (layout->kind == LAYOUT_PRIMITIVE_ARRAY || layout->kind == LAYOUT_REF_ARRAY)
        return array_size(layout, array_length(object));
    return layout->kind == LAYOUT_MIRROR ? ((const Mirror *)object)->size : layout->size;
}

// Steps over an object or a filler.
ALWAYS_INLINE Object *scan_next(const Object *object) {
    size_t size = object->layout ? scan_size(object, object_layout(object)) : (size_t)object->status * OBJECT_ALIGNMENT;
    return (Object *)((char *)object + size);
}

static inline bool layout_is_reference(const Layout *layout) {
    return layout->kind >= LAYOUT_SOFT_REFERENCE;
}

typedef void SlotsVisitor(void *context, Ref *slots, size_t count);

// Visits each run of references but a Reference's referent. The last comes first, which suits a stack.
ALWAYS_INLINE void scan_fields(Object *object, const Layout *layout, SlotsVisitor *visit, void *context) {
    if (UNLIKELY(layout->kind != LAYOUT_INSTANCE)) {
        if (layout->kind == LAYOUT_REF_ARRAY)
            visit(context, ARRAY_ELEMENTS(Ref, object), (size_t)array_length(object));
        else if (layout->kind == LAYOUT_MIRROR)
            visit(context, &OBJECT_FIELD(Ref, object, layout->size), ((Mirror *)object)->static_ref_count);
    }
    for (uint32_t i = layout->run_count; i--;)
        visit(context, &OBJECT_FIELD(Ref, object, layout->runs[i].offset), layout->runs[i].count);
}
