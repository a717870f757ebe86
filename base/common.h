// What every file needs: fixed-width types, checks and allocation that cannot fail.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CONCAT_(a, b) a##b
#define CONCAT(a, b) CONCAT_(a, b)

// Reports a fault in kiln itself and aborts, which prints the crash report.
_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1);

// CHECK is always on. ASSERT is for hot paths, and is on in builds with KILN_ASSERTS.
#define CHECK(condition) \
    (LIKELY(condition) ? (void)0 : fatal("%s:%d: check failed: %s", __FILE__, __LINE__, #condition))
#ifdef KILN_ASSERTS
#define ASSERT(condition) CHECK(condition)
#else
#define ASSERT(condition) ((void)sizeof(!(condition)))
#endif
#define UNREACHABLE() fatal("%s:%d: unreachable", __FILE__, __LINE__)

// These end the process with a clear message when the C heap is exhausted. Release their results with free().
void *memory_zeroed(size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t size) __attribute__((returns_nonnull));
char *memory_copy_string(const char *string) __attribute__((returns_nonnull));
// Does the same for the result of any other request for `size` bytes.
void *memory_require(void *memory, size_t size) __attribute__((returns_nonnull));

// Frees a malloc'd local at the end of its scope: `AUTO_FREE char *name = ...`.
void memory_free_local(void *address_of_pointer);
#define AUTO_FREE CLEANUP(memory_free_local)

static inline size_t align_up(size_t value, size_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

// The monotonic clock, and seconds on it since the library was loaded.
int64_t clock_nanos(void);
double clock_uptime(void);
// The processor time that the calling thread has used.
int64_t clock_thread_nanos(void);

// The number of cores that this process may use.
int processor_count(void);
