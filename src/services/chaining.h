// Signals that the VM shares with its host: the C program that embeds it, or a native library.
//
// The VM's handler comes first, and passes on what is not its own. The host's handler is the one that was installed
// before the VM started or, if the JDK's libjsig.so is preloaded, the one that was installed last.
#pragma once

#include "base/common.h"

#include <signal.h>

// All calls of chaining_install lie between one call of each of the other two.
void chaining_begin(void);
void chaining_install(int number, const struct sigaction *action);
void chaining_end(void);

// Calls the host's handler from the VM's. Returns false if there is none.
bool chaining_pass_to_host(int number, siginfo_t *info, void *context);

// Takes the signal from both the VM and the host.
void chaining_restore_default(int number);
