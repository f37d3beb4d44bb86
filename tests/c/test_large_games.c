/* Games of many prefabs. Work is counted as the bytes that are allocated, and as the tables that
 * are linked again, which the scene's `links` counts. */
#include "scene/core/scene.h"
#include "scene/core/sparse.h"
#include "stage.h"

#include <stdio.h>
#include <stdlib.h>

enum { FEW = 100, MANY = 8 * FEW };

typedef struct cost {
    uint64_t bytes, links;
} cost;

static uint64_t allocated;

static void *count_bytes(void *user, void *block, size_t old_size, size_t new_size) {
    if (new_size > old_size) allocated += new_size - old_size;
    return stage_allocator.resize(user, block, old_size, new_size);
}

/* Each has a property and an event of its own, and shares one of each with all the others. */
static flow_graph *kind(int number, int value) {
    char text[1024];
    int size = snprintf(
        text, sizeof text,
        "{\"flow\": 1, \"name\": \"b%d\", \"events\": {\"e%d\": [], \"all\": []},"
        "\"properties\": {\"p%d\": {\"type\": \"int\"}, \"hp\": {\"type\": \"int\"}}, \"nodes\": {"
        "\"on\": {\"type\": \"on\", \"event\": \"e%d\", \"out\": \"set\"},"
        "\"all\": {\"type\": \"on\", \"event\": \"all\", \"out\": \"set\"},"
        "\"tick\": {\"type\": \"tick\", \"out\": \"set\"},"
        "\"set\": {\"type\": \"set\", \"property\": \"p%d\", \"value\": %d}}}",
        number, number, number, number, number, value);
    flow_graph *graph = NULL;
    assert_int_equal(flow_graph_compile(text, (size_t)size, NULL, NULL, &graph, NULL), FLOW_OK);
    return graph;
}

static const char *numbered(char initial, int number) {
    static char text[16];
    snprintf(text, sizeof text, "%c%d", initial, number);
    return text;
}

static flow_status count_call(flow_scene *scene, const flow_message *message, void *calls) {
    (void)scene, (void)message;
    ++*(int *)calls;
    return FLOW_OK;
}

static cost since_last(void) {
    static uint64_t links;
    cost spent = {allocated, stage->links - links};
    allocated = 0;
    links = stage->links;
    return spent;
}

enum { DEFINING, LISTENING, RELOADING, RESTORING, STEPS };

static void play(int count, cost *costs) {
    static flow_graph *graphs[MANY];
    static flow_entity entities[MANY];
    static flow_listener listeners[MANY];
    stage_renew((flow_scene_def){0});
    stage->def.allocator.resize = count_bytes;
    since_last();
    for (int i = 0; i < count; i++) {
        stage_prefab(numbered('k', i), (flow_behaviour){.graph = graphs[i] = kind(i, 1)});
        entities[i] = stage_spawn(numbered('k', i));
    }
    costs[DEFINING] = since_last();
    int calls = 0;
    for (int i = 0; i < count; i++)
        OK(flow_listen_change(stage, flow_find_property(stage, numbered('p', i)), count_call,
                              &calls, &listeners[i]));
    stage_run(1, 0);
    assert_int_equal(calls, count);
    for (int i = 0; i < count; i++) assert_true(flow_unlisten(stage, listeners[i]));
    costs[LISTENING] = since_last();
    for (int i = 0; i < count; i++) {
        int scattered = i * 37 % count;
        flow_graph *edited = kind(scattered, 2);
        OK(flow_reload(stage, graphs[scattered], edited, NULL, NULL));
        flow_graph_free(graphs[scattered]), flow_graph_free(edited);
    }
    costs[RELOADING] = since_last();
    stage_bytes save = stage_save();
    OK(flow_restore(stage, save.bytes, save.size, NULL, NULL));
    free(save.bytes);
    costs[RESTORING] = since_last();
    for (int i = 0; i < count; i += 2) stage_send(entities[i], i % 4 ? "all" : numbered('e', i), 0);
    for (int i = 0; i < count; i++)
        assert_int_equal(stage_get(entities[i], numbered('p', i)).integer, 2 - i % 2);
    stage_run(1, 0);
    for (int i = 0; i < count; i++)
        assert_int_equal(stage_get(entities[i], numbered('p', i)).integer, 2);
    assert_int_equal(calls, count);
}

static void eight_times_the_prefabs_cost_about_eight_times_as_much(void **state) {
    (void)state;
    cost few[STEPS], many[STEPS];
    play(FEW, few);
    play(MANY, many);
    for (int step = 0; step < STEPS; step++) {
        assert_in_range(many[step].bytes, 1, 12 * few[step].bytes);
        assert_in_range(many[step].links, MANY, 8 * few[step].links);
    }
}

static void listeners_that_are_removed_in_any_order_leave_nothing(void **state) {
    (void)state;
    static flow_listener listeners[MANY];
    OK(DEFINE(.name = "p"));
    flow_event event = stage_event("ping", 0);
    flow_entity entity = stage_spawn("p");
    int calls = 0;
    for (int i = 0; i < MANY; i++) OK(flow_listen(stage, event, count_call, &calls, &listeners[i]));
    for (int i = 0; i < MANY; i++) {
        assert_true(flow_unlisten(stage, listeners[i * 37 % MANY]));
        assert_false(flow_unlisten(stage, listeners[i * 37 % MANY]));
        calls = 0;
        OK(flow_send(stage, entity, event, NULL));
        assert_int_equal(calls, MANY - 1 - i);
        assert_in_range(stage->events.items[event].subscribers.listeners.count, 0, 2 * calls);
    }
}

static void a_sparse_table_stays_small_whatever_its_keys(void **state) {
    (void)state;
    for (uint32_t step = 1; step <= 4096; step *= 4) {
        flow_sparse table;
        assert_true(flow_sparse_open(&stage_allocator, &table, sizeof step, &(uint32_t){0}));
        for (uint32_t i = 1; i <= FEW; i++)
            assert_non_null(flow_sparse_add(&stage_allocator, &table, sizeof step, i * step));
        assert_in_range(table.mask + 1, FEW, 16 * FEW);
        for (uint32_t i = 0; i <= 2 * FEW; i++)
            assert_int_equal(*(uint32_t *)flow_sparse_find(&table, sizeof step, i * step),
                             i <= FEW ? i * step : 0);
        flow_sparse_free(&stage_allocator, &table, sizeof step);
    }
}

/* Prefabs whose numbers are 64 apart want the same place in a property's table. */
static void a_graph_reads_prefabs_whose_numbers_collide(void **state) {
    (void)state;
    stage_prefab("reader",
                 GRAPH("reader",
                       "'properties': {'hp': {'type': 'int'}}, 'events': {'read': [{'name': 'of', "
                       "'type': 'entity'}]},"
                       "'nodes': {'on': {'type': 'on', 'event': 'read', 'out': 'set'},"
                       "'set': {'type': 'set', 'property': 'hp', 'value': {'expr': 'on.of.hp'}}}"));
    for (int i = 2; i <= 193; i++) {
        if (i == 65 || i == 129)
            OK(DEFINE(.name = numbered('k', i), PROPERTIES(FIELD("hp", FLOW_INT, INT(i)))));
        else
            OK(DEFINE(.name = numbered('k', i)));
    }
    flow_entity reader = stage_spawn("reader");
    stage_run(1, 0);
    for (int i = 65; i <= 193; i += 64) {
        flow_value of = {.entity = stage_spawn(numbered('k', i))};
        OK(flow_send(stage, reader, flow_find_event(stage, "read"), &of));
        assert_int_equal(stage_get(reader, "hp").integer, i < 193 ? i : 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(eight_times_the_prefabs_cost_about_eight_times_as_much),
        STAGE_TEST(listeners_that_are_removed_in_any_order_leave_nothing),
        STAGE_TEST(a_graph_reads_prefabs_whose_numbers_collide),
        STAGE_TEST(a_sparse_table_stays_small_whatever_its_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
