// Threads that run only the VM's own C code.
#include "base/plain_thread.h"

#include <signal.h>

bool plain_thread_start(pthread_t *thread, void *(*body)(void *argument), void *argument) {
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    bool has_started = pthread_create(thread, &attributes, body, argument) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}
