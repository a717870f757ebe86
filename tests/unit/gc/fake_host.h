// A stand-in for the runtime: a few classes, arrays of roots, and threads that can be stopped.
#pragma once

#include "base/flags.h"
#include "gc/barrier.h"
#include "gc/heap.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ROOT_COUNT 256
#define THREAD_COUNT 4

typedef struct {
    Object header;
    Ref left, right;
    int64_t value;
    Ref extra;
} Node;

typedef struct {
    Object header;
    Ref referent, next, discovered;
    int64_t timestamp;
} Reference;

// The fields of a mirror. Its static references follow.
typedef struct {
    Mirror mirror;
    int64_t soft_clock;
    Ref loader;
} ClassObject;

typedef struct {
    Layout empty, node, unloadable_node, bytes, refs, mirror, soft, weak, final, phantom;
} Layouts;

extern Layouts *layouts;
extern Object *roots[ROOT_COUNT], *weak_roots[ROOT_COUNT];
extern Tlab tlabs[THREAD_COUNT];

// Starts a heap as the flags say, with the calling thread running. Returns heap_initialize's result.
const char *host_try_start(void);
// Starts a heap that checks itself. A young size of zero leaves it to the collector.
void host_start(size_t max_heap, size_t young, int gc_threads);
// A cmocka teardown that releases the heap and resets the flags.
int host_stop(void **state);
#define HEAP_TEST(function) cmocka_unit_test_teardown(function, host_stop)

// A running thread must allocate, poll or leave before long.
void host_enter(void);
void host_leave(void);
void host_poll(void);

// Allocates as compiled code does. The first buffer is used unless another is given.
Object *new_object_in(Tlab *tlab, const Layout *layout, int32_t length);
Object *new_object(const Layout *layout, int32_t length);
Object *new_node(int64_t value);
Object *new_mirror(uint32_t static_ref_count);
// Adds a node at the front of the list that `left` links. Returns false if the heap is exhausted.
bool push_node(Tlab *tlab, Object **list, int64_t value);
// Checks that a list's values count down to zero, and returns its length.
int64_t checked_list_length(const Object *list);
void allocate_garbage(size_t bytes);
bool is_filled_with(const char *bytes, size_t size, char value);
bool is_resident(const void *address);

static inline int64_t node_value(const Object *node) {
    return ((const Node *)node)->value;
}

static inline uint64_t collections(CollectionKind kind) {
    return heap_statistics(kind).count;
}
