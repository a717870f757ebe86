// System.arraycopy.
#include "base/untorn.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"
#include "runtime/objects/pieces.h"

enum { CHECKS_BETWEEN_POLLS = 1 << 16 };

void elements_move(void *target, const void *source, size_t bytes, int shift) {
    ASSERT(!(((uintptr_t)target | (uintptr_t)source | bytes) & ((1U << shift) - 1)));
    untorn_move(target, source, bytes);
}

static const char *kind_of_array(const Class *klass) {
    return klass->element_type == T_REF ? "object array" : type_name(klass->element_type);
}

static bool check_types(const Class *source, const Class *target) {
    if (LIKELY(source->element_type == target->element_type && class_is_array(source))) return true;
    HANDLE_SCOPE;
    if (!class_is_array(source))
        throw_new("ArrayStoreException", "arraycopy: source type %s is not an array", class_external_name(source));
    else if (!class_is_array(target))
        throw_new("ArrayStoreException", "arraycopy: destination type %s is not an array", class_external_name(target));
    else
        throw_new("ArrayStoreException", "arraycopy: type mismatch: can not copy %s[] into %s[]", kind_of_array(source),
                  kind_of_array(target));
    return false;
}

static void throw_outside(const char *what, int64_t index, const Object *array) {
    throw_new("ArrayIndexOutOfBoundsException", "arraycopy: %s index %ld out of bounds for %s[%d]", what, index,
              kind_of_array(object_class(array)), array_length(array));
}

static bool check_bounds(const Object *source, int64_t source_start, const Object *target, int64_t target_start,
                         int32_t length) {
    if (source_start < 0)
        throw_outside("source", source_start, source);
    else if (target_start < 0)
        throw_outside("destination", target_start, target);
    else if (length < 0)
        throw_new("ArrayIndexOutOfBoundsException", "arraycopy: length %d is negative", length);
    else if (source_start + length > array_length(source))
        throw_outside("last source", source_start + length, source);
    else if (target_start + length > array_length(target))
        throw_outside("last destination", target_start + length, target);
    else
        return true;
    return false;
}

static void throw_element_mismatch(const Class *from, const Class *to) {
    HANDLE_SCOPE;
    if (class_is_subtype(to, from))
        throw_new("ArrayStoreException",
                  "arraycopy: element type mismatch: can not cast one of the elements of %s[] to the type of the "
                  "destination array, %s",
                  class_external_name(from), class_external_name(to));
    else
        throw_new("ArrayStoreException", "arraycopy: type mismatch: can not copy %s[] into %s[]",
                  class_external_name(from), class_external_name(to));
}

// The arrays are of different classes, so they do not overlap.
static void copy_checking(Handle source, int32_t source_start, Handle target, int32_t target_start, int32_t length) {
    const Class *component = object_class(*target)->component;
    for (int32_t i = 0; i < length; i++) {
        const Object *element = array_get_ref(*source, source_start + i);
        if (element && !class_is_subtype(object_class(element), component)) {
            throw_element_mismatch(object_class(*source)->component, component);
            return;
        }
        array_set_ref(*target, target_start + i, element);
        if (i % CHECKS_BETWEEN_POLLS == CHECKS_BETWEEN_POLLS - 1) pieces_pause();
    }
}

void array_copy(Object *source, int32_t source_start, Object *target, int32_t target_start, int32_t length) {
    if (UNLIKELY(!source || !target)) {
        throw_null_pointer();
        return;
    }
    const Class *from = object_class(source);
    const Class *to = object_class(target);
    if (!check_types(from, to) || !check_bounds(source, source_start, target, target_start, length) || !length) return;
    HANDLE_SCOPE;
    Handle original = handle_new(source), copy = handle_new(target);
    if (from != to && !class_is_subtype(from, to))
        copy_checking(original, source_start, copy, target_start, length);
    else
        pieces_move(moving_element(copy, target_start), moving_element(original, source_start),
                    (size_t)length << from->layout.element_shift);
}
