// Options, allocation, ages, sizing, exhaustion, racing threads and the heap checker.
#include "tests/unit/gc/fake_host.h"

#include "base/pages.h"
#include "gc/sizing/sizing.h"
#include "gc/spaces/pretouch.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_refused(size_t initial, size_t max, const char *message) {
    flags.InitialHeapSize = initial;
    flags.MaxHeapSize = max;
    const char *error = host_try_start();
    assert_true(error && strstr(error, message));
    host_stop(NULL);
}

static void bad_options_are_refused(void **state) {
    assert_refused(64 * MIB, 32 * MIB, "Initial heap size set to a larger value than the maximum heap size");
    assert_refused(0, 1 * MIB, "Too small maximum heap");
    assert_refused(1 * KIB, 0, "Too small initial heap");
    assert_refused(0, 33 * GIB, "Too large a heap");
    assert_refused(SIZE_MAX, 0, "Too large a heap");
    flags.NewRatio = 0;
    assert_refused(0, 0, "Invalid young gen ratio specified");
    flags.SurvivorRatio = 0;
    assert_refused(0, 0, "Invalid survivor ratio specified");
    flags.MaxTenuringThreshold = 17;
    assert_refused(0, 0, "MaxTenuringThreshold");
}

static void options_shape_the_spaces(void **state) {
    flags.SurvivorRatio = 6;
    flags.InitialHeapSize = 16 * MIB;
    host_start(48 * MIB, 8 * MIB, 0);
    assert_int_equal(heap_space_usage(SPACE_EDEN).committed, 6 * MIB);
    assert_int_equal(heap_space_usage(SPACE_SURVIVOR).committed, 1 * MIB);
    assert_int_equal(heap_usage().committed, 16 * MIB);
    assert_int_equal(heap_usage().max, 48 * MIB);
    assert_int_equal(flags.ParallelGCThreads, MIN(processor_count(), 256));
    host_stop(NULL);

    flags.NewRatio = 3;
    host_start(48 * MIB, 0, 1);
    assert_int_equal(flags.MaxNewSize, 12 * MIB);
    host_stop(NULL);

    host_start(32 * MIB, 64 * MIB, 1);
    assert_in_range(flags.MaxNewSize, 16 * MIB, 31 * MIB);
}

static void the_largest_heap_works(void **state) {
    flags.MaxHeapSize = __has_feature(address_sanitizer) ? 256 * MIB : 28 * GIB;
    assert_null(host_try_start());
    for (int i = 0; i < 1000; i++) push_node(tlabs, &roots[0], i);
    for (int i = 0; i < 3; i++) heap_collect(i < 2 ? COLLECTION_YOUNG : COLLECTION_FULL, "test");
    assert_int_equal(checked_list_length(roots[0]), 1000);
    assert_true(heap_contains(roots[0]) && !heap_contains(layouts) && (uintptr_t)card_table < 2 * GIB);
}

static void objects_are_promoted_at_the_threshold(void **state) {
    flags.MaxTenuringThreshold = 4;
    host_start(16 * MIB, 4 * MIB, 1);
    roots[0] = new_node(1);
    for (int age = 1; age <= 4; age++) {
        const Object *before = roots[0];
        heap_collect(COLLECTION_YOUNG, "test");
        assert_true(heap_is_young(roots[0]));
        assert_int_equal((roots[0]->status & STATUS_AGE_MASK) >> STATUS_AGE_SHIFT, age);
        assert_int_equal(before->layout, 0xfafafafa);
    }
    heap_collect(COLLECTION_YOUNG, "test");
    assert_false(heap_is_young(roots[0]));
    assert_int_equal(node_value(roots[0]), 1);
}

static void a_long_list_and_a_long_array_survive(void **state) {
    enum { COUNT = 1000000 };
    host_start(128 * MIB, 64 * MIB, 4);
    for (int i = 0; i < COUNT; i++) push_node(tlabs, &roots[0], i);
    roots[1] = new_object(&layouts->refs, COUNT);
    const Object *node = roots[0];
    for (int i = 0; i < COUNT; i++, node = object_get_ref(node, offsetof(Node, left)))
        ARRAY_ELEMENTS(Ref, roots[1])[i] = ref_encode(node);
    card_mark_range(ARRAY_ELEMENTS(Ref, roots[1]), COUNT * sizeof(Ref));
    heap_collect(COLLECTION_YOUNG, "test");
    heap_collect(COLLECTION_FULL, "test");
    assert_int_equal(checked_list_length(roots[0]), COUNT);
    for (int i = 1; i < COUNT; i++)
        CHECK(array_get_ref(roots[1], i) == object_get_ref(array_get_ref(roots[1], i - 1), offsetof(Node, left)));
}

static void a_bulk_copy_into_an_old_array_is_remembered(void **state) {
    host_start(32 * MIB, 1 * MIB, 1);
    roots[0] = new_object(&layouts->refs, 500000);
    assert_false(heap_is_young(roots[0]));
    Ref *slots = ARRAY_ELEMENTS(Ref, roots[0]) + 300001;
    for (int i = 0; i < 300; i++) slots[i] = ref_encode(new_node(i));
    card_mark_range(slots, 300 * sizeof(Ref));
    allocate_garbage(20 * MIB);
    for (int i = 0; i < 300; i++) assert_int_equal(node_value(ref_decode(slots[i])), i);
    assert_int_equal(collections(COLLECTION_FULL), 0);
}

static void exhaustion_comes_late_and_can_be_survived(void **state) {
    flags.InitialHeapSize = 4 * MIB;
    host_start(16 * MIB, 0, 2);
    for (int round = 0; round < 2; round++) {
        int64_t count = 0;
        while (push_node(tlabs, &roots[0], count)) count++;
        assert_int_equal(checked_list_length(roots[0]), count);
        assert_in_range(count * sizeof(Node), 15 * MIB, 16 * MIB);
        assert_true(heap_usage().committed <= 16 * MIB);
        assert_non_null(heap_allocate(tlabs, &layouts->bytes, 1000));
        roots[0] = NULL;
        assert_non_null(heap_allocate(tlabs, &layouts->bytes, 15 * MIB));
        assert_null(heap_allocate(tlabs, &layouts->bytes, 16 * MIB));
        assert_null(heap_allocate(tlabs, &layouts->refs, INT32_MAX));
    }
    assert_in_range(collections(COLLECTION_FULL), 1, 50);
}

static void a_program_that_ignores_exhaustion_stays_within_the_limit(void **state) {
    host_start(2 * MIB, 0, 1);
    int64_t count = 0;
    for (int failures = 0; failures < 30; failures++)
        while (push_node(tlabs, &roots[0], count)) count++;
    assert_true(heap_usage().committed <= 2 * MIB);
    roots[0] = NULL;
    allocate_garbage(4 * MIB);
}

static void a_nearly_full_heap_still_collects_young(void **state) {
    host_start(16 * MIB, 0, 1);
    roots[0] = new_object(&layouts->bytes, 15 * MIB);
    uint64_t full = collections(COLLECTION_FULL);
    allocate_garbage(32 * MIB);
    assert_int_equal(collections(COLLECTION_FULL), full);
}

static void the_heap_grows_and_gives_memory_back(void **state) {
    flags.InitialHeapSize = 4 * MIB;
    host_start(256 * MIB, 2 * MIB, 1);
    for (int i = 0; i < 4; i++) roots[i] = new_object(&layouts->bytes, 30 * MIB);
    char *last = ARRAY_ELEMENTS(char, roots[3]);
    *last = 1;
    assert_true(is_resident(last) && heap_usage().used > 120 * MIB);
    memset((void *)roots, 0, sizeof roots);
    heap_collect(COLLECTION_FULL, "test");
    assert_true(!is_resident(last) && heap_usage().committed < 80 * MIB);
}

static size_t used_at_start, used_at_end;

static void note_start(CollectionKind kind) {
    used_at_start = heap_usage().used;
}

static void note_end(CollectionKind kind) {
    used_at_end = heap_usage().used;
    assert_string_equal(heap_statistics(kind).last_cause, "observed");
}

static void add_size(Object *object, void *total) {
    *(size_t *)total += object_size(object);
}

static void an_observer_sees_a_collection_and_a_walk_sees_what_it_left(void **state) {
    host_start(64 * MIB, 8 * MIB, 1);
    size_t at_first = 0, total = 0;
    heap_each_object(add_size, &at_first);
    roots[0] = new_object(&layouts->bytes, 1000);
    heap_collect(COLLECTION_FULL, "test");
    roots[1] = new_object(&layouts->bytes, 2000);
    new_object(&layouts->bytes, MIB);
    heap_set_observer(&(HeapObserver){note_start, note_end});
    heap_collect(COLLECTION_YOUNG, "observed");
    heap_set_observer(NULL);
    assert_true(used_at_start > MIB && used_at_end < 64 * KIB);
    heap_each_object(add_size, &total);
    assert_int_equal(total - at_first, object_size(roots[0]) + object_size(roots[1]));
}

static YoungCost busy_for(int64_t nanos) {
    return (YoungCost){.pause = nanos, .work = nanos};
}

static void eden_grows_only_when_work_has_paid_for_it(void **state) {
    host_start(256 * MIB, 0, 1);
    size_t first = heap_space_usage(SPACE_EDEN).committed;
    const int64_t milli = 1000000;
    int64_t now = clock_nanos();
    // The pauses are long, but only because the thread had no core.
    for (int i = 0; i < 10; i++) sizing_after_young(now += 100 * milli, (YoungCost){50 * milli, milli / 10}, 0);
    assert_int_equal(heap_space_usage(SPACE_EDEN).committed, first);
    const YoungCost dear_memory = {.pause = 10 * milli, .work = 5 * milli, .fresh_mib = milli};
    for (int i = 0; i < 3; i++) sizing_after_young(now += 20 * milli, dear_memory, 0);
    assert_int_equal(heap_space_usage(SPACE_EDEN).committed, first);
    sizing_after_young(now + (20 * milli), dear_memory, 0);
    assert_int_equal(heap_space_usage(SPACE_EDEN).committed, 2 * first);
}

static void a_full_collection_does_not_wait_for_a_large_eden(void **state) {
    if (__has_feature(address_sanitizer)) skip();
    flags.InitialHeapSize = 320 * MIB;
    flags.MaxTenuringThreshold = 0;
    host_start(GIB, 250 * MIB, 2);
    flags.VerifyAfterGC = false;
    allocate_garbage(200 * MIB);
    const uint64_t full = collections(COLLECTION_FULL);
    int rounds = 0;
    // Each round promotes a list. The collection that finds little room left is the last young one.
    for (; !heap.eden.skipped; rounds++) {
        roots[0] = NULL;
        for (size_t i = 0; i < 4 * MIB / sizeof(Node); i++) push_node(tlabs, &roots[0], (int64_t)i);
        heap_collect(COLLECTION_YOUNG, "test");
        assert_int_equal(collections(COLLECTION_FULL), full);
    }
    assert_true(rounds >= 7 && heap_space_usage(SPACE_EDEN).used == 0);
    allocate_garbage(20 * MIB);
    assert_int_equal(collections(COLLECTION_FULL), full + 1);
    assert_int_equal(heap.eden.skipped, 0);
    assert_int_equal(checked_list_length(roots[0]), 4 * MIB / sizeof(Node));
}

static void an_overflow_widens_the_survivor_spaces(void **state) {
    flags.InitialHeapSize = 256 * MIB;
    host_start(256 * MIB, 0, 1);
    const size_t usual = heap_space_usage(SPACE_SURVIVOR).committed;
    for (int round = 0; round < 2; round++) {
        size_t old_used = heap_space_usage(SPACE_OLD).used;
        roots[0] = NULL;
        for (size_t i = 0; i < 2 * usual / sizeof(Node); i++) push_node(tlabs, &roots[0], (int64_t)i);
        heap_collect(COLLECTION_YOUNG, "test");
        assert_int_equal(heap_space_usage(SPACE_OLD).used - old_used > usual / 2, round == 0);
        assert_int_equal(heap_usage().committed, 256 * MIB);
    }
    heap_collect(COLLECTION_FULL, "test");
    assert_int_equal(heap_space_usage(SPACE_SURVIVOR).committed, usual);
}

static void eden_follows_the_cost_of_collecting(void **state) {
    host_start(256 * MIB, 0, 1);
    size_t first = heap_space_usage(SPACE_EDEN).committed;
    const int64_t milli = 1000000;
    int64_t now = clock_nanos() + (10000 * milli);
    // One pause that is a little too long changes nothing.
    sizing_after_young(now, busy_for(1000 * milli), 0);
    assert_int_equal(heap_space_usage(SPACE_EDEN).committed, first);
    for (int i = 0; i < 6; i++) sizing_after_young(now += 100 * milli, busy_for(50 * milli), 0);
    assert_int_equal(heap_space_usage(SPACE_EDEN).committed, heap_space_usage(SPACE_EDEN).max);
    // Neither do a few seconds of cheap ones, but a minute does.
    for (int i = 0; i < 30; i++) sizing_after_young(now += 100 * milli, busy_for(1), 0);
    assert_int_equal(heap_space_usage(SPACE_EDEN).committed, heap_space_usage(SPACE_EDEN).max);
    for (int i = 0; i < 600; i++) sizing_after_young(now += 100 * milli, busy_for(1), 0);
    assert_int_equal(heap_space_usage(SPACE_EDEN).committed, first);
}

static void eden_stops_growing_while_most_of_it_survives(void **state) {
    if (__has_feature(address_sanitizer)) skip();
    host_start(4 * GIB, 0, 1);
    const int64_t milli = 1000000;
    int64_t now = clock_nanos();
    for (int i = 0; i < 20; i++)
        sizing_after_young(now += 1000 * milli, busy_for(900 * milli), space_capacity(&heap.eden));
    assert_int_equal(space_capacity(&heap.eden), 128 * MIB);
    sizing_after_young(now + (1000 * milli), busy_for(900 * milli), 0);
    assert_int_equal(space_capacity(&heap.eden), 256 * MIB);
}

static void a_full_collection_for_room_leaves_a_few_young_objects_young(void **state) {
    host_start(256 * MIB, 10 * MIB, 3);
    roots[1] = new_object(&layouts->bytes, 5 * MIB);
    roots[0] = new_object(&layouts->refs, 9000000);
    roots[1] = NULL;
    for (int i = 0; i < 9000; i++) array_set_ref(roots[0], i * 999, new_node(i));
    for (uint64_t full = collections(COLLECTION_FULL); collections(COLLECTION_FULL) == full;)
        new_object(&layouts->bytes, 5 * MIB);
    assert_true(heap_is_young(array_get_ref(roots[0], 0)));
    allocate_garbage(20 * MIB);
    for (int i = 0; i < 9000; i++) assert_int_equal(node_value(array_get_ref(roots[0], i * 999)), i);
}

static void data_that_never_dies_young_is_promoted_at_once_for_a_while(void **state) {
    flags.InitialHeapSize = 256 * MIB;
    host_start(256 * MIB, 100 * MIB, 2);
    int promoted_at_once = 0;
    for (int round = 0; round < 12; round++) {
        for (int i = 0; i < 2; i++) roots[(2 * round) + i] = new_object(&layouts->bytes, (5 * MIB / 2) - KIB);
        roots[100] = new_object(&layouts->bytes, 100 * KIB);
        heap_collect(COLLECTION_YOUNG, "test");
        promoted_at_once += !heap_is_young(roots[100]);
    }
    assert_int_equal(promoted_at_once, 8);
}

static void allocated_bytes_are_counted(void **state) {
    host_start(16 * MIB, 2 * MIB, 1);
    allocate_garbage(5 * MIB);
    new_object(&layouts->refs, (2 * MIB - sizeof(Array)) / sizeof(Ref));
    assert_int_equal(heap_tlab_allocated_bytes(tlabs), 7 * MIB);
    heap_retire_tlab(tlabs);
    assert_int_equal(heap_tlab_allocated_bytes(tlabs), 7 * MIB);
}

static void *build_lists(void *argument) {
    Tlab *tlab = argument;
    Object **list = &roots[tlab - tlabs];
    host_enter();
    for (int round = 0; round < 20; round++) {
        *list = NULL;
        for (int i = 0; i < 10000; i++) {
            CHECK(push_node(tlab, list, i));
            const Object *array = new_object_in(tlab, &layouts->bytes, i % 5000 == 1 ? 600000 : i % 100);
            CHECK(array);
            object_set_ref(*list, offsetof(Node, right), array);
            host_poll();
        }
        CHECK(checked_list_length(*list) == 10000);
    }
    host_leave();
    return NULL;
}

static void threads_race_to_allocate_and_collect(void **state) {
    host_start(16 * MIB, 1 * MIB, 3);
    host_leave();
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) pthread_create(&threads[i], NULL, build_lists, &tlabs[i]);
    for (int i = 0; i < THREAD_COUNT; i++) pthread_join(threads[i], NULL);
    assert_true(collections(COLLECTION_YOUNG) && collections(COLLECTION_FULL));
}

static void the_checker_finds_a_missing_card_mark(void **state) {
    host_start(16 * MIB, 0, 1);
    roots[0] = new_node(0);
    heap_collect(COLLECTION_FULL, "test");
    ((Node *)roots[0])->left = ref_encode(new_node(1));
    pid_t child = fork();
    if (!child) {
        close(STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        heap_collect(COLLECTION_YOUNG, "test");
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

static void pretouched_pages_arrive_and_are_given_back(void **state) {
    host_start(64 * MIB, 20 * MIB, 1);
    char *page = heap.eden.start + (8 * MIB);
    assert_false(is_resident(page));
    pretouch_request(&heap.eden, 10 * MIB);
    while (!pretouch_is_done(&heap.eden)) usleep(1000);
    assert_true(is_resident(page));
    assert_false(is_resident(page + (2 * MIB)));
    space_set_capacity(&heap.eden, 4 * MIB);
    assert_false(is_resident(page));
}

static void no_page_arrives_after_it_was_given_back(void **state) {
    host_start(256 * MIB, 20 * MIB, 1);
    const size_t resident = heap_resident_bytes();
    pretouch_request(&heap.old, 200 * MIB);
    assert_true(heap_resident_bytes() >= resident + (190 * MIB));
    space_trim(&heap.old);
    while (!pretouch_is_done(&heap.old)) usleep(1000);
    for (size_t offset = 4 * MIB; offset < 200 * MIB; offset += MIB) assert_false(is_resident(heap.old.start + offset));
}

static void an_array_to_fill_is_zero_past_its_filled_part(void **state) {
    host_start(64 * MIB, 2 * MIB, 1);
    allocate_garbage(4 * MIB);
    for (int32_t length = 100; length < 3000000; length = (length * 3) + 1) {
        size_t filled = (size_t)length / 2;
        Object *array = heap_allocate_to_fill(tlabs, &layouts->bytes, length, filled);
        assert_int_equal(array->status, 0);
        assert_int_equal(array_length(array), length);
        for (size_t i = filled; i < (size_t)length; i++) assert_int_equal(ARRAY_ELEMENTS(char, array)[i], 0);
        assert_int_equal(node_value(new_object(&layouts->node, 0)), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HEAP_TEST(bad_options_are_refused),
        HEAP_TEST(options_shape_the_spaces),
        HEAP_TEST(the_largest_heap_works),
        HEAP_TEST(objects_are_promoted_at_the_threshold),
        HEAP_TEST(a_long_list_and_a_long_array_survive),
        HEAP_TEST(a_bulk_copy_into_an_old_array_is_remembered),
        HEAP_TEST(exhaustion_comes_late_and_can_be_survived),
        HEAP_TEST(a_program_that_ignores_exhaustion_stays_within_the_limit),
        HEAP_TEST(a_nearly_full_heap_still_collects_young),
        HEAP_TEST(the_heap_grows_and_gives_memory_back),
        HEAP_TEST(an_observer_sees_a_collection_and_a_walk_sees_what_it_left),
        HEAP_TEST(a_full_collection_does_not_wait_for_a_large_eden),
        HEAP_TEST(an_overflow_widens_the_survivor_spaces),
        HEAP_TEST(eden_follows_the_cost_of_collecting),
        HEAP_TEST(eden_grows_only_when_work_has_paid_for_it),
        HEAP_TEST(eden_stops_growing_while_most_of_it_survives),
        HEAP_TEST(a_full_collection_for_room_leaves_a_few_young_objects_young),
        HEAP_TEST(data_that_never_dies_young_is_promoted_at_once_for_a_while),
        HEAP_TEST(pretouched_pages_arrive_and_are_given_back),
        HEAP_TEST(no_page_arrives_after_it_was_given_back),
        HEAP_TEST(an_array_to_fill_is_zero_past_its_filled_part),
        HEAP_TEST(allocated_bytes_are_counted),
        HEAP_TEST(threads_race_to_allocate_and_collect),
        HEAP_TEST(the_checker_finds_a_missing_card_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
