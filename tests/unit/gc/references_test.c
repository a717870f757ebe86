// Soft, weak, final and phantom references, weak roots and unloadable classes.
#include "tests/unit/gc/fake_host.h"

static const CollectionKind kinds[] = {COLLECTION_YOUNG, COLLECTION_FULL};

static Object *referent_of(const Object *reference) {
    return object_get_ref(reference, offsetof(Reference, referent));
}

static int64_t soft_clock(void) {
    return ((const ClassObject *)layouts->soft.mirror)->soft_clock;
}

static Object *new_reference(const Layout *layout, Object *const *referent) {
    Object *reference = new_object(layout, 0);
    object_set_ref(reference, offsetof(Reference, referent), *referent);
    ((Reference *)reference)->timestamp = soft_clock();
    return reference;
}

// Empties the pending list as the reference handler does. Returns a bit for each root that was on it.
static unsigned take_pending_roots(void) {
    unsigned found = 0;
    for (Object *reference = heap_take_pending_references(); reference;) {
        int index = 0;
        while (index < 31 && roots[index] != reference) index++;
        assert_false(found & (1U << index));
        found |= 1U << index;
        reference = object_get_ref(reference, offsetof(Reference, discovered));
        object_set_ref(roots[index], offsetof(Reference, discovered), NULL);
    }
    assert_false(heap_has_pending_references());
    return found;
}

static void references_follow_live_objects_and_lose_dead_ones(void **state) {
    host_start(16 * MIB, 0, 1);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        roots[0] = weak_roots[0] = new_node(7);
        roots[1] = new_reference(&layouts->weak, &roots[0]);
        roots[2] = new_reference(&layouts->phantom, &roots[0]);
        heap_collect(kinds[i], "test");
        assert_int_equal(take_pending_roots(), 0);
        assert_ptr_equal(referent_of(roots[1]), roots[0]);
        assert_ptr_equal(referent_of(roots[2]), roots[0]);
        assert_ptr_equal(weak_roots[0], roots[0]);

        new_reference(&layouts->weak, &roots[0]); // A dead reference is not enqueued.
        roots[0] = NULL;
        heap_collect(kinds[i], "test");
        heap_collect(kinds[i], "the pending list is a root");
        assert_int_equal(take_pending_roots(), (1 << 1) | (1 << 2));
        assert_null(referent_of(roots[1]));
        assert_null(referent_of(roots[2]));
        assert_null(weak_roots[0]);
    }
}

static void finalization_comes_between_weak_and_phantom(void **state) {
    host_start(16 * MIB, 0, 1);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (int value = 0; value < 100; value++) push_node(tlabs, &roots[0], value);
        weak_roots[0] = roots[0];
        roots[1] = new_reference(&layouts->weak, &roots[0]);
        roots[2] = new_reference(&layouts->final, &roots[0]);
        roots[3] = new_reference(&layouts->phantom, &roots[0]);
        roots[0] = object_get_ref(roots[0], offsetof(Node, left));
        roots[4] = new_reference(&layouts->final, &roots[0]);
        roots[0] = NULL;

        heap_collect(kinds[i], "test");
        assert_int_equal(take_pending_roots(), (1 << 1) | (1 << 2) | (1 << 4));
        assert_ptr_equal(object_get_ref(roots[2], offsetof(Reference, next)), roots[2]);
        heap_collect(kinds[i], "test");
        assert_int_equal(take_pending_roots(), 0);
        assert_int_equal(checked_list_length(referent_of(roots[2])), 100);
        assert_ptr_equal(referent_of(roots[3]), referent_of(roots[2]));
        assert_ptr_equal(weak_roots[0], referent_of(roots[2]));

        object_set_ref(roots[2], offsetof(Reference, referent), NULL);
        heap_collect(kinds[i], "test");
        assert_int_equal(take_pending_roots(), 1 << 3);
        assert_null(weak_roots[0]);
    }
}

static void soft_references_last_while_they_are_used(void **state) {
    host_start(16 * MIB, 0, 1);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (int index = 1; index <= 2; index++) {
            roots[0] = new_node(index);
            roots[index] = new_reference(&layouts->soft, &roots[0]);
            roots[index + 2] = new_reference(&layouts->weak, &roots[0]);
        }
        roots[0] = NULL;
        ((Reference *)roots[2])->timestamp -= 17 * flags.SoftRefLRUPolicyMSPerMB;
        heap_collect(kinds[i], "test");
        assert_int_equal(take_pending_roots(), (1 << 2) | (1 << 4));
        assert_int_equal(node_value(referent_of(roots[3])), 1);

        heap_collect_everything("test");
        assert_int_equal(take_pending_roots(), (1 << 1) | (1 << 3));
    }
}

static void soft_references_give_way_before_exhaustion(void **state) {
    host_start(8 * MIB, 0, 2);
    roots[1] = new_object(&layouts->refs, 200);
    for (int i = 0; i < 200; i++) {
        roots[0] = new_object(&layouts->bytes, 200000);
        const Object *reference = new_reference(&layouts->soft, &roots[0]);
        array_set_ref(roots[1], i, reference);
    }
    assert_null(referent_of(array_get_ref(roots[1], 0)));
    roots[0] = NULL;
    assert_null(heap_allocate(tlabs, &layouts->bytes, INT32_MAX));
    assert_null(referent_of(array_get_ref(roots[1], 199)));
}

static void an_instance_keeps_its_unloadable_class(void **state) {
    host_start(16 * MIB, 0, 1);
    new_mirror(10); // Garbage, so that the next one moves.
    layouts->unloadable_node.mirror = new_mirror(1);
    object_set_ref(layouts->unloadable_node.mirror, sizeof(ClassObject), new_node(5));
    roots[0] = new_object(&layouts->unloadable_node, 0);
    heap_collect(COLLECTION_YOUNG, "test");
    heap_collect(COLLECTION_FULL, "test");
    assert_int_equal(node_value(object_get_ref(layouts->unloadable_node.mirror, sizeof(ClassObject))), 5);
    roots[0] = NULL;
    heap_collect(COLLECTION_FULL, "test");
    assert_null(layouts->unloadable_node.mirror);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HEAP_TEST(references_follow_live_objects_and_lose_dead_ones),
        HEAP_TEST(finalization_comes_between_weak_and_phantom),
        HEAP_TEST(soft_references_last_while_they_are_used),
        HEAP_TEST(soft_references_give_way_before_exhaustion),
        HEAP_TEST(an_instance_keeps_its_unloadable_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
