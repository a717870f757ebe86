// The methods that wait for each tier, and the threads that compile them, hottest first.
#pragma once

#include "jit/llvm/client.h"

// That a method was seen to use time, and where.
typedef struct {
    Method *method;
    Tier tier;       // That it should be compiled for.
    bool is_sampled; // It was running in tier 1, not in the interpreter.
    bool is_forced;  // The program has asked for the compile, however cold the method is.
    int bci;         // A loop's header, or NOT_OSR.
    int lock_count;  // That the interpreter's frame held.
} Sighting;

// Compiles a method whose turn has come, given its latest sighting. The client is NULL for tier 1.
typedef void QueueWorker(const Sighting *sighting, LlvmClient *client);

void queue_start(QueueWorker *worker);
// Queues the method, or moves it up by `weight`, which must be positive. Without background compilation it returns
// when the method has had its turn, and may collect.
void queue_request(const Sighting *sighting, double weight);
// Puts a forced sighting first in line, and returns when the method has had that turn. It may collect.
void queue_force(const Sighting *sighting);
// Returns when no method is waiting or being compiled. It may collect.
void queue_await_idle(void);
// Drops the method's request, if it is still waiting.
void queue_withdraw(Method *method, Tier tier);
// Drops the requests for a class that is being unloaded. A request keeps its class alive only during its turn.
void queue_forget_class(const Class *klass);
bool queue_is_open(Tier tier);
// Takes no more requests, and ends the helpers.
void queue_stop(void);
