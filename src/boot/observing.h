// The beginning and the end of the event log.
#pragma once

// Opens the log and writes its first event. It comes before the runtime is initialized, and after any events_listen.
void observing_open(const char *java_home);
// Starts the periodic events, once there is a runtime.
void observing_start(void);
void observing_note_booted(void);
// The world is stopped for good.
void observing_finish(void);
