/* Each validator accepts a healthy scene, and names what was broken in it. */
#include "stage.h"

#include "scene/query/queries.h"
#include "scene/query/validate.h"
#include "scene/storage/validate.h"
#include "scene/timers/timers.h"
#include "scene/timers/validate.h"

/* Sets `place` to `wrong`, expects the validator to say `words`, and mends it. */
#define BREAK(validator, place, wrong, words)                                                      \
    do {                                                                                           \
        unsigned char was[sizeof(place)];                                                          \
        assert_null(validator(stage));                                                             \
        memcpy(was, &(place), sizeof was);                                                         \
        (place) = (wrong);                                                                         \
        const char *fault = validator(stage);                                                      \
        memcpy(&(place), was, sizeof was);                                                         \
        assert_non_null(fault);                                                                    \
        assert_non_null(strstr(fault, words));                                                     \
    } while (0)

static flow_table *make_crowd(void) {
    stage_renew((flow_scene_def){.plan = FLOW_PLAN_GRID});
    flow_graph *graph = stage_graph(
        "crowd", "'properties': {'position': {'type': 'vec3'}, 'near': {'type': 'int'}}, 'nodes': {"
                 "'born': {'type': 'on', 'event': 'spawned', 'out': ['soon', 'late']},"
                 "'soon': {'type': 'delay', 'seconds': 5, 'done': 'note'},"
                 "'late': {'type': 'delay', 'seconds': 500, 'done': 'note'},"
                 "'tick': {'type': 'tick', 'out': 'note'},"
                 "'others': {'type': 'count', 'prefab': 'crowd', 'radius': 3},"
                 "'note': {'type': 'set', 'property': 'near', 'value': {'from': 'others.count'}}}");
    flow_prefab prefab = stage_prefab("crowd", (flow_behaviour){.graph = graph});
    for (int i = 0; i < 100; i++) {
        flow_override place = {flow_find_property(stage, "position"), {{.number = i}}};
        OK(flow_spawn(stage, prefab, &place, 1, NULL));
    }
    stage_run(2, 0.1);
    return stage->tables.items[prefab];
}

static void broken_tables_and_slots_are_named(void **state) {
    (void)state;
    flow_table *table = make_crowd();
    flow_bitset *ticking = &table->attachments[0].ticks[FLOW_PHASE_TICK].rows;
    BREAK(flow_storage_fault, table->living, 99, "miscounts");
    BREAK(flow_storage_fault, table->pins, 1, "pinned");
    BREAK(flow_storage_fault, stage->world.slots[7].row, 50, "points elsewhere");
    BREAK(flow_storage_fault, stage->free_slot, 7, "free slots");
    BREAK(flow_storage_fault, ticking->count, 3, "its count");
    BREAK(flow_storage_fault, ticking->summary[0], 1, "its summary");
    BREAK(flow_storage_fault, ticking->words[1], UINT64_MAX, "dead or switched off");
}

static void broken_timers_are_named(void **state) {
    (void)state;
    make_crowd();
    flow_timers *timers = stage->timers;
    uint32_t *bucket = timers->wheel;
    while (!*bucket) bucket++;
    flow_timer *near = flow_timer_at(timers->pool.items, *bucket);
    flow_timer *far = flow_timer_at(timers->pool.items, timers->heap);
    BREAK(flow_timers_fault, timers->count, 201, "fewer timers");
    BREAK(flow_timers_fault, near->due, near->due + FLOW_CLOCK_RATE, "wrong bucket");
    BREAK(flow_timers_fault, near->used, 1, "its records");
    BREAK(flow_timers_fault, far->due, far->due + 1, "out of order");
}

static void a_broken_grid_is_named(void **state) {
    (void)state;
    make_crowd();
    flow_grid *grid = &stage->queries->indexes->grid;
    BREAK(flow_indexes_fault, grid->axes[0][5], -1, "not where its entity is");
    BREAK(flow_indexes_fault, grid->axes[0][5], NAN, "lacks a member");
    BREAK(flow_indexes_fault, grid->spots[5].row, 200, "no member's");
    BREAK(flow_indexes_fault, grid->patches[0].places.end, 99, "do not cover");
}

int main(void) {
    const struct CMUnitTest tests[] = {STAGE_TEST(broken_tables_and_slots_are_named),
                                       STAGE_TEST(broken_timers_are_named),
                                       STAGE_TEST(a_broken_grid_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
