/* Sends that pause at host functions. The differential test plays them against flow_send(). */
#include "stage.h"

#include "base/cpu.h"

#include <stdio.h>

enum { TOKEN = 77 };

static flow_pause paused;
static flow_entity unit;

static flow_status twice(flow_scene *scene, const flow_call *call, void *user) {
    (void)scene, (void)user;
    stage_say("twice%d", call->inputs[0].integer);
    call->outputs[0].integer = 2 * call->inputs[0].integer;
    return FLOW_OK;
}

/* `nodes` start at "first". The event has the int `go.n`. */
static void define_unit(const char *nodes) {
    char members[8192];
    if (!flow_cpu_has_avx2()) skip();
    snprintf(members, sizeof members,
             "'properties': {'total': {'type': 'int'}},"
             "'events': {'go': [{'name': 'n', 'type': 'int'}], 'done': []},"
             "'functions': {'twice': {'inputs': [{'name': 'n', 'type': 'int'}],"
             "                        'outputs': [{'name': 'n', 'type': 'int'}]}},"
             "'nodes': {'go': {'type': 'on', 'event': 'go', 'out': 'first'}, %s}",
             nodes);
    paused = (flow_pause){0};
    stage_executor = FLOW_DEFAULT_EXECUTOR;
    flow_allow_pauses(stage);
    stage_prefab("unit", GRAPH("g", members));
    OK(flow_bind(stage, "twice", twice, NULL));
    OK(flow_set_token(stage, flow_find_function(stage, "twice"), TOKEN));
    unit = stage_spawn("unit");
}

#define CALL(name, input, next)                                                                    \
    "'" name "': {'type': 'call', 'name': 'twice', 'args': {'n': {'from': '" input "'}},"          \
    " 'out': '" next "'},"
#define SET(expression)                                                                            \
    "'set': {'type': 'set', 'property': 'total', 'value': {'expr': '" expression "'}}"

static const char two_calls[] = CALL("first", "go.n", "second") CALL("second", "first.n", "set")
    SET("go.n + first.n + second.n");

static int32_t start(int32_t n) {
    return flow_start_send(stage, unit, flow_find_event(stage, "go"), &INT(n), &paused);
}

static int32_t resume_with(int32_t output) {
    paused.words[0] = INT(output);
    return flow_resume_send(stage, &paused);
}

static int32_t total(void) { return stage_get(unit, "total").integer; }

static void a_send_pauses_at_each_call(void **state) {
    (void)state;
    define_unit(two_calls);
    assert_int_equal(start(1), TOKEN);
    assert_true(flow_scene_busy(stage) && paused.function == flow_find_function(stage, "twice"));
    assert_true(paused.words[0].entity == unit && paused.words[1].integer == 1);
    assert_int_equal(start(5), FLOW_SEND_DECLINED);
    assert_int_equal(resume_with(10), TOKEN);
    assert_true(paused.words[0].entity == unit && paused.words[1].integer == 10);
    assert_int_equal(resume_with(100), FLOW_SEND_ENDED);
    assert_true(total() == 111 && !flow_scene_busy(stage));
    STORY("");
}

static void finishing_makes_the_remaining_calls(void **state) {
    (void)state;
    define_unit(two_calls);
    assert_int_equal(start(1), TOKEN);
    paused.words[0] = INT(10);
    OK(flow_finish_send(stage, &paused, FLOW_OK));
    assert_int_equal(total(), 31);
    OK(flow_bind(stage, "twice", twice, NULL));
    assert_int_equal(start(1), FLOW_SEND_UNFINISHED);
    OK(flow_finish_send(stage, &paused, FLOW_OK));
    assert_int_equal(total(), 7);
    STORY("twice10 twice1 twice2");
}

static void a_failure_ends_the_impulse_but_not_the_queue(void **state) {
    (void)state;
    define_unit(two_calls);
    flow_event done = flow_find_event(stage, "done");
    OK(flow_listen(stage, done, stage_tell, "done", NULL));
    assert_int_equal(start(1), TOKEN);
    OK(flow_send(stage, unit, done, NULL));
    REFUSED(flow_finish_send(stage, &paused, flow_fail(stage, "no")), FLOW_ERROR_CALLBACK,
            "node \"first\"");
    assert_true(total() == 0 && !flow_scene_busy(stage));
    assert_int_equal(start(1), TOKEN);
    OK(flow_send(stage, unit, done, NULL));
    assert_int_equal(resume_with(1), TOKEN);
    assert_int_equal(resume_with(1), FLOW_SEND_UNFINISHED);
    STORY("done1");
    OK(flow_finish_send(stage, &paused, FLOW_OK));
    STORY("done1");
}

static void a_send_waits_until_it_has_ended_or_is_finished(void **state) {
    (void)state;
    define_unit(two_calls);
    assert_true(start(1) == TOKEN && paused.waiting == 1);
    assert_true(resume_with(1) == TOKEN && paused.waiting == 1);
    assert_true(paused.run(stage, &paused, NULL) == FLOW_SEND_ENDED && paused.waiting == 0);
    assert_int_equal(start(1), TOKEN);
    assert_int_equal(resume_with(1), TOKEN);
    REFUSED(flow_finish_send(stage, &paused, flow_fail(stage, "no")), FLOW_ERROR_CALLBACK,
            "node \"second\"");
    assert_int_equal(paused.waiting, 0);
}

static void code_that_has_gone_stale_is_left_to_finishing(void **state) {
    (void)state;
    define_unit(two_calls);
    assert_int_equal(start(1), TOKEN);
    OK(flow_listen_change(stage, flow_find_property(stage, "total"), stage_tell, "total", NULL));
    assert_true(resume_with(10) == FLOW_SEND_UNFINISHED && paused.waiting == 1);
    STORY("");
    OK(flow_finish_send(stage, &paused, FLOW_OK));
    assert_int_equal(total(), 31);
    STORY("twice10 total1");
}

static void a_handler_without_calls_ends_at_once(void **state) {
    (void)state;
    define_unit("'first': {'type': 'set', 'property': 'total', 'value': {'from': 'go.n'}}");
    assert_int_equal(start(4), FLOW_SEND_ENDED);
    assert_true(total() == 4 && paused.waiting == 0);
}

static void what_others_would_hear_is_declined(void **state) {
    (void)state;
    define_unit(two_calls);
    flow_listener listener;
    flow_event go = flow_find_event(stage, "go");
    OK(flow_listen(stage, go, stage_tell, "go", &listener));
    assert_int_equal(start(1), FLOW_SEND_DECLINED);
    assert_true(flow_unlisten(stage, listener));
    OK(flow_set_time_profile(stage, true));
    assert_int_equal(start(1), FLOW_SEND_DECLINED);
    OK(flow_set_time_profile(stage, false));
    assert_int_equal(flow_start_send(stage, unit, go, NULL, &paused), FLOW_SEND_DECLINED);
    assert_int_equal(flow_start_send(stage, 0, go, &INT(1), &paused), FLOW_SEND_DECLINED);
    assert_int_equal(flow_start_send(stage, unit, 999, &INT(1), &paused), FLOW_SEND_DECLINED);
    assert_int_equal(flow_start_send(stage, unit, FLOW_DESTROYED, &INT(1), &paused),
                     FLOW_SEND_DECLINED);
    assert_int_equal(start(1), TOKEN);
    OK(flow_finish_send(stage, &paused, FLOW_OK));
    STORY("twice1");
}

static void a_handler_that_logs_is_declined(void **state) {
    (void)state;
    define_unit(CALL("first", "go.n", "log") "'log': {'type': 'log', 'message': 'hello'}");
    assert_int_equal(start(1), FLOW_SEND_DECLINED);
}

static void a_handler_with_very_many_calls_is_declined(void **state) {
    (void)state;
    enum { CALLS = 17 };
    char nodes[4096] = CALL("first", "go.n", "c1");
    size_t size = strlen(nodes);
    for (int i = 1; i < CALLS; i++)
        size += (size_t)snprintf(nodes + size, sizeof nodes - size, CALL("c%d", "go.n", "c%d"), i,
                                 i + 1);
    snprintf(nodes + size, sizeof nodes - size, "'c%d': {'type': 'send', 'event': 'done'}", CALLS);
    define_unit(nodes);
    assert_int_equal(start(1), FLOW_SEND_DECLINED);
}

static void only_a_bound_function_takes_a_token(void **state) {
    (void)state;
    define_unit(two_calls);
    flow_function function = flow_find_function(stage, "twice");
    REFUSED(flow_set_token(stage, function, FLOW_SEND_UNFINISHED), FLOW_ERROR_ARGUMENT, "a token");
    REFUSED(flow_set_token(stage, function + 1, TOKEN), FLOW_ERROR_UNKNOWN, "no function");
    OK(flow_bind(stage, "twice", NULL, NULL));
    REFUSED(flow_set_token(stage, function, TOKEN), FLOW_ERROR_ARGUMENT, "a bound function");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_send_pauses_at_each_call),
        STAGE_TEST(finishing_makes_the_remaining_calls),
        STAGE_TEST(a_failure_ends_the_impulse_but_not_the_queue),
        STAGE_TEST(a_send_waits_until_it_has_ended_or_is_finished),
        STAGE_TEST(code_that_has_gone_stale_is_left_to_finishing),
        STAGE_TEST(a_handler_without_calls_ends_at_once),
        STAGE_TEST(what_others_would_hear_is_declined),
        STAGE_TEST(a_handler_that_logs_is_declined),
        STAGE_TEST(a_handler_with_very_many_calls_is_declined),
        STAGE_TEST(only_a_bound_function_takes_a_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
