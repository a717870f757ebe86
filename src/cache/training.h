// Makes the boot snapshot, in a copy of the process that runs a short program of kiln's own.
#pragma once

// If the snapshot is missing and can be written, forks and waits for it. It also returns in the copy, which has none of
// the user's options or environment, and in which cache_is_training is true. The VM must not have started.
void training_ensure_snapshot(const char *java_home);
// In the copy, once it has booted: runs the program, saves and exits.
_Noreturn void training_run(void);
