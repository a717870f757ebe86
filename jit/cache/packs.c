// Reads and writes the packs of code. Each is its stamp and then one SavedCode after another.
#include "jit/cache/packs.h"

#include "base/cache.h"
#include "base/counters.h"
#include "base/events.h"
#include "base/flags.h"
#include "base/plain_thread.h"

#include <string.h>
#include <sys/random.h>

// Reading less takes about as long as starting a thread.
#define MIN_BYTES_FOR_THREAD (512 * KIB)
// The packs become one when the main one is no more than this many times as large.
#define MAIN_PER_RECENT 4

static const char *const purposes[PACK_FILE_COUNT] = {[PACK_MAIN] = "code", [PACK_RECENT] = "recent"};
static PackLabel expected[PACK_FILE_COUNT];
static const char *_Atomic contents[PACK_FILE_COUNT];
static pthread_t reader;
static bool has_reader;

static void *read_packs(void *unused) {
    for (PackId pack = 0; pack < PACK_FILE_COUNT; pack++) {
        const int64_t start = clock_nanos();
        const CacheBytes file = expected[pack].size ? cache_read(CACHE_PROGRAM, purposes[pack]) : (CacheBytes){0};
        if (!file.bytes || file.size != expected[pack].size || *(const uint64_t *)file.bytes != expected[pack].stamp)
            continue;
        contents[pack] = file.bytes;
        events_cache((CacheEvent){"load", "code", .bytes = file.size, .nanos = clock_nanos() - start});
    }
    return NULL;
}

void packs_open(const PackLabel labels[PACK_FILE_COUNT]) {
    memcpy(expected, labels, sizeof expected);
    has_reader = flags.BackgroundCompilation && labels[PACK_MAIN].size >= MIN_BYTES_FOR_THREAD &&
                 plain_thread_start(&reader, read_packs, NULL);
    if (!has_reader) read_packs(NULL);
}

const SavedCode *packs_find(PackedCode code) {
    if (code.pack == PACK_UNWRITTEN) return (const SavedCode *)code.place;
    const char *start = contents[code.pack];
    return start ? (const SavedCode *)(start + code.place) : NULL;
}

void packs_await(void) {
    if (has_reader) pthread_join(reader, NULL);
    has_reader = false;
}

// Writes the code that is in this pack or a later one.
static PackLabel write_pack(const PackedCodeList *codes, PackId pack) {
    const int64_t start = clock_nanos();
    PackLabel label = {.size = sizeof label.stamp};
    CHECK(getrandom(&label.stamp, sizeof label.stamp, GRND_INSECURE) == sizeof label.stamp);
    VEC(CacheBytes) parts = {0};
    vec_push(&parts, (CacheBytes){&label.stamp, sizeof label.stamp});
    VEC_EACH (each, codes) {
        PackedCode *code = *each;
        if (code->pack < pack) continue;
        vec_push(&parts, (CacheBytes){packs_find(*code), code->size});
        *code = (PackedCode){pack, code->size, label.size};
        label.size += code->size;
    }
    cache_write(CACHE_PROGRAM, purposes[pack], parts.items, parts.count);
    COUNT_BY("cache.code_bytes_written", label.size);
    events_cache(
        (CacheEvent){"save", "code", .count = parts.count - 1, .bytes = label.size, .nanos = clock_nanos() - start});
    vec_free(&parts);
    return label;
}

void packs_write(const PackedCodeList *codes, PackLabel labels[PACK_FILE_COUNT]) {
    size_t bytes[PACK_UNWRITTEN + 1] = {0};
    VEC_EACH (code, codes) bytes[(*code)->pack] += (*code)->size;
    for (PackId pack = 0; pack < PACK_FILE_COUNT; pack++) labels[pack] = bytes[pack] ? expected[pack] : (PackLabel){0};
    if (!bytes[PACK_UNWRITTEN]) return;
    const bool is_small = (bytes[PACK_RECENT] + bytes[PACK_UNWRITTEN]) * MAIN_PER_RECENT < bytes[PACK_MAIN];
    const PackId pack = is_small ? PACK_RECENT : PACK_MAIN;
    labels[PACK_RECENT] = (PackLabel){0};
    labels[pack] = write_pack(codes, pack);
}
