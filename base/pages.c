// Reserving, committing and discarding pages.
#include "base/pages.h"

#include <errno.h>
#include <sys/mman.h>

static void *try_addresses(size_t size, uintptr_t lowest, uintptr_t limit, size_t step) {
    int options = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    // Page zero stays unmapped, so that null pointers fault.
    for (uintptr_t at = align_up(MAX(lowest, 1), HUGE_PAGE_BYTES); at < limit && size <= limit - at; at += step) {
        void *start = mmap((void *)at, size, PROT_NONE, options, -1, 0);
        if (start != MAP_FAILED) return start;
        if (errno != EEXIST) break;
    }
    return NULL;
}

// Each try is a system call, so long steps come first.
void *pages_reserve_low(size_t size, uintptr_t lowest, uintptr_t limit) {
    void *start = try_addresses(size, lowest, limit, align_up((size / 8) + 1, HUGE_PAGE_BYTES));
    return start ? start : try_addresses(size, lowest, limit, HUGE_PAGE_BYTES);
}

void *pages_allocate(size_t size) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

bool pages_commit(void *start, size_t size) {
    return mprotect(start, size, PROT_READ | PROT_WRITE) == 0;
}

bool pages_protect(void *start, size_t size) {
    return mprotect(start, size, PROT_READ) == 0;
}

void pages_discard(void *start, size_t size) {
    CHECK(madvise(start, size, MADV_DONTNEED) == 0);
}

void pages_release(void *start, size_t size) {
    CHECK(munmap(start, size) == 0);
}

void pages_populate(void *start, size_t size) {
    uintptr_t first = align_up((uintptr_t)start, PAGE_BYTES), end = ((uintptr_t)start + size) & ~(PAGE_BYTES - 1);
    if (first < end) (void)madvise((void *)first, end - first, MADV_POPULATE_WRITE);
}
