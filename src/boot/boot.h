// The life of the VM: starting the class library, and stopping.
#pragma once

#include "src/entry.h"

#include <signal.h>

// The one VM of the process.
extern JavaVM java_vm;

// The JDK or JDK image that the VM runs on, whatever -Djava.home says.
extern const char *boot_java_home;

// When the VM was asked to start, on clock_nanos(), and the time of day at which it was ready, in milliseconds.
extern int64_t boot_start_nanos, boot_done_millis;

// Boots on the calling thread, once the options are parsed, and leaves it attached and safe. A failure ends the
// process.
void boot_start(void);
// Stops every other thread for good, as the last step before the process exits or its host goes on without Java.
void boot_stop(void);
bool boot_has_stopped(void);

// Finds the JDK or JDK image that the VM belongs to, and sets boot_java_home and `jdk`. If there is none that kiln can
// run on, returns false and appends why.
bool boot_find_jdk(Text *problem);

// Installs the signal handlers that print the crash report, as a part of signals_install.
void crash_install(void);

// Recovers from a null check, or an access to a mapped file that has been cut short. Returns false for anything else.
bool fault_recover(const siginfo_t *info, ucontext_t *context);

// Describes an address of native code as "function+0x12 (library.so+0x3456)". It does not allocate.
void crash_name_address(const void *address, char *name, size_t size);
