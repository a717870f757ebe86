// Gathers events in memory, from which a thread of their own passes them to the log and the listener in batches.
#include "base/events.h"

#include "base/flags.h"
#include "base/host.h"
#include "base/plain_thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define BATCH_MICROS 50000
// A pipe that takes nothing for this long is given up, so that events do not pile up and the VM can exit.
#define MAX_STALL_MILLIS 5000

bool events_are_on, events_have_listings;

static const EventListener *listener;

static pthread_mutex_t pending_mutex = PTHREAD_MUTEX_INITIALIZER;
static Text pending;
static _Atomic bool is_closed;

// Held while a batch is passed on. It guards the rest.
static pthread_mutex_t batch_mutex = PTHREAD_MUTEX_INITIALIZER;
static Text batch;
static int log_file = -1;
static Text log_path;
static off_t log_size;

void event_open_at(Text *events, const char *kind, double uptime) {
    json_open_object(events, NULL);
    json_string(events, "event", kind);
    json_decimal(events, "t", uptime * 1e3);
}

void event_open(Text *events, const char *kind) {
    event_open_at(events, kind, clock_uptime());
}

void event_close(Text *events) {
    text_append(events, "}\n");
}

static void submit(Text *events, bool is_last) {
    if (events->length && events->bytes[events->length - 1] != '\n') event_close(events);
    pthread_mutex_lock(&pending_mutex);
    if (!is_closed) text_append_bytes(&pending, events->bytes, events->length);
    if (is_last) is_closed = true;
    pthread_mutex_unlock(&pending_mutex);
    events->length = 0;
}

void events_submit(Text *events) {
    submit(events, false);
}

void events_listen(const EventListener *new_listener) {
    listener = new_listener;
}

int events_create_output(const char *option, const char *value, Text *path) {
    for (const char *rest = value; *rest; rest++) {
        if (rest[0] == '%' && rest[1] == 'p') {
            text_printf(path, "%d", getpid());
            rest++;
        } else {
            text_append_bytes(path, rest, 1);
        }
    }
    // ext4 starts to write an emptied file to disk when it is next closed, which would hold up the VM's exit.
    const int emptied = open(text_string(path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    const int file = emptied < 0 ? -1 : open(text_string(path), O_WRONLY | O_CLOEXEC);
    if (file < 0) host_fail_to_start("Cannot write -XX:%s=%s: %m", option, text_string(path));
    close(emptied);
    return file;
}

void events_open(void) {
    if (flags.EventLog) {
        log_file = events_create_output("EventLog", flags.EventLog, &log_path);
        fcntl(log_file, F_SETFL, O_NONBLOCK);
    }
    events_are_on = flags.EventLog || listener;
    events_have_listings = listener || (events_are_on && flags.EventLogListings);
}

// Returns how much it wrote, with errno set if that is not all.
static size_t write_batch(void) {
    size_t written = 0;
    while (written < batch.length) {
        const ssize_t count = write(log_file, batch.bytes + written, batch.length - written);
        if (count >= 0) {
            written += (size_t)count;
        } else if (errno == EAGAIN) {
            if (poll(&(struct pollfd){log_file, POLLOUT}, 1, MAX_STALL_MILLIS) == 0) break;
        } else if (errno != EINTR) {
            break;
        }
    }
    return written;
}

static void give_up_log(size_t written) {
    error_printf("Warning: the event log %s ends early: %m\n", text_string(&log_path));
    const char *line_end = memrchr(batch.bytes, '\n', written);
    // This fails for a pipe, which cannot take back half a line.
    (void)!ftruncate(log_file, log_size + (line_end ? line_end + 1 - batch.bytes : 0));
    close(log_file);
    log_file = -1;
}

void events_flush(void) {
    pthread_mutex_lock(&batch_mutex);
    pthread_mutex_lock(&pending_mutex);
    const Text emptied = batch;
    batch = pending;
    pending = emptied;
    pthread_mutex_unlock(&pending_mutex);
    if (batch.length && log_file >= 0) {
        const size_t written = write_batch();
        if (written < batch.length) give_up_log(written);
        log_size += (off_t)written;
    }
    if (batch.length && listener) listener->receive(batch.bytes, batch.length);
    batch.length = 0;
    pthread_mutex_unlock(&batch_mutex);
}

static void (*before_batch)(void);

static void *run_writer(void *unused) {
    pthread_setname_np(pthread_self(), "kiln events");
    while (!is_closed) {
        events_flush();
        usleep(BATCH_MICROS);
        before_batch();
    }
    return NULL;
}

void events_start_writer(void (*tick)(void)) {
    before_batch = tick;
    pthread_t writer;
    if (!plain_thread_start(&writer, run_writer, NULL)) host_fail_to_start("Cannot start the event log's thread");
    pthread_detach(writer);
}

void events_close(Text *last) {
    submit(last, true);
    events_flush();
    if (listener) listener->finish();
}

void events_cache(CacheEvent event) {
    if (!events_are_on) return;
    SCOPED_TEXT(json);
    event_open(&json, "cache");
    json_string(&json, "action", event.action);
    json_string(&json, "kind", event.kind);
    json_string(&json, "name", event.name);
    if (event.count) json_integer(&json, "count", (int64_t)event.count);
    if (event.bytes) json_integer(&json, "bytes", (int64_t)event.bytes);
    if (event.nanos) json_millis(&json, "ms", event.nanos);
    json_string(&json, "reason", event.reason);
    events_submit(&json);
}
