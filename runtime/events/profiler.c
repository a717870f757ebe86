// Gives each thread a timer on its own processor time, and a ring in which the timer's signal leaves samples.
//
// The kernel raises such a signal only as the thread returns to user mode, so it never interrupts a system call.
#include "runtime/events/profiler.h"

#include "base/events.h"
#include "base/flags.h"
#include "runtime/events/capture.h"
#include "runtime/threads/thread.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// Holds the deepest stacks of a drain's interval at 1,000 samples a second.
#define RING_BYTES (512 * KIB)
// Equal samples share an event if they are within this part of the run's length.
#define MERGED_SHARE 0.01
// The class library takes one of the highest real-time signals, and programs mostly take the lowest.
#define FIRST_CHOICE_OF_SIGNAL (SIGRTMAX - 6)

// A sample starts inside the ring, and may run on past its end. Both counts only grow.
typedef struct {
    char *ring;
    _Atomic uint64_t written, drained;
    int64_t last_nanos;
    timer_t timer;
    // threads_lock guards these.
    uint32_t id; // From its first sample on.
    char *name;
    bool is_name_reported;
} Probe;

static int sample_signal;
static VEC(Probe *) probes; // Guarded by threads_lock.
static _Atomic uint64_t lost_samples;
static _Thread_local Probe *own_probe __attribute__((tls_model("initial-exec")));

static Capture *capture_at(const Probe *probe, uint64_t position) {
    return (Capture *)(probe->ring + (position % RING_BYTES));
}

static void take_sample(int number, siginfo_t *info, void *context) {
    Probe *probe = own_probe;
    if (!probe || info->si_code != SI_TIMER) return;
    if (probe->written - probe->drained + capture_size(MAX_CAPTURED_FRAMES) > RING_BYTES) {
        lost_samples++;
        return;
    }
    const int saved_errno = errno;
    Capture *capture = capture_at(probe, probe->written);
    capture_thread(capture, context);
    const int64_t now = clock_thread_nanos();
    capture->nanos = now - probe->last_nanos;
    capture->uptime = clock_uptime();
    probe->last_nanos = now;
    probe->written += capture_size(capture->frame_count);
    errno = saved_errno;
}

void profiler_start(void) {
    if (!events_are_on || flags.SampleInterval <= 0) return;
    for (int number = FIRST_CHOICE_OF_SIGNAL; number >= SIGRTMIN && !sample_signal; number--) {
        struct sigaction old, action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
        if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL && sigaction(number, &action, NULL) == 0)
            sample_signal = number;
    }
}

void profiler_add_thread(void) {
    if (LIKELY(!sample_signal)) return;
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sample_signal, ._sigev_un._tid = gettid()};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) return;
    Probe *probe = memory_zeroed(sizeof *probe);
    probe->ring = memory_resize(NULL, RING_BYTES + capture_size(MAX_CAPTURED_FRAMES));
    probe->timer = timer;
    probe->last_nanos = clock_thread_nanos();
    probe->name = memory_copy_string(thread_current()->name ?: "unnamed");
    threads_lock();
    vec_push(&probes, probe);
    threads_unlock();
    own_probe = probe;

    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, sample_signal);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    const struct timespec interval = {flags.SampleInterval / 1000, flags.SampleInterval % 1000 * 1000000};
    timer_settime(timer, 0, &(struct itimerspec){interval, interval}, NULL);
}

void profiler_name_thread(const char *name) {
    Probe *probe = own_probe;
    if (LIKELY(!probe)) return;
    threads_lock();
    free(probe->name);
    probe->name = memory_copy_string(name);
    probe->is_name_reported = false;
    threads_unlock();
}

static void report_thread(Probe *probe) {
    static uint32_t last_id;
    if (!probe->id) probe->id = ++last_id;
    probe->is_name_reported = true;
    SCOPED_TEXT(json);
    event_open(&json, "thread");
    json_integer(&json, "id", probe->id);
    json_string(&json, "name", probe->name);
    events_submit(&json);
}

static bool can_merge(const Capture *first, const Capture *later) {
    return later->uptime - first->uptime <= MERGED_SHARE * first->uptime && first->state == later->state &&
           (first->offset == later->offset || !events_have_listings) && first->frame_count == later->frame_count &&
           memcmp(first->frames, later->frames, first->frame_count * sizeof(CapturedFrame)) == 0;
}

// A sample that has been merged into an earlier one is left with no time.
static void drain(Probe *probe) {
    const uint64_t end = probe->written;
    if (probe->drained != end && !probe->is_name_reported) report_thread(probe);
    for (uint64_t position = probe->drained; position < end;) {
        Capture *first = capture_at(probe, position);
        position += capture_size(first->frame_count);
        if (!first->nanos) continue;
        uint32_t count = 1;
        double last_uptime = first->uptime;
        for (uint64_t other = position; other < end; other += capture_size(capture_at(probe, other)->frame_count)) {
            Capture *later = capture_at(probe, other);
            if (!later->nanos || !can_merge(first, later)) continue;
            count++;
            first->nanos += later->nanos;
            later->nanos = 0;
            last_uptime = later->uptime;
        }
        first->uptime = last_uptime;
        capture_report(first, probe->id, count);
    }
    probe->drained = end;
}

void profiler_drain(void) {
    if (LIKELY(!sample_signal)) return;
    threads_lock();
    VEC_EACH (probe, &probes) drain(*probe);
    threads_unlock();
}

void profiler_remove_thread(void) {
    Probe *probe = own_probe;
    if (LIKELY(!probe)) return;
    own_probe = NULL;
    timer_delete(probe->timer);
    threads_lock();
    drain(probe);
    uint32_t index = 0;
    while (probes.items[index] != probe) index++;
    vec_remove_unordered(&probes, index);
    threads_unlock();
    free(probe->name);
    free(probe->ring);
    free(probe);
}

uint64_t profiler_lost_samples(void) {
    return lost_samples;
}
