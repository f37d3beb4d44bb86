/* Graphs give one result, whatever the executor, the plan and the number of threads. */
#define _POSIX_C_SOURCE 200809L
#include "army_support.h"

#include "base/hash.h"

#include "scene/query/queries.h"
#include "scene/ticks/graph_pass.h"

#include <stdlib.h>

enum { UNITS = 640, FRAMES = 3 };

static flow_graph *crowds[FLOW_NATIVE + 1], *naives[FLOW_NATIVE + 1], *pairs[FLOW_NATIVE + 1];

typedef struct outcome {
    uint64_t checksum, events; /* a hash of the events, in order */
    flow_status status;
} outcome;

static flow_status hear(flow_scene *scene, const flow_message *message, void *user) {
    outcome *result = user;
    result->events = flow_mix(result->events + flow_spawn_number(scene, message->source));
    return FLOW_OK;
}

/* Failures are returned, for the test of memory. */
static flow_status populate(flow_scene *scene, flow_graph *graph, formation shape) {
    const flow_prefab_def footman = {"footman", NULL, NULL, 0, &(flow_behaviour){.graph = graph},
                                     1};
    flow_status status = flow_define_prefab(scene, &footman, NULL);
    if (status == FLOW_OK)
        status = flow_define_prefab(
            scene, &(flow_prefab_def){.name = "rider", .extends = "footman"}, NULL);
    uint64_t seed = shape;
    for (int i = 0; i < UNITS && status == FLOW_OK; i++) {
        flow_override values[] = {
            {flow_find_property(scene, "position"), {{0}}},
            {flow_find_property(scene, "team"), {{.bits = roll_below(&seed, 2)}}}};
        flow_entity entity;
        roll_position(&seed, shape, values[0].value);
        status = flow_spawn(scene, 1 + i % 2, values, 2, &entity);
    }
    return status;
}

static outcome play(flow_graph *graph, formation shape, flow_scene_def def) {
    outcome result = {0};
    flow_scene *scene = flow_scene_new(&def);
    MUST(scene, populate(scene, graph, shape));
    flow_event fell = flow_find_event(scene, "fell");
    if (fell) MUST(scene, flow_listen(scene, fell, hear, &result, NULL));
    bool massed = shape == FORMATION_ONE_POINT || shape == FORMATION_TINY; /* and so quadratic */
    for (int frame = 0; frame < (massed ? 1 : FRAMES); frame++) {
        flow_status status = flow_update(scene, 0.1);
        if (status != FLOW_OK) result.status = status;
    }
    result.checksum = flow_checksum(scene);
    flow_scene_free(scene);
    return result;
}

static outcome assert_all_agree(flow_graph *const *graphs, formation shape, uint64_t budget) {
    static const struct {
        flow_executor executor;
        flow_plan plan;
        uint32_t threads;
    } ways[] = {{FLOW_STEPPED, FLOW_PLAN_GRID, 2},
                {FLOW_BATCHED, FLOW_PLAN_ADAPTIVE, 1},
                {FLOW_BATCHED, FLOW_PLAN_GRID, 8},
                {FLOW_NATIVE, FLOW_PLAN_SCAN, 2},
                {FLOW_NATIVE, FLOW_PLAN_ADAPTIVE, 8}};
    outcome wanted = play(graphs[FLOW_STEPPED], shape,
                          (flow_scene_def){.budget = budget, .plan = FLOW_PLAN_SCAN});
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        flow_scene_def def = {.budget = budget, .plan = ways[i].plan, .threads = ways[i].threads};
        outcome got = play(graphs[ways[i].executor], shape, def);
        if (got.checksum != wanted.checksum || got.events != wanted.events ||
            got.status != wanted.status)
            fail_msg("way %zu differs in formation %d with a budget of %d", i, shape, (int)budget);
    }
    return wanted;
}

static void effects_do_not_depend_on_executor_plan_or_threads(void **state) {
    (void)state;
    for (formation shape = 0; shape < FORMATION_COUNT; shape++) {
        outcome result = assert_all_agree(crowds, shape, 0);
        assert_int_equal(result.status, FLOW_OK);
        assert_int_not_equal(result.events, 0);
    }
}

static void nor_does_a_tick_that_moves_what_it_asks_about(void **state) {
    (void)state;
    for (formation shape = 0; shape < FORMATION_COUNT; shape++)
        assert_int_equal(assert_all_agree(naives, shape, 0).status, FLOW_OK);
}

static void nor_do_batched_loops(void **state) {
    (void)state;
    for (flow_phase phase = FLOW_PHASE_TICK; phase <= FLOW_PHASE_EFFECT; phase++) {
        assert_true(pairs[FLOW_BATCHED]->ticks[phase][FLOW_PLAIN].batched);
        assert_false(pairs[FLOW_STEPPED]->ticks[phase][FLOW_PLAIN].batched);
    }
    for (formation shape = 0; shape < FORMATION_COUNT; shape++)
        assert_int_equal(assert_all_agree(pairs, shape, 1 << 22).status, FLOW_OK);
}

/* These run out at different rows, and the last not at all. */
static void nor_does_the_row_where_the_budget_ends(void **state) {
    (void)state;
    for (uint64_t budget = 6; budget < 48; budget += 6)
        assert_int_equal(assert_all_agree(crowds, FORMATION_FIELD, budget).status,
                         FLOW_ERROR_BUDGET);
    assert_int_equal(assert_all_agree(crowds, FORMATION_FIELD, 9000).status, FLOW_OK);
}

static uint64_t play_army(uint32_t many, flow_executor executor, flow_scene_def def, bool by_rows) {
    flow_scene *scene = flow_scene_new(&def);
    MUST(scene, populate(scene, crowds[executor], FORMATION_FIELD));
    MUST(scene, flow_set_profile(scene, by_rows));
    uint64_t seed = 1;
    for (uint32_t i = 0; i < many; i++) {
        flow_override values[] = {
            {flow_find_property(scene, "position"), {{.number = many / 50.0 * roll(&seed)}}},
            {flow_find_property(scene, "team"), {{.integer = (int32_t)(i % 2)}}}};
        values[0].value[2].number = 200 * roll(&seed);
        MUST(scene, flow_spawn(scene, 1, values, 2, &(flow_entity){0}));
    }
    for (int frame = 0; frame < 3; frame++)
        assert_int_equal(flow_update(scene, 0.1), def.budget ? FLOW_ERROR_BUDGET : FLOW_OK);
    assert_int_equal(scene->sweeps->order.capacity >= many, !by_rows);
    uint64_t checksum = flow_checksum(scene);
    flow_scene_free(scene);
    return checksum;
}

static uint64_t play_large(flow_executor executor, flow_scene_def def, bool by_rows) {
    return play_army(20000, executor, def, by_rows);
}

/* So large an army runs its effect phase in the grid's order, unless it is being profiled. */
static void nor_does_a_large_army(void **state) {
    (void)state;
    uint64_t expected = play_large(FLOW_STEPPED, (flow_scene_def){0}, true);
    assert_int_equal(play_large(FLOW_NATIVE, (flow_scene_def){0}, false), expected);
    assert_int_equal(play_large(FLOW_BATCHED, (flow_scene_def){.threads = 3}, false), expected);
    setenv("FLOW_PORTABLE", "1", 1);
    assert_int_equal(play_large(FLOW_BATCHED, (flow_scene_def){.threads = 2}, false), expected);
    unsetenv("FLOW_PORTABLE");
    flow_scene_def poor = {.budget = 7};
    assert_int_equal(play_large(FLOW_BATCHED, poor, false), play_large(FLOW_STEPPED, poor, true));
}

/* From about 168,000 members on, that order cuts the grid's lines into strips. */
static void nor_does_an_army_in_strips(void **state) {
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* it has one thread, and would take minutes */
#endif
    assert_int_equal(play_army(180000, FLOW_BATCHED, (flow_scene_def){0}, false),
                     play_army(180000, FLOW_STEPPED, (flow_scene_def){0}, true));
}

/* Scatters the units over a square that is level on the axis `flat`, or with 3 through a cube. */
static void redeploy(flow_scene *scene, const flow_entity *units, size_t count, int frame) {
    static const struct {
        double side;
        int flat, teams;
    } orders[] = {{60, 1, 2}, {60, 1, 2}, {70, 1, 2}, {70, 0, 2}, {70, 0, 2},
                  {70, 0, 3}, {70, 0, 3}, {70, 0, 1}, {70, 2, 2}, {70, 2, 2},
                  {15, 3, 2}, {60, 1, 2}, {60, 1, 2}, {60, 1, 2}};
    uint64_t seed = (uint64_t)frame;
    for (size_t i = 0; i < count; i++) {
        flow_value at[3], team = {.bits = roll_below(&seed, (uint32_t)orders[frame].teams)};
        for (int axis = 0; axis < 3; axis++)
            at[axis].number = axis == orders[frame].flat ? 5 : orders[frame].side * roll(&seed);
        if (frame == 12 && i == 7) at[0].number = 1e7;
        if (frame == 13 && i == 7) at[0].number = NAN;
        if (!flow_alive(scene, units[i])) continue;
        MUST(scene, flow_set(scene, units[i], flow_find_property(scene, "position"), at));
        MUST(scene, flow_set(scene, units[i], flow_find_property(scene, "team"), &team));
    }
}

static uint64_t play_manoeuvres(flow_executor executor, flow_scene_def def) {
    enum { MANY = 1700, ORDERS = 14 };
    flow_entity units[MANY];
    flow_scene *scene = flow_scene_new(&def);
    MUST(scene, populate(scene, crowds[executor], FORMATION_FIELD));
    for (size_t i = 0; i < MANY; i++) MUST(scene, flow_spawn(scene, 1 + i % 2, NULL, 0, &units[i]));
    uint64_t digest = 0;
    for (int frame = 0; frame < ORDERS; frame++) {
        redeploy(scene, units, MANY, frame);
        if (flow_alive(scene, units[frame]))
            MUST(scene, flow_set_enabled(scene, units[frame], flow_name_hash("crowd"), false));
        MUST(scene, flow_update(scene, 0.1));
        digest = flow_mix(digest + flow_checksum(scene));
    }
    flow_scene_free(scene);
    return digest;
}

/* Its teams, its plane and its evenness change from under the last sort's choices. */
static void nor_does_a_grid_that_is_sorted_again(void **state) {
    (void)state;
    uint64_t expected = play_manoeuvres(FLOW_BATCHED, (flow_scene_def){.plan = FLOW_PLAN_SCAN});
    static const uint32_t threads[] = {1, 2, 8};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(play_manoeuvres(FLOW_BATCHED, (flow_scene_def){.threads = threads[i]}),
                         expected);
}

static void run_in_turn(void *user, void (*task)(void *work, uint32_t index), void *work,
                        uint32_t count) {
    ++*(int *)user;
    for (uint32_t i = 0; i < count; i++) task(work, i);
}

static void loops_become_lookups_and_both_phases_use_the_threads(void **state) {
    (void)state;
    int jobs = 0;
    flow_scene *scene =
        flow_scene_new(&(flow_scene_def){.threads = 2, .run_tasks = run_in_turn, .user = &jobs});
    MUST(scene, populate(scene, crowds[FLOW_BATCHED], FORMATION_FIELD));
    assert_non_null(strstr(explanation(scene), "plan of \"near\": not asked yet"));
    MUST(scene, flow_update(scene, 0.1));
    const char *text = explanation(scene);
    assert_non_null(strstr(text, "plan of \"near\": grid"));
    assert_non_null(strstr(text, "plan of \"weakest\": grid"));
    assert_non_null(strstr(text, "plan of \"boxed\": grid"));
    assert_non_null(strstr(text, "grouped by team; sorts so far: 1\n"));
    assert_int_equal(jobs,
                     1 + 1 + 2); /* one sweep of effects, their merge, and each prefab's update */
    flow_scene_free(scene);
}

static void a_loop_that_sets_other_properties_is_indexed_too(void **state) {
    (void)state;
    flow_graph *graph;
    assert_int_equal(flow_graph_load("tests/armies/writer.flow", NULL, &graph, NULL), FLOW_OK);
    flow_scene *scene = flow_scene_new(&(flow_scene_def){.plan = FLOW_PLAN_GRID});
    MUST(scene,
         flow_define_prefab(
             scene, &(flow_prefab_def){"post", NULL, NULL, 0, &(flow_behaviour){.graph = graph}, 1},
             NULL));
    flow_property position = flow_find_property(scene, "position");
    flow_entity posts[10];
    flow_value value[3];
    for (int i = 0; i < 10; i++)
        MUST(scene,
             flow_spawn(scene, 1, &(flow_override){position, {{.number = i}}}, 1, &posts[i]));
    MUST(scene, flow_send(scene, posts[0], flow_find_event(scene, "go"), NULL));
    for (int i = 0; i < 3; i++) {
        MUST(scene, flow_get(scene, posts[i], flow_find_property(scene, "marks"), value));
        assert_int_equal(value->integer, (i + 1) % 3);
    }
    MUST(scene, flow_get(scene, posts[0], position, value));
    assert_true(value->number == 9);
    assert_non_null(strstr(explanation(scene), "plan of \"still\": grid"));
    assert_non_null(strstr(explanation(scene), "plan of \"chain\": scan"));
    flow_scene_free(scene);
    flow_graph_free(graph);
}

typedef struct ration {
    long left; /* allocations before the one that fails */
    size_t held;
} ration;

static void *resize_rationed(void *user, void *block, size_t old_size, size_t new_size) {
    ration *r = user;
    if (new_size && r->left-- == 0) return NULL;
    r->held += new_size - old_size;
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

/* Memory for a grid or for threads can be done without, and the result is then the same. */
static void any_allocation_may_fail_and_a_steady_army_makes_none(void **state) {
    (void)state;
    uint64_t wanted = 0;
    for (long failing = -1;; failing++) {
        ration r = {-1, 0};
        flow_scene *scene =
            flow_scene_new(&(flow_scene_def){.allocator = {resize_rationed, &r}, .threads = 2});
        MUST(scene, populate(scene, crowds[FLOW_BATCHED], FORMATION_FIELD));
        r.left = failing;
        flow_status status = flow_update(scene, 0.1);
        bool failed = r.left < 0;
        if (failing < 0) wanted = flow_checksum(scene);
        assert_true(status == FLOW_ERROR_MEMORY ||
                    (status == FLOW_OK && flow_checksum(scene) == wanted));
        r.left = -1;
        for (int frame = 0; frame < (failed ? 1 : 6); frame++) MUST(scene, flow_update(scene, 0.1));
        r.left = 0;
        if (!failed) assert_true(flow_update(scene, 0.1) == FLOW_OK && r.left == 0);
        flow_scene_free(scene);
        assert_int_equal(r.held, 0);
        if (!failed) break;
    }
}

static int load(void **state) {
    (void)state;
    for (int executor = 0; executor <= FLOW_NATIVE; executor++) {
        flow_graph_options options = {.executor = (flow_executor)executor};
        flow_error error;
        if (flow_graph_load("tests/armies/crowd.flow", &options, &crowds[executor], &error) ||
            flow_graph_load("tests/armies/naive.flow", &options, &naives[executor], &error) ||
            flow_graph_load("tests/armies/pairs.flow", &options, &pairs[executor], &error))
            fail_msg("%s", error.message);
    }
    return 0;
}

static int unload(void **state) {
    (void)state;
    for (int executor = 0; executor <= FLOW_NATIVE; executor++) {
        flow_graph_free(crowds[executor]);
        flow_graph_free(naives[executor]);
        flow_graph_free(pairs[executor]);
    }
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(effects_do_not_depend_on_executor_plan_or_threads),
        cmocka_unit_test(nor_does_a_tick_that_moves_what_it_asks_about),
        cmocka_unit_test(nor_do_batched_loops),
        cmocka_unit_test(nor_does_the_row_where_the_budget_ends),
        cmocka_unit_test(nor_does_a_large_army),
        cmocka_unit_test(nor_does_an_army_in_strips),
        cmocka_unit_test(nor_does_a_grid_that_is_sorted_again),
        cmocka_unit_test(loops_become_lookups_and_both_phases_use_the_threads),
        cmocka_unit_test(a_loop_that_sets_other_properties_is_indexed_too),
        cmocka_unit_test(any_allocation_may_fail_and_a_steady_army_makes_none)};
    return cmocka_run_group_tests(tests, load, unload);
}
