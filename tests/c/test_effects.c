/* Each combinator against a plain loop, from C behaviours on any number of threads. */
#include "army_support.h"

#include <stdlib.h>

enum { UNITS = 1500, GIFTS = 3 };
enum { SUM, WHOLE, LEAST, GREATEST, MEAN, ANY, LOUDEST, EFFECTS };

static const flow_effect_def effects[EFFECTS] = {
    {.name = "sum", .type = FLOW_VEC3, .combine = FLOW_COMBINE_SUM},
    {.name = "whole", .type = FLOW_INT, .combine = FLOW_COMBINE_SUM},
    {.name = "least", .type = FLOW_NUMBER, .combine = FLOW_COMBINE_MIN, .value = {{.number = 99}}},
    {.name = "greatest", .type = FLOW_INT, .combine = FLOW_COMBINE_MAX, .value = {{.integer = 7}}},
    {.name = "mean", .type = FLOW_NUMBER, .combine = FLOW_COMBINE_AVERAGE},
    {.name = "any", .type = FLOW_BOOL, .combine = FLOW_COMBINE_ANY},
    {.name = "loudest", .type = FLOW_INT, .combine = FLOW_COMBINE_PRIORITY}};

typedef struct gift {
    uint32_t target;
    double number, priority;
    int32_t integer;
} gift;

typedef struct game {
    flow_scene *scene;
    flow_entity units[UNITS];
    gift gifts[UNITS][GIFTS];
    flow_query everyone;
    uint32_t checked;
    bool unchecked;
    uint64_t failing; /* from this spawn number on, giving fails */
} game;

static flow_status give(flow_scene *scene, flow_entity self, double dt, void *user) {
    (void)dt;
    const game *g = user;
    uint64_t number = flow_spawn_number(scene, self);
    if (g->failing && number >= g->failing)
        return flow_fail(scene, number == g->failing ? "the first" : "a later one");
    const flow_entity *near;
    size_t count;
    flow_status status =
        flow_select(scene, g->everyone, &(flow_query_args){.center = {1}}, false, &near, &count);
    for (const gift *it = g->gifts[number - 1]; it < g->gifts[number - 1] + GIFTS; it++) {
        for (int i = 0; i < EFFECTS && status == FLOW_OK; i++) {
            flow_value value[3] = {{.number = it->number}, {.number = 1}, {.number = -it->number}};
            if (effects[i].type == FLOW_INT) value[0].integer = it->integer;
            if (effects[i].type == FLOW_BOOL) value[0].boolean = it->integer > 0;
            status = flow_affect(scene, self, g->units[it->target],
                                 flow_find_effect(scene, effects[i].name), value, it->priority);
        }
    }
    return count ? flow_fail(scene, "nobody stands there") : status;
}

typedef struct totals {
    int32_t count, numbers, claims, greatest, loudest;
    int64_t whole;
    uint32_t speaker;
    exact_sum sum;
    double least, priority;
    bool any;
} totals;

static void add_gift(totals *t, uint32_t giver, const gift *it) {
    if (!t->count++ || it->integer > t->greatest) t->greatest = it->integer;
    if (!isnan(it->number) && (!t->numbers++ || it->number < t->least)) t->least = it->number;
    exact_add(&t->sum, it->number);
    t->whole += it->integer;
    t->any |= it->integer > 0;
    if (isnan(it->priority)) return;
    bool tie = it->priority == t->priority && giver == t->speaker;
    if (t->claims++ && it->priority <= t->priority &&
        !(tie && (uint32_t)it->integer < (uint32_t)t->loudest))
        return;
    t->priority = it->priority;
    t->speaker = giver;
    t->loudest = it->integer;
}

static flow_status check(flow_scene *scene, flow_entity self, double dt, void *user) {
    (void)dt;
    game *g = user;
    if (g->unchecked) return FLOW_OK;
    totals t = {.least = 99, .greatest = 7};
    uint64_t index = flow_spawn_number(scene, self) - 1;
    for (uint32_t giver = 0; giver < (g->failing ? g->failing - 1 : UNITS); giver++)
        for (const gift *it = g->gifts[giver]; it < g->gifts[giver] + GIFTS; it++)
            if (it->target == index && flow_alive(scene, g->units[giver])) add_gift(&t, giver, it);
    flow_value got[EFFECTS][3];
    for (int i = 0; i < EFFECTS; i++) {
        int32_t count;
        MUST(scene, flow_get_effect(scene, self, flow_find_effect(scene, effects[i].name), got[i],
                                    &count));
        assert_int_equal(count, i == LEAST ? t.numbers : i == LOUDEST ? t.claims : t.count);
    }
    double sum = exact_total(&t.sum);
    assert_true(same_number(got[SUM][0].number, sum) && got[SUM][1].number == t.count &&
                same_number(got[SUM][2].number, -sum));
    assert_true(got[WHOLE][0].integer == t.whole);
    assert_true(got[LEAST][0].number == t.least && got[GREATEST][0].integer == t.greatest);
    assert_true(same_number(got[MEAN][0].number, t.count ? sum / t.count : 0));
    assert_true(got[ANY][0].boolean == t.any && got[LOUDEST][0].integer == t.loudest);
    g->checked++;
    return FLOW_OK;
}

static void roll_gifts(game *g, uint64_t seed) {
    static const double odd[] = {NAN, INFINITY, -1e15, 1e15, -0.0, 0x1p-17, 0.25, 3, 65536};
    for (int i = 0; i < UNITS * GIFTS; i++) {
        gift *it = &g->gifts[i / GIFTS][i % GIFTS];
        it->target = (uint32_t)(UNITS * pow(roll(&seed), 2));
        if (i % GIFTS && roll(&seed) < 0.3) it->target = it[-1].target;
        it->number =
            roll(&seed) < 0.1 ? odd[roll_below(&seed, COUNT_OF(odd))] : 20 * roll(&seed) - 10;
        it->priority = roll(&seed) < 0.1 ? NAN : floor(3 * roll(&seed)) - 1;
        it->integer = (int32_t)roll_below(&seed, 1 << 24) - (1 << 23);
    }
}

static game *start(const flow_scene_def *def) {
    static const flow_field_def position = {.name = "position", .type = FLOW_VEC3};
    game *g = calloc(1, sizeof *g);
    flow_scene *scene = g->scene = flow_scene_new(def);
    flow_behaviour_def unit = {.name = "unit", .effects = effects, .effect_count = EFFECTS};
    unit.ticks[FLOW_PHASE_EFFECT] = (flow_tick_def){.each = give, .user = g, .parallel = true};
    unit.ticks[FLOW_PHASE_UPDATE] = (flow_tick_def){.each = check, .user = g};
    flow_prefab prefab;
    MUST(scene, flow_define_prefab(scene,
                                   &(flow_prefab_def){"unit", NULL, &position, 1,
                                                      &(flow_behaviour){.def = &unit}, 1},
                                   &prefab));
    MUST(scene, flow_define_query(scene, &(flow_query_def){.prefab = "unit", .shape = FLOW_BALL},
                                  &g->everyone));
    for (int i = 0; i < UNITS; i++) MUST(scene, flow_spawn(scene, prefab, NULL, 0, &g->units[i]));
    return g;
}

static void finish(game *g) {
    flow_scene_free(g->scene);
    free(g);
}

static void play(const flow_scene_def *def) {
    game *g = start(def);
    for (uint32_t round = 0; round < 2; round++) {
        roll_gifts(g, round);
        MUST(g->scene, flow_destroy(g->scene, g->units[round * 5]));
        g->checked = 0;
        MUST(g->scene, flow_update(g->scene, 0.1));
        assert_int_equal(g->checked, UNITS - 1 - round);
    }
    finish(g);
}

static void effects_combine_alike_on_1_2_and_8_threads(void **state) {
    (void)state;
    play(&(flow_scene_def){.threads = 1});
    play(&(flow_scene_def){.threads = 2});
    play(&(flow_scene_def){.threads = 8});
}

static void run_backwards(void *user, void (*task)(void *work, uint32_t index), void *work,
                          uint32_t count) {
    ++*(int *)user;
    while (count--) task(work, count);
}

static void a_game_may_bring_its_own_job_system(void **state) {
    (void)state;
    int jobs = 0;
    play(&(flow_scene_def){.threads = 3, .run_tasks = run_backwards, .user = &jobs});
    assert_true(jobs >= 2);
}

static void the_first_failure_in_row_order_is_reported(void **state) {
    (void)state;
    game *g = start(&(flow_scene_def){.threads = 8});
    roll_gifts(g, 5);
    g->failing = 700;
    assert_int_equal(flow_update(g->scene, 0.1), FLOW_ERROR_CALLBACK);
    assert_non_null(strstr(flow_scene_error(g->scene)->message, "the first"));
    g->failing = 0;
    MUST(g->scene, flow_update(g->scene, 0.1));
    finish(g);
}

static void a_sum_too_large_for_an_int_is_an_error(void **state) {
    (void)state;
    for (uint32_t threads = 1; threads <= 8; threads *= 8) {
        game *g = start(&(flow_scene_def){.threads = threads});
        for (int i = 0; i < UNITS * GIFTS; i++) g->gifts[i / GIFTS][i % GIFTS].target = 9;
        g->gifts[0][0].integer = g->gifts[800][0].integer = INT32_MAX;
        g->gifts[1400][0].integer = -INT32_MAX;
        MUST(g->scene, flow_update(g->scene, 0.1));
        g->gifts[1400][1].integer = 1;
        g->unchecked = true;
        assert_int_equal(flow_update(g->scene, 0.1), FLOW_ERROR_LIMIT);
        assert_non_null(
            strstr(flow_scene_error(g->scene)->message,
                   "effect \"whole\" on unit #10 adds up to more than an int can hold"));
        finish(g);
    }
}

static void effects_keep_to_their_phases(void **state) {
    (void)state;
    game *g = start(NULL);
    flow_value value[3] = {{0}};
    flow_effect sum = flow_find_effect(g->scene, "sum");
    assert_int_equal(flow_affect(g->scene, g->units[0], g->units[1], sum, value, 0),
                     FLOW_ERROR_PHASE);
    assert_string_equal(flow_scene_error(g->scene)->message,
                        "effect \"sum\" can only be given in the effect phase");
    assert_int_equal(flow_get_effect(g->scene, g->units[0], sum, value, NULL), FLOW_ERROR_PHASE);
    assert_int_equal(flow_affect(g->scene, 0, 0, EFFECTS + 1, value, 0), FLOW_ERROR_UNKNOWN);
    assert_null(flow_describe_effect(g->scene, flow_find_effect(g->scene, "none")));
    finish(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(effects_combine_alike_on_1_2_and_8_threads),
                                       cmocka_unit_test(a_game_may_bring_its_own_job_system),
                                       cmocka_unit_test(the_first_failure_in_row_order_is_reported),
                                       cmocka_unit_test(a_sum_too_large_for_an_int_is_an_error),
                                       cmocka_unit_test(effects_keep_to_their_phases)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
