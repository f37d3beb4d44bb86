/* The rules of execution (docs/execution.md), but for timers. */
#include "stage.h"

#include <math.h>

static flow_status tell_and_send(flow_scene *scene, const flow_message *message, void *user) {
    stage_say("%s", flow_describe_event(scene, message->event)->name);
    for (char name[] = " ", *next = user; *next; next++) {
        name[0] = *next;
        stage_send(message->self, name, 0);
    }
    return FLOW_OK;
}

#define RELAY(name, sends)                                                                         \
    { .event = (name), .run = tell_and_send, .user = (sends) }

static void events_go_to_behaviours_then_hearers_then_listeners(void **state) {
    (void)state;
    flow_event hit = stage_event("hit", 0);
    OK(flow_listen(stage, hit, stage_tell, "listener", NULL));
    stage_prefab("quest",
                 IN_C(.name = "quest",
                      HANDLERS({"hit", .any = true, .run = stage_tell, .user = "any"},
                               {"hit", .entity = "boss", .run = stage_tell, .user = "named"})));
    OK(DEFINE(.name = "unit",
              BEHAVIOURS(IN_C(.name = "z", HANDLERS(TELL("hit", "z"))),
                         GRAPH("m", "'events': {'hit': []}, 'nodes': {"
                                    "'on': {'type': 'on', 'event': 'hit', 'out': 'say'},"
                                    "'say': {'type': 'log', 'message': 'graph'}}"),
                         IN_C(.name = "a", HANDLERS(TELL("hit", "a"))))));
    stage_spawn("quest");
    stage_spawn("quest");
    flow_entity unit = stage_spawn("unit");
    stage_send(unit, "hit", 0);
    STORY("z3 graph a3 any1 any2 listener3");
    OK(flow_set_name(stage, unit, stage_name("boss")));
    OK(flow_set_enabled(stage, unit, stage_name("m"), false));
    stage_send(unit, "hit", 0);
    STORY("z3 a3 any1 any2 named1 named2 listener3");
}

static void the_queue_is_drained_in_order_after_each_outside_event(void **state) {
    (void)state;
    for (char name[] = "a"; name[0] <= 'e'; name[0]++) stage_event(name, 0);
    stage_prefab("p", IN_C(.name = "p", HANDLERS(RELAY("a", "bc"), RELAY("b", "d"), RELAY("c", ""),
                                                 RELAY("d", ""), RELAY("e", ""))));
    flow_entity entity = stage_spawn("p");
    OK(flow_post(stage, entity, flow_find_event(stage, "a"), NULL));
    flow_value record[] = {{.head = {flow_find_event(stage, "e"), 0}}, {.entity = entity}};
    STORY("");
    OK(flow_update_with(stage, 0, record, 2));
    STORY("a b c d e");
}

static flow_status tick_and_send(flow_scene *scene, flow_entity self, double dt, void *user) {
    (void)dt;
    stage_say("%s%d", (const char *)user, (int)flow_spawn_number(scene, self));
    stage_send(self, "sent", 0);
    return FLOW_OK;
}

#define TICKS(text) .ticks[FLOW_PHASE_TICK] = {.each = tick_and_send, .user = (text)}

static void an_update_runs_posts_timers_and_whole_passes_in_order(void **state) {
    (void)state;
    flow_event post = stage_event("post", 0), timer = stage_event("timer", 0);
    OK(flow_listen(stage, post, stage_tell, "post", NULL));
    OK(flow_listen(stage, timer, stage_tell, "timer", NULL));
    OK(flow_listen(stage, stage_event("sent", 0), stage_tell, "+", NULL));
    OK(DEFINE(.name = "p",
              BEHAVIOURS(IN_C(.name = "b", TICKS("b")), IN_C(.name = "a", TICKS("a")))));
    stage_prefab("q", IN_C(.name = "c", TICKS("c")));
    flow_entity entity = stage_spawn("q");
    stage_spawn("p");
    stage_spawn("p");
    OK(flow_after(stage, 0, entity, timer, NULL));
    OK(flow_post(stage, entity, post, NULL));
    stage_run(1, 0);
    STORY("post1 timer1 b2 b3 +2 +3 a2 a3 +2 +3 c1 +1");
}

static flow_status multiply(flow_scene *scene, flow_entity self, double dt, void *user) {
    (void)dt, (void)user;
    stage_say("%d", (int)flow_spawn_number(scene, self));
    for (int i = 0; flow_spawn_number(scene, self) == 1 && i < 100; i++) {
        flow_entity child = stage_spawn("p");
        if (i) OK(flow_destroy(scene, child));
    }
    return flow_spawn_number(scene, self) <= 2 ? flow_destroy(scene, self) : FLOW_OK;
}

static void spawning_and_destroying_in_a_tick_visits_each_entity_once(void **state) {
    (void)state;
    stage_prefab("p", IN_C(.name = "p", .ticks[FLOW_PHASE_TICK].each = multiply));
    for (int i = 0; i < 3; i++) stage_spawn("p");
    stage_run(1, 0);
    STORY("1 2 3");
    stage_run(1, 0);
    STORY("4 3");
}

static void only_rows_that_are_switched_on_tick(void **state) {
    (void)state;
    stage_event("sent", 0);
    stage_prefab("p", IN_C(.name = "p", .ticks[FLOW_PHASE_TICK] = {
                                            .each = tick_and_send, .user = "", .start_off = true}));
    static flow_entity all[9001];
    for (int i = 1; i <= 9000; i++) all[i] = stage_spawn("p");
    const int on[] = {1, 64, 65, 66, 4096, 4097, 8193, 9000};
    flow_name name = stage_name("p");
    for (int i = 0; i < 8; i++)
        OK(flow_set_ticking(stage, all[on[i]], name, FLOW_PHASE_TICK, true));
    OK(flow_set_enabled(stage, all[65], name, false));
    OK(flow_destroy(stage, all[2]));
    stage_run(1, 0);
    STORY("1 64 66 4096 4097 8193 9000");
    OK(flow_set_ticking(stage, all[4097], name, FLOW_PHASE_TICK, false));
    assert_false(flow_ticking(stage, all[4097], name, FLOW_PHASE_TICK));
    assert_true(flow_ticking(stage, all[9000], name, FLOW_PHASE_TICK));
    stage_run(1, 0);
    STORY("1 9000 64 66 4096 8193");
}

static flow_status last_words(flow_scene *scene, const flow_message *message, void *user) {
    (void)user;
    stage_say("%d", stage_get(message->self, "health").integer);
    stage_send(message->self, "late", 0);
    return flow_destroy(scene, message->self);
}

static void a_destroyed_handler_reads_its_own_properties_and_runs_once(void **state) {
    (void)state;
    stage_event("late", 0);
    stage_prefab("p", IN_C(.name = "p", PROPERTIES(FIELD("health", FLOW_INT, INT(9))),
                           HANDLERS({"destroyed", .run = last_words}, TELL("late", "late"))));
    flow_entity entity = stage_spawn("p");
    OK(flow_destroy(stage, entity));
    OK(flow_destroy(stage, entity));
    stage_send(entity, "late", 0);
    STORY("9 late1");
    REFUSED(flow_send(stage, entity, FLOW_DESTROYED, NULL), FLOW_ERROR_ARGUMENT, "built in");
}

static void entities_that_answer_each_other_for_ever_stop_at_the_budget(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.budget = 100});
    stage_prefab(
        "p", GRAPH("echo", "'events': {'ping': [{'name': 'who', 'type': 'entity'}]},"
                           "'properties': {'n': {'type': 'int'}}, 'nodes': {"
                           "'on': {'type': 'on', 'event': 'ping', 'out': ['n', 'back']},"
                           "'n': {'type': 'set', 'property': 'n', 'value': {'expr': 'self.n + 1'}},"
                           "'back': {'type': 'send', 'event': 'ping', 'to': {'from': 'on.who'},"
                           "         'args': {'who': {'expr': 'self'}}}}"));
    flow_entity a = stage_spawn("p"), b = stage_spawn("p");
    OK(flow_post(stage, a, flow_find_event(stage, "ping"), &(flow_value){.entity = b}));
    REFUSED(flow_update(stage, 0), FLOW_ERROR_BUDGET, "behaviour \"echo\": the budget of 100");
    stage_run(1, 0);
    assert_in_range(stage_get(a, "n").integer + stage_get(b, "n").integer, 101, 200);
}

static void a_spent_budget_stops_loops_but_not_other_rows_or_deaths(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.budget = 5});
    stage_prefab("p",
                 GRAPH("spin", "'nodes': {'tick': {'type': 'tick', 'out': ['end', 'a', 'loop']},"
                               "'end': {'type': 'destroy'}, 'a': {'type': 'log', 'message': 'a'},"
                               "'loop': {'type': 'repeat', 'count': 3, 'body': 'b'},"
                               "'b': {'type': 'log', 'message': 'b'}}"));
    for (int i = 0; i < 3; i++) stage_spawn("p");
    REFUSED(flow_update(stage, 0), FLOW_ERROR_BUDGET, "\"spin\"");
    STORY("a b b b a b b b a");
    assert_int_equal(flow_count(stage, 0), 0);
}

static flow_status refuse(flow_scene *scene, const flow_message *message, void *user) {
    (void)message;
    REFUSED(flow_update(scene, 0), FLOW_ERROR_PHASE, "cannot update while");
    return flow_fail(scene, user);
}

static void a_failure_ends_its_impulse_only_and_the_first_is_returned(void **state) {
    (void)state;
    flow_event hit = stage_event("hit", 0);
    OK(DEFINE(.name = "p",
              BEHAVIOURS(IN_C(.name = "c", HANDLERS({"hit", .run = refuse, .user = "first"})),
                         GRAPH("g", "'events': {'hit': []}, 'functions': {'f': {}}, 'nodes': {"
                                    "'on': {'type': 'on', 'event': 'hit', 'out': ['f', 'say']},"
                                    "'f': {'type': 'call', 'name': 'f'},"
                                    "'say': {'type': 'log', 'message': 'never'}}"))));
    OK(flow_listen(stage, hit, stage_tell, "heard", NULL));
    flow_entity entity = stage_spawn("p");
    REFUSED(flow_send(stage, entity, hit, NULL), FLOW_ERROR_CALLBACK, "first");
    OK(flow_set_enabled(stage, entity, stage_name("c"), false));
    REFUSED(flow_send(stage, entity, hit, NULL), FLOW_ERROR_UNKNOWN, "bound to the function \"f\"");
    STORY("heard1 heard1");
    stage_run(1, 0);
}

static flow_listener listeners[4];

static flow_status reshuffle(flow_scene *scene, const flow_message *message, void *user) {
    (void)user;
    stage_say("b");
    for (int i = 0; i < 3; i++) assert_true(flow_unlisten(scene, listeners[i]));
    return flow_listen(scene, message->event, stage_tell, "new", NULL);
}

static void listeners_may_come_and_go_during_a_delivery(void **state) {
    (void)state;
    flow_event hit = stage_event("hit", 0);
    OK(flow_listen(stage, hit, stage_tell, "a", &listeners[0]));
    OK(flow_listen(stage, hit, reshuffle, NULL, &listeners[1]));
    OK(flow_listen(stage, hit, stage_tell, "c", &listeners[2]));
    OK(flow_listen(stage, hit, stage_tell, "d", &listeners[3]));
    OK(DEFINE(.name = "p"));
    flow_entity entity = stage_spawn("p");
    stage_send(entity, "hit", 0);
    stage_send(entity, "hit", 0);
    STORY("a1 b d1 d1 new1");
    assert_false(flow_unlisten(stage, listeners[0]));
}

static flow_status tell_change(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene, (void)user;
    stage_say("%g>%g", message->args[1].number, message->args[0].number);
    return FLOW_OK;
}

static void a_change_is_queued_and_only_a_real_one(void **state) {
    (void)state;
    stage_prefab("p",
                 GRAPH("g", "'properties': {'x': {'type': 'number'}}, 'events': {'up': []},"
                            "'nodes': {'on': {'type': 'on', 'event': 'up', 'out': ['x', 'say']},"
                            "'x': {'type': 'set', 'property': 'x', 'value': 2},"
                            "'say': {'type': 'log', 'message': 'set'}}"));
    flow_entity entity = stage_spawn("p");
    flow_listener listener = 0;
    OK(flow_listen_change(stage, flow_find_property(stage, "x"), tell_change, NULL, &listener));
    stage_set(entity, "x", NUMBER(-0.0));
    stage_set(entity, "x", NUMBER(NAN));
    stage_set(entity, "x", NUMBER(NAN));
    STORY("");
    stage_send(entity, "up", 0);
    stage_send(entity, "up", 0);
    STORY("-0>nan set nan>2 set");
    assert_true(flow_unlisten(stage, listener));
    stage_set(entity, "x", NUMBER(1));
    stage_send(entity, "up", 0);
    STORY("set");
}

static flow_status meddle(flow_scene *scene, flow_entity self, double dt, void *user) {
    (void)dt, (void)user;
    stage_say("%d", stage_get(self, "x").integer);
    REFUSED(flow_spawn(scene, 1, NULL, 0, NULL), FLOW_ERROR_PHASE, "effect phase");
    REFUSED(flow_destroy(scene, self), FLOW_ERROR_PHASE, "effect phase");
    REFUSED(flow_post(scene, self, 3, NULL), FLOW_ERROR_PHASE, "effect phase");
    REFUSED(flow_after(scene, 1, self, 3, NULL), FLOW_ERROR_PHASE, "effect phase");
    return flow_set(scene, self, 1, &INT(1));
}

static void state_is_read_only_in_the_effect_phase(void **state) {
    (void)state;
    stage_event("hit", 0);
    stage_prefab("p", IN_C(.name = "p", PROPERTIES(FIELD("x", FLOW_INT, INT(4))),
                           .ticks[FLOW_PHASE_EFFECT].each = meddle));
    stage_spawn("p");
    REFUSED(flow_update(stage, 0), FLOW_ERROR_PHASE, "cannot set a property in the effect phase");
    STORY("4");
    stage_spawn("p");
}

static void a_malformed_record_ends_the_records_and_not_the_update(void **state) {
    (void)state;
    flow_event hit = stage_event("hit", FLOW_INT);
    stage_prefab("p", IN_C(.name = "p", HANDLERS(TELL("hit", "hit"))));
    flow_value entity = {.entity = stage_spawn("p")}, head = {.head = {hit, 1}};
    const flow_value faults[] = {{.head = {hit, 0}},
                                 {.head = {hit, UINT32_MAX}},
                                 {.head = {0, 0}},
                                 {.head = {FLOW_DESTROYED, 0}},
                                 {.head = {99, 1}}};
    for (size_t i = 0; i < 5; i++) {
        flow_value records[] = {head, entity, INT(1), faults[i], entity, INT(1)};
        REFUSED(flow_update_with(stage, 1, records, 6), FLOW_ERROR_ARGUMENT, "record at word 3");
        STORY("hit1");
    }
    REFUSED(flow_update_with(stage, 1, &head, 1), FLOW_ERROR_ARGUMENT, "cut short");
    assert_true(flow_time(stage) == 6);
}

static flow_status count_up(flow_scene *scene, const flow_call *call, void *user) {
    (void)user;
    flow_pins outputs = flow_describe_function(scene, call->function)->def.outputs;
    for (size_t i = 0; i < outputs.count; i++) {
        assert_int_equal(call->outputs[i].bits, 0);
        call->outputs[i] = INT(call->inputs[0].integer + (int32_t)i + 1);
    }
    return FLOW_OK;
}

static void a_function_s_outputs_start_as_zeros_apart_from_its_inputs(void **state) {
    (void)state;
    OK(flow_bind(stage, "one", count_up, NULL));
    stage_prefab(
        "p",
        GRAPH("g",
              "'functions': {'one': {'inputs': [{'name': 'n', 'type': 'int'}],"
              "                      'outputs': [{'name': 'a', 'type': 'int'}]},"
              "'two': {'inputs': [{'name': 'n', 'type': 'int'}],"
              "        'outputs': [{'name': 'a', 'type': 'int'}, {'name': 'b', 'type': 'int'}]}},"
              "'nodes': {'on': {'type': 'on', 'event': 'spawned', 'out': ['x', 'y', 'say']},"
              "'x': {'type': 'call', 'name': 'one', 'args': {'n': 10}},"
              "'y': {'type': 'call', 'name': 'two', 'args': {'n': {'from': 'x.a'}}},"
              "'say': {'type': 'log', 'message': 'got',"
              "        'args': {'a': {'from': 'y.a'}, 'b': {'from': 'y.b'}}}}"));
    OK(flow_bind(stage, "two", count_up, NULL));
    stage_spawn("p");
    STORY("got a=12 b=13");
}

static flow_node_ref playing;

static flow_status play(flow_scene *scene, flow_node_call *call, void *user) {
    (void)scene, (void)user;
    playing = call->ref;
    call->outputs[0] = INT(call->state[0].integer += call->inputs[0].integer);
    call->fire = 1;
    return FLOW_OK;
}

static void a_game_s_node_keeps_state_and_fires_later(void **state) {
    (void)state;
    OK(flow_bind_node(stage, "play", play, NULL));
    stage_prefab(
        "p",
        GRAPH("g",
              "'events': {'go': []}, 'node_types': {'play': {'out_events': ['out'],"
              "'later': ['finished'], 'inputs': [{'name': 'n', 'type': 'int'}],"
              "'outputs': [{'name': 'sum', 'type': 'int'}],"
              "'state': [{'name': 'total', 'type': 'int'}]}}, 'nodes': {"
              "'on': {'type': 'on', 'event': 'go', 'out': 'clip'},"
              "'clip': {'type': 'play', 'args': {'n': 2},"
              "         'out_events': {'out': 'say', 'finished': 'say'}},"
              "'say': {'type': 'log', 'message': 'at', 'args': {'n': {'from': 'clip.sum'}}}}"));
    flow_entity entity = stage_spawn("p");
    stage_send(entity, "go", 0);
    stage_send(entity, "go", 0);
    OK(flow_node_fire(stage, playing, 0, NULL));
    OK(flow_node_fire(stage, playing, 0, &INT(9)));
    REFUSED(flow_node_fire(stage, playing, 1, NULL), FLOW_ERROR_ARGUMENT, "no later event");
    OK(flow_destroy(stage, entity));
    OK(flow_node_fire(stage, playing, 0, NULL));
    STORY("at n=2 at n=4 at n=4 at n=9");
}

static void hearers_that_spawn_hearers_meet_the_budget(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.budget = 1000});
    flow_prefab prefab = stage_prefab(
        "p", GRAPH("swarm",
                   "'nodes': {'on': {'type': 'on', 'event': 'spawned', 'any': true, 'out': 'more'},"
                   "'more': {'type': 'spawn', 'prefab': 'p'}}"));
    OK(flow_spawn(stage, prefab, NULL, 0, NULL));
    assert_in_range(flow_count(stage, prefab), 512, 2000);
    assert_int_equal(flow_update(stage, 0), FLOW_ERROR_BUDGET);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(hearers_that_spawn_hearers_meet_the_budget),
        STAGE_TEST(events_go_to_behaviours_then_hearers_then_listeners),
        STAGE_TEST(the_queue_is_drained_in_order_after_each_outside_event),
        STAGE_TEST(an_update_runs_posts_timers_and_whole_passes_in_order),
        STAGE_TEST(spawning_and_destroying_in_a_tick_visits_each_entity_once),
        STAGE_TEST(only_rows_that_are_switched_on_tick),
        STAGE_TEST(a_destroyed_handler_reads_its_own_properties_and_runs_once),
        STAGE_TEST(entities_that_answer_each_other_for_ever_stop_at_the_budget),
        STAGE_TEST(a_spent_budget_stops_loops_but_not_other_rows_or_deaths),
        STAGE_TEST(a_failure_ends_its_impulse_only_and_the_first_is_returned),
        STAGE_TEST(listeners_may_come_and_go_during_a_delivery),
        STAGE_TEST(a_change_is_queued_and_only_a_real_one),
        STAGE_TEST(state_is_read_only_in_the_effect_phase),
        STAGE_TEST(a_malformed_record_ends_the_records_and_not_the_update),
        STAGE_TEST(a_game_s_node_keeps_state_and_fires_later),
        STAGE_TEST(a_function_s_outputs_start_as_zeros_apart_from_its_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
