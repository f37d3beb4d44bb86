/* Memory follows what is alive. */
#include "stage.h"

#include <stdlib.h>

enum { KB = 1024, SLOT_BYTES = 16 /* 9, and room to grow */ };

static flow_status count_ring(flow_scene *scene, const flow_message *message, void *user) {
    int *rings = user;
    assert_int_equal(message->args->integer, flow_spawn_number(scene, message->self));
    ++*rings;
    return FLOW_OK;
}

static flow_event define_bell(int *rings) {
    flow_event ring = stage_event("ring", FLOW_INT);
    OK(DEFINE(.name = "bell", PROPERTIES(FIELD("position", FLOW_VEC3, NUMBER(0)),
                                         FIELD("size", FLOW_NUMBER, NUMBER(0)))));
    OK(flow_listen(stage, ring, count_ring, rings, NULL));
    return ring;
}

static flow_entity spawn_bell(flow_event ring, double seconds) {
    flow_entity bell = stage_spawn("bell");
    OK(flow_after(stage, seconds, bell, ring, &INT(flow_spawn_number(stage, bell))));
    return bell;
}

/* Timers that start together share a group, which one survivor must not keep whole. */
static void the_timers_of_the_dead_do_not_pile_up(void **state) {
    (void)state;
    int rings = 0;
    flow_event ring = define_bell(&rings);
    size_t before = stage_heap.bytes;
    for (int frame = 0; frame < 1000; frame++) {
        for (int i = 0; i < 200; i++) {
            flow_entity bell = spawn_bell(ring, frame % 2 ? 3600 : 20);
            if (i % 40 != 39) OK(flow_destroy(stage, bell));
        }
        stage_run(1, 0.01);
    }
    /* Whole groups would take 5 MB. */
    assert_in_range(stage_heap.bytes - before, 0, 2500 * KB);
    stage_run(1, 30);
    assert_int_equal(rings, 2500);
    stage_run(1, 3600);
    assert_int_equal(rings, 5000);
}

static void a_population_that_collapses_leaves_only_its_slots(void **state) {
    (void)state;
    enum { MANY = 50000, KEPT = 1000 };
    int rings = 0;
    flow_event ring = define_bell(&rings), other = stage_event("other", 0);
    flow_entity *bells = calloc(MANY, sizeof *bells);
    size_t before = stage_heap.bytes;
    for (int i = 0; i < MANY; i++) {
        bells[i] = spawn_bell(ring, 100);
        stage_set(bells[i], "size", NUMBER(i));
        OK(flow_cancel(stage, bells[i], other));
        OK(flow_set_name(stage, bells[i], (flow_name)i + 1));
    }
    stage_run(1, 1);
    for (int i = 0; i < MANY; i++)
        if (i % KEPT) OK(flow_destroy(stage, bells[i]));
    stage_run(1, 1);
    assert_in_range(stage_heap.bytes - before, 0, MANY * SLOT_BYTES + 64 * KB);
    for (int i = 0; i < MANY; i += KEPT) {
        assert_true(stage_get(bells[i], "size").number == i);
        assert_int_equal(flow_find_entity(stage, (flow_name)i + 1), bells[i]);
    }
    spawn_bell(ring, 1);
    stage_run(1, 100);
    assert_int_equal(rings, MANY / KEPT + 1);
    free(bells);
}

static void a_population_that_comes_in_waves_keeps_its_memory(void **state) {
    (void)state;
    enum { WAVE = 3000 };
    int rings = 0;
    flow_entity bells[WAVE];
    size_t allocations = 0;
    define_bell(&rings);
    for (int wave = 0; wave < 20; wave++) {
        if (wave == 2) allocations = stage_heap.allocations;
        for (int i = 0; i < WAVE; i++) bells[i] = stage_spawn("bell");
        for (int i = 0; i < WAVE; i++) OK(flow_destroy(stage, bells[i]));
        stage_run(1, 1);
    }
    assert_int_equal(stage_heap.allocations, allocations);
}

/* Timers that come unevenly leave most of each group's room unused. */
static void a_steady_stream_of_timers_allocates_nothing(void **state) {
    (void)state;
    enum { MANY = 20, UPDATES = 3000, DELAY = 192 /* updates */ };
    int rings = 0;
    flow_event ring = define_bell(&rings);
    flow_entity bell = stage_spawn("bell");
    size_t allocations = 0;
    for (int update = 0; update < UPDATES; update++) {
        if (update == UPDATES / 3) allocations = stage_heap.allocations;
        for (int i = 0; i < (update % 2 ? 1 : MANY); i++)
            OK(flow_after(stage, DELAY / 64.0, bell, ring, &INT(flow_spawn_number(stage, bell))));
        stage_run(1, 1 / 64.0);
    }
    assert_int_equal(stage_heap.allocations, allocations);
    assert_int_equal(rings, (MANY + 1) * (UPDATES - DELAY) / 2 + MANY);
}

/* The lulls have a sixth of the timers, and last for longer than the scene's patience. */
static void timers_and_cancels_that_ebb_and_flow_allocate_nothing(void **state) {
    (void)state;
    enum { BELLS = 1500, TIDE = 600 /* updates */, BUSY = 48 };
    int rings = 0;
    flow_event ring = define_bell(&rings), other = stage_event("other", 0);
    flow_entity bells[BELLS];
    for (int i = 0; i < BELLS; i++) bells[i] = stage_spawn("bell");
    size_t allocations = 0;
    for (int update = 0; update < 5 * TIDE; update++) {
        if (update == TIDE + TIDE / 2) allocations = stage_heap.allocations;
        flow_entity bell = bells[update % BELLS];
        for (int i = 0; i < (update / TIDE % 2 ? BUSY / 6 : BUSY); i++)
            OK(flow_after(stage, 1, bell, ring, &INT(flow_spawn_number(stage, bell))));
        OK(flow_cancel(stage, bell, other));
        stage_run(1, 1 / 64.0);
    }
    assert_int_equal(stage_heap.allocations, allocations);
    assert_int_equal(rings, (3 * TIDE - 63) * BUSY + 2 * TIDE * BUSY / 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(the_timers_of_the_dead_do_not_pile_up),
        STAGE_TEST(a_population_that_collapses_leaves_only_its_slots),
        STAGE_TEST(a_population_that_comes_in_waves_keeps_its_memory),
        STAGE_TEST(a_steady_stream_of_timers_allocates_nothing),
        STAGE_TEST(timers_and_cancels_that_ebb_and_flow_allocate_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
