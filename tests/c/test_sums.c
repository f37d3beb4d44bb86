/* Sums against exact arithmetic, in any order and split among any number of parts. */
#include "army_support.h"

#include "scene/core/sum.h"

enum { MOST_TERMS = 200, PARTS = 3 };

/* Shuffles the terms, deals them to several sums, and merges those. */
static double add_up(uint64_t *seed, double *terms, uint32_t count) {
    uint64_t units = 0;
    flow_binned_sum parts[PARTS] = {0};
    for (uint32_t left = count; left; left--) {
        uint32_t pick = roll_below(seed, left);
        double term = terms[pick];
        terms[pick] = terms[left - 1];
        terms[left - 1] = term;
        flow_sum_add(&units, &parts[roll_below(seed, PARTS)], term);
    }
    for (int i = 1; i < PARTS; i++) flow_binned_merge(&parts[0], &parts[i]);
    return flow_sum_total(units, &parts[0]);
}

/* Terms between 2^least and 2^(least + range), some of them short and some each other's opposite.
 */
static uint32_t roll_terms(uint64_t *seed, double *terms, int least, uint32_t range) {
    uint32_t count = 1 + roll_below(seed, roll(seed) < 0.5 ? 4 : MOST_TERMS);
    for (uint32_t i = 0; i < count; i++) {
        double mantissa = roll(seed) < 0.3 ? 1 + roll_below(seed, 8) / 8.0 : 1 + roll(seed);
        terms[i] =
            ldexp(roll(seed) < 0.5 ? mantissa : -mantissa, least + (int)roll_below(seed, range));
        if (i && roll(seed) < 0.4) terms[i] = -terms[i - 1];
    }
    return count;
}

static void terms_within_96_bits_add_exactly(void **state) {
    (void)state;
    double terms[MOST_TERMS];
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        int least =
            (round % 2 ? (int)roll_below(&seed, 60) - 80 : (int)roll_below(&seed, 1990) - 1080);
        uint32_t count = roll_terms(&seed, terms, least, 96);
        exact_sum exact = {0};
        for (uint32_t i = 0; i < count; i++) exact_add(&exact, terms[i]);
        double got = add_up(&seed, terms, count);
        if (got != exact_total(&exact)) fail_msg("%a, not %a", got, exact_total(&exact));
    }
}

static void the_order_never_matters(void **state) {
    (void)state;
    double terms[MOST_TERMS];
    for (uint64_t round = 0, seed = 2; round < 5000; round++) {
        uint32_t count = roll_terms(&seed, terms, -150, 100 + roll_below(&seed, 300));
        double first = add_up(&seed, terms, count), second = add_up(&seed, terms, count);
        assert_memory_equal(&first, &second, sizeof first);
    }
}

static void small_terms_survive_large_ones(void **state) {
    (void)state;
    for (int64_t power = 1; power <= 1000000000000000; power *= 10) {
        double large = (double)power;
        uint64_t units = 0;
        flow_binned_sum rest = {0};
        flow_sum_add(&units, &rest, large);
        for (int i = 0; i < 100000; i++) flow_sum_add(&units, &rest, 1e-9);
        flow_sum_add(&units, &rest, -large);
        assert_true(fabs(flow_sum_total(units, &rest) / 1e-4 - 1) < 1e-10);
    }
}

static void what_cannot_be_held_is_infinite_or_nan(void **state) {
    (void)state;
    static const double cases[][4] = {{5e9, 3e9, 0, 8e9},
                                      {1e308, 1e308, -1e308, 1e308},
                                      {1e308, 1e308, 1, INFINITY},
                                      {-1e308, -1e308, 1, -INFINITY},
                                      {INFINITY, -1e308, INFINITY, INFINITY},
                                      {-INFINITY, 1, 0.1, -INFINITY},
                                      {INFINITY, -INFINITY, 1, NAN},
                                      {NAN, 1, 2, NAN}};
    for (uint64_t i = 0, seed = 3; i < COUNT_OF(cases); i++) {
        double terms[] = {cases[i][0], cases[i][1], cases[i][2]};
        assert_true(same_number(add_up(&seed, terms, 3), cases[i][3]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(terms_within_96_bits_add_exactly),
                                       cmocka_unit_test(the_order_never_matters),
                                       cmocka_unit_test(small_terms_survive_large_ones),
                                       cmocka_unit_test(what_cannot_be_held_is_infinite_or_nan)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
