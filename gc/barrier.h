// The write barrier: every store of a reference into the heap dirties the card of the field it wrote.
#pragma once

#include "gc/object.h"

#define CARD_SHIFT 9
#define CARD_DIRTY 1

// Indexed by address >> CARD_SHIFT. It lies below 2 GiB and never moves, so code may hold its address.
extern uint8_t *card_table;

static inline void card_mark(const void *field) {
    card_table[(uintptr_t)field >> CARD_SHIFT] = CARD_DIRTY;
}

// For bulk copies into an object.
void card_mark_range(const void *start, size_t size);

static inline void object_set_ref(Object *object, size_t offset, const Object *value) {
    Ref *field = &OBJECT_FIELD(Ref, object, offset);
    *field = ref_encode(value);
    card_mark(field);
}

// Does no bounds check and no store check.
static inline void array_set_ref(Object *array, int32_t index, const Object *value) {
    object_set_ref(array, sizeof(Array) + ((size_t)index * sizeof(Ref)), value);
}
