/* Saving and restoring. With FLOW_WRITE_SAVE=PATH, the stored save's scene is also written there.
 */
#include "base/file.h"
#include "base/hash.h"
#include "castle.h"
#include "scene/live/save.h"
#include "stage.h"

#include <stdio.h>
#include <stdlib.h>

enum { STORED_FRAME = 29, LAST_FRAME = 200 };
#define STORED_CHECKSUM 0xE90A34BF2CA8D38FU

static void open_castle(flow_executor executor, uint32_t seed) {
    stage_renew((flow_scene_def){.seed = seed, .budget = 10000});
    flow_set_log(stage, NULL, NULL);
    flow_graph *keep = NULL;
    flow_error error;
    if (flow_graph_load(CASTLE_GRAPH, &(flow_graph_options){.executor = executor}, &keep, &error))
        fail_msg("%s", error.message);
    OK(castle_define(stage, keep));
    flow_graph_free(keep);
}

static stage_bytes save_castle(int frame) {
    open_castle(FLOW_STEPPED, 5);
    OK(castle_populate(stage));
    OK(castle_play(stage, 0, frame));
    return stage_save();
}

static void assert_saves_as(stage_bytes expected) {
    stage_bytes save = stage_save();
    assert_int_equal(save.size, expected.size);
    assert_memory_equal(save.bytes, expected.bytes, save.size);
    free(save.bytes);
}

static void restore(stage_bytes save) {
    OK(flow_restore(stage, save.bytes, save.size, stage_tell_dropped, NULL));
    free(save.bytes);
}

static void a_scene_restored_at_any_frame_goes_on_the_same(void **state) {
    (void)state;
    stage_bytes end = save_castle(40);
    uint64_t checksum = flow_checksum(stage);
    for (int frame = 0; frame < 40; frame++) {
        stage_bytes save = save_castle(frame);
        open_castle(FLOW_BATCHED, 99);
        if (frame % 2) OK(castle_populate(stage));
        if (frame % 2) OK(castle_play(stage, 0, 13));
        restore(save);
        OK(castle_play(stage, frame, 40));
        assert_int_equal(flow_checksum(stage), checksum);
        /* A scene that had entities of its own goes on with other handles. */
        if (frame % 2 == 0) assert_saves_as(end);
    }
    free(end.bytes);
}

static void the_stored_save_still_opens_and_goes_on_the_same(void **state) {
    (void)state;
    stage_bytes save = save_castle(STORED_FRAME);
    FILE *out = getenv("FLOW_WRITE_SAVE") ? fopen(getenv("FLOW_WRITE_SAVE"), "wb") : NULL;
    if (out) assert_true(fwrite(save.bytes, save.size, 1, out) == 1 && fclose(out) == 0);
    free(save.bytes);
    OK(castle_play(stage, STORED_FRAME, LAST_FRAME));
    assert_int_equal(flow_checksum(stage), STORED_CHECKSUM);

    flow_buffer file = {0};
    OK(flow_file_read("tests/compatibility/save/keep.save", NULL, &file, NULL));
    open_castle(FLOW_BATCHED, 0);
    restore((stage_bytes){file.bytes, file.size});
    OK(castle_play(stage, STORED_FRAME, LAST_FRAME));
    assert_int_equal(flow_checksum(stage), STORED_CHECKSUM);
}

static void a_cut_or_changed_save_is_refused_and_changes_nothing(void **state) {
    (void)state;
    stage_bytes save = save_castle(9), before = save_castle(5);
    for (size_t i = 0; i < save.size; i++) {
        REFUSED(flow_restore(stage, save.bytes, i, NULL, NULL), FLOW_ERROR_DAMAGED, "damaged");
        save.bytes[i] ^= 4;
        REFUSED(flow_restore(stage, save.bytes, save.size, NULL, NULL), FLOW_ERROR_DAMAGED, "");
        save.bytes[i] ^= 4;
    }
    assert_saves_as(before);
    free(save.bytes);
    free(before.bytes);
}

static void seal(stage_bytes save) {
    size_t start = offsetof(flow_save_header, size);
    uint64_t checksum = flow_hash(save.bytes + start, save.size - start);
    memcpy(save.bytes + offsetof(flow_save_header, checksum), &checksum, sizeof checksum);
}

static void a_changed_save_with_a_right_checksum_is_refused_or_safe(void **state) {
    (void)state;
    stage_bytes save = save_castle(8);
    size_t refusals = 0;
    for (size_t i = sizeof(flow_save_header); i < save.size; i++) {
        char original = save.bytes[i];
        save.bytes[i] = (char)(original ^ (i % 3 ? 1 : 0x90));
        seal(save);
        uint64_t checksum = flow_checksum(stage);
        flow_status status = flow_restore(stage, save.bytes, save.size, NULL, NULL);
        if (status == FLOW_OK) {
            castle_play(stage, 8, 10);
        } else {
            REFUSED(status, FLOW_ERROR_DAMAGED, "the save is damaged: ");
            assert_int_equal(flow_checksum(stage), checksum);
            refusals++;
        }
        save.bytes[i] = original;
    }
    assert_in_range(refusals, 500, save.size - 500);
    save.bytes[offsetof(flow_save_header, format)] = FLOW_SAVE_FORMAT + 1;
    seal(save);
    REFUSED(flow_restore(stage, save.bytes, save.size, NULL, NULL), FLOW_ERROR_VERSION, "format 3");
    free(save.bytes);
}

/* Saves the stage, and opens a new one whose prefab "p" has this graph. */
static stage_bytes move_to(const char *members) {
    stage_bytes save = stage_save();
    stage_renew((flow_scene_def){0});
    stage_prefab("p", GRAPH("g", members));
    return save;
}

#define ON_GO                                                                                      \
    "'events': {'go': [{'name': 'n', 'type': 'int'}]}, 'nodes': {"                                 \
    "'on': {'type': 'on', 'event': 'go', 'out': "
#define SAY(expression)                                                                            \
    "'say': {'type': 'log', 'message': 'say', 'args': {'n': {'expr': '" expression "'}}}}"

static void a_periodic_timer_goes_on_with_its_remainder_then_whole_periods(void **state) {
    (void)state;
    const char *graph =
        ON_GO "'beat'}, 'beat': {'type': 'timer', 'seconds': 4, 'out': 'say'}," SAY("time()");
    stage_prefab("p", GRAPH("g", graph));
    stage_send(stage_spawn("p"), "go", 0);
    stage_run(3, 1);
    restore(move_to(graph));
    stage_run(9, 1);
    STORY("say n=4 say n=8 say n=12");
}

static void a_finished_node_s_outputs_are_restored(void **state) {
    (void)state;
    const char *graph =
        ON_GO "'keep'}, 'keep': {'type': 'let', 'value': {'from': 'on.n'}},"
              "'end': {'type': 'on', 'event': 'destroyed', 'out': 'say'}," SAY("keep.value");
    stage_prefab("p", GRAPH("g", graph));
    flow_entity entity = stage_spawn("p");
    stage_send(entity, "go", 42);
    restore(move_to(graph));
    OK(flow_destroy(stage, entity));
    STORY("say n=42");
}

static void a_renamed_once_follows_was_and_is_listed_without_it(void **state) {
    (void)state;
    stage_prefab("p", GRAPH("g", ON_GO "'a'}, 'a': {'type': 'once', 'out': 'say'}," SAY("on.n")));
    flow_entity entity = stage_spawn("p");
    stage_send(entity, "go", 1);
    restore(move_to(ON_GO "'b'}, 'b': {'type': 'once', 'was': 'a', 'out': 'say'}," SAY("on.n")));
    stage_send(entity, "go", 2);
    STORY("say n=1");
    restore(move_to(ON_GO "'c'}, 'c': {'type': 'once', 'out': 'say'}," SAY("on.n")));
    stage_send(entity, "go", 3);
    STORY("[g: state \"b.done\"] say n=3");
}

static void what_has_no_place_is_listed_and_the_rest_is_found_by_name(void **state) {
    (void)state;
    flow_event gone = stage_event("gone", 0), go = stage_event("go", FLOW_INT);
    OK(DEFINE(.name = "ghost"));
    OK(DEFINE(.name = "p", PROPERTIES(FIELD("a", FLOW_INT, INT(1)), FIELD("b", FLOW_INT, INT(2)))));
    flow_entity ghost = stage_spawn("ghost"), entity = stage_spawn("p");
    OK(flow_after(stage, 1, ghost, go, &INT(7)));
    OK(flow_after(stage, 1, entity, gone, NULL));
    OK(flow_post(stage, entity, go, &INT(8)));
    restore(
        move_to("'properties': {'b': {'type': 'number'}, 'c': {'type': 'int', 'default': 3}}," ON_GO
                "'say'}," SAY("on.n + self.b * 10 + self.c * 100")));
    STORY("[prefab \"ghost\"] [property \"a\"] [event \"gone\"]");
    stage_run(1, 2);
    STORY("say n=328");
    assert_int_equal((uint32_t)stage_spawn("p"), (uint32_t)ghost);
    assert_false(flow_alive(stage, ghost));
}

static void a_nan_from_a_save_carries_no_type_tag(void **state) {
    (void)state;
    flow_field_def field = {
        .name = "x", .type = FLOW_NUMBER, .value = {{.bits = 0xFFFB123400000000U}}};
    flow_prefab prefab = 0;
    flow_entity entity = 0;
    flow_value value;
    OK(flow_define_prefab(
        stage, &(flow_prefab_def){.name = "p", .properties = &field, .property_count = 1},
        &prefab));
    OK(flow_spawn(stage, prefab, NULL, 0, &entity));
    restore(stage_save());
    OK(flow_get(stage, entity, flow_find_property(stage, "x"), &value));
    assert_int_equal(value.bits, 0xFFF8000000000000U);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_scene_restored_at_any_frame_goes_on_the_same),
        STAGE_TEST(the_stored_save_still_opens_and_goes_on_the_same),
        STAGE_TEST(a_cut_or_changed_save_is_refused_and_changes_nothing),
        STAGE_TEST(a_changed_save_with_a_right_checksum_is_refused_or_safe),
        STAGE_TEST(a_periodic_timer_goes_on_with_its_remainder_then_whole_periods),
        STAGE_TEST(a_finished_node_s_outputs_are_restored),
        STAGE_TEST(a_nan_from_a_save_carries_no_type_tag),
        STAGE_TEST(a_renamed_once_follows_was_and_is_listed_without_it),
        STAGE_TEST(what_has_no_place_is_listed_and_the_rest_is_found_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
