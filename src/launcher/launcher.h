// The parts of the `kiln` command.
#pragma once

#include "base/common.h"

// Prints "Error: ..." and exits with status 1.
_Noreturn void launcher_fail(const char *format, ...) PRINTF_LIKE(1);

// Runs the JDK's own launcher library on the libjvm.so in `vm_folder`. Returns the exit status.
int launcher_run(const char *jdk, const char *vm_folder, int argc, char **argv);

// Takes the arguments that follow --report.
void launcher_report(const char *vm_folder, int count, char **arguments);

// Makes a JDK image whose only VM is the one in `vm_folder`.
void launcher_make_jdk(const char *jdk, const char *vm_folder, const char *image);

// These act on the folder that a run would use.
void launcher_list_cache(void);
void launcher_clear_cache(void);

// For an @argfile with a byte order mark, returns the descriptor of a copy without it. Otherwise returns -1.
int launcher_copy_argument_file(const char *argument);
