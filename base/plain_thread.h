// Threads that run only the VM's own C code.
#pragma once

#include "base/common.h"

#include <pthread.h>

// Starts a joinable thread that receives no signals. Returns false if the system has no room for one.
bool plain_thread_start(pthread_t *thread, void *(*body)(void *argument), void *argument);
