// How a leaf that works on the library's objects finds their classes and fields.
#pragma once

#include "runtime/classes/loader.h"

// NULL unless the class is ready.
static inline const Class *initialized_class(const char *name) {
    const Class *klass = loader_find_loaded(boot_loader, symbol_from(name));
    return klass && klass->state == CLASS_INITIALIZED ? klass : NULL;
}

static inline uint32_t offset_of(const Class *klass, const char *field) {
    return class_declared_field(klass, symbol_from(field), NULL)->offset;
}
