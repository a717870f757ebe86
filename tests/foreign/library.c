// The C functions that Foreign.java calls.
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

typedef struct {
    int64_t whole;
    double fraction;
} Mixed;

typedef struct {
    double x, y;
} Point;

typedef struct {
    int64_t words[5];
} Large;

EXPORT double weigh(int8_t a, float b, int16_t c, double d, int32_t e, int64_t f) {
    return a + (2 * b) + (3 * c) + (4 * d) + (5.0 * e) + (6 * (double)f);
}

// Two integers and a float are left without a register.
EXPORT double weigh_many(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f, int32_t g, double h,
                         double i, double j, double k, double l, double m, double n, double o, float p, int64_t q) {
    return (double)(a + (2 * b) + (3 * c) + (4 * d) + (5 * e) + (6 * f) + (7L * g) + (17 * q)) + (8 * h) + (9 * i) +
           (10 * j) + (11 * k) + (12 * l) + (13 * m) + (14 * n) + (15 * o) + (16 * p);
}

typedef double WeighMany(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int32_t, double, double, double, double,
                         double, double, double, double, float, int64_t);

EXPORT double relay_many(WeighMany *function) {
    return function(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17);
}

EXPORT Mixed relay_mixed(Mixed (*function)(Mixed), Mixed value) {
    value.whole++;
    return function(value);
}

EXPORT Point relay_point(Point (*function)(Point), Point value) {
    value.y++;
    return function(value);
}

EXPORT Large relay_large(Large (*function)(Large), Large value) {
    value.words[4]++;
    return function(value);
}

// These return structs in each pair of registers.
#define DEFINE_PAIR(name, First, Second)            \
    typedef struct {                                \
        First first;                                \
        Second second;                              \
    } Pair_##name;                                  \
    EXPORT Pair_##name pair_##name(int32_t value) { \
        return (Pair_##name){value + 1, value + 2}; \
    }
DEFINE_PAIR(ii, int64_t, int64_t)
DEFINE_PAIR(if, int64_t, double)
DEFINE_PAIR(fi, double, int64_t)
DEFINE_PAIR(ff, double, double)

// Takes so many pairs of a long and a double.
EXPORT double sum_products(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    double sum = 0;
    for (int i = 0; i < count; i++) {
        const int64_t factor = va_arg(arguments, int64_t);
        sum += (double)factor * va_arg(arguments, double);
    }
    va_end(arguments);
    return sum;
}

EXPORT int fail_with(int error) {
    errno = error;
    return -1;
}

EXPORT void fill(int32_t *numbers, int count) {
    for (int i = 0; i < count; i++) numbers[i] = i * i;
}

// Calls back from under a large frame, and says whether that frame was in the OS thread's own stack.
EXPORT int call_deeply(int (*function)(int), int depth) {
    char room[16 * 1024];
    memset(room, depth, sizeof room);
    pthread_attr_t attributes;
    void *end = NULL;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &end, &size);
    pthread_attr_destroy(&attributes);
    const int result = function(depth);
    return (uintptr_t)room - (uintptr_t)end < size && room[result] == depth ? result : -1000;
}

typedef struct {
    int (*function)(int);
    int sum;
} Job;

static void *run_job(void *argument) {
    Job *job = argument;
    for (int i = 1; i <= 10; i++) job->sum += job->function(i);
    return NULL;
}

EXPORT int call_on_new_thread(int (*function)(int)) {
    Job job = {function, 0};
    pthread_t thread;
    pthread_create(&thread, NULL, run_job, &job);
    pthread_join(thread, NULL);
    return job.sum;
}
