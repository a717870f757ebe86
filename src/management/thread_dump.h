// The thread dump: every thread's stack and locks, then any deadlocks. Taking one stops the world.
#pragma once

#include "base/text.h"

void thread_dump_append(Text *text, bool with_synchronizers);
// Prints it to standard output, as SIGQUIT asks.
void thread_dump_print(void);
