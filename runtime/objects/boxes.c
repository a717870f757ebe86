// Finds the library's caches of boxes.
#include "runtime/objects/boxes.h"

#include "runtime/classes/loader.h"

static const Symbol *cache_class_name(const Class *klass) {
    if (klass == known.Integer) return SYMBOL("java/lang/Integer$IntegerCache");
    if (klass == known.Long) return SYMBOL("java/lang/Long$LongCache");
    return klass == known.Short ? SYMBOL("java/lang/Short$ShortCache") : SYMBOL("java/lang/Character$CharacterCache");
}

Object *box_cache(const Class *klass) {
    const Class *holder = loader_find_loaded(boot_loader, cache_class_name(klass));
    if (!holder || holder->state != CLASS_INITIALIZED) return NULL;
    const Field *field = class_declared_field(holder, SYMBOL("cache"), NULL);
    return field ? object_get_ref(class_mirror(holder), field->offset) : NULL;
}

Object *box_find_cached(const Class *klass, int64_t value) {
    const Object *cache = box_cache(klass);
    const uint64_t index = (uint64_t)value - box_least_cached(klass);
    return cache && index < (uint64_t)array_length(cache) ? array_get_ref(cache, (int32_t)index) : NULL;
}
