/* Time scales where only C can look: threads, memory, and the pool of timers. */
#include "flow/timers.h"
#include "scene/timers/timers.h"
#include "stage.h"

enum { MANY = 3000 };

static flow_event ring;
static flow_entity crowd[MANY];

static void define_clock(void) {
    ring = stage_event("ring", FLOW_INT);
    stage_prefab("clock", IN_C(.name = "clock", HANDLERS(TELL("ring", "ring"))));
}

static double scale_of(size_t i) { return i % 700 < 300 ? 1 : (double)(i / 2 % 4) / 2; }

static flow_status note_dt(flow_scene *scene, flow_entity self, double dt, void *seen) {
    ((double *)seen)[flow_spawn_number(scene, self) - 1] += dt;
    return FLOW_OK;
}

static void ticks_on_threads_get_their_own_dt(void **state) {
    (void)state;
    static double seen[MANY];
    stage_renew((flow_scene_def){.threads = 3});
    flow_behaviour aging = GRAPH(
        "aging", "'properties': {'age': {'type': 'number'}}, 'nodes': {"
                 "'t': {'type': 'tick', 'phase': 'update', 'out': 's'},"
                 "'s': {'type': 'set', 'property': 'age', 'value': {'expr': 'self.age + t.dt'}}}");
    flow_behaviour_def noting = {.name = "noting"};
    noting.ticks[FLOW_PHASE_EFFECT] =
        (flow_tick_def){.each = note_dt, .user = seen, .parallel = true};
    OK(DEFINE(.name = "plain", BEHAVIOURS(aging)));
    OK(DEFINE(.name = "scaled", BEHAVIOURS(aging, {.def = &noting})));
    for (size_t i = 0; i < MANY; i++) crowd[i] = stage_spawn("scaled");
    for (size_t i = MANY; i--;) OK(flow_set_time_scale(stage, crowd[i], scale_of(i)));
    flow_entity plain = 0;
    for (size_t i = 0; i < MANY; i++) plain = stage_spawn("plain");
    stage_run(2, 0.5);
    assert_true(stage_get(plain, "age").number == 1);
    for (size_t i = 0; i < MANY; i++)
        assert_true(seen[i] == scale_of(i) && stage_get(crowd[i], "age").number == scale_of(i));
}

static void a_ticket_follows_its_timer_through_a_pause_and_a_smaller_pool(void **state) {
    (void)state;
    define_clock();
    flow_tickets *book = flow_tickets_new(stage);
    flow_entity paused = stage_spawn("clock");
    flow_ticket tickets[2];
    for (size_t i = 0; i < MANY; i++) {
        crowd[i] = stage_spawn("clock");
        for (int k = 0; k < 8; k++) OK(flow_every(stage, 1000, crowd[i], ring, &INT(0)));
    }
    for (size_t i = 0; i < 2; i++)
        OK(flow_ticket_start(book, 2, false, paused, ring, &INT(0), &tickets[i]));
    OK(flow_set_time_scale(stage, paused, 0));
    stage_run(3, 1);
    uint32_t capacity = stage->timers->pool.capacity;
    for (size_t i = 0; i < MANY; i++) OK(flow_destroy(stage, crowd[i]));
    stage_run(600, 1);
    assert_true(stage->timers->pool.capacity < capacity);
    assert_true(flow_ticket_pending(book, tickets[0]));
    OK(flow_ticket_cancel(book, tickets[0]));
    OK(flow_set_time_scale(stage, paused, 1));
    stage_run(1, 1);
    STORY("");
    stage_run(3, 1);
    STORY("ring1");
    assert_false(flow_ticket_pending(book, tickets[1]));
    flow_tickets_free(book);
}

static void scaled_timers_allocate_nothing_once_they_are_under_way(void **state) {
    (void)state;
    stage_prefab("p",
                 GRAPH("p", "'nodes': {'on': {'type': 'on', 'event': 'spawned', 'out': ['d', 't']},"
                            "'d': {'type': 'delay', 'seconds': 0.05, 'done': ['d', 'far.restart']},"
                            "'far': {'type': 'delay', 'seconds': 100},"
                            "'t': {'type': 'timer', 'seconds': 0.1}}"));
    for (size_t i = 0; i < 20; i++) crowd[i] = stage_spawn("p");
    size_t allocations = 0;
    for (size_t frame = 0; frame < 2000; frame++) {
        if (frame == 1000) allocations = stage_heap.allocations;
        OK(flow_set_time_scale(stage, crowd[frame % 20], (double)(frame / 20 % 4) / 2));
        stage_run(1, 0.05);
    }
    assert_int_equal(stage_heap.allocations, allocations);
}

static void an_update_that_finds_no_memory_for_a_scale_lets_no_time_pass(void **state) {
    (void)state;
    size_t failures = 0;
    for (size_t turn = 1; turn == failures + 1; turn++) {
        stage_renew((flow_scene_def){0});
        define_clock();
        flow_tickets *book = flow_tickets_new(stage);
        flow_entity slow = stage_spawn("clock");
        flow_ticket ticket = 0;
        OK(flow_after(stage, 1, slow, ring, &INT(0)));
        OK(flow_ticket_start(book, 1, false, slow, ring, &INT(0), &ticket));
        stage_heap.fail_at = stage_heap.allocations + turn;
        flow_status status = flow_set_time_scale(stage, slow, 0.5);
        if (status == FLOW_OK) status = flow_update(stage, 1);
        stage_heap.fail_at = 0;
        if (status != FLOW_OK) {
            failures++;
            assert_int_equal(status, FLOW_ERROR_MEMORY);
            assert_true(flow_time(stage) == 0);
            OK(flow_set_time_scale(stage, slow, 0.5));
            stage_run(1, 1);
        }
        stage_run(1, 0.5);
        STORY("");
        OK(flow_ticket_cancel(book, ticket));
        stage_run(1, 0.5);
        STORY("ring1");
        flow_tickets_free(book);
    }
    assert_true(failures >= 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(ticks_on_threads_get_their_own_dt),
        STAGE_TEST(a_ticket_follows_its_timer_through_a_pause_and_a_smaller_pool),
        STAGE_TEST(scaled_timers_allocate_nothing_once_they_are_under_way),
        STAGE_TEST(an_update_that_finds_no_memory_for_a_scale_lets_no_time_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
