/* Runs tests/graphs/ in every executor, or the files that are named as arguments.
 * GRAPH_EXECUTORS='stepped native' picks executors, and GRAPH_NO_WARNINGS=1 hides warnings. */
#define _POSIX_C_SOURCE 200809L
#include "transcript.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const struct {
    const char *name;
    flow_graph_options options;
} executors[] = {{"stepped", {.executor = FLOW_STEPPED}},
                 {"default", {.executor = FLOW_DEFAULT_EXECUTOR}},
                 {"batched", {.executor = FLOW_BATCHED}},
                 {"batched-portable", {.executor = FLOW_BATCHED, .portable = true}},
                 {"native", {.executor = FLOW_NATIVE}}};

/* Leaves both texts in the build folder and shows how they differ. */
static void show_difference(const char *expected, const char *actual) {
    const char *paths[] = {TEST_BUILD "/tests/graph.expected", TEST_BUILD "/tests/graph.actual"};
    for (int i = 0; i < 2; i++) {
        FILE *file = fopen(paths[i], "w");
        assert_non_null(file);
        fputs(i ? actual : expected, file);
        fclose(file);
    }
    fflush(stdout);
    assert_int_not_equal(system("cd '" TEST_BUILD "/tests' && "
                                "diff -U2 -F '^//> case' graph.expected graph.actual"),
                         0);
}

static void plays_as_written(void **state) {
    const char *path = *state, *failed = NULL, *only = getenv("GRAPH_EXECUTORS");
    char *expected = transcript_expected(path);
    assert_non_null(strstr(expected, "//= "));
    for (size_t i = 0; i < sizeof executors / sizeof *executors && !failed; i++) {
        if (only && *only && !strstr(only, executors[i].name)) continue;
        char *actual = transcript_play(path, executors[i].options);
        if (strcmp(expected, actual)) {
            show_difference(expected, actual);
            failed = executors[i].name;
        }
        free(actual);
    }
    free(expected);
    if (failed) fail_msg("%s differs in the %s executor", path, failed);
}

int main(int argc, char **argv) {
    glob_t found;
    if (glob("tests/graphs/*.flow", 0, NULL, &found) ||
        glob("tests/graphs/faults/*.flow", GLOB_APPEND, NULL, &found)) {
        fputs("found no graphs: run this from the project's root\n", stderr);
        return 1;
    }
    size_t count = argc > 1 ? (size_t)argc - 1 : found.gl_pathc;
    char **paths = argc > 1 ? argv + 1 : found.gl_pathv;
    struct CMUnitTest *tests = calloc(count, sizeof *tests);
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){paths[i], plays_as_written, .initial_state = paths[i]};
    int failures = _cmocka_run_group_tests("graphs", tests, count, NULL, NULL);
    free(tests);
    globfree(&found);
    return failures != 0;
}
