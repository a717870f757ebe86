// The methods that wait to be compiled, and the threads that compile them, hottest first.
#pragma once

#include "jit/policy/compiler.h"

// Compiles a method on a compiler thread. `seen_at` is where the interpreter last was in it.
typedef void QueueWorker(LlvmClient *client, Method *method, EntryPoint seen_at);

void queue_start(QueueWorker *worker);
// Queues the method, or notes where it is now if it is queued already. With `wait` it returns when the method has had
// its turn, and may collect.
void queue_request(Method *method, EntryPoint seen_at, bool wait);
// Takes no more requests, and ends the helpers.
void queue_stop(void);
