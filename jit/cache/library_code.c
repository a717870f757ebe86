// Reads and writes the file of the library's code, which has a key before each SavedCode.
#include "jit/cache/library_code.h"

#include "base/cache.h"
#include "base/events.h"
#include "runtime/classes/fingerprint.h"
#include "runtime/classes/loader.h"

#include <pthread.h>

#define PURPOSE "code"

static Map codes;

static uint64_t key_of(const Method *method, int osr_bci) {
    const uint64_t fingerprint = method->holder->loader == boot_loader ? method_fingerprint(method) : 0;
    return fingerprint ? fingerprint + (2 * (uint64_t)osr_bci) : 0;
}

static void read_file(void) {
    const CacheBytes file = cache_read(CACHE_BOOT, PURPOSE);
    for (size_t offset = 0; offset < file.size;) {
        const uint64_t *key = (const uint64_t *)((const char *)file.bytes + offset);
        const SavedCode *saved = (const SavedCode *)(key + 1);
        map_insert(&codes, *key)->pointer = (void *)saved;
        offset += sizeof *key + saved->size;
    }
    if (file.bytes) events_cache((CacheEvent){"load", "library code", .count = codes.count, .bytes = file.size});
}

const SavedCode *library_code_find(const Method *method, int osr_bci) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const uint64_t key = key_of(method, osr_bci);
    if (!key) return NULL;
    pthread_once(&once, read_file);
    const MapEntry *entry = map_find(&codes, key);
    return entry ? entry->pointer : NULL;
}

void library_code_offer(const Method *method, const SavedCode *saved) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const uint64_t key = key_of(method, saved->osr_bci);
    pthread_mutex_lock(&lock);
    if (key) map_insert(&codes, key)->pointer = (void *)saved;
    pthread_mutex_unlock(&lock);
}

void library_code_write(void) {
    VEC(CacheBytes) parts = {0};
    MAP_EACH (entry, &codes) {
        const SavedCode *saved = entry->pointer;
        vec_push(&parts, (CacheBytes){&entry->key, sizeof entry->key});
        vec_push(&parts, (CacheBytes){saved, saved->size});
    }
    cache_write(CACHE_BOOT, PURPOSE, parts.items, parts.count);
    vec_free(&parts);
}
