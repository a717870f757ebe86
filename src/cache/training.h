// Makes the boot snapshot, in copies of the process that boot and run a short program of kiln's own.
#pragma once

// If the snapshot is missing and can be written, forks and waits for it. It also returns in each copy, which has its
// CacheRole and none of the user's options or environment. The VM must not have started.
void training_ensure_snapshot(const char *java_home);
// Call this once the VM has booted. In a copy it does the rest of the work, and exits.
void training_finish(void);
