// Chooses between huge and small pages by what a huge one costs now.
//
// A huge page is normally ten times cheaper to get than its small ones, and a little faster to use. But the kernel may
// first have to compact memory, and in a virtual machine it has often given its free huge pages back to the host. Each
// then takes milliseconds, while small pages are still at hand. So each new huge page is timed, and after a slow one
// the next parts get small pages, up to a budget. If the program turns out to run for long, a thread makes them huge,
// quickly while a core is idle and slowly otherwise.
#include "base/huge_pages.h"

#include "base/counters.h"
#include "base/plain_thread.h"

#include <linux/mman.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// More than the small pages of the same size take.
#define SLOW_PAGE_NANOS 1000000
// Beyond this many, small pages come from the same slow supply.
#define MOST_DEFERRED_PAGES 128
// A larger request may be for an array that stays mostly untouched.
#define MOST_TOUCHED_PAGES 16
// The caller cannot reach a safepoint meanwhile.
#define MOST_TOUCHING_NANOS 2000000
// Every run fills its first pages. A short one barely uses the next few, and one slow page would double its time.
#define FILLED_PAGES 2
#define BARELY_USED_PAGES 4
#define MICROS_BEFORE_MERGING 800000
#define MICROS_BETWEEN_MERGES 5000
#define MICROS_WITHOUT_IDLE_CORE 200000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int64_t mib_nanos;
static atomic_bool is_slow;
static bool is_merging;
static char *deferred[MOST_DEFERRED_PAGES];
static size_t prepared_count, deferred_count, merged_count;

void huge_pages_prefer(void *start, size_t size) {
    (void)madvise(start, size, MADV_HUGEPAGE);
}

// Time in which the thread does not run is no fault of the page's.
static void touch(char *page) {
    int64_t start = clock_thread_nanos();
    pages_populate(page, is_slow ? HUGE_PAGE_BYTES : PAGE_BYTES);
    int64_t nanos = clock_thread_nanos() - start;
    if (nanos > SLOW_PAGE_NANOS) is_slow = true;
    mib_nanos += ((nanos / (int64_t)(HUGE_PAGE_BYTES / MIB)) - mib_nanos) / 8;
}

static char *next_to_merge(void) {
    pthread_mutex_lock(&lock);
    is_merging = merged_count < deferred_count;
    char *page = is_merging ? deferred[merged_count++] : NULL;
    pthread_mutex_unlock(&lock);
    return page;
}

static bool is_a_core_idle(void) {
    FILE *file = fopen("/proc/loadavg", "re");
    if (!file) return false;
    char line[128];
    char *slash = fgets(line, sizeof line, file) ? strchr(line, '/') : NULL;
    (void)fclose(file);
    // The number before the slash counts the threads that can run, this one included.
    const char *count = slash ? memrchr(line, ' ', (size_t)(slash - line)) : NULL;
    return count && strtol(count, NULL, 10) <= sysconf(_SC_NPROCESSORS_ONLN);
}

// The program cannot use a page while it is merged. So the slow part is done first, on a spare page, which the kernel
// hands out again as soon as it is freed.
static void *merge_deferred(void *unused) {
    pthread_setname_np(pthread_self(), "Page merger");
    usleep(MICROS_BEFORE_MERGING);
    char *mapping = pages_allocate(2 * HUGE_PAGE_BYTES);
    if (!mapping) return NULL;
    char *spare = (char *)align_up((uintptr_t)mapping, HUGE_PAGE_BYTES);
    huge_pages_prefer(spare, HUGE_PAGE_BYTES);
    for (char *page; (page = next_to_merge()); usleep(MICROS_BETWEEN_MERGES)) {
        if (!is_a_core_idle()) usleep(MICROS_WITHOUT_IDLE_CORE);
        huge_pages_prefer(page, HUGE_PAGE_BYTES);
        pages_populate(spare, PAGE_BYTES);
        pages_discard(spare, HUGE_PAGE_BYTES);
        if (madvise(page, HUGE_PAGE_BYTES, MADV_COLLAPSE) == 0) COUNT("pages.merged");
    }
    pages_release(mapping, 2 * HUGE_PAGE_BYTES);
    return NULL;
}

static void defer(char *page) {
    (void)madvise(page, HUGE_PAGE_BYTES, MADV_NOHUGEPAGE);
    deferred[deferred_count++] = page;
    COUNT("pages.deferred");
}

static void start_merging(void) {
    pthread_t merger;
    if (is_merging || merged_count == deferred_count || !plain_thread_start(&merger, merge_deferred, NULL)) return;
    pthread_detach(merger);
    is_merging = true;
}

static bool is_resident(char *page) {
    unsigned char state;
    return mincore(page + HUGE_PAGE_BYTES - PAGE_BYTES, PAGE_BYTES, &state) == 0 && (state & 1);
}

// Chooses the size of a page, and returns whether to touch it now.
static bool choose_size(char *page) {
    prepared_count++;
    if (prepared_count > FILLED_PAGES && prepared_count <= FILLED_PAGES + BARELY_USED_PAGES) {
        defer(page);
        return false;
    }
    if (is_slow && is_resident(page)) return false;
    if (is_slow && deferred_count < MOST_DEFERRED_PAGES) defer(page);
    start_merging();
    return true;
}

void huge_pages_prepare(char *start, size_t size) {
    const int64_t deadline = clock_nanos() + MOST_TOUCHING_NANOS;
    for (size_t i = 0; i < size / HUGE_PAGE_BYTES; i++) {
        char *page = start + (i * HUGE_PAGE_BYTES);
        pthread_mutex_lock(&lock);
        bool is_wanted = choose_size(page);
        pthread_mutex_unlock(&lock);
        if (is_wanted && i < MOST_TOUCHED_PAGES && (!i || clock_nanos() < deadline)) touch(page);
    }
}

// The kernel seldom gives shared memory huge pages by itself, but merges small ones on request.
void huge_pages_prepare_shared(char *page) {
    pthread_mutex_lock(&lock);
    if (is_slow && deferred_count < MOST_DEFERRED_PAGES) {
        defer(page);
    } else {
        pages_populate(page, PAGE_BYTES);
        (void)madvise(page, HUGE_PAGE_BYTES, MADV_COLLAPSE);
    }
    start_merging();
    pthread_mutex_unlock(&lock);
}

int64_t huge_pages_mib_nanos(void) {
    return mib_nanos;
}

bool huge_pages_are_slow(void) {
    return is_slow;
}
