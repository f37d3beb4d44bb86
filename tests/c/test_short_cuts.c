/* Short cuts through grids, the queue, timers, sparse ticks and transactions. Each test plays in
 * every executor, and gives a short cut the occasion to be noticed. */
#include "stage.h"

#include "base/hash.h"
#include "scene/storage/layout.h"
#include "scene/timers/timers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static flow_executor executor;

/* As stage_graph(), for the executor in hand. The caller frees it. */
static flow_graph *compile(const char *members) {
    char text[4096];
    int size = snprintf(text, sizeof text, "{'flow': 1, 'name': 'g', %s}", members);
    assert_in_range(size, 0, sizeof text - 1);
    for (char *at = text; (at = strchr(at, '\''));) *at = '"';
    flow_graph *graph = NULL;
    flow_error error;
    if (flow_graph_compile(text, (size_t)size, NULL, &(flow_graph_options){.executor = executor},
                           &graph, &error) != FLOW_OK)
        fail_msg("%s", error.message);
    return graph;
}

static void define_unit(const char *members) {
    flow_graph *graph = compile(members);
    stage_prefab("unit", (flow_behaviour){.graph = graph});
    flow_graph_free(graph);
}

/* ---- Grids ---------------------------------------------------------------------------------- */

enum { SIDE = 10, UNITS = SIDE * SIDE };

static void place(flow_entity unit, double x, double y, double z) {
    OK(flow_set(stage, unit, flow_find_property(stage, "position"),
                LIST(flow_value, NUMBER(x), NUMBER(y), NUMBER(z))));
}

static void form_square(flow_entity *units) {
    for (int x = 0; x < SIDE; x++)
        for (int z = 0; z < SIDE; z++) place(*units++ = stage_spawn("unit"), x, 0, z);
}

static void a_member_that_moves_to_minus_zero_is_found_there(void) {
    define_unit("'properties': {'position': {'type': 'vec3'}, 'seen': {'type': 'number'}},"
                "'events': {'flip': []}, 'nodes': {"
                "'on': {'type': 'on', 'event': 'flip', 'out': 'flip'},"
                "'flip': {'type': 'set', 'property': 'position',"
                "  'value': {'expr': 'self.position * vec3(1, -1, 1)'}},"
                "'own': {'type': 'nearest', 'prefab': 'unit', 'radius': 0.5},"
                "'tick': {'type': 'tick', 'out': 'see'},"
                "'see': {'type': 'set', 'property': 'seen', 'value': {'expr': '1 / "
                "own.entity.position.y'}}}");
    flow_entity units[UNITS];
    form_square(units);
    stage_run(1, 1);
    OK(flow_listen_change(stage, flow_find_property(stage, "position"), stage_tell, "moved", NULL));
    place(units[55], 5, -0.0, 5);
    stage_run(1, 1);
    assert_true(stage_get(units[55], "seen").number == -INFINITY);
    stage_send(units[66], "flip", 0);
    stage_run(1, 1);
    assert_true(stage_get(units[66], "seen").number == -INFINITY);
    STORY("");
}

static void a_tick_that_changes_only_teams_regroups_the_grid(void) {
    define_unit("'properties': {'position': {'type': 'vec3'}, 'team': {'type': 'int'},"
                "  'seen': {'type': 'int'}}, 'nodes': {"
                "'ones': {'type': 'count', 'prefab': 'unit', 'radius': 0.5,"
                "  'where': {'expr': 'ones.each.team == 1'}},"
                "'look': {'type': 'tick', 'out': 'see'},"
                "'see': {'type': 'set', 'property': 'seen', 'value': {'from': 'ones.value'}},"
                "'act': {'type': 'tick', 'phase': 'update', 'out': 'turn'},"
                "'turn': {'type': 'set', 'property': 'team', 'value': {'expr': '1 - self.team'}}}");
    flow_entity units[UNITS];
    form_square(units);
    for (int frame = 0; frame < 4; frame++) {
        stage_run(1, 1);
        for (int i = 0; i < UNITS; i++)
            assert_int_equal(stage_get(units[i], "seen").integer, frame % 2);
    }
}

/* The compiler never reads a register after the branch that set it, but the verifier allows it. */
static void a_blob_may_affect_what_only_some_rows_searched_for(void) {
    if (executor == FLOW_NATIVE) return;
    flow_graph *graph = compile(
        "'properties': {'position': {'type': 'vec3'}, 'keen': {'type': 'bool'},"
        "  'seen': {'type': 'int'}}, 'effects': {'hits': {'type': 'int', 'combine': 'sum'}},"
        "'nodes': {'own': {'type': 'nearest', 'prefab': 'unit', 'radius': 0.5},"
        "'think': {'type': 'tick', 'phase': 'effect', 'out': 'keen'},"
        "'keen': {'type': 'branch', 'condition': {'expr': 'self.keen'}, 'yes': 'hit'},"
        "'hit': {'type': 'affect', 'effect': 'hits', 'of': {'from': 'own.entity'}, 'value': 1}}");
    size_t size;
    const void *bytes = flow_graph_blob(graph, &size);
    flow_blob *blob = memcpy(test_malloc(size), bytes, size);
    flow_graph_free(graph);
    flow_span code =
        flow_blob_routines(blob)[blob->ticks[FLOW_PHASE_EFFECT].routine].bodies[FLOW_PLAIN].code;
    flow_instruction *at = (flow_instruction *)flow_blob_instructions(blob) + code.first;
    while (at->code != FLOW_OP_IF) at++;
    at->d--;
    assert_true(flow_is_call(at + at->d, FLOW_SERVICE_AFFECT));
    size_t skipped = offsetof(flow_blob_envelope, size);
    blob->envelope.checksum = flow_hash((char *)blob + skipped, size - skipped);
    OK(flow_graph_open(blob, size, &(flow_graph_options){.executor = executor}, &graph, NULL));
    test_free(blob);
    stage_prefab("unit", (flow_behaviour){.graph = graph});
    flow_graph_free(graph);
    flow_entity units[UNITS];
    form_square(units);
    /* As another graph's batch might leave it. */
    memset(stage->scratch, 0x7F, stage->scratch_size);
    stage_run(1, 1);
}

/* ---- Events --------------------------------------------------------------------------------- */

static flow_entity victim, heir;

static flow_status strike(flow_scene *scene, const flow_message *message, void *user) {
    stage_tell(scene, message, user);
    return flow_destroy(scene, victim);
}

static flow_status inherit(flow_scene *scene, const flow_message *message, void *user) {
    heir = stage_spawn("unit");
    for (int i = 0; i < 100; i++) stage_spawn("unit");
    return stage_tell(scene, message, user);
}

static void an_entity_dies_within_a_stretch_of_mixed_events(void) {
    define_unit("'properties': {'sum': {'type': 'int'}},"
                "'events': {'add': [{'name': 'n', 'type': 'int'}]}, 'nodes': {"
                "'on': {'type': 'on', 'event': 'add', 'out': ['add', 'say']},"
                "'add': {'type': 'set', 'property': 'sum', 'value': {'expr': 'self.sum + on.n'}},"
                "'say': {'type': 'log', 'message': 'add', 'args': {'n': {'from': 'on.n'}}}}");
    flow_event add = flow_find_event(stage, "add"), kill = stage_event("kill", 0),
               breed = stage_event("breed", 0), ping = stage_event("ping", 0);
    OK(flow_listen(stage, kill, strike, "kill", NULL));
    OK(flow_listen(stage, breed, inherit, "breed", NULL));
    OK(flow_listen(stage, ping, stage_tell, "ping", NULL));
    flow_entity other = stage_spawn("unit");
    victim = stage_spawn("unit");
    OK(flow_post(stage, other, ping, NULL));
    OK(flow_post(stage, victim, add, &INT(1)));
    OK(flow_post(stage, other, kill, NULL));
    OK(flow_post(stage, victim, add, &INT(2)));
    OK(flow_post(stage, other, breed, NULL));
    OK(flow_post(stage, victim, ping, NULL));
    OK(flow_post(stage, victim, add, &INT(4)));
    OK(flow_post(stage, other, add, &INT(8)));
    stage_run(1, 0);
    STORY("ping1 add n=1 kill1 breed1 add n=8");
    assert_int_equal((uint32_t)heir, (uint32_t)victim);
    assert_int_equal(stage_get(heir, "sum").integer, 0);
    assert_int_equal(stage_get(other, "sum").integer, 8);
}

/* Writes over the record in hand, and then moves the queue. */
static flow_status chatter(flow_scene *scene, const flow_message *message, void *user) {
    for (int i = 0; i < 300; i++)
        OK(flow_send(scene, message->self, flow_find_event(scene, "noise"), &INT(-1)));
    stage_say("%s=%d", (const char *)user, message->args[0].integer);
    return FLOW_OK;
}

static void queued_values_outlast_what_their_hearers_send(void) {
    define_unit("'properties': {'x': {'type': 'int'}}, 'events': {'go': [],"
                "  'lone': [{'name': 'n', 'type': 'int'}], 'tell': [{'name': 'n', 'type': 'int'}],"
                "  'noise': [{'name': 'n', 'type': 'int'}]}, 'nodes': {"
                "'go': {'type': 'on', 'event': 'go', 'out': 'first'},"
                "'first': {'type': 'send', 'event': 'lone', 'args': {'n': 5}},"
                "'lone': {'type': 'on', 'event': 'lone', 'out': ['second', 'say']},"
                "'second': {'type': 'send', 'event': 'tell', 'args': {'n': 7}},"
                "'say': {'type': 'log', 'message': 'lone', 'args': {'n': {'from': 'lone.n'}}},"
                "'any': {'type': 'on', 'event': 'tell', 'any': true, 'out': ['noise', 'echo']},"
                "'noise': {'type': 'send', 'event': 'noise', 'args': {'n': -1}},"
                "'echo': {'type': 'log', 'message': 'any', 'args': {'n': {'from': 'any.n'}}}}");
    for (int i = 0; i < 2; i++) {
        OK(flow_listen(stage, flow_find_event(stage, "tell"), chatter, "tell", NULL));
        OK(flow_listen_change(stage, flow_find_property(stage, "x"), chatter, "x", NULL));
    }
    flow_entity unit = stage_spawn("unit");
    stage_spawn("unit");
    stage_send(unit, "go", 0);
    STORY("lone n=5 any n=7 any n=7 tell=7 tell=7");
    stage_set(unit, "x", INT(9));
    stage_run(1, 0);
    STORY("x=9 x=9");
}

/* ---- Timers --------------------------------------------------------------------------------- */

static flow_status count_up(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene;
    assert_int_equal(message->args->integer, (*(int32_t *)user)++);
    return FLOW_OK;
}

/* Three groups are open whenever the pool moves. */
static void timers_join_their_groups_while_the_pool_grows(void) {
    enum { EACH = 3000 };
    define_unit("'events': {'arm': [{'name': 'n', 'type': 'int'}],"
                "  'rang': [{'name': 'n', 'type': 'int'}]}, 'nodes': {"
                "'on': {'type': 'on', 'event': 'arm', 'out': 'wait'},"
                "'wait': {'type': 'delay', 'seconds': {'expr': '1 + on.n // 3000'},"
                "  'args': {'n': {'from': 'on.n'}}, 'done': 'ring'},"
                "'ring': {'type': 'send', 'event': 'rang', 'args': {'n': {'from': 'wait.n'}}}}");
    int32_t rung = 0;
    OK(flow_listen(stage, flow_find_event(stage, "rang"), count_up, &rung, NULL));
    for (int i = 0; i < EACH; i++)
        for (int k = 0; k < 3; k++) stage_send(stage_spawn("unit"), "arm", k * EACH + i);
    for (int k = 1; k <= 3; k++) {
        stage_run(1, 1);
        assert_int_equal(rung, k * EACH);
    }
    assert_int_equal(stage->timers->count, 0);
}

/* ---- Sparse ticks --------------------------------------------------------------------------- */

static flow_entity rows[200];

static flow_status meddle(flow_scene *scene, const flow_call *call, void *user) {
    (void)user;
    int row = (int)flow_spawn_number(scene, call->self) - 1;
    stage_say("%d", row);
    if (row == 3) {
        static const int switches[][2] = {{1, true},   {4, true},  {5, false},
                                          {70, false}, {71, true}, {130, true}};
        for (size_t i = 0; i < sizeof switches / sizeof *switches; i++)
            OK(flow_set_enabled(scene, rows[switches[i][0]], stage_name("g"), switches[i][1]));
    }
    if (row == 7) {
        for (int i = 0; i < 5000; i++) stage_spawn("unit");
        OK(flow_set_enabled(scene, rows[8], stage_name("g"), true));
    }
    if (row == 9) return flow_fail(scene, "no");
    if (row == 196)
        OK(flow_listen_change(scene, flow_find_property(scene, "visits"), stage_tell, "#", NULL));
    return FLOW_OK;
}

static void the_rows_of_a_sparse_tick_switch_spawn_and_listen(void) {
    static const int on[] = {3, 5, 7, 9, 11, 63, 64, 70, 196, 197, 199};
    define_unit(
        "'properties': {'visits': {'type': 'int'}}, 'functions': {'meddle': {}}, 'nodes': {"
        "'tick': {'type': 'tick', 'out': ['visit', 'meddle']},"
        "'visit': {'type': 'set', 'property': 'visits', 'value': {'expr': 'self.visits + 1'}},"
        "'meddle': {'type': 'call', 'name': 'meddle'}}");
    OK(flow_bind(stage, "meddle", meddle, NULL));
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        OK(flow_set_enabled(stage, rows[i] = stage_spawn("unit"), stage_name("g"), false));
    for (size_t i = 0; i < sizeof on / sizeof *on; i++)
        OK(flow_set_enabled(stage, rows[on[i]], stage_name("g"), true));
    assert_int_not_equal(flow_update(stage, 1), FLOW_OK);
    STORY("3 4 7 8 9 11 63 64 71 130 196 197 199 #198 #200");
    assert_int_equal(stage_get(rows[8], "visits").integer, 1);
}

/* ---- Transactions --------------------------------------------------------------------------- */

#define TRADER(more)                                                                               \
    "'properties': {" more "'open': {'type': 'bool'}, 'at': {'type': 'vec3'},"                     \
    "  'left': {'type': 'int', 'default': 3}}, 'events': {'go': [{'name': 'n', 'type': 'int'}]},"  \
    "'checks': {'owes': {'property': 'left', 'at_least': 0}}, 'nodes': {"                          \
    "'on': {'type': 'on', 'event': 'go', 'out': 'ask'},"                                           \
    "'ask': {'type': 'request', 'checks': ['owes'], 'accepted': 'yes', 'rejected': 'no', "         \
    "'steps': ["                                                                                   \
    "  {'property': 'at', 'expect': {'expr': 'self.at'}, 'add': [1, 2, 3]},"                       \
    "  {'property': 'open', 'expect': {'expr': 'self.open'}, 'set': {'expr': 'not self.open'}},"   \
    "  {'property': 'at', 'add': [1, 2, 3]}, {'property': 'left', 'add': {'expr': '-on.n'}}]},"    \
    "'yes': {'type': 'log', 'message': 'yes'}, 'no': {'type': 'log', 'message': 'no'}}"

static flow_status tell_move(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene, (void)user;
    stage_say("%g>%g", message->args[5].number, message->args[2].number);
    return FLOW_OK;
}

static void assert_trader(flow_entity trader, int trades) {
    flow_value at[3];
    OK(flow_get(stage, trader, flow_find_property(stage, "at"), at));
    for (int axis = 0; axis < 3; axis++) assert_true(at[axis].number == 2 * trades * (axis + 1));
    assert_int_equal(stage_get(trader, "open").boolean, trades % 2);
}

static void bools_and_vectors_are_traded_watched_and_reloaded(void) {
    flow_graph *old = compile(TRADER("")), *edited = compile(TRADER("'a': {'type': 'vec3'},"));
    stage_prefab("unit", (flow_behaviour){.graph = old});
    flow_entity before = stage_spawn("unit"), trader = stage_spawn("unit"),
                after = stage_spawn("unit");
    stage_send(trader, "go", 4);
    stage_send(trader, "go", 1);
    stage_send(trader, "go", 1);
    stage_run(1, 0);
    STORY("no yes no");
    assert_trader(trader, 1);

    OK(flow_listen_change(stage, flow_find_property(stage, "at"), tell_move, NULL, NULL));
    OK(flow_listen_change(stage, flow_find_property(stage, "open"), stage_tell, "open", NULL));
    stage_send(trader, "go", 4);
    stage_send(trader, "go", 1);
    stage_run(1, 0);
    STORY("no 6>12 open2 yes");

    /* Enough prefabs to move the lists of each property's columns. */
    for (char name[] = "a"; *name < 'k'; ++*name) OK(DEFINE(.name = name, .extends = "unit"));
    stage_send(trader, "go", 1);
    stage_run(1, 0);
    STORY("12>18 open2 yes");

    stage_send(trader, "go", 1);
    stage_send(trader, "go", 0);
    OK(flow_reload(stage, old, edited, stage_tell_dropped, NULL));
    stage_run(1, 0);
    STORY("no 18>24 open2 yes");
    assert_trader(trader, 4);
    assert_trader(before, 0);
    assert_trader(after, 0);
    flow_graph_free(old);
    flow_graph_free(edited);
}

/* ---- Fused operations ----------------------------------------------------------------------- */

static double times(double a, double b) {
    volatile double product = a * b;
    return product;
}

static void fused_chains_round_as_their_operations_do(void) {
#define SET(name, value)                                                                           \
    "'" name "': {'type': 'set', 'property': '" name "', 'value': {'expr': '" value "'}},"
#define N(name) "'" name "': {'type': 'number'},"
    /* clang-format off */
    flow_graph *graph = compile(
        "'properties': {" N("a") N("b") N("c") N("sum") N("swapped") N("less") N("mixed") N("near")
            N("shared") N("twice") N("taken") N("looped") N("snapped") N("unit") "'on': {'type': 'bool'}}, 'nodes': {"
        SET("sum", "self.a + self.b * self.c")
        SET("swapped", "self.a * self.b + self.c")
        SET("less", "self.b - self.a * self.c")
        SET("mixed", "lerp(self.a, self.b, self.c)")
        SET("near", "self.b + (self.c - self.a) * self.b")
        SET("shared", "self.a + self.c * self.c")
        SET("twice", "self.b - self.c * self.c")
        SET("snapped", "snap(self.a - self.b, 0.25)")
        SET("unit", "normalize(vec3(self.a, self.b, 0)).x")
        SET("a", "self.c")
        SET("taken", "self.b + square.value")
        SET("looped", "self.looped + other.value - self.looped * self.c")
        "'square': {'type': 'let', 'value': {'expr': 'self.a * self.a'}},"
        "'other': {'type': 'let', 'value': {'expr': 'self.b * self.b'}},"
        "'if': {'type': 'branch', 'condition': {'expr': 'self.on'}, 'yes': 'taken'},"
        "'loop': {'type': 'repeat', 'count': 3, 'body': 'looped'},"
        "'late': {'type': 'tick', 'phase': 'update', 'out': ['other', 'loop']},"
        "'tick': {'type': 'tick', 'out': ['sum', 'swapped', 'less', 'mixed', 'near', 'shared',"
        "  'twice', 'snapped', 'unit', 'square', 'a', 'if']}}");
    /* clang-format on */
    bool used[FLOW_CODE_COUNT] = {0};
    for (uint32_t i = 0; i < graph->blob->instructions.count; i++)
        used[flow_blob_instructions(graph->blob)[i].code] = true;
    assert_true(used[FLOW_OP_ADD_MUL_N] && used[FLOW_OP_SUB_MUL_N] && used[FLOW_OP_LERP_N] &&
                used[FLOW_OP_SNAP_N] && used[FLOW_OP_SHARE_N]);
    stage_prefab("unit", (flow_behaviour){.graph = graph});
    flow_graph_free(graph);

    static const double values[] = {0.1, -1.0 / 3, 1 + 0x1p-30, -1, -0.0, 1e200, 1e-170};
    enum { KINDS = sizeof values / sizeof *values, CASES = KINDS * KINDS * KINDS };
    flow_entity units[CASES];
    for (int i = 0; i < CASES; i++) {
        stage_set(units[i] = stage_spawn("unit"), "a", NUMBER(values[i % KINDS]));
        stage_set(units[i], "b", NUMBER(values[i / KINDS % KINDS]));
        stage_set(units[i], "c", NUMBER(values[i / KINDS / KINDS]));
        stage_set(units[i], "on", INT(i % 2));
    }
    stage_run(1, 1);
    for (int i = 0; i < CASES; i++) {
        double a = values[i % KINDS], b = values[i / KINDS % KINDS], c = values[i / KINDS / KINDS];
        double looped = 0, length = sqrt(times(a, a) + times(b, b));
        for (int k = 0; k < 3; k++) looped = looped + times(b, b) - times(looped, c);
        const struct {
            const char *name;
            double value;
        } wanted[] = {{"sum", a + times(b, c)},
                      {"swapped", times(a, b) + c},
                      {"less", b - times(a, c)},
                      {"mixed", a + times(b - a, c)},
                      {"near", b + times(c - a, b)},
                      {"shared", a + times(c, c)},
                      {"twice", b - times(c, c)},
                      {"snapped", floor((a - b) / 0.25 + 0.5) * 0.25},
                      {"unit", length > 0 ? a / length : 0},
                      {"taken", i % 2 ? b + times(a, a) : 0},
                      {"looped", looped}};
        for (size_t k = 0; k < sizeof wanted / sizeof *wanted; k++) {
            flow_value got = stage_get(units[i], wanted[k].name);
            if (isnan(got.number) ? !isnan(wanted[k].value)
                                  : got.bits != NUMBER(wanted[k].value).bits)
                fail_msg("%s of %a, %a and %a is %a", wanted[k].name, a, b, c, got.number);
        }
    }
}

typedef struct play {
    void (*run)(void);
} play;

static void in_every_executor(void **state) {
    for (executor = 0; executor <= FLOW_NATIVE; executor++) {
        stage_renew((flow_scene_def){0});
        ((const play *)*state)->run();
    }
}

#define PLAY(test)                                                                                 \
    {                                                                                              \
#test, in_every_executor, stage_open, stage_close, &(play) { test }                        \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAY(a_member_that_moves_to_minus_zero_is_found_there),
        PLAY(a_tick_that_changes_only_teams_regroups_the_grid),
        PLAY(a_blob_may_affect_what_only_some_rows_searched_for),
        PLAY(an_entity_dies_within_a_stretch_of_mixed_events),
        PLAY(queued_values_outlast_what_their_hearers_send),
        PLAY(timers_join_their_groups_while_the_pool_grows),
        PLAY(the_rows_of_a_sparse_tick_switch_spawn_and_listen),
        PLAY(bools_and_vectors_are_traded_watched_and_reloaded),
        PLAY(fused_chains_round_as_their_operations_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
