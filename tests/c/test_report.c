/* What the terminal's table, report.md and report.html say of made-up runs. */
#include "judge/results.h"
#include "report/report.h"
#include "system/files.h"
#include "system/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define assert_has(text, part)                                                                     \
    if (!strstr(text, part)) fail_msg("\"%s\" is not in:\n%.6000s", part, text)
#define assert_lacks(text, part)                                                                   \
    if (strstr(text, part)) fail_msg("\"%s\" is in:\n%.6000s", part, text)

static json_t *results;
static char *work, *terminal, *tables, *markdown, *html, *headline;

static int set_up(void **state) {
    (void)state;
    results = json_pack("{si s{} s[]}", "format", 1, "machine", "scenarios");
    work = folder_make_temporary();
    return !work;
}

static int tear_down(void **state) {
    (void)state;
    folder_remove(work);
    json_decref(results);
    char **texts[] = {&work, &terminal, &tables, &markdown, &html, &headline};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        free(*texts[i]);
        *texts[i] = NULL;
    }
    return 0;
}

/* Its rounds are `ns`, and that off by `noise` either way. */
static json_t *add_contender(json_t *scenario, const char *name, double ns, double noise) {
    json_t *made =
        json_pack("{ss ss sf s[fff] s[ff]}", "name", name, "checksum", "9f3c", "ns_per_frame", ns,
                  "rounds", ns / (1 + noise), ns, ns * (1 + noise), "frame_ns", ns, ns);
    json_array_append_new(json_object_get(scenario, "contenders"), made);
    return made;
}

/* The graph takes 1000 ns a frame. */
static json_t *add_scenario(const char *name, double as_written, double tuned) {
    json_t *made =
        json_pack("{ss si si s[]}", "name", name, "size", 1000, "frames", 2, "contenders");
    json_array_append_new(json_object_get(results, "scenarios"), made);
    add_contender(made, "flow", 1000, 0);
    add_contender(made, "lua54", as_written, 0);
    add_contender(made, "lua54-tuned", tuned, 0);
    return made;
}

static char *read_output(const char *name) {
    char *path = text_format("%s/%s", work, name), *text = file_read(path, NULL);
    free(path);
    return text;
}

/* Only with `tools` can it find gnuplot and Graphviz. */
static void make_reports(bool tools) {
    size_t size;
    FILE *out = open_memstream(&terminal, &size);
    report_print(out, results, false);
    fclose(out);
    out = open_memstream(&tables, &size);
    report_print(out, results, true);
    fclose(out);
    char *path = text_format("%s", getenv("PATH"));
    if (!tools) setenv("PATH", work, 1);
    bool done = report_write(results, work);
    setenv("PATH", path, 1);
    free(path);
    assert_true(done);
    markdown = read_output("report.md");
    html = read_output("report.html");
    headline = read_output("headline.svg");
}

static void means_are_geometric_and_take_the_fastest_lua(void **state) {
    (void)state;
    add_scenario("two", 9000, 2000);
    add_scenario("eight", 8000, 50000);
    json_object_set_new(add_scenario("smaller", 100, 100), "size", json_integer(10));
    json_object_set_new(result_named(results, "scenarios", "smaller"), "name", json_string("two"));
    json_object_set_new(add_scenario("bridge", 500, 500), "apart", json_true());
    make_reports(false);
    assert_has(markdown, "| mean | 4.00x |\n| bridge | 0.50x loss |");
    assert_has(markdown, "| mean | 8.49x |");
    assert_has(markdown, "| 2.00x | two | 3x: MISSED |");
    assert_has(terminal,
               "In 2 scenarios, on average, Flow is 4.00 times as fast as tuned Lua 5.4.");
    assert_has(markdown, "left out: bridge.");
}

static void losses_and_ties_are_said_plainly(void **state) {
    (void)state;
    add_scenario("won", 4000, 4000);
    add_scenario("lost", 4000, 800);
    add_scenario("slight", 4000, 1010);
    add_contender(add_scenario("noisy", 4000, 4000), "luajit", 1200, 0.3);
    make_reports(false);
    assert_has(markdown, "| tuned Lua 5.4 | ▲ 1.90x  2 wins, 1 tie, 1 loss |");
    assert_has(markdown, "| tuned LuaJIT | = 1.20x  1 tie |");
    assert_has(markdown, "as fast as tuned LuaJIT (a tie).");
    assert_has(markdown, "| 0.80x | lost | 3x: MISSED |");
}

static void plain_lua_has_its_own_rows_and_can_be_the_fastest(void **state) {
    (void)state;
    json_t *scenario = add_scenario("trap", 9000, 5000);
    add_contender(scenario, "lua54-plain", 4000, 0);
    add_contender(scenario, "luajit-plain", 2000, 0);
    add_contender(scenario, "luajit-tuned", 500, 0);
    add_contender(scenario, "flow-native", 250, 0);
    make_reports(false);
    assert_has(
        markdown,
        "Lua\n\nIn trap, Flow is 4.00 times as fast as plain Lua 5.4, 2.00 times as fast as plain "
        "LuaJIT and 0.50 times as fast as tuned LuaJIT (a loss).\n\n| times as fast as |");
    assert_has(markdown, "| tuned Lua 5.4 | ▲ 4.00x  win, 4.00 to 4.00 | ▲ 16.0x");
    assert_has(html, "<td class=\"verdict loss\">▽ 0.50x <small>loss, 0.50 to 0.50</small></td>");
}

static void without_tuned_lua_a_faster_twin_on_the_bindings_is_not_hidden(void **state) {
    (void)state;
    json_t *scenario = add_scenario("trap", 500, 1);
    json_array_remove(json_object_get(scenario, "contenders"), 2);
    add_contender(scenario, "lua54-plain", 4000, 0);
    make_reports(false);
    assert_has(markdown, "and 0.50 times as fast as Lua 5.4 on the bindings (a loss).");
}

static void the_terminal_leaves_tables_targets_and_c_to_verbose(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        json_t *scenario = add_scenario(i ? "one" : "other", 9000, 5000), *each;
        add_contender(scenario, "flow-native", 500, 0);
        add_contender(scenario, "flow-batched", 2500, 0);
        add_contender(scenario, "luajit-nojit", 10000, 0);
        add_contender(scenario, "c", 100, 0);
        size_t k;
        json_array_foreach(json_object_get(scenario, "contenders"), k, each) {
            double p99 = result_is(each, "name", "lua54-tuned") ? 7000 : 1000;
            json_object_set_new(each, "frame_p99_ns", json_real(p99));
        }
    }
    make_reports(false);
    assert_has(markdown, "| tuned Lua 5.4 | 7.00x | 7.00x |");
    assert_has(markdown, "| flow-batched vs LuaJIT (JIT off) | 4.00x (4.00-4.00) | 2.8x: met |");
    assert_has(terminal, "The slowest frames");
    const char *details[] = {"MISSED", "0.20x", "flow-batched", "checksum"};
    for (size_t i = 0; i < sizeof details / sizeof *details; i++) {
        assert_has(tables, details[i]);
        assert_lacks(terminal, details[i]);
    }
}

static void plain_lua_by_itself_is_compared_across_vms(void **state) {
    (void)state;
    json_t *scenario = add_scenario("game", 1, 1);
    json_array_clear(json_object_get(scenario, "contenders"));
    json_object_set_new(add_contender(scenario, "lua54-plain", 4e6, 0), "unobserved", json_true());
    add_contender(scenario, "luajit-plain", 5e5, 0);
    make_reports(false);
    assert_has(terminal,
               "In game, a frame of plain Lua takes 4.00 ms on Lua 5.4 and 500 us on LuaJIT.");
    assert_has(terminal, "plain.lua has no result()");
}

static void a_tolerance_is_shown_and_keeps_the_ratio(void **state) {
    (void)state;
    json_t *scenario = add_scenario("near", 3000, 3000);
    json_object_set_new(scenario, "tolerance", json_real(1e-9));
    json_object_update_new(
        add_contender(scenario, "lua54-plain", 7000, 0),
        json_pack("{ss ss sf}", "checksum", "77", "agrees_with", "9f3c", "deviation", 2e-16));
    make_reports(false);
    assert_has(terminal, "7.00 times as fast as plain Lua 5.4");
    assert_has(terminal, "within its tolerance of 1e-09; the largest difference is 2e-16");
}

static void add_compared(json_t *scenario, const char *name, double share, double ns) {
    json_object_update_new(
        result_named(scenario, "contenders", name),
        json_pack("{sf s{s[ff]}}", "shared_share", share, "compared", "rounds", ns, ns));
}

static void shared_behaviours_do_not_hide_a_win(void **state) {
    (void)state;
    json_t *scenario = add_scenario("towers", 1017, 500);
    json_object_set_new(scenario, "shared", json_pack("[s]", "enemy"));
    add_compared(scenario, "flow", 0.99, 10);
    add_compared(scenario, "lua54", 0.973, 27);
    make_reports(false);
    assert_has(terminal, "share behaviours (enemy)");
    assert_has(markdown, "| flow vs lua54 | 99% vs 97% | = 1.02x | ▲ 2.70x |");
}

static void the_page_links_to_folded_scenarios_that_hold_each_form_of_lua(void **state) {
    (void)state;
    json_object_set_new(add_scenario("trap", 2000, 2000), "sources",
                        json_pack("[{ss ss ss} {ss ss ss}]", "form", "plain", "name", "plain.lua",
                                  "text", "objects", "form", "tuned", "name", "tuned.lua", "text",
                                  "columns"));
    make_reports(false);
    assert_has(html, "<a href=\"#scenario-1\">trap</a>");
    assert_has(html, "2 frames</summary>\n<div id=\"scenario-1\">");
    assert_has(html, "<a href=\"#part-3\">Scenarios</a>");
    assert_has(html, "<h2 id=\"part-3\">Scenarios</h2>");
    assert_has(html, "plain.lua</summary>\n<pre>objects</pre>");
    assert_has(html, "tuned.lua</summary>\n<pre>columns</pre>");
}

static void luajit_with_the_jit_off_can_be_its_fastest(void **state) {
    (void)state;
    json_t *scenario = add_scenario("level", 9000, 9000);
    add_contender(scenario, "luajit", 7000, 0);
    add_contender(scenario, "luajit-nojit-tuned", 3000, 0);
    make_reports(false);
    assert_has(markdown, "| tuned LuaJIT | ▲ 3.00x");
}

static void a_graph_under_lua_gameplay_meets_its_own_vm(void **state) {
    (void)state;
    json_t *scenario = add_scenario("bridge", 9000, 9000);
    json_object_set_new(add_contender(scenario, "luajit", 600, 0), "vm", json_string("luajit"));
    add_contender(scenario, "flow@luajit", 200, 0);
    make_reports(false);
    assert_has(markdown, "| tuned LuaJIT | ▲ 3.00x");
}

static void there_is_no_ratio_when_checksums_differ_or_the_best_lua_failed(void **state) {
    (void)state;
    json_t *differs = add_scenario("wrong", 7000, 7000);
    json_object_set_new(differs, "status", json_string("differs"));
    json_t *tuned = result_named(add_scenario("broken", 5000, 2000), "contenders", "lua54-tuned");
    json_object_set_new(tuned, "status", json_string("crashed"));
    make_reports(false);
    assert_has(terminal, "FAILED: the contenders of wrong disagree");
    assert_has(terminal, "FAILED: lua54-tuned did not finish broken (crashed)");
    assert_has(terminal, "so there is no ratio");
    assert_lacks(terminal, "7.00x");
}

static void a_steady_run_has_no_warning(void **state) {
    (void)state;
    json_object_set_new(add_contender(add_scenario("calm", 2000, 2000), "c", 500, 0.02), "drift",
                        json_real(1.03));
    make_reports(false);
    assert_lacks(markdown, "Warnings");
}

static void unsettled_contenders_noise_and_flushes_are_warned_of(void **state) {
    (void)state;
    json_t *scenario = add_scenario("rough", 2000, 2000);
    json_array_clear(json_object_get(scenario, "contenders"));
    json_t *jit = add_contender(scenario, "luajit", 500, 0.3);
    json_object_set_new(jit, "drift", json_real(0.6));
    json_object_set_new(jit, "jit", json_pack("{si si}", "flushes", 2, "aborts", 31));
    make_reports(false);
    assert_has(markdown, "to the second in rough (luajit -40%)");
    assert_has(markdown, "from round to round in rough (26%)");
    assert_has(markdown, "LuaJIT flushed its traces: luajit in rough");
    assert_has(markdown, "| luajit | 31 | 2 |");
}

static void a_claim_has_its_worth_and_its_limits(void **state) {
    (void)state;
    json_t *scenario = add_scenario("vm", 3000, 3000);
    json_object_set_new(scenario, "claim",
                        json_pack("{ss ss s[{ss ss ss}]}", "title", "No VM", "limits", "layout",
                                  "comparisons", "label", "dispatch", "subject", "flow", "against",
                                  "lua54"));
    json_object_set_new(results, "claims", json_pack("[O]", scenario));
    make_reports(false);
    assert_has(html, "<td>dispatch</td><td>flow vs lua54</td><td class=\"n\">3.00x (3.00-3.00)");
    assert_has(markdown, "| No VM | dispatch | ▲ 3.00x |");
    assert_has(html, "What this cannot separate: layout");
}

static void the_table_fits_100_columns(void **state) {
    (void)state;
    static const char *const names[] = {"flow-stepped", "flow-native",  "luajit",
                                        "luajit-nojit", "flow-batched", "c"};
    char long_name[300] = "";
    memset(long_name, 'n', sizeof long_name - 1);
    for (int k = 0; k < 2; k++) {
        json_t *scenario = add_scenario(k ? "short" : long_name, 1e12, 0.001);
        for (int i = 0; i < 6; i++) add_contender(scenario, names[i], 1e9 / (i + 1), 2);
        add_contender(scenario, long_name, 1, 0);
    }
    make_reports(false);
    for (const char *line = tables; *line; line += strcspn(line, "\n") + 1) {
        size_t width = 0;
        for (const char *c = line; *c != '\n'; c++) width += (*c & 0xc0) != 0x80;
        assert_in_range(width, 0, 100);
    }
}

static void a_hostile_name_stays_text(void **state) {
    (void)state;
    char *mark = text_format("%s/mark", work);
    char *name =
        text_format("</script><b>'\"|%%s*/ é\033[2J\n`touch %s`'.system('touch %s').'", mark, mark);
    json_t *scenario = add_scenario(name, 2000, 2000);
    add_contender(scenario, name, 10, 0);
    json_object_set_new(
        scenario, "behaviours",
        json_pack("[{ss ss ss}]", "name", name, "lua_source", name, "graph_source", name));
    json_object_set_new(scenario, "sources",
                        json_pack("[{ss ss ss}]", "form", "plain", "name", name, "text", name));
    json_object_set_new(scenario, "shared", json_pack("[s]", name));
    make_reports(true);
    assert_non_null(headline);
    assert_false(file_exists(mark));
    const char *texts[] = {html, headline, markdown};
    for (int i = 0; i < 3; i++) {
        assert_lacks(texts[i], "</script>");
        assert_lacks(texts[i], "<b>");
        assert_lacks(texts[i], "\033");
    }
    assert_lacks(tables, "\033");
    assert_has(headline, "&lt;/script&gt;&lt;b&gt;'&quot;|%s*/ é");
    assert_has(markdown, "'\"\\|%s\\*/ é");
    free(name);
    free(mark);
}

static void several_sizes_are_charted_and_the_page_loads_nothing(void **state) {
    (void)state;
    add_scenario("trap", 2000, 2000);
    json_object_set_new(add_scenario("trap", 3000, 3000), "size", json_integer(100));
    make_reports(true);
    assert_has(html, "the fastest Lua of each VM</");
    assert_has(html, "Time of each frame");
    assert_has(html, "Time of a frame, by size");
    assert_has(markdown, "(headline.svg)");
    assert_lacks(html, " src=");
    assert_lacks(html, "<link");
    assert_lacks(html, "<script");
}

static void without_gnuplot_or_graphviz_the_tables_stay(void **state) {
    (void)state;
    json_object_set_new(add_scenario("trap", 2000, 2000), "behaviours",
                        json_pack("[{ss ss}]", "name", "trap", "graph_source", "{ nodes }"));
    char *stale = text_format("%s/headline.svg", work);
    assert_true(file_write(stale, "old", 3));
    free(stale);
    make_reports(false);
    assert_has(html, "gnuplot is missing");
    assert_has(html, "Graphviz (dot) is missing");
    assert_has(html, "<pre>{ nodes }</pre>");
    assert_has(html, "2.00x (2.00-2.00)");
    assert_lacks(markdown, "headline.svg");
    assert_null(headline);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(means_are_geometric_and_take_the_fastest_lua),
        TEST(losses_and_ties_are_said_plainly),
        TEST(plain_lua_has_its_own_rows_and_can_be_the_fastest),
        TEST(without_tuned_lua_a_faster_twin_on_the_bindings_is_not_hidden),
        TEST(the_terminal_leaves_tables_targets_and_c_to_verbose),
        TEST(plain_lua_by_itself_is_compared_across_vms),
        TEST(a_tolerance_is_shown_and_keeps_the_ratio),
        TEST(shared_behaviours_do_not_hide_a_win),
        TEST(the_page_links_to_folded_scenarios_that_hold_each_form_of_lua),
        TEST(luajit_with_the_jit_off_can_be_its_fastest),
        TEST(a_graph_under_lua_gameplay_meets_its_own_vm),
        TEST(there_is_no_ratio_when_checksums_differ_or_the_best_lua_failed),
        TEST(a_steady_run_has_no_warning),
        TEST(unsettled_contenders_noise_and_flushes_are_warned_of),
        TEST(a_claim_has_its_worth_and_its_limits),
        TEST(the_table_fits_100_columns),
        TEST(a_hostile_name_stays_text),
        TEST(several_sizes_are_charted_and_the_page_loads_nothing),
        TEST(without_gnuplot_or_graphviz_the_tables_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
