/* Unknown behaviours and prefabs, and the places of failures, as a C host meets them. */
#define _POSIX_C_SOURCE 200809L
#include "stage.h"

#include <stdio.h>
#include <unistd.h>

#define HINT "\"gaurd\" reaches nobody; did you mean \"guard\"?"

static void a_call_that_runs_nothing_leaves_its_warning_for_the_next(void **state) {
    (void)state;
    stage_prefab("guard", IN_C(.name = "guard"));
    flow_entity guard = stage_spawn("guard");
    assert_false(flow_has_warnings(stage));
    assert_int_equal(flow_list(stage, stage_name("gaurd"), 0, NULL, 0), 0);
    assert_false(flow_enabled(stage, guard, stage_name("gaurd")));
    assert_true(flow_has_warnings(stage));
    STORY("");
    stage_run(2, 1);
    STORY("warning: unknown behaviour " HINT);

    assert_false(flow_ticking(stage, guard, stage_name("guards"), FLOW_PHASE_TICK));
    flow_log_warnings(stage);
    STORY("warning: unknown behaviour \"guards\" reaches nobody; did you mean \"guard\"?");
}

static void a_query_is_checked_when_it_is_asked(void **state) {
    (void)state;
    flow_query query;
    flow_folded result;
    OK(flow_define_query(stage, &(flow_query_def){.prefab = "gaurd"}, &query));
    stage_prefab("guard", IN_C(.name = "patrol"));
    stage_run(1, 1);
    STORY("");
    OK(flow_aggregate(stage, query, FLOW_FOLD_COUNT, NULL, &result));
    stage_run(1, 1);
    STORY("warning: unknown prefab " HINT);
}

static void a_required_prefab_is_found_or_refused(void **state) {
    (void)state;
    flow_prefab guard = stage_prefab("guard", IN_C(.name = "patrol")), found = 0;
    OK(flow_require_prefab(stage, "guard", &found));
    assert_int_equal(found, guard);
    REFUSED(flow_require_prefab(stage, "gaurd", &found), FLOW_ERROR_UNKNOWN,
            "unknown prefab \"gaurd\"; did you mean \"guard\"?");
}

/* What a new scene writes to stderr for an unknown name. */
static const char *stderr_of(bool muted) {
    static char text[256];
    FILE *file = tmpfile();
    int kept = dup(STDERR_FILENO);
    assert_true(file && kept >= 0 && dup2(fileno(file), STDERR_FILENO) >= 0);
    flow_scene *scene = flow_scene_new(NULL);
    flow_name name = 0;
    flow_intern(scene, "ghost", &name);
    if (muted) flow_set_log(scene, NULL, NULL);
    flow_list(scene, name, 0, NULL, 0);
    flow_update(scene, 0);
    flow_scene_free(scene);
    dup2(kept, STDERR_FILENO);
    close(kept);
    ssize_t size = pread(fileno(file), text, sizeof text - 1, 0);
    text[size > 0 ? size : 0] = 0;
    fclose(file);
    return text;
}

static void without_a_log_warnings_go_to_stderr(void **state) {
    (void)state;
    assert_string_equal(stderr_of(false), "warning: unknown behaviour \"ghost\" reaches nobody\n");
    assert_string_equal(stderr_of(true), "");
}

static flow_status refuse(flow_scene *scene, const flow_call *call, void *user) {
    (void)call, (void)user;
    return flow_fail(scene, "no such sound");
}

static void a_failure_tells_where_its_cause_starts(void **state) {
    (void)state;
    stage_prefab("bell",
                 GRAPH("bell",
                       "'functions': {'ring': {}}, 'nodes': {'t': {'type': 'tick', 'out': 'r'},"
                       "'r': {'type': 'call', 'name': 'ring'}}"));
    OK(flow_bind(stage, "ring", refuse, NULL));
    stage_spawn("bell");
    REFUSED(flow_update(stage, 1), FLOW_ERROR_CALLBACK,
            ":1: node \"r\", entity 1 (bell#1): no such sound");
    const flow_error *error = flow_scene_error(stage);
    assert_string_equal(error->message + error->cause, "no such sound");
    REFUSED(flow_update(stage, -1), FLOW_ERROR_ARGUMENT, "dt");
    assert_int_equal(error->cause, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_call_that_runs_nothing_leaves_its_warning_for_the_next),
        STAGE_TEST(a_query_is_checked_when_it_is_asked),
        STAGE_TEST(a_required_prefab_is_found_or_refused),
        STAGE_TEST(without_a_log_warnings_go_to_stderr),
        STAGE_TEST(a_failure_tells_where_its_cause_starts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
