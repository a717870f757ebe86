// One run's use of the cache: which files are its own, and when they are read and written.
#pragma once

// Opens the cache, once the options and the JDK are known and before the runtime starts. It may fork: see
// training.h.
void session_open(const char *java_home);
// Saves what the run has added. The world must be stopped.
void session_save(void);
