// A heap of 20 GiB, filled with arrays that are never written, so that it takes about 1 GiB of memory.
#include "tests/unit/gc/fake_host.h"

#include "gc/spaces/spaces.h"

enum { BALLAST_COUNT = 19, LIST_LENGTH = 1000000 };

static void objects_live_and_move_at_the_top_of_a_full_heap(void **state) {
    if (__has_feature(address_sanitizer)) skip();
    flags.InitialHeapSize = 20 * GIB;
    host_start(20 * GIB, 8 * MIB, 4);
    for (int i = 0; i < BALLAST_COUNT; i++) roots[i] = new_object(&layouts->bytes, GIB);
    Object **table = &roots[BALLAST_COUNT], **lists = table + 1;
    *table = new_object(&layouts->refs, 20000000);
    for (int i = 0; i < 2 * LIST_LENGTH; i++) assert_true(push_node(tlabs, &lists[i % 2], i / 2));
    assert_true(heap_usage().used > BALLAST_COUNT * GIB);

    // Only what lies above the ballast moves.
    lists[0] = NULL;
    heap_collect(COLLECTION_FULL, "test");
    assert_true((uintptr_t)lists[1] > 21 * GIB);
    const Object *node = new_node(7);
    array_set_ref(*table, 1000, node);
    allocate_garbage(32 * MIB);
    assert_int_equal(node_value(array_get_ref(*table, 1000)), 7);
    assert_null(heap_allocate(tlabs, &layouts->bytes, GIB));

    // Poison would touch all that is freed.
    flags.VerifyAfterGC = false;
    for (int i = 0; i < BALLAST_COUNT; i++) roots[i] = NULL;
    assert_non_null(heap_allocate_to_fill(tlabs, &layouts->bytes, GIB, GIB));
    assert_true((uintptr_t)lists[1] < 4 * GIB);
    assert_int_equal(checked_list_length(lists[1]), LIST_LENGTH);
    assert_int_equal(node_value(array_get_ref(*table, 1000)), 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {HEAP_TEST(objects_live_and_move_at_the_top_of_a_full_heap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
