// The order of the compile queues.
#include "jit/policy/ranking.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define HALF_LIFE 1000

static void weights_add_up_and_fade(void **state) {
    Ranking ranking = {.half_life = HALF_LIFE};
    Rank old = {0}, often = {0}, once = {0};
    const int64_t start = INT64_C(1) << 40, later = start + (3 * HALF_LIFE);
    ranking_notice(&ranking, &old, 20, start);
    ranking_notice(&ranking, &once, 3, later);
    for (int i = 0; i < 4; i++) ranking_notice(&ranking, &often, 1, later);
    assert_ptr_equal(ranking_take(&ranking), &often);
    assert_ptr_equal(ranking_take(&ranking), &once);
    assert_ptr_equal(ranking_take(&ranking), &old);
    assert_int_equal(ranking.heap.count, 0);
    vec_free(&ranking.heap);
}

static void agrees_with_a_list_of_sums(void **state) {
    enum { COUNT = 200, STEPS = 20000 };
    static Rank ranks[COUNT];
    double sums[COUNT] = {0};
    Ranking ranking = {.half_life = HALF_LIFE};
    unsigned seed = 1;
    for (int now = 0; now < STEPS; now++) {
        const int index = rand_r(&seed) % COUNT, action = rand_r(&seed) % 8;
        assert_int_equal(ranks[index].place != 0, sums[index] > 0);
        if (action > 1 || !ranks[index].place) {
            const double weight = 1 + (rand_r(&seed) % 100);
            ranking_notice(&ranking, &ranks[index], weight, now);
            sums[index] += weight * exp2((double)now / HALF_LIFE);
        } else if (action == 1) {
            ranking_remove(&ranking, &ranks[index]);
            sums[index] = 0;
        } else {
            double *best = &sums[ranking_take(&ranking) - ranks];
            for (int i = 0; i < COUNT; i++) assert_true(sums[i] <= *best * (1 + 1e-9));
            *best = 0;
        }
    }
    vec_free(&ranking.heap);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_add_up_and_fade),
        cmocka_unit_test(agrees_with_a_list_of_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
