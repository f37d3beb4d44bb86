/* Prefabs, entities, properties and managers. */
#include "scene/storage/layout.h"
#include "scene/timers/timers.h"
#include "stage.h"

#include <math.h>
#include <stdio.h>

#define HEALTH(x) FIELD("health", FLOW_INT, INT(x))

static void a_prefab_value_wins_then_the_first_default(void **state) {
    (void)state;
    flow_behaviour first = IN_C(.name = "first", PROPERTIES(HEALTH(1)));
    flow_behaviour second = IN_C(.name = "second", PROPERTIES(HEALTH(2)));
    OK(DEFINE(.name = "plain", BEHAVIOURS(first, second)));
    OK(DEFINE(.name = "set", PROPERTIES(HEALTH(3)), BEHAVIOURS(first, second)));
    assert_int_equal(stage_get(stage_spawn("plain"), "health").integer, 1);
    assert_int_equal(stage_get(stage_spawn("set"), "health").integer, 3);
    flow_entity entity = 0;
    flow_override own = {flow_find_property(stage, "health"), {INT(4)}};
    OK(flow_spawn(stage, 2, &own, 1, &entity));
    assert_int_equal(stage_get(entity, "health").integer, 4);
}

static void a_guess_takes_the_declared_type_if_it_is_exact(void **state) {
    (void)state;
    flow_field_def guess = {"health", FLOW_NUMBER, {NUMBER(7)}, .guessed = true};
    OK(DEFINE(.name = "a", BEHAVIOURS(IN_C(.name = "guesses", PROPERTIES(guess)),
                                      IN_C(.name = "knows", PROPERTIES(HEALTH(0))))));
    assert_int_equal(stage_get(stage_spawn("a"), "health").integer, 7);
    guess.value[0].number = 7.5;
    REFUSED(
        DEFINE(.name = "b", PROPERTIES(guess)), FLOW_ERROR_CLASH,
        "prefab \"b\": property \"health\" is a number here, but an int in behaviour \"guesses\"");
}

static void a_refused_prefab_declares_nothing(void **state) {
    (void)state;
    stage_event("hit", FLOW_INT);
    REFUSED(DEFINE(.name = "a",
                   BEHAVIOURS(GRAPH("x", "'properties': {'mana': {'type': 'int'}}, 'nodes': {},"
                                         "'events': {'cast': [], 'hit': []}"))),
            FLOW_ERROR_CLASH, "event \"hit\" has the values () here, but (value: int) elsewhere");
    assert_int_equal(flow_find_property(stage, "mana"), 0);
    assert_int_equal(flow_find_event(stage, "cast"), 0);
    assert_int_equal(flow_find_prefab(stage, "a"), 0);
    OK(DEFINE(.name = "a", PROPERTIES(FIELD("mana", FLOW_NUMBER, NUMBER(1)))));
}

static void faulty_definitions_say_what_is_wrong(void **state) {
    (void)state;
    flow_behaviour plain = IN_C(.name = "plain");
    OK(DEFINE(.name = "a"));
    REFUSED(DEFINE(.name = "a"), FLOW_ERROR_CLASH, "defined already");
    REFUSED(DEFINE(.name = ""), FLOW_ERROR_ARGUMENT, "no name");
    REFUSED(DEFINE(.name = "b", .extends = "z"), FLOW_ERROR_UNKNOWN, "extends \"z\"");
    REFUSED(DEFINE(.name = "b", BEHAVIOURS(plain, plain)), FLOW_ERROR_CLASH, "two behaviours");
    REFUSED(DEFINE(.name = "b", BEHAVIOURS({0})), FLOW_ERROR_ARGUMENT, "behaviour 1 needs");
    REFUSED(DEFINE(.name = "b", PROPERTIES({.name = "x"})), FLOW_ERROR_ARGUMENT, "no valid type");
    REFUSED(DEFINE(.name = "b", PROPERTIES(FIELD("plain.x", FLOW_INT, INT(1))), BEHAVIOURS(plain)),
            FLOW_ERROR_UNKNOWN, "variable \"plain.x\"");
    REFUSED(DEFINE(.name = "b", BEHAVIOURS(IN_C(.name = "deaf", HANDLERS(TELL("boo", ""))))),
            FLOW_ERROR_UNKNOWN, "behaviour \"deaf\": it handles the event \"boo\"");
}

static void an_extending_prefab_inherits_replaces_and_is_counted(void **state) {
    (void)state;
    OK(DEFINE(.name = "unit", PROPERTIES(HEALTH(5), FIELD("b.rage", FLOW_INT, INT(2))),
              BEHAVIOURS(IN_C(.name = "a", HANDLERS(TELL("spawned", "a"))),
                         IN_C(.name = "b", VARIABLES(FIELD("rage", FLOW_INT, INT(1))),
                              HANDLERS(TELL("spawned", "b"))))));
    OK(DEFINE(.name = "rock"));
    OK(DEFINE(.name = "boss", .extends = "unit",
              BEHAVIOURS(IN_C(.name = "c", HANDLERS(TELL("spawned", "c"))),
                         IN_C(.name = "a", HANDLERS(TELL("spawned", "A"))))));
    flow_entity boss = stage_spawn("boss");
    stage_spawn("unit");
    stage_spawn("rock");
    STORY("A1 b1 c1 a2 b2");
    assert_int_equal(stage_get(boss, "health").integer, 5);
    assert_int_equal(stage_get(boss, "b.rage").integer, 2);
    assert_int_equal(flow_count(stage, flow_find_prefab(stage, "unit")), 2);
    assert_int_equal(flow_count(stage, flow_find_prefab(stage, "boss")), 1);
    assert_int_equal(flow_count(stage, 0), 3);
    assert_int_equal(flow_list(stage, stage_name("b"), 0, NULL, 0), 2);
}

static void a_graph_reads_prefabs_defined_before_and_long_after_it(void **state) {
    (void)state;
    OK(DEFINE(.name = "early", PROPERTIES(HEALTH(-1))));
    flow_entity early = stage_spawn("early");
    stage_prefab("spy",
                 GRAPH("spy", "'properties': {'health': {'type': 'int', 'own': false}},"
                              "'events': {'look': [{'name': 'at', 'type': 'entity'}]},"
                              "'nodes': {'on': {'type': 'on', 'event': 'look', 'out': 'say'},"
                              "'say': {'type': 'log', 'message': 'sees',"
                              "        'args': {'h': {'expr': 'on.at.health'}}}}"));
    flow_entity spy = stage_spawn("spy");
    char name[16];
    for (int i = 0; i < 40; i++) {
        snprintf(name, sizeof name, "p%d", i);
        OK(DEFINE(.name = name, PROPERTIES(HEALTH(i))));
    }
    stage_send(spy, "look", (int32_t)early);
    stage_send(spy, "look", (int32_t)stage_spawn("p39"));
    stage_send(spy, "look", (int32_t)spy);
    STORY("sees h=-1 sees h=39 sees h=0");
}

static void a_stale_handle_never_reaches_another_entity(void **state) {
    (void)state;
    OK(DEFINE(.name = "a", PROPERTIES(HEALTH(1))));
    flow_entity first = stage_spawn("a"), entity = first;
    flow_value value;
    /* More lives than a slot has generations. */
    for (int life = 0; life < 70000; life++) {
        flow_entity previous = entity;
        OK(flow_destroy(stage, entity));
        OK(flow_update(stage, 0));
        entity = stage_spawn("a");
        assert_false(flow_alive(stage, previous) || flow_alive(stage, first));
        assert_true(flow_alive(stage, entity) && entity >> 53 == 0);
    }
    REFUSED(flow_get(stage, first, 1, &value), FLOW_ERROR_DEAD, "\"health\": entity 1 is dead");
    REFUSED(flow_set(stage, UINT64_MAX, 1, &value), FLOW_ERROR_DEAD, "is dead");
    assert_int_equal(flow_spawn_number(stage, entity), 70001);
}

static flow_status say_rows(flow_scene *scene, const flow_rows *rows, void *user) {
    (void)scene, (void)user;
    stage_say("(");
    for (uint32_t i = 0; i < rows->count; i++) stage_say("%d", (int)rows->spawn_numbers[i]);
    stage_say(")");
    return FLOW_OK;
}

static void dead_rows_are_skipped_then_swap_removed_in_order_of_death(void **state) {
    (void)state;
    stage_prefab("a", IN_C(.name = "b"));
    flow_entity all[7];
    for (int i = 1; i < 7; i++) all[i] = stage_spawn("a");
    OK(flow_destroy(stage, all[2]));
    OK(flow_destroy(stage, all[1]));
    OK(flow_destroy(stage, all[6]));
    OK(flow_set_enabled(stage, all[4], stage_name("b"), false));
    OK(flow_each(stage, stage_name("b"), say_rows, NULL));
    STORY("( 3 ) ( 5 )");
    stage_run(1, 0);
    OK(flow_each(stage, 0, say_rows, NULL));
    STORY("( 5 4 3 )");
}

static flow_status flood(flow_scene *scene, const flow_rows *rows, void *user) {
    int *depth = user;
    int32_t *health = flow_rows_column(scene, rows, 1, 0);
    if (++*depth == 1) {
        for (int i = 0; i < 50; i++) stage_set(stage_spawn("a"), "health", INT(i));
        OK(flow_each(scene, 0, flood, depth));
    }
    for (int i = 0; *depth == 2 && i < 200; i++) stage_spawn("a");
    for (uint32_t i = 0; i < rows->count; i++) {
        health[i] += 1000;
        assert_int_equal(stage_get(rows->entities[i], "health").integer, health[i]);
    }
    return FLOW_OK;
}

static void raw_columns_hold_whatever_a_callback_spawns(void **state) {
    (void)state;
    OK(DEFINE(.name = "a", PROPERTIES(HEALTH(7))));
    stage_spawn("a");
    int depth = 0;
    OK(flow_each(stage, 0, flood, &depth));
    flow_entity all[251];
    assert_int_equal(flow_list(stage, 0, 1, all, 251), 251);
    for (int i = 0; i < 251; i++)
        assert_int_equal(stage_get(all[i], "health").integer, i == 0    ? 2007
                                                              : i <= 50 ? 999 + i
                                                                        : 7);
}

static void a_name_points_at_an_entity_until_it_dies(void **state) {
    (void)state;
    OK(DEFINE(.name = "a"));
    flow_entity entity = stage_spawn("a");
    flow_name name = stage_name("door");
    assert_string_equal(flow_name_text(stage, name), "door");
    OK(flow_set_name(stage, entity, name));
    assert_int_equal(flow_find_entity(stage, name), entity);
    OK(flow_destroy(stage, entity));
    stage_spawn("a");
    assert_int_equal(flow_find_entity(stage, name), 0);
}

/* The states were worked out from the manual's description, in Lua. */
static void random_streams_follow_from_the_seed_and_the_spawn_number(void **state) {
    (void)state;
    stage_renew((flow_scene_def){.seed = 7});
    OK(DEFINE(.name = "a"));
    flow_entity first = stage_spawn("a"), second = stage_spawn("a");
    double a, b, c;
    OK(flow_random(stage, second, &c));
    OK(flow_random(stage, first, &a));
    OK(flow_random(stage, first, &b));
    assert_true(a * 0x1p32 == 1483783965 && b * 0x1p32 == 3186893396 && c * 0x1p32 == 3570267202);
}

static void the_checksum_sees_properties_and_nothing_else(void **state) {
    (void)state;
    stage_prefab("a", IN_C(.name = "b", PROPERTIES(FIELD("x", FLOW_NUMBER, NUMBER(0))),
                           VARIABLES(HEALTH(0))));
    flow_entity first = stage_spawn("a"), second = stage_spawn("a");
    stage_set(first, "x", NUMBER(NAN));
    uint64_t checksum = flow_checksum(stage);
    stage_set(first, "x", NUMBER(-NAN));
    stage_set(second, "x", NUMBER(-0.0));
    stage_set(second, "b.health", INT(1));
    assert_int_equal(flow_checksum(stage), checksum);
    stage_set(first, "x", NUMBER(0));
    stage_set(second, "x", NUMBER(NAN));
    assert_int_not_equal(flow_checksum(stage), checksum);
}

static void an_idle_trap_takes_at_most_96_bytes(void **state) {
    (void)state;
    flow_graph *trap = NULL;
    OK(flow_graph_load("tests/scene/trap.flow", NULL, &trap, NULL));
    flow_prefab prefab = stage_prefab("trap", (flow_behaviour){.graph = trap});
    flow_graph_free(trap);
    for (size_t count = 1; count <= 100000; count++) {
        OK(flow_spawn(stage, prefab, NULL, 0, NULL));
        if (count >= 10000) assert_in_range(stage_heap.bytes, 0, 96 * count);
    }
}

/* The counts are set at each limit, which would otherwise take gigabytes to reach. */
static void each_limit_is_a_clear_refusal_that_changes_nothing(void **state) {
    (void)state;
    flow_event ring = stage_event("ring", 0);
    OK(DEFINE(.name = "a"));
    flow_entity entity = stage_spawn("a");
    const struct flow_scene before = *stage;
    stage->world.slot_count = FLOW_MAX_ENTITIES + 1;
    REFUSED(flow_spawn(stage, 1, NULL, 0, NULL), FLOW_ERROR_LIMIT, "67108863 entities");
    stage->world.slot_count = before.world.slot_count;
    stage->tables.count = FLOW_MAX_PREFABS + 1;
    REFUSED(DEFINE(.name = "b"), FLOW_ERROR_LIMIT, "16383 prefabs");
    stage->tables.count = before.tables.count;
    stage->posted.count = FLOW_MAX_RECORD_WORDS - 1;
    REFUSED(flow_post(stage, entity, ring, NULL), FLOW_ERROR_LIMIT, "67108864 words");
    stage->posted.count = 0;
    stage->timers->count = FLOW_MAX_TIMERS;
    REFUSED(flow_after(stage, 1, entity, ring, NULL), FLOW_ERROR_LIMIT, "16777216 timers");
    stage->timers->count = 0;
    OK(flow_listen(stage, ring, stage_tell, "ring", NULL));
    stage_run(1, 2);
    assert_int_equal(flow_count(stage, 0), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_prefab_value_wins_then_the_first_default),
        STAGE_TEST(a_guess_takes_the_declared_type_if_it_is_exact),
        STAGE_TEST(a_refused_prefab_declares_nothing),
        STAGE_TEST(faulty_definitions_say_what_is_wrong),
        STAGE_TEST(an_extending_prefab_inherits_replaces_and_is_counted),
        STAGE_TEST(a_graph_reads_prefabs_defined_before_and_long_after_it),
        STAGE_TEST(a_stale_handle_never_reaches_another_entity),
        STAGE_TEST(dead_rows_are_skipped_then_swap_removed_in_order_of_death),
        STAGE_TEST(raw_columns_hold_whatever_a_callback_spawns),
        STAGE_TEST(a_name_points_at_an_entity_until_it_dies),
        STAGE_TEST(random_streams_follow_from_the_seed_and_the_spawn_number),
        STAGE_TEST(the_checksum_sees_properties_and_nothing_else),
        STAGE_TEST(an_idle_trap_takes_at_most_96_bytes),
        STAGE_TEST(each_limit_is_a_clear_refusal_that_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
