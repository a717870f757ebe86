// Builds the objects that the library's natives return.
#include "src/library/results.h"

#include "runtime/classes/loader.h"
#include "runtime/objects/strings.h"

#include <string.h>

Handle result_new(Class *klass) {
    return klass && class_initialize(klass) ? handle_new(object_new(klass)) : NULL;
}

Object *class_list_finish(ClassList *list) {
    Object *array = exception_pending() ? NULL : array_new_of(known.Class, (int32_t)list->count);
    for (uint32_t i = 0; array && i < list->count; i++) array_set_ref(array, (int32_t)i, class_mirror(list->items[i]));
    vec_free(list);
    return array;
}

Object *result_pool_string(const Class *klass, uint32_t index) {
    return index ? string_intern_symbol(pool_symbol(&klass->pool, index)) : NULL;
}

Object *result_signature(const Class *klass, Attributes attributes) {
    Attribute signature = attribute_find(klass, attributes, SYMBOL("Signature"));
    return signature.bytes ? result_pool_string(klass, read_u16(signature.bytes)) : NULL;
}

Object *result_attribute_bytes(const Class *klass, Attributes attributes, const Symbol *name) {
    Attribute attribute = attribute_find(klass, attributes, name);
    Object *array = attribute.bytes ? array_new(known.arrays[T_BYTE], (int32_t)attribute.length) : NULL;
    if (array) memcpy(ARRAY_ELEMENTS(uint8_t, array), attribute.bytes, attribute.length);
    return array;
}

AttributeTable attribute_table(const Class *klass, Attributes attributes, const Symbol *name, int width) {
    const uint8_t *bytes = attribute_find(klass, attributes, name).bytes;
    return bytes ? (AttributeTable){bytes + 2, read_u16(bytes), width} : (AttributeTable){0};
}
