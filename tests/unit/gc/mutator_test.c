// A seeded random program changes the heap and a model of it in step, and the two are compared.
// An object's identity hash is its index in the model.
#include "tests/unit/gc/fake_host.h"

#include "base/counters.h"
#include "base/vec.h"

#include <string.h>

#define STEPS_PER_COMPARISON 10000
#define LARGE_ROOTS 8

typedef struct {
    const Layout *layout;
    int32_t length; // Of an array, or of a mirror's static references.
    uint32_t *edges, referent;
    Object *found; // During a comparison.
} Shadow;

typedef VEC(uint32_t) Ids;

static VEC(Shadow) model;
static uint32_t root_ids[ROOT_COUNT], weak_root_ids[ROOT_COUNT];
static uint64_t random_state;

static uint32_t random_below(uint32_t bound) {
    random_state = (random_state * 6364136223846793005U) + 1442695040888963407U;
    return (uint32_t)(((random_state >> 32) * bound) >> 32);
}

static uint32_t lock_bits_for(uint32_t id) {
    return (id & 1 ? STATUS_LOCKED : 0) | (id & 2 ? STATUS_CONTENDED : 0);
}

static uint32_t id_of(const Object *object) {
    return object ? status_hash(object->status) : 0;
}

static uint32_t edge_count(const Shadow *shadow) {
    if (shadow->layout == &layouts->node) return 3;
    return shadow->layout == &layouts->bytes ? 0 : (uint32_t)shadow->length;
}

static size_t edge_offset(const Shadow *shadow, uint32_t edge) {
    static const size_t node_fields[] = {offsetof(Node, left), offsetof(Node, right), offsetof(Node, extra)};
    if (shadow->layout == &layouts->node) return node_fields[edge];
    return (shadow->layout == &layouts->mirror ? sizeof(ClassObject) : sizeof(Array)) + (edge * sizeof(Ref));
}

static void link_objects(Object *holder, uint32_t edge, const Object *target) {
    const Shadow *shadow = &model.items[id_of(holder)];
    object_set_ref(holder, edge_offset(shadow, edge), target);
    shadow->edges[edge] = id_of(target);
}

// Walks a few edges from a random root.
static Object *pick(void) {
    Object *object = roots[random_below(ROOT_COUNT)];
    for (uint32_t steps = random_below(6); object && steps; steps--) {
        const Shadow *shadow = &model.items[id_of(object)];
        if (!edge_count(shadow)) break;
        Object *next = object_get_ref(object, edge_offset(shadow, random_below(edge_count(shadow))));
        if (next) object = next;
    }
    return object;
}

static Shadow random_shape(void) {
    uint32_t roll = random_below(2000);
    if (roll < 1) return (Shadow){&layouts->bytes, (int32_t)random_below(700000)};
    if (roll < 40) return (Shadow){&layouts->bytes, 1900 + (int32_t)random_below(2000)};
    if (roll < 45) return (Shadow){&layouts->refs, (int32_t)random_below(3000)};
    if (roll < 55) return (Shadow){&layouts->mirror, (int32_t)random_below(200)};
    if (roll < 130) return (Shadow){roll % 2 ? &layouts->weak : &layouts->phantom};
    if (roll < 230) return (Shadow){&layouts->empty};
    if (roll < 430) return (Shadow){&layouts->bytes, (int32_t)random_below(200)};
    if (roll < 700) return (Shadow){&layouts->refs, (int32_t)random_below(12)};
    return (Shadow){&layouts->node};
}

static Object *create(Shadow shadow) {
    bool is_mirror = shadow.layout == &layouts->mirror;
    Object *object = is_mirror ? new_mirror(shadow.length) : new_object(shadow.layout, shadow.length);
    size_t header = is_mirror || shadow.length ? sizeof(Array) : sizeof(Object);
    assert_true(!object->status && is_filled_with((char *)object + header, object_size(object) - header, 0));

    uint32_t id = model.count;
    object->status = (id << STATUS_HASH_SHIFT) | lock_bits_for(id);
    if (shadow.layout == &layouts->bytes) memset(ARRAY_ELEMENTS(char, object), (char)id, shadow.length);
    if (shadow.layout == &layouts->node) ((Node *)object)->value = ~(int64_t)id;
    if (shadow.layout->kind >= LAYOUT_SOFT_REFERENCE) {
        const Object *referent = pick();
        object_set_ref(object, offsetof(Reference, referent), referent);
        shadow.referent = id_of(referent);
    }
    shadow.edges = memory_zeroed(edge_count(&shadow) * sizeof(uint32_t));
    vec_push(&model, shadow);
    return object;
}

static void set_root(uint32_t index, Object *object) {
    roots[index] = object;
    root_ids[index] = id_of(object);
}

static void store_somewhere(Object *target) {
    Object *holder = pick();
    uint32_t edges = holder ? edge_count(&model.items[id_of(holder)]) : 0;
    if (edges) link_objects(holder, random_below(edges), target);
    if (!holder || !random_below(50)) set_root(LARGE_ROOTS + random_below(ROOT_COUNT - LARGE_ROOTS), target);
}

static void mutate(void) {
    uint32_t roll = random_below(10000);
    if (roll < 8000) {
        Object *object = create(random_shape());
        if (edge_count(&vec_last(&model)) && roll % 2) link_objects(object, 0, pick());
        store_somewhere(object);
    } else if (roll < 9900) {
        store_somewhere(roll % 8 ? pick() : NULL);
    } else if (roll < 9995) {
        uint32_t index = random_below(ROOT_COUNT);
        weak_roots[index] = pick();
        weak_root_ids[index] = id_of(weak_roots[index]);
    } else if (roll < 9997) {
        set_root(random_below(LARGE_ROOTS), create((Shadow){&layouts->refs, 5000}));
    } else {
        heap_collect(COLLECTION_YOUNG, "test");
    }
}

static void reach(Ids *reached, Object *object, uint32_t id) {
    assert_int_equal(id_of(object), id);
    if (!id) return;
    Shadow *shadow = &model.items[id];
    if (!shadow->found) {
        shadow->found = object;
        vec_push(reached, id);
    }
    assert_ptr_equal(shadow->found, object);
}

static void compare_contents(const Shadow *shadow, uint32_t id) {
    const Object *object = shadow->found;
    assert_ptr_equal(object_layout(object), shadow->layout);
    assert_int_equal(object->status & (STATUS_LOCKED | STATUS_CONTENDED), lock_bits_for(id));
    if (shadow->layout == &layouts->node) assert_true(node_value(object) == ~(int64_t)id);
    if (shadow->layout != &layouts->bytes) return;
    assert_int_equal(array_length(object), shadow->length);
    assert_true(is_filled_with(ARRAY_ELEMENTS(char, object), shadow->length, (char)id));
    if (object_size(object) > HEAP_INLINE_ALLOCATION_LIMIT)
        assert_int_equal((uintptr_t)ARRAY_ELEMENTS(char, object) % 64, 0);
}

// A weak pointer follows a reachable object. A full collection must clear the others, and a young one may.
static void compare_weak(const Object *actual, uint32_t id, bool after_full) {
    const Object *expected = model.items[id].found;
    if (expected || after_full)
        assert_ptr_equal(actual, expected);
    else if (actual)
        assert_int_equal(id_of(actual), id);
}

static void compare(bool after_full) {
    Ids reached = {0};
    for (int i = 0; i < ROOT_COUNT; i++) reach(&reached, roots[i], root_ids[i]);
    for (uint32_t next = 0; next < reached.count; next++) {
        const Shadow *shadow = &model.items[reached.items[next]];
        compare_contents(shadow, reached.items[next]);
        for (uint32_t edge = 0; edge < edge_count(shadow); edge++)
            reach(&reached, object_get_ref(shadow->found, edge_offset(shadow, edge)), shadow->edges[edge]);
    }
    for (int i = 0; i < ROOT_COUNT; i++) compare_weak(weak_roots[i], weak_root_ids[i], after_full);
    VEC_EACH (id, &reached) {
        const Shadow *shadow = &model.items[*id];
        if (shadow->referent)
            compare_weak(object_get_ref(shadow->found, offsetof(Reference, referent)), shadow->referent, after_full);
    }
    VEC_EACH (id, &reached) model.items[*id].found = NULL;
    vec_free(&reached);
}

static void drain_pending_references(void) {
    for (Object *reference = heap_take_pending_references(); reference;) {
        assert_null(object_get_ref(reference, offsetof(Reference, referent)));
        Object *next = object_get_ref(reference, offsetof(Reference, discovered));
        object_set_ref(reference, offsetof(Reference, discovered), NULL);
        reference = next;
    }
}

static void run_mutator(uint64_t seed, int rounds) {
    random_state = seed;
    vec_push(&model, (Shadow){0});
    for (int round = 1; round <= rounds; round++) {
        for (int i = 0; i < STEPS_PER_COMPARISON; i++) mutate();
        bool full = round % 7 == 0;
        // The model does not know that the pending list keeps references alive.
        if (full) drain_pending_references();
        if (full) heap_collect(COLLECTION_FULL, "test");
        compare(full);
    }
    assert_true(collections(COLLECTION_YOUNG) > (uint64_t)rounds);
    VEC_EACH (shadow, &model) free(shadow->edges);
    vec_free(&model);
    memset(root_ids, 0, sizeof root_ids);
    memset(weak_root_ids, 0, sizeof weak_root_ids);
}

static void one_worker(void **state) {
    host_start(64 * MIB, 1 * MIB, 1);
    run_mutator(1, 21);
}

static void four_workers(void **state) {
    uint64_t offers = counter_value("gc.offers");
    host_start(64 * MIB, 0, 4);
    run_mutator(2, 35);
    assert_true(counter_value("gc.offers") > offers);
}

static void more_workers_than_cores(void **state) {
    host_start(64 * MIB, 2 * MIB, 24);
    run_mutator(5, 21);
}

static void without_buffers_or_survivors(void **state) {
    flags.UseTLAB = false;
    flags.MaxTenuringThreshold = 0;
    host_start(32 * MIB, 2 * MIB, 2);
    run_mutator(3, 14);
}

static void under_stress_in_a_growing_heap(void **state) {
    flags.ScavengeALot = true;
    flags.InitialHeapSize = 2 * MIB;
    flags.SurvivorRatio = 1;
    flags.MaxTenuringThreshold = 16;
    host_start(32 * MIB, 0, 3);
    run_mutator(4, 14);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HEAP_TEST(one_worker),
        HEAP_TEST(four_workers),
        HEAP_TEST(more_workers_than_cores),
        HEAP_TEST(without_buffers_or_survivors),
        HEAP_TEST(under_stress_in_a_growing_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
