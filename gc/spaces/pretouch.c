// Where fresh pages are slow, as in a virtual machine whose host takes free memory back, waiting for them can cost a
// growing program more than its collections do. A thread that lives while there are requests does that waiting.
//
// Each range is touched from its far end, so the thread seldom waits for the same page as one that fills the space.
#include "gc/spaces/pretouch.h"

#include "base/counters.h"
#include "base/pages.h"
#include "base/plain_thread.h"

typedef struct {
    const Space *space;
    char *lowest, *highest; // What is still to be touched.
} Request;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_running;
// The world waits for the pages of the first three, so they come first.
static Request requests[] = {{&heap.survivors[0]}, {&heap.survivors[1]}, {&heap.old}, {&heap.eden}};

static Request *request_for(const Space *space) {
    Request *request = requests;
    while (request->space != space) request++;
    return request;
}

static bool is_met(const Request *request) {
    return request->highest <= MAX(request->lowest, request->space->prepared);
}

static char *next_page(void) {
    pthread_mutex_lock(&lock);
    char *page = NULL;
    for (Request *request = requests; request < requests + COUNT_OF(requests) && !page; request++)
        if (!is_met(request)) page = request->highest -= HUGE_PAGE_BYTES;
    is_running = page;
    pthread_mutex_unlock(&lock);
    return page;
}

static void *touch_pages(void *unused) {
    pthread_setname_np(pthread_self(), "Page toucher");
    for (char *page; (page = next_page());) {
        pages_populate(page, HUGE_PAGE_BYTES);
        COUNT("pages.pretouched");
    }
    return NULL;
}

void pretouch_request(Space *space, size_t bytes) {
    char *end = space->start + (bytes & ~(HUGE_PAGE_BYTES - 1));
    if (end <= MAX(space->pretouched, space->prepared)) return;
    pthread_mutex_lock(&lock);
    Request *request = request_for(space);
    if (is_met(request) || space->pretouched < request->lowest) request->lowest = space->pretouched;
    request->highest = space->pretouched = end;
    pthread_t toucher;
    if (!is_running && plain_thread_start(&toucher, touch_pages, NULL)) {
        pthread_detach(toucher);
        is_running = true;
    }
    pthread_mutex_unlock(&lock);
}

bool pretouch_is_done(const Space *space) {
    pthread_mutex_lock(&lock);
    bool is_done = !is_running || is_met(request_for(space));
    pthread_mutex_unlock(&lock);
    return is_done;
}
