// The memory of the code cache.
#include "runtime/code/code_space.h"

#include "base/flags.h"
#include "base/huge_pages.h"
#include "base/vec.h"

#include <string.h>
#include <sys/mman.h>

#define GRANULE 64
#define LOWEST_ADDRESS (16 * MIB)
#define SMALLEST_CACHE (64 * KIB)
// Both views must share the low 2 GiB with the method area. A larger request gets this much.
#define LARGEST_CACHE (256 * MIB)
// Once this much is in use, a huge page costs less than the faults that it saves.
#define BYTES_FOR_HUGE_PAGES (256 * KIB)

typedef struct {
    size_t start, end;
} Gap;

static uint8_t *writable_view, *executable_view;
static size_t capacity, used, most_used, abandoned;
static uint32_t *owners; // For each granule of instructions.
static VEC(Gap) gaps;    // In order, and never adjacent.

const char *code_space_initialize(size_t size) {
    if (size < SMALLEST_CACHE) return "Invalid ReservedCodeCacheSize: it must be at least 64K";
    capacity = align_up(MIN(size, LARGEST_CACHE), PAGE_BYTES);
    writable_view = pages_reserve_low(capacity, LOWEST_ADDRESS, 2 * GIB);
    executable_view = pages_reserve_low(capacity, LOWEST_ADDRESS, 2 * GIB);
    const int sharing = MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
    if (!writable_view || !executable_view ||
        mmap(writable_view, capacity, PROT_READ | PROT_WRITE, sharing, -1, 0) == MAP_FAILED ||
        mremap(writable_view, 0, capacity, MREMAP_MAYMOVE | MREMAP_FIXED, executable_view) == MAP_FAILED ||
        mprotect(executable_view, capacity, PROT_READ | PROT_EXEC) != 0)
        return "Could not reserve enough space for the code cache";
    owners = memory_zeroed(capacity / GRANULE * sizeof *owners);
    vec_push(&gaps, (Gap){0, capacity});
    return NULL;
}

static void set_owner(size_t start, size_t size, const void *block) {
    for (size_t i = start / GRANULE; i < (start + size) / GRANULE; i++) owners[i] = (uint32_t)(uintptr_t)block;
}

static void remove_gap(uint32_t index) {
    memmove(&gaps.items[index], &gaps.items[index + 1], (--gaps.count - index) * sizeof(Gap));
}

static void make_huge(size_t start, size_t size) {
    static bool is_huge[LARGEST_CACHE / HUGE_PAGE_BYTES];
    for (size_t page = start / HUGE_PAGE_BYTES; page * HUGE_PAGE_BYTES < start + size; page++) {
        if (is_huge[page] || (page + 1) * HUGE_PAGE_BYTES > capacity) continue;
        huge_pages_prepare_shared((char *)writable_view + (page * HUGE_PAGE_BYTES));
        is_huge[page] = true;
    }
}

// Takes from the lowest gap that has room, or from the end of the highest. Returns NULL if none has.
static uint8_t *take(size_t size, bool from_top) {
    size = align_up(size, GRANULE);
    for (uint32_t tried = 0; tried < gaps.count; tried++) {
        const uint32_t index = from_top ? gaps.count - 1 - tried : tried;
        Gap *gap = &gaps.items[index];
        if (gap->end - gap->start < size) continue;
        const size_t start = from_top ? gap->end - size : gap->start;
        *gap = from_top ? (Gap){gap->start, start} : (Gap){start + size, gap->end};
        if (gap->start == gap->end) remove_gap(index);
        used += size;
        most_used = MAX(most_used, used);
        if (used >= BYTES_FOR_HUGE_PAGES) make_huge(start, size);
        return writable_view + start;
    }
    return NULL;
}

void *code_space_allocate_tables(size_t size) {
    uint8_t *block = take(size, true);
    return block ? memset(block, 0, size) : NULL;
}

const uint8_t *code_space_allocate_instructions(size_t size, const void *owner) {
    const uint8_t *block = take(size, false);
    if (!block) return NULL;
    set_owner(block - writable_view, align_up(size, GRANULE), owner);
    return executable_view + (block - writable_view);
}

void code_space_free(void *block, size_t size) {
    size = align_up(size, GRANULE);
    Gap freed = {.start = (uint8_t *)block - writable_view};
    freed.end = freed.start + size;
    used -= size;
    if (owners[freed.start / GRANULE]) {
        set_owner(freed.start, size, NULL);
        // perf has one name for an address, so instructions get fresh ones while there are plenty.
        if (flags.WritePerfMap && abandoned + size <= capacity / 4) {
            abandoned += size;
            return;
        }
    }
    uint32_t place = 0;
    while (place < gaps.count && gaps.items[place].end < freed.start) place++;
    while (place < gaps.count && gaps.items[place].start <= freed.end) {
        freed = (Gap){MIN(freed.start, gaps.items[place].start), MAX(freed.end, gaps.items[place].end)};
        remove_gap(place);
    }
    vec_reserve(&gaps, gaps.count + 1);
    memmove(&gaps.items[place + 1], &gaps.items[place], (gaps.count++ - place) * sizeof(Gap));
    gaps.items[place] = freed;
}

uint8_t *code_space_writable(const void *executable) {
    return writable_view + ((const uint8_t *)executable - executable_view);
}

void *code_space_owner(const void *executable) {
    const uintptr_t offset = (uintptr_t)executable - (uintptr_t)executable_view;
    return offset < capacity ? (void *)(uintptr_t)owners[offset / GRANULE] : NULL;
}

MemoryUsage code_space_usage(void) {
    return (MemoryUsage){.used = used, .committed = align_up(most_used, PAGE_BYTES), .max = capacity};
}
