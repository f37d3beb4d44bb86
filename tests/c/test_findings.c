/* What `check` and `compare` make of two measurements, and what they exit with. */
#include "commands.h"
#include "guard/output.h"
#include "system/files.h"
#include "system/text.h"

#include <getopt.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const thresholds usual = {.count = 0.02, .time = 0.1};

/* The two sides, which start the same, and what was last written about them. */
static json_t *before, *after;
static char *written;

static json_t *scenario_at(const json_t *side, size_t place) {
    return json_array_get(json_object_get(side, "scenarios"), place);
}

static json_t *contender(const json_t *side, const char *name) {
    return result_named(scenario_at(side, 0), "contenders", name);
}

static void set(const json_t *side, const char *name, const char *key, double value) {
    json_object_set_new(contender(side, name), key, json_real(value));
}

static json_t *costs(const char *name, int allocations) {
    return json_pack("{ss ss si si sf}", "name", name, "checksum", "9f3c", "instructions", 1000000,
                     "allocations", allocations, "bytes_per_instance", 80.0);
}

static json_t *record(const char *name) {
    return json_pack("{ss si si si s[oo]}", "name", name, "size", 1000, "frames", 100, "warmup", 25,
                     "contenders", costs("flow", 0), costs("lua54", 50000));
}

static int set_up(void **state) {
    (void)state;
    before = json_pack("{si ss s{ss ss ss ss} s[oo]}", "format", 1, "kind", "baseline", "machine",
                       "compiler", "gcc 12", "libc", "glibc 2.36", "dispatch", "avx2", "cpu", "one",
                       "scenarios", record("trap"), record("door"));
    after = json_deep_copy(before);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    json_decref(before);
    json_decref(after);
    free(written);
    written = NULL;
    return 0;
}

static findings judged;

/* Leaves the counts in `judged` and the Markdown in `written`, and returns the exit status. */
static int judge(thresholds limits, bool paired) {
    findings found = findings_between(before, after, limits, paired);
    size_t size;
    free(written);
    document d = {.out = open_memstream(&written, &size), .form = FORM_MARKDOWN};
    findings_write(&d, &found, "before");
    fclose(d.out);
    judged = found;
    int status = findings_status(&found);
    findings_free(&found);
    return status;
}

#define assert_written(text)                                                                       \
    if (!strstr(written, text)) fail_msg("\"%s\" is not in:\n%s", text, written)

static int compare_as_files(void) {
    char *work = folder_make_temporary();
    char *old = text_format("%s/old.json", work), *new = text_format("%s/new.json", work);
    assert_true(file_write_json(old, before) && file_write_json(new, after));
    optind = 0;
    int status = command_compare(3, (char *[]){"compare", old, new, NULL});
    folder_remove(work);
    free(new);
    free(old);
    free(work);
    return status;
}

static void growth_within_the_threshold_passes(void **state) {
    (void)state;
    set(after, "flow", "instructions", 1019000);
    assert_int_equal(judge(usual, false), 0);
    assert_int_equal(judged.compared, 4);
    assert_int_equal(compare_as_files(), 0);
    assert_int_equal(judge((thresholds){.count = 0.01, .time = 0.1}, false), 1);
}

static void a_regression_is_named_and_exits_with_1(void **state) {
    (void)state;
    set(after, "flow", "instructions", 1050000);
    set(after, "lua54", "bytes_per_instance", 88);
    assert_int_equal(judge(usual, false), 1);
    assert_written("| trap | 1,000 | flow | instructions a frame | 10,000 | 10,500 | +5.0% |");
    assert_written("| lua54 | bytes an instance | 80.0 | 88.0 | +10.0% |");
    assert_int_equal(compare_as_files(), 1);
}

static void an_improvement_is_named_and_passes(void **state) {
    (void)state;
    set(after, "flow", "instructions", 900000);
    assert_int_equal(judge(usual, false), 0);
    assert_written("### Improved");
    assert_written("-10.0%");
}

static void allocations_that_grow_from_zero_are_a_regression(void **state) {
    (void)state;
    set(after, "flow", "allocations", 1);
    assert_int_equal(judge((thresholds){.count = 10, .time = 10}, false), 1);
    assert_written("from zero");
}

static void one_more_allocation_a_frame_is_seen_among_many(void **state) {
    (void)state;
    set(after, "lua54", "allocations", 50010);
    assert_int_equal(judge(usual, false), 0);
    set(after, "lua54", "allocations", 50100);
    assert_int_equal(judge(usual, false), 1);
}

static void a_count_that_varied_is_allowed_as_much_again(void **state) {
    (void)state;
    json_object_set_new(contender(before, "flow"), "lowest",
                        json_pack("{si}", "instructions", 900000));
    set(after, "flow", "instructions", 1110000);
    assert_int_equal(judge(usual, false), 0);
    set(after, "flow", "instructions", 1130000);
    assert_int_equal(judge(usual, false), 1);
    set(after, "flow", "instructions", 900000);
    judge(usual, false);
    assert_int_equal(judged.counts[FINDING_IMPROVED], 0);
}

static void another_compiler_libc_or_dispatch_is_not_comparable(void **state) {
    (void)state;
    static const char *const keys[] = {"compiler", "libc", "dispatch"};
    json_t *old = json_object_get(before, "machine"), *new = json_object_get(after, "machine");
    for (size_t i = 0; i < 3; i++) {
        json_object_set_new(new, keys[i], json_string("another"));
        assert_int_equal(compare_as_files(), 2);
        json_object_set(new, keys[i], json_object_get(old, keys[i]));
    }
    json_object_set_new(new, "cpu", json_string("another"));
    assert_int_equal(compare_as_files(), 0);
    char *for_times = machine_difference(old, new, true);
    assert_string_equal(for_times, "cpu was \"one\" and is \"another\"");
    free(for_times);
}

static void a_changed_checksum_is_reported_apart_from_any_slowdown(void **state) {
    (void)state;
    json_object_set_new(contender(after, "flow"), "checksum", json_string("1234"));
    assert_int_equal(judge(usual, false), 1);
    assert_written("### Changed behaviour\n\n- trap, flow: the checksum was 9f3c and is 1234");
    assert_int_equal(judged.counts[FINDING_REGRESSED], 0);
    set(after, "flow", "instructions", 2000000);
    judge(usual, false);
    assert_int_equal(judged.counts[FINDING_CHANGED], 1);
    assert_int_equal(judged.counts[FINDING_REGRESSED], 1);
}

static void a_missing_scenario_or_contender_is_reported(void **state) {
    (void)state;
    json_array_remove(json_object_get(after, "scenarios"), 1);
    json_array_remove(json_object_get(scenario_at(after, 0), "contenders"), 1);
    assert_int_equal(judge(usual, false), 1);
    assert_written("- door: is not in the new run");
    assert_written("- trap, lua54: is not in the new run");
}

static void a_new_scenario_is_named_and_passes(void **state) {
    (void)state;
    json_array_append_new(json_object_get(after, "scenarios"), record("lift"));
    assert_int_equal(judge(usual, false), 0);
    assert_written("- lift: has no earlier figures");
}

static void a_crash_or_another_size_cannot_be_compared(void **state) {
    (void)state;
    json_object_set_new(scenario_at(after, 1), "size", json_integer(10));
    assert_int_equal(judge(usual, false), 2);
    assert_written("were 1000, 100 and 25 and are 10, 100 and 25");
    json_object_set_new(scenario_at(after, 1), "size", json_integer(1000));
    json_object_set_new(contender(after, "flow"), "status", json_string("crashed"));
    assert_int_equal(judge(usual, false), 2);
    assert_written("trap, flow: crashed");
}

static void nothing_in_common_is_not_a_pass(void **state) {
    (void)state;
    json_array_clear(json_object_get(before, "scenarios"));
    assert_int_equal(judge(usual, false), 2);
}

static void a_figure_that_is_not_a_number_is_refused(void **state) {
    (void)state;
    json_object_set_new(contender(before, "flow"), "instructions", json_string("5"));
    assert_int_equal(compare_as_files(), 2);
}

/* Each round is off by up to `noise` either way. */
static void fill_times(const json_t *side, int contenders, double first, double others,
                       double noise, uint64_t *seed) {
    json_t *list = json_array();
    for (int i = 0; i < contenders; i++) {
        json_t *times = json_array();
        double ns = i ? others : first;
        for (int round = 0; round < 8; round++) {
            *seed = *seed * 6364136223846793005u + 1442695040888963407u;
            double draw = (double)(*seed >> 11) / 4503599627370496.0 - 1;
            json_array_append_new(times, json_real(ns * exp(noise * draw)));
        }
        json_array_append_new(list,
                              json_pack("{so ss sf so}", "name", json_sprintf("n%d", i), "checksum",
                                        "1", "ns_per_frame", ns, "rounds", times));
    }
    json_object_set_new(scenario_at(side, 0), "contenders", list);
}

/* Without the correction, nearly every one of these checks would raise an alarm. */
static void many_comparisons_raise_few_false_alarms(void **state) {
    (void)state;
    uint64_t seed = 1;
    int alarms = 0, alarms_without_least_effect = 0;
    for (int check = 0; check < 40; check++) {
        fill_times(before, 60, 1000, 1000, 0.15, &seed);
        fill_times(after, 60, 1000, 1000, 0.15, &seed);
        alarms += judge(usual, true) != 0;
        alarms_without_least_effect += judge((thresholds){.count = 0.02, .time = 0}, true) != 0;
    }
    assert_in_range(alarms, 0, 1);
    assert_in_range(alarms_without_least_effect, 0, 6);
}

static void a_slower_time_is_found_among_many_and_a_slight_one_is_not(void **state) {
    (void)state;
    uint64_t seed = 2;
    fill_times(before, 60, 1000, 1000, 0.05, &seed);
    fill_times(after, 60, 1500, 1050, 0.05, &seed);
    for (int paired = 0; paired <= 1; paired++) {
        assert_int_equal(judge(usual, paired), 1);
        assert_int_equal(judged.counts[FINDING_REGRESSED], 1);
        assert_written("| n0 | time a frame | 1.00 us | 1.50 us |");
    }
}

static void costs_are_listed_for_github_action_benchmark(void **state) {
    (void)state;
    json_t *entries = benchmark_entries(after);
    json_t *first = json_pack("{ss ss sf}", "name", "trap / flow / instructions", "unit",
                              "instructions/frame", "value", 10000.0);
    assert_int_equal(json_array_size(entries), 12);
    assert_true(json_equal(json_array_get(entries, 0), first));
    json_decref(first);
    json_decref(entries);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(growth_within_the_threshold_passes),
        TEST(a_regression_is_named_and_exits_with_1),
        TEST(an_improvement_is_named_and_passes),
        TEST(allocations_that_grow_from_zero_are_a_regression),
        TEST(one_more_allocation_a_frame_is_seen_among_many),
        TEST(a_count_that_varied_is_allowed_as_much_again),
        TEST(another_compiler_libc_or_dispatch_is_not_comparable),
        TEST(a_changed_checksum_is_reported_apart_from_any_slowdown),
        TEST(a_missing_scenario_or_contender_is_reported),
        TEST(a_new_scenario_is_named_and_passes),
        TEST(a_crash_or_another_size_cannot_be_compared),
        TEST(nothing_in_common_is_not_a_pass),
        TEST(a_figure_that_is_not_a_number_is_refused),
        TEST(many_comparisons_raise_few_false_alarms),
        TEST(a_slower_time_is_found_among_many_and_a_slight_one_is_not),
        TEST(costs_are_listed_for_github_action_benchmark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
