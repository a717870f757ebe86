// When the heap gives memory back.
#include "tests/unit/gc/fake_host.h"

#include "gc/collect/collection.h"
#include "gc/sizing/trimming.h"
#include "gc/spaces/spaces.h"

#include <string.h>

#define SECOND 1000000000LL

static int64_t now, process_nanos;

static void start_with_arrays(int count) {
    host_start(256 * MIB, 2 * MIB, 2);
    flags.VerifyAfterGC = false;
    for (int i = 0; i < count; i++) roots[i] = new_object(&layouts->bytes, 30 * MIB);
    now = clock_nanos();
    process_nanos = 0;
    trimming_note_full(TRIM_NOT_DUE, now, 0);
}

// Returns how many seconds pass until a collection is due, and has it take `pause`.
static int seconds_until(Trim expected, bool is_busy, int64_t pause) {
    for (int seconds = 1; seconds < 1000; seconds++) {
        Trim trim = trimming_due(now += SECOND, process_nanos += is_busy ? SECOND : 0);
        if (trim == TRIM_NOT_DUE) continue;
        assert_int_equal(trim, expected);
        trimming_note_full(trim, now, pause);
        return seconds;
    }
    return -1;
}

static void a_small_heap_is_left_alone(void **state) {
    start_with_arrays(2);
    assert_int_equal(seconds_until(TRIM_NOT_DUE, false, 0), -1);
}

static void a_heap_of_its_initial_size_is_left_alone(void **state) {
    flags.InitialHeapSize = 200 * MIB;
    start_with_arrays(6);
    assert_int_equal(seconds_until(TRIM_NOT_DUE, false, 0), -1);
    char *last = ARRAY_ELEMENTS(char, roots[5]);
    *last = 1;
    memset((void *)roots, 0, sizeof roots);
    heap_collect(COLLECTION_FULL, "test");
    assert_true(is_resident(last));
}

static void the_wait_doubles_until_the_live_data_changes(void **state) {
    start_with_arrays(4);
    for (int wait = 5; wait <= 640; wait *= 2)
        assert_int_equal(seconds_until(TRIM_WHILE_BUSY, true, 0), MIN(wait, 320));
    roots[4] = new_object(&layouts->bytes, 60 * MIB);
    trimming_note_full(TRIM_NOT_DUE, now, 0);
    assert_int_equal(seconds_until(TRIM_WHILE_BUSY, true, 0), 5);
}

static void a_growing_old_generation_is_left_to_fill(void **state) {
    flags.InitialHeapSize = 4 * MIB;
    start_with_arrays(4);
    heap_collect(COLLECTION_FULL, "test");
    for (int second = 0; second < 20; second++) {
        new_object(&layouts->bytes, 4 * MIB);
        assert_int_equal(trimming_due(now += SECOND, process_nanos += SECOND), TRIM_NOT_DUE);
    }
    assert_in_range(seconds_until(TRIM_WHILE_BUSY, true, 0), 1, 5);
}

static void a_long_pause_waits_for_the_program_to_rest(void **state) {
    start_with_arrays(4);
    trimming_note_full(TRIM_NOT_DUE, now, SECOND);
    assert_int_equal(seconds_until(TRIM_WHILE_BUSY, true, SECOND), 50);
    for (int i = 0; i < 10; i++) assert_int_equal(trimming_due(now += SECOND, process_nanos += SECOND), TRIM_NOT_DUE);
    assert_int_equal(seconds_until(TRIM_WHILE_IDLE, false, 0), 5);
}

static void marking_that_gives_up_leaves_the_heap_as_it_was(void **state) {
    host_start(64 * MIB, 8 * MIB, 4);
    for (int round = 0; round < 3; round++) {
        roots[1] = NULL;
        for (int i = 0; i < 300000; i++) push_node(tlabs, &roots[1], i);
        roots[2] = new_object(&layouts->weak, 0);
        object_set_ref(roots[2], offsetof(Reference, referent), roots[1]);
        references_begin(SOFT_KEEP_RECENT);
        assert_false(mark_heap((round * 20000) + 1));
        assert_int_equal(checked_list_length(roots[1]), 300000);
        roots[1] = NULL;
        heap_collect(COLLECTION_FULL, "test");
        assert_true(heap_usage().used < MIB);
        assert_ptr_equal(heap_take_pending_references(), roots[2]);
        assert_null(object_get_ref(roots[2], offsetof(Reference, discovered)));
    }
}

static void a_collection_that_frees_most_of_the_heap_gives_it_back(void **state) {
    start_with_arrays(6);
    const char *second = ARRAY_ELEMENTS(char, roots[1]) + (4 * MIB);
    memset(ARRAY_ELEMENTS(char, roots[1]), 1, 30 * MIB);
    for (int i = 1; i < 6; i++) roots[i] = NULL;
    heap_collect(COLLECTION_FULL, "test");
    assert_true(!is_resident(second) && heap_resident_bytes() < 40 * MIB);
    assert_true(is_filled_with(ARRAY_ELEMENTS(char, new_object(&layouts->bytes, 20 * MIB)), 20 * MIB, 0));
}

static void eden_makes_way_as_a_full_heap_is_compacted(void **state) {
    host_start(256 * MIB, 200 * MIB, 3);
    flags.VerifyAfterGC = false;
    for (int i = 0; i < 150; i++) {
        roots[i] = new_object(&layouts->bytes, MIB);
        memset(ARRAY_ELEMENTS(char, roots[i]), i, MIB);
    }
    const char *first = ARRAY_ELEMENTS(char, roots[0]);
    assert_true(heap_is_young(roots[0]) && is_resident(first));
    heap_collect(COLLECTION_FULL, "test");
    assert_false(is_resident(first));
    for (int i = 0; i < 150; i++) assert_true(is_filled_with(ARRAY_ELEMENTS(char, roots[i]), MIB, (char)i));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HEAP_TEST(a_small_heap_is_left_alone),
        HEAP_TEST(a_heap_of_its_initial_size_is_left_alone),
        HEAP_TEST(the_wait_doubles_until_the_live_data_changes),
        HEAP_TEST(a_growing_old_generation_is_left_to_fill),
        HEAP_TEST(a_long_pause_waits_for_the_program_to_rest),
        HEAP_TEST(marking_that_gives_up_leaves_the_heap_as_it_was),
        HEAP_TEST(a_collection_that_frees_most_of_the_heap_gives_it_back),
        HEAP_TEST(eden_makes_way_as_a_full_heap_is_compacted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
