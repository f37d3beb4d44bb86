/* Every plan against a plain loop over the public API, while the population changes. */
#define _POSIX_C_SOURCE 200809L
#include "army_support.h"

#include "base/hash.h"

#include <stdlib.h>

enum { MOST = 2000, TESTS = 6, SHAPES = 3 };

static const struct {
    const char *property;
    flow_comparison comparison;
} test_sets[TESTS][2] = {{{0}},
                         {{"team", FLOW_EQUAL}},
                         {{"team", FLOW_NOT_EQUAL}},
                         {{"health", FLOW_LESS}, {"team", FLOW_NOT_EQUAL}},
                         {{"squad", FLOW_EQUAL}},
                         {{"health", FLOW_AT_LEAST}, {"squad", FLOW_GREATER}}};

typedef struct world {
    flow_scene *scene;
    uint64_t seed;
    formation shape;
    flow_property position, team, squad, health;
    flow_name unit;
    flow_entity entities[MOST]; /* in spawn order, the dead too */
    size_t count;
    flow_query queries[2][SHAPES][TESTS]; /* by behaviour, then by prefab */
} world;

typedef struct question {
    bool by_prefab;
    flow_shape shape;
    uint32_t tests;
    flow_query_args args;
} question;

static void spawn_one(world *w) {
    flow_override values[] = {{w->position, {{0}}},
                              {w->team, {{.integer = (int32_t)roll_below(&w->seed, 3)}}},
                              {w->squad, {{.integer = (int32_t)roll_below(&w->seed, 20)}}},
                              {w->health, {{.number = floor(roll(&w->seed) * 40) / 3 - 2}}}};
    roll_position(&w->seed, w->shape, values[0].value);
    if (roll(&w->seed) < 0.05) values[3].value[0].number = NAN;
    flow_prefab prefab = roll(&w->seed) < 0.02 ? 3 : 1 + roll_below(&w->seed, 2);
    if (w->count < MOST)
        MUST(w->scene, flow_spawn(w->scene, prefab, values, prefab == 3 ? 0 : COUNT_OF(values),
                                  &w->entities[w->count++]));
}

static void define_queries(world *w) {
    for (int i = 0; i < 2 * SHAPES * TESTS; i++) {
        int by_prefab = i % 2, shape = i / 2 % SHAPES, tests = i / 2 / SHAPES;
        flow_query_def def = {.prefab = by_prefab ? "footman" : NULL,
                              .behaviour = by_prefab ? NULL : "unit",
                              .shape = (flow_shape)shape,
                              .value = "health"};
        memcpy(def.tests, test_sets[tests], sizeof test_sets[tests]);
        MUST(w->scene, flow_define_query(w->scene, &def, &w->queries[by_prefab][shape][tests]));
    }
}

/* A rider is a footman too. A ghost is a unit with no properties. */
static world *make_world(flow_plan plan, formation shape, size_t count) {
    static const flow_behaviour_def unit = {.name = "unit"};
    static const flow_behaviour behaviour = {.def = &unit};
    static const flow_field_def fields[] = {{.name = "position", .type = FLOW_VEC3},
                                            {.name = "team", .type = FLOW_INT},
                                            {.name = "squad", .type = FLOW_INT},
                                            {.name = "health", .type = FLOW_NUMBER}};
    const flow_prefab_def prefabs[] = {{"footman", NULL, fields, COUNT_OF(fields), &behaviour, 1},
                                       {.name = "rider", .extends = "footman"},
                                       {"ghost", NULL, NULL, 0, &behaviour, 1}};
    world *w = calloc(1, sizeof *w);
    flow_scene *scene = w->scene = flow_scene_new(&(flow_scene_def){.plan = plan});
    for (size_t i = 0; i < COUNT_OF(prefabs); i++)
        MUST(scene, flow_define_prefab(scene, &prefabs[i], NULL));
    w->seed = count * 1000 + (size_t)shape * 10 + plan;
    w->shape = shape;
    w->position = flow_find_property(scene, "position");
    w->team = flow_find_property(scene, "team");
    w->squad = flow_find_property(scene, "squad");
    w->health = flow_find_property(scene, "health");
    MUST(scene, flow_intern(scene, "unit", &w->unit));
    define_queries(w);
    while (w->count < count) spawn_one(w);
    return w;
}

static void free_world(world *w) {
    flow_scene_free(w->scene);
    free(w);
}

/* ---- The plain loop ------------------------------------------------------------------------- */

static void read_property(world *w, flow_entity entity, flow_property property, flow_value *value) {
    value[0].bits = value[1].bits = value[2].bits = 0;
    if (flow_prefab_has(w->scene, flow_prefab_of(w->scene, entity), property))
        flow_get(w->scene, entity, property, value);
}

static bool passes_tests(world *w, const question *q, flow_entity entity) {
    for (int i = 0; i < 2 && test_sets[q->tests][i].property; i++) {
        char initial = test_sets[q->tests][i].property[0];
        flow_value value[3];
        read_property(w, entity,
                      initial == 'h'   ? w->health
                      : initial == 't' ? w->team
                                       : w->squad,
                      value);
        double a = initial == 'h' ? value[0].number : value[0].integer;
        double b = initial == 'h' ? q->args.tests[i].number : q->args.tests[i].integer;
        const bool holds[] = {a == b, a != b, a < b, a <= b, b < a, b <= a};
        if (!holds[test_sets[q->tests][i].comparison]) return false;
    }
    return true;
}

static bool is_member(world *w, const question *q, flow_entity entity, double *square) {
    flow_prefab prefab = flow_prefab_of(w->scene, entity);
    if (!prefab || entity == q->args.except) return false;
    if (q->by_prefab ? prefab == 3 : !flow_enabled(w->scene, entity, w->unit)) return false;
    flow_value at[3];
    read_property(w, entity, w->position, at);
    bool boxed = true;
    *square = 0;
    for (int axis = 0; axis < 3; axis++) {
        double v = at[axis].number, min = q->args.min[axis], max = q->args.max[axis];
        *square += (v - q->args.center[axis]) * (v - q->args.center[axis]);
        boxed &= (min <= v && v <= max) || (max <= v && v <= min) || (isinf(min) && min == -max);
    }
    bool in_ball = sqrt(*square) <= q->args.radius || (q->args.radius > 1e160 && !isnan(*square));
    return (q->shape == FLOW_BALL ? in_ball : q->shape != FLOW_BOX || boxed) &&
           passes_tests(w, q, entity);
}

static void take_least(flow_folded *least, flow_entity entity, double value) {
    if (isnan(value)) return;
    if (!least->count++ || value < least->value[0])
        *least = (flow_folded){least->count, entity, {value}};
}

static size_t answer_plainly(world *w, const question *q, flow_entity *members,
                             flow_folded *folds) {
    size_t count = 0;
    exact_sum sum = {0};
    for (size_t i = 0; i < w->count; i++) {
        double square;
        flow_value health[3];
        if (!is_member(w, q, w->entities[i], &square)) continue;
        read_property(w, members[count++] = w->entities[i], w->health, health);
        exact_add(&sum, health->number);
        take_least(&folds[FLOW_FOLD_MIN], w->entities[i], health->number);
        take_least(&folds[FLOW_FOLD_MAX], w->entities[i], -health->number);
        take_least(&folds[FLOW_FOLD_NEAREST], w->entities[i], square);
    }
    for (int fold = FLOW_FOLD_COUNT; fold <= FLOW_FOLD_AVERAGE; fold++)
        folds[fold].count = (int32_t)count;
    folds[FLOW_FOLD_SUM].value[0] = exact_total(&sum);
    if (count) folds[FLOW_FOLD_AVERAGE].value[0] = folds[FLOW_FOLD_SUM].value[0] / (double)count;
    folds[FLOW_FOLD_MAX].value[0] *= -1;
    folds[FLOW_FOLD_NEAREST].count = count != 0;
    folds[FLOW_FOLD_NEAREST].value[0] = sqrt(folds[FLOW_FOLD_NEAREST].value[0]);
    return count;
}

/* ---- Questions ------------------------------------------------------------------------------ */

static question roll_question(world *w) {
    static const double radii[] = {0,
                                   1,
                                   1,
                                   2,
                                   2.5,
                                   3,
                                   5,
                                   5,
                                   3.605551275463989,
                                   1.7320508075688772,
                                   5.0990195135927845,
                                   13,
                                   60,
                                   1e10,
                                   1e200,
                                   INFINITY,
                                   -1,
                                   NAN};
    uint64_t *seed = &w->seed;
    question q = {roll(seed) < 0.5,
                  roll(seed) < 0.6 ? FLOW_BALL : (flow_shape)roll_below(seed, 3),
                  roll_below(seed, TESTS),
                  {.radius = radii[roll_below(seed, COUNT_OF(radii))]}};
    flow_entity someone = w->entities[roll_below(seed, (uint32_t)w->count)];
    flow_value at[3];
    read_property(w, someone, w->position, at);
    if (roll(seed) < 0.4) roll_position(seed, roll(seed) < 0.7 ? w->shape : FORMATION_SQUADS, at);
    if (roll(seed) < 0.5) q.args.except = someone;
    for (int axis = 0; axis < 3; axis++) {
        bool open = roll(seed) < 0.25;
        q.args.center[axis] = at[axis].number;
        q.args.min[axis] = open ? -INFINITY : at[axis].number - q.args.radius;
        q.args.max[axis] = open ? INFINITY : at[axis].number + roll_below(seed, 4);
        if (roll(seed) < 0.8) continue;
        double min = q.args.min[axis];
        q.args.min[axis] = q.args.max[axis];
        q.args.max[axis] = min;
    }
    q.args.tests[0].integer = q.args.tests[1].integer = (int32_t)roll_below(seed, 4);
    if (q.tests == 3 || q.tests == 5) q.args.tests[0].number = (double)roll_below(seed, 14) - 2;
    return q;
}

static void check(world *w, const question *q) {
    static flow_entity wanted[MOST];
    flow_folded folds[FLOW_FOLD_NEAREST + 1] = {{0}}, got;
    size_t wanted_count = answer_plainly(w, q, wanted, folds), count;
    flow_query query = w->queries[q->by_prefab][q->shape][q->tests];
    const flow_entity *members;
    MUST(w->scene, flow_select(w->scene, query, &q->args, true, &members, &count));
    assert_int_equal(count, wanted_count);
    if (count) assert_memory_equal(members, wanted, count * sizeof *members);
    MUST(w->scene, flow_select(w->scene, query, &q->args, false, &members, &count));
    assert_int_equal(count, wanted_count);
    uint64_t balance = 0;
    for (size_t i = 0; i < count; i++) balance += flow_mix(members[i]) - flow_mix(wanted[i]);
    assert_int_equal(balance, 0);
    for (int fold = 0; fold <= (q->shape == FLOW_BALL ? FLOW_FOLD_NEAREST : FLOW_FOLD_MAX);
         fold++) {
        MUST(w->scene, flow_aggregate(w->scene, query, (flow_fold)fold, &q->args, &got));
        if (got.count != folds[fold].count || got.entity != folds[fold].entity ||
            !same_number(got.value[0], folds[fold].value[0]))
            fail_msg("formation %d, shape %d, tests %u, fold %d: %d members and %g, not %d and %g",
                     w->shape, q->shape, q->tests, fold, got.count, got.value[0], folds[fold].count,
                     folds[fold].value[0]);
    }
}

static void ask_some(world *w, int count) {
    for (int i = 0; i < count; i++) {
        question q = roll_question(w);
        check(w, &q);
    }
}

/* Calls on the dead and on ghosts fail, and change nothing. */
static void change_one(world *w) {
    uint64_t *seed = &w->seed;
    flow_entity entity = w->entities[roll_below(seed, (uint32_t)w->count)];
    flow_value at[3];
    read_property(w, entity, w->position, at);
    switch (roll_below(seed, 10)) {
    case 0: spawn_one(w); return;
    case 1: flow_destroy(w->scene, entity); return;
    case 2: flow_set_enabled(w->scene, entity, w->unit, roll(seed) < 0.5); return;
    case 3: flow_set(w->scene, entity, w->team, &(flow_value){.bits = roll_below(seed, 4)}); return;
    case 4: roll_position(seed, w->shape, at); break;
    default: at[roll_below(seed, 3)].number += 2 * roll(seed) - 1;
    }
    flow_set(w->scene, entity, w->position, at);
}

static void each_world(void (*play)(world *w)) {
    static const size_t sizes[] = {7, 900};
    for (int i = 0; i < FORMATION_COUNT * 3 * 2; i++) {
        world *w = make_world((flow_plan)(i % 3), (formation)(i / 6), sizes[i / 3 % 2]);
        play(w);
        free_world(w);
    }
}

static void play_changes(world *w) {
    ask_some(w, 100);
    for (int round = 1; round <= 90; round++) {
        for (uint32_t changes = roll_below(&w->seed, 6); changes; changes--) change_one(w);
        ask_some(w, 2);
        if (round % 40 == 0) MUST(w->scene, flow_update(w->scene, 0.1));
    }
}

static void every_plan_finds_what_a_plain_loop_does(void **state) {
    (void)state;
    each_world(play_changes);
}

static void play_still(world *w) { ask_some(w, 60); }

static void so_does_the_portable_path(void **state) {
    (void)state;
    setenv("FLOW_PORTABLE", "1", 1);
    each_world(play_still);
    unsetenv("FLOW_PORTABLE");
}

static flow_status move_unseen(flow_scene *scene, const flow_rows *rows, void *user) {
    world *w = user;
    double *x = flow_rows_column(scene, rows, w->position, 0);
    for (uint32_t row = 0; x && row < rows->count; row++) {
        x[row] = 30 - x[row];
        spawn_one(w);
        if (row % 8 == 0) ask_some(w, 1);
    }
    return FLOW_OK;
}

static void raw_writes_and_spawns_in_a_pinned_table_are_seen(void **state) {
    (void)state;
    world *w = make_world(FLOW_PLAN_GRID, FORMATION_FIELD, 600);
    ask_some(w, 100);
    MUST(w->scene, flow_each(w->scene, w->unit, move_unseen, w));
    ask_some(w, 100);
    free_world(w);
}

/* ---- Plans ---------------------------------------------------------------------------------- */

static void count_around(world *w, flow_entity entity, double radius) {
    flow_query_args args = {.radius = radius};
    flow_value at[3];
    flow_folded result;
    read_property(w, entity, w->position, at);
    memcpy(args.center, at, sizeof at);
    MUST(w->scene,
         flow_aggregate(w->scene, w->queries[1][FLOW_BALL][0], FLOW_FOLD_COUNT, &args, &result));
}

static void assert_plan(world *w, const char *text) {
    const char *line = strstr(explanation(w->scene), "plan of query 4: ");
    assert_non_null(line);
    const char *found = strstr(line, text);
    if (!found || found > strchr(line, '\n')) fail_msg("no \"%s\" in %.100s", text, line);
}

static void regroup(world *w, formation shape, int questions) {
    for (size_t i = 0; i < w->count; i++) {
        flow_value at[3];
        roll_position(&w->seed, shape, at);
        flow_set(w->scene, w->entities[i], w->position, at);
    }
    for (int i = 0; i < questions; i++) count_around(w, w->entities[i], 2);
}

static void the_plan_follows_the_game(void **state) {
    (void)state;
    world *w = make_world(FLOW_PLAN_ADAPTIVE, FORMATION_FIELD, 1000);
    assert_plan(w, "no index is built");
    regroup(w, FORMATION_FIELD, 1);
    assert_plan(w, "too seldom");
    regroup(w, FORMATION_FAR_APART, 100);
    assert_plan(w, "members in 2 patches");
    regroup(w, FORMATION_ONE_POINT, 100);
    assert_plan(w, "massed");
    regroup(w, FORMATION_FIELD, 100);
    assert_plan(w, "members in 1 patch;");
    for (size_t i = 20; i < w->count; i++) MUST(w->scene, flow_destroy(w->scene, w->entities[i]));
    regroup(w, FORMATION_FIELD, 20);
    assert_plan(w, "small");
    free_world(w);
}

static void a_tick_that_asks_and_moves_does_not_sort_for_each_entity(void **state) {
    (void)state;
    world *w = make_world(FLOW_PLAN_ADAPTIVE, FORMATION_FIELD, MOST);
    for (size_t i = 0; i < w->count; i++) {
        flow_value at[3];
        count_around(w, w->entities[i], 2);
        roll_position(&w->seed, FORMATION_FIELD, at);
        flow_set(w->scene, w->entities[i], w->position, at);
    }
    const char *sorts = strstr(explanation(w->scene), "sorts so far: ");
    assert_non_null(sorts);
    assert_in_range(strtol(sorts + strlen("sorts so far: "), NULL, 10), 2, 10);
    free_world(w);
}

static void faulty_queries_are_refused(void **state) {
    (void)state;
    static const struct {
        flow_query_def def;
        const char *message;
    } faults[] = {
        {{.shape = FLOW_BALL}, "give a prefab or a behaviour"},
        {{.prefab = "a", .shape = FLOW_BALL, .position = "place"},
         "no property is named \"place\""},
        {{.prefab = "a", .shape = FLOW_BOX, .position = "team"}, "a position is a vec3"},
        {{.prefab = "a", .tests = {{"position", FLOW_EQUAL}}}, "a test compares one value"}};
    world *w = make_world(FLOW_PLAN_ADAPTIVE, FORMATION_FIELD, 1);
    flow_query query;
    flow_folded result;
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_int_not_equal(flow_define_query(w->scene, &faults[i].def, &query), FLOW_OK);
        assert_non_null(strstr(flow_scene_error(w->scene)->message, faults[i].message));
    }
    MUST(w->scene, flow_define_query(w->scene, &(flow_query_def){.prefab = "later"}, &query));
    for (int fold = FLOW_FOLD_SUM; fold <= FLOW_FOLD_NEAREST + 1; fold++)
        assert_int_equal(flow_aggregate(w->scene, query, (flow_fold)fold, NULL, &result),
                         FLOW_ERROR_ARGUMENT);
    assert_int_equal(flow_aggregate(w->scene, 0, FLOW_FOLD_COUNT, NULL, &result),
                     FLOW_ERROR_ARGUMENT);
    for (int count = 0; count < 2; count++) {
        flow_prefab later;
        flow_entity entity;
        MUST(w->scene, flow_aggregate(w->scene, query, FLOW_FOLD_COUNT, NULL, &result));
        assert_int_equal(result.count, count);
        if (count) break;
        MUST(w->scene, flow_define_prefab(w->scene, &(flow_prefab_def){.name = "later"}, &later));
        MUST(w->scene, flow_spawn(w->scene, later, NULL, 0, &entity));
    }
    free_world(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_plan_finds_what_a_plain_loop_does),
        cmocka_unit_test(so_does_the_portable_path),
        cmocka_unit_test(raw_writes_and_spawns_in_a_pinned_table_are_seen),
        cmocka_unit_test(the_plan_follows_the_game),
        cmocka_unit_test(a_tick_that_asks_and_moves_does_not_sort_for_each_entity),
        cmocka_unit_test(faulty_queries_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
