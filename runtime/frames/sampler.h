// Finds out where the program's time goes, since compiled code counts nothing.
#pragma once

#include "runtime/frames/compiled_frame.h"

// The time that one sample stands for.
#define SAMPLE_MICROS 1000
#define MAX_SAMPLED_FRAMES 5

// Where a thread was when it polled in compiled code. The time was spent since the poll before, so a sample at a
// method's entry belongs to its caller or to an earlier callee, of which this method is the likeliest.
typedef struct {
    CompiledFrame frames[MAX_SAMPLED_FRAMES]; // Newest first, as far as the interpreter.
    int frame_count;
} Sample;

// Runs on the sampled thread, and may collect. Returns whether the sample was of use: when none is, they come seldom.
typedef bool SampleConsumer(const Sample *sample);

// Starts sampling, unless it has started. Without background compilation no clock is used, so that runs repeat: tier 1
// code counts its polls down in the thread's `polls_until_sample`.
void sampler_start(SampleConsumer *consumer);
// Takes the sample that the calling thread has been asked for.
void sampler_answer(Thread *thread);
// Whether the program and tier 1's compiler have lately left a core idle.
bool sampler_sees_spare_core(void);
