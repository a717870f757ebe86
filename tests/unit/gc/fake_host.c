// The callbacks and classes of the stand-in runtime.
#include "tests/unit/gc/fake_host.h"

#include "base/pages.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

Layouts *layouts;
Object *roots[ROOT_COUNT], *weak_roots[ROOT_COUNT];
Tlab tlabs[THREAD_COUNT];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int running;
static atomic_bool stopped;
static bool started;
static Flags default_flags;

__attribute__((constructor)) static void save_default_flags(void) {
    default_flags = flags;
}

void host_enter(void) {
    pthread_mutex_lock(&lock);
    while (stopped) pthread_cond_wait(&changed, &lock);
    running++;
    pthread_mutex_unlock(&lock);
}

void host_leave(void) {
    pthread_mutex_lock(&lock);
    running--;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

void host_poll(void) {
    if (!stopped) return;
    host_leave();
    host_enter();
}

static void stop_world(void) {
    host_leave();
    pthread_mutex_lock(&lock);
    while (stopped) pthread_cond_wait(&changed, &lock);
    stopped = true;
    while (running) pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

static void resume_world(void) {
    pthread_mutex_lock(&lock);
    stopped = false;
    running++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static void visit_tlabs(void (*visit)(Tlab *tlab)) {
    for (int i = 0; i < THREAD_COUNT; i++) visit(&tlabs[i]);
}

static void visit_root(size_t index, void *visit) {
    ((RootVisitor *)visit)(&roots[index]);
}

static void visit_roots(CollectionKind kind, RootVisitor *visit) {
    heap_visit_in_parallel(ROOT_COUNT, visit_root, (void *)visit);
    visit(&layouts->soft.mirror);
}

static void visit_weak_roots(CollectionKind kind, RootVisitor *visit) {
    for (int i = 0; i < ROOT_COUNT; i++) visit(&weak_roots[i]);
    visit(&layouts->unloadable_node.mirror);
}

static void collection_finished(CollectionKind kind) {
    CHECK(stopped);
}

static void define_classes(void) {
    static const RefRun node_runs[] = {{offsetof(Node, left), 2}, {offsetof(Node, extra), 1}};
    static const RefRun reference_runs[] = {{offsetof(Reference, next), 2}};
    static const RefRun mirror_runs[] = {{offsetof(ClassObject, loader), 1}};
    if (!layouts) {
        layouts = pages_reserve_low(PAGE_BYTES, 0, 2 * GIB);
        CHECK(layouts && pages_commit(layouts, PAGE_BYTES));
    }
    Layout node = {.size = sizeof(Node), .run_count = 2, .runs = node_runs};
    Layout reference = {.size = sizeof(Reference), .run_count = 1, .runs = reference_runs};
    *layouts = (Layouts){
        .empty = {.size = sizeof(Object)},
        .node = node,
        .unloadable_node = node,
        .bytes = {.kind = LAYOUT_PRIMITIVE_ARRAY},
        .refs = {.kind = LAYOUT_REF_ARRAY, .element_shift = 2},
        .mirror = {.kind = LAYOUT_MIRROR, .size = sizeof(ClassObject), .run_count = 1, .runs = mirror_runs},
    };
    layouts->unloadable_node.unloadable = true;
    layouts->soft = layouts->weak = layouts->final = layouts->phantom = reference;
    layouts->soft.kind = LAYOUT_SOFT_REFERENCE;
    layouts->weak.kind = LAYOUT_WEAK_REFERENCE;
    layouts->final.kind = LAYOUT_FINAL_REFERENCE;
    layouts->phantom.kind = LAYOUT_PHANTOM_REFERENCE;
}

// Any other fault happens again, and ends the process.
static void on_fault(int number, siginfo_t *info, void *context) {
    if (!heap_absorb_fault(info->si_addr)) (void)signal(number, SIG_DFL);
}

const char *host_try_start(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    // Where huge pages happen to be slow, the heap would grow on another thread's schedule.
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    define_classes();
    const char *error = heap_initialize(&(HeapHost){stop_world, resume_world, visit_tlabs, visit_roots,
                                                    .visit_weak_roots = visit_weak_roots, collection_finished});
    if (error) return error;
    started = true;
    running = 1;
    heap_set_reference_offsets(&(ReferenceOffsets){
        .referent = offsetof(Reference, referent),
        .next = offsetof(Reference, next),
        .discovered = offsetof(Reference, discovered),
        .soft_timestamp = offsetof(Reference, timestamp),
        .soft_reference_class = &layouts->soft,
        .soft_clock = offsetof(ClassObject, soft_clock),
    });
    layouts->soft.mirror = new_mirror(0);
    return NULL;
}

void host_start(size_t max_heap, size_t young, int gc_threads) {
    flags.MaxHeapSize = max_heap;
    flags.NewSize = flags.MaxNewSize = young;
    flags.ParallelGCThreads = gc_threads;
    flags.VerifyAfterGC = true;
    assert_null(host_try_start());
}

int host_stop(void **state) {
    if (started) heap_release();
    started = false;
    flags = default_flags;
    memset((void *)roots, 0, sizeof roots);
    memset((void *)weak_roots, 0, sizeof weak_roots);
    memset(tlabs, 0, sizeof tlabs);
    return 0;
}

Object *new_object_in(Tlab *tlab, const Layout *layout, int32_t length) {
    bool is_array = layout == &layouts->bytes || layout == &layouts->refs;
    size_t size = is_array ? array_size(layout, length) : layout->size;
    Object *object = size <= HEAP_INLINE_ALLOCATION_LIMIT ? tlab_allocate(tlab, size) : NULL;
    if (!object) return heap_allocate(tlab, layout, length);
    object->layout = (uint32_t)(uintptr_t)layout;
    if (is_array) ((Array *)object)->length = length;
    return object;
}

Object *new_object(const Layout *layout, int32_t length) {
    Object *object = new_object_in(tlabs, layout, length);
    CHECK(object);
    return object;
}

Object *new_node(int64_t value) {
    Object *node = new_object(&layouts->node, 0);
    ((Node *)node)->value = value;
    return node;
}

Object *new_mirror(uint32_t static_ref_count) {
    uint32_t size = sizeof(ClassObject) + (static_ref_count * sizeof(Ref));
    Object *mirror = heap_allocate_mirror(&layouts->mirror, size, static_ref_count);
    CHECK(mirror);
    return mirror;
}

bool push_node(Tlab *tlab, Object **list, int64_t value) {
    Object *node = new_object_in(tlab, &layouts->node, 0);
    if (!node) return false;
    ((Node *)node)->value = value;
    object_set_ref(node, offsetof(Node, left), *list);
    *list = node;
    return true;
}

int64_t checked_list_length(const Object *list) {
    int64_t length = list ? node_value(list) + 1 : 0;
    for (int64_t value = length; value--; list = object_get_ref(list, offsetof(Node, left)))
        CHECK(list && node_value(list) == value);
    CHECK(!list);
    return length;
}

void allocate_garbage(size_t bytes) {
    enum { LENGTH = KIB - sizeof(Array) };
    for (size_t i = 0; i < bytes / KIB; i++)
        memset(ARRAY_ELEMENTS(char, new_object(&layouts->bytes, LENGTH)), -1, LENGTH);
}

bool is_filled_with(const char *bytes, size_t size, char value) {
    return !size || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

bool is_resident(const void *address) {
    unsigned char resident = 0;
    assert_int_equal(mincore((void *)((uintptr_t)address & ~(PAGE_BYTES - 1)), PAGE_BYTES, &resident), 0);
    return resident & 1;
}
