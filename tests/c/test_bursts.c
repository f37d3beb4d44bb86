/* Bursts in a scene that is large enough to prefetch: no executor lets anyone tell them from events
 * that are sent one by one. */
#include "stage.h"

#include <stdlib.h>

enum { CROWD = 5000, RECORDS = 6000, SIZE = 3, WORDS = RECORDS * SIZE };

/* The value of a hit chooses what else happens. Sums depend on their order. */
static const char text[] =
    "{'flow': 1, 'name': 'g', 'properties': {'sum': {'type': 'int'}, 'me': {'type': 'entity'}},"
    "'events': {'hit': [{'name': 'n', 'type': 'int'}], 'echo': []},"
    "'functions': {'meddle': {'inputs': [{'name': 'n', 'type': 'int'}]}}, 'nodes': {"
    "'on': {'type': 'on', 'event': 'hit', 'out': ['rare', 'add', 'sign']},"
    "'rare': {'type': 'branch', 'condition': {'expr': 'on.n < 8'}, 'yes': 'meddle'},"
    "'meddle': {'type': 'call', 'name': 'meddle', 'args': {'n': {'from': 'on.n'}}},"
    "'add': {'type': 'set', 'property': 'sum', 'value': {'expr': 'self.sum * 3 + on.n'}},"
    "'sign': {'type': 'set', 'property': 'me', 'value': {'expr': 'self'}},"
    "'echo': {'type': 'on', 'event': 'echo', 'out': 'flip'},"
    "'flip': {'type': 'set', 'property': 'sum', 'value': {'expr': '1 - self.sum'}}}}";

static const flow_executor executors[] = {FLOW_STEPPED, FLOW_BATCHED, FLOW_DEFAULT_EXECUTOR,
                                          FLOW_NATIVE};
static flow_graph *graphs[3];

static struct {
    flow_value *records; /* on the heap, where a sanitizer sees a read past them */
    const flow_value *next;
    flow_listener listeners[2];
    uint64_t heard;
    flow_event hit;
} play;

static flow_status hear(flow_scene *scene, const flow_message *message, void *user) {
    (void)user;
    play.heard = play.heard * 31 + flow_spawn_number(scene, message->self);
    return FLOW_OK;
}

/* Does something that the next record must see. */
static flow_status meddle(flow_scene *scene, const flow_call *call, void *user) {
    (void)user;
    const flow_value *at = play.next;
    while (at < play.records + WORDS &&
           (at[1].entity != call->self || at[2].integer != call->inputs[0].integer))
        at += SIZE;
    assert_true(at + SIZE < play.records + WORDS);
    play.next = at + SIZE;
    flow_entity next = play.next[1].entity;
    switch (call->inputs[0].integer) {
    case 0: return flow_send(scene, next, flow_find_event(scene, "echo"), NULL);
    case 1: return flow_destroy(scene, next);
    case 2:
        for (int i = 0; i < 1000; i++) stage_spawn("p");
        return FLOW_OK;
    case 3: return flow_listen(scene, play.hit, hear, NULL, &play.listeners[0]);
    case 4: flow_unlisten(scene, play.listeners[0]); return FLOW_OK;
    case 5:
        return flow_listen_change(scene, flow_find_property(scene, "sum"), hear, NULL,
                                  &play.listeners[1]);
    case 6: flow_unlisten(scene, play.listeners[1]); return FLOW_OK;
    default: return flow_set_enabled(scene, next, stage_name("g"), false);
    }
}

/* Long runs for one prefab, which hold every sort of meddling and a few handles of nobody. */
static void set_up(flow_graph *graph) {
    static flow_entity crowd[CROWD];
    stage_renew((flow_scene_def){0});
    stage_prefab("p", (flow_behaviour){.graph = graph});
    stage_prefab("q", (flow_behaviour){.graph = graph});
    OK(flow_bind(stage, "meddle", meddle, NULL));
    for (int i = 0; i < CROWD; i++) crowd[i] = stage_spawn(i % 500 == 499 ? "q" : "p");
    play.hit = flow_find_event(stage, "hit");
    play.next = play.records;
    play.heard = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        flow_value *record = play.records + i * SIZE;
        record[0] = (flow_value){.head = {play.hit, 1}};
        record[1].entity = i % 700 == 699 ? UINT32_MAX : crowd[i * 7 % CROWD];
        /* A switch ends a prefab's bursts for good, so it comes late. */
        record[2] = INT(i == RECORDS - 90 ? 7 : i % 100 == 50 ? i / 100 % 7 : 8 + i);
    }
}

static uint64_t outcome(void) { return flow_checksum(stage) ^ play.heard; }

static uint64_t one_by_one(size_t count) {
    set_up(graphs[0]);
    for (const flow_value *at = play.records; at < play.records + count * SIZE; at += SIZE)
        OK(flow_send(stage, at[1].entity, play.hit, at + 2));
    assert_true(play.heard);
    return outcome();
}

static void records_do_what_single_events_do(void **state) {
    (void)state;
    uint64_t expected = one_by_one(RECORDS);
    for (size_t i = 0; i < 3; i++) {
        set_up(graphs[i]);
        OK(flow_update_with(stage, 0, play.records, WORDS));
        assert_int_equal(outcome(), expected);
    }
}

static void timers_that_are_due_together_do_what_single_events_do(void **state) {
    (void)state;
    uint64_t expected = one_by_one(RECORDS);
    for (size_t i = 0; i < 3; i++) {
        set_up(graphs[i]);
        for (const flow_value *at = play.records; at < play.records + WORDS; at += SIZE)
            OK(flow_after(stage, 1, at[1].entity, play.hit, at + 2));
        stage_run(1, 1);
        assert_int_equal(outcome(), expected);
    }
}

static void a_burst_stops_at_a_malformed_record(void **state) {
    (void)state;
    const size_t good = 1230;
    uint64_t expected = one_by_one(good);
    for (size_t i = 0; i < 3; i++) {
        for (size_t words = 1; words < SIZE; words++) {
            set_up(graphs[i]);
            REFUSED(flow_update_with(stage, 0, play.records, good * SIZE + words),
                    FLOW_ERROR_ARGUMENT, "word 3690 is cut short");
            assert_int_equal(outcome(), expected);
        }
        set_up(graphs[i]);
        play.records[good * SIZE].head.words = UINT32_MAX;
        REFUSED(flow_update_with(stage, 0, play.records, WORDS), FLOW_ERROR_ARGUMENT,
                "word 3690 has the wrong number of words");
        assert_int_equal(outcome(), expected);
    }
}

static flow_status start_many(flow_scene *scene, const flow_message *message, void *user) {
    int *next = user;
    assert_int_equal(message->args->integer, (*next)++);
    for (int i = 0; i < 100; i++) OK(flow_after(scene, 5, message->self, play.hit, &INT(i)));
    return FLOW_OK;
}

static void timers_fire_in_order_while_their_pool_grows(void **state) {
    (void)state;
    int next = 0;
    flow_event ring = stage_event("ring", FLOW_INT);
    play.hit = stage_event("hit", FLOW_INT);
    OK(DEFINE(.name = "bell"));
    OK(flow_listen(stage, ring, start_many, &next, NULL));
    flow_entity bell = stage_spawn("bell");
    for (int i = 0; i < 600; i++) OK(flow_after(stage, 1, bell, ring, &INT(i)));
    stage_run(1, 1);
    assert_int_equal(next, 600);
}

/* The crowds rise and fall, so that groups fill in mid-burst, and grow and shrink. */
static void a_burst_starts_a_timer_for_each_record(void **state) {
    (void)state;
    stage_prefab("p", GRAPH("g", "'properties': {'sum': {'type': 'int'}},"
                                 "'events': {'hit': [{'name': 'n', 'type': 'int'}]}, 'nodes': {"
                                 "'on': {'type': 'on', 'event': 'hit', 'out': 'wait'},"
                                 "'wait': {'type': 'delay', 'seconds': 2, 'done': 'add',"
                                 "         'args': {'n': {'from': 'on.n'}}},"
                                 "'add': {'type': 'set', 'property': 'sum',"
                                 "        'value': {'expr': 'self.sum * 3 + wait.n'}}}"));
    flow_entity entity = stage_spawn("p");
    uint32_t sums[3] = {0}, number = 0;
    for (size_t update = 0; update < 200; update++) {
        size_t count = update % 100 < 12 ? 1U << update % 100 : update % 3;
        sums[0] = sums[1], sums[1] = sums[2];
        for (flow_value *at = play.records; at < play.records + count * SIZE; at += SIZE) {
            at[0] = (flow_value){.head = {flow_find_event(stage, "hit"), 1}};
            at[1].entity = entity;
            at[2] = INT(++number);
            sums[2] = sums[2] * 3 + number;
        }
        OK(flow_update_with(stage, 1, play.records, count * SIZE));
        assert_int_equal((uint32_t)stage_get(entity, "sum").integer, sums[0]);
    }
}

static flow_status spawn_one(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene, (void)message, (void)user;
    stage_spawn("a");
    return FLOW_OK;
}

/* A recording that is played again can name an entity before the same update spawns it. */
static void a_stretch_reaches_an_entity_that_is_spawned_meanwhile(void **state) {
    (void)state;
    flow_event ring = stage_event("ring", 0), breed = stage_event("breed", 0);
    OK(DEFINE(.name = "a"));
    OK(DEFINE(.name = "b"));
    OK(flow_listen(stage, ring, stage_tell, "r", NULL));
    OK(flow_listen(stage, breed, spawn_one, NULL, NULL));
    flow_entity a = stage_spawn("a"), b = stage_spawn("b");
    const flow_entity entities[] = {a, b, a, b, a, b + 1, b, a};
    for (size_t i = 0; i < 8; i++) {
        play.records[2 * i] = (flow_value){.head = {i == 3 ? breed : ring, 0}};
        play.records[2 * i + 1].entity = entities[i];
    }
    OK(flow_update_with(stage, 0, play.records, 16));
    STORY("r1 r2 r1 r1 r3 r2 r1");
}

static int compile_graphs(void **state) {
    (void)state;
    char json[sizeof text];
    memcpy(json, text, sizeof text);
    for (char *at = json; (at = strchr(at, '\''));) *at = '"';
    for (size_t i = 0; i < 3; i++) {
        flow_error error;
        flow_graph_options options = {.executor = executors[i]};
        if (flow_graph_compile(json, sizeof json - 1, NULL, &options, &graphs[i], &error) !=
            FLOW_OK)
            fail_msg("%s", error.message);
    }
    play.records = calloc(WORDS, sizeof *play.records);
    return !play.records;
}

static int free_graphs(void **state) {
    (void)state;
    for (size_t i = 0; i < 3; i++) flow_graph_free(graphs[i]);
    free(play.records);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(records_do_what_single_events_do),
        STAGE_TEST(timers_that_are_due_together_do_what_single_events_do),
        STAGE_TEST(a_burst_stops_at_a_malformed_record),
        STAGE_TEST(timers_fire_in_order_while_their_pool_grows),
        STAGE_TEST(a_stretch_reaches_an_entity_that_is_spawned_meanwhile),
        STAGE_TEST(a_burst_starts_a_timer_for_each_record),
    };
    return cmocka_run_group_tests(tests, compile_graphs, free_graphs);
}
