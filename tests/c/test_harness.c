/* flowbench as a user runs it, on copies of tests/harness/hive and of the template, which each test
 * spoils in its own way. Every copy has spaces, quotes and a `$` in its path. */
#include "system/files.h"
#include "system/process.h"
#include "system/text.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define FOLDER "it's a \"test\" $x é"
#define FLOWBENCH(...) flowbench((const char *[]){program, __VA_ARGS__, NULL})
#define assert_said(text) assert_holds(said, text)

static char *program, *hive, *scratch;
static char *said; /* by the last flowbench, on both streams */
static json_t *results;

static int find_files(void **state) {
    (void)state;
    program = realpath(TEST_BUILD "/flowbench", NULL);
    hive = realpath("tests/harness/hive", NULL);
    scratch = folder_make_temporary();
    if (!program || !hive || !scratch || chdir(scratch) != 0 || !folder_make("t m'p")) return -1;
    char *temporary = text_format("%s/t m'p", scratch);
    setenv("TMPDIR", temporary, 1);
    free(temporary);
    return 0;
}

static int remove_scratch(void **state) {
    (void)state;
    folder_remove(scratch);
    json_decref(results);
    free(said);
    free(scratch);
    free(hive);
    free(program);
    return 0;
}

static void assert_holds(const char *text, const char *part) {
    if (!text || !strstr(text, part)) fail_msg("expected <%s> in:\n%s", part, text ? text : "");
}

static void assert_empty(const char *folder) {
    json_t *left = folder_list(folder);
    assert_int_equal(json_array_size(left), 0);
    json_decref(left);
}

static int flowbench(const char *const *arguments) {
    process_result ended = process_run(
        &(process_def){.arguments = arguments, .output = "said", .errors = "said", .timeout = 120});
    free(said);
    said = file_read("said", NULL);
    json_decref(results);
    results = json_load_file("results/latest/results.json", 0, NULL);
    assert_int_equal(ended.end, PROCESS_EXITED);
    assert_empty("t m'p");
    return ended.code;
}

static int start_afresh(void **state) {
    (void)state;
    folder_remove(FOLDER);
    folder_remove("results");
    return 0;
}

static void copy_hive(void) {
    const char *arguments[] = {"cp", "-R", hive, FOLDER, NULL};
    assert_true(process_succeeded(process_run(&(process_def){.arguments = arguments})));
}

static void copy_template(void) { assert_int_equal(FLOWBENCH("new", FOLDER), 0); }

static void write_file(const char *name, const char *text) {
    char *path = text_format(FOLDER "/%s", name);
    assert_true(file_write(path, text, strlen(text)));
    free(path);
}

static void edit(const char *name, const char *old, const char *new) {
    char *path = text_format(FOLDER "/%s", name), *text = file_read(path, NULL);
    assert_holds(text, old);
    const char *at = strstr(text, old);
    char *edited = text_format("%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
    write_file(name, edited);
    free(edited);
    free(text);
    free(path);
}

static json_t *scenario_at(size_t index) {
    return json_array_get(json_object_get(results, "scenarios"), index);
}

static json_t *contender_named(const char *name) {
    size_t i;
    json_t *each;
    json_array_foreach(json_object_get(scenario_at(0), "contenders"), i, each) {
        if (strcmp(text_at(each, "name"), name) == 0) return each;
    }
    fail_msg("no contender %s after:\n%s", name, said);
    return NULL;
}

static double number_at(const json_t *object, const char *key) {
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static void all_contenders_agree_and_are_timed(void **state) {
    (void)state;
    copy_hive();
    assert_int_equal(FLOWBENCH("run", FOLDER, "--rounds", "2"), 0);
    assert_string_equal(text_at(scenario_at(0), "name"), FOLDER);
    assert_true(number_at(scenario_at(0), "events") == 5 * 30);
    assert_string_equal(
        text_at(json_array_get(json_object_get(scenario_at(0), "behaviours"), 0), "graph"),
        FOLDER "/hive.flow");
    const json_t *contenders = json_object_get(scenario_at(0), "contenders");
    assert_int_equal(json_array_size(contenders), 11);
    for (size_t i = 0; i < 11; i++) {
        const json_t *each = json_array_get(contenders, i);
        assert_string_equal(text_at(each, "checksum"), text_at(contender_named("c"), "checksum"));
        assert_int_equal(json_array_size(json_object_get(each, "rounds")), 2);
        assert_int_equal(json_array_size(json_object_get(each, "frame_ns")), 30);
        assert_true(number_at(each, "entities") > 20);
        assert_true(number_at(json_object_get(each, "hyperfine"), "median") > 0);
    }
    assert_true(file_exists("results/latest/report.md") &&
                file_exists("results/latest/report.html"));
}

static void a_wrong_lua_behaviour_fails_the_run_at_its_first_frame(void **state) {
    (void)state;
    copy_hive();
    edit("hive.lua", "scene:set(self, \"guest\", who)",
         "scene:set(self, \"guest\", amount == 9 and self or who)");
    assert_int_equal(FLOWBENCH("run", FOLDER, "--only", "flow,lua54", "--frames", "10"), 1);
    assert_said("frame 9, entity 9: property \"guest\" is entity 9 in lua54, but entity 1 in flow");
    assert_string_equal(text_at(scenario_at(0), "status"), "differs");
    assert_true(
        number_at(json_array_get(json_object_get(scenario_at(0), "differences"), 0), "frame") == 9);
}

static void a_missing_call_is_found_and_the_majority_is_the_reference(void **state) {
    (void)state;
    copy_hive();
    edit("hive.flow", "{ \"from\": \"visit.loud\" }",
         "{ \"expr\": \"visit.loud and visit.amount ~= 7\" }");
    assert_int_equal(FLOWBENCH("verify", FOLDER, "--only", "flow,lua54,luajit-tuned"), 1);
    assert_said("frame 7, entity 7: call 1 is absent in flow, but \"buzz\" (\"calm\") in lua54");
}

static void tuned_lua_is_held_to_events_and_entities(void **state) {
    (void)state;
    copy_hive();
    edit("tuned.lua", "swarmed(n, spawned)", "swarmed(n, n)");
    assert_int_equal(FLOWBENCH("verify", FOLDER, "--only", "flow,lua54-tuned"), 1);
    assert_said("event 1 is \"swarmed\" (entity ");
    edit("tuned.lua", "swarmed(n, n)", "swarmed(n, spawned)");
    edit("tuned.lua", "put(n, hive)", "if n ~= 3 then put(n, hive) end");
    assert_int_equal(FLOWBENCH("verify", FOLDER, "--only", "flow,luajit-tuned"), 1);
    assert_said(
        "after setup, entity 3: the prefab is absent in luajit-tuned, but \"hive\" in flow");
}

static void a_crash_a_hang_and_an_error_are_named_and_the_rest_kept(void **state) {
    (void)state;
    copy_hive();
    edit("limit.c", "flow_value grams, value;", "flow_value grams, value; __builtin_abort();");
    edit("hive.lua", "if loud then", "if amount == 8 then error('no room') end if loud then");
    edit("tuned.lua", "for i = 1, count do", "while run.vm == 'lua54' do end for i = 1, count do");
    assert_int_equal(FLOWBENCH("run", FOLDER, "--only", "c,lua54,lua54-tuned,luajit-tuned,flow",
                               "--timeout", "2", "--rounds", "2"),
                     2);
    assert_said("c crashed: ended by a signal: Aborted");
    assert_said("lua54-tuned hung: finished no frame in 2 s");
    assert_said("lua54 failed: ");
    assert_holds(text_at(contender_named("lua54"), "error"), "hive.lua:24: no room");
    assert_int_equal(json_array_size(json_object_get(contender_named("flow"), "rounds")), 2);
    assert_string_equal(text_at(contender_named("luajit-tuned"), "status"), "ok");
}

static void faulty_files_lose_only_their_own_contenders(void **state) {
    (void)state;
    copy_hive();
    edit("hive.flow", "\"type\": \"spawn\"", "\"type\": \"spwan\"");
    edit("limit.c", "return FLOW_OK;", "return no_such_thing;");
    assert_int_equal(FLOWBENCH("run", FOLDER, "--only", "flow,c,luajit", "--rounds", "1"), 2);
    assert_holds(text_at(contender_named("flow"), "error"), "hive.flow:28");
    assert_holds(text_at(contender_named("c"), "error"), "no_such_thing");
    assert_string_equal(text_at(contender_named("luajit"), "status"), "ok");
}

static void only_graphs_or_only_lua(void **state) {
    (void)state;
    copy_template();
    assert_int_equal(rename(FOLDER "/turret.flow", "turret.flow"), 0);
    assert_int_equal(FLOWBENCH("run", FOLDER, "--size", "50", "--rounds", "1"), 0);
    assert_int_equal(json_array_size(json_object_get(scenario_at(0), "contenders")), 3);
    char *checksum = strdup(text_at(contender_named("luajit-nojit"), "checksum"));
    assert_int_equal(rename("turret.flow", FOLDER "/turret.flow"), 0);
    assert_int_equal(unlink(FOLDER "/turret.lua"), 0);
    assert_int_equal(
        FLOWBENCH("run", FOLDER, "--size", "50,1e2", "--rounds", "1", "--only", "flow"), 0);
    assert_string_equal(text_at(contender_named("flow"), "checksum"), checksum);
    assert_true(number_at(scenario_at(1), "size") == 100);
    free(checksum);
}

static void without_hyperfine_or_a_compiler_the_rest_is_timed(void **state) {
    (void)state;
    copy_template();
    assert_int_equal(
        flowbench((const char *[]){"env", "PATH=nowhere", "CC=cc", program, "run", FOLDER, "--size",
                                   "9", "--rounds", "2", "--only", "flow,flow-native", NULL}),
        2);
    assert_said("hyperfine is not installed");
    assert_said("flow-native failed: cannot run the C compiler \"cc\"");
    assert_int_equal(json_array_size(json_object_get(contender_named("flow"), "rounds")), 2);
    assert_null(json_object_get(contender_named("flow"), "hyperfine"));
}

static void allocations_are_those_of_the_timed_frames(void **state) {
    (void)state;
    copy_template();
    write_file("turret.lua",
               "return require('flow').behaviour {"
               "  name = 'turret', events = { fire = { { name = 'p', type = 'int' } } },"
               "  tick = function() LAST = {} end }");
    assert_int_equal(unlink(FOLDER "/turret.flow"), 0);
    assert_int_equal(FLOWBENCH("run", FOLDER, "--size", "1", "--frames", "77", "--rounds", "1",
                               "--only", "luajit-nojit"),
                     0);
    assert_true(number_at(contender_named("luajit-nojit"), "allocations") == 77);
}

static void a_nojit_contender_may_not_turn_the_jit_on(void **state) {
    (void)state;
    copy_hive();
    edit("tuned.lua", "return function(run)",
         "return function(run) jit.on() for _ = 1, 1000 do end");
    assert_int_equal(FLOWBENCH("verify", FOLDER, "--only", "luajit-nojit-tuned"), 2);
    assert_said("it turned the JIT on");
}

static void gameplay_runs_graphs_on_each_vm(void **state) {
    (void)state;
    copy_template();
    edit("scenario.lua", "size = 10000,",
         "size = 40, result = function(_, world) return { world.sounds } end,\n"
         "gameplay = function(scene, world)\n"
         "  world.sounds = 0\n"
         "  scene:bind('play_sound', function() world.sounds = world.sounds + 1 end)\n"
         "  return function(count, event, entity, power)\n"
         "    for i = 1, count do scene:send(entity[i], event[i], power[i]) end\n"
         "  end\n"
         "end,");
    const char *contenders = "flow,flow@luajit,flow@luajit-nojit,luajit";
    assert_int_equal(FLOWBENCH("verify", FOLDER, "--only", contenders), 0);
    assert_said("4 contenders agree");
    edit("turret.lua", "scene:call(self, \"play_sound\", \"hiss\")", "");
    assert_int_equal(FLOWBENCH("verify", FOLDER, "--only", "flow,luajit"), 1);
    assert_said("result 1 is 0 in luajit, but ");
}

static void generated_files_stand_in_the_folder(void **state) {
    (void)state;
    copy_template();
    assert_int_equal(rename(FOLDER "/turret.flow", FOLDER "/pattern.txt"), 0);
    edit("scenario.lua", "size = 10000,",
         "size = 40, generate = function(write) write('turret.flow', "
         "io.open('pattern.txt'):read('*a')) end,");
    assert_int_equal(FLOWBENCH("verify", FOLDER, "--only", "flow,lua54"), 0);
    assert_said("2 contenders agree");
    assert_false(file_exists(FOLDER "/turret.flow"));
}

static void a_faulty_scenario_is_refused_with_its_cause(void **state) {
    static const char *const faults[][3] = {
        {"frames = 300", "frame = 300", "unknown key `frame`"},
        {"frames = 300", "format = 2, novelty = 1",
         "`format` is 2, but this flowbench reads only format 1"},
        {"frames = 300", "format = 1, claim = { titel = '' }", "unknown key `claim.titel`"},
        {"frames = 300", "claim = { comparisons = { { versus = '' } } }",
         "unknown key `claim.comparisons[1].versus`"},
        {"size = 10000", "size = '10'",
         "`size` must be a whole number from 1 to 100000000, not the"},
        {"\"fire\"", "\"fier\"", "scenario.lua:22: no behaviour declares the event \"fier\""},
        {", random(40)", "", "the event \"fire\" takes 1 values, not 0"},
        {"{ \"turret\" }", "{ \"turret\", \"gun\" }", "gun.flow is missing"},
        {"dt = 1 / 60", "observe = { events = { 'boom' } }", "observe.events lists \"boom\""},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        start_afresh(state);
        copy_template();
        edit("scenario.lua", faults[i][0], faults[i][1]);
        assert_int_equal(FLOWBENCH("verify", FOLDER), 2);
        assert_said(faults[i][2]);
    }
}

static void wrong_calls_exit_with_2(void **state) {
    (void)state;
    copy_template();
    assert_int_equal(FLOWBENCH("new", FOLDER), 2);
    assert_said("exists already");
    assert_int_equal(FLOWBENCH("run", "nowhere"), 2);
    assert_said("neither a folder nor a shipped scenario");
    assert_int_equal(FLOWBENCH("run", FOLDER, "--only", "flow,lua"), 2);
    assert_said("\"lua\" is not a contender");
    assert_int_equal(FLOWBENCH("run", FOLDER, "--size", "10,000"), 2);
    assert_said("--size needs a whole number");
    assert_int_equal(FLOWBENCH("run", FOLDER, "--out", "said/under"), 2);
    assert_said("cannot write in said/under");
    assert_int_equal(FLOWBENCH("verify", FOLDER, "--size", "5", "--only", "c"), 2);
    assert_said("c cannot run: --only names it");
    assert_int_equal(FLOWBENCH("verify", "--rounds", "3"), 2);
    assert_said("unknown option --rounds");
}

static void list_names_scenarios_and_contenders(void **state) {
    (void)state;
    assert_int_equal(FLOWBENCH("list"), 0);
    assert_said("\n  trap ");
    assert_said("\n  no_gc ");
    assert_said("\n  luajit-nojit-tuned ");
    assert_null(strstr(said, "faulty"));
}

static void the_claims_agree(void **state) {
    (void)state;
    assert_int_equal(FLOWBENCH("run", "--claims", "--size", "9", "--frames", "9", "--rounds", "1"),
                     0);
    assert_int_equal(json_array_size(json_object_get(results, "claims")), 3);
}

static void ctrl_c_leaves_the_old_results_and_no_process(void **state) {
    (void)state;
    copy_template();
    edit("turret.lua",
         "local heat =", "io.open('running', 'w'):close() while true do end local heat =");
    assert_true(file_write("results/latest/results.json", "old", 3));
    int ends[2]; /* every descendant inherits this pipe */
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (!child) {
        if (freopen("said", "w", stderr))
            execl(program, program, "run", FOLDER, "--only", "lua54", "--size", "9", NULL);
        _exit(127);
    }
    close(ends[1]);
    alarm(50);
    while (!file_exists(FOLDER "/running")) usleep(10000);
    kill(child, SIGINT);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    assert_int_equal(read(ends[0], &status, 1), 0);
    alarm(0);
    close(ends[0]);
    char *old = file_read("results/latest/results.json", NULL);
    assert_string_equal(old, "old");
    free(old);
    assert_empty("t m'p");
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup(name, start_afresh)
    const struct CMUnitTest tests[] = {
        TEST(all_contenders_agree_and_are_timed),
        TEST(a_wrong_lua_behaviour_fails_the_run_at_its_first_frame),
        TEST(a_missing_call_is_found_and_the_majority_is_the_reference),
        TEST(tuned_lua_is_held_to_events_and_entities),
        TEST(a_crash_a_hang_and_an_error_are_named_and_the_rest_kept),
        TEST(faulty_files_lose_only_their_own_contenders),
        TEST(only_graphs_or_only_lua),
        TEST(without_hyperfine_or_a_compiler_the_rest_is_timed),
        TEST(allocations_are_those_of_the_timed_frames),
        TEST(a_nojit_contender_may_not_turn_the_jit_on),
        TEST(gameplay_runs_graphs_on_each_vm),
        TEST(generated_files_stand_in_the_folder),
        TEST(a_faulty_scenario_is_refused_with_its_cause),
        TEST(wrong_calls_exit_with_2),
        TEST(list_names_scenarios_and_contenders),
        TEST(the_claims_agree),
        TEST(ctrl_c_leaves_the_old_results_and_no_process),
    };
    return cmocka_run_group_tests(tests, find_files, remove_scratch);
}
