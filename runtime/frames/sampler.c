// Samples running threads at their polls.
//
// A timer thread asks each running thread for a sample, in the way that a safepoint is asked for. No signal is sent, so
// no system call of the program is interrupted. The timer slows down while the samples are of no use. When no thread
// runs it leaves a request with all of them, and sleeps until one answers.
#include "runtime/frames/sampler.h"

#include "base/counters.h"
#include "base/flags.h"
#include "runtime/threads/futex.h"
#include "runtime/threads/safepoint.h"

#include <signal.h>

#define TICK_NANOS (SAMPLE_MICROS * 1000L)
#define SLOW_TICK_NANOS (16 * TICK_NANOS)
#define USELESS_TICKS_BEFORE_SLOWING 100
#define IDLE_TICKS_BEFORE_SLEEP 20
// With thousands of threads, going through them must stay a small part of a tick.
#define TICK_NANOS_PER_THREAD 2000L
#define TIMER_STACK_BYTES (256 * KIB)
// How far one tick moves the average load.
#define LOAD_WEIGHT 0.03F
#define SPARE_PART_OF_CORE 0.7F

static SampleConsumer *_Atomic consume;
static _Atomic uint32_t is_asleep;
static _Atomic uint32_t useless_ticks;
static _Atomic bool has_spare_core;

typedef struct {
    int listed, running; // The compilers' threads included.
} Census;

static Census request_samples(bool of_safe_threads_too) {
    Census census = {0};
    threads_lock();
    THREAD_EACH (thread) {
        const bool is_running = !thread->is_safe;
        census.listed++;
        census.running += is_running;
        if (is_running || of_safe_threads_too) thread_request_sample(thread);
    }
    threads_unlock();
    return census;
}

// A thread that is attached later starts with a request.
static void sleep_until_answered(void) {
    is_asleep = true;
    request_samples(true);
    while (is_asleep) futex_wait(&is_asleep, true, NO_DEADLINE);
}

static void *run_timer(void *unused) {
    pthread_setname_np(pthread_self(), "Sampler");
    const float cores = (float)processor_count();
    float load = 1;
    for (int idle_ticks = 0;;) {
        const Census census = request_samples(false);
        load += ((float)census.running - load) * LOAD_WEIGHT;
        has_spare_core = cores > 1 && cores - load > SPARE_PART_OF_CORE;
        idle_ticks = census.running ? 0 : idle_ticks + 1;
        if (idle_ticks > IDLE_TICKS_BEFORE_SLEEP) {
            sleep_until_answered();
            idle_ticks = 0;
        }
        int64_t pause = SLOW_TICK_NANOS;
        if (useless_ticks < USELESS_TICKS_BEFORE_SLOWING) {
            useless_ticks++;
            pause = TICK_NANOS;
        }
        pause = MAX(pause, census.listed * TICK_NANOS_PER_THREAD);
        nanosleep(&(struct timespec){pause / 1000000000, pause % 1000000000}, NULL);
    }
}

// If the thread cannot be made, no samples come.
static void start_timer(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setstacksize(&attributes, TIMER_STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_create(&(pthread_t){0}, &attributes, run_timer, NULL);
    pthread_attr_destroy(&attributes);
}

void sampler_start(SampleConsumer *consumer) {
    if (!atomic_exchange(&consume, consumer) && flags.BackgroundCompilation) start_timer();
}

bool sampler_sees_spare_core(void) {
    return has_spare_core;
}

// Returns false if the thread is not at a poll of compiled code.
static bool read_frames(const JavaStack *stack, Sample *sample) {
    const Frame *exit = stack->top_frame;
    CompiledFrame frame;
    if (!exit || !exit->has_registers || !compiled_frame_of_exit(stack, exit, &frame)) return false;
    sample->frame_count = 0;
    do {
        sample->frames[sample->frame_count++] = frame;
    } while (sample->frame_count < MAX_SAMPLED_FRAMES && compiled_frame_step(stack, &frame));
    return true;
}

void sampler_answer(Thread *thread) {
    SampleConsumer *consumer = consume;
    if (!consumer) return;
    if (is_asleep && atomic_exchange(&is_asleep, false)) futex_wake_all(&is_asleep);
    Sample sample;
    if (!read_frames(&thread->stack, &sample)) {
        COUNT("samples.elsewhere");
        return;
    }
    if (sample.frames[0].code->tier == TIER_FAST) {
        COUNT("samples.tier1");
    } else {
        COUNT("samples.tier2");
    }
    if (consumer(&sample)) useless_ticks = 0;
}
