/* Hot reload, the watcher, the trace and the profile. */
#include "castle.h"
#include "stage.h"

#include <stdlib.h>

#define GO                                                                                         \
    "'events': {'go': [{'name': 'n', 'type': 'int'}]}, 'nodes': {"                                 \
    "'on': {'type': 'on', 'event': 'go', 'out': "

static flow_graph *running;

static flow_entity start(const char *members) {
    running = stage_graph("g", members);
    stage_prefab("p", (flow_behaviour){.graph = running});
    return stage_spawn("p");
}

static flow_status reload(const char *name, const char *members) {
    flow_graph *graph = stage_graph(name, members);
    flow_status status = flow_reload(stage, running, graph, stage_tell_dropped, NULL);
    if (status == FLOW_OK) running = graph;
    return status;
}

static void reloading_the_same_text_every_frame_changes_nothing(void **state) {
    (void)state;
    flow_graph *graphs[2];
    stage_bytes saves[2];
    for (int i = 0; i < 2; i++) OK(flow_graph_load(CASTLE_GRAPH, NULL, &graphs[i], NULL));
    for (int reloads = 0; reloads < 2; reloads++) {
        stage_renew((flow_scene_def){0});
        flow_set_log(stage, NULL, NULL);
        OK(castle_define(stage, graphs[0]));
        OK(castle_populate(stage));
        for (int frame = 0; frame < 60; frame++) {
            OK(castle_play(stage, frame, frame + 1));
            if (reloads)
                OK(flow_reload(stage, graphs[frame % 2], graphs[1 - frame % 2], stage_tell_dropped,
                               NULL));
        }
        saves[reloads] = stage_save();
    }
    assert_int_equal(saves[0].size, saves[1].size);
    assert_memory_equal(saves[0].bytes, saves[1].bytes, saves[0].size);
    for (int i = 0; i < 2; i++) free(saves[i].bytes), flow_graph_free(graphs[i]);
}

static void timers_follow_their_nodes_and_their_values_their_names(void **state) {
    (void)state;
    flow_entity entity = start(
        GO "['old', 'gone']}, 'gone': {'type': 'delay', 'seconds': 1, 'done': 'say'},"
           "'old': {'type': 'delay', 'seconds': 2, 'done': 'say',"
           "        'args': {'b': {'from': 'on.n'}, 'c': 1}},"
           "'say': {'type': 'log', 'message': 'old', 'args': {'n': {'expr': 'old.b + old.c'}}}}");
    stage_send(entity, "go", 5);
    stage_send(entity, "go", 6);
    OK(reload("g", GO "'new'}, 'new': {'type': 'delay', 'was': 'old', 'seconds': 9, 'done': 'say',"
                      "                'args': {'a': [1, 1, 1], 'b': 0.5}},"
                      "'say': {'type': 'log', 'message': 'new',"
                      "        'args': {'a': {'from': 'new.a'}, 'b': {'from': 'new.b'}}}}"));
    STORY("[g: state \"old.b\"] [g: state \"old.c\"] [g: timer \"old.done\": value \"c\"] "
          "[g: timer \"old.done\": value \"a\"] [g: timer \"gone.done\"]");
    stage_run(2, 1);
    STORY("new a=(0, 0, 0) b=5 new a=(0, 0, 0) b=6");
}

static void a_new_node_with_a_former_id_starts_afresh(void **state) {
    (void)state;
    flow_entity entity =
        start(GO "'a'}, 'a': {'type': 'counter', 'out': 'say'},"
                 "'say': {'type': 'log', 'message': 'n', 'args': {'a': {'from': 'a.count'}}}}");
    stage_send(entity, "go", 0);
    for (int i = 0; i < 2; i++) {
        OK(reload("g",
                  GO "['a', 'b']}, 'a': {'type': 'counter'},"
                     "'b': {'type': 'counter', 'was': 'a', 'out': 'say'},"
                     "'say': {'type': 'log', 'message': 'n',"
                     "        'args': {'a': {'from': 'a.count'}, 'b': {'from': 'b.count'}}}}"));
        stage_send(entity, "go", 0);
    }
    STORY("n a=1 n a=1 b=2 n a=2 b=3");
}

static void a_variable_may_change_its_type_and_a_graph_its_name(void **state) {
    (void)state;
    flow_entity entity = start("'variables': {'v': {'type': 'int'}}, 'nodes': {}");
    OK(DEFINE(.name = "q", .extends = "p", PROPERTIES(FIELD("g.v", FLOW_INT, INT(8)))));
    stage_set(entity, "g.v", INT(3));
    flow_property old = flow_find_property(stage, "g.v");
    OK(reload("g", "'variables': {'v': {'type': 'number'}}, 'nodes': {}"));
    assert_true(stage_get(entity, "g.v").number == 3);
    flow_value value;
    stage_set(entity, "g.v", NUMBER(0.5));
    REFUSED(flow_get(stage, entity, old, &value), FLOW_ERROR_UNKNOWN, "no such value as an int");
    OK(flow_set(stage, entity, old, &INT(3)));
    OK(flow_get(stage, entity, old, &value));
    assert_int_equal(value.integer, 3);
    OK(reload("h", "'variables': {'v': {'type': 'number'}}, 'nodes': {},"
                   "'properties': {'fresh': {'type': 'int', 'default': 4}}"));
    assert_true(stage_get(entity, "h.v").number == 3);
    assert_true(stage_get(stage_spawn("q"), "h.v").number == 8);
    assert_int_equal(stage_get(entity, "fresh").integer, 4);
}

static void a_clash_leaves_the_old_graph_running(void **state) {
    (void)state;
    flow_entity entity = start("'variables': {'v': {'type': 'int'}}," GO
                               "'say'}, 'say': {'type': 'log', 'message': 'old'}}");
    OK(DEFINE(.name = "other", PROPERTIES(FIELD("z", FLOW_BOOL, INT(0)))));
    REFUSED(reload("g", "'properties': {'a': {'type': 'int'}, 'z': {'type': 'int'}},"
                        "'variables': {'v': {'type': 'bool'}}, 'nodes': {}"),
            FLOW_ERROR_CLASH, "property \"z\" is an int here, but a bool");
    assert_int_equal(flow_find_property(stage, "a"), 0);
    stage_set(entity, "g.v", INT(2));
    stage_send(entity, "go", 0);
    STORY("old");
    REFUSED(flow_reload(stage, stage_graph("x", "'nodes': {}"), running, NULL, NULL),
            FLOW_ERROR_UNKNOWN, "no prefab");
}

/* ---- The watcher ---------------------------------------------------------------------------- */

static const char *main_file, *part_file, *other_file;

static bool read_archive(void *user, const char *path, const void **bytes, size_t *size) {
    (void)user;
    const char *text = strcmp(path, "level/main.flow") == 0    ? main_file
                       : strcmp(path, "level/part.flow") == 0  ? part_file
                       : strcmp(path, "level/other.flow") == 0 ? other_file
                                                               : NULL;
    *bytes = text;
    *size = text ? strlen(text) : 0;
    return text != NULL;
}

#define MAIN(file)                                                                                 \
    "{\"flow\": 1, \"nodes\": {\"tick\": {\"type\": \"tick\", \"out\": \"use\"},"                  \
    "\"use\": {\"type\": \"subgraph\", \"file\": \"" file "\"}}}"
#define PART(message)                                                                              \
    "{\"flow\": 1, \"interface\": {\"in_events\": [\"in\"]}, \"nodes\": {"                         \
    "\"in\": {\"type\": \"input\", \"out_events\": {\"in\": \"say\"}},"                            \
    "\"say\": {\"type\": \"log\", \"message\": \"" message "\"}}}"

static void poll_and_tick(flow_watcher *watcher) {
    bool reloaded = false;
    flow_status status = flow_watcher_poll(watcher, &reloaded, NULL, NULL, NULL);
    stage_say("%s", status != FLOW_OK ? "fault" : reloaded ? "reloaded" : "same");
    stage_run(1, 0);
}

static flow_watcher *watch_main(void) {
    flow_graph_options options = {.read = read_archive};
    flow_graph *graph = NULL;
    flow_watcher *watcher = NULL;
    OK(flow_graph_load("level/main.flow", &options, &graph, NULL));
    stage_prefab("p", (flow_behaviour){.graph = graph});
    stage_spawn("p");
    OK(flow_watcher_new(stage, graph, "level/main.flow", &options, &watcher, NULL));
    flow_graph_free(graph);
    return watcher;
}

static void the_watcher_follows_subgraphs_and_reports_a_fault_once(void **state) {
    (void)state;
    main_file = MAIN("part.flow");
    part_file = PART("one");
    flow_watcher *watcher = watch_main();
    poll_and_tick(watcher);
    part_file = PART("two");
    poll_and_tick(watcher);
    STORY("same one reloaded two");
    main_file = MAIN("other.flow");
    poll_and_tick(watcher);
    poll_and_tick(watcher);
    other_file = PART("three");
    poll_and_tick(watcher);
    STORY("fault two same two reloaded three");
    assert_string_equal(flow_graph_source(flow_watcher_graph(watcher), 1), "other.flow");
    flow_watcher_free(watcher);
}

static void tell_loss(void *user, const char *what) {
    stage_say("%s %s", (const char *)user, what);
}

static void the_watcher_lists_what_an_edit_drops(void **state) {
    (void)state;
    main_file = "{\"flow\": 1, \"variables\": {\"heat\": {\"type\": \"int\"}}}";
    flow_watcher *watcher = watch_main();
    main_file = "{\"flow\": 1}";
    OK(flow_watcher_poll(watcher, NULL, tell_loss, "lost", NULL));
    STORY("lost main: variable \"heat\"");
    flow_watcher_free(watcher);
}

/* ---- The trace and the profile -------------------------------------------------------------- */

#define ADDER                                                                                      \
    "'properties': {'x': {'type': 'int'}}," GO                                                     \
    "'first'}, 'first': {'type': 'once', 'out': 'add'},"                                           \
    "'add': {'type': 'set', 'property': 'x', 'value': {'expr': 'self.x + on.n'}}}"

static void tell_trace(flow_scene *scene, const flow_trace *trace, void *user) {
    (void)user;
    REFUSED(flow_destroy(scene, trace->self), FLOW_ERROR_PHASE, "trace hook");
    stage_say("%s/%s:%s", trace->behaviour, trace->node, trace->subject);
    const flow_value *value = trace->values;
    for (size_t i = 0; i < trace->pins.count; value += flow_type_words(trace->pins.items[i++].type))
        if (trace->pins.items[i].type == FLOW_INT)
            stage_say("%s=%d", trace->pins.items[i].name, value->integer);
}

static void the_trace_shows_what_wrote_a_property(void **state) {
    (void)state;
    flow_entity entity = start(ADDER);
    OK(flow_set_trace(stage, tell_trace, NULL));
    stage_send(entity, "go", 3);
    STORY("g/on:go n=3 g/first: g/add:x value=3");
    OK(flow_set_trace(stage, NULL, NULL));
    stage_send(entity, "go", 3);
    STORY("");
}

static void tell_count(void *user, const char *behaviour, const char *node, uint64_t count) {
    (void)user;
    stage_say("%s/%s=%d", behaviour, node, (int)count);
}

static void the_profile_counts_each_node_over_all_prefabs(void **state) {
    (void)state;
    flow_entity entity = start(ADDER);
    OK(flow_set_profile(stage, true));
    OK(DEFINE(.name = "q", .extends = "p"));
    stage_send(entity, "go", 1);
    stage_send(entity, "go", 1);
    stage_send(stage_spawn("q"), "go", 1);
    OK(flow_set_profile(stage, false));
    stage_send(entity, "go", 1);
    OK(flow_read_profile(stage, tell_count, NULL));
    STORY("g/add=2 g/first=3 g/on=3");
    OK(flow_set_profile(stage, true));
    OK(flow_read_profile(stage, tell_count, NULL));
    STORY("");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(reloading_the_same_text_every_frame_changes_nothing),
        STAGE_TEST(timers_follow_their_nodes_and_their_values_their_names),
        STAGE_TEST(a_new_node_with_a_former_id_starts_afresh),
        STAGE_TEST(a_variable_may_change_its_type_and_a_graph_its_name),
        STAGE_TEST(a_clash_leaves_the_old_graph_running),
        STAGE_TEST(the_watcher_follows_subgraphs_and_reports_a_fault_once),
        STAGE_TEST(the_watcher_lists_what_an_edit_drops),
        STAGE_TEST(the_trace_shows_what_wrote_a_property),
        STAGE_TEST(the_profile_counts_each_node_over_all_prefabs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
