// The events that concern the whole run, and the periodic ones.
#include "src/boot/observing.h"

#include "base/counters.h"
#include "base/events.h"
#include "base/jdk_release.h"
#include "runtime/events/profiler.h"
#include "runtime/events/runtime_events.h"
#include "runtime/threads/thread.h"
#include "src/options/options.h"
#include "src/services/services.h"

#include <time.h>
#include <unistd.h>

// The pause between `memory` events grows with the run, to this many seconds after a minute.
#define LONGEST_MEMORY_PAUSE 1.0
#define MEMORY_PAUSE_SHARE (1.0 / 60)

void observing_open(const char *java_home) {
    events_open();
    if (!events_are_on) return;
    AUTO_FREE char *directory = getcwd(NULL, 0);
    SCOPED_TEXT(version);
    SCOPED_TEXT(json);
    event_open(&json, "start");
    json_string(&json, "format", "kiln-events");
    json_integer(&json, "version", EVENT_FORMAT_VERSION);
    json_string(&json, "kiln", KILN_VERSION);
    json_integer(&json, "pid", getpid());
    json_integer(&json, "epoch_ms", time_of_day_millis());
    json_integer(&json, "cores", processor_count());
    json_open_list(&json, "options");
    VEC_EACH (option, &options.arguments) json_string(&json, NULL, *option);
    json_close_list(&json);
    json_string(&json, "command", property_get("sun.java.command"));
    json_string(&json, "class_path", property_get("java.class.path"));
    json_string(&json, "directory", directory);
    json_string(&json, "java_home", java_home);
    if (jdk_release_value(java_home, "JAVA_VERSION", &version)) json_string(&json, "java_version", version.bytes);
    json_integer(&json, "sample_interval_ms", flags.SampleInterval);
    events_submit(&json);
    profiler_start();
}

static void tick(void) {
    static double next_memory;
    threads_lock();
    profiler_drain();
    const double now = clock_uptime();
    if (now >= next_memory) {
        event_memory();
        next_memory = now + MIN(now * MEMORY_PAUSE_SHARE, LONGEST_MEMORY_PAUSE);
    }
    threads_unlock();
}

void observing_start(void) {
    if (!events_are_on) return;
    event_memory();
    events_start_writer(tick);
}

void observing_note_booted(void) {
    if (!events_are_on) return;
    SCOPED_TEXT(json);
    event_open(&json, "booted");
    events_submit(&json);
}

void observing_finish(void) {
    if (!events_are_on) return;
    profiler_remove_thread();
    profiler_drain();
    event_memory();
    SCOPED_TEXT(json);
    event_open(&json, "exit");
    json_millis(&json, "cpu_ms", clock() * (1000000000 / CLOCKS_PER_SEC));
    json_integer(&json, "lost_samples", (int64_t)profiler_lost_samples());
    json_open_object(&json, "counters");
    for (const char *name = counter_name_after(""); name; name = counter_name_after(name))
        json_integer(&json, name, (int64_t)counter_value(name));
    json_close_object(&json);
    events_close(&json);
}
