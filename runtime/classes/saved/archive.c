// The archives of saved classes.
//
// A file is a hash table of its items and then a stream of segments, one for each run that added to it. A segment has
// items and symbols in the order in which that run first needed them, so a run that does the same as it, or the first
// part of that, reads few of the file's pieces. A symbol is saved in its form in memory, and joins the symbol table
// where it lies.
//
// An item never goes out of date, since its key is made from all that it depends on. It only falls out of use.
#include "runtime/classes/saved/archive.h"

#include "base/counters.h"
#include "base/events.h"
#include "base/map.h"
#include "base/text.h"

#include <pthread.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define LARGEST_STREAM (128 * MIB)
// A file is not rewritten to grow by less than this share of it.
#define LEAST_GROWTH_DIVISOR 64
// Nor by less than this without a new class: which methods the library's own threads reach differs from run to run.
#define LEAST_GROWTH_OF_METHODS (4 * KIB)
// A stream of this size is dropped by a run that has something to add and has used less than a share of it.
#define SMALLEST_DROPPED_STREAM (4 * MIB)
#define LEAST_USE_DIVISOR 8

typedef struct {
    uint32_t tag;      // The upper half of the key.
    uint32_t contents; // Where in the stream the item's header ends. Zero in an unused slot.
} Slot;

typedef struct {
    uint32_t mask, count;
    Slot slots[];
} Index;

typedef struct {
    uint64_t key;
    uint32_t size;
    uint32_t position; // Of its contents in the segment.
} ItemHeader;

typedef struct Archive {
    CacheView *view;
    const Index *index;
    size_t stream; // Its offset in the file.
    _Atomic size_t items_used, bytes_used;
} Archive;

static Archive archives[CACHE_PROGRAM + 1];
static bool is_open, is_growing;

// What this run adds.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Text segment, draft;
static uint64_t draft_key;
static bool has_new_class;
static Map added_items, added_symbols; // Their positions in the segment.

static size_t index_size(uint32_t mask) {
    return sizeof(Index) + ((mask + (size_t)1) * sizeof(Slot));
}

static void open_scope(CacheScope scope) {
    CacheView *view = cache_view(scope, ARCHIVE_PURPOSE);
    const Index *index = view ? cache_fetch(view, 0, sizeof *index) : NULL;
    if (index && cache_fetch(view, 0, index_size(index->mask)))
        archives[scope] = (Archive){view, index, index_size(index->mask)};
}

void archive_open(void) {
    open_scope(CACHE_BOOT);
    open_scope(CACHE_PROGRAM);
    // Without a boot snapshot, each program would save the same classes.
    is_growing = cache_is_rehearsing() || (archives[CACHE_BOOT].view && cache_is_on(CACHE_PROGRAM));
    is_open = is_growing || archives[CACHE_BOOT].view || archives[CACHE_PROGRAM].view;
}

bool archive_is_open(void) {
    return is_open;
}

bool archive_is_growing(void) {
    return is_growing;
}

uint64_t archive_key(uint64_t owner, ItemKind kind, uint64_t detail) {
    const uint64_t parts[] = {owner, detail};
    return XXH3_64bits_withSeed(parts, sizeof parts, kind) | 1;
}

// Reading.

// Racing threads may lose a little of a total.
static void add_roughly(_Atomic size_t *total, size_t amount) {
    atomic_store_explicit(total, atomic_load_explicit(total, memory_order_relaxed) + amount, memory_order_relaxed);
}

static bool find_in(Archive *archive, uint64_t key, ItemReader *item) {
    const Index *index = archive->index;
    const uint32_t tag = key >> 32;
    for (uint32_t i = tag; index && index->slots[i & index->mask].contents; i++) {
        if (index->slots[i & index->mask].tag != tag) continue;
        const size_t contents = archive->stream + index->slots[i & index->mask].contents;
        const ItemHeader *header = cache_fetch(archive->view, contents - sizeof *header, sizeof *header);
        if (!header || header->key != key) continue;
        *item = (ItemReader){cache_fetch(archive->view, contents, header->size), archive, contents - header->position};
        add_roughly(&archive->items_used, 1);
        add_roughly(&archive->bytes_used, header->size);
        return item->next != NULL;
    }
    return false;
}

bool archive_find(uint64_t key, ItemReader *item) {
    return find_in(&archives[CACHE_BOOT], key, item) || find_in(&archives[CACHE_PROGRAM], key, item);
}

bool item_take_symbols(ItemReader *item, const Symbol **symbols, size_t count) {
    const SavedSymbol *saved = item_take_array(item, SavedSymbol, count);
    CacheView *view = item->archive->view;
    for (size_t i = 0; i < count; i++) {
        const Symbol *symbol = cache_fetch(view, item->segment + saved[i], sizeof *symbol);
        if (!symbol || !cache_fetch(view, item->segment + saved[i], symbol_size(symbol->length))) return false;
        symbols[i] = symbol;
    }
    symbols_adopt(symbols, count);
    return true;
}

// Adding.

static void pad(Text *text, size_t alignment) {
    static const char zeros[sizeof(Symbol)];
    text_append_bytes(text, zeros, align_up(text->length, alignment) - text->length);
}

bool archive_begin(uint64_t key) {
    if (!is_growing) return false;
    pthread_mutex_lock(&lock);
    if (segment.length > LARGEST_STREAM || map_find(&added_items, key)) {
        pthread_mutex_unlock(&lock);
        return false;
    }
    draft_key = key;
    draft.length = 0;
    return true;
}

void archive_put(const void *bytes, size_t size) {
    text_append_bytes(&draft, bytes, size);
    if (size % sizeof(uint32_t)) pad(&draft, sizeof(uint32_t));
}

// Symbols are known by their text, because one may be freed and its address used again.
void archive_put_symbol(const Symbol *symbol) {
    MapEntry *entry = map_insert(&added_symbols, ((uint64_t)symbol->length + 1) << 32 | symbol->hash);
    const size_t header_size = offsetof(Symbol, text);
    if (!entry->value || memcmp(segment.bytes + entry->value, symbol->text, symbol->length) != 0) {
        text_append_bytes(&segment, &(Symbol){.hash = symbol->hash, .length = symbol->length}, header_size);
        entry->value = segment.length;
        text_append_bytes(&segment, symbol->text, symbol->length + 1);
        pad(&segment, _Alignof(Symbol));
    }
    archive_put(&(SavedSymbol){entry->value - header_size}, sizeof(SavedSymbol));
}

void archive_end(void) {
    pad(&segment, _Alignof(ItemHeader));
    const ItemHeader header = {draft_key, draft.length, segment.length + sizeof header};
    text_append_bytes(&segment, &header, sizeof header);
    text_append_bytes(&segment, draft.bytes, draft.length);
    map_insert(&added_items, draft_key)->value = header.position;
    pthread_mutex_unlock(&lock);
}

void archive_end_class(void) {
    has_new_class = true;
    archive_end();
}

// Saving.

static void index_add(Index *index, Slot slot) {
    uint32_t i = slot.tag;
    while (index->slots[i & index->mask].contents) i++;
    index->slots[i & index->mask] = slot;
    index->count++;
}

static Index *make_index(const Index *old, size_t old_stream_size) {
    const uint32_t count = added_items.count + (old ? old->count : 0);
    const uint32_t mask = UINT32_MAX >> __builtin_clz(count + (count / 2));
    Index *index = memory_zeroed(index_size(mask));
    index->mask = mask;
    for (size_t i = 0; old && i <= old->mask; i++) {
        if (old->slots[i].contents) index_add(index, old->slots[i]);
    }
    MAP_EACH (item, &added_items) index_add(index, (Slot){item->key >> 32, old_stream_size + item->value});
    return index;
}

// The file is read afresh, since running has changed its symbols. If another run has replaced it meanwhile, then that
// run has probably added the same, and otherwise the next one will.
static void write_archive(CacheScope scope) {
    const Archive *archive = &archives[scope];
    const size_t old_size = archive->view ? archive->view->size : 0;
    if (segment.length < old_size / LEAST_GROWTH_DIVISOR) return;
    if (!has_new_class && segment.length < LEAST_GROWTH_OF_METHODS) return;
    const bool is_stale = old_size > SMALLEST_DROPPED_STREAM && archive->bytes_used < old_size / LEAST_USE_DIVISOR;
    if (!is_stale && old_size + segment.length > LARGEST_STREAM) return;
    const int64_t start = clock_nanos();
    const CacheBytes old = archive->view && !is_stale ? cache_read(scope, ARCHIVE_PURPOSE) : (CacheBytes){0};
    if (old.bytes && old.size != old_size) return;
    const Index *old_index = old.bytes;
    CacheBytes stream = {0};
    if (old_index) {
        const size_t skipped = index_size(old_index->mask);
        stream = (CacheBytes){(const char *)old.bytes + skipped, old.size - skipped};
    }
    pad(&segment, _Alignof(ItemHeader));
    AUTO_FREE Index *index = make_index(old_index, stream.size);
    const CacheBytes parts[] = {{index, index_size(index->mask)}, stream, {segment.bytes, segment.length}};
    cache_write(scope, ARCHIVE_PURPOSE, parts, COUNT_OF(parts));
    events_cache((CacheEvent){"save", ARCHIVE_PURPOSE, .count = added_items.count, .bytes = segment.length,
                              .nanos = clock_nanos() - start});
}

static void report_use(const Archive *archive, const char *name) {
    if (!archive->view) return;
    events_cache(
        (CacheEvent){"load", ARCHIVE_PURPOSE, name, .count = archive->items_used, .bytes = archive->bytes_used});
}

void archive_save(void) {
    report_use(&archives[CACHE_BOOT], "boot snapshot");
    report_use(&archives[CACHE_PROGRAM], "program cache");
    pthread_mutex_lock(&lock);
    if (added_items.count) write_archive(cache_is_rehearsing() ? CACHE_BOOT : CACHE_PROGRAM);
    pthread_mutex_unlock(&lock);
}
