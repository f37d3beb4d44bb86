/* Linked code that spans several routines, behaviours or prefabs. Each game is played stepped and
 * as machine code, and the host must see the same things in the same order. */
#include "base/cpu.h"
#include "base/hash.h"
#include "scene/storage/table.h"
#include "scene/ticks/runs.h"
#include "scene/transactions/transactions.h"
#include "stage.h"

#include <math.h>
#include <stdio.h>

enum { MOST = 5000 };

static struct {
    flow_entity entities[MOST];
    size_t count, calls;
    uint64_t seen;
} game;

static void see(uint64_t word) { game.seen = flow_mix(game.seen + word); }

static void spawn_many(const char *prefab, size_t count) {
    while (count--) game.entities[game.count++] = stage_spawn(prefab);
}

static void see_all(const char *property) {
    for (size_t i = 0; i < game.count; i++)
        if (flow_alive(stage, game.entities[i])) see(stage_get(game.entities[i], property).bits);
}

static void post(flow_entity entity, const char *event, flow_value value) {
    OK(flow_post(stage, entity, flow_find_event(stage, event), &value));
}

static const flow_table *table_of(const char *prefab) {
    return stage->tables.items[flow_find_prefab(stage, prefab)];
}

/* `play` returns whether the code that it is about was there. */
static void compare(bool (*play)(void)) {
    if (!flow_cpu_has_avx2()) skip();
    uint64_t results[2];
    for (int linked = 0; linked < 2; linked++) {
        memset(&game, 0, sizeof game);
        stage_renew((flow_scene_def){0});
        stage_executor = linked ? FLOW_DEFAULT_EXECUTOR : FLOW_STEPPED;
        assert_int_equal(play(), linked);
        see(flow_checksum(stage));
        results[linked] = game.seen;
    }
    assert_int_equal(results[0], results[1]);
}

#define COMPARED(name)                                                                             \
    static bool play_##name(void);                                                                 \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        compare(play_##name);                                                                      \
    }                                                                                              \
    static bool play_##name(void)

/* ---- Ticks ---------------------------------------------------------------------------------- */

static flow_status look_around(flow_scene *scene, const flow_call *call, void *user) {
    (void)user;
    see(call->self);
    see_all("x");
    see_all("y");
    flow_entity other = game.entities[(call->self * 7 + game.calls) % game.count];
    if (++game.calls % 5 || !flow_alive(scene, other)) return FLOW_OK;
    return game.calls % 2 ? flow_destroy(scene, other)
                          : flow_set_enabled(scene, other, stage_name("actor"), false);
}

COMPARED(a_tween_that_ends_sees_earlier_rows_stepped_and_later_ones_not) {
    OK(flow_bind(stage, "look", look_around, NULL));
    stage_prefab(
        "actor",
        GRAPH("actor",
              "'properties': {'x': {'type': 'number'}, 'y': {'type': 'number'}}, "
              "'functions': {'look': {}}, 'events': {'cue': [{'name': 'n', 'type': 'int'}]}, "
              "'nodes': {'cue': {'type': 'on', 'event': 'cue', 'out': 'walk'}, "
              "'walk': {'type': 'tween', 'seconds': {'expr': 'random_range(1, 3)'}, 'end': 5, "
              "'step': 'move', 'done': ['look', 'fade']}, "
              "'move': {'type': 'set', 'property': 'x', 'value': {'from': 'walk.value'}}, "
              "'fade': {'type': 'tween', 'seconds': {'expr': 'random_range(1, 2)'}, 'end': 1, "
              "'step': 'dim', 'done': 'look'}, "
              "'dim': {'type': 'set', 'property': 'y', 'value': {'from': 'fade.value'}}, "
              "'look': {'type': 'call', 'name': 'look'}}"));
    spawn_many("actor", 700);
    for (size_t i = 0; i < game.count; i++)
        if (i % 5) post(game.entities[i], "cue", INT(0));
    stage_run(40, 0.1);
    assert_in_range(game.calls, 500, 2 * game.count);
    return table_of("actor")->attachments->ticks[FLOW_PHASE_TICK].part_count == 2;
}

static flow_status hear_of_end(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene, (void)user;
    see(message->source);
    return FLOW_OK;
}

#define TWEEN(name, seconds, property, done)                                                       \
    "'" name "': {'type': 'tween', 'seconds': {'expr': '" seconds "'}, 'end': 5, 'step': '" name   \
    "_set', 'done': " done "}, '" name "_set': {'type': 'set', 'property': '" property             \
    "', 'value': {'expr': 'self." property " * 0.5 + " name ".value'}}, "

/* `a` and `b` only send, but `c` starts `d`, which with no length calls the host in a still frame.
 */
COMPARED(tweens_that_only_send_keep_their_order_and_step_once) {
    OK(flow_bind(stage, "look", look_around, NULL));
    stage_prefab(
        "actor",
        GRAPH("actor",
              "'properties': {'x': {'type': 'number'}, 'y': {'type': 'number'}}, 'functions': "
              "{'look': {}}, 'events': {'cue': [{'name': 'n', 'type': 'int'}], 'over': []}, "
              "'nodes': {'cue': {'type': 'on', 'event': 'cue', 'out': ['a', 'b', 'c']}, " TWEEN(
                  "a", "random_range(1, 3)", "x", "['over', 'b']")
                  TWEEN("b", "random_range(1, 3)", "x", "'over'") TWEEN("c", "random_range(0, 3)",
                                                                        "y", "'d'")
                      TWEEN("d", "0", "y", "'look'") "'over': {'type': 'send', 'event': 'over'}, "
                                                     "'look': {'type': 'call', 'name': 'look'}}"));
    OK(flow_listen(stage, flow_find_event(stage, "over"), hear_of_end, NULL, NULL));
    spawn_many("actor", 1500);
    for (size_t frame = 0; frame < 90; frame++) {
        for (size_t i = frame; frame < 8 && i < game.count; i += 9)
            post(game.entities[i], "cue", INT(0));
        stage_run(1, frame % 7 ? 0.05 : 0);
    }
    const flow_ticker *ticker = &table_of("actor")->attachments->ticks[FLOW_PHASE_TICK];
    return ticker->part_count == 4 && !ticker->parts[0].sees && !ticker->parts[1].sees &&
           ticker->parts[2].sees && ticker->parts[3].sees;
}

COMPARED(vectors_convert_between_seconds_and_the_clock_exactly) {
    stage_prefab("gun",
                 GRAPH("gun",
                       "'properties': {'x': {'type': 'number'}, 'y': {'type': 'number'}}, "
                       "'nodes': {'tick': {'type': 'tick', 'out': ['wait', 'left']}, "
                       "'wait': {'type': 'cooldown', 'seconds': {'expr': 'self.x'}}, 'left': "
                       "{'type': 'set', 'property': 'y', 'value': {'from': 'wait.remaining'}}}"));
    const double odd[] = {0, -1, NAN, INFINITY, 1e300, 0.5 / FLOW_CLOCK_RATE};
    spawn_many("gun", 400);
    for (size_t i = 0; i < game.count; i++) {
        double units =
            ldexp(i % 3 ? 1 + (double)(flow_mix(i) >> 12) * 0x1p-52 : 1.5, (int)(i % 64));
        stage_set(
            game.entities[i], "x",
            (flow_value){.number = i < FLOW_COUNT_OF(odd) ? odd[i] : units / FLOW_CLOCK_RATE});
    }
    for (size_t frame = 0; frame < 4; frame++) {
        stage_run(1, 3.3);
        see_all("y");
    }
    return table_of("gun")->attachments->code;
}

COMPARED(a_run_passes_over_idle_rows_but_not_over_those_that_are_off_or_dead) {
    stage_prefab("mill",
                 GRAPH("mill",
                       "'properties': {'x': {'type': 'number'}}, 'events': {'rest': [{'name': "
                       "'n', 'type': 'int'}]}, 'nodes': {'rest': {'type': 'on', 'event': 'rest', "
                       "'out': 'tick.stop'}, 'tick': {'type': 'tick', 'out': 'turn'}, 'turn': "
                       "{'type': 'set', 'property': 'x', 'value': {'expr': 'self.x + 1'}}}"));
    spawn_many("mill", 700);
    stage_run(2, 0.1);
    for (size_t i = 0; i < game.count; i += 3) post(game.entities[i], "rest", INT(0));
    OK(flow_set_enabled(stage, game.entities[200], stage_name("mill"), false));
    OK(flow_destroy(stage, game.entities[400]));
    stage_run(2, 0.1);
    for (size_t i = 0; i < game.count; i++)
        if (i != 400)
            assert_true(stage_get(game.entities[i], "x").number == (i % 3 && i != 200 ? 4 : 2));
    const flow_attachment *mill = table_of("mill")->attachments;
    uint32_t first = 0, end;
    return flow_next_run(mill, FLOW_PHASE_TICK, 699, &first, &end) && first == 1 && end == 192;
}

#define SETS(property, expression)                                                                 \
    "'properties': {'x': {'type': 'number', 'default': 1}, 'v': {'type': 'number'}}, 'nodes': "    \
    "{'tick': {'type': 'tick', 'out': 'set'}, 'set': {'type': 'set', 'property': '" property       \
    "', 'value': {'expr': '" expression "'}}}"

COMPARED(fused_ticks_run_in_their_order_and_leave_out_no_row) {
    OK(DEFINE("ball", BEHAVIOURS(GRAPH("pull", SETS("v", "self.v + 2")),
                                 GRAPH("move", SETS("x", "self.x * self.v")),
                                 GRAPH("drag", SETS("v", "self.v - 1")))));
    spawn_many("ball", 1027);
    stage_run(3, 0.1);
    for (size_t i = 0; i < game.count; i++)
        assert_true(stage_get(game.entities[i], "x").number == 2 * 3 * 4);
    OK(flow_set_enabled(stage, game.entities[600], stage_name("move"), false));
    stage_run(1, 0.1);
    assert_true(stage_get(game.entities[600], "x").number == 24);
    assert_true(stage_get(game.entities[601], "x").number == 24 * 5);
    return table_of("ball")->joint.fused_count == 3;
}

COMPARED(cells_that_a_loop_carries_may_change_places) {
    stage_prefab(
        "pair",
        GRAPH("pair",
              "'properties': {'a': {'type': 'int', 'default': 1}, 'b': {'type': 'int'}, "
              "'n': {'type': 'int'}}, 'nodes': {'tick': {'type': 'tick', 'out': 'each'}, "
              "'each': {'type': 'repeat', 'count': {'expr': 'self.n'}, 'body': 'was'}, "
              "'was': {'type': 'let', 'value': {'expr': 'self.a'}, 'out': ['sum', 'last']}, "
              "'sum': {'type': 'set', 'property': 'a', 'value': {'expr': 'self.a + self.b'}}, "
              "'last': {'type': 'set', 'property': 'b', 'value': {'from': 'was.value'}}}"));
    const int32_t fibonacci[] = {0, 1, 1, 2, 3, 5, 8, 13};
    spawn_many("pair", FLOW_COUNT_OF(fibonacci));
    for (size_t i = 0; i < game.count; i++) stage_set(game.entities[i], "n", INT(i));
    stage_run(1, 0.1);
    for (size_t i = 0; i < game.count; i++)
        assert_int_equal(stage_get(game.entities[i], "b").integer, fibonacci[i]);
    return table_of("pair")->attachments->code;
}

/* ---- Other entities' cells ------------------------------------------------------------------ */

static void define_post(const char *name, double z) {
    OK(DEFINE(name, PROPERTIES({.name = "at",
                                .type = FLOW_VEC3,
                                .value = {{.number = 1}, {.number = 2}, {.number = z}}})));
}

COMPARED(lanes_fetch_from_one_prefab_from_several_and_from_nobody) {
    define_post("post", 3);
    stage_prefab("walker",
                 GRAPH("walker",
                       "'properties': {'goal': {'type': 'entity'}, 'sum': {'type': 'number'}, "
                       "'at': {'type': 'vec3', 'own': false}}, 'nodes': {'tick': {'type': 'tick', "
                       "'out': 'add'}, 'add': {'type': 'set', 'property': 'sum', 'value': "
                       "{'expr': 'dot(self.goal.at, vec3(100, 10, 1))'}}}"));
    spawn_many("walker", 400);
    flow_entity posts[] = {stage_spawn("post"), stage_spawn("post"), stage_spawn("post")};
    stage_run(1, 0.1);
    define_post("flag", 7);
    OK(flow_destroy(stage, posts[1]));
    const flow_entity goals[] = {posts[0], posts[2], stage_spawn("flag"),
                                 posts[1], 0,        game.entities[0]};
    const double sums[] = {123, 123, 127, 0, 0, 0};
    for (size_t run = 1; run <= 8; run *= 2) {
        for (size_t i = 0; i < game.count; i++)
            stage_set(game.entities[i], "goal", (flow_value){.entity = goals[i / run % 6]});
        stage_run(1, 0.1);
        for (size_t i = 0; i < game.count; i++)
            assert_true(stage_get(game.entities[i], "sum").number == sums[i / run % 6]);
    }
    return table_of("walker")->attachments->code;
}

/* ---- Mixed records -------------------------------------------------------------------------- */

static flow_status hear(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene, (void)user;
    see(message->source);
    see(stage_get(message->source, "total").bits);
    return FLOW_OK;
}

static flow_status meddle(flow_scene *scene, const flow_call *call, void *user) {
    (void)user;
    see(call->self);
    see(stage_get(call->self, "total").bits);
    switch (++game.calls) {
    case 40: return flow_destroy(scene, call->self + 1);
    case 150: return flow_listen(scene, flow_find_event(scene, "scale"), hear, NULL, NULL);
    case 300: return flow_set_enabled(scene, game.entities[9], stage_name("second"), false);
    default: return FLOW_OK;
    }
}

#define SUMS                                                                                       \
    "'properties': {'total': {'type': 'int'}}, 'functions': {'meddle': {}}, 'events': {'add': "    \
    "[{'name': 'n', 'type': 'int'}], 'scale': [{'name': 'n', 'type': 'int'}]}, 'nodes': {"

COMPARED(a_dispatcher_gives_way_to_listeners_switches_and_deaths) {
    OK(flow_bind(stage, "meddle", meddle, NULL));
    flow_behaviour first =
        GRAPH("first", SUMS "'add': {'type': 'on', 'event': 'add', 'out': ['plus', 'meddle']}, "
                            "'plus': {'type': 'set', 'property': 'total', 'value': {'expr': "
                            "'self.total + add.n'}}, 'meddle': {'type': 'call', 'name': 'meddle'}, "
                            "'scale': {'type': 'on', 'event': 'scale', 'out': 'times'}, "
                            "'times': {'type': 'set', 'property': 'total', 'value': {'expr': "
                            "'self.total * 3 % 1000'}}}");
    flow_behaviour second =
        GRAPH("second", SUMS "'add': {'type': 'on', 'event': 'add', 'out': 'less'}, 'less': "
                             "{'type': 'set', 'property': 'total', 'value': {'expr': "
                             "'500 - self.total'}}}");
    OK(DEFINE("both", BEHAVIOURS(first, second)));
    stage_prefab("other", first);
    spawn_many("both", 60);
    spawn_many("other", 3);
    for (uint64_t i = 1; i <= 1000; i++) {
        post(game.entities[flow_mix(i) % game.count], flow_mix(i) >> 40 & 1 ? "add" : "scale",
             INT(i));
        if (i % 250 == 0) stage_run(1, 0.1);
    }
    assert_in_range(game.calls, 400, 600);
    return table_of("both")->joint.outside;
}

/* ---- Requests ------------------------------------------------------------------------------- */

/* The earliest spawned of those who ask gets the prize, whichever bytes their numbers differ in. */
COMPARED(requests_are_admitted_in_the_order_of_spawning_and_all_answered) {
    stage_prefab(
        "bidder",
        GRAPH(
            "bidder",
            "'properties': {'holder': {'type': 'entity'}, 'score': {'type': 'int'}}, 'events': "
            "{'bid': [{'name': 'for', 'type': 'entity'}]}, 'nodes': {'bid': {'type': 'on', "
            "'event': 'bid', 'out': 'ask'}, 'ask': {'type': 'request', 'accepted': 'won', "
            "'rejected': 'lost', 'steps': [{'of': {'from': 'bid.for'}, 'property': 'holder', "
            "'expect': {'expr': 'nil'}, 'set': {'expr': 'self'}}]}, "
            "'won': {'type': 'set', 'property': 'score', 'value': {'expr': 'self.score + 1000'}}, "
            "'lost': {'type': 'set', 'property': 'score', 'value': {'expr': 'self.score + 1'}}}"));
    for (int bits = 0; bits < 50; bits++) {
        stage->spawn_count += ((uint64_t)3 << bits) / 2;
        spawn_many("bidder", 1);
    }
    for (size_t i = game.count; i--;)
        for (size_t prize = 0; prize <= i; prize++)
            post(game.entities[i], "bid", (flow_value){.entity = game.entities[prize]});
    stage_run(1, 0.1);
    for (size_t i = 0; i < game.count; i++) {
        assert_int_equal(stage_get(game.entities[i], "holder").entity, game.entities[i]);
        assert_int_equal(stage_get(game.entities[i], "score").integer, 1000 + i);
    }
    return table_of("bidder")->joint.queued;
}

/* Ten nodes, which take two functions. Those of odd numbers also need a `spot`. */
static flow_graph *payer(void) {
    char text[8000];
    int size = sprintf(
        text, "'properties': {'gold': {'type': 'int'}, 'most': {'type': 'int', 'default': 20}, "
              "'paid': {'type': 'int'}, 'spot': {'type': 'vec3', 'own': false}}, 'checks': "
              "{'fits': {'property': 'gold', 'at_most': 'most'}}, 'events': {");
    for (int i = 0; i < 10; i++)
        size +=
            sprintf(text + size, "%s'pay%d': [{'name': 'to', 'type': 'entity'}]", i ? "," : "", i);
    size += sprintf(text + size, "}, 'nodes': {");
    for (int i = 0; i < 10; i++) {
        size +=
            sprintf(text + size,
                    "'on%d': {'type': 'on', 'event': 'pay%d', 'out': 'ask%d'}, 'ask%d': {'type': "
                    "'request', 'checks': ['fits'], 'accepted': 'tally', 'steps': [{'property': "
                    "'gold', 'expect': {'expr': 'self.gold'}, 'set': {'expr': 'self.gold - 1'}}, "
                    "{'of': {'from': 'on%d.to'}, 'property': 'gold', 'add': %d}",
                    i, i, i, i, i, i);
        if (i % 2)
            size +=
                sprintf(text + size,
                        ", {'of': {'from': 'on%d.to'}, 'property': 'spot', 'add': [1, 2, 3]}", i);
        size += sprintf(text + size, "]}, ");
    }
    sprintf(text + size,
            "'tally': {'type': 'set', 'property': 'paid', 'value': {'expr': 'self.paid + 1'}}}");
    return stage_graph("payer", text);
}

/* `gold` has two owners and then three, rows fall out of order, and some rounds are short. */
COMPARED(requests_reach_any_prefab_and_undo_what_they_wrote) {
    enum { EACH = 60 };
    stage_prefab("payer", (flow_behaviour){.graph = payer()});
    OK(DEFINE(.name = "jar", PROPERTIES(FIELD("gold", FLOW_INT, INT(INT32_MAX - 30)),
                                        FIELD("spot", FLOW_VEC3, NUMBER(0)))));
    OK(DEFINE(.name = "rock"));
    spawn_many("payer", EACH);
    spawn_many("jar", EACH);
    spawn_many("rock", 4);
    for (uint64_t frame = 0, draw = 0; frame < 12; frame++) {
        if (frame == 4) OK(flow_destroy(stage, game.entities[EACH + 9]));
        if (frame == 6) OK(flow_destroy(stage, game.entities[EACH - 3]));
        if (frame == 8) {
            OK(DEFINE(.name = "box", PROPERTIES(FIELD("most", FLOW_INT, INT(9)),
                                                FIELD("gold", FLOW_INT, INT(0)))));
            spawn_many("box", EACH);
        }
        for (int i = 0; i < (frame % 3 == 2 ? 5 : 300); i++) {
            char event[] = {'p', 'a', 'y', (char)('0' + flow_mix(++draw) % 10), 0};
            flow_value to = {.entity = game.entities[flow_mix(++draw) % game.count]};
            post(game.entities[flow_mix(++draw) % EACH], event, to);
        }
        stage_run(1, 0.1);
        see(flow_checksum(stage));
    }
    assert_in_range(stage_get(game.entities[0], "paid").integer, 2, 12);
    return table_of("payer")->requests[9].plan->linked;
}

/* ---- Scouting ------------------------------------------------------------------------------- */

COMPARED(due_timers_may_lead_to_the_dead_and_to_handles_that_never_were) {
    stage_prefab("link",
                 GRAPH("link",
                       "'properties': {'next': {'type': 'entity'}, 'heard': {'type': 'int'}}, "
                       "'events': {'pass': []}, 'nodes': {'born': {'type': 'on', 'event': "
                       "'spawned', 'out': ['same', 'own']}, 'same': {'type': 'delay', "
                       "'seconds': 0.5, 'done': 'tell'}, 'own': {'type': 'delay', 'seconds': "
                       "{'expr': 'random()'}, 'done': 'tell'}, 'tell': {'type': 'send', "
                       "'event': 'pass', 'to': {'expr': 'self.next'}}, 'pass': {'type': 'on', "
                       "'event': 'pass', 'out': 'count'}, 'count': {'type': 'set', "
                       "'property': 'heard', 'value': {'expr': 'self.heard + 1'}}}"));
    spawn_many("link", MOST);
    for (size_t i = 0; i + 1 < MOST; i++)
        stage_set(game.entities[i], "next",
                  (flow_value){.entity = i % 4 ? game.entities[i + 1] : flow_mix(i) >> 12});
    for (size_t i = 2; i < MOST; i += 4) OK(flow_destroy(stage, game.entities[i]));
    stage_run(11, 0.1);
    for (size_t i = 1; i < MOST; i++)
        if (i % 4 != 2)
            assert_int_equal(stage_get(game.entities[i], "heard").integer, i % 4 ? 0 : 2);
    return table_of("link")->attachments->code;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_tween_that_ends_sees_earlier_rows_stepped_and_later_ones_not),
        STAGE_TEST(tweens_that_only_send_keep_their_order_and_step_once),
        STAGE_TEST(vectors_convert_between_seconds_and_the_clock_exactly),
        STAGE_TEST(a_run_passes_over_idle_rows_but_not_over_those_that_are_off_or_dead),
        STAGE_TEST(fused_ticks_run_in_their_order_and_leave_out_no_row),
        STAGE_TEST(cells_that_a_loop_carries_may_change_places),
        STAGE_TEST(lanes_fetch_from_one_prefab_from_several_and_from_nobody),
        STAGE_TEST(a_dispatcher_gives_way_to_listeners_switches_and_deaths),
        STAGE_TEST(requests_are_admitted_in_the_order_of_spawning_and_all_answered),
        STAGE_TEST(requests_reach_any_prefab_and_undo_what_they_wrote),
        STAGE_TEST(due_timers_may_lead_to_the_dead_and_to_handles_that_never_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
