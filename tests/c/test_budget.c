/* Runaways are stopped and named, nobody else loses anything, and large scenes are left alone. */
#include "stage.h"

#include <stdio.h>

enum { BUDGET = 4000, CROWD = 5000 };

#define COUNTER                                                                                    \
    "'events': {'p': [], 'hit': []}, 'properties': {'position': {'type': 'vec3'},"                 \
    "'other': {'type': 'entity'}, 'n': {'type': 'int'}}, 'nodes': {"                               \
    "'n': {'type': 'set', 'property': 'n', 'value': {'expr': 'self.n + 1'}},"
#define ON_P(links) COUNTER "'on': {'type': 'on', 'event': 'p', 'out': ['n', " links "]},"
#define TICK(links) COUNTER "'tick': {'type': 'tick', 'out': [" links "]},"
#define TWICE(node) ON_P("'a', 'b'") "'a': " node ", 'b': " node "}"
#define SEND "{'type': 'send', 'event': 'p'}"

typedef struct runaway {
    const char *members;
    int entities; /* each is posted `p` once, and its `other` is the one before */
} runaway;

static const runaway runaways[] = {
    {ON_P("'a'") "'a': " SEND "}", 1},
    {ON_P("'a'") "'a': " SEND "}", 50},
    {ON_P("'a'") "'a': {'type': 'send', 'event': 'p', 'to': {'expr': 'self.other'}}}", 2},
    {TWICE(SEND), 1},
    {TWICE(SEND), 50},
    {TWICE("{'type': 'post', 'event': 'p'}"), 1},
    {TWICE("{'type': 'post', 'event': 'p'}"), 50},
    {TWICE("{'type': 'schedule', 'event': 'p', 'seconds': 0}"), 1},
    {TWICE("{'type': 'schedule', 'event': 'p', 'seconds': 0.2}"), 50},
    {ON_P(
         "'a', 'b'") "'a': {'type': 'request', 'steps': [{'property': 'n', 'add': 1}], 'accepted': "
                     "['a2']}, 'b': {'type': 'request', 'steps': [{'property': 'n', 'add': 1}], "
                     "'accepted': ['a2']}, 'a2': " SEND "}",
     1},
    {ON_P("'a'") "'a': {'type': 'broadcast', 'event': 'p', 'behaviour': 'bug'}}", 50},
    {ON_P("'n'") "'c': {'type': 'on_change', 'property': 'n', 'out': 'n'}}", 1},
    {COUNTER "'on': {'type': 'on', 'event': 'p', 'any': true, 'out': ['n', 'a']}, 'a': " SEND "}",
     50},
    {ON_P("'a'") "'a': {'type': 'spawn', 'prefab': 'bug', 'out': 'b'},"
                 "'b': {'type': 'send', 'event': 'p', 'to': {'from': 'a.entity'}}}",
     1},
    {TICK("'n', 'a'") "'a': {'type': 'spawn', 'prefab': 'bug'}}", 1},
    {TWICE("{'type': 'schedule', 'event': 'p', 'seconds': {'expr': 'random() / 4'}}"), 1},
    {TICK("'b'") "'a': {'type': 'schedule', 'event': 'p', 'seconds': 1000},"
                 "'on': {'type': 'on', 'event': 'p', 'out': 'n'},"
                 "'b': {'type': 'repeat', 'count': 150, 'body': 'a'}}",
     1},
    {TICK("'b'") "'a': {'type': 'delay', 'seconds': 1000, 'done': 'n'},"
                 "'b': {'type': 'repeat', 'count': 12, 'body': 'a'}}",
     30},
    {TICK("'a'") "'k': {'type': 'nearest', 'prefab': 'bug', 'where': {'expr': 'k.each ~= self'}},"
                 "'a': {'type': 'set', 'property': 'other', 'value': {'from': 'k.entity'}}}",
     700},
    {TICK("'a'") "'k': {'type': 'nearest', 'prefab': 'bug',"
                 "'where': {'expr': 'k.each.other == self'}},"
                 "'a': {'type': 'set', 'property': 'n', 'value': {'expr': 'k.count'}}}",
     700},
    {TICK("'a'") "'a': {'type': 'repeat', 'count': 2000000000, 'body': 'n'}}", 50},
    {TICK("'a'") "'a': {'type': 'repeat', 'count': 1000, 'body': 'b'},"
                 "'b': {'type': 'repeat', 'count': 1000, 'body': 'n'}}",
     50},
    {TICK("'a'") "'a': {'type': 'for_each', 'prefab': 'bug', 'body': 'n'}}", 1000},
    {TICK("'a'") "'k': {'type': 'nearest', 'prefab': 'bug', 'where': {'expr': 'k.each.n < 0'}},"
                 "'a': {'type': 'set', 'property': 'other', 'value': {'from': 'k.entity'}}}",
     2000},
    {TICK("'a'") "'k': {'type': 'count', 'prefab': 'bug', 'radius': 5},"
                 "'a': {'type': 'set', 'property': 'n', 'value': {'from': 'k.value'}}}",
     3000},
};

/* In each update it counts 3 for a loop, 3 for events, 1 for a post and 1 for a timer. */
static const char bystander[] =
    COUNTER "'tick': {'type': 'tick', 'out': ['loop', 'post', 'wait']},"
            "'loop': {'type': 'repeat', 'count': 3, 'body': ['n', 'send']},"
            "'send': {'type': 'send', 'event': 'hit'}, 'post': {'type': 'post', 'event': 'hit'},"
            "'wait': {'type': 'schedule', 'event': 'hit', 'seconds': 0},"
            "'on': {'type': 'on', 'event': 'hit', 'out': 'n'}}";

static void spawn_bugs(int count) {
    flow_entity first = stage_spawn("bug"), last = first;
    for (int i = 1; i <= count; i++) {
        flow_entity bug = i < count ? stage_spawn("bug") : first;
        stage_set(bug, "other", (flow_value){.entity = last});
        OK(flow_post(stage, bug, flow_find_event(stage, "p"), NULL));
        last = bug;
    }
}

/* Returns the checksum. */
static uint64_t contain(const runaway *bug, flow_scene_def def) {
    enum { UPDATES = 30 };
    def.budget = BUDGET;
    stage_renew(def);
    stage_prefab("before", GRAPH("early", bystander));
    stage_prefab("bug", GRAPH("bug", bug->members));
    stage_prefab("after", GRAPH("late", bystander));
    flow_entity before = stage_spawn("before"), after = stage_spawn("after");
    spawn_bugs(bug->entities);
    size_t start = stage_heap.bytes;
    int failures = 0;
    for (int i = 0; i < UPDATES; i++) {
        flow_status status = flow_update(stage, 0.1);
        failures += status != FLOW_OK;
        if (status != FLOW_OK) REFUSED(status, FLOW_ERROR_BUDGET, "behaviour \"bug\"");
        assert_in_range(stage_heap.bytes, 0, start + 400 * BUDGET);
    }
    if (!failures) fail_msg("not stopped: %s", bug->members);
    assert_int_equal(stage_get(before, "n").integer, 8 * UPDATES - 2);
    assert_int_equal(stage_get(after, "n").integer, 8 * UPDATES - 2);
    return flow_checksum(stage);
}

static void each_kind_is_named_and_harms_nobody_in_any_plan(void **state) {
    for (size_t i = 0; i < sizeof runaways / sizeof *runaways; i++) {
        uint64_t expected = contain(&runaways[i], (flow_scene_def){.plan = FLOW_PLAN_SCAN});
        assert_int_equal(
            contain(&runaways[i], (flow_scene_def){.plan = FLOW_PLAN_GRID, .threads = 2}),
            expected);
        assert_int_equal(stage_close(state), 0);
        assert_int_equal(stage_open(state), 0);
    }
}

static void a_runaway_does_a_bounded_amount_of_work(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.budget = BUDGET});
    stage_prefab("bug", GRAPH("bug", TWICE(SEND)));
    flow_entity bug = stage_spawn("bug");
    for (int round = 1; round <= 3; round++) {
        REFUSED(flow_send(stage, bug, flow_find_event(stage, "p"), NULL), FLOW_ERROR_BUDGET,
                "event \"p\" to entity 1");
        assert_in_range(stage_get(bug, "n").integer, round * BUDGET / 4, round * 2 * BUDGET);
    }
}

static flow_status answer_for_ever(flow_scene *scene, const flow_message *message, void *user) {
    (void)user;
    return flow_send(scene, message->self, message->event, NULL);
}

static void the_one_that_loops_is_blamed_and_not_its_neighbour(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.budget = BUDGET});
    flow_event p = stage_event("p", 0);
    OK(DEFINE(.name = "both",
              BEHAVIOURS(GRAPH("noisy", ON_P("'a'") "'a': {'type': 'send', 'event': 'hit'}}"),
                         IN_C(.name = "echo", HANDLERS({.event = "p", .run = answer_for_ever})),
                         GRAPH("quiet", ON_P("'n'") "'h': {'type': 'on', 'event': 'hit'}}"))));
    REFUSED(flow_send(stage, stage_spawn("both"), p, NULL), FLOW_ERROR_BUDGET, "\"echo\"");
}

static void what_a_stopped_runaway_spawned_is_still_born(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.budget = BUDGET});
    stage_prefab("bug", GRAPH("bug", ON_P("'a', 'b'") "'a': " SEND
                                                      ", 'b': {'type': 'spawn', 'prefab': 'x'}}"));
    flow_prefab sparks = stage_prefab(
        "x", GRAPH("spark", "'nodes': {'on': {'type': 'on', 'event': 'spawned', 'out': 'end'},"
                            "'end': {'type': 'destroy'}}"));
    REFUSED(flow_send(stage, stage_spawn("bug"), flow_find_event(stage, "p"), NULL),
            FLOW_ERROR_BUDGET, "behaviour \"");
    assert_int_equal(flow_count(stage, sparks), 0);
}

/* Every entity of a crowd that is larger than the budget must count `each`, with or without a
 * runaway ahead of it. */
static void leave_alone(const char *members, int each, bool broadcasts) {
    static flow_entity crowd[CROWD];
    for (int troubled = 0; troubled < 2; troubled++) {
        stage_renew((flow_scene_def){.budget = BUDGET});
        stage_prefab("bug", GRAPH("bug", TWICE(SEND)));
        stage_prefab("unit", GRAPH("unit", members));
        stage_prefab("herald", GRAPH("herald", TICK("'a'") "'a': {'type': 'broadcast', 'event': "
                                                           "'p', 'behaviour': 'unit'}}"));
        for (int i = 0; i < CROWD; i++) {
            flow_override at = {flow_find_property(stage, "position"), {{.number = i}}};
            OK(flow_spawn(stage, flow_find_prefab(stage, "unit"), &at, 1, &crowd[i]));
        }
        if (broadcasts) stage_spawn("herald");
        if (troubled) spawn_bugs(1);
        REFUSED(flow_update(stage, 0.1), troubled ? FLOW_ERROR_BUDGET : FLOW_OK,
                troubled ? "\"bug\"" : "");
        stage_run(1, 0.1);
        for (int i = 5; i < CROWD - 5; i++)
            assert_int_equal(stage_get(crowd[i], "n").integer, each);
        assert_int_equal(stage_close(NULL), 0);
        assert_int_equal(stage_open(NULL), 0);
    }
}

static void work_that_grows_with_the_population_is_never_stopped(void **state) {
    (void)state;
#define HITS "'hit': {'type': 'on', 'event': 'hit', 'out': 'n'}}"
    leave_alone(TICK("'a'") "'a': {'type': 'for_each', 'prefab': 'unit', 'radius': 5,"
                            "'body': 'n'}}",
                2 * 11, false);
    leave_alone(ON_P("'a'") "'a': {'type': 'repeat', 'count': 9, 'body': 'b'},"
                            "'b': {'type': 'send', 'event': 'hit'}," HITS,
                2 * 10, true);
    leave_alone(ON_P("'a'") "'a': {'type': 'repeat', 'count': 7, 'body': 'b'},"
                            "'b': {'type': 'schedule', 'event': 'hit', 'seconds': 0}," HITS,
                2 + 7, true);
}

static flow_status count_all(flow_scene *scene, flow_entity entity, double dt, void *user) {
    (void)entity, (void)dt;
    flow_folded folded;
    flow_status status = flow_aggregate(scene, 1, FLOW_FOLD_COUNT, NULL, &folded);
    *(int *)user += status == FLOW_OK;
    return status;
}

static void a_c_behaviours_searches_are_charged(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.budget = BUDGET});
    int answered = 0;
    stage_prefab("unit", IN_C(.name = "census",
                              .ticks[FLOW_PHASE_TICK] = {.each = count_all, .user = &answered}));
    flow_query query;
    OK(flow_define_query(stage, &(flow_query_def){.prefab = "unit"}, &query));
    for (int i = 0; i < CROWD; i++) stage_spawn("unit");
    REFUSED(flow_update(stage, 0), FLOW_ERROR_BUDGET, "\"census\"");
    assert_in_range(answered, 1, CROWD / 2);
}

typedef struct census {
    bool asks_all; /* or only the first entity does, many times */
} census;

static flow_status take_census(flow_scene *scene, flow_entity entity, double dt, void *user) {
    (void)dt;
    const census *c = user;
    int asks = c->asks_all ? 1 : flow_spawn_number(scene, entity) == 1 ? 20 : 0;
    flow_folded folded;
    while (asks--)
        if (flow_aggregate(scene, 1, FLOW_FOLD_COUNT, NULL, &folded) == FLOW_OK)
            flow_random(scene, entity, &(double){0});
    return FLOW_OK;
}

/* Returns the sum of the next draws, which shows who was answered. */
static double run_census(uint32_t threads, bool asks_all) {
    static flow_entity crowd[CROWD];
    census c = {.asks_all = asks_all};
    stage_renew((flow_scene_def){.budget = BUDGET, .threads = threads});
    stage_prefab("unit",
                 IN_C(.name = "census", .ticks[FLOW_PHASE_EFFECT] = {
                                            .each = take_census, .user = &c, .parallel = true}));
    flow_query query;
    OK(flow_define_query(stage, &(flow_query_def){.prefab = "unit"}, &query));
    for (int i = 0; i < CROWD; i++) crowd[i] = stage_spawn("unit");
    REFUSED(flow_update(stage, 0), asks_all ? FLOW_ERROR_BUDGET : FLOW_OK,
            asks_all ? "\"census\"" : "");
    double sum = 0;
    for (int i = 0; i < CROWD; i++) {
        double draw;
        OK(flow_random(stage, crowd[i], &draw));
        sum += draw;
    }
    return sum;
}

static void a_parallel_tick_is_stopped_alike_on_any_threads(void **state) {
    (void)state;
    double stopped = run_census(1, true), honest = run_census(1, false);
    assert_true(stopped != honest);
    assert_true(run_census(3, true) == stopped);
    assert_true(run_census(3, false) == honest);
}

#define SEEKER(where)                                                                              \
    TICK("'a'")                                                                                    \
    "'k': {'type': 'nearest', 'prefab': 'unit', 'where': {'expr': '" where "'}},"                  \
    "'a': {'type': 'set', 'property': 'other', 'value': {'from': 'k.entity'}}}"

/* Units stand on a line, in `stacks` of so many on one spot, and `n` is their number modulo `keys`.
 * Returns the update's status, and in `checksum` the scene's. */
static flow_status seek(const char *members, int stacks, int keys, flow_scene_def def,
                        uint64_t *checksum) {
    def.budget = BUDGET;
    stage_renew(def);
    flow_prefab unit = stage_prefab("unit", GRAPH("unit", members));
    for (int i = 0; i < 1200; i++) {
        int spot = i / stacks;
        flow_override values[] = {{flow_find_property(stage, "position"), {{.number = spot}}},
                                  {flow_find_property(stage, "n"), {{.integer = i % keys}}}};
        OK(flow_spawn(stage, unit, values, 2, NULL));
    }
    flow_status status = flow_update(stage, 0);
    *checksum = flow_checksum(stage);
    return status;
}

static void the_nearest_pays_for_ties_and_for_rare_matches(void **state) {
    static const struct {
        const char *members;
        int stacks, keys;
        flow_status status;
    } cases[] = {{SEEKER("k.each ~= self"), 1, 1, FLOW_OK},
                 {SEEKER("k.each ~= self"), 255, 1, FLOW_OK},
                 {SEEKER("k.each ~= self"), 600, 1, FLOW_ERROR_BUDGET},
                 {SEEKER("k.each.n == self.n"), 1200, 8, FLOW_OK},
                 {SEEKER("k.each.n == self.n"), 1200, 9, FLOW_ERROR_BUDGET},
                 {SEEKER("k.each.n == -1"), 1, 8, FLOW_OK},
                 {SEEKER("k.each.n == -1"), 1, 9, FLOW_ERROR_BUDGET},
                 {SEEKER("k.each.n == self.n + 1"), 1, 1200, FLOW_OK},
                 {SEEKER("k.each.n == (self.n + 600) % 1200"), 1, 1200, FLOW_ERROR_BUDGET}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        uint64_t scanned, checksum;
        assert_int_equal(seek(cases[i].members, cases[i].stacks, cases[i].keys,
                              (flow_scene_def){.plan = FLOW_PLAN_SCAN}, &scanned),
                         cases[i].status);
        assert_int_equal(seek(cases[i].members, cases[i].stacks, cases[i].keys,
                              (flow_scene_def){.threads = 2}, &checksum),
                         cases[i].status);
        assert_int_equal(checksum, scanned);
        assert_int_equal(stage_close(state), 0);
        assert_int_equal(stage_open(state), 0);
    }
}

static void a_prefab_that_doubles_stays_at_its_limit(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.budget = BUDGET});
    flow_prefab bugs =
        stage_prefab("bug", GRAPH("bug", TICK("'a'") "'a': {'type': 'spawn', 'prefab': 'bug'}}"));
    stage_spawn("bug");
    stage_run(11, 0.1);
    for (int i = 0; i < 5; i++) {
        REFUSED(flow_update(stage, 0.1), FLOW_ERROR_BUDGET, "prefab \"bug\" breeds");
        assert_int_equal(flow_count(stage, bugs), BUDGET);
    }
}

static void a_population_that_grows_steadily_is_never_stopped(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.budget = BUDGET});
    /* Ten of the units breed, the spawner adds 100 in each update, and all keep many timers. */
    flow_prefab units = stage_prefab(
        "unit", GRAPH("unit", TICK("'wait', 'if'") "'wait': {'type': 'schedule', 'event': 'hit', "
                                                   "'seconds': 2},"
                                                   "'if': {'type': 'branch', 'yes': 'a', "
                                                   "'condition': {'expr': 'self.n > 0'}},"
                                                   "'a': {'type': 'spawn', 'prefab': 'unit'}}"));
    for (int i = 0; i < BUDGET; i++)
        stage_set(stage_spawn("unit"), "n", (flow_value){.integer = i < 10});
    stage_prefab("spawner",
                 GRAPH("spawner", TICK("'r'") "'r': {'type': 'repeat', 'count': 100, "
                                              "'body': 'a'},"
                                              "'a': {'type': 'spawn', 'prefab': 'unit'}}"));
    stage_spawn("spawner");
    stage_run(25, 0.1);
    assert_int_equal(flow_count(stage, units), BUDGET + 25 * 110);
}

static void the_timers_that_a_game_starts_itself_are_no_pile(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.budget = BUDGET});
    stage_prefab("unit", GRAPH("unit", ON_P("'wait'") "'wait': {'type': 'schedule', 'event': "
                                                      "'hit', 'seconds': 1}}"));
    flow_entity unit = stage_spawn("unit");
    for (int i = 0; i < 2 * BUDGET; i++)
        OK(flow_after(stage, i < BUDGET / 4 ? 0.05 : 1 + i % 8, unit, flow_find_event(stage, "p"),
                      NULL));
    stage_run(10, 1);
    assert_int_equal(stage_get(unit, "n").integer, 2 * BUDGET);
}

/* A save leaves out what was posted to the dead. Returns the events heard before the scene stopped
 * a runaway. */
static int run_away_beside_the_dead(int posts_to_the_dead) {
    stage_renew((flow_scene_def){.budget = BUDGET});
    stage_prefab("bug", GRAPH("bug", ON_P("'a', 'b', 'c'") "'a': " SEND ", 'b': {'type': 'post', "
                                                           "'event': 'hit'}, 'c': {'type': "
                                                           "'post', 'event': 'hit'}}"));
    flow_entity bug = stage_spawn("bug"), dead = stage_spawn("bug");
    flow_event p = flow_find_event(stage, "p");
    for (int i = 0; i < posts_to_the_dead; i++) OK(flow_post(stage, dead, p, NULL));
    OK(flow_destroy(stage, dead));
    REFUSED(flow_send(stage, bug, p, NULL), FLOW_ERROR_BUDGET, "\"bug\"");
    return stage_get(bug, "n").integer;
}

static void what_waits_for_the_dead_does_not_hasten_an_audit(void **state) {
    (void)state;
    assert_int_equal(run_away_beside_the_dead(BUDGET), run_away_beside_the_dead(0));
}

static flow_status seek_beside_a_column(flow_scene *scene, const flow_rows *rows, double dt,
                                        void *user) {
    (void)dt;
    const double *x = flow_rows_column(scene, rows, flow_find_property(scene, "position"), 0);
    flow_status status = FLOW_OK;
    for (uint32_t i = 0; i < rows->count && status == FLOW_OK; i++, ++*(int *)user)
        status =
            flow_aggregate(scene, 1, FLOW_FOLD_NEAREST,
                           &(flow_query_args){.center = {x[i]}, .radius = 1}, &(flow_folded){0});
    return status;
}

static void a_scan_that_a_raw_column_forces_is_charged(void **state) {
    (void)state;
    int asked = 0;
    stage_renew((flow_scene_def){.budget = BUDGET});
    flow_prefab unit = stage_prefab(
        "unit", IN_C(.name = "seeker", .property_count = 1,
                     .properties = &(flow_field_def){.name = "position", .type = FLOW_VEC3},
                     .ticks[FLOW_PHASE_TICK] = {.rows = seek_beside_a_column, .user = &asked}));
    flow_query query;
    OK(flow_define_query(stage, &(flow_query_def){.prefab = "unit", .shape = FLOW_BALL}, &query));
    for (int i = 0; i < 2 * CROWD; i++)
        OK(flow_spawn(stage, unit,
                      &(flow_override){flow_find_property(stage, "position"), {{.number = i}}}, 1,
                      NULL));
    REFUSED(flow_update(stage, 0), FLOW_ERROR_BUDGET, "\"seeker\"");
    assert_in_range(asked, 1, CROWD);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(each_kind_is_named_and_harms_nobody_in_any_plan),
        STAGE_TEST(a_runaway_does_a_bounded_amount_of_work),
        STAGE_TEST(the_one_that_loops_is_blamed_and_not_its_neighbour),
        STAGE_TEST(what_a_stopped_runaway_spawned_is_still_born),
        STAGE_TEST(work_that_grows_with_the_population_is_never_stopped),
        STAGE_TEST(a_c_behaviours_searches_are_charged),
        STAGE_TEST(a_parallel_tick_is_stopped_alike_on_any_threads),
        STAGE_TEST(the_nearest_pays_for_ties_and_for_rare_matches),
        STAGE_TEST(a_scan_that_a_raw_column_forces_is_charged),
        STAGE_TEST(what_waits_for_the_dead_does_not_hasten_an_audit),
        STAGE_TEST(a_prefab_that_doubles_stays_at_its_limit),
        STAGE_TEST(a_population_that_grows_steadily_is_never_stopped),
        STAGE_TEST(the_timers_that_a_game_starts_itself_are_no_pile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
