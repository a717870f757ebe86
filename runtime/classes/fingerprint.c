// Gives classes their fingerprints, and finds them by those.
#include "runtime/classes/fingerprint.h"

#include "base/map.h"
#include "runtime/classes/image.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"

#include <pthread.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// A program that defines one class over and over must not pay for all the earlier ones each time.
#define MAX_TWINS 200

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static Map classes;

static uint64_t combine(uint64_t hash, uint64_t value) {
    return XXH3_64bits((const uint64_t[]){hash, value}, 2 * sizeof hash) | 1;
}

uint64_t fingerprint_hash_contents(const uint8_t *bytes, size_t length, const Symbol *own_name, bool is_hidden) {
    // Runs share nothing unless they have the same image.
    if (image_contains(bytes)) return XXH3_64bits(own_name->text, own_name->length);
    // The library numbers lambda classes in the order in which they happen to be needed.
    const bool is_lambda = is_hidden && strstr(own_name->text, "$$Lambda");
    const uint8_t *name = is_lambda ? memmem(bytes, length, own_name->text, own_name->length) : NULL;
    if (!name || name < bytes + sizeof(uint16_t) || read_u16(name - sizeof(uint16_t)) != own_name->length)
        return XXH3_64bits(bytes, length);
    const uint8_t *rest = name + own_name->length;
    return combine(XXH3_64bits(bytes, name - sizeof(uint16_t) - bytes), XXH3_64bits(rest, bytes + length - rest));
}

static uint64_t traits_of(const Class *klass) {
    const bool traits[] = {klass->loader == boot_loader, loader_is_privileged(klass->loader), klass->is_hidden,
                           klass->is_local, klass->layout.unloadable};
    uint64_t bits = klass->type;
    for (size_t i = 0; i < COUNT_OF(traits); i++) bits = bits << 1 | traits[i];
    // Whoever defines a hidden class decides whether its annotations count.
    for (uint32_t i = 0; klass->is_hidden && i < klass->method_count; i++)
        bits = combine(bits, klass->methods[i].hints);
    for (uint32_t i = 0; klass->is_hidden && i < klass->field_count; i++) bits = combine(bits, klass->fields[i].hints);
    return bits;
}

static uint64_t combine_with_class(uint64_t hash, const Class *other) {
    return hash && other->fingerprint ? combine(hash, other->fingerprint) : 0;
}

static uint64_t hash_shape(const Class *klass) {
    uint64_t hash = combine(klass->content_hash, traits_of(klass));
    if (class_is_array(klass)) return combine_with_class(hash, klass->component);
    if (klass->super) hash = combine_with_class(hash, klass->super);
    for (uint32_t i = 0; i < klass->interface_count; i++) hash = combine_with_class(hash, klass->interfaces[i]);
    // This decides which methods are overridden.
    for (const Class *super = klass->super; hash && super; super = super->super)
        hash = combine(hash, class_same_package(klass, super));
    return hash;
}

void fingerprint_assign(Class *klass) {
    klass->id = (uint32_t)(combine(class_is_array(klass) ? klass->component->id : klass->content_hash, 0) >> 32);
    klass->fingerprint = 0;
    uint64_t candidate = hash_shape(klass);
    pthread_mutex_lock(&lock);
    for (int twin = 1; candidate && !klass->fingerprint && twin <= MAX_TWINS; twin++) {
        MapEntry *entry = map_insert(&classes, candidate);
        if (entry->pointer) {
            candidate = combine(candidate, twin);
        } else {
            entry->pointer = klass;
            klass->fingerprint = candidate;
        }
    }
    pthread_mutex_unlock(&lock);
}

void fingerprint_release(const Class *klass) {
    pthread_mutex_lock(&lock);
    if (klass->fingerprint) map_remove(&classes, klass->fingerprint);
    pthread_mutex_unlock(&lock);
}

Class *fingerprint_find(uint64_t fingerprint) {
    pthread_mutex_lock(&lock);
    const MapEntry *entry = map_find(&classes, fingerprint);
    Class *klass = entry ? entry->pointer : NULL;
    if (klass && !klass->is_published) klass = NULL;
    pthread_mutex_unlock(&lock);
    return klass;
}

uint64_t method_fingerprint(const Method *method) {
    const Class *holder = method->holder;
    const size_t index = ((uintptr_t)method - (uintptr_t)holder->methods) / sizeof(Method);
    return holder->fingerprint && index < holder->method_count ? combine(holder->fingerprint, index) : 0;
}
