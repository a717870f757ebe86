// The memory of class metadata: arenas whose chunks come from a buddy allocator.
//
// A chunk's size is a power of two, and its offset in the area a multiple of that size. A freed chunk merges with its
// buddy, the other half of the next size up, so what many small arenas leave behind can serve a large one. Free chunks
// are zero apart from their list links. What has never been used lies past `frontier` and is in no list, so that its
// pages stay untouched.
#include "runtime/classes/method_area.h"

#include "base/flags.h"
#include "base/huge_pages.h"

#include <pthread.h>
#include <string.h>

#define LOWEST_ADDRESS (256 * MIB)
#define ADDRESS_LIMIT (2 * GIB)

enum {
    SMALLEST_ORDER = 9,
    LARGEST_GROWTH_ORDER = 16, // Larger chunks are only for larger requests.
    SMALLEST_AREA_ORDER = 26,
#if __has_feature(address_sanitizer)
    AREA_ORDER = 27, // The heap must fit below 2 GiB too.
#else
    AREA_ORDER = 30,
#endif
};

typedef struct Chunk {
    struct Chunk *next;
    union {
        struct Chunk **link; // What points to a free chunk.
        size_t order;        // Of a chunk in use.
    };
} Chunk;

struct MetaArena {
    Chunk *chunks;
    char *top, *end;
    size_t used;
};

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static char *area;
static size_t area_order, frontier;
static Chunk *free_chunks[AREA_ORDER + 1];
static uint8_t *free_orders; // For each smallest piece of the area, the order of the free chunk that starts there.
static size_t used_bytes, committed_bytes;

static size_t size_of(size_t order) {
    return (size_t)1 << order;
}

static uint8_t *free_order_at(const Chunk *chunk) {
    return &free_orders[((const char *)chunk - area) >> SMALLEST_ORDER];
}

static Chunk *buddy_of(const Chunk *chunk, size_t order) {
    return (Chunk *)(area + (((const char *)chunk - area) ^ size_of(order)));
}

static void list_chunk(Chunk *chunk, size_t order) {
    *chunk = (Chunk){free_chunks[order], .link = &free_chunks[order]};
    if (chunk->next) chunk->next->link = &chunk->next;
    free_chunks[order] = chunk;
    *free_order_at(chunk) = (uint8_t)order;
}

static void unlist_chunk(Chunk *chunk) {
    *chunk->link = chunk->next;
    if (chunk->next) chunk->next->link = chunk->link;
    *chunk = (Chunk){0};
    *free_order_at(chunk) = 0;
}

static Chunk *advance_frontier(size_t order) {
    if (align_up(frontier, size_of(order)) + size_of(order) > size_of(area_order))
        fatal("the method area has no room for %zu more bytes", size_of(order));
    size_t prepared = align_up(frontier, HUGE_PAGE_BYTES);
    for (size_t skipped; (skipped = frontier & -frontier & (size_of(order) - 1)); frontier += skipped)
        list_chunk((Chunk *)(area + frontier), __builtin_ctzl(skipped));
    Chunk *chunk = (Chunk *)(area + frontier);
    frontier += size_of(order);
    if (frontier > prepared) huge_pages_prepare(area + prepared, align_up(frontier - prepared, HUGE_PAGE_BYTES));
    return chunk;
}

static Chunk *take_chunk(size_t order) {
    size_t found = order;
    while (found <= area_order && !free_chunks[found]) found++;
    Chunk *chunk;
    if (found <= area_order) {
        chunk = free_chunks[found];
        unlist_chunk(chunk);
    } else {
        found = MAX(order, LARGEST_GROWTH_ORDER);
        chunk = advance_frontier(found);
    }
    while (found-- > order) list_chunk(buddy_of(chunk, found), found);
    chunk->order = order;
    committed_bytes += size_of(order);
    return chunk;
}

static void release_chunk(Chunk *chunk) {
    size_t order = chunk->order;
    committed_bytes -= size_of(order);
    if (order >= LARGEST_GROWTH_ORDER) {
        pages_discard(chunk, size_of(order));
    } else {
        memset(chunk, 0, size_of(order));
    }
    for (; order < area_order && *free_order_at(buddy_of(chunk, order)) == order; order++) {
        Chunk *buddy = buddy_of(chunk, order);
        unlist_chunk(buddy);
        chunk = MIN(chunk, buddy);
    }
    list_chunk(chunk, order);
}

bool method_area_initialize(void) {
    for (area_order = AREA_ORDER; area_order >= SMALLEST_AREA_ORDER; area_order--) {
        area = pages_reserve_low(size_of(area_order), LOWEST_ADDRESS, ADDRESS_LIMIT);
        if (area) break;
    }
    if (!area || !pages_commit(area, size_of(area_order))) return false;
    free_orders = pages_allocate(size_of(area_order - SMALLEST_ORDER));
    huge_pages_prefer(area, size_of(area_order));
    return free_orders != NULL;
}

MetaArena *meta_arena_new(void) {
    pthread_mutex_lock(&lock);
    Chunk *chunk = take_chunk(SMALLEST_ORDER);
    pthread_mutex_unlock(&lock);
    MetaArena *arena = (MetaArena *)(chunk + 1);
    *arena = (MetaArena){chunk, (char *)(arena + 1), (char *)chunk + size_of(SMALLEST_ORDER)};
    return arena;
}

void meta_arena_free(MetaArena *arena) {
    pthread_mutex_lock(&lock);
    used_bytes -= arena->used;
    for (Chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        release_chunk(chunk);
    }
    pthread_mutex_unlock(&lock);
}

// Chunks grow with the arena, so that the unused end of the last one is a small share of it.
static void *allocate_in_new_chunk(MetaArena *arena, size_t size) {
    size_t wanted = MAX(sizeof(Chunk) + size, MIN(arena->used / 4, size_of(LARGEST_GROWTH_ORDER)));
    size_t order = SMALLEST_ORDER;
    while (size_of(order) < wanted) order++;
    Chunk *chunk = take_chunk(order);
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    char *start = (char *)(chunk + 1), *end = (char *)chunk + size_of(order);
    if (end - (start + size) > arena->end - arena->top) {
        arena->top = start + size;
        arena->end = end;
    }
    return start;
}

void *meta_allocate(MetaArena *arena, size_t size) {
    size = align_up(size, 8);
    pthread_mutex_lock(&lock);
    void *memory = arena->top;
    if (size <= (size_t)(arena->end - arena->top)) {
        arena->top += size;
    } else {
        memory = allocate_in_new_chunk(arena, size);
    }
    arena->used += size;
    used_bytes += size;
    pthread_mutex_unlock(&lock);
    return memory;
}

void *meta_copy(MetaArena *arena, const void *bytes, size_t size) {
    return size ? memcpy(meta_allocate(arena, size), bytes, size) : NULL;
}

size_t method_area_limit(void) {
    // The rest is for what running the classes adds, which cannot be refused.
    size_t most = size_of(area_order) / 4 * 3;
    return flags.MaxMetaspaceSize ? MIN(flags.MaxMetaspaceSize, most) : most;
}

MemoryUsage method_area_usage(void) {
    pthread_mutex_lock(&lock);
    MemoryUsage usage = {.used = used_bytes, .committed = committed_bytes};
    pthread_mutex_unlock(&lock);
    usage.max = MAX(method_area_limit(), usage.committed);
    return usage;
}
