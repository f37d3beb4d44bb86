/* The short cuts of searches against plain loops: a population that loops over itself, balls in
 * single precision, a search of a few members, and a question that everyone asks alike. */
#include "army_support.h"

#include "base/hash.h"
#include "scene/query/queries.h"

#include <stdio.h>

enum { MOST = 900 };

typedef struct world {
    flow_scene *scene;
    uint64_t seed;
    uint32_t count;
    flow_entity entities[MOST];
    flow_value at[MOST][3];
    int32_t teams[MOST];
} world;

static flow_prefab define(world *w, const char *name, flow_executor executor, const char *members) {
    char text[4096];
    int size = snprintf(text, sizeof text,
                        "{'flow': 1, 'name': '%s', 'properties': {'position': {'type': 'vec3'},"
                        "'team': {'type': 'int'}, 'seen': {'type': 'vec3'}, 'who': {'type': "
                        "'entity'}, 'own': {'type': 'entity'}}, %s}",
                        name, members);
    for (char *at = text; (at = strchr(at, '\''));) *at = '"';
    flow_graph *graph;
    flow_error error;
    flow_prefab prefab;
    if (flow_graph_compile(text, (size_t)size, NULL, &(flow_graph_options){.executor = executor},
                           &graph, &error) != FLOW_OK)
        fail_msg("%s", error.message);
    MUST(w->scene, flow_define_prefab(w->scene,
                                      &(flow_prefab_def){name, NULL, NULL, 0,
                                                         &(flow_behaviour){.graph = graph}, 1},
                                      &prefab));
    flow_graph_free(graph);
    return prefab;
}

static void put(world *w, uint32_t i, const char *property, const flow_value *value) {
    MUST(w->scene,
         flow_set(w->scene, w->entities[i], flow_find_property(w->scene, property), value));
}

static flow_value got(world *w, uint32_t i, const char *property, int word) {
    flow_value value[3];
    MUST(w->scene,
         flow_get(w->scene, w->entities[i], flow_find_property(w->scene, property), value));
    return value[word];
}

static void spawn(world *w, flow_prefab prefab, uint32_t count) {
    for (; count; count--, w->count++) {
        MUST(w->scene, flow_spawn(w->scene, prefab, NULL, 0, &w->entities[w->count]));
        w->teams[w->count] = (int32_t)roll_below(&w->seed, 2);
        put(w, w->count, "team", &(flow_value){.integer = w->teams[w->count]});
    }
}

static bool lives(const world *w, uint32_t i) { return flow_alive(w->scene, w->entities[i]); }

static void scatter(world *w, formation shape) {
    for (uint32_t i = 0; i < w->count; i++) {
        roll_position(&w->seed, shape, w->at[i]);
        if (lives(w, i)) put(w, i, "position", w->at[i]);
    }
}

static double apart(const world *w, uint32_t i, uint32_t j) {
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        double delta = w->at[i][axis].number - w->at[j][axis].number;
        square += delta * delta;
    }
    return square;
}

/* ---- Self-joins ------------------------------------------------------------------------------ */

enum { OTHERS, ALL, FRIENDS, IF_ON_TEAM_1, LOOPS };

static void check_pushes(world *w, int loop, double radius) {
    for (uint32_t member = 0; member < w->count; member++) {
        exact_sum wanted[3] = {0};
        if (!lives(w, member)) continue;
        for (uint32_t asker = 0; asker < w->count; asker++) {
            if (!(sqrt(apart(w, asker, member)) <= radius) || !lives(w, asker) ||
                (asker == member && loop != ALL) || (loop == IF_ON_TEAM_1 && !w->teams[asker]) ||
                (loop == FRIENDS && w->teams[asker] != w->teams[member]))
                continue;
            exact_add(&wanted[0], w->at[member][0].number - w->at[asker][0].number);
            exact_add(&wanted[1], 1 + w->teams[member] + 4 * w->teams[asker]);
            exact_add(&wanted[2], floor(w->at[asker][2].number));
        }
        for (int axis = 0; axis < 3; axis++)
            assert_true(got(w, member, "seen", axis).number == exact_total(&wanted[axis]));
    }
}

static void a_population_that_loops_over_itself_meets_each_pair_from_both_sides(void **state) {
    (void)state;
    static const char *const wheres[] = {"near.each ~= self", "true",
                                         "near.each ~= self and near.each.team == self.team",
                                         "near.each ~= self"};
    static const formation shapes[] = {FORMATION_FIELD, FORMATION_LATTICE, FORMATION_VOLUME,
                                       FORMATION_DIAGONAL};
    static const double radii[] = {1, 3, 0};
    for (uint32_t round = 0; round < LOOPS * COUNT_OF(shapes) * COUNT_OF(radii); round++) {
        static world w;
        int loop = (int)(round % LOOPS);
        formation shape = shapes[round / LOOPS % COUNT_OF(shapes)];
        double radius = radii[round / LOOPS / COUNT_OF(shapes)];
        w = (world){flow_scene_new(&(flow_scene_def){.threads = 1 + round % 3}), .seed = round};
        char members[2048];
        snprintf(members, sizeof members,
                 "'effects': {'push': {'type': 'vec3', 'combine': 'sum'}}, 'nodes': {"
                 "'look': {'type': 'tick', 'phase': 'effect', 'out': 'if'},"
                 "'if': {'type': 'branch', 'condition': {'expr': '%s'}, 'yes': 'near'},"
                 "'near': {'type': 'for_each', 'prefab': 'unit', 'radius': %g, 'where': {'expr': "
                 "'%s'}, 'body': 'push'},"
                 "'push': {'type': 'affect', 'effect': 'push', 'of': {'from': 'near.each'}, "
                 "'value': {'expr':"
                 " 'vec3(near.each.position.x - self.position.x, 1 + near.each.team + 4 * "
                 "self.team, floor(self.position.z))'}},"
                 "'act': {'type': 'tick', 'phase': 'update', 'out': 'note'},"
                 "'note': {'type': 'set', 'property': 'seen', 'value': {'expr': 'effects.push'}}}",
                 loop == IF_ON_TEAM_1 ? "self.team == 1" : "true", radius, wheres[loop]);
        spawn(&w, define(&w, "unit", round % 5 ? FLOW_BATCHED : FLOW_MACHINE_CODE, members), MOST);
        for (uint32_t frame = 0; frame < 4; frame++) {
            if (frame == 3) MUST(w.scene, flow_destroy(w.scene, w.entities[7]));
            scatter(&w, shape);
            MUST(w.scene, flow_update(w.scene, 1));
            if (frame >= 2) check_pushes(&w, loop, radius);
        }
        if (w.scene->avx2 && shape == FORMATION_FIELD && round % 5)
            assert_true(w.scene->queries->indexes->joins_itself);
        flow_scene_free(w.scene);
    }
}

/* ---- Against a stepped scan ------------------------------------------------------------------ */

enum { TWIN_COUNT = 330, TWIN_FRAMES = 4 };

/* Distances that are within a rounding of single precision of 1 and of 2, and zeros of both signs.
 * In the later kinds, the grid's extent leaves that precision very little. */
static void roll_close_call(uint64_t *seed, uint32_t kind, int32_t team, flow_value *at) {
    static const double hairs[] = {0, -0.0, 0x1p-48, -0x1p-48, 0x1p-30, -0x1p-24, 0x1p-21, 0.375};
    const uint32_t sizes[][3] = {{18, 1, 18}, {5, 1, 4}, {12, 2, 12}, {18, 1, 18}, {300, 1, 1}};
    for (int axis = 0; axis < 3; axis++) {
        double whole = roll_below(seed, sizes[kind][axis]);
        double hair = sizes[kind][axis] > 1 ? hairs[roll_below(seed, COUNT_OF(hairs))] : 0;
        at[axis].number = whole ? whole + hair : hair;
    }
    if (kind == 3) at[0].number += 1e7 * team;
}

enum { CLOSE_CALL_KINDS = 5 };

/* Returns whether the first ran by pairs, where it has machine code. Both must fail alike if the
 * budget ends. */
static bool play_twins(const char *members, uint32_t round, uint64_t budget) {
    static world twins[2];
    for (int i = 0; i < 2; i++) {
        flow_scene_def def = {.plan = i ? FLOW_PLAN_SCAN : FLOW_PLAN_GRID,
                              .threads = i ? 1 : 1 + round % 3,
                              .budget = budget};
        twins[i] = (world){flow_scene_new(&def), .seed = round};
        spawn(&twins[i], define(&twins[i], "unit", i ? FLOW_STEPPED : FLOW_MACHINE_CODE, members),
              TWIN_COUNT);
    }
    bool by_pairs = false;
    for (uint32_t frame = 0; frame < TWIN_FRAMES; frame++) {
        flow_status status[2];
        for (world *w = twins; w < twins + 2; w++) {
            if (frame == 2) MUST(w->scene, flow_destroy(w->scene, w->entities[7]));
            if (frame == 3)
                MUST(w->scene,
                     flow_set_enabled(w->scene, w->entities[9], flow_name_hash("unit"), false));
            for (uint32_t i = 0; i < w->count; i++) {
                roll_close_call(&w->seed, round % CLOSE_CALL_KINDS, w->teams[i], w->at[i]);
                if (lives(w, i)) put(w, i, "position", w->at[i]);
            }
            status[w - twins] = flow_update(w->scene, 0.5);
        }
        const flow_attachment *unit = twins->scene->tables.items[1]->attachments;
        if (!frame)
            by_pairs =
                !unit->code || (unit->searches->pairs && !unit->searches->index->joins_itself);
        assert_int_equal(status[0], status[1]);
        assert_true(budget || status[0] == FLOW_OK);
        for (uint32_t i = 0; i < TWIN_COUNT; i++) {
            if (!lives(twins, i)) continue;
            assert_true(got(twins, i, "who", 0).bits == got(twins + 1, i, "who", 0).bits);
            for (int k = 0; k < 3; k++)
                assert_true(got(twins, i, "seen", k).bits == got(twins + 1, i, "seen", k).bits);
        }
    }
    for (int i = 0; i < 2; i++) flow_scene_free(twins[i].scene);
    return by_pairs;
}

static void a_tick_that_runs_by_pairs_gives_what_its_rows_would(void **state) {
    (void)state;
    static const char *const loops[] = {
        "'prefab': 'unit', 'radius': 1, 'where': {'expr': 'n.each ~= self'}",
        "'behaviour': 'unit', 'radius': 2, 'where': {'expr': 'n.each.team == self.team'}",
        "'behaviour': 'unit', 'radius': 6, 'where': {'expr': 'n.each.team * 2 > self.team'}"};
    static const char *const pushes[] = {
        "'type': 'vec3', 'combine': 'sum'}",
        "snap(normalize(d.value), 1 / 65536)",
        "effects.push",
        "'type': 'vec3', 'combine': 'average'}",
        "normalize(d.value) * look.dt + self.seen / 64",
        "effects.push",
        "'type': 'number', 'combine': 'min'}",
        "1 / normalize(d.value).x + 1 / (d.value.z / length(d.value))",
        "vec3(effects.push, 0, 0)"};
    for (uint32_t round = 0; round < 3 * CLOSE_CALL_KINDS + 3; round++) {
        const char *const *push = pushes + 3 * (round / 3 % 3);
        char members[3000];
        snprintf(
            members, sizeof members,
            "'effects': {'push': {%s, 'bumps': {'type': 'int', 'combine': 'sum'},"
            "  'met': {'type': 'bool', 'combine': 'any'}}, 'nodes': {"
            "'look': {'type': 'tick', 'phase': 'effect', 'out': 'n'},"
            "'n': {'type': 'for_each', %s, 'body': 'd'},"
            "'d': {'type': 'let', 'value': {'expr': 'n.each.position - self.position'}, 'out': "
            "['push', 'if']},"
            "'push': {'type': 'affect', 'effect': 'push', 'of': {'from': 'n.each'}, 'value': "
            "{'expr': '%s'}},"
            "'if': {'type': 'branch', 'condition': {'expr': 'd.value.x > 0.2 or n.each == "
            "self.who'}, 'yes': 'bump', 'no': 'meet'},"
            "'bump': {'type': 'affect', 'effect': 'bumps', 'value': {'expr': '1 + 2 * n.each.team "
            "- 8 * self.team'}},"
            "'meet': {'type': 'affect', 'effect': 'met', 'of': {'from': 'n.each'}, 'value': "
            "{'expr': 'self.team == 1'}},"
            "'act': {'type': 'tick', 'phase': 'update', 'out': 'note'},"
            "'note': {'type': 'set', 'properties': {'who': {'expr': 'self'}, 'seen': {'expr': '%s "
            "+ vec3(0, effects.bumps + select(effects.met, 1000, 0), 0)'}}}}",
            push[0], loops[round % 3], push[1], push[2]);
        assert_true(play_twins(members, round, round < 3 * CLOSE_CALL_KINDS ? 0 : 1500));
    }
}

static void single_precision_never_decides_who_is_a_member(void **state) {
    (void)state;
    static const char *const wheres[] = {"%s.each ~= self", "%s.each.team ~= self.team"};
    for (uint32_t round = 0; round < 2 * CLOSE_CALL_KINDS; round++) {
        char members[3000], where[3][64];
        for (int i = 0; i < 3; i++)
            snprintf(where[i], sizeof where[i], wheres[round % 2],
                     (const char *[]){"a", "b", "c"}[i]);
        snprintf(
            members, sizeof members,
            "'effects': {'hits': {'type': 'number', 'combine': 'sum'}}, 'nodes': {"
            "'look': {'type': 'tick', 'phase': 'effect', 'out': 'a'},"
            "'a': {'type': 'for_each', 'prefab': 'unit', 'radius': {'expr': '1 + self.team'},"
            "  'where': {'expr': '%s'}, 'body': 'hit'},"
            "'hit': {'type': 'affect', 'effect': 'hits', 'of': {'from': 'a.each'}, 'value': 1},"
            "'b': {'type': 'count', 'prefab': 'unit', 'radius': 2, 'where': {'expr': '%s'},"
            "  'center': {'expr': 'self.position + vec3(0, self.seen.x %% 2, 0)'}},"
            "'c': {'type': 'nearest', 'prefab': 'unit', 'where': {'expr': '%s'},"
            "  'radius': {'expr': 'select(self.seen.x > 2, 1, 1 / 0)'}},"
            "'think': {'type': 'tick', 'out': 'name'},"
            "'name': {'type': 'set', 'properties': {'who': {'from': 'c.entity'},"
            "  'seen': {'expr': 'vec3(self.seen.x, b.value, c.value)'}}},"
            "'act': {'type': 'tick', 'phase': 'update', 'out': 'note'},"
            "'note': {'type': 'set', 'property': 'seen', 'value': {'expr': 'vec3(effects.hits, "
            "self.seen.y, self.seen.z)'}}}",
            where[0], where[1], where[2]);
        play_twins(members, round, 0);
    }
}

/* ---- A few members --------------------------------------------------------------------------- */

enum { ANY, FOES, NOT_OWN, AT_MOST, ON_TEAM_1, FILTERS };

static bool admits(const world *w, int filter, uint32_t asker, uint32_t post) {
    const bool holds[] = {true, w->teams[post] != w->teams[asker], post != asker % 3,
                          w->teams[post] <= w->teams[asker], w->teams[post] == 1};
    return lives(w, post) && holds[filter];
}

static void check_nearest(world *w, uint32_t posts, int filter, double radius) {
    for (uint32_t asker = posts; asker < w->count; asker++) {
        uint32_t count = 0, nearest = 0;
        for (uint32_t post = 0; post < posts; post++) {
            if (!admits(w, filter, asker, post) || !(sqrt(apart(w, asker, post)) <= radius))
                continue;
            if (!count++ || apart(w, asker, post) < apart(w, asker, nearest)) nearest = post;
        }
        assert_true(got(w, asker, "who", 0).entity == (count ? w->entities[nearest] : 0));
        assert_true(got(w, asker, "seen", 0).number == count);
        assert_true(got(w, asker, "seen", 1).number ==
                    (count ? sqrt(apart(w, asker, nearest)) : 0));
        assert_true(got(w, asker, "seen", 2).number == (count ? w->at[nearest][0].number : 0));
    }
}

static void a_few_members_are_found_as_a_plain_loop_finds_them(void **state) {
    (void)state;
    static const char *const wheres[] = {"true", "%s.each.team ~= self.team", "%s.each ~= self.own",
                                         "%s.each.team <= self.team", "%s.each.team == 1"};
    static const formation shapes[] = {FORMATION_LATTICE, FORMATION_VOLUME, FORMATION_ODD};
    for (uint32_t round = 0; round < FILTERS * COUNT_OF(shapes) * 8; round++) {
        static world w;
        int filter = (int)(round % FILTERS);
        bool bounded = round / FILTERS & 1;
        w = (world){flow_scene_new(NULL), .seed = round};
        char members[2048], first[64], second[64];
        snprintf(first, sizeof first, wheres[filter], "n");
        snprintf(second, sizeof second, wheres[filter], "c");
        const char *radius = bounded ? "5" : "1 / 0";
        snprintf(members, sizeof members,
                 "'nodes': {'look': {'type': 'tick', 'out': ['note', 'name']},"
                 "'n': {'type': 'nearest', 'behaviour': 'post', 'radius': {'expr': '%s'}, 'where': "
                 "{'expr': '%s'}},"
                 "'c': {'type': 'count', 'behaviour': 'post', 'radius': {'expr': '%s'}, 'where': "
                 "{'expr': '%s'}},"
                 "'note': {'type': 'set', 'property': 'seen', 'value': {'expr': 'vec3(c.value, "
                 "n.value, n.entity.position.x)'}},"
                 "'name': {'type': 'set', 'property': 'who', 'value': {'from': 'n.entity'}}}",
                 radius, first, radius, second);
        flow_prefab post = define(&w, "post", FLOW_BATCHED, "'nodes': {}"), tall;
        MUST(w.scene, flow_define_prefab(
                          w.scene, &(flow_prefab_def){.name = "tall", .extends = "post"}, &tall));
        uint32_t posts = 3 + roll_below(&w.seed, 44);
        while (w.count < posts) spawn(&w, roll(&w.seed) < 0.5 ? post : tall, 1);
        spawn(&w, define(&w, "walker", round / FILTERS & 2 ? FLOW_STEPPED : FLOW_BATCHED, members),
              300);
        for (uint32_t i = posts; i < w.count; i++)
            put(&w, i, "own", &(flow_value){.entity = w.entities[i % 3]});
        for (uint32_t frame = 0; frame < 2; frame++) {
            if (frame) MUST(w.scene, flow_destroy(w.scene, w.entities[1]));
            scatter(&w, shapes[round / FILTERS / 8]);
            MUST(w.scene, flow_update(w.scene, 1));
            check_nearest(&w, posts, filter, bounded ? 5 : INFINITY);
        }
        flow_scene_free(w.scene);
    }
}

/* ---- One question for all -------------------------------------------------------------------- */

/* The tick changes `seen`, so a sum of that differs from asker to asker. */
static void an_aggregate_that_all_ask_follows_every_change(void **state) {
    (void)state;
    enum { COUNT = 600 };
    static const char *const values[] = {"all.each.team", "all.each.team * 0.5", "all.each.seen.y"};
    for (uint32_t round = 0; round < COUNT_OF(values) * 4; round++) {
        static world w;
        uint32_t kind = round / 4;
        w = (world){flow_scene_new(&(flow_scene_def){.threads = 1 + (round & 1)}), .seed = round};
        char members[1024];
        snprintf(members, sizeof members,
                 "'nodes': {'look': {'type': 'tick', 'phase': 'update', 'out': 'note'},"
                 "'all': {'type': 'sum', 'prefab': 'unit', 'value': {'expr': '%s'}},"
                 "'note': {'type': 'set', 'property': 'seen', 'value': {'expr': 'vec3(all.value, "
                 "self.seen.y + 1, 0)'}}}",
                 values[kind]);
        spawn(&w, define(&w, "unit", round & 2 ? FLOW_STEPPED : FLOW_BATCHED, members), COUNT);
        for (uint32_t frame = 0; frame < 3; frame++) {
            double teams = 0;
            put(&w, frame, "team", &(flow_value){.integer = w.teams[frame] = 7});
            for (uint32_t i = 0; i < COUNT; i++) teams += w.teams[i];
            MUST(w.scene, flow_update(w.scene, 1));
            for (uint32_t i = 0; i < COUNT; i++) {
                const double wanted[] = {teams, teams / 2, frame * COUNT + i};
                assert_true(got(&w, i, "seen", 0).number == wanted[kind]);
            }
        }
        flow_scene_free(w.scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_population_that_loops_over_itself_meets_each_pair_from_both_sides),
        cmocka_unit_test(a_tick_that_runs_by_pairs_gives_what_its_rows_would),
        cmocka_unit_test(single_precision_never_decides_who_is_a_member),
        cmocka_unit_test(an_aggregate_that_all_ask_follows_every_change),
        cmocka_unit_test(a_few_members_are_found_as_a_plain_loop_finds_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
