// The stream of events that docs/event-log.md describes, on its way to the log and to a listener.
//
// Any thread may submit events, in any state, but not from a signal handler. Submitting never waits for a file.
#pragma once

#include "base/json.h"

#define EVENT_FORMAT_VERSION 1

// Whether anything takes events, and whether it wants listings too. Both are settled before the runtime starts.
extern bool events_are_on, events_have_listings;

// One text may hold several events, which then stay together.
void event_open(Text *events, const char *kind);
// For an event that happened earlier, at this clock_uptime.
void event_open_at(Text *events, const char *kind, double uptime);
void event_close(Text *events);
// Closes the last event if it is open, hands them all over, and empties the text.
void events_submit(Text *events);

typedef struct {
    // Gets every event of the run in the log's order, as whole lines. Calls come from any thread, but one at a time.
    void (*receive)(const char *lines, size_t length);
    // Called once after the `exit` event, by the thread that ends the VM, with the world stopped.
    void (*finish)(void);
} EventListener;

// Turns on events and listings. It must be called before events_open.
void events_listen(const EventListener *listener);

// Creates the file that an output option names, with the process's id for "%p". Returns its descriptor, or
// ends the process with a message. `path` receives the name.
int events_create_output(const char *option, const char *value, Text *path);

// Opens the log if the flags ask for one. Events are kept from then on.
void events_open(void);
// Starts the thread that passes them on. It calls `tick` before each batch.
void events_start_writer(void (*tick)(void));
// Passes on what has been submitted.
void events_flush(void);
// Passes on the last events, which it takes from `last`, and tells the listener. Later ones are dropped.
void events_close(Text *last);

// The fields of a `cache` event. Those that are zero or NULL are left out.
typedef struct {
    const char *action; // "load", "save", "miss" or "reject".
    const char *kind;   // Such as "classes" or "code".
    const char *name, *reason;
    uint64_t count, bytes;
    int64_t nanos;
} CacheEvent;

// Does nothing unless events are on.
void events_cache(CacheEvent event);
