// memmove and memset for memory that other threads may use meanwhile. These split no element of 2, 4 or 8 bytes that is
// aligned wherever it lies.
//
// The C library's own work from both ends in whole words and vectors, or else by cache line. But they take a length of
// two a byte at a time.
#pragma once

#include <stdint.h>
#include <string.h>

typedef volatile uint16_t __attribute__((aligned(1))) BytePair;

static inline void *untorn_move(void *target, const void *source, size_t size) {
    if (size != sizeof(BytePair)) return memmove(target, source, size);
    *(BytePair *)target = *(const BytePair *)source;
    return target;
}

static inline void *untorn_set(void *target, int byte, size_t size) {
    if (size != sizeof(BytePair)) return memset(target, byte, size);
    *(BytePair *)target = (uint8_t)byte * 0x101;
    return target;
}
