// Sleeping on a word.
#pragma once

#include "base/common.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NO_DEADLINE INT64_MAX

// Returns at once unless the word is `expected`, and may return early. The deadline is on clock_nanos().
static inline void futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t deadline) {
    const struct timespec until = {.tv_sec = deadline / 1000000000, .tv_nsec = deadline % 1000000000};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == NO_DEADLINE ? NULL : &until, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

static inline void futex_wake_all(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX);
}
