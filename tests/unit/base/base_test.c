// Arenas, vectors, maps, text, pages and counters.
#include "base/arena.h"
#include "base/counters.h"
#include "base/map.h"
#include "base/pages.h"
#include "base/text.h"
#include "base/vec.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static void arena_memory_is_zeroed_aligned_and_disjoint(void **state) {
    SCOPED_ARENA(arena);
    enum { COUNT = 200 };
    unsigned char *pieces[COUNT];
    size_t sizes[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        sizes[i] = i % 50 == 1 ? 300 * KIB : i * 37;
        pieces[i] = arena_allocate(&arena, sizes[i]);
        assert_int_equal((uintptr_t)pieces[i] % 8, 0);
        for (size_t at = 0; at < sizes[i]; at++) pieces[i][at] += i;
    }
    for (size_t i = 0; i < COUNT; i++)
        for (size_t at = 0; at < sizes[i]; at++) assert_int_equal(pieces[i][at], i);
}

static void a_vector_can_push_its_own_items(void **state) {
    VEC(int) numbers = {0};
    vec_push(&numbers, 0);
    for (int i = 1; i < 1000; i++) assert_int_equal(vec_push(&numbers, vec_last(&numbers) + 1), i);
    vec_remove_unordered(&numbers, 0);
    int sum = 0;
    VEC_EACH (number, &numbers) sum += *number;
    assert_int_equal(sum, 999 * 1000 / 2);
    assert_int_equal(vec_pop(&numbers), 998);
    vec_free(&numbers);
}

static void a_map_agrees_with_an_array(void **state) {
    enum { KEYS = 300 };
    uint64_t expected[KEYS] = {0}, random = 1;
    Map map = {0};
    for (uint64_t step = 1; step < 100000; step++) {
        random = (random * 6364136223846793005U) + 1442695040888963407U;
        uint64_t index = (random >> 33) % KEYS, key = (index * index * 4096) + 8;
        const MapEntry *entry = map_find(&map, key);
        assert_int_equal(entry ? entry->value : 0, expected[index]);
        if (random >> 63) {
            assert_int_equal(map_insert(&map, key)->value, expected[index]);
            map_insert(&map, key)->value = expected[index] = step;
        } else {
            map_remove(&map, key);
            expected[index] = 0;
        }
    }
    uint64_t difference = 0, count = 0;
    for (int i = 0; i < KEYS; i++) difference += expected[i];
    MAP_EACH (entry, &map) {
        difference -= entry->value;
        count++;
    }
    assert_int_equal(difference, 0);
    assert_int_equal(count, map.count);
    map_free(&map);
}

static void text_grows_at_every_length(void **state) {
    for (int width = 1; width < 200; width++) {
        SCOPED_TEXT(text);
        assert_string_equal(text_string(&text), "");
        text_append(&text, "<");
        text_printf(&text, "%*d", width, 7);
        text_append_bytes(&text, ">>", 1);
        assert_int_equal(strlen(text_string(&text)), width + 2);
        assert_string_equal(text_string(&text) + width, "7>");
    }
}

static void reservations_avoid_each_other(void **state) {
    char *first = pages_reserve_low(3 * MIB, 0, 2 * GIB), *second = pages_reserve_low(3 * MIB, 0, 2 * GIB);
    assert_true(first && second >= first + (3 * MIB));
    assert_int_equal((uintptr_t)second % HUGE_PAGE_BYTES, 0);
    assert_null(pages_reserve_low(PAGE_BYTES, (uintptr_t)first, (uintptr_t)first + (3 * MIB)));
    CHECK(second && pages_commit(second, PAGE_BYTES));
    *second = 1;
    pages_discard(second, PAGE_BYTES);
    assert_int_equal(*second, 0);
    pages_release(first, 3 * MIB);
    pages_release(second, 3 * MIB);
}

static void counters_of_one_name_are_summed(void **state) {
    for (int i = 0; i < 4; i++) COUNT_BY("test.events", i);
    COUNT("test.events");
    assert_int_equal(counter_value("test.events"), 7);
    assert_int_equal(counter_value("test.other"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_memory_is_zeroed_aligned_and_disjoint),
        cmocka_unit_test(a_vector_can_push_its_own_items),
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(text_grows_at_every_length),
        cmocka_unit_test(reservations_avoid_each_other),
        cmocka_unit_test(counters_of_one_name_are_summed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
