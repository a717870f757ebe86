// One sample, as the signal handler leaves it.
#pragma once

#include "runtime/code/code.h"

#include <ucontext.h>

#define MAX_CAPTURED_FRAMES 512
#define NO_OFFSET (-1)
// The tier of a native method.
#define NO_TIER (-1)

// The first three are also tiers.
typedef enum : uint8_t {
    STATE_INTERPRETER,
    STATE_TIER1,
    STATE_TIER2,
    STATE_NATIVE,
    STATE_VM,
    STATE_GC,
    STATE_COMPILER,
} SampledState;

typedef struct {
    uint32_t method;  // Its address, which lies below 2 GiB.
    uint32_t compile; // Or 0.
    int32_t bci;      // Or -1.
    int16_t tier;
    int16_t is_inlined;
} CapturedFrame;

typedef struct {
    int64_t nanos;  // The processor time that it stands for.
    double uptime;  // In seconds.
    int32_t offset; // In the newest frame's machine code.
    uint16_t frame_count;
    SampledState state;
    bool is_truncated;
    CapturedFrame frames[]; // Newest first.
} Capture;

static inline size_t capture_size(uint32_t frame_count) {
    return sizeof(Capture) + (frame_count * sizeof(CapturedFrame));
}

// Fills in all but the times, for the calling thread as a signal has interrupted it. There must be room for
// MAX_CAPTURED_FRAMES.
void capture_thread(Capture *capture, const ucontext_t *context);

// Submits the events for `count` equal samples of a thread. The caller holds threads_lock.
void capture_report(const Capture *capture, uint32_t thread_id, uint32_t count);
