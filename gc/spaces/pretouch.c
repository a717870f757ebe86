// Where fresh pages are slow, as in a virtual machine whose host takes free memory back, waiting for them can cost a
// growing program more than its collections do. A thread that lives while there are requests does that waiting.
//
// Each range is touched from its far end, so the thread seldom waits for the same page as one that fills the space.
// If it falls behind with the pages that the next collection needs, the threads that allocate take a share. They then
// wait for a page at a time, instead of the whole world waiting for all of them.
#include "gc/spaces/pretouch.h"

#include "base/counters.h"
#include "base/pages.h"
#include "base/plain_thread.h"

// The pause that fewer pages than this would cause is not worth the risk of getting them in vain.
#define FEWEST_PACED_PAGES 4
// A thread cannot reach a safepoint while it waits for a page.
#define MOST_PACING_NANOS 1000000

typedef struct {
    const Space *space;
    char *lowest, *highest; // What is still to be touched.
    int touching;           // How many threads are waiting for one of its pages.
} Request;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t page_arrived = PTHREAD_COND_INITIALIZER;
static bool is_running;
// The world waits for the pages of the first three, so they come first.
static Request requests[] = {{&heap.survivors[0]}, {&heap.survivors[1]}, {&heap.old}, {&heap.eden}};
#define PAUSE_REQUESTS 3
// How many pages those lacked after the last collection, until they are met.
static atomic_size_t paced_pages;

static Request *request_for(const Space *space) {
    Request *request = requests;
    while (request->space != space) request++;
    return request;
}

static size_t missing_pages(const Request *request) {
    const char *lowest = MAX(request->lowest, request->space->prepared);
    return request->highest > lowest ? (size_t)(request->highest - lowest) / HUGE_PAGE_BYTES : 0;
}

static size_t pages_missing_for_pause(void) {
    size_t pages = 0;
    for (int i = 0; i < PAUSE_REQUESTS; i++) pages += missing_pages(&requests[i]);
    return pages;
}

// The caller holds the lock, which is released meanwhile. Returns false if there is no page to touch.
static bool touch_next_page(void) {
    for (Request *request = requests; request < requests + COUNT_OF(requests); request++) {
        if (!missing_pages(request)) continue;
        char *page = request->highest -= HUGE_PAGE_BYTES;
        request->touching++;
        pthread_mutex_unlock(&lock);
        pages_populate(page, HUGE_PAGE_BYTES);
        COUNT("pages.pretouched");
        pthread_mutex_lock(&lock);
        request->touching--;
        pthread_cond_broadcast(&page_arrived);
        return true;
    }
    return false;
}

static void *touch_pages(void *unused) {
    pthread_setname_np(pthread_self(), "Page toucher");
    pthread_mutex_lock(&lock);
    while (touch_next_page()) continue;
    is_running = false;
    pthread_mutex_unlock(&lock);
    return NULL;
}

static bool is_behind(void) {
    size_t missing = pages_missing_for_pause(), capacity = space_capacity(&heap.eden);
    if (!missing) paced_pages = 0;
    return missing > paced_pages * (capacity - space_used(&heap.eden)) / capacity;
}

void pretouch_keep_pace(void) {
    if (LIKELY(paced_pages < FEWEST_PACED_PAGES)) return;
    int64_t deadline = clock_nanos() + MOST_PACING_NANOS;
    pthread_mutex_lock(&lock);
    while (is_behind() && touch_next_page() && clock_nanos() < deadline) continue;
    pthread_mutex_unlock(&lock);
}

void pretouch_request(Space *space, size_t bytes) {
    char *end = space->start + ((bytes + (HUGE_PAGE_BYTES / 2)) & ~(HUGE_PAGE_BYTES - 1));
    if (end <= MAX(space->pretouched, space->prepared)) return;
    pthread_mutex_lock(&lock);
    Request *request = request_for(space);
    if (!missing_pages(request) || space->pretouched < request->lowest) request->lowest = space->pretouched;
    request->highest = space->pretouched = end;
    paced_pages = pages_missing_for_pause();
    pthread_t toucher;
    if (!is_running && plain_thread_start(&toucher, touch_pages, NULL)) {
        pthread_detach(toucher);
        is_running = true;
    }
    pthread_mutex_unlock(&lock);
}

void pretouch_withdraw(Space *space, char *kept) {
    if (space->pretouched <= kept) return;
    space->pretouched = kept;
    pthread_mutex_lock(&lock);
    Request *request = request_for(space);
    request->highest = NULL;
    while (request->touching) pthread_cond_wait(&page_arrived, &lock);
    pthread_mutex_unlock(&lock);
}

void pretouch_suspend(void) {
    pthread_mutex_lock(&lock);
}

void pretouch_resume(void) {
    pthread_mutex_unlock(&lock);
}

bool pretouch_is_done(const Space *space) {
    pthread_mutex_lock(&lock);
    bool is_done = !is_running || !missing_pages(request_for(space));
    pthread_mutex_unlock(&lock);
    return is_done;
}
