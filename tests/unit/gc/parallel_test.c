// The phases that workers share, with one worker, a few, and more than there are cores.
#include "tests/unit/gc/fake_host.h"

#include "gc/spaces/cards.h"
#include "gc/work.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

static const int worker_counts[] = {1, 3, 16};

static void count_call(size_t index, void *counts) {
    ((atomic_int *)counts)[index]++;
}

static void each_part_runs_once(void **state) {
    enum { MOST = 3000 };
    host_start(16 * MIB, 0, 16);
    for (size_t count = 0; count < MOST; count += 7) {
        atomic_int counts[MOST] = {0};
        assert_true(work_begin(0) && !work_begin(0));
        work_each(count, count_call, counts);
        work_end();
        for (size_t i = 0; i < MOST; i++) CHECK(counts[i] == (i < count));
    }
}

// No part returns until every worker has one, or a long time has passed.
static void wait_for_all_workers(size_t index, void *context) {
    atomic_int *arrived = context;
    static atomic_bool has_arrived[MAX_WORKERS];
    if (!atomic_exchange(&has_arrived[current_worker - workers], true)) ++*arrived;
    for (int64_t end = clock_nanos() + 2000000; *arrived < flags.ParallelGCThreads && clock_nanos() < end;)
        sched_yield();
}

static void work_spreads_to_every_worker(void **state) {
    host_start(16 * MIB, 0, 40);
    atomic_int arrived = 0;
    work_each(50000, wait_for_all_workers, &arrived);
    assert_int_equal(arrived, 40);
}

// Item i of the table in roots[0] is one of three kinds, and its contents follow from i.
enum { ITEM_COUNT = 30000 };

static int32_t item_length(int32_t index) {
    uint32_t hash = (uint32_t)index * 2654435761U;
    return (int32_t)(index % 1499 < 3 ? hash % 400000 : hash % (index % 5 ? 100 : 3000));
}

static Object *item_at(int32_t index) {
    return array_get_ref(roots[0], index);
}

// The nodes are never removed from the table.
static Object *node_for(int32_t index, int32_t edge) {
    return item_at((int32_t)((((int64_t)index * 31) + edge) % (ITEM_COUNT / 3)) * 3);
}

static void make_item(int32_t index) {
    bool has_bytes = index % 3 == 1;
    Object *item =
        index % 3 ? new_object(has_bytes ? &layouts->bytes : &layouts->refs, item_length(index)) : new_node(index);
    if (has_bytes)
        for (int32_t i = 0; i < array_length(item); i++) ARRAY_ELEMENTS(char, item)[i] = (char)(index + (i % 251));
    array_set_ref(roots[0], index, item);
}

static void link_item(int32_t index) {
    Object *item = item_at(index);
    if (index % 3 == 0) object_set_ref(item, offsetof(Node, right), node_for(index, 0));
    for (int32_t i = 0; index % 3 == 2 && i < array_length(item); i++) array_set_ref(item, i, node_for(index, i));
}

static void check_item(int32_t index) {
    const Object *item = item_at(index);
    if (index % 3 == 0) {
        CHECK(node_value(item) == index && object_get_ref(item, offsetof(Node, right)) == node_for(index, 0));
        return;
    }
    if (!item) return;
    CHECK(array_length(item) == item_length(index));
    for (int32_t i = 0; i < array_length(item); i++)
        CHECK(index % 3 == 1 ? ARRAY_ELEMENTS(char, item)[i] == (char)(index + (i % 251))
                             : array_get_ref(item, i) == node_for(index, i));
}

static void collect_and_check(CollectionKind kind) {
    heap_collect(kind, "test");
    for (int32_t i = 0; i < ITEM_COUNT; i++) check_item(i);
}

static void objects_slide_any_distance(void **state) {
    for (size_t i = 0; i < COUNT_OF(worker_counts); i++) {
        host_start(128 * MIB, 16 * MIB, worker_counts[i]);
        for (int root = 1; root <= 8; root++) roots[root] = new_mirror((uint32_t)(root * root * root * root * 37));
        roots[0] = new_object(&layouts->refs, ITEM_COUNT);
        for (int32_t index = 0; index < ITEM_COUNT; index++) make_item(index);
        for (int32_t index = 0; index < ITEM_COUNT; index++) link_item(index);
        collect_and_check(COLLECTION_YOUNG);
        collect_and_check(COLLECTION_FULL);
        // Everything moves by the size of one mirror, from a few words to a few regions.
        for (int root = 1; root <= 8; root++) {
            roots[root] = NULL;
            collect_and_check(COLLECTION_FULL);
        }
        for (int32_t step = 3000; step >= 3; step /= 10) {
            for (int32_t index = 1; index + 1 < ITEM_COUNT; index += step) {
                array_set_ref(roots[0], index, NULL);
                make_item(index + 1);
                link_item(index + 1);
            }
            collect_and_check(step % 100 ? COLLECTION_YOUNG : COLLECTION_FULL);
            collect_and_check(COLLECTION_FULL);
        }
        host_stop(NULL);
    }
}

static void each_dead_referent_is_reported_once(void **state) {
    enum { COUNT = 30000 };
    for (size_t i = 0; i < 2 * COUNT_OF(worker_counts); i++) {
        host_start(64 * MIB, 32 * MIB, worker_counts[i / 2]);
        const Layout *kinds[] = {&layouts->weak, &layouts->final, &layouts->phantom};
        roots[0] = new_object(&layouts->refs, COUNT);
        roots[1] = new_object(&layouts->refs, COUNT);
        for (int32_t index = 0; index < COUNT; index++) {
            Object *reference = new_object(kinds[index % 3], 0), *referent = new_node(index);
            ((Reference *)reference)->timestamp = index;
            object_set_ref(reference, offsetof(Reference, referent), referent);
            array_set_ref(roots[0], index, reference);
            if (index % 2) array_set_ref(roots[1], index, referent);
        }
        assert_int_equal(collections(COLLECTION_YOUNG), 0);
        heap_collect(i % 2 ? COLLECTION_YOUNG : COLLECTION_FULL, "test");

        int pending = 0;
        for (const Object *reference = heap_take_pending_references(); reference && pending <= COUNT; pending++) {
            CHECK(((const Reference *)reference)->timestamp % 2 == 0);
            reference = object_get_ref(reference, offsetof(Reference, discovered));
        }
        assert_int_equal(pending, COUNT / 2);
        for (int32_t index = 0; index < COUNT; index++) {
            const Object *referent = object_get_ref(item_at(index), offsetof(Reference, referent));
            CHECK(index % 2 || index % 3 == 1 ? node_value(referent) == index : !referent);
        }
        host_stop(NULL);
    }
}

static void large_arrays_are_zeroed_and_copied_in_pieces(void **state) {
    host_start(256 * MIB, 64 * MIB, 5);
    for (int round = 0; round < 40; round++) {
        int32_t length = (int32_t)MIB + (round * 150001);
        Object *array = new_object(&layouts->bytes, length);
        CHECK(is_filled_with(ARRAY_ELEMENTS(char, array), (size_t)length, 0));
        memset(ARRAY_ELEMENTS(char, array), round + 1, (size_t)length);
        const Object *oldest = roots[round % 4];
        CHECK(!oldest || is_filled_with(ARRAY_ELEMENTS(char, oldest), (size_t)array_length(oldest), (char)(round - 3)));
        roots[round % 4] = array;
    }
    assert_true(collections(COLLECTION_YOUNG) > 1);
}

enum { SLOTS_PER_GROUP = CARD_GROUP_BYTES / sizeof(Ref), GROUP_COUNT = 3 };

static bool is_sealed(int32_t slot) {
    return cards_are_sealed(ARRAY_ELEMENTS(Ref, roots[0]) + slot);
}

static void *store_in_each_group(void *argument) {
    Tlab *tlab = argument;
    host_enter();
    for (int32_t slot = (int32_t)(tlab - tlabs) * 1000; slot < GROUP_COUNT * SLOTS_PER_GROUP; slot += SLOTS_PER_GROUP) {
        Object *node = new_object_in(tlab, &layouts->node, 0);
        ((Node *)node)->value = slot;
        array_set_ref(roots[0], slot, node);
    }
    host_leave();
    return NULL;
}

static void stores_open_sealed_cards_and_rest_seals_them(void **state) {
    flags.MaxTenuringThreshold = 3;
    host_start(256 * MIB, 2 * MIB, 4);
    roots[0] = new_object(&layouts->refs, (GROUP_COUNT + 1) * SLOTS_PER_GROUP);
    heap_collect(COLLECTION_FULL, "test");
    for (int round = 0; round < 2; round++) {
        for (int group = 0; group < GROUP_COUNT; group++) assert_true(is_sealed(group * SLOTS_PER_GROUP));
        pthread_t threads[THREAD_COUNT];
        host_leave();
        for (int i = 0; i < THREAD_COUNT; i++) pthread_create(&threads[i], NULL, store_in_each_group, &tlabs[i]);
        for (int i = 0; i < THREAD_COUNT; i++) pthread_join(threads[i], NULL);
        host_enter();
        for (int group = 0; group < GROUP_COUNT; group++) assert_false(is_sealed(group * SLOTS_PER_GROUP));
        for (int i = 0; i < 14; i++) heap_collect(COLLECTION_YOUNG, "test");
        for (int i = 0; i < GROUP_COUNT * THREAD_COUNT; i++) {
            int32_t slot = (i / THREAD_COUNT * SLOTS_PER_GROUP) + (i % THREAD_COUNT * 1000);
            assert_true(!heap_is_young(item_at(slot)) && node_value(item_at(slot)) == slot);
        }
    }
    assert_false(heap_absorb_fault(layouts) || heap_absorb_fault(NULL));
}

static void no_card_is_sealed_where_faults_are_unwanted(void **state) {
    flags.ImplicitNullChecks = false;
    host_start(256 * MIB, 2 * MIB, 1);
    roots[0] = new_object(&layouts->refs, 2 * SLOTS_PER_GROUP);
    heap_collect(COLLECTION_FULL, "test");
    assert_false(is_sealed(0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HEAP_TEST(each_part_runs_once),
        HEAP_TEST(work_spreads_to_every_worker),
        HEAP_TEST(objects_slide_any_distance),
        HEAP_TEST(each_dead_referent_is_reported_once),
        HEAP_TEST(large_arrays_are_zeroed_and_copied_in_pieces),
        HEAP_TEST(stores_open_sealed_cards_and_rest_seals_them),
        HEAP_TEST(no_card_is_sealed_where_faults_are_unwanted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
