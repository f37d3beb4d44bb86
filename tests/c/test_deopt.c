/* The host makes linked code stale at each of its calls in turn, within loops, branches and shared
 * routines. The interpreter must go on as if it had run the impulse from the start. */
#include "stage.h"

#include <stdio.h>

enum { CALLS = 28 };

static struct {
    int calls, meddles_at;
    uint64_t heard;
} play;

static flow_status hear(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene, (void)user;
    play.heard = play.heard * 31 + (uint32_t)message->args->integer;
    return FLOW_OK;
}

static flow_status add_one(flow_scene *scene, const flow_rows *rows, void *user) {
    (void)user;
    int32_t *sums = flow_rows_column(scene, rows, flow_find_property(scene, "sum"), 0);
    for (uint32_t i = 0; i < rows->count; i++) sums[i]++;
    return FLOW_OK;
}

static flow_status host(flow_scene *scene, const flow_call *call, void *user) {
    (void)user;
    call->outputs->integer = call->inputs->integer + play.calls;
    if (play.calls++ != play.meddles_at) return FLOW_OK;
    return play.meddles_at % 2
               ? flow_each(scene, 0, add_one, NULL)
               : flow_listen_change(scene, flow_find_property(scene, "sum"), hear, NULL, NULL);
}

/* `s0` is reached twice. Its length decides whether it is copied, inlined when linking, or called.
 */
static flow_graph *graph_with(int length, flow_executor executor) {
    static char text[65536];
    int size = snprintf(
        text, sizeof text, "%s",
        "{'flow': 1, 'name': 'g', 'properties': {'sum': {'type': 'int'}}, 'events': {'go': "
        "[{'name': 'n', 'type': 'number'}]},"
        "'functions': {'host': {'inputs': [{'name': 'n', 'type': 'int'}],"
        "                       'outputs': [{'name': 'n', 'type': 'int'}]}}, 'nodes': {"
        "'go': {'type': 'on', 'event': 'go', 'out': ['twice', 's0', 'last']},"
        "'twice': {'type': 'repeat', 'count': 2, 'body': 'all'},"
        "'all': {'type': 'for_each', 'prefab': 'p', 'body': 'before'},"
        "'before': {'type': 'let', 'value': {'expr': 'self.sum * 7 + twice.index'}, 'out': 'own'},"
        "'own': {'type': 'branch', 'condition': {'expr': 'all.each == self'},"
        "        'yes': ['s0', 'after'], 'no': 'ask'},"
        "'ask': {'type': 'call', 'name': 'host', 'args': {'n': {'expr': 'all.each.sum'}},"
        "        'out': 'note'},"
        "'note': {'type': 'set', 'property': 'sum', 'value': {'expr': 'before.value + ask.n'}},"
        "'after': {'type': 'set', 'property': 'sum', 'value': {'expr': 'self.sum - before.value'}},"
        "'last': {'type': 'set', 'property': 'sum', 'value': {'expr': 'self.sum + to_int(go.n)'}},"
        "'tail': {'type': 'call', 'name': 'host', 'args': {'n': {'expr': 'self.sum'}}, 'out': "
        "'use'},"
        "'use': {'type': 'set', 'property': 'sum', 'value': {'expr': 'self.sum * 5 + tail.n'}}");
    for (int i = 0; i < length; i++)
        size += snprintf(text + size, sizeof text - (size_t)size,
                         ",'s%d': {'type': 'set', 'property': 'sum', 'out': 's%d',"
                         "'value': {'expr': 'self.sum * 3 + 1'}}",
                         i, i + 1);
    snprintf(text + size, sizeof text - (size_t)size,
             ",'s%d': {'type': 'sequence', 'out': 'tail'}}}", length);
    for (char *at = text; (at = strchr(at, '\''));) *at = '"';
    flow_graph *graph;
    flow_error error;
    if (flow_graph_compile(text, strlen(text), NULL, &(flow_graph_options){.executor = executor},
                           &graph, &error) != FLOW_OK)
        fail_msg("%s", error.message);
    return graph;
}

/* Three records make a burst, and the fourth impulse runs by itself. */
static uint64_t outcome(flow_graph *graph, int meddles_at) {
    stage_renew((flow_scene_def){0});
    stage_prefab("p", (flow_behaviour){.graph = graph});
    OK(flow_bind(stage, "host", host, NULL));
    play.calls = 0, play.meddles_at = meddles_at, play.heard = 0;
    flow_event go = flow_find_event(stage, "go");
    flow_value records[9];
    for (flow_value *at = records; at < records + 9; at += 3) {
        at[0] = (flow_value){.head = {go, 1}};
        at[1].entity = stage_spawn("p");
        at[2].number = (double)(at - records) + 5;
    }
    OK(flow_update_with(stage, 0, records, 9));
    OK(flow_send(stage, records[1].entity, go, &NUMBER(100)));
    assert_int_equal(play.calls, CALLS);
    return flow_checksum(stage) ^ play.heard;
}

static void the_interpreter_finishes_what_stale_code_began(void **state) {
    (void)state;
    static const int lengths[] = {1, 210, 410};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        flow_graph *stepped = graph_with(lengths[i], FLOW_STEPPED);
        flow_graph *linked = graph_with(lengths[i], FLOW_DEFAULT_EXECUTOR);
        for (int call = 0; call < CALLS; call++)
            assert_int_equal(outcome(linked, call), outcome(stepped, call));
        flow_graph_free(stepped);
        flow_graph_free(linked);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {STAGE_TEST(the_interpreter_finishes_what_stale_code_began)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
