// The thread dump that SIGQUIT asks for.
#pragma once

// Prints every thread's stack and locks, then any deadlocks, to standard output. It stops the world.
void thread_dump_print(void);
