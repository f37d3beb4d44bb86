/* The time profile: exact counts in every executor, no effect on results, and time put where it was
 * spent. Times are only compared with a wait of known length, which can last longer but not less.
 */
#define _POSIX_C_SOURCE 200809L
#include "stage.h"

#include "flow/timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CROWD = 600, UPDATES = 5, HITS = 3000 };

/* Units stand one apart on a line, so all but the two at its ends have three within 1.5. */
static const char text[] =
    "{'flow': 1, 'name': 'unit', 'properties': {'position': {'type': 'vec3'}, 'sum': {'type': "
    "'number'},"
    "  'seen': {'type': 'int'}},"
    "'effects': {'push': {'type': 'number', 'combine': 'sum'}},"
    "'events': {'hit': [], 'ring': []}, 'functions': {'slow': {}}, 'nodes': {"
    "'hit': {'type': 'on', 'event': 'hit', 'out': 'add'},"
    "'add': {'type': 'set', 'property': 'sum', 'value': {'expr': 'self.sum + 1'}},"
    "'ring': {'type': 'on', 'event': 'ring', 'out': 'wait'},"
    "'wait': {'type': 'delay', 'seconds': 0.01, 'done': 'call'},"
    "'call': {'type': 'call', 'name': 'slow'},"
    "'think': {'type': 'tick', 'phase': 'effect', 'out': 'near'},"
    "'near': {'type': 'for_each', 'behaviour': 'unit', 'radius': 1.5, 'body': 'shove'},"
    "'shove': {'type': 'affect', 'effect': 'push', 'of': {'from': 'near.each'}, 'value': 1},"
    "'crowd': {'type': 'count', 'behaviour': 'unit', 'radius': 1.5},"
    "'look': {'type': 'tick', 'out': 'note'},"
    "'note': {'type': 'set', 'property': 'seen', 'value': {'from': 'crowd.count'}}}}";

static struct {
    flow_part_time items[32];
    size_t count;
} parts;
static flow_entity units[CROWD];

static void keep_part(void *user, const flow_part_time *part) {
    (void)user;
    assert_true(parts.count < 32);
    if (parts.count) assert_true(part->seconds <= parts.items[parts.count - 1].seconds);
    parts.items[parts.count++] = *part;
}

/* Zeros if it has not run. */
static flow_part_time part(flow_part_kind kind, const char *behaviour, const char *name) {
    parts.count = 0;
    OK(flow_read_time_profile(stage, keep_part, NULL));
    for (const flow_part_time *at = parts.items; at < parts.items + parts.count; at++)
        if (at->kind == kind && !strcmp(at->behaviour, behaviour) && !strcmp(at->name, name))
            return *at;
    return (flow_part_time){0};
}

static flow_status wait_a_millisecond(flow_scene *scene, const flow_call *call, void *user) {
    (void)scene, (void)call;
    ++*(int *)user;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return FLOW_OK;
}

static flow_graph *compile_text(const char *source, flow_executor executor) {
    char json[sizeof text] = "";
    assert_true(strlen(source) < sizeof json);
    for (size_t i = 0; source[i]; i++) json[i] = source[i] == '\'' ? '"' : source[i];
    flow_graph *graph = NULL;
    flow_error error;
    if (flow_graph_compile(json, strlen(json), NULL, &(flow_graph_options){.executor = executor},
                           &graph, &error))
        fail_msg("%s", error.message);
    return graph;
}

static flow_graph *compile(flow_executor executor) { return compile_text(text, executor); }

static int waits;

static void people(flow_graph *graph, uint32_t threads) {
    stage_renew((flow_scene_def){.threads = threads});
    stage_prefab("p", (flow_behaviour){.graph = graph});
    OK(flow_bind(stage, "slow", wait_a_millisecond, &waits));
    for (int i = 0; i < CROWD; i++) {
        units[i] = stage_spawn("p");
        OK(flow_set(stage, units[i], flow_find_property(stage, "position"),
                    LIST(flow_value, NUMBER(i), NUMBER(0), NUMBER(0))));
    }
}

static uint64_t play(void) {
    static flow_value records[2 * HITS];
    for (size_t i = 0; i < HITS; i++) {
        records[2 * i] = (flow_value){.head = {flow_find_event(stage, "hit"), 0}};
        records[2 * i + 1].entity = units[i * 7 % CROWD];
    }
    OK(flow_send(stage, units[0], flow_find_event(stage, "ring"), NULL));
    OK(flow_send(stage, units[1], flow_find_event(stage, "hit"), NULL));
    for (int i = 0; i < UPDATES; i++) OK(flow_update_with(stage, 0.1, records, (size_t)2 * HITS));
    return flow_checksum(stage);
}

static void counts_are_exact_and_results_the_same_in_every_executor(void **state) {
    (void)state;
    static const flow_executor executors[] = {FLOW_STEPPED, FLOW_BATCHED, FLOW_NATIVE, 0};
    for (size_t i = 0; i < 8; i++) {
        flow_graph *graph = compile(executors[i / 2]);
        people(graph, i % 2 ? 3 : 1);
        uint64_t wanted = play();
        people(graph, i % 2 ? 3 : 1);
        OK(flow_set_time_profile(stage, true));
        assert_int_equal(play(), wanted);
        assert_int_equal(part(FLOW_PART_UPDATE, "", "").calls, UPDATES);
        assert_int_equal(part(FLOW_PART_HANDLER, "unit", "hit").calls, UPDATES * HITS + 1);
        assert_int_equal(part(FLOW_PART_HANDLER, "unit", "wait.done").calls, 1);
        assert_int_equal(part(FLOW_PART_TICK, "unit", "think").calls, UPDATES * CROWD);
        assert_int_equal(part(FLOW_PART_LOOP, "unit", "near").calls, UPDATES * CROWD);
        assert_int_equal(part(FLOW_PART_QUERY, "unit", "crowd").calls, UPDATES * CROWD);
        /* A few searches may scan, before the grid is thought worth making. */
        assert_in_range(part(FLOW_PART_LOOP, "unit", "near").members, UPDATES * (3 * CROWD - 2),
                        UPDATES * 3 * CROWD + 64 * CROWD);
        assert_in_range(part(FLOW_PART_QUERY, "unit", "crowd").members, UPDATES * (3 * CROWD - 2),
                        UPDATES * 3 * CROWD + 64 * CROWD);
        assert_true(part(FLOW_PART_FUNCTION, "", "slow").seconds > 0.00099);
        assert_true(part(FLOW_PART_HANDLER, "unit", "wait.done").seconds > 0.00099);
        assert_true(part(FLOW_PART_BEHAVIOUR, "unit", "").seconds > 0.00099);
        assert_true(part(FLOW_PART_TICK, "unit", "think").seconds > 0);
        flow_graph_free(graph);
    }
}

static void a_scan_visits_the_whole_population(void **state) {
    (void)state;
    flow_graph *graph = compile(FLOW_BATCHED);
    stage_renew((flow_scene_def){.plan = FLOW_PLAN_SCAN});
    OK(flow_set_time_profile(stage, true));
    stage_prefab("p", (flow_behaviour){.graph = graph});
    for (int i = 0; i < 50; i++)
        OK(flow_set(stage, stage_spawn("p"), flow_find_property(stage, "position"),
                    LIST(flow_value, NUMBER(9 * i), NUMBER(0), NUMBER(0))));
    stage_run(2, 0.1);
    assert_int_equal(part(FLOW_PART_QUERY, "unit", "crowd").members, 2 * 50 * 50);
    assert_int_equal(part(FLOW_PART_LOOP, "unit", "near").members, 2 * 50 * 50);
    flow_graph_free(graph);
}

/* Linked code scans a few members by itself, and within a burst delivers what it has sent. */
static void what_linked_code_does_by_itself_is_counted(void **state) {
    (void)state;
    enum { POSTS = 3, FRAMES = 200 };
    static const char watcher[] =
        "{'flow': 1, 'name': 'unit', 'properties': {'position': {'type': 'vec3'},"
        "  'seen': {'type': 'int'}, 'sum': {'type': 'int'}},"
        "'events': {'hit': [], 'ring': []}, 'functions': {'slow': {}}, 'nodes': {"
        "'hit': {'type': 'on', 'event': 'hit', 'out': 'tell'},"
        "'tell': {'type': 'send', 'event': 'ring'},"
        "'ring': {'type': 'on', 'event': 'ring', 'out': 'add'},"
        "'add': {'type': 'set', 'property': 'sum', 'value': {'expr': 'self.sum + 1'}},"
        "'posts': {'type': 'count', 'prefab': 'post', 'radius': 5},"
        "'look': {'type': 'tick', 'out': 'note'},"
        "'note': {'type': 'set', 'property': 'seen', 'value': {'from': 'posts.count'}}}}";
    static const char post[] =
        "{'flow': 1, 'name': 'post', 'properties': {'position': {'type': 'vec3'}}, 'nodes': {}}";
    flow_graph *graphs[] = {compile_text(watcher, 0), compile_text(post, 0)};
    people(graphs[0], 1);
    stage_prefab("post", (flow_behaviour){.graph = graphs[1]});
    for (int i = 0; i < POSTS; i++) stage_spawn("post");
    OK(flow_set_time_profile(stage, true));
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < 20; i++)
            OK(flow_post(stage, units[i], flow_find_event(stage, "hit"), NULL));
        OK(flow_update(stage, 0.1));
    }
    assert_int_equal(part(FLOW_PART_HANDLER, "unit", "hit").calls, 20 * FRAMES);
    assert_int_equal(part(FLOW_PART_HANDLER, "unit", "ring").calls, 20 * FRAMES);
    assert_int_equal(part(FLOW_PART_QUERY, "unit", "posts").calls, CROWD * FRAMES);
    assert_int_equal(part(FLOW_PART_QUERY, "unit", "posts").members, POSTS * CROWD * FRAMES);
    flow_graph_free(graphs[0]);
    flow_graph_free(graphs[1]);
}

static void off_it_keeps_its_figures_and_leaves_nothing_in_the_way(void **state) {
    (void)state;
    flow_graph *graph = compile(FLOW_BATCHED);
    people(graph, 2);
    OK(flow_set_time_profile(stage, true));
    play();
    OK(flow_set_time_profile(stage, false));
    const flow_function_info *info =
        flow_describe_function(stage, flow_find_function(stage, "slow"));
    assert_true(info->run == wait_a_millisecond && info->user == &waits);
    play();
    assert_int_equal(part(FLOW_PART_HANDLER, "unit", "hit").calls, UPDATES * HITS + 1);
    assert_int_equal(part(FLOW_PART_LOOP, "unit", "near").calls, UPDATES * CROWD);
    size_t bytes = stage_heap.bytes;
    for (int i = 0; i < 200; i++) OK(flow_set_time_profile(stage, i % 2));
    assert_int_equal(stage_heap.bytes, bytes);
    assert_int_equal(part(FLOW_PART_HANDLER, "unit", "hit").calls, 0);
    flow_graph_free(graph);
}

static flow_status hear(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene, (void)message, (void)user;
    return FLOW_OK;
}

static void it_follows_reloads_listeners_and_the_count_profile(void **state) {
    (void)state;
    flow_graph *graph = compile(FLOW_BATCHED), *again = compile(FLOW_STEPPED);
    people(graph, 1);
    OK(flow_set_time_profile(stage, true));
    play();
    OK(flow_reload(stage, graph, again, NULL, NULL));
    play();
    OK(flow_listen_change(stage, flow_find_property(stage, "sum"), hear, NULL, NULL));
    play();
    OK(flow_set_profile(stage, true));
    play();
    assert_int_equal(part(FLOW_PART_HANDLER, "unit", "hit").calls, 4 * (UPDATES * HITS + 1));
    assert_int_equal(part(FLOW_PART_LOOP, "unit", "near").calls, 4 * UPDATES * CROWD);
    assert_int_equal(part(FLOW_PART_FUNCTION, "", "slow").calls, 4);
    flow_graph_free(graph);
    flow_graph_free(again);
}

static void ticks_that_take_turns_each_get_their_rows_and_some_time(void **state) {
    (void)state;
    const char *drift =
        "'variables': {'x': {'type': 'number'}}, 'nodes': {'t': {'type': 'tick', 'out': 's'},"
        "'s': {'type': 'set_variable', 'variable': 'x', 'value': {'expr': 'sin(x + t.dt)'}}}";
    OK(DEFINE(.name = "p", BEHAVIOURS(GRAPH("a", drift), GRAPH("b", drift))));
    for (int i = 0; i < 2000; i++) stage_spawn("p");
    OK(flow_set_time_profile(stage, true));
    stage_run(40, 0.1);
    flow_part_time a = part(FLOW_PART_TICK, "a", "t"), b = part(FLOW_PART_TICK, "b", "t");
    assert_true(a.calls == 80000 && b.calls == 80000 && a.seconds > 0 && b.seconds > 0);
}

static void the_trace_is_json_whatever_the_names(void **state) {
    (void)state;
    stage_prefab("p", IN_C(.name = "say \"\\\n", HANDLERS({.event = "spawned", .run = hear})));
    OK(flow_set_time_profile(stage, true));
    stage_spawn("p");
    stage_run(1, 0.1);
    stage_bytes trace = {0};
    OK(flow_write_chrome_trace(stage, stage_write, &trace));
    stage_write(&trace, "", 1);
    assert_non_null(strstr(
        trace.bytes,
        "{\"name\":\"say \\u0022\\u005c\\u000a (spawned)\",\"cat\":\"handler\",\"ph\":\"X\""));
    assert_non_null(strstr(trace.bytes, "{\"name\":\"update\",\"cat\":\"update\""));
    free(trace.bytes);
}

static void without_memory_it_stays_off_and_the_game_goes_on(void **state) {
    (void)state;
    flow_graph *graph = compile(FLOW_BATCHED);
    people(graph, 1);
    uint64_t wanted = play();
    flow_status status = FLOW_ERROR_MEMORY;
    for (size_t spared = 0; status != FLOW_OK; spared++) {
        people(graph, 1);
        stage_heap.fail_at = stage_heap.allocations + 1 + spared;
        status = flow_set_time_profile(stage, true);
        stage_heap.fail_at = 0;
        assert_true(status == FLOW_ERROR_MEMORY || (status == FLOW_OK && spared > 0));
        assert_int_equal(play(), wanted);
        assert_int_equal(part(FLOW_PART_HANDLER, "unit", "hit").calls,
                         status ? 0 : UPDATES * HITS + 1);
    }
    flow_graph_free(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(counts_are_exact_and_results_the_same_in_every_executor),
        STAGE_TEST(a_scan_visits_the_whole_population),
        STAGE_TEST(what_linked_code_does_by_itself_is_counted),
        STAGE_TEST(off_it_keeps_its_figures_and_leaves_nothing_in_the_way),
        STAGE_TEST(it_follows_reloads_listeners_and_the_count_profile),
        STAGE_TEST(ticks_that_take_turns_each_get_their_rows_and_some_time),
        STAGE_TEST(the_trace_is_json_whatever_the_names),
        STAGE_TEST(without_memory_it_stays_off_and_the_game_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
